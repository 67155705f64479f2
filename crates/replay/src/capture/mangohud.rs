//! MangoHud's log, whose frame time stands for CPU time.

use std::io::Read;
use std::str;

use vline::log::table::{Header, is_rounded, plain_number};

use super::cells::Rows;
use super::{Capture, CaptureError, Format};

/// `fps` × `frametime` is a thousand if the time is in milliseconds, and this in microseconds.
const MICROSECOND_PRODUCTS: std::ops::Range<f64> = 0.9e6..1.1e6;
/// The two clocks are read at different points of a present.
const TOLERANCE: f64 = 0.15;
const TOLERANCE_MILLIS: f64 = 0.2;

pub fn is_header(header: &Header) -> bool {
    header.has("fps") && header.has("frametime")
}

pub fn read(rows: &mut Rows<impl Read>) -> Result<Capture, CaptureError> {
    let (fps, frametime) = (rows.column(&["fps"])?, rows.column(&["frametime"])?);
    let elapsed = rows.column(&["elapsed"])?;
    let (mut capture, mut spacing) = (Capture::empty(Format::MangoHud), Spacing::default());
    while rows.advance()? {
        let millis = match (rows.number(frametime)?, rows.number(fps).unwrap_or_default()) {
            (Some(time), Some(fps)) if MICROSECOND_PRODUCTS.contains(&(time * fps)) => {
                Some(time / 1e3)
            }
            (time, _) => time,
        };
        capture.add(rows.check_millis(millis, frametime)?, None);
        spacing.observe(exact_nanos(rows.bytes(elapsed)).zip(millis), rows.line());
    }
    match spacing.first_gap {
        Some(line) if spacing.gaps > spacing.matches => Err(CaptureError::Sampled { line }),
        _ => Ok(capture),
    }
}

/// A time that a spreadsheet has rounded says nothing about the rows' spacing.
fn exact_nanos(cell: &[u8]) -> Option<f64> {
    let text = str::from_utf8(cell).ok().filter(|text| !is_rounded(text))?;
    text.parse().ok().or_else(|| plain_number(text)?.parse().ok())
}

/// Whether rows are a frame time apart, as consecutive frames are.
#[derive(Debug, Default)]
struct Spacing {
    /// The last row's `elapsed` in nanoseconds, and its frame time in milliseconds.
    last: Option<(f64, f64)>,
    matches: u64,
    gaps: u64,
    first_gap: Option<u64>,
}

impl Spacing {
    fn observe(&mut self, row: Option<(f64, f64)>, line: u64) {
        let last = std::mem::replace(&mut self.last, row);
        let Some(((before, earlier), (now, later))) = last.zip(row) else { return };
        let step = (now - before) / 1e6;
        let fits = |time: f64| (step - time).abs() <= time * TOLERANCE + TOLERANCE_MILLIS;
        if fits(earlier) || fits(later) {
            self.matches += 1;
        } else {
            self.gaps += 1;
            self.first_gap.get_or_insert(line);
        }
    }
}
