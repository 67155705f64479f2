//! `--rate`, `--period` and `--offset`.

use std::{panic, thread};

use anyhow::{Context, Result};
use vline::sim::{Profile, Simulator};
use vline::{Interval, Period, Pipeline, Schedule, Scheduled, Span};

use crate::units;

/// How frames are paced.
#[derive(Clone, Copy, Debug, clap::Args)]
pub struct Pace {
    /// Frames a second [default: one for each refresh]
    #[arg(long, value_name = "HZ", value_parser = units::hertz)]
    rate: Option<f64>,
    /// How many intervals a frame may take, 1 to 7
    #[arg(long, value_name = "P", value_parser = units::period, default_value = "1")]
    pub period: Period,
    /// How far into the period a frame starts. Later means less latency and less time to draw
    #[arg(long, value_name = "MICROSECONDS", value_parser = units::offset_micros, default_value = "0")]
    offset: Span,
}

impl Pace {
    /// Starts a pipeline's origins.
    pub fn apply(&self, pipeline: &Pipeline) -> Result<Scheduled> {
        let interval = self.rate.map_or(Interval::REFRESH, Interval::from_hz);
        pipeline
            .set_frame_interval(interval, self.period)
            .context("--rate does not fit the mode")?;
        pipeline.schedule_frame_event(Schedule::origin(self.offset)).context("--offset is too late")
    }

    /// Fails as [`apply`](Self::apply) would on a display of this rate, by trying a simulated one.
    pub fn check(self, hertz: f64) -> Result<()> {
        let rehearse = move || {
            let simulator = Simulator::new();
            let (display, _) = simulator.display(Profile::ideal().at_hz(hertz));
            self.apply(&Pipeline::new(display)?).map(drop)
        };
        // A simulator puts the thread that makes it on counted time.
        let rehearsal = thread::Builder::new().spawn(rehearse).context("cannot start a thread")?;
        rehearsal.join().unwrap_or_else(|panic| panic::resume_unwind(panic))
    }
}
