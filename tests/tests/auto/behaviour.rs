//! What the automatic origin promises, whatever the load.

use std::iter::repeat_n;

use fastrand::Rng;
use vline::{
    EventType, FrameRecord, Interval, InvalidArgument, MissBudget, Period, Placement, Schedule,
    Span,
};
use vline_tests::{Profile, Rig, assert_near, invalid, ms, us};

use crate::game::{Game, WARM_UP, assert_paced, lead, mean, noisy, repeat_percent, repeats};

/// The repeats in per cent, and the latency, of a load with an exponential tail.
fn with_budget(percent: f64) -> (f64, Span) {
    let (game, mut rng) = (Game::at_hz(60.0), Rng::with_seed(3));
    game.set_miss_budget(MissBudget::from_percent(percent).unwrap());
    let records = game.play((0..30_000).map(|_| (3.0 - (1.0 - rng.f64()).ln(), 2.0)));
    (repeat_percent(&records), mean(&records, FrameRecord::latency))
}

#[test]
fn a_budget_is_a_percentage_in_range() {
    assert_eq!(MissBudget::default(), MissBudget::from_percent(0.2).unwrap());
    assert_eq!(MissBudget::default().percent(), 0.2);
    for percent in [0.0, -1.0, 50.1, f64::NAN, f64::INFINITY] {
        assert_eq!(MissBudget::from_percent(percent), Err(InvalidArgument::MissBudget));
    }
}

#[test]
fn only_the_origin_and_the_latch_can_be_automatic() {
    let game = Game::at_hz(60.0);
    for kind in [EventType::Vblank, EventType::Flip] {
        let refused = game.schedule_frame_event(Schedule::new(kind, Placement::Auto));
        assert_eq!(invalid(refused), InvalidArgument::OffsetNotTaken(kind));
    }
}

#[test]
fn a_larger_budget_is_mostly_spent_and_buys_latency() {
    let latencies = [0.2, 1.0, 5.0].map(|percent| {
        let (spent, latency) = with_budget(percent);
        assert!((0.5..=1.0).contains(&(spent / percent)), "{spent} of {percent} %");
        latency
    });
    assert!(latencies.is_sorted_by(|a, b| a > b), "{latencies:?}");
}

#[test]
fn repeats_that_would_buy_no_latency_are_left_unspent() {
    let (spent, latency) = with_budget(MissBudget::MAX_PERCENT);
    assert!(spent < 20.0 && latency < with_budget(1.0).1, "{spent} % at {latency}");
}

#[test]
fn the_first_frames_have_the_whole_period() {
    let records = Game::at_hz(60.0).play([(30.0, 10.0), (9.0, 9.0), (5.0, 12.0), (2.0, 2.0)]);
    assert_near!(lead(&records[0]), ms(50), us(20));
    assert_eq!(repeats(&records), 0);
}

#[test]
fn slow_frames_deepen_the_pipeline_and_keep_the_rate() {
    for work in [(10.0, 10.0), (15.0, 15.0)] {
        let records = Game::at_hz(60.0).play(noisy(3000, work, 0.5));
        assert_paced(&records, ms(work.0 + work.1 + 3.0));
    }
}

#[test]
fn the_period_is_the_most_that_it_uses() {
    for period in [Period::ONE, Period::TWO] {
        let game = Game::on(Rig::simulated(Profile::ideal()), Interval::HZ_60, period);
        let longest = game.play(noisy(300, (20.0, 20.0), 5.0)).iter().map(lead).max().unwrap();
        assert_near!(longest, period.of(game.refresh()), us(20));
        // Nor does it stay there.
        assert_paced(&game.play(noisy(1200, (2.0, 2.0), 0.1))[WARM_UP..], ms(7));
    }
}

#[test]
fn one_long_frame_is_soon_forgotten() {
    for hitch in [30.0, 55.0, 80.0, 400.0] {
        let mut frames: Vec<_> = noisy(400, (3.0, 3.0), 0.2).collect();
        frames[200].0 = hitch;
        let records = Game::at_hz(60.0).play(frames);
        assert_near!(lead(&records[230]), lead(&records[199]), ms(1));
    }
}

#[test]
fn work_that_is_submitted_throughout_the_frame_is_not_counted_twice() {
    // The GPU starts 2 ms into the frame, and either stage may be the last to end.
    for (cpu, gpu) in [(10.0, 6.0), (10.0, 8.0), (10.0, 12.0), (15.0, 15.0)] {
        let game = Game { overlap: ms(cpu - 2.0), ..Game::at_hz(60.0) };
        let records = game.play(noisy(3000, (cpu, gpu), 0.5));
        assert_paced(&records, ms(f64::max(cpu, 2.0 + gpu) + 3.0));
    }
}

#[test]
fn an_update_thread_and_a_render_thread_may_take_more_than_an_interval() {
    let game = Game::at_hz(60.0);
    let (mut renderer, mut records) = (None, Vec::new());
    let mut earlier = std::collections::VecDeque::new();
    for (update, render) in noisy(600, (12.0, 12.0), 0.5) {
        let frame = game.wait_origin().unwrap();
        earlier.push_back(frame.token());
        game.sleep(ms(update));
        renderer.take().map(vline_tests::Worker::join);
        let rig = game.rig.clone();
        renderer = Some(game.world.spawn(move || {
            rig.sleep(ms(render));
            rig.show(frame)
        }));
        if earlier.len() > 8 {
            records.extend(earlier.pop_front().map(|token| game.record(token)));
        }
    }
    renderer.unwrap().join();
    assert_paced(&records, ms(28));
}

#[test]
fn a_program_that_wakes_late_is_started_that_much_sooner() {
    let (game, mut rng) = (Game::at_hz(60.0), Rng::with_seed(4));
    let oversleep = |_| {
        let due = game.next_origin().unwrap();
        game.sleep(due - game.now() + ms(1.0 + rng.f64()));
        game.frame(ms(3))
    };
    let records = game.records((0..500).map(oversleep));
    assert_paced(&records, ms(6.5));
    assert!(mean(&records[WARM_UP..], FrameRecord::wake_error) > ms(1));
}

#[test]
fn a_manual_offset_takes_over_and_hands_back() {
    let game = Game::at_hz(60.0);
    let play = |count| game.play(repeat_n((2.0, 2.0), count));
    play(WARM_UP);
    game.schedule_frame_event(Schedule::origin(ms(30))).unwrap();
    game.assert_leads(&play(50)[3..], ms(20));
    game.schedule_frame_event(Schedule::origin_auto()).unwrap();
    assert_paced(&play(200), ms(5.5));
}

#[test]
fn it_follows_a_new_interval_without_being_scheduled_again() {
    let game = Game::at_hz(120.0);
    game.play(noisy(WARM_UP, (2.0, 2.0), 0.2));
    game.set_frame_interval(Interval::HZ_30, Period::ONE).unwrap();
    let records = game.play(noisy(400, (2.0, 2.0), 0.2));
    assert_paced(&records, ms(6));
    game.assert_steady(&records[WARM_UP..], game.refresh() * 4);
}
