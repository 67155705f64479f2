//! The conditions that a case runs under.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};

use thread_priority::{
    NormalThreadSchedulePolicy, RealtimeThreadSchedulePolicy, ThreadPriority, ThreadSchedulePolicy,
    set_thread_priority_and_policy, thread_native_id,
};

/// A spinning thread for each core, until dropped.
pub struct Busy(Arc<AtomicBool>, Vec<JoinHandle<()>>);

impl Busy {
    pub fn start() -> Self {
        let stop = Arc::new(AtomicBool::new(false));
        let spinner = |_| {
            let stop = Arc::clone(&stop);
            thread::spawn(move || while !std::hint::black_box(&stop).load(Ordering::Relaxed) {})
        };
        let threads =
            (0..thread::available_parallelism().map_or(1, Into::into)).map(spinner).collect();
        Self(stop, threads)
    }
}

impl Drop for Busy {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
        self.1.drain(..).for_each(|thread| thread.join().expect("a spinner cannot panic"));
    }
}

/// `SCHED_FIFO` for the calling thread, until dropped.
pub struct Realtime;

impl Realtime {
    pub fn take() -> Result<Self, thread_priority::Error> {
        let fifo = ThreadSchedulePolicy::Realtime(RealtimeThreadSchedulePolicy::Fifo);
        let priority = ThreadPriority::Crossplatform(10.try_into().expect("within 0 to 99"));
        set_thread_priority_and_policy(thread_native_id(), priority, fifo).map(|()| Self)
    }
}

impl Drop for Realtime {
    fn drop(&mut self) {
        let normal = ThreadSchedulePolicy::Normal(NormalThreadSchedulePolicy::Other);
        let nice_0 = ThreadPriority::Os(Default::default());
        set_thread_priority_and_policy(thread_native_id(), nice_0, normal).expect("always allowed");
    }
}
