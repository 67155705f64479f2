//! Input from evdev devices, read at a frame's origin or latch and tied to its token, so that the
//! frame's record gives the time from input to screen.
//!
//! ```no_run
//! use vline_input::{Change, Inputs, KeyCode, Kind};
//!
//! # fn run(pipeline: vline::Pipeline) -> Result<(), Box<dyn std::error::Error>> {
//! let mut inputs = Inputs::open_all(&[Kind::Gamepad])?;
//! let frame = pipeline.wait_origin()?;
//! for sample in inputs.drain(&pipeline, frame.token())? {
//!     if sample.change == Change::Pressed(KeyCode::BTN_SOUTH) {
//!         println!("jump, {:?} after the press", sample.age);
//!     }
//! }
//! # Ok(())
//! # }
//! ```

mod device;
mod error;
mod inputs;
mod ioctl;
mod plugs;
mod reader;
mod sample;

pub use device::{Axis, DeviceInfo, Kind, list_devices};
pub use error::Error;
pub use evdev::{AbsoluteAxisCode, KeyCode, RelativeAxisCode, SwitchCode};
pub use inputs::Inputs;
pub use sample::{Change, DeviceId, Sample};
