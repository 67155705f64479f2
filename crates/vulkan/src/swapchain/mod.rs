//! The swapchain: its making and its end. Acquiring and presenting have a file each.

mod acquire;
mod images;
mod present;

use std::ffi::CStr;
use std::fmt;
use std::sync::Arc;

use ash::vk;
use parking_lot::Mutex;
use vline::{Pipeline, Span};

use self::images::Images;
pub use self::present::{PresentOptions, Semaphore};
use crate::device::Device;
use crate::finisher::Finisher;
use crate::plan::Maker;
use crate::{Config, Error, Gpu, Path};

/// How long a GPU is waited for where the caller has named no timeout. As with W9, it has hung then.
const GPU_PATIENCE: Span = Span::from_secs(2);

/// Images for a renderer to draw in, and their way to a [`Pipeline`]'s display.
///
/// It follows the pipeline's mode and period by itself, and any thread may call it. Dropping it
/// waits for the GPU to finish the presented frames, which are still shown, and the last stays on
/// screen. If the GPU has hung, the Vulkan objects are leaked after two seconds.
pub struct Swapchain {
    finisher: Finisher,
    images: Mutex<Images>,
    maker: Maker,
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
        let maker = Maker { pipeline: pipeline.clone(), device, config };
        let images = Mutex::new(Images::new(&maker)?);
        Ok(Self { finisher: Finisher::start()?, images, maker })
    }

    /// How frames reach the display. A change of mode can change it.
    pub fn path(&self) -> Path {
        self.images.lock().plan.path()
    }

    /// The format of the images, which never changes.
    pub fn format(&self) -> vk::Format {
        self.images.lock().plan.format.vulkan
    }

    /// The layout in which images are acquired, and must be when they are presented.
    pub fn layout(&self) -> vk::ImageLayout {
        self.maker.config.layout
    }

    /// The size of the images, as of the last acquire.
    pub fn extent(&self) -> vk::Extent2D {
        self.images.lock().plan.extent
    }

    /// The images by index, as of the last acquire. Only an acquired one may be touched.
    pub fn images(&self) -> Vec<vk::Image> {
        self.images.lock().slots.iter().map(|slot| slot.surface.image.handle).collect()
    }
}

impl Drop for Swapchain {
    fn drop(&mut self) {
        let limit = vline::now() + GPU_PATIENCE;
        self.finisher.close(limit);
        // The objects of a lost device may be destroyed.
        let mut slots = self.images.get_mut().all();
        if slots.any(|slot| matches!(slot.wait_for_gpu(limit - vline::now()), Ok(false))) {
            tracing::warn!("the GPU has not finished with the swapchain, whose objects are leaked");
            self.maker.device.leak_objects();
        }
    }
}

impl fmt::Debug for Swapchain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let plan = self.images.lock().plan.clone();
        f.debug_tuple("Swapchain").field(&self.maker.device.gpu).field(&plan).finish()
    }
}
