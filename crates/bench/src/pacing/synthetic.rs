//! Synthetic loads: the kinds of game that captures show, each drawn in several shapes.

use fastrand::Rng;

/// A stage's median, 99th percentile and maximum, in milliseconds.
type Quantiles = [f64; 3];

/// The statistics of one kind of game.
#[derive(Clone, Copy, Debug)]
pub struct Kind {
    /// What the tables call it.
    pub name: &'static str,
    /// The refresh rate to replay it at.
    pub hertz: f64,
    frames: usize,
    cpu: Quantiles,
    gpu: Quantiles,
    /// The share of the variance that carries over from one frame to the next.
    persistence: f64,
    /// The longest frame is among the first.
    starts_with_spike: bool,
}

const CHANGING: Kind = Kind {
    name: "changing, 60 Hz",
    hertz: 60.0,
    frames: 6000,
    cpu: [4.7, 13.0, 24.0],
    gpu: [6.3, 14.0, 18.0],
    persistence: 0.75,
    starts_with_spike: false,
};

/// Every kind.
pub const KINDS: [Kind; 5] = [
    Kind {
        name: "light and steady",
        hertz: 144.0,
        frames: 1900,
        cpu: [2.3, 3.1, 7.4],
        gpu: [2.6, 2.8, 2.9],
        persistence: 0.5,
        starts_with_spike: true,
    },
    Kind {
        name: "rare CPU spikes",
        cpu: [5.9, 8.6, 41.0],
        gpu: [3.5, 4.4, 5.5],
        persistence: 0.75,
        ..CHANGING
    },
    CHANGING,
    Kind { name: "changing, 50 Hz", hertz: 50.0, frames: 4000, ..CHANGING },
    Kind {
        name: "slow ramp",
        hertz: 30.0,
        frames: 2000,
        cpu: [15.0, 32.0, 37.0],
        gpu: [11.0, 18.0, 18.3],
        persistence: 0.99,
        starts_with_spike: false,
    },
];

/// What a kind's statistics leave open.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// Noise with a power-law tail.
    HeavyTail,
    /// Normal noise, and spikes whose size owes nothing to the load.
    Spikes,
    /// Calm spells and rough ones.
    Bursts,
    /// A level and a noise that jump from scene to scene.
    Scenes,
    /// Work that recurs on a timer, as streaming and garbage collection do.
    Periodic,
    /// One-sided noise whose size wanders, on a load that builds up and falls away.
    Swells,
}

impl Shape {
    /// Shapes that were among those that the controller's constants were fitted to.
    pub const TUNED: [Self; 4] = [Self::HeavyTail, Self::Spikes, Self::Bursts, Self::Scenes];
    /// The shapes that played no part in that.
    pub const HELD_OUT: [Self; 2] = [Self::Periodic, Self::Swells];

    fn level(self, rng: &mut Rng, kind: &Kind) -> Vec<f64> {
        let ramps = kind.persistence > 0.9;
        let (mut slow, mut quick, mut scene) = (normal(rng), 0.0, normal(rng));
        let (turns, phase) = (0.5 + rng.f64(), rng.f64());
        let level = |frame| {
            wander(&mut slow, 0.997, rng);
            wander(&mut quick, 0.85, rng);
            let progress = frame as f64 / kind.frames as f64;
            if rng.f64() < if ramps { 0.001 } else { 0.003 } {
                scene = normal(rng);
            }
            let shaped = match self {
                Self::Scenes => scene + 0.4 * slow,
                Self::Swells if !ramps => {
                    3.0 * (progress * 9.0 * turns + phase).fract() + 0.5 * slow
                }
                _ => slow + 0.4 * quick,
            };
            let ramp = (std::f64::consts::PI * (progress * turns + phase)).cos();
            if ramps { ramp + 0.1 * shaped } else { shaped }
        };
        standardised((0..kind.frames).map(level).collect())
    }

