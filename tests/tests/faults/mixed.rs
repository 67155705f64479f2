//! A seeded run with every fault mixed, checked against what the monitor truly shows.
//!
//! `VLINE_FRAMES` sets the number of frames over all profiles, and `VLINE_SEED` the seed.

use std::collections::BTreeSet;

use vline::sim::Fault;
use vline::{
    Cursor, Error, Fence, Interval, Loss, Period, Plane, RefreshMode, Schedule, Span, Tearing,
    Time, Token, Unavailable, Wait, Woken,
};
use vline_tests::{Profile, Rig, ms, setting};

const PROFILES: u64 = 6;
const RECOVERY: Span = Span::from_secs(1);
/// So many frames in a row on their targets, an interval apart, are full rate.
const PROOF: usize = 20;

struct Run {
    rig: Rig,
    random: fastrand::Rng,
    cursor: Cursor,
    /// Issued, and not yet found among the records.
    live: BTreeSet<Token>,
    newest: Option<Token>,
    newest_shown: Option<Token>,
    /// The frames that were last shown at full rate: their number, the first's time and the last's.
    streak: Option<(usize, Time, Time)>,
}

impl Run {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn up_to(&mut self, most: Span) -> Span {
        most.scaled(self.random.f64())
    }

    fn interval(&self) -> Span {
        self.rig.frame_interval().unwrap().0.length
    }

    fn choose_pace(&mut self) {
        let refresh = self.rig.display().info().timing.refresh;
        let refreshes = match self.rig.refresh_mode() {
            RefreshMode::Fixed => self.pick(&[1.0, 1.0, 2.0]),
            RefreshMode::Variable => self.pick(&[1.0, 1.3, 2.0, 3.5]),
        };
        let (length, period) = (refresh.scaled(refreshes), self.random.u32(1..=3));
        let period = Period::new(period).unwrap();
        self.rig.set_frame_interval(Interval::new(length), period).unwrap();
        let fixed = [Span::ZERO, period.of(length) / 10].map(Schedule::origin);
        let origin = self.pick(&[fixed[0], fixed[1], Schedule::origin_auto()]);
        self.rig.schedule_frame_event(origin).unwrap();
    }

    /// One turn of a frame loop that waits out a lost display.
    fn frame(&mut self, cpu: Span, gpu: Span, tearing: Tearing) {
        match self.rig.wait_frame_event(Wait::origin().timeout(Span::from_secs(2))) {
            Ok(Woken::Origin(frame)) => {
                assert!(self.newest.replace(frame.token()) < Some(frame.token()), "issued twice");
                self.live.insert(frame.token());
                self.assert_screen_is_reserved();
                let buffer = self.rig.buffers[..4].iter().find(|buffer| buffer.is_free());
                let plane = Plane::new(buffer.expect("period + 1 buffers are enough"));
                self.rig.sleep(cpu);
                let plane = plane.fence(Fence::at(self.rig.now() + gpu));
                self.rig.present_with(frame, &[plane], tearing).unwrap();
            }
            Err(Error::Unavailable(Unavailable::Lost(_))) => {
                self.rig.wait_until_available(ms(50)).unwrap();
            }
            other => panic!("the wait hung or failed: {other:?}"),
        }
        self.assert_screen_is_reserved();
        self.audit();
    }

    fn assert_screen_is_reserved(&self) {
        let mut layers = self.rig.monitor().picture().into_iter().flat_map(|shown| shown.layers);
        assert!(!layers.any(|layer| layer.buffer.is_free()), "a buffer on screen is free");
    }

    fn audit(&mut self) {
        while let Some(record) = self.rig.next_record(&mut self.cursor) {
            assert!(self.live.remove(&record.token), "ended twice: {record:?}");
            if record.shown().is_some() {
                assert!(self.newest_shown.replace(record.token) < Some(record.token));
            }
            let at = record.shown().filter(|shown| shown.late.is_none()).map(|shown| shown.at);
            let (interval, _) = self.rig.frame_interval().unwrap();
            let slack = if interval.even { ms(1) } else { self.rig.refresh() };
            self.streak = at.map(|at| match self.streak {
                Some((count, since, last)) if (at - last - interval.length).abs() < slack => {
                    (count + 1, since, at)
                }
                _ => (1, at, at),
            });
        }
    }

