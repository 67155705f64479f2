//! When an origin is signalled (O1 to O6).

mod tokens;

use vline::sim::Fault;
use vline::{Error, Frame, Interval, Period, Schedule, Span, Wait, Woken};
use vline_tests::{Profile, Rig, assert_near, ms, on_every_display, on_every_profile, us};

fn origin_within(rig: &Rig, timeout: Span) -> Option<Frame> {
    match rig.wait_frame_event(Wait::origin().timeout(timeout)).unwrap() {
        Woken::Origin(frame) => Some(frame),
        _ => None,
    }
}

#[test]
fn o1_a_frame_committed_in_time_counts_as_on_screen_though_its_event_is_slow() {
    let rig = Rig::simulated(Profile::ideal());
    rig.start(2, ms(18));
    rig.monitor().inject(Fault::SlowFlipEvents(ms(6)));
    let records = rig.frames(10, ms(1));
    rig.assert_steady(&records, rig.refresh());
    assert!(records.iter().all(|record| record.wake_error() == Some(Span::ZERO)));
}

#[test]
fn o1_a_frame_committed_late_does_not() {
    let rig = Rig::simulated(Profile::ideal());
    rig.start(2, ms(18));
    let late = rig.frame(ms(15));
    let next = rig.wait_origin().unwrap();
    assert!(next.woke() >= rig.shown(late).at);
}

#[test]
fn o3_a_slow_flip_event_shortens_the_lead_and_costs_no_interval() {
    let rig = Rig::simulated(Profile::ideal());
    rig.start(1, Span::ZERO);
    rig.monitor().inject(Fault::SlowFlipEvents(ms(5)));
    let records = rig.frames(10, ms(3));
    rig.assert_steady(&records, rig.refresh());
    for record in &records[1..] {
        let origin = record.origin.unwrap();
        assert_eq!((origin.signalled, record.woke), (origin.due + ms(5), origin.due + ms(5)));
    }
}

#[test]
fn o6_a_frame_with_no_flip_event_counts_as_shown_after_100_ms_or_three_intervals() {
    for (interval, patience) in [(Interval::HZ_60, ms(100)), (Interval::from_hz(20.0), ms(150))] {
        let rig = Rig::simulated(Profile::ideal());
        rig.set_frame_interval(interval, Period::ONE).unwrap();
        rig.schedule_frame_event(Schedule::origin(ms(4))).unwrap();
        assert!(!rig.shown(rig.frame(ms(1))).estimated);
        rig.monitor().inject(Fault::LostFlipEvent);
        let record = rig.record(rig.frame(ms(1)));
        assert_near!(rig.now(), record.committed.unwrap() + patience + us(500), us(501));
        let shown = record.shown().unwrap();
        assert_eq!((shown.estimated, shown.at), (true, rig.monitor().picture().unwrap().since));
        rig.assert_steady(&rig.frames(5, ms(1))[1..], rig.frame_interval().unwrap().0.length);
    }
}

on_every_profile! {
    fn o6_a_flip_event_that_comes_after_all_is_not_taken_for_the_next_frame(rig) {
        rig.start(1, ms(4));
        rig.monitor().inject(Fault::SlowFlipEvents(ms(115)));
        assert!(rig.shown(rig.frame(ms(1))).estimated);
        rig.monitor().inject(Fault::SlowFlipEvents(Span::ZERO));
        rig.assert_steady(&rig.frames(5, ms(1))[1..], rig.refresh());
    }
}

on_every_display! {
    fn o1_origins_are_withheld_while_a_frame_is_overdue(rig) also(compositor) {
        rig.start(3, ms(40));
        let frame = rig.wait_origin().unwrap();
        let token = frame.token();
        let (fence, gpu) = rig.world.pending_fence();
        rig.present(frame, &[rig.plane().fence(fence)]).unwrap();
        assert!(origin_within(&rig, ms(80)).is_none());
        gpu.finish();
        let next = rig.wait_origin().unwrap();
        let shown = rig.frame_statistics(token).unwrap().unwrap().shown().unwrap().at;
        assert_near!(next.target(), shown + rig.refresh(), rig.tolerance());
    }

    fn o2_origins_are_withheld_while_the_period_is_full(rig) also(compositor observed) {
        rig.start(2, Span::ZERO);
        rig.set_frame_interval(Interval::HZ_60, Period::ONE).unwrap();
        rig.frame(ms(1));
        let second = rig.frame(ms(1));
        let _third = rig.wait_origin().unwrap();
        assert!(rig.frame_statistics(second).unwrap().is_some());
    }

    fn o2_one_buffer_more_than_the_period_needs_no_protection(rig) also(compositor) {
        rig.start(2, Span::ZERO);
        for (buffer, work) in rig.buffers[..3].iter().cycle().zip([1, 1, 1, 40, 1, 1, 20, 20, 1, 1, 1]) {
            let frame = rig.wait_origin().unwrap();
            assert!(buffer.is_free());
            rig.sleep(ms(work));
            rig.present(frame, &[vline::Plane::new(buffer)]).unwrap();
        }
    }

    fn o2_a_buffer_is_free_once_another_has_replaced_it(rig) {
        rig.start(1, ms(8));
        let first = &rig.buffers[0];
        rig.frame(ms(1));
        assert!(matches!(first.pixels(), Err(Error::BufferInUse)));
        assert!(!rig.wait_until_free(first, ms(40)).unwrap());
        let second = rig.frame(ms(1));
        assert!(!first.is_free());
        assert!(rig.wait_until_free(first, ms(40)).unwrap());
        assert_near!(rig.now(), rig.shown(second).at, ms(1));
    }

    fn o3_a_target_that_a_late_frame_takes_has_no_origin(rig) also(compositor) {
        rig.start(1, ms(8));
        let late = rig.frame(ms(12));
        let records = rig.frames(4, ms(1));
        assert_near!(records[0].target, rig.shown(late).at + rig.refresh(), rig.tolerance());
        rig.assert_steady(&records, rig.refresh());
    }

    fn o3_a_withheld_origin_fires_on_release_unless_its_deadline_has_passed(rig)
    also(compositor observed) {
        rig.start(1, ms(4));
        for (held_for, intervals, wait) in [(ms(20), 1, ms(0)), (ms(30), 2, ms(3.33))] {
            let held = rig.wait_origin().unwrap();
            let target = held.target();
            assert!(origin_within(&rig, held_for).is_none());
            drop(held);
            let released = rig.now();
            let next = rig.wait_origin().unwrap();
            assert_near!(next.target(), target + rig.refresh() * intervals, rig.tolerance());
            assert_near!(next.woke(), released + wait, us(400));
        }
    }
}
