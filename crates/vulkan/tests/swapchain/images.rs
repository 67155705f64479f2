//! Which images are handed out, whatever the renderer does.

use vline::{Outcome, Presented, Span, Token, Wait, Woken};
use vline_vulkan::{Config, Error, MAX_IMAGES, vk};

use crate::support::spy::SPY;
use crate::support::{Place, Rig, SIZE, mode};

/// The images of the frames that are queued, and of the last to have been shown.
fn busy(rig: &Rig, presented: &[(Token, vk::Image)]) -> Vec<vk::Image> {
    let mut busy = Vec::new();
    for &(token, image) in presented.iter().rev() {
        let outcome = rig.pipeline.frame_statistics(token).unwrap().map(|record| record.outcome);
        if !matches!(outcome, Some(Outcome::GivenUp(_))) {
            busy.push(image);
        }
        if matches!(outcome, Some(Outcome::Shown(_))) {
            break;
        }
    }
    busy
}

at!(none_is_queued_or_on_screen: Simulator, VkmsDmaBuf);
fn none_is_queued_or_on_screen(place: Place) {
    let rig = Rig::new(place);
    let swapchain = rig.swapchain();
    let (mut random, mut presented) = (fastrand::Rng::with_seed(3), Vec::new());
    let steps = if place == Place::Simulator { 1500 } else { 100 };
    for _ in 0..steps {
        let early = random.bool().then(|| rig.acquire(&swapchain).unwrap());
        let patience = if random.bool() { Span::ZERO } else { Span::MAX };
        let wait = Wait::origin().timeout(patience).token_on_timeout();
        let (Woken::Origin(frame) | Woken::Early(frame)) =
            rig.pipeline.wait_frame_event(wait).unwrap()
        else {
            unreachable!()
        };
        let image = early.unwrap_or_else(|| rig.acquire(&swapchain).unwrap());
        assert!(!busy(&rig, &presented).contains(&image.handle()));
        rig.renderer.fill(&image, [0.5; 3], None);
        match random.u8(..12) {
            0 => continue,
            1 | 2 => rig.set_period(random.u32(1..=7)),
            3 => rig.pipeline.blank().map(|()| presented.clear()).unwrap(),
            4 => {
                rig.pipeline.suspend().map(|()| presented.clear()).unwrap();
                rig.pipeline.resume();
            }
            _ => {}
        }
        let entry = (frame.token(), image.handle());
        if rig.present(&swapchain, frame, image, &[]).unwrap() == Presented::Queued {
            presented.push(entry);
        }
    }
    assert!((3..=10).contains(&swapchain.images().len()), "{}", swapchain.images().len());
    rig.renderer.wait_idle();
}

at!(a_plain_loop_has_period_plus_one: Simulator);
fn a_plain_loop_has_period_plus_one(place: Place) {
    let rig = Rig::new(place);
    let swapchain = rig.swapchain();
    for period in [1, 2, 5] {
        rig.set_period(period);
        (0..20).for_each(|_| _ = rig.frame(&swapchain, None));
        assert_eq!(swapchain.images().len(), period as usize + 1);
    }
}

at!(a_renderer_can_choose_the_index: Simulator, VkmsDmaBuf);
fn a_renderer_can_choose_the_index(place: Place) {
    let rig = Rig::new(place);
    rig.set_period(2);
    let swapchain = rig.swapchain_with(&Config { min_images: 3, ..rig.config() });
    // SAFETY: only this thread uses the queue.
    let acquire =
        |index, timeout| unsafe { swapchain.acquire_index(rig.renderer.queue, index, timeout) };
    let (handles, mut last) = (swapchain.images(), None);
    for index in (0..3).cycle().take(12) {
        let frame = rig.pipeline.wait_origin().unwrap();
        let image = acquire(index, Span::ZERO).unwrap();
        assert_eq!((image.index(), image.handle()), (index, handles[index]));
        assert!(matches!(acquire(index, Span::ZERO), Err(Error::ImageBusy(_))));
        last = Some(frame.token());
        rig.present(&swapchain, frame, image, &[]).unwrap();
    }
    // The frame before the last leaves the screen, and the last stays.
    assert_eq!(acquire(1, Span::from_secs(30)).unwrap().index(), 1);
    assert!(rig.pipeline.frame_statistics(last.unwrap()).unwrap().is_some());
    assert!(matches!(acquire(2, Span::from_millis(50)), Err(Error::ImageBusy(2))));
    assert!(acquire(5, Span::ZERO).unwrap().is_new());
    assert!(matches!(acquire(MAX_IMAGES, Span::ZERO), Err(Error::NoSuchImage(_))));
}

