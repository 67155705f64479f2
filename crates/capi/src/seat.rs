//! Devices from seatd or logind.

use std::ffi::c_int;
use std::os::fd::{AsFd, AsRawFd};

use vline::Display;
use vline::kms::Seat;

use crate::boundary::*;
use crate::display::vline_mode_choice;
use crate::handles::*;

/// Joins a session of seatd or logind, which then opens the devices and handles the VT.
#[unsafe(no_mangle)]
pub extern "C" fn vline_seat_open(seat: New<vline_seat>) -> vline_result {
    call!(|seat| seat.create(Seat::open()))
}

#[unsafe(no_mangle)]
pub extern "C" fn vline_seat_destroy(seat: Option<Box<vline_seat>>) {
    destroy(seat);
}

/// Whether the session is in front.
#[unsafe(no_mangle)]
pub extern "C" fn vline_seat_is_active(
    seat: Option<&vline_seat>,
    is_active: Out<bool>,
) -> vline_result {
    call!(|seat, is_active| {
        is_active.put(seat.is_active());
        Ok(())
    })
}

/// Asks for another session. The program must answer Ctrl+Alt+Fn with this itself.
#[unsafe(no_mangle)]
pub extern "C" fn vline_seat_switch_to(seat: Option<&vline_seat>, session: u16) -> vline_result {
    call!(|seat| Ok(seat.switch_to(session)?))
}

/// Takes the first free output.
#[unsafe(no_mangle)]
pub extern "C" fn vline_seat_open_display(
    seat: Option<&vline_seat>,
    mode: vline_mode_choice,
    display: New<vline_display>,
) -> vline_result {
    call!(|seat, mode, display| display.create(Display::open_on_seat(seat, mode)))
}

/// Opens a card, for vline_display_options.
#[unsafe(no_mangle)]
pub extern "C" fn vline_seat_open_device(
    seat: Option<&vline_seat>,
    path: FileName,
    device: New<vline_device>,
) -> vline_result {
    call!(|seat, path, device| device.create(seat.open_card(path)))
}

/// Opens an input device, for vline_inputs_add_fd. The fd is the file's. A switch unplugs it:
/// destroy it and open it again.
#[unsafe(no_mangle)]
pub extern "C" fn vline_seat_open_file(
    seat: Option<&vline_seat>,
    path: FileName,
    file: New<vline_seat_file>,
    fd: Out<c_int>,
) -> vline_result {
    call!(|seat, path, file, fd| {
        let opened = seat.open_file(path)?;
        fd.put(opened.as_fd().as_raw_fd());
        file.put(opened);
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn vline_seat_file_destroy(file: Option<Box<vline_seat_file>>) {
    destroy(file);
}
