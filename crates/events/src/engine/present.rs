//! Presenting a frame, its fence, and blanking (P1 to P3).

use super::Engine;
use crate::frame::{Frame, Stage};
use crate::{GivenUp, InvalidArgument, Outcome, Tearing, Time, Token};

/// What became of a present.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presented {
    /// The frame will be shown.
    Queued,
    /// Its token is from before a suspend or a loss of the display, or a blank ended its wait for
    /// an origin.
    Discarded,
}

/// The state of a frame's GPU work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FenceState {
    /// It is still running.
    Pending,
    /// It ended at this time.
    Signalled(Time),
    /// It ended in an error.
    Failed,
}

impl<S: Clone> Engine<S> {
    /// What [`present`](Self::present) would answer.
    pub fn check_present(
        &self,
        token: Token,
        tearing: Tearing,
    ) -> Result<Presented, InvalidArgument> {
        self.check_issued(token)?;
        if let Tearing::Threshold(percent @ 101..) = tearing {
            return Err(InvalidArgument::Threshold(percent));
        }
        if let Some(frame) = self.frame(token) {
            return match frame.is_presented() {
                true => Err(InvalidArgument::AlreadyPresented(token)),
                false => Ok(Presented::Queued),
            };
        }
        let interrupted = |outcome| {
            matches!(outcome, Outcome::GivenUp(GivenUp::Suspended | GivenUp::DisplayLost))
        };
        match self.history.find(token) {
            Some(record) if interrupted(record.outcome) => Ok(Presented::Discarded),
            Some(record) if record.presented.is_some() => {
                Err(InvalidArgument::AlreadyPresented(token))
            }
            _ if token < self.availability.first_live_token => Ok(Presented::Discarded),
            _ => Err(InvalidArgument::Overtaken(token)),
        }
    }

    /// Queues a frame. It waits there until [`handle_fence`](Self::handle_fence) says it is ready.
    pub fn present(
        &mut self,
        token: Token,
        tearing: Tearing,
        now: Time,
    ) -> Result<Presented, InvalidArgument> {
        let presented = self.check_present(token, tearing)?;
        if let Some(frame) = self.frame_mut(token) {
            tracing::trace!(token = token.serial(), "present");
            frame.stage = Stage::Fenced(now);
            frame.tearing = tearing;
            frame.record.presented = Some(now);
            self.give_up(GivenUp::Overtaken, |frame| {
                frame.token() < token && !frame.is_presented()
            });
            self.configuration.capture(token);
        }
        Ok(presented)
    }

    /// Takes in the state of all of a presented frame's fences together.
    pub fn handle_fence(&mut self, token: Token, state: FenceState, now: Time) {
        let Some(frame) = self.frame_mut(token) else { return };
        let Stage::Fenced(presented) = frame.stage else { return };
        match state {
            FenceState::Pending => {}
            FenceState::Failed => frame.stage = Stage::Failed,
            FenceState::Signalled(at) => {
                // Drivers swap signalled fences for stubs with unrelated times.
                let ready = at.min(now).max(presented);
                frame.stage = Stage::Ready(ready);
                frame.record.ready = Some(ready);
                self.measure(token);
            }
        }
    }

    /// The deadline that a frame has now, which is later than its first if it was pushed back.
    pub fn deadline(&self, token: Token) -> Option<Time> {
        Some(self.grid.deadline(self.frame(token)?.slot.target))
    }

    /// Gives up the queued frames and orders a black screen. Unpresented tokens stay good.
    pub fn blank(&mut self) {
        let queued = |frame: &Frame| frame.is_presented() && frame.stage != Stage::Committed;
        self.give_up(GivenUp::Blanked, queued);
        self.screen.forget_place();
        if self.availability.loss.is_none() {
            self.screen.blanks_owed = self.screen.blanks_owed.max(1);
        }
    }

    /// Whether the display refused the latest black screen, and so shows what it did before.
    pub fn was_blank_refused(&self) -> bool {
        self.screen.blank_refused
    }

    /// Whether a black screen is ordered and not yet shown.
    pub fn is_blanking(&self) -> bool {
        self.screen.blanks_owed > 0
            || self.indirect.is_blanking()
            || self.screen.pending.is_some_and(|p| p.commit.frame.is_none())
    }
}
