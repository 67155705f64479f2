//! The images of a renderer's own `VkSwapchainKHR`, on their way from and to its presentation engine.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use ash::{khr, vk};
use parking_lot::{Mutex, MutexGuard};
use vline::Span;

use super::GPU_PATIENCE;
use super::acquire::lend;
use crate::device::{Device, Made, Owned, Submission};
use crate::error::During;
use crate::handover::Terms;
use crate::image::Surface;
use crate::slot::{Completion, Route, Slot};
use crate::{Adoption, Error, Image, Queue, Semaphore, dma_buf};

/// The longest that an acquire keeps the swapchain from another thread's present, which may be what
/// it is waiting for.
const ACQUIRE_STEP: Span = Span::from_millis(1);

pub(super) struct Adopted {
    commands: khr::swapchain::Device,
    /// Vulkan lets one thread at a time use it.
    handle: Mutex<vk::SwapchainKHR>,
    /// For the next acquire, which learns its image only afterwards. Acquires take turns by it.
    spare: Mutex<Owned<vk::Semaphore>>,
    entries: Vec<Entry>,
    is_out_of_date: AtomicBool,
    pub format: vk::Format,
    pub extent: vk::Extent2D,
}

struct Entry {
    slot: Arc<Slot>,
    /// Signalled when the presentation engine has finished with the image.
    arrived: Mutex<Owned<vk::Semaphore>>,
    /// Signalled when the renderer has.
    drawn: Owned<vk::Semaphore>,
    /// Follows the present's wait for `drawn`, which has no fence of its own.
    presented: Submission,
    custody: Mutex<Custody>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Custody {
    Engine,
    /// Only a present gives an image back. The next use must consume this signal, if there is one.
    Ours(Option<vk::Semaphore>),
}

impl Adopted {
    /// # Safety
    /// `adoption` is checked, and tells the truth of a swapchain of this device's.
    pub unsafe fn new(device: &Arc<Device>, adoption: &Adoption<'_>) -> Result<Self, Error> {
        let Adoption { handle, info, ref queue_families, layout } = *adoption;
        let commands = khr::swapchain::Device::new(&device.gpu.instance, device);
        // SAFETY: the caller vouches for the swapchain.
        let images = unsafe { commands.get_swapchain_images(handle) };
        let terms = Terms { families: queue_families, layout, sharing: info.image_sharing_mode };
        let entry = |image| {
            let exported = device.exports_sync_fds.then(|| dma_buf::exportable_semaphore(device));
            let surface = Surface::borrowed(device, image, info)?;
            Ok(Entry {
                slot: Arc::new(Slot::new(terms, surface, Route::Adopted, exported.transpose()?)?),
                arrived: Mutex::new(semaphore(device)?),
                drawn: semaphore(device)?,
                presented: Submission::new(device)?,
                custody: Mutex::new(Custody::Engine),
            })
        };
        let entries = images.during("vkGetSwapchainImagesKHR")?.into_iter().map(entry);
        Ok(Self {
            entries: entries.collect::<Result<_, Error>>()?,
            commands,
            handle: Mutex::new(handle),
            spare: Mutex::new(semaphore(device)?),
            is_out_of_date: AtomicBool::new(false),
            format: info.image_format,
            extent: info.image_extent,
        })
    }

    pub fn slots(&self) -> impl Iterator<Item = &Arc<Slot>> {
        self.entries.iter().map(|entry| &entry.slot)
    }

    pub fn is_out_of_date(&self) -> bool {
        self.is_out_of_date.load(Ordering::Relaxed)
    }

    /// Waits until the GPU has taken every present, and returns whether it has.
    pub fn wait_for_presents(&self, timeout: Span) -> bool {
        let limit = vline::now() + timeout;
        let is_stuck =
            |entry: &Entry| matches!(entry.presented.wait(limit - vline::now()), Ok(false));
        !self.entries.iter().any(is_stuck)
    }

    /// An image that was never presented, or else the engine's next. `wait_until_idle` tells whether
    /// a slot's earlier work has ended.
    ///
    /// # Safety
    /// As for [`Swapchain::acquire`](crate::Swapchain::acquire).
    pub unsafe fn acquire(
        &self,
        queue: Queue,
        wait_until_idle: impl Fn(&Arc<Slot>) -> Result<bool, Error>,
    ) -> Result<Image, Error> {
        // An image whose acquire fails is the next one tried, so the spare is free when it is used.
        let mut spare = self.spare.lock();
        let image = self.next_image(&mut spare)?;
        let entry = &self.entries[image.index];
        if !(wait_until_idle(&entry.slot)? && entry.presented.wait(GPU_PATIENCE)?) {
            return Err(Error::GpuBusy);
        }
        let custody = std::mem::replace(&mut *entry.custody.lock(), Custody::Ours(None));
        let signal = if let Custody::Ours(signal) = custody { signal } else { None };
        // SAFETY: the image is ours and idle, and the caller vouches for the queue.
        let acquired = unsafe { entry.slot.acquire(queue, signal) };
        acquired.map(|()| image).inspect_err(|_| *entry.custody.lock() = custody)
    }

