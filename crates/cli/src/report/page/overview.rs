//! The whole run in one chart: a column for each frame, or for each run of frames.

use maud::{Markup, html};
use vline::Span;

use super::spread::Spread;
use super::svg::{Px, Scale, WIDTH, block, class, clock, grouped, label, line, millis};
use crate::report::frame::{Frame, Stage};
use crate::report::measure::Percentiles;
use crate::report::recording::Recording;

const MOST_COLUMNS: usize = 520;
const LEFT: f64 = 56.0;
const RIGHT: f64 = WIDTH - 8.0;
const TOP: f64 = 22.0;
const BOTTOM: f64 = 200.0;
/// The strip under the chart that shows repeats.
const REPEATS: [f64; 2] = [BOTTOM + 7.0, BOTTOM + 21.0];
const HEIGHT: f64 = BOTTOM + 42.0;

/// The mean time in each of [`Stage::ALL`], over the frames that were shown.
pub fn stage_means(frames: &[Frame]) -> [Span; Stage::ALL.len()] {
    let (mut sums, mut count) = ([Span::ZERO; Stage::ALL.len()], 0);
    for frame in frames.iter().filter(|frame| frame.shown.get().is_some()) {
        frame.stages().for_each(|(stage, from, to)| sums[stage as usize] += to - from);
        count += 1;
    }
    sums.map(|sum| sum / count.max(1))
}

struct Column<'a> {
    frames: &'a [Frame],
    sides: [f64; 2],
    means: [Span; Stage::ALL.len()],
    longest: Span,
    repeats: u64,
}

impl Column<'_> {
    fn tip(&self) -> String {
        let (first, last) = (self.frames[0].token, self.frames[self.frames.len() - 1].token);
        let (mean, longest) = (millis(self.means.into_iter().sum()), millis(self.longest));
        let repeats = self.repeats;
        if first == last {
            format!("Frame {first}: latency {mean} ms, repeats {repeats}")
        } else {
            format!(
                "Frames {first}-{last}: latency {mean} ms, at most {longest}, repeats {repeats}"
            )
        }
    }
}

/// `worst` holds places in the recording's frames, which get links to their details.
pub fn chart(recording: &Recording, spread: &Spread, worst: &[usize]) -> Markup {
    let Recording { frames, start, end, .. } = recording;
    let across = Scale::new(*end - *start, LEFT, RIGHT);
    let x = |place: usize| frames.get(place).map_or(RIGHT, |frame| across.at(frame.woke - *start));
    let each = frames.len().div_ceil(MOST_COLUMNS);
    let column = |(index, frames)| Column {
        frames,
        sides: [x(index * each), x((index + 1) * each)],
        means: stage_means(frames),
        longest: frames.iter().filter_map(Frame::latency).max().unwrap_or_default(),
        repeats: frames.iter().map(|frame| u64::from(frame.repeats)).sum(),
    };
    let columns = Vec::from_iter(frames.chunks(each).enumerate().map(column));
    // One long hitch would flatten everything else, so it is cut off.
    let usual = spread.latency.as_ref().map_or(Span::ZERO, |latency| latency.at(99.0));
    let peaks = Percentiles::of(columns.iter().map(|column| column.longest));
    let highest = peaks.map(|peaks| peaks.at(100.0).min(usual.max(peaks.at(50.0)) * 2));
    let up = Scale::new(highest.unwrap_or_default().scaled(1.04), BOTTOM, TOP);
    let most_repeats = columns.iter().map(|column| column.repeats).fold(1, u64::max) as f64;
    let outline = |height: &dyn Fn(&Column) -> Span| {
        html! {
            "M" (Px(LEFT)) " " (Px(BOTTOM))
            @for column in &columns { "V" (Px(up.at(height(column)))) "H" (Px(column.sides[1])) }
            "V" (Px(BOTTOM))
        }
    };
    html! {
        svg.chart viewBox={ "0 0 " (WIDTH) " " (HEIGHT) } role="img" aria-label="Latency through the run" {
            @for tick in up.ticks(32.0) {
                (line("grid", [LEFT, RIGHT], [up.at(tick); 2]))
                (label("end", LEFT - 6.0, up.at(tick) + 4.0, format!("{} ms", tick.as_millis_f64())))
            }
            @if each > 1 { path.longest d=(outline(&|column| column.longest)) {} }
            @for stage in Stage::ALL.into_iter().rev() {
                @let top = |column: &Column| column.means[..=stage as usize].iter().copied().sum();
                path class=(class(stage)) d=(outline(&top)) {}
            }
            (label("end", LEFT - 6.0, REPEATS[1] - 3.0, "repeats"))
            (block("track", [LEFT, RIGHT], REPEATS, ""))
            @for column in &columns {
                @let [left, right] = column.sides;
                @if column.repeats > 0 {
                    @let height = 2.0 + 12.0 * column.repeats as f64 / most_repeats;
                    @let sides = [left, right.max(left + 2.0)];
                    (block("late", sides, [REPEATS[1] - height, REPEATS[1]], ""))
                }
                (block("hover", column.sides, [TOP, REPEATS[1]], &column.tip()))
            }
            @for tick in across.ticks(90.0).filter(|&tick| across.at(tick) < RIGHT - 24.0) {
                (label("middle", across.at(tick), HEIGHT - 6.0, clock(tick)))
            }
            @for &place in worst {
                @let Frame { token, .. } = frames[place];
                a href={ "#frame-" (token) } {
                    path.flag d={ "M" (Px(x(place))) " 17l-5 -10h10z" } { title { "Frame " (token) } }
                }
            }
        }
        p.note {
            @if each > 1 {
                "Each column is the mean of " (grouped(each as u64)) " frames, and the grey one behind it their longest latency. "
            } @else { "Each column is a frame's latency. " }
            "The arrows lead to the worst frames."
        }
    }
}
