//! Commits and their events.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::os::fd::AsFd;

use vline_kms::testing::CrcReader;
use vline_kms::*;

use crate::support::*;

thread_local!(static ALLOCATIONS: Cell<u64> = const { Cell::new(0) });

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[allow(unsafe_code)]
// SAFETY: every call is passed on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promises hold for `System` too.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: `System` made this allocation.
        unsafe { System.dealloc(pointer, layout) }
    }
}

guest_tests!(
    fn vkms_flips_on_every_refresh_at_144_hertz_without_allocating() {
        let output = open(VKMS);
        let mode = output.set_mode(ModeChoice::Exact(Mode::custom(320, 240, 144.0).unwrap()));
        let period = mode.unwrap().period().as_nanos() as i64;
        assert!(output.capabilities().vblank);
        let buffers = [filled(&output, 1), filled(&output, 2)];
        let (allocations, mut last) = (ALLOCATIONS.get(), None);
        for frame in 0..50 {
            output.request_vblank().unwrap();
            output.request_vblank().unwrap();
            let buffer = &buffers[frame as usize % 2];
            assert_eq!(commit(&output, buffer, frame), Ok(FlipKind::Synchronized));
            assert_eq!(commit(&output, buffer, frame), Err(CommitError::Busy));
            let Event::Refresh { sequence, time: Some(time) } = wait(&output) else { panic!() };
            let micros = Timestamp::from_nanos(time.as_nanos() / 1000 * 1000);
            assert_eq!(wait(&output), Event::Flip { tag: frame, sequence, time: Some(micros) });
            assert!(output.next_event().is_none() && !is_readable(output.as_fd(), 0));
            assert_eq!(output.status(), Status::Fine);
            if let Some((count, then)) = last.replace((sequence, time.as_nanos())) {
                assert_eq!(sequence, count + 1);
                assert!((time.as_nanos() - then - period).abs() <= 1);
            }
        }
        assert_eq!(ALLOCATIONS.get(), allocations);
    }

    fn drivers_without_vblank_still_flip() {
        for output in [open(VIRTIO), open(BOCHS)] {
            assert!(!output.capabilities().vblank);
            assert!(matches!(output.request_vblank(), Err(CommitError::Rejected(_))));
            assert_eq!(show(&output, &[Plane::new(filled(&output, 1).framebuffer())]), 0);
            assert_eq!(output.blank(), Ok(()));
        }
    }

    fn checksums_follow_overlays_properties_and_blanking() {
        let output = open(VKMS);
        output.set_mode(ModeChoice::Exact(Mode::custom(64, 64, 60.0).unwrap())).unwrap();
        assert_eq!(output.overlays().len(), 8);
        let (mut base, top) = (filled(&output, 0x40), filled(&output, 0x80));
        base.pixels_mut()[..256].fill(0xff);
        let mut crcs = CrcReader::open(output.device()).unwrap();
        let black = crcs.read().unwrap().crc;
        let mut crc_of = |planes: &[Plane<'_>]| crcs.read_from(show(&output, planes)).unwrap().crc;
        let base = Plane::new(base.framebuffer());
        let top = Plane { source: Some(Rect::sized((32, 32))), ..Plane::new(top.framebuffer()) };
        let plain = crc_of(&[base]);
        assert_ne!(plain, black);
        assert_ne!(crc_of(&[base, top]), plain);
        assert_eq!(crc_of(&[base]), plain);

        let rotate =
            |name| output.set_property(Object::Plane(0), "rotation", PropertyValue::Name(name));
        assert_eq!(rotate("rotate-0|reflect-y").unwrap(), Applied::WithNextCommit);
        let reflected = crc_of(&[base]);
        assert_ne!(reflected, plain);
        for bad in ["sideways", "rotate-0|rotate-180"] {
            assert!(matches!(rotate(bad), Err(Error::BadProperty { .. })));
        }
        output.blank().unwrap();
        assert_eq!(crc_of(&[base]), reflected);
        output.blank().unwrap();
        output.request_vblank().unwrap();
        let Event::Refresh { sequence, .. } = wait(&output) else { panic!() };
        assert_eq!(crcs.read_from(sequence).unwrap().crc, black);
    }

    fn what_vkms_cannot_do_is_refused_or_done_plainly() {
        let output = open(VKMS);
        let buffer = filled(&output, 1);
        let plane = Plane::new(buffer.framebuffer());
        let scaled = [Plane { source: Some(Rect::sized((320, 240))), ..plane }];
        assert_eq!(output.test(&[plane]), Ok(()));
        assert!(matches!(output.test(&scaled), Err(CommitError::Rejected(_))));
        let variable = output.set_variable_refresh(VariableRefresh::On);
        assert!(matches!(variable, Err(Error::NoVariableRefresh { .. })));
        let set = |name, value| output.set_property(Object::Crtc, name, value);
        for name in ["OUT_FENCE_PTR", "ACTIVE", "no such thing", "GAMMA_LUT"] {
            assert!(matches!(set(name, PropertyValue::Number(1)), Err(Error::BadProperty { .. })));
        }
        set("GAMMA_LUT", PropertyValue::Blob(&[0x80; 256 * 8])).unwrap();
        let tear = CommitOptions { tag: 1, flip: FlipKind::Torn };
        assert_eq!(output.commit(&[plane], tear), Ok(FlipKind::Synchronized));
    }

    fn two_outputs_of_one_device_get_their_own_events() {
        let device = Device::open(VIRTIO).unwrap();
        let _plugged = Forced::new(VIRTIO, &device.connectors().unwrap()[1].name, "on");
        let [first, second] = [(); 2].map(|()| device.open_output(None, SMALL).unwrap());
        let buffer = filled(&first, 1);
        commit(&second, &buffer, 2).unwrap();
        assert!(is_readable(second.as_fd(), 5000));
        assert_eq!(first.next_event(), None);
        assert!(!is_readable(first.as_fd(), 0) && is_readable(second.as_fd(), 0));
        commit(&first, &buffer, 1).unwrap();
        assert!(matches!(wait(&first), Event::Flip { tag: 1, .. }));
        assert!(matches!(wait(&second), Event::Flip { tag: 2, .. }));
        drop(first);
        show(&second, &[Plane::new(buffer.framebuffer())]);
    }
);
