//! The live status line. A thread of its own prints it, so a slow terminal never delays a frame.

use std::io::{self, IsTerminal, Write};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread::{self, JoinHandle};
use std::{env, fmt};

use anyhow::{Context, Result};
use vline::{FrameRecord, Span, Time};

use crate::figures::Figures;
use crate::output::{self, Stream};

const UPDATE_PERIOD: Span = Span::from_millis(250);
const ERASE_LINE: &str = "\r\x1b[K";
/// A line that wrapped could not be erased.
const WRAP_OFF: &str = "\x1b[?7l";
const WRAP_ON: &str = "\x1b[?7h";

/// Shows nothing unless standard error is a terminal. Dropping it erases the line.
#[derive(Debug)]
pub struct StatusLine {
    printer: Option<(SyncSender<Message>, JoinHandle<()>)>,
    next_update: Time,
}

#[derive(Debug)]
enum Message {
    Status { shown: u64, repeats: u64, latency: Span, wake_error: Span },
    Note(String),
}

impl StatusLine {
    /// A summary on standard error means that the log is on standard output.
    pub fn start(summary: Stream) -> Result<Self> {
        let log_on_terminal = summary == Stream::Err && io::stdout().is_terminal();
        let can_erase = io::stderr().is_terminal() && env::var_os("TERM") != Some("dumb".into());
        let spawn = || {
            let (sender, messages) = mpsc::sync_channel(4);
            let thread = thread::Builder::new().name("status".into()).spawn(|| print(messages));
            thread.map(|thread| (sender, thread)).context("cannot start a thread")
        };
        let printer = (can_erase && !log_on_terminal).then(spawn).transpose()?;
        Ok(Self { printer, next_update: Time::default() })
    }

    /// Shows this frame and the totals, unless it is too soon or the terminal is behind.
    pub fn update(&mut self, record: &FrameRecord, figures: &Figures) {
        if let Some((sender, _)) = &self.printer
            && record.woke >= self.next_update
            && let (Some(latency), Some(wake_error)) = (record.latency(), record.wake_error())
        {
            self.next_update = record.woke + UPDATE_PERIOD;
            let Figures { shown, repeats, .. } = *figures;
            let _ = sender.try_send(Message::Status { shown, repeats, latency, wake_error });
        }
    }

    /// Prints a line that stays, on a terminal or not. This can block.
    pub fn note(&self, text: impl fmt::Display) {
        match &self.printer {
            Some((sender, _)) => drop(sender.send(Message::Note(text.to_string()))),
            None => output::note(text),
        }
    }
}

impl Drop for StatusLine {
    fn drop(&mut self) {
        if let Some((sender, thread)) = self.printer.take() {
            drop(sender);
            let _ = thread.join();
        }
    }
}

fn print(messages: Receiver<Message>) {
    for message in messages {
        match message {
            Message::Status { shown, repeats, latency, wake_error } => replace_line(&format!(
                "{shown} frames   latency {latency}   wake error {wake_error}   {repeats} repeats"
            )),
            Message::Note(text) => {
                replace_line("");
                output::note(text);
            }
        }
    }
    replace_line("");
}

fn replace_line(text: &str) {
    // One write, so that being killed cannot leave wrapping off. The run outlives its terminal.
    let _ = io::stderr().write_all(format!("{ERASE_LINE}{WRAP_OFF}{text}{WRAP_ON}").as_bytes());
}
