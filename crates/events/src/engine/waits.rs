//! What a wait for a frame event finds (W1, W7, W9). The owner does the blocking.

use super::Engine;
use crate::frame::{Hold, Latch, Stage};
use crate::{EventType, GpuHang, InvalidArgument, Notice, Span, Time, Token, WaitRecord};

/// When a wait can end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outlook {
    /// The event can be claimed.
    Now,
    /// It is due at this time.
    At(Time),
    /// It waits for something else to happen.
    Blocked,
}

impl<S: Clone> Engine<S> {
    /// Checks the arguments of a wait. A wait under way is checked again whenever it wakes.
    pub fn check_wait(&self, kind: EventType, token: Option<Token>) -> Result<(), InvalidArgument> {
        if !self.configuration.can_occur(kind) {
            return Err(InvalidArgument::NotScheduled(kind));
        }
        match (kind, token) {
            (EventType::Origin, Some(_)) => Err(InvalidArgument::TokenNotTaken),
            (EventType::Latch, None) => Err(InvalidArgument::TokenNeeded),
            (_, Some(token)) => self.check_issued(token),
            (_, None) => Ok(()),
        }
    }

    /// When a wait for `kind` can end. For the latch without a token: that of any frame.
    pub fn outlook(&self, kind: EventType, token: Option<Token>, now: Time) -> Outlook {
        let (pending, due) = match (kind, token) {
            (EventType::Origin, _) if self.can_claim_origin() => (true, None),
            (EventType::Origin, _) => (false, self.next_origin()),
            (EventType::Vblank, _) => (self.notifications.vblank.is_some(), None),
            (EventType::Flip, _) => (self.notifications.flip.is_some(), None),
            (EventType::Latch, None) => {
                let signalled = Stage::Rendering(Latch::Signalled);
                (self.frames.iter().any(|frame| frame.stage == signalled), self.next_latch())
            }
            (EventType::Latch, Some(token)) => match self.frame(token) {
                Some(frame) if frame.hold == Hold::Early => (false, self.next_origin()),
                Some(frame) if frame.stage == Stage::Rendering(Latch::Ahead) => {
                    let due = self.latch_time(frame);
                    (due.is_none_or(|due| due <= now), due)
                }
                _ => (true, None),
            },
        };
        match due {
            _ if pending => Outlook::Now,
            Some(due) if due > now => Outlook::At(due),
            _ => Outlook::Blocked,
        }
    }

    /// Claims a vblank, a flip or `token`'s latch, whose outlook is [`Outlook::Now`].
    pub fn claim_notice(
        &mut self,
        kind: EventType,
        token: Option<Token>,
        now: Time,
    ) -> Option<Notice> {
        match kind {
            EventType::Origin => None,
            EventType::Latch => Some(self.claim_latch(token?, now)),
            EventType::Vblank | EventType::Flip => self.pending_notice(kind).take(),
        }
    }

    /// Corrects when an origin or latch wait returned, for an owner that claims a moment ahead.
    pub fn record_return(&mut self, kind: EventType, token: Token, now: Time) {
        match (kind, self.record_mut(token)) {
            (EventType::Origin, Ok(record)) => record.woke = now,
            (EventType::Latch, Ok(record)) => record.latched = Some(now),
            _ => {}
        }
    }

    /// Ties a wait that has ended to its frame.
    pub fn record_wait(&mut self, token: Token, wait: WaitRecord) {
        if let Ok(record) = self.record_mut(token) {
            record.add_wait(wait);
        }
    }

    /// Sets how long a fence may stay unsignalled before it counts as a hang.
    pub fn set_hang_timeout(&mut self, timeout: Span) -> Result<(), InvalidArgument> {
        if timeout <= Span::ZERO {
            return Err(InvalidArgument::HangTimeout(timeout));
        }
        self.hang_timeout = timeout;
        Ok(())
    }

    /// The first hang that there is or will be unless a fence signals, and from when it counts.
    pub fn gpu_hang(&self) -> Option<(Time, GpuHang)> {
        let hangs = self.frames.iter().filter_map(|frame| match frame.stage {
            Stage::Failed => Some((Time::default(), frame.token())),
            Stage::Fenced(since) => Some((since + self.hang_timeout, frame.token())),
            _ => None,
        });
        hangs.min().map(|(from, token)| (from, GpuHang { token }))
    }
}
