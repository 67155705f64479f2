//! Lending images to the renderer.

use std::sync::Arc;

use parking_lot::Mutex;
use vline::Span;

use super::images::Images;
use super::{GPU_PATIENCE, Source, Swapchain};
use crate::slot::{Slot, Step};
use crate::{Error, Image, MAX_IMAGES, Queue};

impl Swapchain {
    /// An image that is neither queued nor on screen, for work that is submitted to `queue` from
    /// now on. It holds what was last presented from it, if that was its last use.
    ///
    /// After an origin there always is one. Otherwise, as with an early token, one more is made,
    /// so this never waits for the display. After a change of mode the images are
    /// [new](Image::is_new), and the old ones are destroyed once their work has ended.
    ///
    /// An [adopted](Self::adopt) swapchain has a fixed number, and waits up to two seconds for one.
    ///
    /// # Safety
    /// `queue` is the device's, and no other thread uses it during the call. Work on an image that
    /// was dropped unpresented has ended, or was submitted to `queue`.
    #[doc(alias = "vkAcquireNextImageKHR")]
    pub unsafe fn acquire(&self, queue: Queue) -> Result<Image, Error> {
        match &self.source {
            // SAFETY: the conditions are the same.
            Source::Made(images) => unsafe { self.acquire_free(images, queue) },
            // SAFETY: as above.
            Source::Adopted(adopted) => unsafe {
                adopted.acquire(queue, |slot| self.wait_until_idle(slot, GPU_PATIENCE))
            },
        }
    }

    /// # Safety
    /// As for [`acquire`](Self::acquire).
    unsafe fn acquire_free(&self, images: &Mutex<Images>, queue: Queue) -> Result<Image, Error> {
        let mut images = images.lock();
        // SAFETY: the caller vouches for the queue.
        unsafe { images.update(queue) }?;
        let count = images.slots.len();
        // One that is free and still has work on the GPU: its frame was dropped or given up.
        let mut unfinished = None;
        let mut ready = None;
        for index in (0..count).map(|step| (images.next + step) % count) {
            let Some(image) = lend(&images.slots[index], index) else { continue };
            if self.wait_until_idle(&image.slot, Span::ZERO)? {
                ready = Some(image);
                break;
            }
            unfinished.get_or_insert(image);
        }
        let is_ready = ready.is_some();
        let image = match ready.or(unfinished) {
            Some(image) => image,
            None if count == MAX_IMAGES => return Err(Error::AllImagesBusy),
            None => {
                images.grow_to(count + 1)?;
                lend(&images.slots[count], count).expect("nothing else knows a new image")
            }
        };
        images.next = image.index + 1;
        drop(images);

        if !is_ready && !self.wait_until_idle(&image.slot, GPU_PATIENCE)? {
            return Err(Error::GpuBusy);
        }
        // SAFETY: the image is ours and idle, and the caller vouches for the queue.
        unsafe { image.slot.acquire(queue, None) }.map(|()| image)
    }

    /// As [`acquire`](Self::acquire), for a renderer that chooses the index, as on Xbox.
    ///
    /// Cycling period + 1 images, once for each origin, never waits. Otherwise this waits up to
    /// `timeout` for the image to leave the screen. Images are made as their indices are first used.
    ///
    /// # Safety
    /// As for [`acquire`](Self::acquire).
    pub unsafe fn acquire_index(
        &self,
        queue: Queue,
        index: usize,
        timeout: impl Into<Span>,
    ) -> Result<Image, Error> {
        let Source::Made(images) = &self.source else {
            return Err(Error::NotWhenAdopted("choosing an image by its index"));
        };
        if index >= MAX_IMAGES {
            return Err(Error::NoSuchImage(index));
        }
        let slot = {
            let mut images = images.lock();
            // SAFETY: the caller vouches for the queue.
            unsafe { images.update(queue) }?;
            images.grow_to(index + 1)?;
            Arc::clone(&images.slots[index])
        };
        if let Some(buffer) = slot.buffer().filter(|buffer| !buffer.is_free()) {
            self.pipeline.wait_until_free(buffer, timeout)?;
        }
        let image = lend(&slot, index).ok_or(Error::ImageBusy(index))?;
        if !self.wait_until_idle(&slot, GPU_PATIENCE)? {
            return Err(Error::GpuBusy);
        }
        // SAFETY: the image is ours and idle, and the caller vouches for the queue.
        unsafe { slot.acquire(queue, None) }.map(|()| image)
    }

    fn wait_until_idle(&self, slot: &Arc<Slot>, timeout: Span) -> Result<bool, Error> {
        Ok(slot.wait_for_gpu(timeout)? && self.finisher.wait_for(slot, timeout))
    }
}

pub(super) fn lend(slot: &Arc<Slot>, index: usize) -> Option<Image> {
    slot.try_lend().then(|| {
        let is_new = slot.last_step() == Step::Created;
        Image { slot: Arc::clone(slot), index, is_new }
    })
}
