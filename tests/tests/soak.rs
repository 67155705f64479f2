//! Eight threads that use one pipeline at random on the real clock, and leave nothing behind.
//!
//! `VLINE_SOAK_SECONDS` sets the length. This binary runs one test at a time, as it counts the
//! whole process's memory and fds.

use std::alloc::System;
use std::sync::mpsc;
use std::time::Duration;

use vline::{
    Error, Fence, FenceSignal, Fourcc, Interval, InvalidArgument, Period, Plane, Rect, Schedule,
    Span, Tearing, Unavailable, Wait, Woken,
};
use vline_tests::{Profile, Rig, World, auto, setting};

#[global_allocator]
static HEAP: cap::Cap<System> = cap::Cap::new(System, usize::MAX);

const THREADS: u64 = 8;
const PIPELINES: u64 = 3;
const ROUNDS: u64 = 4;
/// Lists that have grown to their working size, and the like. It does not depend on the length.
const HEAP_SLACK: usize = 8 << 10;

fn render(rig: &Rig, random: &mut fastrand::Rng) -> Result<bool, Error> {
    let pause = rig.refresh().scaled(random.f64());
    let wait = match random.u8(..8) {
        0 => Wait::origin().timeout(pause).token_on_timeout(),
        1 => Wait::origin().timeout(pause),
        _ => Wait::origin(),
    };
    let (Woken::Origin(frame) | Woken::Early(frame)) = rig.wait_frame_event(wait)? else {
        return Ok(false);
    };
    let gpu = FenceSignal::default();
    let mut planes = vec![rig.plane()];
    match random.u8(..8) {
        0 => return Ok(false),
        1 => planes[0].fence = Some(Fence::at(rig.now() + pause)),
        2 => planes[0].fence = Some(gpu.fence()),
        3 if rig.display().info().planes.len() > 1 => {
            let sprite = rig.display().create_buffer_with((32, 32), Fourcc::Xrgb8888)?;
            planes.push(Plane::new(&sprite).destination(Rect::sized((32, 32))));
        }
        _ => {}
    }
    let tearing = random.choice([Tearing::Never, Tearing::Threshold(50), Tearing::Immediate]);
    let presented = rig.present_with(frame, &planes, tearing.unwrap());
    gpu.signal();
    presented?;
    Ok(true)
}

/// Does one thing, and returns whether that presented a frame.
fn act(rig: &Rig, random: &mut fastrand::Rng) -> Result<bool, Error> {
    let (pause, events) = (rig.refresh().scaled(random.f64()), [auto()]);
    match random.u8(..100) {
        0..60 => return render(rig, random),
        60..70 => {
            let interval = Interval::new(rig.refresh().scaled(1.0 + random.f64()));
            rig.set_frame_interval(interval, Period::new(random.u32(1..=7))?)?;
        }
        70..80 => {
            let kinds = [Schedule::origin(pause / 2), Schedule::vblank(), Schedule::flip()];
            rig.schedule_frame_event(random.choice(kinds).unwrap().signalling(&events))?;
        }
        80..88 => drop(rig.wait_frame_event(Wait::vblank().or_any(&[(&events[0]).into()]))?),
        88..94 => drop(rig.wait_frame_event(Wait::flip().timeout(pause))?),
        94..98 => drop(rig.wait_until_free(&rig.plane().buffer, pause)?),
        98 => rig.blank()?,
        _ => {
            let suspended = rig.suspend();
            rig.sleep(pause);
            rig.resume();
            suspended?;
        }
    }
    Ok(false)
}

/// Runs the threads, each of which drops its handle when it ends. Returns the frames presented.
fn round(rig: Rig, seed: u64, length: Span) -> usize {
    let (alive, ended) = mpsc::channel::<()>();
    let threads: Vec<_> = (0..THREADS)
        .map(|thread| {
            let (rig, alive) = (rig.clone(), alive.clone());
            World::Kernel.spawn(move || {
                let mut random = fastrand::Rng::with_seed(seed * THREADS + thread);
                let (end, mut frames) = (rig.now() + length.scaled(0.8 + random.f64() / 5.0), 0);
                while rig.now() < end || frames == 0 {
                    match act(&rig, &mut random) {
                        Ok(presented) => frames += usize::from(presented),
                        Err(Error::InvalidArgument(InvalidArgument::Overtaken(_))) => {}
                        Err(Error::Unavailable(Unavailable::Suspended)) => {
                            rig.wait_until_available(Span::MAX).unwrap();
                        }
                        Err(error) => panic!("{error}"),
                    }
                }
                drop((rig, alive));
                frames
            })
        })
        .collect();
    drop((rig, alive));
    let outcome = ended.recv_timeout(length.to_duration() + Duration::from_secs(60));
    assert_eq!(outcome, Err(mpsc::RecvTimeoutError::Disconnected), "a thread is stuck");
    threads.into_iter().map(|thread| thread.join()).sum()
}

/// The bytes on the heap, and the open fds.
fn footprint() -> (usize, usize) {
    let fds = std::fs::read_dir("/proc/self/fd").unwrap().count();
    (HEAP.allocated(), fds)
}

#[track_caller]
fn assert_flat(first: &mut Option<(usize, usize)>) {
    let (heap, fds) = footprint();
    let (first_heap, first_fds) = *first.get_or_insert((heap, fds));
    assert_eq!(fds, first_fds);
    assert!(heap <= first_heap + HEAP_SLACK, "the heap grew from {first_heap} to {heap} bytes");
}

fn soak(open: impl Fn(u64) -> Rig) {
    let length = Span::from_secs(setting("VLINE_SOAK_SECONDS", 4) as i64);
    let length = length / (PIPELINES * ROUNDS) as i64;
    let (mut closed, mut frames) = (None, 0);
    for pipeline in 0..PIPELINES {
        let (rig, mut running) = (open(pipeline), None);
        let unlisted = [Schedule::origin(Span::ZERO), Schedule::vblank(), Schedule::flip()];
        let reset = || {
            // Calls after a suspend apply at once, so they let go of the rounds' events.
            rig.suspend().unwrap();
            rig.resume();
            rig.set_frame_interval(Interval::REFRESH, Period::THREE).unwrap();
            unlisted.iter().for_each(|&event| _ = rig.schedule_frame_event(event).unwrap());
            rig.shown(rig.frame(Span::ZERO));
        };
        reset();
        for seed in 1..ROUNDS {
            frames += round(rig.clone(), pipeline * ROUNDS + seed, length);
            reset();
            assert_flat(&mut running);
        }
        // Whichever thread ends last now closes the display.
        frames += round(rig, pipeline * ROUNDS, length);
        assert_flat(&mut closed);
    }
    println!("{frames} frames; heap and fds went from {closed:?} to {:?}", footprint());
}

#[test]
fn on_the_virtual_display() {
    let profiles = [Profile::amdgpu(), Profile::nvidia(), Profile::immediate()];
    soak(|index| {
        let profile = profiles[index as usize].clone().sized(64, 480).at_hz(500.0);
        Rig::new(vline::Display::open_virtual(profile), World::Kernel, None)
    });
}

#[test]
#[ignore = "needs the guest kernel: run cargo xtask test"]
fn guest_counted_on_vkms() {
    soak(|_| Rig::vkms());
}
