//! A thread that dispatches one event queue, beside whoever else reads the connection.
//!
//! libwayland lets several threads read one socket if each announces its intent first. The read
//! then waits for all of them, so it cannot be done by a thread that has a deadline to meet.

use std::error::Error;
use std::io;
use std::os::fd::AsFd;
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::eventfd::{EfdFlags, EventFd};
use nix::sys::signal::{SigSet, SigmaskHow};
use wayland_client::EventQueue;
use wayland_client::backend::WaylandError;

#[derive(Debug)]
pub(crate) struct Reader {
    stop: Arc<EventFd>,
    thread: Option<JoinHandle<()>>,
}

impl Reader {
    /// `broken` is called if the connection ends before the reader is dropped.
    pub fn start<S: Send + 'static>(
        mut queue: EventQueue<S>,
        mut state: S,
        broken: impl FnOnce(&mut S) + Send + 'static,
    ) -> io::Result<Self> {
        let stop = Arc::new(EventFd::from_flags(EfdFlags::EFD_CLOEXEC)?);
        let stopped = Arc::clone(&stop);
        let body = move || {
            if let Err(error) = dispatch(&mut queue, &mut state, &stopped) {
                tracing::warn!(%error, "the connection to the compositor ended");
                broken(&mut state);
            }
        };
        // The thread inherits this mask, so that the program's signals go to its own threads.
        let mask = SigSet::all().thread_swap_mask(SigmaskHow::SIG_BLOCK)?;
        let thread = thread::Builder::new().name("vline-wayland".into()).spawn(body);
        mask.thread_set_mask()?;
        Ok(Self { stop, thread: Some(thread?) })
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        // Only a full counter fails.
        let _ = self.stop.write(1);
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }
}

/// A socket that is full or empty for now is not broken.
pub(crate) fn unless_would_block<T>(result: Result<T, WaylandError>) -> Result<bool, WaylandError> {
    match result {
        Err(WaylandError::Io(error)) if error.kind() == io::ErrorKind::WouldBlock => Ok(false),
        result => result.map(|_| true),
    }
}

fn dispatch<S>(
    queue: &mut EventQueue<S>,
    state: &mut S,
    stop: &EventFd,
) -> Result<(), Box<dyn Error>> {
    loop {
        let intent = queue.prepare_read();
        // After the intent, so that nothing which another thread read before it is left waiting.
        queue.dispatch_pending(state)?;
        let Some(intent) = intent else { continue };
        let mut wanted = PollFlags::POLLIN;
        wanted.set(PollFlags::POLLOUT, !unless_would_block(queue.flush())?);
        let mut fds = [
            PollFd::new(stop.as_fd(), PollFlags::POLLIN),
            PollFd::new(intent.connection_fd(), wanted),
        ];
        match poll(&mut fds, PollTimeout::NONE) {
            Err(Errno::EINTR) => continue,
            result => result?,
        };
        if fds[0].any() == Some(true) {
            return Ok(());
        }
        // With nothing to read, this would wait for other threads that have no reason to wake.
        if fds[1].revents() != Some(PollFlags::POLLOUT) {
            unless_would_block(intent.read())?;
        }
    }
}

/// Implements `Dispatch` without its unused arguments.
macro_rules! on_event {
    ($state:ty, $proxy:ty, $data:ty, |$this:pat, $object:pat, $event:pat, $own:pat_param| $body:expr) => {
        impl wayland_client::Dispatch<$proxy, $data> for $state {
            fn event(
                $this: &mut Self,
                $object: &$proxy,
                $event: <$proxy as wayland_client::Proxy>::Event,
                $own: &$data,
                _: &wayland_client::Connection,
                _: &wayland_client::QueueHandle<Self>,
            ) {
                $body
            }
        }
    };
}
pub(crate) use on_event;
