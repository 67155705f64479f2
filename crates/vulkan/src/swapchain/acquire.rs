//! Lending images to the renderer.

use std::sync::Arc;

use parking_lot::MutexGuard;
use vline::Span;

use super::images::Images;
use super::{GPU_PATIENCE, Swapchain};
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
    /// # Safety
    /// `queue` is the device's, and no other thread uses it during the call. Work on an image that
    /// was dropped unpresented has ended, or was submitted to `queue`.
    #[doc(alias = "vkAcquireNextImageKHR")]
    pub unsafe fn acquire(&self, queue: Queue) -> Result<Image, Error> {
        // SAFETY: the caller vouches for the queue.
        let mut images = unsafe { self.current_images(queue) }?;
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
                images.grow_to(&self.maker, count + 1)?;
                lend(&images.slots[count], count).expect("nothing else knows a new image")
            }
        };
        images.next = image.index + 1;
        drop(images);

        if !is_ready && !self.wait_until_idle(&image.slot, GPU_PATIENCE)? {
            return Err(Error::GpuBusy);
        }
        // SAFETY: the image is ours and idle, and the caller vouches for the queue.
        unsafe { image.slot.acquire(queue) }.map(|()| image)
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
        if index >= MAX_IMAGES {
            return Err(Error::NoSuchImage(index));
        }
        let slot = {
            // SAFETY: the caller vouches for the queue.
            let mut images = unsafe { self.current_images(queue) }?;
            images.grow_to(&self.maker, index + 1)?;
            Arc::clone(&images.slots[index])
        };
        if !slot.buffer.is_free() {
            self.maker.pipeline.wait_until_free(&slot.buffer, timeout)?;
        }
        let image = lend(&slot, index).ok_or(Error::ImageBusy(index))?;
        if !self.wait_until_idle(&slot, GPU_PATIENCE)? {
            return Err(Error::GpuBusy);
        }
        // SAFETY: the image is ours and idle, and the caller vouches for the queue.
        unsafe { slot.acquire(queue) }.map(|()| image)
    }

    /// # Safety
    /// No other thread uses `queue`.
    unsafe fn current_images(&self, queue: Queue) -> Result<MutexGuard<'_, Images>, Error> {
        let mut images = self.images.lock();
        // SAFETY: the caller's promise is the condition.
        unsafe { images.update(&self.maker, queue) }?;
        Ok(images)
    }

    fn wait_until_idle(&self, slot: &Arc<Slot>, timeout: Span) -> Result<bool, Error> {
        Ok(slot.wait_for_gpu(timeout)? && self.finisher.wait_for(slot, timeout))
    }
}

fn lend(slot: &Arc<Slot>, index: usize) -> Option<Image> {
    slot.try_lend().then(|| {
        let is_new = slot.last_step() == Step::Created;
        Image { slot: Arc::clone(slot), index, is_new }
    })
}
