//! When a frame is handed to a display that something else drives (P4, P5).

use super::Sent;
use crate::engine::Engine;
use crate::frame::{Frame, Hold, Presenter, Stage};
use crate::{
    Commit, CommitId, EventType, FlipKind, GivenUp, InvalidArgument, Presented, Refusal, Route,
    Span, Tearing, Time, Token,
};

/// A commit window is a refresh long, and its ends are known only roughly. An early frame is
/// released this share of a refresh before its deadline, which is the furthest from both.
const MIDDLE: f64 = 0.5;

/// When the program may present a frame by its own means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Turn {
    /// From this time on.
    At(Time),
    /// After its origin, or after an earlier frame.
    Blocked,
    /// The frame has been given up.
    Never,
}

struct Plan {
    frame: Option<Token>,
    presenter: Presenter,
    at: Time,
    /// The first refresh that it may have.
    earliest: Time,
    probe: Option<Span>,
}

impl<S: Clone> Engine<S> {
    /// As [`present`](Self::present), for a frame that the program hands over itself, at its
    /// [`turn`](Self::turn).
    pub fn present_by(
        &mut self,
        token: Token,
        tearing: Tearing,
        now: Time,
    ) -> Result<Presented, InvalidArgument> {
        let presented = self.present(token, tearing, now)?;
        if let Some(frame) = self.frame_mut(token) {
            frame.presenter = Presenter::Program;
        }
        Ok(presented)
    }

    /// When [`take_turn`](Self::take_turn) will succeed, as things stand.
    pub fn turn(&self, token: Token) -> Turn {
        match self.plan_hand_over() {
            Some(plan) if plan.frame == Some(token) => Turn::At(plan.at),
            _ if self.frame(token).is_some() => Turn::Blocked,
            _ => Turn::Never,
        }
    }

    /// Starts the program's own hand-over, if it is due. Its result goes to
    /// [`handle_commit`](Self::handle_commit), and until then no other starts.
    pub fn take_turn(&mut self, token: Token, now: Time) -> Option<Commit> {
        let plan = self.plan_hand_over().filter(|plan| plan.frame == Some(token))?;
        self.hand_over(&plan, now)
    }

    /// Gives up a frame whose turn the program will not take, so that later ones get theirs.
    pub fn withdraw(&mut self, token: Token) {
        self.give_up(GivenUp::Abandoned, |frame| frame.token() == token);
    }

    pub(in crate::engine) fn poll_hand_over(&mut self, now: Time) -> Option<Commit> {
        let plan = self.plan_hand_over().filter(|plan| plan.presenter == Presenter::Owner)?;
        self.hand_over(&plan, now)
    }

    pub(in crate::engine) fn handle_hand_over(&mut self, id: CommitId, refusal: Option<Refusal>) {
        self.indirect.in_progress.take_if(|current| *current == id);
        let Some(refusal) = refusal else { return };
        self.indirect.lent.retain(|&(lent, _)| lent != id);
        let sent = self.indirect.take_sent(id);
        if let Refusal::Lost(loss) = refusal {
            if let Some(token) = sent.and_then(|sent| sent.commit.frame) {
                self.give_up(GivenUp::DisplayLost, |frame| frame.token() == token);
            }
            self.handle_loss(loss);
        } else if let Some(Sent { commit, .. }) = sent {
            self.screen.blank_refused |= commit.frame.is_none();
            self.give_up(GivenUp::Rejected, |frame| Some(frame.token()) == commit.frame);
        }
        self.release_ended();
    }

    pub(super) fn commit_timer(&self) -> Time {
        let plan = self.plan_hand_over().filter(|plan| plan.presenter == Presenter::Owner);
        plan.map_or(Time::NEVER, |plan| plan.at)
    }

