//! What a renderer asks of its swapchain.

use std::collections::BTreeSet;

use ash::vk;

use crate::handover::Terms;
use crate::{Error, Gpu, MAX_IMAGES, Queue};

/// The counterpart of `VkSwapchainCreateInfoKHR`. Start from [`Config::new`].
#[derive(Clone, Debug)]
pub struct Config {
    /// The formats that would do, best first. One that needs no copy wins over one that does.
    /// There are `B8G8R8A8` and `R8G8B8A8`, each `_UNORM` or `_SRGB`, and `A2R10G10B10` and
    /// `A2B10G10R10`, each `_UNORM_PACK32`. The display ignores alpha.
    pub formats: Vec<vk::Format>,
    /// Which formats the renderer's own views of the images may have.
    pub views: Views,
    /// What the renderer does with the images.
    pub usage: vk::ImageUsageFlags,
    /// The layout in which images are acquired, and must be when they are presented.
    pub layout: vk::ImageLayout,
    /// The graphics or compute families that use the images. With several, sharing is concurrent.
    pub queue_families: Vec<u32>,
    /// The images' size, for a display that can scale. `None` follows the screen.
    pub extent: Option<vk::Extent2D>,
    /// How many images to make at once, if that is more than period + 1.
    pub min_images: usize,
    /// Whether frames may be copied.
    pub path: PathChoice,
}

/// Which formats an image's views may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Views {
    /// Only the image's.
    OwnFormat,
    /// Both the `_UNORM` and the `_SRGB` form of an 8-bit format.
    UnormAndSrgb,
}

/// Which [`Path`](crate::Path) a swapchain may take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PathChoice {
    /// dma-buf where that works, or else copy.
    Auto,
    /// dma-buf, or else an error.
    DmaBuf,
    /// Copy, which needs no extension.
    Copy,
}

impl Config {
    /// 8-bit sRGB colour attachments in the general layout, for one queue's family.
    pub fn new(queue: Queue) -> Self {
        Self {
            formats: vec![vk::Format::B8G8R8A8_SRGB, vk::Format::R8G8B8A8_SRGB],
            views: Views::OwnFormat,
            usage: vk::ImageUsageFlags::COLOR_ATTACHMENT,
            layout: vk::ImageLayout::GENERAL,
            queue_families: vec![queue.family],
            extent: None,
            min_images: 0,
            path: PathChoice::Auto,
        }
    }

    /// A copy with each family listed once, if Vulkan would allow every field.
    pub(crate) fn checked(&self, gpu: &Gpu) -> Result<Self, Error> {
        let queue_families = checked_families(&self.queue_families, gpu)?;
        require(!self.usage.is_empty(), "usage", "give at least one flag")?;
        require_layout(self.usage, self.layout)?;
        let has_area = self.extent.is_none_or(|extent| extent.width > 0 && extent.height > 0);
        require(has_area, "extent", "use at least one pixel each way")?;
        require(self.min_images <= MAX_IMAGES, "min_images", "use at most MAX_IMAGES")?;
        Ok(Self { queue_families, ..self.clone() })
    }

    pub(crate) fn terms(&self) -> Terms<'_> {
        Terms { families: &self.queue_families, layout: self.layout, sharing: self.sharing() }
    }

    pub(crate) fn sharing(&self) -> vk::SharingMode {
        match self.queue_families.len() {
            1 => vk::SharingMode::EXCLUSIVE,
            _ => vk::SharingMode::CONCURRENT,
        }
    }
}

pub(crate) fn require(holds: bool, field: &'static str, remedy: &'static str) -> Result<(), Error> {
    holds.then_some(()).ok_or(Error::BadConfig { field, remedy })
}

/// Each family once.
pub(crate) fn checked_families(families: &[u32], gpu: &Gpu) -> Result<Vec<u32>, Error> {
    let families = BTreeSet::from_iter(families.iter().copied());
    let can_present = !families.is_empty() && families.iter().all(|&f| gpu.can_present(f));
    require(can_present, "queue_families", "list graphics or compute families of this GPU")?;
    Ok(Vec::from_iter(families))
}

pub(crate) fn require_layout(
    usage: vk::ImageUsageFlags,
    layout: vk::ImageLayout,
) -> Result<(), Error> {
    use vk::{ImageLayout as Layout, ImageUsageFlags as Usage};
    let needed = match layout {
        Layout::GENERAL | Layout::PRESENT_SRC_KHR => usage,
        Layout::COLOR_ATTACHMENT_OPTIMAL | Layout::ATTACHMENT_OPTIMAL => Usage::COLOR_ATTACHMENT,
        Layout::SHADER_READ_ONLY_OPTIMAL | Layout::READ_ONLY_OPTIMAL => {
            Usage::SAMPLED | Usage::INPUT_ATTACHMENT
        }
        Layout::TRANSFER_SRC_OPTIMAL => Usage::TRANSFER_SRC,
        Layout::TRANSFER_DST_OPTIMAL => Usage::TRANSFER_DST,
        _ => Usage::empty(),
    };
    let remedy = "use GENERAL, PRESENT_SRC_KHR, or a colour layout that the usage allows";
    require(usage.intersects(needed), "layout", remedy)
}
