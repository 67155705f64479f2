//! Waits that end in a GPU hang, a suspend or the loss of the display (W9, W10).

use vline::sim::Fault;
use vline::{
    Error, EventType, FenceSignal, GpuHang, Loss, Presented, Schedule, Span, Token, Unavailable,
    Wait, Waitable, Woken,
};
use vline_tests::{
    Ended, Gpu, Rig, assert_is, assert_near, auto, ms, on_every_display, on_every_profile,
};

fn present_unfinished(rig: &Rig) -> (Token, Gpu) {
    let frame = rig.wait_origin().unwrap();
    let (token, (fence, gpu)) = (frame.token(), rig.world.pending_fence());
    rig.present(frame, &[rig.plane().fence(fence)]).unwrap();
    (token, gpu)
}

on_every_display! {
    fn w9_a_fence_that_is_2_s_overdue_is_a_hang_until_it_signals(rig) also(compositor) {
        rig.start(1, ms(8));
        let (token, gpu) = present_unfinished(&rig);
        let presented = rig.now();
        assert_is!(rig.wait_frame_event(Wait::origin().timeout(ms(1990))), Ok(Woken::TimedOut));
        for timeout in [ms(5000), Span::ZERO] {
            let result = rig.wait_frame_event(Wait::origin().timeout(timeout));
            assert_is!(result, Err(Error::GpuHang(hang)) if hang == GpuHang { token });
            assert_near!(rig.now(), presented + ms(2000), ms(1));
        }
        gpu.finish();
        rig.shown(token);
        assert!(rig.frames(3, ms(1))[2].shown().unwrap().late.is_none());
    }

    fn w9_an_infinite_wait_outlasts_a_hang(rig) also(compositor) {
        rig.start(1, ms(8));
        rig.set_hang_timeout(ms(30)).unwrap();
        let (token, gpu) = present_unfinished(&rig);
        let presented = rig.now();
        assert_is!(rig.wait_origin(), Err(Error::GpuHang(_)));
        assert_near!(rig.now(), presented + ms(30), ms(1));
        let world = rig.world.clone();
        let finisher = rig.world.spawn(move || {
            world.sleep(ms(100));
            gpu.finish();
        });
        let frame = rig.wait_frame_event(Wait::origin()).origin();
        finisher.join();
        assert_near!(frame.woke(), rig.shown(token).at + ms(8), rig.tolerance());
    }

    fn w9_a_fence_that_fails_is_a_hang_at_once_and_is_never_shown(rig) also(compositor) {
        rig.start(1, ms(8));
        rig.schedule_frame_event(Schedule::flip()).unwrap();
        let (token, gpu) = present_unfinished(&rig);
        let world = rig.world.clone();
        let failer = rig.world.spawn(move || {
            world.sleep(ms(40));
            drop(gpu);
            world.now()
        });
        assert_is!(rig.wait_origin(), Err(Error::GpuHang(hang)) if hang.token == token);
        assert_near!(rig.now(), failer.join(), ms(1));
        assert_is!(rig.wait_frame_event(Wait::flip().timeout(ms(50))), Ok(Woken::TimedOut));
        rig.blank().unwrap();
        assert_eq!(rig.record(token).shown(), None);
        rig.shown(rig.frame(ms(1)));
    }

    fn w9_a_failed_fence_stays_failed_when_the_next_job_starts(rig) also(compositor) {
        rig.start(1, ms(8));
        let signal = FenceSignal::default();
        let failed = signal.fence();
        signal.fail();
        let _next = signal.fence();
        rig.present(rig.wait_origin().unwrap(), &[rig.plane().fence(failed)]).unwrap();
        assert_is!(rig.wait_origin(), Err(Error::GpuHang(_)));
    }

    fn w10_a_suspend_ends_every_wait_even_if_a_resume_follows_at_once(rig) also(compositor) {
        rig.start(1, ms(8));
        rig.schedule_frame_event(Schedule::vblank()).unwrap();
        rig.schedule_frame_event(Schedule::flip()).unwrap();
        let _in_flight = rig.wait_origin().unwrap();
        let waiters = [EventType::Origin, EventType::Flip, EventType::Vblank].map(|kind| {
            let pipeline = rig.pipeline.clone();
            rig.world.spawn(move || {
                let never = auto();
                let list = [Waitable::from(&never)];
                let wait = Wait::new(kind);
                let wait = if kind == EventType::Vblank { wait.and_all(&list) } else { wait };
                (pipeline.wait_frame_event(wait), pipeline.now())
            })
        });
        rig.sleep(ms(30));
        let suspended = rig.now();
        rig.suspend().unwrap();
        rig.resume();
        for (result, ended) in waiters.map(|waiter| waiter.join()) {
            assert_is!(result, Err(Error::Unavailable(Unavailable::Suspended)));
            assert_near!(ended, suspended, ms(1));
        }
    }
}

on_every_profile! {
    fn w10_a_passing_loss_is_its_own_result_and_can_be_waited_out(rig) {
        rig.start(1, ms(8));
        for loss in [Loss::SwitchedAway, Loss::Unplugged, Loss::ScreenOff] {
            let (held, lost) = (rig.wait_origin().unwrap(), Unavailable::Lost(loss));
            rig.monitor().inject(Fault::Lose(loss));
            assert_is!(rig.wait_origin(), Err(Error::Unavailable(why)) if why == lost);
            assert_eq!(rig.availability(), Err(lost));
            assert_eq!(rig.present(held, &[rig.plane()]).unwrap(), Presented::Discarded);
            let began = rig.now();
            assert!(!rig.wait_until_available(ms(100)).unwrap());
            assert_eq!(rig.now(), began + ms(100));

            let other = rig.clone();
            let restorer = rig.world.spawn(move || {
                other.sleep(ms(500));
                other.monitor().inject(Fault::Restore);
                other.now()
            });
            assert!(rig.wait_until_available(Span::MAX).unwrap());
            assert_eq!(rig.now(), restorer.join());
            assert_eq!(rig.availability(), Ok(()));
            assert!(
                rig.frames(3, ms(1)).iter().all(|record| record.shown().unwrap().late.is_none())
            );
        }
    }

    fn w10_a_removed_device_is_not_waited_for(rig) also(compositor observed) {
        rig.start(1, ms(8));
        let (held, removed) = (rig.wait_origin().unwrap(), Unavailable::Lost(Loss::Removed));
        rig.monitor().inject(Fault::Lose(Loss::Removed));
        assert_is!(rig.wait_origin(), Err(Error::Unavailable(why)) if why == removed);
        let back = rig.wait_until_available(Span::MAX);
        assert_is!(back, Err(Error::Unavailable(why)) if why == removed);
        let error = rig.present(held, &[rig.plane()]).unwrap_err().error;
        assert_is!(error, Error::Unavailable(why) if why == removed);
        rig.blank().unwrap();
        rig.suspend().unwrap();
    }
}
