//! dma-bufs and fences.

use std::os::fd::{AsFd, OwnedFd};

use nix::errno::Errno;
use nix::time::{ClockId, clock_gettime};
use vline_kms::sync_file::{self, FenceState};
use vline_kms::testing::Timeline;
use vline_kms::*;

use crate::support::*;

fn import(
    output: &Output,
    fd: &OwnedFd,
    format: Fourcc,
    planes: usize,
) -> Result<Framebuffer, Error> {
    let planes = &vec![MemoryPlane { fd: fd.as_fd(), offset: 0, pitch: 640 * 4 }; planes];
    let image = DmaBuf { width: 640, height: 480, format, modifier: Modifier::Linear, planes };
    Framebuffer::import(output.device(), &image)
}

fn now() -> Timestamp {
    let time = std::time::Duration::from(clock_gettime(ClockId::CLOCK_MONOTONIC).unwrap());
    Timestamp::from_nanos(time.as_nanos() as i64)
}

guest_tests!(
    fn imports_share_a_dma_buf_and_leave_no_handle() {
        let output = open(VKMS);
        let exporter = DumbBuffer::new(&Device::open(VKMS).unwrap(), 640, 480, Fourcc::Xrgb8888);
        let fd = exporter.unwrap().export().unwrap();
        let fd_of = output.device().as_fd();
        let free_handle = drm_ffi::gem::fd_to_handle(fd_of, fd.as_fd()).unwrap().handle;
        drm_ffi::gem::close(fd_of, free_handle).unwrap();

        let [first, second] = [(); 2].map(|()| import(&output, &fd, Fourcc::Xrgb8888, 1).unwrap());
        drop(first);
        show(&output, &[Plane::new(&second)]);
        for (format, planes) in [(Fourcc::Nv12, 2), (Fourcc::Xrgb8888, 0), (Fourcc::Xrgb8888, 5)] {
            assert!(matches!(import(&output, &fd, format, planes), Err(Error::BadBuffer { .. })));
        }
        assert!(drm_ffi::gem::close(fd_of, free_handle).is_err());
    }

    fn a_dumb_buffer_survives_the_import_of_its_own_export() {
        let output = open(VKMS);
        let buffer = filled(&output, 1);
        drop(import(&output, &buffer.export().unwrap(), Fourcc::Xrgb8888, 1).unwrap());
        assert!(buffer.export().is_ok());
        let empty = DumbBuffer::new(output.device(), 0, 480, Fourcc::Xrgb8888);
        assert!(matches!(empty, Err(Error::BadBuffer { .. })));
    }

    fn dropping_a_visible_buffer_leaves_it_on_screen() {
        let output = open(VKMS);
        let buffer = filled(&output, 1);
        show(&output, &[Plane::new(buffer.framebuffer())]);
        let before = picture(VKMS);
        drop(buffer);
        assert_eq!(picture(VKMS), before);
    }

    fn fences_are_pending_signalled_or_failed() {
        let state = |fence: &OwnedFd| sync_file::state(fence.as_fd()).unwrap();
        let timeline = Timeline::new().unwrap();
        let fence = timeline.fence(1).unwrap();
        let before = now();
        sync_file::set_deadline(fence.as_fd(), before);
        assert_eq!(state(&fence), FenceState::Pending);
        timeline.advance(1).unwrap();
        let FenceState::Signalled(Some(time)) = state(&fence) else { panic!() };
        assert!((before..=now()).contains(&time));
        assert_eq!(state(&Timeline::failed_fence().unwrap()), FenceState::Failed(Errno::ENOENT));
    }
);
