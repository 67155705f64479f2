//! A turning triangle, presented through vline. The other files are ordinary Vulkan.
#![allow(unsafe_code, reason = "it calls Vulkan")]

mod pipeline;
mod renderer;

use std::path::PathBuf;

use anyhow::Result;
use clap::Parser;
use vline::{Interval, Period, Pipeline, Schedule, log::FrameLog};
use vline_cli::log_target::{LogTarget, forgive_closed_pipe};
use vline_cli::{display::DisplayChoice, ending, interrupt, output::Stream, units};
use vline_vulkan::{Config, Gpu, Queue, Swapchain};

use crate::renderer::{Instance, Renderer};

/// Draws a triangle, and prints `dma-buf` or `copy` for its path to the screen.
#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    display: DisplayChoice,
    /// End after this many frames [default: after 5 seconds]
    #[arg(long, value_name = "N", value_parser = units::frames)]
    frames: Option<u64>,
    /// Write the frame log, as CSV. With -, it goes to standard output and the path to standard error
    #[arg(long, value_name = "FILE")]
    log: Option<PathBuf>,
}

fn main() -> Result<()> {
    let Arguments { display, frames, log } = Arguments::parse();
    let log = log.as_deref().map(LogTarget::check).transpose()?;
    let stream = log.as_ref().map_or(Stream::Out, LogTarget::summary_stream);
    let interrupted = interrupt::watch()?;
    let instance = Instance::new()?;

    let pipeline = Pipeline::new(display.open()?)?;
    // SAFETY: the instance is for Vulkan 1.3, and is dropped last.
    let gpu =
        unsafe { Gpu::for_display(instance.loader(), instance.handle(), pipeline.display()) }?;
    let extensions = gpu.device_extensions();
    let mut renderer = Renderer::new(&instance, gpu.handle(), &extensions)?;
    let (device, queue) =
        (renderer.handle(), Queue { handle: renderer.queue, family: renderer.family });
    // SAFETY: the device is this GPU's, has this queue, and is dropped after the swapchain.
    let swapchain =
        unsafe { Swapchain::new(&pipeline, &gpu, device, &extensions, &Config::new(queue)) }?;
    renderer.compile(swapchain.format())?;
    stream.print(swapchain.path())?;
    let log = log.map(|log| FrameLog::start(&pipeline, log.open()?)).transpose()?;

    pipeline.set_frame_interval(Interval::REFRESH, Period::ONE)?;
    pipeline.schedule_frame_event(Schedule::origin_auto())?;
    pipeline.schedule_frame_event(Schedule::latch_auto())?;
    let (start, mut last) = (pipeline.now(), None);
    let mut draw = |last: &mut Option<_>| -> Result<()> {
        let frame = pipeline.wait_origin()?;
        *last = Some(frame.token());
        // SAFETY: only this thread uses the queue.
        let image = unsafe { swapchain.acquire(queue) }?;
        renderer.record(image.view(), image.extent(), (frame.target() - start).as_secs_f64())?;
        pipeline.wait_latch(&frame)?;
        renderer.submit(read_camera())?;
        // SAFETY: as above. The drawing went to this queue, and kept the image's layout.
        Ok(unsafe { swapchain.present(frame, image, queue, &[]) }.map(drop).map_err(|e| e.error)?)
    };
    let is_over = |last: Option<vline::Token>| match frames {
        Some(frames) => last.is_some_and(|token| token.serial() >= frames),
        None => pipeline.now() - start >= ending::DEFAULT_LENGTH,
    };
    while !is_over(last) && !interrupted.take() && !log.as_ref().is_some_and(FrameLog::has_failed) {
        // After a VT switch or an unplug, go on once the display is back.
        if let Err(error) = draw(&mut last) {
            ending::passing_loss(error.downcast()?)?;
            pipeline.wait_until_available(ending::PAUSE_STEP)?;
        }
    }
    ending::await_last_flip(&pipeline, last)?;
    Ok(forgive_closed_pipe(log.map_or(Ok(()), FrameLog::finish))?)
}

/// Stands in for a mouse or a head tracker.
fn read_camera() -> [f32; 2] {
    let seconds = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64();
    [0.3 * seconds.sin() as f32, 0.0]
}
