//! Replays a game's frame times through the real pipeline on the simulator.
//!
//! ```
//! use vline::{Period, Schedule, Span};
//! use vline_replay::{Replay, Work};
//!
//! # fn main() -> Result<(), vline::Error> {
//! let replay = Replay::new(100.0, Period::ONE)?;
//! replay.pipeline().schedule_frame_event(Schedule::origin(Span::from_millis(2)))?;
//! let figures = replay.run([Work::from_millis(3.0, 4.0); 300])?;
//! assert_eq!((figures.repeats, figures.latency), (0, Span::from_millis(8)));
//! # Ok(())
//! # }
//! ```
//!
//! `docs/replay.md` describes the model, the figures and the captures.

mod capture;
mod figures;
mod model;

pub use capture::{Capture, CaptureError, Format};
pub use figures::{Figures, WARM_UP_FRAMES};
pub use model::{Replay, Work};
