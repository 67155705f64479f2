//! Frames on a time axis, against the vblanks and what was on screen.

use maud::{Markup, html};
use vline::{Span, Time};

use super::svg::{Px, Scale, WIDTH, block, class, clock, label, line, millis};
use crate::report::frame::Frame;
use crate::report::lanes::Lanes;
use crate::report::recording::Recording;

const INTERVAL_WIDTH: f64 = 110.0;
const MOST_WIDTH: f64 = 40_000.0;
const MARGIN: f64 = 8.0;
const TOP: f64 = 20.0;
const LANE: f64 = 24.0;
const BAR: f64 = 16.0;
/// Vblanks closer together than this are not drawn.
const LEAST_GAP: f64 = 6.0;
const DIGIT_WIDTH: f64 = 7.5;
const LABEL_WIDTH: f64 = 44.0;

/// As wide as it takes for each frame to be legible.
pub fn scrolling(recording: &Recording, frames: &[Frame]) -> Markup {
    let (from, to) = extent(frames);
    let width =
        ((to - from) / recording.interval * INTERVAL_WIDTH).clamp(WIDTH, MOST_WIDTH).round();
    draw(recording, frames, width, None)
}

/// As wide as the page, with one frame singled out.
pub fn around(recording: &Recording, frames: &[Frame], token: u64) -> Markup {
    draw(recording, frames, WIDTH, Some(token))
}

fn extent(frames: &[Frame]) -> (Time, Time) {
    let from = frames.iter().map(|frame| frame.woke).fold(Time::NEVER, Time::min);
    (from, frames.iter().map(|frame| frame.end() + frame.interval / 2).fold(from, Time::max))
}

#[derive(Clone, Copy)]
struct Axis {
    from: Time,
    scale: Scale,
}

impl Axis {
    fn x(self, time: Time) -> f64 {
        self.scale.at(time - self.from)
    }
}

fn draw(recording: &Recording, frames: &[Frame], width: f64, singled: Option<u64>) -> Markup {
    let (from, to) = extent(frames);
    let axis = Axis { from, scale: Scale::new(to - from, MARGIN, width - MARGIN) };
    let mut lanes = Lanes::at_least(3);
    let places = Vec::from_iter(frames.iter().map(|frame| lanes.take(frame.woke, frame.end())));
    let screen_top = TOP + LANE * lanes.count() as f64 + 4.0;
    let height = screen_top + BAR + 6.0;
    html! {
        svg.chart[singled.is_some()] width=(width) height=(height) viewBox={ "0 0 " (width) " " (height) }
            role="img" aria-label="Timeline" {
            (screen(recording.start, frames, axis, screen_top, to))
            @for (frame, lane) in frames.iter().zip(places) {
                g.faded[singled.is_some_and(|token| token != frame.token)] {
                    (bar(frame, axis, TOP + 4.0 + LANE * lane as f64))
                }
            }
        }
    }
}

fn bar(frame: &Frame, axis: Axis, top: f64) -> Markup {
    let (left, bottom) = (axis.x(frame.woke), top + BAR);
    let stages = frame
        .stages()
        .map(|(stage, from, to)| format!("\n{} {} ms", stage.name(), millis(to - from)));
    let fits = axis.x(frame.end()) - left >= 4.0;
    html! {
        title {
            "Frame " (frame.token)
            @if let Some(trouble) = frame.trouble() { ": " (trouble.name()) }
            @for stage in stages { (stage) }
        }
        @if let Some(origin) = frame.origin.get().filter(|&origin| axis.x(origin) < left - 0.5) {
            (line("overslept", [axis.x(origin), left], [top + BAR / 2.0; 2]))
        }
        @for (stage, from, to) in frame.stages() {
            (block(class(stage), [axis.x(from), axis.x(to)], [top, bottom], ""))
        }
        @if frame.shown.get().is_none() {
            (label("start warning", axis.x(frame.end()) + 2.0, bottom - 4.0, "×"))
        } @else if fits {
            (line("deadline", [axis.x(frame.deadline); 2], [top - 3.0, bottom + 3.0]))
        }
        @for (at, text) in frame.markers() {
            path.marker d={ "M" (Px(axis.x(*at))) " " (Px(top + 4.0)) "l-4 -7h8z" } { title { (text) } }
        }
    }
}

/// The vblanks, and a lane that shows each frame until the next, in red where it is repeated.
fn screen(start: Time, frames: &[Frame], axis: Axis, top: f64, end: Time) -> Markup {
    let shown = Vec::from_iter(frames.iter().filter_map(|frame| Some((frame, frame.shown.get()?))));
    let (rows, mut labelled) = ([top, top + BAR], f64::MIN);
    let vblank = |time| line("vblank", [axis.x(time); 2], [TOP - 4.0, top + BAR]);
    html! {
        @for (index, &(frame, at)) in shown.iter().enumerate() {
            @let (repeats, until) = shown.get(index + 1).map_or((0, end), |&(next, at)| (next.repeats, at));
            @let (left, right) = (axis.x(at), axis.x(until));
            @let repeated = if repeats > 0 { (at + frame.interval).min(until) } else { until };
            (block("track", [left, axis.x(repeated) - 1.0], rows, &format!("Frame {} is on screen", frame.token)))
            @let name = format!("#{}", frame.token);
            @if axis.x(repeated) - left >= DIGIT_WIDTH * (name.len() + 1) as f64 {
                (label("start", left + 5.0, top + BAR - 4.0, name))
            }
            @if repeats > 0 {
                (block("late", [axis.x(repeated), right - 1.0], rows, &format!("Repeats: {repeats}")))
                @if right - axis.x(repeated) >= 2.0 * LABEL_WIDTH {
                    (label("start inverse", axis.x(repeated) + 5.0, top + BAR - 4.0, format!("repeated ×{repeats}")))
                }
            }
            @if right - left >= LEAST_GAP * (f64::from(repeats) + 1.0) {
                @for time in evenly(at, until, repeats) { (vblank(time)) }
            }
            @if left - labelled >= 2.4 * LABEL_WIDTH && left < axis.x(end) - LABEL_WIDTH {
                (label("middle", left, TOP - 8.0, clock(at - start)))
                @let () = labelled = left;
            }
        }
    }
}

/// `from`, and `between` more times before `to`.
fn evenly(from: Time, to: Time, between: u32) -> impl Iterator<Item = Time> {
    let step: Span = (to - from) / (i64::from(between) + 1);
    (0..=between).map(move |count| from + step * i64::from(count))
}
