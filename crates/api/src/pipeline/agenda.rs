//! When the passing of time alone will next change something. Until then a lock costs nothing more.

use super::locked::Locked;
use crate::Time;

/// Each is [`Time::NEVER`] if there is none to come.
#[derive(Clone, Copy, Debug)]
pub(super) struct Agenda {
    /// Commits, timeouts and all else that need not be met to the scanline.
    pub timer: Time,
    pub origin: Time,
    pub latch: Time,
}

impl Agenda {
    pub fn first(&self) -> Time {
        self.timer.min(self.origin).min(self.latch)
    }
}

impl Locked<'_> {
    pub fn agenda(&self) -> &Agenda {
        self.agenda.get_or_init(|| {
            let (engine, now) = (&self.engine, self.engine_time);
            let fences = self.queue.iter().map(|frame| frame.fence_timer());
            // One that is past is withheld, and waits for some other change.
            let to_come = |due: Option<Time>| due.filter(|&due| due > now).unwrap_or(Time::NEVER);
            Agenda {
                timer: fences.fold(engine.next_timer(now), Time::min).min(self.readiness_timer()),
                origin: to_come(engine.next_origin()),
                latch: to_come(engine.next_latch()),
            }
        })
    }
}
