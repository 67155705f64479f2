//! P8, by the times at which the simulated monitor truly starts to show frames.

use vline::sim::Fault;
use vline::{
    Error, FlipKind, Interval, LateCause, Period, RefreshMode, Schedule, Span, Tearing, Time,
};
use vline_tests::{Profile, Rig, assert_is, assert_near, ms, on_every_display, us};

/// Runs a test on each driver with a monitor of 48 to 144 Hz, and variable refresh turned on.
fn where_it_varies(test: impl Fn(&Rig)) {
    for profile in Rig::hardware_profiles() {
        println!("on {}", profile.driver);
        test(&Rig::variable(profile.at_hz(144.0).variable_down_to(48.0)));
    }
}

/// Sets the pace and lets it settle.
fn pace(rig: &Rig, interval: Interval, period: Period) {
    rig.set_frame_interval(interval, period).unwrap();
    rig.schedule_frame_event(Schedule::origin(ms(1))).unwrap();
    rig.frames(100, ms(1));
}

/// Runs frames, and asserts that the monitor truly showed them `spacing` apart, with no drift.
#[track_caller]
fn assert_spaced(rig: &Rig, spacing: Span) {
    let times = rig.true_times(300, ms(1));
    for pair in times.windows(2) {
        assert_near!(pair[1] - pair[0], spacing, us(50));
    }
    assert_near!(times[299] - times[0], spacing * 299, us(300));
}

/// Shows a frame that is ready this long after its deadline. Returns its target and true time.
fn show_late(rig: &Rig, lateness: Span) -> (Time, Time) {
    let frame = rig.wait_origin().unwrap();
    rig.sleep(frame.deadline() + lateness - rig.now());
    let record = rig.record(rig.show(frame));
    assert_eq!(record.committed, record.ready);
    assert_eq!(record.shown().unwrap().late, Some(LateCause::Cpu));
    (record.target, rig.monitor().picture().unwrap().since)
}

#[test]
fn p8_it_is_off_until_the_program_turns_it_on_and_the_range_can_be_read() {
    let rig = Rig::simulated(Profile::amdgpu().at_hz(144.0).variable_down_to(48.0));
    let info = rig.display().info();
    assert_eq!(info.capabilities.longest_refresh, Some(Span::from_hz(48.0)));
    assert_eq!(rig.refresh_mode(), RefreshMode::Fixed);
    assert!(!rig.set_frame_interval(Interval::HZ_60, Period::ONE).unwrap().even);

    rig.set_refresh_mode(RefreshMode::Variable).unwrap();
    assert_eq!(rig.refresh_mode(), RefreshMode::Variable);
    assert!(rig.frame_interval().unwrap().0.even);
    // It is within 1 % of two refreshes.
    let length = Span::from_hz(72.5);
    let fitted = rig.set_frame_interval(Interval::new(length), Period::ONE).unwrap();
    assert_near!(fitted.length, length, us(1));
}

#[test]
fn p8_the_interval_is_the_spacing_of_frames() {
    where_it_varies(|rig| {
        for (hertz, period) in [(144.0, Period::TWO), (100.0, Period::ONE), (50.0, Period::THREE)] {
            pace(rig, Interval::from_hz(hertz), period);
            assert_spaced(rig, Span::from_hz(hertz));
            rig.assert_steady(&rig.frames(20, ms(1))[5..], Span::from_hz(hertz));
        }
    });
}

#[test]
fn p8_the_automatic_origin_keeps_the_spacing_with_a_short_lead() {
    where_it_varies(|rig| {
        for hertz in [100.0, 40.0] {
            rig.set_frame_interval(Interval::from_hz(hertz), Period::ONE).unwrap();
            rig.schedule_frame_event(Schedule::origin_auto()).unwrap();
            rig.frames(500, ms(1));
            assert_spaced(rig, Span::from_hz(hertz));
            let latency = rig.record(rig.frame(ms(1))).latency().unwrap();
            assert!(latency < ms(3.5), "{latency}");
        }
    });
}

#[test]
fn p8_slow_commits_do_not_lower_the_rate() {
    let mut profile = Profile::amdgpu().at_hz(144.0).variable_down_to(48.0);
    profile.commit_time = ms(2.5);
    let rig = Rig::variable(profile);
    pace(&rig, Interval::HZ_60, Period::ONE);
    assert_spaced(&rig, us(16_667));
}

