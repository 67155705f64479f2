//! Vblanks and flips as notifications (E6, E7).

use vline::sim::Fault;
use vline::{EventType, Interval, InvalidArgument, Notice, Period, Schedule, Span, Wait, Woken};
use vline_tests::{Profile, Rig, assert_invalid, assert_near, ms, on_every_display};

use super::{events, schedule};

fn notice(rig: &Rig, kind: EventType, timeout: Span) -> Option<Notice> {
    match rig.wait_frame_event(Wait::new(kind).timeout(timeout)).unwrap() {
        Woken::Event(notice) => Some(notice),
        _ => None,
    }
}

fn vblank(rig: &Rig) -> Notice {
    notice(rig, EventType::Vblank, ms(100)).unwrap()
}

#[test]
fn e7_every_refresh_is_counted_once_whatever_the_driver_sends() {
    for fault in [Fault::Silence(ms(200)), Fault::RepeatedVblanks(5), Fault::ZeroTimestamps(0.5)] {
        let rig = Rig::simulated(Profile::ideal());
        rig.start(1, Span::ZERO);
        schedule(&rig, Schedule::vblank());
        let mut last = vblank(&rig);
        rig.monitor().inject(fault);
        for _ in 0..30 {
            let next = vblank(&rig);
            assert_eq!(next.time - last.time, rig.refresh() * next.count as i64, "{fault:?}");
            last = next;
        }
    }
}

on_every_display! {
    fn e6_vblank_and_flip_are_disabled_at_the_next_flip(rig) also(compositor) {
        let signals = events::<1>();
        rig.start(1, ms(8));
        schedule(&rig, Schedule::vblank().signalling(&signals));
        schedule(&rig, Schedule::flip().signalling(&signals));
        schedule(&rig, Schedule::disable(EventType::Vblank));
        schedule(&rig, Schedule::disable(EventType::Flip));
        vblank(&rig);
        assert!(signals[0].take());
        rig.frames(1, ms(1));
        signals[0].reset();
        rig.frames(2, ms(1));
        assert!(!signals[0].take());
        for kind in [EventType::Vblank, EventType::Flip] {
            let wait = rig.wait_frame_event(Wait::new(kind).timeout(ms(40)));
            assert_invalid!(wait, InvalidArgument::NotScheduled(kind));
        }
    }

    fn e6_refreshes_are_not_counted_while_vblank_is_disabled(rig) also(compositor observed) {
        rig.start(1, ms(8));
        schedule(&rig, Schedule::vblank());
        rig.sleep(ms(40));
        schedule(&rig, Schedule::disable(EventType::Vblank));
        rig.frames(6, ms(1));
        schedule(&rig, Schedule::vblank());
        rig.frame(ms(1));
        assert_eq!(vblank(&rig).count, 1);
    }

    fn e7_the_first_vblank_is_the_next_one(rig) also(compositor observed) {
        rig.start(1, ms(8));
        let frame = rig.wait_origin().unwrap();
        schedule(&rig, Schedule::vblank());
        let first = vblank(&rig);
        assert_eq!((first.count, first.token), (1, None));
        assert_near!(first.time, frame.target(), rig.tolerance());
    }

    fn e7_30_hz_has_two_vblanks_in_an_interval(rig) also(compositor observed) {
        rig.set_frame_interval(Interval::HZ_30, Period::ONE).unwrap();
        schedule(&rig, Schedule::origin(ms(4)));
        let frame = rig.wait_origin().unwrap();
        schedule(&rig, Schedule::vblank());
        let target = frame.target();
        rig.show(frame);
        for expected in [target - rig.refresh(), target] {
            assert_near!(vblank(&rig).time, expected, rig.tolerance());
        }
    }

    fn e7_only_the_newest_is_pending_with_its_time_and_count(rig) also(compositor) {
        rig.start(1, ms(8));
        let first = rig.wait_origin().unwrap();
        schedule(&rig, Schedule::vblank());
        schedule(&rig, Schedule::flip());
        rig.show(first);
        let last = rig.frames(3, ms(1)).pop().unwrap();
        rig.sleep(ms(2));
        let time = last.shown().unwrap().at;
        let flip = notice(&rig, EventType::Flip, Span::ZERO);
        assert_eq!(flip, Some(Notice { time, count: 4, token: Some(last.token) }));
        let vblank = vblank(&rig);
        assert_eq!(vblank.count, 4);
        assert_near!(vblank.time, time, rig.tolerance());
        for kind in [EventType::Vblank, EventType::Flip] {
            assert_eq!(notice(&rig, kind, Span::ZERO), None);
        }
    }
}
