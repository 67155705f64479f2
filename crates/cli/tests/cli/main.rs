//! The `vline` binary, run as a user runs it.

mod check;
mod guest_counted;
mod host;
mod replay;
mod report;
mod wayland;

use std::process::{Command, Output};

use vline::log::{Reader, Row};

fn vline(arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_vline"));
    command.args(arguments.split_whitespace());
    // No test may open a window on the developer's desktop.
    command.env_remove("WAYLAND_DISPLAY").env_remove("WAYLAND_SOCKET");
    command
}

/// What a command printed.
#[derive(Debug)]
struct Printed {
    out: String,
    err: String,
}

#[track_caller]
fn ends_with(code: i32, output: std::io::Result<Output>) -> Printed {
    let Output { status, stdout, stderr } = output.unwrap();
    let [out, err] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(status.code(), Some(code), "{err}");
    Printed { out, err }
}

#[track_caller]
fn succeeds(arguments: &str) -> Printed {
    ends_with(0, vline(arguments).output())
}

fn rows(log: &str) -> Vec<Row> {
    Reader::new(log.as_bytes()).unwrap().map(Result::unwrap).collect()
}

fn nanos(row: &Row, column: &str) -> i64 {
    row.number(column).unwrap().unwrap_or_else(|| panic!("{column} is empty in {row:?}"))
}

#[track_caller]
fn assert_says(text: &str, phrase: &str) {
    assert!(text.contains(phrase), "{phrase:?} is not in:\n{text}");
}
