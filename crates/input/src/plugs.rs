//! The thread that opens new devices and closes old ones. Either can take the kernel longer than a
//! frame.

use std::collections::HashSet;
use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::sync::{Arc, mpsc};
use std::thread::JoinHandle;

use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::eventfd::{EfdFlags, EventFd};
use nix::sys::inotify::{AddWatchFlags, InitFlags, Inotify};

use crate::device::{FOLDER, Node, nodes};
use crate::reader::Reader;
use crate::{Error, Kind};

/// Opens each device of some kinds once.
#[derive(Debug)]
pub(crate) struct Finder {
    kinds: Vec<Kind>,
    seen: HashSet<(u64, u64)>,
    changes: Inotify,
}

impl Finder {
    pub fn new(kinds: &[Kind]) -> nix::Result<Self> {
        let changes = Inotify::init(InitFlags::IN_CLOEXEC | InitFlags::IN_NONBLOCK)?;
        // The folder itself comes and goes with the first and the last device.
        changes.add_watch("/dev", AddWatchFlags::IN_CREATE)?;
        Ok(Self { kinds: kinds.into(), seen: HashSet::new(), changes })
    }

    pub fn has_read_any(&self) -> bool {
        !self.seen.is_empty()
    }

    /// The devices that have not been seen before, with an error for each that cannot be opened.
    pub fn scan(&mut self) -> Result<Vec<Result<Reader, Error>>, Error> {
        // udev grants access a moment after the node appears.
        let _ = self.changes.add_watch(FOLDER, AddWatchFlags::IN_CREATE | AddWatchFlags::IN_ATTRIB);
        let mut found = Vec::new();
        for path in nodes()? {
            if path.metadata().is_ok_and(|node| self.seen.contains(&(node.dev(), node.ino()))) {
                continue;
            }
            match Node::open(&path).inspect(|node| _ = self.seen.insert(node.identity)) {
                Ok(node) if !node.info.kinds.iter().any(|kind| self.kinds.contains(kind)) => {}
                node => found.push(node.and_then(Reader::new)),
            }
        }
        Ok(found)
    }
}

#[derive(Debug)]
pub(crate) struct Plugs {
    pub arrivals: mpsc::Receiver<Reader>,
    /// `None` ends the thread.
    departures: mpsc::Sender<Option<Reader>>,
    bell: Arc<EventFd>,
    thread: Option<JoinHandle<()>>,
}

impl Plugs {
    pub fn start(mut finder: Option<Finder>) -> io::Result<Self> {
        let bell = Arc::new(EventFd::from_flags(EfdFlags::EFD_CLOEXEC | EfdFlags::EFD_NONBLOCK)?);
        let ((arrive, arrivals), (departures, departed)) = (mpsc::channel(), mpsc::channel());
        let rung = Arc::clone(&bell);
        let thread = vline_kms::spawn_without_signals("vline-input", move || {
            while departed.try_iter().all(|reader: Option<Reader>| reader.is_some()) {
                let fds = finder.iter().map(|finder| finder.changes.as_fd()).chain([rung.as_fd()]);
                let mut fds: Vec<_> = fds.map(|fd| PollFd::new(fd, PollFlags::POLLIN)).collect();
                let _ = poll(&mut fds, PollTimeout::NONE);
                let _ = rung.read();
                if let Some(finder) = &mut finder
                    && finder.changes.read_events().is_ok()
                {
                    // One that cannot be opened yet is tried again at the next change.
                    for reader in finder.scan().into_iter().flatten().flatten() {
                        let _ = arrive.send(reader);
                    }
                }
            }
        })?;
        Ok(Self { arrivals, departures, bell, thread: Some(thread) })
    }

    pub fn close(&self, reader: Reader) {
        self.send(Some(reader));
    }

    fn send(&self, departure: Option<Reader>) {
        let _ = self.departures.send(departure);
        let _ = self.bell.write(1);
    }
}

impl Drop for Plugs {
    fn drop(&mut self) {
        self.send(None);
        let _ = self.thread.take().map(JoinHandle::join);
    }
}
