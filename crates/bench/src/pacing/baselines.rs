//! Models of other pacers' policies, restated from their source as a lead for vline's pipeline.
//!
//! The compositors tuned theirs for compositing, not for games. All times are in milliseconds.

use vline_events::{Limits, Measured, Policy, Span};

const BLANKING_SHARE: f64 = 45.0 / 1125.0;

/// A policy to compare with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Baseline {
    /// Vsync with three buffers and no pacing.
    Unpaced,
    /// gamescope at fcc13418: a peak that decays.
    Gamescope,
    /// KWin 6.7: a mean and a decaying peak of the excess over it.
    Kwin,
    /// mutter 51: a decaying peak, and a margin for how fast it has grown.
    Mutter,
    /// The FramePacing sample for Xbox: the mean of eight frames, and half a refresh.
    Xbox,
}

impl Baseline {
    /// Every baseline.
    pub const ALL: [Self; 5] =
        [Self::Unpaced, Self::Gamescope, Self::Kwin, Self::Mutter, Self::Xbox];

    /// What the tables call it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Unpaced => "unpaced vsync",
            Self::Gamescope => "gamescope",
            Self::Kwin => "KWin",
            Self::Mutter => "mutter",
            Self::Xbox => "Xbox sample",
        }
    }

    /// The policy for a display of this rate, with a constant added to its lead.
    pub fn policy(self, hertz: f64, added: f64) -> Box<dyn Policy> {
        let rule: Box<dyn Rule> = match self {
            Self::Unpaced => Box::new(Unpaced),
            Self::Gamescope => Box::new(Gamescope { peak: 3.0 }),
            Self::Kwin => Box::<Kwin>::default(),
            Self::Mutter => Box::<Mutter>::default(),
            Self::Xbox => Box::<Xbox>::default(),
        };
        Box::new(Peer { rule, refresh: 1000.0 / hertz, added })
    }
}

trait Rule: std::fmt::Debug + Send {
    /// Takes in a frame's time from start to ready.
    fn update(&mut self, took: f64, refresh: f64);
    fn lead(&self, refresh: f64) -> f64;
}

#[derive(Debug)]
struct Peer {
    rule: Box<dyn Rule>,
    refresh: f64,
    added: f64,
}

impl Policy for Peer {
    fn ready(&mut self, frame: &Measured, _: &Limits) {
        self.rule.update((frame.ready - frame.origin.at).as_millis_f64(), self.refresh);
    }

    fn origin_lead(&self, _: &Limits) -> Span {
        Span::from_millis_f64(self.rule.lead(self.refresh) + self.added)
    }
}

#[derive(Debug)]
struct Unpaced;

impl Rule for Unpaced {
    fn update(&mut self, _: f64, _: f64) {}

    fn lead(&self, refresh: f64) -> f64 {
        2.0 * refresh
    }
}

#[derive(Debug)]
struct Gamescope {
    peak: f64,
}

impl Rule for Gamescope {
    fn update(&mut self, took: f64, refresh: f64) {
        let time = (took + 0.1).max(2.4);
        let peak = if time > self.peak + 0.825 { time } else { 0.98 * self.peak + 0.02 * time };
        self.peak = peak.min(refresh - 1.65);
    }

    fn lead(&self, _: f64) -> f64 {
        self.peak + 1.65
    }
}

#[derive(Debug, Default)]
struct Kwin {
    mean: f64,
    excess: f64,
}

impl Rule for Kwin {
    fn update(&mut self, took: f64, refresh: f64) {
        let elapsed = if self.mean == 0.0 { 10_000.0 } else { refresh };
        let time = took.max(2.0);
        let excess = (time - self.mean).max(0.0);
        let rate = (elapsed / 6000.0).clamp(0.001, 0.1);
        self.excess = excess.max(rate * excess + (1.0 - rate) * self.excess);
        self.mean += (elapsed / 500.0).clamp(0.01, 1.0) * (time - self.mean);
    }

    fn lead(&self, refresh: f64) -> f64 {
        (self.mean + 2.0 * self.excess + BLANKING_SHARE * refresh + 2.0).min(2.0 * refresh)
    }
}

#[derive(Debug, Default)]
struct Mutter {
    peak: Option<f64>,
    recent_growth: f64,
    growth: f64,
    unchanged_for: f64,
}

impl Rule for Mutter {
    fn update(&mut self, took: f64, refresh: f64) {
        let (time, hertz) = (took.min(3.0 * refresh), 1000.0 / refresh);
        let peak = self.peak.get_or_insert(time);
        let rise = time - *peak;
        self.recent_growth = self.recent_growth.max(rise - 1.0).min(refresh / 4.0);
        *peak += match rise {
            ..0.0 => rise / (4.0 * hertz),
            _ if rise < 1.0 + self.growth => rise / hertz,
            _ => rise,
        };
        let gap = self.recent_growth - self.growth;
        let before = self.growth;
        // Halving never closes the gap, so a microsecond counts as none.
        if gap > 0.001 {
            self.growth += if gap >= 1.0 { gap } else { gap / 2.0 };
        } else if self.unchanged_for >= 1000.0 {
            self.growth += gap.min(0.0) / 60.0;
            self.recent_growth = 0.0;
        }
        self.unchanged_for = if self.growth == before { self.unchanged_for + refresh } else { 0.0 };
    }

    fn lead(&self, refresh: f64) -> f64 {
        let lead = |peak| peak + self.growth + 1.9 + BLANKING_SHARE * refresh;
        self.peak.map_or(refresh, lead).min(3.0 * refresh)
    }
}

#[derive(Debug, Default)]
struct Xbox {
    last: [f64; 8],
    seen: usize,
}

impl Rule for Xbox {
    fn update(&mut self, took: f64, _: f64) {
        if took <= 100.0 {
            self.last[self.seen % self.last.len()] = took;
            self.seen += 1;
        }
    }

    fn lead(&self, refresh: f64) -> f64 {
        let mean = self.last.iter().sum::<f64>() / self.seen.clamp(1, self.last.len()) as f64;
        (mean + refresh / 2.0).min(3.0 * refresh - 0.1)
    }
}

#[cfg(test)]
mod tests {
    use vline::{Period, Schedule};
    use vline_replay::{Replay, Work};

    use super::*;

    #[test]
    fn steady_frames_of_4_ms_get_the_leads_that_the_originals_give() {
        for (baseline, lead) in Baseline::ALL.into_iter().zip([33.33, 5.75, 6.67, 6.57, 12.33]) {
            let replay = Replay::new(60.0, Period::THREE).unwrap();
            replay.pipeline().set_policy(baseline.policy(60.0, 0.0));
            replay.pipeline().schedule_frame_event(Schedule::origin_auto()).unwrap();
            let mut latency = 0.0;
            let keep_last = |_: &_, record: vline::FrameRecord| {
                latency = record.latency().unwrap().as_millis_f64();
                Ok::<_, vline::Error>(())
            };
            replay.run_with([Work::from_millis(1.0, 3.0); 4000], keep_last).unwrap();
            assert!((latency - lead).abs() < 0.03, "{baseline:?}: {latency}");
        }
    }
}
