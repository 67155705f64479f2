//! The dma-buf path: images that the display scans out where the GPU drew them.

use std::os::fd::{AsFd, FromRawFd, OwnedFd};
use std::sync::Arc;

use arrayvec::ArrayVec;
use ash::vk;
use vline::{Buffer, Display, DmaBuf, Fence, MemoryPlane, Modifier};

use crate::Error;
use crate::device::{Device, Made, Owned};
use crate::error::During;
use crate::format::{MAX_MEMORY_PLANES, Tiling, shared_tilings};
use crate::image::{Shape, Surface, format_query, is_supported};

const DMA_BUF: vk::ExternalMemoryHandleTypeFlags = vk::ExternalMemoryHandleTypeFlags::DMA_BUF_EXT;
const SYNC_FD: vk::ExternalSemaphoreHandleTypeFlags = vk::ExternalSemaphoreHandleTypeFlags::SYNC_FD;
const BY_MODIFIER: vk::ImageTiling = vk::ImageTiling::DRM_FORMAT_MODIFIER_EXT;
const MEMORY_PLANES: [vk::ImageAspectFlags; MAX_MEMORY_PLANES] = [
    vk::ImageAspectFlags::MEMORY_PLANE_0_EXT,
    vk::ImageAspectFlags::MEMORY_PLANE_1_EXT,
    vk::ImageAspectFlags::MEMORY_PLANE_2_EXT,
    vk::ImageAspectFlags::MEMORY_PLANE_3_EXT,
];

/// The tilings among a plane's `modifiers` in which the driver can make and export this shape.
pub(crate) fn tilings(device: &Device, shape: Shape<'_>, modifiers: &[Modifier]) -> Vec<Tiling> {
    let mut tilings = shared_tilings(&tilings_of(device, shape.format.vulkan), modifiers);
    for &twin in &shape.view_formats()[1..] {
        let viewable = tilings_of(device, twin);
        tilings.retain(|tiling| viewable.contains(tiling));
    }
    tilings.retain(|tiling| can_export(device, shape, tiling.modifier));
    tilings
}

fn tilings_of(device: &Device, format: vk::Format) -> Vec<Tiling> {
    let ask = |mut list: vk::DrmFormatModifierPropertiesListEXT<'_>| {
        let (instance, gpu) = (&device.gpu.instance, device.gpu.handle());
        let mut answer = vk::FormatProperties2::default().push_next(&mut list);
        // SAFETY: the driver has the extension, and writes no more entries than the list has.
        unsafe { instance.get_physical_device_format_properties2(gpu, format, &mut answer) };
        list.drm_format_modifier_count as usize
    };
    let empty = vk::DrmFormatModifierPropertiesListEXT::default();
    let mut entries = vec![vk::DrmFormatModifierPropertiesEXT::default(); ask(empty)];
    if !entries.is_empty() {
        ask(empty.drm_format_modifier_properties(&mut entries));
    }
    let tiling = |entry: &vk::DrmFormatModifierPropertiesEXT| Tiling {
        modifier: entry.drm_format_modifier.into(),
        memory_planes: entry.drm_format_modifier_plane_count as usize,
    };
    entries.iter().map(tiling).collect()
}

fn can_export(device: &Device, shape: Shape<'_>, modifier: Modifier) -> bool {
    let view_formats = shape.view_formats();
    let mut views = vk::ImageFormatListCreateInfo::default().view_formats(&view_formats);
    let mut external = vk::PhysicalDeviceExternalImageFormatInfo::default().handle_type(DMA_BUF);
    let mut tiled = vk::PhysicalDeviceImageDrmFormatModifierInfoEXT::default()
        .drm_format_modifier(modifier.into())
        .sharing_mode(shape.config.sharing())
        .queue_family_indices(&shape.config.queue_families);
    let query = format_query(&shape.create_info(BY_MODIFIER));
    let query = query.push_next(&mut views).push_next(&mut external).push_next(&mut tiled);
    let mut export = vk::ExternalImageFormatProperties::default();
    let answer = vk::ImageFormatProperties2::default().push_next(&mut export);
    is_supported(device, &query, answer, shape.extent) && {
        let features = export.external_memory_properties.external_memory_features;
        features.contains(vk::ExternalMemoryFeatureFlags::EXPORTABLE)
    }
}

