//! Numbers as spreadsheets spell them: with a decimal comma, in groups, or with an exponent.

use super::{Cells, Error, Header};

/// These part groups of digits, and never the fraction.
const SPACERS: [char; 6] = [' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'];
const MARKS: [char; 2] = ['.', ','];
/// A spreadsheet keeps no more digits than this.
const SPREADSHEET_DIGITS: usize = 15;

/// Reads the fractional numbers of one table, which all have the same decimal mark.
#[derive(Debug)]
pub struct Decimals {
    /// The mark that goes with the table's delimiter, which needs no proof.
    expected: char,
    /// The mark in use, and the line on which it was first seen.
    mark: Option<(char, u64)>,
    /// The first number that may have had groups instead, while none has shown otherwise.
    doubt: Option<(u64, String)>,
    /// How many numbers had no mark, and how many had one.
    counts: [u64; 2],
}

impl Decimals {
    /// For the table under this header.
    pub fn new(header: &Header) -> Self {
        Self {
            expected: if header.delimiter == b';' { ',' } else { '.' },
            mark: None,
            doubt: None,
            counts: [0; 2],
        }
    }

    /// The finite number that a cell of `row` spells, if it is one.
    pub fn parse(&mut self, text: &str, row: &Cells) -> Result<Option<f64>, Error> {
        let mark = text.bytes().map(char::from).rfind(|c| matches!(c, '.' | ','));
        let number = match mark {
            Some(',') => text.replacen(',', ".", 1).parse().ok(),
            _ => text.parse().ok(),
        };
        let number = number.or_else(|| plain_number(text)?.parse().ok());
        let number = number.filter(|number: &f64| number.is_finite());
        self.counts[usize::from(mark.is_some())] += u64::from(number.is_some());
        if let (Some(mark), Some(_)) = (mark, number) {
            self.observe(mark, text, row)?;
        }
        Ok(number)
    }

    fn observe(&mut self, mark: char, text: &str, row: &Cells) -> Result<(), Error> {
        match self.mark {
            None => {
                self.mark = Some((mark, row.line));
                self.doubt = (mark != self.expected).then(|| (row.line, text.into()));
            }
            Some((usual, line)) if usual != mark => {
                return Err(row.error(format!(
                    "{text:?} is ambiguous, since the decimal mark on line {line} is {usual:?}"
                )));
            }
            Some(_) => {}
        }
        self.doubt.take_if(|_| !is_grouped(text, mark));
        Ok(())
    }

    /// Fails if a few numbers among whole ones had marks that could all have parted thousands.
    pub fn finish(self) -> Result<(), Error> {
        let [whole, marked] = self.counts;
        self.doubt.filter(|_| whole > 2 * marked).map_or(Ok(()), |(line, text)| {
            let problem = format!("{text:?} is ambiguous, since its mark may part thousands");
            Err(Error::Line(line, problem))
        })
    }
}

/// Whether it is a whole number with `mark` between its thousands.
fn is_grouped(text: &str, mark: char) -> bool {
    let mut groups = text.trim_start_matches(['-', '+']).split(mark);
    let digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
    let leads = |group: &str| (1..=3).contains(&group.len()) && !group.starts_with('0');
    groups.next().is_some_and(|first| leads(first) && digits(first))
        && groups.all(|group| group.len() == 3 && digits(group))
}

/// A number without groups, and with a decimal point only if it has a fraction. A mark that could
/// part thousands is taken to.
pub fn plain_number(text: &str) -> Option<String> {
    let ungrouped = |whole: &str| {
        let mark = MARKS.into_iter().chain(SPACERS).find(|&mark| is_grouped(whole, mark));
        mark.map(|mark| whole.replace(mark, ""))
    };
    if let Some(whole) = ungrouped(text) {
        return Some(whole);
    }
    let (whole, fraction) = text.rsplit_once(MARKS).unwrap_or((text, ""));
    let whole = ungrouped(whole).unwrap_or_else(|| whole.into());
    let number: f64 = format!("{whole}.{fraction}").parse().or_else(|_| text.parse()).ok()?;
    let is_whole = fraction.bytes().all(|byte| byte == b'0') && !whole.contains(['e', 'E']);
    Some(if is_whole { whole } else { number.to_string() })
}

/// Whether it has an exponent in place of some of its whole digits, as in `1.23457E+14`.
pub fn is_rounded(text: &str) -> bool {
    text.split_once(['e', 'E']).is_some_and(|(digits, exponent)| {
        let digits = digits.bytes().filter(u8::is_ascii_digit).count();
        digits < SPREADSHEET_DIGITS && exponent.parse().is_ok_and(|power: usize| power >= digits)
    })
}
