//! The images that a renderer draws in: how they are made, and how they are lent.

use std::fmt;
use std::sync::Arc;

use arrayvec::ArrayVec;
use ash::vk;

use crate::device::{Device, Made, Owned};
use crate::error::During;
use crate::format::Format;
use crate::slot::Slot;
use crate::{Config, Error, Views};

pub(crate) const WHOLE_IMAGE: vk::ImageSubresourceRange = vk::ImageSubresourceRange {
    aspect_mask: vk::ImageAspectFlags::COLOR,
    base_mip_level: 0,
    level_count: 1,
    base_array_layer: 0,
    layer_count: vk::REMAINING_ARRAY_LAYERS,
};

/// An acquired image, which is neither queued nor on screen. Dropping it gives it back unshown.
#[must_use = "dropping an image gives it back"]
pub struct Image {
    pub(crate) slot: Arc<Slot>,
    pub(crate) index: usize,
    pub(crate) is_new: bool,
}

impl Image {
    /// Its place in the swapchain, for whatever the renderer keeps for each image.
    pub fn index(&self) -> usize {
        self.index
    }

    /// Whether it has never been acquired before. What was kept for its index is then out of date.
    pub fn is_new(&self) -> bool {
        self.is_new
    }

    /// The image, in the [layout](Config::layout) that was asked for.
    pub fn handle(&self) -> vk::Image {
        self.slot.surface.image
    }

    /// A view of all of it in its own format, or null if its usage allows no views.
    pub fn view(&self) -> vk::ImageView {
        self.slot.surface.view.as_ref().map_or(vk::ImageView::null(), |view| view.handle)
    }

    /// Its format, which is the swapchain's.
    pub fn format(&self) -> vk::Format {
        self.slot.surface.format
    }

    /// Its size.
    pub fn extent(&self) -> vk::Extent2D {
        self.slot.surface.extent
    }
}

impl Drop for Image {
    fn drop(&mut self) {
        self.slot.give_back();
    }
}

impl fmt::Debug for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Image").field(&self.index).field(&self.handle()).finish()
    }
}

/// All that an image is created with, but for its tiling.
#[derive(Clone, Copy)]
pub(crate) struct Shape<'a> {
    pub config: &'a Config,
    pub format: Format,
    pub extent: vk::Extent2D,
}

impl Shape<'_> {
    pub fn size(&self) -> (u32, u32) {
        (self.extent.width, self.extent.height)
    }

    pub fn view_formats(&self) -> ArrayVec<vk::Format, 2> {
        let twin = self.format.twin.filter(|_| self.config.views == Views::UnormAndSrgb);
        [self.format.vulkan].into_iter().chain(twin).collect()
    }

    pub fn create_info(&self, tiling: vk::ImageTiling) -> vk::ImageCreateInfo<'_> {
        let flags = match self.view_formats().len() {
            1 => vk::ImageCreateFlags::empty(),
            _ => vk::ImageCreateFlags::MUTABLE_FORMAT,
        };
        vk::ImageCreateInfo::default()
            .flags(flags)
            .image_type(vk::ImageType::TYPE_2D)
            .format(self.format.vulkan)
            .extent(self.extent.into())
            .mip_levels(1)
            .array_layers(1)
            .samples(vk::SampleCountFlags::TYPE_1)
            .tiling(tiling)
            .usage(self.config.usage)
            .sharing_mode(self.config.sharing())
            .queue_family_indices(&self.config.queue_families)
    }
}

/// The question whether an image can be created with `info`, less its chain of structures.
pub(crate) fn format_query<'a>(
    info: &vk::ImageCreateInfo<'_>,
) -> vk::PhysicalDeviceImageFormatInfo2<'a> {
    vk::PhysicalDeviceImageFormatInfo2::default()
        .flags(info.flags)
        .ty(info.image_type)
        .format(info.format)
        .tiling(info.tiling)
        .usage(info.usage)
}

