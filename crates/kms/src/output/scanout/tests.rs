//! Exactly what the kernel is sent, for the commits that vkms can do and those that it cannot.

use std::fs::File;
use std::sync::Arc;

use super::*;
use crate::device::{Node, Origin};
use crate::framebuffer::Registered;
use crate::{Fourcc, Framebuffer, Rect};

const CRTC: u32 = 5;
const PRIMARY: u32 = 10;
const OVERLAY: u32 = 11;
const SCREEN: (u32, u32) = (640, 480);
/// A plane's properties are numbered as in `PlaneKeys::NAMES`.
const FB_ID: u32 = 0;
const CRTC_ID: u32 = 1;
const VRR_ENABLED: Key = Key { object: CRTC, property: 20 };
const FLIP: Flags = Flags::NONBLOCK.union(Flags::PAGE_FLIP_EVENT);
const TEAR: CommitOptions = CommitOptions { tag: 7, flip: FlipKind::Torn };
const PLAIN: CommitOptions = CommitOptions::tagged(7);

/// Object, property and value.
type Assignment = (u32, u32, u64);
type Sent = Vec<(Flags, Vec<Assignment>)>;

fn device() -> Device {
    let node = Node(File::open("/dev/null").unwrap());
    Device::from_parts(node, "test".into(), "test".into(), 0, Origin::Adopted)
}

/// A scanout that shows buffer 1, and buffers 2 and 3.
fn scanout(can_tear: bool) -> (Scanout, Framebuffer, Framebuffer) {
    let device = device();
    let [first, second, third] = [1, 2, 3].map(|id| {
        let (device, format) = (device.clone(), Fourcc::Xrgb8888);
        Framebuffer(Arc::new(Registered { device, id, size: SCREEN, format }))
    });
    let keys = |object| PlaneKeys(std::array::from_fn(|i| Key { object, property: i as u32 }));
    let mut scanout = Scanout::new(device, CRTC, vec![keys(PRIMARY), keys(OVERLAY)], can_tear);
    commit(&mut scanout, &[Plane::new(&first)], PLAIN, &[]).0.unwrap();
    (scanout, second, third)
}

