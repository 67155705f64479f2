//! Writing the log from a thread of its own.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::thread::{self, JoinHandle};

use super::{Error, Writer};
use crate::{Event, Pipeline, Reset, Span};

/// The pipeline keeps 512 records, which at 1000 Hz is twice this.
const LONGEST_REST: Span = Span::from_millis(250);

/// Writes a pipeline's frames as they end, off the frame's path.
///
/// It starts with those that the pipeline still remembers. It holds a clone of the pipeline, and so
/// the display, until it is finished or dropped.
#[derive(Debug)]
#[must_use = "dropping a log ends it"]
pub struct FrameLog {
    stop: Event,
    thread: Option<JoinHandle<Result<(), Error>>>,
}

impl FrameLog {
    /// Starts a log in a file, which is created or emptied.
    pub fn create(pipeline: &Pipeline, path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        check_clock(pipeline)?;
        let file =
            File::create(path).map_err(|cause| Error::Create { path: path.into(), cause })?;
        Self::start(pipeline, file)
    }

    /// Starts a log in any output.
    pub fn start(pipeline: &Pipeline, output: impl Write + Send + 'static) -> Result<Self, Error> {
        check_clock(pipeline)?;
        let writer = Writer::joining(output, pipeline)?;
        let stop = Event::new(Reset::Manual).map_err(thread_error)?;
        let (pipeline, stopped) = (pipeline.clone(), stop.clone());
        // With SIGPIPE blocked too, a closed pipe is only an error.
        let thread = vline_kms::spawn_without_signals("vline-log", move || {
            follow(&pipeline, writer, &stopped)
        });
        Ok(Self { stop, thread: Some(thread.map_err(Error::Thread)?) })
    }

    /// Whether the output has failed. [`finish`](Self::finish) says how.
    pub fn has_failed(&self) -> bool {
        self.thread.as_ref().is_some_and(JoinHandle::is_finished)
    }

    /// Waits for the frames that have been presented, writes them, and reports whether the log is
    /// complete. Dropping it does the same without the report.
    pub fn finish(mut self) -> Result<(), Error> {
        self.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }

    fn join(&mut self) -> thread::Result<Result<(), Error>> {
        self.stop.set();
        self.thread.take().map_or(Ok(Ok(())), JoinHandle::join)
    }
}

impl Drop for FrameLog {
    fn drop(&mut self) {
        let _ = self.join();
    }
}

fn check_clock(pipeline: &Pipeline) -> Result<(), Error> {
    if pipeline.display().timebase.is_counted() { Err(Error::Simulator) } else { Ok(()) }
}

fn thread_error(cause: crate::Error) -> Error {
    Error::Thread(io::Error::other(cause))
}

fn follow(pipeline: &Pipeline, mut writer: Writer<impl Write>, stop: &Event) -> Result<(), Error> {
    while !stop.wait(rest(pipeline)).map_err(thread_error)? {
        writer.catch_up(pipeline)?;
        writer.flush()?;
        pipeline.sleep_while_idle(stop).map_err(thread_error)?;
    }
    writer.finish_after(pipeline).map(drop)
}

/// Until shortly after an origin, so as not to take the lock or the core from a thread that is
/// about to meet one.
fn rest(pipeline: &Pipeline) -> Span {
    let (Some(origin), Some((interval, _))) = (pipeline.next_origin(), pipeline.frame_interval())
    else {
        return LONGEST_REST;
    };
    let first = origin + interval.length / 8 - pipeline.now();
    let intervals = ((LONGEST_REST - first) / interval.length).floor();
    let aligned = first + interval.length.scaled(intervals);
    if aligned > Span::ZERO { aligned } else { LONGEST_REST }
}
