//! Fences that signal when a test says so.
#![allow(unsafe_code)]

use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd};

use crate::Timestamp;

/// `struct sw_sync_create_fence_data`.
#[repr(C)]
struct CreateFence {
    value: u32,
    name: [u8; 32],
    fence: i32,
}

/// `struct sw_sync_get_deadline`.
#[repr(C)]
struct GetDeadline {
    deadline_ns: i64,
    pad: u32,
    fence: i32,
}

mod raw {
    nix::ioctl_readwrite!(create_fence, b'W', 0, super::CreateFence);
    nix::ioctl_write_ptr!(increment, b'W', 1, u32);
    nix::ioctl_readwrite!(get_deadline, b'W', 2, super::GetDeadline);
}

/// A counter, from zero, that signals each of its fences on reaching that fence's point.
///
/// Dropping it makes the fences that are still pending fail with `ENOENT`.
#[derive(Debug)]
pub struct Timeline(File);

impl Timeline {
    /// Makes a timeline. The kernel needs `CONFIG_SW_SYNC`.
    pub fn new() -> io::Result<Self> {
        File::options().read(true).write(true).open("/sys/kernel/debug/sync/sw_sync").map(Self)
    }

    /// A `sync_file` that signals when the counter reaches `point`.
    pub fn fence(&self, point: u32) -> io::Result<OwnedFd> {
        let mut data = CreateFence { value: point, name: [0; 32], fence: -1 };
        // SAFETY: the structure is laid out as the kernel's and holds no pointers.
        unsafe { raw::create_fence(self.0.as_raw_fd(), &mut data) }?;
        // SAFETY: the kernel has just made this fd for us.
        Ok(unsafe { OwnedFd::from_raw_fd(data.fence) })
    }

    /// Adds `steps` to the counter.
    pub fn advance(&self, steps: u32) -> io::Result<()> {
        // SAFETY: the kernel reads one `u32`.
        unsafe { raw::increment(self.0.as_raw_fd(), &steps) }?;
        Ok(())
    }

    /// The earliest deadline that one of its fences has been given. With none, this fails.
    pub fn deadline(&self, fence: BorrowedFd<'_>) -> io::Result<Timestamp> {
        let mut data = GetDeadline { deadline_ns: 0, pad: 0, fence: fence.as_raw_fd() };
        // SAFETY: the structure is laid out as the kernel's and holds no pointers.
        unsafe { raw::get_deadline(self.0.as_raw_fd(), &mut data) }?;
        Ok(Timestamp::from_nanos(data.deadline_ns))
    }

    /// A `sync_file` that has failed already.
    pub fn failed_fence() -> io::Result<OwnedFd> {
        Self::new()?.fence(1)
    }
}
