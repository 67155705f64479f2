//! Turns positions in the scan into targets, deadlines and scanlines.

use crate::clock::{Clock, Position};
use crate::margin::CommitMargin;
use crate::{
    Capabilities, ClockKind, FittedInterval, Interval, RefreshMode, Span, Time, Timing, rounding,
};

/// Keeps rounding errors from moving a time that is on a scanline to the one before.
const LINE_EPSILON: f64 = 0.01;
/// The flip delay is the mean of about this many flips.
const FLIP_DELAY_MEMORY: i64 = 16;
const LEAST_FLIP_DELAY: Span = Span::from_micros(50);

#[derive(Debug)]
pub(crate) struct Grid {
    pub timing: Timing,
    pub mode: RefreshMode,
    pub clock: Clock,
    pub margin: CommitMargin,
    blanking: Span,
    longest: Option<Span>,
    /// With variable refresh, the time from a commit to the first line of the scan that it starts.
    flip_delay: Span,
}

impl Grid {
    pub fn new(timing: Timing, capabilities: &Capabilities, now: Time) -> Self {
        Self {
            timing,
            mode: RefreshMode::Fixed,
            clock: Clock::new(ClockKind::Synthetic, timing.refresh, now),
            margin: margin_for(timing, capabilities),
            blanking: timing.blanking(),
            longest: capabilities.longest_refresh,
            flip_delay: Span::ZERO,
        }
    }

    pub fn set_mode(&mut self, timing: Timing, mode: RefreshMode, capabilities: &Capabilities) {
        self.timing = timing;
        self.mode = mode;
        self.margin = margin_for(timing, capabilities);
        self.blanking = timing.blanking();
        self.flip_delay = self.blanking + self.margin.get();
    }

    pub fn is_variable(&self) -> bool {
        self.mode == RefreshMode::Variable
    }

    /// The measured length of a refresh.
    pub fn refresh(&self) -> Span {
        self.clock.span_of(1.0)
    }

    /// The longest that variable refresh waits for a frame.
    pub fn longest(&self) -> Span {
        self.longest.unwrap_or_default().max(self.refresh())
    }

    /// With variable refresh, the longest scan that divides `refreshes` evenly and is safely within
    /// the display's range, if there is one.
    pub fn even_scan(&self, refreshes: f64) -> Option<f64> {
        let longest = self.clock.refreshes_in(self.longest() - self.clock.tolerance()).max(1.0);
        let scans = (refreshes / longest).ceil().max(1.0);
        let in_range = refreshes <= self.clock.refreshes_in(self.longest());
        Some(refreshes / scans).filter(|&scan| scan >= 1.0).or(in_range.then_some(refreshes))
    }

    pub fn observe_flip_delay(&mut self, delay: Span) {
        let limit = self.clock.tolerance();
        let step = (delay - self.flip_delay).clamp(-limit, limit) / FLIP_DELAY_MEMORY;
        let most = (self.refresh() + self.blanking) / 2;
        self.flip_delay = (self.flip_delay + step).min(most).max(LEAST_FLIP_DELAY);
    }

    /// I2, and P8 for variable refresh. After a change to a slower mode, one refresh is the least.
    #[inline]
    pub fn fit(&self, interval: Interval) -> FittedInterval {
        let snapped = interval.snapped(self.timing.refresh).filter(|_| !self.is_variable());
        let refreshes = snapped.unwrap_or_else(|| {
            self.clock.refreshes_in(interval.stated(self.timing.refresh)).max(1.0)
        });
        let even = match self.mode {
            RefreshMode::Fixed => refreshes == rounding::nearest(refreshes),
            RefreshMode::Variable => self.even_scan(refreshes).is_some(),
        };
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
        match self.mode {
            RefreshMode::Fixed => self.blanking + self.margin.get(),
            RefreshMode::Variable => self.flip_delay,
        }
    }

    /// The first refresh whose blanking starts at or after `time`.
    pub fn first_blanking_after(&self, time: Time) -> Position {
        self.clock.position_at(time + self.blanking).next_refresh()
    }

    /// The scanline `lead` before a target, rounded down (E3), and its time.
    pub fn scanline_before(&self, position: Position, lead: Span) -> (u32, Time) {
        let total = self.timing.total_lines.max(1);
        let lines = rounding::up(self.clock.refreshes_in(lead) * f64::from(total) - LINE_EPSILON);
        let time = self.clock.time_at(self.refresh_for(position) - lines / f64::from(total));
        ((total - lines as u32 % total) % total, time)
    }

    /// The refresh that is under way at `time`, counting the blanking before it.
    pub fn refresh_under_way(&self, time: Time) -> Position {
        self.first_blanking_after(time) - 1.0
    }

    /// How much of the screen has been scanned at `time`, in per cent. 0 during blanking.
    pub fn scanned_percent(&self, time: Time) -> f64 {
        let scanned = self.clock.position_at(time) - self.refresh_under_way(time);
        (scanned / self.timing.visible_share() * 100.0).clamp(0.0, 100.0)
    }
}

/// The margin is capped so that one refresh always has time in it to render.
fn margin_for(timing: Timing, capabilities: &Capabilities) -> CommitMargin {
    CommitMargin::new(capabilities.commit_margin, (timing.refresh - timing.blanking()) / 2)
}
