//! Several outputs, overlays, modes and the caller's own properties.

use vline::kms::{self, Device, Mode, ModeChoice, Object, PropertyValue};
use vline::{Buffer, Display, Error, Fourcc, Interval, Period, Plane, Rect, Schedule, Span};
use vline_tests::{Rig, VKMS, World, assert_is, assert_near, ms, us};

use crate::card::{BOCHS, Forced, VIRTIO, checksum};
use crate::support::*;
use crate::terminal::switch_to;

const PATCH: Rect = Rect { x: 40, y: 24, width: 32, height: 16 };

fn vkms(hertz: f64) -> (Rig, Device) {
    let device = Device::open(VKMS).unwrap();
    let rig = rig_of(Display::open_output(&device, None, tiny(hertz)));
    assert_runs(&rig);
    (rig, device)
}

/// A black buffer with a rectangle of one shade in it.
fn painted(rig: &Rig, size: (u32, u32), area: Rect, shade: u8) -> Buffer {
    let buffer = rig.display().create_buffer_with(size, Fourcc::Xrgb8888).unwrap();
    for row in buffer.pixels().unwrap().rows().skip(area.y as usize).take(area.height as usize) {
        row[area.x as usize * 4..][..area.width as usize * 4].fill(shade);
    }
    buffer
}

fn checksum_of(rig: &Rig, device: &Device, planes: &[Plane]) -> u32 {
    let frame = rig.wait_origin().unwrap();
    let token = frame.token();
    rig.present(frame, planes).unwrap();
    rig.shown(token);
    checksum(device)
}