    fn noise(self, rng: &mut Rng, frames: usize) -> Vec<f64> {
        let (mut roughness, mut rough, every) = (0.0_f64, false, rng.usize(20..200));
        let spike_rate = 0.002 + 0.01 * rng.f64();
        let noise = |frame| match self {
            Self::HeavyTail => {
                let value = normal(rng) / ((exponential(rng) + exponential(rng)) / 2.0).sqrt();
                if value < 0.0 { value / 2.0 } else { value }
            }
            Self::Spikes if rng.f64() < spike_rate => 3.0 * (exponential(rng) / 2.0).exp(),
            Self::Spikes => normal(rng),
            Self::Bursts => {
                rough ^= rng.f64() < if rough { 0.08 } else { 0.004 };
                normal(rng) + if rough { 3.0 * exponential(rng) } else { 0.0 }
            }
            Self::Scenes => {
                if rng.f64() < 0.003 {
                    roughness = 0.6 * normal(rng);
                }
                ((0.5 * normal(rng)).exp() - 1.0) * roughness.exp()
            }
            Self::Periodic if frame % every == 0 => 2.0 + 2.0 * exponential(rng),
            Self::Periodic => normal(rng) + if frame % 3 == 0 { 1.0 } else { 0.0 },
            Self::Swells => exponential(rng) * (0.4 * wander(&mut roughness, 0.99, rng)).exp(),
        };
        standardised((0..frames).map(noise).collect())
    }
}

impl Kind {
    /// Each frame's CPU and GPU time, in milliseconds.
    pub fn draw(&self, shape: Shape, seed: u64) -> Vec<(f64, f64)> {
        let rng = &mut Rng::with_seed(seed << 32 | (shape as u64) << 24 | self.frames as u64);
        let level = shape.level(rng, self);
        let shared_noise = shape.noise(rng, self.frames);
        let own_noise = shape.noise(rng, self.frames);
        let (carried, fresh) = (self.persistence.sqrt(), (1.0 - self.persistence).sqrt());
        let stage = |shared: f64, own: f64| {
            let noise = shared_noise.iter().zip(&own_noise).map(|(a, b)| shared * a + own * b);
            level.iter().zip(noise).map(|(level, noise)| carried * level + fresh * noise).collect()
        };
        let mut cpu: Vec<f64> = stage(1.0, 0.0);
        if self.starts_with_spike {
            cpu[rng.usize(..8)] = 2.0 * cpu.iter().copied().fold(0.0, f64::max);
        }
        fitted(cpu, self.cpu).zip(fitted(stage(0.3, 0.7), self.gpu)).collect()
    }
}

/// Stretches values, in their order, to have these quantiles.
fn fitted(values: Vec<f64>, [median, high, most]: Quantiles) -> impl Iterator<Item = f64> {
    let mut sorted = values.clone();
    sorted.sort_by(f64::total_cmp);
    let [from_median, from_high, from_most] =
        [0.5, 0.99, 1.0].map(|share| sorted[((sorted.len() - 1) as f64 * share) as usize]);
    let growth = (high / median).ln() / (from_high - from_median);
    // Beyond the 99th percentile the stretch sets in gradually, so that the largest stay rare.
    let reach = (from_most - from_high) * growth * high;
    values.into_iter().map(move |value| {
        let beyond = (value - from_high) / (from_most - from_high);
        match beyond > 0.0 {
            true => {
                high + beyond * reach.min(most - high)
                    + beyond.powi(3) * (most - high - reach).max(0.0)
            }
            false => median * (growth * (value - from_median)).exp(),
        }
    })
}

fn standardised(values: Vec<f64>) -> Vec<f64> {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    let deviation = (values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / count).sqrt();
    values.iter().map(|value| (value - mean) / deviation).collect()
}

/// One step of a random walk that keeps a variance of 1.
fn wander(value: &mut f64, kept: f64, rng: &mut Rng) -> f64 {
    *value = kept * *value + (1.0 - kept * kept).sqrt() * normal(rng);
    *value
}

fn exponential(rng: &mut Rng) -> f64 {
    -(1.0 - rng.f64()).ln()
}

fn normal(rng: &mut Rng) -> f64 {
    (2.0 * exponential(rng)).sqrt() * (std::f64::consts::TAU * rng.f64()).cos()
}
