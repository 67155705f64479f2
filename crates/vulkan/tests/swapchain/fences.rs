//! How the GPU's completion reaches the pipeline (P5, W9). Lavapipe's sync fds are never pending,
//! so the spy swaps them for sw_sync's.

use std::os::fd::OwnedFd;
use std::thread::sleep;

use vline::{GpuHang, LateCause, Span, Token, Wait};
use vline_kms::testing::Timeline;
use vline_vulkan::{Error, Semaphore, Swapchain, vk};

use crate::support::renderer::Validation;
use crate::support::spy::{SPY, Spy};
use crate::support::{Place, Rig};

/// Its first frames have read all of the driver that later ones need, so no time is lost to that.
fn warm_rig() -> (Rig, Swapchain) {
    let rig = Rig::with(Place::VkmsDmaBuf, Validation::Off, Spy::default());
    let swapchain = rig.swapchain();
    (0..6).for_each(|_| _ = rig.shown(rig.frame(&swapchain, None)));
    rig.pipeline.set_hang_timeout(Span::from_secs(2)).unwrap();
    (rig, swapchain)
}

fn frame_with(rig: &Rig, swapchain: &Swapchain, sync_fd: Option<OwnedFd>) -> Token {
    SPY.lock().sync_fd = Some(Ok(sync_fd));
    rig.frame(swapchain, None)
}

fn assert_hangs(rig: &Rig, token: Token) {
    let result = rig.pipeline.wait_origin();
    assert!(matches!(result, Err(vline::Error::GpuHang(hang)) if hang == GpuHang { token }));
    assert!(rig.pipeline.frame_statistics(token).unwrap().is_none());
}

#[test]
#[ignore = "needs the guest kernel: run cargo xtask test"]
fn guest_counted_a_late_fence_is_shown_at_the_first_refresh_after_its_time() {
    let ((rig, swapchain), gpu) = (warm_rig(), Timeline::new().unwrap());
    let token = frame_with(&rig, &swapchain, gpu.fence(1).ok());
    sleep(Span::from_millis(40).to_duration());
    let before = vline::now();
    gpu.advance(1).unwrap();
    let after = vline::now();
    let next = rig.frame(&swapchain, None);

    let (late, next, refresh) = (rig.shown(token), rig.shown(next), rig.pipeline.refresh());
    let (ready, shown) = (late.ready.unwrap(), late.shown().unwrap());
    assert!((before..=after).contains(&ready), "{late:?}");
    assert_eq!(shown.late, Some(LateCause::Gpu));
    assert_eq!(((shown.at - late.target) / refresh).round(), 2.0, "{late:?}");
    assert_eq!(((next.target - shown.at) / refresh).round(), 1.0, "{next:?}");
    assert_eq!(next.shown().unwrap().late, None);
}

#[test]
#[ignore = "needs the guest kernel: run cargo xtask test"]
fn guest_counted_a_fence_that_does_not_signal_is_a_hang_until_it_does() {
    let ((rig, swapchain), gpu) = (warm_rig(), Timeline::new().unwrap());
    let token = frame_with(&rig, &swapchain, gpu.fence(1).ok());
    let presented = vline::now();
    assert_hangs(&rig, token);
    let waited = vline::now() - presented;
    assert!((waited - Span::from_secs(2)).abs() < Span::from_millis(5), "{waited}");

    gpu.advance(1).unwrap();
    rig.shown(token);
    rig.shown(rig.frame(&swapchain, None));
}

#[test]
#[ignore = "needs the guest kernel: run cargo xtask test"]
fn guest_counted_a_failed_fence_is_a_hang_at_once_and_is_never_shown() {
    let (rig, swapchain) = warm_rig();
    let token = frame_with(&rig, &swapchain, Timeline::failed_fence().ok());
    let presented = vline::now();
    assert_hangs(&rig, token);
    assert!(vline::now() - presented < Span::from_millis(5));

    rig.pipeline.blank().unwrap();
    assert!(rig.pipeline.frame_statistics(token).unwrap().unwrap().shown().is_none());
    rig.shown(rig.frame(&swapchain, None));
}

