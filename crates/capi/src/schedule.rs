//! Setting the interval and scheduling frame events.

use arrayvec::ArrayVec;
use strum::VariantArray;
use vline::{EventType, FittedInterval, Interval, MissBudget, Period, Placement, Schedule, Span};

use crate::boundary::*;
use crate::handles::*;

/// The most events that one frame event sets.
pub const VLINE_MAX_SIGNALS: usize = 7;
/// An interval of one refresh, in whatever mode the display is.
pub const VLINE_INTERVAL_REFRESH: i64 = 0;

/// What can be scheduled and waited for.
#[repr(C)]
#[derive(Clone, Copy, Default, VariantArray)]
pub enum vline_frame_event {
    /// The signal to start a frame.
    #[default]
    Origin,
    /// Each refresh.
    Vblank,
    /// Each time that a frame reaches the screen.
    Flip,
    /// The last moment to sample input again and submit a frame's GPU work.
    Latch,
}

impl From<vline_frame_event> for EventType {
    fn from(event: vline_frame_event) -> Self {
        Self::ALL[event as usize]
    }
}

impl From<EventType> for vline_frame_event {
    fn from(event: EventType) -> Self {
        Self::VARIANTS[event as usize]
    }
}

/// How often a frame is shown, and how long each may take.
#[repr(C)]
pub struct vline_interval {
    struct_size: usize,
    /// Such as VLINE_HZ(60), or VLINE_INTERVAL_REFRESH. It snaps to whole refreshes within 1 %.
    length_ns: i64,
    /// How many intervals a frame may take, 1 to 7. It needs one more buffer than that.
    period: u32,
    /// Forbids snapping, for a program that keeps time with something else, such as audio.
    is_exact: bool,
}

/// An interval as the display carries it out.
#[repr(C)]
pub struct vline_fitted_interval {
    struct_size: usize,
    length_ns: i64,
    refreshes: f64,
    period: u32,
    /// Every frame stays on screen equally long.
    is_even: bool,
}

impl From<(FittedInterval, Period)> for vline_fitted_interval {
    fn from((fitted, period): (FittedInterval, Period)) -> Self {
        Self {
            struct_size: 0,
            length_ns: fitted.length.as_nanos(),
            refreshes: fitted.refreshes,
            period: period.get() as u32,
            is_even: fitted.even,
        }
    }
}

/// When a frame event is to occur.
#[repr(C)]
#[derive(Clone, Copy, VariantArray)]
pub enum vline_placement {
    /// At `offset_ns`.
    Offset,
    /// As late for each frame as the miss budget allows. For the origin and the latch.
    Auto,
    /// Not at all. The origin cannot be disabled.
    Disabled,
}

/// A frame event, and where it goes.
#[repr(C)]
pub struct vline_schedule<'a> {
    struct_size: usize,
    event: Enum<vline_frame_event>,
    placement: Enum<vline_placement>,
    /// From the start of the period, and less than period x interval. 0 for vblanks and flips.
    offset_ns: i64,
    /// Events to set each time that it occurs, in place of any earlier list.
    ancillary: [Option<&'a vline_event>; VLINE_MAX_SIGNALS],
    ancillary_count: Count,
}

/// Where a frame event falls. For an automatic one, that is where it would fall next.
#[repr(C)]
pub struct vline_scheduled {
    struct_size: usize,
    /// Rounded down to a scanline.
    offset_ns: i64,
    /// How long before the target that is.
    lead_ns: i64,
    /// The scanline, counted from the first visible one.
    line: u32,
    /// The lead that was asked for could not reach the deadline.
    was_lengthened: bool,
}

growable!(vline_interval, vline_fitted_interval, vline_schedule<'_>, vline_scheduled);

/// The first call applies at once, and later ones when the next presented frame flips. It may be
/// made on every frame. Schedule the events again afterwards. `fitted` may be NULL.
#[unsafe(no_mangle)]
pub extern "C" fn vline_pipeline_set_interval(
    pipeline: Option<&vline_pipeline>,
    interval: In<vline_interval>,
    fitted: OrNull<Fill<vline_fitted_interval>>,
) -> vline_result {
    call!(|pipeline, interval, fitted| {
        let length = match interval.length_ns {
            VLINE_INTERVAL_REFRESH => Interval::REFRESH,
            nanos => Interval::new(Span::from_nanos(nanos)),
        };
        let length = if interval.is_exact { length.exact() } else { length };
        let period = Period::new(interval.period)?;
        fitted.put((pipeline.set_frame_interval(length, period)?, period).into());
        Ok(())
    })
}

/// Gives the interval in effect, or VLINE_NOT_READY until one is set.
#[unsafe(no_mangle)]
pub extern "C" fn vline_pipeline_get_interval(
    pipeline: Option<&vline_pipeline>,
    fitted: Fill<vline_fitted_interval>,
) -> vline_result {
    call!(|pipeline, fitted| Ok(fitted.put_if_ready(pipeline.frame_interval().map(Into::into))))
}

/// Lists the lengths that give an even cadence in the current mode, shortest first.
#[unsafe(no_mangle)]
pub extern "C" fn vline_pipeline_get_even_intervals(
    pipeline: Option<&vline_pipeline>,
    lengths_ns: Room<i64>,
    capacity: Count,
    count: Out<usize>,
) -> vline_result {
    call!(|pipeline, count| {
        let lengths = pipeline.even_intervals().map(Span::as_nanos);
        count.put(lengths_ns.fill(capacity, "lengths_ns", lengths)?);
        Ok(())
    })
}

/// The first call for a frame event applies at once, and later ones when the next presented frame
/// flips. `scheduled` may be NULL.
#[unsafe(no_mangle)]
pub extern "C" fn vline_pipeline_schedule(
    pipeline: Option<&vline_pipeline>,
    schedule: In<vline_schedule>,
    scheduled: OrNull<Fill<vline_scheduled>>,
) -> vline_result {
    call!(|pipeline, schedule, scheduled| {
        let placement = match field!(schedule.placement)? {
            vline_placement::Offset => Placement::Offset(Span::from_nanos(schedule.offset_ns)),
            vline_placement::Auto => Placement::Auto,
            vline_placement::Disabled => Placement::Disabled,
        };
        let mut signals = ArrayVec::<_, VLINE_MAX_SIGNALS>::new();
        for event in schedule.ancillary_count.of(&schedule.ancillary, "ancillary events")? {
            signals.push(event.check("an ancillary event")?.clone());
        }
        let request = Schedule::new(field!(schedule.event)?.into(), placement);
        let placed = pipeline.schedule_frame_event(request.signalling(&signals))?;
        scheduled.put(vline_scheduled {
            struct_size: 0,
            offset_ns: placed.offset.as_nanos(),
            lead_ns: placed.lead.as_nanos(),
            line: placed.line,
            was_lengthened: placed.lengthened,
        });
        Ok(())
    })
}

/// Sets the share of intervals that may repeat a frame, for the automatic origin and latch
/// together: 0.001 to 50 per cent, and 0.2 by default. A larger budget buys lower latency.
#[unsafe(no_mangle)]
pub extern "C" fn vline_pipeline_set_miss_budget(
    pipeline: Option<&vline_pipeline>,
    percent: f64,
) -> vline_result {
    call!(|pipeline| {
        pipeline.set_miss_budget(MissBudget::from_percent(percent)?);
        Ok(())
    })
}
