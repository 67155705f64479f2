//! Older kernels, Debian 12's Linux 6.1 among them, let only the *thread* that opened a node take or
//! drop its mastership without privilege. So a node is opened by a thread that stays to do that.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::JoinHandle;

use crate::thread::spawn_without_signals;

pub(crate) type Ioctl = fn(BorrowedFd<'_>) -> io::Result<()>;

type Request = (Ioctl, Sender<io::Result<()>>);

#[derive(Debug)]
pub(crate) struct Opener {
    /// `None` tells the thread to end.
    requests: Sender<Option<Request>>,
    thread: Option<JoinHandle<()>>,
}

impl Opener {
    pub fn open(path: PathBuf) -> io::Result<(File, Self)> {
        let (requests, inbox) = mpsc::channel();
        let (reply, opened) = mpsc::channel();
        let thread = spawn_without_signals("vline-card", move || serve(path, &reply, &inbox))?;
        let opener = Self { requests, thread: Some(thread) };
        Ok((opened.recv().map_err(io::Error::other)??, opener))
    }

    pub fn call(&self, ioctl: Ioctl) -> io::Result<()> {
        let (reply, answer) = mpsc::channel();
        // A thread that has gone drops the reply, which is an error below.
        let _ = self.requests.send(Some((ioctl, reply)));
        answer.recv().map_err(io::Error::other)?
    }
}

fn serve(path: PathBuf, opened: &Sender<io::Result<File>>, inbox: &Receiver<Option<Request>>) {
    let flags = libc::O_NONBLOCK | libc::O_NOCTTY;
    let file = match File::options().read(true).write(true).custom_flags(flags).open(path) {
        Ok(file) => file,
        Err(error) => return drop(opened.send(Err(error))),
    };
    let _ = opened.send(file.try_clone());
    while let Ok(Some((ioctl, reply))) = inbox.recv() {
        let _ = reply.send(ioctl(file.as_fd()));
    }
}

impl Drop for Opener {
    /// The thread's file is closed when this returns.
    fn drop(&mut self) {
        let _ = self.requests.send(None);
        let _ = self.thread.take().map(JoinHandle::join);
    }
}
