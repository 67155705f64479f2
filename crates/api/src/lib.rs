//! A frame pipeline for Linux. A renderer schedules a *frame origin* at a scanline, waits for it,
//! reads input, renders and presents, so that input reaches the screen as fresh as it can.
//!
//! ```
//! use vline::sim::{Profile, Simulator};
//! use vline::{Interval, Period, Pipeline, Plane, Schedule, Span};
//!
//! # fn main() -> Result<(), vline::Error> {
//! let simulator = Simulator::new();
//! let (display, _) = simulator.display(Profile::amdgpu()); // or Display::open_default()?
//! let buffers = [display.create_buffer()?, display.create_buffer()?];
//! let pipeline = Pipeline::new(display)?;
//! pipeline.set_frame_interval(Interval::HZ_60, Period::ONE)?;
//! pipeline.schedule_frame_event(Schedule::origin(Span::from_millis(10)))?;
//!
//! for buffer in buffers.iter().cycle().take(5) {
//!     let frame = pipeline.wait_origin()?;
//!     buffer.pixels()?.fill(0x80); // read input here, and draw the world as at frame.target()
//!     pipeline.present(frame, &[Plane::new(buffer)])?;
//! }
//! # Ok(())
//! # }
//! ```
//!
//! Start at [`Display`] and [`Pipeline`]. [`sim`] tests a frame loop in counted time. The library
//! installs no signal handler, prints nothing, and never falls back to a virtual display.

pub mod backend;
mod buffer;
mod display;
mod error;
mod event;
mod fence;
pub mod log;
mod park;
mod pipeline;
mod plane;
pub mod sim;

pub use buffer::{Buffer, LaterPixels, Pixels};
pub use display::{Display, DisplayInfo};
pub use error::{Error, PresentError};
pub use event::{Event, Reset, Waitable};
pub use fence::{Fence, FenceSignal};
pub use park::now;
pub use pipeline::{Frame, Pipeline, Schedule, Wait, Woken};
pub use plane::{MAX_PLANES, Plane};
pub use vline_events::{
    Capabilities, ClockKind, Cursor, EventType, FittedInterval, FlipKind, FrameRecord, GivenUp,
    GpuHang, InputSamples, Interval, InvalidArgument, LateCause, Loss, MAX_EARLY_TOKENS,
    MAX_SIGNALS, MAX_WAITABLES, Marker, MissBudget, Notice, Origin, Outcome, Period, Placement,
    Presented, RefreshMode, Route, Scheduled, Shown, Span, Tearing, Time, Timing, Token,
    Unavailable, UnknownFrame, WaitRecord,
};
pub use vline_kms::{DmaBuf, Fourcc, MemoryPlane, Modifier, PlaneFormat, Rect};

/// Finding cards, connectors and modes, and naming KMS properties.
pub mod kms {
    pub use vline_kms::{
        Card, CommitError, Connection, Connector, Device, Error, Mode, ModeChoice, Object,
        PropertyValue, list_cards,
    };
    #[cfg(feature = "seat")]
    pub use vline_kms::{Seat, SeatFile};
}
