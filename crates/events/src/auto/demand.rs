//! How long before the deadline an event must come, for two stages in a row to end in time.
//!
//! Queueing is worked out as if every frame had the same lead. Measuring it would not do: a frame
//! that starts sooner queues for longer, which would call for starting sooner still.
//!
//! All lengths of time are in milliseconds.

use super::fade;
use super::spread::Spread;
use super::tail::{Tail, Terms};
use crate::Time;

/// The error to assume of the first forecast, as a share of it.
const FIRST_ERROR: f64 = 0.08;
/// An error counts towards the spread with at most so many spreads.
const CLIP: f64 = 6.0;
/// A frame that overruns by more than so many spreads may be the first of many. The next frames
/// are allowed the rest of its overrun, which is cheap because it is rare.
const ALARM_AT: f64 = 3.0;
const ALARM_DECAY: f64 = 0.75;

/// The times of two stages.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Stages {
    pub first: f64,
    pub second: f64,
}

/// One frame's passage through the stages.
#[derive(Clone, Copy, Debug)]
pub(super) struct Passage {
    pub began: Time,
    pub ended: Time,
    pub took: Stages,
    /// Whether frames take the first stage one at a time, as they always do the second.
    pub serial: bool,
    /// Whether its forecast had enough to go on for an overrun to say anything of later frames.
    pub typical: bool,
}

/// The time that frames have.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Room {
    pub interval: f64,
    /// From the earliest origin to the deadline.
    pub most: f64,
}

/// What was expected of the frames that began from a certain time on.
#[derive(Clone, Copy, Debug, Default)]
struct Estimate {
    since: Time,
    mean: f64,
    alarm: f64,
    spread: f64,
}

/// Frames that each queue behind the one before. Only the first one's lead can save them.
#[derive(Clone, Copy, Debug)]
struct Run {
    first: Estimate,
    /// The latest that any of them ends, counted from its event.
    worst: f64,
    /// Time that no lead would have had room for.
    lost: f64,
}

#[derive(Debug, Default)]
pub(super) struct Demand {
    /// Newest first. With several frames in flight, a frame starts on an older one.
    estimates: Option<[Estimate; 4]>,
    spread: Spread,
    /// How long after its event the next frame will find each stage free.
    backlog: Stages,
    run: Option<Run>,
    expected: f64,
    tail: Tail,
}

impl Stages {
    fn sum(self) -> f64 {
        self.first + self.second
    }
}

impl Demand {
    /// The time to allow the next frame, with so many times the margin.
    pub fn with_margins(&self, margins: f64) -> f64 {
        let spread = self.estimates.as_ref().map_or(0.0, |[newest, ..]| newest.spread);
        self.expected + margins * self.tail.margin() * spread
    }

    pub fn choose_margin(&mut self, terms: Terms, room: Room) {
        if let Some([newest, ..]) = &self.estimates {
            self.tail.choose(terms, room.interval / newest.spread);
        }
    }

    /// Whether frames are so slow that no lead would matter much.
    pub fn is_swamped(&self, room: Room) -> bool {
        self.run.is_some_and(|run| run.lost > room.most)
    }

    /// Takes in a frame, and the forecast for the next that has come of it.
    pub fn observe(&mut self, passage: Passage, next: Stages, room: Room) {
        let (took, mean) = (passage.took.sum(), next.sum());
        let mut alarm = 0.0;
        match self.estimates {
            None => self.spread.observe(mean * FIRST_ERROR, mean),
            Some(estimates @ [newest, .., oldest]) => {
                let used = estimates.into_iter().find(|estimate| estimate.since <= passage.began);
                let used = used.unwrap_or(oldest);
                self.follow_queue(passage, used, room);
                self.spread.observe((took - used.mean).abs().min(CLIP * used.spread), used.mean);
                let unforeseen = took - mean - ALARM_AT * used.spread;
                alarm = unforeseen.max(fade(newest.alarm, ALARM_DECAY)).min(room.most);
            }
        }
        let newest =
            Estimate { since: passage.ended, mean, alarm, spread: self.spread.around(mean) };
        let [a, b, c, _] = self.estimates.unwrap_or([newest; _]);
        self.estimates = Some([newest, a, b, c]);
        self.expected = self.end_of(next) + alarm;
    }

    /// When a frame with these times would be ready, counted from its event.
    fn end_of(&self, stages: Stages) -> f64 {
        (self.backlog.first + stages.first).max(self.backlog.second) + stages.second
    }

    fn follow_queue(&mut self, passage: Passage, used: Estimate, room: Room) {
        let end = self.end_of(passage.took);
        let first_end = if passage.serial { self.backlog.first + passage.took.first } else { 0.0 };
        let left_over = |end: f64| (end.min(room.most) - room.interval).max(0.0);
        self.backlog = Stages { first: left_over(first_end), second: left_over(end) };

        let run = self.run.get_or_insert(Run { first: used, worst: 0.0, lost: 0.0 });
        run.worst = run.worst.max(end + run.lost);
        run.lost += (end - room.most).max(0.0);
        self.tail.count_frame();
        if self.backlog.first == 0.0 && self.backlog.second <= passage.took.first {
            self.end_run(passage.typical, room);
        }
    }

    /// Each interval by which a run's worst frame is late is one repeat.
    fn end_run(&mut self, typical: bool, room: Room) {
        let counts = typical && !self.is_swamped(room);
        let Some(Run { first, worst, .. }) = self.run.take().filter(|_| counts) else { return };
        let allowed = first.mean + first.alarm;
        let ends = (0..).map(|repeats| worst - f64::from(repeats) * room.interval);
        let avoidable = ends.take_while(|&end| end > allowed).filter(|&end| end <= room.most);
        self.tail.count_run(avoidable.map(|end| (end - allowed) / first.spread));
    }
}
