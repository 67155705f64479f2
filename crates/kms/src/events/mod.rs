//! Vblank and page-flip events, sorted from a device's one file to its outputs.

mod mailbox;
mod parse;

use std::collections::BTreeMap;
use std::io;
use std::os::fd::{AsFd, BorrowedFd};

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::epoll::{Epoll, EpollCreateFlags, EpollEvent, EpollFlags};
use nix::sys::eventfd::{EfdFlags, EventFd};

use self::mailbox::Mailbox;
use self::parse::{RawEvent, parse};
use crate::{CommitError, Device, Timestamp, ioctl};

/// Something that a display did.
///
/// A time is that of the refresh's first visible line, so it may lie a little in the future. It is
/// `None` when the driver did not know it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    /// The vblank that was requested has come.
    Refresh {
        /// The CRTC's vblank count.
        sequence: u64,
        /// When the refresh starts.
        time: Option<Timestamp>,
    },
    /// A commit has reached the screen.
    Flip {
        /// The commit's [`tag`](crate::CommitOptions::tag).
        tag: u64,
        /// The CRTC's vblank count. Always 0 on a driver without vblank ioctls.
        sequence: u64,
        /// When the refresh that first shows it starts. For a torn flip, when the latest refresh
        /// started, and without vblank ioctls, when the driver got round to sending the event.
        time: Option<Timestamp>,
    },
}

/// Which of a CRTC's events a listener gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Interest {
    Refreshes,
    RefreshesAndFlips,
}

/// The listeners of one device.
#[derive(Debug, Default)]
pub(crate) struct Router {
    /// By serial number, which is also the user data of their vblank requests. A request cannot be
    /// cancelled, so a number is never used twice.
    addresses: BTreeMap<u64, Address>,
    last_serial: u64,
}

#[derive(Debug)]
struct Address {
    flips_of: Option<u32>,
    mailbox: Mailbox,
    /// Readable while the mailbox holds anything.
    bell: EventFd,
    ringing: bool,
}

impl Router {
    /// Moves whatever the kernel has into the mailboxes.
    fn collect(&mut self, device: BorrowedFd<'_>) {
        // An adopted file may be blocking. Nobody can empty it between the poll and the read, since
        // all readers hold the router.
        let mut fds = [PollFd::new(device, PollFlags::POLLIN)];
        if ioctl::restarting(|| poll(&mut fds, PollTimeout::ZERO)) != Ok(1) {
            return;
        }
        // The size of a file's event space, so one read takes everything.
        let mut bytes = [0; 4096];
        let length = ioctl::restarting(|| nix::unistd::read(device, &mut bytes)).unwrap_or(0);
        for event in parse(&bytes[..length]) {
            let address = match event {
                RawEvent::Sequence { user_data, .. } => self.addresses.get_mut(&user_data),
                RawEvent::Flip { crtc, .. } => {
                    self.addresses.values_mut().find(|address| address.flips_of == Some(crtc))
                }
            };
            if let Some(address) = address {
                address.mailbox.deliver(event);
            }
        }
    }

    fn update_bells(&mut self) {
        for address in self.addresses.values_mut() {
            let has_mail = !address.mailbox.is_empty();
            // The counter only goes between 0 and 1, so neither call can fail.
            match (std::mem::replace(&mut address.ringing, has_mail), has_mail) {
                (false, true) => _ = address.bell.write(1),
                (true, false) => _ = address.bell.read(),
                _ => {}
            }
        }
    }

    fn mailbox(&mut self, serial: u64) -> &mut Mailbox {
        &mut self.addresses.get_mut(&serial).expect("a listener keeps its address").mailbox
    }
}

/// The receiving end for one CRTC's events.
#[derive(Debug)]
pub(crate) struct Listener {
    device: Device,
    crtc: u32,
    serial: u64,
    /// Watches the device and the bell.
    ready: Epoll,
}

impl Listener {
    pub fn new(device: &Device, crtc: u32, interest: Interest) -> io::Result<Self> {
        let bell = EventFd::from_flags(EfdFlags::EFD_CLOEXEC | EfdFlags::EFD_NONBLOCK)?;
        let ready = Epoll::new(EpollCreateFlags::EPOLL_CLOEXEC)?;
        for fd in [device.as_fd(), bell.as_fd()] {
            ready.add(fd, EpollEvent::new(EpollFlags::EPOLLIN, 0))?;
        }
        let mut router = device.0.router.lock();
        // Flips that an earlier output of this CRTC left unread are not ours.
        router.collect(device.as_fd());
        router.update_bells();
        router.last_serial += 1;
        let serial = router.last_serial;
        let flips_of = (interest == Interest::RefreshesAndFlips).then_some(crtc);
        let address = Address { flips_of, mailbox: Mailbox::new(), bell, ringing: false };
        router.addresses.insert(serial, address);
        Ok(Self { device: device.clone(), crtc, serial, ready })
    }

    /// Whether the vblank ioctls work. The CRTC must be running.
    pub fn probe_vblank(&self) -> bool {
        let sequence = ioctl::current_sequence(self.device.as_fd(), self.crtc);
        if let Ok(sequence) = sequence {
            self.device.0.router.lock().mailbox(self.serial).recent_sequence = sequence;
        }
        sequence.is_ok()
    }

    pub fn request_vblank(&self) -> Result<(), CommitError> {
        let mut router = self.device.0.router.lock();
        let mailbox = router.mailbox(self.serial);
        if mailbox.requested.is_none() {
            match ioctl::queue_next_sequence(self.device.as_fd(), self.crtc, self.serial) {
                Ok(sequence) => mailbox.requested = Some(sequence),
                Err(Errno::EINVAL) => return Err(CommitError::OutputOff),
                Err(errno) => return Err(errno.into()),
            }
        }
        Ok(())
    }

    pub fn next_event(&self) -> Option<Event> {
        let mut router = self.device.0.router.lock();
        if router.mailbox(self.serial).is_empty() {
            router.collect(self.device.as_fd());
        }
        let event = router.mailbox(self.serial).take();
        router.update_bells();
        event
    }
}

impl AsFd for Listener {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.ready.0.as_fd()
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.device.0.router.lock().addresses.remove(&self.serial);
    }
}
