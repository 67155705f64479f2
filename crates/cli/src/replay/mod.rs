//! `vline replay`.

mod comparison;

use std::io::Write;
use std::path::PathBuf;
use std::{panic, thread};

use anyhow::{Context, Result};
use vline::log::{self, Writer};
use vline_replay::{Capture, Figures, Replay};

use self::comparison::Comparison;
use crate::log_target::{LogTarget, forgive_closed_pipe};
use crate::output::Stream;
use crate::pace::Events;
use crate::{input, units};

/// The options of `vline replay`.
#[derive(Debug, clap::Args)]
#[command(allow_negative_numbers = true)]
pub struct Arguments {
    /// CSV from PresentMon, CapFrameX, OCAT or MangoHud, or with the columns cpu_ms,gpu_ms. With -,
    /// standard input
    capture: PathBuf,
    /// The executable or process id whose frames to take [default: the swapchain with the most]
    #[arg(long, value_name = "NAME")]
    program: Option<String>,
    /// The simulated display's refresh rate
    #[arg(long, value_name = "HZ", value_parser = units::hertz, default_value = "60")]
    refresh: f64,
    #[command(flatten)]
    events: Events,
    /// Write the frame log, as CSV. With -, it goes to standard output and the summary to standard
    /// error
    #[arg(long, value_name = "FILE")]
    log: Option<PathBuf>,
}

pub fn replay(arguments: &Arguments) -> Result<()> {
    let Arguments { capture: path, program, refresh, events, log } = arguments;
    let paced = Replay::new(*refresh, events.period())?;
    let origin = events.schedule(paced.pipeline())?;
    let file = input::open(path, log.as_deref())?;
    let target = log.as_deref().map(LogTarget::check).transpose()?;
    let stream = target.as_ref().map_or(Stream::Out, LogTarget::summary_stream);
    let capture = Capture::read(file, program.as_deref())
        .with_context(|| format!("cannot read {}", path.display()))?;
    let log = target.map(|target| Writer::new(target.open()?)).transpose()?;

    let (paced, unpaced) = thread::scope(|scope| {
        let unpaced = || Replay::unpaced(*refresh)?.run(capture.frames());
        let unpaced = thread::Builder::new().spawn_scoped(scope, unpaced);
        let unpaced = unpaced.context("cannot start a thread")?;
        let paced = run_logged(paced, &capture, log)?;
        anyhow::Ok((paced, unpaced.join().unwrap_or_else(|panic| panic::resume_unwind(panic))?))
    })?;
    stream.print(Comparison { capture: &capture, hertz: *refresh, events, origin, paced, unpaced })
}

fn run_logged(
    replay: Replay,
    capture: &Capture,
    mut log: Option<Writer<impl Write>>,
) -> Result<Figures> {
    let figures = replay.run_with(capture.frames(), |_, record| {
        let written: Result<(), log::Error> = log.as_mut().map_or(Ok(()), |log| log.write(record));
        log.take_if(|_| written.is_err());
        anyhow::Ok(forgive_closed_pipe(written)?)
    })?;
    forgive_closed_pipe(log.map_or(Ok(()), |log| log.finish().map(drop)))?;
    Ok(figures)
}
