//! Waiting for frame events.

use std::ffi::c_int;
use std::os::fd::AsRawFd;

use arrayvec::ArrayVec;
use vline::{Frame, Origin, Span, Time, Wait, Waitable, Woken};

use crate::boundary::*;
use crate::handles::*;
use crate::schedule::vline_frame_event;

/// The most events and fds that join one wait.
pub const VLINE_MAX_WAITABLES: usize = 63;

/// One signal to start a frame.
#[repr(C)]
#[derive(Default)]
pub struct vline_origin {
    due_ns: i64,
    /// Later than it was due if it was withheld.
    signalled_ns: i64,
    /// The scanline that it was due at, counted from the first visible one.
    line: u32,
}

impl From<Option<Origin>> for vline_origin {
    fn from(origin: Option<Origin>) -> Self {
        origin.map_or_else(Self::default, |Origin { due, line, signalled }| Self {
            due_ns: due.as_nanos(),
            signalled_ns: signalled.as_nanos(),
            line,
        })
    }
}

/// A frame that has been started. Present or abandon its token, or else that expires a second
/// after its target.
#[repr(C)]
#[derive(Default)]
pub struct vline_frame {
    struct_size: usize,
    token: vline_token,
    /// When it is meant to appear. Step animation to this time.
    target_ns: i64,
    /// When it must be ready.
    deadline_ns: i64,
    /// When its wait returned.
    woke_ns: i64,
    /// All 0 for an early token, whose target and deadline are forecasts.
    origin: vline_origin,
}

impl From<Frame> for vline_frame {
    fn from(frame: Frame) -> Self {
        Self {
            struct_size: 0,
            target_ns: frame.target().as_nanos(),
            deadline_ns: frame.deadline().as_nanos(),
            woke_ns: frame.woke().as_nanos(),
            origin: frame.origin().into(),
            token: frame.into_token().into(),
        }
    }
}

/// What can join a wait: an event or, if that is NULL, an fd. An fd counts while it is readable,
/// and is never read.
#[repr(C)]
pub struct vline_waitable<'a> {
    event: Option<&'a vline_event>,
    fd: Fd<'a>,
}

/// The rarer parts of a wait.
#[repr(C)]
pub struct vline_wait_options<'a> {
    struct_size: usize,
    /// The frame whose record notes the wait. A latch needs it, and an origin takes none.
    token: vline_token,
    /// Any one of these also ends the wait. The frame event wins a tie.
    waitables: Array<'a, vline_waitable<'a>>,
    waitable_count: Count,
    /// The wait ends only when the frame event and all waitables are signalled.
    wait_all: bool,
    /// An origin wait that times out gives an early token. Presenting it waits for its origin.
    token_on_timeout: bool,
    /// An origin wait with VLINE_FOREVER goes on through a GPU hang.
    ignore_gpu_hang: bool,
}

/// What ended a wait.
#[repr(C)]
#[derive(Default)]
pub enum vline_wake_cause {
    #[default]
    Timeout,
    FrameEvent,
    Waitable,
}

/// The end of a wait.
#[repr(C)]
#[derive(Default)]
pub struct vline_wake {
    struct_size: usize,
    cause: vline_wake_cause,
    /// Which waitable ended it.
    index: usize,
    /// When the vblank, flip or latch last occurred.
    time_ns: i64,
    /// How often it has occurred since a wait last reported it.
    count: u64,
    /// The frame that flipped, or whose latch this is.
    token: vline_token,
}

