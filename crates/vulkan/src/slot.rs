//! One image with all that goes with it, and where it is on its way to the screen and back.

use arrayvec::ArrayVec;
use ash::vk;
use parking_lot::Mutex;
use vline::{Buffer, Fence, FenceSignal, Span};

use crate::copy::Staging;
use crate::device::{Owned, Submission};
use crate::handover::{ARRIVAL, Handover, Terms};
use crate::image::Surface;
use crate::{Error, MAX_WAITS, Queue, Semaphore, dma_buf};

pub(crate) struct Slot {
    // First, since its commands refer to the rest.
    handovers: Vec<Handover>,
    pub surface: Surface,
    pub route: Route,
    /// Its signal becomes the frame's fence.
    exported: Option<Owned<vk::Semaphore>>,
    /// Ends a frame whose completion cannot travel as a sync fd.
    pub signal: FenceSignal,
    acquired: Submission,
    pub released: Submission,
    state: Mutex<State>,
}

/// How a finished image reaches the display.
pub(crate) enum Route {
    /// The buffer is the same memory.
    Shared(Buffer),
    Copied(Buffer, Staging),
    /// By `vkQueuePresentKHR`.
    Adopted,
}

#[derive(Clone, Copy)]
struct State {
    /// The renderer has it as an [`Image`](crate::Image).
    lent: bool,
    last: Step,
    /// A failed export may leave its semaphore signalled, with no way to signal it again.
    export_failed: bool,
}

/// The last thing that was done with an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Step {
    Created,
    /// No fence of ours covers what the renderer has submitted since.
    Acquired,
    Released,
    /// It is not to be used again. All work on it is behind a fence of ours.
    Spent,
}

impl Slot {
    pub fn new(
        terms: Terms<'_>,
        surface: Surface,
        route: Route,
        exported: Option<Owned<vk::Semaphore>>,
    ) -> Result<Self, Error> {
        let record = |&family| Handover::new(terms, family, &surface, &route);
        Ok(Self {
            handovers: terms.families.iter().map(record).collect::<Result<_, _>>()?,
            acquired: Submission::new(&surface.device)?,
            released: Submission::new(&surface.device)?,
            signal: FenceSignal::default(),
            state: Mutex::new(State { lent: false, last: Step::Created, export_failed: false }),
            surface,
            route,
            exported,
        })
    }

    /// What the display shows, unless the image is adopted.
    pub fn buffer(&self) -> Option<&Buffer> {
        match &self.route {
            Route::Shared(buffer) | Route::Copied(buffer, _) => Some(buffer),
            Route::Adopted => None,
        }
    }

    pub fn last_step(&self) -> Step {
        self.state.lock().last
    }

    /// Takes it for the renderer, unless it is lent, queued or on screen.
    pub fn try_lend(&self) -> bool {
        let mut state = self.state.lock();
        // It stays lent until its present has queued it, so there is no moment between the two.
        let free =
            !state.lent && state.last != Step::Spent && self.buffer().is_none_or(Buffer::is_free);
        state.lent |= free;
        free
    }

    pub fn give_back(&self) {
        self.state.lock().lent = false;
    }

    /// Waits until all that we submitted for it has ended, and returns whether it has.
    pub fn wait_for_gpu(&self, timeout: Span) -> Result<bool, Error> {
        let limit = vline::now() + timeout;
        Ok(self.released.wait(timeout)? && self.acquired.wait(limit - vline::now())?)
    }

    /// Passes it to the renderer after `signal`, and ahead of whatever is submitted to `queue` next.
    ///
    /// # Safety
    /// It is lent to this thread, the GPU has been waited for, and no other thread uses `queue`.
    pub unsafe fn acquire(&self, queue: Queue, signal: Option<vk::Semaphore>) -> Result<(), Error> {
        let handover = self.handover(queue)?;
        let commands = match self.last_step() {
            Step::Released => [handover.reclaim],
            _ => [handover.discard],
        };
        let batch = vk::SubmitInfo::default()
            .wait_dst_stage_mask(&[ARRIVAL])
            .wait_semaphores(signal.as_slice())
            .command_buffers(&commands);
        // SAFETY: the caller's promises are the conditions.
        unsafe { self.acquired.submit(queue, batch) }?;
        self.state.lock().last = Step::Acquired;
        Ok(())
    }

