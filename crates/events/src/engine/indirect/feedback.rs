//! What follows from a compositor's word on a commit.

use super::Sent;
use super::deadline::HiddenDeadline;
use crate::engine::commits::Pending;
use crate::engine::flips::Stamp;
use crate::engine::{Command, Engine};
use crate::frame::Stage;
use crate::margin::CommitMargin;
use crate::{CommitId, Feedback, GivenUp, RefreshMode, Span, Tearing, Time, Timing};

/// Rates this close are one output's, stated with other rounding.
const SAME_RATE: f64 = 0.005;

impl<S: Clone> Engine<S> {
    pub(in crate::engine) fn handle_feedback(&mut self, id: CommitId, word: Feedback, now: Time) {
        match word {
            Feedback::Shown { at, refresh } => self.handle_shown(id, at, refresh, now),
            Feedback::Discarded => self.handle_discard(id, now),
            Feedback::Drawn => self.handle_drawn(id, now),
            Feedback::Released => {
                let released = self.indirect.lent.extract_if(.., |(lent, _)| *lent == id);
                self.commands.extend(released.map(|(_, token)| Command::Release(token)));
            }
        }
        self.release_ended();
    }

    pub(super) fn publish_deadline(&mut self) {
        let margin =
            (self.indirect.deadline.overhead() - self.grid.timing.blanking()).max(Span::ZERO);
        self.grid.margin = CommitMargin::new(margin, margin);
    }

    fn handle_shown(&mut self, id: CommitId, at: Time, refresh: Option<Span>, now: Time) {
        self.become_visible(now);
        let plausible = self.grid.clock.is_plausible(at, now);
        if plausible {
            self.follow_rate(at, refresh, now);
        }
        // The first frame waits for its window to be mapped, and tells nothing of the deadline.
        let informative = plausible && self.grid.clock.has_phase();
        if plausible {
            self.grid.clock.observe(at);
        }
        let Some(sent) = self.indirect.take_sent(id) else { return };
        while let Some(older) = self.indirect.sent.front().filter(|older| older.commit.id.0 < id.0)
        {
            self.handle_discard(older.commit.id, now);
        }
        let replaced = self.indirect.replaced.take();
        let stamp = match plausible && at >= sent.at {
            true => Stamp::Reported(at),
            false => Stamp::Estimated(self.grid.target(self.refresh_at(sent.aim.min(now)))),
        };
        self.show_sent(sent, stamp);
        if informative && stamp == Stamp::Reported(at) {
            if let Some((took, probe)) = replaced {
                self.indirect.deadline.observe_replaced(took, probe);
            }
            self.indirect.deadline.observe(at - sent.at, sent.probe);
            self.publish_deadline();
        }
    }

    fn show_sent(&mut self, sent: Sent, stamp: Stamp) {
        let (Stamp::Reported(at) | Stamp::Estimated(at)) = stamp;
        let refresh = self.refresh_at(at);
        let mut tear_refused = false;
        if let Some(index) = sent.commit.frame.and_then(|token| self.index_of(token)) {
            let frame = &mut self.frames[index];
            let late = refresh - self.grid.refresh_for(frame.slot.target);
            tear_refused = match frame.tearing {
                Tearing::Immediate => true,
                Tearing::Threshold(percent) => percent > 0 && late > 0.0,
                Tearing::Never => false,
            };
            // A frame that came too soon leaves a repeat behind it.
            frame.slot.target = frame.slot.target + late.min(0.0);
            frame.stage = Stage::Committed;
        }
        let Sent { commit, at, in_time, .. } = sent;
        self.release_ended();
        self.show(Pending { commit, at, aim: refresh, in_time, tear_refused }, stamp);
    }

    fn handle_discard(&mut self, id: CommitId, now: Time) {
        let Some(sent) = self.indirect.take_sent(id) else { return };
        // It missed its refresh, if the next frame proves that the window is visible.
        let next_chance = sent.aim + self.grid.refresh();
        self.indirect.replaced = Some((next_chance - sent.at, sent.probe));
        self.give_up(GivenUp::Discarded, |frame| Some(frame.token()) == sent.commit.frame);
        self.note_unshown(sent.at, now);
    }

    /// The window may have moved to another output, and a compositor need not state the rate.
    fn follow_rate(&mut self, at: Time, stated: Option<Span>, now: Time) {
        let current = self.grid.timing;
        self.indirect.gaps.observe(at);
        let refresh = stated.or_else(|| self.indirect.gaps.refresh_other_than(current.refresh));
        let timing = refresh.map(|refresh| Timing { refresh, ..current });
        if let Some(timing) = timing.filter(Timing::is_possible)
            && (timing.refresh / current.refresh - 1.0).abs() > SAME_RATE
        {
            tracing::info!(hertz = timing.refresh.as_hz(), "the window's refresh rate changed");
            self.indirect.deadline = HiddenDeadline::new(timing.refresh);
            self.handle_mode(timing, RefreshMode::Fixed, now);
        }
    }
}
