//! Ancillary events: what a frame event signals, and what can join a wait (W3 to W5).

use std::os::fd::{AsFd, BorrowedFd};
use std::sync::Arc;

use arrayvec::ArrayVec;
use nix::poll::PollTimeout;
use nix::sys::eventfd::EventFd;
use parking_lot::Mutex;
use vline_events::{InvalidArgument, MAX_WAITABLES, Span};

use crate::Error;
use crate::park::{self, Alarm, Fds, Timebase, Waker};

/// What clears an [`Event`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reset {
    /// The one wait that it ends.
    Auto,
    /// Only [`Event::reset`].
    Manual,
}

/// A flag that threads can wait for, as a Win32 event. Clones are the same event.
///
/// Its fd is readable while it is set. Poll that, but clear it with [`take`](Self::take) or
/// [`reset`](Self::reset), never by reading.
#[derive(Clone, Debug)]
pub struct Event(Arc<Inner>);

#[derive(Debug)]
struct Inner {
    reset: Reset,
    fd: EventFd,
    flag: Mutex<Flag>,
}

#[derive(Debug)]
struct Flag {
    set: bool,
    /// The fd follows the flag only once someone has asked for it, which saves system calls.
    polled: bool,
    waiters: Vec<Waker>,
}

impl Event {
    /// An event that is not set.
    pub fn new(reset: Reset) -> Result<Self, Error> {
        let flag = Flag { set: false, polled: false, waiters: Vec::with_capacity(8) };
        Ok(Self(Arc::new(Inner { reset, fd: park::event_fd()?, flag: Mutex::new(flag) })))
    }

    /// Sets it.
    pub fn set(&self) {
        self.change(&mut self.0.flag.lock(), true);
    }

    /// Clears it.
    pub fn reset(&self) {
        self.change(&mut self.0.flag.lock(), false);
    }

    /// Whether it is set, as a wait with a zero timeout: an auto-reset event is cleared.
    pub fn take(&self) -> bool {
        self.consume(&mut self.0.flag.lock())
    }

    /// Waits until it is set, and returns whether it was. [`Span::MAX`] waits for ever.
    ///
    /// On a simulator's thread the timeout is in counted time.
    pub fn wait(&self, timeout: impl Into<Span>) -> Result<bool, Error> {
        let timebase = Timebase::of_thread();
        let limit = timebase.now() + timeout.into();
        let list = [Waitable::Event(self)];
        let _watch = Watch::new(&list, timebase.waker()?);
        while !self.take() {
            if timebase.now() >= limit {
                return Ok(false);
            }
            timebase.park(Alarm::About(limit), &[])?;
        }
        Ok(true)
    }

    fn consume(&self, flag: &mut Flag) -> bool {
        let was_set = flag.set;
        self.change(flag, was_set && self.0.reset == Reset::Manual);
        was_set
    }

    fn change(&self, flag: &mut Flag, set: bool) {
        if std::mem::replace(&mut flag.set, set) == set {
            return;
        }
        if set {
            flag.waiters.iter().for_each(Waker::wake);
        }
        if flag.polled {
            // These fail only if the counter is already as wanted.
            let _ = if set { self.0.fd.write(1).map(drop) } else { self.0.fd.read().map(drop) };
        }
    }

    fn address(&self) -> *const Inner {
        Arc::as_ptr(&self.0)
    }
}

impl AsFd for Event {
    fn as_fd(&self) -> BorrowedFd<'_> {
        let mut flag = self.0.flag.lock();
        if !std::mem::replace(&mut flag.polled, true) && std::mem::take(&mut flag.set) {
            self.change(&mut flag, true);
        }
        self.0.fd.as_fd()
    }
}

/// Something that can join a wait for a frame event.
#[derive(Clone, Copy, Debug)]
pub enum Waitable<'a> {
    /// An ancillary event.
    Event(&'a Event),
    /// Any fd. It counts while it is readable, and is never read.
    Fd(BorrowedFd<'a>),
}

impl<'a> From<&'a Event> for Waitable<'a> {
    fn from(event: &'a Event) -> Self {
        Self::Event(event)
    }
}

impl<'a> From<BorrowedFd<'a>> for Waitable<'a> {
    fn from(fd: BorrowedFd<'a>) -> Self {
        Self::Fd(fd)
    }
}

/// A list of waitables whose events wake one thread, until this is dropped.
pub(crate) struct Watch<'a> {
    list: &'a [Waitable<'a>],
    waker: Waker,
}

impl<'a> Watch<'a> {
    pub fn new(list: &'a [Waitable<'a>], waker: Waker) -> Self {
        events(list).for_each(|event| event.0.flag.lock().waiters.push(waker.clone()));
        Self { list, waker }
    }

    /// Taking one auto-reset event twice at once has no meaning.
    pub fn check_distinct(list: &[Waitable<'_>]) -> Result<(), InvalidArgument> {
        match in_lock_order(list).windows(2).any(|pair| pair[0].address() == pair[1].address()) {
            true => Err(InvalidArgument::DuplicateWaitable),
            false => Ok(()),
        }
    }

    /// Takes the first that is signalled, and returns its index.
    pub fn take_any(&self) -> Result<Option<usize>, Error> {
        let mut readable = self.readable()?;
        Ok(self.list.iter().position(|waitable| match waitable {
            Waitable::Event(event) => event.take(),
            Waitable::Fd(_) => readable.next() == Some(true),
        }))
    }

    /// Takes all in one step if all are signalled. Otherwise it takes none, and returns the fds
    /// that are lacking: polling the readable ones would never block.
    pub fn take_all(&self) -> Result<Option<Fds<'a>>, Error> {
        let fds = self.fds().zip(self.readable()?);
        let lacking: Fds<'a> = fds.filter(|(_, readable)| !readable).map(|(fd, _)| fd).collect();
        let mut locked: ArrayVec<_, MAX_WAITABLES> = in_lock_order(self.list)
            .into_iter()
            .map(|event| (event, event.0.flag.lock()))
            .collect();
        if !lacking.is_empty() || !locked.iter().all(|(_, flag)| flag.set) {
            return Ok(Some(lacking));
        }
        locked.iter_mut().for_each(|(event, flag)| _ = event.consume(flag));
        Ok(None)
    }

    pub fn fds(&self) -> impl Iterator<Item = BorrowedFd<'a>> + use<'a> {
        self.list.iter().filter_map(|waitable| match waitable {
            Waitable::Fd(fd) => Some(*fd),
            Waitable::Event(_) => None,
        })
    }

    fn readable(&self) -> Result<impl Iterator<Item = bool>, Error> {
        let count = self.fds().count();
        let bits = if count == 0 { 0 } else { park::poll_readable(self.fds(), PollTimeout::ZERO)? };
        Ok((0..count).map(move |index| bits >> index & 1 != 0))
    }
}

impl Drop for Watch<'_> {
    fn drop(&mut self) {
        events(self.list)
            .for_each(|event| event.0.flag.lock().waiters.retain(|w| *w != self.waker));
    }
}

fn events<'a>(list: &[Waitable<'a>]) -> impl Iterator<Item = &'a Event> {
    list.iter().filter_map(|waitable| match waitable {
        Waitable::Event(event) => Some(*event),
        Waitable::Fd(_) => None,
    })
}

/// Sorted by address, so that two waits for all cannot deadlock.
fn in_lock_order<'a>(list: &[Waitable<'a>]) -> ArrayVec<&'a Event, MAX_WAITABLES> {
    let mut sorted: ArrayVec<_, MAX_WAITABLES> = events(list).collect();
    sorted.sort_unstable_by_key(|event| event.address());
    sorted
}
