//! A renderer's own `VkSwapchainKHR`, under Weston. The clock is the busy host's, so only the
//! simulator's times are asserted.

use vline::sim::{Profile, Simulator};
use vline::{Display, GivenUp, Loss, Outcome, Presented, Rect, Span, Unavailable};
use vline_vulkan::{Adoption, CopyReason, Error, Path, PresentOptions, Semaphore, vk};
use vline_wayland::testing::Weston;

use crate::errors::assert_says;
use crate::support::VKMS;
use crate::support::desktop::{Desktop, PATIENCE};
use crate::support::spy::SPY;

/// Its frames go to a real window, and its pipeline runs in counted time.
fn simulated(profile: Profile) -> Desktop {
    let weston = Weston::headless().unwrap();
    Desktop::new(weston, |_| Simulator::new().display(profile).0)
}

fn frames_are_shown_and_a_resize_leaves_nothing_behind(mut desktop: Desktop) {
    let mut swapchain = desktop.adopt();
    let objects = SPY.lock().objects;
    for width in [40, 50, 60] {
        for _ in 0..6 {
            let record = desktop.show_one(&swapchain);
            let steps = [Some(record.woke), record.presented, record.committed];
            assert!(steps.is_sorted() && record.committed < record.shown().map(|s| s.at));
        }
        desktop.info.image_extent.width = width;
        swapchain = desktop.adopt();
        assert_eq!((swapchain.path(), swapchain.extent().width), (Path::Adopted, width));
        assert_eq!(SPY.lock().objects, objects);
    }
    drop(swapchain);
    assert_eq!(SPY.lock().objects, 0);
}

#[test]
#[ignore = "needs lavapipe and Weston: run cargo xtask test"]
fn with_packages_frames_are_shown_and_a_resize_leaves_nothing_behind() {
    frames_are_shown_and_a_resize_leaves_nothing_behind(Desktop::on(Weston::headless().unwrap()));
}

/// The guest's Mesa exports sync fds, and the host's may not.
#[test]
#[ignore = "needs the guest kernel and Weston: run cargo xtask test"]
fn guest_real_time_frames_are_shown_on_vkms_with_their_completion_as_a_sync_fd() {
    let desktop = Desktop::on(Weston::on_vkms().unwrap());
    SPY.lock().sync_fd = Some(Err(vk::Result::ERROR_TOO_MANY_OBJECTS));
    frames_are_shown_and_a_resize_leaves_nothing_behind(desktop);
    assert!(SPY.lock().sync_fd.is_none());
}

#[test]
#[ignore = "needs the guest kernel and Weston: run cargo xtask test"]
fn guest_real_time_an_observer_paces_a_fifo_swapchain() {
    let open = |_| Display::observe(VKMS, None).unwrap();
    let mut desktop = Desktop::new(Weston::on_vkms().unwrap(), open);
    desktop.info.present_mode = vk::PresentModeKHR::FIFO;
    let swapchain = desktop.adopt();
    for _ in 0..10 {
        let record = desktop.rig.ended(desktop.draw(&swapchain, desktop.next_frame()).unwrap());
        assert!(record.outcome == Outcome::Unobserved && record.ready.is_some(), "{record:?}");
    }
}

#[test]
#[ignore = "needs lavapipe and Weston: run cargo xtask test"]
fn with_packages_an_early_frame_is_held_on_the_callers_thread() {
    let desktop = simulated(Profile::observed());
    let (swapchain, pipeline) = (desktop.adopt(), &desktop.rig.pipeline);
    desktop.rig.set_period(3);
    for _ in 0..10 {
        let frame = desktop.next_frame();
        let (due, presents) = (frame.deadline() - pipeline.refresh() / 2, SPY.lock().presents);
        assert!(pipeline.now() < due);
        desktop.draw(&swapchain, frame).unwrap();
        assert!((pipeline.now() - due).abs() < Span::from_micros(60));
        assert_eq!(SPY.lock().presents, presents + 1);
    }
}

#[test]
#[ignore = "needs lavapipe and Weston: run cargo xtask test"]
fn with_packages_an_image_that_is_dropped_or_refused_is_not_lost() {
    let desktop = simulated(Profile::observed());
    let (swapchain, rig) = (desktop.adopt(), &desktop.rig);
    let drawn = Semaphore::Binary(rig.renderer.semaphore(vk::SemaphoreType::BINARY));
    // More rounds than images.
    for _ in 0..20 {
        let index = rig.acquire(&swapchain).unwrap().index();
        let (frame, image) = (desktop.next_frame(), rig.acquire(&swapchain).unwrap());
        assert_eq!((image.index(), image.is_new()), (index, false));
        rig.renderer.fill(&image, [0.5; 3], Some(drawn));
        rig.pipeline.suspend().unwrap();
        assert_says(rig.present(&swapchain, frame, image, &[drawn]), "suspended");
        rig.pipeline.resume();
        assert_eq!(rig.acquire(&swapchain).unwrap().index(), index);
        desktop.draw(&swapchain, desktop.next_frame()).unwrap();
    }
}

#[test]
#[ignore = "needs lavapipe and Weston: run cargo xtask test"]
fn with_packages_an_acquire_with_every_image_held_ends() {
    let desktop = simulated(Profile::observed());
    let (swapchain, rig) = (desktop.adopt(), &desktop.rig);
    let held = Vec::from_iter(swapchain.images().iter().map(|_| rig.acquire(&swapchain).unwrap()));
    assert!(
        held.iter()
            .all(|image| image.is_new() && image.handle() == swapchain.images()[image.index()])
    );
    assert!(matches!(rig.acquire(&swapchain), Err(Error::NoImageInTime)));
    drop(held);
    desktop.draw(&swapchain, desktop.next_frame()).unwrap();
}