at!(there_is_a_limit: Simulator);
fn there_is_a_limit(place: Place) {
    let rig = Rig::new(place);
    let swapchain = rig.swapchain();
    let mut held: Vec<_> = (0..MAX_IMAGES).map(|_| rig.acquire(&swapchain).unwrap()).collect();
    assert!(matches!(rig.acquire(&swapchain), Err(Error::AllImagesBusy)));
    let index = held.remove(7).index();
    assert_eq!(rig.acquire(&swapchain).unwrap().index(), index);
}

at!(they_follow_the_mode: Simulator, VkmsDmaBuf, VkmsCopy);
fn they_follow_the_mode(place: Place) {
    let rig = Rig::new(place);
    let swapchain = rig.swapchain();
    rig.frame(&swapchain, [1.0; 3]);
    let objects = SPY.lock().objects;
    let (frame, stale) = (rig.pipeline.wait_origin().unwrap(), rig.acquire(&swapchain).unwrap());
    let drawn = vline_vulkan::Semaphore::Binary(rig.renderer.semaphore(vk::SemaphoreType::BINARY));
    rig.renderer.fill(&stale, [1.0; 3], Some(drawn));
    rig.pipeline.set_mode(mode((48, 128), 50.0)).unwrap();
    assert_eq!(rig.present(&swapchain, frame, stale, &[drawn]).unwrap(), Presented::Discarded);

    for turn in 0..4 {
        let frame = rig.pipeline.wait_origin().unwrap();
        let (token, image) = (frame.token(), rig.acquire(&swapchain).unwrap());
        assert_eq!(image.extent(), vk::Extent2D { width: 48, height: 128 });
        assert_eq!(image.is_new(), turn < 2);
        // The layer objects to this signal unless the discarded present consumed the last.
        rig.renderer.fill(&image, [0.5; 3], Some(drawn));
        rig.present(&swapchain, frame, image, &[drawn]).unwrap();
        rig.shown(token);
    }
    assert_eq!(SPY.lock().objects, objects);
}

at!(a_display_that_stops_taking_them_is_asked_again: VkmsDmaBuf);
fn a_display_that_stops_taking_them_is_asked_again(place: Place) {
    let rig = Rig::new(place);
    let extent = Some(vk::Extent2D { width: SIZE.0, height: SIZE.1 });
    let swapchain = rig.swapchain_with(&Config { extent, ..rig.config() });
    // vkms cannot scale.
    rig.pipeline.set_mode(mode((48, 128), 60.0)).unwrap();
    let (frame, image) = (rig.pipeline.wait_origin().unwrap(), rig.acquire(&swapchain).unwrap());
    assert_eq!(rig.present(&swapchain, frame, image, &[]).unwrap(), Presented::Discarded);
    let refusal = rig.acquire(&swapchain);
    assert!(
        matches!(refusal, Err(Error::Pipeline(vline::Error::PlanesRejected(_)))),
        "{refusal:?}"
    );
    rig.pipeline.set_mode(mode(SIZE, 60.0)).unwrap();
    rig.shown(rig.frame(&swapchain, [0.5; 3]));
}

at!(frames_in_flight_outlive_the_swapchain: Virtual, VkmsDmaBuf, VkmsCopy);
fn frames_in_flight_outlive_the_swapchain(place: Place) {
    let rig = Rig::new(place);
    rig.set_period(4);
    let swapchain = rig.swapchain();
    let tokens = [0.1, 0.2, 0.3, 0.4].map(|grey| rig.frame(&swapchain, [grey; 3]));
    drop(swapchain);
    assert_eq!(SPY.lock().objects, 0);
    assert!(tokens.map(|token| rig.shown(token).shown().unwrap().at).is_sorted());
}
