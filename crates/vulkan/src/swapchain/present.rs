//! Queueing an image for its frame.

use std::sync::Arc;

use arrayvec::ArrayVec;
use ash::vk;
use parking_lot::Mutex;
use vline::Error::PlanesRejected;
use vline::{Fence, Frame, MAX_PLANES, Plane, Presented, Rect, Tearing, Token};

use super::adopted::Adopted;
use super::images::Images;
use super::{GPU_PATIENCE, Source, Swapchain};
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
    /// An [adopted](Self::adopt) swapchain calls `vkQueuePresentKHR` here, so this thread holds an
    /// early frame, as in [`Pipeline::present_by`](vline::Pipeline::present_by). A frame that finds
    /// the swapchain [out of date](Self::is_out_of_date) is discarded.
    ///
    /// # Safety
    /// `queue` and `waits` are the device's, and no other thread uses `queue` during the call.
    /// They cover all work on the image, which leaves it in the swapchain's [layout](Self::layout).
    /// Unless a wait is [`Semaphore::TimelineAhead`], all signals that they need are submitted.
    /// If the swapchain is adopted, `queue` can present to its surface.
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
        if !Arc::ptr_eq(&image.slot.surface.device, &self.device) {
            return Err(Error::ForeignImage);
        }
        match &self.source {
            Source::Made(images) => {
                // SAFETY: an `Image` has been acquired, and the caller vouches for the rest.
                let completion = unsafe { image.slot.release(queue, waits, None) }?;
                let fence = self.fence_for(&image.slot, completion)?;
                self.queue_planes(images, token, &image, fence, options)
            }
            // SAFETY: the image is this swapchain's, and the conditions are the same.
            Source::Adopted(adopted) => unsafe {
                self.present_adopted(adopted, token, image, queue, waits, &options)
            },
        }
    }

    /// # Safety
    /// As for [`present`](Self::present), and the image is one of `adopted`.
    unsafe fn present_adopted(
        &self,
        adopted: &Adopted,
        token: Token,
        image: Image,
        queue: Queue,
        waits: &[Semaphore],
        options: &PresentOptions,
    ) -> Result<Presented, Error> {
        if options.source.is_some() || options.overlays.iter().any(Option::is_some) {
            return Err(Error::NotWhenAdopted("a source rectangle or overlays"));
        }
        // SAFETY: the conditions are the same.
        let completion = unsafe { adopted.release(&image, queue, waits) }?;
        let fence = self.fence_for(&image.slot, completion)?;
        // SAFETY: the image has been released, and the caller vouches for the queue.
        let present = || unsafe { adopted.present(image, queue) };
        match self.pipeline.present_token_by(token, fence, options.tearing, present) {
            Err(Error::OutOfDate) => Ok(Presented::Discarded),
            presented => presented,
        }
    }

    fn queue_planes(
        &self,
        images: &Mutex<Images>,
        token: Token,
        image: &Image,
        fence: Option<Fence>,
        options: PresentOptions,
    ) -> Result<Presented, Error> {
        let (pipeline, buffer) = (&self.pipeline, image.slot.buffer().ok_or(Error::ForeignImage)?);
        let discard = || {
            pipeline.abandon(token);
            Ok(Presented::Discarded)
        };
        if image.extent() != images.lock().maker.extent() {
            return discard();
        }
        let mut plane = Plane::new(buffer);
        (plane.source, plane.fence) = (options.source, fence);
        let overlays = options.overlays.into_iter().flatten();
        let planes: ArrayVec<_, MAX_PLANES> = [plane].into_iter().chain(overlays).collect();
        match pipeline.present_token(token, &planes, options.tearing) {
            // The display once took such an image, so its mode has changed under us.
            Err(PlanesRejected(_)) if pipeline.test(&[Plane::new(buffer)]).is_err() => {
                images.lock().is_refused = true;
                discard()
            }
            presented => Ok(presented?),
        }
    }

    /// A released image's fence. Where the driver gave none, the finisher will signal one.
    fn fence_for(&self, slot: &Arc<Slot>, completion: Completion) -> Result<Option<Fence>, Error> {
        let pixels = match (completion, &slot.route) {
            (Completion::Exported(fence), _) => return Ok(fence),
            (Completion::Unseen, Route::Copied(buffer, _)) => Some(buffer.pixels_later()?),
            (Completion::Unseen, _) => None,
        };
        let (fence, job) = (slot.signal.fence(), Job { slot: Arc::clone(slot), pixels });
        if self.pipeline.is_simulated() {
            // Counted time would outrun another thread, and stands still for this one.
            let limit = vline::now() + GPU_PATIENCE;
            job.run(|| limit);
        } else {
            self.finisher.add(job);
        }
        Ok(Some(fence))
    }
}
