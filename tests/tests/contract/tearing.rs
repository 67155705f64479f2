//! P6 and P7, and E7's two flips in an interval, against what the simulated monitor truly shows.

use vline::sim::Picture;
use vline::{FlipKind, FrameRecord, LateCause, Schedule, Span, Tearing, Time, Token, Wait};
use vline_tests::{Ended, Profile, Rig, assert_near, ms, on_every_display, us};

/// Runs a test on each driver that tears when asked, once it has settled at period 1.
fn where_it_tears(test: impl Fn(&Rig)) {
    for profile in
        [Profile::ideal(), Profile::amdgpu(), Profile::nvidia(), Profile::nvidia_with_vblank()]
    {
        println!("on {}", profile.driver);
        test(&settled(profile));
    }
}

fn settled(profile: Profile) -> Rig {
    let rig = Rig::simulated(profile);
    rig.start(1, ms(4));
    rig.frames(120, ms(1));
    rig
}

/// Presents the next frame this long after its target.
fn present_after(rig: &Rig, lateness: Span, tearing: Tearing) -> Token {
    let frame = rig.wait_origin().unwrap();
    let token = frame.token();
    rig.sleep((frame.target() + lateness - rig.now()).max(Span::ZERO));
    rig.present_with(frame, &[rig.plane()], tearing).unwrap();
    token
}

fn outcome(rig: &Rig, lateness: Span, tearing: Tearing) -> (FrameRecord, Picture) {
    let record = rig.record(present_after(rig, lateness, tearing));
    let picture = rig.monitor().picture().unwrap();
    assert_eq!(picture.token, Some(record.token));
    (record, picture)
}

/// The time that the scan takes over this much of the screen.
fn scanning(rig: &Rig, percent: f64) -> Span {
    let timing = rig.display().info().timing;
    (timing.refresh - timing.blanking()).scaled(percent / 100.0)
}

/// How much of the screen the monitor had truly scanned at a recent time.
fn true_percent(rig: &Rig, at: Time) -> f64 {
    let refresh = rig.display().info().timing.refresh;
    let into_scan = (at - rig.monitor().next_refresh()).as_nanos().rem_euclid(refresh.as_nanos());
    Span::from_nanos(into_scan) / scanning(rig, 1.0)
}

#[test]
fn p6_a_late_frame_tears_in_at_once_and_its_record_says_where() {
    where_it_tears(|rig| {
        for percent in [1.0, 10.0, 33.0, 49.0] {
            let (record, truth) = outcome(rig, scanning(rig, percent), Tearing::Threshold(50));
            let shown = record.shown().unwrap();
            assert_eq!((truth.kind, shown.kind), (FlipKind::Torn, FlipKind::Torn));
            assert_eq!(record.committed, record.ready);
            assert_eq!((shown.late, shown.repeats), (Some(LateCause::Cpu), 0));
            assert!(shown.estimated && !shown.tear_refused);
            assert_near!(shown.at, truth.since, rig.tolerance());
            let tolerance = rig.tolerance() / scanning(rig, 1.0);
            assert_near!(
                f64::from(shown.scanned_percent),
                true_percent(rig, truth.since),
                tolerance
            );
        }
    });
}

#[test]
fn p6_past_the_threshold_or_with_none_it_waits_for_the_refresh() {
    where_it_tears(|rig| {
        let cases =
            [(51.0, Tearing::Threshold(50)), (1.0, Tearing::Threshold(0)), (1.0, Tearing::Never)];
        for (percent, tearing) in cases {
            let (record, truth) = outcome(rig, scanning(rig, percent), tearing);
            let shown = record.shown().unwrap();
            assert_eq!((truth.kind, shown.kind), (FlipKind::Synchronized, FlipKind::Synchronized));
            assert_eq!((shown.scanned_percent, shown.tear_refused, shown.repeats), (0.0, false, 1));
            assert_near!(truth.since, record.target + rig.refresh(), rig.tolerance());
        }
    });
}

#[test]
fn p6_a_threshold_never_tears_a_frame_that_is_on_time() {
    where_it_tears(|rig| {
        for early in [ms(12), ms(6), ms(1.3)] {
            let (record, truth) = outcome(rig, -early, Tearing::Threshold(100));
            assert_eq!(truth.kind, FlipKind::Synchronized);
            rig.assert_steady(&[record], rig.refresh());
        }
    });
}

#[test]
fn p6_a_frame_just_past_its_deadline_still_makes_its_refresh() {
    where_it_tears(|rig| {
        for step in 0..40 {
            let early = rig.overhead() - us(20) * step;
            let (record, truth) = outcome(rig, -early, Tearing::Threshold(5));
            assert_near!(truth.since, record.target, ms(0.7));
            assert_eq!(record.shown().unwrap().repeats, 0, "{early} early");
        }
    });
}

#[test]
fn p6_the_immediate_flag_flips_before_the_target() {
    where_it_tears(|rig| {
        let (record, truth) = outcome(rig, -ms(9), Tearing::Immediate);
        assert_eq!((truth.kind, record.shown().unwrap().late), (FlipKind::Torn, None));
        assert_near!(truth.since, record.ready.unwrap(), ms(0.4));
        let next = rig.frames(3, ms(1));
        assert_near!(next[0].target, record.target + rig.refresh(), rig.tolerance());
        rig.assert_steady(&next, rig.refresh());
    });
}

