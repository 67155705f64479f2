//! Frames' records.

use std::ffi::c_char;

use vline::{FlipKind, FrameRecord, GivenUp, LateCause, Outcome, Shown, Time};

use crate::boundary::*;
use crate::handles::*;
use crate::schedule::vline_frame_event;
use crate::wait::vline_origin;

/// The most markers in one frame.
pub const VLINE_MAX_MARKERS: usize = 12;
/// Room for a marker's text, which has at most 44 bytes.
pub const VLINE_MARKER_SIZE: usize = 48;
/// How many of a frame's other waits are kept.
pub const VLINE_MAX_RECORDED_WAITS: usize = 8;

/// How a frame ended.
#[repr(C)]
pub enum vline_outcome {
    Shown,
    /// It was presented on an observed output, which does not tell whether it was shown.
    Unobserved,
    Abandoned,
    /// A later frame was presented first.
    Overtaken,
    Blanked,
    Suspended,
    DisplayLost,
    /// The driver refused its commit, or the program's own present failed.
    Rejected,
    /// The compositor replaced it, or the window was hidden.
    Discarded,
}

impl From<Outcome> for vline_outcome {
    fn from(outcome: Outcome) -> Self {
        match outcome {
            Outcome::Shown(_) => Self::Shown,
            Outcome::Unobserved => Self::Unobserved,
            Outcome::GivenUp(GivenUp::Abandoned) => Self::Abandoned,
            Outcome::GivenUp(GivenUp::Overtaken) => Self::Overtaken,
            Outcome::GivenUp(GivenUp::Blanked) => Self::Blanked,
            Outcome::GivenUp(GivenUp::Suspended) => Self::Suspended,
            Outcome::GivenUp(GivenUp::DisplayLost) => Self::DisplayLost,
            Outcome::GivenUp(GivenUp::Rejected) => Self::Rejected,
            Outcome::GivenUp(_) => Self::Discarded,
        }
    }
}

/// Why a frame missed its target.
#[repr(C)]
#[derive(Default)]
pub enum vline_late {
    /// It did not.
    #[default]
    No,
    /// Its origin wait returned late.
    Wake,
    /// The time from the wait to the present was too long.
    Cpu,
    /// The time from the present to the fence was too long.
    Gpu,
    /// It was ready in time, but its commit missed the refresh.
    Commit,
    /// An earlier frame was late and took its refresh.
    Queued,
}

/// How a frame reached the screen.
#[repr(C)]
#[derive(Default)]
pub struct vline_shown {
    /// When its first line was scanned.
    time_ns: i64,
    late: vline_late,
    /// How many intervals showed no new frame just before it.
    repeats: u32,
    /// How much of the screen had been scanned at the flip. 0 unless it tore.
    scanned_percent: f32,
    /// The driver gave no usable time, so it is worked out from the commit.
    is_estimated: bool,
    is_torn: bool,
    /// It should have torn, but the driver could not.
    tear_refused: bool,
}

impl From<&Shown> for vline_shown {
    fn from(shown: &Shown) -> Self {
        Self {
            time_ns: shown.at.as_nanos(),
            late: match shown.late {
                None => vline_late::No,
                Some(LateCause::WokeLate) => vline_late::Wake,
                Some(LateCause::Cpu) => vline_late::Cpu,
                Some(LateCause::Gpu) => vline_late::Gpu,
                Some(LateCause::Commit) => vline_late::Commit,
                Some(LateCause::Queued) => vline_late::Queued,
            },
            repeats: shown.repeats,
            scanned_percent: shown.scanned_percent,
            is_estimated: shown.estimated,
            is_torn: shown.kind == FlipKind::Torn,
            tear_refused: shown.tear_refused,
        }
    }
}

/// The times of the input samples that went into a frame.
#[repr(C)]
#[derive(Default)]
pub struct vline_input_times {
    count: u32,
    oldest_ns: i64,
    newest_ns: i64,
    mean_ns: i64,
}

/// A wait that was made with a frame's token.
#[repr(C)]
#[derive(Default)]
pub struct vline_recorded_wait {
    event: vline_frame_event,
    began_ns: i64,
    ended_ns: i64,
}

/// A moment in a frame that the program named.
#[repr(C)]
pub struct vline_marker {
    time_ns: i64,
    text: [c_char; VLINE_MARKER_SIZE],
}

