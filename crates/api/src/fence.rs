//! How the pipeline learns that a frame's GPU work is done.

use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use vline_events::{FenceState, Time};
use vline_kms::sync_file;

use crate::Error;
use crate::park::{Io, Service, Timebase};

/// The completion of some work. A frame is held until its fences have signalled.
#[derive(Debug)]
pub struct Fence(Source);

#[derive(Debug)]
enum Source {
    SyncFile(OwnedFd),
    Timed(Time),
    Signal(Arc<Mutex<Progress>>, u64),
}

impl Fence {
    /// A kernel fence, such as Vulkan exports with `VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_SYNC_FD_BIT`.
    pub fn from_sync_file(fd: OwnedFd) -> Result<Self, Error> {
        sync_file::state(fd.as_fd()).map_err(Error::NotAFence)?;
        Ok(Self(Source::SyncFile(fd)))
    }

    /// A fence that signals by itself at `time`, to stand in for a GPU.
    pub fn at(time: Time) -> Self {
        Self(Source::Timed(time))
    }

    pub(crate) fn try_clone(&self) -> Result<Self, Error> {
        Ok(Self(match &self.0 {
            Source::SyncFile(fd) => {
                Source::SyncFile(fd.try_clone().map_err(Error::os("duplicate a fence's fd"))?)
            }
            Source::Timed(time) => Source::Timed(*time),
            Source::Signal(progress, job) => Source::Signal(Arc::clone(progress), *job),
        }))
    }

    pub(crate) fn state(&self, now: Time) -> FenceState {
        match &self.0 {
            Source::SyncFile(fd) => match sync_file::state(fd.as_fd()) {
                Ok(sync_file::FenceState::Pending) => FenceState::Pending,
                Ok(sync_file::FenceState::Signalled(time)) => FenceState::Signalled(
                    time.map_or(now, |time| Time::from_nanos(time.as_nanos())),
                ),
                Ok(sync_file::FenceState::Failed(_)) | Err(_) => FenceState::Failed,
            },
            Source::Timed(time) if *time <= now => FenceState::Signalled(*time),
            Source::Timed(_) => FenceState::Pending,
            Source::Signal(progress, job) => {
                let progress = progress.lock();
                match *job < progress.job {
                    true if progress.failed.contains(job) => FenceState::Failed,
                    true => FenceState::Signalled(now),
                    false => progress.state,
                }
            }
        }
    }

    /// What becomes readable when it signals.
    pub(crate) fn fd(&self) -> Option<BorrowedFd<'_>> {
        match &self.0 {
            Source::SyncFile(fd) => Some(fd.as_fd()),
            _ => None,
        }
    }

    /// When it signals, if that is known.
    pub(crate) fn time(&self) -> Time {
        match self.0 {
            Source::Timed(time) => time,
            _ => Time::NEVER,
        }
    }

    /// Tells its source who is waiting and by when. Holding a frame back from the kernel forgoes
    /// the deadline hint that a commit would give the GPU's driver.
    pub(crate) fn expect_by(&self, deadline: Time, waiter: &Weak<dyn Service>) {
        match &self.0 {
            Source::SyncFile(fd) => {
                let deadline = vline_kms::Timestamp::from_nanos(deadline.as_nanos());
                sync_file::set_deadline(fd.as_fd(), deadline);
            }
            Source::Timed(_) => {}
            Source::Signal(progress, _) => {
                let waiters = &mut progress.lock().waiters;
                if !waiters.iter().any(|known| known.ptr_eq(waiter)) {
                    waiters.push(waiter.clone());
                }
            }
        }
    }
}

/// Makes fences for work that one of the program's own threads finishes, one job at a time.
///
/// Dropping it fails a job that is still pending.
#[derive(Debug)]
pub struct FenceSignal(Arc<Mutex<Progress>>);

#[derive(Debug)]
struct Progress {
    job: u64,
    state: FenceState,
    /// The earlier jobs that failed.
    failed: Vec<u64>,
    waiters: Vec<Weak<dyn Service>>,
}

impl Default for FenceSignal {
    fn default() -> Self {
        let (state, waiters) = (FenceState::Pending, Vec::with_capacity(1));
        Self(Arc::new(Mutex::new(Progress { job: 0, state, failed: Vec::new(), waiters })))
    }
}

impl FenceSignal {
    /// The fence of the pending job. If there is none, a new job starts.
    pub fn fence(&self) -> Fence {
        let mut progress = self.0.lock();
        if let Progress { job, state: FenceState::Failed, failed, .. } = &mut *progress {
            failed.push(*job);
        }
        if progress.state != FenceState::Pending {
            progress.job += 1;
            progress.state = FenceState::Pending;
        }
        Fence(Source::Signal(Arc::clone(&self.0), progress.job))
    }

    /// Ends the pending job. A frame that waited for it may be committed from this thread.
    pub fn signal(&self) {
        self.end(FenceState::Signalled(Timebase::of_thread().now()));
    }

    /// Ends the pending job in an error, which the pipeline takes as a GPU hang.
    pub fn fail(&self) {
        self.end(FenceState::Failed);
    }

    fn end(&self, state: FenceState) {
        let mut progress = self.0.lock();
        if progress.state == FenceState::Pending {
            progress.state = state;
        }
        while let Some(waiter) = progress.waiters.pop() {
            // The pipeline reads the fence under its own lock.
            parking_lot::MutexGuard::unlocked(&mut progress, || {
                waiter.upgrade().map(|w| w.pump(Io::Ready))
            });
        }
    }
}

impl Drop for FenceSignal {
    fn drop(&mut self) {
        self.fail();
    }
}
