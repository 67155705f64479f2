//! Parsers for the options that are quantities.

use std::ops::RangeInclusive;

use vline::{MissBudget, Period, Placement, Span};

const YEAR_IN_SECONDS: f64 = 365.0 * 86_400.0;

/// A rate that a mode and an interval can both have.
pub fn hertz(text: &str) -> Result<f64, String> {
    number(text, 1.0..=1000.0, "hertz")
}

/// `auto`, or an offset into the period, which is at most seven intervals of a second.
pub fn offset(text: &str) -> Result<Placement, String> {
    if text == "auto" {
        return Ok(Placement::Auto);
    }
    let micros = number(text, 0.0..=7e6, "microseconds").map_err(|remedy| remedy + ", or auto")?;
    Ok(Placement::Offset(Span::from_millis_f64(micros / 1e3)))
}

/// A share of intervals, with or without its sign.
pub fn miss_budget(text: &str) -> Result<MissBudget, String> {
    let range = MissBudget::MIN_PERCENT..=MissBudget::MAX_PERCENT;
    let percent = number(text.trim_end_matches(['%', ' ']), range, "per cent")?;
    MissBudget::from_percent(percent).map_err(|error| error.to_string())
}

/// The length of a frame's work.
pub fn work_millis(text: &str) -> Result<Span, String> {
    number(text, 0.0..=7e3, "milliseconds").map(Span::from_millis_f64)
}

/// The length of a run.
pub fn run_seconds(text: &str) -> Result<Span, String> {
    number(text, 0.001..=YEAR_IN_SECONDS, "seconds").map(|secs| Span::from_millis_f64(secs * 1e3))
}

/// A number of frames.
pub fn frames(text: &str) -> Result<u64, String> {
    let count = text.parse().ok().filter(|&count| count > 0);
    count.ok_or_else(|| format!("use a whole number of frames from 1 to {}", u64::MAX))
}

/// A number of intervals.
pub fn period(text: &str) -> Result<Period, String> {
    let period = text.parse().ok().and_then(|intervals| Period::new(intervals).ok());
    period.ok_or_else(|| format!("use a whole number of intervals from 1 to {}", Period::MAX.get()))
}

fn number(text: &str, range: RangeInclusive<f64>, unit: &str) -> Result<f64, String> {
    let number = text.parse().ok().filter(|number| range.contains(number));
    number
        .ok_or_else(|| format!("use a number of {unit} from {} to {}", range.start(), range.end()))
}
