//! The parts of the `vline` command that the project's examples share, so that their options
//! behave alike. This is not a stable API.

pub mod display;
pub mod ending;
pub mod example;
pub mod interrupt;
pub mod log_target;
pub mod output;
pub mod units;
