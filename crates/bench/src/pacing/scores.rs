//! What one load gives vline and its rivals at one budget.

use anyhow::Result;
use vline::MissBudget;
use vline_replay::Figures;

use super::baselines::Baseline;
use super::loads::{Load, Pacer};

/// Finds a constant to within 1/1000 of a refresh.
const BISECTIONS: usize = 12;

#[derive(Debug)]
pub(super) struct Scores {
    pub origin: Figures,
    /// None for a load without GPU times, whose input would seem to have no age.
    pub latch: Option<Figures>,
    pub unpaced: Figures,
    /// The quickest baseline that holds the budget as shipped, or else the one nearest to it.
    pub shipped: Figures,
    /// The quickest baseline, given the constant with which it repeats no more often than vline.
    pub hindsight: Figures,
}

impl Scores {
    pub fn of(load: &Load, budget: MissBudget) -> Result<Self> {
        let origin = load.run(Pacer::Origin(budget))?;
        let latch = load.has_gpu_times().then(|| load.run(Pacer::OriginAndLatch(budget)));
        let (mut shipped, mut tuned) = (Vec::new(), Vec::new());
        for baseline in Baseline::ALL {
            shipped.push(load.run(Pacer::Baseline(baseline, 0.0))?);
            tuned.push(tune(load, baseline, origin.repeats)?);
        }
        let allowed = (budget.percent() / 100.0 * (origin.frames + origin.repeats) as f64) as u64;
        Ok(Self {
            origin,
            latch: latch.transpose()?,
            unpaced: load.run(Pacer::Baseline(Baseline::Unpaced, 0.0))?,
            shipped: quickest(shipped, allowed),
            hindsight: quickest(tuned, origin.repeats),
        })
    }
}

fn quickest(runs: Vec<Figures>, repeats: u64) -> Figures {
    let best = runs.into_iter().min_by_key(|run| (run.repeats.max(repeats), run.latency));
    best.expect("there are baselines")
}

fn tune(load: &Load, baseline: Baseline, repeats: u64) -> Result<Figures> {
    let (mut low, mut high) = (-2.0 * load.refresh_millis(), 2.0 * load.refresh_millis());
    let mut runs = Vec::new();
    for _ in 0..BISECTIONS {
        let added = low.midpoint(high);
        let run = load.run(Pacer::Baseline(baseline, added))?;
        *(if run.repeats > repeats { &mut low } else { &mut high }) = added;
        runs.push(run);
    }
    Ok(quickest(runs, repeats))
}

/// The share of all these runs' intervals that showed no new frame.
pub(super) fn pooled_repeat_percent(runs: &[Figures]) -> f64 {
    let repeats: u64 = runs.iter().map(|run| run.repeats).sum();
    let frames: u64 = runs.iter().map(|run| run.frames).sum();
    100.0 * repeats as f64 / (frames + repeats) as f64
}

/// The geometric mean of one of these runs' times, in milliseconds.
pub(super) fn mean_millis(runs: &[Figures], time: fn(&Figures) -> vline::Span) -> f64 {
    let logarithms = runs.iter().map(|run| time(run).as_millis_f64().ln());
    (logarithms.sum::<f64>() / runs.len() as f64).exp()
}
