//! A whole log, with what its columns lack worked out from its times.

use std::io::Read;
use std::ops::RangeInclusive;

use anyhow::{Result, bail, ensure};
use encoding_rs_io::DecodeReaderBytes;
use vline::log::Reader;
use vline::{LateCause, Span, Time};

use super::frame::{Frame, Stage};
use super::measure::Percentiles;

/// Nearly a day at 240 Hz, in 2.4 GB.
const MAX_FRAMES: usize = 20_000_000;
const NEEDED: [&str; 6] =
    ["wake_ns", "present_ns", "ready_ns", "deadline_ns", "target_ns", "shown_ns"];
/// Times that differ by less than this share of an interval are of one refresh.
const JITTER: f64 = 0.25;

#[derive(Debug)]
pub struct Recording {
    /// In token order. There is at least one.
    pub frames: Vec<Frame>,
    /// The earliest wake, from which the report counts time.
    pub start: Time,
    pub end: Time,
    /// The median interval.
    pub interval: Span,
    /// The median times of the two stages.
    pub usual_cpu: Span,
    pub usual_gpu: Span,
    /// Whether the interval, the repeats or the causes are worked out.
    pub inferred: bool,
}

impl Recording {
    pub fn read(input: impl Read, tokens: &RangeInclusive<u64>) -> Result<Self> {
        let reader = Reader::new(DecodeReaderBytes::new(input))?;
        if let Some(column) = NEEDED.iter().find(|column| !reader.has_column(column)) {
            bail!("it has no column {column}; use the log as vline wrote it");
        }
        let [lacks_repeats, lacks_causes] =
            ["repeats", "late_cause"].map(|column| !reader.has_column(column));
        let mut frames = read_frames(reader, tokens)?;
        let lacks_intervals = infer_intervals(&mut frames);
        let median = |time: &dyn Fn(&Frame) -> Span| {
            Percentiles::of(frames.iter().map(time)).map_or(Span::ZERO, |times| times.at(50.0))
        };
        let mut recording = Self {
            start: frames.iter().map(|frame| frame.woke).fold(Time::NEVER, Time::min),
            end: frames.iter().map(Frame::end).fold(frames[0].woke, Time::max),
            interval: median(&|frame| frame.interval),
            usual_cpu: median(&|frame| frame.time_in(Stage::Cpu)),
            usual_gpu: median(&|frame| frame.time_in(Stage::Gpu)),
            inferred: lacks_intervals || lacks_repeats || lacks_causes,
            frames,
        };
        recording.follow_screen(lacks_repeats, lacks_causes)?;
        Ok(recording)
    }

    /// Each frame that was shown, with when.
    pub fn shown(&self) -> impl Iterator<Item = (&Frame, Time)> {
        self.frames.iter().filter_map(|frame| Some((frame, frame.shown.get()?)))
    }

    fn follow_screen(&mut self, lacks_repeats: bool, lacks_causes: bool) -> Result<()> {
        let (usual, mut last) = (self.usual_gpu - self.usual_cpu, None);
        for frame in &mut self.frames {
            let Some(shown) = frame.shown.get() else { continue };
            let before = last.replace(shown);
            // Estimated times can put two frames at one refresh, but not their wakes too.
            ensure!(
                before != Some(shown) || shown != frame.woke,
                "frame {} has the same times as the one before it, as when a spreadsheet has \
                 rounded them; use the log as vline wrote it",
                frame.token
            );
            if lacks_repeats && let Some(before) = before {
                frame.repeats = ((shown - before) / frame.interval - 1.0 + JITTER) as u32;
            }
            let jitter = frame.interval.scaled(JITTER);
            // A later release may have a word for the cause that this one does not know.
            let unexplained = lacks_causes || (frame.late.is_none() && frame.repeats > 0);
            if unexplained && shown - frame.target > jitter {
                let taken = before.is_some_and(|before| before > frame.target - jitter);
                let queued = taken && shown - before.unwrap_or(shown) < frame.interval + jitter;
                frame.late = Some(if queued { LateCause::Queued } else { blame(frame, usual) });
            }
        }
        Ok(())
    }
}

fn read_frames(reader: Reader<impl Read>, tokens: &RangeInclusive<u64>) -> Result<Vec<Frame>> {
    let (mut frames, mut last_token) = (Vec::new(), None);
    for row in reader {
        let row = row?;
        let token = row.number("token")?.ok_or_else(|| row.malformed("it has no token".into()))?;
        last_token = last_token.max(Some(token));
        if tokens.contains(&token) {
            ensure!(frames.len() < MAX_FRAMES, "it has over {MAX_FRAMES} frames; use --frames");
            frames.push(Frame::of(token, &row)?);
        }
    }
    match last_token {
        None => bail!("it has no frames; write a log while frames are being presented"),
        Some(last) => ensure!(!frames.is_empty(), "--frames takes none; its last token is {last}"),
    }
    frames.sort_unstable_by_key(|frame| frame.token);
    if let Some(pair) = frames.windows(2).find(|pair| pair[0].token == pair[1].token) {
        bail!("it has two rows for frame {}; use the log of one run", pair[0].token);
    }
    Ok(frames)
}

/// Gives frames that have no interval a short step between targets, since long ones are repeats.
/// Returns whether there were any.
fn infer_intervals(frames: &mut [Frame]) -> bool {
    let lacks = |frame: &Frame| frame.interval <= Span::ZERO;
    if !frames.iter().any(lacks) {
        return false;
    }
    let steps = frames.windows(2).map(|pair| pair[1].target - pair[0].target);
    let steps = Percentiles::of(steps.filter(|&step| step >= Span::from_micros(500)));
    let interval = steps.map_or(Span::from_hz(60.0), |steps| steps.at(10.0));
    frames.iter_mut().filter(|frame| lacks(frame)).for_each(|frame| frame.interval = interval);
    true
}

/// Why a frame whose refresh was free missed it. `usual` is the median GPU less the median CPU time.
fn blame(frame: &Frame, usual: Span) -> LateCause {
    let overrun = -frame.slack().unwrap_or_default();
    let (cpu, gpu) = (frame.time_in(Stage::Cpu), frame.time_in(Stage::Gpu));
    match frame.wake_error() {
        _ if overrun <= Span::ZERO => LateCause::Commit,
        Some(error) if error >= overrun => LateCause::WokeLate,
        _ if gpu > Span::ZERO && gpu - cpu > usual => LateCause::Gpu,
        _ => LateCause::Cpu,
    }
}
