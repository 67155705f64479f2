//! Learns how long before blanking a frame must be ready for its commit to make the refresh.

use crate::Span;

const LEAST: Span = Span::from_micros(50);
/// A miss raises the margin by half. Hits take that back over about 3,000 frames, so probing for
/// a shorter margin costs about one frame in as many.
const RAISE: f64 = 1.5;
const DECAY: f64 = 1.0 / 8192.0;
/// Misses in a row with the same room, to this share, have found what commits need. Each doubles
/// the time to the next, so many times at most.
const SAME_ROOM: f64 = 0.1;
const MOST_DOUBLINGS: u32 = 5;
/// A commit with this much more room than the margin is no proof that a shorter one would do.
const UNINFORMATIVE: Span = Span::from_millis(2);
/// A probe takes this much off the assumed margin each frame.
const PROBE: f64 = 0.98;
/// Only a commit that was seen to need less takes the margin under this.
const QUICKEST_LIKELY: Span = Span::from_micros(120);

#[derive(Debug)]
pub(crate) struct CommitMargin {
    margin: Span,
    assumed: Span,
    most: Span,
    /// The room that the latest miss had. One lucky hit does not take the margin under it.
    missed_with: Span,
    /// The room of the latest miss that raised the margin, and how many before it had the same.
    wall: (Span, u32),
}

impl CommitMargin {
    pub fn new(assumed: Span, most: Span) -> Self {
        let (missed_with, wall) = Default::default();
        Self { margin: assumed.min(most), assumed, most, missed_with, wall }
    }

    pub fn get(&self) -> Span {
        self.margin
    }

    /// A frame that was ready `room` before blanking made its refresh.
    pub fn hit(&mut self, room: Span) {
        let (decay, floor) = match room > self.margin + UNINFORMATIVE {
            // Without this, rare hiccups would ratchet the margin up for good.
            true => (DECAY, self.assumed),
            false => (DECAY / f64::from(1 << self.wall.1), QUICKEST_LIKELY),
        };
        let proven = room.max(self.missed_with.scaled(RAISE));
        let margin = self.margin - (self.margin - proven).max(Span::ZERO) / 4;
        self.set(margin.scaled(1.0 - decay).max(floor.min(margin)));
        self.missed_with = self.missed_with.scaled(1.0 - decay);
    }

    /// A frame that was ready `room` before blanking missed its refresh.
    pub fn miss(&mut self, room: Span) {
        let met_deadline = room >= self.margin;
        if met_deadline && self.missed_with == Span::ZERO && room > QUICKEST_LIKELY {
            // Any probe has gone too far, perhaps by a long way.
            self.set(self.margin.max(self.assumed.scaled(RAISE.recip())));
        }
        // With far more room it was a hiccup, which may only nudge the margin.
        self.missed_with = self.missed_with.max(room.min(self.margin));
        if met_deadline {
            let (wall, doublings) = self.wall;
            let same = (room - wall).abs() <= wall.scaled(SAME_ROOM);
            self.wall = (room, if same { MOST_DOUBLINGS.min(doublings + 1) } else { 0 });
            self.set(self.margin.scaled(RAISE));
        }
    }

    /// Tries a shorter margin, until a commit first misses. That costs a repeat at most, once, so
    /// it is for programs that have a budget of repeats.
    pub fn probe(&mut self) {
        if self.missed_with == Span::ZERO && self.margin > QUICKEST_LIKELY {
            self.set(self.margin.scaled(PROBE).max(QUICKEST_LIKELY));
        }
    }

    fn set(&mut self, margin: Span) {
        self.margin = margin.max(LEAST).min(self.most);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ASSUMED: Span = Span::from_micros(500);
    const MOST: Span = Span::from_millis(8);

    /// Misses in 30,000 frames that are ready just at their deadlines.
    fn misses(margin: &mut CommitMargin, needed: Span) -> usize {
        let missed = |_: &u32| {
            let room = margin.get();
            if room < needed {
                margin.miss(room)
            } else {
                margin.hit(room)
            }
            room < needed
        };
        (0..30_000).filter(missed).count()
    }

    #[test]
    fn it_settles_just_above_what_commits_need_and_seldom_misses() {
        for needed in [300, 700, 3_000].map(Span::from_micros) {
            let mut margin = CommitMargin::new(ASSUMED, MOST);
            assert!(misses(&mut margin, needed) <= 9);
            assert!(misses(&mut margin, needed) <= 1);
            assert!((needed..=needed.scaled(RAISE)).contains(&margin.get()), "{margin:?}");
        }
    }

    #[test]
    fn quick_commits_never_miss() {
        assert_eq!(misses(&mut CommitMargin::new(ASSUMED, MOST), Span::from_micros(100)), 0);
    }

    #[test]
    fn it_stays_within_its_bounds() {
        for (needed, bound) in [(Span::ZERO, QUICKEST_LIKELY), (MOST * 2, MOST)] {
            let mut margin = CommitMargin::new(ASSUMED, MOST);
            misses(&mut margin, needed);
            assert_eq!(margin.get(), bound);
        }
    }

    #[test]
    fn a_frame_that_missed_its_deadline_does_not_raise_it() {
        let mut margin = CommitMargin::new(ASSUMED, MOST);
        margin.miss(ASSUMED / 2);
        assert_eq!(margin.get(), ASSUMED);
    }

    #[test]
    fn a_probe_finds_quick_commits_and_costs_slower_ones_one_miss() {
        for (needed, allowed, settled) in [(100, 0, 120), (400, 1, 500)] {
            let (mut margin, mut misses) = (CommitMargin::new(ASSUMED, MOST), 0);
            (0..100).for_each(|_| margin.probe());
            for _ in 0..100 {
                let room = margin.get() + Span::from_micros(50);
                if room < Span::from_micros(needed) {
                    margin.miss(room);
                    misses += 1;
                }
                margin.probe();
            }
            assert_eq!((misses, margin.get().as_micros_f64().round() as i64), (allowed, settled));
        }
    }

    #[test]
    fn rare_hiccups_do_not_add_up() {
        let (mut margin, ample) = (CommitMargin::new(ASSUMED, MOST), Span::from_millis(12));
        for _ in 0..10 {
            margin.miss(ample);
            assert_eq!(margin.get(), ASSUMED.scaled(RAISE));
            (0..4_000).for_each(|_| margin.hit(ample));
            assert_eq!(margin.get(), ASSUMED);
        }
    }
}
