//! Nothing is left behind, and nothing is allocated for a frame.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::fs;

use crate::support::renderer::Validation;
use crate::support::spy::{SPY, Spy};
use crate::support::{Place, Rig, SIZE, mode};

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

struct CountingByThread;

#[global_allocator]
static ALLOCATOR: CountingByThread = CountingByThread;

// SAFETY: every call is passed on to the system's allocator.
unsafe impl GlobalAlloc for CountingByThread {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller keeps the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller keeps the same contract.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[derive(Debug, PartialEq)]
struct Holdings {
    vulkan_objects: i64,
    /// The process's fds, vkms's framebuffers and the kernel's dma-bufs. On the host, other tests
    /// open fds meanwhile.
    in_kernel: Option<[usize; 3]>,
}

fn holdings(rig: &Rig) -> Holdings {
    rig.pipeline.blank().unwrap();
    rig.renderer.wait_idle();
    let count = |file, word| {
        fs::read_to_string(format!("/sys/kernel/debug/{file}")).unwrap().matches(word).count()
    };
    let in_kernel = rig.simulated.is_none().then(|| {
        // The kernel lets go of a replaced framebuffer after its commit has returned.
        std::thread::sleep(std::time::Duration::from_millis(500));
        let fds = fs::read_dir("/proc/self/fd").unwrap().count();
        [fds, count("dri/1/framebuffer", "framebuffer["), count("dma_buf/bufinfo", "udmabuf")]
    });
    Holdings { vulkan_objects: SPY.lock().objects, in_kernel }
}

// On a busy host's clock, 1000 vblanks a second would leave the guest no time for anything else.
at!(ten_thousand_frames_and_two_hundred_rebuilds: Simulator, CountedDmaBuf, CountedCopy);
fn ten_thousand_frames_and_two_hundred_rebuilds(place: Place) {
    let rig = Rig::with(place, Validation::Off, Spy::default());
    let resize = |extra| rig.pipeline.set_mode(mode((SIZE.0 + extra, SIZE.1), 1000.0)).unwrap();
    resize(0);
    rig.set_period(3);
    let config = vline_vulkan::Config { min_images: 5, ..rig.config() };
    let run = |swapchain: &_, frames| (0..frames).for_each(|_| _ = rig.frame(swapchain, None));
    run(&rig.swapchain_with(&config), 10);
    let without = holdings(&rig);

    let swapchain = rig.swapchain_with(&config);
    run(&swapchain, 10);
    let with = holdings(&rig);
    assert!(with.vulkan_objects > 0 && with.in_kernel.is_none_or(|k| Some(k) != without.in_kernel));
    let allocations = ALLOCATIONS.get();
    run(&swapchain, 10_000);
    assert_eq!(ALLOCATIONS.get() - allocations, 0);
    assert_eq!(holdings(&rig), with);

    for rebuild in 1..=100 {
        resize(rebuild % 2 * 8);
        run(&swapchain, 2);
    }
    rig.shown(rig.frame(&swapchain, None));
    run(&swapchain, 1);
    assert_eq!(holdings(&rig), with);
    drop(swapchain);
    (0..100).for_each(|_| run(&rig.swapchain_with(&config), 2));
    assert_eq!(holdings(&rig), without);
    println!("{place:?}: {with:?} with a swapchain, {without:?} without");
}