    fn inject_fault(&mut self) {
        let (delay, share) = (self.up_to(ms(40)), self.random.f64() * 0.9);
        let fault = match self.random.u8(..13) {
            0 => Fault::BusyCommits(share),
            1 => Fault::RejectCommit,
            2 => Fault::SlowCommit(delay),
            3 => Fault::LostFlipEvent,
            4 => Fault::SlowFlipEvents(delay),
            5 => Fault::ZeroTimestamps(share),
            6 => Fault::Silence(delay * 100),
            7 => Fault::RepeatedVblanks(100),
            8 => Fault::PhaseJump(delay),
            9 => {
                let hertz = self.pick(&[59.94, 60.0, 74.99, 144.0]);
                Fault::ModeChange(Profile::ideal().at_hz(hertz).timing)
            }
            10 => Fault::Lose(self.pick(&[Loss::SwitchedAway, Loss::Unplugged, Loss::ScreenOff])),
            11 => Fault::Restore,
            _ => {
                let mode = self.pick(&[RefreshMode::Fixed, RefreshMode::Variable]);
                let can = self.rig.display().info().capabilities.longest_refresh.is_some();
                return assert!(self.rig.set_refresh_mode(mode).is_ok() || !can);
            }
        };
        self.rig.monitor().inject(fault);
    }

    /// Faults that overlap, under a program that is often late and may tear.
    fn storm(&mut self) {
        for _ in 0..self.random.u32(1..8) {
            self.inject_fault();
            for _ in 0..self.random.u32(..12) {
                let work = self.interval().scaled(self.pick(&[0.2, 0.2, 1.5]));
                let (cpu, gpu) = (self.up_to(work), self.up_to(work));
                let tearing = [Tearing::Never, Tearing::Threshold(40), Tearing::Immediate];
                let tearing = self.pick(&tearing);
                self.frame(cpu, gpu, tearing);
            }
        }
        let cures = [Fault::BusyCommits(0.0), Fault::ZeroTimestamps(0.0), Fault::Restore];
        let delays = [Fault::SlowFlipEvents, Fault::Silence].map(|fault| fault(Span::ZERO));
        cures.into_iter().chain(delays).for_each(|cure| self.rig.monitor().inject(cure));
    }

    /// Runs until frames are at full rate, and returns how long it was until the first of them.
    fn recover(&mut self) -> Span {
        let cured = self.rig.now();
        self.streak = None;
        loop {
            let work = self.interval() / 20;
            self.frame(work, work, Tearing::Never);
            let (count, since, _) = self.streak.unwrap_or((0, self.rig.now(), cured));
            assert!(since - cured < RECOVERY, "not at full rate: {:?}", self.last_record());
            if count >= PROOF {
                return since - cured;
            }
        }
    }

    fn last_record(&self) -> impl std::fmt::Debug {
        let record = self.newest_shown.map(|token| self.rig.frame_statistics(token));
        (self.rig.refresh_mode(), self.rig.clock_kind(), self.rig.overhead(), record)
    }
}

fn run(mut profile: Profile) {
    let (frames, seed) = (setting("VLINE_FRAMES", 60_000), setting("VLINE_SEED", 0));
    profile.seed = seed;
    if profile.flips == vline::sim::Flips::AtRefresh {
        profile = profile.variable_down_to(24.0);
    }
    let mut run = Run {
        rig: Rig::simulated(profile),
        random: fastrand::Rng::with_seed(seed),
        cursor: Cursor::default(),
        live: BTreeSet::new(),
        newest: None,
        newest_shown: None,
        streak: None,
    };
    let (mut storms, mut slowest) = (0, Span::ZERO);
    while run.newest.map_or(0, Token::serial) < frames.div_ceil(PROFILES) {
        run.choose_pace();
        run.storm();
        slowest = slowest.max(run.recover());
        storms += 1;
    }
    run.rig.suspend().unwrap();
    run.audit();
    assert!(run.live.is_empty() && run.cursor.skipped() == 0, "lost: {:?}", run.live);
    assert!(run.rig.buffers.iter().all(|buffer| buffer.is_free()));
    println!("{storms} storms; the slowest return to full rate took {slowest}");
}

macro_rules! on_profiles {
    ($($profile:ident)*) => {$(
        #[test]
        fn $profile() {
            run(Profile::$profile());
        }
    )*};
}

on_profiles!(ideal amdgpu i915 nvidia nvidia_with_vblank immediate);
