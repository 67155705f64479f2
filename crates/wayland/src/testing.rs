//! A private Weston, for tests and benchmarks.

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{io, thread};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tempfile::TempDir;
use vline::{Event, Reset};

use crate::{Error, Window};

const SOCKET: &str = "wayland-vline";
/// Generous, for a guest that loads Weston through emulation on a busy host.
const PATIENCE: Duration = Duration::from_secs(120);
const POLL_PERIOD: Duration = Duration::from_millis(20);
/// No panel, on-screen keyboard or animation, which would only cost time.
const SETTINGS: &str = "[shell]\npanel-position=none\nbackground-color=0xff000000\n\
    startup-animation=none\nclose-animation=none\n[input-method]\npath=\n";

/// A running Weston with a runtime folder and a socket of its own. Dropping it ends it.
#[derive(Debug)]
pub struct Weston {
    process: Child,
    folder: TempDir,
}

impl Weston {
    /// With no display, and so with no steady refresh.
    pub fn headless() -> io::Result<Self> {
        Self::start(&["--backend=headless-backend.so", "--width=640", "--height=480"])
    }

    /// On the vkms card of the guest, which must be on the host's clock.
    pub fn on_vkms() -> io::Result<Self> {
        let options = [
            "--backend=drm-backend.so",
            "--drm-device=card1",
            "--tty=1",
            "--continue-without-input",
        ];
        Self::start(&options)
    }

    fn start(options: &[&str]) -> io::Result<Self> {
        let folder =
            tempfile::Builder::new().permissions(fs::Permissions::from_mode(0o700)).tempdir()?;
        let (settings, log) = (folder.path().join("weston.ini"), folder.path().join("log"));
        fs::write(&settings, SETTINGS)?;
        let output = File::create(&log)?;
        let process = Command::new("weston")
            .args(options)
            .args(["--use-pixman", "--idle-time=0", &format!("--socket={SOCKET}")])
            .arg(format!("--config={}", settings.display()))
            .env("XDG_RUNTIME_DIR", folder.path())
            .stdin(Stdio::null())
            .stdout(output.try_clone()?)
            .stderr(output)
            .spawn()?;
        let mut weston = Self { process, folder };
        let began = Instant::now();
        // It listens before its outputs are lit, but answers only afterwards.
        while weston.window((1, 1)).is_err() {
            if weston.process.try_wait()?.is_some() || began.elapsed() > PATIENCE {
                let log = fs::read_to_string(log)?;
                return Err(io::Error::other(format!("Weston did not start:\n{log}")));
            }
            thread::sleep(POLL_PERIOD);
        }
        Ok(weston)
    }

    /// The path of its socket.
    pub fn socket(&self) -> PathBuf {
        self.folder.path().join(SOCKET)
    }

    /// A new window under it.
    pub fn window(&self, size: (u32, u32)) -> Result<Window, Error> {
        let closed = Event::new(Reset::Manual).map_err(io::Error::other)?;
        Window::open_on(UnixStream::connect(self.socket())?, "test", size, &closed)
    }

    /// Keeps it from running, and so from showing anything, until [`thaw`](Self::thaw).
    pub fn freeze(&self) {
        self.signal(Signal::SIGSTOP);
    }

    /// Lets it run again.
    pub fn thaw(&self) {
        self.signal(Signal::SIGCONT);
    }

    /// Asks it to exit. Unlike a kill, that gives the console back.
    pub fn stop(&self) {
        self.signal(Signal::SIGTERM);
        self.thaw();
    }

    fn signal(&self, signal: Signal) {
        // It has not been waited for, so the id is still its own.
        let _ = kill(Pid::from_raw(self.process.id().cast_signed()), signal);
    }

    /// Makes a program its client, and no other compositor's or X server's.
    pub fn adopt<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        command.env("XDG_RUNTIME_DIR", self.folder.path()).env("WAYLAND_DISPLAY", SOCKET);
        command.env_remove("WAYLAND_SOCKET").env_remove("DISPLAY")
    }
}

impl Drop for Weston {
    fn drop(&mut self) {
        if let Ok(None) = self.process.try_wait() {
            self.stop();
            let _ = self.process.wait();
        }
    }
}
