//! The DRM ioctls that the `drm` crate lacks, or wraps with an allocation or without user data.
#![allow(unsafe_code)]

use std::io;
use std::os::fd::{AsRawFd, BorrowedFd};

use drm_ffi::{
    DRM_CLIENT_CAP_ATOMIC, DRM_CRTC_SEQUENCE_NEXT_ON_MISS, DRM_CRTC_SEQUENCE_RELATIVE,
    DRM_MODE_OBJECT_ANY, drm_crtc_get_sequence, drm_crtc_queue_sequence, drm_mode_atomic,
    drm_mode_obj_get_properties, drm_set_client_cap,
};
use nix::errno::Errno;

use crate::request::Request;

mod raw {
    use super::*;

    nix::ioctl_write_ptr!(set_client_cap, b'd', 0x0d, drm_set_client_cap);
    nix::ioctl_readwrite!(get_sequence, b'd', 0x3b, drm_crtc_get_sequence);
    nix::ioctl_readwrite!(queue_sequence, b'd', 0x3c, drm_crtc_queue_sequence);
    nix::ioctl_readwrite!(get_properties, b'd', 0xb9, drm_mode_obj_get_properties);
    nix::ioctl_readwrite!(atomic, b'd', 0xbc, drm_mode_atomic);
}

/// Repeats a call that a signal interrupted.
pub(crate) fn restarting<T>(mut call: impl FnMut() -> nix::Result<T>) -> nix::Result<T> {
    loop {
        match call() {
            Err(Errno::EINTR) => {}
            result => return result,
        }
    }
}

/// As [`restarting`], for the `drm` crates' calls. Real drivers take their buffers' locks
/// interruptibly, so a profiler's timer can fail any call that makes or maps one.
pub(crate) fn restarting_io<T>(mut call: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    loop {
        match call() {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            result => return result,
        }
    }
}

pub(crate) fn enable_atomic(fd: BorrowedFd<'_>) -> nix::Result<()> {
    // The kernel takes any thread whose name starts with X for Xorg and refuses it the value 1.
    let capability = drm_set_client_cap { capability: DRM_CLIENT_CAP_ATOMIC.into(), value: 2 };
    // SAFETY: the argument is the ioctl's own type and holds no pointers.
    unsafe { raw::set_client_cap(fd.as_raw_fd(), &capability) }.map(drop)
}

/// The CRTC's vblank count.
pub(crate) fn current_sequence(fd: BorrowedFd<'_>, crtc_id: u32) -> nix::Result<u64> {
    let mut query = drm_crtc_get_sequence { crtc_id, ..Default::default() };
    // SAFETY: the argument is the ioctl's own type and holds no pointers.
    restarting(|| unsafe { raw::get_sequence(fd.as_raw_fd(), &mut query) })?;
    Ok(query.sequence)
}

/// Asks for an event at the next vblank, and returns the count that it will have.
pub(crate) fn queue_next_sequence(
    fd: BorrowedFd<'_>,
    crtc_id: u32,
    user_data: u64,
) -> nix::Result<u64> {
    let flags = DRM_CRTC_SEQUENCE_RELATIVE | DRM_CRTC_SEQUENCE_NEXT_ON_MISS;
    let mut queued = drm_crtc_queue_sequence { crtc_id, flags, sequence: 1, user_data };
    // SAFETY: the argument is the ioctl's own type and holds no pointers.
    unsafe { raw::queue_sequence(fd.as_raw_fd(), &mut queued) }?;
    Ok(queued.sequence)
}

/// The present value of one property, or `None` if the object lacks it.
pub(crate) fn property_value(
    fd: BorrowedFd<'_>,
    object: u32,
    property: u32,
) -> nix::Result<Option<u64>> {
    /// The kernel's `DRM_OBJECT_MAX_PROPERTY`.
    const CAPACITY: usize = 64;
    let (mut ids, mut values) = ([0u32; CAPACITY], [0u64; CAPACITY]);
    let mut query = drm_mode_obj_get_properties {
        props_ptr: ids.as_mut_ptr() as u64,
        prop_values_ptr: values.as_mut_ptr() as u64,
        count_props: CAPACITY as u32,
        obj_id: object,
        obj_type: DRM_MODE_OBJECT_ANY,
    };
    // SAFETY: both arrays outlive the call, and the kernel fills at most `count_props` entries.
    restarting(|| unsafe { raw::get_properties(fd.as_raw_fd(), &mut query) })?;
    Ok(ids.iter().position(|&id| id == property).map(|index| values[index]))
}

pub(crate) fn atomic(fd: BorrowedFd<'_>, request: &Request) -> nix::Result<()> {
    let (objects, counts, properties, values) = request.arrays();
    let mut commit = drm_mode_atomic {
        flags: request.flags.bits(),
        count_objs: objects.len() as u32,
        objs_ptr: objects.as_ptr() as u64,
        count_props_ptr: counts.as_ptr() as u64,
        props_ptr: properties.as_ptr() as u64,
        prop_values_ptr: values.as_ptr() as u64,
        reserved: 0,
        user_data: request.user_data,
    };
    // SAFETY: the arrays outlive the call and are only read. `Request` keeps one count for each
    // object, and as many properties and values as the counts add up to. No value is a pointer
    // for the kernel to write through: `Output::set_property` refuses such properties.
    restarting(|| unsafe { raw::atomic(fd.as_raw_fd(), &mut commit) }).map(drop)
}
