//! What can go wrong.

use std::ffi::CStr;

use ash::vk;

use crate::{CopyReason, MAX_IMAGES, MAX_WAITS};

/// Why a call failed. Each message names the cause and the remedy.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The pipeline or its display refused.
    #[error(transparent)]
    Pipeline(#[from] vline::Error),
    /// The instance or the physical device is older than Vulkan 1.1.
    #[error("vline needs Vulkan 1.1; set the instance's apiVersion to it, or update the driver")]
    OldVulkan,
    /// The instance has no physical device that can be used.
    #[error("no GPU has Vulkan 1.1; install a Vulkan driver, such as Mesa's")]
    NoGpu,
    /// The driver has an extension that scanout needs, and the device was created without it.
    #[error(
        "the device was created without {}; enable all of Gpu::device_extensions",
        .0.to_string_lossy()
    )]
    MissingExtension(&'static CStr),
    /// No format that was asked for suits both the display and the driver.
    #[error(
        "the display and the GPU share none of the formats {asked:?} at this size and usage; \
         ask for one of {usable:?}, or for less usage"
    )]
    UnsupportedFormat {
        /// What was asked for.
        asked: Vec<vk::Format>,
        /// What would do.
        usable: Vec<vk::Format>,
    },
    /// [`PathChoice::DmaBuf`](crate::PathChoice::DmaBuf) cannot be had.
    #[error("frames cannot be shown without a copy, since {0}; allow the copy path")]
    NoDmaBuf(CopyReason),
    /// A field of the [`Config`](crate::Config) or [`Adoption`](crate::Adoption) has a value that it
    /// cannot have.
    #[error("the swapchain's {field} is invalid; {remedy}")]
    BadConfig {
        /// The field.
        field: &'static str,
        /// What it can be.
        remedy: &'static str,
    },
    /// A queue's family is not among the swapchain's.
    #[error("the swapchain was not made for queue family {0}; list it in queue_families")]
    UnknownQueueFamily(u32),
    /// A present has too many semaphores.
    #[error("{0} semaphores are to be waited for; use at most {MAX_WAITS}")]
    TooManyWaits(usize),
    /// An image was presented to another swapchain than its own.
    #[error("the image belongs to another swapchain; present it to that one")]
    ForeignImage,
    /// An index is beyond what any swapchain has.
    #[error("there is no image {0}; use an index below {MAX_IMAGES}")]
    NoSuchImage(usize),
    /// The image with this index did not become free in time.
    #[error("image {0} is still acquired, queued or on screen; cycle period + 1 images")]
    ImageBusy(usize),
    /// No image is free, and there can be no more.
    #[error("all {MAX_IMAGES} images are acquired, queued or on screen; present or drop one")]
    AllImagesBusy,
    /// A free image's earlier work does not end.
    #[error(
        "the GPU has not finished a discarded frame in two seconds; signal what it waits for, or \
         create the device again"
    )]
    GpuBusy,
    /// An adopted swapchain no longer fits its surface.
    #[error("the VkSwapchainKHR is out of date; create a new one, and adopt that")]
    OutOfDate,
    /// An adopted swapchain's presentation engine has kept every image that is not acquired.
    #[error(
        "the VkSwapchainKHR gave no image in two seconds; present those that are acquired, or \
         create it with more"
    )]
    NoImageInTime,
    /// A `VkSwapchainKHR` cannot do this.
    #[error("an adopted VkSwapchainKHR does not allow {0}; that needs Swapchain::new")]
    NotWhenAdopted(&'static str),
    /// The Vulkan device is lost.
    #[error(
        "the Vulkan device is lost (VK_ERROR_DEVICE_LOST from {0}); blank the screen, and create \
         the device and the swapchain again"
    )]
    DeviceLost(&'static str),
    /// Another Vulkan call failed, most likely for want of memory or fds.
    #[error("{call} failed with VK_{result:?}")]
    Vulkan {
        /// The Vulkan command.
        call: &'static str,
        /// Its result.
        result: vk::Result,
    },
    /// The swapchain's thread could not be started.
    #[error("cannot start the swapchain's thread: {0}")]
    Thread(std::io::Error),
}

/// Names the Vulkan command behind a result.
pub(crate) trait During<T> {
    fn during(self, call: &'static str) -> Result<T, Error>;
}

impl<T> During<T> for Result<T, vk::Result> {
    fn during(self, call: &'static str) -> Result<T, Error> {
        self.map_err(|result| match result {
            vk::Result::ERROR_DEVICE_LOST => Error::DeviceLost(call),
            vk::Result::ERROR_OUT_OF_DATE_KHR => Error::OutOfDate,
            result => Error::Vulkan { call, result },
        })
    }
}

/// A present that failed, with its frame. That can be presented with another image, unless it was
/// `vkQueuePresentKHR` that failed.
pub type PresentError = vline::PresentError<Error>;

impl From<PresentError> for Error {
    fn from(failure: PresentError) -> Self {
        failure.error
    }
}
