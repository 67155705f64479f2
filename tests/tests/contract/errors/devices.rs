//! Displays that cannot be opened.

use vline::kms::{Connection, Device, Error as Kms, ModeChoice};
use vline::{Display, Error};
use vline_tests::{Rig, VKMS, assert_is, ms};

use super::refused;

const VIRTIO: &str = "/dev/dri/card2";

#[test]
fn a_missing_device_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let error = refused(Display::open(folder.path().join("card9")), "card9", "check the path");
    assert_is!(error, Error::Kms(Kms::NoDevice { .. }));
}

#[test]
fn a_file_or_a_folder_is_not_a_display() {
    let file = tempfile::NamedTempFile::new().unwrap();
    for result in [
        Display::open(file.path()),
        Display::open(file.path().parent().unwrap()),
        Display::adopt(file.reopen().unwrap().into()),
    ] {
        let error = refused(result, "cannot drive a display", "choose");
        assert_is!(error, Error::Kms(Kms::NotADisplay { .. }));
    }
}

#[test]
#[ignore = "needs the guest kernel: run cargo xtask test"]
#[expect(unsafe_code, reason = "only this call changes the user of one thread")]
fn guest_counted_a_user_without_permission_is_told_how_to_get_it() {
    let as_nobody = std::thread::spawn(|| {
        // SAFETY: the call takes no pointer, and concerns only this thread.
        unsafe { nix::libc::setfsuid(65_534) };
        Display::open(VKMS)
    });
    let error = refused(as_nobody.join().unwrap(), "no permission to open /dev/dri/card1", "group");
    assert_is!(error, Error::Kms(Kms::NoPermission { .. }));
}

#[test]
#[ignore = "needs the guest kernel: run cargo xtask test"]
fn guest_counted_a_display_that_is_held_is_left_undisturbed() {
    let holder = Rig::vkms();
    holder.start(3, ms(0));
    let before = holder.frame(ms(0));
    let error = refused(Display::open(VKMS), "a compositor", "text console");
    assert_is!(error, Error::Kms(Kms::DisplayHeld { .. }));
    holder.assert_steady(&holder.records([before, holder.frame(ms(0))]), holder.refresh());

    let _others = [VIRTIO, "/dev/dri/card3"].map(|card| Display::open(card).unwrap());
    let error = refused(Display::open_default(), "no display is free", "text console");
    assert_is!(error, Error::NoFreeDisplay(reasons) if reasons.len() == 3);
}

#[test]
#[ignore = "needs the guest kernel: run cargo xtask test"]
fn guest_counted_a_bad_connector_or_mode_leaves_the_card_free() {
    let device = Device::open(VIRTIO).unwrap();
    let connectors = device.connectors().unwrap();
    let empty = connectors.iter().find(|c| c.connection != Connection::Connected).unwrap();
    let open = |connector, mode| Display::open_output(&device, connector, mode);

    let error = refused(open(Some(&empty.name), ModeChoice::Default), "no monitor", "plug one in");
    assert_is!(error, Error::Kms(Kms::NoMonitor { .. }));
    let error = refused(open(Some("DP-9"), ModeChoice::Default), "DP-9", &connectors[0].name);
    assert_is!(error, Error::Kms(Kms::UnknownConnector { .. }));
    let too_fast = ModeChoice::Listed { size: None, hertz: Some(500.0) };
    let error = refused(open(None, too_fast), "500 Hz", "one of");
    assert_is!(error, Error::Kms(Kms::NoSuchMode { .. }));
    Display::open(VIRTIO).unwrap();
}
