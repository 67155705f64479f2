//! Time, threads and a GPU, on a simulator or under the guest's kernel.

use std::thread;

use vline::sim::{self, Simulator};
use vline::{Fence, FenceSignal, Span, Time};
use vline_kms::testing::Timeline;

/// Where a test runs.
#[derive(Clone, Debug)]
pub enum World {
    /// In counted time.
    Simulated(Simulator),
    /// On the kernel's clock, which in the guest is counted too.
    Kernel,
}

impl World {
    /// The time.
    pub fn now(&self) -> Time {
        match self {
            Self::Simulated(simulator) => simulator.now(),
            Self::Kernel => vline::now(),
        }
    }

    /// Stands in for work. The kernel adds 50 µs of slack.
    pub fn sleep(&self, length: Span) {
        match self {
            Self::Simulated(simulator) => simulator.sleep(length).unwrap(),
            Self::Kernel => thread::sleep(length.to_duration()),
        }
    }

    /// Starts a thread.
    pub fn spawn<T: Send + 'static>(&self, body: impl FnOnce() -> T + Send + 'static) -> Worker<T> {
        match self {
            Self::Simulated(simulator) => Worker::Simulated(simulator.spawn(body)),
            Self::Kernel => Worker::Kernel(thread::spawn(body)),
        }
    }

    /// A fence that the test ends by hand: sw_sync under the kernel.
    pub fn pending_fence(&self) -> (Fence, Gpu) {
        match self {
            Self::Simulated(_) => {
                let signal = FenceSignal::default();
                (signal.fence(), Gpu::Simulated(signal))
            }
            Self::Kernel => {
                let timeline = Timeline::new().unwrap();
                (Fence::from_sync_file(timeline.fence(1).unwrap()).unwrap(), Gpu::Kernel(timeline))
            }
        }
    }
}

/// A thread of a [`World`].
#[derive(Debug)]
#[must_use]
pub enum Worker<T> {
    /// In a simulator.
    Simulated(sim::Thread<T>),
    /// Scheduled by the kernel.
    Kernel(thread::JoinHandle<T>),
}

impl<T> Worker<T> {
    /// Waits for its result.
    pub fn join(self) -> T {
        match self {
            Self::Simulated(thread) => thread.join().unwrap(),
            Self::Kernel(thread) => thread.join().unwrap(),
        }
    }
}

/// The other end of a pending fence. Dropping it fails the fence.
#[derive(Debug)]
pub enum Gpu {
    /// In a simulator.
    Simulated(FenceSignal),
    /// A sw_sync timeline.
    Kernel(Timeline),
}

impl Gpu {
    /// Signals the fence.
    pub fn finish(self) {
        match self {
            Self::Simulated(signal) => signal.signal(),
            Self::Kernel(timeline) => timeline.advance(1).unwrap(),
        }
    }
}
