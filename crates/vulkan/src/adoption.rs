//! What a renderer tells of a `VkSwapchainKHR` that it made itself.

use ash::vk;
use vline::Route;

use crate::config::{checked_families, require, require_layout};
use crate::{Error, Gpu, Queue};

/// A `VkSwapchainKHR` for [`Swapchain::adopt`](crate::Swapchain::adopt). Start from
/// [`Adoption::new`].
#[derive(Clone, Debug)]
pub struct Adoption<'a> {
    /// The swapchain, which stays the renderer's to destroy.
    pub handle: vk::SwapchainKHR,
    /// What it was created with. None of its pointers is followed.
    pub info: &'a vk::SwapchainCreateInfoKHR<'a>,
    /// The graphics or compute families that acquire and present. Several need concurrent sharing.
    pub queue_families: Vec<u32>,
    /// The layout in which images are acquired, and must be when they are presented.
    pub layout: vk::ImageLayout,
}

impl<'a> Adoption<'a> {
    /// For one queue's family, with images in the general layout, as in
    /// [`Config::new`](crate::Config::new).
    pub fn new(
        handle: vk::SwapchainKHR,
        info: &'a vk::SwapchainCreateInfoKHR<'a>,
        queue: Queue,
    ) -> Self {
        Self { handle, info, queue_families: vec![queue.family], layout: vk::ImageLayout::GENERAL }
    }

    /// A copy with each family listed once, if it can be paced on a display with this route.
    pub(crate) fn checked(&self, gpu: &Gpu, route: Route) -> Result<Self, Error> {
        use vk::PresentModeKHR as Mode;
        let (info, mode) = (self.info, self.info.present_mode);
        let remedy = "give its pipeline a Wayland or an observed display, or use Swapchain::new";
        require(route != Route::Direct, "display", remedy)?;
        require(self.handle != vk::SwapchainKHR::null(), "handle", "create it first")?;

        let unqueued = [Mode::MAILBOX, Mode::IMMEDIATE].contains(&mode);
        let queued = [Mode::FIFO, Mode::FIFO_RELAXED].contains(&mode);
        let remedy = "use MAILBOX; FIFO is for an observed output only, as in a hidden window it \
                      can block for ever";
        require(unqueued || queued && route == Route::Observed, "presentMode", remedy)?;
        let is_plain = vk::SwapchainCreateFlagsKHR::MUTABLE_FORMAT.contains(info.flags);
        require(is_plain, "flags", "give MUTABLE_FORMAT at most, or use Pipeline::present_by")?;
        require_layout(info.image_usage, self.layout)?;

        let queue_families = checked_families(&self.queue_families, gpu)?;
        let is_shared = info.image_sharing_mode == vk::SharingMode::CONCURRENT;
        let remedy = "list one family, or create the swapchain with concurrent sharing";
        require(is_shared || queue_families.len() == 1, "queue_families", remedy)?;
        Ok(Self { queue_families, ..*self })
    }
}