    /// Passes it to the display, after `waits` and all that was submitted to `queue` before, and
    /// then signals `done`.
    ///
    /// # Safety
    /// It was acquired, `waits` are valid to wait for, and no other thread uses `queue`.
    pub unsafe fn release(
        &self,
        queue: Queue,
        waits: &[Semaphore],
        done: Option<vk::Semaphore>,
    ) -> Result<Completion, Error> {
        if waits.len() > MAX_WAITS {
            return Err(Error::TooManyWaits(waits.len()));
        }
        let commands = [self.handover(queue)?.release];
        let handles: ArrayVec<_, MAX_WAITS> = waits.iter().map(|wait| wait.handle()).collect();
        let values: ArrayVec<_, MAX_WAITS> = waits.iter().map(|w| w.value().unwrap_or(0)).collect();
        let stages = [vk::PipelineStageFlags::ALL_COMMANDS; MAX_WAITS];
        let mut timeline =
            vk::TimelineSemaphoreSubmitInfo::default().wait_semaphore_values(&values);
        let mut batch = vk::SubmitInfo::default()
            .wait_semaphores(&handles)
            .wait_dst_stage_mask(&stages[..waits.len()])
            .command_buffers(&commands);
        // A device without timelines must not see the structure.
        if waits.iter().any(|wait| wait.value().is_some()) {
            batch = batch.push_next(&mut timeline);
        }
        // A sync fd can stand only for work that is sure to run.
        let all_submitted = !waits.iter().any(|w| matches!(w, Semaphore::TimelineAhead(..)));
        let can_export = all_submitted && !self.state.lock().export_failed;
        let exported = self.exported.as_ref().filter(|_| can_export);
        let signals: ArrayVec<_, 2> = done.into_iter().chain(exported.map(|s| s.handle)).collect();
        let batch = batch.signal_semaphores(&signals);
        // SAFETY: the last release ended before the acquire, and its export reset the semaphore.
        unsafe { self.released.submit(queue, batch) }?;

        // SAFETY: the signal and those that it waits for have been submitted.
        let fence = exported.map(|semaphore| unsafe { dma_buf::export_signal(semaphore) });
        let mut state = self.state.lock();
        state.last = Step::Released;
        Ok(match fence {
            Some(Ok(fence)) => Completion::Exported(fence),
            Some(Err(error)) => {
                tracing::warn!(%error, "a thread will wait for this image's frames");
                state.export_failed = true;
                Completion::Unseen
            }
            None => Completion::Unseen,
        })
    }

    /// Whether a new image would serve better.
    pub fn has_failed_export(&self) -> bool {
        self.state.lock().export_failed
    }

    /// Puts a fence behind the work on an image that was acquired and never presented.
    ///
    /// # Safety
    /// It is not lent, and no other thread uses it or `queue`.
    pub unsafe fn spend(&self, queue: Queue) -> Result<(), Error> {
        if self.last_step() == Step::Acquired {
            // SAFETY: the last release ended before the acquire.
            unsafe { self.released.submit(queue, vk::SubmitInfo::default()) }?;
        }
        self.state.lock().last = Step::Spent;
        Ok(())
    }

    fn handover(&self, queue: Queue) -> Result<&Handover, Error> {
        let found = self.handovers.iter().find(|handover| handover.family == queue.family);
        found.ok_or(Error::UnknownQueueFamily(queue.family))
    }
}

/// How the end of a release becomes known.
pub(crate) enum Completion {
    /// By this kernel fence. Without one it has ended already.
    Exported(Option<Fence>),
    /// Only to a thread that waits for [`Slot::released`].
    Unseen,
}
