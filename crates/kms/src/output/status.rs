//! Whether an output can still show anything.

use std::fs::File;
use std::os::fd::AsFd;
use std::os::unix::fs::FileExt;

use drm::control::connector::State;
use nix::errno::Errno;

use crate::error::errno_of;
use crate::request::Key;
use crate::{Device, ioctl};

/// The state of an output. Where several apply, the last in this list is reported.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// Commits will be shown.
    Fine,
    /// The CRTC has been switched off.
    ScreenOff,
    /// The monitor has been unplugged. Commits may go on succeeding.
    Unplugged,
    /// Someone else is DRM master, or the lease was revoked.
    AccessLost,
    /// The device is gone for good.
    Removed,
}

#[derive(Debug)]
pub(super) struct StatusProbe {
    connector: u32,
    active: Key,
    /// The connector's `status` and `dpms` in sysfs, which are read without any modeset lock.
    sysfs: Option<(File, File)>,
}

impl StatusProbe {
    pub fn new(device: &Device, connector: u32, name: &str, active: Key) -> Self {
        let (major, minor) = device.number();
        let open =
            |file| File::open(format!("/sys/dev/char/{major}:{minor}/card{minor}-{name}/{file}"));
        Self { connector, active, sysfs: open("status").ok().zip(open("dpms").ok()) }
    }

    pub fn status(&self, device: &Device) -> Status {
        match drm_ffi::mode::get_lease(device.as_fd(), None) {
            Ok(lease) if lease.count_objects > 0 => {}
            Err(error) if errno_of(&error) == Errno::ENODEV => return Status::Removed,
            _ => return Status::AccessLost,
        }
        // Not every driver keeps `dpms` up to date, so only good news is taken from sysfs.
        if let Some((status, dpms)) = &self.sysfs
            && reads(status, b"connected\n")
            && reads(dpms, b"On\n")
        {
            return Status::Fine;
        }
        let fd = device.as_fd();
        match drm_ffi::mode::get_connector(fd, self.connector, None, None, None, None, false) {
            Err(error) if errno_of(&error) == Errno::ENODEV => Status::Removed,
            Err(error) if errno_of(&error) == Errno::ENOENT => Status::Unplugged,
            Ok(info) if State::from(info.connection) == State::Disconnected => Status::Unplugged,
            _ if self.is_off(device) => Status::ScreenOff,
            _ => Status::Fine,
        }
    }

    pub fn is_off(&self, device: &Device) -> bool {
        let Key { object, property } = self.active;
        ioctl::property_value(device.as_fd(), object, property) == Ok(Some(0))
    }
}

fn reads(file: &File, expected: &[u8]) -> bool {
    let mut text = [0; 16];
    file.read_at(&mut text, 0).is_ok_and(|length| text[..length] == *expected)
}
