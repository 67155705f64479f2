//! Forecasts the time of one stage from its past times.
//!
//! The forecast is a blend of moving means, fast to slow, whose weights are learnt. No weight is
//! negative, so times that alternate are met with a steady lead.

const RATES: [f64; 4] = [1.0, 0.35, 0.1, 0.025];
const FIRST_WEIGHTS: [f64; 4] = [0.2, 0.4, 0.3, 0.1];
const LEARNING_RATE: f64 = 0.015;
const SPREAD_RATE: f64 = 0.08;
/// An error of more than this many spreads is a spike, or the start of a step.
const OUTLIER: f64 = 2.25;
/// In milliseconds. Keeps a constant time from making every change an outlier.
const LEAST_SPREAD: f64 = 0.005;

/// All times are in milliseconds.
#[derive(Debug, Default)]
pub(super) struct Forecast {
    means: [f64; RATES.len()],
    weights: [f64; RATES.len()],
    next: f64,
    /// The mean size of an error.
    spread: f64,
    /// How much of the last error was left out as an outlier.
    left_out: f64,
    seen: f64,
}

impl Forecast {
    pub fn next(&self) -> f64 {
        self.next
    }

    pub fn observe(&mut self, time: f64) {
        self.seen += 1.0;
        if self.seen == 1.0 {
            (self.means, self.weights, self.next) = ([time; _], FIRST_WEIGHTS, time);
            self.spread = time / 8.0;
            return;
        }
        let spread = self.spread.max(LEAST_SPREAD);
        let error = (time - self.next).clamp(-OUTLIER * spread, OUTLIER * spread);
        let left_out = time - self.next - error;
        self.learn_weights(error / spread, spread);
        // Two outliers on one side are a step, at least as high as the lesser.
        let step = left_out.clamp(self.left_out.min(0.0), self.left_out.max(0.0));
        self.left_out = left_out - step;
        let (cleaned, even_rate) = (self.next + error, self.seen.recip());
        for (mean, rate) in self.means.iter_mut().zip(RATES) {
            *mean += (cleaned - *mean) * rate.max(even_rate) + step;
        }
        self.spread += (error.abs() - self.spread) * SPREAD_RATE.max(even_rate);
        self.next = self.means.iter().zip(self.weights).map(|(mean, weight)| mean * weight).sum();
    }

    /// One step of gradient descent, towards the means that were on the error's side.
    fn learn_weights(&mut self, error: f64, spread: f64) {
        let centre = self.means.iter().sum::<f64>() / RATES.len() as f64;
        let pull = LEARNING_RATE * error.clamp(-1.0, 1.0);
        for (weight, mean) in self.weights.iter_mut().zip(self.means) {
            *weight = (*weight + pull * ((mean - centre) / spread).clamp(-2.0, 2.0)).max(0.0);
        }
        let total: f64 = self.weights.iter().sum();
        self.weights = self.weights.map(|weight| weight / total);
    }
}
