//! Exact percentiles. A report has every frame at hand, and some of its spans are negative.

use vline::Span;

/// Sorted, and not empty.
#[derive(Debug)]
pub struct Percentiles(Vec<Span>);

impl Percentiles {
    pub fn of(spans: impl Iterator<Item = Span>) -> Option<Self> {
        let mut spans = Vec::from_iter(spans);
        spans.sort_unstable();
        (!spans.is_empty()).then_some(Self(spans))
    }

    /// The least span that this share of them do not exceed.
    pub fn at(&self, percent: f64) -> Span {
        // Without the nudge, 99.9 % of 1,000 would round up to all of them.
        let rank = (percent * self.0.len() as f64 / 100.0 - 1e-6).ceil() as usize;
        self.0[rank.clamp(1, self.0.len()) - 1]
    }

    pub fn mean(&self) -> Span {
        self.0.iter().copied().sum::<Span>() / self.0.len() as i64
    }

    /// How many are less than `limit`.
    pub fn count_below(&self, limit: Span) -> usize {
        self.0.partition_point(|&span| span < limit)
    }
}

#[cfg(test)]
mod tests {
    use super::{Percentiles, Span};

    #[test]
    fn a_percentile_is_the_span_of_its_rank() {
        let spans = Percentiles::of((1..=1000).rev().map(Span::from_nanos)).unwrap();
        let ranks = [0.0, 50.0, 99.9, 100.0].map(|percent| spans.at(percent).as_nanos());
        assert_eq!(ranks, [1, 500, 999, 1000]);
    }
}
