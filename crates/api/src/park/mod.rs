//! The clock, and the one place where threads block.

mod counted;
mod real;
mod tail;

use std::os::fd::BorrowedFd;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use nix::sys::eventfd::EventFd;
use vline_events::Time;

pub(crate) use self::counted::{Scheduler, Service};
pub use self::real::now;
pub(crate) use self::real::{event_fd, poll_readable, spin_until};
use crate::Error;

/// The most fds in one park: a wait's own, and the display's.
const MAX_FDS: usize = vline_events::MAX_WAITABLES + 1;

pub(crate) type Fds<'a> = arrayvec::ArrayVec<BorrowedFd<'a>, MAX_FDS>;

/// Which clock a pipeline runs on.
#[derive(Clone, Debug)]
pub(crate) enum Timebase {
    Real,
    Counted(Arc<Scheduler>),
}

/// When a park ends by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Alarm {
    /// When the kernel gets round to it.
    About(Time),
    /// To the scanline, by spinning for the last stretch.
    Sharp(Time),
}

impl Alarm {
    pub const NEVER: Self = Self::About(Time::NEVER);

    pub fn time(self) -> Time {
        let (Self::About(time) | Self::Sharp(time)) = self;
        time
    }

    pub fn earlier(self, other: Self) -> Self {
        if other.time() < self.time() { other } else { self }
    }
}

/// Whether there may be news from outside: a readable fd, or a fence that a thread has signalled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Io {
    Quiet,
    Ready,
}

impl Timebase {
    /// That of the simulator which the calling thread belongs to, or else the real one.
    pub fn of_thread() -> Self {
        Scheduler::of_thread().map_or(Self::Real, Self::Counted)
    }

    pub fn now(&self) -> Time {
        match self {
            Self::Real => now(),
            Self::Counted(scheduler) => scheduler.now(),
        }
    }

    pub fn is_counted(&self) -> bool {
        matches!(self, Self::Counted(_))
    }

    /// What ends the calling thread's parks.
    pub fn waker(&self) -> Result<Waker, Error> {
        match self {
            Self::Real => real::waker(),
            Self::Counted(scheduler) => scheduler.waker(),
        }
    }

    /// Blocks until the alarm, a wake or a readable fd. It may return early.
    pub fn park(&self, alarm: Alarm, fds: &[BorrowedFd<'_>]) -> Result<Io, Error> {
        match self {
            Self::Real => real::park(alarm, fds),
            Self::Counted(scheduler) => scheduler.park(alarm.time()).map(|()| Io::Quiet),
        }
    }
}

/// Ends one thread's current or next park.
#[derive(Clone, Debug)]
pub(crate) struct Waker(Arc<WakeFlag>);

#[derive(Debug)]
struct WakeFlag {
    woken: AtomicBool,
    /// A counted thread has none, as its scheduler reads the flag.
    fd: Option<EventFd>,
}

impl Waker {
    fn new(fd: Option<EventFd>) -> Self {
        Self(Arc::new(WakeFlag { woken: AtomicBool::new(false), fd }))
    }

    pub fn wake(&self) {
        if !self.0.woken.swap(true, Ordering::AcqRel)
            && let Some(fd) = &self.0.fd
        {
            // Only a full counter fails, and then the thread is awake anyway.
            let _ = fd.write(1);
        }
    }

    fn is_woken(&self) -> bool {
        self.0.woken.load(Ordering::Acquire)
    }

    fn take_woken(&self) -> bool {
        self.is_woken() && self.0.woken.swap(false, Ordering::AcqRel)
    }
}

impl PartialEq for Waker {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}
