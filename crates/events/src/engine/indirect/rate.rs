//! Finds the refresh rate of a compositor that does not state it.

use arrayvec::ArrayVec;

use crate::{Span, Time};

const SAMPLES: usize = 8;
/// A longer gap holds too many refreshes to count.
const LONGEST: Span = Span::from_millis(100);
const SHORTEST_REFRESH: Span = Span::from_hz(500.0);
/// How far from a whole number of refreshes a gap may be, in refreshes.
const TOLERANCE: f64 = 0.03;

/// The latest times between two shown frames.
#[derive(Debug, Default)]
pub(super) struct Gaps {
    last: Option<Time>,
    gaps: ArrayVec<Span, SAMPLES>,
}

impl Gaps {
    pub fn observe(&mut self, shown: Time) {
        let gap = self.last.replace(shown).map(|last| shown - last);
        if let Some(gap) = gap.filter(|gap| (SHORTEST_REFRESH..LONGEST).contains(gap)) {
            if self.gaps.is_full() {
                self.gaps.remove(0);
            }
            self.gaps.push(gap);
        }
    }

    /// The longest refresh that explains every gap, if `assumed` does not. With variable refresh
    /// none may.
    pub fn refresh_other_than(&self, assumed: Span) -> Option<Span> {
        if !self.gaps.is_full() || self.fit(assumed).is_some() {
            return None;
        }
        let shortest = *self.gaps.iter().min()?;
        let candidates = (1..).map(|refreshes| shortest / refreshes);
        candidates.take_while(|&refresh| refresh >= SHORTEST_REFRESH).find_map(|r| self.fit(r))
    }

    /// The mean refresh, if every gap is a whole number of about `refresh`.
    fn fit(&self, refresh: Span) -> Option<Span> {
        let count = |&gap: &Span| {
            let refreshes = gap / refresh;
            let whole = refreshes.round().max(1.0);
            ((refreshes - whole).abs() <= TOLERANCE).then_some(whole as i64)
        };
        let refreshes: i64 = self.gaps.iter().map(count).sum::<Option<_>>()?;
        Some(self.gaps.iter().copied().sum::<Span>() / refreshes)
    }
}
