//! The guest's cards, from outside the library.
#![allow(unsafe_code)]

use std::fs::{self, File};
use std::os::fd::{AsFd, FromRawFd, OwnedFd};

use drm_ffi::mode as ffi;
use vline::kms::Device;
use vline_kms::testing::CrcReader;

pub const VIRTIO: &str = "/dev/dri/card2";
pub const BOCHS: &str = "/dev/dri/card3";

/// A file that is master if nobody else is.
pub fn open_file(card: &str) -> File {
    File::options().read(true).write(true).open(card).unwrap()
}

pub fn is_master(file: impl AsFd) -> bool {
    ffi::get_lease(file.as_fd(), None).is_ok()
}

/// The ids of the CRTCs and of the connectors.
pub fn objects(file: impl AsFd) -> (Vec<u32>, Vec<u32>) {
    let (mut crtcs, mut connectors) = (Vec::new(), Vec::new());
    ffi::get_resources(file.as_fd(), None, Some(&mut crtcs), Some(&mut connectors), None).unwrap();
    (crtcs, connectors)
}

/// Leases a connector and a CRTC, with its primary plane, by position. Gives the lessee's id too.
pub fn lease(lessor: &File, connector: usize, crtc: usize) -> (OwnedFd, u32) {
    let (crtcs, connectors) = objects(lessor);
    let objects = [connectors[connector], crtcs[crtc]];
    let lease = ffi::create_lease(lessor.as_fd(), &objects, 0).unwrap();
    // SAFETY: the kernel has just made this fd for us.
    (unsafe { OwnedFd::from_raw_fd(lease.fd as i32) }, lease.lessee_id)
}

/// Sets the first connector's DPMS property, as a screen saver that shares the file would.
pub fn set_awake(master: &Device, is_awake: bool) {
    /// The kernel makes this property second, after `EDID`.
    const DPMS: u32 = 2;
    let state = if is_awake { drm_ffi::DRM_MODE_DPMS_ON } else { drm_ffi::DRM_MODE_DPMS_OFF };
    ffi::set_connector_property(master.as_fd(), objects(master).1[0], DPMS, state.into()).unwrap();
}

fn name(card: &str) -> &str {
    card.trim_start_matches("/dev/dri/")
}

/// Whether the card is lit and scans out the text console's buffer.
pub fn shows_console(card: &str) -> bool {
    let minor = name(card).trim_start_matches("card");
    let state = fs::read_to_string(format!("/sys/kernel/debug/dri/{minor}/state")).unwrap();
    state.contains("allocated by = [fbcon]") && state.contains("\tactive=1")
}

/// The checksum of vkms's picture, which must be standing still.
pub fn checksum(device: &Device) -> u32 {
    let mut checksums = CrcReader::open(device).unwrap();
    checksums.read().and_then(|_| checksums.read()).unwrap().crc
}

/// Forces a connector `on` or `off` until dropped.
pub struct Forced(String);

impl Forced {
    /// `index` counts the card's connectors from 0.
    pub fn new(card: &str, index: usize, state: &str) -> Self {
        let connector = &Device::open(card).unwrap().connectors().unwrap()[index].name;
        let file = format!("/sys/class/drm/{}-{connector}/status", name(card));
        fs::write(&file, state).unwrap();
        Self(file)
    }
}

impl Drop for Forced {
    fn drop(&mut self) {
        fs::write(&self.0, "detect").unwrap();
    }
}

/// Has the kernel send a notice about the card, as a driver does after a hotplug.
pub fn announce_hotplug(card: &str) {
    fs::write(format!("/sys/class/drm/{}/uevent", name(card)), "change").unwrap();
}

/// Removes bochs's device until dropped.
pub struct Unbound(String);

impl Unbound {
    const DRIVER: &str = "/sys/bus/pci/drivers/bochs-drm";

    pub fn bochs() -> Self {
        let device = fs::read_link(format!("/sys/class/drm/{}/device", name(BOCHS))).unwrap();
        let slot = device.file_name().unwrap().to_str().unwrap();
        fs::write(format!("{}/unbind", Self::DRIVER), slot).unwrap();
        Self(slot.into())
    }
}

impl Drop for Unbound {
    fn drop(&mut self) {
        fs::write(format!("{}/bind", Self::DRIVER), &self.0).unwrap();
    }
}
