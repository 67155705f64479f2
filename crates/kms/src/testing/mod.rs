//! Instruments for tests on a real kernel. They need root and debugfs.

mod crc;
mod sw_sync;

pub use crc::{CrcReader, FrameCrc};
pub use sw_sync::Timeline;
