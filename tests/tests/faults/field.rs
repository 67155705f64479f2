//! Faults that other frame pacers met on users' machines. Each test names the public report.
//!
//! Two more are tested in `vline-kms`, since only it sees them: the wrap of the kernel's 32-bit
//! count, and a fence property that fails with EPERM.

use vline::sim::{Fault, Simulator};
use vline::{
    ClockKind, Error, FrameRecord, Interval, Loss, Period, Schedule, Span, Unavailable, Wait,
};
use vline_tests::{Ended, Profile, Rig, assert_is, assert_near, ms, on_every_profile, us};

const REFRESH: Span = Span::from_hz(60.0);

fn running(profile: Profile) -> Rig {
    let rig = Rig::simulated(profile);
    rig.start(1, ms(8));
    rig
}

/// How far the pipeline's next target is from the monitor's true refreshes.
fn phase_error(rig: &Rig) -> Span {
    let frame = rig.wait_origin().unwrap();
    let refreshes = (frame.target() - rig.monitor().next_refresh()) / REFRESH;
    rig.show(frame);
    REFRESH.scaled(refreshes - refreshes.round()).abs()
}

fn repeats(records: &[FrameRecord]) -> u32 {
    records.iter().map(|record| record.shown().expect("it was shown").repeats).sum()
}

/// gamescope#873
#[test]
fn a_60_hz_mode_that_runs_at_59_94_does_not_slip_in_ten_minutes() {
    for mut profile in Rig::hardware_profiles() {
        profile.refresh_error = 60.0 / 59.94;
        let rig = running(profile);
        let times = rig.true_times(36_000, ms(6));
        for pair in times.windows(2) {
            assert_near!(pair[1] - pair[0], Span::from_hz(59.94), us(1));
        }
        rig.assert_steady(&rig.frames(10, ms(6)), Span::from_hz(59.94));
    }
}

/// cosmic-comp#581, gpuvis#30
#[test]
fn events_that_arrive_before_their_timestamps_do_not_move_the_phase() {
    for ahead in [200, 300, 400].map(us) {
        let mut profile = Profile::ideal();
        profile.event_delay = -ahead;
        let rig = running(profile);
        rig.assert_steady(&rig.frames(100, ms(1)), REFRESH);
        assert!(phase_error(&rig) < us(1));
        rig.schedule_frame_event(Schedule::vblank()).unwrap();
        let notice = rig.wait_frame_event(Wait::vblank()).notice();
        assert_near!(notice.time - rig.now(), ahead, us(1));
    }
}

/// evdi#512
#[test]
fn flips_that_complete_after_a_millisecond_give_60_frames_a_second() {
    let mut profile = Profile::immediate();
    profile.commit_time = ms(1);
    for period in [1, 3] {
        let rig = Rig::simulated(profile.clone());
        rig.start(period, Span::ZERO);
        assert_eq!(rig.clock_kind(), ClockKind::Synthetic);
        let times = rig.true_times(61, Span::ZERO);
        assert_near!(times[60] - times[0], Span::from_secs(1), us(100));
    }
}

/// aquamarine#340
#[test]
fn without_vblanks_the_clock_is_estimated_and_misses_are_counted_from_time() {
    for seed in 0..100 {
        let mut profile = Profile::nvidia();
        profile.seed = seed;
        let rig = running(profile);
        assert_eq!(rig.clock_kind(), ClockKind::Estimated);
        rig.frames(120, ms(1));
        let worst = (0..120).map(|_| phase_error(&rig)).max().unwrap();
        assert!(worst < us(100), "seed {seed} is off by {worst}");
        assert_eq!(rig.shown(rig.frame(ms(1) + REFRESH * 3)).repeats, 3);
    }
}

