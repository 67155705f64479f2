//! Which path is taken, and why.

use ash::ext::image_drm_format_modifier;
use vline::Modifier;
use vline_vulkan::{Config, CopyReason, Error, Path, PathChoice, vk};

use crate::support::renderer::Validation;
use crate::support::spy::{SPY, Spy};
use crate::support::{Place, Rig};

/// Why frames are copied. They are shown all the same, unless the renderer forbids a copy.
fn copy_reason(place: Place, spy: Spy) -> CopyReason {
    let rig = Rig::with(place, Validation::On, spy);
    let swapchain = rig.try_swapchain(&rig.config()).unwrap();
    let Path::Copy(reason) = swapchain.path() else { panic!("{swapchain:?}") };
    rig.shown(rig.frame(&swapchain, [0.5; 3]));
    let forbidden = rig.try_swapchain(&Config { path: PathChoice::DmaBuf, ..rig.config() });
    assert!(matches!(&forbidden, Err(Error::NoDmaBuf(given)) if *given == reason), "{forbidden:?}");
    reason
}

at!(the_virtual_display_is_copied_to: Virtual);
fn the_virtual_display_is_copied_to(place: Place) {
    assert_eq!(copy_reason(place, Spy::default()), CopyReason::NoImport);
}

at!(a_driver_without_an_extension_copies: VkmsDmaBuf);
fn a_driver_without_an_extension_copies(place: Place) {
    let name = image_drm_format_modifier::NAME;
    let reason = copy_reason(place, Spy { hidden: Some(name), ..Spy::default() });
    assert_eq!(reason.to_string(), "the Vulkan driver lacks VK_EXT_image_drm_format_modifier");
}

at!(only_the_displays_own_gpu_shares_memory: VkmsDmaBuf);
fn only_the_displays_own_gpu_shares_memory(place: Place) {
    let on_card = |minor| Spy { node: Some((226, minor)), ..Spy::default() };
    assert_eq!(copy_reason(place, on_card(0)), CopyReason::OtherGpu);
    let rig = Rig::with(place, Validation::Off, on_card(1));
    assert_eq!(rig.renderer.gpu.drives(rig.pipeline.display()), Some(true));
    assert_eq!(rig.swapchain().path(), Path::DmaBuf(Modifier::Linear));
}

at!(every_memory_plane_is_offered_and_a_refusal_means_a_copy: VkmsDmaBuf);
fn every_memory_plane_is_offered_and_a_refusal_means_a_copy(place: Place) {
    // The kernel refuses a linear image with two planes, so it must have been given both.
    let reason = copy_reason(place, Spy { two_planes: true, ..Spy::default() });
    assert!(matches!(&reason, CopyReason::TrialFailed(why) if why.contains("EINVAL")), "{reason}");
    let both = vk::ImageAspectFlags::MEMORY_PLANE_0_EXT | vk::ImageAspectFlags::MEMORY_PLANE_1_EXT;
    let spy = SPY.lock();
    assert_eq!((spy.aspects, spy.objects), (both, 0));
}

at!(a_shared_image_goes_to_the_foreign_family_and_back: VkmsDmaBuf);
fn a_shared_image_goes_to_the_foreign_family_and_back(place: Place) {
    let rig = Rig::new(place);
    let _swapchain = rig.swapchain();
    let (ignored, foreign) = (vk::QUEUE_FAMILY_IGNORED, vk::QUEUE_FAMILY_FOREIGN_EXT);
    assert_eq!(SPY.lock().transfers, [(ignored, ignored), (0, foreign), (foreign, 0)].repeat(2));
}
