//! The frame log: CSV with a header and one row for each frame, in token order.
//!
//! ```no_run
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let pipeline = vline::Pipeline::new(vline::Display::open_default()?)?;
//! let log = vline::log::FrameLog::create(&pipeline, "frames.csv")?;
//! // The frame loop runs here.
//! log.finish()?;
//! # Ok(())
//! # }
//! ```
//!
//! [`FrameLog`] writes from a thread of its own. On a simulator, whose time outruns any thread, use
//! a [`Writer`]. [`Reader`] gives the rows back. `docs/frame-log.md` describes the columns.

mod background;
mod columns;
mod reader;
#[doc(hidden)]
pub mod table;
#[cfg(test)]
mod tests;
mod writer;

use std::io;
use std::path::PathBuf;

pub use self::background::FrameLog;
pub use self::reader::{Reader, Row};
pub use self::writer::Writer;

/// Why a frame log could not be written or read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The file could not be created.
    #[error("cannot create the frame log {path}: {cause}; choose a file that you can write")]
    Create {
        /// The file.
        path: PathBuf,
        /// The system's answer.
        cause: io::Error,
    },
    /// The log's thread could not be started, or could not wait.
    #[error("cannot run the frame log's thread: {0}")]
    Thread(io::Error),
    /// The output failed, and the log ends there.
    #[error("cannot write the frame log: {0}")]
    Write(io::Error),
    /// The pipeline forgot this many records before they were read. All the others are in the log.
    #[error("the frame log lacks {0} frames, as it fell behind; write it somewhere faster")]
    Skipped(u64),
    /// A [`FrameLog`] was asked to follow a simulator.
    #[error("a thread cannot keep up with a simulator; use a log::Writer in the frame loop")]
    Simulator,
    /// The input failed.
    #[error("cannot read the frame log: {0}")]
    Read(io::Error),
    /// The input is no frame log.
    #[error(
        "this is no frame log, as it has no column \"token\"; write one with --log or FrameLog"
    )]
    NoHeader,
    /// The input is damaged.
    #[error("line {line} of the frame log: {problem}; use the log as vline wrote it")]
    Malformed {
        /// Counted from 1.
        line: u64,
        /// What is wrong there.
        problem: String,
    },
}

impl From<table::Error> for Error {
    fn from(error: table::Error) -> Self {
        match error {
            table::Error::Read(cause) => Self::Read(cause),
            table::Error::Line(line, problem) => Self::Malformed { line, problem },
        }
    }
}
