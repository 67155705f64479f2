//! A compositor's hidden deadline, and latencies of more than a refresh.

use vline::sim::{Fault, Profile};
use vline::{MissBudget, Schedule, Span};
use vline_tests::{Rig, ms};

use crate::{repeats, run, start, window};

#[track_caller]
fn assert_learned(rig: &Rig, latency: Span) {
    let overhead = rig.overhead();
    assert!((latency..latency + ms(1.7)).contains(&overhead), "{overhead} for {latency}");
}

#[test]
fn it_is_found_within_a_second_and_then_kept_within_the_budget() {
    for latency in [0.5, 2.0, 4.0, 7.0, 10.0, 13.0, 16.0, 17.5, 25.0, 34.0].map(ms) {
        let rig = window(latency);
        start(&rig, 1, Schedule::origin_auto());
        let search = run(&rig, 60, ms(1));
        assert_learned(&rig, latency);
        let steady = run(&rig, 10_000, ms(1));
        assert_learned(&rig, latency);
        let last = steady.last().unwrap().latency().unwrap();
        println!(
            "{latency}: {} and {} repeats, latency {last}",
            repeats(&search),
            repeats(&steady)
        );
        assert!(repeats(&search) <= if latency < ms(9) { 4 } else { 16 }, "{latency}");
        assert!(f64::from(repeats(&steady)) <= MissBudget::default().percent() * 100.0 / 3.0);
        assert!(last < latency + ms(3.5), "{last} for {latency}");
    }
}

#[test]
fn a_wandering_deadline_stays_within_the_budget() {
    let mut profile = Profile::compositor().sized(64, 48);
    profile.commit_jitter = ms(2);
    let rig = Rig::simulated(profile);
    start(&rig, 1, Schedule::origin_auto());
    run(&rig, 300, ms(1));
    let records = run(&rig, 20_000, ms(1));
    assert!(f64::from(repeats(&records)) <= MissBudget::default().percent() * 200.0);
    assert!(rig.overhead() < ms(11), "{}", rig.overhead());
}

#[test]
fn it_is_followed_when_it_moves() {
    let rig = window(ms(4));
    start(&rig, 1, Schedule::origin_auto());
    run(&rig, 100, ms(1));
    rig.monitor().inject(Fault::CompositorLatency(ms(12)));
    assert!(repeats(&run(&rig, 100, ms(1))) <= 10);
    assert_learned(&rig, ms(12));
    rig.monitor().inject(Fault::CompositorLatency(ms(3)));
    assert!(repeats(&run(&rig, 5_200, ms(1))) <= 4);
    assert_learned(&rig, ms(3));
}

#[test]
fn hiccups_do_not_add_up() {
    let rig = window(ms(7));
    start(&rig, 1, Schedule::origin_auto());
    for _ in 0..100 {
        run(&rig, 50, ms(1));
        rig.monitor().inject(Fault::SlowCommit(ms(30)));
    }
    assert!(rig.overhead() < ms(10.6), "{}", rig.overhead());
}

#[test]
fn a_program_with_time_to_spare_is_not_probed() {
    for latency in [ms(1), ms(7), ms(12)] {
        let rig = window(latency);
        start(&rig, 1, Schedule::origin(Span::ZERO));
        rig.assert_steady(&run(&rig, 6_000, ms(1)), rig.refresh());
    }
}

#[test]
fn an_offset_past_the_assumed_deadline_takes_effect_once_that_is_found() {
    let rig = window(ms(2));
    start(&rig, 1, Schedule::origin(ms(11)));
    run(&rig, 60, ms(1));
    let records = run(&rig, 100, ms(1));
    rig.assert_steady(&records, rig.refresh());
    rig.assert_leads(&records, rig.refresh() - ms(11));
}

#[test]
fn a_latency_over_a_refresh_keeps_the_full_rate_with_period_plus_one_buffers() {
    for (latency, period) in [(17.5, 1), (17.5, 2), (34.5, 1), (34.5, 3)] {
        let mut rig = window(ms(latency));
        rig.buffers.truncate(period as usize + 1);
        start(&rig, period, Schedule::origin(Span::ZERO));
        run(&rig, 60, ms(5));
        let records = run(&rig, 300, ms(5));
        rig.assert_steady(&records[5..], rig.refresh());
        let overlaps =
            |pair: &[vline::FrameRecord]| pair[1].committed.unwrap() < pair[0].shown().unwrap().at;
        assert!(records.windows(2).all(overlaps), "two commits are outstanding");
    }
}
