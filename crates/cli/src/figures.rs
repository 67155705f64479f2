//! What many frames add up to, in memory that does not grow with their number.

use std::fmt;

use hdrhistogram::Histogram;
use vline::{FrameRecord, LateCause, Outcome, Span};

/// Longer spans count as this long in a percentile.
const LONGEST: Span = Span::from_secs(60);
const SIGNIFICANT_DIGITS: u8 = 4;
const CAUSES: [(LateCause, &str); 5] = [
    (LateCause::WokeLate, "woke late"),
    (LateCause::Cpu, "took too long on the CPU"),
    (LateCause::Gpu, "took too long on the GPU"),
    (LateCause::Commit, "committed too late"),
    (LateCause::Queued, "queued behind a late frame"),
];

/// The totals of a run.
#[derive(Debug, Default)]
pub struct Figures {
    pub shown: u64,
    pub given_up: u64,
    /// Presented on an output that does not tell what became of them.
    pub unobserved: u64,
    pub repeats: u64,
    pub late: LateFrames,
    pub latency: Distribution,
    pub input_age: Distribution,
    pub wake_error: Distribution,
}

impl Figures {
    pub fn add(&mut self, record: &FrameRecord) {
        self.latency.extend(record.latency());
        self.input_age.extend(record.input_age());
        self.wake_error.extend(record.wake_error());
        let Some(shown) = record.shown() else {
            match record.outcome {
                Outcome::Unobserved => self.unobserved += 1,
                _ => self.given_up += 1,
            }
            return;
        };
        self.shown += 1;
        self.repeats += u64::from(shown.repeats);
        if let Some(index) = CAUSES.iter().position(|&(cause, _)| Some(cause) == shown.late) {
            self.late.0[index] += 1;
        }
    }

    /// The share of intervals that showed no new frame.
    pub fn repeat_percent(&self) -> f64 {
        100.0 * self.repeats as f64 / (self.shown + self.repeats).max(1) as f64
    }
}

/// How many frames missed their targets, for each cause.
#[derive(Debug, Default)]
pub struct LateFrames([u64; CAUSES.len()]);

impl fmt::Display for LateFrames {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counts = self.0.iter().zip(CAUSES).filter(|&(&count, _)| count > 0);
        let parts: Vec<_> = counts.map(|(count, (_, cause))| format!("{count} {cause}")).collect();
        f.write_str(&if parts.is_empty() { "none".into() } else { parts.join(", ") })
    }
}

/// Spans, for their percentiles and their exact maximum.
#[derive(Debug)]
pub struct Distribution {
    nanos: Histogram<u64>,
    max: Span,
}

impl Distribution {
    fn percentile(&self, percent: f64) -> Span {
        Span::from_nanos(self.nanos.value_at_percentile(percent).cast_signed()).min(self.max)
    }
}

impl Default for Distribution {
    fn default() -> Self {
        let nanos = Histogram::new_with_max(LONGEST.as_nanos().unsigned_abs(), SIGNIFICANT_DIGITS);
        Self { nanos: nanos.expect("the bounds are valid"), max: Span::ZERO }
    }
}

impl Extend<Span> for Distribution {
    fn extend<I: IntoIterator<Item = Span>>(&mut self, spans: I) {
        for span in spans {
            self.nanos.saturating_record(span.as_nanos().try_into().unwrap_or(0));
            self.max = self.max.max(span);
        }
    }
}

impl fmt::Display for Distribution {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.nanos.is_empty() {
            return f.write_str("not measured");
        }
        write!(f, "p50 {}, p99 {}, max {}", self.percentile(50.0), self.percentile(99.0), self.max)
    }
}

#[cfg(test)]
mod tests {
    use super::{Distribution, Span};

    #[test]
    fn percentiles_have_four_digits_and_the_maximum_is_exact() {
        let mut spans = Distribution::default();
        spans.extend((1..100).map(|step| Span::from_micros(step * 10)));
        spans.extend([Span::from_secs(100)]);
        assert_eq!(spans.to_string(), "p50 500.0 µs, p99 990.0 µs, max 100000.000 ms");
    }
}
