//! The right to present one frame.

use std::sync::Weak;

use vline_events::Ticket;

use super::shared::Shared;
use crate::{Origin, Time, Token};

/// A frame that has been started. Dropping it abandons the frame.
#[must_use = "dropping a frame abandons it"]
pub struct Frame {
    pub(super) ticket: Ticket,
    /// Empty once the token is someone else's to end.
    pipeline: Weak<Shared>,
}

impl Frame {
    pub(super) fn new(ticket: Ticket, pipeline: Weak<Shared>) -> Self {
        Self { ticket, pipeline }
    }

    /// Its name, for other waits and for its statistics.
    pub fn token(&self) -> Token {
        self.ticket.token
    }

    /// When it is meant to appear. Step animation to this time.
    pub fn target(&self) -> Time {
        self.ticket.target
    }

    /// When it must be ready.
    pub fn deadline(&self) -> Time {
        self.ticket.deadline
    }

    /// Its origin. An early token has none yet, and its target and deadline are forecasts.
    pub fn origin(&self) -> Option<Origin> {
        self.ticket.origin
    }

    /// When its wait returned.
    pub fn woke(&self) -> Time {
        self.ticket.woke
    }

    /// A [`tracing`] span called `frame`, with its token and target. Enter it around the frame's
    /// work, on any thread, and the program's own events carry the token as vline's do.
    pub fn tracing_span(&self) -> tracing::Span {
        let Ticket { token, target, .. } = self.ticket;
        tracing::info_span!("frame", token = token.serial(), target_ns = target.as_nanos())
    }

    /// Keeps the frame in flight without this owner, to be ended by
    /// [`present_token`](crate::Pipeline::present_token) or
    /// [`abandon`](crate::Pipeline::abandon). Otherwise it expires a second after its target.
    pub fn into_token(mut self) -> Token {
        self.pipeline = Weak::new();
        self.ticket.token
    }
}

impl Drop for Frame {
    fn drop(&mut self) {
        if let Some(shared) = self.pipeline.upgrade() {
            shared.lock().engine_mut().abandon(self.ticket.token);
        }
    }
}

impl std::fmt::Debug for Frame {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Frame").field(&self.ticket).finish()
    }
}