    fn hand_over(&mut self, plan: &Plan, now: Time) -> Option<Commit> {
        if plan.at > now {
            return None;
        }
        let serial = self.indirect.newest.map_or(0, |sent| sent.commit.id.0) + 1;
        let commit =
            Commit { id: CommitId(serial), frame: plan.frame, kind: FlipKind::Synchronized };
        let reachable = self.grid.first_blanking_after(now + self.grid.margin.get());
        let mut sent = Sent {
            commit,
            presenter: plan.presenter,
            at: now,
            aim: plan.earliest,
            in_time: false,
            probe: plan.probe,
        };
        if plan.probe.is_none() {
            sent.aim = sent.aim.max(self.grid.target(reachable));
        }
        if let Some(index) = plan.frame.and_then(|token| self.index_of(token)) {
            let target = self.grid.refresh_for(self.frames[index].slot.target);
            sent.in_time = self.refresh_at(sent.aim) <= target;
            self.frames[index].record.committed = Some(now);
            if plan.presenter == Presenter::Owner {
                self.indirect.lent.push((commit.id, self.frames[index].token()));
            }
        } else {
            self.screen.blanks_owed = 0;
            self.screen.blank_refused = false;
        }
        self.indirect.sent.push_back(sent);
        self.indirect.newest = Some(sent);
        self.indirect.in_progress = Some(commit.id);
        self.indirect.visibility.sent();
        self.note_late_fences();
        Some(commit)
    }

    fn plan_hand_over(&self) -> Option<Plan> {
        if self.indirect.in_progress.is_some() {
            return None;
        }
        let grid = &self.grid;
        let free = self.indirect.sent.back().map(|sent| self.refresh_at(sent.aim) + 1.0);
        let opening = |refresh| grid.deadline(refresh) - grid.clock.span_of(MIDDLE);
        if self.screen.blanks_owed > 0 {
            let (at, earliest) =
                free.map(|free| (opening(free), grid.target(free))).unwrap_or_default();
            return Some(Plan {
                frame: None,
                presenter: Presenter::Owner,
                at,
                earliest,
                probe: None,
            });
        }
        let frame = self.frames.iter().find(|frame| frame.record.committed.is_none())?;
        let since = match (frame.stage, frame.presenter) {
            _ if frame.hold == Hold::Early => return None,
            (Stage::Ready(since), _) => since,
            (_, Presenter::Program) => frame.record.presented?,
            _ => return None,
        };
        let wanted = match frame.tearing {
            Tearing::Immediate => grid.first_blanking_after(since + grid.margin.get()),
            _ => grid.refresh_for(frame.slot.target),
        };
        let refresh = free.map_or(wanted, |free| free.max(wanted));
        let earliest = grid.target(refresh);
        let probe = self.probe_with(frame).filter(|&room| since <= earliest - room);
        let at = probe.map_or(opening(refresh), |room| earliest - room);
        Some(Plan { frame: Some(frame.token()), presenter: frame.presenter, at, earliest, probe })
    }

    /// Whether an event would come later if the deadline did.
    fn is_held_back(&self, kind: EventType) -> bool {
        self.configuration.active.event(kind).is_some_and(|setting| {
            let whole = setting.pace.period.of(self.grid.fit(setting.pace.interval).length);
            setting.offset.is_none_or(|offset| whole - offset + self.transit() <= self.overhead())
        })
    }

    /// A probe can cost a repeat, so a program that has no use for a later deadline is spared them,
    /// unless its frames have been missing the assumed one.
    fn probe_with(&self, frame: &Frame) -> Option<Span> {
        let is_useful = || {
            self.indirect.deadline.is_lost()
                || self.is_held_back(EventType::Origin)
                || self.is_held_back(EventType::Latch)
        };
        let wanted = self.capabilities.route == Route::Composited
            && frame.tearing != Tearing::Immediate
            && self.grid.clock.has_phase()
            && is_useful()
            && self.indirect.sent.iter().all(|sent| sent.probe.is_none());
        self.indirect.deadline.probe(self.indirect.budget).filter(|_| wanted)
    }
}
