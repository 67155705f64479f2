//! A compositor between the program and the driver, as Wayland's presentation-time describes one.
//!
//! An observed output takes frames in the same way, and says nothing of them.

use std::collections::VecDeque;

use vline_events::{Commit, CommitId, Fact, Feedback, FlipKind, Route, Span, Time};

use super::DisplayModel;
use crate::Hiding;

#[derive(Debug, Default)]
pub(super) struct Window {
    /// Commits, and the time from which each can be on screen.
    queued: VecDeque<(Commit, Time)>,
    /// The newest commit, whose buffer it holds, and whether it has drawn since.
    newest: Option<CommitId>,
    drawn: bool,
    pub hiding: Option<Hiding>,
    pub release_delay: Span,
}

impl Window {
    pub fn is_busy(&self) -> bool {
        self.hiding.is_none() && self.newest.is_some() && !(self.drawn && self.queued.is_empty())
    }
}

impl DisplayModel {
    pub(super) fn commit_to_window(&mut self, commit: Commit, now: Time) -> FlipKind {
        if let Some(replaced) = self.window.newest.replace(commit.id) {
            self.tell(now + self.window.release_delay, replaced, Feedback::Released);
        }
        self.window.drawn = false;
        let jitter = self.random.i64(0..=self.profile.commit_jitter.as_nanos().max(0));
        let delay = Span::from_nanos(jitter) + std::mem::take(&mut self.faults.slow_commit);
        self.window.queued.push_back((commit, now + self.profile.commit_time + delay));
        let kept = match self.window.hiding {
            None => usize::MAX,
            Some(Hiding::KeepsCommits) => 1,
            Some(Hiding::DiscardsCommits) => 0,
        };
        self.discard_all_but(kept, now);
        FlipKind::Synchronized
    }

    /// Shows the newest commit that came in time for this refresh.
    pub(super) fn repaint(&mut self, first_line: Time, timestamp: Time, arrives: Time) {
        if !self.window.is_busy() {
            return;
        }
        let arrives = arrives + self.faults.flip_event_delay;
        let queued = &self.window.queued;
        if let Some(index) = queued.iter().rposition(|&(_, through)| through <= first_line) {
            self.discard_all_but(queued.len() - index, arrives);
            let Some((commit, _)) = self.window.queued.pop_front() else { return };
            self.show(commit, first_line);
            let refresh = self.profile.states_refresh.then_some(self.profile.timing.refresh);
            if !std::mem::take(&mut self.faults.lose_flip_event) {
                self.tell(arrives, commit.id, Feedback::Shown { at: timestamp, refresh });
            }
        }
        if let Some(newest) = self.window.newest.filter(|_| self.window.queued.is_empty()) {
            self.window.drawn = true;
            self.tell(arrives, newest, Feedback::Drawn);
        }
    }

    fn discard_all_but(&mut self, kept: usize, arrives: Time) {
        while self.window.queued.len() > kept
            && let Some((commit, _)) = self.window.queued.pop_front()
        {
            self.tell(arrives, commit.id, Feedback::Discarded);
        }
    }

    fn tell(&mut self, arrives: Time, id: CommitId, feedback: Feedback) {
        if self.profile.route == Route::Composited {
            self.post(arrives, Fact::Feedback(id, feedback));
        }
    }
}
