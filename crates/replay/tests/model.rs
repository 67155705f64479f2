//! The model's figures for loads that can be worked out by hand. At 100 Hz a refresh is 10 ms, of
//! which the blanking and the commit take 0.5.

use std::iter::repeat_n;

use vline::{Error, Period, Schedule, Span};
use vline_replay::{Figures, Replay, Work};

fn millis(millis: f64) -> Span {
    Span::from_millis_f64(millis)
}

fn with_lead(lead: f64) -> Replay {
    let replay = Replay::new(100.0, Period::THREE).unwrap();
    replay.pipeline().schedule_frame_event(Schedule::origin(millis(30.0 - lead))).unwrap();
    replay
}

fn steady(replay: Replay, cpu: f64, gpu: f64) -> Figures {
    replay.run(repeat_n(Work::from_millis(cpu, gpu), 220)).unwrap()
}

#[test]
fn unpaced_vsync_starts_two_refreshes_ahead() {
    let figures = steady(Replay::unpaced(100.0).unwrap(), 3.0, 4.0);
    assert_eq!((figures.frames, figures.left_out, figures.repeats), (100, 120, 0));
    assert_eq!(
        [figures.latency, figures.input_age, figures.wasted],
        [20.0, 20.0, 12.5].map(millis)
    );
}

#[test]
fn a_frame_must_be_ready_before_the_blanking_and_the_commit() {
    assert_eq!(steady(with_lead(8.0), 3.0, 4.49).repeats, 0);
    assert_eq!(steady(with_lead(8.0), 3.0, 4.51).repeat_percent(), 50.0);
}

#[test]
fn the_stages_of_different_frames_run_side_by_side() {
    let figures = steady(with_lead(20.0), 9.0, 9.0);
    assert_eq!((figures.repeats, figures.wasted), (0, millis(1.5)));
    assert!(steady(with_lead(30.0), 11.0, 1.0).repeats >= 9);
    assert!(steady(with_lead(30.0), 1.0, 11.0).repeats >= 9);
}

#[test]
fn overlapping_stages_need_less_lead() {
    let work = Work { overlap: millis(4.0), ..Work::from_millis(5.0, 6.0) };
    let figures = with_lead(8.0).run(repeat_n(work, 220)).unwrap();
    assert_eq!((figures.repeats, figures.wasted), (0, millis(0.5)));
}

#[test]
fn input_age_counts_from_the_latch() {
    let replay = with_lead(12.0);
    replay.pipeline().schedule_frame_event(Schedule::latch(millis(24.0))).unwrap();
    let figures = steady(replay, 3.0, 4.0);
    assert_eq!((figures.latency, figures.input_age), (millis(12.0), millis(6.0)));
}

#[test]
fn a_hitch_counts_after_the_warm_up_or_in_a_load_no_longer_than_it() {
    let figures = |length: usize, hitch: usize| {
        let work = |frame| Work::from_millis(if frame == hitch { 33.0 } else { 3.0 }, 0.0);
        let figures = with_lead(8.0).run((1..=length).map(work)).unwrap();
        (figures.frames, figures.repeats)
    };
    assert_eq!(figures(200, 120), (80, 0));
    assert_eq!(figures(200, 121), (80, 3));
    assert_eq!(figures(120, 50), (120, 3));
    assert_eq!(figures(0, 0), (0, 0));
}

#[test]
fn every_frame_is_shown_once_however_long_it_takes() {
    let frames = [(1.0, 1.0), (5e3, 1.0), (1.0, 5e3), (0.0, 0.0), (1.0, 1.0)];
    let mut shown = Vec::new();
    let work = frames.map(|(cpu, gpu)| Work::from_millis(cpu, gpu));
    let ran = with_lead(30.0).run_with(work, |_, record| {
        shown.extend(record.shown().map(|_| record.token.serial()));
        Ok::<_, Error>(())
    });
    assert_eq!((ran.unwrap().frames, shown), (5, vec![1, 2, 3, 4, 5]));
}

#[test]
fn the_longest_frame_of_a_capture_is_no_deadlock() {
    let replay = Replay::unpaced(60.0).unwrap();
    let frames = [(6e4, 6e4), (0.0, 0.0), (5.0, 3e3), (1.0, 1.0)];
    let work = frames.map(|(cpu, gpu)| Work::from_millis(cpu, gpu));
    assert_eq!(replay.run(work).unwrap().frames, 4);
}
