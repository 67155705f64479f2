//! The HTML page. It has no script, and its size does not grow with the length of the log.

mod overview;
mod spread;
mod svg;
mod timeline;
mod worst;

use std::collections::BTreeMap;

use maud::{DOCTYPE, Markup, PreEscaped, html};
use vline::Span;

use self::spread::Spread;
use self::svg::{class, grouped, millis};
use super::frame::Stage;
use super::recording::Recording;

/// The timeline has this many frames, and `--frames` chooses which.
const TIMELINE_FRAMES: usize = 300;
const MOST_MARKER_TEXTS: usize = 200;

pub fn page(name: &str, recording: &Recording) -> Markup {
    let Recording { frames, start, end, interval, inferred, .. } = recording;
    let spread = Spread::of(frames);
    let worst = worst::choose(frames);
    let drawn = &frames[..frames.len().min(TIMELINE_FRAMES)];
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "vline report: " (name) }
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body {
                header {
                    h1 { span { "vline" } " " (name) }
                    p {
                        "Frames " (frames[0].token) " to " (frames[frames.len() - 1].token) " · "
                        (svg::clock(*end - *start)) " at " (format!("{:.2}", interval.as_hz())) " Hz"
                        @if *inferred { " · the rate, repeats and causes are worked out from the times" }
                    }
                }
                (headline(recording, &spread))
                section {
                    h2 { "Where the time went" }
                    (mean_frame(recording))
                    (overview::chart(recording, &spread, &worst))
                }
                section {
                    h2 { "Timeline" }
                    p.note {
                        "Each bar is a frame from wake to screen, and its tick is the deadline. The \
                         upright lines are the vblanks at which a frame was due. Scroll sideways for more."
                        @if drawn.len() < frames.len() {
                            " These are the first " (TIMELINE_FRAMES) " frames; choose others with "
                            code { "--frames" } "."
                        }
                    }
                    div.scroll { (timeline::scrolling(recording, drawn)) }
                }
                section { h2 { "Percentiles" } div.beside { (spread.table()) (spread.histogram()) } }
                section { h2 { "Worst frames" } (worst::list(recording, &worst)) }
                (markers(recording))
            }
        }
    }
}

fn headline(recording: &Recording, spread: &Spread) -> Markup {
    let shown = recording.shown().count() as u64;
    let repeats: u64 = recording.frames.iter().map(|frame| u64::from(frame.repeats)).sum();
    let late = recording.frames.iter().filter(|frame| frame.late.is_some()).count();
    let tile = |name: &str, value: String, unit: &str, note: String| {
        html! { div.tile { h3 { (name) } p.value { (value) small { " " (unit) } } p.note { (note) } } }
    };
    let times = [
        ("Latency", &spread.latency, 99.0),
        ("Input age", &spread.input_age, 99.0),
        ("Input to screen", &spread.input_to_screen, 99.0),
        ("Slack", &spread.slack, 1.0),
    ];
    let percent = 100.0 * repeats as f64 / (shown + repeats).max(1) as f64;
    let not_shown = recording.frames.len() as u64 - shown;
    html! {
        div.tiles {
            @for (name, spans, tail) in times {
                @if let Some(spans) = spans {
                    @let note = format!("median; p{tail} is {} ms", millis(spans.at(tail)));
                    (tile(name, millis(spans.at(50.0)), "ms", note))
                }
            }
            (tile("Repeats", format!("{percent:.2}"), "%", format!("{} of {} intervals", grouped(repeats), grouped(shown + repeats))))
            (tile("Late frames", grouped(late as u64), "", format!("{} shown, {} not shown", grouped(shown), grouped(not_shown))))
        }
    }
}

/// The mean time in each stage as one bar, which is also the key to the colours.
fn mean_frame(recording: &Recording) -> Markup {
    let means = overview::stage_means(&recording.frames);
    let stages = || Stage::ALL.into_iter().zip(means).filter(|&(_, mean)| mean > Span::ZERO);
    html! {
        div.bar {
            @for (stage, mean) in stages() {
                div class=(class(stage)) style={ "flex:" (mean.as_nanos()) } {}
            }
        }
        ul.key {
            li.dim { "The mean frame" }
            @for (stage, mean) in stages() {
                li title=(meaning(stage)) {
                    i class=(class(stage)) {} (stage.name()) " " b { (millis(mean)) " ms" }
                }
            }
        }
    }
}

fn meaning(stage: Stage) -> &'static str {
    match stage {
        Stage::Cpu => "From wake to present, less any wait for the latch",
        Stage::LatchWait => "Waiting for the latch",
        Stage::Gpu => "From present to ready, with any wait behind the frame before",
        Stage::Slack => "From ready to the deadline. A later origin saves this",
        Stage::Commit => "From the deadline to the first line on screen",
        Stage::Late => "Waiting for a later refresh than the target",
    }
}

/// Each text that frames were marked with, how often, and in which frame first.
fn markers(recording: &Recording) -> Markup {
    let (mut texts, mut others) = (BTreeMap::new(), 0_u64);
    for frame in &recording.frames {
        for (at, text) in frame.markers() {
            if texts.len() == MOST_MARKER_TEXTS && !texts.contains_key(text) {
                others += 1;
                continue;
            }
            let (count, offsets, _) = texts.entry(text).or_insert((0, Span::ZERO, frame.token));
            *count += 1;
            *offsets += *at - frame.woke;
        }
    }
    html! {
        @if !texts.is_empty() {
            section {
                h2 { "Markers" }
                table {
                    tr { th { "Text" } th { "Count" } th { "Mean ms after wake" } th { "First frame" } }
                    @for (text, (count, offsets, first)) in texts {
                        tr { td.text { (text) } td { (count) } td { (millis(offsets / count)) } td { (first) } }
                    }
                }
                @if others > 0 { p.note { (others) " more have other texts. A trace has them all." } }
            }
        }
    }
}