#[test]
#[ignore = "needs lavapipe and Weston: run cargo xtask test"]
fn with_packages_the_drivers_verdict_on_the_swapchain_is_passed_on() {
    let desktop = simulated(Profile::observed());
    let rig = &desktop.rig;
    for (verdict, presented, outcome) in [
        (vk::Result::SUBOPTIMAL_KHR, Presented::Queued, Outcome::Unobserved),
        (
            vk::Result::ERROR_OUT_OF_DATE_KHR,
            Presented::Discarded,
            Outcome::GivenUp(GivenUp::Rejected),
        ),
    ] {
        let swapchain = desktop.adopt();
        let (frame, image) = (desktop.next_frame(), rig.acquire(&swapchain).unwrap());
        let token = frame.token();
        assert!(!swapchain.is_out_of_date());
        SPY.lock().verdict = Some(verdict);
        assert_eq!(rig.present(&swapchain, frame, image, &[]).unwrap(), presented);
        assert!(swapchain.is_out_of_date());
        assert_eq!(rig.ended(token).outcome, outcome);
        let is_refused = matches!(rig.acquire(&swapchain), Err(Error::OutOfDate));
        assert_eq!(is_refused, presented == Presented::Discarded);
        SPY.lock().verdict = None;
    }
    let swapchain = desktop.adopt();
    SPY.lock().verdict = Some(vk::Result::ERROR_SURFACE_LOST_KHR);
    assert_says(rig.acquire(&swapchain), "failed with VK_ERROR_SURFACE_LOST_KHR");
}

#[test]
#[ignore = "needs lavapipe and Weston: run cargo xtask test"]
fn with_packages_a_hidden_window_blocks_nothing_and_the_compositors_exit_is_an_error() {
    let desktop = Desktop::on(Weston::headless().unwrap());
    let (swapchain, pipeline) = (desktop.adopt(), &desktop.rig.pipeline);
    let run_until_error = || {
        let turn = |_| desktop.draw(&swapchain, pipeline.wait_origin()?);
        (0..1000).map(turn).find_map(Result::err).expect("it never failed")
    };
    desktop.show_one(&swapchain);
    let hidden = Unavailable::Lost(Loss::Hidden).to_string();
    desktop.weston.freeze();
    assert_eq!(run_until_error().to_string(), hidden);
    desktop.weston.thaw();
    desktop.show_one(&swapchain);

    desktop.window.minimize().unwrap();
    // It tries a frame now and then, which must not use up the images.
    for _ in swapchain.images() {
        assert!(pipeline.wait_until_available(PATIENCE).unwrap());
        assert_eq!(run_until_error().to_string(), hidden);
    }

    desktop.weston.stop();
    run_until_error();
    while pipeline.wait_until_available(PATIENCE).is_ok() {
        run_until_error();
    }
    assert_eq!(pipeline.availability(), Err(Unavailable::Lost(Loss::Removed)));
}

#[test]
#[ignore = "needs lavapipe and Weston: run cargo xtask test"]
fn with_packages_what_cannot_be_paced_is_refused() {
    let desktop = simulated(Profile::compositor());
    let (adoption, rig, info) = (desktop.adoption(), &desktop.rig, desktop.info);
    let fifo = info.present_mode(vk::PresentModeKHR::FIFO);
    let protected = info.flags(vk::SwapchainCreateFlagsKHR::PROTECTED);
    for (adoption, words) in [
        (Adoption { info: &fifo, ..adoption.clone() }, "use MAILBOX"),
        (Adoption { info: &protected, ..adoption.clone() }, "flags is invalid"),
        (Adoption { handle: Default::default(), ..adoption.clone() }, "handle is invalid"),
        (Adoption { layout: Default::default(), ..adoption.clone() }, "layout is invalid"),
        (Adoption { queue_families: vec![9], ..adoption.clone() }, "queue_families is invalid"),
    ] {
        assert_says(rig.adopt(&adoption), words);
    }

    let (swapchain, queue) = (rig.adopt(&adoption).unwrap(), rig.renderer.queue);
    let ahead = Semaphore::TimelineAhead(vk::Semaphore::null(), 1);
    let source = Some(Rect { x: 0, y: 0, width: 1, height: 1 });
    let mut frame = desktop.next_frame();
    for (waits, source, words) in [(&[ahead][..], None, "yet to be"), (&[], source, "rectangle")] {
        let (image, options) =
            (rig.acquire(&swapchain).unwrap(), PresentOptions { source, ..Default::default() });
        // SAFETY: each is refused before Vulkan is called.
        let failure =
            unsafe { swapchain.present_with(frame, image, queue, waits, options) }.unwrap_err();
        frame = *failure.frame;
        assert_says::<()>(Err(failure.error), words);
    }
    // SAFETY: as above.
    assert_says(unsafe { swapchain.acquire_index(queue, 0, Span::ZERO) }, "by its index");
    desktop.draw(&swapchain, frame).unwrap();
    drop(swapchain);
    drop(desktop);

    let desktop = simulated(Profile::ideal());
    assert_says(desktop.rig.adopt(&desktop.adoption()), "or use Swapchain::new");
}

#[test]
#[ignore = "needs lavapipe and Weston: run cargo xtask test"]
fn with_packages_a_renderer_with_no_swapchain_of_its_own_copies_to_a_window() {
    let desktop = Desktop::on(Weston::headless().unwrap());
    let swapchain = desktop.rig.swapchain();
    assert_eq!(swapchain.path(), Path::Copy(CopyReason::NoImport));
    (0..10).for_each(|_| _ = desktop.show_one(&swapchain));
}
