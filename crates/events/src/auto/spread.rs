//! How far off a forecast is likely to be.

/// The rates of a recent and a lasting mean of the error's size.
const RECENT_RATE: f64 = 0.045;
const LASTING_RATE: f64 = 0.001;
/// The lasting mean keeps a calm spell from being trusted too far, since spikes do not shrink with
/// the noise.
const LASTING_SHARE: f64 = 0.5;
/// It counts for at most so many times the recent one, or a loading screen would widen the margin
/// for a minute.
const MOST_MISTRUST: f64 = 2.0;
/// In milliseconds. Times that never vary would otherwise leave no margin at all.
const LEAST: f64 = 0.01;

/// All times are in milliseconds.
#[derive(Debug, Default)]
pub(super) struct Spread {
    recent: f64,
    lasting: f64,
    seen: f64,
}

/// Errors are taken to grow with the root of the work, as in a sum of many small jobs.
fn scale(forecast: f64) -> f64 {
    (forecast + 0.1).sqrt()
}

impl Spread {
    pub fn observe(&mut self, size: f64, forecast: f64) {
        self.seen += 1.0;
        let (size, even_rate) = (size.max(LEAST) / scale(forecast), self.seen.recip());
        self.recent += (size - self.recent) * RECENT_RATE.max(even_rate);
        self.lasting += (size - self.lasting) * LASTING_RATE.max(even_rate);
    }

    /// The mean size of error to expect of this forecast.
    pub fn around(&self, forecast: f64) -> f64 {
        let lasting = self.lasting.min(self.recent * MOST_MISTRUST);
        (self.recent + (lasting - self.recent) * LASTING_SHARE) * scale(forecast)
    }
}
