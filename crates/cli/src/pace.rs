//! `--rate`, `--period`, `--offset`, `--miss-budget` and `--latch`.

use std::{fmt, panic, thread};

use anyhow::{Context, Result};
use vline::sim::{Profile, Simulator};
use vline::{EventType, Interval, MissBudget, Period, Pipeline, Placement, Schedule, Scheduled};

use crate::units;

/// How frames are paced.
#[derive(Clone, Copy, Debug, clap::Args)]
pub struct Pace {
    /// Frames a second [default: one for each refresh]
    #[arg(long, value_name = "HZ", value_parser = units::hertz)]
    rate: Option<f64>,
    #[command(flatten)]
    pub events: Events,
}

/// Where a frame's origin and latch fall.
#[derive(Clone, Copy, Debug, clap::Args)]
pub struct Events {
    /// How far into the period a frame starts. auto is as late as the miss budget allows
    #[arg(long, value_name = "auto|MICROSECONDS", value_parser = units::offset, default_value = "auto")]
    offset: Placement,
    /// How many intervals a frame may take, 1 to 7 [default: 3 with --offset auto, or else 1]
    #[arg(long, value_name = "P", value_parser = units::period)]
    period: Option<Period>,
    /// The share of intervals that the automatic origin and the latch may let repeat [default: 0.2]
    #[arg(long, value_name = "PERCENT", value_parser = units::miss_budget)]
    miss_budget: Option<MissBudget>,
    /// Wait for an automatic latch after the CPU's work, as a renderer does to sample input again
    #[arg(long)]
    pub latch: bool,
}

impl Events {
    pub fn is_automatic(&self) -> bool {
        self.offset == Placement::Auto
    }

    pub fn period(&self) -> Period {
        self.period.unwrap_or(if self.is_automatic() { Period::THREE } else { Period::ONE })
    }

    /// Starts the events of a pipeline that has its interval, and tells where the origin falls.
    pub fn schedule(&self, pipeline: &Pipeline) -> Result<Scheduled> {
        pipeline.set_miss_budget(self.miss_budget.unwrap_or_default());
        if self.latch {
            pipeline.schedule_frame_event(Schedule::latch_auto())?;
        }
        let origin = Schedule::new(EventType::Origin, self.offset);
        pipeline.schedule_frame_event(origin).context("--offset is too late")
    }
}

impl fmt::Display for Events {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.offset {
            Placement::Offset(offset) => write!(f, "offset {offset}")?,
            _ => f.write_str("automatic origin")?,
        }
        if self.latch {
            f.write_str(", automatic latch")?;
        }
        if self.latch || self.is_automatic() {
            write!(f, ", miss budget {} %", self.miss_budget.unwrap_or_default().percent())?;
        }
        Ok(())
    }
}

impl Pace {
    /// Starts a pipeline's origins.
    pub fn apply(&self, pipeline: &Pipeline) -> Result<Scheduled> {
        let interval = self.rate.map_or(Interval::REFRESH, Interval::from_hz);
        pipeline
            .set_frame_interval(interval, self.events.period())
            .context("--rate does not fit the mode")?;
        self.events.schedule(pipeline)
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
