//! The latch (E8), manual and automatic, and the deadline that the GPU's driver is told.

use std::os::fd::AsFd;

use vline::{EventType, Fence, FrameRecord, Interval, Period, Schedule, Span, Wait, Woken};
use vline_kms::testing::Timeline;
use vline_tests::{Rig, assert_near, auto, ms, on_every_display, on_every_profile, us};

use crate::game::{BUDGET, Game, WARM_UP, lead, mean, noisy, repeat_percent, repeats};

/// Plays 3 ms of CPU work and 2 ms of GPU work, with leads that are automatic unless given.
fn play_mixed(rig: Rig, period: Period, origin: Option<Span>, latch: Option<Span>) {
    rig.set_frame_interval(Interval::HZ_60, period).unwrap();
    let whole = period.of(rig.refresh());
    let schedule = origin.map_or(Schedule::origin_auto(), |lead| Schedule::origin(whole - lead));
    rig.schedule_frame_event(schedule).unwrap();
    let game = Game { rig, latches: false, overlap: Span::ZERO }
        .with_latch(latch.map_or(Schedule::latch_auto(), |lead| Schedule::latch(whole - lead)));
    let records = game.play(noisy(WARM_UP + 100, (3.0, 2.0), 0.2));
    for record in &records {
        assert!((record.woke..=record.deadline).contains(&record.latched.unwrap()), "{record:?}");
    }
    // Finding out how long commits take may cost one.
    assert!(repeats(&records) <= 1, "{}", repeats(&records));
    let settled = &records[WARM_UP..];
    let age = mean(settled, FrameRecord::input_age);
    match latch {
        Some(lead) => assert_near!(age, lead, game.tolerance()),
        None => assert!(age < ms(4.4), "{age}"),
    }
    match origin {
        Some(lead) => game.assert_leads(settled, lead),
        None => assert!(lead(settled.last().unwrap()) < ms(13)),
    }
}

on_every_display! {
    fn e8_both_manual(rig) {
        play_mixed(rig, Period::TWO, Some(ms(20)), Some(ms(4.5)));
    }

    fn e8_both_automatic(rig) {
        play_mixed(rig, Period::THREE, None, None);
    }

    fn e8_only_the_origin_automatic(rig) {
        play_mixed(rig, Period::TWO, None, Some(ms(4.5)));
    }

    fn e8_only_the_latch_automatic(rig) {
        play_mixed(rig, Period::TWO, Some(ms(20)), None);
    }

    fn e8_both_manual_with_a_period_of_one(rig) {
        play_mixed(rig, Period::ONE, Some(ms(12)), Some(ms(4.5)));
    }

    fn e8_both_automatic_with_a_period_of_one(rig) {
        play_mixed(rig, Period::ONE, None, None);
    }

    fn e8_a_latch_is_never_before_its_origin_and_one_that_has_passed_returns_at_once(rig) {
        rig.start(1, ms(6));
        rig.schedule_frame_event(Schedule::latch(ms(1))).unwrap();
        let frame = rig.wait_origin().unwrap();
        rig.sleep(ms(2));
        let poll = Wait::latch(frame.token()).timeout(Span::ZERO);
        let Woken::Event(notice) = rig.wait_frame_event(poll).unwrap() else { panic!("no latch") };
        assert_eq!((notice.time, notice.token), (frame.origin().unwrap().due, Some(frame.token())));
    }

    fn e8_each_frame_in_flight_has_its_own_latch_and_signals_once(rig) {
        rig.start(3, Span::ZERO);
        let signals = [auto()];
        rig.schedule_frame_event(Schedule::latch(ms(45)).signalling(&signals)).unwrap();
        let frames = [rig.wait_origin().unwrap(), rig.wait_origin().unwrap()];
        for frame in frames {
            let poll = Wait::latch(frame.token()).timeout(Span::ZERO);
            assert!(matches!(rig.wait_frame_event(poll).unwrap(), Woken::TimedOut));
            assert!(!signals[0].wait(Span::ZERO).unwrap());
            rig.wait_latch(&frame).unwrap();
            assert_near!(frame.target() - rig.now(), ms(5), rig.tolerance());
            assert!(signals[0].wait(Span::ZERO).unwrap());
            rig.wait_latch(&frame).unwrap();
            rig.show(frame);
        }
    }
}

on_every_profile! {
    fn e8_one_automatic_event_with_a_period_of_one(rig) {
        let other = Rig::simulated(vline_tests::Profile::amdgpu());
        play_mixed(rig, Period::ONE, Some(ms(12)), None);
        play_mixed(other, Period::ONE, None, Some(ms(4.5)));
    }

    fn origin_and_latch_share_one_budget_and_a_noisy_cpu_ages_no_input(rig) {
        let game = Game::at_60(rig).with_latch(Schedule::latch_auto());
        let mut rng = fastrand::Rng::with_seed(5);
        let mut tail = || -(1.0 - rng.f64()).ln();
        let records = game.play((0..20_000).map(|_| (4.0 + 1.5 * tail(), 3.0 + 0.1 * tail())));
        let (percent, age) = (repeat_percent(&records), mean(&records, FrameRecord::input_age));
        assert!(percent <= BUDGET && age < ms(5.6), "{percent} % at {age}");
    }
}

#[test]
fn a_latch_that_is_never_waited_for_costs_no_latency() {
    let latency = |game: Game| mean(&game.play(noisy(500, (3.0, 2.0), 0.2)), FrameRecord::latency);
    let unused = Game { latches: false, ..Game::at_hz(60.0).with_latch(Schedule::latch_auto()) };
    assert_near!(latency(unused), latency(Game::at_hz(60.0)), us(1));
}

#[test]
fn a_latch_that_is_disabled_ends_the_early_start() {
    let game = Game::at_hz(60.0).with_latch(Schedule::latch_auto());
    let with = lead(game.play(noisy(300, (3.0, 2.0), 0.2)).last().unwrap());
    game.schedule_frame_event(Schedule::disable(EventType::Latch)).unwrap();
    let records = Game { latches: false, ..game }.play(noisy(50, (3.0, 2.0), 0.2));
    assert!(lead(&records[5]) < with - ms(2));
    assert_eq!(repeats(&records[1..]), 0);
}

#[test]
#[ignore = "needs the guest kernel: run cargo xtask test"]
fn guest_counted_a_pending_fence_is_told_the_frames_deadline() {
    let (rig, gpu) = (Rig::vkms(), Timeline::new().unwrap());
    rig.start(2, Span::ZERO);
    let (frame, fence) = (rig.wait_origin().unwrap(), gpu.fence(1).unwrap());
    let deadline = frame.deadline();
    assert!(gpu.deadline(fence.as_fd()).is_err());
    let plane = rig.plane().fence(Fence::from_sync_file(fence.try_clone().unwrap()).unwrap());
    rig.present(frame, &[plane]).unwrap();
    let told = vline::Time::from_nanos(gpu.deadline(fence.as_fd()).unwrap().as_nanos());
    assert_near!(told, deadline, us(20));
    gpu.advance(1).unwrap();
}
