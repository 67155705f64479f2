//! The automatic origin and latch. `docs/automatic-origin.md` explains the method.

mod budget;
mod controller;
mod demand;
mod forecast;
mod policy;
mod spread;
mod tail;

pub use budget::MissBudget;
pub(crate) use controller::Controller;
pub use policy::{Limits, Measured, Policy, Wake};
