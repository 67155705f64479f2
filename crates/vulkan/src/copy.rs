//! The copy path: the GPU copies an image to host memory, and a thread from there to the display's.

use std::ptr::NonNull;
use std::sync::Arc;

use ash::vk;
use vline::{Buffer, LaterPixels};

use crate::Error;
use crate::device::{Device, Owned};
use crate::error::During;
use crate::format::Format;
use crate::image::{Shape, Surface, format_query, is_supported};

pub(crate) fn can_create(device: &Device, shape: Shape<'_>) -> bool {
    is_supported(device, &format_query(&create_info(&shape)), Default::default(), shape.extent)
}

pub(crate) fn create(device: &Arc<Device>, shape: Shape<'_>) -> Result<Surface, Error> {
    Surface::new(device, shape, &create_info(&shape), None)
}

fn create_info<'a>(shape: &'a Shape<'_>) -> vk::ImageCreateInfo<'a> {
    let info = shape.create_info(vk::ImageTiling::OPTIMAL);
    info.usage(info.usage | vk::ImageUsageFlags::TRANSFER_SRC)
}

/// Host memory that is laid out as a display's buffer, so that one `memcpy` fills that.
pub(crate) struct Staging {
    buffer: Owned<vk::Buffer>,
    memory: Owned<vk::DeviceMemory>,
    mapping: NonNull<[u8]>,
    row_pixels: u32,
}

// SAFETY: the mapping is only read, and lasts as long as the memory.
unsafe impl Send for Staging {}
// SAFETY: as above.
unsafe impl Sync for Staging {}

impl Staging {
    pub fn new(device: &Arc<Device>, target: &Buffer) -> Result<Self, Error> {
        let length = target.pitch() * target.size().1 as usize;
        let info = vk::BufferCreateInfo::default()
            .size(length as u64)
            .usage(vk::BufferUsageFlags::TRANSFER_DST);
        // SAFETY: a display's buffer is never empty.
        let buffer = device.own(unsafe { device.create_buffer(&info, None) })?;
        // SAFETY: the buffer is this device's.
        let needs = unsafe { device.get_buffer_memory_requirements(buffer.handle) };
        // Reading uncached memory is many times slower.
        let visible = vk::MemoryPropertyFlags::HOST_VISIBLE;
        let preferences = [visible | vk::MemoryPropertyFlags::HOST_CACHED, visible];
        let memory = device.allocate(needs, &preferences, Default::default())?;
        // SAFETY: the memory is new, visible to the host, and what the buffer asked for.
        let start = unsafe {
            let bound = device.bind_buffer_memory(buffer.handle, memory.handle, 0);
            bound.during("vkBindBufferMemory")?;
            device.map_memory(memory.handle, 0, vk::WHOLE_SIZE, Default::default())
        };
        let start = start.and_then(|start| {
            NonNull::new(start.cast()).ok_or(vk::Result::ERROR_MEMORY_MAP_FAILED)
        });
        let mapping = NonNull::slice_from_raw_parts(start.during("vkMapMemory")?, length);
        let row_pixels = (target.pitch() / Format::BYTES_PER_PIXEL) as u32;
        Ok(Self { buffer, memory, mapping, row_pixels })
    }

    /// Records the GPU's half of the copy.
    ///
    /// # Safety
    /// `commands` is recording, and `source` will be a transfer source of the target's size.
    pub unsafe fn record(&self, commands: vk::CommandBuffer, source: &Surface) {
        let Owned { handle: buffer, device } = &self.buffer;
        let colour = vk::ImageSubresourceLayers::default().aspect_mask(vk::ImageAspectFlags::COLOR);
        let region = vk::BufferImageCopy::default()
            .buffer_row_length(self.row_pixels)
            .image_subresource(colour.layer_count(1))
            .image_extent(source.extent.into());
        let to_host = vk::MemoryBarrier::default()
            .src_access_mask(vk::AccessFlags::TRANSFER_WRITE)
            .dst_access_mask(vk::AccessFlags::HOST_READ);
        let (image, layout) = (source.image, vk::ImageLayout::TRANSFER_SRC_OPTIMAL);
        let (from, to) = (vk::PipelineStageFlags::TRANSFER, vk::PipelineStageFlags::HOST);
        // SAFETY: the caller's promises are Vulkan's conditions.
        unsafe {
            device.cmd_copy_image_to_buffer(commands, image, layout, *buffer, &[region]);
            let flags = vk::DependencyFlags::empty();
            device.cmd_pipeline_barrier(commands, from, to, flags, &[to_host], &[], &[]);
        }
    }

    /// The CPU's half.
    ///
    /// # Safety
    /// The GPU's half has ended, and does not start again meanwhile.
    pub unsafe fn copy_to(&self, target: LaterPixels) -> Result<(), Error> {
        let Owned { handle: memory, device } = &self.memory;
        let all = vk::MappedMemoryRange::default().memory(*memory).size(vk::WHOLE_SIZE);
        // SAFETY: all of the memory is mapped. Cached memory need not be coherent.
        unsafe { device.invalidate_mapped_memory_ranges(&[all]) }
            .during("vkInvalidateMappedMemoryRanges")?;
        // SAFETY: the mapping is this long, and nothing writes it now.
        let source = unsafe { self.mapping.as_ref() };
        target.write(|pixels| pixels[..source.len()].copy_from_slice(source));
        Ok(())
    }
}
