//! Scheduling events (E1 to E7).

mod notices;

use vline::{Event, EventType, Interval, InvalidArgument, Period, Placement, Schedule, Span};
use vline_tests::{Profile, Rig, assert_invalid, assert_near, auto, ms, on_every_display, us};

fn events<const N: usize>() -> [Event; N] {
    std::array::from_fn(|_| auto())
}

fn schedule(rig: &Rig, schedule: Schedule<'_>) -> vline::Scheduled {
    rig.schedule_frame_event(schedule).unwrap()
}

#[test]
fn e3_the_origin_is_rounded_down_to_a_true_scanline() {
    for profile in [Profile::ideal(), Profile::ideal().sized(640, 480).at_hz(120.0)] {
        let timing = profile.timing;
        let lines = |count: f64| timing.refresh.scaled(count / f64::from(timing.total_lines));
        for (asked, line) in [(0.0, 0), (0.9, 0), (1.0, 1), (100.1, 100), (333.9, 333)] {
            let rig = Rig::simulated(profile.clone());
            rig.set_frame_interval(Interval::REFRESH, Period::TWO).unwrap();
            let scheduled = schedule(&rig, Schedule::origin(timing.refresh + lines(asked)));
            assert_eq!(scheduled.line, line);
            assert_near!(scheduled.offset, timing.refresh + lines(line.into()), us(1));
            let frame = rig.wait_origin().unwrap();
            assert_eq!(frame.origin().unwrap().line, line);
            let left = rig.monitor().next_refresh() - rig.now();
            assert_near!(left, timing.refresh - lines(line.into()), us(1));
        }
    }
}

