//! A turning triangle, presented through vline. The other files are ordinary Vulkan and winit.
//!
//! It takes `--display`, `--frames` and `--log` as `vline run` does, and prints its path to the
//! screen: `dma-buf` or `copy`, or in a window `swapchain`.
#![allow(unsafe_code, reason = "it calls Vulkan")]

mod pipeline;
mod renderer;
mod surface;
mod window;

use vline::{Interval, Period, Pipeline, Schedule};
use vline_vulkan::{Adoption, Config, Gpu, Queue, Swapchain};

use crate::renderer::{Instance, Renderer};
use crate::surface::Surface;
use crate::window::Window;

fn main() -> anyhow::Result<()> {
    let options = vline_cli::example::Options::parse()?;
    let mut window = options.wants_window()?.then(Window::open).transpose()?;
    let vulkan = Instance::new(window.is_some())?;
    let pipeline = Pipeline::new(match &window {
        Some(window) => vline_wayland::display(window.handle.clone(), window.size())?,
        None => options.open_display()?,
    })?;

    // SAFETY: the instance is for Vulkan 1.3, and outlives all that is made from it.
    let gpu = unsafe { Gpu::for_display(vulkan.loader(), vulkan.handle(), pipeline.display()) }?;
    let extensions = gpu.device_extensions();
    let mut renderer = Renderer::new(&vulkan, gpu.handle(), &extensions)?;
    let (device, queue) =
        (renderer.handle(), Queue { handle: renderer.queue, family: renderer.family });
    let mut surface = window.as_ref().map(|w| Surface::new(&vulkan, &renderer, w)).transpose()?;
    let adopt = |surface: &Surface| {
        let adoption = Adoption::new(surface.swapchain, &surface.info, queue);
        // SAFETY: the VkSwapchainKHR is new and this device's, and both are dropped after the result.
        unsafe { Swapchain::adopt(&pipeline, &gpu, device, &extensions, &adoption) }
    };
    let mut swapchain = match &surface {
        Some(surface) => adopt(surface)?,
        None => {
            // SAFETY: the device is this GPU's, has this queue, and is dropped after the swapchain.
            unsafe { Swapchain::new(&pipeline, &gpu, device, &extensions, &Config::new(queue)) }?
        }
    };
    renderer.compile(swapchain.format())?;
    options.print(swapchain.path())?;

    pipeline.set_frame_interval(Interval::REFRESH, Period::ONE)?;
    pipeline.schedule_frame_event(Schedule::origin_auto())?;
    pipeline.schedule_frame_event(Schedule::latch_auto())?;
    options.repeat(&pipeline, || {
        let frame = pipeline.wait_origin();
        // After the wait, so that input is fresh, and even if it found the window hidden.
        if !window.as_mut().is_none_or(Window::dispatch) {
            return Ok(None);
        }
        if let Some(surface) =
            surface.as_mut().filter(|s| s.was_resized() || swapchain.is_out_of_date())
        {
            surface.create_swapchain()?;
            swapchain = adopt(surface)?;
        }
        // SAFETY: only this thread uses the queue.
        let (frame, image) = (frame?, unsafe { swapchain.acquire(queue) }?);
        renderer.record(image.view(), image.extent(), frame.target().as_nanos() as f64 / 1e9)?;
        pipeline.wait_latch(&frame)?;
        renderer.submit(read_camera(window.as_mut()))?;
        let token = frame.token();
        // SAFETY: as above. The drawing went to this queue, and kept the image's layout.
        unsafe { swapchain.present(frame, image, queue, &[]) }?;
        Ok(Some(token))
    })
}

/// Puts the triangle under the pointer as it is now. With no pointer, it sways.
fn read_camera(window: Option<&mut Window>) -> [f32; 2] {
    let seconds = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64();
    let pointer = window.and_then(|window| window.dispatch().then(|| window.pointer())?);
    pointer.map_or([0.3 * seconds.sin() as f32, 0.0], |[x, y]| [-x, -y])
}
