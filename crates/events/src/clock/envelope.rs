//! Fits the clock to flip times that are late by an unknown amount, as NVIDIA's are.
//!
//! No sample is early, so the truth is the line that lies under all of them and closest to them:
//! it runs along their lower convex hull. One edge of that can be short and steep, so the slope
//! is taken across a standard deviation of the samples each way, which also bridges a pause.

use std::collections::VecDeque;

use arrayvec::ArrayVec;

use super::{Line, Position};
use crate::{Span, Time};

const WINDOW: usize = 128;
/// A full window's line is kept for so many refreshes, unless a sample falls under it.
const REFIT_AFTER: f64 = 16.0;
/// A few samples can suggest any slope. Real rates are within this share of the mode's.
const RATE_TOLERANCE: f64 = 0.002;
/// The slope's error falls with the number of samples times the refreshes that it is taken across.
/// At this product, some 17 frames, it is as good a guide as the mode's rate.
const EQUAL_EVIDENCE: f64 = 170.0;

#[derive(Debug)]
pub(super) struct Envelope {
    nominal_nanos: f64,
    samples: VecDeque<(Position, Time)>,
}

/// Refreshes and nanoseconds from the newest sample.
type Point = (f64, f64);

fn slope(from: Point, to: Point) -> f64 {
    (to.1 - from.1) / (to.0 - from.0)
}

/// The point of a hull at `x`.
fn point_at(hull: &[Point], x: f64) -> Option<Point> {
    let edge = hull.windows(2).find(|edge| edge[1].0 >= x)?;
    Some((x, edge[0].1 + slope(edge[0], edge[1]) * (x - edge[0].0)))
}

impl Envelope {
    pub fn new(refresh: Span) -> Self {
        Self { nominal_nanos: refresh.as_nanos() as f64, samples: VecDeque::with_capacity(WINDOW) }
    }

    pub fn update(&mut self, line: &mut Line, position: Position, timestamp: Time) {
        if self.samples.back().is_some_and(|&(newest, _)| newest >= position) {
            return;
        }
        if self.samples.len() == WINDOW {
            self.samples.pop_front();
        }
        self.samples.push_back((position, timestamp));
        let settled = self.samples.len() == WINDOW && position - line.position < REFIT_AFTER;
        if !settled || timestamp < line.time_at(position) {
            self.fit(line, position, timestamp);
        }
    }

    /// `position` and `timestamp` are the newest sample.
    fn fit(&self, line: &mut Line, position: Position, timestamp: Time) {
        let mut hull = ArrayVec::<Point, WINDOW>::new();
        for &(at, time) in &self.samples {
            let point = (at - position, (time - timestamp).as_nanos() as f64);
            while matches!(hull[..], [.., a, b] if slope(a, b) >= slope(b, point)) {
                hull.pop();
            }
            hull.push(point);
        }
        let nominal = self.nominal_nanos;
        let count = self.samples.len() as f64;
        let offsets = || self.samples.iter().map(|&(at, _)| at - position);
        let mean = offsets().sum::<f64>() / count;
        let deviation = (offsets().map(|x| (x - mean).powi(2)).sum::<f64>() / count).sqrt();
        let (from, to) = ((mean - deviation).max(hull[0].0), (mean + deviation).min(0.0));
        let fitted = point_at(&hull, from)
            .zip(point_at(&hull, to))
            .map_or(nominal, |(from, to)| slope(from, to))
            .clamp(nominal * (1.0 - RATE_TOLERANCE), nominal * (1.0 + RATE_TOLERANCE));
        let evidence = count * (to - from) / EQUAL_EVIDENCE;
        let period_nanos = fitted + (nominal - fitted) / (1.0 + evidence * evidence);
        let lowest = hull.iter().map(|(x, y)| y - x * period_nanos).fold(0.0, f64::min);
        *line = Line { position, time: timestamp + Span::from_nanos_f64(lowest), period_nanos };
    }
}
