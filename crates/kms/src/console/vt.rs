//! The kernel's virtual terminals. The calls of [`Vt`] neither allocate nor lock.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_int, c_short};
use std::fs::File;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::fs::FileExt;

use nix::errno::Errno;
use nix::fcntl::{OFlag, open};
use nix::sys::signal::Signal;
use nix::sys::stat::Mode;
use nix::sys::termios::{FlushArg, tcflush};

const TTY_MAJOR: u32 = 4;
const LAST_VT: u32 = 63;
const VT_AUTO: c_char = 0;
const VT_PROCESS: c_char = 1;
const KD_TEXT: c_int = 0;
const KD_GRAPHICS: c_int = 1;

/// What the kernel sends when a switch waits.
pub(super) const SWITCH_REQUEST: Signal = Signal::SIGUSR1;

/// The kernel's `struct vt_mode`.
#[derive(Default, PartialEq)]
#[repr(C)]
struct VtMode {
    mode: c_char,
    waitv: c_char,
    relsig: c_short,
    acqsig: c_short,
    frsig: c_short,
}

impl VtMode {
    /// Other programs ask for a signal on their return too, so this tells ours apart.
    const HELD_BACK: Self =
        Self { mode: VT_PROCESS, waitv: 0, relsig: SWITCH_REQUEST as c_short, acqsig: 0, frsig: 0 };
}

mod raw {
    use super::{VtMode, c_int};

    nix::ioctl_read_bad!(device_number, libc::TIOCGDEV, u32);
    nix::ioctl_write_int_bad!(set_display_mode, 0x4b3a);
    nix::ioctl_read_bad!(display_mode, 0x4b3b, c_int);
    nix::ioctl_read_bad!(switch_mode, 0x5601, VtMode);
    nix::ioctl_write_ptr_bad!(set_switch_mode, 0x5602, VtMode);
    nix::ioctl_write_int_bad!(release_display, 0x5605);
}

/// An open terminal.
pub(super) struct Vt(OwnedFd);

impl Vt {
    pub fn open(path: &CStr) -> nix::Result<Self> {
        let flags = OFlag::O_WRONLY | OFlag::O_NOCTTY | OFlag::O_NONBLOCK | OFlag::O_CLOEXEC;
        open(path, flags, Mode::empty()).map(Self)
    }

    /// The number of the process's controlling terminal, if that is a virtual terminal.
    pub fn controlling() -> Option<u32> {
        let (terminal, mut device) = (Self::open(c"/dev/tty").ok()?, 0);
        // SAFETY: the kernel writes one `u32`.
        unsafe { raw::device_number(terminal.0.as_raw_fd(), &mut device) }.ok()?;
        let (major, minor) = (libc::major(device.into()), libc::minor(device.into()));
        (major == TTY_MAJOR && (1..=LAST_VT).contains(&minor)).then_some(minor)
    }

    /// Whether it shows text, and no other kind of program handles its switches.
    pub fn is_unclaimed(&self) -> bool {
        let (fd, mut display, mut switches) = (self.0.as_raw_fd(), KD_GRAPHICS, VtMode::default());
        // SAFETY: each argument is its ioctl's own type and holds no pointers.
        let read =
            unsafe { raw::display_mode(fd, &mut display).and(raw::switch_mode(fd, &mut switches)) };
        read.is_ok()
            && display == KD_TEXT
            && (switches.mode == VT_AUTO || switches == VtMode::HELD_BACK)
    }

    /// Makes a switch away send [`SWITCH_REQUEST`] to this process, and wait for
    /// [`Self::allow_switch`]. If the process has died, the kernel makes the switch at once.
    pub fn hold_switches_back(&self) -> nix::Result<()> {
        // The mode does not tell whether the process that set it lives. This lock does.
        // SAFETY: the arguments are plain numbers.
        Errno::result(unsafe { libc::flock(self.0.as_raw_fd(), libc::LOCK_EX | libc::LOCK_NB) })?;
        self.set_switch_mode(&VtMode::HELD_BACK)
    }

    pub fn free_switches(&self) -> nix::Result<()> {
        self.set_switch_mode(&VtMode::default())
    }

    fn set_switch_mode(&self, mode: &VtMode) -> nix::Result<()> {
        // SAFETY: the argument is the ioctl's own type and holds no pointers.
        unsafe { raw::set_switch_mode(self.0.as_raw_fd(), mode) }.map(drop)
    }

    /// Forgets what has been typed and not read.
    pub fn discard_input(&self) -> nix::Result<()> {
        tcflush(&self.0, FlushArg::TCIFLUSH)
    }

    pub fn allow_switch(&self) -> nix::Result<()> {
        // SAFETY: the argument is a plain number.
        unsafe { raw::release_display(self.0.as_raw_fd(), 1) }.map(drop)
    }

    /// Has the kernel show the text console that is in front after `step`, whoever is DRM master.
    /// It does so only on the way from graphics to text.
    pub fn force_text_after(&self, step: impl FnOnce() -> nix::Result<()>) -> nix::Result<()> {
        // SAFETY: the argument is a plain number.
        let set = |mode| unsafe { raw::set_display_mode(self.0.as_raw_fd(), mode) }.map(drop);
        set(KD_GRAPHICS).and(step()).and(set(KD_TEXT))
    }
}

/// Tells which terminal is in front. Its fd has `POLLPRI` from a switch until the next reading.
#[derive(Debug)]
pub(super) struct Foreground(File);

impl Foreground {
    /// `None` on a system without virtual terminals.
    pub fn open() -> Option<Self> {
        File::open("/sys/class/tty/tty0/active").ok().map(Self)
    }

    pub fn number(&self) -> Option<u32> {
        let mut text = [0; 8];
        let length = self.0.read_at(&mut text, 0).ok()?;
        str::from_utf8(&text[..length]).ok()?.trim().strip_prefix("tty")?.parse().ok()
    }
}

impl AsFd for Foreground {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}
