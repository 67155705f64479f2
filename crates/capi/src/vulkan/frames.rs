//! Acquiring and presenting images.

use arrayvec::ArrayVec;
use strum::VariantArray;
use vline_vulkan::{Image, PresentOptions, Semaphore};

use super::swapchain::vline_vulkan_swapchain;
use super::*;
use crate::present::{planes_from, vline_plane, vline_rect, vline_tearing};

/// The most images that vline makes for one swapchain.
pub const VLINE_VULKAN_MAX_IMAGES: usize = 16;
/// The most semaphores that one present waits for.
pub const VLINE_VULKAN_MAX_WAITS: usize = 32;

/// An acquired image, which is neither queued nor on screen. Present or release it.
#[repr(C)]
pub struct vline_vulkan_image {
    struct_size: usize,
    handle: vline_vk_image,
    /// A view of all of it, or null if its usage allows none.
    view: vline_vk_image_view,
    /// Its place in the swapchain, for whatever the renderer keeps for each image.
    index: u32,
    width: u32,
    height: u32,
    /// It has never been acquired before, so what was kept for its index is out of date.
    is_new: bool,
    /// The driver has called an adopted swapchain suboptimal. Make another after this frame.
    is_suboptimal: bool,
}

/// How a semaphore is waited for.
#[repr(C)]
#[derive(Clone, Copy, VariantArray)]
pub enum vline_semaphore_kind {
    /// Its signal has been submitted. The present consumes it.
    Binary,
    /// The signal of its `value` has been submitted.
    Timeline,
    /// The signal of its `value` is yet to be submitted, so a thread waits for the frame.
    TimelineAhead,
}

/// What a present waits for, besides the earlier work on its own queue.
#[repr(C)]
pub struct vline_semaphore {
    handle: vline_vk_semaphore,
    kind: Enum<vline_semaphore_kind>,
    value: u64,
}

/// The rarer parts of a swapchain's present.
#[repr(C)]
pub struct vline_vulkan_present_options<'a> {
    struct_size: usize,
    waits: Array<'a, vline_semaphore>,
    wait_count: Count,
    tearing: vline_tearing,
    /// The part of the image that fills the screen, for a display that can scale.
    source: vline_rect,
    /// Up to three planes to show above the image.
    overlays: In<'a, vline_plane<'a>>,
    overlay_count: Count,
}

growable!(vline_vulkan_image, vline_vulkan_present_options<'_>);

impl vline_vulkan_present_options<'_> {
    fn waits(&self) -> Result<ArrayVec<Semaphore, VLINE_VULKAN_MAX_WAITS>> {
        let convert = |wait: &vline_semaphore| {
            let handle = not_null(wait.handle, "a semaphore")?;
            Ok(match field!(wait.kind)? {
                vline_semaphore_kind::Binary => Semaphore::Binary(handle),
                vline_semaphore_kind::Timeline => Semaphore::Timeline(handle, wait.value),
                vline_semaphore_kind::TimelineAhead => Semaphore::TimelineAhead(handle, wait.value),
            })
        };
        let waits = self.waits.get(self.wait_count, VLINE_VULKAN_MAX_WAITS, "semaphores")?;
        waits.iter().map(convert).collect()
    }

    fn others(&self) -> Result<PresentOptions> {
        self.overlay_count.at_most(vline::MAX_PLANES - 1, "overlays")?;
        let mut overlays = planes_from(&self.overlays, self.overlay_count)?.into_iter();
        Ok(PresentOptions {
            tearing: self.tearing.check("tearing")?,
            source: self.source.given(),
            overlays: std::array::from_fn(|_| overlays.next()),
        })
    }
}

impl vline_vulkan_swapchain {
    fn lend(&self, image: Image) -> vline_vulkan_image {
        let lent = vline_vulkan_image {
            struct_size: 0,
            handle: image.handle(),
            view: image.view(),
            index: image.index() as u32,
            width: image.extent().width,
            height: image.extent().height,
            is_new: image.is_new(),
            is_suboptimal: self.swapchain.is_out_of_date(),
        };
        self.acquired.lock().push(image);
        lent
    }

    fn take_back(&self, handle: vk::Image) -> Result<Image> {
        let mut acquired = self.acquired.lock();
        let index = acquired.iter().position(|image| image.handle() == handle);
        index.map(|index| acquired.swap_remove(index)).ok_or_else(|| {
            Failure::invalid("the image is not acquired from this swapchain; acquire one first")
        })
    }
}

/// Gives a free image, for work that is submitted to `queue` from now on. After an origin there
/// always is one. This submits to the queue, so no other thread may use that meanwhile.
#[unsafe(no_mangle)]
pub extern "C" fn vline_vulkan_swapchain_acquire(
    swapchain: Option<&vline_vulkan_swapchain>,
    queue: vline_vulkan_queue,
    image: Fill<vline_vulkan_image>,
) -> vline_result {
    call!(|swapchain, queue, image| {
        // SAFETY: the header asks the same of the queue, and of released images.
        image.put(swapchain.lend(unsafe { swapchain.swapchain.acquire(queue) }?));
        Ok(())
    })
}

/// As vline_vulkan_swapchain_acquire, for a renderer that cycles period + 1 indices itself. If the
/// image is not free by the timeout, that is VLINE_ERROR_BUSY.
#[unsafe(no_mangle)]
pub extern "C" fn vline_vulkan_swapchain_acquire_index(
    swapchain: Option<&vline_vulkan_swapchain>,
    queue: vline_vulkan_queue,
    index: u32,
    timeout_ns: Nanos,
    image: Fill<vline_vulkan_image>,
) -> vline_result {
    call!(|swapchain, queue, timeout_ns, image| {
        // SAFETY: the header asks the same of the queue, and of released images.
        let acquired =
            unsafe { swapchain.swapchain.acquire_index(queue, index as usize, timeout_ns) };
        image.put(swapchain.lend(acquired?));
        Ok(())
    })
}

/// Gives an image back unshown. Work on it has ended, or is on the queue of its next acquire.
#[unsafe(no_mangle)]
pub extern "C" fn vline_vulkan_swapchain_release(
    swapchain: Option<&vline_vulkan_swapchain>,
    image: vline_vk_image,
) -> vline_result {
    call!(|swapchain| swapchain.take_back(image).map(drop))
}

/// As vline_pipeline_present, for an acquired image, which is in the swapchain's layout. The frame
/// is ready when the GPU has finished the waits and all that was submitted to `queue` before. This
/// submits to the queue too. It takes the image even if it fails. `options` may be NULL.
#[unsafe(no_mangle)]
pub extern "C" fn vline_vulkan_swapchain_present(
    swapchain: Option<&vline_vulkan_swapchain>,
    token: vline_token,
    image: vline_vk_image,
    queue: vline_vulkan_queue,
    options: In<vline_vulkan_present_options>,
) -> vline_result {
    call!(|swapchain| {
        let image = swapchain.take_back(image)?;
        let (token, queue) = (token.check("token")?, queue.check("queue")?);
        let options = options.or_default("options")?;
        let (waits, others) = (options.waits()?, options.others()?);
        // SAFETY: the header asks the same of the queue, the semaphores and the image's layout.
        Ok(unsafe { swapchain.swapchain.present_token(token, image, queue, &waits, others) }?)
    })
}
