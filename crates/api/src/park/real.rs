//! Parking on the real clock: an absolute timerfd, which has no slack, and a spin tail.

use std::cell::RefCell;
use std::os::fd::{AsFd, BorrowedFd};
use std::time::Duration;

use arrayvec::ArrayVec;
use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::eventfd::{EfdFlags, EventFd};
use nix::sys::timerfd::{self, Expiration, TimerFd, TimerFlags, TimerSetTimeFlags};
use nix::time::ClockId;
use parking_lot::{Condvar, Mutex};
use vline_events::{Span, Time};

use super::tail::SpinTail;
use super::{Alarm, Io, MAX_FDS, Waker};
use crate::Error;

/// A sleep shorter than this costs more than spinning through it.
const SHORTEST_SLEEP: Span = Span::from_micros(10);

thread_local! {
    static PARKER: RefCell<Option<Parker>> = const { RefCell::new(None) };
}

/// The time on `CLOCK_MONOTONIC`, which all times of real and virtual displays are on.
pub fn now() -> Time {
    let time = ClockId::CLOCK_MONOTONIC.now().expect("Linux always has CLOCK_MONOTONIC");
    Time::default() + Duration::from(time).into()
}

pub(crate) fn spin_until(due: Time, interrupted: impl Fn() -> bool) {
    while now() < due && !interrupted() {
        std::hint::spin_loop();
    }
}

pub(crate) fn event_fd() -> Result<EventFd, Error> {
    EventFd::from_flags(EfdFlags::EFD_CLOEXEC | EfdFlags::EFD_NONBLOCK)
        .map_err(Error::os("create an eventfd"))
}

/// Which of `fds` are readable, as bits. A hang-up or an error counts, as a read would not block.
pub(crate) fn poll_readable<'fd>(
    fds: impl Iterator<Item = BorrowedFd<'fd>>,
    timeout: PollTimeout,
) -> Result<u128, Error> {
    let mut polled: ArrayVec<_, { MAX_FDS + 2 }> =
        fds.map(|fd| PollFd::new(fd, PollFlags::POLLIN)).collect();
    match poll(&mut polled, timeout) {
        Ok(_) | Err(Errno::EINTR) => {}
        Err(errno) => return Err(Error::os("poll")(errno)),
    }
    Ok(polled.iter().rfold(0, |bits, fd| bits << 1 | u128::from(fd.any() != Some(false))))
}

pub(super) fn waker() -> Result<Waker, Error> {
    with_parker(|parker| Ok(parker.waker.clone()))
}

pub(super) fn park(alarm: Alarm, fds: &[BorrowedFd<'_>]) -> Result<Io, Error> {
    with_parker(|parker| parker.park(alarm, fds))
}

fn with_parker<T>(body: impl Fn(&mut Parker) -> Result<T, Error>) -> Result<T, Error> {
    let kept = PARKER.try_with(|slot| match &mut *slot.borrow_mut() {
        Some(parker) => body(parker),
        empty => body(empty.insert(Parker::new()?)),
    });
    kept.unwrap_or(Err(Error::ThreadExiting))
}

struct Parker {
    waker: Waker,
    timer: TimerFd,
    /// The time that the timer is set to and has not yet reached.
    armed: Option<Time>,
    tail: SpinTail,
}

impl Parker {
    fn new() -> Result<Self, Error> {
        // parking_lot allocates the first time that a thread blocks. Let that not be in a frame.
        Condvar::new().wait_for(&mut Mutex::new(()).lock(), Duration::ZERO);
        let timer = TimerFd::new(timerfd::ClockId::CLOCK_MONOTONIC, TimerFlags::TFD_CLOEXEC)
            .map_err(Error::os("create a timerfd"))?;
        Ok(Self { waker: Waker::new(Some(event_fd()?)), timer, armed: None, tail: SpinTail::new() })
    }

    /// A sharp alarm takes two parks, so that the caller looks again between the sleep and the
    /// spin. That catches a moved origin, and warms the caches for the look that counts.
    fn park(&mut self, alarm: Alarm, fds: &[BorrowedFd<'_>]) -> Result<Io, Error> {
        if self.waker.take_woken() {
            return Ok(Io::Quiet);
        }
        let Alarm::Sharp(due) = alarm else { return self.sleep(alarm.time(), fds) };
        let wake_at = self.tail.wake_time(due, now() + SHORTEST_SLEEP);
        let Some(wake_at) = wake_at else {
            spin_until(due, || self.waker.is_woken());
            return Ok(Io::Quiet);
        };
        let io = self.sleep(wake_at, fds)?;
        if self.armed.is_none() {
            self.tail.observe(wake_at, now());
        }
        Ok(io)
    }

    fn sleep(&mut self, until: Time, fds: &[BorrowedFd<'_>]) -> Result<Io, Error> {
        if self.armed.replace(until) != Some(until) {
            // A time of zero would disarm it. Setting it also clears an earlier expiry.
            let at = (until - Time::default()).max(Span::from_nanos(1)).to_duration();
            self.timer
                .set(Expiration::OneShot(at.into()), TimerSetTimeFlags::TFD_TIMER_ABSTIME)
                .map_err(Error::os("set a timerfd"))?;
        }
        let wake_fd = self.waker.0.fd.as_ref().expect("a real waker has an fd");
        let own = [self.timer.as_fd(), wake_fd.as_fd()];
        let ready = poll_readable(own.into_iter().chain(fds.iter().copied()), PollTimeout::NONE)?;
        if ready & 1 != 0 {
            self.armed = None;
        }
        if ready & 2 != 0 {
            let _ = wake_fd.read();
            self.waker.take_woken();
        }
        Ok(if ready >> own.len() == 0 { Io::Quiet } else { Io::Ready })
    }
}
