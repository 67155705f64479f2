//! Reading a log by column name, so that one from any release opens.

use std::collections::HashMap;
use std::io::{Read, Take};
use std::str::FromStr;
use std::sync::Arc;

use csv::{ErrorKind, StringRecord, Trim};
use serde::de::DeserializeOwned;

use super::Error;
use super::columns::{MARKERS, TOKEN, WAITS, event_name};
use crate::{EventType, Span, Time, WaitRecord};

/// Hundreds of times the longest row, and soon reached in a file that has no rows.
const MAX_ROW_BYTES: u64 = 1 << 20;

/// The rows of a frame log, one at a time. It ends after its first error.
#[derive(Debug)]
pub struct Reader<R> {
    csv: csv::Reader<Take<R>>,
    columns: Arc<HashMap<String, usize>>,
    failed: bool,
}

impl<R: Read> Reader<R> {
    /// Reads the header. The input is buffered.
    pub fn new(input: R) -> Result<Self, Error> {
        let csv =
            csv::ReaderBuilder::new().has_headers(false).trim(Trim::All).from_reader(input.take(0));
        let mut reader = Self { csv, columns: Arc::default(), failed: false };
        let header = reader.next_cells()?.unwrap_or_default();
        reader.columns = Arc::new(header.iter().map(str::to_lowercase).zip(0..).collect());
        if !reader.has_column(TOKEN) {
            return Err(malformed(&header, format!("the header has no column {TOKEN:?}")));
        }
        Ok(reader)
    }

    /// Whether the log has a column. One that it lacks reads as empty.
    pub fn has_column(&self, column: &str) -> bool {
        self.columns.contains_key(column)
    }

    /// The next row that is not blank.
    fn next_cells(&mut self) -> Result<Option<StringRecord>, Error> {
        let mut cells = StringRecord::new();
        loop {
            self.csv.get_mut().set_limit(MAX_ROW_BYTES);
            let read = self.csv.read_record(&mut cells);
            if self.csv.get_ref().limit() == 0 {
                return Err(malformed(&cells, format!("it has over {MAX_ROW_BYTES} bytes")));
            }
            match read.map_err(csv::Error::into_kind) {
                Ok(true) if cells.iter().all(str::is_empty) => {}
                Ok(found) => return Ok(found.then_some(cells)),
                Err(ErrorKind::Io(cause)) => return Err(Error::Read(cause)),
                Err(ErrorKind::UnequalLengths { expected_len, len, .. }) => {
                    return Err(malformed(&cells, format!("it has {len} of {expected_len} cells")));
                }
                Err(_) => return Err(malformed(&cells, "it is not UTF-8 text".into())),
            }
        }
    }
}

impl<R: Read> Iterator for Reader<R> {
    type Item = Result<Row, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.failed {
            return None;
        }
        let cells = self.next_cells().transpose()?;
        self.failed = cells.is_err();
        Some(cells.map(|cells| Row { cells, columns: Arc::clone(&self.columns) }))
    }
}

/// One frame of a log. A cell that is empty, or whose column the log lacks, is `None`.
#[derive(Clone, Debug)]
pub struct Row {
    cells: StringRecord,
    columns: Arc<HashMap<String, usize>>,
}

impl Row {
    /// A cell as it was written.
    pub fn text(&self, column: &str) -> Option<&str> {
        self.cells.get(*self.columns.get(column)?).filter(|cell| !cell.is_empty())
    }

    /// A number, such as `token`, `repeats` or `scanned_percent`.
    pub fn number<T: FromStr>(&self, column: &str) -> Result<Option<T>, Error> {
        let parse = |cell: &str| {
            let problem = || format!("{column} is {cell:?}, which is not a number of its kind");
            cell.parse().map_err(|_| malformed(&self.cells, problem()))
        };
        self.text(column).map(parse).transpose()
    }

    /// A time, such as `shown_ns`.
    pub fn time(&self, column: &str) -> Result<Option<Time>, Error> {
        Ok(self.number(column)?.map(Time::from_nanos))
    }

    /// A length, such as `interval_ns`.
    pub fn span(&self, column: &str) -> Result<Option<Span>, Error> {
        Ok(self.number(column)?.map(Span::from_nanos))
    }

    /// The waits made with the frame's token, less any for events that this release does not know.
    pub fn waits(&self) -> Result<Vec<WaitRecord>, Error> {
        let wait = |(name, began, ended): (String, i64, i64)| {
            let event = EventType::ALL.into_iter().find(|&event| event_name(event) == name)?;
            Some(WaitRecord {
                event,
                began: Time::from_nanos(began),
                ended: Time::from_nanos(ended),
            })
        };
        Ok(self.list(WAITS)?.into_iter().filter_map(wait).collect())
    }

    /// The time and the exact text of each marker.
    pub fn markers(&self) -> Result<Vec<(Time, String)>, Error> {
        Ok(self.list(MARKERS)?.into_iter().map(|(at, text)| (Time::from_nanos(at), text)).collect())
    }

    fn list<T: DeserializeOwned>(&self, column: &str) -> Result<Vec<T>, Error> {
        serde_json::from_str(self.text(column).unwrap_or("[]"))
            .map_err(|cause| malformed(&self.cells, format!("{column} is damaged ({cause})")))
    }
}

fn malformed(cells: &StringRecord, problem: String) -> Error {
    Error::Malformed { line: cells.position().map_or(1, csv::Position::line), problem }
}
