//! The CPU cost of acquire and present, by image size and path, with the Vulkan driver's part apart.
//!
//! On the host this measures the copy path. Then it runs itself in the guest for both paths, on the
//! counted clock, where a microsecond is a thousand instructions whatever the host's load.
#![allow(unsafe_code, reason = "it calls Vulkan")]

#[path = "../tests/swapchain/support/mod.rs"]
#[expect(dead_code, reason = "the tests use the rest")]
mod support;

use std::env;
use std::process::Command;

use vline::Span;
use vline::kms::Device;
use vline_kms::testing::Timeline;

use self::support::renderer::Validation;
use self::support::spy::{DRIVER_TIME, SPY, Spy, thread_time};
use self::support::{Place, Rig, VKMS, mode};

const WARM_UP: usize = 4;
const FRAMES: usize = 40;

/// A call's result, and this thread's CPU time in it: outside the driver, and inside.
fn timed<T>(call: impl FnOnce() -> T) -> (T, Span, Span) {
    DRIVER_TIME.set(Span::ZERO);
    let began = thread_time();
    let result = call();
    (result, thread_time() - began - DRIVER_TIME.get(), DRIVER_TIME.get())
}

fn measure(place: Place, size: (u32, u32)) {
    let rig = Rig::with(place, Validation::Off, Spy::default());
    rig.pipeline.set_mode(mode(size, 60.0)).unwrap();
    let swapchain = rig.swapchain();
    // A real GPU is still drawing at the present, so the commit is made later, by another thread.
    let gpu = (place == Place::VkmsDmaBuf).then(|| Timeline::new().unwrap());
    let frame = |point| {
        let frame = rig.pipeline.wait_origin().unwrap();
        let (token, copier_before) = (frame.token(), SPY.lock().copier_time);
        let (image, acquire, acquire_driver) = timed(|| rig.acquire(&swapchain).unwrap());
        SPY.lock().sync_fd = gpu.as_ref().map(|gpu| Ok(gpu.fence(point).ok()));
        let (_, present, present_driver) =
            timed(|| rig.present(&swapchain, frame, image, &[]).unwrap());
        gpu.iter().for_each(|gpu| gpu.advance(1).unwrap());
        rig.shown(token);
        [acquire, acquire_driver, present, present_driver, SPY.lock().copier_time - copier_before]
    };
    let frames: Vec<_> = (1..).map(frame).take(WARM_UP + FRAMES).collect();
    print!("{:<8} {:>4}x{:<4}", swapchain.path(), size.0, size.1);
    for column in 0..frames[0].len() {
        let mut samples: Vec<_> = frames[WARM_UP..].iter().map(|frame| frame[column]).collect();
        print!(" {:>11.1}", samples.select_nth_unstable(FRAMES / 2).1.as_micros_f64());
    }
    println!();
}

fn main() {
    let (flags, filters): (Vec<_>, Vec<_>) = env::args().skip(1).partition(|a| a.starts_with('-'));
    if !flags.contains(&"--bench".into())
        || !filters.iter().all(|filter| "present".contains(filter))
    {
        return;
    }
    // No real screen is ever taken.
    let in_guest = Device::open(VKMS).is_ok_and(|card| card.driver() == "vkms");
    let places =
        if in_guest { &[Place::VkmsDmaBuf, Place::VkmsCopy][..] } else { &[Place::Virtual] };
    let unit = if in_guest { "thousands of instructions, in the guest" } else { "µs" };
    println!("present: median CPU time of {FRAMES} frames, in {unit}");
    println!("path     size          acquire  its driver     present  its driver copy thread");
    for &place in places {
        for size in [(1280, 720), (3840, 2160)] {
            measure(place, size);
        }
    }
    if !in_guest {
        let mut guest = Command::new(env!("CARGO"));
        guest.args(["xtask", "guest", "--"]).arg(env::current_exe().unwrap()).arg("--bench");
        assert!(guest.status().unwrap().success(), "the benchmark failed in the guest");
    }
}
