//! Ctrl-C and its kin, as an event that can join a wait.

use std::{fs, process, thread};

use anyhow::{Context, Result};
use nix::sys::signal::{SigSet, Signal};
use vline::{Event, Reset, Span};

/// `timeout` and a closing terminal each send one request twice.
const SAME_REQUEST: Span = Span::from_millis(500);

/// An event that stays set from the first request to end. A later request ends the process at
/// once, in case it is stuck on a full pipe. Call this before any other thread is running.
pub fn watch() -> Result<Event> {
    let mut signals = SigSet::from_iter([Signal::SIGINT, Signal::SIGTERM]);
    if !ignores_hangups() {
        signals.add(Signal::SIGHUP);
    }
    signals.thread_block().context("cannot block signals")?;
    let event = Event::new(Reset::Manual)?;
    let requested = event.clone();
    let listen = move || {
        let mut first = None;
        while let Ok(signal) = signals.wait() {
            if vline::now() - *first.get_or_insert_with(vline::now) > SAME_REQUEST {
                process::exit(128 + signal as i32);
            }
            requested.set();
        }
    };
    thread::Builder::new().name("signals".into()).spawn(listen).context("cannot start a thread")?;
    Ok(event)
}

/// As under `nohup`. A signal that is blocked is delivered even if it is ignored.
fn ignores_hangups() -> bool {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = status.lines().find_map(|line| line.strip_prefix("SigIgn:\t"));
    let mask = ignored.and_then(|mask| u64::from_str_radix(mask, 16).ok()).unwrap_or(0);
    mask >> (Signal::SIGHUP as u32 - 1) & 1 == 1
}
