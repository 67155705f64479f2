//! Learns how long before a refresh a compositor stops taking commits for it.
//!
//! A frame that took some time from its commit to the screen shows that this much room is enough,
//! and that a refresh less is not. Frames are mostly committed with room to spare, which says
//! little, so now and then one is held back as a probe.

use crate::{MissBudget, Span};

/// The search ends when the deadline is known to this, or to an eighth of a refresh.
const RESOLUTION: Span = Span::from_millis(1);
/// A hiccup may have ended the search too soon, so it is checked after this many frames.
const FIRST_REST: u32 = 30;
/// A hiccup may have spoiled the check too, so rests grow by steps.
const REST_GROWTH: u32 = 12;
/// Later probes, each of which will most likely cost a repeat, get this share of the miss budget.
const BUDGET_SHARE: f64 = 0.1;
/// Misses among the last four frames which show that the deadline has moved.
const MISSES_TO_MOVE: u32 = 3;
/// Compositors' timers wander. Single misses move the deadline by at most this many resolutions,
/// and those with more room are hiccups that no deadline would have avoided.
const WANDER: i64 = 3;
const MOST_REFRESHES: i64 = 4;
/// The share of a refresh that the deadline may take from the period, and the hysteresis of that.
const TRANSIT_FROM: f64 = 0.8;
const TRANSIT_UNTIL: f64 = 0.65;

#[derive(Debug)]
pub(super) struct HiddenDeadline {
    refresh: Span,
    /// Room that is thought to be enough, and room that was not.
    enough: Span,
    too_little: Span,
    phase: Phase,
    /// A bit for each recent frame, set if it missed with enough room.
    misses: u8,
    /// The frames between two checks, unless the budget allows them more often.
    rest: u32,
    transit: u32,
}

#[derive(Clone, Copy, Debug)]
enum Phase {
    /// `enough` is a guess. If it is wrong, it grows by this much.
    Widening(Span),
    Narrowing,
    /// Frames since the last probe or miss.
    Resting(u32),
}

impl HiddenDeadline {
    pub fn new(refresh: Span) -> Self {
        Self {
            refresh,
            enough: (refresh - RESOLUTION.min(refresh / 8)) / 2,
            too_little: Span::ZERO,
            phase: Phase::Widening(refresh / 8),
            misses: 0,
            rest: FIRST_REST,
            transit: 0,
        }
    }

    /// How long before its target a frame must be committed.
    pub fn overhead(&self) -> Span {
        self.enough + self.resolution() / 2
    }

    /// The whole refreshes of the overhead.
    pub fn transit(&self) -> u32 {
        self.transit
    }

    /// Whether misses have shown the deadline to be earlier than was thought, but not by how much.
    pub fn is_lost(&self) -> bool {
        matches!(self.phase, Phase::Widening(_)) && self.too_little > Span::ZERO
    }

    /// The room to give the next frame, if it should be a probe.
    pub fn probe(&self, budget: MissBudget) -> Option<Span> {
        let affordable = (100.0 / (budget.percent() * BUDGET_SHARE)) as u32;
        let rest = self.rest.min(affordable).max(FIRST_REST);
        match self.phase {
            Phase::Widening(_) => Some(self.enough),
            Phase::Narrowing => {
                Some(self.enough - ((self.enough - self.too_little) / 2).min(self.refresh / 8))
            }
            Phase::Resting(frames) => Some(self.enough - self.resolution())
                .filter(|&room| frames >= rest && room > Span::ZERO),
        }
    }

    /// A frame `took` this long from its commit to the screen.
    pub fn observe(&mut self, took: Span, probe: Option<Span>) {
        let missed_with = took - self.refresh;
        match probe {
            Some(room) if took > room + self.refresh / 2 => self.probe_missed(room),
            Some(room) => self.probe_hit(room.min(took.max(room - self.resolution()))),
            None if missed_with >= self.enough => self.missed(missed_with),
            None => self.hit(took),
        }
        self.enough = self.enough.min(self.refresh * MOST_REFRESHES);
        if matches!(self.phase, Phase::Narrowing)
            && self.enough - self.too_little <= self.resolution().scaled(1.1)
        {
            self.phase = Phase::Resting(0);
        }
        let refreshes = self.enough / self.refresh;
        let needed = |share: f64| (refreshes - share).ceil().max(0.0) as u32;
        self.transit = self.transit.clamp(needed(TRANSIT_FROM), needed(TRANSIT_UNTIL));
    }

