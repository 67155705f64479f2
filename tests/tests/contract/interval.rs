//! Setting the interval (I1 to I5).

use vline::sim::Fault;
use vline::{Error, Interval, InvalidArgument, Period, Schedule, Span};
use vline_tests::{Profile, Rig, assert_invalid, assert_is, assert_near, ms, on_every_display, us};

fn at_hz(hz: f64) -> Rig {
    Rig::simulated(Profile::ideal().at_hz(hz))
}

fn start(rig: &Rig, interval: Interval) -> vline::FittedInterval {
    let fitted = rig.set_frame_interval(interval, Period::ONE).unwrap();
    rig.schedule_frame_event(Schedule::origin(Span::ZERO)).unwrap();
    fitted
}

#[test]
fn i1_the_period_is_1_to_7() {
    for period in 1..=7 {
        assert_eq!(Period::new(period).unwrap().get(), period as usize);
    }
    for period in [0, 8, 257, u32::MAX] {
        assert_eq!(Period::new(period), Err(InvalidArgument::Period(period)));
    }
}

#[test]
fn i1_the_constants_give_their_rates() {
    use Interval as I;
    for (interval, refreshes) in
        [(I::HZ_24, 5), (I::HZ_30, 4), (I::HZ_40, 3), (I::HZ_60, 2), (I::HZ_120, 1)]
    {
        let rig = at_hz(120.0);
        assert_eq!(start(&rig, interval).refreshes, refreshes as f64);
        rig.assert_steady(&rig.frames(5, ms(1)), Span::from_hz(120.0) * refreshes);
    }
}

#[test]
fn i2_an_interval_snaps_within_one_per_cent() {
    let rig = at_hz(59.94);
    let fitted = start(&rig, Interval::HZ_60);
    assert_eq!((fitted.length, fitted.even), (Span::from_hz(59.94), true));
    rig.assert_steady(&rig.frames(100, ms(1)), fitted.length);
    for (share, snaps) in [(0.989, false), (0.991, true), (1.009, true), (1.011, false)] {
        let length = fitted.length.scaled(2.0 * share);
        let other = rig.set_frame_interval(Interval::new(length), Period::ONE).unwrap();
        assert_eq!(other.even, snaps);
        assert_near!(other.length, if snaps { fitted.length * 2 } else { length }, us(1));
    }
}

#[test]
fn i2_otherwise_the_rate_is_exact_and_targets_fall_on_their_nearest_refreshes() {
    let cases = [
        (144.0, Interval::HZ_60, us(16_667)),
        (75.0, Interval::HZ_30, us(33_333)),
        (60.0, Interval::HZ_24, us(41_667)),
        (59.94, Interval::HZ_30.exact(), us(33_333)),
        (60.5, Interval::HZ_60.exact(), us(16_667)),
    ];
    for (hz, interval, length) in cases {
        let rig = at_hz(hz);
        let fitted = start(&rig, interval);
        assert_eq!((fitted.length, fitted.even), (length, false));
        let records = rig.frames(400, ms(2));
        for (index, record) in (0..).zip(&records) {
            let shown = record.shown().unwrap();
            assert_eq!((shown.at, shown.late, shown.repeats), (record.target, None, 0));
            // Half a refresh, and what counts as a tie.
            assert_near!(shown.at, records[0].target + length * index, rig.refresh().scaled(0.52));
        }
    }
}

#[test]
fn i2_the_interval_is_fitted_again_when_the_mode_changes() {
    let rig = at_hz(60.0);
    start(&rig, Interval::HZ_30);
    for (hz, refreshes) in [(120.0, 4), (59.94, 2), (24.0, 1)] {
        rig.frame(ms(1));
        rig.monitor().inject(Fault::ModeChange(Profile::ideal().at_hz(hz).timing));
        rig.frames(3, ms(1));
        assert_eq!(rig.frame_interval().unwrap().0.refreshes, refreshes as f64);
        rig.assert_steady(&rig.frames(5, ms(1)), Span::from_hz(hz) * refreshes);
    }
}

#[test]
fn i2_frames_in_flight_keep_their_times_when_the_mode_slows() {
    let rig = at_hz(240.0);
    rig.start(3, Span::ZERO);
    let frame = rig.wait_origin().unwrap();
    let target = frame.target();
    rig.monitor().inject(Fault::ModeChange(Profile::ideal().at_hz(60.0).timing));
    assert_near!(rig.shown(rig.show(frame)).at, target, ms(17));
}

#[test]
fn i2_jitter_does_not_break_the_cadence_of_targets_halfway_between_refreshes() {
    for seed in 0..10 {
        let mut profile = Profile::amdgpu();
        profile.seed = seed;
        let rig = Rig::simulated(profile);
        rig.sleep(ms(1_000));
        start(&rig, Interval::HZ_40);
        for records in rig.frames(200, ms(1)).windows(3) {
            assert_near!(records[2].target - records[0].target, ms(50), rig.tolerance());
        }
    }
}

