//! Finding devices, and telling what they are.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::ErrorKind;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use evdev::raw_stream::RawDevice;
use evdev::{AbsoluteAxisCode, KeyCode, PropType, RelativeAxisCode};

use crate::Error;

pub(crate) const FOLDER: &str = "/dev/input";

/// What a device can serve as. A receiver for a keyboard and a mouse may be both.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// A gamepad, joystick, wheel or set of pedals.
    Gamepad,
    /// A keyboard with letters.
    Keyboard,
    /// A mouse or trackball.
    Mouse,
    /// A touchscreen, touchpad or tablet.
    Touch,
}

/// An absolute axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Axis {
    /// Which.
    pub code: AbsoluteAxisCode,
    /// Its lowest position.
    pub minimum: i32,
    /// Its highest position.
    pub maximum: i32,
    /// The dead zone that its driver suggests.
    pub flat: i32,
}

/// What a device is.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// The node to give to [`Inputs::open`](crate::Inputs::open).
    pub path: PathBuf,
    /// The name that it gives itself.
    pub name: String,
    /// Its vendor's id.
    pub vendor: u16,
    /// Its product id.
    pub product: u16,
    /// Empty for a power button, say.
    pub kinds: Vec<Kind>,
    /// Its absolute axes.
    pub axes: Vec<Axis>,
}

/// Lists the input devices in numerical order, with an error in place of each that cannot be read.
pub fn list_devices() -> Result<Vec<Result<DeviceInfo, Error>>, Error> {
    Ok(nodes()?.iter().map(|path| Ok(Node::open(path)?.info)).collect())
}

pub(crate) fn nodes() -> Result<Vec<PathBuf>, Error> {
    let folder = Path::new(FOLDER);
    let mut names: Vec<_> = match fs::read_dir(folder) {
        // The folder comes and goes with the first and the last device.
        Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
        entries => entries.map_err(Error::at(folder))?.flatten().map(|e| e.file_name()).collect(),
    };
    names.retain(|name| node_number(name).is_some());
    names.sort_by_key(|name| node_number(name));
    Ok(names.iter().map(|name| folder.join(name)).collect())
}

fn node_number(name: &OsStr) -> Option<u32> {
    name.to_str()?.strip_prefix("event")?.parse().ok()
}

/// An open device.
#[derive(Debug)]
pub(crate) struct Node {
    pub device: RawDevice,
    pub info: DeviceInfo,
    /// The same for every open file of one device, and new when it is plugged in again.
    pub identity: (u64, u64),
}

impl Node {
    pub fn open(path: &Path) -> Result<Self, Error> {
        let flags = libc::O_NONBLOCK | libc::O_NOCTTY;
        let file = File::options().read(true).custom_flags(flags).open(path);
        Self::new(file.map_err(Error::at(path))?.into(), path.into())
    }

    pub fn adopt(fd: OwnedFd) -> Result<Self, Error> {
        let link = PathBuf::from(format!("/proc/self/fd/{}", fd.as_raw_fd()));
        Self::new(fd, fs::read_link(&link).unwrap_or(link))
    }

    fn new(fd: OwnedFd, path: PathBuf) -> Result<Self, Error> {
        let status = nix::sys::stat::fstat(&fd).map_err(Error::at(&path))?;
        let device = RawDevice::from_fd(fd).map_err(Error::at(&path))?;
        let axes = device.get_absinfo().map_err(Error::at(&path))?.map(|(code, range)| Axis {
            code,
            minimum: range.minimum(),
            maximum: range.maximum(),
            flat: range.flat(),
        });
        let info = DeviceInfo {
            name: device.name().unwrap_or_default().into(),
            vendor: device.input_id().vendor(),
            product: device.input_id().product(),
            kinds: kinds_of(&device),
            axes: axes.collect(),
            path,
        };
        Ok(Self { device, info, identity: (status.st_dev, status.st_ino) })
    }
}

fn kinds_of(device: &RawDevice) -> Vec<Kind> {
    let keys = device.supported_keys().unwrap_or_default();
    let moves = device.supported_relative_axes().unwrap_or_default();
    let play_buttons = KeyCode::BTN_TRIGGER.0..=KeyCode::BTN_THUMBR.0;
    let axes = device.supported_absolute_axes().unwrap_or_default();
    let play_axes = AbsoluteAxisCode::ABS_RX.0..=AbsoluteAxisCode::ABS_BRAKE.0;
    // Pedals have no buttons. Nor have a gamepad's motion sensors, which are a device of their own.
    let is_pedals = keys.iter().next().is_none()
        && axes.iter().any(|axis| play_axes.contains(&axis.0))
        && !device.properties().contains(PropType::ACCELEROMETER);
    let kinds = [
        (Kind::Gamepad, is_pedals || keys.iter().any(|key| play_buttons.contains(&key.0))),
        (Kind::Keyboard, keys.contains(KeyCode::KEY_A) && keys.contains(KeyCode::KEY_SPACE)),
        (Kind::Mouse, keys.contains(KeyCode::BTN_LEFT) && moves.contains(RelativeAxisCode::REL_X)),
        (Kind::Touch, keys.contains(KeyCode::BTN_TOUCH)),
    ];
    kinds.into_iter().filter_map(|(kind, is)| is.then_some(kind)).collect()
}
