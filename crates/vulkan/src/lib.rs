//! A swapchain that presents a Vulkan renderer's frames through a [`vline::Pipeline`].
//!
//! The renderer keeps its own instance, device and queues, and gives their raw handles. It needs
//! Vulkan 1.1, no instance extension, and the device extensions that its [`Gpu`] names.
//!
//! ```no_run
//! use vline::{Display, Interval, Period, Pipeline, Schedule, Span};
//! use vline_vulkan::{Config, Gpu, Image, Queue, Swapchain, vk};
//! # fn create_device(_: vk::PhysicalDevice, _: &[&std::ffi::CStr]) -> (vk::Device, Queue) {
//! #     unimplemented!()
//! # }
//! # fn render(_: &Image, _: vline::Time) {}
//!
//! # unsafe fn run(loader: vk::PFN_vkGetInstanceProcAddr, instance: vk::Instance)
//! # -> Result<(), vline_vulkan::Error> { unsafe {
//! let pipeline = Pipeline::new(Display::open_default()?)?;
//! pipeline.set_frame_interval(Interval::REFRESH, Period::ONE)?;
//! pipeline.schedule_frame_event(Schedule::origin(Span::from_millis(10)))?;
//!
//! let gpu = Gpu::for_display(loader, instance, pipeline.display())?;
//! let extensions = gpu.device_extensions();
//! let (device, queue) = create_device(gpu.handle(), &extensions);
//! let swapchain = Swapchain::new(&pipeline, &gpu, device, &extensions, &Config::new(queue))?;
//! loop {
//!     let frame = pipeline.wait_origin()?;
//!     let image = swapchain.acquire(queue)?;
//!     render(&image, frame.target()); // submits to the same queue
//!     swapchain.present(frame, image, queue, &[])?;
//! }
//! # }}
//! ```
//!
//! In a window the renderer keeps its own `VkSwapchainKHR`, and calls [`Swapchain::adopt`] in place of
//! [`Swapchain::new`]. The loop stays as it is.
//!
//! Start at [`Gpu`] and [`Swapchain`]. `docs/vulkan.md` is the guide.
#![allow(unsafe_code, reason = "the whole crate is the edge to Vulkan")]

mod adoption;
mod config;
mod copy;
mod device;
mod dma_buf;
mod error;
mod finisher;
mod format;
mod gpu;
mod handover;
mod image;
mod plan;
mod slot;
mod swapchain;

pub use adoption::Adoption;
pub use ash::vk;
pub use config::{Config, PathChoice, Views};
pub use device::Queue;
pub use error::{Error, PresentError};
pub use gpu::Gpu;
pub use image::Image;
pub use plan::{CopyReason, Path};
pub use swapchain::{PresentOptions, Semaphore, Swapchain};

/// The most images in a swapchain: enough for the longest period, every early token and the screen.
pub const MAX_IMAGES: usize = vline::Period::MAX.get() + vline::MAX_EARLY_TOKENS + 1;
/// The most semaphores that one present can wait for.
pub const MAX_WAITS: usize = 32;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/vulkan.md")]
struct Guide;
