//! The thread that waits for the GPU where no sync fd can, and then makes any copy.

use std::collections::VecDeque;
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use nix::sys::signal::SigSet;
use parking_lot::{Condvar, Mutex, MutexGuard};
use vline::{LaterPixels, Span, Time};

use crate::slot::{Route, Slot};
use crate::{Error, MAX_IMAGES};

/// How long one wait for the GPU lasts. A wait in Vulkan cannot be interrupted.
const WAIT_STEP: Span = Span::from_millis(100);

/// A released image, whose frame is held until its [`Slot::signal`].
pub(crate) struct Job {
    pub slot: Arc<Slot>,
    pub pixels: Option<LaterPixels>,
}

impl Job {
    /// Does it on this thread. It fails if the GPU has not finished by `limit`, which may change.
    pub fn run(self, limit: impl Fn() -> Time) {
        let Self { slot, pixels } = self;
        let finish = || {
            while !slot.released.wait(WAIT_STEP)? {
                if vline::now() >= limit() {
                    return Ok(false);
                }
            }
            if let (Route::Copied(_, staging), Some(pixels)) = (&slot.route, pixels) {
                // SAFETY: the release has ended, and the image is not lent while its job lasts.
                unsafe { staging.copy_to(pixels) }?;
            }
            Ok::<_, Error>(true)
        };
        match finish().inspect_err(|error| tracing::warn!(%error, "a frame is lost")) {
            Ok(true) => slot.signal.signal(),
            Ok(false) | Err(_) => slot.signal.fail(),
        }
    }
}

/// Runs jobs in the order of their presents, which is the order in which frames are shown.
pub(crate) struct Finisher {
    shared: Arc<Shared>,
    thread: Option<JoinHandle<()>>,
}

struct Shared {
    state: Mutex<State>,
    job_added: Condvar,
    job_ended: Condvar,
}

struct State {
    waiting: VecDeque<Job>,
    running: Option<Arc<Slot>>,
    /// When to give up on the GPU, once there will be no more jobs.
    closing: Option<Time>,
}

impl State {
    fn has(&self, slot: &Arc<Slot>) -> bool {
        let mut slots = self.waiting.iter().map(|job| &job.slot).chain(&self.running);
        slots.any(|other| Arc::ptr_eq(other, slot))
    }
}

impl Finisher {
    pub fn start() -> Result<Self, Error> {
        let waiting = VecDeque::with_capacity(MAX_IMAGES);
        let state = Mutex::new(State { waiting, running: None, closing: None });
        let shared =
            Arc::new(Shared { state, job_added: Condvar::new(), job_ended: Condvar::new() });
        let served = Arc::clone(&shared);
        let thread = thread::Builder::new().name("vline-vulkan".into()).spawn(move || {
            // The program's signals are for its own threads. Only a bad argument fails this.
            let _ = SigSet::all().thread_block();
            served.serve();
        });
        Ok(Self { shared, thread: Some(thread.map_err(Error::Thread)?) })
    }

    pub fn add(&self, job: Job) {
        self.shared.state.lock().waiting.push_back(job);
        self.shared.job_added.notify_one();
    }

    /// Waits until an image has no job, and returns whether it has none.
    pub fn wait_for(&self, slot: &Arc<Slot>, timeout: Span) -> bool {
        let mut state = self.shared.state.lock();
        if timeout > Span::ZERO {
            let timeout = timeout.to_duration();
            self.shared.job_ended.wait_while_for(&mut state, |state| state.has(slot), timeout);
        }
        !state.has(slot)
    }

    /// Ends the thread after its jobs, of which it fails those that outlast `limit`.
    pub fn close(&mut self, limit: Time) {
        self.shared.state.lock().closing = Some(limit);
        self.shared.job_added.notify_one();
        if let Some(thread) = self.thread.take() {
            // Its panic has been reported, and has failed the frames that waited for it.
            let _ = thread.join();
        }
    }
}

impl Shared {
    fn serve(&self) {
        let mut state = self.state.lock();
        loop {
            if let Some(job) = state.waiting.pop_front() {
                state.running = Some(Arc::clone(&job.slot));
                let limit = || self.state.lock().closing.unwrap_or(Time::NEVER);
                MutexGuard::unlocked(&mut state, || job.run(limit));
                state.running = None;
                self.job_ended.notify_all();
            } else if state.closing.is_some() {
                return;
            } else {
                self.job_added.wait(&mut state);
            }
        }
    }
}
