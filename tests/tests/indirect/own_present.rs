//! `present_by`, in a window and on an observed output.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};

use vline::sim::Profile;
use vline::{
    Error, Fence, GivenUp, Interval, LateCause, Outcome, Period, Presented, Schedule, Span,
};
use vline_tests::{Rig, assert_is, assert_near, ms, us};

use crate::{start, swap, window};

fn rigs() -> impl Iterator<Item = Rig> {
    [Profile::compositor(), Profile::observed()]
        .into_iter()
        .map(|p| Rig::simulated(p.sized(64, 48)))
}

#[test]
fn p4_an_early_frame_is_held_on_the_callers_thread_and_truly_shown_at_its_target() {
    for rig in rigs() {
        rig.set_frame_interval(Interval::HZ_30, Period::THREE).unwrap();
        rig.schedule_frame_event(Schedule::origin(Span::ZERO)).unwrap();
        for _ in 0..10 {
            let frame = rig.wait_origin().unwrap();
            let (token, deadline, target) = (frame.token(), frame.deadline(), frame.target());
            let present = || {
                // This would deadlock under the pipeline's lock.
                assert_near!(rig.now(), deadline - rig.refresh() / 2, us(60));
                Ok::<_, Error>(())
            };
            assert_eq!(rig.present_by(frame, None, present).unwrap(), Presented::Queued);
            rig.sleep(target + us(100) - rig.now());
            let picture = rig.monitor().picture().unwrap();
            assert_eq!(picture.token, Some(token));
            assert_near!(picture.since, target, us(60));
        }
    }
}

#[test]
fn a_present_that_fails_or_panics_gives_up_its_frame_alone() {
    for rig in rigs() {
        start(&rig, 1, Schedule::origin(Span::ZERO));
        let frame = rig.wait_origin().unwrap();
        let failed = frame.token();
        assert_is!(rig.present_by(frame, None, || Err(Error::NotMapped)), Err(Error::NotMapped));
        let frame = rig.wait_origin().unwrap();
        let panicked = frame.token();
        let panics = || rig.present_by::<Error>(frame, None, || panic!("on purpose"));
        assert!(catch_unwind(AssertUnwindSafe(panics)).is_err());
        for token in [failed, panicked] {
            assert_eq!(rig.record(token).outcome, Outcome::GivenUp(GivenUp::Rejected));
        }
        let frame = rig.wait_origin().unwrap();
        let token = frame.token();
        swap(&rig, frame);
        assert_is!(rig.record(token).outcome, Outcome::Shown(_) | Outcome::Unobserved);
    }
}

#[test]
fn presents_on_two_threads_never_overlap_and_keep_their_order() {
    for rig in rigs() {
        start(&rig, 3, Schedule::origin(Span::ZERO));
        let steps = Arc::new(Mutex::new(Vec::new()));
        let frames = [rig.wait_origin().unwrap(), rig.wait_origin().unwrap()];
        let workers = frames.map(|frame| {
            let (rig, steps, serial) = (rig.clone(), Arc::clone(&steps), frame.token().serial());
            rig.world.clone().spawn(move || {
                let slow = || {
                    steps.lock().unwrap().push(serial);
                    rig.sleep(ms(40));
                    steps.lock().unwrap().push(serial);
                    Ok::<_, Error>(())
                };
                rig.present_by(frame, None, slow).unwrap()
            })
        });
        assert_eq!(workers.map(vline_tests::Worker::join), [Presented::Queued; 2]);
        assert_eq!(*steps.lock().unwrap(), [1, 1, 2, 2]);
    }
}

#[test]
fn p2_the_fence_is_not_waited_for_but_gives_the_ready_time() {
    let rig = window(ms(7));
    start(&rig, 1, Schedule::origin(Span::ZERO));
    let frame = rig.wait_origin().unwrap();
    let (token, done) = (frame.token(), rig.now() + ms(12));
    let present = || {
        rig.monitor().inject(vline::sim::Fault::SlowCommit(done - rig.now()));
        Ok::<_, Error>(())
    };
    rig.present_by(frame, Some(Fence::at(done)), present).unwrap();
    assert!(rig.now() < done);
    assert_eq!(rig.record(token).ready, Some(done));
    assert_eq!(rig.shown(token).late, Some(LateCause::Gpu));
}

#[test]
fn w9_a_hung_gpu_is_reported_as_that() {
    let rig = Rig::simulated(Profile::observed());
    start(&rig, 1, Schedule::origin(Span::ZERO));
    let (fence, _gpu) = rig.world.pending_fence();
    rig.present_by(rig.wait_origin().unwrap(), Some(fence), || Ok::<_, Error>(())).unwrap();
    assert_is!(rig.wait_origin(), Err(Error::GpuHang(_)));
}

#[test]
fn u1_a_frame_from_before_a_suspend_is_still_given_back_to_its_swapchain() {
    for rig in rigs() {
        start(&rig, 1, Schedule::origin(Span::ZERO));
        swap(&rig, rig.wait_origin().unwrap());
        let frame = rig.wait_origin().unwrap();
        rig.suspend().unwrap();
        assert!(rig.monitor().picture().unwrap().token.is_some(), "it is not ours to blank");
        rig.resume();
        let mut calls = 0;
        let present = || {
            calls += 1;
            Ok::<_, Error>(())
        };
        assert_eq!(rig.present_by(frame, None, present).unwrap(), Presented::Discarded);
        assert_eq!(calls, 1);
    }
}

#[test]
fn a_display_that_commits_buffers_refuses() {
    let rig = Rig::simulated(Profile::ideal());
    start(&rig, 1, Schedule::origin(Span::ZERO));
    let result = rig.present_by::<Error>(rig.wait_origin().unwrap(), None, || unreachable!());
    assert_is!(result, Err(Error::Unsupported(_)));
}