guest_tests! {
    fn two_virtio_outputs_run_at_once_at_their_own_rates() {
        let (_second, device) = (Forced::new(VIRTIO, 1, "on"), Device::open(VIRTIO).unwrap());
        let open = |hertz| Display::open_output(&device, None, tiny(hertz));
        let rigs = [60.0, 144.0].map(|hertz| (rig_of(open(hertz)), hertz));
        assert_is!(open(60.0), Err(Error::Kms(kms::Error::OutputInUse { .. })));
        let runs = rigs.clone().map(|(rig, hertz)| {
            World::Kernel.spawn(move || {
                assert_runs(&rig);
                rig.frames(2 * hertz as usize, ms(1))
            })
        });
        let runs = runs.map(|run| run.join());
        for ((rig, hertz), records) in rigs.iter().zip(&runs) {
            rig.assert_steady(records, Span::from_hz(*hertz));
            println!("{} frames at {:.2} Hz", records.len(), rig.refresh().as_hz());
        }
        assert_near!(runs[0][0].target, runs[1][0].target, ms(500));

        let [(slow, _), (fast, _)] = rigs;
        drop(slow);
        assert_runs(&fast);
        assert_eq!(fast.interruptions(), 0);
    }

    fn vkms_runs_at_144_hz_and_changes_mode_while_running() {
        let (mut rig, _) = vkms(144.0);
        rig.assert_steady(&rig.frames(288, ms(2)), Span::from_hz(144.0));
        assert_near!(rig.refresh(), Span::from_hz(144.0), us(5));
        println!("288 frames at {:.2} Hz", rig.refresh().as_hz());

        rig.set_frame_interval(Interval::HZ_60, Period::ONE).unwrap();
        rig.schedule_frame_event(Schedule::origin(Span::ZERO)).unwrap();
        rig.frame(ms(1));
        rig.set_mode(ModeChoice::Listed { size: Some((640, 480)), hertz: Some(60.0) }).unwrap();
        assert_eq!(rig.display().info().size, (640, 480));
        rig.buffers.fill_with(|| rig.pipeline.display().create_buffer().unwrap());
        rig.assert_steady(&rig.frames(10, ms(1)), rig.refresh());
        sleep(SECOND);
        assert_eq!(rig.interruptions(), 0);
    }

    fn a_mode_that_the_driver_refuses_disturbs_no_frame() {
        let rig = rig_on(BOCHS);
        assert_runs(&rig);
        let (before, queued) = (rig.display().info(), rig.frame(ms(1)));
        // bochs wants room for two such pictures in its 16 MiB.
        let refused = rig.set_mode(ModeChoice::Exact(Mode::custom(2048, 1200, 60.0).unwrap()));
        assert_is!(refused, Err(Error::Kms(kms::Error::Commit { .. })));
        rig.shown(queued);
        assert!(rig.buffers.iter().any(|buffer| !buffer.is_free()), "the screen is black");
        assert_eq!((rig.display().info(), rig.interruptions()), (before, 0));
        assert_runs(&rig);
    }

    fn a_present_does_not_wait_for_another_threads_blank_or_modeset() {
        let (rig, _) = vkms(60.0);
        for round in 0..20 {
            let (frame, other) = (rig.wait_origin().unwrap(), rig.clone());
            let plane = rig.plane();
            rig.test(std::slice::from_ref(&plane)).unwrap();
            let hertz = 50.0 + f64::from(round);
            let changer = World::Kernel.spawn(move || other.set_mode(tiny(hertz)).unwrap());
            sleep(ms(2 * round));
            let began = vline::now();
            rig.present(frame, &[plane]).unwrap();
            assert!(vline::now() - began < ms(2), "round {round}: {}", vline::now() - began);
            changer.join();
        }
    }

    fn an_overlay_gives_the_picture_that_painting_it_in_would() {
        let (rig, device) = vkms(60.0);
        let (size, black) = (rig.display().info().size, rig.buffers[0].clone());
        let source = Rect { x: 8, y: 4, ..PATCH };
        let sprite = painted(&rig, (64, 32), source, 0xc0);
        let with_overlay = |destination| {
            let overlay = Plane::new(&sprite).source(source).destination(destination);
            checksum_of(&rig, &device, &[Plane::new(&black), overlay])
        };
        let alone = |buffer: &Buffer| checksum_of(&rig, &device, &[Plane::new(buffer)]);
        let bare = alone(&black);
        for place in [PATCH, Rect { x: 0, y: 80, ..PATCH }] {
            let expected = alone(&painted(&rig, size, place, 0xc0));
            assert_ne!(expected, bare);
            assert_eq!(with_overlay(place), expected);
        }
        assert_eq!(alone(&black), bare);
    }

    fn a_property_changes_the_picture_outlasts_a_switch_and_is_put_back() {
        let (rig, device) = vkms(60.0);
        let size @ (width, height) = rig.display().info().size;
        let (x, y) = ((width - PATCH.width) as i32 - PATCH.x, (height - PATCH.height) as i32 - PATCH.y);
        let [upright, turned] = [PATCH, Rect { x, y, ..PATCH }].map(|at| painted(&rig, size, at, 0xff));
        let show = |buffer| checksum_of(&rig, &device, &[Plane::new(buffer)]);
        let expected = show(&turned);
        assert_ne!(show(&upright), expected);

        let rotate = |name| rig.set_property(Object::Plane(0), "rotation", PropertyValue::Name(name), &[]);
        assert_is!(rotate("sideways"), Err(Error::Kms(kms::Error::BadProperty { .. })));
        rotate("rotate-180").unwrap();
        assert_eq!(show(&upright), expected);

        let state = || std::fs::read_to_string("/sys/kernel/debug/dri/1/state").unwrap();
        switch_to(2);
        assert!(!state().contains("rotation=4"));
        eventually(|| rig.availability().is_err());
        switch_to(1);
        assert_runs(&rig);
        assert_eq!(show(&upright), expected);
        assert!(state().contains("rotation=4"));
        drop(rig);
        assert!(!state().contains("rotation=4"));
    }

    fn a_gamma_table_changes_the_picture_but_not_the_next_masters() {
        let (rig, device) = vkms(60.0);
        let size = rig.display().info().size;
        let [white, black] = [0xff, 0].map(|shade| painted(&rig, size, Rect::sized(size), shade));
        let show = |buffer| checksum_of(&rig, &device, &[Plane::new(buffer)]);
        let expected = show(&black);
        assert_ne!(show(&white), expected);
        // 256 entries of four 16-bit numbers, which send every shade to black.
        let table = PropertyValue::Blob(&[0; 256 * 8]);
        rig.set_property(Object::Crtc, "GAMMA_LUT", table, &[]).unwrap();
        assert_eq!(show(&white), expected);

        rig.suspend().unwrap();
        device.release_master().unwrap();
        let (next, device) = vkms(60.0);
        let white = painted(&next, size, Rect::sized(size), 0xff);
        assert_ne!(checksum_of(&next, &device, &[Plane::new(&white)]), expected);
        drop(next);
        // The first master puts back the table that it found.
        rig.resume();
        eventually(|| rig.interruptions() == 2);
        assert_runs(&rig);
    }
}
