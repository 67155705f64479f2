//! The console after a program that a user has started from it, however that program ends.
#![allow(unsafe_code)]

use std::fs::{self, Permissions};
use std::io::{BufRead, BufReader, stdin};
use std::os::unix::fs::{PermissionsExt, chown};
use std::process::{Child, Command, Stdio};

use evdev::KeyCode;
use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::Pid;
use vline::Display;
use vline::kms::{self, Device};
use vline_tests::{VKMS, assert_is, is_readable, ms};

use crate::card::shows_console;
use crate::support::*;
use crate::terminal::{self, Keyboard, switch_to};

/// Set in a test's second process, which plays the program.
const ENDING: &str = "VLINE_TEST_ENDING";
const USER: u32 = 1000;

/// The program, run without privileges from a shell on tty1.
struct Program {
    shell: Child,
    pid: Pid,
}

impl Program {
    /// Returns once the program says that it has started. In the program, this never returns.
    fn start(test: &str, ending: &str) -> Self {
        if let Ok(ending) = std::env::var(ENDING) {
            play(&ending);
        }
        let terminal = terminal::open(1);
        chown("/dev/tty1", Some(USER), None).unwrap();
        fs::set_permissions(VKMS, Permissions::from_mode(0o666)).unwrap();
        // With job control, as a login shell has it: the program gets its own process group.
        // The shell then stays, with no timer that the counted clock could jump to.
        let script = r#"trap : INT; "$@"; kill -STOP $$"#;
        let mut shell = Command::new("setsid")
            .args(["--ctty", preloaded("/bin/sh"), "-mc", script, "sh"])
            .arg(std::env::current_exe().unwrap())
            .args(["--ignored", "--exact", "--nocapture"])
            .arg(format!("guest_counted::endings::{test}"))
            .env(ENDING, ending)
            .stdin(terminal)
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(shell.stdout.as_mut().unwrap()).lines();
        let pid = lines.find_map(|line| line.unwrap().split_once("started ")?.1.parse().ok());
        Self { pid: Pid::from_raw(pid.expect("the program did not start")), shell }
    }

    fn has_ended(&self) -> bool {
        kill(self.pid, None).is_err()
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        let _ = kill(self.pid, Signal::SIGKILL);
        self.shell.kill().unwrap();
        self.shell.wait().unwrap();
        eventually(|| self.has_ended() && wardens().is_empty());
        switch_to(1);
    }
}

fn play(ending: &str) -> ! {
    // SAFETY: the argument is a plain number.
    assert_eq!(unsafe { nix::libc::setuid(USER) }, 0);
    let started = || println!("started {}", std::process::id());
    if ending == "behind" {
        assert_is!(Display::open(VKMS), Err(vline::Error::Kms(kms::Error::SessionInactive { .. })));
        started();
    }
    let open = || Display::open_output(&Device::open(VKMS)?, None, tiny(60.0));
    let rig = rig_of(Display::wait_to_open(vline::Span::MAX, open));
    rig.start(1, ms(4));
    if ending != "behind" {
        rig.frames(3, ms(1));
        started();
    }
    while !is_readable(stdin()) {
        match rig.wait_origin() {
            Ok(frame) => _ = rig.show(frame),
            Err(_) => _ = rig.wait_until_available(vline::Span::MAX).unwrap(),
        }
    }
    stdin().read_line(&mut String::new()).unwrap();
    match ending {
        "exit" => std::process::exit(0),
        "panic" => panic!("the program's planned panic"),
        "abort" => std::process::abort(),
        _ => {}
    }
    drop(rig);
    std::process::exit(0)
}

fn wardens() -> Vec<Pid> {
    let is_warden = |pid: &i32| {
        fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|s| s.contains("(vt-warden) S"))
    };
    let processes = fs::read_dir("/proc").unwrap().flatten();
    let pids = processes.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    pids.filter(is_warden).map(Pid::from_raw).collect()
}

#[track_caller]
fn assert_console_is_back(program: &Program, keyboard: &mut Keyboard) {
    eventually(|| program.has_ended() && wardens().is_empty());
    assert!(shows_console(VKMS));
    keyboard.assert_types();
    keyboard.switch_to(2);
    keyboard.switch_to(1);
}

guest_tests! {
    fn the_console_and_its_keyboard_are_back_after_every_ending() {
        for ending in ["return", "exit", "panic", "abort", "ctrl+c", "kill", "kill the group"] {
            let program =
                Program::start("the_console_and_its_keyboard_are_back_after_every_ending", ending);
            // While a desktop on another terminal has the card open, the kernel restores nothing.
            let (_desktop, mut keyboard) = (Device::open(VKMS).unwrap(), Keyboard::plug());
            assert!(!shows_console(VKMS) && wardens().len() == 1, "{ending}");
            if ending.starts_with("kill") {
                keyboard.chord(&[KeyCode::KEY_W]);
                // The terminal takes keys from a work queue.
                sleep(ms(50));
            }
            match ending {
                "ctrl+c" => keyboard.chord(&[KeyCode::KEY_LEFTCTRL, KeyCode::KEY_C]),
                "kill" => kill(program.pid, Signal::SIGKILL).unwrap(),
                "kill the group" => killpg(program.pid, Signal::SIGKILL).unwrap(),
                _ => keyboard.chord(&[KeyCode::KEY_ENTER]),
            }
            println!("{ending}");
            assert_console_is_back(&program, &mut keyboard);
        }
    }

    fn nothing_is_stuck_if_the_warden_is_killed_too() {
        let program = Program::start("nothing_is_stuck_if_the_warden_is_killed_too", "kill");
        let warden = wardens()[0];
        for victim in [warden, program.pid] {
            kill(victim, Signal::SIGKILL).unwrap();
        }
        // Until it is reaped, the kernel still asks it for a switch, and that key press is lost.
        eventually(|| kill(warden, None).is_err());
        assert_console_is_back(&program, &mut Keyboard::plug());
    }

    fn a_stopped_program_does_not_trap_the_user() {
        let program = Program::start("a_stopped_program_does_not_trap_the_user", "kill");
        let mut keyboard = Keyboard::plug();
        kill(program.pid, Signal::SIGSTOP).unwrap();
        keyboard.switch_to(2);
        eventually(|| shows_console(VKMS));
        kill(program.pid, Signal::SIGCONT).unwrap();
        sleep(SECOND);
        assert!(shows_console(VKMS));
        keyboard.switch_to(1);
        eventually(|| !shows_console(VKMS));
    }

    fn a_program_that_starts_behind_another_terminal_waits_for_its_own() {
        if std::env::var(ENDING).is_err() {
            switch_to(2);
        }
        let _program = Program::start(
            "a_program_that_starts_behind_another_terminal_waits_for_its_own",
            "behind",
        );
        sleep(SECOND);
        assert!(shows_console(VKMS));
        for (terminal, is_console) in [(1, false), (2, true), (1, false)] {
            switch_to(terminal);
            eventually(|| shows_console(VKMS) == is_console);
        }
    }
}
