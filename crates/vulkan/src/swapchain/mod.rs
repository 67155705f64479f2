//! The swapchain: its making and its end. Acquiring and presenting have a file each.

mod acquire;
mod adopted;
mod images;
mod present;

use std::ffi::CStr;
use std::fmt;
use std::sync::Arc;

use ash::vk;
use parking_lot::Mutex;
use vline::{Pipeline, Span};

use self::adopted::Adopted;
use self::images::Images;
pub use self::present::{PresentOptions, Semaphore};
use crate::device::Device;
use crate::finisher::Finisher;
use crate::plan::Maker;
use crate::slot::Slot;
use crate::{Adoption, Config, Error, Gpu, Path};

/// How long a GPU is waited for where the caller has named no timeout. As with W9, it has hung then.
const GPU_PATIENCE: Span = Span::from_secs(2);

/// Images for a renderer to draw in, and their way to a [`Pipeline`]'s display.
///
/// It follows the pipeline's mode and period by itself, and any thread may call it. Dropping it
/// waits for the GPU to finish the presented frames, which are still shown, and the last stays on
/// screen. If the GPU has hung, the Vulkan objects are leaked after two seconds.
pub struct Swapchain {
    finisher: Finisher,
    source: Source,
    pipeline: Pipeline,
    device: Arc<Device>,
    layout: vk::ImageLayout,
}

/// Where the images come from.
enum Source {
    Made(Mutex<Images>),
    Adopted(Adopted),
}

impl Swapchain {
    /// Agrees on a format and a [`Path`] with the display, and makes period + 1 images.
    /// `extensions` are those that `device` was created with.
    ///
    /// # Safety
    /// `device` was created from `gpu`, with queues of every family in `config`, and outlives the
    /// swapchain and its images. When the swapchain is dropped, the GPU has finished any work on
    /// images that were acquired and not presented.
    pub unsafe fn new(
        pipeline: &Pipeline,
        gpu: &Gpu,
        device: vk::Device,
        extensions: &[&CStr],
        config: &Config,
    ) -> Result<Self, Error> {
        let config = config.checked(gpu)?;
        // SAFETY: the caller vouches for the device.
        let device = Arc::new(unsafe { Device::new(gpu, device, extensions) });
        let layout = config.layout;
        let maker = Maker { pipeline: pipeline.clone(), device: Arc::clone(&device), config };
        Self::with(Source::Made(Mutex::new(Images::new(maker)?)), pipeline, device, layout)
    }

    /// Paces a `VkSwapchainKHR` that the renderer made, in a window or on an observed output. From
    /// now on its images are acquired and presented through the result, as with [`new`](Self::new).
    ///
    /// In a Wayland window, `pipeline`'s display is made from the same surface. To resize, create the
    /// next `VkSwapchainKHR`, adopt that, drop this, and then destroy the old one.
    ///
    /// # Safety
    /// As for [`new`](Self::new). `adoption` tells the truth of a swapchain of `device`'s, which has
    /// no acquired image and outlives the result and its images. Nothing else acquires from it or
    /// presents to it, and once it is retired there is no other acquire.
    pub unsafe fn adopt(
        pipeline: &Pipeline,
        gpu: &Gpu,
        device: vk::Device,
        extensions: &[&CStr],
        adoption: &Adoption<'_>,
    ) -> Result<Self, Error> {
        let adoption = adoption.checked(gpu, pipeline.display().info().capabilities.route)?;
        // SAFETY: the caller vouches for the device.
        let device = Arc::new(unsafe { Device::new(gpu, device, extensions) });
        // SAFETY: and for the swapchain.
        let adopted = unsafe { Adopted::new(&device, &adoption) }?;
        Self::with(Source::Adopted(adopted), pipeline, device, adoption.layout)
    }

    fn with(
        source: Source,
        pipeline: &Pipeline,
        device: Arc<Device>,
        layout: vk::ImageLayout,
    ) -> Result<Self, Error> {
        Ok(Self {
            finisher: Finisher::start()?,
            source,
            pipeline: pipeline.clone(),
            device,
            layout,
        })
    }

    /// How frames reach the display. A change of mode can change it.
    pub fn path(&self) -> Path {
        match &self.source {
            Source::Made(images) => images.lock().plan.path(),
            Source::Adopted(_) => Path::Adopted,
        }
    }

    /// The format of the images, which never changes.
    pub fn format(&self) -> vk::Format {
        match &self.source {
            Source::Made(images) => images.lock().plan.format.vulkan,
            Source::Adopted(adopted) => adopted.format,
        }
    }

    /// The layout in which images are acquired, and must be when they are presented.
    pub fn layout(&self) -> vk::ImageLayout {
        self.layout
    }

    /// The size of the images, as of the last acquire.
    pub fn extent(&self) -> vk::Extent2D {
        match &self.source {
            Source::Made(images) => images.lock().plan.extent,
            Source::Adopted(adopted) => adopted.extent,
        }
    }

    /// The images by index, as of the last acquire. Only an acquired one may be touched.
    pub fn images(&self) -> Vec<vk::Image> {
        let handle = |slot: &Arc<Slot>| slot.surface.image;
        match &self.source {
            Source::Made(images) => images.lock().slots.iter().map(handle).collect(),
            Source::Adopted(adopted) => adopted.slots().map(handle).collect(),
        }
    }

    /// Whether the driver has called an [adopted](Self::adopt) swapchain suboptimal or out of date,
    /// so that the renderer should make another. Any other swapchain follows its display by itself.
    #[doc(alias = "VK_SUBOPTIMAL_KHR", alias = "VK_ERROR_OUT_OF_DATE_KHR")]
    pub fn is_out_of_date(&self) -> bool {
        matches!(&self.source, Source::Adopted(adopted) if adopted.is_out_of_date())
    }
}

impl Drop for Swapchain {
    fn drop(&mut self) {
        let limit = vline::now() + GPU_PATIENCE;
        self.finisher.close(limit);
        // The objects of a lost device may be destroyed.
        let is_idle = |slot: &Arc<Slot>| slot.wait_for_gpu(limit - vline::now()).unwrap_or(true);
        let is_idle = match &mut self.source {
            Source::Made(images) => images.get_mut().all().all(is_idle),
            Source::Adopted(adopted) => {
                adopted.slots().all(is_idle) && adopted.wait_for_presents(limit - vline::now())
            }
        };
        if !is_idle {
            tracing::warn!("the GPU has not finished with the swapchain, whose objects are leaked");
            self.device.leak_objects();
        }
    }
}

impl fmt::Debug for Swapchain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Swapchain")
            .field("gpu", &self.device.gpu)
            .field("path", &self.path())
            .field("format", &self.format())
            .field("extent", &self.extent())
            .finish()
    }
}
