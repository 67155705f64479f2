//! The frame loop allocates nothing, on any thread.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use vline::{Cursor, EventType, Fence, FenceSignal, Interval, Period, Schedule, Span, Wait};
use vline_kms::testing::Timeline;
use vline_tests::{Ended, Profile, Rig, auto, ms, us, virtual_rig};

static ALLOCATIONS: AtomicUsize = AtomicUsize::new(0);
static STARTED: AtomicBool = AtomicBool::new(false);

thread_local! {
    /// The process's first thread reports on other tests, unless it runs this one.
    static IS_HARNESS: Cell<bool> = const { Cell::new(false) };
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[expect(unsafe_code, reason = "an allocator cannot be written without")]
// SAFETY: every call is passed on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if !STARTED.swap(true, Relaxed) {
            IS_HARNESS.set(true);
        }
        ALLOCATIONS.fetch_add(usize::from(!IS_HARNESS.get()), Relaxed);
        // SAFETY: the caller keeps the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller keeps the same contract.
        unsafe { System.dealloc(pointer, layout) }
    }
}

/// Counts over `frames` frames that use everything, after a few that let threads set themselves up.
fn allocations(rig: &Rig, frames: u32, fence: impl Fn(u32) -> Fence, finish: impl Fn()) -> usize {
    IS_HARNESS.set(false);
    let (signals, other) = ([auto(), auto()], auto());
    let mut cursor = Cursor::default();
    rig.start(2, ms(10));
    rig.schedule_frame_event(Schedule::flip().signalling(&signals)).unwrap();
    rig.event_fd(EventType::Origin).unwrap();
    let mut frame = |index: u32| {
        rig.set_frame_interval(Interval::HZ_60, Period::new(1 + index % 3).unwrap()).unwrap();
        let origin = Schedule::origin(us(100) * i64::from(index % 50));
        rig.schedule_frame_event(origin.signalling(&signals)).unwrap();
        rig.schedule_frame_event(Schedule::vblank().signalling(&signals[..1])).unwrap();
        let frame = rig.wait_frame_event(Wait::origin().or_any(&[(&other).into()])).origin();
        let token = frame.token();
        rig.mark(token, "update").unwrap();
        rig.add_input(token, rig.now()).unwrap();
        let plane = rig.plane();
        plane.buffer.pixels().unwrap()[0] = 1;
        rig.present(frame, &[plane.fence(fence(index))]).unwrap();
        // Some frames are late.
        rig.sleep(if index % 7 == 6 { ms(40) } else { ms(1) });
        finish();
        let all = signals.each_ref().map(Into::into);
        drop(
            rig.wait_frame_event(Wait::flip().token(token).and_all(&all).timeout(Span::ZERO))
                .unwrap(),
        );
        rig.frame_statistics(token).unwrap();
        while rig.next_record(&mut cursor).is_some() {}
    };
    let at_start = ALLOCATIONS.load(Relaxed);
    drop(std::hint::black_box(Box::new(0)));
    assert!(ALLOCATIONS.load(Relaxed) > at_start, "the allocator does not count");
    (0..4).for_each(&mut frame);
    let before = ALLOCATIONS.load(Relaxed);
    (4..4 + frames).for_each(&mut frame);
    ALLOCATIONS.load(Relaxed) - before
}

/// One test, since the count is the whole process's.
#[test]
fn on_the_simulator_and_the_virtual_display() {
    let count = |rig: Rig, frames| {
        let gpu = FenceSignal::default();
        allocations(&rig, frames, |_| gpu.fence(), || gpu.signal())
    };
    for profile in [Profile::amdgpu(), Profile::nvidia(), Profile::immediate()] {
        let driver = profile.driver;
        assert_eq!(count(Rig::simulated(profile), 1200), 0, "{driver}");
    }
    assert_eq!(count(virtual_rig(), 20), 0);
}

#[test]
#[ignore = "needs the guest kernel: run cargo xtask test"]
fn guest_counted_on_vkms() {
    let gpu = Timeline::new().unwrap();
    let fence = |index| Fence::from_sync_file(gpu.fence(index + 1).unwrap()).unwrap();
    assert_eq!(allocations(&Rig::vkms(), 40, fence, || gpu.advance(1).unwrap()), 0);
}
