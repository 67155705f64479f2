//! vline's frame pipeline as a state machine.
//!
//! An [`Engine`] is told what the display did ([`Fact`]) and what the program asked for, and
//! answers with what to do ([`Commit`], [`Command`]) and when to ask again. It has no I/O, clock or
//! thread: the time is always an argument. Programs use the `vline` crate instead.
//!
//! Comments cite rules such as O2 from `docs/behaviour.md`.

#![forbid(unsafe_code)]

mod auto;
mod clock;
mod display;
mod engine;
mod error;
mod frame;
mod grid;
mod history;
mod interval;
mod margin;
mod notice;
mod record;
mod rounding;
mod settings;
mod time;
mod token;

pub use auto::{Limits, Measured, MissBudget, Policy, Wake};
pub use clock::ClockKind;
pub use display::{
    Capabilities, Commit, CommitId, Fact, Feedback, FlipKind, Loss, RefreshMode, Refusal, Route,
    Tearing, Timing,
};
pub use engine::{Command, Engine, FenceState, Outlook, Presented, Scheduled, Turn};
pub use error::{GpuHang, InvalidArgument, Unavailable, UnknownFrame};
pub use frame::Ticket;
pub use history::Cursor;
pub use interval::{FittedInterval, Interval, Period};
pub use notice::Notice;
pub use record::{
    FrameRecord, GivenUp, InputSamples, LateCause, Marker, Origin, Outcome, Shown, WaitRecord,
};
pub use settings::{EventType, Placement};
pub use time::{Span, Time};
pub use token::Token;

/// The most ancillary events that one frame event signals.
pub const MAX_SIGNALS: usize = 7;
/// The most ancillary events that join one wait.
pub const MAX_WAITABLES: usize = 63;
/// The most early tokens that can wait for their origins at once.
pub const MAX_EARLY_TOKENS: usize = 8;
