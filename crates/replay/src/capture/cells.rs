//! The cells of the current row, as text and as times.

use std::io::Read;

use vline::log::table::{Cells, Decimals, Error, Header, Table};

use super::MAX_FRAMES;

/// No frame takes longer, so a greater time is in another unit or is no time at all.
const MAX_MILLIS: f64 = 60_000.0;
/// How PresentMon, spreadsheets and hands write a missing value.
const MISSING: [&str; 5] = ["", "NA", "N/A", "#N/A", "-"];

#[derive(Debug)]
pub struct Rows<R> {
    table: Table<R>,
    cells: Cells,
    decimals: Decimals,
    count: u64,
    /// OCAT puts the user's comment and the hardware's names, unquoted, at the end of a row.
    has_free_text: bool,
}

impl<R: Read> Rows<R> {
    pub fn new(table: Table<R>) -> Self {
        let decimals = Decimals::new(table.header());
        let has_free_text = table.header().has("Motherboard");
        Self { table, cells: Cells::default(), decimals, count: 0, has_free_text }
    }

    pub fn header(&self) -> &Header {
        self.table.header()
    }

    /// The first of these columns that there is.
    pub fn column(&self, names: &[&str]) -> Result<Option<usize>, Error> {
        names.iter().find_map(|name| self.header().column(name).transpose()).transpose()
    }

    /// Moves to the next row, if there is one.
    pub fn advance(&mut self) -> Result<bool, Error> {
        if !self.table.read(&mut self.cells)? {
            return Ok(false);
        }
        self.count += 1;
        if self.count > MAX_FRAMES {
            return Err(self.error(format!("a capture has at most {MAX_FRAMES} rows")));
        }
        if !self.has_free_text {
            self.cells.check_width(self.table.header())?;
        }
        Ok(true)
    }

    pub fn line(&self) -> u64 {
        self.cells.line()
    }

    pub fn error(&self, problem: String) -> Error {
        self.cells.error(problem)
    }

    /// Empty if there is no such column or cell.
    pub fn bytes(&self, column: Option<usize>) -> &[u8] {
        column.and_then(|column| self.cells.get(column)).unwrap_or_default()
    }

    /// `None` if there is no such column, or the value is missing.
    pub fn number(&mut self, column: Option<usize>) -> Result<Option<f64>, Error> {
        let Some(column) = column else { return Ok(None) };
        let Some(cell) = self.cells.get(column) else {
            return Err(self.error(format!("it ends before {}", self.header().name(column))));
        };
        let text = str::from_utf8(cell).unwrap_or("\u{fffd}");
        match self.decimals.parse(text, &self.cells)? {
            None if !MISSING.iter().any(|missing| missing.eq_ignore_ascii_case(text)) => {
                Err(self.complaint(column, "not a number"))
            }
            number => Ok(number),
        }
    }

    /// As [`number`](Self::number), for a time in milliseconds.
    pub fn millis(&mut self, column: Option<usize>) -> Result<Option<f64>, Error> {
        let millis = self.number(column)?;
        self.check_millis(millis, column)
    }

    pub fn check_millis(
        &self,
        millis: Option<f64>,
        column: Option<usize>,
    ) -> Result<Option<f64>, Error> {
        match millis.zip(column) {
            Some((millis, column)) if !(0.0..=MAX_MILLIS).contains(&millis) => {
                Err(self.complaint(column, &format!("not a time from 0 to {MAX_MILLIS} ms")))
            }
            _ => Ok(millis),
        }
    }

    /// Fails if the numbers were ambiguous.
    pub fn finish(self) -> Result<(), Error> {
        self.decimals.finish()
    }

    fn complaint(&self, column: usize, complaint: &str) -> Error {
        let text = String::from_utf8_lossy(self.bytes(Some(column)));
        self.error(format!("{} is {:?}, which is {complaint}", self.header().name(column), {
            text.chars().take(40).collect::<String>()
        }))
    }
}
