//! The kernel's notices that something has happened at a connector.
//!
//! amdgpu, for one, sends only these, and updates the connector's state when it is next probed.

use std::os::fd::{AsRawFd, OwnedFd};

use nix::errno::Errno;
use nix::sys::socket::{
    AddressFamily, NetlinkAddr, SockFlag, SockProtocol, SockType, bind, socket,
};

/// The multicast group of the kernel's own uevents, as opposed to udev's.
const KERNEL_GROUP: u32 = 1;

#[derive(Debug)]
pub(super) struct Hotplug {
    socket: OwnedFd,
    subject: Subject,
}

/// The fields that name a card and a connector.
#[derive(Debug)]
struct Subject {
    card: String,
    connector: String,
}

impl Hotplug {
    pub fn open(minor: u32, connector: u32) -> nix::Result<Self> {
        let flags = SockFlag::SOCK_CLOEXEC | SockFlag::SOCK_NONBLOCK;
        let protocol = SockProtocol::NetlinkKObjectUEvent;
        let socket = socket(AddressFamily::Netlink, SockType::Datagram, flags, protocol)?;
        bind(socket.as_raw_fd(), &NetlinkAddr::new(0, KERNEL_GROUP))?;
        Ok(Self { socket, subject: Subject::new(minor, connector) })
    }

    /// Whether a notice since the last call may concern the connector.
    pub fn take(&self) -> bool {
        // The kernel's `UEVENT_BUFFER_SIZE`, and as much again for the header.
        let (mut notice, mut found) = ([0; 4096], false);
        loop {
            match nix::unistd::read(&self.socket, &mut notice) {
                Ok(length) => found |= self.subject.is_in(&notice[..length]),
                // Some were dropped.
                Err(Errno::ENOBUFS) => found = true,
                Err(_) => return found,
            }
        }
    }
}

impl Subject {
    fn new(minor: u32, connector: u32) -> Self {
        Self {
            card: format!("DEVNAME=dri/card{minor}"),
            connector: format!("CONNECTOR={connector}"),
        }
    }

    fn is_in(&self, notice: &[u8]) -> bool {
        let fields = || notice.split(|&byte| byte == 0);
        let mut connectors = fields().filter(|field| field.starts_with(b"CONNECTOR="));
        fields().any(|field| field == self.card.as_bytes())
            && connectors.all(|field| field == self.connector.as_bytes())
    }
}

#[cfg(test)]
mod tests {
    use super::Subject;

    #[test]
    fn a_notice_counts_if_it_names_the_card_and_no_other_connector() {
        let subject = Subject::new(1, 40);
        assert!(subject.is_in(b"change@/x\0HOTPLUG=1\0DEVNAME=dri/card1\0"));
        assert!(subject.is_in(b"change@/x\0CONNECTOR=40\0DEVNAME=dri/card1\0"));
        assert!(!subject.is_in(b"change@/x\0CONNECTOR=401\0DEVNAME=dri/card1\0"));
        assert!(!subject.is_in(b"change@/x\0HOTPLUG=1\0DEVNAME=dri/card10\0"));
    }
}
