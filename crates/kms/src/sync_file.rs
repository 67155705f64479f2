//! Fences in the form of `sync_file` fds. One becomes readable when it signals or fails.
#![allow(unsafe_code)]

use std::io;
use std::os::fd::{AsRawFd, BorrowedFd};

use nix::errno::Errno;

use crate::Timestamp;

/// How far a fence has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FenceState {
    /// The work is not finished.
    Pending,
    /// The work finished, at this time if the kernel tells it. A driver may put a stub with an
    /// unrelated time in place of a signalled fence, so check that the time is plausible.
    Signalled(Option<Timestamp>),
    /// The work ended with this error.
    Failed(Errno),
}

/// A file that merges more fences than this reports no time.
const MAX_TIMED_FENCES: usize = 16;

/// `struct sync_file_info`.
#[derive(Default)]
#[repr(C)]
struct FileInfo {
    name: [u8; 32],
    status: i32,
    flags: u32,
    num_fences: u32,
    pad: u32,
    fences: u64,
}

/// `struct sync_fence_info`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
struct FenceInfo {
    timeline_name: [u8; 32],
    driver_name: [u8; 32],
    status: i32,
    flags: u32,
    timestamp_ns: i64,
}

/// `struct sync_set_deadline`.
#[repr(C)]
struct Deadline {
    nanos: i64,
    pad: u64,
}

mod raw {
    nix::ioctl_readwrite!(file_info, b'>', 4, super::FileInfo);
    nix::ioctl_write_ptr!(set_deadline, b'>', 5, super::Deadline);
}

/// Reads a fence's state without blocking or allocating. Fails if `fence` is no `sync_file`.
pub fn state(fence: BorrowedFd<'_>) -> io::Result<FenceState> {
    let mut parts = [FenceInfo::default(); MAX_TIMED_FENCES];
    let status = match read_info(fence, &mut parts) {
        Err(Errno::EINVAL) => read_info(fence, &mut [])?,
        other => other?,
    };
    Ok(match status {
        0 => FenceState::Pending,
        1.. => FenceState::Signalled(
            parts.iter().filter_map(|part| Timestamp::if_valid(part.timestamp_ns)).max(),
        ),
        error => FenceState::Failed(Errno::from_raw(error.saturating_neg())),
    })
}

/// The file's status. `parts` must be empty, or long enough for all its fences.
fn read_info(fence: BorrowedFd<'_>, parts: &mut [FenceInfo]) -> nix::Result<i32> {
    let (num_fences, fences) = (parts.len() as u32, parts.as_mut_ptr() as u64);
    let mut info = FileInfo { num_fences, fences, ..Default::default() };
    // SAFETY: the structures are laid out as the kernel's, which fills at most `num_fences` parts.
    unsafe { raw::file_info(fence.as_raw_fd(), &mut info) }?;
    Ok(info.status)
}

/// Tells the fence's driver when the result is needed, so that it can raise its clocks. This is a
/// hint, and does nothing on a kernel too old to take it.
pub fn set_deadline(fence: BorrowedFd<'_>, deadline: Timestamp) {
    let deadline = Deadline { nanos: deadline.as_nanos(), pad: 0 };
    // SAFETY: the structure is laid out as the kernel's and holds no pointers.
    let _ = unsafe { raw::set_deadline(fence.as_raw_fd(), &deadline) };
}
