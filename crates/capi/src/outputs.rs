//! Cards, their connectors and their modes.

use std::ffi::{c_char, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr;

use vline::kms::{self, Connection, Connector, Device, Mode};
use vline::{Span, Timing};

use crate::boundary::*;
use crate::display::vline_timing;
use crate::handles::*;

/// A mode that a monitor lists. Its size and rate, in a vline_mode_choice, choose it.
#[repr(C)]
pub struct vline_mode {
    width: u32,
    height: u32,
    hertz: f64,
    timing: vline_timing,
    is_preferred: bool,
    is_interlaced: bool,
}

impl From<&Mode> for vline_mode {
    fn from(mode: &Mode) -> Self {
        let (total_lines, visible_lines) = (mode.total_lines(), mode.visible_lines());
        let timing = Timing { refresh: Span::from(mode.period()), total_lines, visible_lines };
        Self {
            width: mode.size().0,
            height: mode.size().1,
            hertz: mode.hertz(),
            timing: timing.into(),
            is_preferred: mode.is_preferred(),
            is_interlaced: mode.is_interlaced(),
        }
    }
}

/// Whether a monitor is plugged in.
#[repr(C)]
pub enum vline_connection {
    Unknown,
    Connected,
    Disconnected,
}

/// A connector of a card.
#[repr(C)]
pub struct vline_output_info {
    struct_size: usize,
    /// NULL, or else why a card could not be opened. The other fields are then empty.
    error: *const c_char,
    path: *const c_char,
    driver: *const c_char,
    /// Such as "DP-2".
    connector: *const c_char,
    modes: *const vline_mode,
    mode_count: usize,
    /// NULL if it is off.
    current_mode: *const vline_mode,
    connector_id: u32,
    connection: vline_connection,
    /// A compositor or another program holds the card. Only vline_list_outputs finds this out.
    is_held: bool,
}

pub type vline_output_visitor =
    Option<extern "C" fn(output: &vline_output_info, user: *mut c_void)>;

impl Default for vline_output_info {
    fn default() -> Self {
        Self {
            struct_size: size_of::<Self>(),
            error: ptr::null(),
            path: c"".as_ptr(),
            driver: c"".as_ptr(),
            connector: c"".as_ptr(),
            modes: ptr::null(),
            mode_count: 0,
            current_mode: ptr::null(),
            connector_id: 0,
            connection: vline_connection::Unknown,
            is_held: false,
        }
    }
}

fn visit_card(
    (path, driver, is_held): (&Path, &str, bool),
    connectors: &[Connector],
    visit: impl Fn(&vline_output_info),
) {
    let (path, driver) = (c_string(path.as_os_str().as_bytes()), c_string(driver));
    for connector in connectors {
        let name = c_string(&*connector.name);
        let modes: Vec<vline_mode> = connector.modes.iter().map(Into::into).collect();
        let current = connector.current_mode.as_ref().map(vline_mode::from);
        visit(&vline_output_info {
            path: path.as_ptr(),
            driver: driver.as_ptr(),
            connector: name.as_ptr(),
            modes: modes.as_ptr(),
            mode_count: modes.len(),
            current_mode: current.as_ref().map_or(ptr::null(), ptr::from_ref),
            connector_id: connector.id,
            connection: match connector.connection {
                Connection::Unknown => vline_connection::Unknown,
                Connection::Connected => vline_connection::Connected,
                Connection::Disconnected => vline_connection::Disconnected,
            },
            is_held,
            ..Default::default()
        });
    }
}

/// Visits every connector of every card. It takes the display from nobody.
#[unsafe(no_mangle)]
pub extern "C" fn vline_list_outputs(
    visit: vline_output_visitor,
    user: *mut c_void,
) -> vline_result {
    call!(|visit| {
        let visit = |output: &_| visit(output, user);
        for card in kms::list_cards()? {
            match card {
                Ok(card) => {
                    visit_card((&card.path, &card.driver, card.held), &card.connectors, visit);
                }
                Err(error) => {
                    let error = c_string(describe(&error).to_string());
                    visit(&vline_output_info { error: error.as_ptr(), ..Default::default() });
                }
            }
        }
        Ok(())
    })
}

/// Opens a card such as "/dev/dri/card0", to take several of its outputs.
#[unsafe(no_mangle)]
pub extern "C" fn vline_device_open(path: FileName, device: New<vline_device>) -> vline_result {
    call!(|path, device| device.create(Device::open(path)))
}

/// Takes a card or a lease that the caller has opened. Nothing else may read events from that file,
/// and VT switches are the caller's to handle.
#[unsafe(no_mangle)]
pub extern "C" fn vline_device_open_fd(fd: Fd, device: New<vline_device>) -> vline_result {
    call!(|fd, device| device.create(Device::adopt(duplicate(fd)?)))
}

#[unsafe(no_mangle)]
pub extern "C" fn vline_device_destroy(device: Option<Box<vline_device>>) {
    destroy(device);
}

/// Visits each of its connectors.
#[unsafe(no_mangle)]
pub extern "C" fn vline_device_list_outputs(
    device: Option<&vline_device>,
    visit: vline_output_visitor,
    user: *mut c_void,
) -> vline_result {
    call!(|device, visit| {
        let card = (device.path(), device.driver(), false);
        visit_card(card, &device.connectors()?, |output| visit(output, user));
        Ok(())
    })
}

/// Stops being DRM master, as before a VT switch that the caller handles.
#[unsafe(no_mangle)]
pub extern "C" fn vline_device_release_master(device: Option<&vline_device>) -> vline_result {
    call!(|device| Ok(device.release_master()?))
}
