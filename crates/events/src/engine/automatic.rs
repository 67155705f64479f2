//! Measures frames for the policy that places automatic events.

use super::Engine;
use crate::auto::Controller;
use crate::frame::{Frame, Hold};
use crate::{EventType, Limits, Measured, MissBudget, Period, Policy, Span, Time, Token, Wake};

/// With no frame for this long, and for a whole period, the program is idle rather than slow.
const IDLE: Span = Span::from_millis(250);

#[derive(Debug)]
pub(super) struct Automatic {
    pub policy: Box<dyn Policy>,
    /// When the last frame to be ready was presented, and when it was ready.
    previous: (Time, Time),
    /// No frame has been shown since the program was last idle.
    resting: bool,
}

impl Default for Automatic {
    fn default() -> Self {
        Self {
            policy: Box::new(Controller::default()),
            previous: Default::default(),
            resting: true,
        }
    }
}

impl<S: Clone> Engine<S> {
    /// Sets the share of intervals that automatic events may cause to repeat. It applies at once.
    pub fn set_miss_budget(&mut self, budget: MissBudget) {
        self.automatic.policy.set_budget(budget);
        self.indirect.budget = budget;
    }

    /// Replaces vline's own policy.
    pub fn set_policy(&mut self, policy: Box<dyn Policy>) {
        self.automatic.policy = policy;
    }

    pub(super) fn limits(&self, interval: Span, period: Period) -> Limits {
        let longest_lead = period.of(interval) + self.transit();
        Limits { interval, longest_lead, overhead: self.grid.overhead() }
    }

    pub(super) fn automatic_lead(&self, kind: EventType, limits: &Limits) -> Span {
        let lead = match kind {
            EventType::Latch => self.automatic.policy.latch_lead(limits),
            _ => self.automatic.policy.origin_lead(limits),
        };
        lead.max(limits.overhead).min(limits.longest_lead)
    }

    fn is_automatic(&self, kind: EventType) -> bool {
        self.configuration.active.event(kind).is_some_and(|setting| setting.offset.is_none())
    }

    fn has_automatic_events(&self) -> bool {
        self.is_automatic(EventType::Origin) || self.is_automatic(EventType::Latch)
    }

    /// Tells the policy of a frame that has just become ready.
    pub(super) fn measure(&mut self, token: Token) {
        let Some(frame) = self.frame(token) else { return };
        let (Some(presented), Some(ready)) = (frame.record.presented, frame.record.ready) else {
            return;
        };
        let measured = self.has_automatic_events().then(|| self.measured(frame, presented, ready));
        let limits = self.limits(frame.record.interval, frame.record.period);
        self.automatic.previous = (presented, ready);
        if let Some(measured) = measured {
            self.automatic.policy.ready(&measured, &limits);
        }
    }

    fn measured(&self, frame: &Frame, presented: Time, ready: Time) -> Measured {
        let (record, (last_presented, last_ready)) = (&frame.record, self.automatic.previous);
        let wake = |at: Time, possible: Time| Wake { at, late: (at - possible).max(Span::ZERO) };
        // An early token has no origin to be late for, and nor has a program that was idle.
        let origin = record.origin.filter(|_| !self.automatic.resting);
        let startable = origin.map_or(record.woke, |origin| origin.signalled.max(last_presented));
        let latch = record
            .latched
            .zip(record.latch_awaited)
            .map(|(at, awaited)| wake(at, frame.latch_signalled.unwrap_or(at).max(awaited)));
        let cpu_end = latch.and(record.latch_awaited).unwrap_or(presented);
        let gpu_start = latch.map_or(presented, |latch| latch.at).max(last_ready);
        Measured {
            origin: wake(record.woke, startable),
            cpu: (cpu_end - record.woke).max(Span::ZERO),
            overlapped: record.woke < last_presented,
            latch,
            gpu: (ready - gpu_start).max(Span::ZERO),
            ready,
        }
    }

    /// Tells the policy of a frame that has been shown. The time spent idle is no repeat of its.
    pub(super) fn count_repeats(&mut self, repeats: u32) {
        let rested = std::mem::take(&mut self.automatic.resting);
        if self.has_automatic_events() {
            self.automatic.policy.shown(if rested { 0 } else { repeats });
            if self.is_direct() {
                self.grid.margin.probe();
            }
        }
    }

    /// Before an origin is signalled. An idle program comes back to the newest automatic origin
    /// alone, which leaves its first frame the most time.
    pub(super) fn notice_idleness(&mut self, now: Time, longest_lead: Span) {
        if now - self.automatic.previous.1 > IDLE + longest_lead
            && self.frames.iter().all(|frame| frame.hold == Hold::Expired)
        {
            self.automatic.resting = true;
            self.automatic.policy.idle();
            if self.is_automatic(EventType::Origin) {
                self.origins.unclaimed.clear();
            }
        }
    }
}
