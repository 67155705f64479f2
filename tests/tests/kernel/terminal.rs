//! The guest's virtual terminals, as a user at the keyboard has them.
#![allow(unsafe_code)]

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::os::fd::AsRawFd;
use std::os::unix::fs::OpenOptionsExt;

use evdev::uinput::VirtualDevice;
use evdev::{AttributeSet, KeyCode, KeyEvent};
use nix::libc;
use vline_tests::is_readable;

use crate::support::eventually;

nix::ioctl_write_int_bad!(set_display_mode, 0x4b3a);
nix::ioctl_write_int_bad!(activate, 0x5606);
nix::ioctl_write_int_bad!(wait_active, 0x5607);

pub fn open(number: i32) -> File {
    let mut options = File::options();
    options.read(true).write(true).custom_flags(libc::O_NOCTTY);
    options.open(format!("/dev/tty{number}")).unwrap()
}

pub fn in_front() -> i32 {
    fs::read_to_string("/sys/class/tty/tty0/active").unwrap().trim()[3..].parse().unwrap()
}

/// Returns the moment that the kernel has made the switch.
pub fn switch_to(number: i32) {
    let console = open(0);
    // SAFETY: the arguments are plain numbers.
    unsafe { activate(console.as_raw_fd(), number).and(wait_active(console.as_raw_fd(), number)) }
        .unwrap();
}

/// Marks a terminal as showing graphics, as a program that manages it would, or as showing text.
pub fn set_graphics(number: i32, is_on: bool) {
    // SAFETY: the argument is a plain number.
    unsafe { set_display_mode(open(number).as_raw_fd(), is_on.into()) }.unwrap();
}

pub struct Keyboard(VirtualDevice);

impl Keyboard {
    pub fn plug() -> Self {
        let keys: AttributeSet<_> = (1..128).map(KeyCode).collect();
        let builder = VirtualDevice::builder().unwrap().name("keyboard");
        Self(builder.with_keys(&keys).unwrap().build().unwrap())
    }

    /// Holds the keys down in turn, and lets go of them.
    pub fn chord(&mut self, keys: &[KeyCode]) {
        for value in [1, 0] {
            keys.iter().for_each(|&key| self.0.emit(&[*KeyEvent::new(key, value)]).unwrap());
        }
    }

    /// Ctrl+Alt+F*n*.
    pub fn switch_to(&mut self, number: i32) {
        // The keys lead only to a terminal that has been opened, as a login prompt would have.
        let _prompt = open(number);
        let function = KeyCode(KeyCode::KEY_F1.0 + number as u16 - 1);
        self.chord(&[KeyCode::KEY_LEFTCTRL, KeyCode::KEY_LEFTALT, function]);
        eventually(|| in_front() == number);
    }

    /// Asserts that a line which is typed reaches the terminal in front.
    #[track_caller]
    pub fn assert_types(&mut self) {
        let (terminal, mut line) = (open(in_front()), String::new());
        for key in [KeyCode::KEY_L, KeyCode::KEY_S, KeyCode::KEY_ENTER] {
            self.chord(&[key]);
        }
        eventually(|| is_readable(&terminal));
        BufReader::new(terminal).read_line(&mut line).unwrap();
        assert_eq!(line, "ls\n");
    }
}
