//! A pipeline on a 60 Hz display, with buffers and the usual steps of a frame loop.

use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use vline::kms::{Device, Mode, ModeChoice};
use vline::sim::{Monitor, Profile, Simulator};
use vline::{
    Buffer, ClockKind, Display, Frame, FrameRecord, Interval, Period, Pipeline, Plane, Schedule,
    Shown, Span, Token,
};

use crate::{World, assert_near, ms, us};

/// The guest's vkms card.
pub const VKMS: &str = "/dev/dri/card1";
/// Small, so that buffers are cheap under emulation.
const SIZE: (u32, u32) = (640, 480);

/// Dereferences to its pipeline. Clones share everything, and can go to other threads.
#[derive(Clone, Debug)]
pub struct Rig {
    /// The pipeline.
    pub pipeline: Pipeline,
    /// Where it runs.
    pub world: World,
    /// More buffers than any period needs.
    pub buffers: Vec<Buffer>,
    monitor: Option<Monitor>,
    route: vline::Route,
    presents: Arc<AtomicUsize>,
}

impl Rig {
    /// On a new simulator.
    pub fn simulated(profile: Profile) -> Self {
        Self::in_simulator(&Simulator::new(), profile)
    }

    /// On one more display of a simulator.
    pub fn in_simulator(simulator: &Simulator, profile: Profile) -> Self {
        let is_window = profile.route == vline::Route::Composited;
        let (display, monitor) = simulator.display(profile);
        if is_window {
            // A window's first target is a guess, which this makes right.
            simulator.sleep(monitor.next_refresh() - simulator.now()).unwrap();
        }
        Self::new(display, World::Simulated(simulator.clone()), Some(monitor))
    }

    /// On a new simulator, with variable refresh turned on.
    pub fn variable(profile: Profile) -> Self {
        let rig = Self::simulated(profile);
        rig.set_refresh_mode(vline::RefreshMode::Variable).unwrap();
        rig
    }

    /// The profiles of drivers that have a real monitor.
    pub fn hardware_profiles() -> [Profile; 4] {
        [Profile::amdgpu(), Profile::i915(), Profile::nvidia(), Profile::nvidia_with_vblank()]
    }

    /// On the guest's vkms, at 60 Hz.
    pub fn vkms() -> Self {
        let mode = ModeChoice::Exact(Mode::custom(SIZE.0, SIZE.1, 60.0).unwrap());
        let display = Display::open_output(&Device::open(VKMS).unwrap(), None, mode).unwrap();
        Self::new(display, World::Kernel, None)
    }

    /// On any display.
    pub fn new(display: Display, world: World, monitor: Option<Monitor>) -> Self {
        let buffers = (0..10).map(|_| display.create_buffer().unwrap()).collect();
        let route = display.info().capabilities.route;
        let pipeline = Pipeline::new(display).unwrap();
        Self { pipeline, world, buffers, monitor, route, presents: Arc::default() }
    }

    /// The simulated monitor.
    pub fn monitor(&self) -> &Monitor {
        self.monitor.as_ref().expect("only a simulated display has a monitor")
    }

    /// How far a time may be off on this display.
    pub fn tolerance(&self) -> Span {
        match (&self.world, self.clock_kind()) {
            (_, ClockKind::Estimated) => us(600),
            // Such a flip is stamped when the driver is done, after whatever else was running.
            (World::Kernel, ClockKind::Synthetic) => ms(1),
            (World::Kernel, _) => us(200),
            (World::Simulated(_), _) => us(60),
        }
    }

    /// Sets 60 Hz with this period, and schedules the origin.
    pub fn start(&self, period: u32, offset: Span) {
        self.set_frame_interval(Interval::HZ_60, Period::new(period).unwrap()).unwrap();
        self.schedule_frame_event(Schedule::origin(offset)).unwrap();
    }

