//! Devices from seatd or logind, through libseat.

use std::collections::HashMap;
use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use libseat::SeatEvent;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::eventfd::{EfdFlags, EventFd};

use crate::card::each_card;
use crate::device::open_error;
use crate::thread::spawn_without_signals;
use crate::{Device, Error};

/// A session that is in front is told so at once.
const ACTIVATION_TIMEOUT: Duration = Duration::from_secs(2);

/// A session with the seat manager, which opens devices for a program that has no right to them,
/// and takes them away while another session is in front. Clones are the same session.
///
/// The manager switches the console's keyboard off, so the program must answer Ctrl+Alt+F*n* with
/// [`switch_to`](Self::switch_to) itself.
#[derive(Clone, Debug)]
pub struct Seat(Arc<Client>);

/// libseat's handle cannot leave its thread, so calls are sent there.
type Job = Box<dyn FnOnce(&mut Session) + Send>;

#[derive(Debug)]
struct Client {
    /// `None` ends the thread.
    jobs: mpsc::Sender<Option<Job>>,
    bell: Arc<EventFd>,
    is_active: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

struct Session {
    seat: libseat::Seat,
    /// By the number of the fd that libseat gave.
    devices: HashMap<i32, libseat::Device>,
}

/// A device that the seat manager has opened. Dropping it gives the device back.
#[derive(Debug)]
pub struct SeatFile {
    fd: OwnedFd,
    key: i32,
    seat: Seat,
}

impl Seat {
    /// Connects to the seat manager that `LIBSEAT_BACKEND` names, or to the first that answers.
    pub fn open() -> Result<Self, Error> {
        Client::connect().map(|client| Self(Arc::new(client))).map_err(failed("join a seat"))
    }

    /// Whether the session is in front.
    pub fn is_active(&self) -> bool {
        self.0.is_active.load(Ordering::Relaxed)
    }

    /// Opens a node such as `/dev/dri/card0`. The device keeps the session open.
    pub fn open_card(&self, path: impl AsRef<Path>) -> Result<Device, Error> {
        Device::from_seat(self.open_file(path)?)
    }

    /// Opens the cards that can drive a display, as [`list_cards`](crate::list_cards) finds them.
    pub fn open_cards(&self) -> Result<Vec<Result<Device, Error>>, Error> {
        each_card(|path| self.open_card(path))
    }

    /// Opens an input device. It reads as unplugged after a switch: drop it and open it again.
    pub fn open_file(&self, path: impl AsRef<Path>) -> Result<SeatFile, Error> {
        let path = path.as_ref().to_owned();
        if !self.is_active() {
            return Err(Error::SessionInactive { path });
        }
        // libseat's bindings panic on a path that is not a C string in UTF-8.
        let Some(name) = path.to_str().filter(|name| !name.contains('\0')).map(PathBuf::from)
        else {
            return Err(Error::NoDevice { path });
        };
        let opened = self.0.call(move |session| {
            let device = session.seat.open_device(&name)?;
            let (key, fd) = (device.as_fd().as_raw_fd(), device.as_fd().try_clone_to_owned());
            session.devices.insert(key, device);
            Ok((key, fd.inspect_err(|_| session.close(key))?))
        });
        let (key, fd) = opened.map_err(|source| open_error(path, source))?;
        Ok(SeatFile { fd, key, seat: self.clone() })
    }

    /// Asks for another session, which on the first seat is the virtual terminal of that number.
    pub fn switch_to(&self, session: u16) -> Result<(), Error> {
        let switch = move |ours: &mut Session| Ok(ours.seat.switch_session(session.into())?);
        self.0.call(switch).map_err(failed("switch sessions"))
    }
}

impl AsFd for SeatFile {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.fd.as_fd()
    }
}

impl Drop for SeatFile {
    fn drop(&mut self) {
        let key = self.key;
        self.seat.0.post(Some(Box::new(move |session| session.close(key))));
    }
}

impl Client {
    fn connect() -> io::Result<Self> {
        let bell = Arc::new(EventFd::from_flags(EfdFlags::EFD_CLOEXEC | EfdFlags::EFD_NONBLOCK)?);
        let is_active = Arc::new(AtomicBool::new(false));
        let ((jobs, queue), (report, outcome)) = (mpsc::channel(), mpsc::channel());
        let (rung, activity) = (Arc::clone(&bell), Arc::clone(&is_active));
        let thread = spawn_without_signals("vline-seat", move || match Session::open(activity) {
            Ok(session) => {
                let _ = report.send(Ok(()));
                session.serve(&queue, &rung);
            }
            Err(error) => _ = report.send(Err(error)),
        })?;
        let client = Self { jobs, bell, is_active, thread: Some(thread) };
        outcome.recv().map_err(io::Error::other)?.map(|()| client)
    }

    fn post(&self, job: Option<Job>) {
        // If the thread has ended, dropping the job tells its caller.
        let _ = self.jobs.send(job);
        let _ = self.bell.write(1);
    }

    fn call<T: Send + 'static>(
        &self,
        job: impl FnOnce(&mut Session) -> io::Result<T> + Send + 'static,
    ) -> io::Result<T> {
        let (reply, answer) = mpsc::channel();
        self.post(Some(Box::new(move |session| _ = reply.send(job(session)))));
        answer.recv().unwrap_or_else(|_| Err(io::ErrorKind::NotConnected.into()))
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.post(None);
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

impl Session {
    fn open(is_active: Arc<AtomicBool>) -> io::Result<Self> {
        let activity = Arc::clone(&is_active);
        let mut seat = libseat::Seat::open(move |seat, event| {
            activity.store(matches!(event, SeatEvent::Enable), Ordering::Relaxed);
            // The manager has taken DRM master away already, and the outputs will notice.
            if matches!(event, SeatEvent::Disable) {
                let _ = seat.disable();
            }
        })?;
        let began = Instant::now();
        while !is_active.load(Ordering::Relaxed) && began.elapsed() < ACTIVATION_TIMEOUT {
            seat.dispatch(100)?;
        }
        Ok(Self { seat, devices: HashMap::new() })
    }

    fn serve(mut self, jobs: &mpsc::Receiver<Option<Job>>, bell: &EventFd) {
        // A call may have queued events inside libseat, so they are dispatched before each wait.
        while self.seat.dispatch(0).is_ok() {
            match jobs.try_recv() {
                Ok(Some(job)) => job(&mut self),
                Err(mpsc::TryRecvError::Empty) => {
                    let Ok(seat) = self.seat.get_fd() else { break };
                    let mut fds = [seat, bell.as_fd()].map(|fd| PollFd::new(fd, PollFlags::POLLIN));
                    let _ = poll(&mut fds, PollTimeout::NONE);
                    let _ = bell.read();
                }
                _ => break,
            }
        }
        for key in Vec::from_iter(self.devices.keys().copied()) {
            self.close(key);
        }
    }

    fn close(&mut self, key: i32) {
        if let Some(device) = self.devices.remove(&key) {
            let _ = self.seat.close_device(device);
            // libseat leaves the fd to its caller.
            let _ = nix::unistd::close(key);
        }
    }
}

fn failed(operation: &'static str) -> impl Fn(io::Error) -> Error {
    move |cause| Error::Seat { operation, cause }
}
