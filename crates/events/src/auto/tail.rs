//! How often frames overrun their forecasts by how much, and what margin that calls for.
//!
//! A budget is about overruns too rare to have been seen yet. So those that have been are pooled
//! with a belief, which extends the common overruns into a heavy tail.
//!
//! Overruns and margins are in spreads, so that calm and rough spells share their evidence.

use std::f64::consts::LN_2;

use super::fade;

/// Overruns are counted in bins, each of which begins a fixed factor further out.
const BINS: usize = 144;
const BINS_PER_OCTAVE: f64 = 10.0;
/// Where the first one begins.
const LEAST: f64 = 0.5;
/// The few largest overruns also stand for larger ones: so many, of which this share passes on
/// from a bin to the next.
const SMEARED: f64 = 2.0;
const SMEAR: f64 = 0.55;
/// The belief is fitted to the overruns that these shares of the frames exceed.
const FITTED_SHARES: [f64; 2] = [0.1, 0.01];
/// Where those are assumed to lie at first, and how many frames of evidence that is worth.
const FIRST_OVERRUNS: [f64; 2] = [3.0, 4.5];
const FIRST_FRAMES: f64 = 70.0;
/// The believed tail's reach, in the gap between the two and in the rarer one itself.
const REACH: [f64; 2] = [1.5, 0.25];
/// How many frames of evidence the belief is worth.
const BELIEF_FRAMES: f64 = 5000.0;
/// The power that the price of a repeat assumes. See [`Tail::choose`].
const PRICE_POWER: f64 = 3.0;
/// The share of a late frame's wait that counts against a margin. The belief overstates repeats.
const WAITING: f64 = 0.5;
/// A margin is ruled out if, used all along, it would have overspent by more than so many repeats.
/// They shrink with the risk, so a spike that keeps coming back is soon covered at any price.
const BAD_LUCK: f64 = 5.0;
/// Evidence fades over the time that the budget takes to allow this many repeats.
const MEMORY: f64 = 30.0;

/// What a margin is chosen for.
#[derive(Clone, Copy, Debug)]
pub(super) struct Terms {
    /// Repeats per frame to aim for now, and to keep within over time.
    pub risk: f64,
    pub budget: f64,
}

#[derive(Debug)]
pub(super) struct Tail {
    overruns: [f64; BINS],
    /// The most repeats that one run has had beyond its first. They are one stroke of bad luck.
    knock_on: f64,
    frames: f64,
    /// Frames since the evidence last faded.
    fresh_frames: f64,
    margin: f64,
}

/// Where a bin, or a fraction of one, begins.
fn start_of(bin: f64) -> f64 {
    LEAST * (bin / BINS_PER_OCTAVE).exp2()
}

impl Default for Tail {
    fn default() -> Self {
        let [knock_on, frames, fresh_frames] = [0.0; _];
        let margin = 3.0 * FIRST_OVERRUNS[1];
        Self { overruns: [0.0; BINS], knock_on, frames, fresh_frames, margin }
    }
}

impl Tail {
    pub fn margin(&self) -> f64 {
        self.margin
    }

    pub fn count_frame(&mut self) {
        self.fresh_frames += 1.0;
    }

    /// Notes the repeats of one run of frames, each as the least margin that would avoid it.
    pub fn count_run(&mut self, overruns: impl Iterator<Item = f64>) {
        for (earlier, overrun) in (0..).zip(overruns.filter(|&overrun| overrun > LEAST)) {
            self.knock_on = self.knock_on.max(f64::from(earlier));
            let bin = ((overrun / LEAST).log2() * BINS_PER_OCTAVE) as usize;
            self.overruns[bin.min(BINS - 1)] += 1.0;
        }
    }

    /// Chooses the margin that minimises its logarithm plus the price of the repeats that it leaves.
    ///
    /// Where the tail falls with [`PRICE_POWER`], that leaves the risk asked for, as a quantile
    /// would. Unlike a quantile, it passes over a few spikes that are far too dear to cover. A late
    /// frame also waits `interval` longer, so repeats that would buy no latency are left unspent.
    pub fn choose(&mut self, Terms { risk, budget }: Terms, interval: f64) {
        self.forget(budget);
        let mut beyond: f64 = self.overruns.iter().sum();
        let believed = self.belief(beyond);
        let (price, per_frame) =
            ((PRICE_POWER * risk).recip(), (self.frames + BELIEF_FRAMES).recip());
        let affordable = budget * self.frames + BAD_LUCK * risk / budget + self.knock_on;
        let (mut margin, mut passed_on, mut least_cost) = (LEAST, 0.0, f64::INFINITY);
        for (bin, count) in (0..).zip(&self.overruns) {
            let logarithm = f64::from(bin) * (LN_2 / BINS_PER_OCTAVE);
            if logarithm > least_cost {
                break;
            }
            margin *= BINS_PER_OCTAVE.recip().exp2();
            beyond -= count;
            passed_on = (passed_on + count).min(SMEARED) * SMEAR;
            let repeats = (beyond + passed_on + BELIEF_FRAMES * believed(margin)) * per_frame;
            let cost = logarithm + repeats * (price + WAITING * interval / margin);
            if cost < least_cost && beyond <= affordable {
                (least_cost, self.margin) = (cost, margin);
            }
        }
    }

    fn forget(&mut self, budget: f64) {
        let fresh = std::mem::take(&mut self.fresh_frames);
        let kept = (1.0 + fresh * budget / MEMORY).recip();
        self.frames = (self.frames + fresh) * kept;
        self.knock_on = fade(self.knock_on, kept);
        self.overruns.iter_mut().for_each(|count| *count = fade(*count, kept));
    }

    /// The share of frames believed to overrun a margin: a generalised Pareto tail of shape 1/4.
    /// Its reach comes from a gap, so that noise which is wide but bounded is not feared.
    fn belief(&self, total: f64) -> impl Fn(f64) -> f64 + use<> {
        let [common, rare] = [0, 1].map(|which| {
            let seen = self.with_below(total - FITTED_SHARES[which] * self.frames);
            let trust = self.frames / (self.frames + FIRST_FRAMES);
            FIRST_OVERRUNS[which] + (seen - FIRST_OVERRUNS[which]) * trust
        });
        let reach = REACH[0] * (rare - common) + REACH[1] * rare;
        move |margin| {
            let share = FITTED_SHARES[1] * (reach / (reach + margin - rare).max(0.0)).powi(4);
            share.min(1.0)
        }
    }

    /// The overrun that has so many smaller ones.
    fn with_below(&self, mut smaller: f64) -> f64 {
        for (bin, &count) in (0..).zip(&self.overruns) {
            if smaller <= count {
                let within = if smaller > 0.0 { smaller / count } else { 0.0 };
                return start_of(f64::from(bin) + within);
            }
            smaller -= count;
        }
        start_of(BINS as f64)
    }
}
