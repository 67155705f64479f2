//! A frame between the issue of its token and its end.

use crate::clock::Position;
use crate::grid::Grid;
use crate::{FrameRecord, Origin, Period, Span, Tearing, Time, Token};

/// What an origin wait gives out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ticket {
    /// The frame's name.
    pub token: Token,
    /// Its origin, unless the token is early.
    pub origin: Option<Origin>,
    /// When the wait returned.
    pub woke: Time,
    /// When it must be ready.
    pub deadline: Time,
    /// When it is meant to appear.
    pub target: Time,
}

/// One target, with the settings that its origin was placed by (I5).
#[derive(Clone, Copy, Debug)]
pub(crate) struct Slot {
    /// Moves back when an earlier frame is late.
    pub target: Position,
    /// The interval, in refreshes.
    pub step: f64,
    pub period: Period,
    pub lead: Span,
    pub latch_lead: Option<LatchLead>,
    pub origin: Origin,
}

/// How long before the target the latch is due.
#[derive(Clone, Copy, Debug)]
pub(crate) enum LatchLead {
    Fixed(Span),
    /// Left open until the latch is signalled, since frames ahead may still become ready.
    Auto,
}

/// A frame's claim on a target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Hold {
    /// Issued on a timeout and still without an origin, so its slot is a forecast (W8).
    Early,
    InFlight,
    /// Left unpresented too long to hold up the others (O5).
    Expired,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stage {
    /// The program has it.
    Rendering(Latch),
    /// Presented at this time, with a fence pending.
    Fenced(Time),
    /// Its fence failed, so it blocks the queue until a blank or a suspend (W9).
    Failed,
    /// Ready since this time.
    Ready(Time),
    Committed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Latch {
    Ahead,
    Signalled,
    Claimed,
}

/// Who hands a frame to the display.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Presenter {
    /// The engine's owner, which has its buffers.
    Owner,
    Program,
}

#[derive(Debug)]
pub(crate) struct Frame {
    pub hold: Hold,
    pub stage: Stage,
    pub slot: Slot,
    /// The target before any earlier frame pushed it back.
    pub first_target: Position,
    /// When its latch was due, once it has been signalled.
    pub latch_signalled: Option<Time>,
    pub tearing: Tearing,
    pub presenter: Presenter,
    pub record: FrameRecord,
}

impl Frame {
    pub fn new(token: Token, hold: Hold, slot: Slot, grid: &Grid, now: Time) -> Self {
        let mut frame = Self {
            hold,
            stage: Stage::Rendering(Latch::Ahead),
            slot,
            first_target: slot.target,
            latch_signalled: None,
            tearing: Tearing::Never,
            presenter: Presenter::Owner,
            record: FrameRecord::new(token, now),
        };
        frame.record.target = grid.target(slot.target);
        frame.record.deadline = grid.deadline(slot.target);
        frame.take(slot, hold, grid);
        frame
    }

    pub fn take(&mut self, slot: Slot, hold: Hold, grid: &Grid) {
        self.hold = hold;
        self.slot = slot;
        self.first_target = slot.target;
        self.record.interval = grid.clock.span_of(slot.step);
        self.record.period = slot.period;
        self.record.offset = slot.period.of(self.record.interval) - slot.lead;
        self.record.origin = (hold != Hold::Early).then_some(slot.origin);
    }

    pub fn token(&self) -> Token {
        self.record.token
    }

    pub fn is_presented(&self) -> bool {
        !matches!(self.stage, Stage::Rendering(_))
    }

    pub fn ticket(&self) -> Ticket {
        let FrameRecord { token, origin, woke, deadline, target, .. } = self.record;
        Ticket { token, origin, woke, deadline, target }
    }
}