/// An exportable image in whichever of `offered` the driver likes best, and its choice.
pub(crate) fn create(
    device: &Arc<Device>,
    shape: Shape<'_>,
    offered: &[Tiling],
) -> Result<(Surface, Tiling), Error> {
    let modifiers: Vec<u64> = offered.iter().map(|tiling| tiling.modifier.into()).collect();
    let view_formats = shape.view_formats();
    let mut views = vk::ImageFormatListCreateInfo::default().view_formats(&view_formats);
    let mut external = vk::ExternalMemoryImageCreateInfo::default().handle_types(DMA_BUF);
    let mut tiled =
        vk::ImageDrmFormatModifierListCreateInfoEXT::default().drm_format_modifiers(&modifiers);
    let info = shape.create_info(BY_MODIFIER);
    let info = info.push_next(&mut views).push_next(&mut external).push_next(&mut tiled);
    let surface = Surface::new(device, shape, &info, Some(DMA_BUF))?;

    let (image, mut chosen) = (surface.image, Default::default());
    // SAFETY: the image was created with a list of modifiers.
    let asked =
        unsafe { device.modifiers.get_image_drm_format_modifier_properties(image, &mut chosen) };
    let index = modifiers.iter().position(|&modifier| modifier == chosen.drm_format_modifier);
    let index = asked.and(index.ok_or(vk::Result::ERROR_UNKNOWN));
    Ok((surface, offered[index.during("vkGetImageDrmFormatModifierPropertiesEXT")?]))
}

/// Makes a framebuffer of an image from [`create`]. It keeps the memory for as long as it needs it.
pub(crate) fn import(
    display: &Display,
    surface: &Surface,
    shape: Shape<'_>,
    tiling: Tiling,
) -> Result<Buffer, Error> {
    let Surface { device, image, memory, .. } = surface;
    let info = vk::MemoryGetFdInfoKHR::default().memory(*memory).handle_type(DMA_BUF);
    // SAFETY: the memory was allocated for this export, which gives us a new fd.
    let fd = unsafe { device.memory_fd.get_memory_fd(&info).map(|fd| OwnedFd::from_raw_fd(fd)) };
    let fd = fd.during("vkGetMemoryFdKHR")?;

    let mut planes = ArrayVec::<_, MAX_MEMORY_PLANES>::new();
    for &aspect in &MEMORY_PLANES[..tiling.memory_planes] {
        let part = vk::ImageSubresource::default().aspect_mask(aspect);
        // SAFETY: the image's modifier has this memory plane.
        let layout = unsafe { device.get_image_subresource_layout(*image, part) };
        let (Ok(offset), Ok(pitch)) = (layout.offset.try_into(), layout.row_pitch.try_into())
        else {
            return Err(vline::Error::BadBuffer("it is larger than 4 GiB".into()).into());
        };
        planes.push(MemoryPlane { fd: fd.as_fd(), offset, pitch });
    }
    let ((width, height), format, modifier) = (shape.size(), shape.format.fourcc, tiling.modifier);
    Ok(display.import_buffer(&DmaBuf { width, height, format, modifier, planes: &planes })?)
}

/// A binary semaphore for [`export_signal`].
pub(crate) fn exportable_semaphore(device: &Arc<Device>) -> Made<vk::Semaphore> {
    let mut export = vk::ExportSemaphoreCreateInfo::default().handle_types(SYNC_FD);
    let info = vk::SemaphoreCreateInfo::default().push_next(&mut export);
    // SAFETY: the driver said that it exports sync fds.
    device.own(unsafe { device.create_semaphore(&info, None) })
}

/// Moves a semaphore's signal into a kernel fence, or gives none if it has signalled already.
///
/// # Safety
/// Its signal, and every signal that this depends on, has been submitted.
pub(crate) unsafe fn export_signal(
    semaphore: &Owned<vk::Semaphore>,
) -> Result<Option<Fence>, Error> {
    let info =
        vk::SemaphoreGetFdInfoKHR::default().semaphore(semaphore.handle).handle_type(SYNC_FD);
    // SAFETY: the caller's promise is Vulkan's condition.
    let fd = unsafe { semaphore.device.semaphore_fd.get_semaphore_fd(&info) };
    match fd.during("vkGetSemaphoreFdKHR")? {
        -1 => Ok(None),
        // SAFETY: the export gave us a new fd.
        fd => Ok(Some(Fence::from_sync_file(unsafe { OwnedFd::from_raw_fd(fd) })?)),
    }
}
