//! Turns positions in the scan into targets, deadlines and scanlines.

use crate::clock::{Clock, Position};
use crate::margin::CommitMargin;
use crate::{Capabilities, ClockKind, FittedInterval, Interval, RefreshMode, Span, Time, Timing};

/// Keeps rounding errors from moving a time that is on a scanline to the one before.
const LINE_EPSILON: f64 = 0.01;

#[derive(Debug)]
pub(crate) struct Grid {
    pub timing: Timing,
    pub mode: RefreshMode,
    pub clock: Clock,
    pub margin: CommitMargin,
    blanking: Span,
}

impl Grid {
    pub fn new(timing: Timing, capabilities: &Capabilities, now: Time) -> Self {
        Self {
            timing,
            mode: RefreshMode::Fixed,
            clock: Clock::new(ClockKind::Synthetic, timing.refresh, now),
            margin: margin_for(timing, capabilities),
            blanking: timing.blanking(),
        }
    }

    pub fn set_mode(&mut self, timing: Timing, mode: RefreshMode, capabilities: &Capabilities) {
        self.timing = timing;
        self.mode = mode;
        self.margin = margin_for(timing, capabilities);
        self.blanking = timing.blanking();
    }

    pub fn is_variable(&self) -> bool {
        self.mode == RefreshMode::Variable
    }

    /// The measured length of a refresh.
    pub fn refresh(&self) -> Span {
        self.clock.span_of(1.0)
    }

    /// I2, and P8 for variable refresh. After a change to a slower mode, one refresh is the least.
    pub fn fit(&self, interval: Interval) -> FittedInterval {
        let snapped = interval.snapped(self.timing.refresh).filter(|_| !self.is_variable());
        let refreshes = snapped.unwrap_or_else(|| {
            self.clock.refreshes_in(interval.stated(self.timing.refresh)).max(1.0)
        });
        let even = self.is_variable() || refreshes == refreshes.round();
        FittedInterval { length: self.clock.span_of(refreshes), refreshes, even }
    }

    /// Where a frame aimed at `position` can appear.
    pub fn refresh_for(&self, position: Position) -> Position {
        match self.mode {
            RefreshMode::Fixed => position.nearest_refresh(),
            RefreshMode::Variable => position,
        }
    }

    pub fn target(&self, position: Position) -> Time {
        self.clock.time_at(self.refresh_for(position))
    }

    /// The start of the blanking before a target, where the hardware takes the next buffer.
    pub fn blanking_start(&self, position: Position) -> Time {
        self.target(position) - self.blanking
    }

    pub fn deadline(&self, position: Position) -> Time {
        self.target(position) - self.overhead()
    }

    /// Target less deadline.
    pub fn overhead(&self) -> Span {
        self.blanking + self.margin.get()
    }

    /// The first refresh whose blanking starts at or after `time`.
    pub fn first_blanking_after(&self, time: Time) -> Position {
        self.clock.position_at(time + self.blanking).next_refresh()
    }

    /// The scanline `lead` before a target, rounded down (E3), and its time.
    pub fn scanline_before(&self, position: Position, lead: Span) -> (u32, Time) {
        let total = self.timing.total_lines.max(1);
        let lines = (self.clock.refreshes_in(lead) * f64::from(total) - LINE_EPSILON).ceil();
        let time = self.clock.time_at(self.refresh_for(position) - lines / f64::from(total));
        ((total - lines as u32 % total) % total, time)
    }

    /// How much of the screen has been scanned at `time`, in per cent. 0 during blanking.
    pub fn scanned_percent(&self, time: Time) -> f64 {
        let position = self.clock.position_at(time);
        let share = (position - position.last_refresh()) / self.timing.visible_share();
        if share < 1.0 { share * 100.0 } else { 0.0 }
    }
}

/// The margin is capped so that one refresh always has time in it to render.
fn margin_for(timing: Timing, capabilities: &Capabilities) -> CommitMargin {
    CommitMargin::new(capabilities.commit_margin, (timing.refresh - timing.blanking()) / 2)
}
