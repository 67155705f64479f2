//! The display's clock: when each refresh happens.
//!
//! Only timestamps are used. Drivers' sequence numbers wrap, jump, or are always 0, so refreshes
//! are counted from the time that has passed.

mod envelope;
#[cfg(test)]
mod tests;
mod tracker;

use std::ops::{Add, Sub};

use self::envelope::Envelope;
use self::tracker::Tracker;
use crate::{Span, Time, rounding};

/// So many timestamps in a row off the phase mean that the phase itself has moved.
const OUTLIERS_TO_RELOCK: u8 = 3;
/// After a silence this long, a timestamp is trusted over the old phase.
const SILENCE: Span = Span::from_secs(2);
/// An older timestamp is left over from before an interruption.
const STALE: Span = Span::from_millis(500);

/// Every other target of 40 or 24 Hz on a 60 Hz mode lies halfway between two refreshes. Rounding
/// turns this much earlier, so that jitter does not send them now one way and now the other.
const TIE_BREAK: f64 = 1.0 / 64.0;

/// Where the times of refreshes come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClockKind {
    /// The driver's vblank timestamps.
    Measured,
    /// The times of flips, as the driver has no vblank events.
    Estimated,
    /// The mode's rate alone, as flips complete at once and carry no phase.
    Synthetic,
}

impl std::fmt::Display for ClockKind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(match self {
            Self::Measured => "measured",
            Self::Estimated => "estimated",
            Self::Synthetic => "synthetic",
        })
    }
}

/// A point in the display's scan, in refreshes. Whole numbers are first visible lines.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(crate) struct Position(pub f64);

impl Position {
    pub fn nearest_refresh(self) -> Self {
        Self(rounding::nearest(self.0 + TIE_BREAK))
    }

    pub fn next_refresh(self) -> Self {
        Self(rounding::up(self.0))
    }

    pub fn last_refresh(self) -> Self {
        Self(rounding::down(self.0))
    }

    pub fn max(self, other: Self) -> Self {
        Self(self.0.max(other.0))
    }
}

impl Add<f64> for Position {
    type Output = Self;

    fn add(self, refreshes: f64) -> Self {
        Self(self.0 + refreshes)
    }
}

impl Sub<f64> for Position {
    type Output = Self;

    fn sub(self, refreshes: f64) -> Self {
        Self(self.0 - refreshes)
    }
}

impl Sub for Position {
    type Output = f64;

    fn sub(self, other: Self) -> f64 {
        self.0 - other.0
    }
}

/// Time as a straight line over position.
#[derive(Clone, Copy, Debug)]
struct Line {
    position: Position,
    time: Time,
    period_nanos: f64,
}

impl Line {
    fn time_at(&self, position: Position) -> Time {
        self.time + Span::from_nanos_f64((position - self.position) * self.period_nanos)
    }

    fn position_at(&self, time: Time) -> Position {
        self.position + (time - self.time).as_nanos() as f64 / self.period_nanos
    }
}

#[derive(Debug)]
enum Fit {
    Measured(Tracker),
    Estimated(Envelope),
    Synthetic,
}

#[derive(Debug)]
pub(crate) struct Clock {
    line: Line,
    nominal: Span,
    fit: Fit,
    /// The newest timestamp taken since the phase was last unknown.
    newest: Option<Time>,
    outliers: u8,
}

impl Clock {
    pub fn new(kind: ClockKind, refresh: Span, now: Time) -> Self {
        let period_nanos = refresh.as_nanos() as f64;
        Self {
            line: Line { position: Position(0.0), time: now, period_nanos },
            nominal: refresh,
            fit: match kind {
                ClockKind::Measured => Fit::Measured(Tracker::default()),
                ClockKind::Estimated => Fit::Estimated(Envelope::new(refresh)),
                ClockKind::Synthetic => Fit::Synthetic,
            },
            newest: None,
            outliers: 0,
        }
    }

    /// Forgets the phase. Positions carry on from where they are.
    pub fn restart(&mut self, kind: ClockKind, refresh: Span, now: Time) {
        let position = self.position_at(now);
        *self = Self::new(kind, refresh, now);
        self.line.position = position;
    }

    pub fn kind(&self) -> ClockKind {
        match self.fit {
            Fit::Measured(_) => ClockKind::Measured,
            Fit::Estimated(_) => ClockKind::Estimated,
            Fit::Synthetic => ClockKind::Synthetic,
        }
    }

    pub fn has_phase(&self) -> bool {
        self.newest.is_some() || self.kind() == ClockKind::Synthetic
    }

    /// The time that `refreshes` take.
    pub fn span_of(&self, refreshes: f64) -> Span {
        Span::from_nanos_f64(refreshes * self.line.period_nanos)
    }

    /// The refreshes that `span` takes.
    pub fn refreshes_in(&self, span: Span) -> f64 {
        span.as_nanos() as f64 / self.line.period_nanos
    }

    pub fn time_at(&self, position: Position) -> Time {
        self.line.time_at(position)
    }

    pub fn position_at(&self, time: Time) -> Position {
        self.line.position_at(time)
    }

    /// Whether a timestamp that arrived at `now` can be that of a recent refresh.
    pub fn is_plausible(&self, timestamp: Time, now: Time) -> bool {
        timestamp > Time::default() && (now - STALE..now + self.nominal).contains(&timestamp)
    }

    /// Learns from the plausible timestamp of a refresh.
    pub fn observe(&mut self, timestamp: Time) {
        let quiet = self.newest.map_or(Span::MAX, |newest| timestamp - newest);
        // A flip repeats its vblank's timestamp, and some drivers repeat events.
        if quiet < self.nominal / 2 {
            return;
        }
        let position = self.position_at(timestamp).nearest_refresh();
        let off_phase = (timestamp - self.time_at(position)).abs() > self.tolerance();
        self.outliers = if off_phase { self.outliers + 1 } else { 0 };
        if quiet > SILENCE || self.outliers >= OUTLIERS_TO_RELOCK {
            self.restart(self.kind(), self.nominal, timestamp);
            self.line.position = position;
        }
        self.newest = Some(timestamp);
        if self.outliers == 0 {
            match &mut self.fit {
                Fit::Measured(tracker) => tracker.update(&mut self.line, position, timestamp),
                Fit::Estimated(envelope) => envelope.update(&mut self.line, position, timestamp),
                Fit::Synthetic => {}
            }
        }
    }

    /// How far a timestamp may be off and still be put down to jitter.
    pub fn tolerance(&self) -> Span {
        Span::from_millis(1).min(self.nominal / 3)
    }
}
