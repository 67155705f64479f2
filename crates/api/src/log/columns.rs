//! What each column holds. Old logs must stay readable, so a column never changes its name or
//! meaning. New ones go before the two lists, the only cells that are ever quoted.

use std::io::{self, Write};

use serde_json::Serializer;
use serde_json::ser::Formatter;

use crate::{EventType, FlipKind, FrameRecord, GivenUp, LateCause, Outcome, Span, Time};

pub(super) const TOKEN: &str = "token";
pub(super) const LATE_CAUSE: &str = "late_cause";
pub(super) const WAITS: &str = "waits";
pub(super) const MARKERS: &str = "markers";

/// Appends a record's cell, or nothing if it does not apply.
type Fill = fn(&FrameRecord, &mut Vec<u8>) -> io::Result<()>;

pub(super) const COLUMNS: &[(&str, Fill)] = &[
    (TOKEN, |r, cell| plain(cell, Some(r.token))),
    ("origin_ns", |r, cell| time(cell, r.origin.map(|origin| origin.due))),
    ("wake_ns", |r, cell| time(cell, Some(r.woke))),
    ("latch_ns", |r, cell| time(cell, r.latched)),
    ("present_ns", |r, cell| time(cell, r.presented)),
    ("ready_ns", |r, cell| time(cell, r.ready)),
    ("deadline_ns", |r, cell| time(cell, Some(r.deadline))),
    ("target_ns", |r, cell| time(cell, Some(r.target))),
    ("shown_ns", |r, cell| time(cell, r.shown().map(|shown| shown.at))),
    ("signal_ns", |r, cell| time(cell, r.origin.map(|origin| origin.signalled))),
    ("commit_ns", |r, cell| time(cell, r.committed)),
    ("interval_ns", |r, cell| span(cell, r.interval)),
    ("period", |r, cell| plain(cell, Some(r.period.get()))),
    ("offset_ns", |r, cell| span(cell, r.offset)),
    ("origin_line", |r, cell| plain(cell, r.origin.map(|origin| origin.line))),
    ("outcome", |r, cell| plain(cell, Some(outcome_name(&r.outcome)))),
    (LATE_CAUSE, |r, cell| plain(cell, r.shown().and_then(|shown| shown.late).map(cause_name))),
    ("repeats", |r, cell| plain(cell, r.shown().map(|shown| shown.repeats))),
    ("estimated", |r, cell| flag(cell, r.shown().map(|shown| shown.estimated))),
    ("torn", |r, cell| flag(cell, r.shown().map(|shown| shown.kind == FlipKind::Torn))),
    ("tear_refused", |r, cell| flag(cell, r.shown().map(|shown| shown.tear_refused))),
    ("scanned_percent", |r, cell| plain(cell, r.shown().map(|shown| shown.scanned_percent))),
    ("input_count", |r, cell| plain(cell, r.input.map(|input| input.count))),
    ("input_oldest_ns", |r, cell| time(cell, r.input.map(|input| input.oldest))),
    ("input_newest_ns", |r, cell| time(cell, r.input.map(|input| input.newest))),
    ("input_mean_ns", |r, cell| time(cell, r.input.map(|input| input.mean))),
    (WAITS, |r, cell| {
        list(cell, r.waits(), |w| (event_name(w.event), w.began.as_nanos(), w.ended.as_nanos()))
    }),
    (MARKERS, |r, cell| list(cell, r.markers(), |marker| (marker.at.as_nanos(), marker.text()))),
];

fn plain(cell: &mut Vec<u8>, value: Option<impl std::fmt::Display>) -> io::Result<()> {
    value.map_or(Ok(()), |value| write!(cell, "{value}"))
}

fn time(cell: &mut Vec<u8>, time: Option<Time>) -> io::Result<()> {
    plain(cell, time.map(Time::as_nanos))
}

fn span(cell: &mut Vec<u8>, span: Span) -> io::Result<()> {
    plain(cell, Some(span.as_nanos()))
}

fn flag(cell: &mut Vec<u8>, flag: Option<bool>) -> io::Result<()> {
    plain(cell, flag.map(u8::from))
}

/// A JSON array. It starts with a bracket and has no line break, so no spreadsheet takes any of it
/// for a formula.
fn list<'a, T, Entry: serde::Serialize>(
    cell: &mut Vec<u8>,
    items: &'a [T],
    entry: impl Fn(&'a T) -> Entry,
) -> io::Result<()> {
    if items.is_empty() {
        return Ok(());
    }
    let mut json = Serializer::with_formatter(cell, NoSemicolons);
    Ok(serde::Serializer::collect_seq(&mut json, items.iter().map(entry))?)
}

/// In much of the world a spreadsheet starts a new cell at a semicolon.
struct NoSemicolons;

impl Formatter for NoSemicolons {
    fn write_string_fragment<W: Write + ?Sized>(
        &mut self,
        out: &mut W,
        text: &str,
    ) -> io::Result<()> {
        text.split_inclusive(';').try_for_each(|piece| match piece.strip_suffix(';') {
            Some(before) => write!(out, "{before}\\u003b"),
            None => out.write_all(piece.as_bytes()),
        })
    }
}

fn outcome_name(outcome: &Outcome) -> &'static str {
    match outcome {
        Outcome::Shown(_) => "shown",
        Outcome::GivenUp(GivenUp::Abandoned) => "abandoned",
        Outcome::GivenUp(GivenUp::Overtaken) => "overtaken",
        Outcome::GivenUp(GivenUp::Blanked) => "blanked",
        Outcome::GivenUp(GivenUp::Suspended) => "suspended",
        Outcome::GivenUp(GivenUp::DisplayLost) => "display_lost",
        Outcome::GivenUp(GivenUp::Rejected) => "rejected",
        Outcome::GivenUp(GivenUp::Discarded) => "discarded",
        Outcome::Unobserved => "unobserved",
        Outcome::GivenUp(_) => "given_up",
    }
}

pub(super) fn cause_name(cause: LateCause) -> &'static str {
    match cause {
        LateCause::WokeLate => "woke_late",
        LateCause::Cpu => "cpu",
        LateCause::Gpu => "gpu",
        LateCause::Commit => "commit",
        LateCause::Queued => "queued",
    }
}

pub(super) fn event_name(event: EventType) -> &'static str {
    match event {
        EventType::Origin => "origin",
        EventType::Vblank => "vblank",
        EventType::Flip => "flip",
        EventType::Latch => "latch",
    }
}
