//! Finding the header, which also settles the delimiter.

use csv::{ByteRecord, ReaderBuilder};

use super::Error;

const DELIMITERS: [u8; 4] = *b",;\t|";

/// A table's columns. Only the letters and digits of a name count, in any case, so that
/// `ms_gpu_active` is `msGPUActive`.
#[derive(Clone, Debug)]
pub struct Header {
    cells: ByteRecord,
    keys: Vec<String>,
    pub(super) line: u64,
    pub(super) delimiter: u8,
}

impl Header {
    /// The first line of `head` that `is_header` accepts, and the length up to the next line.
    pub(super) fn find(
        head: &[u8],
        line_end: u8,
        is_header: impl Fn(&Self) -> bool,
    ) -> Option<(Self, usize)> {
        let mut length = 0;
        head.split_inclusive(|&byte| byte == line_end).zip(1..).find_map(|(text, line)| {
            length += text.len();
            let delimiters = DELIMITERS.into_iter().filter(|d| *d == b',' || text.contains(d));
            let splits = delimiters.filter_map(|delimiter| Self::split(text, line, delimiter));
            Some((splits.filter(&is_header).max_by_key(Self::width)?, length))
        })
    }

    fn split(text: &[u8], line: u64, delimiter: u8) -> Option<Self> {
        // Building a reader is slow, and most lines of a file with no header have no letters.
        text.iter().find(|byte| byte.is_ascii_alphabetic())?;
        let cells = dialect(delimiter).from_reader(text).into_byte_records().next()?.ok()?;
        Some(Self { keys: cells.iter().map(key).collect(), cells, line, delimiter })
    }

    /// Whether there is a column of this name.
    pub fn has(&self, name: &str) -> bool {
        self.keys.contains(&key(name.as_bytes()))
    }

    /// The place of the column of this name. Two are an error.
    pub fn column(&self, name: &str) -> Result<Option<usize>, Error> {
        let wanted = key(name.as_bytes());
        let mut places = (0..self.width()).filter(|&place| self.keys[place] == wanted);
        match (places.next(), places.next()) {
            (_, Some(_)) => Err(Error::Line(self.line, format!("two columns are named {name}"))),
            (place, None) => Ok(place),
        }
    }

    /// A column's name as it was written.
    pub fn name(&self, column: usize) -> String {
        String::from_utf8_lossy(self.cells[column].trim_ascii()).into()
    }

    /// How many columns there are.
    pub fn width(&self) -> usize {
        self.keys.len()
    }

    /// As where two files were joined, in which case a byte order mark may come first.
    pub(super) fn is_repeated_by(&self, row: &ByteRecord) -> bool {
        let (row, header) = (row.as_slice().trim_ascii(), self.cells.as_slice().trim_ascii());
        row.strip_prefix("\u{feff}".as_bytes()).unwrap_or(row) == header
    }
}

pub(super) fn dialect(delimiter: u8) -> ReaderBuilder {
    let mut dialect = ReaderBuilder::new();
    dialect.delimiter(delimiter).has_headers(false).flexible(true);
    dialect
}

fn key(name: &[u8]) -> String {
    let kept = name.iter().filter(|byte| byte.is_ascii_alphanumeric());
    kept.map(|byte| char::from(byte.to_ascii_lowercase())).collect()
}
