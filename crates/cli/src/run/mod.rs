//! `vline run`.

mod frame_loop;
mod pattern;
mod status;
mod summary;

use std::path::PathBuf;

use anyhow::Result;
use vline::log::FrameLog;
use vline::{Pipeline, Span};
use vline_cli::ending::DEFAULT_LENGTH;

use self::frame_loop::{FrameLoop, Length, Steps};
use self::pattern::Pattern;
use self::status::StatusLine;
use self::summary::Summary;
use crate::display::DisplayChoice;
use crate::figures::Figures;
use crate::log_target::{LogTarget, forgive_closed_pipe};
use crate::output::Stream;
use crate::pace::Pace;
use crate::{interrupt, units};

/// The options of `vline run`.
#[derive(Debug, clap::Args)]
#[command(allow_negative_numbers = true)]
pub struct Arguments {
    #[command(flatten)]
    display: DisplayChoice,
    #[command(flatten)]
    pace: Pace,
    /// The time from each wake to its present or latch wait, drawing included
    #[arg(long, value_name = "MS", value_parser = units::work_millis, default_value = "0")]
    work: Span,
    /// End after this many frames
    #[arg(long, value_name = "N", value_parser = units::frames)]
    frames: Option<u64>,
    /// End after this long [default: 5, unless --frames is given]
    #[arg(long, value_name = "S", value_parser = units::run_seconds)]
    seconds: Option<Span>,
    /// Write the frame log, as CSV. With -, it goes to standard output and the summary to standard
    /// error
    #[arg(long, value_name = "FILE")]
    log: Option<PathBuf>,
}

impl Arguments {
    fn steps(&self) -> Steps {
        Steps { work: self.work, latch: self.pace.events.latch }
    }

    fn length(&self) -> Length {
        let unstated = if self.frames.is_some() { Span::MAX } else { DEFAULT_LENGTH };
        Length { frames: self.frames.unwrap_or(u64::MAX), time: self.seconds.unwrap_or(unstated) }
    }

    /// Refuses a pace that suits none of the screens which might be taken, before one turns black.
    fn check_pace(&self) -> Result<()> {
        let verdicts = self.display.likely_rates().into_iter().map(|hertz| self.pace.check(hertz));
        verdicts.reduce(Result::or).unwrap_or(Ok(()))
    }
}

pub fn run(arguments: &Arguments) -> Result<()> {
    arguments.check_pace()?;
    let target = arguments.log.as_deref().map(LogTarget::check).transpose()?;
    let stream = target.as_ref().map_or(Stream::Out, LogTarget::summary_stream);
    let interrupted = interrupt::watch()?;

    let display = arguments.display.open_on_desktop(&interrupted)?;
    arguments.pace.check(display.info().timing.refresh.as_hz())?;
    let pattern = Pattern::new(&display, arguments.pace.events.period().get() + 1)?;
    let pipeline = Pipeline::new(display)?;
    let status = StatusLine::start(stream)?;
    let log = target.map(|target| FrameLog::start(&pipeline, target.open()?)).transpose()?;
    let mut figures = Figures::default();
    let frame_loop =
        FrameLoop::new(&pipeline, pattern, &mut figures, status, log.as_ref(), &interrupted);

    // Last, so that nothing comes between this and the first origin's wait.
    let origin = arguments.pace.apply(&pipeline)?;
    let ran = frame_loop.run(arguments.steps(), arguments.length());

    let summary = Summary::new(&pipeline, arguments.pace.events, origin, arguments.work, figures);
    let logged = forgive_closed_pipe(log.map_or(Ok(()), FrameLog::finish));
    // This brings the console back, for the summary to appear on.
    drop(pipeline);
    let printed = stream.print(summary);
    ran.and(logged.map_err(Into::into)).and(printed)
}
