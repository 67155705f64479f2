//! Whether anyone can see a window (W10).
//!
//! No compositor says so. Some keep a hidden window's last commit until it is visible again, and
//! others discard every commit.

use crate::engine::Engine;
use crate::frame::Presenter;
use crate::{CommitId, Loss, Span, Time};

/// A window that has had no frame shown for this long is hidden.
const PATIENCE: Span = Span::from_millis(250);
/// How often a hidden window tries a frame, if the compositor may owe it no word.
const RETRY: Span = Span::from_secs(2);

#[derive(Debug, Default)]
pub(super) struct Visibility {
    /// When the first of an unbroken run of frames that were not shown was handed over.
    unshown_since: Option<Time>,
    /// The compositor has not drawn since the newest commit, and will say when it does.
    awaits_drawing: bool,
    retry_at: Time,
}

impl Visibility {
    pub fn sent(&mut self) {
        self.awaits_drawing = true;
    }
}

impl<S: Clone> Engine<S> {
    pub(super) fn watch_visibility(&mut self, now: Time) {
        if self.visibility_timer() <= now {
            if self.is_hidden() { self.try_again(now) } else { self.hide(now) }
        }
    }

    pub(super) fn visibility_timer(&self) -> Time {
        if !self.is_hidden() {
            return self.oldest_complete().map_or(Time::NEVER, |sent| sent.aim + PATIENCE);
        }
        // A present by the program's own means may have committed nothing.
        let ours = self.indirect.newest.is_some_and(|sent| sent.presenter == Presenter::Owner);
        let visibility = &self.indirect.visibility;
        if ours && visibility.awaits_drawing { Time::NEVER } else { visibility.retry_at }
    }

    pub(super) fn note_unshown(&mut self, sent_at: Time, now: Time) {
        let since = *self.indirect.visibility.unshown_since.get_or_insert(sent_at);
        if sent_at - since >= PATIENCE {
            self.hide(now);
        }
    }

    pub(super) fn become_visible(&mut self, now: Time) {
        self.indirect.visibility.unshown_since = None;
        self.try_again(now);
    }

    pub(super) fn handle_drawn(&mut self, id: CommitId, now: Time) {
        let visibility = &mut self.indirect.visibility;
        visibility.awaits_drawing &= self.indirect.newest.is_some_and(|sent| sent.commit.id != id);
        // One that draws a window and still discards its frames must not start a busy loop.
        if visibility.retry_at - RETRY + PATIENCE <= now {
            self.try_again(now);
        }
    }

    fn is_hidden(&self) -> bool {
        self.availability.loss == Some(Loss::Hidden)
    }

    fn hide(&mut self, now: Time) {
        self.indirect.visibility.unshown_since.get_or_insert(now - PATIENCE);
        self.indirect.visibility.retry_at = now + RETRY;
        self.handle_loss(Loss::Hidden);
    }

    fn try_again(&mut self, now: Time) {
        if self.is_hidden() {
            self.availability.loss = None;
            self.find_phase(now);
        }
    }
}
