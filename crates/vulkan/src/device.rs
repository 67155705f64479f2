//! The renderer's device and queues, and owners for the objects that we make with them.

use std::ffi::CStr;
use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use ash::{ext, khr, vk};
use vline::Span;

use crate::error::During;
use crate::gpu::{Extension, SCANOUT_EXTENSIONS, SEMAPHORE_FD};
use crate::{Error, Gpu};

/// A graphics or compute queue of the renderer's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Queue {
    /// The queue.
    pub handle: vk::Queue,
    /// The index of its family.
    pub family: u32,
}

/// The commands of a device that we neither create nor destroy.
pub(crate) struct Device {
    pub gpu: Gpu,
    pub memory_fd: khr::external_memory_fd::Device,
    pub modifiers: ext::image_drm_format_modifier::Device,
    pub semaphore_fd: khr::external_semaphore_fd::Device,
    /// An extension that scanout needs and that is not enabled.
    pub missing_extension: Option<&'static CStr>,
    pub exports_sync_fds: bool,
    commands: ash::Device,
    /// The GPU may still be using our objects, so none may be destroyed.
    leaking: AtomicBool,
}

impl Device {
    /// # Safety
    /// `handle` was created from `gpu`, and outlives the result.
    pub unsafe fn new(gpu: &Gpu, handle: vk::Device, enabled: &[&CStr]) -> Self {
        let instance = &gpu.instance;
        // SAFETY: the caller vouches for the device.
        let has = |name: &CStr| unsafe { instance.get_device_proc_addr(handle, name.as_ptr()) };
        let lacks = |(name, command): &Extension| {
            !enabled.contains(name) || command.is_some_and(|command| has(command).is_none())
        };
        // SAFETY: as above.
        let commands = unsafe { ash::Device::load(instance.fp_v1_0(), handle) };
        Self {
            gpu: gpu.clone(),
            memory_fd: khr::external_memory_fd::Device::new(instance, &commands),
            modifiers: ext::image_drm_format_modifier::Device::new(instance, &commands),
            semaphore_fd: khr::external_semaphore_fd::Device::new(instance, &commands),
            missing_extension: SCANOUT_EXTENSIONS.into_iter().find(lacks).map(|(name, _)| name),
            exports_sync_fds: !lacks(&SEMAPHORE_FD) && gpu.exports_sync_fds(),
            commands,
            leaking: AtomicBool::new(false),
        }
    }

    pub fn leak_objects(&self) {
        self.leaking.store(true, Ordering::Release);
    }

    /// Owns an object that was just created with this device.
    pub fn own<T: Object>(self: &Arc<Self>, created: ash::prelude::VkResult<T>) -> Made<T> {
        Ok(Owned { handle: created.during(T::CREATE)?, device: Arc::clone(self) })
    }

    /// Allocates the first type of memory that suits `needs`, by order of `preferences`.
    pub fn allocate(
        self: &Arc<Self>,
        needs: vk::MemoryRequirements,
        preferences: &[vk::MemoryPropertyFlags],
        info: vk::MemoryAllocateInfo<'_>,
    ) -> Made<vk::DeviceMemory> {
        let Gpu { instance, .. } = &self.gpu;
        // SAFETY: the physical device outlives `self`.
        let memory = unsafe { instance.get_physical_device_memory_properties(self.gpu.handle()) };
        let index =
            memory_type(memory.memory_types_as_slice(), needs.memory_type_bits, preferences);
        self.own(index.ok_or(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY).and_then(|index| {
            let info = info.allocation_size(needs.size).memory_type_index(index);
            // SAFETY: the size and the type are what the resource asked for.
            unsafe { self.allocate_memory(&info, None) }
        }))
    }
}

impl Deref for Device {
    type Target = ash::Device;

    fn deref(&self) -> &ash::Device {
        &self.commands
    }
}

/// Drivers list a plain type before any with the same properties and more.
fn memory_type(
    types: &[vk::MemoryType],
    allowed: u32,
    preferences: &[vk::MemoryPropertyFlags],
) -> Option<u32> {
    preferences.iter().find_map(|&wanted| {
        let mut allowed = (0..).zip(types).filter(|(index, _)| allowed >> index & 1 == 1);
        allowed.find(|(_, kind)| kind.property_flags.contains(wanted)).map(|(index, _)| index)
    })
}

