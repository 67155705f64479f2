//! The Trace Event format, which Perfetto opens.
//!
//! Slices on one track must nest, and frames overlap when the period is above 1. So each kind of
//! slice has as many tracks as it needs for none to overlap.

use std::io::{self, Write};

use serde::Serialize;
use vline::{Span, Time};

use super::frame::{Frame, Stage, Trouble};
use super::lanes::{Lanes, MAX_LANES};
use super::recording::Recording;

const PROCESS: u32 = 1;
/// The kinds of track, in order. The stages come last.
const SCREEN: usize = 0;
const FRAMES: usize = 1;
const MARKERS: usize = 2;
const STAGES: usize = 3;

#[derive(Debug, Serialize)]
struct Event<'a, A> {
    name: &'a str,
    ph: char,
    pid: u32,
    tid: usize,
    /// Microseconds from the first wake, which keeps every nanosecond in a double.
    ts: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    dur: Option<f64>,
    args: A,
}

#[derive(Debug, Serialize)]
struct Token {
    token: u64,
}

#[derive(Debug, Serialize)]
struct Details<'a> {
    token: u64,
    repeats: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    trouble: Option<&'a str>,
}

#[derive(Debug, Serialize)]
struct Millis {
    ms: f64,
}

struct Trace<W> {
    out: W,
    start: Time,
    lanes: [Lanes; STAGES + Stage::ALL.len()],
}

pub fn write(recording: &Recording, mut out: impl Write) -> io::Result<()> {
    let start = recording.start;
    write!(
        out,
        r#"{{"displayTimeUnit":"ms","otherData":{{"start_ns":"{}"}},"traceEvents":[
{{"name":"process_name","ph":"M","pid":{PROCESS},"args":{{"name":"vline"}}}}"#,
        start.as_nanos()
    )?;
    let mut trace = Trace { out, start, lanes: Default::default() };
    recording.frames.iter().try_for_each(|frame| trace.frame(frame))?;
    let mut shown = recording.shown().peekable();
    while let Some((frame, at)) = shown.next() {
        let until = shown.peek().map_or(at + frame.interval, |&(_, next)| next);
        trace.slice(SCREEN, &frame.token.to_string(), at, until, Token { token: frame.token })?;
    }
    trace.name_tracks()?;
    trace.out.write_all(b"\n]}\n")
}

impl<W: Write> Trace<W> {
    fn frame(&mut self, frame: &Frame) -> io::Result<()> {
        let Frame { token, repeats, .. } = *frame;
        let trouble = frame.trouble().map(Trouble::name);
        let details = Details { token, repeats, trouble };
        self.slice(FRAMES, trouble.unwrap_or("Frame"), frame.woke, frame.end(), details)?;
        for (stage, from, to) in frame.stages().filter(|&(stage, ..)| stage != Stage::Commit) {
            self.slice(STAGES + stage as usize, stage.name(), from, to, Token { token })?;
        }
        for (at, text) in frame.markers() {
            self.slice(MARKERS, text, *at, *at, Token { token })?;
        }
        let Some(latency) = frame.latency() else { return Ok(()) };
        self.event("Latency", 'C', 0, frame.end(), None, Millis { ms: latency.as_millis_f64() })
    }

    /// One of no length is an instant.
    fn slice(
        &mut self,
        kind: usize,
        name: &str,
        from: Time,
        to: Time,
        args: impl Serialize,
    ) -> io::Result<()> {
        let length = Some(to - from).filter(|&length| length > Span::ZERO);
        let lane = match kind {
            MARKERS => self.lanes[kind].take(self.start, self.start),
            _ => self.lanes[kind].take(from, to),
        };
        let phase = if length.is_some() { 'X' } else { 'i' };
        self.event(name, phase, track(kind, lane), from, length, args)
    }

    fn name_tracks(&mut self) -> io::Result<()> {
        let names =
            ["On screen", "Frames", "Markers"].into_iter().chain(Stage::ALL.map(Stage::name));
        for (kind, name) in names.enumerate() {
            for track in (0..self.lanes[kind].count()).map(|lane| track(kind, lane)) {
                let args = serde_json::json!({ "name": name });
                self.event("thread_name", 'M', track, self.start, None, args)?;
                let args = serde_json::json!({ "sort_index": track });
                self.event("thread_sort_index", 'M', track, self.start, None, args)?;
            }
        }
        Ok(())
    }

    fn event(
        &mut self,
        name: &str,
        ph: char,
        tid: usize,
        at: Time,
        length: Option<Span>,
        args: impl Serialize,
    ) -> io::Result<()> {
        let (ts, dur) = ((at - self.start).as_micros_f64(), length.map(Span::as_micros_f64));
        self.out.write_all(b",\n")?;
        let event = Event { name, ph, pid: PROCESS, tid, ts, dur, args };
        Ok(serde_json::to_writer(&mut self.out, &event)?)
    }
}

fn track(kind: usize, lane: usize) -> usize {
    (kind + 1) * MAX_LANES + lane
}
