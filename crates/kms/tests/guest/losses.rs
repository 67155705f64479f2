//! Every way to lose a display, and getting it back.

#![allow(unsafe_code)]

use std::fs;
use std::os::fd::{AsFd, FromRawFd, OwnedFd};

use drm_ffi::mode as ffi;
use nix::fcntl::{FcntlArg, fcntl};
use vline_kms::*;

use crate::support::*;

fn crtcs(fd: impl AsFd) -> Vec<u32> {
    let mut crtcs = Vec::new();
    ffi::get_resources(fd.as_fd(), None, Some(&mut crtcs), None, None).unwrap();
    crtcs
}

guest_tests!(
    fn another_master_comes_and_goes() {
        let output = open(VKMS);
        let buffer = filled(&output, 1);
        show(&output, &[Plane::new(buffer.framebuffer())]);
        let ours = picture(VKMS);
        output.device().release_master().unwrap();
        let other = Device::open(VKMS).unwrap().open_output(None, ModeChoice::Default).unwrap();
        other.set_mode(ModeChoice::Listed { size: Some((800, 600)), hertz: Some(60.0) }).unwrap();
        assert_eq!(output.status(), Status::AccessLost);
        assert_eq!(commit(&output, &buffer, 1), Err(CommitError::AccessLost));
        assert_eq!(output.reacquire(), Err(CommitError::AccessLost));
        other.device().release_master().unwrap();
        assert_eq!(output.reacquire(), Ok(()));
        assert_eq!((output.status(), picture(VKMS)), (Status::Fine, ours));
    }

    fn a_screen_that_goes_off_flushes_no_refresh() {
        let output = open(VKMS);
        let (buffer, fd) = (filled(&output, 1), output.device().as_fd());
        output.request_vblank().unwrap();
        wait(&output);
        output.request_vblank().unwrap();
        ffi::set_crtc(fd, crtcs(fd)[0], 0, 0, 0, &[], None).unwrap();
        assert!(is_readable(output.as_fd(), 0));
        assert_eq!((output.next_event(), output.status()), (None, Status::Disturbed));
        assert!(matches!(output.device().observe(None), Err(Error::ScreenOff { .. })));
        assert_eq!(output.request_vblank(), Err(CommitError::OutputOff));
        assert_eq!(commit(&output, &buffer, 1), Err(CommitError::OutputOff));
        output.reacquire().unwrap();
        output.request_vblank().unwrap();
        assert!(matches!(wait(&output), Event::Refresh { .. }));
    }

    fn an_unplugged_monitor_is_noticed() {
        let output = open(VKMS);
        let unplugged = Forced::new(VKMS, output.name(), "off");
        assert_eq!(output.status(), Status::Unplugged);
        drop(unplugged);
        assert_eq!((output.reacquire(), output.status()), (Ok(()), Status::Fine));
    }

    fn a_lease_works_until_it_is_revoked() {
        let connector = Device::open(VKMS).unwrap().connectors().unwrap()[0].id;
        let lessor = open_file(VKMS);
        // Without the universal planes capability, a CRTC's lease includes its primary plane.
        let lease = ffi::create_lease(lessor.as_fd(), &[connector, crtcs(&lessor)[0]], 0).unwrap();
        // SAFETY: the kernel has just made this fd for us.
        let device = Device::adopt(unsafe { OwnedFd::from_raw_fd(lease.fd as i32) }).unwrap();
        let output = device.open_output(None, SMALL).unwrap();
        assert_eq!(fcntl(&device, FcntlArg::F_GETFL).unwrap() & libc::O_NONBLOCK, 0);
        assert_eq!((output.next_event(), output.overlays().len()), (None, 0));
        let buffer = filled(&output, 1);
        show(&output, &[Plane::new(buffer.framebuffer())]);
        ffi::revoke_lease(lessor.as_fd(), lease.lessee_id).unwrap();
        assert_eq!(output.status(), Status::Removed);
        assert_eq!(commit(&output, &buffer, 1), Err(CommitError::Removed));
        assert_eq!(output.reacquire(), Err(CommitError::Removed));
    }

    fn a_removed_device_says_so() {
        let slot = fs::canonicalize("/sys/class/drm/card3/device").unwrap();
        let driver = fs::canonicalize(slot.join("driver")).unwrap();
        let tell_driver = |file| {
            fs::write(driver.join(file), slot.file_name().unwrap().as_encoded_bytes()).unwrap();
        };
        let output = open(BOCHS);
        let buffer = filled(&output, 1);
        tell_driver("unbind");
        assert_eq!((output.status(), output.next_event()), (Status::Removed, None));
        assert_eq!(commit(&output, &buffer, 1), Err(CommitError::Removed));
        assert!(matches!(output.set_mode(SMALL), Err(Error::Removed { .. })));
        drop((output, buffer));
        tell_driver("bind");
    }
);
