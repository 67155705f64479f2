//! One device's events as changes, which always add up to its true state.
//!
//! The `evdev` crate's own resynchronisation makes up times for what it finds, so it is not used.

use std::io::{self, ErrorKind};
use std::os::fd::AsFd;
use std::time::SystemTime;

use evdev::{
    AbsoluteAxisCode, AttributeSet, AttributeSetRef, EventSummary, InputEvent, KeyCode, SwitchCode,
    SynchronizationCode,
};
use nix::errno::Errno;
use nix::fcntl::{FcntlArg, OFlag, fcntl};
use vline::{Span, Time};

use crate::device::Node;
use crate::ioctl::{self, MAX_SLOTS};
use crate::{Change, Error};

/// The most events that one drain takes from one device. The rest wait for the next.
pub(crate) const MAX_EVENTS: usize = 4096;
const AXES: usize = libc::ABS_CNT;
/// `ABS_MT_SLOT`. It and the axes after it have a value for each touch.
const FIRST_TOUCH_AXIS: u16 = AbsoluteAxisCode::ABS_MT_SLOT.0;
const TOUCH_AXES: usize = AXES - FIRST_TOUCH_AXIS as usize;

/// Where a reader's findings go.
pub(crate) trait Sink {
    fn change(&mut self, change: Change, time: Option<Time>);
    /// The end of a report that changed something.
    fn report(&mut self, time: Time);
}

#[derive(Debug)]
pub(crate) struct Reader {
    pub node: Node,
    told: Told,
    /// Room for the keys that are truly held, since a set of keys is on the heap.
    held: AttributeSet<KeyCode>,
}

/// The state that the caller has been told of.
#[derive(Debug)]
struct Told {
    keys: AttributeSet<KeyCode>,
    switches: AttributeSet<SwitchCode>,
    axes: [Option<i32>; AXES],
    stream: Stream,
    report_has_changes: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stream {
    /// Every event has been seen.
    Whole,
    /// Some are missing, so the device must be asked for its state.
    Gapped,
    /// As `Gapped`, and the start of the current report is missing too.
    InBrokenReport,
    /// As `Gapped`, and nothing that is queued is wanted.
    Unwanted,
}

impl Reader {
    pub fn new(node: Node) -> Result<Self, Error> {
        let fd = node.device.as_fd();
        fcntl(fd, FcntlArg::F_SETFL(OFlag::O_NONBLOCK))
            .and_then(|_| ioctl::use_monotonic_clock(fd))
            .map_err(Error::at(&node.info.path))?;
        let told = Told {
            keys: AttributeSet::new(),
            switches: AttributeSet::new(),
            axes: [None; AXES],
            stream: Stream::Gapped,
            report_has_changes: false,
        };
        Ok(Self { node, told, held: AttributeSet::new() })
    }

    pub fn is_alive(&self) -> bool {
        // Any ioctl would tell, and this one changes nothing a second time.
        ioctl::use_monotonic_clock(self.node.device.as_fd()).is_ok()
    }

    /// Has the next read skip the queued events, and give only the state that they led to.
    pub fn discard(&mut self) {
        self.told.stream = Stream::Unwanted;
    }

    /// An error means that the device has gone.
    pub fn read(&mut self, sink: &mut impl Sink) -> io::Result<()> {
        let mut count = 0;
        while count < MAX_EVENTS {
            match self.node.device.fetch_events() {
                Ok(events) => events.for_each(|event| {
                    count += 1;
                    self.told.take(event, sink);
                }),
                Err(error) if error.kind() == ErrorKind::WouldBlock => break,
                Err(error) => return Err(error),
            }
        }
        // Asking for the state drops the queued key events, so it waits for an empty queue.
        if count < MAX_EVENTS && self.told.stream != Stream::Whole {
            self.catch_up(sink)?;
            self.told.stream = Stream::Whole;
        }
        Ok(())
    }

    pub fn release_keys(&mut self, sink: &mut impl Sink) {
        self.told.set_keys(Default::default(), sink);
    }

    fn catch_up(&mut self, sink: &mut impl Sink) -> io::Result<()> {
        let (device, told) = (&self.node.device, &mut self.told);
        device.update_key_state(&mut self.held)?;
        told.set_keys(&self.held, sink);
        let switches = device.get_switch_state()?;
        let mut tell = |change: Option<Change>| change.map(|change| sink.change(change, None));
        for switch in device.supported_switches().unwrap_or_default() {
            tell(told.set_switch(switch, switches.contains(switch)));
        }
        let mut slots = None;
        for (axis, state) in device.get_absinfo()? {
            match axis.0 {
                ..FIRST_TOUCH_AXIS => _ = tell(told.set_axis(axis, state.value())),
                FIRST_TOUCH_AXIS => slots = Some(state),
                _ => {}
            }
        }
        slots.map_or(Ok(()), |slots| self.restate_touches(slots, sink))
    }

