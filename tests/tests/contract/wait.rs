//! What a wait takes and how it ends (W1, W2, W7).

mod ancillary;
mod early;
mod failures;

use vline::InvalidArgument::{
    EarlyTokenNotTaken, ForeignToken, NotScheduled, TokenNeeded, TokenNotTaken, TooManyWaitables,
};
use vline::{EventType, Schedule, Span, Token, Wait, Waitable, Woken};
use vline_tests::{Ended, assert_invalid, assert_is, assert_near, auto, ms, on_every_display};

on_every_display! {
    fn w1_a_type_that_was_never_scheduled_is_invalid(rig) also(compositor observed) {
        for kind in EventType::ALL {
            assert_invalid!(rig.wait_frame_event(Wait::new(kind)), NotScheduled(kind));
        }
        rig.start(1, ms(8));
        assert_invalid!(rig.wait_frame_event(Wait::flip()), NotScheduled(EventType::Flip));
    }

    fn w1_a_bad_list_or_flag_is_invalid_and_consumes_nothing(rig) also(compositor observed) {
        rig.start(1, ms(8));
        rig.schedule_frame_event(Schedule::vblank()).unwrap();
        let event = auto();
        event.set();
        let list = [Waitable::Event(&event); 64];
        for wait in [Wait::origin().or_any(&list), Wait::origin().and_all(&list)] {
            assert_invalid!(rig.wait_frame_event(wait), TooManyWaitables(64));
        }
        let twice = Wait::origin().and_all(&list[..2]);
        assert_invalid!(rig.wait_frame_event(twice), vline::InvalidArgument::DuplicateWaitable);
        let flagged = Wait::vblank().or_any(&list[..1]).token_on_timeout();
        assert_invalid!(rig.wait_frame_event(flagged), EarlyTokenNotTaken);
        assert!(event.take());
        assert_eq!(rig.wait_origin().unwrap().token().serial(), 1);
    }

    fn w1_a_disabled_type_is_invalid_unless_enabling_is_pending(rig) also(compositor observed) {
        rig.start(1, ms(8));
        rig.schedule_frame_event(Schedule::disable(EventType::Vblank)).unwrap();
        let wait = Wait::vblank().timeout(ms(40));
        assert_invalid!(rig.wait_frame_event(wait), NotScheduled(EventType::Vblank));
        rig.schedule_frame_event(Schedule::vblank()).unwrap();
        assert_is!(rig.wait_frame_event(wait), Ok(Woken::TimedOut));
        rig.frame(ms(1));
        rig.wait_frame_event(wait).notice();
    }

    fn w1_a_wait_under_way_ends_when_its_type_is_disabled(rig) also(compositor) {
        rig.start(1, ms(8));
        rig.schedule_frame_event(Schedule::flip()).unwrap();
        rig.schedule_frame_event(Schedule::disable(EventType::Flip)).unwrap();
        let pipeline = rig.pipeline.clone();
        let waiter =
            rig.world.spawn(move || (pipeline.wait_frame_event(Wait::flip()), pipeline.now()));
        rig.sleep(ms(20));
        let shown = rig.shown(rig.frame(ms(1)));
        let (result, ended) = waiter.join();
        assert_invalid!(result, NotScheduled(EventType::Flip));
        assert_near!(ended, shown.at, ms(1));
    }

    fn w2_a_timeout_is_a_result_and_zero_polls(rig) also(compositor) {
        rig.start(1, ms(8));
        rig.schedule_frame_event(Schedule::flip()).unwrap();
        for timeout in [ms(0), ms(1), ms(45), ms(-5)] {
            let due = rig.now() + timeout.max(Span::ZERO);
            assert_is!(rig.wait_frame_event(Wait::flip().timeout(timeout)), Ok(Woken::TimedOut));
            assert!(rig.now() >= due);
            assert_near!(rig.now(), due, rig.tolerance());
        }
        let began = rig.now();
        let _frame = rig.wait_frame_event(Wait::origin().timeout(Span::ZERO)).origin();
        assert_near!(rig.now(), began, rig.tolerance());
    }

    fn w2_a_timeout_just_short_of_the_origin_leaves_it(rig) also(compositor observed) {
        rig.start(1, ms(8));
        rig.frame(ms(1));
        let due = rig.next_origin().unwrap();
        let short = Wait::origin().timeout(due - rig.now() - ms(1));
        assert_is!(rig.wait_frame_event(short), Ok(Woken::TimedOut));
        let frame = rig.wait_frame_event(Wait::origin().timeout(ms(3))).origin();
        assert_near!(frame.woke(), due, rig.tolerance());
    }

    fn w2_an_infinite_wait_lasts_until_the_event(rig) also(compositor) {
        rig.start(1, ms(8));
        rig.schedule_frame_event(Schedule::flip()).unwrap();
        let other = rig.clone();
        let presenter = rig.world.spawn(move || {
            other.sleep(ms(300));
            other.frame(ms(1))
        });
        assert_eq!(rig.wait_frame_event(Wait::flip()).notice().token, Some(presenter.join()));
    }

    fn w7_an_origin_wait_takes_no_token_and_gives_a_new_one(rig) also(compositor observed) {
        rig.start(1, ms(8));
        let first = rig.frame(ms(1));
        assert_invalid!(rig.wait_frame_event(Wait::origin().token(first)), TokenNotTaken);
        let second = rig.wait_frame_event(Wait::origin()).origin();
        assert!(second.token() > first);
        assert_eq!(second.token().serial(), first.serial() + 1);
        assert_near!(second.woke(), second.origin().unwrap().due, rig.tolerance());
    }

    fn w7_other_waits_take_only_a_token_that_was_issued(rig) also(compositor observed) {
        rig.start(1, ms(8));
        rig.schedule_frame_event(Schedule::vblank()).unwrap();
        rig.schedule_frame_event(Schedule::latch(ms(10))).unwrap();
        let issued = rig.frame(ms(1)).to_raw();
        for raw in [issued + 1, issued - 1, issued ^ 1 << 62, 1] {
            let wait = Wait::vblank().token(Token::from_raw(raw).unwrap());
            assert_invalid!(rig.wait_frame_event(wait), ForeignToken);
        }
        assert_invalid!(rig.wait_frame_event(Wait::new(EventType::Latch)), TokenNeeded);
        assert_eq!(rig.wait_frame_event(Wait::vblank()).notice().token, None);
    }

    fn w7_the_token_ties_a_wait_to_its_frame_and_is_no_filter(rig) also(compositor) {
        rig.start(2, Span::ZERO);
        rig.schedule_frame_event(Schedule::flip()).unwrap();
        let first = rig.frame(ms(1));
        let second = rig.wait_origin().unwrap();
        let began = rig.now();
        let notice = rig.wait_frame_event(Wait::flip().token(second.token())).notice();
        let ended = rig.now();
        assert_eq!((notice.token, notice.time), (Some(first), rig.shown(first).at));

        let record = rig.record(rig.show(second));
        let [wait] = record.waits() else { panic!("{record:?}") };
        assert_eq!(wait.event, EventType::Flip);
        assert_near!(wait.began, began, rig.tolerance());
        assert_near!(wait.ended, ended, rig.tolerance());
        assert_eq!(rig.record(first).waits(), []);
    }
}
