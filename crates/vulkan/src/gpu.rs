//! A physical device: whether it drives a display, and what it can export.

use std::ffi::CStr;
use std::fmt;

use ash::{ext, khr, vk};
use vline::Display;

use crate::error::During;
use crate::{CopyReason, Error};

/// A name, and a command that shows whether it really is enabled.
pub(crate) type Extension = (&'static CStr, Option<&'static CStr>);

pub(crate) const SEMAPHORE_FD: Extension =
    (khr::external_semaphore_fd::NAME, Some(c"vkGetSemaphoreFdKHR"));
pub(crate) const SCANOUT_EXTENSIONS: [Extension; 5] = [
    (khr::external_memory_fd::NAME, Some(c"vkGetMemoryFdKHR")),
    (ext::external_memory_dma_buf::NAME, None),
    (ext::image_drm_format_modifier::NAME, Some(c"vkGetImageDrmFormatModifierPropertiesEXT")),
    (ext::queue_family_foreign::NAME, None),
    SEMAPHORE_FD,
];

/// A physical device of the renderer's instance.
#[derive(Clone)]
pub struct Gpu {
    pub(crate) instance: ash::Instance,
    handle: vk::PhysicalDevice,
    properties: vk::PhysicalDeviceProperties,
    extensions: Vec<vk::ExtensionProperties>,
}

impl Gpu {
    /// The GPU that drives `display`. If none is known to, this is the likeliest to be fast.
    ///
    /// # Safety
    /// `instance` comes from `loader`, was created for Vulkan 1.1 or later, and outlives the result.
    pub unsafe fn for_display(
        loader: vk::PFN_vkGetInstanceProcAddr,
        instance: vk::Instance,
        display: &Display,
    ) -> Result<Self, Error> {
        // SAFETY: the caller vouches for the instance.
        let instance = unsafe { load(loader, instance) }?;
        // SAFETY: as above.
        let handles = unsafe { instance.enumerate_physical_devices() };
        let handles = handles.during("vkEnumeratePhysicalDevices")?.into_iter();
        // SAFETY: the handles are this instance's.
        let gpus = handles.filter_map(|handle| unsafe { Self::describe(&instance, handle) }.ok());
        let rank = |gpu: &Self| (gpu.drives(display) != Some(true), gpu.slowness());
        gpus.min_by_key(rank).ok_or(Error::NoGpu)
    }

    /// A GPU that the renderer has chosen itself.
    ///
    /// # Safety
    /// As for [`for_display`](Self::for_display), and `handle` belongs to `instance`.
    pub unsafe fn new(
        loader: vk::PFN_vkGetInstanceProcAddr,
        instance: vk::Instance,
        handle: vk::PhysicalDevice,
    ) -> Result<Self, Error> {
        // SAFETY: the caller vouches for the handles.
        unsafe { Self::describe(&load(loader, instance)?, handle) }
    }

    /// # Safety
    /// `handle` belongs to `instance`, which outlives the result.
    unsafe fn describe(
        instance: &ash::Instance,
        handle: vk::PhysicalDevice,
    ) -> Result<Self, Error> {
        // SAFETY: the caller vouches for the handles.
        let (properties, extensions) = unsafe {
            let extensions = instance.enumerate_device_extension_properties(handle);
            (instance.get_physical_device_properties(handle), extensions)
        };
        if properties.api_version < vk::API_VERSION_1_1 {
            return Err(Error::OldVulkan);
        }
        let extensions = extensions.during("vkEnumerateDeviceExtensionProperties")?;
        Ok(Self { instance: instance.clone(), handle, properties, extensions })
    }

    /// The physical device, to create the device from.
    pub fn handle(&self) -> vk::PhysicalDevice {
        self.handle
    }

    /// The device extensions to enable. There are none if this driver can only take the copy path.
    pub fn device_extensions(&self) -> Vec<&'static CStr> {
        if self.check_export().is_err() {
            return Vec::new();
        }
        // Modifiers depend on format lists, which are core from Vulkan 1.2.
        let format_list = Some(khr::image_format_list::NAME).filter(|name| self.has(name));
        SCANOUT_EXTENSIONS.iter().map(|&(name, _)| name).chain(format_list).collect()
    }

    /// Whether `display` is wired to this GPU, or `None` if its driver names no display device.
    pub fn drives(&self, display: &Display) -> Option<bool> {
        let Some((major, minor)) = display.info().device else { return Some(false) };
        let mut drm = vk::PhysicalDeviceDrmPropertiesEXT::default();
        if self.has(ext::physical_device_drm::NAME) {
            let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut drm);
            // SAFETY: the driver has the extension, which need not be enabled for a query.
            unsafe { self.instance.get_physical_device_properties2(self.handle, &mut properties) };
        }
        let node = (drm.primary_major, drm.primary_minor);
        (drm.has_primary == vk::TRUE).then_some(node == (major.into(), minor.into()))
    }

    /// Whether the driver can export both images and their completion.
    pub(crate) fn check_export(&self) -> Result<(), CopyReason> {
        if let Some((name, _)) = SCANOUT_EXTENSIONS.iter().find(|(name, _)| !self.has(name)) {
            return Err(CopyReason::DriverLacks(name));
        }
        self.exports_sync_fds().then_some(()).ok_or(CopyReason::NoSyncFd)
    }

    pub(crate) fn exports_sync_fds(&self) -> bool {
        let query = vk::PhysicalDeviceExternalSemaphoreInfo::default()
            .handle_type(vk::ExternalSemaphoreHandleTypeFlags::SYNC_FD);
        let mut answer = vk::ExternalSemaphoreProperties::default();
        let instance = &self.instance;
        // SAFETY: the query is core in Vulkan 1.1.
        unsafe {
            instance.get_physical_device_external_semaphore_properties(
                self.handle,
                &query,
                &mut answer,
            );
        }
        let exportable = vk::ExternalSemaphoreFeatureFlags::EXPORTABLE;
        answer.external_semaphore_features.contains(exportable)
    }

    pub(crate) fn can_present(&self, family: u32) -> bool {
        // SAFETY: the physical device is valid for as long as `self` is.
        let all = unsafe { self.instance.get_physical_device_queue_family_properties(self.handle) };
        let able = vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE;
        all.get(family as usize).is_some_and(|family| family.queue_flags.intersects(able))
    }

    fn has(&self, name: &CStr) -> bool {
        self.extensions.iter().any(|extension| extension.extension_name_as_c_str() == Ok(name))
    }

    fn slowness(&self) -> u8 {
        match self.properties.device_type {
            vk::PhysicalDeviceType::DISCRETE_GPU => 0,
            vk::PhysicalDeviceType::INTEGRATED_GPU => 1,
            vk::PhysicalDeviceType::CPU => 3,
            _ => 2,
        }
    }
}

impl fmt::Debug for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.properties.device_name_as_c_str().unwrap_or_default();
        f.debug_tuple("Gpu").field(&name).finish()
    }
}

/// # Safety
/// `instance` is valid, and comes from `loader`.
unsafe fn load(
    loader: vk::PFN_vkGetInstanceProcAddr,
    instance: vk::Instance,
) -> Result<ash::Instance, Error> {
    // SAFETY: the caller vouches for both.
    unsafe {
        loader(instance, c"vkGetPhysicalDeviceProperties2".as_ptr()).ok_or(Error::OldVulkan)?;
        Ok(ash::Instance::load(&ash::StaticFn { get_instance_proc_addr: loader }, instance))
    }
}