/// A kind of Vulkan object that belongs to a device.
pub(crate) trait Object: Copy {
    const CREATE: &str;

    /// # Safety
    /// It is `device`'s, and nothing uses it any more.
    unsafe fn destroy(self, device: &ash::Device);
}

macro_rules! objects {
    ($($kind:ident: $create:literal, $destroy:ident;)*) => {$(
        impl Object for vk::$kind {
            const CREATE: &str = $create;

            unsafe fn destroy(self, device: &ash::Device) {
                // SAFETY: the caller's promise is Vulkan's condition.
                unsafe { device.$destroy(self, None) }
            }
        }
    )*};
}

objects! {
    Buffer: "vkCreateBuffer", destroy_buffer;
    CommandPool: "vkCreateCommandPool", destroy_command_pool;
    DeviceMemory: "vkAllocateMemory", free_memory;
    Fence: "vkCreateFence", destroy_fence;
    Image: "vkCreateImage", destroy_image;
    ImageView: "vkCreateImageView", destroy_image_view;
    Semaphore: "vkCreateSemaphore", destroy_semaphore;
}

/// Destroys its object. Whoever submits work that uses it keeps it until that work has ended.
pub(crate) struct Owned<T: Object> {
    pub handle: T,
    pub device: Arc<Device>,
}

pub(crate) type Made<T> = Result<Owned<T>, Error>;

impl<T: Object> Drop for Owned<T> {
    fn drop(&mut self) {
        if !self.device.leaking.load(Ordering::Acquire) {
            // SAFETY: the object is this device's, and its work has ended.
            unsafe { self.handle.destroy(&self.device) }
        }
    }
}

/// A fence that knows whether there is anything to wait for.
pub(crate) struct Submission {
    fence: Owned<vk::Fence>,
    submitted: AtomicBool,
}

impl Submission {
    pub fn new(device: &Arc<Device>) -> Result<Self, Error> {
        // SAFETY: the defaults are valid.
        let fence = device.own(unsafe { device.create_fence(&Default::default(), None) })?;
        Ok(Self { fence, submitted: AtomicBool::new(false) })
    }

    /// # Safety
    /// The last submission has ended, `batch` is valid, and no other thread uses this or `queue`.
    pub unsafe fn submit(&self, queue: Queue, batch: vk::SubmitInfo<'_>) -> Result<(), Error> {
        let Owned { handle, device } = &self.fence;
        self.submitted.store(false, Ordering::Release);
        // SAFETY: the caller's promises are Vulkan's conditions.
        unsafe {
            device.reset_fences(&[*handle]).during("vkResetFences")?;
            device.queue_submit(queue.handle, &[batch], *handle).during("vkQueueSubmit")?;
        }
        self.submitted.store(true, Ordering::Release);
        Ok(())
    }

    /// Waits until the GPU has finished it, and returns whether it has.
    pub fn wait(&self, timeout: Span) -> Result<bool, Error> {
        if !self.submitted.load(Ordering::Acquire) {
            return Ok(true);
        }
        let Owned { handle, device } = &self.fence;
        let nanos = timeout.as_nanos().max(0).unsigned_abs();
        // SAFETY: the fence is this device's.
        match unsafe { device.wait_for_fences(&[*handle], true, nanos) } {
            Err(vk::Result::TIMEOUT) => Ok(false),
            result => result.during("vkWaitForFences").map(|()| true),
        }
    }
}

#[cfg(test)]
mod tests {
    use vk::MemoryPropertyFlags as Flags;

    use super::*;

    #[test]
    fn the_first_preference_that_the_resource_allows_wins() {
        let cached = Flags::HOST_VISIBLE | Flags::HOST_CACHED;
        let types = [Flags::DEVICE_LOCAL, Flags::HOST_VISIBLE | Flags::HOST_COHERENT, cached]
            .map(|property_flags| vk::MemoryType { property_flags, heap_index: 0 });
        let choose = |allowed| memory_type(&types, allowed, &[cached, Flags::HOST_VISIBLE]);
        assert_eq!([0b111, 0b011, 0b001].map(choose), [Some(2), Some(1), None]);
    }
}
