//! The frames that did most harm, and why.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use maud::{Markup, html};
use vline::{LateCause, Span};

use super::svg::{clock, grouped, millis};
use super::timeline;
use crate::report::frame::{Frame, Stage, Trouble};
use crate::report::recording::Recording;

const LISTED: usize = 15;
/// If no frame had any trouble.
const LISTED_ON_TIME: usize = 3;
const UNFOLDED: usize = 2;
/// How many frames are drawn on each side of one.
const NEIGHBOURS: usize = 4;

/// The places of the worst frames: by repeats, then late or lost before the rest, then by latency.
pub fn choose(frames: &[Frame]) -> Vec<usize> {
    let mut worst = BinaryHeap::new();
    for (place, frame) in frames.iter().enumerate() {
        // A frame that only queued is a consequence of the one before it.
        let is_cause = frame.trouble().is_some_and(|it| it != Trouble::Late(LateCause::Queued));
        let harm = (frame.repeats, is_cause, frame.trouble().is_some(), frame.latency());
        worst.push(Reverse((harm, Reverse(place))));
        if worst.len() > LISTED {
            worst.pop();
        }
    }
    let places = worst.into_sorted_vec().into_iter().map(|Reverse((_, Reverse(place)))| place);
    let mut places = Vec::from_iter(places);
    let troubled = places.partition_point(|&place| frames[place].trouble().is_some());
    places.truncate(if troubled > 0 { troubled } else { LISTED_ON_TIME });
    places
}

pub fn list(recording: &Recording, worst: &[usize]) -> Markup {
    let frames = &recording.frames;
    let mut counts = BTreeMap::new();
    for trouble in frames.iter().filter_map(Frame::trouble) {
        *counts.entry(trouble.name()).or_insert(0_u64) += 1;
    }
    html! {
        ul.key {
            @if counts.is_empty() { li { "Every frame was on time. These had the longest latency." } }
            @for (name, count) in counts { li { (name) " " b { (grouped(count)) } } }
        }
        div.columns.heading {
            @for name in ["Frame", "At", "Latency", "Repeats", "Cause"] { span { (name) } }
        }
        @for (rank, &place) in worst.iter().enumerate() {
            @let frame = &frames[place];
            @let near = place.saturating_sub(NEIGHBOURS)..frames.len().min(place + NEIGHBOURS + 1);
            details open[rank < UNFOLDED] {
                summary.columns {
                    span { (frame.token) }
                    span { (clock(frame.woke - recording.start)) }
                    span { @if let Some(latency) = frame.latency() { (millis(latency)) " ms" } }
                    span { (frame.repeats) }
                    span {
                        b.warning[frame.trouble().is_some()] { (frame.trouble().map_or("On time", Trouble::name)) }
                        " " (evidence(recording, frame))
                        @for (_, text) in frame.markers() { " " code.text { (text) } }
                    }
                }
                // A link to what is inside a folded element unfolds it.
                div.strip id={ "frame-" (frame.token) } { (timeline::around(recording, &frames[near], frame.token)) }
            }
        }
    }
}

fn evidence(recording: &Recording, frame: &Frame) -> String {
    let slack = frame.slack().unwrap_or_default();
    let missed = format!("ready {} ms past the deadline", millis(-slack));
    let spare = format!("ready {} ms before the deadline", millis(slack));
    let took = |stage, usual: Span| {
        format!("{} ms, usually {}; {missed}", millis(frame.time_in(stage)), millis(usual))
    };
    match frame.trouble() {
        Some(Trouble::Late(LateCause::Cpu)) => took(Stage::Cpu, recording.usual_cpu),
        Some(Trouble::Late(LateCause::Gpu)) => took(Stage::Gpu, recording.usual_gpu),
        Some(Trouble::Late(LateCause::WokeLate)) => {
            format!("by {} ms; {missed}", millis(frame.wake_error().unwrap_or_default()))
        }
        Some(Trouble::Late(LateCause::Commit)) => "ready in time for its refresh".into(),
        Some(Trouble::Late(LateCause::Queued)) => "a late frame took its refresh".into(),
        Some(Trouble::AfterGap) => "on time, but the targets before its own had no frame".into(),
        Some(Trouble::NotShown(outcome)) => outcome.unwrap_or_default().replace('_', " "),
        None if slack < Span::ZERO => missed,
        None => spare,
    }
}
