//! Test a frame loop in counted time, against models of real drivers and their faults.
//!
//! The pipeline is the very one that runs on hardware. Its clock moves only while every thread of
//! the simulator waits, so an hour takes a moment and each run is the same.
//!
//! ```
//! use vline::sim::{Profile, Simulator};
//! use vline::{Interval, LateCause, Period, Pipeline, Plane, Schedule, Span};
//!
//! # fn main() -> Result<(), vline::Error> {
//! let simulator = Simulator::new();
//! let (display, _monitor) = simulator.display(Profile::nvidia());
//! let buffer = display.create_buffer()?;
//! let pipeline = Pipeline::new(display)?;
//! pipeline.set_frame_interval(Interval::HZ_60, Period::ONE)?;
//! pipeline.schedule_frame_event(Schedule::origin(Span::from_millis(8)))?;
//!
//! let frame = pipeline.wait_origin()?;
//! let token = frame.token();
//! simulator.sleep(Span::from_millis(2))?; // the CPU's work
//! let fence = simulator.gpu(Span::from_millis(9)); // the GPU's, which is too much
//! pipeline.present(frame, &[Plane::new(&buffer).fence(fence)])?;
//!
//! simulator.sleep(Span::from_millis(50))?;
//! let record = pipeline.frame_statistics(token)?.expect("it has ended");
//! assert_eq!(record.shown().and_then(|shown| shown.late), Some(LateCause::Gpu));
//! # Ok(())
//! # }
//! ```

use std::sync::Arc;
use std::thread;

use parking_lot::Mutex;
use vline_sim::Gpu;
pub use vline_sim::{Fault, Flips, Hiding, Profile};

use crate::backend::Layer;
use crate::backend::model::ModelBackend;
use crate::park::{Scheduler, Timebase};
use crate::{Display, Error, Fence, FlipKind, Span, Time, Token};

/// A counted clock, with the threads, displays and GPU that run on it. Clones are the same one.
///
/// The thread that creates it belongs to it, and so do those that it [spawns](Self::spawn). They
/// take turns, so one must never block on another by other means than a pipeline, an
/// [`Event`](crate::Event) or [`Thread::join`].
#[derive(Clone, Debug)]
pub struct Simulator {
    scheduler: Arc<Scheduler>,
    gpu: Arc<Mutex<Gpu>>,
}

impl Default for Simulator {
    fn default() -> Self {
        Self::new()
    }
}

impl Simulator {
    /// A simulator with the calling thread in it.
    pub fn new() -> Self {
        Self { scheduler: Scheduler::new(), gpu: Arc::default() }
    }

    /// A display, and the handle by which a test watches it and makes it fail.
    pub fn display(&self, profile: Profile) -> (Display, Monitor) {
        let timebase = Timebase::Counted(Arc::clone(&self.scheduler));
        let backend = ModelBackend::new("simulator", profile, self.now());
        let monitor = Monitor { backend: backend.clone(), timebase: timebase.clone() };
        (Display::on(timebase, Box::new(backend)), monitor)
    }

    /// The counted time.
    pub fn now(&self) -> Time {
        self.scheduler.now()
    }

    /// Lets time pass, to stand in for the calling thread's work.
    pub fn sleep(&self, length: impl Into<Span>) -> Result<(), Error> {
        let until = self.now() + length.into();
        while self.now() < until {
            self.scheduler.park(until)?;
        }
        Ok(())
    }

    /// Queues work on the GPU, behind any that is still running.
    pub fn gpu(&self, work: impl Into<Span>) -> Fence {
        Fence::at(self.gpu.lock().submit(self.now(), work.into()))
    }

    /// Starts a thread in the simulator. It first runs when the calling thread waits.
    pub fn spawn<T: Send + 'static>(&self, body: impl FnOnce() -> T + Send + 'static) -> Thread<T> {
        Thread { handle: self.scheduler.spawn(body), scheduler: Arc::clone(&self.scheduler) }
    }
}

/// A thread in a simulator.
#[derive(Debug)]
#[must_use = "a thread that is not joined may never finish"]
pub struct Thread<T> {
    handle: thread::JoinHandle<thread::Result<T>>,
    scheduler: Arc<Scheduler>,
}

impl<T> Thread<T> {
    /// Whether it has ended.
    pub fn is_finished(&self) -> bool {
        !self.scheduler.is_parked(self.handle.thread().id())
    }

    /// Waits for its result. If it panicked, so does this.
    pub fn join(self) -> Result<T, Error> {
        while !self.is_finished() {
            self.scheduler.park(Time::NEVER)?;
        }
        Ok(self.handle.join().flatten().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    }
}

/// The truth about a simulated display, and the means to break it.
#[derive(Clone, Debug)]
pub struct Monitor {
    backend: ModelBackend,
    timebase: Timebase,
}

/// What a simulated display is showing.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Picture {
    /// The frame, or none for black.
    pub token: Option<Token>,
    /// Its planes, from the bottom.
    pub layers: Vec<Layer>,
    /// When its first line was truly scanned.
    pub since: Time,
    /// Whether it truly tore.
    pub kind: FlipKind,
}

impl Monitor {
    /// Makes something go wrong from now on.
    pub fn inject(&self, fault: Fault) {
        self.backend.with(|state| state.model.inject(fault, self.timebase.now()));
    }

    /// What is on screen, if anything has been committed.
    pub fn picture(&self) -> Option<Picture> {
        self.backend.with(|state| {
            let vline_sim::Scanout { commit, since } = state.model.scanout(self.timebase.now())?;
            let layers = state.layers_of(commit.id).to_vec();
            Some(Picture { token: commit.frame, layers, since, kind: commit.kind })
        })
    }

    /// How many commits the driver has been given, refused ones included.
    pub fn commits(&self) -> u64 {
        self.backend.with(|state| state.attempts)
    }

    /// The true time of the next refresh.
    pub fn next_refresh(&self) -> Time {
        self.backend.with(|state| state.model.next_refresh(self.timebase.now()))
    }
}
