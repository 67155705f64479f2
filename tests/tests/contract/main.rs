//! Each rule of `docs/behaviour.md` through the public API. A test's name starts with its rule.

mod errors;
mod interval;
mod origin;
mod present;
mod schedule;
mod sequences;
mod statistics;
mod suspend;
mod wait;
