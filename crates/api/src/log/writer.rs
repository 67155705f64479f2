//! Turning records into rows, in token order.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::iter;

use super::Error;
use super::columns::COLUMNS;
use crate::{Cursor, FrameRecord, Pipeline};

/// How many records may wait for an earlier frame to end, which bounds the memory used.
const MAX_HELD: usize = 1024;

/// Writes a frame log on the calling thread, and so loses nothing however fast time runs.
///
/// ```
/// # use vline::sim::{Profile, Simulator};
/// # use vline::{Interval, Period, Pipeline, Schedule, Span};
/// # fn main() -> Result<(), Box<dyn std::error::Error>> {
/// # let simulator = Simulator::new();
/// # let pipeline = Pipeline::new(simulator.display(Profile::ideal()).0)?;
/// # pipeline.set_frame_interval(Interval::HZ_60, Period::ONE)?;
/// # pipeline.schedule_frame_event(Schedule::origin(Span::ZERO))?;
/// let mut log = vline::log::Writer::new(Vec::new())?;
/// for _ in 0..3 {
///     drop(pipeline.wait_origin()?);
///     log.catch_up(&pipeline)?;
/// }
/// assert_eq!(String::from_utf8(log.finish()?)?.lines().count(), 1 + 3);
/// # Ok(())
/// # }
/// ```
#[derive(Debug)]
#[must_use = "a log that is not finished may lack its last rows"]
pub struct Writer<W: Write> {
    csv: csv::Writer<W>,
    cell: Vec<u8>,
    /// Frames end out of order. These wait for an earlier one, sorted by token.
    held: VecDeque<FrameRecord>,
    next_serial: u64,
    cursor: Cursor,
    /// Records that were gone before the log began, and so are not missing from it.
    forgotten: u64,
}

impl<W: Write> Writer<W> {
    /// Starts a log from the first frame, with its header. The output is buffered.
    pub fn new(output: W) -> Result<Self, Error> {
        let mut csv = csv::Writer::from_writer(output);
        csv.write_record(COLUMNS.iter().map(|(name, _)| name)).map_err(write_error)?;
        let (cell, held) = (Vec::with_capacity(1024), VecDeque::with_capacity(16));
        Ok(Self { csv, cell, held, next_serial: 1, cursor: Cursor::default(), forgotten: 0 })
    }

    /// Starts a log in mid-run, with the records that a pipeline still has. Those that it has
    /// forgotten do not count as missing.
    pub fn joining(output: W, pipeline: &Pipeline) -> Result<Self, Error> {
        let mut writer = Self::new(output)?;
        // All are taken now, since each frame that ends pushes one out.
        writer.held.extend(iter::from_fn(|| pipeline.next_record(&mut writer.cursor)));
        writer.held.make_contiguous().sort_by_key(|record| record.token);
        writer.forgotten = writer.cursor.skipped();
        // No row may wait for the frames that are gone.
        if let Some(oldest) = writer.held.front().filter(|_| writer.forgotten > 0) {
            writer.next_serial = oldest.token.serial();
        }
        Ok(writer)
    }

    /// Adds one record. Its row is held back until the earlier frames' have been written.
    pub fn write(&mut self, record: FrameRecord) -> Result<(), Error> {
        let place = self.held.partition_point(|held| held.token < record.token);
        self.held.insert(place, record);
        self.release(MAX_HELD)
    }

    /// Adds the frames that have ended since the last call. Call it at least every 512 frames.
    pub fn catch_up(&mut self, pipeline: &Pipeline) -> Result<(), Error> {
        while let Some(record) = pipeline.next_record(&mut self.cursor) {
            self.write(record)?;
        }
        self.release(MAX_HELD)
    }

    /// Passes the rows so far on to the output.
    pub fn flush(&mut self) -> Result<(), Error> {
        self.csv.flush().map_err(Error::Write)
    }

    /// Writes what is left and gives the output back, or reports that the log is incomplete.
    pub fn finish(mut self) -> Result<W, Error> {
        self.release(0)?;
        let output = self.csv.into_inner().map_err(|error| Error::Write(error.into_error()))?;
        match self.cursor.skipped() - self.forgotten {
            0 => Ok(output),
            skipped => Err(Error::Skipped(skipped)),
        }
    }

    /// As [`finish`](Self::finish), once the frames that have been presented have ended and been
    /// added.
    pub fn finish_after(mut self, pipeline: &Pipeline) -> Result<W, Error> {
        // A frame whose GPU has hung never ends, and the log is complete without it.
        let _ = pipeline.flush();
        self.catch_up(pipeline)?;
        self.finish()
    }

    /// Writes the rows whose turn it is, and goes past gaps until at most `keep` are held.
    fn release(&mut self, keep: usize) -> Result<(), Error> {
        loop {
            let crowded = self.held.len() > keep;
            let is_due =
                |held: &mut FrameRecord| crowded || held.token.serial() <= self.next_serial;
            let Some(record) = self.held.pop_front_if(is_due) else { return Ok(()) };
            self.next_serial = self.next_serial.max(record.token.serial() + 1);
            self.write_row(&record).map_err(write_error)?;
        }
    }

    fn write_row(&mut self, record: &FrameRecord) -> csv::Result<()> {
        for (_, fill) in COLUMNS {
            self.cell.clear();
            fill(record, &mut self.cell)?;
            self.csv.write_field(&self.cell)?;
        }
        self.csv.write_record(None::<&[u8]>)
    }
}

/// Keeps the kind of an I/O error, by which a caller tells a closed pipe from a full disk.
fn write_error(error: csv::Error) -> Error {
    let kind = match error.kind() {
        csv::ErrorKind::Io(cause) => cause.kind(),
        _ => io::ErrorKind::Other,
    };
    Error::Write(io::Error::new(kind, error))
}
