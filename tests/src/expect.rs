//! Short ways to say what a call should have returned.

use std::os::fd::AsFd;

use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use vline::{Error, Event, Frame, Notice, Reset, Woken};

/// Asserts that a value matches a pattern.
#[macro_export]
macro_rules! assert_is {
    ($value:expr, $pattern:pat $(if $guard:expr)? $(,)?) => {
        match $value {
            $pattern $(if $guard)? => {}
            other => panic!("{other:?} is not `{}`", stringify!($pattern $(if $guard)?)),
        }
    };
}

/// Asserts that a call fails with this [`InvalidArgument`](vline::InvalidArgument).
#[macro_export]
macro_rules! assert_invalid {
    ($result:expr, $reason:expr $(,)?) => {
        $crate::assert_is!(
            $result,
            Err(vline::Error::InvalidArgument(reason)) if reason == $reason,
        )
    };
}

/// Unwraps the result of a wait that can have ended in only one way.
pub trait Ended {
    /// By the origin.
    fn origin(self) -> Frame;
    /// By the timeout, with a token.
    fn early(self) -> Frame;
    /// By a vblank, flip or latch.
    fn notice(self) -> Notice;
}

impl Ended for Result<Woken, Error> {
    #[track_caller]
    fn origin(self) -> Frame {
        let Ok(Woken::Origin(frame)) = self else { panic!("not an origin: {self:?}") };
        frame
    }

    #[track_caller]
    fn early(self) -> Frame {
        let Ok(Woken::Early(frame)) = self else { panic!("not an early token: {self:?}") };
        frame
    }

    #[track_caller]
    fn notice(self) -> Notice {
        let Ok(Woken::Event(notice)) = self else { panic!("not a notice: {self:?}") };
        notice
    }
}

/// A new auto-reset event.
pub fn auto() -> Event {
    Event::new(Reset::Auto).unwrap()
}

/// A new manual-reset event.
pub fn manual() -> Event {
    Event::new(Reset::Manual).unwrap()
}

/// Whether a read would not block.
pub fn is_readable(fd: impl AsFd) -> bool {
    poll(&mut [PollFd::new(fd.as_fd(), PollFlags::POLLIN)], PollTimeout::ZERO).unwrap() == 1
}
