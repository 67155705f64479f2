//! Displays and input from seatd.

use std::os::fd::AsFd;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use vline::kms::{self, Seat};
use vline::{Display, Loss};
use vline_input::{Change, Inputs, KeyCode};
use vline_tests::{VKMS, assert_is};

use super::input::{Gamepad, changes};
use crate::card::{is_master, open_file, shows_console};
use crate::support::*;
use crate::terminal::{Keyboard, in_front, switch_to};

const SOCKET: &str = "/run/seatd.sock";

struct Seatd(Child);

impl Seatd {
    fn start() -> Self {
        let seatd =
            Self(Command::new(preloaded("/usr/sbin/seatd")).stderr(Stdio::null()).spawn().unwrap());
        eventually(|| Path::new(SOCKET).exists());
        sleep(SECOND);
        seatd
    }
}

impl Drop for Seatd {
    fn drop(&mut self) {
        kill(Pid::from_raw(self.0.id() as i32), Signal::SIGTERM).unwrap();
        self.0.wait().unwrap();
        let _ = std::fs::remove_file(SOCKET);
        // seatd 0.7 leaves the terminal's switches in its name, until the kernel finds it gone.
        switch_to(2);
        switch_to(1);
    }
}

guest_tests! {
    fn a_seats_display_and_gamepad_go_and_come_with_its_terminal() {
        let (_seatd, mut pad, mut inputs) = (Seatd::start(), Gamepad::plug(), Inputs::new().unwrap());
        let seat = Seat::open().unwrap();
        assert_is!(seat.open_card("/dev/dri/card9"), Err(kms::Error::NoDevice { .. }));
        let rig = rig_of(Display::open_on_seat(&seat, tiny(60.0)));
        assert!(rig.display().info().name.starts_with(VKMS));
        for assert_lost in BOTH_STATES {
            assert_runs(&rig);
            let file = seat.open_file(&pad.path).unwrap();
            inputs.adopt(file.as_fd().try_clone_to_owned().unwrap()).unwrap();
            pad.tap(KeyCode::BTN_SOUTH);
            assert!(changes(&mut inputs, &rig).contains(&Change::Pressed(KeyCode::BTN_SOUTH)));

            assert_lost(&rig, Loss::SwitchedAway, &mut || seat.switch_to(2).unwrap());
            eventually(|| in_front() == 2 && !seat.is_active());
            assert!(!rig.wait_until_available(SECOND).unwrap());
            assert!(is_master(open_file(VKMS)));
            assert_is!(seat.open_card(VKMS), Err(kms::Error::SessionInactive { .. }));
            switch_to(1);
            assert_runs(&rig);
            assert_eq!(changes(&mut inputs, &rig), [Change::Unplugged]);
        }
        drop((rig, seat));
        eventually(|| shows_console(VKMS));
        sleep(SECOND);
        Keyboard::plug().assert_types();
    }
}
