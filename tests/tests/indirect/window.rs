//! What a compositor can do to a window.

use vline::sim::{Fault, Hiding, Profile, Simulator};
use vline::{Error, GivenUp, Loss, Outcome, Pipeline, Plane, Schedule, Span, Unavailable};
use vline_tests::{Rig, World, assert_is, assert_near, ms, us};

use crate::{repeats, run, start, swap, window};

const HIDDEN: Unavailable = Unavailable::Lost(Loss::Hidden);

#[test]
fn the_clock_is_found_from_the_first_frame_with_no_black_one_before_it() {
    for pause in 0..17 {
        let simulator = Simulator::new();
        let (display, monitor) = simulator.display(Profile::compositor().sized(64, 48));
        simulator.sleep(ms(pause)).unwrap();
        let rig = Rig::new(display, World::Simulated(simulator), Some(monitor));
        start(&rig, 1, Schedule::origin(Span::ZERO));
        rig.sleep(ms(50));
        assert!(rig.monitor().picture().is_none());
        rig.assert_steady(&rig.frames(20, ms(1))[2..], rig.refresh());
    }
}

#[test]
fn a_replaced_frame_is_recorded_as_discarded_and_the_rest_go_on() {
    let rig = window(ms(17.5));
    start(&rig, 2, Schedule::origin(Span::ZERO));
    run(&rig, 60, ms(1));
    rig.monitor().inject(Fault::SlowCommit(ms(16)));
    let records = run(&rig, 30, ms(1));
    let lost: Vec<_> = records.iter().filter(|record| record.shown().is_none()).collect();
    assert_is!(&lost[..], [record] if record.outcome == Outcome::GivenUp(GivenUp::Discarded));
    assert_eq!(repeats(&records), 1);
    rig.assert_steady(&records[10..], rig.refresh());
}

/// Presents until an origin wait fails, and returns why and after how many frames.
fn run_until_lost(rig: &Rig, present: impl Fn(&Rig, vline::Frame)) -> (Unavailable, usize) {
    for count in 0..100 {
        match rig.wait_origin() {
            Ok(frame) => present(rig, frame),
            Err(Error::Unavailable(reason)) => return (reason, count),
            Err(error) => panic!("{error}"),
        }
    }
    panic!("the display was never lost");
}

#[test]
fn a_hidden_window_rests_and_hears_when_it_is_visible() {
    let presents: [fn(&Rig, vline::Frame); 2] =
        [|rig, frame| _ = rig.show(frame), |rig, frame| _ = swap(rig, frame)];
    for hiding in [Hiding::KeepsCommits, Hiding::DiscardsCommits] {
        for present in presents {
            let rig = window(ms(7));
            start(&rig, 2, Schedule::origin_auto());
            run(&rig, 60, ms(1));
            let (overhead, hidden) = (rig.overhead(), rig.now());
            rig.monitor().inject(Fault::Hide(Some(hiding)));
            assert_eq!(run_until_lost(&rig, present).0, HIDDEN);
            assert!(rig.now() - hidden < ms(320));

            let mut frames = 0;
            while rig.now() - hidden < Span::from_secs(60) {
                if rig.wait_until_available(ms(100)).unwrap() {
                    frames += run_until_lost(&rig, present).1;
                }
            }
            assert!(frames <= 60, "{frames} frames in a minute");

            rig.monitor().inject(Fault::Hide(None));
            assert!(rig.wait_until_available(ms(40)).unwrap(), "{hiding:?}");
            rig.assert_steady(&rig.frames(20, ms(1))[2..], rig.refresh());
            assert_eq!(rig.overhead(), overhead);
        }
    }
}

#[test]
fn a_hidden_window_can_be_blanked_and_suspended() {
    for hiding in [Hiding::KeepsCommits, Hiding::DiscardsCommits] {
        let rig = window(ms(7));
        start(&rig, 1, Schedule::origin(Span::ZERO));
        rig.frames(3, ms(1));
        rig.monitor().inject(Fault::Hide(Some(hiding)));
        rig.suspend().unwrap();
        assert!(rig.buffers.iter().all(vline::Buffer::is_free));
        rig.monitor().inject(Fault::Hide(None));
        rig.resume();
        assert!(rig.wait_until_available(ms(300)).unwrap());
        rig.assert_steady(&rig.frames(10, ms(1))[2..], rig.refresh());
    }
}

#[test]
fn a_move_to_another_output_is_followed_whether_or_not_its_rate_is_stated() {
    for states_refresh in [true, false] {
        for hertz in [50.0, 75.0, 144.0] {
            let mut profile = Profile::compositor().sized(64, 48);
            (profile.states_refresh, profile.commit_time) = (states_refresh, ms(3));
            let rig = Rig::simulated(profile.clone());
            start(&rig, 1, Schedule::origin_auto());
            run(&rig, 60, ms(1));
            rig.monitor().inject(Fault::ModeChange(profile.at_hz(hertz).timing));
            run(&rig, 150, ms(1));
            assert_near!(rig.refresh(), Span::from_hz(hertz), us(1));
            rig.assert_steady(&run(&rig, 100, ms(1)), rig.refresh());
        }
    }
}

#[test]
fn a_move_to_another_phase_is_followed() {
    let rig = window(ms(7));
    start(&rig, 1, Schedule::origin_auto());
    run(&rig, 60, ms(1));
    rig.monitor().inject(Fault::PhaseJump(ms(6)));
    run(&rig, 60, ms(1));
    rig.assert_steady(&run(&rig, 100, ms(1)), rig.refresh());
}

#[test]
fn an_origin_waits_for_a_buffer_to_be_released_but_not_for_ever() {
    let mut rig = window(ms(7));
    rig.buffers.truncate(2);
    start(&rig, 1, Schedule::origin(Span::ZERO));
    rig.monitor().inject(Fault::SlowReleases(ms(40)));
    for buffer in rig.buffers.iter().cycle().take(20) {
        let frame = rig.wait_origin().unwrap();
        buffer.pixels().unwrap().fill(1);
        rig.present(frame, &[Plane::new(buffer)]).unwrap();
    }
    rig.monitor().inject(Fault::SlowReleases(Span::from_secs(1000)));
    let began = rig.now();
    rig.frames(4, ms(1));
    assert!(rig.now() - began < Span::from_secs(2));
}

#[test]
fn the_compositors_exit_ends_waits_and_frees_buffers() {
    let rig = window(ms(7));
    start(&rig, 2, Schedule::origin(Span::ZERO));
    run(&rig, 5, ms(1));
    rig.monitor().inject(Fault::Lose(Loss::Removed));
    let present = |rig: &Rig, frame| _ = Pipeline::present(rig, frame, &[rig.plane()]);
    assert_eq!(run_until_lost(&rig, present).0, Unavailable::Lost(Loss::Removed));
    assert!(rig.buffers.iter().all(vline::Buffer::is_free));
    assert!(rig.wait_until_available(Span::MAX).is_err());
}
