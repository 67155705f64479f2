//! Tokens given out on a timeout (W8).

use vline::{Error, Frame, GivenUp, Outcome, Presented, Span, Unavailable, Wait};
use vline_tests::{Ended, Rig, assert_is, assert_near, ms, on_every_display, us};

fn poll() -> Wait<'static> {
    Wait::origin().timeout(Span::ZERO).token_on_timeout()
}

fn early(rig: &Rig) -> Frame {
    rig.wait_frame_event(poll()).early()
}

on_every_display! {
    fn w8_presenting_an_early_token_blocks_until_its_origin(rig) also(compositor) {
        rig.start(1, ms(8));
        let first = rig.frame(ms(1));
        let (began, due) = (rig.now(), rig.next_origin().unwrap());
        let frame = rig.wait_frame_event(poll().timeout(ms(3))).early();
        assert_near!(frame.woke(), began + ms(3), rig.tolerance());
        assert_eq!(frame.origin(), None);
        let forecast = frame.target();
        let token = rig.show(frame);
        assert_near!(rig.now(), due, rig.tolerance());
        assert_near!(rig.record(token).origin.unwrap().due, due, rig.tolerance());
        assert_near!(rig.shown(token).at, forecast, rig.tolerance());
        assert_near!(forecast, rig.shown(first).at + rig.refresh(), rig.tolerance());
    }

    fn w8_early_tokens_hold_the_rate_with_a_short_lead(rig) also(compositor) {
        rig.start(1, rig.refresh() - rig.overhead() - us(700));
        rig.frame(Span::ZERO);
        let tokens: Vec<_> = (0..6).map(|_| rig.show(early(&rig))).collect();
        assert!(tokens.into_iter().all(|token| rig.shown(token).repeats == 0));
    }

    fn w8_the_flag_changes_nothing_when_the_origin_comes(rig) also(compositor observed) {
        rig.start(1, ms(8));
        assert!(rig.wait_frame_event(poll().timeout(ms(50))).origin().origin().is_some());
    }

    fn w8_early_tokens_take_origins_in_order_ahead_of_waiters(rig) also(compositor) {
        rig.start(1, ms(8));
        let first = rig.frame(ms(1));
        let pipeline = rig.pipeline.clone();
        let waiter = rig.world.spawn(move || pipeline.wait_origin().unwrap());
        rig.sleep(ms(1));
        let tokens = [early(&rig), early(&rig)].map(|frame| rig.show(frame));
        let waited = waiter.join();
        let start = rig.shown(first).at;
        for (token, intervals) in tokens.into_iter().zip(1..) {
            assert_near!(
                rig.record(token).target,
                start + rig.refresh() * intervals,
                rig.tolerance()
            );
            assert_near!(rig.shown(token).at, rig.record(token).target, rig.tolerance());
        }
        assert_near!(waited.target(), start + rig.refresh() * 3, rig.tolerance());
    }

    fn w8_a_lapse_passes_an_early_token_to_the_next_origin(rig) also(compositor) {
        rig.start(1, ms(8));
        let slow = rig.wait_origin().unwrap();
        let frame = early(&rig);
        rig.sleep(ms(45));
        let (slow, token) = (rig.show(slow), rig.show(frame));
        let record = rig.record(token);
        assert_near!(rig.shown(token).at, rig.shown(slow).at + rig.refresh(), rig.tolerance());
        assert_near!(record.origin.unwrap().due, rig.shown(slow).at + ms(8), rig.tolerance());
    }

    fn w8_a_ninth_outstanding_early_token_is_a_distinct_error(rig) also(compositor observed) {
        rig.start(1, ms(8));
        let _in_flight = rig.wait_origin().unwrap();
        let mut frames: Vec<_> = (0..8).map(|_| early(&rig)).collect();
        assert_is!(rig.wait_frame_event(poll()), Err(Error::TooManyEarlyTokens));
        let last = frames.pop().unwrap().token();
        assert_eq!(early(&rig).token().serial(), last.serial() + 1);
    }

    fn w8_a_suspend_or_a_blank_ends_a_blocked_present(rig) also(compositor) {
        rig.start(1, ms(8));
        let blocked = || {
            let (fence, gpu) = rig.world.pending_fence();
            rig.present(rig.wait_origin().unwrap(), &[rig.plane().fence(fence)]).unwrap();
            let (frame, other) = (early(&rig), rig.clone());
            let token = frame.token();
            let presenter = rig.world.spawn(move || other.present(frame, &[other.plane()]));
            rig.sleep(ms(50));
            (token, presenter, gpu)
        };

        let (token, presenter, _gpu) = blocked();
        rig.blank().unwrap();
        assert_is!(presenter.join(), Ok(Presented::Discarded));
        assert_eq!(rig.record(token).outcome, Outcome::GivenUp(GivenUp::Blanked));

        let (token, presenter, _gpu) = blocked();
        rig.suspend().unwrap();
        rig.resume();
        assert_is!(presenter.join().unwrap_err().error, Error::Unavailable(Unavailable::Suspended));
        assert_eq!(rig.record(token).outcome, Outcome::GivenUp(GivenUp::Suspended));
    }
}