/// aquamarine#347
#[test]
fn an_output_that_refuses_commits_leaves_another_untouched() {
    // An eighth of 240 commits a second is 30, as is a third of the 90 that 60 frames then take.
    for (troubled, share, other) in [(240.0, 0.125, 60.0), (60.0, 1.0 / 3.0, 240.0)] {
        let simulator = Simulator::new();
        let [troubled, other] = [troubled, other].map(|hertz| {
            let rig = Rig::in_simulator(&simulator, Profile::amdgpu().at_hz(hertz));
            rig.set_frame_interval(Interval::REFRESH, Period::ONE).unwrap();
            rig.schedule_frame_event(Schedule::origin(ms(1))).unwrap();
            rig
        });
        troubled.monitor().inject(Fault::BusyCommits(share));
        let renderer = simulator.spawn(move || troubled.true_times(2_000, ms(1)));
        other.assert_steady(&other.frames(480, ms(1)), other.refresh());
        assert_eq!(renderer.join().unwrap().len(), 2_000);
    }
}

/// picom#1172
#[test]
fn a_hundred_identical_vblanks_after_a_gap_are_ignored_and_the_phase_is_found_again() {
    let rig = running(Profile::amdgpu());
    rig.schedule_frame_event(Schedule::vblank()).unwrap();
    rig.frames(10, ms(1));
    rig.monitor().inject(Fault::Silence(Span::from_secs(10)));
    rig.monitor().inject(Fault::PhaseJump(ms(7)));
    rig.sleep(Span::from_secs(10) + REFRESH * 2);
    rig.wait_frame_event(Wait::vblank()).notice();
    rig.monitor().inject(Fault::RepeatedVblanks(100));
    assert_eq!(rig.wait_frame_event(Wait::vblank()).notice().count, 1);
    assert!(phase_error(&rig) < us(30));
    rig.assert_steady(&rig.frames(60, ms(1)), REFRESH);
}

/// chonkstep#213
#[test]
fn frames_just_slower_than_variable_refresh_do_not_fall_to_half_rate() {
    for profile in Rig::hardware_profiles() {
        let rig = Rig::variable(profile.at_hz(144.0).variable_down_to(48.0));
        rig.set_frame_interval(Interval::REFRESH, Period::TWO).unwrap();
        rig.schedule_frame_event(Schedule::origin(Span::ZERO)).unwrap();
        let vline_tests::World::Simulated(simulator) = &rig.world else { unreachable!() };
        let on_the_cpu = || rig.frame(ms(7.2));
        let on_the_gpu = || {
            let frame = rig.wait_origin().unwrap();
            let token = frame.token();
            rig.present(frame, &[rig.plane().fence(simulator.gpu(ms(7.2)))]).unwrap();
            token
        };
        for frame in [&on_the_cpu as &dyn Fn() -> _, &on_the_gpu] {
            let records = rig.records((0..400).map(|_| frame()));
            let at = |index: usize| records[index].shown().unwrap().at;
            (100..399).for_each(|i| assert_near!(at(i + 1) - at(i), ms(7.2), rig.tolerance()));
            assert_near!((at(399) - at(100)) / 299, ms(7.2), us(5));
        }
    }
}

/// niri#1214
#[test]
fn sixty_frames_a_second_are_steady_with_variable_refresh() {
    for profile in Rig::hardware_profiles() {
        let rig = Rig::variable(profile.at_hz(144.0).variable_down_to(48.0));
        rig.start(1, ms(4));
        let times = rig.true_times(600, ms(5));
        for pair in times.windows(2) {
            assert_near!(pair[1] - pair[0], REFRESH, us(50));
        }
    }
}