/// The life of one frame. A time that does not apply is 0.
#[repr(C)]
pub struct vline_record {
    struct_size: usize,
    token: vline_token,
    /// Its number in the pipeline and in the frame log, counted from 1.
    serial: u64,
    outcome: vline_outcome,
    /// The period, interval and origin offset that it started with.
    period: u32,
    interval_ns: i64,
    offset_ns: i64,
    origin: vline_origin,
    /// When the origin wait returned.
    woke_ns: i64,
    /// When the latch wait returned.
    latched_ns: i64,
    presented_ns: i64,
    /// The later of the present and its fences.
    ready_ns: i64,
    committed_ns: i64,
    /// Its deadline and target as first given out.
    deadline_ns: i64,
    target_ns: i64,
    shown: vline_shown,
    input: vline_input_times,
    waits: [vline_recorded_wait; VLINE_MAX_RECORDED_WAITS],
    wait_count: usize,
    markers: [vline_marker; VLINE_MAX_MARKERS],
    marker_count: usize,
}

growable!(vline_record);

impl From<FrameRecord> for vline_record {
    fn from(record: FrameRecord) -> Self {
        let nanos = |time: Option<Time>| time.map_or(0, Time::as_nanos);
        let (waits, markers) = (record.waits(), record.markers());
        Self {
            struct_size: 0,
            token: record.token.into(),
            serial: record.token.serial(),
            outcome: record.outcome.into(),
            period: record.period.get() as u32,
            interval_ns: record.interval.as_nanos(),
            offset_ns: record.offset.as_nanos(),
            origin: record.origin.into(),
            woke_ns: record.woke.as_nanos(),
            latched_ns: nanos(record.latched),
            presented_ns: nanos(record.presented),
            ready_ns: nanos(record.ready),
            committed_ns: nanos(record.committed),
            deadline_ns: record.deadline.as_nanos(),
            target_ns: record.target.as_nanos(),
            shown: record.shown().map_or_else(Default::default, Into::into),
            input: record.input.map_or_else(Default::default, |input| vline_input_times {
                count: input.count,
                oldest_ns: input.oldest.as_nanos(),
                newest_ns: input.newest.as_nanos(),
                mean_ns: input.mean.as_nanos(),
            }),
            waits: std::array::from_fn(|index| {
                waits.get(index).map_or_else(Default::default, |wait| vline_recorded_wait {
                    event: wait.event.into(),
                    began_ns: wait.began.as_nanos(),
                    ended_ns: wait.ended.as_nanos(),
                })
            }),
            wait_count: waits.len().min(VLINE_MAX_RECORDED_WAITS),
            markers: std::array::from_fn(|index| vline_marker {
                time_ns: nanos(markers.get(index).map(|marker| marker.at)),
                text: chars(markers.get(index).map_or("", |marker| marker.text())),
            }),
            marker_count: markers.len(),
        }
    }
}

/// Gives a frame's record, or VLINE_NOT_READY until the frame has been shown or given up. The last
/// 512 frames are kept.
#[unsafe(no_mangle)]
pub extern "C" fn vline_pipeline_get_record(
    pipeline: Option<&vline_pipeline>,
    token: vline_token,
    record: Fill<vline_record>,
) -> vline_result {
    call!(|pipeline, token, record| {
        Ok(record.put_if_ready(pipeline.frame_statistics(token)?.map(Into::into)))
    })
}

/// Gives the record of the next frame to have ended after the cursor, which moves past it, or
/// VLINE_NOT_READY. `skipped`, unless NULL, gets how many the cursor has come too late for in all.
#[unsafe(no_mangle)]
pub extern "C" fn vline_pipeline_next_record(
    pipeline: Option<&vline_pipeline>,
    cursor: Option<&mut vline_cursor>,
    record: Fill<vline_record>,
    skipped: OrNull<Out<u64>>,
) -> vline_result {
    call!(|pipeline, cursor, record, skipped| {
        let next = pipeline.next_record(cursor);
        skipped.put(cursor.skipped());
        Ok(record.put_if_ready(next.map(Into::into)))
    })
}

/// Names this moment in a frame's record, with at most 44 bytes of UTF-8.
#[unsafe(no_mangle)]
pub extern "C" fn vline_pipeline_mark(
    pipeline: Option<&vline_pipeline>,
    token: vline_token,
    text: Text,
) -> vline_result {
    call!(|pipeline, token, text| Ok(pipeline.mark(token, text)?))
}

/// Notes that input which was sampled at this time went into a frame.
#[unsafe(no_mangle)]
pub extern "C" fn vline_pipeline_add_input(
    pipeline: Option<&vline_pipeline>,
    token: vline_token,
    sampled_ns: i64,
) -> vline_result {
    call!(|pipeline, token| Ok(pipeline.add_input(token, Time::from_nanos(sampled_ns))?))
}

/// Makes a cursor that stands before the first frame.
#[unsafe(no_mangle)]
pub extern "C" fn vline_cursor_create(cursor: New<vline_cursor>) -> vline_result {
    call!(|cursor| {
        cursor.put(vline_cursor::default());
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn vline_cursor_destroy(cursor: Option<Box<vline_cursor>>) {
    destroy(cursor);
}