on_every_display! {
    fn e1_scheduling_needs_an_interval_and_a_list_of_at_most_seven(rig) also(compositor observed) {
        for kind in EventType::ALL {
            let early = Schedule::new(kind, Placement::Offset(Span::ZERO));
            assert_invalid!(rig.schedule_frame_event(early), InvalidArgument::NoInterval);
        }
        rig.set_frame_interval(Interval::HZ_60, Period::ONE).unwrap();
        let long = rig.schedule_frame_event(Schedule::origin(ms(1)).signalling(&events::<8>()));
        assert_invalid!(long, InvalidArgument::TooManySignals(8));
        assert_eq!(rig.next_origin(), None);
        schedule(&rig, Schedule::origin(ms(8)));
        rig.assert_leads(&rig.frames(1, ms(1)), rig.refresh() - ms(8));
    }

    fn e2_offsets_are_checked_against_the_latest_request(rig) also(compositor) {
        rig.start(1, Span::ZERO);
        rig.set_frame_interval(Interval::HZ_30, Period::THREE).unwrap();
        let limit = us(99_999);
        let place = |kind, offset| rig.schedule_frame_event(Schedule::new(kind, Placement::Offset(offset)));
        for kind in [EventType::Origin, EventType::Latch] {
            for offset in [us(-1), limit, Span::MAX] {
                let expected = InvalidArgument::OffsetOutOfRange { offset, limit };
                assert_invalid!(place(kind, offset), expected);
            }
            place(kind, limit - us(1)).unwrap();
        }
        for kind in [EventType::Vblank, EventType::Flip] {
            assert_invalid!(place(kind, us(1)), InvalidArgument::OffsetNotTaken(kind));
        }
    }

    fn e2_a_lead_that_cannot_reach_the_deadline_is_lengthened(rig) {
        let (length, short) = (rig.refresh(), us(200));
        for (period, lead) in [(Period::ONE, length), (Period::TWO, length + short)] {
            rig.set_frame_interval(Interval::HZ_60, period).unwrap();
            let enough = period.of(length) - rig.overhead() - us(100);
            assert!(!schedule(&rig, Schedule::origin(enough)).lengthened);
            let scheduled = schedule(&rig, Schedule::origin(period.of(length) - short));
            assert!(scheduled.lengthened);
            assert_near!(scheduled.lead, lead, rig.tolerance());
            let records = rig.frames(7, ms(1));
            rig.assert_leads(&records[3..], lead);
            rig.assert_steady(&records[3..], length);
        }
    }

    fn e3_the_wait_returns_at_the_reported_line_and_time(rig) also(observed) {
        rig.set_frame_interval(Interval::HZ_60, Period::ONE).unwrap();
        let asked = us(10_007);
        let scheduled = schedule(&rig, Schedule::origin(asked));
        let line = rig.display().info().timing.line();
        assert!(scheduled.offset <= asked && scheduled.offset > asked - line);
        assert_near!(scheduled.offset, line * scheduled.line.into(), line);
        for record in &rig.frames(8, ms(1))[2..] {
            let origin = record.origin.unwrap();
            assert!(origin.line.abs_diff(scheduled.line) <= 1);
            assert!((origin.due..origin.due + line).contains(&record.woke), "{record:?}");
        }
    }

    fn e4_seven_events_are_signalled_each_time_with_no_waiter(rig) also(compositor) {
        let (origins, vblanks, flips) = (events::<7>(), events::<7>(), events::<7>());
        rig.set_frame_interval(Interval::HZ_60, Period::ONE).unwrap();
        schedule(&rig, Schedule::origin(ms(8)).signalling(&origins));
        schedule(&rig, Schedule::vblank().signalling(&vblanks));
        schedule(&rig, Schedule::flip().signalling(&flips));
        for _ in 0..3 {
            let due = rig.next_origin().unwrap();
            assert!(origins[0].wait(ms(50)).unwrap());
            assert_near!(rig.now(), due, rig.tolerance());
            assert!(origins[1..].iter().all(Event::take) && !flips.iter().any(Event::take));
            vblanks.iter().for_each(Event::reset);
            rig.frame(ms(1));
            rig.sleep(ms(10));
            assert!(vblanks.iter().chain(&flips).all(Event::take));
            assert!(!origins.iter().any(Event::take));
        }
    }

    fn e4_each_call_replaces_the_list(rig) also(compositor) {
        let [old, new] = [events::<1>(), events::<1>()];
        rig.start(1, ms(8));
        for (list, expected) in [(&old[..], (true, false)), (&new, (false, true)), (&[], (false, false))] {
            schedule(&rig, Schedule::flip().signalling(list));
            rig.frames(1, ms(1));
            assert_eq!((old[0].take(), new[0].take()), expected);
        }
    }

    fn e5_a_later_call_waits_for_the_flip_of_the_next_present(rig) also(compositor) {
        rig.start(1, ms(4));
        let before = rig.frame(ms(1));
        schedule(&rig, Schedule::origin(ms(6)));
        rig.shown(before);
        rig.sleep(ms(60));
        let records = rig.frames(2, ms(1));
        assert_near!(records[0].offset, ms(4), us(1));
        rig.assert_leads(&records[1..], rig.refresh() - ms(6));
    }

    fn e5_later_calls_never_cancel_what_a_present_captured(rig) also(compositor) {
        rig.start(3, ms(1));
        let frame = |index| {
            schedule(&rig, Schedule::origin(ms(2 + index)));
            rig.frame(ms(1))
        };
        let records = rig.records((0..8).map(frame));
        for (record, offset) in records.iter().zip([1, 1, 1, 2, 3, 4, 5, 6]) {
            assert_near!(record.offset, ms(offset), us(1));
        }
    }

    fn e5_the_settings_of_a_frame_that_is_given_up_pass_to_the_next(rig) also(compositor) {
        rig.start(1, ms(4));
        let frame = rig.wait_origin().unwrap();
        schedule(&rig, Schedule::origin(ms(6)));
        let (fence, _gpu) = rig.world.pending_fence();
        rig.present(frame, &[rig.plane().fence(fence)]).unwrap();
        rig.blank().unwrap();
        let records = rig.frames(2, ms(1));
        assert_near!(records[0].offset, ms(4), us(1));
        assert_near!(records[1].offset, ms(6), us(1));
    }

    fn e6_the_origin_cannot_be_disabled(rig) also(compositor) {
        rig.start(1, ms(8));
        let disable = rig.schedule_frame_event(Schedule::disable(EventType::Origin));
        assert_invalid!(disable, InvalidArgument::OriginDisabled);
        rig.assert_steady(&rig.frames(3, ms(1)), rig.refresh());
    }
}
