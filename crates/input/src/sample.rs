//! What a drain gives.

use evdev::{AbsoluteAxisCode, KeyCode, RelativeAxisCode, SwitchCode};
use vline::{Span, Time};

/// Names an open device. A device that is plugged in again gets a new one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DeviceId(pub u32);

/// Something that a device did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Change {
    /// The device's first sample. Its held keys and the positions of its axes follow.
    Plugged,
    /// A key or button went down.
    Pressed(KeyCode),
    /// A key or button came up.
    Released(KeyCode),
    /// An axis is now at this position, within the range of its [`Axis`](crate::Axis).
    Absolute(AbsoluteAxisCode, i32),
    /// An axis moved by this much.
    Relative(RelativeAxisCode, i32),
    /// A switch went on.
    SwitchedOn(SwitchCode),
    /// A switch went off.
    SwitchedOff(SwitchCode),
    /// Some events were lost. The drain ends with the changes that bring the state up to date.
    Overrun,
    /// The device's last sample. Its held keys have been released before it.
    Unplugged,
}

/// One change, and when it happened.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sample {
    /// Where it came from.
    pub device: DeviceId,
    /// What happened.
    pub change: Change,
    /// When the kernel received it, on the pipeline's clock. `None` for a change that was found by
    /// looking at the device's state, which does not count in the statistics.
    pub time: Option<Time>,
    /// The time from then until the drain.
    pub age: Option<Span>,
    /// Sorts the samples of several devices by time, and keeps each device's in order.
    pub(crate) order: (Time, usize),
}
