//! Input from evdev devices.

use std::ffi::{c_char, c_void};
use std::os::unix::ffi::OsStrExt;
use std::ptr;

use vline::{Span, Time};
use vline_input::{Change, DeviceId, DeviceInfo, Inputs, Kind, Sample};

use crate::boundary::*;
use crate::handles::*;

/// What an input device can serve as: a gamepad, joystick, wheel or set of pedals.
pub const VLINE_INPUT_GAMEPAD: u32 = 1;
pub const VLINE_INPUT_KEYBOARD: u32 = 2;
pub const VLINE_INPUT_MOUSE: u32 = 4;
/// A touchscreen, touchpad or tablet.
pub const VLINE_INPUT_TOUCH: u32 = 8;

/// cbindgen:ignore
const KINDS: [(u32, Kind); 4] = [
    (VLINE_INPUT_GAMEPAD, Kind::Gamepad),
    (VLINE_INPUT_KEYBOARD, Kind::Keyboard),
    (VLINE_INPUT_MOUSE, Kind::Mouse),
    (VLINE_INPUT_TOUCH, Kind::Touch),
];

/// A drain with more samples than this makes room for them, once.
/// cbindgen:ignore
const USUAL_SAMPLES: usize = 4096;

/// A set of input devices.
pub struct vline_inputs {
    inputs: Inputs,
    samples: Vec<vline_input_sample>,
}

/// Something that an input device did. Codes are those of <linux/input-event-codes.h>.
#[repr(C)]
pub enum vline_change {
    /// The device's first sample. Its held keys and the positions of its axes follow.
    Plugged,
    /// A key or button: `value` is 1 for down and 0 for up.
    Key,
    /// An axis is now at `value`.
    Absolute,
    /// An axis moved by `value`.
    Relative,
    /// A switch: `value` is 1 for on and 0 for off.
    Switch,
    /// Events were lost. The drain ends with the changes that bring the state up to date.
    Overrun,
    /// The device's last sample. Its held keys have been released before it.
    Unplugged,
}

/// One change, and when it happened.
#[repr(C)]
pub struct vline_input_sample {
    device: u32,
    change: vline_change,
    code: u16,
    value: i32,
    /// When the kernel received it, or 0 if it was found in the device's state.
    time_ns: i64,
    /// From then until the drain.
    age_ns: i64,
}

fn convert(sample: &Sample) -> Option<vline_input_sample> {
    let (change, code, value) = match sample.change {
        Change::Plugged => (vline_change::Plugged, 0, 0),
        Change::Pressed(key) => (vline_change::Key, key.0, 1),
        Change::Released(key) => (vline_change::Key, key.0, 0),
        Change::Absolute(axis, position) => (vline_change::Absolute, axis.0, position),
        Change::Relative(axis, distance) => (vline_change::Relative, axis.0, distance),
        Change::SwitchedOn(switch) => (vline_change::Switch, switch.0, 1),
        Change::SwitchedOff(switch) => (vline_change::Switch, switch.0, 0),
        Change::Overrun => (vline_change::Overrun, 0, 0),
        Change::Unplugged => (vline_change::Unplugged, 0, 0),
        _ => return None,
    };
    let time_ns = sample.time.map_or(0, Time::as_nanos);
    let age_ns = sample.age.map_or(0, Span::as_nanos);
    Some(vline_input_sample { device: sample.device.0, change, code, value, time_ns, age_ns })
}

/// An absolute axis.
#[repr(C)]
pub struct vline_axis {
    code: u16,
    minimum: i32,
    maximum: i32,
    /// The dead zone that its driver suggests.
    flat: i32,
}

/// What an input device is.
#[repr(C)]
pub struct vline_input_info {
    struct_size: usize,
    /// NULL, or else why it could not be read. The other fields are then empty.
    error: *const c_char,
    path: *const c_char,
    name: *const c_char,
    axes: *const vline_axis,
    axis_count: usize,
    /// Its number in a set, or 0.
    device: u32,
    /// VLINE_INPUT_* bits.
    kinds: u32,
    vendor: u16,
    product: u16,
}

pub type vline_input_visitor = Option<extern "C" fn(input: &vline_input_info, user: *mut c_void)>;

fn visit_device(device: u32, info: &DeviceInfo, visit: impl FnOnce(&vline_input_info)) {
    let (path, name) = (c_string(info.path.as_os_str().as_bytes()), c_string(&*info.name));
    let axes = Vec::from_iter(info.axes.iter().map(|axis| vline_axis {
        code: axis.code.0,
        minimum: axis.minimum,
        maximum: axis.maximum,
        flat: axis.flat,
    }));
    visit(&vline_input_info {
        struct_size: size_of::<vline_input_info>(),
        error: ptr::null(),
        path: path.as_ptr(),
        name: name.as_ptr(),
        axes: axes.as_ptr(),
        axis_count: axes.len(),
        device,
        kinds: KINDS.iter().filter(|(_, kind)| info.kinds.contains(kind)).map(|(bit, _)| bit).sum(),
        vendor: info.vendor,
        product: info.product,
    });
}

