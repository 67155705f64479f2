//! Suspending and resuming (U1).

use vline::{
    Buffer, Error, GivenUp, Interval, Outcome, Period, Presented, Schedule, Span, Unavailable,
    Wait, Woken,
};
use vline_tests::{
    Ended, assert_is, assert_near, auto, ms, on_every_display, on_every_profile, us,
};

const SUSPENDED: Outcome = Outcome::GivenUp(GivenUp::Suspended);

on_every_display! {
    fn u1_a_suspend_gives_up_the_frames_in_flight_and_frees_their_buffers(rig) also(compositor) {
        rig.start(4, Span::ZERO);
        let ready = rig.frame(Span::ZERO);
        let (frame, (fence, _gpu)) = (rig.wait_origin().unwrap(), rig.world.pending_fence());
        let fenced = frame.token();
        rig.present(frame, &[rig.plane().fence(fence)]).unwrap();
        let held = rig.wait_origin().unwrap();
        rig.suspend().unwrap();
        for token in [ready, fenced, held.token()] {
            assert_eq!(rig.frame_statistics(token).unwrap().unwrap().outcome, SUSPENDED);
        }
        assert!(rig.buffers.iter().all(Buffer::is_free));
    }

    fn u1_calls_fail_until_the_resume_and_an_old_token_is_then_discarded(rig) also(compositor) {
        rig.start(1, ms(8));
        rig.schedule_frame_event(Schedule::vblank()).unwrap();
        let held = rig.wait_origin().unwrap();
        rig.suspend().unwrap();
        rig.suspend().unwrap();
        let early = Wait::origin().timeout(Span::ZERO).token_on_timeout();
        for wait in [Wait::origin(), Wait::vblank(), early] {
            assert_is!(rig.wait_frame_event(wait), Err(Error::Unavailable(Unavailable::Suspended)));
        }
        let failure = rig.present(held, &[rig.plane()]).unwrap_err();
        assert_is!(failure.error, Error::Unavailable(Unavailable::Suspended));
        assert!(!rig.wait_until_available(ms(30)).unwrap());

        rig.resume();
        let token = failure.frame.token();
        assert_eq!(rig.present(*failure.frame, &[rig.plane()]).unwrap(), Presented::Discarded);
        assert!(rig.buffers.iter().all(Buffer::is_free));
        assert_eq!(rig.record(token).outcome, SUSPENDED);
        assert_eq!(rig.shown(rig.frame(ms(1))).late, None);
    }

    fn u1_pending_signals_are_cleared_and_none_comes_while_suspended(rig) also(compositor) {
        rig.start(2, Span::ZERO);
        let signals = [auto()];
        rig.schedule_frame_event(Schedule::vblank().signalling(&signals)).unwrap();
        rig.schedule_frame_event(Schedule::flip().signalling(&signals)).unwrap();
        rig.frames(2, ms(1));
        rig.suspend().unwrap();
        signals[0].reset();
        assert!(!signals[0].wait(ms(50)).unwrap());
        let resumed = rig.now();
        rig.resume();
        assert_is!(rig.wait_frame_event(Wait::flip().timeout(Span::ZERO)), Ok(Woken::TimedOut));
        assert!(rig.wait_frame_event(Wait::vblank()).notice().time > resumed - ms(1));
        assert!(rig.wait_origin().unwrap().origin().unwrap().due >= resumed);
    }

    fn u1_the_configuration_is_kept_and_the_next_calls_apply_at_once(rig) also(compositor) {
        rig.start(2, ms(20));
        rig.frames(2, ms(1));
        rig.suspend().unwrap();
        rig.resume();
        let kept = rig.record(rig.frame(ms(1)));
        assert_eq!((kept.period, kept.shown().unwrap().late), (Period::TWO, None));
        assert_near!(kept.offset, ms(20), us(40));

        rig.suspend().unwrap();
        rig.resume();
        rig.set_frame_interval(Interval::HZ_30, Period::ONE).unwrap();
        rig.schedule_frame_event(Schedule::origin(ms(5))).unwrap();
        rig.schedule_frame_event(Schedule::origin(ms(9))).unwrap();
        let records = rig.frames(2, ms(1));
        assert_eq!(records[0].period, Period::ONE);
        assert_near!(records[0].interval, rig.refresh() * 2, us(40));
        assert_near!(records[0].offset, ms(5), us(40));
        assert_near!(records[1].offset, ms(9), us(40));
    }

    fn u1_a_resume_without_a_suspend_changes_nothing(rig) also(compositor) {
        rig.start(1, ms(8));
        let frame = rig.wait_origin().unwrap();
        rig.resume();
        rig.show(frame);
        assert_eq!(rig.shown(rig.frame(ms(1))).repeats, 0);
    }

    fn u1_a_suspend_waits_for_a_committed_flip(rig) also(compositor) {
        rig.start(1, ms(8));
        let frame = rig.wait_origin().unwrap();
        let target = frame.target();
        let token = rig.show(frame);
        // A display whose flips complete at once is given its commit only at the target.
        let at_once = rig.clock_kind() == vline::ClockKind::Synthetic;
        rig.sleep(if at_once { target + us(5) - rig.now() } else { ms(1) });
        rig.suspend().unwrap();
        let record = rig.frame_statistics(token).unwrap().unwrap();
        assert_near!(record.shown().unwrap().at, target, rig.tolerance());
        assert!(rig.buffers.iter().all(Buffer::is_free));
    }
}

on_every_profile! {
    fn u1_the_screen_is_black_when_a_suspend_returns(rig) also(compositor) {
        rig.start(1, ms(8));
        rig.frame(ms(1));
        rig.frame(ms(1));
        rig.suspend().unwrap();
        assert_eq!(rig.monitor().picture().unwrap().token, None);
    }
}
