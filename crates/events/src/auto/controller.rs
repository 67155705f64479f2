//! vline's own policy.

use super::budget::Bank;
use super::demand::{Demand, Passage, Room, Stages};
use super::forecast::Forecast;
use super::{Limits, Measured, MissBudget, Policy};
use crate::Span;

/// Margins are chosen again after so many frames, and after any repeat.
const CHOOSE_EVERY: u32 = 32;
/// What is left of the caution after each frame.
const CAUTION_DECAY: f64 = 0.85;
/// With the latch, the CPU's stage starts with so many margins, and this share of an interval more.
/// That makes no latched input older, and leaves the budget to the GPU's stage.
const GENEROUS_MARGINS: f64 = 1.25;
const GENEROUS_SHARE: f64 = 0.2;

/// Starts each frame as late as the miss budget allows.
#[derive(Debug)]
pub(crate) struct Controller {
    origin_wake: Forecast,
    cpu: Forecast,
    latch_wake: Forecast,
    gpu: Forecast,
    from_origin: Demand,
    from_latch: Demand,
    bank: Bank,
    /// How far leads are moved towards the longest, from 0 to 1, while the past is a poor guide.
    caution: f64,
    latched: bool,
    swamped: bool,
    until_choice: u32,
}

impl Default for Controller {
    fn default() -> Self {
        Self {
            origin_wake: Forecast::default(),
            cpu: Forecast::default(),
            latch_wake: Forecast::default(),
            gpu: Forecast::default(),
            from_origin: Demand::default(),
            from_latch: Demand::default(),
            bank: Bank::default(),
            caution: 1.0,
            latched: false,
            swamped: false,
            until_choice: 0,
        }
    }
}

impl Controller {
    fn lead(&self, millis: f64, limits: &Limits) -> Span {
        let lead = Span::from_millis_f64(millis) + limits.overhead;
        lead + (limits.longest_lead - lead).scaled(self.caution)
    }

    /// A thread that waits for one frame's latch cannot start the next. So a CPU stage of more
    /// than an interval needs an earlier latch as well as an earlier origin.
    fn after_latch(&self, interval: f64) -> f64 {
        self.from_latch.with_margins(1.0).max(self.from_origin.with_margins(1.0) - interval)
    }
}

impl Policy for Controller {
    fn ready(&mut self, frame: &Measured, limits: &Limits) {
        let room = Room {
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
        };
        let next = |first| Stages { first, second: self.gpu.next() };
        self.from_origin.observe(
            passage(frame.origin.at, late + cpu, !frame.overlapped),
            next(self.origin_wake.next() + self.cpu.next()),
            room,
        );
        if let Some(latch) = frame.latch {
            let late = latch.late.as_millis_f64();
            self.latch_wake.observe(late);
            let next = next(self.latch_wake.next());
            self.from_latch.observe(passage(latch.at, late, false), next, room);
        }
        self.latched = frame.latch.is_some();
        self.swamped = self.from_origin.is_swamped(room);
        self.caution = if self.caution > 1e-4 { self.caution * CAUTION_DECAY } else { 0.0 };
    }

    fn origin_lead(&self, limits: &Limits) -> Span {
        let mut millis = self.from_origin.with_margins(1.0);
        if self.latched {
            let interval = limits.interval.as_millis_f64();
            let generous = self.from_origin.with_margins(GENEROUS_MARGINS);
            millis =
                (generous + GENEROUS_SHARE * interval).min(self.after_latch(interval) + interval);
        }
        self.lead(millis, limits)
    }

    fn latch_lead(&self, limits: &Limits) -> Span {
        match self.latched {
            true => self.lead(self.after_latch(limits.interval.as_millis_f64()), limits),
            false => limits.longest_lead,
        }
    }

    fn shown(&mut self, repeats: u32) {
        self.bank.settle(repeats);
        if self.swamped {
            self.bank.write_off_hitch();
        }
        if repeats > 0 || self.until_choice == 0 {
            let (risk, budget) = (self.bank.risk(), self.bank.budget.share());
            self.from_origin.tail.choose(risk, budget);
            if self.latched {
                self.from_latch.tail.choose(risk, budget);
            }
            self.until_choice = CHOOSE_EVERY;
        }
        self.until_choice -= 1;
    }

    fn idle(&mut self) {
        self.caution = 1.0;
    }

    fn set_budget(&mut self, budget: MissBudget) {
        self.bank.budget = budget;
        self.until_choice = 0;
    }
}
