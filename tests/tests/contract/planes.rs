//! P2's overlay planes and rectangles.

use vline::{Buffer, Error, Fourcc, Plane, Rect};
use vline_tests::{Profile, Rig, assert_is, ms, on_every_profile};

const CROP: Rect = Rect { x: 16, y: 8, width: 32, height: 24 };

fn started(profile: Profile) -> (Rig, Buffer) {
    let rig = Rig::simulated(profile);
    rig.start(1, ms(4));
    let sprite = rig.display().create_buffer_with((64, 48), Fourcc::Argb8888).unwrap();
    (rig, sprite)
}

/// Shows planes, and returns each one's source and destination as the monitor has them.
fn show(rig: &Rig, planes: &[Plane]) -> Vec<(Rect, Rect)> {
    let frame = rig.wait_origin().unwrap();
    let token = frame.token();
    rig.present(frame, planes).unwrap();
    rig.shown(token);
    let layers = rig.monitor().picture().unwrap().layers;
    assert!(layers.iter().map(|l| &l.buffer).eq(planes.iter().map(|plane| &plane.buffer)));
    layers.iter().map(|layer| (layer.source, layer.destination)).collect()
}

#[test]
fn p2_planes_reach_the_screen_in_order_with_their_rectangles() {
    let (rig, sprite) = started(Profile::amdgpu());
    let (screen, whole) = (Rect::sized((1920, 1080)), Rect::sized((64, 48)));
    let stretched = Rect { x: -10, y: 1000, width: 320, height: 240 };
    let cropped = || Plane::new(&sprite).source(CROP);
    assert_eq!(
        show(&rig, &[rig.plane(), Plane::new(&sprite), cropped().destination(stretched)]),
        [(screen, screen), (whole, whole), (CROP, stretched)]
    );
    assert_eq!(
        show(&rig, &[cropped(), cropped()]),
        [(CROP, screen), (CROP, Rect::sized((32, 24)))]
    );
}

#[test]
fn p2_an_overlay_is_kept_until_a_frame_without_it_is_shown() {
    let (rig, sprite) = started(Profile::amdgpu());
    for _ in 0..3 {
        show(&rig, &[rig.plane(), Plane::new(&sprite)]);
        assert_is!(sprite.pixels(), Err(Error::BufferInUse));
    }
    let token = rig.frame(ms(1));
    assert!(!sprite.is_free());
    rig.shown(token);
    assert!(sprite.is_free());
}

#[test]
fn p2_a_frame_waits_for_the_fence_of_its_overlay() {
    let (rig, sprite) = started(Profile::amdgpu());
    let (frame, (fence, gpu)) = (rig.wait_origin().unwrap(), rig.world.pending_fence());
    let token = frame.token();
    rig.present(frame, &[rig.plane(), Plane::new(&sprite).fence(fence)]).unwrap();
    rig.sleep(ms(50));
    assert_eq!(rig.frame_statistics(token).unwrap(), None);
    gpu.finish();
    let finished = rig.now();
    assert_eq!(rig.record(token).ready, Some(finished));
}

#[test]
fn p2_a_moving_overlay_costs_no_frame() {
    let (rig, sprite) = started(Profile::i915());
    let records = rig.records((0..100).map(|step| {
        let (frame, place) = (rig.wait_origin().unwrap(), Rect { x: step * 20, ..CROP });
        let token = frame.token();
        rig.present(frame, &[rig.plane(), Plane::new(&sprite).destination(place)]).unwrap();
        token
    }));
    rig.assert_steady(&records, rig.refresh());
}

#[test]
fn p2_planes_that_cannot_be_shown_are_refused_at_the_present_and_the_frame_is_kept() {
    let mut profile = Profile::amdgpu();
    profile.scaling = false;
    let (rig, sprite) = started(profile);
    let overlay = || Plane::new(&sprite);
    let mut frame = rig.wait_origin().unwrap();
    for bad in [
        overlay().destination(CROP),
        overlay().source(Rect { x: 33, ..CROP }),
        overlay().source(Rect { y: -1, ..CROP }),
        overlay().destination(Rect { width: 0, ..CROP }),
    ] {
        let planes = [rig.plane(), bad];
        assert_is!(rig.test(&planes), Err(Error::PlanesRejected(_)));
        let failure = rig.present(frame, &planes).unwrap_err();
        assert_is!(failure.error, Error::PlanesRejected(_));
        assert!(sprite.is_free());
        frame = *failure.frame;
    }
    assert_eq!(rig.shown(rig.show(frame)).late, None);
}

on_every_profile! {
    fn p2_as_many_planes_as_are_reported_can_be_shown(rig) also(compositor) {
        rig.start(1, ms(4));
        let count = rig.display().info().planes.len();
        let planes: Vec<_> = (0..=count).map(|_| rig.plane()).collect();
        assert_eq!(show(&rig, &planes[..count]).len(), count);
        assert_is!(rig.test(&planes), Err(Error::PlaneCount { most, .. }) if most == count);
    }
}
