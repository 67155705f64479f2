//! What vkms really composes, by its checksum of each refresh.

use std::fs::File;
use std::os::fd::AsFd;

use vline::kms::{Device, Mode, ModeChoice};
use vline::{Buffer, Display, DmaBuf, Error, Fourcc, MemoryPlane, Modifier, Plane, Time};
use vline_kms::testing::CrcReader;
use vline_kms::{CommitOptions, DumbBuffer, Event};
use vline_tests::{Rig, VKMS, World, assert_is, ms};

/// Tiny, since the kernel composes every pixel at every refresh.
const SIZE: (u32, u32) = (64, 96);

fn mode(hertz: f64) -> ModeChoice {
    ModeChoice::Exact(Mode::custom(SIZE.0, SIZE.1, hertz).unwrap())
}

fn rig_on(device: &Device) -> Rig {
    let rig =
        Rig::new(Display::open_output(device, None, mode(60.0)).unwrap(), World::Kernel, None);
    for (buffer, shade) in rig.buffers.iter().zip(1..) {
        buffer.pixels().unwrap().fill(shade * 20);
    }
    rig.start(2, ms(10));
    rig
}

/// The number and time of the next refresh, as a bystander is told them by the kernel.
fn next_refresh() -> (u64, Time) {
    let observer = Device::open(VKMS).unwrap().observe(None).unwrap();
    observer.request_vblank().unwrap();
    loop {
        match observer.next_event() {
            Some(Event::Refresh { sequence, time: Some(time), .. }) => {
                return (sequence, Time::from_nanos(time.as_nanos()));
            }
            _ => World::Kernel.sleep(ms(1)),
        }
    }
}

/// The checksum of a picture that is standing still.
fn still_crc() -> u32 {
    let mut crcs = CrcReader::open(&Device::open(VKMS).unwrap()).unwrap();
    crcs.read_from(next_refresh().0 + 1).unwrap().crc
}

fn crc_of(rig: &Rig, buffer: &Buffer) -> u32 {
    let frame = rig.wait_origin().unwrap();
    let token = frame.token();
    rig.present(frame, &[Plane::new(buffer)]).unwrap();
    rig.shown(token);
    still_crc()
}

#[test]
#[ignore = "needs the guest kernel: run cargo xtask test"]
fn guest_counted_the_buffer_on_screen_at_a_reported_flip_is_that_tokens() {
    let device = Device::open(VKMS).unwrap();
    let rig = rig_on(&device);
    let pictures: Vec<_> = rig.buffers.iter().map(|buffer| crc_of(&rig, buffer)).collect();
    assert!((1..pictures.len()).all(|index| !pictures[..index].contains(&pictures[index])));

    let mut crcs = CrcReader::open(&device).unwrap();
    let (first, first_at) = next_refresh();
    let works = [1, 1, 30, 1, 12, 50, 1, 1, 20, 20, 1, 5];
    let records = rig.records(works.map(|work| rig.frame(ms(work))));
    assert!(records.iter().any(|record| record.shown().unwrap().repeats > 1));

    // The previous picture must stand until the very refresh of each flip.
    let (mut sequence, mut standing) = (first + 1, *pictures.last().unwrap());
    for (record, &picture) in records.iter().zip(pictures.iter().cycle()) {
        let flip = first + ((record.shown().unwrap().at - first_at) / rig.refresh()).round() as u64;
        for refresh in sequence..=flip {
            let entry = crcs.read_from(refresh).unwrap();
            let expected = if refresh == flip { picture } else { standing };
            assert_eq!((u64::from(entry.frame), entry.crc), (refresh, expected), "{record:?}");
        }
        (sequence, standing) = (flip + 1, picture);
    }
}

