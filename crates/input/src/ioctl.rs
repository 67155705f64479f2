//! The evdev ioctls that the `evdev` crate lacks.
#![allow(unsafe_code)]

use std::os::fd::{AsRawFd, BorrowedFd};

mod raw {
    nix::ioctl_write_ptr!(set_clock, b'E', 0xa0, libc::c_int);
    nix::ioctl_read_buf!(slot_values, b'E', 0x0a, i32);
}

/// The most touches that are followed after an overrun.
pub(crate) const MAX_SLOTS: usize = 64;

pub(crate) fn use_monotonic_clock(fd: BorrowedFd<'_>) -> nix::Result<()> {
    // SAFETY: the kernel reads one `int`.
    unsafe { raw::set_clock(fd.as_raw_fd(), &libc::CLOCK_MONOTONIC) }.map(drop)
}

/// Fills `request[1..]` with each touch slot's value of the axis whose code is `request[0]`.
pub(crate) fn read_slots(
    fd: BorrowedFd<'_>,
    request: &mut [i32; MAX_SLOTS + 1],
) -> nix::Result<()> {
    // SAFETY: the ioctl's number carries the buffer's size, which the kernel stays within.
    unsafe { raw::slot_values(fd.as_raw_fd(), request) }.map(drop)
}
