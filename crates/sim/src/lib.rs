//! A pure model of a display, its driver's faults and a GPU.
//!
//! The time is always an argument. The `vline` crate runs this model on a counted clock as its
//! simulator, and on the real clock as its virtual display.

#![forbid(unsafe_code)]

mod display;
mod fault;
mod gpu;
mod profile;
mod scan;

pub use display::{DisplayModel, Scanout};
pub use fault::{Fault, Hiding};
pub use gpu::Gpu;
pub use profile::{Flips, Profile};
