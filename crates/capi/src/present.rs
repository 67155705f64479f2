//! Presenting frames and blanking the screen.

use std::ffi::c_void;

use arrayvec::ArrayVec;
use vline::{Plane, Rect, Tearing};

use crate::boundary::*;
use crate::fence::vline_fence;
use crate::handles::*;

/// The most planes in one present.
pub const VLINE_MAX_PLANES: usize = 4;

/// A rectangle in pixels. All zeros stand for the default.
#[repr(C)]
#[derive(Clone, Copy, Default, PartialEq)]
pub struct vline_rect {
    x: i32,
    y: i32,
    width: u32,
    height: u32,
}

impl vline_rect {
    pub fn given(self) -> Option<Rect> {
        let Self { x, y, width, height } = self;
        (self != Self::default()).then_some(Rect { x, y, width, height })
    }
}

impl From<Rect> for vline_rect {
    fn from(Rect { x, y, width, height }: Rect) -> Self {
        Self { x, y, width, height }
    }
}

/// A buffer, and where on the screen it goes. The first plane of a present is the bottom one.
#[repr(C)]
pub struct vline_plane<'a> {
    struct_size: usize,
    buffer: Option<&'a vline_buffer>,
    /// By default all of the buffer.
    source: vline_rect,
    /// By default the whole screen for the first plane, and unscaled at the top left for others.
    destination: vline_rect,
    fence: vline_fence<'a>,
}

/// Whether a frame may appear in the middle of a scan. All zeros never tear.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct vline_tearing {
    /// If late, it tears in unless the scan has passed this per cent of the screen.
    threshold_percent: u32,
    /// It flips as soon as it is ready, even before its target.
    is_immediate: bool,
}

impl Argument for vline_tearing {
    type Checked = Tearing;

    fn check(self, _: &str) -> Result<Tearing> {
        match self.threshold_percent {
            percent @ 101.. => Err(Failure::invalid(format_args!(
                "the immediate threshold is {percent} %; use 0 to 100"
            ))),
            _ if self.is_immediate => Ok(Tearing::Immediate),
            0 => Ok(Tearing::Never),
            percent => Ok(Tearing::Threshold(percent as u8)),
        }
    }
}

/// The rarer parts of a present.
#[repr(C)]
pub struct vline_present_options {
    struct_size: usize,
    tearing: vline_tearing,
}

/// Shows one frame by the program's own means, and returns whether that worked.
pub type vline_presenter = Option<extern "C" fn(user: *mut c_void) -> bool>;

growable!(vline_plane<'_>, vline_present_options);

pub fn planes_from(
    planes: &In<vline_plane>,
    count: Count,
) -> Result<ArrayVec<Plane, VLINE_MAX_PLANES>> {
    let convert = |given: Result<vline_plane>| {
        let plane = given?;
        let mut made = Plane::new(field!(plane.buffer)?);
        (made.source, made.destination) = (plane.source.given(), plane.destination.given());
        made.fence = field!(plane.fence)?;
        Ok(made)
    };
    planes.each(count, VLINE_MAX_PLANES, "planes")?.map(convert).collect()
}

/// Queues a frame for its target, or for the first refresh after that which it can make, or gives
/// VLINE_DISCARDED. It waits for neither GPU nor display, except that an early token waits for its
/// origin. After an error the token is still good. `options` may be NULL.
#[unsafe(no_mangle)]
pub extern "C" fn vline_pipeline_present(
    pipeline: Option<&vline_pipeline>,
    token: vline_token,
    planes: In<vline_plane>,
    plane_count: Count,
    options: In<vline_present_options>,
) -> vline_result {
    call!(|pipeline, token| {
        let (planes, options) =
            (planes_from(&planes, plane_count)?, options.or_default("options")?);
        Ok(pipeline.present_token(token, &planes, field!(options.tearing)?)?)
    })
}

/// For windows and observed outputs: calls `present` on this thread at the right moment for the
/// frame's target, to call vkQueuePresentKHR, eglSwapBuffers or the like. It is called even for a
/// frame that is VLINE_DISCARDED, and if it fails the frame is given up. The fence tells when the
/// GPU's work ended, and is not waited for. It and `options` may be NULL.
#[unsafe(no_mangle)]
pub extern "C" fn vline_pipeline_present_by(
    pipeline: Option<&vline_pipeline>,
    token: vline_token,
    fence: Option<&vline_fence>,
    options: In<vline_present_options>,
    present: vline_presenter,
    user: *mut c_void,
) -> vline_result {
    call!(|pipeline, token, present| {
        let fence = fence.map_or(Ok(None), |fence| fence.check("fence"))?;
        let options = options.or_default("options")?;
        pipeline.present_token_by(token, fence, field!(options.tearing)?, || match present(user) {
            true => Ok(()),
            false => Err(Failure::new(VLINE_ERROR_SYSTEM, "the program's own present failed")),
        })
    })
}

/// Gives up a frame. One that was presented is left alone.
#[unsafe(no_mangle)]
pub extern "C" fn vline_pipeline_abandon(
    pipeline: Option<&vline_pipeline>,
    token: vline_token,
) -> vline_result {
    call!(|pipeline, token| {
        pipeline.abandon(token);
        Ok(())
    })
}

/// Gives up the queued frames, and returns once the screen is black and every buffer free.
#[unsafe(no_mangle)]
pub extern "C" fn vline_pipeline_blank(pipeline: Option<&vline_pipeline>) -> vline_result {
    call!(|pipeline| Ok(pipeline.blank()?))
}

/// Asks the display whether it can show these planes, and shows nothing.
#[unsafe(no_mangle)]
pub extern "C" fn vline_pipeline_test(
    pipeline: Option<&vline_pipeline>,
    planes: In<vline_plane>,
    plane_count: Count,
) -> vline_result {
    call!(|pipeline| Ok(pipeline.test(&planes_from(&planes, plane_count)?)?))
}
