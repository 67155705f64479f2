//! The loads that policies are compared on, and one policy's run through one of them.

use std::fs::{self, File};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use vline::{MissBudget, Period, Schedule};
use vline_replay::{Capture, Figures, Replay, Work};

use super::baselines::Baseline;
use super::synthetic::{KINDS, Shape};

/// A shorter capture cannot tell 0.2 % of repeats from none.
const LEAST_FRAMES: usize = 1000;
const DEFAULT_HERTZ: f64 = 60.0;

/// Loads whose figures are added up together.
#[derive(Debug)]
pub struct Set {
    pub(super) title: &'static str,
    pub(super) loads: Vec<Load>,
}

#[derive(Debug)]
pub(super) struct Load {
    /// Loads of one name share a row.
    pub name: String,
    pub hertz: f64,
    frames: Vec<Work>,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Pacer {
    Origin(MissBudget),
    OriginAndLatch(MissBudget),
    /// With so many milliseconds added to its lead.
    Baseline(Baseline, f64),
}

impl Set {
    /// New draws of shapes that the controller's constants were fitted to.
    pub fn familiar() -> Self {
        Self::synthetic("Synthetic loads of shapes that were tuned on", &Shape::TUNED, 200..201)
    }

    /// Synthetic loads of other shapes.
    pub fn held_out() -> Self {
        Self::synthetic("Synthetic loads that were held out", &Shape::HELD_OUT, 200..204)
    }

    fn synthetic(title: &'static str, shapes: &[Shape], seeds: std::ops::Range<u64>) -> Self {
        let mut loads = Vec::new();
        for kind in KINDS {
            for (&shape, seed) in shapes.iter().flat_map(|s| seeds.clone().map(move |n| (s, n))) {
                let frames = kind.draw(shape, seed).into_iter();
                let frames = frames.map(|(cpu, gpu)| Work::from_millis(cpu, gpu)).collect();
                loads.push(Load { name: kind.name.into(), hertz: kind.hertz, frames });
            }
        }
        Self { title, loads }
    }

    /// The captures in a folder. `rates` is a list such as `siege=40,siege=30,re2=144`. Those that
    /// it does not name run at 60 Hz.
    pub fn captures(folder: &Path, rates: &str) -> Result<Self> {
        let entries = fs::read_dir(folder).with_context(|| folder.display().to_string())?;
        let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
        paths.retain(|path| path.extension().is_some_and(|end| end.eq_ignore_ascii_case("csv")));
        paths.sort();
        let mut loads = Vec::new();
        for path in paths {
            let stem = path.file_stem().unwrap_or_default().to_string_lossy();
            let capture = Capture::read(File::open(&path)?, None)
                .with_context(|| path.display().to_string())?;
            let frames: Vec<_> = capture.frames().collect();
            if frames.len() < LEAST_FRAMES {
                println!("{stem} is left out: it has only {} frames.", frames.len());
                continue;
            }
            let note = if capture.without_gpu_time > 0 { ", no GPU times" } else { "" };
            for hertz in rates_of(&stem, rates).with_context(|| format!("the rate of {stem}"))? {
                let name = format!("{stem}, {hertz} Hz{note}");
                loads.push(Load { name, hertz, frames: frames.clone() });
            }
        }
        ensure!(!loads.is_empty(), "{} has no capture that is long enough", folder.display());
        Ok(Self { title: "Captures", loads })
    }
}

fn rates_of(name: &str, list: &str) -> Result<Vec<f64>> {
    let named = list.split(',').filter_map(|entry| entry.strip_prefix(name)?.strip_prefix('='));
    let rates: Vec<_> = named.map(str::parse).collect::<Result<_, _>>()?;
    Ok(if rates.is_empty() { vec![DEFAULT_HERTZ] } else { rates })
}

impl Load {
    pub fn refresh_millis(&self) -> f64 {
        1000.0 / self.hertz
    }

    /// Whether a latch has anything to come before.
    pub fn has_gpu_times(&self) -> bool {
        self.frames.iter().any(|work| work.gpu > vline::Span::ZERO)
    }

    pub fn run(&self, pacer: Pacer) -> Result<Figures> {
        let replay = Replay::new(self.hertz, Period::THREE)?;
        let pipeline = replay.pipeline();
        match pacer {
            Pacer::Origin(budget) | Pacer::OriginAndLatch(budget) => {
                pipeline.set_miss_budget(budget)
            }
            Pacer::Baseline(peer, added) => pipeline.set_policy(peer.policy(self.hertz, added)),
        }
        pipeline.schedule_frame_event(Schedule::origin_auto())?;
        if let Pacer::OriginAndLatch(_) = pacer {
            pipeline.schedule_frame_event(Schedule::latch_auto())?;
        }
        Ok(replay.run(self.frames.iter().copied())?)
    }
}
