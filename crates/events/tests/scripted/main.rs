//! Exact orders of events that a display model cannot be made to give, played to the engine by hand.

mod automatic;
mod availability;
mod commits;
mod origins;
mod records;
mod script;
mod waits;
mod window;
