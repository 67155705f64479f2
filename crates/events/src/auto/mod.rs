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

/// Scales a value that decays. Left to do so for ever it would turn subnormal and slow the
/// arithmetic, so it ends at zero.
fn fade(value: f64, kept: f64) -> f64 {
    if value.abs() > 1e-6 { value * kept } else { 0.0 }
}
