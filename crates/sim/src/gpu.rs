//! A GPU with one queue.

use vline_events::{Span, Time};

/// Runs jobs one after another.
#[derive(Clone, Debug, Default)]
pub struct Gpu {
    idle_from: Time,
}

impl Gpu {
    /// Queues a job at `now`, and returns when it will be done.
    pub fn submit(&mut self, now: Time, work: Span) -> Time {
        self.idle_from = self.idle_from.max(now) + work;
        self.idle_from
    }
}
