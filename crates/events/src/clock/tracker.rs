//! Fits the clock to vblank timestamps, whose errors are small and fall on both sides.

use super::{Line, Position};
use crate::{Span, Time};

/// The mode's rate is worth about this many samples at the start.
const PRIOR: f64 = 3.0;
/// Long enough to average out jitter, short enough to follow a slewed system clock.
const MEMORY: f64 = 32.0;

/// A least-squares line in recursive form (an alpha-beta filter).
#[derive(Debug, Default)]
pub(super) struct Tracker {
    samples: f64,
}

impl Tracker {
    pub fn update(&mut self, line: &mut Line, position: Position, timestamp: Time) {
        self.samples = (self.samples + 1.0).clamp(PRIOR, MEMORY);
        let n = self.samples;
        let predicted = line.time_at(position);
        let error = (timestamp - predicted).as_nanos() as f64;
        let elapsed = (position - line.position).max(1.0);
        let phase_gain = (4.0 * n - 2.0) / (n * (n + 1.0));
        let period_gain = 6.0 / (n * (n + 1.0));
        *line = Line {
            position,
            time: predicted + Span::from_nanos_f64(phase_gain * error),
            period_nanos: line.period_nanos + period_gain * error / elapsed,
        };
    }
}
