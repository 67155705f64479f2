//! CSV as tools write it and spreadsheets save it again. Frame logs and `vline-replay`'s captures
//! are both read through here.

mod header;
mod numbers;

use std::io::{self, Chain, Cursor, Read, Take};

use csv::{ByteRecord, Terminator};

pub use self::header::Header;
pub use self::numbers::{Decimals, is_rounded, plain_number};

/// Hundreds of times the longest row, and soon reached in a file that has no rows.
const MAX_ROW_BYTES: u64 = 1 << 20;
/// The header ends within this much of the start.
const HEAD_BYTES: u64 = 1 << 16;

/// Why a table could not be read.
#[derive(Debug)]
pub enum Error {
    /// The input failed.
    Read(io::Error),
    /// A line, counted from 1, and what is wrong there.
    Line(u64, String),
}

/// What was read along with the header, the rest of the input, and an end for its last line.
type Body<R> = Chain<Chain<Cursor<Vec<u8>>, R>, Cursor<[u8; 1]>>;

/// The rows under a header, one at a time.
#[derive(Debug)]
pub struct Table<R> {
    csv: csv::Reader<Take<Body<R>>>,
    header: Header,
}

impl<R: Read> Table<R> {
    /// Reads as far as the first line that `is_header` accepts, if there is one.
    pub fn open(mut input: R, is_header: impl Fn(&Header) -> bool) -> Result<Option<Self>, Error> {
        let mut head = Vec::new();
        input.by_ref().take(HEAD_BYTES).read_to_end(&mut head).map_err(Error::Read)?;
        let line_end = if head.contains(&b'\n') { b'\n' } else { b'\r' };
        let Some((header, length)) = Header::find(&head, line_end, is_header) else {
            return Ok(None);
        };
        let body = Cursor::new(head.split_off(length)).chain(input).chain(Cursor::new([line_end]));
        let mut dialect = header::dialect(header.delimiter);
        let csv = dialect.terminator(Terminator::Any(line_end)).from_reader(body.take(0));
        Ok(Some(Self { csv, header }))
    }

    /// The names of its columns.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// Reads the next row that is not blank, a comment or the header again. False is the end.
    pub fn read(&mut self, row: &mut Cells) -> Result<bool, Error> {
        loop {
            let began = self.lines_read() + 1;
            self.csv.get_mut().set_limit(MAX_ROW_BYTES);
            let read = self.csv.read_byte_record(&mut row.cells);
            let found = read.map_err(|error| Error::Read(error.into()))?;
            if self.csv.get_ref().limit() == 0 || self.took_last_line_end(row) {
                let problem = format!("a quote is left open, or a row has {MAX_ROW_BYTES} bytes");
                return Err(Error::Line(began, problem));
            }
            row.line = self.lines_read();
            if !found || (row.holds_data() && !self.header.is_repeated_by(&row.cells)) {
                return Ok(found);
            }
        }
    }

    /// Whether the line end that was added to the input has gone into a cell.
    fn took_last_line_end(&self, row: &Cells) -> bool {
        let (_, added) = self.csv.get_ref().get_ref().get_ref();
        added.position() > 0 && row.cells.as_slice().ends_with(added.get_ref())
    }

    fn lines_read(&self) -> u64 {
        let position = self.csv.position();
        // The csv crate counts only line feeds.
        self.header.line + (position.line() - 1).max(position.record())
    }
}

/// One row of a table.
#[derive(Clone, Debug, Default)]
pub struct Cells {
    cells: ByteRecord,
    line: u64,
}

impl Cells {
    /// A cell without the spaces around it, unless the row ends before it.
    pub fn get(&self, column: usize) -> Option<&[u8]> {
        self.cells.get(column).map(<[u8]>::trim_ascii)
    }

    /// Its line in the file, counted from 1.
    pub fn line(&self) -> u64 {
        self.line
    }

    /// An error on its line.
    pub fn error(&self, problem: String) -> Error {
        Error::Line(self.line, problem)
    }

    /// Fails if it has text beyond the header's last column, in which case its cells have moved.
    pub fn check_width(&self, header: &Header) -> Result<(), Error> {
        let width = header.width();
        if (width..self.cells.len()).all(|column| self.cells[column].trim_ascii().is_empty()) {
            return Ok(());
        }
        let count = self.cells.len();
        Err(self.error(format!(
            "it has {count} cells under {width} columns, as when decimal commas are not quoted"
        )))
    }

    fn holds_data(&self) -> bool {
        let text = self.cells.as_slice().trim_ascii_start();
        let is_comment = text.starts_with(b"//") || text.starts_with(b"#");
        !text.is_empty() && (!is_comment || self.starts_with_spreadsheet_error())
    }

    /// Such as `#N/A`, `#DIV/0!` or `#####`.
    fn starts_with_spreadsheet_error(&self) -> bool {
        let fits = |byte: &u8| byte.is_ascii_uppercase() || b"#/0!?".contains(byte);
        self.get(1).is_some_and(|second| !second.is_empty())
            && self.get(0).is_some_and(|first| first.len() > 3 && first.iter().all(fits))
    }
}
