//! Pollable fds for the frame events, for programs that have an event loop.

use std::os::fd::{AsFd, BorrowedFd};

use vline_events::Outlook;

use super::Pipeline;
use super::locked::Locked;
use crate::{Error, Event, EventType, GpuHang, Reset, Time};

/// The failures that waits have reported. Each makes an fd readable only until then, so that an
/// event loop sleeps through a suspend.
#[derive(Debug, Default)]
pub(super) struct Readiness {
    pub interruptions: [u64; EventType::ALL.len()],
    pub hang: Option<GpuHang>,
}

impl Pipeline {
    /// An fd for `poll`, calloop, tokio or any other event loop. It is readable while a wait for
    /// `kind` with a zero timeout has something new to return: the event, a suspend, a loss of the
    /// display or a GPU hang. Make that wait to clear it, and never read it.
    ///
    /// The wake-up passes through another thread, so it is later than a blocking wait's.
    pub fn event_fd(&self, kind: EventType) -> Result<BorrowedFd<'_>, Error> {
        let slot = &self.shared.ready_events[kind as usize];
        if slot.get().is_none() {
            let event = Event::new(Reset::Manual)?;
            let mut locked = self.shared.lock();
            if slot.set(event).is_ok() {
                locked.readiness.interruptions[kind as usize] = locked.engine.interruptions();
            }
        }
        Ok(slot.wait().as_fd())
    }
}

impl Locked<'_> {
    pub fn update_readiness(&self) {
        for (kind, slot) in EventType::ALL.into_iter().zip(&self.shared.ready_events) {
            let Some(event) = slot.get() else { continue };
            let ready = match kind {
                // A poll would return the hang and leave the origin, and so never clear the fd.
                EventType::Origin if self.is_gpu_hung() => self.unreported_hang() <= self.now,
                _ => self.engine.outlook(kind, None, self.now) == Outlook::Now,
            } || self.readiness.interruptions[kind as usize]
                != self.engine.interruptions();
            if ready { event.set() } else { event.reset() }
        }
    }

    pub fn readiness_timer(&self) -> Time {
        let polled = self.shared.ready_events[EventType::Origin as usize].get();
        polled
            .map(|_| self.unreported_hang())
            .filter(|&from| from > self.now)
            .unwrap_or(Time::NEVER)
    }

    pub fn is_gpu_hung(&self) -> bool {
        self.engine.gpu_hang().is_some_and(|(from, _)| from <= self.now)
    }

    fn unreported_hang(&self) -> Time {
        let hang = self.engine.gpu_hang().filter(|&(_, hang)| Some(hang) != self.readiness.hang);
        hang.map_or(Time::NEVER, |(from, _)| from)
    }
}
