//! vline's frame pipeline for a window under a Wayland compositor.
//!
//! [`display`] makes a [`vline::Display`] from the program's own window, whichever toolkit made it.
//! The frame loop stays as it is for direct scanout:
//!
//! ```no_run
//! use vline::{Event, Interval, Period, Pipeline, Plane, Reset, Schedule};
//! use vline_wayland::Window;
//!
//! # fn main() -> Result<(), vline::Error> {
//! let closed = Event::new(Reset::Manual)?;
//! let window = Window::open("Example", (640, 360), &closed)?; // or an Arc of winit's window
//! let display = vline_wayland::display(window, (640, 360))?;
//! let buffers = [display.create_buffer()?, display.create_buffer()?];
//! let pipeline = Pipeline::new(display)?;
//! pipeline.set_frame_interval(Interval::REFRESH, Period::ONE)?;
//! pipeline.schedule_frame_event(Schedule::origin_auto())?;
//!
//! for buffer in buffers.iter().cycle().take_while(|_| !closed.take()) {
//!     let frame = pipeline.wait_origin()?;
//!     buffer.pixels()?.fill(0x80);
//!     pipeline.present(frame, &[Plane::new(buffer)])?;
//! }
//! # Ok(())
//! # }
//! ```
//!
//! A program with a swapchain of its own calls [`vline::Pipeline::present_by`] instead of `present`.

mod backend;
mod damage;
mod error;
mod feedback;
mod reader;
mod shm;
mod surface;
#[cfg(feature = "testing")]
pub mod testing;
mod window;

pub use damage::limit_damage;
pub use error::Error;
pub use raw_window_handle;
pub use surface::{display, display_from_raw};
pub use window::{Window, compositor_is_running};
