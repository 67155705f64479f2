//! How far off a forecast is likely to be.

/// The rates of a quick, a middling and a slow mean of the error's size. The slow one keeps a calm
/// spell from being trusted too far, since spikes do not shrink with the noise.
const RATES: [f64; 3] = [0.3, 0.06, 0.001];
const WEIGHTS: [f64; 3] = [0.1, 0.5, 0.4];
/// The slow mean counts for at most so many times the middling one, or a loading screen would
/// widen the margin for a minute.
const MOST_MISTRUST: f64 = 2.5;
/// In milliseconds. Times that never vary would otherwise leave no margin at all.
const LEAST: f64 = 0.01;

/// All times are in milliseconds.
#[derive(Debug, Default)]
pub(super) struct Spread {
    means: [f64; RATES.len()],
    seen: f64,
}

/// Errors are taken to grow with the root of the work, as in a sum of many small jobs.
fn scale(forecast: f64) -> f64 {
    (forecast + 0.1).sqrt()
}

impl Spread {
    pub fn observe(&mut self, size: f64, forecast: f64) {
        self.seen += 1.0;
        let (size, even_rate) = (size / scale(forecast), self.seen.recip());
        for (mean, rate) in self.means.iter_mut().zip(RATES) {
            *mean += (size - *mean) * rate.max(even_rate);
        }
    }

    /// The mean size of error to expect of this forecast.
    pub fn around(&self, forecast: f64) -> f64 {
        let [quick, middling, slow] = self.means;
        let means = [quick, middling, slow.min(middling * MOST_MISTRUST)];
        let mean: f64 = means.iter().zip(WEIGHTS).map(|(mean, weight)| mean * weight).sum();
        (mean * scale(forecast)).max(LEAST)
    }
}
