//! Monitors and drivers, as the kernel's and NVIDIA's source describe them.

use std::ops::RangeInclusive;

use vline_events::{Capabilities, Route, Span, Timing};

const fn micros(from: i64, to: i64) -> RangeInclusive<Span> {
    Span::from_micros(from)..=Span::from_micros(to)
}

/// When a driver's flips take effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flips {
    /// At the first refresh whose blanking starts after the commit is through.
    AtRefresh,
    /// As soon as the commit is through.
    AtOnce,
}

/// A monitor and its driver. Start from one of the constructors and change what matters.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Profile {
    /// The name of the driver that it models.
    pub driver: &'static str,
    /// The visible width in pixels.
    pub width: u32,
    /// The mode as it is stated.
    pub timing: Timing,
    /// The true refresh length over the stated one.
    pub refresh_error: f64,
    /// How long a commit takes to reach the hardware.
    pub commit_time: Span,
    /// When flips take effect.
    pub flips: Flips,
    /// Whether there are vblank events.
    pub vblank_events: bool,
    /// How long after a refresh's first line its events arrive. Negative is before.
    pub event_delay: Span,
    /// The range of the error in timestamps. An event comes later by its positive error.
    pub timestamp_error: RangeInclusive<Span>,
    /// Whether it can flip in mid-scan.
    pub tearing: bool,
    /// The first torn flip after a synchronized one silently waits for the refresh.
    pub first_tear_waits: bool,
    /// It offers tearing, but not with these buffers, as i915 does with some layouts.
    pub refuses_tears: bool,
    /// The very first commit completes at once.
    pub first_commit_at_once: bool,
    /// The longest refresh, if it has variable refresh.
    pub longest_refresh: Option<Span>,
    /// It offers variable refresh, but keeps the mode's rate: the kernel's switch is only a hint.
    pub ignores_variable_refresh: bool,
    /// How many planes it has, the primary included.
    pub planes: usize,
    /// Whether planes can be scaled.
    pub scaling: bool,
    /// How frames reach it.
    pub route: Route,
    /// Up to how much longer than `commit_time` a compositor takes, at random.
    pub commit_jitter: Span,
    /// Whether a compositor's feedback states the refresh. If not, 60 Hz is all that is announced.
    pub states_refresh: bool,
    /// Seeds the jitter and the random faults.
    pub seed: u64,
}

impl Default for Profile {
    fn default() -> Self {
        Self::ideal()
    }
}

impl Profile {
    /// 1080p at 60 Hz, with exact timestamps, prompt events and commits of 0.1 ms.
    pub fn ideal() -> Self {
        Self {
            driver: "ideal",
            width: 1920,
            timing: Timing { refresh: Span::from_hz(60.0), total_lines: 1125, visible_lines: 1080 },
            refresh_error: 1.0,
            commit_time: Span::from_micros(100),
            flips: Flips::AtRefresh,
            vblank_events: true,
            event_delay: Span::ZERO,
            timestamp_error: micros(0, 0),
            tearing: true,
            first_tear_waits: false,
            refuses_tears: false,
            first_commit_at_once: false,
            longest_refresh: None,
            ignores_variable_refresh: false,
            planes: 3,
            scaling: true,
            route: Route::Direct,
            commit_jitter: Span::ZERO,
            states_refresh: true,
            seed: 0,
        }
    }

    /// Events come during blanking, ahead of timestamps that are a little off.
    pub fn amdgpu() -> Self {
        Self {
            driver: "amdgpu",
            commit_time: Span::from_micros(300),
            event_delay: Span::from_micros(-400),
            timestamp_error: micros(-10, 10),
            ..Self::ideal()
        }
    }

    /// As amdgpu, but updates are kept out of the last 100 µs, and tearing starts a frame late.
    pub fn i915() -> Self {
        Self {
            driver: "i915",
            commit_time: Span::from_micros(250 + 100),
            event_delay: Span::from_micros(-200),
            first_tear_waits: true,
            ..Self::amdgpu()
        }
    }

    /// No vblank events, and flips stamped when a kernel thread gets to them.
    pub fn nvidia() -> Self {
        Self {
            driver: "nvidia-drm",
            commit_time: Span::from_micros(300),
            vblank_events: false,
            timestamp_error: micros(0, 500),
            first_commit_at_once: true,
            ..Self::ideal()
        }
    }

    /// NVIDIA with its `vblank=1` parameter. Its timestamps are assumed to be interrupt times.
    pub fn nvidia_with_vblank() -> Self {
        Self {
            driver: "nvidia-drm vblank=1",
            vblank_events: true,
            timestamp_error: micros(0, 30),
            // Opening a display makes the first commit. Only a probe has to allow for it.
            first_commit_at_once: false,
            ..Self::nvidia()
        }
    }

    /// Flips complete at once and carry no phase, as on virtio-gpu, bochs and evdi.
    pub fn immediate() -> Self {
        Self {
            driver: "immediate",
            commit_time: Span::from_micros(25),
            flips: Flips::AtOnce,
            vblank_events: false,
            tearing: false,
            planes: 1,
            scaling: false,
            ..Self::ideal()
        }
    }

    /// A window under a compositor that, like Weston, repaints 7 ms before each refresh.
    pub fn compositor() -> Self {
        Self {
            driver: "compositor",
            route: Route::Composited,
            commit_time: Span::from_millis(7),
            vblank_events: false,
            tearing: false,
            planes: 1,
            scaling: false,
            ..Self::ideal()
        }
    }

    /// An output that the program presents to by its own means, of which only vblanks are seen.
    pub fn observed() -> Self {
        Self { driver: "observed", route: Route::Observed, tearing: false, ..Self::amdgpu() }
    }

    /// The same at another refresh rate.
    pub fn at_hz(mut self, hz: f64) -> Self {
        self.timing.refresh = Span::from_hz(hz);
        self
    }

    /// The same with another size, and blanking in proportion.
    pub fn sized(mut self, width: u32, height: u32) -> Self {
        self.width = width;
        self.timing.visible_lines = height;
        self.timing.total_lines = height.saturating_add(height.div_ceil(24));
        self
    }

    /// The same with variable refresh from the mode's rate down to `hz`.
    pub fn variable_down_to(mut self, hz: f64) -> Self {
        self.longest_refresh = Some(Span::from_hz(hz));
        self
    }

    /// What its driver would let a program find out. The commit time is not among that.
    pub fn capabilities(&self) -> Capabilities {
        Capabilities {
            vblank_events: self.vblank_events,
            tearing: self.tearing,
            longest_refresh: self.longest_refresh,
            commit_margin: Capabilities::KERNEL_COMMIT_MARGIN,
            route: self.route,
        }
    }
}
