//! The thread that reads the display's events, commits held frames and signals ancillary events.

use std::os::fd::AsFd;
use std::os::unix::thread::JoinHandleExt;
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use nix::sys::resource::{Resource, getrlimit};

use super::shared::Shared;
use super::sleepers::Goal;
use crate::park::{Alarm, Io, Service, Timebase};
use crate::{Error, Span, Time};

/// Above ordinary threads, and below audio and the kernel's interrupt threads.
const PRIORITY: u64 = 10;
/// How long the thread rests if it cannot even make its timer.
const RETRY: Span = Span::from_millis(1);

#[derive(Debug)]
pub(super) struct ServiceThread {
    shared: Arc<Shared>,
    handle: Option<JoinHandle<()>>,
    pub is_realtime: bool,
}

impl ServiceThread {
    /// A simulator needs no thread: its scheduler pumps the pipeline.
    pub fn start(shared: &Arc<Shared>) -> Result<Option<Self>, Error> {
        if let Timebase::Counted(scheduler) = &shared.display.timebase {
            scheduler.add_service(shared.as_service.clone());
            return Ok(None);
        }
        let served = Arc::clone(shared);
        let handle = vline_kms::spawn_without_signals("vline", move || serve(&served))
            .map_err(Error::os("start the service thread"))?;
        let is_realtime = make_realtime(&handle);
        Ok(Some(Self { shared: Arc::clone(shared), handle: Some(handle), is_realtime }))
    }
}

impl Drop for ServiceThread {
    fn drop(&mut self) {
        self.shared.lock().stopping = true;
        if let Some(handle) = self.handle.take() {
            let _ = handle.join();
        }
    }
}

fn serve(shared: &Shared) {
    let fd = shared.epoll.as_ref().map(|epoll| epoll.0.as_fd());
    let mut locked = shared.lock_after(Io::Ready);
    let mut maintenance = (locked.watching, locked.now);
    loop {
        if maintenance.0 != locked.watching || maintenance.1 <= locked.now {
            let (watching, now) = (locked.watching, locked.now);
            drop(locked);
            maintenance = (watching, shared.display.backend.maintain(now));
            locked = shared.lock_after(Io::Ready);
        }
        locked.commit();
        if locked.stopping {
            return;
        }
        let goal = Goal::Service { watching: maintenance.0 };
        let alarm = locked.alarm_for(&goal).earlier(Alarm::About(maintenance.1));
        if let Err(error) = locked.sleep(&goal, alarm, fd.as_slice()) {
            tracing::warn!(%error, "the service thread cannot wait");
            drop(locked);
            thread::sleep(RETRY.to_duration());
            locked = shared.lock_after(Io::Ready);
        }
    }
}

impl Service for Shared {
    fn pump(&self, io: Io) -> Time {
        let mut locked = self.lock_after(io);
        locked.commit();
        locked.service_alarm().time()
    }
}

/// Asks for `SCHED_FIFO`, which takes `CAP_SYS_NICE` or an `RLIMIT_RTPRIO`.
#[expect(unsafe_code, reason = "nix has no wrapper")]
fn make_realtime(thread: &JoinHandle<()>) -> bool {
    let limit = getrlimit(Resource::RLIMIT_RTPRIO).map_or(0, |(soft, _)| soft);
    let priority = if limit == 0 { PRIORITY } else { limit.min(PRIORITY) };
    // SAFETY: all zeroes is a valid `sched_param`, whose other fields differ between C libraries.
    let mut parameters: libc::sched_param = unsafe { std::mem::zeroed() };
    parameters.sched_priority = priority as libc::c_int;
    // SAFETY: the thread has not been joined, so its id is valid, and the call only reads.
    unsafe {
        libc::pthread_setschedparam(thread.as_pthread_t(), libc::SCHED_FIFO, &parameters) == 0
    }
}
