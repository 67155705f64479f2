//! Queueing an image for its frame.

use std::sync::Arc;

use arrayvec::ArrayVec;
use ash::vk;
use vline::Error::PlanesRejected;
use vline::{Fence, Frame, MAX_PLANES, Plane, Presented, Rect, Tearing, Token};

use super::{GPU_PATIENCE, Swapchain};
use crate::finisher::Job;
use crate::slot::{Completion, Route, Slot};
use crate::{Error, Image, PresentError, Queue};

/// What a present waits for, besides the earlier work on its own queue.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Semaphore {
    /// A binary semaphore, whose signal has been submitted. The present consumes it.
    Binary(vk::Semaphore),
    /// A timeline's value, whose signal has been submitted.
    Timeline(vk::Semaphore, u64),
    /// A timeline's value, whose signal, or one that it depends on, is yet to be submitted or made
    /// by the host. No sync fd can stand for that, so a thread waits for the frame.
    TimelineAhead(vk::Semaphore, u64),
}

impl Semaphore {
    pub(crate) fn handle(self) -> vk::Semaphore {
        let (Self::Binary(handle) | Self::Timeline(handle, _) | Self::TimelineAhead(handle, _)) =
            self;
        handle
    }

    pub(crate) fn value(self) -> Option<u64> {
        match self {
            Self::Binary(_) => None,
            Self::Timeline(_, value) | Self::TimelineAhead(_, value) => Some(value),
        }
    }
}

/// The rarer parts of a present.
#[derive(Debug, Default)]
pub struct PresentOptions {
    /// Whether the frame may tear.
    pub tearing: Tearing,
    /// The part of the image that fills the screen, for a display that can scale. `None` is all.
    pub source: Option<Rect>,
    /// Planes to show above the image, from the bottom.
    pub overlays: [Option<Plane>; MAX_PLANES - 1],
}

impl Swapchain {
    /// Queues `image` for `frame`. The frame is ready when the GPU has finished `waits` and all
    /// that was submitted to `queue` before. As [`Pipeline::present`](vline::Pipeline::present),
    /// this waits neither for the GPU nor for the display.
    ///
    /// An image that a change of mode has made unfit is [`Presented::Discarded`]. The waits
    /// take place even then, and also if the error is [`Error::Pipeline`].
    ///
    /// # Safety
    /// `queue` and `waits` are the device's, and no other thread uses `queue` during the call.
    /// They cover all work on the image, which leaves it in the swapchain's [layout](Self::layout).
    /// Unless a wait is [`Semaphore::TimelineAhead`], all signals that they need are submitted.
    #[doc(alias = "vkQueuePresentKHR", alias = "PresentX")]
    pub unsafe fn present(
        &self,
        frame: Frame,
        image: Image,
        queue: Queue,
        waits: &[Semaphore],
    ) -> Result<Presented, PresentError> {
        // SAFETY: the conditions are the same.
        unsafe { self.present_with(frame, image, queue, waits, PresentOptions::default()) }
    }

    /// As [`present`](Self::present), with options.
    ///
    /// # Safety
    /// As for [`present`](Self::present).
    pub unsafe fn present_with(
        &self,
        frame: Frame,
        image: Image,
        queue: Queue,
        waits: &[Semaphore],
        options: PresentOptions,
    ) -> Result<Presented, PresentError> {
        // SAFETY: the conditions are the same.
        match unsafe { self.present_token(frame.token(), image, queue, waits, options) } {
            Ok(presented) => {
                frame.into_token();
                Ok(presented)
            }
            Err(error) => Err(PresentError { frame: Box::new(frame), error }),
        }
    }

    /// As [`present_with`](Self::present_with), after [`Frame::into_token`].
    ///
    /// # Safety
    /// As for [`present`](Self::present).
    pub unsafe fn present_token(
        &self,
        token: Token,
        image: Image,
        queue: Queue,
        waits: &[Semaphore],
        options: PresentOptions,
    ) -> Result<Presented, Error> {
        let (pipeline, slot) = (&self.maker.pipeline, &image.slot);
        if !Arc::ptr_eq(&slot.surface.image.device, &self.maker.device) {
            return Err(Error::ForeignImage);
        }
        // SAFETY: an `Image` has been acquired, and the caller vouches for the rest.
        let fence = match unsafe { slot.release(queue, waits) }? {
            Completion::Exported(fence) => fence,
            Completion::Unseen => Some(self.finish_later(slot)?),
        };
        let discard = || {
            pipeline.abandon(token);
            Ok(Presented::Discarded)
        };
        if image.extent() != self.maker.extent() {
            return discard();
        }
        let mut plane = Plane::new(&slot.buffer);
        (plane.source, plane.fence) = (options.source, fence);
        let overlays = options.overlays.into_iter().flatten();
        let planes: ArrayVec<_, MAX_PLANES> = [plane].into_iter().chain(overlays).collect();
        match pipeline.present_token(token, &planes, options.tearing) {
            // The display once took such an image, so its mode has changed under us.
            Err(PlanesRejected(_)) if pipeline.test(&[Plane::new(&slot.buffer)]).is_err() => {
                self.images.lock().is_refused = true;
                discard()
            }
            presented => Ok(presented?),
        }
    }

    /// Has the finisher see a released image through, and returns the fence that it will signal.
    fn finish_later(&self, slot: &Arc<Slot>) -> Result<Fence, Error> {
        let is_copied = matches!(slot.route, Route::Copied(_));
        let pixels = is_copied.then(|| slot.buffer.pixels_later()).transpose()?;
        let (fence, job) = (slot.signal.fence(), Job { slot: Arc::clone(slot), pixels });
        if self.maker.pipeline.is_simulated() {
            // Counted time would outrun another thread, and stands still for this one.
            let limit = vline::now() + GPU_PATIENCE;
            job.run(|| limit);
        } else {
            self.finisher.add(job);
        }
        Ok(fence)
    }
}
