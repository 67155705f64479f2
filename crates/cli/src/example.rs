//! The command line of an example, whose options behave as those of `vline run`.

use std::fmt;
use std::path::PathBuf;

use anyhow::Result;
use clap::Parser;
use vline::log::FrameLog;
use vline::{Display, Event, Pipeline, Span, Token};

use crate::display::DisplayChoice;
use crate::ending::{DEFAULT_LENGTH, PAUSE_STEP, passing_loss};
use crate::log_target::{LogTarget, forgive_closed_pipe};
use crate::output::Stream;
use crate::{interrupt, units};

/// A software driver compiles its shaders within the first frame, which can take many seconds.
const HANG_TIMEOUT: Span = Span::from_secs(60);

/// An example of a vline frame loop.
#[derive(Debug, Parser)]
#[command(name = "example")]
struct Arguments {
    #[command(flatten)]
    display: DisplayChoice,
    /// End after this many frames [default: after 5 seconds]
    #[arg(long, value_name = "N", value_parser = units::frames)]
    frames: Option<u64>,
    /// Write the frame log, as CSV. With -, it goes to standard output and all else to standard
    /// error
    #[arg(long, value_name = "FILE")]
    log: Option<PathBuf>,
}

/// What the user asked of an example.
#[derive(Debug)]
pub struct Options {
    display: DisplayChoice,
    frames: Option<u64>,
    log: Option<LogTarget>,
    interrupted: Event,
}

impl Options {
    /// Reads the command line, and watches for Ctrl-C. Call this before any other thread is running.
    pub fn parse() -> Result<Self> {
        let Arguments { display, frames, log } = Arguments::parse();
        let log = log.as_deref().map(LogTarget::check).transpose()?;
        Ok(Self { display, frames, log, interrupted: interrupt::watch()? })
    }

    /// Whether the example is to open a window, and make its display from that.
    pub fn wants_window(&self) -> Result<bool> {
        Ok(self.display.wants_window()?)
    }

    /// Takes the chosen display.
    pub fn open_display(&self) -> Result<Display> {
        Ok(self.display.open()?)
    }

    /// Prints a line where it keeps out of the log.
    pub fn print(&self, text: impl fmt::Display) -> Result<()> {
        self.log.as_ref().map_or(Stream::Out, LogTarget::summary_stream).print(text)
    }

    /// Calls `frame` until the run is over or it gives no token, and logs the frames. While the
    /// display is away, it is called only a few times a second.
    pub fn repeat(
        self,
        pipeline: &Pipeline,
        mut frame: impl FnMut() -> Result<Option<Token>>,
    ) -> Result<()> {
        pipeline.set_hang_timeout(HANG_TIMEOUT)?;
        let log = self.log.map(|log| FrameLog::start(pipeline, log.open()?)).transpose()?;
        let (mut end, mut last) = (pipeline.now() + DEFAULT_LENGTH, None);
        while self.frames.map_or(pipeline.now() < end, |all| last.map_or(0, Token::serial) < all)
            && !self.interrupted.take()
            && !log.as_ref().is_some_and(FrameLog::has_failed)
        {
            match frame() {
                Ok(None) => break,
                Ok(token) => last = token,
                Err(error) => {
                    passing_loss(error.downcast()?)?;
                    let paused = pipeline.now();
                    pipeline.wait_until_available(PAUSE_STEP)?;
                    end += pipeline.now() - paused;
                }
            }
        }
        pipeline.flush()?;
        Ok(forgive_closed_pipe(log.map_or(Ok(()), FrameLog::finish))?)
    }
}