/// Whether the driver has such images at this size. It also fills in what is chained to `answer`.
pub(crate) fn is_supported(
    device: &Device,
    query: &vk::PhysicalDeviceImageFormatInfo2<'_>,
    mut answer: vk::ImageFormatProperties2<'_>,
    extent: vk::Extent2D,
) -> bool {
    let (instance, gpu) = (&device.gpu.instance, device.gpu.handle());
    // SAFETY: the query is core in Vulkan 1.1, and chains only what the driver has.
    let known =
        unsafe { instance.get_physical_device_image_format_properties2(gpu, query, &mut answer) };
    let most = answer.image_format_properties.max_extent;
    known.is_ok() && extent.width <= most.width && extent.height <= most.height
}

/// An image and its view.
pub(crate) struct Surface {
    pub device: Arc<Device>,
    pub image: vk::Image,
    /// Null for a borrowed image.
    pub memory: vk::DeviceMemory,
    pub format: vk::Format,
    pub extent: vk::Extent2D,
    // In the order of their destruction.
    view: Option<Owned<vk::ImageView>>,
    _storage: Option<(Owned<vk::Image>, Owned<vk::DeviceMemory>)>,
}

impl Surface {
    /// `info` is one that the driver supports, with the same `export` if there is one.
    pub fn new(
        device: &Arc<Device>,
        shape: Shape<'_>,
        info: &vk::ImageCreateInfo<'_>,
        export: Option<vk::ExternalMemoryHandleTypeFlags>,
    ) -> Result<Self, Error> {
        // SAFETY: the driver said that it supports this image.
        let image = device.own(unsafe { device.create_image(info, None) })?;
        // SAFETY: the image is this device's.
        let needs = unsafe { device.get_image_memory_requirements(image.handle) };
        // Many drivers export nothing else, and keep the tiling with the allocation.
        let mut dedicated = vk::MemoryDedicatedAllocateInfo::default().image(image.handle);
        let mut exported =
            export.map(|to| vk::ExportMemoryAllocateInfo::default().handle_types(to));
        let mut allocation = vk::MemoryAllocateInfo::default().push_next(&mut dedicated);
        if let Some(exported) = &mut exported {
            allocation = allocation.push_next(exported);
        }
        let preferences = [vk::MemoryPropertyFlags::DEVICE_LOCAL, vk::MemoryPropertyFlags::empty()];
        let memory = device.allocate(needs, &preferences, allocation)?;
        // SAFETY: the memory was allocated for this image.
        unsafe { device.bind_image_memory(image.handle, memory.handle, 0) }
            .during("vkBindImageMemory")?;

        Ok(Self {
            device: Arc::clone(device),
            image: image.handle,
            memory: memory.handle,
            format: info.format,
            extent: shape.extent,
            view: view_of(device, image.handle, info.format, info.usage).transpose()?,
            _storage: Some((image, memory)),
        })
    }

    /// For an image of the swapchain that was created with `info`.
    pub fn borrowed(
        device: &Arc<Device>,
        image: vk::Image,
        info: &vk::SwapchainCreateInfoKHR<'_>,
    ) -> Result<Self, Error> {
        Ok(Self {
            device: Arc::clone(device),
            image,
            memory: vk::DeviceMemory::null(),
            format: info.image_format,
            extent: info.image_extent,
            view: view_of(device, image, info.image_format, info.image_usage).transpose()?,
            _storage: None,
        })
    }
}

/// A view of the first layer, if the usage allows views.
fn view_of(
    device: &Arc<Device>,
    image: vk::Image,
    format: vk::Format,
    usage: vk::ImageUsageFlags,
) -> Option<Made<vk::ImageView>> {
    use vk::ImageUsageFlags as Usage;
    let viewed =
        Usage::COLOR_ATTACHMENT | Usage::INPUT_ATTACHMENT | Usage::SAMPLED | Usage::STORAGE;
    let info = vk::ImageViewCreateInfo::default()
        .image(image)
        .view_type(vk::ImageViewType::TYPE_2D)
        .format(format)
        .subresource_range(WHOLE_IMAGE.layer_count(1));
    // SAFETY: the image has memory, this format, and a usage that allows views.
    usage.intersects(viewed).then(|| device.own(unsafe { device.create_image_view(&info, None) }))
}