    /// A frame was replaced, and would have taken this long. Right after a miss that says nothing
    /// new: a compositor which overran one refresh takes no commit for the next.
    pub fn observe_replaced(&mut self, took: Span, probe: Option<Span>) {
        if self.misses & 1 == 0 {
            self.observe(took, probe);
        }
    }

    fn probe_hit(&mut self, room: Span) {
        self.lower_to(room);
        if matches!(self.phase, Phase::Resting(_)) {
            self.too_little = (self.enough - self.refresh / 8).max(Span::ZERO);
            self.rest = FIRST_REST;
        }
        self.phase = Phase::Narrowing;
    }

    fn probe_missed(&mut self, room: Span) {
        match self.phase {
            Phase::Widening(step) => self.widen(room, step),
            Phase::Narrowing => self.too_little = self.too_little.max(room),
            Phase::Resting(_) => {
                (self.phase, self.rest) =
                    (Phase::Resting(0), self.rest.saturating_mul(REST_GROWTH));
            }
        }
    }

    fn hit(&mut self, room: Span) {
        self.misses <<= 1;
        // One lucky frame does not undo what the misses have taught.
        self.lower_to(room + self.resolution() * WANDER);
        if let Phase::Resting(frames) = &mut self.phase {
            *frames = frames.saturating_add(1);
        }
    }

    fn missed(&mut self, room: Span) {
        self.misses = self.misses << 1 | 1;
        let furthest = self.too_little + self.resolution() * WANDER;
        if (self.misses & 0xf).count_ones() >= MISSES_TO_MOVE {
            self.misses = 0;
            self.rest = FIRST_REST;
            self.widen(room.min(self.enough + self.refresh / 2), self.refresh / 8);
        } else if room < furthest && matches!(self.phase, Phase::Resting(_)) {
            self.enough = (self.enough + self.resolution() / 2).min(furthest).max(self.enough);
            self.phase = Phase::Resting(0);
        }
    }

    fn widen(&mut self, too_little: Span, step: Span) {
        self.too_little = too_little;
        self.enough = too_little + step;
        self.phase = Phase::Widening((step * 2).min(self.refresh / 2));
    }

    fn lower_to(&mut self, room: Span) {
        self.enough = self.enough.min(room);
        if self.too_little >= self.enough {
            self.too_little = Span::ZERO;
            self.phase = Phase::Narrowing;
        }
    }

    fn resolution(&self) -> Span {
        RESOLUTION.min(self.refresh / 8)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_overruns_in_a_row_do_not_move_the_deadline() {
        let (refresh, room) = (Span::from_hz(60.0), Span::from_millis(12));
        let mut deadline = HiddenDeadline::new(refresh);
        let before = deadline.overhead();
        for _ in 0..2 {
            deadline.observe(room + refresh, None);
            deadline.observe_replaced(room + refresh, None);
            deadline.observe(room, None);
        }
        assert_eq!(deadline.overhead(), before);
    }

    /// After the search, under a compositor that needs 7 ms.
    fn settled(refresh: Span) -> HiddenDeadline {
        let mut deadline = HiddenDeadline::new(refresh);
        while let Some(room) = deadline.probe(MissBudget::default()) {
            let took = if room < Span::from_millis(7) { room + refresh } else { room };
            deadline.observe(took, Some(room));
        }
        deadline
    }

    #[test]
    fn single_misses_move_it_only_as_far_as_a_timer_wanders() {
        let (refresh, ample) = (Span::from_hz(60.0), Span::from_millis(14));
        let mut deadline = settled(refresh);
        let (before, limit) = (deadline.enough, deadline.too_little + RESOLUTION * WANDER);
        let mut miss_with = |room: Option<Span>| {
            deadline.observe(room.unwrap_or(deadline.enough) + refresh, None);
            (0..3).for_each(|_| deadline.observe(deadline.enough, None));
            deadline.enough
        };
        assert_eq!(miss_with(Some(ample)), before);
        assert_eq!(miss_with(None), before + RESOLUTION / 2);
        assert_eq!([(); 10].map(|()| miss_with(None))[9], limit);
    }

    #[test]
    fn one_lucky_frame_moves_it_only_if_it_was_far_quicker() {
        let mut deadline = settled(Span::from_hz(60.0));
        let before = deadline.enough;
        deadline.observe(before - RESOLUTION * 2, None);
        assert_eq!(deadline.enough, before);
        deadline.observe(before - RESOLUTION * 5, None);
        assert_eq!(deadline.enough, before - RESOLUTION * 2);
    }
}
