//! A pipeline's life: making it, its state, suspending it, and its display's settings.

use std::ffi::c_void;

use strum::VariantArray;
use vline::kms::{Object, PropertyValue};
use vline::{ClockKind, Loss, Pipeline, RefreshMode, Unavailable};

use crate::boundary::*;
use crate::display::vline_mode_choice;
use crate::handles::*;
use crate::present::{planes_from, vline_plane};

/// More than any property's blob: a gamma table of 262,145 entries has 2 MiB.
/// cbindgen:ignore
const LARGEST_BLOB: usize = 64 << 20;

/// Where the times of refreshes come from.
#[repr(C)]
pub enum vline_clock {
    /// The driver's vblank events.
    Measured,
    /// Its flips.
    Estimated,
    /// Nowhere: it runs free at the mode's rate.
    Synthetic,
}

/// Whether frames can be shown, or else why not.
#[repr(C)]
#[derive(Clone, Copy, VariantArray)]
pub enum vline_state {
    Available,
    Suspended,
    /// Another program has the display, after a VT switch for instance.
    SwitchedAway,
    Unplugged,
    ScreenOff,
    /// The window is minimized or covered.
    Hidden,
    /// The device or the compositor is gone for good.
    Removed,
}

impl From<Unavailable> for vline_state {
    fn from(reason: Unavailable) -> Self {
        match reason {
            Unavailable::Suspended => Self::Suspended,
            Unavailable::Lost(Loss::Unplugged) => Self::Unplugged,
            Unavailable::Lost(Loss::ScreenOff) => Self::ScreenOff,
            Unavailable::Lost(Loss::Hidden) => Self::Hidden,
            Unavailable::Lost(Loss::Removed) => Self::Removed,
            Unavailable::Lost(_) => Self::SwitchedAway,
        }
    }
}

/// A pipeline as it is now.
#[repr(C)]
pub struct vline_status {
    struct_size: usize,
    state: vline_state,
    clock: vline_clock,
    /// How often it has been suspended or has lost its display.
    interruptions: u64,
    width: u32,
    height: u32,
    /// The measured length of a refresh, or the shortest one with variable refresh.
    refresh_ns: i64,
    /// How long before its target a frame must be ready: blanking and the commit margin.
    overhead_ns: i64,
    has_variable_refresh: bool,
    /// The thread that commits held frames has real-time priority.
    has_realtime_service: bool,
    is_simulated: bool,
}

/// What a KMS property belongs to.
#[repr(C)]
#[derive(Clone, Copy, VariantArray)]
pub enum vline_object {
    /// It has "Broadcast RGB", "max bpc" and "HDR_OUTPUT_METADATA".
    Connector,
    /// It has "GAMMA_LUT" and "CTM".
    Crtc,
    /// It has "rotation" and "alpha".
    Plane,
}

/// An atomic property and its value: `text` or `blob` if one is set, or else `number`.
#[repr(C)]
pub struct vline_property<'a> {
    struct_size: usize,
    object: Enum<vline_object>,
    /// For a plane, its place in a present.
    plane: usize,
    name: Text<'a>,
    /// 0 also clears a blob.
    number: u64,
    /// An enumeration's name, or a bit mask's joined by '|', such as "rotate-180|reflect-x".
    text: OrNull<Text<'a>>,
    blob: Array<'a, c_void>,
    blob_size: Count,
}

