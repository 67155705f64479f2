//! Whether an output can still show anything.

use std::fs::File;
use std::os::fd::AsFd;
use std::os::unix::fs::FileExt;
use std::sync::atomic::{AtomicBool, Ordering};

use drm::control::connector;
use nix::errno::Errno;

use super::Output;
use super::hotplug::Hotplug;
use super::plane::Layer;
use crate::connector::Probe;
use crate::device::Access;
use crate::error::errno_of;
use crate::property::Properties;
use crate::request::Key;
use crate::{Device, Mode, ioctl};

/// The state of an output. Where several apply, the last in this list is reported.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// Commits will be shown.
    Fine,
    /// The screen has been put to sleep, with our picture in place.
    ScreenOff,
    /// Another master has been and gone, and has left another mode or picture.
    Disturbed,
    /// The monitor has been swapped, or its link has failed. This is reported once.
    Replugged,
    /// The monitor has been unplugged. Commits may go on succeeding.
    Unplugged,
    /// Another virtual terminal is in front, or someone else is DRM master.
    AccessLost,
    /// The device is gone for good, or the lease has been revoked.
    Removed,
}

#[derive(Debug)]
pub(super) struct StatusProbe {
    active: Key,
    /// The connector's `status` and `dpms` in sysfs, which are read without any modeset lock.
    sysfs: Option<(File, File)>,
    /// A sandbox may have none.
    hotplug: Option<Hotplug>,
    was_unplugged: AtomicBool,
}

impl StatusProbe {
    pub fn new(device: &Device, connector: u32, name: &str, active: Key) -> Self {
        let (major, minor) = device.number();
        let open =
            |file| File::open(format!("/sys/dev/char/{major}:{minor}/card{minor}-{name}/{file}"));
        Self {
            active,
            sysfs: open("status").ok().zip(open("dpms").ok()),
            hotplug: Hotplug::open(minor, connector).ok(),
            was_unplugged: AtomicBool::new(false),
        }
    }

    pub fn is_off(&self, device: &Device) -> bool {
        let Key { object, property } = self.active;
        ioctl::property_value(device.as_fd(), object, property) == Ok(Some(0))
    }

    /// How to read the connector so as to get the modes of the monitor that is there now.
    pub fn freshness(&self) -> Probe {
        let was_unplugged = self.was_unplugged.swap(false, Ordering::Relaxed);
        if was_unplugged { Probe::Monitor } else { Probe::Cached }
    }

    /// Not every driver keeps `dpms` up to date, so only good news is taken from sysfs.
    fn is_surely_lit(&self) -> bool {
        self.sysfs
            .as_ref()
            .is_some_and(|(status, dpms)| reads(status, b"connected\n") && reads(dpms, b"On\n"))
    }
}

impl Output {
    /// Whether commits can be seen. This probes the monitor only after the kernel has announced a
    /// hotplug, and otherwise does not allocate.
    ///
    /// [`reacquire`](Self::reacquire) after any other status, even once this one is
    /// [`Fine`](Status::Fine) again.
    pub fn status(&self) -> Status {
        match self.device().access() {
            Access::Master => {}
            Access::Denied => return Status::AccessLost,
            Access::Gone => return Status::Removed,
        }
        let is_replugged =
            self.probe.hotplug.as_ref().is_some_and(Hotplug::take) && self.has_new_link();
        let is_surely_lit = self.probe.is_surely_lit();
        if !is_surely_lit && self.is_unplugged() {
            self.probe.was_unplugged.store(true, Ordering::Relaxed);
            Status::Unplugged
        } else if is_replugged {
            Status::Replugged
        } else if self.is_disturbed() {
            Status::Disturbed
        } else if !is_surely_lit && self.probe.is_off(self.device()) {
            Status::ScreenOff
        } else {
            Status::Fine
        }
    }

    fn is_unplugged(&self) -> bool {
        let (fd, id) = (self.device().as_fd(), self.claim.route.connector);
        match drm_ffi::mode::get_connector(fd, id, None, None, None, None, false) {
            Ok(info) => connector::State::from(info.connection) == connector::State::Disconnected,
            Err(error) => errno_of(&error) == Errno::ENOENT,
        }
    }

    fn has_new_link(&self) -> bool {
        let Ok(connector) = self.connector(Probe::Monitor) else { return false };
        let link = Properties::read(self.device(), connector.id).map(|p| p.value("link-status"));
        connector.modes != self.state.lock().monitor_modes
            || link.is_ok_and(|link| link == Some(drm_ffi::DRM_MODE_LINK_STATUS_BAD.into()))
    }

    /// Unlike reading properties, this takes the locks of no other CRTC.
    fn is_disturbed(&self) -> bool {
        // A commit that is under way will find out for itself.
        let Some(state) = self.state.try_lock() else { return false };
        let (fd, route) = (self.device().as_fd(), &self.claim.route);
        let has_other_mode = drm_ffi::mode::get_crtc(fd, route.crtc)
            .is_ok_and(|crtc| Mode::from_raw(crtc.mode) != Some(state.screen.mode));
        // The CRTC names a buffer too, but where CRTCs share primary planes it may be another's.
        let has_other_buffer = |ours: &Layer| {
            drm_ffi::mode::get_plane(fd, route.planes[0], None)
                .is_ok_and(|plane| plane.fb_id != ours.buffer.id())
        };
        has_other_mode || state.scanout.shown().first().is_some_and(has_other_buffer)
    }
}

fn reads(file: &File, expected: &[u8]) -> bool {
    let mut text = [0; 16];
    file.read_at(&mut text, 0).is_ok_and(|length| text[..length] == *expected)
}
