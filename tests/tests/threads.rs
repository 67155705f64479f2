//! Threads that race on the real clock. Every wait is endless, so a lost wake-up stops them.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use vline::{
    Display, Error, FenceSignal, Interval, InvalidArgument, Period, Schedule, Span, Unavailable,
    Wait, Woken,
};
use vline_tests::{Profile, Rig, World, auto, us};

const FRAMES: u32 = 150;

/// Takes origins, some of them early, and presents or drops their frames.
fn render(rig: &Rig, random: &mut fastrand::Rng) -> Result<(), Error> {
    let early = Wait::origin().timeout(us(random.i64(0..500))).token_on_timeout();
    let wait = if random.u8(..4) == 0 { early } else { Wait::origin() };
    let (Woken::Origin(frame) | Woken::Early(frame)) = rig.wait_frame_event(wait)? else {
        unreachable!("the wait has no list");
    };
    if random.u8(..10) > 0 {
        let gpu = FenceSignal::default();
        let presented = rig.present(frame, &[rig.plane().fence(gpu.fence())]);
        rig.sleep(rig.refresh().scaled(random.f64()));
        gpu.signal();
        presented?;
    }
    Ok(())
}

fn race(rig: &Rig) {
    let signals = [auto()];
    rig.set_frame_interval(Interval::REFRESH, Period::THREE).unwrap();
    rig.schedule_frame_event(Schedule::origin(rig.refresh() / 3)).unwrap();
    rig.schedule_frame_event(Schedule::vblank().signalling(&signals)).unwrap();
    let (frames, done) = (Arc::new(AtomicU32::new(0)), Arc::new(AtomicBool::new(false)));
    let (alive, ended) = mpsc::channel::<()>();

    let threads = [0, 1, 2, 3].map(|role| {
        let (rig, frames, done) = (rig.clone(), frames.clone(), done.clone());
        let (alive, vblank) = (alive.clone(), signals[0].clone());
        World::Kernel.spawn(move || {
            let (_alive, mut random) = (alive, fastrand::Rng::with_seed(role));
            while !done.load(Relaxed) {
                let result = match role {
                    0 | 1 => render(&rig, &mut random).map(|()| {
                        done.fetch_or(frames.fetch_add(1, Relaxed) >= FRAMES, Relaxed);
                    }),
                    2 => {
                        rig.wait_frame_event(Wait::vblank().and_all(&[(&vblank).into()])).map(drop)
                    }
                    _ => {
                        rig.sleep(rig.refresh() * random.i64(0..30));
                        if random.bool() {
                            rig.blank()
                        } else {
                            rig.suspend().map(|()| rig.resume())
                        }
                    }
                };
                match result {
                    Ok(()) | Err(Error::InvalidArgument(InvalidArgument::Overtaken(_))) => {}
                    Err(Error::Unavailable(Unavailable::Suspended)) => {
                        assert!(rig.wait_until_available(Span::MAX).unwrap());
                    }
                    Err(error) => panic!("{error}"),
                }
            }
        })
    });
    drop(alive);
    let outcome = ended.recv_timeout(Duration::from_secs(60));
    assert_eq!(outcome, Err(mpsc::RecvTimeoutError::Disconnected), "a thread is stuck");
    threads.into_iter().for_each(|thread| thread.join());
    rig.shown(rig.frame(Span::ZERO));
}

#[test]
fn on_the_virtual_display() {
    for profile in [Profile::amdgpu(), Profile::nvidia(), Profile::immediate()] {
        let display = Display::open_virtual(profile.sized(64, 480).at_hz(360.0));
        race(&Rig::new(display, World::Kernel, None));
    }
}

#[test]
#[ignore = "needs the guest kernel: run cargo xtask test"]
fn guest_counted_on_vkms() {
    race(&Rig::vkms());
}
