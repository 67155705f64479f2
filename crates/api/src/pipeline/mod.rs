//! What programs call: a thread-safe shell of locks, timers and fds around the engine.

mod agenda;
mod control;
mod frame;
mod locked;
mod present;
mod present_by;
mod queue;
mod readiness;
mod schedule;
mod service;
mod shared;
mod sleepers;
mod statistics;
mod wait;

use std::sync::Arc;

pub use self::frame::Frame;
pub use self::schedule::Schedule;
use self::service::ServiceThread;
use self::shared::Shared;
use self::sleepers::Goal;
pub use self::wait::{Wait, Woken};
use crate::{ClockKind, Display, Error, Span, Time};

/// Paces one display's frames.
///
/// Every method may be called from any thread, and clones are the same pipeline. Dropping the last
/// one gives the display back.
#[derive(Clone, Debug)]
pub struct Pipeline {
    // First, so that the thread has ended before the last reference to what it serves goes.
    service: Option<Arc<ServiceThread>>,
    shared: Arc<Shared>,
}

impl Pipeline {
    /// Takes a display, and returns once its refreshes have been found, a few refreshes later.
    pub fn new(display: Display) -> Result<Self, Error> {
        let shared = Shared::new(display)?;
        let service = ServiceThread::start(&shared)?.map(Arc::new);
        shared.lock().wait_for(&Goal::Settled, Time::NEVER)?;
        Ok(Self { service, shared })
    }

    /// Its display, which makes buffers.
    pub fn display(&self) -> &Display {
        &self.shared.display
    }

    /// The time on the clock that all of this pipeline's times are on.
    pub fn now(&self) -> Time {
        self.shared.display.timebase.now()
    }

    /// Whether that clock is a [simulator's](crate::sim), on which real work takes no time.
    pub fn is_simulated(&self) -> bool {
        self.shared.display.timebase.is_counted()
    }

    /// The screen's width and height in pixels. This is cheap enough to ask on every frame.
    pub fn size(&self) -> (u32, u32) {
        *self.shared.size.lock()
    }

    /// Where the times of refreshes come from.
    pub fn clock_kind(&self) -> ClockKind {
        self.shared.lock().engine.clock_kind()
    }

    /// The measured length of a refresh, or the shortest one with variable refresh.
    pub fn refresh(&self) -> Span {
        self.shared.lock().engine.refresh()
    }

    /// How long before its target a frame must be ready: blanking and the learned commit margin.
    pub fn overhead(&self) -> Span {
        self.shared.lock().engine.overhead()
    }

    /// Whether the thread that reads events and commits held frames has real-time priority.
    pub fn has_realtime_service(&self) -> bool {
        self.service.as_ref().is_some_and(|service| service.is_realtime)
    }
}
