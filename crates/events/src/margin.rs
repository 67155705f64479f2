//! Learns how long before blanking a frame must be ready for its commit to make the refresh.

use crate::Span;

const LEAST: Span = Span::from_micros(50);
/// A miss raises the margin by half. Hits take that back over about 3,000 frames, so probing for
/// a shorter margin costs about one frame in as many.
const RAISE: f64 = 1.5;
const DECAY: f64 = 1.0 - 1.0 / 8192.0;
/// A commit with this much more room than the margin says nothing about the margin.
const UNINFORMATIVE: Span = Span::from_millis(2);

#[derive(Debug)]
pub(crate) struct CommitMargin {
    margin: Span,
    most: Span,
    /// The room that the latest miss had. One lucky hit does not take the margin under it.
    missed_with: Span,
}

impl CommitMargin {
    pub fn new(assumed: Span, most: Span) -> Self {
        Self { margin: assumed.min(most), most, missed_with: Span::ZERO }
    }

    pub fn get(&self) -> Span {
        self.margin
    }

    /// A frame that was ready `room` before blanking made its refresh.
    pub fn hit(&mut self, room: Span) {
        if room > self.margin + UNINFORMATIVE {
            return;
        }
        let proven = room.max(self.missed_with.scaled(RAISE));
        let excess = (self.margin - proven).max(Span::ZERO);
        self.missed_with = self.missed_with.scaled(DECAY);
        self.set((self.margin - excess / 4).scaled(DECAY));
    }

    /// A frame that was ready `room` before blanking missed its refresh.
    pub fn miss(&mut self, room: Span) {
        // With far more room it was a hiccup, which may only nudge the margin.
        self.missed_with = self.missed_with.max(room.min(self.margin));
        if room >= self.margin {
            self.set(self.margin.scaled(RAISE));
        }
    }

    fn set(&mut self, margin: Span) {
        self.margin = margin.max(LEAST).min(self.most);
    }
}
