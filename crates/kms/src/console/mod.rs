//! Giving the displays up while another virtual terminal is in front.
//!
//! A process has one terminal, so all its outputs share one thread that follows the switches.

mod vt;
mod warden;

use std::io::{self, PipeReader, PipeWriter};
use std::os::fd::AsFd;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};
use std::thread::JoinHandle;

use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use parking_lot::{Mutex, MutexGuard};

use self::vt::{Foreground, Vt};
use self::warden::{Message, Warden};
use crate::ioctl::restarting;
use crate::output::{State, step_aside};
use crate::thread::spawn_without_signals;

/// The watcher, while there are members, and their number. Taken before `STAGE`.
static WATCHER: Mutex<Option<(Watcher, usize)>> = Mutex::new(None);
/// Taken before any output's lock.
static STAGE: Mutex<Stage> = Mutex::new(Stage { is_in_front: true, outputs: Vec::new() });
/// An output could not put back what it found, so the kernel must redraw the console.
static NEEDS_REDRAW: AtomicBool = AtomicBool::new(false);

/// The outputs that come and go with the terminal.
#[derive(Debug)]
pub(crate) struct Stage {
    is_in_front: bool,
    outputs: Vec<Weak<Mutex<State>>>,
}

impl Stage {
    fn set_in_front(&mut self, is_in_front: bool) {
        if std::mem::replace(&mut self.is_in_front, is_in_front) && !is_in_front {
            step_aside(&self.outputs.iter().filter_map(Weak::upgrade).collect::<Vec<_>>());
        }
    }
}

/// Whether the process may take a display now.
pub(crate) fn is_in_front() -> bool {
    if WATCHER.lock().is_some() {
        return STAGE.lock().is_in_front;
    }
    let front = Foreground::open().and_then(|foreground| foreground.number());
    Vt::controlling().zip(front).is_none_or(|(ours, front)| ours == front)
}

/// An output's place on the terminal.
#[derive(Debug)]
pub(crate) struct Membership(());

impl Membership {
    /// `None` on a system without virtual terminals.
    pub fn join(output: &Arc<Mutex<State>>) -> io::Result<Option<Self>> {
        let mut watcher = WATCHER.lock();
        if watcher.is_none() {
            *watcher = Watcher::start()?.map(|watcher| (watcher, 0));
        }
        let Some((_, members)) = &mut *watcher else { return Ok(None) };
        *members += 1;
        let outputs = &mut STAGE.lock().outputs;
        outputs.retain(|output| output.strong_count() > 0);
        outputs.push(Arc::downgrade(output));
        Ok(Some(Self(())))
    }

    /// Holds a switch back for as long as the guard lives. `None` if the terminal is not in front.
    pub fn stay_in_front(&self) -> Option<MutexGuard<'static, Stage>> {
        Some(STAGE.lock()).filter(|stage| stage.is_in_front)
    }

    /// Has the console redrawn once the last output has gone.
    pub fn request_redraw(&self) {
        NEEDS_REDRAW.store(true, Ordering::Relaxed);
    }
}

impl Drop for Membership {
    fn drop(&mut self) {
        let mut watcher = WATCHER.lock();
        let last = watcher.take_if(|(_, members)| {
            *members -= 1;
            *members == 0
        });
        if let Some((Watcher { stop, thread }, _)) = last {
            // A child that the program has forked may hold the pipe open, so closing is not enough.
            let _ = nix::unistd::write(stop, &[0]);
            let _ = thread.join();
        }
    }
}

#[derive(Debug)]
struct Watcher {
    stop: PipeWriter,
    thread: JoinHandle<()>,
}

impl Watcher {
    fn start() -> io::Result<Option<Self>> {
        let Some(foreground) = Foreground::open() else { return Ok(None) };
        let front = foreground.number();
        // Under sudo, tmux or ssh the program covers whichever terminal is in front.
        let Some(ours) = Vt::controlling().or(front) else { return Ok(None) };
        let warden = Warden::start(ours).inspect_err(|error| {
            tracing::info!(vt = ours, %error, "VT switches will not wait for this program");
        });
        let (stopped, stop) = io::pipe()?;
        STAGE.lock().is_in_front = front == Some(ours);
        let watch = move || watch(ours, &foreground, warden.ok(), &stopped);
        Ok(Some(Self { stop, thread: spawn_without_signals("vline-console", watch)? }))
    }
}

fn watch(ours: u32, foreground: &Foreground, mut warden: Option<Warden>, stopped: &PipeReader) {
    let mut is_leaving = false;
    loop {
        let mut fds = vec![
            PollFd::new(stopped.as_fd(), PollFlags::POLLIN),
            PollFd::new(foreground.as_fd(), PollFlags::POLLPRI),
        ];
        fds.extend(warden.iter().map(|warden| PollFd::new(warden.line.as_fd(), PollFlags::POLLIN)));
        let _ = restarting(|| poll(&mut fds, PollTimeout::NONE));
        let is_ready = |index: usize| fds.get(index).and_then(PollFd::any) == Some(true);
        if is_ready(0) {
            break;
        }
        let speaker = warden.as_ref().filter(|_| is_ready(2));
        let message = speaker.map(|warden| Message::receive(&warden.line));
        if let Some(message) = message {
            is_leaving = message == Some(Message::Leaving);
        }
        STAGE.lock().set_in_front(foreground.number() == Some(ours) && !is_leaving);
        match (message, &warden) {
            (Some(Some(Message::Leaving)), Some(warden)) => Message::Released.send(&warden.line),
            (Some(None), _) => warden = None,
            _ => {}
        }
    }
    if let (Some(warden), false) = (&warden, NEEDS_REDRAW.swap(false, Ordering::Relaxed)) {
        Message::Dismissed.send(&warden.line);
    }
}
