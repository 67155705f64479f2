//! Vulkan. Its handles go by names that `preamble.h` declares, so that `vulkan.h` is not needed.

mod gpu;
mod swapchain;

// After the calls that set up, in the header.
pub mod frames;

pub use vk::{
    Device as vline_vk_device, Image as vline_vk_image, ImageView as vline_vk_image_view,
    Instance as vline_vk_instance, PhysicalDevice as vline_vk_physical_device,
    Queue as vline_vk_queue, Semaphore as vline_vk_semaphore, SwapchainKHR as vline_vk_swapchain,
};
use vline_vulkan::vk::{self, Handle};

use crate::boundary::*;

/// cbindgen:ignore
pub type vline_vk_loader = Option<vk::PFN_vkGetInstanceProcAddr>;

fn not_null<H: Handle + Copy>(handle: H, name: &str) -> Result<H> {
    (!handle.is_null()).then_some(handle).check(name)
}

/// A graphics or compute queue of the renderer's.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct vline_vulkan_queue {
    handle: vline_vk_queue,
    family: u32,
}

impl Argument for vline_vulkan_queue {
    type Checked = vline_vulkan::Queue;

    fn check(self, name: &str) -> Result<Self::Checked> {
        Ok(vline_vulkan::Queue { handle: not_null(self.handle, name)?, family: self.family })
    }
}
