//! Writing the log from a thread of its own.

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};

use nix::sys::signal::SigSet;

use super::{Error, Writer};
use crate::{Pipeline, Span};

/// The pipeline keeps 512 records, which at 1000 Hz is twice this.
const LONGEST_REST: Span = Span::from_millis(250);

/// Writes a pipeline's frames as they end, off the frame's path.
///
/// It starts with those that the pipeline still remembers. It holds a clone of the pipeline, and so
/// the display, until it is finished or dropped.
#[derive(Debug)]
#[must_use = "dropping a log ends it"]
pub struct FrameLog {
    stop: Sender<()>,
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
        let (pipeline, (stop, stopped)) = (pipeline.clone(), mpsc::channel());
        let body = move || {
            // The program's signals are for its own threads, and a closed pipe is only an error.
            SigSet::all().thread_block().map_err(|errno| Error::Thread(errno.into()))?;
            follow(&pipeline, writer, &stopped)
        };
        let thread = thread::Builder::new().name("vline-log".into()).spawn(body);
        Ok(Self { stop, thread: Some(thread.map_err(Error::Thread)?) })
    }

    /// Whether the output has failed. [`finish`](Self::finish) says how.
    pub fn has_failed(&self) -> bool {
        self.thread.as_ref().is_some_and(JoinHandle::is_finished)
    }

    /// Writes every frame that has ended by now, and reports whether the log is complete.
    /// Dropping it does the same without the report.
    pub fn finish(mut self) -> Result<(), Error> {
        self.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }

    fn join(&mut self) -> thread::Result<Result<(), Error>> {
        // This fails only if the thread has ended already.
        let _ = self.stop.send(());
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

fn follow(
    pipeline: &Pipeline,
    mut writer: Writer<impl Write>,
    stop: &Receiver<()>,
) -> Result<(), Error> {
    while stop.recv_timeout(rest(pipeline).to_duration()) == Err(RecvTimeoutError::Timeout) {
        writer.catch_up(pipeline)?;
        writer.flush()?;
    }
    writer.catch_up(pipeline)?;
    writer.finish().map(drop)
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
