//! Each error names its cause, and the swapchain goes on where it can.

use ash::ext::queue_family_foreign;
use vline_vulkan::{Config, Error, MAX_WAITS, Queue, Semaphore, vk};

use crate::support::spy::SPY;
use crate::support::{Place, Rig};

#[track_caller]
pub fn assert_says<T: std::fmt::Debug>(result: Result<T, Error>, words: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(words), "{message}");
}

at!(a_missing_extension_is_named: VkmsDmaBuf);
fn a_missing_extension_is_named(place: Place) {
    let mut rig = Rig::new(place);
    rig.renderer.extensions.retain(|&name| name != queue_family_foreign::NAME);
    assert_says(rig.try_swapchain(&rig.config()), "created without VK_EXT_queue_family_foreign");
}

at!(an_unsupported_format_is_named: Simulator, VkmsDmaBuf);
fn an_unsupported_format_is_named(place: Place) {
    let rig = Rig::new(place);
    // vkms has no 10-bit format, and no display has depth.
    let lacking = match place {
        Place::Simulator => vk::Format::D32_SFLOAT,
        _ => vk::Format::A2R10G10B10_UNORM_PACK32,
    };
    let mut config = Config { formats: vec![lacking], ..rig.config() };
    assert_says(rig.try_swapchain(&config), &format!("none of the formats [{lacking:?}]"));
    assert_says(rig.try_swapchain(&config), "one of [B8G8R8A8_SRGB, B8G8R8A8_UNORM");
    config.formats.push(vk::Format::B8G8R8A8_SRGB);
    assert_eq!(rig.swapchain_with(&config).format(), vk::Format::B8G8R8A8_SRGB);
}

at!(a_lost_device_is_named: Simulator, VkmsDmaBuf);
fn a_lost_device_is_named(place: Place) {
    let rig = Rig::new(place);
    let swapchain = rig.swapchain();
    let (frame, image) = (rig.pipeline.wait_origin().unwrap(), rig.acquire(&swapchain).unwrap());
    rig.renderer.wait_idle();
    SPY.lock().lost = true;
    assert_says(rig.present(&swapchain, frame, image, &[]), "device is lost (VK_ERROR_DEVICE_LOST");
    assert!(matches!(rig.acquire(&swapchain), Err(Error::DeviceLost(_))));
    drop(swapchain);
    assert_eq!(SPY.lock().objects, 0);
}

at!(a_bad_config_names_its_field: Simulator);
fn a_bad_config_names_its_field(place: Place) {
    let rig = Rig::new(place);
    let sized = |width| Some(vk::Extent2D { width, height: 1 });
    for (config, words) in [
        (Config { queue_families: vec![], ..rig.config() }, "queue_families is invalid"),
        (Config { queue_families: vec![0, 99], ..rig.config() }, "queue_families is invalid"),
        (Config { usage: Default::default(), ..rig.config() }, "usage is invalid"),
        (Config { usage: vk::ImageUsageFlags::SAMPLED, ..rig.config() }, "layout is invalid"),
        (Config { layout: vk::ImageLayout::UNDEFINED, ..rig.config() }, "layout is invalid"),
        (Config { min_images: usize::MAX, ..rig.config() }, "min_images is invalid"),
        (Config { extent: sized(0), ..rig.config() }, "extent is invalid"),
        (Config { extent: sized(u32::MAX), ..rig.config() }, "at this size"),
        (Config { formats: vec![], ..rig.config() }, "none of the formats []"),
    ] {
        assert_says(rig.try_swapchain(&config), words);
    }
    assert_eq!(SPY.lock().objects, 0);
}

at!(a_bad_present_hands_the_frame_back: Simulator);
fn a_bad_present_hands_the_frame_back(place: Place) {
    let rig = Rig::new(place);
    let (swapchain, other, queue) = (rig.swapchain(), rig.swapchain(), rig.renderer.queue);
    let too_many = [Semaphore::Binary(vk::Semaphore::null()); MAX_WAITS + 1];
    let mut frame = rig.pipeline.wait_origin().unwrap();
    for (source, queue, waits, words) in [
        (&other, queue, &[][..], "another swapchain"),
        (&swapchain, Queue { family: 9, ..queue }, &[], "queue family 9"),
        (&swapchain, queue, &too_many, "33 semaphores"),
    ] {
        let image = rig.acquire(source).unwrap();
        // SAFETY: each is refused before Vulkan is called.
        let failure = unsafe { swapchain.present(frame, image, queue, waits) }.unwrap_err();
        frame = *failure.frame;
        assert_says::<()>(Err(failure.error), words);
    }
    let token = frame.token();
    rig.present(&swapchain, frame, rig.acquire(&swapchain).unwrap(), &[]).unwrap();
    rig.shown(token);
}
