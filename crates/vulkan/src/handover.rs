//! The commands that pass an image between the renderer and the display, recorded once.

use std::sync::Arc;

use ash::vk::{self, AccessFlags as Access, ImageLayout as Layout, PipelineStageFlags as Stage};

use crate::Error;
use crate::copy::Staging;
use crate::device::{Device, Owned};
use crate::error::During;
use crate::image::{Surface, WHOLE_IMAGE};
use crate::slot::Route;

/// Where a wait for the presentation engine meets the barrier that follows it. Unlike all commands,
/// this stage does not put a frame behind the drawing of the one before.
pub(crate) const ARRIVAL: Stage = Stage::TRANSFER;

/// How the renderer holds its images.
#[derive(Clone, Copy)]
pub(crate) struct Terms<'a> {
    pub families: &'a [u32],
    pub layout: Layout,
    pub sharing: vk::SharingMode,
}

/// One image's command buffers for one queue family.
pub(crate) struct Handover {
    pub family: u32,
    /// To the renderer, whatever state the image is in. Its pixels are lost.
    pub discard: vk::CommandBuffer,
    /// To the display.
    pub release: vk::CommandBuffer,
    /// Back to the renderer after a release.
    pub reclaim: vk::CommandBuffer,
    _pool: Owned<vk::CommandPool>,
}

/// One side of a barrier.
#[derive(Clone, Copy)]
struct Side {
    stage: Stage,
    access: Access,
    layout: Layout,
    family: u32,
}

impl Handover {
    pub fn new(
        terms: Terms<'_>,
        family: u32,
        surface: &Surface,
        route: &Route,
    ) -> Result<Self, Error> {
        let device = &surface.device;
        let (pool, [discard, release, reclaim]) = allocate(device, family)?;

        let local = Side {
            stage: Stage::ALL_COMMANDS,
            access: Access::MEMORY_READ | Access::MEMORY_WRITE,
            layout: terms.layout,
            family: vk::QUEUE_FAMILY_IGNORED,
        };
        let away = |layout| Side {
            stage: Stage::BOTTOM_OF_PIPE,
            access: Access::empty(),
            layout,
            ..local
        };
        let (renderer, display, staging) = match route {
            Route::Shared(_) => {
                // A concurrent image has no owner here, and its barriers must not name one.
                let exclusive = terms.sharing == vk::SharingMode::EXCLUSIVE;
                // EXTERNAL would mean the same driver, which may skip what a display needs resolved.
                let foreign =
                    Side { family: vk::QUEUE_FAMILY_FOREIGN_EXT, ..away(Layout::GENERAL) };
                (if exclusive { Side { family, ..local } } else { local }, foreign, None)
            }
            Route::Copied(_, staging) => {
                let (stage, layout) = (Stage::TRANSFER, Layout::TRANSFER_SRC_OPTIMAL);
                (
                    local,
                    Side { stage, access: Access::TRANSFER_READ, layout, ..local },
                    Some(staging),
                )
            }
            Route::Adopted => (local, away(Layout::PRESENT_SRC_KHR), None),
        };
        // The host has seen the release end, so this need not wait for other frames' work.
        let stage = if matches!(route, Route::Adopted) { ARRIVAL } else { Stage::TOP_OF_PIPE };
        let returning = Side { stage, access: Access::empty(), ..display };

        record(surface, discard, Side { layout: Layout::UNDEFINED, ..local }, local, None)?;
        record(surface, release, renderer, display, staging)?;
        record(surface, reclaim, returning, renderer, None)?;
        Ok(Self { family, discard, release, reclaim, _pool: pool })
    }
}

fn allocate<const N: usize>(
    device: &Arc<Device>,
    family: u32,
) -> Result<(Owned<vk::CommandPool>, [vk::CommandBuffer; N]), Error> {
    let info = vk::CommandPoolCreateInfo::default().queue_family_index(family);
    // SAFETY: the device has queues of this family.
    let pool = device.own(unsafe { device.create_command_pool(&info, None) })?;
    let info = vk::CommandBufferAllocateInfo::default()
        .command_pool(pool.handle)
        .command_buffer_count(N as u32);
    // SAFETY: no other thread knows the pool.
    let buffers = unsafe { device.allocate_command_buffers(&info) };
    let buffers = buffers.during("vkAllocateCommandBuffers")?;
    Ok((pool, std::array::from_fn(|index| buffers[index])))
}

fn record(
    surface: &Surface,
    commands: vk::CommandBuffer,
    from: Side,
    to: Side,
    copy: Option<&Staging>,
) -> Result<(), Error> {
    let Surface { device, image, .. } = surface;
    let barrier = vk::ImageMemoryBarrier::default()
        .src_access_mask(from.access)
        .dst_access_mask(to.access)
        .old_layout(from.layout)
        .new_layout(to.layout)
        .src_queue_family_index(from.family)
        .dst_queue_family_index(to.family)
        .image(*image)
        .subresource_range(WHOLE_IMAGE);
    let flags = vk::DependencyFlags::empty();
    // SAFETY: the command buffer is new, and the barrier makes a transfer source for any copy.
    unsafe {
        device
            .begin_command_buffer(commands, &Default::default())
            .during("vkBeginCommandBuffer")?;
        device.cmd_pipeline_barrier(commands, from.stage, to.stage, flags, &[], &[], &[barrier]);
        if let Some(staging) = copy {
            staging.record(commands, surface);
        }
        device.end_command_buffer(commands).during("vkEndCommandBuffer")
    }
}