#[test]
fn p6_the_immediate_flag_waits_for_the_fence() {
    where_it_tears(|rig| {
        let (frame, (fence, gpu)) = (rig.wait_origin().unwrap(), rig.world.pending_fence());
        let token = frame.token();
        rig.present_with(frame, &[rig.plane().fence(fence)], Tearing::Immediate).unwrap();
        rig.sleep(ms(5));
        assert_ne!(rig.monitor().picture().unwrap().token, Some(token));
        gpu.finish();
        rig.sleep(ms(0.4));
        assert_eq!(rig.monitor().picture().unwrap().token, Some(token));
    });
}

#[test]
fn p7_a_torn_frame_moves_later_targets_by_whole_refreshes() {
    where_it_tears(|rig| {
        for whole in 0..3 {
            let lateness = rig.refresh() * whole + ms(2);
            let (torn, truth) = outcome(rig, lateness, Tearing::Threshold(30));
            assert_eq!((truth.kind, torn.shown().unwrap().repeats), (FlipKind::Torn, whole as u32));
            let next = rig.frames(3, ms(1));
            let moved = torn.target + rig.refresh() * (whole + 1);
            assert_near!(next[0].target, moved, rig.tolerance());
            rig.assert_steady(&next, rig.refresh());
        }
    });
}

#[test]
fn p7_where_the_driver_cannot_tear_the_frame_waits_and_says_so() {
    let (mut lacking, mut refusing) = (Profile::amdgpu(), Profile::amdgpu());
    lacking.tearing = false;
    refusing.refuses_tears = true;
    for profile in [lacking, refusing, Profile::immediate()] {
        let rig = settled(profile);
        let cases = [
            (ms(2), Tearing::Threshold(50), 1),
            (ms(2), Tearing::Immediate, 1),
            (-ms(9), Tearing::Immediate, 0),
        ];
        for (lateness, tearing, refreshes) in cases {
            let (record, truth) = outcome(&rig, lateness, tearing);
            let shown = record.shown().unwrap();
            assert_eq!((truth.kind, shown.kind), (FlipKind::Synchronized, FlipKind::Synchronized));
            assert!(shown.tear_refused && shown.scanned_percent == 0.0, "{shown:?}");
            assert_near!(shown.at, record.target + rig.refresh() * refreshes, rig.tolerance());
        }
        let (past_threshold, _) = outcome(&rig, ms(12), Tearing::Threshold(50));
        let (on_time, _) = outcome(&rig, -ms(5), Tearing::Threshold(50));
        assert!(![past_threshold, on_time].iter().any(|r| r.shown().unwrap().tear_refused));
    }
}

#[test]
fn p7_the_first_tear_on_i915_waits_and_is_recorded_so() {
    let rig = settled(Profile::i915());
    for kind in [FlipKind::Synchronized, FlipKind::Torn, FlipKind::Torn] {
        let (record, truth) = outcome(&rig, ms(3), Tearing::Threshold(50));
        let shown = record.shown().unwrap();
        assert_eq!((truth.kind, shown.kind), (kind, kind));
        assert_eq!(shown.tear_refused, kind == FlipKind::Synchronized);
        assert_near!(shown.at, truth.since, rig.tolerance());
    }
    rig.assert_steady(&rig.frames(5, ms(1)), rig.refresh());
}

#[test]
fn e7_immediate_presents_can_flip_twice_in_an_interval() {
    where_it_tears(|rig| {
        rig.schedule_frame_event(Schedule::flip()).unwrap();
        let late = present_after(rig, ms(1), Tearing::Immediate);
        let early = present_after(rig, -ms(10), Tearing::Immediate);
        let (first, second) = (rig.shown(late).at, rig.shown(early).at);
        let began = rig.record(late).target;
        assert!(began < first && first < second && second < began + rig.refresh());
        let notice = rig.wait_frame_event(Wait::flip().timeout(Span::ZERO)).notice();
        assert_eq!((notice.count, notice.token, notice.time), (2, Some(early), second));
    });
}

on_every_display! {
    fn p4_a_frame_after_an_immediate_one_is_still_held_for_its_target(rig) also(compositor) {
        rig.start(3, ms(1));
        rig.frames(5, ms(1));
        for _ in 0..2 {
            let frame = rig.wait_origin().unwrap();
            rig.present_with(frame, &[rig.plane()], Tearing::Immediate).unwrap();
        }
        rig.assert_steady(&rig.frames(5, ms(1)), rig.refresh());
    }

    fn p7_a_record_tells_a_tear_from_a_refusal(rig) also(compositor) {
        rig.start(1, ms(4));
        rig.frames(5, ms(1));
        // The first is for i915's sake.
        let [_, token] = [(); 2].map(|()| present_after(&rig, ms(3), Tearing::Threshold(50)));
        let (shown, can) = (rig.shown(token), rig.display().info().capabilities.tearing);
        assert_eq!((shown.kind == FlipKind::Torn, shown.tear_refused), (can, !can));
    }
}
