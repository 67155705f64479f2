//! Ancillary events in a wait (W3 to W6). Foreign fds are in `tests/event_loop.rs`.

use vline::{Event, Schedule, Span, Wait, Waitable, Woken};
use vline_tests::{
    Ended, Rig, Worker, assert_is, assert_near, auto, is_readable, manual, ms, on_every_display,
};

fn set_after(rig: &Rig, event: &Event, delay: Span) -> Worker<vline::Time> {
    let (world, event) = (rig.world.clone(), event.clone());
    rig.world.spawn(move || {
        world.sleep(delay);
        let at = world.now();
        event.set();
        at
    })
}

on_every_display! {
    fn w3_any_of_63_ends_the_wait_and_the_first_is_reported(rig) also(compositor) {
        rig.start(1, ms(8));
        rig.schedule_frame_event(Schedule::flip()).unwrap();
        let events: Vec<_> = (0..63).map(|_| auto()).collect();
        let list: Vec<_> = events.iter().map(Waitable::from).collect();
        let wait = Wait::flip().or_any(&list);

        let setter = set_after(&rig, &events[62], ms(5));
        assert_is!(rig.wait_frame_event(wait), Ok(Woken::Ancillary(62)));
        assert_near!(rig.now(), setter.join(), rig.tolerance());

        events[40].set();
        events[7].set();
        assert_is!(rig.wait_frame_event(wait), Ok(Woken::Ancillary(7)));
        assert_is!(rig.wait_frame_event(wait), Ok(Woken::Ancillary(40)));
        assert_is!(rig.wait_frame_event(wait.timeout(ms(2))), Ok(Woken::TimedOut));
        let token = rig.frame(ms(1));
        assert_eq!(rig.wait_frame_event(wait).notice().token, Some(token));
    }

    fn w4_a_wait_for_all_consumes_nothing_until_all_are_signalled(rig) also(compositor) {
        rig.start(1, ms(8));
        rig.schedule_frame_event(Schedule::flip()).unwrap();
        let (first, second, kept) = (auto(), auto(), manual());
        let list = [&first, &second, &kept].map(Waitable::from);
        let wait = Wait::flip().and_all(&list).timeout(ms(5));
        let set = || [&first, &second, &kept].map(is_readable);

        [&first, &second, &kept].into_iter().for_each(Event::set);
        assert_is!(rig.wait_frame_event(wait), Ok(Woken::TimedOut));
        assert_eq!(set(), [true; 3]);

        second.reset();
        let token = rig.frames(1, ms(1))[0].token;
        assert_is!(rig.wait_frame_event(wait), Ok(Woken::TimedOut));
        assert_eq!(set(), [true, false, true]);

        let setter = set_after(&rig, &second, ms(2));
        assert_eq!(rig.wait_frame_event(wait).notice().token, Some(token));
        assert_near!(rig.now(), setter.join(), rig.tolerance());
        assert_eq!(set(), [false, false, true]);
        assert_is!(rig.wait_frame_event(Wait::flip().timeout(ms(0))), Ok(Woken::TimedOut));
    }

    fn w4_a_wait_for_all_meets_an_origin_that_comes_last(rig) also(compositor observed) {
        rig.start(1, ms(8));
        let event = auto();
        event.set();
        let frame = rig.wait_frame_event(Wait::origin().and_all(&[(&event).into()])).origin();
        assert_near!(frame.woke(), frame.origin().unwrap().due, rig.tolerance());
        assert!(!event.take());
    }

    fn w4_a_long_wait_for_all_gives_a_target_that_can_be_met(rig) also(compositor observed) {
        rig.start(1, ms(8));
        let event = auto();
        let setter = set_after(&rig, &event, ms(100));
        let frame = rig.wait_frame_event(Wait::origin().and_all(&[(&event).into()])).origin();
        assert_near!(frame.woke(), setter.join(), rig.tolerance());
        assert!(frame.deadline() >= frame.woke());
    }

    fn w5_one_wait_clears_an_auto_reset_event_and_none_a_manual_one(rig) also(compositor observed) {
        for (event, released) in [(auto(), 1), (manual(), 2)] {
            assert!(!event.wait(Span::ZERO).unwrap());
            let waiters = [event.clone(), event.clone()]
                .map(|event| rig.world.spawn(move || event.wait(ms(20)).unwrap()));
            rig.sleep(ms(5));
            event.set();
            assert_eq!(waiters.map(Worker::join).iter().filter(|&&set| set).count(), released);
            assert_eq!(event.wait(Span::ZERO).unwrap(), released == 2);
            event.reset();
            assert!(!event.take());
        }
    }

    fn w6_the_frame_event_wins_a_tie(rig) also(compositor observed) {
        rig.start(1, ms(8));
        let event = auto();
        let signals = std::slice::from_ref(&event);
        rig.schedule_frame_event(Schedule::vblank().signalling(signals)).unwrap();
        let list = [Waitable::from(&event)];
        for _ in 0..3 {
            rig.wait_frame_event(Wait::vblank().or_any(&list)).notice();
            assert!(event.take());
        }
        rig.sleep(ms(40));
        let _frame = rig.wait_frame_event(Wait::origin().or_any(&list)).origin();
        assert!(event.take());
    }

    fn w6_an_ancillary_event_gives_no_token_and_leaves_the_origin(rig) also(compositor observed) {
        rig.start(1, ms(8));
        let first = rig.frame(ms(1));
        let due = rig.next_origin().unwrap();
        let event = auto();
        event.set();
        let list = [Waitable::from(&event)];
        let wait = Wait::origin().or_any(&list).timeout(Span::ZERO).token_on_timeout();
        assert_is!(rig.wait_frame_event(wait), Ok(Woken::Ancillary(0)));
        let next = rig.wait_origin().unwrap();
        assert_eq!(next.token().serial(), first.serial() + 1);
        assert_near!(next.woke(), due, rig.tolerance());
    }
}

#[test]
fn w5_an_events_fd_is_readable_while_it_is_set() {
    for (event, stays) in [(auto(), false), (manual(), true)] {
        // Before the fd is first asked for, and after.
        for _ in 0..2 {
            event.set();
            event.set();
            assert!(is_readable(&event) && is_readable(&event));
            assert!(event.take());
            assert_eq!(is_readable(&event), stays);
            event.reset();
            assert!(!is_readable(&event));
        }
    }
}
