//! How long before the deadline an event must come, for two stages in a row to end in time.
//!
//! Queueing is worked out as if every frame had the same lead. Measuring it would not do: a frame
//! that starts sooner queues for longer, which would call for starting sooner still.

use super::tail::Tail;
use crate::Time;

const FAST_RATE: f64 = 0.08;
const SLOW_RATE: f64 = 0.005;
/// The share of the spread that follows the fast mean. The rest keeps a calm spell from being
/// trusted too far, since spikes do not shrink with the noise.
const FAST_SHARE: f64 = 0.5;
/// An error of more than this many spreads moves the spread no further, and raises the alarm.
const CLIP: f64 = 4.0;
const ALARM_GAIN: f64 = 1.0;
const ALARM_DECAY: f64 = 0.5;
const LEAST_SPREAD: f64 = 0.01;

/// The times of two stages, in milliseconds.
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
    /// Whether the next frame's first stage had to wait for this one's.
    pub serial: bool,
}

/// In milliseconds.
#[derive(Clone, Copy, Debug)]
pub(super) struct Room {
    pub interval: f64,
    /// From the earliest origin to the deadline.
    pub most: f64,
}

#[derive(Clone, Copy, Debug, Default)]
struct Estimate {
    since: Time,
    mean: f64,
    alarm: f64,
    spread: f64,
}

/// Frames that each queue behind the one before. Only the first one's lead can save them.
#[derive(Clone, Copy, Debug, Default)]
struct Run {
    first: Estimate,
    worst: f64,
    /// Time that no lead would have had room for.
    lost: f64,
}

#[derive(Debug, Default)]
pub(super) struct Demand {
    /// Newest first. With several frames in flight, a frame starts on an older one.
    estimates: [Estimate; 4],
    /// How long after its event the next frame will find each stage free.
    backlog: Stages,
    run: Option<Run>,
    fast_spread: f64,
    slow_spread: f64,
    seen: f64,
    expected: f64,
    pub tail: Tail,
}

impl Demand {
    /// The time to allow the next frame, with so many times the margin.
    pub fn with_margins(&self, margins: f64) -> f64 {
        self.expected + margins * self.tail.margin() * self.estimates[0].spread
    }

    /// Whether frames have been too slow for any lead to matter.
    pub fn is_swamped(&self, room: Room) -> bool {
        self.run.is_some_and(|run| run.lost > room.most)
    }

    pub fn observe(&mut self, passage: Passage, next: Stages, room: Room) {
        let known = self.estimates.iter().find(|estimate| estimate.since <= passage.began);
        let used = *known.unwrap_or(&self.estimates[0]);
        let took = passage.took.first + passage.took.second;
        let mut alarm = 0.0;
        if self.seen == 0.0 {
            (self.fast_spread, self.slow_spread) = (took / 16.0, took / 16.0);
        } else {
            self.follow_queue(passage, used, room);
            let (error, clip) = (took - used.mean, CLIP * used.spread);
            let (size, even_rate) = (error.abs().min(clip), (self.seen + 1.0).recip());
            self.fast_spread += (size - self.fast_spread) * FAST_RATE.max(even_rate);
            self.slow_spread += (size - self.slow_spread) * SLOW_RATE.max(even_rate);
            let unforeseen = took - next.first - next.second;
            alarm = if error > clip { unforeseen * ALARM_GAIN } else { 0.0 };
            alarm = alarm.max(self.estimates[0].alarm * ALARM_DECAY).min(room.most);
        }
        self.seen += 1.0;
        let spread = FAST_SHARE * self.fast_spread + (1.0 - FAST_SHARE) * self.slow_spread;
        self.estimates.copy_within(..3, 1);
        self.estimates[0] = Estimate {
            since: passage.ended,
            mean: next.first + next.second,
            alarm,
            spread: spread.max(LEAST_SPREAD),
        };
        self.expected = self.end_of(next) + alarm;
    }

    /// When a frame with these times would be ready, counted from its event.
    fn end_of(&self, stages: Stages) -> f64 {
        (self.backlog.first + stages.first).max(self.backlog.second) + stages.second
    }

    fn follow_queue(&mut self, passage: Passage, used: Estimate, room: Room) {
        let end = self.end_of(passage.took);
        let first_end = if passage.serial { self.backlog.first + passage.took.first } else { 0.0 };
        let left = |end: f64| (end.min(room.most) - room.interval).max(0.0);
        self.backlog = Stages { first: left(first_end), second: left(end) };

        let run = self.run.get_or_insert(Run { first: used, ..Run::default() });
        run.worst = run.worst.max(end + run.lost);
        run.lost += (end - room.most).max(0.0);
        self.tail.count_frame();
        if self.backlog.first > 0.0 || self.backlog.second > passage.took.first {
            return;
        }
        let swamped = self.is_swamped(room);
        let Some(Run { first, mut worst, .. }) = self.run.take().filter(|_| !swamped) else {
            return;
        };
        // Each interval by which the worst frame is late is one repeat.
        while worst > first.mean + first.alarm {
            if worst <= room.most {
                self.tail.count_overrun((worst - first.mean - first.alarm) / first.spread);
            }
            worst -= room.interval;
        }
    }
}
