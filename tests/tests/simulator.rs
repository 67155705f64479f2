//! What the simulator promises to those who test a frame loop in it.

use std::os::fd::AsFd;

use vline::sim::{Fault, Simulator};
use vline::{Error, Schedule, Span, Wait, Waitable, Woken};
use vline_tests::{Profile, Rig, assert_is, auto, ms};

/// Two threads that race for origins on a driver with jitter and random faults.
fn eventful_run(seed: u64) -> String {
    let mut profile = Profile::nvidia();
    profile.seed = seed;
    let rig = Rig::simulated(profile);
    rig.monitor().inject(Fault::BusyCommits(0.3));
    rig.start(3, ms(10));
    let threads = [3, 11].map(|work| {
        let rig = rig.clone();
        rig.world.clone().spawn(move || rig.frames(100, ms(work)))
    });
    format!("{:?}", threads.map(|thread| thread.join()))
}

#[test]
fn a_run_depends_on_its_seed_alone() {
    let first = eventful_run(1);
    assert!((0..3).all(|_| eventful_run(1) == first));
    assert!(eventful_run(2) != first);
}

#[test]
fn time_moves_only_while_every_thread_waits() {
    let simulator = Simulator::new();
    let (began, inner) = (simulator.now(), simulator.clone());
    let thread = simulator.spawn(move || inner.sleep(Span::from_secs(3600)).unwrap());
    std::thread::sleep(ms(5).to_duration());
    assert_eq!((simulator.now(), thread.is_finished()), (began, false));
    thread.join().unwrap();
    assert_eq!(simulator.now(), began + Span::from_secs(3600));
}

#[test]
fn a_deadlock_is_reported_and_a_long_timeout_is_none() {
    let rig = Rig::simulated(Profile::ideal());
    rig.start(1, ms(8));
    rig.schedule_frame_event(Schedule::flip()).unwrap();
    assert_is!(rig.wait_frame_event(Wait::flip()), Err(Error::Deadlock));
    assert_is!(auto().wait(Span::MAX), Err(Error::Deadlock));
    let long = Wait::flip().timeout(Span::from_secs(100));
    assert_is!(rig.wait_frame_event(long), Ok(Woken::TimedOut));
    rig.shown(rig.frame(ms(1)));
}

#[test]
fn a_deadlock_of_two_threads_is_reported() {
    let simulator = Simulator::new();
    let thread = simulator.spawn(|| auto().wait(Span::MAX));
    assert_is!(thread.join(), Err(Error::Deadlock));
}

#[test]
#[should_panic(expected = "in the thread")]
fn a_panic_reaches_the_thread_that_joins() {
    Simulator::new().spawn(|| panic!("in the thread")).join().unwrap();
}

#[test]
fn a_foreign_thread_cannot_wait() {
    let rig = Rig::simulated(Profile::ideal());
    rig.start(1, ms(8));
    let pipeline = rig.pipeline.clone();
    let result = std::thread::spawn(move || pipeline.wait_origin()).join().unwrap();
    assert_is!(result, Err(Error::ForeignThread));
    assert_eq!(rig.frame(ms(1)).serial(), 1);
}

#[test]
fn a_foreign_fd_cannot_join_a_wait() {
    let rig = Rig::simulated(Profile::ideal());
    rig.start(1, ms(8));
    let (event, (reader, _writer)) = (auto(), std::io::pipe().unwrap());
    event.set();
    let list = [Waitable::Event(&event), Waitable::Fd(reader.as_fd())];
    assert_is!(rig.wait_frame_event(Wait::origin().or_any(&list)), Err(Error::FdInSimulator));
    assert!(event.take());
}
