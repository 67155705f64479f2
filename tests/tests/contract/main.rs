//! Each rule of `docs/behaviour.md` through the public API. A test's name starts with its rule.

mod errors;
mod interval;
mod modes;
mod origin;
mod planes;
mod present;
mod schedule;
mod sequences;
mod statistics;
mod suspend;
mod tearing;
mod variable;
mod wait;
