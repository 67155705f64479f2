//! A turning triangle, presented through vline. The other files are ordinary Vulkan.
//!
//! It takes `--display`, `--frames` and `--log` as `vline run` does, and prints its path to the
//! screen: `dma-buf` or `copy`.
#![allow(unsafe_code, reason = "it calls Vulkan")]

mod pipeline;
mod renderer;

use vline::{Interval, Period, Pipeline, Schedule};
use vline_vulkan::{Config, Gpu, Queue, Swapchain};

use crate::renderer::{Instance, Renderer};

fn main() -> anyhow::Result<()> {
    let options = vline_cli::example::Options::parse()?;
    let vulkan = Instance::new()?;
    let pipeline = Pipeline::new(options.open_display()?)?;

    // SAFETY: the instance is for Vulkan 1.3, and outlives all that is made from it.
    let gpu = unsafe { Gpu::for_display(vulkan.loader(), vulkan.handle(), pipeline.display()) }?;
    let extensions = gpu.device_extensions();
    let mut renderer = Renderer::new(&vulkan, gpu.handle(), &extensions)?;
    let queue = Queue { handle: renderer.queue, family: renderer.family };
    let (device, config) = (renderer.handle(), Config::new(queue));
    // SAFETY: the device is this GPU's, has this queue, and is dropped after the swapchain.
    let swapchain = unsafe { Swapchain::new(&pipeline, &gpu, device, &extensions, &config) }?;
    renderer.compile(swapchain.format())?;
    options.print(swapchain.path())?;

    pipeline.set_frame_interval(Interval::REFRESH, Period::ONE)?;
    pipeline.schedule_frame_event(Schedule::origin_auto())?;
    pipeline.schedule_frame_event(Schedule::latch_auto())?;
    let start = pipeline.now();
    options.repeat(&pipeline, || {
        let frame = pipeline.wait_origin()?;
        // SAFETY: only this thread uses the queue.
        let image = unsafe { swapchain.acquire(queue) }?;
        renderer.record(image.view(), image.extent(), (frame.target() - start).as_secs_f64())?;
        pipeline.wait_latch(&frame)?;
        renderer.submit(read_camera())?;
        let token = frame.token();
        // SAFETY: as above. The drawing went to this queue, and kept the image's layout.
        unsafe { swapchain.present(frame, image, queue, &[]) }?;
        Ok(token)
    })
}

/// Stands in for a mouse or a head tracker.
fn read_camera() -> [f32; 2] {
    let seconds = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64();
    [0.3 * seconds.sin() as f32, 0.0]
}
