//! A game to pace, and what became of its frames.

use std::ops::Deref;

use fastrand::Rng;
use vline::{FrameRecord, Interval, Period, Schedule, Span, Token};
use vline_tests::{Profile, Rig, World, ms};

/// Frames before the lead has come down from the longest.
pub const WARM_UP: usize = 120;
pub const BUDGET: f64 = 0.2;

pub struct Game {
    pub rig: Rig,
    pub latches: bool,
    /// How much of the CPU's work follows the submission of the GPU's.
    pub overlap: Span,
}

impl Game {
    pub fn on(rig: Rig, interval: Interval, period: Period) -> Self {
        rig.set_frame_interval(interval, period).unwrap();
        rig.schedule_frame_event(Schedule::origin_auto()).unwrap();
        Self { rig, latches: false, overlap: Span::ZERO }
    }

    pub fn at_hz(hz: f64) -> Self {
        Self::on(Rig::simulated(Profile::ideal().at_hz(hz)), Interval::REFRESH, Period::THREE)
    }

    pub fn at_60(rig: Rig) -> Self {
        Self::on(rig, Interval::HZ_60, Period::THREE)
    }

    /// An ideal display at 60 Hz with the origin at the start of the period.
    pub fn fixed(period: u32) -> Self {
        let rig = Rig::simulated(Profile::ideal());
        rig.start(period, Span::ZERO);
        Self { rig, latches: false, overlap: Span::ZERO }
    }

    pub fn with_latch(self, latch: Schedule<'_>) -> Self {
        self.schedule_frame_event(latch).unwrap();
        Self { latches: true, ..self }
    }

    /// Plays frames of so many CPU and GPU milliseconds.
    pub fn play(&self, frames: impl IntoIterator<Item = (f64, f64)>) -> Vec<FrameRecord> {
        let (mut records, mut tokens) = (Vec::new(), std::collections::VecDeque::new());
        for (cpu, gpu) in frames {
            tokens.push_back(self.frame(ms(cpu), ms(gpu)));
            if tokens.len() > 16 {
                records.extend(tokens.pop_front().map(|token| self.record(token)));
            }
        }
        records.extend(self.records(tokens));
        records
    }

    fn frame(&self, cpu: Span, gpu: Span) -> Token {
        let frame = self.wait_origin().unwrap();
        let token = frame.token();
        self.sleep(cpu - self.overlap);
        if self.latches {
            self.wait_latch(&frame).unwrap();
        }
        // The guest has no GPU, so the CPU does its work.
        let World::Simulated(simulator) = &self.world else {
            self.sleep(gpu);
            return self.show(frame);
        };
        let fence = simulator.gpu(gpu);
        self.sleep(self.overlap);
        self.present(frame, &[self.plane().fence(fence)]).unwrap();
        token
    }
}

impl Deref for Game {
    type Target = Rig;

    fn deref(&self) -> &Rig {
        &self.rig
    }
}

/// Frames of this mean CPU and GPU time, each evenly spread over ± `noise` ms.
pub fn noisy(count: usize, (cpu, gpu): (f64, f64), noise: f64) -> impl Iterator<Item = (f64, f64)> {
    let mut rng = Rng::with_seed(1);
    let mut near = move |mean: f64| mean + noise.min(mean) * (2.0 * rng.f64() - 1.0);
    (0..count).map(move |_| (near(cpu), near(gpu)))
}

pub fn repeats(records: &[FrameRecord]) -> u32 {
    records
        .iter()
        .map(|record| record.shown().unwrap_or_else(|| panic!("{record:?}")).repeats)
        .sum()
}

pub fn repeat_percent(records: &[FrameRecord]) -> f64 {
    let repeats = f64::from(repeats(records));
    100.0 * repeats / (records.len() as f64 + repeats)
}

pub fn lead(record: &FrameRecord) -> Span {
    record.target - record.origin.unwrap().due
}

/// The longest lead less the shortest.
pub fn swing(records: &[FrameRecord]) -> Span {
    records.iter().map(lead).max().unwrap() - records.iter().map(lead).min().unwrap()
}

pub fn mean(records: &[FrameRecord], of: fn(&FrameRecord) -> Option<Span>) -> Span {
    records.iter().map(|record| of(record).unwrap()).sum::<Span>() / records.len() as i64
}

/// Asserts that after the warm-up the default budget was held, at a mean latency under `most`.
#[track_caller]
pub fn assert_paced(records: &[FrameRecord], most: Span) {
    let records = &records[WARM_UP..];
    let (percent, latency) = (repeat_percent(records), mean(records, FrameRecord::latency));
    assert!(percent <= BUDGET && latency < most, "{percent} % repeats at {latency}, not {most}");
}