    fn next_image(&self, spare: &mut Owned<vk::Semaphore>) -> Result<Image, Error> {
        let (limit, step) = (vline::now() + GPU_PATIENCE, ACQUIRE_STEP.as_nanos().unsigned_abs());
        let mut handle = self.handle.lock();
        loop {
            let ours = self.entries.iter().enumerate();
            let mut ours = ours.filter(|(_, entry)| *entry.custody.lock() != Custody::Engine);
            if let Some(image) = ours.find_map(|(index, entry)| lend(&entry.slot, index)) {
                return Ok(image);
            }
            let no_fence = vk::Fence::null();
            // SAFETY: the swapchain is locked, the semaphore is unused, and the timeout is finite.
            match unsafe { self.commands.acquire_next_image(*handle, step, spare.handle, no_fence) }
            {
                Err(vk::Result::TIMEOUT | vk::Result::NOT_READY) if vline::now() < limit => {
                    MutexGuard::bump(&mut handle);
                }
                Err(vk::Result::TIMEOUT | vk::Result::NOT_READY) => {
                    return Err(Error::NoImageInTime);
                }
                result => {
                    self.note_fitness(result.map(|(_, is_suboptimal)| is_suboptimal));
                    let entry = &self.entries[result.during("vkAcquireNextImageKHR")?.0 as usize];
                    *entry.custody.lock() = Custody::Ours(Some(spare.handle));
                    std::mem::swap(spare, &mut entry.arrived.lock());
                }
            }
        }
    }

    /// Makes an image ready for [`present`](Self::present), after `waits` and the queue's work.
    ///
    /// # Safety
    /// As for [`Swapchain::present`](crate::Swapchain::present), and the image is one of these.
    pub unsafe fn release(
        &self,
        image: &Image,
        queue: Queue,
        waits: &[Semaphore],
    ) -> Result<Completion, Error> {
        // vkQueuePresentKHR may wait only for what is sure to be signalled.
        if waits.iter().any(|wait| matches!(wait, Semaphore::TimelineAhead(..))) {
            return Err(Error::NotWhenAdopted("a wait for a signal that is yet to be submitted"));
        }
        let Entry { slot, drawn, custody, .. } = &self.entries[image.index];
        // SAFETY: the last signal of `drawn` has been consumed, and the caller vouches for the rest.
        let completion = unsafe { slot.release(queue, waits, Some(drawn.handle)) }?;
        *custody.lock() = Custody::Ours(Some(drawn.handle));
        Ok(completion)
    }

    /// Gives an image back to the presentation engine, to be shown.
    ///
    /// # Safety
    /// It has been released, `queue` can present to the surface, and no other thread uses that.
    pub unsafe fn present(&self, image: Image, queue: Queue) -> Result<(), Error> {
        let (entry, index) = (&self.entries[image.index], image.index as u32);
        let handle = self.handle.lock();
        let info = vk::PresentInfoKHR::default()
            .wait_semaphores(std::slice::from_ref(&entry.drawn.handle))
            .swapchains(std::slice::from_ref(&*handle))
            .image_indices(std::slice::from_ref(&index));
        // SAFETY: the swapchain is locked, and the release has left the image in its present layout.
        let result = unsafe { self.commands.queue_present(queue.handle, &info) };
        self.note_fitness(result);
        // Only for want of memory does a present leave its semaphore and image as they were.
        use vk::Result as Vk;
        let mut fenced = Ok(());
        if !matches!(result, Err(Vk::ERROR_OUT_OF_HOST_MEMORY | Vk::ERROR_OUT_OF_DEVICE_MEMORY)) {
            *entry.custody.lock() = Custody::Engine;
            // SAFETY: the acquire waited for the last one, and the caller vouches for the queue.
            fenced = unsafe { entry.presented.submit(queue, vk::SubmitInfo::default()) };
        }
        // Under the lock, since the engine may give this image to the very next acquire.
        drop(image);
        result.during("vkQueuePresentKHR").and(fenced)
    }

    fn note_fitness(&self, is_suboptimal: Result<bool, vk::Result>) {
        if matches!(is_suboptimal, Ok(true) | Err(vk::Result::ERROR_OUT_OF_DATE_KHR)) {
            self.is_out_of_date.store(true, Ordering::Relaxed);
        }
    }
}

fn semaphore(device: &Arc<Device>) -> Made<vk::Semaphore> {
    // SAFETY: the defaults are valid.
    device.own(unsafe { device.create_semaphore(&Default::default(), None) })
}
