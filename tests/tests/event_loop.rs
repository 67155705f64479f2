//! The pipeline in a plain poll loop, on the real clock. Only the guest's tests assert on time.

use std::io::{Read, Write, pipe};
use std::os::fd::AsFd;

use nix::poll::{PollFd, PollFlags, poll};
use nix::time::ClockId;
use vline::{Error, EventType, Schedule, Span, Unavailable, Wait, Waitable, Woken};
use vline_tests::{Ended, Rig, World, assert_is, assert_near, auto, is_readable, ms, virtual_rig};

macro_rules! on_the_real_clock {
    ($(fn $name:ident($rig:ident) $body:block)*) => {$(
        fn $name($rig: Rig) $body

        mod $name {
            #[test]
            fn virtual_display() {
                super::$name(super::virtual_rig());
            }

            #[test]
            #[ignore = "needs the guest kernel: run cargo xtask test"]
            fn guest_counted_vkms() {
                super::$name(super::Rig::vkms());
            }
        }
    )*};
}

fn is_timed(rig: &Rig) -> bool {
    rig.display().info().name != "virtual"
}

fn await_readable(fd: impl AsFd) {
    let mut fds = [PollFd::new(fd.as_fd(), PollFlags::POLLIN)];
    assert_eq!(poll(&mut fds, 30_000_u16), Ok(1), "the wake-up was lost");
}

fn try_wait(rig: &Rig, kind: EventType) -> Result<Woken, Error> {
    rig.wait_frame_event(Wait::new(kind).timeout(Span::ZERO))
}

/// Runs ten frames, each as soon as `block` returns and the origin is there.
fn run_loop(rig: &Rig, block: impl Fn()) {
    let timed = is_timed(rig);
    let tokens = std::iter::repeat_with(|| {
        block();
        match try_wait(rig, EventType::Origin).unwrap() {
            Woken::Origin(frame) => Some(rig.show(frame)),
            _ => None,
        }
    });
    let records = rig.records(tokens.take(if timed { 20 } else { usize::MAX }).flatten().take(10));
    assert_eq!(records.iter().filter_map(|record| record.shown()).count(), 10);
    if timed {
        rig.assert_steady(&records, rig.refresh());
        records
            .iter()
            .for_each(|r| assert_near!(r.wake_error().unwrap(), Span::ZERO, rig.tolerance()));
    }
}