    /// Stands in for work.
    pub fn sleep(&self, length: Span) {
        self.world.sleep(length);
    }

    /// A plane of the next buffer in turn.
    pub fn plane(&self) -> Plane {
        Plane::new(
            &self.buffers[self.presents.fetch_add(1, Ordering::Relaxed) % self.buffers.len()],
        )
    }

    /// Presents a frame with the next buffer.
    pub fn show(&self, frame: Frame) -> Token {
        let token = frame.token();
        if self.route == vline::Route::Observed {
            self.present_by(frame, None, || Ok::<_, vline::Error>(())).unwrap();
        } else {
            self.present(frame, &[self.plane()]).unwrap();
        }
        token
    }

    /// Waits for an origin, works and presents.
    pub fn frame(&self, work: Span) -> Token {
        let frame = self.wait_origin().unwrap();
        self.sleep(work);
        self.show(frame)
    }

    /// Runs up to 500 frames, and returns their records once the last has ended.
    pub fn frames(&self, count: usize, work: Span) -> Vec<FrameRecord> {
        self.records((0..count).map(|_| self.frame(work)))
    }

    /// Runs frames until the simulated monitor has shown `count` more, and returns when it truly
    /// began to show each. None may be passed over.
    pub fn true_times(&self, count: usize, work: Span) -> Vec<vline::Time> {
        let (first, mut times) = (self.frame(work).serial(), Vec::new());
        let mut look = || {
            let picture = self.monitor().picture();
            let shown = picture.and_then(|picture| Some((picture.token?.serial(), picture.since)));
            let wanted = first + times.len() as u64;
            if let Some((serial, since)) = shown.filter(|&(serial, _)| serial >= wanted) {
                assert_eq!(serial, wanted, "a frame was passed over");
                times.push(since);
            }
            times.len() < count
        };
        while look() {
            let frame = self.wait_origin().unwrap();
            look();
            self.sleep(work);
            self.show(frame);
        }
        times.truncate(count);
        times
    }

    /// Takes all the tokens first, and returns their records once the last has ended.
    pub fn records(&self, tokens: impl IntoIterator<Item = Token>) -> Vec<FrameRecord> {
        let tokens: Vec<_> = tokens.into_iter().collect();
        tokens.into_iter().map(|token| self.record(token)).collect()
    }

    /// Asserts that frames were shown at their targets, `spacing` apart.
    #[track_caller]
    pub fn assert_steady(&self, records: &[FrameRecord], spacing: Span) {
        for record in records {
            let shown = record.shown().unwrap_or_else(|| panic!("not shown: {record:?}"));
            assert_eq!(shown.late, None, "{record:?}");
            assert_near!(shown.at, record.target, self.tolerance());
        }
        for pair in records.windows(2) {
            assert_near!(pair[1].target - pair[0].target, spacing, self.tolerance());
            assert_eq!(pair[1].shown().unwrap().repeats, 0, "{pair:?}");
        }
    }

    /// Asserts that frames' origins were due `lead` before their targets.
    #[track_caller]
    pub fn assert_leads(&self, records: &[FrameRecord], lead: Span) {
        for record in records {
            assert_near!(record.target - record.origin.unwrap().due, lead, self.tolerance());
        }
    }

    /// A frame's record, once it has ended.
    pub fn record(&self, token: Token) -> FrameRecord {
        for _ in 0..5_000 {
            match self.frame_statistics(token).unwrap() {
                Some(record) => return record,
                None => self.sleep(ms(1)),
            }
        }
        panic!("frame {token} has not ended after 5 s");
    }

    /// How a frame reached the screen, once it has.
    pub fn shown(&self, token: Token) -> Shown {
        let record = self.record(token);
        *record.shown().unwrap_or_else(|| panic!("not shown: {record:?}"))
    }
}

impl Deref for Rig {
    type Target = Pipeline;

    fn deref(&self) -> &Pipeline {
        &self.pipeline
    }
}
