//! vline's own policy.

use super::budget::Bank;
use super::demand::{Demand, Passage, Room, Stages};
use super::forecast::Forecast;
use super::{Limits, Measured, MissBudget, Policy};
use crate::Span;

/// Margins are chosen again after so many frames, and after any repeat.
const CHOOSE_EVERY: u32 = 32;
/// The share of the missing confidence that each frame makes up.
const CONFIDENCE_RATE: f64 = 0.2;
/// With less confidence than this, the forecasts are still settling.
const SETTLED: f64 = 0.99;
/// With the latch, the CPU's stage starts with so many margins, and this share of an interval more.
/// That makes no latched input older, and leaves the budget to the GPU's stage.
const GENEROUS_MARGINS: f64 = 1.5;
const GENEROUS_SHARE: f64 = 0.125;

/// Starts each frame as late as the miss budget allows.
#[derive(Debug, Default)]
pub(crate) struct Controller {
    origin_wake: Forecast,
    cpu: Forecast,
    latch_wake: Forecast,
    gpu: Forecast,
    from_origin: Demand,
    from_latch: Demand,
    bank: Bank,
    /// How far the past is a guide: 0 at first and after idling, and 1 in the end.
    confidence: f64,
    /// What the last frame had.
    room: Room,
    /// How long before the deadline each event is due, worked out once since the engine asks often.
    /// `None` is as early as can be.
    origin: Option<Span>,
    latch: Option<Span>,
    until_choice: u32,
}

impl Controller {
    fn place_events(&mut self, latched: bool) {
        let (origin, interval) = (self.from_origin.with_margins(1.0), self.room.interval);
        // A thread that waits for one frame's latch cannot start the next. So a CPU stage of more
        // than an interval needs an earlier latch as well as an earlier origin.
        let latch = latched.then(|| self.from_latch.with_margins(1.0).max(origin - interval));
        let origin = latch.map_or(origin, |latch| {
            let generous = self.from_origin.with_margins(GENEROUS_MARGINS);
            (generous + GENEROUS_SHARE * interval).min(latch + interval)
        });
        let most = self.room.most;
        let hedged = |millis| Span::from_millis_f64(most - (most - millis) * self.confidence);
        (self.origin, self.latch) = (Some(hedged(origin)), latch.map(hedged));
    }
}

impl Policy for Controller {
    fn ready(&mut self, frame: &Measured, limits: &Limits) {
        self.room = Room {
            interval: limits.interval.as_millis_f64(),
            most: (limits.longest_lead - limits.overhead).as_millis_f64(),
        };
        let [late, cpu, gpu] = [frame.origin.late, frame.cpu, frame.gpu].map(Span::as_millis_f64);
        self.origin_wake.observe(late);
        self.cpu.observe(cpu);
        self.gpu.observe(gpu);
        let passage = |began, first, serial| Passage {
            began,
            ended: frame.ready,
            took: Stages { first, second: gpu },
            serial,
            typical: self.confidence > SETTLED,
        };
        let next = |first| Stages { first, second: self.gpu.next() };
        self.from_origin.observe(
            passage(frame.origin.at, late + cpu, !frame.overlapped),
            next(self.origin_wake.next() + self.cpu.next()),
            self.room,
        );
        if let Some(latch) = frame.latch {
            let late = latch.late.as_millis_f64();
            self.latch_wake.observe(late);
            let next = next(self.latch_wake.next());
            self.from_latch.observe(passage(latch.at, late, false), next, self.room);
        }
        self.confidence += (1.0 - self.confidence) * CONFIDENCE_RATE;
        self.place_events(frame.latch.is_some());
    }

    fn origin_lead(&self, limits: &Limits) -> Span {
        self.origin.map_or(limits.longest_lead, |origin| origin + limits.overhead)
    }

    fn latch_lead(&self, limits: &Limits) -> Span {
        self.latch.map_or(limits.longest_lead, |latch| latch + limits.overhead)
    }

    fn shown(&mut self, repeats: u32) {
        self.bank.settle(repeats);
        if self.from_origin.is_swamped(self.room) {
            self.bank.write_off_hitch();
        }
        self.until_choice = self.until_choice.saturating_sub(1);
        if self.origin.is_some() && (repeats > 0 || self.until_choice == 0) {
            let (terms, latched) = (self.bank.terms(), self.latch.is_some());
            self.from_origin.choose_margin(terms, self.room);
            if latched {
                self.from_latch.choose_margin(terms, self.room);
            }
            self.place_events(latched);
            self.until_choice = CHOOSE_EVERY;
        }
    }

    fn idle(&mut self) {
        (self.confidence, self.origin, self.latch) = (0.0, None, None);
    }

    fn set_budget(&mut self, budget: MissBudget) {
        self.bank.budget = budget;
        self.until_choice = 0;
    }
}
