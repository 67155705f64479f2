//! Ancillary events.

use std::ffi::c_int;
use std::os::fd::{AsFd, AsRawFd};

use strum::VariantArray;
use vline::{Event, Reset};

use crate::boundary::*;
use crate::handles::*;

/// What clears an event.
#[repr(C)]
#[derive(Clone, Copy, VariantArray)]
pub enum vline_reset {
    /// The one wait that it ends.
    Auto,
    /// Only vline_event_reset.
    Manual,
}

/// Makes an event that is not set.
#[unsafe(no_mangle)]
pub extern "C" fn vline_event_create(
    reset: Enum<vline_reset>,
    event: New<vline_event>,
) -> vline_result {
    call!(|reset, event| event.create(Event::new(match reset {
        vline_reset::Auto => Reset::Auto,
        vline_reset::Manual => Reset::Manual,
    })))
}

#[unsafe(no_mangle)]
pub extern "C" fn vline_event_destroy(event: Option<Box<vline_event>>) {
    destroy(event);
}

/// This takes a lock, so it is not for a signal handler. Have a signalfd join the wait instead.
#[unsafe(no_mangle)]
pub extern "C" fn vline_event_set(event: Option<&vline_event>) -> vline_result {
    call!(|event| {
        event.set();
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn vline_event_reset(event: Option<&vline_event>) -> vline_result {
    call!(|event| {
        event.reset();
        Ok(())
    })
}

/// Waits until it is set, or gives VLINE_TIMED_OUT. An auto-reset event is cleared.
#[unsafe(no_mangle)]
pub extern "C" fn vline_event_wait(event: Option<&vline_event>, timeout_ns: Nanos) -> vline_result {
    call!(|event, timeout_ns| Ok(vline_result::or_timed_out(event.wait(timeout_ns)?)))
}

/// Lends an fd that is readable while it is set. Poll that, but never read or close it.
#[unsafe(no_mangle)]
pub extern "C" fn vline_event_get_fd(event: Option<&vline_event>, fd: Out<c_int>) -> vline_result {
    call!(|event, fd| {
        fd.put(event.as_fd().as_raw_fd());
        Ok(())
    })
}