on_every_display! {
    fn i1_the_period_does_not_divide_the_rate(rig) also(compositor) {
        rig.start(7, Span::ZERO);
        let records = rig.frames(12, ms(2));
        rig.assert_steady(&records, rig.refresh());
        rig.assert_leads(&records, rig.refresh() * 7);
    }

    fn i2_30_hz_shows_each_frame_twice(rig) also(compositor) {
        let fitted = start(&rig, Interval::HZ_30);
        assert_eq!((fitted.refreshes, fitted.even), (2.0, true));
        rig.assert_steady(&rig.frames(6, ms(2)), rig.refresh() * 2);
    }

    fn i2_even_lengths_are_listed_and_one_refresh_can_be_asked_for(rig) also(compositor observed) {
        assert_eq!(start(&rig, Interval::REFRESH).length, rig.refresh());
        assert!(rig.even_intervals().count() >= 59);
        for (refreshes, length) in (1..).zip(rig.even_intervals()) {
            let fitted = rig.set_frame_interval(Interval::new(length), Period::ONE).unwrap();
            assert_eq!((fitted.refreshes, fitted.even), (f64::from(refreshes), true));
        }
    }

    fn i2_an_interval_shorter_than_a_refresh_is_refused_and_changes_nothing(rig)
    also(compositor observed) {
        let set = |interval| rig.set_frame_interval(interval, Period::TWO);
        let nearly = Interval::from_hz(60.3).exact();
        for interval in [Interval::HZ_120, Interval::from_micros(0), Interval::new(ms(-17)), nearly] {
            assert_is!(
                set(interval),
                Err(Error::InvalidArgument(InvalidArgument::IntervalTooShort { .. })),
            );
        }
        assert_invalid!(set(Interval::new(ms(1_001))), InvalidArgument::IntervalTooLong(ms(1_001)));
        assert_eq!(rig.frame_interval(), None);
    }

    fn i3_calls_on_every_frame_and_in_mid_frame_disturb_nothing(rig) also(compositor) {
        rig.start(2, ms(4));
        let frame = |_| {
            rig.start(2, ms(4));
            let frame = rig.wait_origin().unwrap();
            rig.start(2, ms(4));
            rig.show(frame)
        };
        let records = rig.records((0..12).map(frame));
        rig.assert_steady(&records, rig.refresh());
        rig.assert_leads(&records, rig.refresh() * 2 - ms(4));
    }

    fn i4_the_old_lead_stays_until_the_origin_is_scheduled_again(rig) also(compositor observed) {
        rig.start(1, ms(8));
        rig.set_frame_interval(Interval::HZ_60, Period::THREE).unwrap();
        let records = rig.frames(5, ms(1));
        assert_eq!(records[4].period, Period::THREE);
        rig.assert_leads(&records, rig.refresh() - ms(8));
        rig.schedule_frame_event(Schedule::origin(ms(8))).unwrap();
        rig.assert_leads(&rig.frames(7, ms(1))[4..], rig.refresh() * 3 - ms(8));
    }

    fn i4_the_old_lead_is_capped_at_the_new_period(rig) also(compositor) {
        rig.start(3, ms(8));
        rig.set_frame_interval(Interval::HZ_60, Period::ONE).unwrap();
        let records = rig.frames(9, ms(1));
        rig.assert_steady(&records, rig.refresh());
        rig.assert_leads(&records[4..], rig.refresh());
    }

    fn i5_later_calls_wait_for_a_flip_and_frames_keep_what_they_started_with(rig) also(compositor) {
        let in_effect = || rig.frame_interval().map(|(fitted, period)| (fitted.refreshes, period));
        rig.start(2, ms(4));
        assert_eq!(in_effect(), Some((1.0, Period::TWO)));
        rig.set_frame_interval(Interval::HZ_30, Period::ONE).unwrap();
        rig.schedule_frame_event(Schedule::origin(ms(20))).unwrap();
        let first = rig.frame(ms(1));
        let second = rig.wait_origin().unwrap();
        assert_eq!(in_effect(), Some((1.0, Period::TWO)));
        rig.shown(first);
        assert_eq!(in_effect(), Some((2.0, Period::ONE)));

        let old = rig.record(rig.show(second));
        let new = rig.record(rig.frame(ms(1)));
        assert_eq!((old.period, new.period), (Period::TWO, Period::ONE));
        assert_near!(old.interval, rig.refresh(), rig.tolerance());
        assert_near!(new.interval, rig.refresh() * 2, rig.tolerance());
        assert_near!(old.offset, ms(4), us(1));
        assert_near!(new.offset, ms(20), us(1));
        assert_near!(new.target - old.target, rig.refresh() * 2, rig.tolerance());
    }
}
