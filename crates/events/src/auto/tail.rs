//! How often frames overrun their forecasts by how much, and what margin that calls for.

/// Overruns are counted in bins that each begin 2^(1/8) times further out.
const BINS: usize = 112;
const BINS_PER_OCTAVE: f64 = 8.0;
/// The least margin, in spreads.
const LEAST: f64 = 0.5;
/// Each overrun also stands for larger ones that have not been seen yet: this share of it passes
/// on from each bin to the next.
const SMEAR: f64 = 0.5;
/// Overruns as common as this are known well, and the belief about rarer ones is built on them.
const COMMON: f64 = 0.025;
/// Where those are assumed to lie at first, and how many frames of evidence that is worth.
const FIRST_COMMON: f64 = 2.8;
const FIRST_FRAMES: f64 = 100.0;
/// The belief: from there on, overruns grow rarer with this power of their size.
const BELIEF_POWER: f64 = 2.7;
/// How many frames of evidence the belief is worth.
const BELIEF_FRAMES: f64 = 1400.0;
/// The power that the price of a repeat assumes. See [`Tail::choose`].
const PRICE_POWER: f64 = 3.0;
/// A margin is ruled out if, used all along, it would have overspent by more than so many repeats.
const BAD_LUCK: f64 = 2.0;
/// Evidence fades over the time that the budget takes to allow this many repeats.
const MEMORY: f64 = 20.0;

/// Overruns are in spreads, so that calm and rough spells share their evidence.
#[derive(Debug)]
pub(super) struct Tail {
    overruns: [f64; BINS],
    /// The most repeats that one run has had beyond its first. They are one stroke of bad luck.
    knock_on: f64,
    frames: f64,
    fresh_frames: f64,
    margin: f64,
}

fn end_of(bin: usize) -> f64 {
    LEAST * ((bin + 1) as f64 / BINS_PER_OCTAVE).exp2()
}

impl Default for Tail {
    fn default() -> Self {
        Self {
            overruns: [0.0; BINS],
            knock_on: 0.0,
            frames: 0.0,
            fresh_frames: 0.0,
            margin: 3.0 * FIRST_COMMON,
        }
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

    /// The overrun that [`COMMON`] of the frames exceed.
    fn common(&self) -> f64 {
        let mut left = COMMON * self.frames;
        let bin = self.overruns.iter().rposition(|count| {
            left -= count;
            left < 0.0
        });
        let seen = bin.map_or(LEAST, |bin| end_of(bin.saturating_sub(1)).midpoint(end_of(bin)));
        (seen * self.frames + FIRST_COMMON * FIRST_FRAMES) / (self.frames + FIRST_FRAMES)
    }

    /// Chooses the margin that minimises its logarithm plus the price of the repeats that it leaves.
    ///
    /// Where the tail falls with [`PRICE_POWER`], that leaves `risk` repeats a frame, as a quantile
    /// would. Unlike a quantile, it passes over a few spikes that are far too dear to cover.
    pub fn choose(&mut self, risk: f64, budget: f64) {
        let fresh = std::mem::take(&mut self.fresh_frames);
        let kept = 1.0 / (1.0 + fresh * budget / MEMORY);
        self.frames = (self.frames + fresh) * kept;
        for count in self.overruns.iter_mut().chain([&mut self.knock_on]) {
            // Left to fade for ever it would turn subnormal, and slow the arithmetic.
            *count = if *count > 1e-6 { *count * kept } else { 0.0 };
        }

        let price = 1.0 / (PRICE_POWER * risk * (self.frames + BELIEF_FRAMES));
        let affordable = budget * self.frames + BAD_LUCK + self.knock_on;
        let mut beyond: f64 = self.overruns.iter().sum();
        let (mut passed_on, mut best) = (0.0, (f64::INFINITY, BINS - 1));
        let mut believed = BELIEF_FRAMES * COMMON * (self.common() / LEAST).powf(BELIEF_POWER);
        let fall = (-BELIEF_POWER / BINS_PER_OCTAVE).exp2();
        for (bin, count) in self.overruns.iter().enumerate() {
            believed *= fall;
            beyond -= count;
            passed_on = (passed_on + count) * SMEAR;
            let repeats = beyond + passed_on + believed;
            let cost = bin as f64 * (std::f64::consts::LN_2 / BINS_PER_OCTAVE) + price * repeats;
            if cost < best.0 && beyond <= affordable {
                best = (cost, bin);
            }
        }
        self.margin = end_of(best.1);
    }
}