on_the_real_clock! {
    fn the_origins_fd_drives_a_frame_loop(rig) {
        rig.start(1, ms(8));
        let fd = rig.event_fd(EventType::Origin).unwrap();
        run_loop(&rig, || await_readable(fd));
    }

    fn the_time_of_the_next_origin_drives_a_frame_loop_across_a_suspend(rig) {
        assert_eq!(rig.next_origin(), None);
        rig.start(1, ms(8));
        rig.suspend().unwrap();
        assert_eq!(rig.next_origin(), None);
        rig.resume();
        assert!(rig.next_origin().is_some());
        let withholding = rig.wait_origin().unwrap();
        rig.sleep(ms(40));
        let now = rig.now();
        assert!(rig.next_origin().unwrap() > now, "a loop would spin");
        rig.record(rig.show(withholding));
        run_loop(&rig, || rig.sleep(rig.next_origin().unwrap() - rig.now()));
    }

    fn an_ancillary_events_fd_drives_a_frame_loop(rig) {
        let signals = [auto()];
        rig.set_frame_interval(vline::Interval::HZ_60, vline::Period::ONE).unwrap();
        rig.schedule_frame_event(Schedule::origin(ms(8)).signalling(&signals)).unwrap();
        run_loop(&rig, || {
            await_readable(&signals[0]);
            assert!(signals[0].take());
        });
    }

    fn the_flips_and_vblanks_fds_are_readable_until_a_wait_clears_them(rig) {
        rig.start(1, ms(8));
        rig.schedule_frame_event(Schedule::flip()).unwrap();
        rig.schedule_frame_event(Schedule::vblank()).unwrap();
        let [flip, vblank] =
            [EventType::Flip, EventType::Vblank].map(|kind| rig.event_fd(kind).unwrap());
        for _ in 0..3 {
            await_readable(vblank);
            try_wait(&rig, EventType::Vblank).notice();
            assert!(!is_readable(flip));
            let token = rig.frame(Span::ZERO);
            await_readable(flip);
            assert!(is_readable(flip));
            assert_eq!(try_wait(&rig, EventType::Flip).notice().token, Some(token));
        }
    }

    fn a_suspend_makes_the_fd_readable_once(rig) {
        rig.start(1, ms(8));
        let fd = rig.event_fd(EventType::Origin).unwrap();
        rig.suspend().unwrap();
        assert!(is_readable(fd));
        assert_is!(
            try_wait(&rig, EventType::Origin),
            Err(Error::Unavailable(Unavailable::Suspended))
        );
        rig.sleep(ms(40));
        assert!(!is_readable(fd));
        rig.resume();
        await_readable(fd);
        let _frame = try_wait(&rig, EventType::Origin).origin();
    }

    fn a_hang_makes_the_fd_readable_once(rig) {
        let fd = rig.event_fd(EventType::Origin).unwrap();
        // With a period of 7, origins go on being signalled after the hang.
        for period in [1, 7] {
            rig.start(period, Span::ZERO);
            rig.set_hang_timeout(ms(30)).unwrap();
            let gpu = vline::FenceSignal::default();
            rig.present(rig.wait_origin().unwrap(), &[rig.plane().fence(gpu.fence())]).unwrap();
            rig.sleep(ms(if period == 1 { 0 } else { 35 }));
            await_readable(fd);
            assert_is!(try_wait(&rig, EventType::Origin), Err(Error::GpuHang(_)));
            assert!(!is_readable(fd));
            gpu.signal();
            await_readable(fd);
            rig.suspend().unwrap();
            rig.resume();
        }
    }

    fn w5_a_foreign_fd_counts_while_readable_and_is_never_read(rig) {
        rig.start(1, ms(8));
        rig.schedule_frame_event(Schedule::flip()).unwrap();
        let (event, (idle, _open), (mut reader, writer)) =
            (auto(), pipe().unwrap(), pipe().unwrap());
        let polled = reader.try_clone().unwrap();
        let list = [idle.as_fd().into(), Waitable::Event(&event), polled.as_fd().into()];
        let (any, all) = (Wait::flip().or_any(&list), Wait::flip().and_all(&list[1..]));
        let write_soon = || {
            let mut writer = writer.try_clone().unwrap();
            World::Kernel.spawn(move || {
                World::Kernel.sleep(ms(30));
                writer.write_all(b"x").unwrap();
            })
        };

        let writing = write_soon();
        assert_is!(rig.wait_frame_event(any), Ok(Woken::Ancillary(2)));
        assert_is!(rig.wait_frame_event(any), Ok(Woken::Ancillary(2)));
        writing.join();
        reader.read_exact(&mut [0]).unwrap();
        assert_is!(rig.wait_frame_event(any.timeout(ms(2))), Ok(Woken::TimedOut));

        event.set();
        let token = rig.frames(1, Span::ZERO)[0].token;
        assert_is!(rig.wait_frame_event(all.timeout(ms(2))), Ok(Woken::TimedOut));
        let writing = write_soon();
        assert_eq!(rig.wait_frame_event(all).notice().token, Some(token));
        writing.join();
        assert!(is_readable(&reader) && !event.take());
    }
}

#[test]
#[ignore = "needs the guest kernel: run cargo xtask test"]
fn guest_counted_no_thread_spins_while_nothing_can_happen() {
    let cpu =
        || Span::from(std::time::Duration::from(ClockId::CLOCK_PROCESS_CPUTIME_ID.now().unwrap()));
    let assert_idle = |state: &str, block: &dyn Fn(Span)| {
        let before = cpu();
        block(ms(200));
        let used = cpu() - before;
        assert!(used < ms(8), "{state}: {used} of CPU time in 200 ms");
    };
    for rig in [Rig::vkms(), virtual_rig()] {
        let sleep = |length| rig.sleep(length);
        let (set, never) = (vline_tests::manual(), auto());
        set.set();
        let list = [set.as_fd().into(), Waitable::Event(&never)];
        let wait = |length| {
            let result = rig.wait_frame_event(Wait::origin().and_all(&list).timeout(length));
            assert_is!(result, Ok(Woken::TimedOut));
        };
        assert_idle("unscheduled", &sleep);
        rig.start(2, ms(8));
        rig.event_fd(EventType::Origin).unwrap();
        assert_idle("unclaimed", &sleep);
        assert_idle("waiting for all", &wait);
        let (frame, (fence, gpu)) = (rig.wait_origin().unwrap(), rig.world.pending_fence());
        assert_idle("withheld", &wait);
        rig.present(frame, &[rig.plane().fence(fence)]).unwrap();
        assert_idle("fenced", &wait);
        drop(gpu);
        assert_idle("hung", &sleep);
        rig.suspend().unwrap();
        assert_idle("suspended", &sleep);
    }
}
