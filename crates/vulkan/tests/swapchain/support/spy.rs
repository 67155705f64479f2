//! Stands between the swapchain and the driver, to count, to time, and to do what lavapipe cannot.

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_void};
use std::mem::transmute;
use std::os::fd::{FromRawFd, IntoRawFd, OwnedFd};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

use ash::vk;
use nix::time::ClockId;
use parking_lot::Mutex;
use vline::Span;

/// What the spy is to do, and what it has seen.
#[derive(Default)]
pub struct Spy {
    /// The driver seems to lack this extension.
    pub hidden: Option<&'static CStr>,
    /// The driver seems to be that of this DRM node.
    pub node: Option<(i64, i64)>,
    /// Every modifier seems to have a second memory plane.
    pub two_planes: bool,
    /// What the next export of a semaphore gives, in place of lavapipe's signalled fence.
    pub sync_fd: Option<Result<Option<OwnedFd>, vk::Result>>,
    /// Submissions and waits find the device lost.
    pub lost: bool,
    /// What acquires and presents of a `VkSwapchainKHR` return.
    pub verdict: Option<vk::Result>,

    /// Objects created and not yet destroyed.
    pub objects: i64,
    /// Calls of `vkQueuePresentKHR`.
    pub presents: u32,
    /// All the aspects whose layouts were asked for.
    pub aspects: vk::ImageAspectFlags,
    /// The source and destination family of each image barrier.
    pub transfers: Vec<(u32, u32)>,
    /// The CPU time of the thread that copies, as it began its latest copy.
    pub copier_time: Span,
}

pub static SPY: LazyLock<Mutex<Spy>> = LazyLock::new(Mutex::default);
pub static LOADER: Mutex<Option<vk::PFN_vkGetInstanceProcAddr>> = Mutex::new(None);

thread_local! {
    /// This thread's CPU time in the driver's part of acquires and presents.
    pub static DRIVER_TIME: Cell<Span> = const { Cell::new(Span::ZERO) };
}

pub fn thread_time() -> Span {
    std::time::Duration::from(ClockId::CLOCK_THREAD_CPUTIME_ID.now().unwrap()).into()
}

fn in_driver(call: impl FnOnce() -> vk::Result) -> vk::Result {
    if SPY.lock().lost {
        return vk::Result::ERROR_DEVICE_LOST;
    }
    let began = thread_time();
    let result = call();
    DRIVER_TIME.set(DRIVER_TIME.get() + (thread_time() - began));
    result
}

type Command = unsafe extern "system" fn();
type Opaque = *mut c_void;

/// The hook for `$name`, if there is one, which reaches `$real` as `$next`.
macro_rules! hooks {
    ($name:expr, $real:expr, $next:ident;
     $($command:literal: fn $arguments:tt $(-> $result:ty)? $body:block)*) => {
        $(if $name == $command {
            return hooks!(@one $real, $next, $arguments, ($($result)?), $body);
        })*
    };
    (@one $real:expr, $next:ident, ($($argument:ident: $kind:ty),*), ($($result:ty)?), $body:block) => {{
        static NEXT: AtomicPtr<()> = AtomicPtr::new(std::ptr::null_mut());
        type Typed = unsafe extern "system" fn($($kind),*) $(-> $result)?;
        unsafe extern "system" fn hook($($argument: $kind),*) $(-> $result)? {
            // SAFETY: a hook has its command's signature, and its caller keeps Vulkan's rules.
            unsafe {
                let $next = transmute::<*mut (), Typed>(NEXT.load(Relaxed));
                $body
            }
        }
        NEXT.store($real as *mut (), Relaxed);
        // SAFETY: Vulkan's callers cast it back.
        unsafe { transmute::<Typed, Command>(hook) }
    }};
}

/// What a [`Gpu`](vline_vulkan::Gpu) is given as `vkGetInstanceProcAddr`.
pub unsafe extern "system" fn loader(
    instance: vk::Instance,
    name: *const c_char,
) -> Option<Command> {
    let loader = LOADER.lock().unwrap();
    // SAFETY: the caller keeps Vulkan's rules.
    unsafe { loader(instance, name).map(|real| wrap(CStr::from_ptr(name), real)) }
}

