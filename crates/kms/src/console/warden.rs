//! A small process that does for the console what a library cannot do from inside the program.
//!
//! - The kernel holds a VT switch back only for a process that takes a signal for it, and sends
//!   that signal to any of its threads. Without the delay, the next VT's compositor asks for the
//!   display before we have let go, and is refused.
//! - When a program dies, the kernel brings the console back only if nobody else has the card open,
//!   which a desktop on another VT has.
//!
//! The terminal stays in text mode with its keyboard on, so nothing is stuck if the warden dies too.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString};
use std::io::{self, Read};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd};
use std::os::unix::net::UnixStream;

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::signalfd::SignalFd;
use nix::sys::socket::{MsgFlags, send};
use nix::sys::wait::{WaitPidFlag, waitpid};
use nix::unistd::{Pid, dup2_stdin, setpgid};

use super::vt::{SWITCH_REQUEST, Vt};
use crate::ioctl::restarting;
use crate::thread::without_signals;

/// How long a switch waits for a program that may be stopped or stuck.
const PATIENCE_MILLIS: u16 = 2000;

/// What the warden and the program tell each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Message {
    /// From the warden: no switch is being held back.
    Settled,
    /// From the warden: a switch waits for the program to let go of its displays.
    Leaving,
    /// From the program: it has let go.
    Released,
    /// From the program: it has put the screen back itself, and needs the warden no more.
    Dismissed,
}

impl Message {
    const ALL: [Self; 4] = [Self::Settled, Self::Leaving, Self::Released, Self::Dismissed];

    /// A peer that has gone is found out by the next `receive`.
    pub fn send(self, line: &UnixStream) {
        let _ = restarting(|| send(line.as_raw_fd(), &[self as u8], MsgFlags::MSG_NOSIGNAL));
    }

    /// `None` once the peer has gone.
    pub fn receive(mut line: &UnixStream) -> Option<Self> {
        let mut byte = [0];
        line.read_exact(&mut byte).ok()?;
        Self::ALL.get(usize::from(byte[0])).copied()
    }
}

/// The program's end. Dropping it without [`Message::Dismissed`] has the console redrawn.
#[derive(Debug)]
pub(super) struct Warden {
    pub line: UnixStream,
    process: Pid,
}

impl Warden {
    /// Fails if the terminal is another program's, or this one has no right to it.
    pub fn start(number: u32) -> io::Result<Self> {
        let path = CString::new(format!("/dev/tty{number}"))?;
        if !Vt::open(&path)?.is_unclaimed() {
            return Err(io::ErrorKind::ResourceBusy.into());
        }
        let (line, far_end) = UnixStream::pair()?;
        let process = without_signals(|| {
            // SAFETY: with no flags this is a fork that runs no atfork handlers, sends no SIGCHLD
            // and is passed over by the program's own waits. The child makes only system calls.
            match Errno::result(unsafe { libc::syscall(libc::SYS_clone, 0, 0, 0, 0, 0) })? {
                0 => {
                    let status = keep_watch(&path, &far_end).is_err();
                    // SAFETY: it ends the child without running any of the program's code.
                    unsafe { libc::_exit(status.into()) }
                }
                child => Ok(Pid::from_raw(child as libc::pid_t)),
            }
        })?;
        drop(far_end);
        let warden = Self { line, process };
        Message::receive(&warden.line).ok_or(io::ErrorKind::PermissionDenied)?;
        Ok(warden)
    }
}

impl Drop for Warden {
    fn drop(&mut self) {
        let _ = self.line.shutdown(std::net::Shutdown::Write);
        let _ = restarting(|| waitpid(self.process, Some(WaitPidFlag::__WCLONE)));
    }
}

/// The child's whole life. Other threads may have held any lock, so it must not allocate.
fn keep_watch(path: &CStr, line: &UnixStream) -> io::Result<()> {
    dup2_stdin(line)?;
    // SAFETY: the owners of these fds never run in the child, and the line is now fd 0.
    let line = unsafe {
        Errno::result(libc::syscall(libc::SYS_close_range, 1, u32::MAX, 0))?;
        UnixStream::from_raw_fd(0)
    };
    // A kill that is aimed at the program's name or process group is not meant for the warden.
    nix::sys::prctl::set_name(c"vt-warden")?;
    setpgid(Pid::from_raw(0), Pid::from_raw(0))?;

    let requests = SignalFd::new(&SWITCH_REQUEST.into())?;
    let vt = Vt::open(path)?;
    vt.hold_switches_back()?;
    Message::Settled.send(&line);
    let last_word = relay_switches(&vt, &requests, &line);

    let hand_back = |vt: &Vt| {
        // Keys that were pressed in a game must not reach the shell.
        let _ = vt.discard_input();
        // Giving the switches back would cancel one that is waiting.
        let _ = vt.allow_switch();
        vt.free_switches()?;
        if last_word == Some(Message::Dismissed) { Ok(()) } else { vt.force_text_after(|| Ok(())) }
    };
    // The death of a session's leader hangs up every open file of its terminal.
    Ok(hand_back(&vt).or_else(|_| hand_back(&Vt::open(path)?))?)
}

/// Returns the program's last message, or `None` if it went without one.
fn relay_switches(vt: &Vt, requests: &SignalFd, line: &UnixStream) -> Option<Message> {
    let mut unanswered = 0u32;
    let mut is_waiting = false;
    loop {
        let timeout = if is_waiting { PATIENCE_MILLIS.into() } else { PollTimeout::NONE };
        let switched = match first_readable([line.as_fd(), requests.as_fd()], timeout).ok()? {
            Some(0) => match Message::receive(line)? {
                Message::Released => {
                    unanswered = unanswered.saturating_sub(1);
                    (is_waiting && unanswered == 0).then(|| vt.allow_switch())
                }
                last => return Some(last),
            },
            Some(_) => {
                requests.read_signal().ok()?;
                if !std::mem::replace(&mut is_waiting, true) {
                    unanswered += 1;
                    Message::Leaving.send(line);
                }
                None
            }
            None => Some(vt.force_text_after(|| vt.allow_switch())),
        };
        if switched.is_some() {
            is_waiting = false;
            Message::Settled.send(line);
        }
    }
}

fn first_readable(fds: [BorrowedFd<'_>; 2], timeout: PollTimeout) -> nix::Result<Option<usize>> {
    let mut fds = fds.map(|fd| PollFd::new(fd, PollFlags::POLLIN));
    restarting(|| poll(&mut fds, timeout))?;
    Ok(fds.iter().position(|fd| fd.any() == Some(true)))
}
