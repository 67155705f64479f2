//! What is drawn is what is shown.

use vline::kms::Device;
use vline::{Fourcc, Plane, Rect};
use vline_kms::testing::CrcReader;
use vline_vulkan::{Config, PresentOptions, Views, vk};

use crate::support::renderer::COMPLAINTS;
use crate::support::{Place, Rig, VKMS};

const COLOURS: [[u8; 3]; 5] = [[255, 0, 0], [0, 255, 0], [0, 0, 255], [10, 20, 30], [200, 100, 50]];

fn shade(colour: [u8; 3]) -> [f32; 3] {
    colour.map(|channel| f32::from(channel) / 255.0)
}

at!(vkms_composes_the_drawn_pixels_in_order: VkmsDmaBuf, VkmsCopy);
fn vkms_composes_the_drawn_pixels_in_order(place: Place) {
    let rig = Rig::new(place);
    let card = Device::open(VKMS).unwrap();
    // The same pictures from the CPU, with no Vulkan.
    let expected = COLOURS.map(|[red, green, blue]| {
        let buffer = rig.pipeline.display().create_buffer().unwrap();
        buffer.pixels().unwrap().as_chunks_mut().0.fill([blue, green, red, 255]);
        let frame = rig.pipeline.wait_origin().unwrap();
        let token = frame.token();
        rig.pipeline.present(frame, &[Plane::new(&buffer)]).unwrap();
        rig.shown(token);
        CrcReader::open(&card).unwrap().read().unwrap().crc
    });
    assert!((1..expected.len()).all(|index| !expected[..index].contains(&expected[index])));

    let swapchain = rig.swapchain();
    let mut crcs = CrcReader::open(&card).unwrap();
    let mut seen = vec![crcs.read().unwrap().crc];
    // More colours than images, so that each image is reclaimed and drawn over.
    for colour in COLOURS.repeat(3) {
        rig.frame(&swapchain, shade(colour));
        let standing = seen[seen.len() - 1];
        seen.extend((0..3000).map(|_| crcs.read().unwrap().crc).find(|&crc| crc != standing));
    }
    assert_eq!(seen[1..], expected.repeat(3));
}

at!(every_format_reaches_the_screen_bit_for_bit: Simulator);
fn every_format_reaches_the_screen_bit_for_bit(place: Place) {
    let rig = Rig::new(place);
    let (_, monitor) = rig.simulated.as_ref().unwrap();
    // Red is 1 and green 0.2, which is 124 in sRGB.
    for (format, fourcc, word) in [
        (vk::Format::B8G8R8A8_UNORM, Fourcc::Xrgb8888, 0xff_ff_33_00_u32),
        (vk::Format::B8G8R8A8_SRGB, Fourcc::Xrgb8888, 0xff_ff_7c_00),
        (vk::Format::R8G8B8A8_UNORM, Fourcc::Xbgr8888, 0xff_00_33_ff),
        (vk::Format::R8G8B8A8_SRGB, Fourcc::Xbgr8888, 0xff_00_7c_ff),
        (
            vk::Format::A2R10G10B10_UNORM_PACK32,
            Fourcc::Xrgb2101010,
            3 << 30 | 1023 << 20 | 205 << 10,
        ),
        (vk::Format::A2B10G10R10_UNORM_PACK32, Fourcc::Xbgr2101010, 3 << 30 | 205 << 10 | 1023),
    ] {
        let swapchain = rig.swapchain_with(&Config { formats: vec![format], ..rig.config() });
        assert_eq!(swapchain.format(), format);
        rig.shown(rig.frame(&swapchain, [1.0, 0.2, 0.0]));
        let buffer = monitor.picture().unwrap().layers.remove(0).buffer;
        let mut words = buffer.to_vec().unwrap().as_chunks().0.to_vec();
        words.dedup();
        assert_eq!((buffer.format(), words), (fourcc, vec![word.to_le_bytes()]), "{format:?}");
    }
}

at!(an_image_can_be_viewed_as_srgb: Simulator, VkmsDmaBuf);
fn an_image_can_be_viewed_as_srgb(place: Place) {
    let rig = Rig::new(place);
    let swapchain = rig.swapchain_with(&Config { views: Views::UnormAndSrgb, ..rig.config() });
    let all = vk::ImageSubresourceRange::default().aspect_mask(vk::ImageAspectFlags::COLOR);
    let info = vk::ImageViewCreateInfo::default()
        .image(swapchain.images()[0])
        .view_type(vk::ImageViewType::TYPE_2D)
        .format(vk::Format::B8G8R8A8_SRGB)
        .subresource_range(all.level_count(1).layer_count(1));
    let device = &rig.renderer.device;
    // SAFETY: the layer judges whether the image allows this view.
    unsafe { device.destroy_image_view(device.create_image_view(&info, None).unwrap(), None) };
    rig.shown(rig.frame(&swapchain, [0.5; 3]));
}

at!(a_present_can_have_an_overlay: Simulator);
fn a_present_can_have_an_overlay(place: Place) {
    let rig = Rig::new(place);
    let swapchain = rig.swapchain();
    let cursor = rig.pipeline.display().create_buffer_with((8, 8), Fourcc::Argb8888).unwrap();
    let corner = Rect { x: 4, y: 4, width: 8, height: 8 };
    let overlays = [Some(Plane::new(&cursor).destination(corner)), None, None];
    let options = PresentOptions { overlays, ..Default::default() };
    let (frame, image) = (rig.pipeline.wait_origin().unwrap(), rig.acquire(&swapchain).unwrap());
    let token = frame.token();
    // SAFETY: only this thread uses the queue.
    unsafe { swapchain.present_with(frame, image, rig.renderer.queue, &[], options) }.unwrap();
    rig.shown(token);
    let layers = rig.simulated.as_ref().unwrap().1.picture().unwrap().layers;
    assert_eq!((layers.len(), &layers[1].buffer, layers[1].destination), (2, &cursor, corner));
}

// The other tests' silence means something only if this one hears the layer.
at!(the_layer_finds_a_hazard_between_submissions: Simulator, VkmsDmaBuf);
fn the_layer_finds_a_hazard_between_submissions(place: Place) {
    let rig = Rig::new(place);
    let swapchain = rig.swapchain();
    let image = rig.acquire(&swapchain).unwrap();
    rig.renderer.fill(&image, [0.0; 3], None);
    rig.renderer.discard_carelessly(&image);
    rig.renderer.wait_idle();
    let complaints = std::mem::take(&mut *COMPLAINTS.lock());
    assert!(complaints.concat().contains("SYNC-HAZARD-WRITE-AFTER-WRITE"), "{complaints:?}");
}