growable!(vline_status, vline_property<'_>);

/// The time on CLOCK_MONOTONIC.
#[unsafe(no_mangle)]
pub extern "C" fn vline_now() -> i64 {
    vline::now().as_nanos()
}

/// Makes a pipeline, and returns once the display's refreshes have been found. It takes the
/// display even if it fails: do not use or destroy that handle again.
#[unsafe(no_mangle)]
pub extern "C" fn vline_pipeline_create(
    display: Option<Box<vline_display>>,
    pipeline: New<vline_pipeline>,
) -> vline_result {
    call!(|display, pipeline| pipeline.create(Pipeline::new(*display)))
}

/// Gives the display back, once the pipeline's logs and swapchains are destroyed too.
#[unsafe(no_mangle)]
pub extern "C" fn vline_pipeline_destroy(pipeline: Option<Box<vline_pipeline>>) {
    destroy(pipeline);
}

/// Lends its display for as long as the pipeline lasts. NULL gives NULL.
#[unsafe(no_mangle)]
pub extern "C" fn vline_pipeline_display(
    pipeline: Option<&vline_pipeline>,
) -> Option<&vline_display> {
    pipeline.map(Pipeline::display)
}

/// The time on its clock, which is vline_now's unless it is simulated.
#[unsafe(no_mangle)]
pub extern "C" fn vline_pipeline_get_time(
    pipeline: Option<&vline_pipeline>,
    now_ns: Out<i64>,
) -> vline_result {
    call!(|pipeline, now_ns| {
        now_ns.put(pipeline.now().as_nanos());
        Ok(())
    })
}

/// This is cheap enough for every frame.
#[unsafe(no_mangle)]
pub extern "C" fn vline_pipeline_get_status(
    pipeline: Option<&vline_pipeline>,
    status: Fill<vline_status>,
) -> vline_result {
    call!(|pipeline, status| {
        let (width, height) = pipeline.size();
        status.put(vline_status {
            struct_size: 0,
            state: pipeline.availability().map_or_else(Into::into, |()| vline_state::Available),
            clock: match pipeline.clock_kind() {
                ClockKind::Measured => vline_clock::Measured,
                ClockKind::Estimated => vline_clock::Estimated,
                ClockKind::Synthetic => vline_clock::Synthetic,
            },
            interruptions: pipeline.interruptions(),
            width,
            height,
            refresh_ns: pipeline.refresh().as_nanos(),
            overhead_ns: pipeline.overhead().as_nanos(),
            has_variable_refresh: pipeline.refresh_mode() == RefreshMode::Variable,
            has_realtime_service: pipeline.has_realtime_service(),
            is_simulated: pipeline.is_simulated(),
        });
        Ok(())
    })
}

/// Gives up the frames in flight, blanks the screen and stops. Every wait and present, under way or
/// new, then fails with VLINE_ERROR_SUSPENDED.
#[unsafe(no_mangle)]
pub extern "C" fn vline_pipeline_suspend(pipeline: Option<&vline_pipeline>) -> vline_result {
    call!(|pipeline| Ok(pipeline.suspend()?))
}

/// Starts again, as configured before. The next interval and schedule calls apply at once.
#[unsafe(no_mangle)]
pub extern "C" fn vline_pipeline_resume(pipeline: Option<&vline_pipeline>) -> vline_result {
    call!(|pipeline| {
        pipeline.resume();
        Ok(())
    })
}

/// Waits until the display is back and the pipeline resumed, or gives VLINE_TIMED_OUT. Another
/// monitor may have brought another size.
#[unsafe(no_mangle)]
pub extern "C" fn vline_pipeline_wait_until_available(
    pipeline: Option<&vline_pipeline>,
    timeout_ns: Nanos,
) -> vline_result {
    call!(|pipeline, timeout_ns| {
        Ok(vline_result::or_timed_out(pipeline.wait_until_available(timeout_ns)?))
    })
}

/// Waits until every frame that has been presented so far has been shown or given up, and so has a
/// record.
#[unsafe(no_mangle)]
pub extern "C" fn vline_pipeline_flush(pipeline: Option<&vline_pipeline>) -> vline_result {
    call!(|pipeline| Ok(pipeline.flush()?))
}

/// Sets how long a fence may stay unsignalled before it counts as a GPU hang: 2 s by default.
#[unsafe(no_mangle)]
pub extern "C" fn vline_pipeline_set_hang_timeout(
    pipeline: Option<&vline_pipeline>,
    timeout_ns: Nanos,
) -> vline_result {
    call!(|pipeline, timeout_ns| Ok(pipeline.set_hang_timeout(timeout_ns)?))
}

/// Blanks the screen and changes the mode. If the size changes, make new buffers.
#[unsafe(no_mangle)]
pub extern "C" fn vline_pipeline_set_mode(
    pipeline: Option<&vline_pipeline>,
    mode: vline_mode_choice,
) -> vline_result {
    call!(|pipeline, mode| Ok(pipeline.set_mode(mode)?))
}

/// With variable refresh the interval is the spacing of frames, and a late frame is shown as soon
/// as it is ready.
#[unsafe(no_mangle)]
pub extern "C" fn vline_pipeline_set_variable_refresh(
    pipeline: Option<&vline_pipeline>,
    is_on: bool,
) -> vline_result {
    let mode = if is_on { RefreshMode::Variable } else { RefreshMode::Fixed };
    call!(|pipeline| Ok(pipeline.set_refresh_mode(mode)?))
}

/// Sets a property from the next frame on. The driver tests it with the planes, or with what is on
/// screen if there are none.
#[unsafe(no_mangle)]
pub extern "C" fn vline_pipeline_set_property(
    pipeline: Option<&vline_pipeline>,
    property: In<vline_property>,
    planes: In<vline_plane>,
    plane_count: Count,
) -> vline_result {
    call!(|pipeline, property| {
        let object = match field!(property.object)? {
            vline_object::Connector => Object::Connector,
            vline_object::Crtc => Object::Crtc,
            vline_object::Plane => Object::Plane(property.plane),
        };
        let blob = property.blob.bytes().get(property.blob_size, LARGEST_BLOB, "blob bytes")?;
        let value = match (field!(property.text)?, blob) {
            (None, []) => PropertyValue::Number(property.number),
            (None, blob) => PropertyValue::Blob(blob),
            (Some(text), []) => PropertyValue::Name(text),
            _ => return Err(Failure::invalid("the property has both text and a blob; give one")),
        };
        let planes = planes_from(&planes, plane_count)?;
        Ok(pipeline.set_property(object, field!(property.name)?, value, &planes)?)
    })
}
