//! The automatic origin and the latch.

mod behaviour;
mod displays;
mod field;
mod game;
mod latch;
mod loads;