fn wrap(name: &CStr, real: Command) -> Command {
    hooks! { name, real, next;
        c"vkGetDeviceProcAddr": fn(device: vk::Device, name: *const c_char) -> Option<Command> {
            next(device, name).map(|real| wrap(CStr::from_ptr(name), real))
        }
        c"vkEnumerateDeviceExtensionProperties":
        fn(gpu: Opaque, layer: Opaque, count: &mut u32, list: *mut vk::ExtensionProperties) -> vk::Result {
            let result = next(gpu, layer, count, list);
            if !list.is_null() {
                disguise(std::slice::from_raw_parts_mut(list, *count as usize));
            }
            result
        }
        c"vkGetPhysicalDeviceProperties2": fn(gpu: Opaque, all: &mut vk::PhysicalDeviceProperties2<'_>) {
            let Some(node) = SPY.lock().node else { return next(gpu, all) };
            let drm = &mut *all.p_next.cast::<vk::PhysicalDeviceDrmPropertiesEXT<'_>>();
            *drm = drm.has_primary(true).primary_major(node.0).primary_minor(node.1);
        }
        c"vkGetPhysicalDeviceFormatProperties2":
        fn(gpu: Opaque, format: vk::Format, all: &mut vk::FormatProperties2<'_>) {
            next(gpu, format, all);
            let list = &*all.p_next.cast::<vk::DrmFormatModifierPropertiesListEXT<'_>>();
            if let Some(linear) = list.p_drm_format_modifier_properties.as_mut() {
                linear.drm_format_modifier_plane_count += u32::from(SPY.lock().two_planes);
            }
        }
        c"vkGetImageSubresourceLayout":
        fn(device: Opaque, image: vk::Image, part: &vk::ImageSubresource, layout: Opaque) {
            SPY.lock().aspects |= part.aspect_mask;
            next(device, image, &part.aspect_mask(vk::ImageAspectFlags::MEMORY_PLANE_0_EXT), layout);
        }
        c"vkCmdPipelineBarrier":
        fn(commands: Opaque, from: u32, to: u32, flags: u32, memories: u32, memory: Opaque,
           buffers: u32, buffer: Opaque, images: u32, image: Option<&vk::ImageMemoryBarrier<'_>>) {
            let families = image.filter(|_| images > 0);
            let families = families.map(|b| (b.src_queue_family_index, b.dst_queue_family_index));
            SPY.lock().transfers.extend(families);
            next(commands, from, to, flags, memories, memory, buffers, buffer, images, image);
        }
        c"vkQueueSubmit": fn(queue: Opaque, count: u32, batches: Opaque, fence: vk::Fence) -> vk::Result {
            in_driver(|| next(queue, count, batches, fence))
        }
        c"vkAcquireNextImageKHR":
        fn(device: Opaque, swapchain: u64, nanos: u64, semaphore: u64, fence: u64, index: Opaque) -> vk::Result {
            let verdict = SPY.lock().verdict;
            let failure = verdict.filter(|verdict| verdict.as_raw() < 0);
            failure.unwrap_or_else(|| next(device, swapchain, nanos, semaphore, fence, index))
        }
        c"vkQueuePresentKHR": fn(queue: Opaque, info: Opaque) -> vk::Result {
            let result = next(queue, info);
            let mut spy = SPY.lock();
            spy.presents += 1;
            spy.verdict.unwrap_or(result)
        }
        c"vkResetFences": fn(device: Opaque, count: u32, fences: Opaque) -> vk::Result {
            in_driver(|| next(device, count, fences))
        }
        c"vkWaitForFences": fn(device: Opaque, count: u32, fences: Opaque, all: u32, nanos: u64) -> vk::Result {
            in_driver(|| next(device, count, fences, all, nanos))
        }
        c"vkGetSemaphoreFdKHR": fn(device: Opaque, info: Opaque, fd: &mut i32) -> vk::Result {
            in_driver(|| {
                let result = next(device, info, fd);
                let Some(replacement) = SPY.lock().sync_fd.take() else { return result };
                drop((*fd >= 0).then(|| OwnedFd::from_raw_fd(*fd)));
                let replace = |new: Option<OwnedFd>| *fd = new.map_or(-1, OwnedFd::into_raw_fd);
                replacement.map(replace).err().unwrap_or(result)
            })
        }
        c"vkInvalidateMappedMemoryRanges": fn(device: Opaque, count: u32, ranges: Opaque) -> vk::Result {
            SPY.lock().copier_time = thread_time();
            next(device, count, ranges)
        }
    }
    count_objects(name, real)
}

fn count_objects(name: &CStr, real: Command) -> Command {
    macro_rules! counted {
        ($($create:literal $destroy:literal)*) => {hooks! { name, real, next; $(
            $create: fn(device: Opaque, info: Opaque, allocator: Opaque, made: Opaque) -> vk::Result {
                let result = next(device, info, allocator, made);
                SPY.lock().objects += i64::from(result == vk::Result::SUCCESS);
                result
            }
            $destroy: fn(device: Opaque, object: u64, allocator: Opaque) {
                SPY.lock().objects -= 1;
                next(device, object, allocator);
            }
        )*}};
    }
    counted! {
        c"vkAllocateMemory" c"vkFreeMemory"
        c"vkCreateBuffer" c"vkDestroyBuffer"
        c"vkCreateCommandPool" c"vkDestroyCommandPool"
        c"vkCreateFence" c"vkDestroyFence"
        c"vkCreateImage" c"vkDestroyImage"
        c"vkCreateImageView" c"vkDestroyImageView"
        c"vkCreateSemaphore" c"vkDestroySemaphore"
    }
    real
}

fn disguise(extensions: &mut [vk::ExtensionProperties]) {
    let spy = SPY.lock();
    for extension in extensions {
        let name = extension.extension_name_as_c_str().ok();
        let seeming = match () {
            () if name == spy.hidden => c"hidden",
            () if name == Some(ash::khr::swapchain::NAME) && spy.node.is_some() => {
                ash::ext::physical_device_drm::NAME
            }
            () => continue,
        };
        *extension = extension.extension_name(seeming).unwrap();
    }
}