#[test]
fn p8_a_late_frame_is_shown_when_ready_and_later_targets_follow_it() {
    where_it_varies(|rig| {
        pace(rig, Interval::from_hz(100.0), Period::ONE);
        for lateness in [ms(0.2), ms(3), ms(8)] {
            let (target, since) = show_late(rig, lateness);
            assert_near!(since, target + lateness, rig.tolerance());
            let next = rig.frames(5, ms(1));
            assert_near!(next[0].target, target + lateness + ms(10), us(50));
            rig.assert_steady(&next, ms(10));
        }
    });
}

#[test]
fn p8_with_an_exact_interval_later_targets_return_to_the_grid() {
    where_it_varies(|rig| {
        pace(rig, Interval::HZ_60.exact(), Period::ONE);
        let (target, since) = show_late(rig, ms(3));
        assert_near!(since, target + ms(3), rig.tolerance());
        let next = rig.frames(5, ms(1));
        assert_near!(next[0].target, target + us(16_667), us(1));
        rig.assert_steady(&next, us(16_667));
    });
}

#[test]
fn p8_below_the_range_frames_are_repeated_and_do_not_jitter() {
    where_it_varies(|rig| {
        let rates = [10.0, 23.976, 24.0, 25.0, 30.0, 40.0, 45.0, 48.0];
        for (hertz, period) in rates.into_iter().zip([Period::ONE, Period::TWO].repeat(4)) {
            pace(rig, Interval::from_hz(hertz), period);
            assert!(rig.frame_interval().unwrap().0.even);
            assert_spaced(rig, Span::from_hz(hertz));
        }
    });
}

#[test]
fn p8_a_repeat_is_no_flip_and_keeps_its_buffer_on_screen() {
    let rig = Rig::variable(Profile::amdgpu().at_hz(144.0).variable_down_to(48.0));
    pace(&rig, Interval::HZ_24, Period::ONE);
    rig.schedule_frame_event(Schedule::flip()).unwrap();
    let token = rig.frame(ms(1));
    rig.shown(token);
    rig.sleep(ms(200));
    let picture = rig.monitor().picture().unwrap();
    assert_eq!(picture.token, Some(token));
    assert!(!picture.layers[0].buffer.is_free());
    let flip = rig.wait_frame_event(vline::Wait::flip());
    assert_is!(flip, Ok(vline::Woken::Event(notice)) if notice.count == 1);
}

#[test]
fn p8_refused_repeats_lose_no_frame() {
    let rig = Rig::variable(Profile::amdgpu().at_hz(144.0).variable_down_to(48.0));
    pace(&rig, Interval::HZ_30, Period::ONE);
    rig.monitor().inject(Fault::BusyCommits(0.3));
    assert!(rig.frames(200, ms(1)).iter().all(|record| record.shown().is_some()));
}

#[test]
fn p8_a_range_too_narrow_for_repeats_is_uneven_at_the_exact_average_rate() {
    let rig = Rig::variable(Profile::amdgpu().variable_down_to(48.0));
    pace(&rig, Interval::HZ_40, Period::TWO);
    assert!(!rig.frame_interval().unwrap().0.even);
    let times = rig.true_times(400, ms(1));
    assert_near!(times[399] - times[0], ms(25) * 399, rig.refresh());
}

#[test]
fn p8_nothing_tears_while_it_is_on() {
    where_it_varies(|rig| {
        pace(rig, Interval::HZ_60, Period::ONE);
        let frame = rig.wait_origin().unwrap();
        let (token, target) = (frame.token(), frame.target());
        rig.present_with(frame, &[rig.plane()], Tearing::Immediate).unwrap();
        assert!(rig.shown(token).at < target - ms(8));
        assert_eq!(rig.monitor().picture().unwrap().kind, FlipKind::Synchronized);
    });
}

#[test]
fn p8_turning_it_off_fits_the_interval_again() {
    where_it_varies(|rig| {
        pace(rig, Interval::from_hz(72.5), Period::TWO);
        let in_flight = [rig.frame(ms(1)), rig.frame(ms(1))];
        rig.set_refresh_mode(RefreshMode::Fixed).unwrap();
        assert!(rig.records(in_flight).iter().all(|record| record.shown().is_some()));
        rig.assert_steady(&rig.frames(60, ms(1))[20..], Span::from_hz(72.0));
    });
}

on_every_display! {
    fn p8_a_display_without_it_says_so_and_goes_on(rig) also(compositor) {
        assert_eq!(rig.display().info().capabilities.longest_refresh, None);
        rig.start(1, ms(4));
        assert_is!(rig.set_refresh_mode(RefreshMode::Variable), Err(Error::Unsupported(_)));
        assert_eq!(rig.refresh_mode(), RefreshMode::Fixed);
        rig.assert_steady(&rig.frames(5, ms(1)), rig.refresh());
    }
}
