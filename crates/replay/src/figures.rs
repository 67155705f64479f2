//! What a replay adds up to.

use vline::{FrameRecord, Span};

/// The figures leave out this many frames at the start, unless there are no others.
pub const WARM_UP_FRAMES: u64 = 120;

/// How well a policy paced a load. A latency means nothing without its repeats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Figures {
    /// How many frames they cover.
    pub frames: u64,
    /// How many frames came before those.
    pub left_out: u64,
    /// Intervals that showed no new frame, whatever the reason.
    pub repeats: u64,
    /// The mean time from wake to screen.
    pub latency: Span,
    /// The part of the latency that a policy which knew the future would save.
    pub wasted: Span,
    /// The mean time from the latch to the screen. With no latch it is the latency.
    pub input_age: Span,
}

impl Figures {
    /// The share of intervals that showed no new frame.
    pub fn repeat_percent(&self) -> f64 {
        100.0 * self.repeats as f64 / (self.frames + self.repeats).max(1) as f64
    }
}

/// The sums from which the figures come.
#[derive(Debug, Default)]
pub(crate) struct Tally {
    warm_up: Sums,
    rest: Sums,
}

#[derive(Debug, Default)]
struct Sums {
    frames: u64,
    repeats: u64,
    latency: Span,
    wasted: Span,
    input_age: Span,
}

impl Tally {
    /// Adds a frame that could not have reached the screen in less than `least`.
    pub fn add(&mut self, record: &FrameRecord, least: Span) {
        let (Some(shown), Some(input_age)) = (record.shown(), record.input_age()) else { return };
        let warm = record.token.serial() > WARM_UP_FRAMES;
        let sums = if warm { &mut self.rest } else { &mut self.warm_up };
        sums.frames += 1;
        sums.repeats += u64::from(shown.repeats);
        sums.latency += shown.at - record.woke;
        sums.wasted += shown.at - record.woke - least;
        sums.input_age += input_age;
    }

    pub fn figures(&self) -> Figures {
        let (sums, left_out) = match self.rest.frames {
            0 => (&self.warm_up, 0),
            _ => (&self.rest, self.warm_up.frames),
        };
        let mean = |sum: Span| sum / sums.frames.max(1).cast_signed();
        Figures {
            frames: sums.frames,
            left_out,
            repeats: sums.repeats,
            latency: mean(sums.latency),
            wasted: mean(sums.wasted),
            input_age: mean(sums.input_age),
        }
    }
}
