//! Linux DRM/KMS displays: devices, outputs, buffers, commits, and vblank and page-flip events.
//!
//! This crate reports facts and carries out commits. It has no opinion on pacing.
//!
//! ```no_run
//! use vline_kms::{CommitOptions, Device, DumbBuffer, Event, Fourcc, ModeChoice, Plane};
//!
//! let device = Device::open("/dev/dri/card0")?;
//! let output = device.open_output(None, ModeChoice::Default)?;
//! let (width, height) = output.mode().size();
//! let mut buffer = DumbBuffer::new(&device, width, height, Fourcc::Xrgb8888)?;
//! buffer.pixels_mut().fill(0xff);
//! output.commit(&[Plane::new(buffer.framebuffer())], CommitOptions::tagged(1))?;
//! // Once `output.as_fd()` is readable:
//! while let Some(event) = output.next_event() {
//!     if let Event::Flip { tag, time, .. } = event {
//!         println!("frame {tag} was shown at {time:?}");
//!     }
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod card;
mod connector;
mod console;
mod device;
mod dumb;
mod edid;
mod error;
mod events;
mod format;
mod framebuffer;
mod ioctl;
mod mode;
mod observer;
mod opener;
mod output;
mod property;
mod request;
#[cfg(feature = "seat")]
mod seat;
pub mod sync_file;
#[cfg(feature = "testing")]
pub mod testing;
mod thread;
mod time;

pub use card::{Card, list_cards};
pub use connector::{Connection, Connector, ModeChoice};
pub use device::Device;
pub use drm_fourcc::{DrmFourcc as Fourcc, DrmModifier as Modifier};
pub use dumb::DumbBuffer;
pub use error::{CommitError, Error};
pub use events::Event;
pub use format::PlaneFormat;
pub use framebuffer::{DmaBuf, Framebuffer, MemoryPlane};
pub use mode::Mode;
pub use observer::Observer;
pub use output::{
    Applied, Capabilities, CommitOptions, FlipKind, MAX_PLANES, Object, Output, Plane, Rect,
    Status, VariableRefresh,
};
pub use property::PropertyValue;
#[cfg(feature = "seat")]
pub use seat::{Seat, SeatFile};
pub use thread::spawn_without_signals;
pub use time::Timestamp;