on_every_profile! {
    /// kmscon#516
    fn busy_commits_cause_no_stall(rig) {
        rig.start(1, ms(8));
        rig.monitor().inject(Fault::BusyCommits(0.05));
        assert_eq!(repeats(&rig.frames(500, ms(1))), 0);
    }

    /// kmscon#516
    fn retries_of_a_busy_commit_are_bounded(rig) {
        rig.start(1, ms(8));
        rig.monitor().inject(Fault::BusyCommits(1.0));
        let before = rig.monitor().commits();
        let record = rig.record(rig.frame(ms(1)));
        assert_eq!(record.outcome, vline::Outcome::GivenUp(vline::GivenUp::Rejected));
        assert!(rig.now() - record.woke < ms(1_100));
        assert!(rig.monitor().commits() - before < 80);
        rig.monitor().inject(Fault::BusyCommits(0.0));
        rig.assert_steady(&rig.frames(10, ms(1)), REFRESH);
    }

    /// aquamarine#343
    fn a_flip_event_lost_at_a_change_of_mode_times_out(rig) {
        rig.set_frame_interval(Interval::REFRESH, Period::ONE).unwrap();
        rig.schedule_frame_event(Schedule::origin(ms(4))).unwrap();
        rig.frames(10, ms(1));
        let (token, before) = (rig.frame(ms(1)), rig.monitor().commits());
        if rig.clock_kind() == ClockKind::Synthetic {
            // Such a commit is held until its target.
            while rig.monitor().commits() == before {
                rig.sleep(us(10));
            }
        }
        let changed = rig.now();
        rig.monitor().inject(Fault::ModeChange(Profile::ideal().at_hz(74.99).timing));
        assert!(rig.shown(token).estimated);
        let records = rig.frames(30, ms(1));
        assert!(records[0].target - changed < ms(250));
        // The first has what is left of its lead after the timeout (O3).
        rig.assert_steady(&records[1..], Span::from_hz(74.99));
    }

    /// mir#3067
    fn waits_report_a_vt_switch_and_the_pipeline_then_resumes(rig) {
        rig.start(2, ms(8));
        rig.frames(10, ms(1));
        rig.monitor().inject(Fault::Lose(Loss::SwitchedAway));
        let back = rig.now() + Span::from_secs(2);
        rig.frame(ms(1));
        rig.sleep(REFRESH * 2);
        while rig.now() < back {
            let switched = Unavailable::Lost(Loss::SwitchedAway);
            assert_is!(rig.wait_origin(), Err(Error::Unavailable(why)) if why == switched);
            rig.sleep(ms(100));
        }
        rig.monitor().inject(Fault::Restore);
        assert!(rig.wait_until_available(ms(250)).unwrap());
        rig.assert_steady(&rig.frames(60, ms(1)), REFRESH);
    }

    /// Vulkan-Docs#2507
    fn a_screen_that_is_switched_off_causes_neither_a_hang_nor_a_busy_loop(rig) {
        rig.start(1, ms(8));
        rig.frames(10, ms(1));
        let in_flight = rig.frame(ms(1));
        rig.monitor().inject(Fault::Lose(Loss::ScreenOff));
        let (off, commits) = (rig.now(), rig.monitor().commits());
        let frames = std::iter::from_fn(|| rig.wait_origin().ok()).map(|frame| rig.show(frame));
        assert!(frames.take(3).count() <= 1, "stale events set origins off");
        assert!(rig.now() - off < Span::from_secs(1));
        assert_eq!(rig.availability(), Err(Unavailable::Lost(Loss::ScreenOff)));
        assert!(rig.frame_statistics(in_flight).unwrap().is_some());
        assert!(!rig.wait_until_available(Span::from_secs(10)).unwrap());
        assert!(rig.monitor().commits() - commits <= 1);
        rig.monitor().inject(Fault::Restore);
        assert!(rig.wait_until_available(ms(250)).unwrap());
        rig.assert_steady(&rig.frames(60, ms(1)), REFRESH);
    }

    /// The kernel's `drm_vblank.c`, which marks a timestamp that it does not know with zero.
    fn pacing_goes_on_through_zero_timestamps(rig) {
        rig.start(1, ms(8));
        rig.frames(120, ms(1));
        for share in [0.3, 1.0] {
            rig.monitor().inject(Fault::ZeroTimestamps(share));
            rig.assert_steady(&rig.frames(120, ms(1)), REFRESH);
        }
    }
}
