//! How signals become tokens, and tokens that are never presented (O4, O5).

use vline::{GivenUp, InvalidArgument, Outcome, Span, Tearing};
use vline_tests::{assert_invalid, assert_near, ms, on_every_display};

use super::origin_within;

on_every_display! {
    fn o4_one_signal_releases_one_waiter(rig) also(compositor observed) {
        rig.start(3, Span::ZERO);
        let waiters = [rig.clone(), rig.clone(), rig.clone()]
            .map(|other| rig.world.spawn(move || other.wait_origin().unwrap()));
        let mut frames = waiters.map(|waiter| waiter.join());
        frames.sort_by_key(|frame| frame.token());
        for pair in frames.windows(2) {
            assert_near!(pair[1].woke() - pair[0].woke(), rig.refresh(), ms(1));
            assert_near!(pair[1].target() - pair[0].target(), rig.refresh(), rig.tolerance());
        }
    }

    fn o4_unclaimed_signals_queue_and_are_claimed_oldest_first(rig) also(compositor) {
        rig.start(3, ms(4));
        let first = rig.next_origin().unwrap();
        rig.sleep(first + ms(35) - rig.now());
        let frames = [0, 1, 2].map(|index| {
            let frame = origin_within(&rig, Span::ZERO).unwrap();
            let origin = frame.origin().unwrap();
            assert_near!(origin.due, first + rig.refresh() * index, rig.tolerance());
            assert_near!(origin.signalled, origin.due, rig.tolerance());
            frame
        });
        assert!(origin_within(&rig, Span::ZERO).is_none());
        rig.assert_steady(&rig.records(frames.map(|frame| rig.show(frame))), rig.refresh());
    }

    fn o4_queued_signals_are_claimed_only_while_the_period_has_room(rig) also(compositor observed) {
        rig.start(3, Span::ZERO);
        rig.start(1, Span::ZERO);
        rig.frames(1, ms(1));
        let first = origin_within(&rig, Span::ZERO).unwrap();
        assert!(origin_within(&rig, ms(2)).is_none());
        let target = first.target();
        drop(first);
        let second = origin_within(&rig, Span::ZERO).unwrap();
        assert_near!(second.target(), target + rig.refresh(), rig.tolerance());
    }

    fn o4_a_signal_past_its_deadline_lapses_once_a_newer_one_is_due(rig) also(compositor observed) {
        rig.start(2, ms(24));
        let first = rig.next_origin().unwrap();
        rig.sleep(first + rig.refresh() * 5 + ms(2) - rig.now());
        let frame = origin_within(&rig, Span::ZERO).unwrap();
        assert_near!(frame.origin().unwrap().due, first + rig.refresh() * 5, rig.tolerance());
        assert!(origin_within(&rig, Span::ZERO).is_none());
    }

    fn o4_claimed_before_that_it_takes_the_next_target_and_uses_up_its_origin(rig)
    also(compositor) {
        rig.start(2, ms(24));
        let due = rig.next_origin().unwrap();
        let missed = due + rig.refresh() * 2 - ms(24);
        rig.sleep(missed + ms(2) - rig.now());
        let frame = origin_within(&rig, Span::ZERO).unwrap();
        assert_near!(frame.target(), missed + rig.refresh(), rig.tolerance());
        let tokens = [rig.show(frame), rig.frame(ms(1))];
        let records = rig.records(tokens);
        rig.assert_steady(&records, rig.refresh());
        assert_near!(records[1].woke, due + rig.refresh() * 2, rig.tolerance());
    }

    fn o5_a_dropped_or_abandoned_token_leaves_flight(rig) also(compositor observed) {
        rig.start(1, ms(8));
        let dropped = rig.wait_origin().unwrap().token();
        let abandoned = rig.wait_origin().unwrap().into_token();
        rig.abandon(abandoned);
        let records = rig.records([dropped, abandoned, rig.frame(ms(1))]);
        for pair in records.windows(2) {
            assert_eq!(pair[0].outcome, Outcome::GivenUp(GivenUp::Abandoned));
            assert_near!(pair[1].target - pair[0].target, rig.refresh(), rig.tolerance());
        }
    }

    fn o5_a_token_leaves_flight_when_a_later_one_is_presented(rig) also(compositor) {
        rig.start(2, ms(4));
        let skipped = rig.wait_origin().unwrap().into_token();
        rig.assert_steady(&rig.frames(4, ms(1)), rig.refresh());
        assert_eq!(rig.record(skipped).outcome, Outcome::GivenUp(GivenUp::Overtaken));
        let present = rig.present_token(skipped, &[rig.plane()], Tearing::Never);
        assert_invalid!(present, InvalidArgument::Overtaken(skipped));
    }

    fn o5_a_token_expires_a_second_after_its_target_and_can_still_be_presented(rig)
    also(compositor) {
        rig.start(1, Span::ZERO);
        let expired = rig.wait_origin().unwrap();
        let next = rig.wait_origin().unwrap();
        assert_near!(next.woke(), expired.target() + ms(1_000), ms(1));
        let [first, second] = [expired, next].map(|frame| rig.show(frame));
        assert_near!(rig.shown(second).at - rig.shown(first).at, rig.refresh(), rig.tolerance());
        rig.assert_steady(&rig.frames(4, ms(1)), rig.refresh());
    }
}