#[test]
#[ignore = "needs the guest kernel: run cargo xtask test"]
fn guest_counted_no_fd_means_ready_and_a_failed_export_costs_no_frame() {
    let (rig, swapchain) = warm_rig();
    let record = rig.shown(frame_with(&rig, &swapchain, None));
    assert_eq!(record.ready, record.presented);

    let objects = SPY.lock().objects;
    let images = swapchain.images();
    SPY.lock().sync_fd = Some(Err(vk::Result::ERROR_TOO_MANY_OBJECTS));
    (0..4).for_each(|_| _ = rig.shown(rig.frame(&swapchain, None)));
    assert_eq!(images.iter().filter(|image| !swapchain.images().contains(image)).count(), 1);
    assert_eq!(SPY.lock().objects, objects);
}

at!(a_present_waits_for_a_timeline: Simulator, VkmsDmaBuf);
fn a_present_waits_for_a_timeline(place: Place) {
    let rig = Rig::new(place);
    let swapchain = rig.swapchain();
    let timeline = rig.renderer.semaphore(vk::SemaphoreType::TIMELINE);
    for value in 1..=4 {
        let frame = rig.pipeline.wait_origin().unwrap();
        let (token, image) = (frame.token(), rig.acquire(&swapchain).unwrap());
        let drawn = Semaphore::Timeline(timeline, value);
        rig.renderer.fill(&image, [0.5; 3], Some(drawn));
        rig.present(&swapchain, frame, image, &[drawn]).unwrap();
        rig.shown(token);
    }
}

/// Presents a frame that the GPU cannot finish until the timeline reaches 1.
fn blocked_frame(rig: &Rig, swapchain: &Swapchain) -> (Token, vk::Semaphore) {
    let timeline = rig.renderer.semaphore(vk::SemaphoreType::TIMELINE);
    let frame = rig.pipeline.wait_origin().unwrap();
    let (token, image) = (frame.token(), rig.acquire(swapchain).unwrap());
    rig.present(swapchain, frame, image, &[Semaphore::TimelineAhead(timeline, 1)]).unwrap();
    (token, timeline)
}

at!(a_present_returns_before_the_gpu_has_begun: Virtual, VkmsDmaBuf, VkmsCopy);
fn a_present_returns_before_the_gpu_has_begun(place: Place) {
    let rig = Rig::new(place);
    let swapchain = rig.swapchain();
    let (token, timeline) = blocked_frame(&rig, &swapchain);
    rig.pipeline.set_hang_timeout(Span::from_millis(150)).unwrap();
    assert_hangs(&rig, token);

    let signalled = vline::now();
    rig.renderer.signal_from_host(timeline, 1);
    assert!(rig.shown(token).ready.unwrap() >= signalled);
}

at!(a_stuck_gpu_stalls_neither_an_acquire_nor_the_end_for_ever: Virtual);
fn a_stuck_gpu_stalls_neither_an_acquire_nor_the_end_for_ever(place: Place) {
    // The layer would report the objects that are leaked on purpose.
    let rig = Rig::with(place, Validation::Off, Spy::default());
    let swapchain = rig.swapchain();
    let other = rig.acquire(&swapchain).unwrap();
    let (_, timeline) = blocked_frame(&rig, &swapchain);
    rig.pipeline.blank().unwrap();
    // SAFETY: only this thread uses the queue.
    let stuck = unsafe { swapchain.acquire_index(rig.renderer.queue, 1, Span::ZERO) };
    assert!(matches!(stuck, Err(Error::ImageBusy(1))), "{stuck:?}");
    assert_eq!(rig.acquire(&swapchain).unwrap().index(), 2);
    drop(other);

    let objects = SPY.lock().objects;
    drop(swapchain);
    assert_eq!(SPY.lock().objects, objects);
    rig.renderer.signal_from_host(timeline, 1);
    rig.pause(Wait::origin());
}

at!(a_device_that_is_lost_under_a_frame_is_a_hang: Virtual);
fn a_device_that_is_lost_under_a_frame_is_a_hang(place: Place) {
    let rig = Rig::new(place);
    let swapchain = rig.swapchain();
    let (token, timeline) = blocked_frame(&rig, &swapchain);
    rig.pipeline.set_hang_timeout(Span::MAX).unwrap();
    SPY.lock().lost = true;
    assert_hangs(&rig, token);
    rig.renderer.signal_from_host(timeline, 1);
    rig.renderer.wait_idle();
}
