//! A suspended pipeline leaves the machine alone. This counts the whole process's wake-ups, so it
//! has a test binary to itself.

use std::thread;
use std::time::Duration;

use nix::sys::resource::{UsageWho, getrusage};
use vline::log::{FrameLog, Reader};
use vline::sim::Profile;
use vline::{Display, Interval, Period, Pipeline, Schedule, Span};

/// How often other threads went back to sleep while this one slept for a second.
fn wake_ups() -> i64 {
    let count = |who| getrusage(who).unwrap().voluntary_context_switches();
    let others = || count(UsageWho::RUSAGE_SELF) - count(UsageWho::RUSAGE_THREAD);
    let before = others();
    thread::sleep(Duration::from_secs(1));
    others() - before
}

#[test]
fn u1_no_thread_wakes_while_suspended_and_the_log_goes_on_afterwards() {
    let pipeline = Pipeline::new(Display::open_virtual(Profile::ideal().at_hz(1000.0))).unwrap();
    pipeline.set_frame_interval(Interval::REFRESH, Period::TWO).unwrap();
    pipeline.schedule_frame_event(Schedule::origin(Span::ZERO)).unwrap();
    let file = tempfile::NamedTempFile::new().unwrap();
    let log = FrameLog::create(&pipeline, file.path()).unwrap();
    let rows = || Reader::new(file.reopen().unwrap()).unwrap().count();
    assert!(wake_ups() > 0);

    for frames in 1..=2 {
        pipeline.resume();
        drop(pipeline.wait_origin().unwrap());
        pipeline.suspend().unwrap();
        assert!((0..20).any(|_| wake_ups() == 0), "a thread keeps waking");
        assert_eq!(rows(), frames);
    }
    log.finish().unwrap();
}