growable!(vline_frame, vline_wait_options<'_>, vline_wake);

/// Waits for the next origin, and gives the frame to start.
#[unsafe(no_mangle)]
pub extern "C" fn vline_pipeline_wait_origin(
    pipeline: Option<&vline_pipeline>,
    frame: Fill<vline_frame>,
) -> vline_result {
    call!(|pipeline, frame| {
        frame.put(pipeline.wait_origin()?.into());
        Ok(())
    })
}

/// Waits for a frame's latch. Sample input again then, submit the GPU's work and present.
#[unsafe(no_mangle)]
pub extern "C" fn vline_pipeline_wait_latch(
    pipeline: Option<&vline_pipeline>,
    token: vline_token,
) -> vline_result {
    call!(|pipeline, token| Ok(pipeline.wait_frame_event(Wait::latch(token)).map(drop)?))
}

/// Waits for any frame event, or gives VLINE_TIMED_OUT. `options` and `wake` may be NULL. Only an
/// origin wait needs `frame`, whose token is VLINE_NULL_TOKEN unless a frame was started.
#[unsafe(no_mangle)]
pub extern "C" fn vline_pipeline_wait(
    pipeline: Option<&vline_pipeline>,
    event: Enum<vline_frame_event>,
    timeout_ns: Nanos,
    options: In<vline_wait_options>,
    wake: OrNull<Fill<vline_wake>>,
    frame: OrNull<Fill<vline_frame>>,
) -> vline_result {
    call!(|pipeline, event, timeout_ns, wake, frame| {
        if matches!(event, vline_frame_event::Origin) {
            frame.as_ref().check("frame")?;
        }
        let options = options.or_default("options")?;
        let mut others = ArrayVec::<_, VLINE_MAX_WAITABLES>::new();
        let listed = options.waitables.get(options.waitable_count, others.capacity(), "waitables");
        for waitable in listed? {
            others.push(match waitable.event {
                Some(event) => Waitable::Event(event),
                None => Waitable::Fd(field!(waitable.fd)?),
            });
        }
        let (end, started) = ending(pipeline.wait_frame_event(request(
            Wait::new(event.into()),
            timeout_ns,
            &options,
            &others,
        ))?);
        let happened = !matches!(end.cause, vline_wake_cause::Timeout);
        wake.put(end);
        frame.put(started.map_or_else(Default::default, Into::into));
        Ok(vline_result::or_timed_out(happened))
    })
}

fn request<'a>(
    mut wait: Wait<'a>,
    timeout: Span,
    options: &vline_wait_options,
    others: &'a [Waitable<'a>],
) -> Wait<'a> {
    if let Some(token) = options.token.get() {
        wait = wait.token(token);
    }
    if options.token_on_timeout {
        wait = wait.token_on_timeout();
    }
    if !(options.ignore_gpu_hang && timeout == Span::MAX) {
        wait = wait.timeout(timeout);
    }
    if options.wait_all { wait.and_all(others) } else { wait.or_any(others) }
}

fn ending(woken: Woken) -> (vline_wake, Option<Frame>) {
    let by = |cause| vline_wake { cause, ..Default::default() };
    match woken {
        Woken::Origin(frame) => (by(vline_wake_cause::FrameEvent), Some(frame)),
        Woken::Early(frame) => (by(vline_wake_cause::Timeout), Some(frame)),
        Woken::TimedOut => (by(vline_wake_cause::Timeout), None),
        Woken::Ancillary(index) => (vline_wake { index, ..by(vline_wake_cause::Waitable) }, None),
        Woken::Event(notice) => {
            let wake = vline_wake {
                time_ns: notice.time.as_nanos(),
                count: notice.count,
                token: notice.token.map(Into::into).unwrap_or_default(),
                ..by(vline_wake_cause::FrameEvent)
            };
            (wake, None)
        }
    }
}

/// Lends an fd for an event loop. It is readable while a wait for the event with a timeout of 0 has
/// something new to return. Make that wait to clear it, and never read or close it.
#[unsafe(no_mangle)]
pub extern "C" fn vline_pipeline_get_fd(
    pipeline: Option<&vline_pipeline>,
    event: Enum<vline_frame_event>,
    fd: Out<c_int>,
) -> vline_result {
    call!(|pipeline, event, fd| {
        fd.put(pipeline.event_fd(event.into())?.as_raw_fd());
        Ok(())
    })
}

/// When to poll for the next origin, for an event loop that takes a time to wake at. It gives
/// VLINE_NOT_READY until the origin is scheduled, and while the pipeline is unavailable.
#[unsafe(no_mangle)]
pub extern "C" fn vline_pipeline_get_next_origin(
    pipeline: Option<&vline_pipeline>,
    time_ns: Out<i64>,
) -> vline_result {
    call!(|pipeline, time_ns| Ok(time_ns.put_if_ready(pipeline.next_origin().map(Time::as_nanos))))
}
