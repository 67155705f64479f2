//! Reading a log by column name, so that one from any release opens.

use std::io::Read;
use std::str::{self, FromStr};
use std::sync::Arc;

// Every cell that is read is looked up by name, and the standard hash would take longer than the rest.
use foldhash::HashMap;
use serde::de::DeserializeOwned;

use super::Error;
use super::columns::{COLUMNS, LATE_CAUSE, MARKERS, TOKEN, WAITS, cause_name, event_name};
use super::table::{self, Cells, Header, Table, is_rounded, plain_number};
use crate::{EventType, LateCause, Span, Time, WaitRecord};

/// The rows of a frame log, one at a time. It ends after its first error.
#[derive(Debug)]
pub struct Reader<R> {
    table: Table<R>,
    cells: Cells,
    columns: Arc<HashMap<String, usize>>,
    /// The last column that is never empty, and so that every row reaches.
    last_filled: usize,
    failed: bool,
}

impl<R: Read> Reader<R> {
    /// Reads the header. The input is buffered.
    pub fn new(input: R) -> Result<Self, Error> {
        let table = Table::open(input, |header| header.has(TOKEN))?;
        let table = table.ok_or(Error::NoHeader)?;
        let columns = columns_of(table.header())?;
        let filled = [TOKEN, "wake_ns", "deadline_ns", "target_ns", "outcome"];
        let last_filled = filled.iter().filter_map(|&name| columns.get(name)).max();
        let last_filled = last_filled.copied().unwrap_or_default();
        let (cells, columns) = (Cells::default(), Arc::new(columns));
        Ok(Self { table, cells, columns, last_filled, failed: false })
    }

    /// Whether the log has a column. One that it lacks reads as empty.
    pub fn has_column(&self, column: &str) -> bool {
        self.columns.contains_key(column)
    }

    fn next_row(&mut self) -> Result<Option<Row>, Error> {
        if !self.table.read(&mut self.cells)? {
            return Ok(None);
        }
        self.cells.check_width(self.table.header())?;
        if self.cells.get(self.last_filled).is_none() {
            let name = self.table.header().name(self.last_filled);
            return Err(self.cells.error(format!("it is cut off before {name}")).into());
        }
        Ok(Some(Row { cells: self.cells.clone(), columns: Arc::clone(&self.columns) }))
    }
}

/// Each column under its own name, and those of this release under ours too.
fn columns_of(header: &Header) -> Result<HashMap<String, usize>, table::Error> {
    let names = (0..header.width()).map(|column| (header.name(column).to_lowercase(), column));
    let mut columns: HashMap<_, _> = names.collect();
    for &(name, _) in COLUMNS {
        columns.extend(header.column(name)?.map(|column| (name.to_owned(), column)));
    }
    Ok(columns)
}

impl<R: Read> Iterator for Reader<R> {
    type Item = Result<Row, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.failed {
            return None;
        }
        let row = self.next_row().transpose()?;
        self.failed = row.is_err();
        Some(row)
    }
}

/// One frame of a log. A cell that is empty, or whose column the log lacks, is `None`.
#[derive(Clone, Debug)]
pub struct Row {
    cells: Cells,
    columns: Arc<HashMap<String, usize>>,
}

impl Row {
    /// A cell as it was written.
    pub fn text(&self, column: &str) -> Result<Option<&str>, Error> {
        let cell = self.columns.get(column).and_then(|&column| self.cells.get(column));
        let text = cell.filter(|cell| !cell.is_empty()).map(str::from_utf8).transpose();
        text.map_err(|_| self.malformed(format!("{column} is not UTF-8 text")))
    }

    /// A number, such as `token`, `repeats` or `scanned_percent`.
    pub fn number<T: FromStr>(&self, column: &str) -> Result<Option<T>, Error> {
        let parse = |cell: &str| {
            let complaint = match cell.parse() {
                Ok(number) => return Ok(number),
                Err(_) if is_rounded(cell) => "which a spreadsheet has rounded",
                Err(_) => match plain_number(cell).and_then(|plain| plain.parse().ok()) {
                    Some(number) => return Ok(number),
                    None => "which is not a number of its kind",
                },
            };
            Err(self.malformed(format!("{column} is {cell:?}, {complaint}")))
        };
        self.text(column)?.map(parse).transpose()
    }

    /// An error that names this row's line, for a problem that the caller finds in it.
    pub fn malformed(&self, problem: String) -> Error {
        self.cells.error(problem).into()
    }

    /// A time, such as `shown_ns`.
    pub fn time(&self, column: &str) -> Result<Option<Time>, Error> {
        Ok(self.number(column)?.map(Time::from_nanos))
    }

    /// A length, such as `interval_ns`.
    pub fn span(&self, column: &str) -> Result<Option<Span>, Error> {
        Ok(self.number(column)?.map(Span::from_nanos))
    }

    /// Why the frame missed its target, if it did and this release knows the word.
    pub fn late_cause(&self) -> Result<Option<LateCause>, Error> {
        use LateCause::{Commit, Cpu, Gpu, Queued, WokeLate};
        let word = self.text(LATE_CAUSE)?.unwrap_or_default();
        let mut causes = [WokeLate, Cpu, Gpu, Commit, Queued].into_iter();
        Ok(causes.find(|&cause| cause_name(cause).eq_ignore_ascii_case(word)))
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
        let Some(json) = self.text(column)? else { return Ok(Vec::new()) };
        serde_json::from_str(json)
            .map_err(|cause| self.malformed(format!("{column} is damaged ({cause})")))
    }
}