/// Visits every input device of the machine.
#[unsafe(no_mangle)]
pub extern "C" fn vline_list_inputs(visit: vline_input_visitor, user: *mut c_void) -> vline_result {
    call!(|visit| {
        for found in vline_input::list_devices()? {
            match found.map_err(|error| c_string(error.to_string())) {
                Ok(info) => visit_device(0, &info, |info| visit(info, user)),
                Err(error) => {
                    let info = vline_input_info {
                        struct_size: size_of::<vline_input_info>(),
                        error: error.as_ptr(),
                        path: c"".as_ptr(),
                        name: c"".as_ptr(),
                        axes: ptr::null(),
                        axis_count: 0,
                        device: 0,
                        kinds: 0,
                        vendor: 0,
                        product: 0,
                    };
                    visit(&info, user);
                }
            }
        }
        Ok(())
    })
}

/// Makes a set of every device of these VLINE_INPUT_* kinds, those that are plugged in later
/// included. With 0 the set is empty.
#[unsafe(no_mangle)]
pub extern "C" fn vline_inputs_create(kinds: u32, inputs: New<vline_inputs>) -> vline_result {
    call!(|inputs| {
        let chosen = KINDS.iter().filter(|(bit, _)| kinds & bit != 0).map(|&(_, kind)| kind);
        let chosen = Vec::from_iter(chosen);
        if chosen.len() != kinds.count_ones() as usize {
            return Err(Failure::invalid(format_args!("kinds is {kinds}; use VLINE_INPUT_* bits")));
        }
        let opened = if kinds == 0 { Inputs::new() } else { Inputs::open_all(&chosen) }?;
        inputs.put(vline_inputs { inputs: opened, samples: Vec::with_capacity(USUAL_SAMPLES) });
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn vline_inputs_destroy(inputs: Option<Box<vline_inputs>>) {
    destroy(inputs);
}

/// Adds a node such as "/dev/input/event3", and gives its number. `device` may be NULL.
#[unsafe(no_mangle)]
pub extern "C" fn vline_inputs_add(
    inputs: Option<&mut vline_inputs>,
    path: FileName,
    device: OrNull<Out<u32>>,
) -> vline_result {
    call!(|inputs, path, device| {
        device.put(inputs.inputs.open(path)?.0);
        Ok(())
    })
}

/// As vline_inputs_add, for a device that is open already. The file becomes nonblocking.
#[unsafe(no_mangle)]
pub extern "C" fn vline_inputs_add_fd(
    inputs: Option<&mut vline_inputs>,
    fd: Fd,
    device: OrNull<Out<u32>>,
) -> vline_result {
    call!(|inputs, fd, device| {
        device.put(inputs.inputs.adopt(duplicate(fd)?)?.0);
        Ok(())
    })
}

/// Takes a device out of the set. The next drain reports it as unplugged.
#[unsafe(no_mangle)]
pub extern "C" fn vline_inputs_remove(
    inputs: Option<&mut vline_inputs>,
    device: u32,
) -> vline_result {
    call!(|inputs| {
        inputs.inputs.close(DeviceId(device));
        Ok(())
    })
}

/// Visits one device of the set, or with 0 all of them. One that the last drain reported as
/// unplugged can still be named.
#[unsafe(no_mangle)]
pub extern "C" fn vline_inputs_list(
    inputs: Option<&vline_inputs>,
    device: u32,
    visit: vline_input_visitor,
    user: *mut c_void,
) -> vline_result {
    call!(|inputs, visit| {
        let visit = |(DeviceId(id), info)| visit_device(id, info, |info| visit(info, user));
        match inputs.inputs.device(DeviceId(device)) {
            _ if device == 0 => inputs.inputs.devices().for_each(visit),
            Some(info) => visit((DeviceId(device), info)),
            None => return Err(Failure::invalid(format_args!("the set has no device {device}"))),
        }
        Ok(())
    })
}

/// Takes what has happened since the last drain, oldest first, and notes its times in the frame's
/// record. Call it when the origin or latch wait returns. It never blocks. The samples last until
/// the next drain.
#[unsafe(no_mangle)]
pub extern "C" fn vline_inputs_drain(
    inputs: Option<&mut vline_inputs>,
    pipeline: Option<&vline_pipeline>,
    token: vline_token,
    samples: Out<*const vline_input_sample>,
    count: Out<usize>,
) -> vline_result {
    call!(|inputs, pipeline, token, samples, count| {
        let drained = inputs.inputs.drain(pipeline, token)?;
        inputs.samples.clear();
        inputs.samples.extend(drained.iter().filter_map(convert));
        samples.put(inputs.samples.as_ptr());
        count.put(inputs.samples.len());
        Ok(())
    })
}
