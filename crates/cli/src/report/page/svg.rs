//! What the charts share: numbers, scales and shapes.

use std::fmt::Write;

use maud::{Markup, Render, html};
use vline::Span;

use crate::report::frame::Stage;

/// The width of a chart that fills the page.
pub const WIDTH: f64 = 1120.0;

/// A coordinate, to a tenth of a pixel.
#[derive(Clone, Copy, Debug)]
pub struct Px(pub f64);

impl Render for Px {
    fn render_to(&self, buffer: &mut String) {
        // Writing to a string cannot fail.
        let _ = write!(buffer, "{}", (self.0 * 10.0).round() / 10.0);
    }
}

/// Maps spans from zero up to `length` onto a range of pixels, and others onto its ends.
#[derive(Clone, Copy, Debug)]
pub struct Scale {
    length: Span,
    from: f64,
    to: f64,
}

impl Scale {
    pub fn new(length: Span, from: f64, to: f64) -> Self {
        Self { length: length.max(Span::from_micros(1)), from, to }
    }

    pub fn at(self, span: Span) -> f64 {
        self.from + (self.to - self.from) * (span / self.length).clamp(0.0, 1.0)
    }

    /// Round spans at least `apart` pixels from each other.
    pub fn ticks(self, apart: f64) -> impl Iterator<Item = Span> {
        let least = self.length.as_secs_f64() * apart / (self.to - self.from).abs();
        let (unit, steps): (f64, &[f64]) = match least {
            ..10.0 => (10_f64.powf(least.log10().floor()), &[1.0, 2.0, 5.0, 10.0]),
            _ => (60_f64.powf(least.log(60.0).floor()), &[1.0, 2.0, 5.0, 10.0, 15.0, 30.0, 60.0]),
        };
        let step = steps.iter().map(|step| step * unit).find(|&step| step >= least);
        let step = Span::from_millis_f64(step.unwrap_or(least) * 1e3);
        (0..=(self.length / step) as i64).map(move |count| step * count)
    }
}

/// A rectangle between two values of each coordinate, with a tip for the pointer.
pub fn block(class: &str, [left, right]: [f64; 2], [top, bottom]: [f64; 2], tip: &str) -> Markup {
    let (width, height) = (Px((right - left).max(0.0)), Px(bottom - top));
    html! {
        rect class=(class) x=(Px(left)) y=(Px(top)) width=(width) height=(height) {
            @if !tip.is_empty() { title { (tip) } }
        }
    }
}

pub fn line(class: &str, [x1, x2]: [f64; 2], [y1, y2]: [f64; 2]) -> Markup {
    html! { line class=(class) x1=(Px(x1)) x2=(Px(x2)) y1=(Px(y1)) y2=(Px(y2)) {} }
}

pub fn label(class: &str, x: f64, y: f64, text: impl Render) -> Markup {
    html! { text class=(class) x=(Px(x)) y=(Px(y)) { (text) } }
}

/// A stage's colour in the style sheet.
pub fn class(stage: Stage) -> &'static str {
    ["cpu", "latch", "gpu", "slack", "commit", "late"][stage as usize]
}

pub fn millis(span: Span) -> String {
    format!("{:.2}", span.as_millis_f64())
}

/// A count, with commas between its thousands.
pub fn grouped(count: u64) -> String {
    match count / 1000 {
        0 => count.to_string(),
        thousands => format!("{},{:03}", grouped(thousands), count % 1000),
    }
}

/// A time since the start, in no more digits than it needs down to a millisecond.
pub fn clock(span: Span) -> String {
    let millis = span.as_millis_f64().round() as i64;
    let (hours, minutes) = (millis / 3_600_000, millis / 60_000 % 60);
    let parts =
        [(hours as f64, "h"), (minutes as f64, "min"), ((millis % 60_000) as f64 / 1e3, "s")];
    let parts = parts.iter().filter(|&&(count, unit)| count != 0.0 || (unit, millis) == ("s", 0));
    Vec::from_iter(parts.map(|(count, unit)| format!("{count} {unit}"))).join(" ")
}

#[cfg(test)]
mod tests {
    use super::{Span, clock, grouped};

    #[test]
    fn times_and_counts_read_as_people_write_them() {
        let times = [0, 1_500, 120_000, 3_603_204].map(|millis| clock(Span::from_millis(millis)));
        assert_eq!(times, ["0 s", "1.5 s", "2 min", "1 h 3.204 s"]);
        assert_eq!([7, 1_000, 8_064_009].map(grouped), ["7", "1,000", "8,064,009"]);
    }
}
