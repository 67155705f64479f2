//! Fits the clock to flip times that are late by an unknown amount, as NVIDIA's are.
//!
//! No sample is early, so the truth is the line that lies under all of them and closest to them:
//! it runs along their lower convex hull. Its slope is taken across the middle half, as one edge
//! of the hull can be short and steep.

use std::collections::VecDeque;

use arrayvec::ArrayVec;

use super::{Line, Position};
use crate::{Span, Time};

const WINDOW: usize = 128;
/// A few samples can suggest any slope. Real rates are within this share of the mode's.
const RATE_TOLERANCE: f64 = 0.002;
/// The slope's error falls with the number of samples times the refreshes that they span. At this
/// product, some 17 frames, it is as good a guide as the mode's rate.
const EQUAL_EVIDENCE: f64 = 300.0;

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

        let mut hull = ArrayVec::<Point, WINDOW>::new();
        for &(at, time) in &self.samples {
            let point = (at - position, (time - timestamp).as_nanos() as f64);
            while matches!(hull[..], [.., a, b] if slope(a, b) >= slope(b, point)) {
                hull.pop();
            }
            hull.push(point);
        }
        let nominal = self.nominal_nanos;
        let quarter = self.samples.len() / 4;
        let [from, to] = [quarter, self.samples.len() - 1 - quarter]
            .map(|index| point_at(&hull, self.samples[index].0 - position));
        let fitted = from
            .zip(to)
            .map_or(nominal, |(from, to)| slope(from, to))
            .clamp(nominal * (1.0 - RATE_TOLERANCE), nominal * (1.0 + RATE_TOLERANCE));
        let evidence = self.samples.len() as f64 * hull[0].0.abs() / EQUAL_EVIDENCE;
        let period_nanos = fitted + (nominal - fitted) / (1.0 + evidence * evidence);
        let lowest = hull.iter().map(|(x, y)| y - x * period_nanos).fold(0.0, f64::min);
        *line = Line { position, time: timestamp + Span::from_nanos_f64(lowest), period_nanos };
    }
}