#[test]
#[ignore = "needs the guest kernel: run cargo xtask test"]
fn guest_counted_an_imported_buffer_shows_its_pixels_and_a_blank_black() {
    let rig = rig_on(&Device::open(VKMS).unwrap());
    let (width, height, format) = (SIZE.0, SIZE.1, Fourcc::Xrgb8888);
    let mut source = DumbBuffer::new(&Device::open(VKMS).unwrap(), width, height, format).unwrap();
    source.pixels_mut().copy_from_slice(&rig.buffers[3].to_vec().unwrap());
    let import = |fd: &dyn AsFd| {
        let planes = &[MemoryPlane { fd: fd.as_fd(), offset: 0, pitch: source.pitch() }];
        rig.display().import_buffer(&DmaBuf {
            width,
            height,
            format,
            modifier: Modifier::Linear,
            planes,
        })
    };
    assert_is!(import(&std::io::pipe().unwrap().0), Err(Error::BadBuffer(_)));
    let imported = import(&source.export().unwrap()).unwrap();
    drop(source);

    assert_is!(imported.pixels(), Err(Error::NotMapped));
    let (picture, black) =
        (crc_of(&rig, &rig.buffers[3]), crc_of(&rig, &rig.display().create_buffer().unwrap()));
    assert_ne!(picture, black);
    assert_eq!(crc_of(&rig, &imported), picture);
    rig.blank().unwrap();
    assert_eq!(still_crc(), black);
}

#[test]
#[ignore = "needs the guest kernel: run cargo xtask test"]
fn guest_counted_an_adopted_fd_shows_frames_and_stays_the_callers() {
    let card = File::options().read(true).write(true).open(VKMS).unwrap();
    for _ in 0..2 {
        let display = Display::adopt(card.try_clone().unwrap().into()).unwrap();
        let rig = Rig::new(display, World::Kernel, None);
        rig.start(1, ms(8));
        rig.assert_steady(&rig.frames(5, ms(1)), rig.refresh());
        drop(rig);
        assert_is!(Display::open(VKMS), Err(Error::Kms(vline::kms::Error::DisplayHeld { .. })));
    }
}

#[test]
#[ignore = "needs the guest kernel: run cargo xtask test"]
fn guest_counted_the_previous_mode_and_picture_are_back_after_a_drop() {
    let console = Device::open(VKMS).unwrap();
    let output = console.open_output(None, mode(50.0)).unwrap();
    let mut picture = DumbBuffer::new(&console, SIZE.0, SIZE.1, Fourcc::Xrgb8888).unwrap();
    picture.pixels_mut().fill(0x33);
    output
        .commit(&[vline_kms::Plane::new(picture.framebuffer())], CommitOptions::tagged(1))
        .unwrap();
    let state = || (console.connectors().unwrap()[0].current_mode, still_crc());
    let before = state();
    console.release_master().unwrap();

    let rig = rig_on(&Device::open(VKMS).unwrap());
    rig.frames(2, ms(1));
    let during = state();
    assert!(during.0 != before.0 && during.1 != before.1);
    // With a flip under way, and a frame and buffers that outlive the pipeline.
    rig.frame(ms(1));
    let _kept = (rig.wait_origin().unwrap(), rig.buffers.clone());
    drop(rig);
    assert_eq!(state(), before);
    output.reacquire().unwrap();
}

#[test]
#[ignore = "needs the guest kernel: run cargo xtask test"]
fn guest_counted_a_new_mode_is_set_and_one_that_is_not_listed_leaves_the_picture() {
    let rig = rig_on(&Device::open(VKMS).unwrap());
    let picture = crc_of(&rig, &rig.buffers[5]);
    rig.set_mode(ModeChoice::Listed { size: None, hertz: Some(500.0) }).unwrap_err();
    assert_eq!(still_crc(), picture);
    rig.set_mode(mode(120.0)).unwrap();
    assert_eq!(rig.frame_interval().unwrap().0.refreshes, 2.0);
    rig.assert_steady(&rig.frames(4, ms(1)), rig.refresh() * 2);
}
