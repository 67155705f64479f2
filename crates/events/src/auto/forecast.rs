//! Forecasts the time of one stage from its past times.
//!
//! The forecast is a moving mean that learns its own rate. Errors that stay on one side show that
//! it follows too slowly. Errors that change sides show that it is chasing noise, so times that
//! alternate are met with a steady lead.

use super::fade;

const FIRST_RATE: f64 = 0.25;
const SLOWEST_RATE: f64 = 0.015;
/// The most that one frame changes the rate by, as a share of it.
const LEARNING: f64 = 0.035;
const BIAS_DECAY: f64 = 0.75;
const SPREAD_RATE: f64 = 0.05;
/// An error of more than this many spreads is a spike, or the start of a step.
const OUTLIER: f64 = 3.0;
/// In milliseconds. Keeps a constant time from making every change an outlier.
const LEAST: f64 = 0.005;

/// All times are in milliseconds.
#[derive(Debug, Default)]
pub(super) struct Forecast {
    mean: f64,
    rate: f64,
    /// The mean size of an error.
    spread: f64,
    /// A fading sum of the errors, in spreads.
    bias: f64,
    /// How much of the last error was left out as an outlier.
    left_out: f64,
    seen: f64,
}

impl Forecast {
    pub fn next(&self) -> f64 {
        self.mean
    }

    pub fn observe(&mut self, time: f64) {
        self.seen += 1.0;
        if self.seen == 1.0 {
            (self.mean, self.rate, self.spread) = (time, FIRST_RATE, LEAST.max(time / 8.0));
            return;
        }
        let error = (time - self.mean).clamp(-OUTLIER * self.spread, OUTLIER * self.spread);
        let left_out = time - self.mean - error;
        // Two outliers on one side are a step, at least as high as the lesser.
        let step = left_out.clamp(self.left_out.min(0.0), self.left_out.max(0.0));
        self.left_out = left_out - step;
        self.learn_rate(error / self.spread);
        let even_rate = self.seen.recip();
        self.mean = fade(self.mean + error * self.rate.max(even_rate) + step, 1.0);
        self.spread += (error.abs().max(LEAST) - self.spread) * SPREAD_RATE.max(even_rate);
    }

    fn learn_rate(&mut self, error: f64) {
        let agreement = (error * self.bias).clamp(-1.0, 1.0);
        self.rate = (self.rate * (1.0 + LEARNING * agreement)).clamp(SLOWEST_RATE, 1.0);
        self.bias = fade(self.bias, BIAS_DECAY) + error;
    }
}
