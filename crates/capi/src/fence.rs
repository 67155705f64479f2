//! Fences. C describes one by value, so that a frame needs no handle made for it.

use parking_lot::Mutex;
use strum::VariantArray;
use vline::{Fence, FenceSignal, Time};

use crate::boundary::*;

/// What a fence is.
#[repr(C)]
#[derive(Clone, Copy, VariantArray)]
pub enum vline_fence_kind {
    /// The work is done already.
    None,
    /// `fd` is a sync file, such as Vulkan exports. -1 has signalled already, as it has there.
    SyncFile,
    /// It signals at `time_ns`, to stand in for a GPU.
    Time,
    /// It signals when the latest job of `signal` ends.
    Signal,
}

/// The completion of some work. A frame is held until its fences have signalled.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct vline_fence<'a> {
    kind: Enum<vline_fence_kind>,
    fd: Fd<'a>,
    time_ns: i64,
    signal: Option<&'a vline_fence_signal>,
}

impl Argument for vline_fence<'_> {
    type Checked = Option<Fence>;

    fn check(self, _: &str) -> Result<Option<Fence>> {
        let fence = self;
        Ok(match field!(fence.kind)? {
            vline_fence_kind::None => None,
            vline_fence_kind::SyncFile if fence.fd.is_minus_one() => None,
            vline_fence_kind::SyncFile => {
                Some(Fence::from_sync_file(duplicate(field!(fence.fd)?)?)?)
            }
            vline_fence_kind::Time => Some(Fence::at(Time::from_nanos(fence.time_ns))),
            vline_fence_kind::Signal => field!(fence.signal)?.latest(),
        })
    }
}

/// A fence for work that one of the program's own threads finishes, one job at a time.
#[derive(Default)]
pub struct vline_fence_signal {
    signal: FenceSignal,
    job: Mutex<Job>,
}

#[derive(Default, PartialEq)]
enum Job {
    #[default]
    Done,
    Pending,
    Failed,
}

impl vline_fence_signal {
    /// The job may have ended before its present, and asking for its fence then starts another.
    fn latest(&self) -> Option<Fence> {
        let job = self.job.lock();
        let fence = (*job != Job::Done).then(|| self.signal.fence());
        if *job == Job::Failed {
            self.signal.fail();
        }
        fence
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn vline_fence_signal_create(signal: New<vline_fence_signal>) -> vline_result {
    call!(|signal| {
        signal.put(vline_fence_signal::default());
        Ok(())
    })
}

/// A job that is still pending fails.
#[unsafe(no_mangle)]
pub extern "C" fn vline_fence_signal_destroy(signal: Option<Box<vline_fence_signal>>) {
    destroy(signal);
}

/// Starts a job, unless one is pending. Its frame may be presented before or after it ends.
#[unsafe(no_mangle)]
pub extern "C" fn vline_fence_signal_begin(signal: Option<&vline_fence_signal>) -> vline_result {
    call!(|signal| {
        *signal.job.lock() = Job::Pending;
        Ok(())
    })
}

/// Ends the job. Its frame may be committed from this thread. A failure counts as a GPU hang.
#[unsafe(no_mangle)]
pub extern "C" fn vline_fence_signal_end(
    signal: Option<&vline_fence_signal>,
    succeeded: bool,
) -> vline_result {
    call!(|signal| {
        let mut job = signal.job.lock();
        *job = if succeeded { Job::Done } else { Job::Failed };
        if succeeded {
            signal.signal.signal()
        } else {
            signal.signal.fail()
        }
        Ok(())
    })
}
