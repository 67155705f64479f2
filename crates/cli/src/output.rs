//! Printing that survives a closed pipe, on which `println!` panics.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};

use anyhow::{Context, Result};

/// Where a command's result goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    /// Standard output.
    Out,
    /// Standard error.
    Err,
}

impl Stream {
    /// Prints a line. A reader that has left, as `head` does, is no error.
    pub fn print(self, text: impl Display) -> Result<()> {
        let line = format!("{text}\n");
        let written = match self {
            Self::Out => io::stdout().write_all(line.as_bytes()),
            Self::Err => io::stderr().write_all(line.as_bytes()),
        };
        match written {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
            written => written.context("cannot print the result"),
        }
    }
}

/// Tells the user something on standard error.
pub fn note(text: impl Display) {
    // There is nowhere left to report a failure.
    let _ = Stream::Err.print(format_args!("vline: {text}"));
}