    /// Tells every slot's values, and then which slot later events are about.
    fn restate_touches(&self, slots: evdev::AbsInfo, sink: &mut impl Sink) -> io::Result<()> {
        let device = &self.node.device;
        let axes = device.supported_absolute_axes().unwrap_or_default();
        let (mut table, mut rows) = ([[0; MAX_SLOTS + 1]; TOUCH_AXES], 0);
        for axis in axes.iter().filter(|axis| axis.0 > FIRST_TOUCH_AXIS) {
            table[rows][0] = axis.0.into();
            match ioctl::read_slots(device.as_fd(), &mut table[rows]) {
                // It is no touch: a controller with many axes has run into these codes.
                Err(Errno::EINVAL) => {}
                read => read.map(|()| rows += 1)?,
            }
        }
        if rows == 0 {
            return Ok(());
        }
        let mut tell = |axis, value| sink.change(Change::Absolute(axis, value), None);
        for (slot, column) in (0..=slots.maximum()).zip(1..=MAX_SLOTS) {
            tell(AbsoluteAxisCode::ABS_MT_SLOT, slot);
            table[..rows].iter().for_each(|row| tell(AbsoluteAxisCode(row[0] as u16), row[column]));
        }
        tell(AbsoluteAxisCode::ABS_MT_SLOT, slots.value());
        Ok(())
    }
}

impl Told {
    fn take(&mut self, event: InputEvent, sink: &mut impl Sink) {
        let since_boot = event.timestamp().duration_since(SystemTime::UNIX_EPOCH);
        let time = Time::default() + Span::from(since_boot.unwrap_or_default());
        let change = match (event.destructure(), self.stream) {
            (_, Stream::Unwanted) => None,
            (EventSummary::Synchronization(_, SynchronizationCode::SYN_DROPPED, _), _) => {
                self.stream = Stream::InBrokenReport;
                return sink.change(Change::Overrun, None);
            }
            (EventSummary::Synchronization(_, SynchronizationCode::SYN_REPORT, _), stream) => {
                if stream == Stream::InBrokenReport {
                    self.stream = Stream::Gapped;
                }
                if std::mem::take(&mut self.report_has_changes) && stream != Stream::InBrokenReport
                {
                    sink.report(time);
                }
                None
            }
            (_, Stream::InBrokenReport) => None,
            // A value of 2 is the kernel's auto-repeat, which no hand has made.
            (EventSummary::Key(_, key, value @ (0 | 1)), _) => self.set_key(key, value == 1),
            (EventSummary::Switch(_, switch, value), _) => self.set_switch(switch, value != 0),
            (EventSummary::RelativeAxis(_, axis, value), _) => Some(Change::Relative(axis, value)),
            (EventSummary::AbsoluteAxis(_, axis, value), _) if axis.0 < FIRST_TOUCH_AXIS => {
                self.set_axis(axis, value)
            }
            // After a gap, nobody knows which touch they are about.
            (EventSummary::AbsoluteAxis(_, axis, value), Stream::Whole) => {
                Some(Change::Absolute(axis, value))
            }
            _ => None,
        };
        if let Some(change) = change {
            self.report_has_changes = true;
            sink.change(change, Some(time));
        }
    }

    /// Releases come first.
    fn set_keys(&mut self, held: &AttributeSetRef<KeyCode>, sink: &mut impl Sink) {
        let released = (0..=libc::KEY_MAX).map(KeyCode).filter(|&key| !held.contains(key));
        for key in released.chain(held.iter()) {
            if let Some(change) = self.set_key(key, held.contains(key)) {
                sink.change(change, None);
            }
        }
    }

    fn set_key(&mut self, key: KeyCode, is_held: bool) -> Option<Change> {
        if self.keys.contains(key) == is_held {
            None
        } else if is_held {
            self.keys.insert(key);
            Some(Change::Pressed(key))
        } else {
            self.keys.remove(key);
            Some(Change::Released(key))
        }
    }

    fn set_switch(&mut self, switch: SwitchCode, is_on: bool) -> Option<Change> {
        // A newer kernel may have switches that the set has no room for.
        if switch.0 > libc::SW_MAX || self.switches.contains(switch) == is_on {
            None
        } else if is_on {
            self.switches.insert(switch);
            Some(Change::SwitchedOn(switch))
        } else {
            self.switches.remove(switch);
            Some(Change::SwitchedOff(switch))
        }
    }

    fn set_axis(&mut self, axis: AbsoluteAxisCode, value: i32) -> Option<Change> {
        let before = self.axes[usize::from(axis.0)].replace(value);
        (before != Some(value)).then_some(Change::Absolute(axis, value))
    }
}
