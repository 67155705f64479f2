//! The frame log.

use std::fs::File;

use vline::Pipeline;
use vline::log::{Error, FrameLog, Writer};

use crate::boundary::*;
use crate::handles::*;

/// Writes a pipeline's frames to a CSV file as they end, for `vline report`.
pub struct vline_log(Log);

enum Log {
    Background(FrameLog),
    /// No thread can keep up with a simulator.
    Inline(Box<Writer<File>>, Pipeline),
}

fn start(pipeline: &Pipeline, file: File) -> Result<vline_log> {
    Ok(vline_log(match pipeline.is_simulated() {
        true => Log::Inline(Writer::joining(file, pipeline)?.into(), pipeline.clone()),
        false => Log::Background(FrameLog::start(pipeline, file)?),
    }))
}

/// Starts a log in a file, which is created or emptied. A thread of its own writes it.
#[unsafe(no_mangle)]
pub extern "C" fn vline_log_create(
    pipeline: Option<&vline_pipeline>,
    path: FileName,
    log: New<vline_log>,
) -> vline_result {
    call!(|pipeline, path, log| {
        let file =
            File::create(path).map_err(|cause| Error::Create { path: path.into(), cause })?;
        log.create(start(pipeline, file))
    })
}

/// As vline_log_create, in an open file or pipe.
#[unsafe(no_mangle)]
pub extern "C" fn vline_log_create_fd(
    pipeline: Option<&vline_pipeline>,
    fd: Fd,
    log: New<vline_log>,
) -> vline_result {
    call!(|pipeline, fd, log| log.create(start(pipeline, duplicate(fd)?.into())))
}

/// Fails if the log's output has. A simulated pipeline's log has no thread, and is written by this
/// call: make it at least every 512 frames.
#[unsafe(no_mangle)]
pub extern "C" fn vline_log_update(log: Option<&mut vline_log>) -> vline_result {
    call!(|log| match &mut log.0 {
        Log::Inline(writer, pipeline) => Ok(writer.catch_up(pipeline)?),
        Log::Background(log) if log.has_failed() => Err(Failure::new(
            VLINE_ERROR_SYSTEM,
            "the frame log's output has failed; vline_log_destroy says how",
        )),
        Log::Background(_) => Ok(()),
    })
}

/// Waits for the presented frames, writes them, and reports whether the log is complete.
#[unsafe(no_mangle)]
pub extern "C" fn vline_log_destroy(log: Option<Box<vline_log>>) -> vline_result {
    guard(|| match log.map(|log| log.0) {
        None => Ok(()),
        Some(Log::Background(log)) => Ok(log.finish()?),
        Some(Log::Inline(writer, pipeline)) => Ok(writer.finish_after(&pipeline).map(drop)?),
    })
}