/// Commits to a kernel that gives `errors`, in turn, and then accepts.
fn commit(
    scanout: &mut Scanout,
    planes: &[Plane<'_>],
    options: CommitOptions,
    errors: &[Errno],
) -> (nix::Result<FlipKind>, Sent) {
    let (mut sent, mut errors) = (Vec::new(), errors.iter());
    let layers = scanout.layers(planes, SCREEN).unwrap();
    let result = scanout.flip(layers, options, |request| {
        assert_eq!(request.user_data, options.tag);
        let (objects, counts, properties, values) = request.arrays();
        let owners = objects.iter().zip(counts).flat_map(|(&id, &n)| vec![id; n as usize]);
        let all = owners.zip(properties).zip(values).map(|((id, &key), &value)| (id, key, value));
        sent.push((request.flags, all.collect()));
        errors.next().map_or(Ok(()), |&errno| Err(errno))
    });
    (result, sent)
}

fn assignments(plane: u32, values: [u64; 10]) -> Vec<Assignment> {
    (0..).zip(values).map(|(property, value)| (plane, property, value)).collect()
}

fn full_screen(buffer: u64) -> Vec<Assignment> {
    assignments(PRIMARY, [buffer, CRTC.into(), 0, 0, 640 << 16, 480 << 16, 0, 0, 640, 480])
}

#[test]
fn a_plain_commit_sets_the_primary_plane_alone() {
    let (mut scanout, buffer, _) = scanout(true);
    let outcome = commit(&mut scanout, &[Plane::new(&buffer)], PLAIN, &[]);
    assert_eq!(outcome, (Ok(FlipKind::Synchronized), vec![(FLIP, full_screen(2))]));
}

#[test]
fn an_overlay_is_placed_and_then_switched_off_once() {
    let (mut scanout, base, top) = scanout(true);
    let source = Some(Rect { x: 1, y: 2, width: 30, height: 40 });
    let destination = Some(Rect { x: -5, y: 6, width: 70, height: 80 });
    let planes = [Plane::new(&base), Plane { buffer: &top, source, destination }];
    let placed = [3, CRTC.into(), 1 << 16, 2 << 16, 30 << 16, 40 << 16, -5i64 as u64, 6, 70, 80];
    let shown = [full_screen(2), assignments(OVERLAY, placed)].concat();
    assert_eq!(commit(&mut scanout, &planes, PLAIN, &[]).1, [(FLIP, shown)]);

    let hidden = [full_screen(2), vec![(OVERLAY, FB_ID, 0), (OVERLAY, CRTC_ID, 0)]].concat();
    for errors in [&[Errno::EBUSY][..], &[]] {
        assert_eq!(commit(&mut scanout, &planes[..1], TEAR, errors).1, [(FLIP, hidden.clone())]);
    }
    assert_eq!(commit(&mut scanout, &planes[..1], PLAIN, &[]).1, [(FLIP, full_screen(2))]);
}

#[test]
fn a_tear_changes_only_the_buffer_and_is_retried_if_refused() {
    let (mut scanout, buffer, _) = scanout(true);
    let planes = [Plane::new(&buffer)];
    let torn = (FLIP | Flags::PAGE_FLIP_ASYNC, vec![(PRIMARY, FB_ID, 2)]);
    let mut tear = |errors: &[Errno]| commit(&mut scanout, &planes, TEAR, errors);
    assert_eq!(tear(&[]), (Ok(FlipKind::Torn), vec![torn.clone()]));
    assert_eq!(tear(&[Errno::EBUSY]), (Err(Errno::EBUSY), vec![torn.clone()]));
    let retried = vec![torn, (FLIP, full_screen(2))];
    assert_eq!(tear(&[Errno::EINVAL]), (Ok(FlipKind::Synchronized), retried));
}

#[test]
fn no_tear_is_tried_where_the_kernel_would_refuse_it() {
    let (mut unable, buffer, _) = scanout(false);
    assert_eq!(commit(&mut unable, &[Plane::new(&buffer)], TEAR, &[]).1, [(FLIP, full_screen(2))]);

    let (mut able, a, b) = scanout(true);
    let mut kind = |planes: &[Plane<'_>]| commit(&mut able, planes, TEAR, &[]).0.unwrap();
    let cropped = Plane { source: Some(Rect::sized((8, 8))), ..Plane::new(&a) };
    assert_eq!(kind(&[cropped]), FlipKind::Synchronized);
    assert_eq!(kind(&[cropped, Plane::new(&a)]), FlipKind::Synchronized);
    assert_eq!(kind(&[cropped, Plane::new(&b)]), FlipKind::Synchronized);
    assert_eq!(kind(&[Plane { buffer: &b, ..cropped }, Plane::new(&b)]), FlipKind::Torn);
}

#[test]
fn variable_refresh_goes_out_until_one_commit_has_taken_it() {
    let (mut scanout, buffer, _) = scanout(true);
    let planes = [Plane::new(&buffer)];
    let setting = Setting { key: VRR_ENABLED, value: Value::Plain(1), when_black: None };
    scanout.set_settings(vec![setting]);
    let with_setting = [full_screen(2), vec![(CRTC, VRR_ENABLED.property, 1)]].concat();
    for errors in [&[Errno::EBUSY][..], &[]] {
        assert_eq!(commit(&mut scanout, &planes, TEAR, errors).1, [(FLIP, with_setting.clone())]);
    }
    assert_eq!(commit(&mut scanout, &planes, PLAIN, &[]).1, [(FLIP, full_screen(2))]);
}

/// nvidia-drm before 560 lists `IN_FENCE_FD`, and fails any commit that sets it.
#[test]
fn a_fence_property_that_gives_eperm_stops_no_commit() {
    let (mut scanout, base, top) = scanout(true);
    let is_harmless = |&property: &u32| {
        PlaneKeys::NAMES.get(property as usize).is_some_and(|name| !name.contains("FENCE"))
    };
    let planes = [Plane::new(&base), Plane::new(&top)];
    for (count, options) in [(1, PLAIN), (1, TEAR), (2, PLAIN), (1, PLAIN)] {
        let layers = scanout.layers(&planes[..count], SCREEN).unwrap();
        let flipped = scanout.flip(layers, options, |request| {
            let (_, _, properties, _) = request.arrays();
            if properties.iter().all(is_harmless) { Ok(()) } else { Err(Errno::EPERM) }
        });
        assert_eq!(flipped, Ok(options.flip));
    }
}

#[test]
fn planes_that_make_no_sense_are_invalid() {
    let ((ours, buffer, _), (_, foreign, _)) = (scanout(true), scanout(true));
    let plane = Plane::new(&buffer);
    let crop = |x, width| Plane { source: Some(Rect { x, y: 0, width, height: 1 }), ..plane };
    let foreign = Plane::new(&foreign);
    for planes in [&[][..], &[plane; 3], &[foreign], &[crop(0, 0)], &[crop(-1, 1)], &[crop(1, 640)]]
    {
        assert!(matches!(ours.layers(planes, SCREEN), Err(CommitError::Invalid(_))), "{planes:?}");
    }
}
