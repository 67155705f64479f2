//! When the oldest ready frame is handed to the display, and how (P4 to P8).
//!
//! A commit cannot be taken back and takes the first refresh it can, so frames are held here.

use super::Engine;
use crate::clock::Position;
use crate::frame::{Frame, Hold, Stage};
use crate::{ClockKind, Commit, CommitId, FlipKind, GivenUp, Refusal, Span, Tearing, Time, Token};

const FIRST_RETRY: Span = Span::from_micros(50);
/// A driver that is busy for this long will not take the commit.
const RETRY_LIMIT: Span = Span::from_secs(1);
/// With no word of a refresh, it has surely passed this share of a refresh after it was expected.
const SURELY_PASSED: f64 = 0.25;

#[derive(Debug, Default)]
pub(super) struct Screen {
    /// The one commit that a display can have outstanding.
    pub pending: Option<Pending>,
    /// Black frames to commit before any other.
    pub blanks_owed: u8,
    /// The display would not take the latest black frame.
    pub blank_refused: bool,
    /// Ended frames whose buffers may be on screen.
    pub holding: Vec<Token>,
    /// The target that the frame on screen took, with its fraction.
    pub last_shown: Option<Position>,
    /// The refresh of the latest flip of that frame, which may be before its target (P6).
    pub last_flip: Option<Position>,
    retry: Option<Retry>,
    next_id: u64,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Pending {
    pub commit: Commit,
    pub at: Time,
    /// The refresh that it should make.
    pub aim: Position,
    pub in_time: bool,
    pub tear_refused: bool,
}

#[derive(Clone, Copy, Debug)]
struct Retry {
    since: Time,
    at: Time,
}

impl Screen {
    pub fn was_committed_in_time(&self, token: Token) -> bool {
        self.pending.is_some_and(|pending| pending.commit.frame == Some(token) && pending.in_time)
    }

    /// For when the screen no longer shows a frame in a known place.
    pub fn forget_place(&mut self) {
        self.last_shown = None;
        self.last_flip = None;
    }

    /// Whether a commit is of the frame that is on screen already.
    pub fn is_repeat(&self, commit: Commit) -> bool {
        commit.frame.is_some_and(|token| self.holding.contains(&token))
    }

    pub fn cancel(&mut self) {
        self.pending = None;
        self.retry = None;
        self.blanks_owed = 0;
        self.blank_refused = false;
    }
}

struct Plan {
    frame: Option<Token>,
    at: Time,
    aim: Position,
    /// As wanted, whether or not the display can tear.
    kind: FlipKind,
}

impl<S: Clone> Engine<S> {
    /// The commit to make now, if any. Its result goes to [`handle_commit`](Self::handle_commit).
    pub fn poll_commit(&mut self, now: Time) -> Option<Commit> {
        if !self.is_direct() {
            return self.poll_hand_over(now);
        }
        let plan = self.plan(now).filter(|plan| plan.at <= now)?;
        let tear_refused = plan.kind == FlipKind::Torn && !self.can_tear();
        let kind = if tear_refused { FlipKind::Synchronized } else { plan.kind };
        self.screen.next_id += 1;
        let commit = Commit { id: CommitId(self.screen.next_id), frame: plan.frame, kind };
        let mut in_time = false;
        if let Some(frame) = self.frames.first_mut().filter(|f| Some(f.token()) == plan.frame) {
            frame.stage = Stage::Committed;
            frame.record.committed = Some(now);
            // A commit that is held until its very moment is in time if its frame was.
            let timed = self.grid.clock.kind() == ClockKind::Synthetic || self.grid.is_variable();
            let since = frame.record.ready.filter(|_| timed).unwrap_or(now);
            in_time = since <= self.grid.deadline(frame.slot.target);
        } else if plan.frame.is_none() {
            self.screen.blanks_owed -= 1;
            self.screen.blank_refused = false;
        }
        self.screen.pending =
            Some(Pending { commit, at: now, aim: plan.aim, in_time, tear_refused });
        Some(commit)
    }

    /// Takes in the display's answer to a commit: how it will flip, or why not.
    pub fn handle_commit(&mut self, id: CommitId, result: Result<FlipKind, Refusal>, now: Time) {
        if !self.is_direct() {
            return self.handle_hand_over(id, result.err());
        }
        let Some(pending) = self.screen.pending.as_mut().filter(|p| p.commit.id == id) else {
            return;
        };
        match result {
            Ok(kind) => {
                pending.tear_refused |= pending.commit.kind != kind;
                pending.commit.kind = kind;
                self.screen.retry = None;
            }
            Err(refusal) => {
                let commit = pending.commit;
                self.screen.pending = None;
                self.handle_refusal(commit, refusal, now);
            }
        }
    }

    fn handle_refusal(&mut self, commit: Commit, refusal: Refusal, now: Time) {
        let token = commit.frame;
        if let Some(frame) = token.and_then(|token| self.frame_mut(token)) {
            frame.stage = Stage::Ready(frame.record.ready.unwrap_or(now));
            frame.record.committed = None;
        }
        let since = self.screen.retry.take().map_or(now, |retry| retry.since);
        let reason = match refusal {
            Refusal::Lost(loss) => return self.handle_loss(loss),
            // The display will repeat the frame by itself.
            _ if self.screen.is_repeat(commit) => return self.screen.last_flip = None,
            // A blank or a suspend passed this frame over while its commit was under way.
            _ if token.is_some() && self.screen.blanks_owed > 0 => GivenUp::Blanked,
            Refusal::Busy if now - since < RETRY_LIMIT => {
                let pause = (now - since).max(FIRST_RETRY).min(self.grid.refresh());
                self.screen.retry = Some(Retry { since, at: now + pause });
                self.screen.blanks_owed += u8::from(token.is_none());
                return;
            }
            Refusal::Busy | Refusal::Rejected => {
                tracing::warn!(token = token.map(Token::serial), ?refusal, "commit refused");
                self.screen.blank_refused |= token.is_none();
                GivenUp::Rejected
            }
        };
        self.give_up(reason, |frame| Some(frame.token()) == token);
    }

    pub(super) fn screen_timer(&self, now: Time) -> Time {
        match self.screen.pending {
            Some(pending) => self.flip_timeout(&pending),
            None if !self.is_direct() => self.indirect_timer(now),
            None => self.plan(now).map_or(Time::NEVER, |plan| plan.at),
        }
    }

    fn plan(&self, now: Time) -> Option<Plan> {
        if self.screen.pending.is_some() {
            return None;
        }
        let mut plan = if self.screen.blanks_owed > 0 {
            let aim = self.grid.first_blanking_after(now);
            Plan { frame: None, at: now, aim, kind: FlipKind::Synchronized }
        } else {
            let front = self.frames.first().filter(|frame| frame.hold != Hold::Early);
            let next = front.and_then(|frame| match frame.stage {
                Stage::Ready(ready) => Some(self.plan_frame(frame, ready, now)),
                _ => None,
            });
            let repeat = self.next_repeat(now).map(|(token, aim)| {
                let at = self.grid.deadline(aim).max(now);
                Plan { frame: Some(token), at, aim, kind: FlipKind::Synchronized }
            });
            next.into_iter().chain(repeat).min_by_key(|plan| plan.at)?
        };
        plan.at = self.screen.retry.map_or(plan.at, |retry| retry.at.max(plan.at));
        Some(plan)
    }

    fn plan_frame(&self, frame: &Frame, ready: Time, now: Time) -> Plan {
        let grid = &self.grid;
        let target = grid.refresh_for(frame.slot.target);
        let soonest = grid.first_blanking_after(now);
        // A synthetic clock holds every commit until its refresh, which does not make it late.
        let held = grid.clock.kind() == ClockKind::Synthetic;
        let tear_at = self.tear_time(frame, if held { ready } else { now });
        let kind = if tear_at.is_some() { FlipKind::Torn } else { FlipKind::Synchronized };
        let (at, aim) = match tear_at {
            Some(at) if self.can_tear() => (at, soonest),
            _ if grid.is_variable() => {
                let at = tear_at.unwrap_or(grid.deadline(target));
                (at, grid.clock.position_at(at.max(now) + grid.overhead()))
            }
            _ if held => {
                let reachable = grid.first_blanking_after(ready + grid.margin.get());
                let after_last = self.screen.last_flip.map(|last| last + 1.0);
                let aim = if tear_at.is_some() { reachable } else { reachable.max(target) };
                let aim = after_last.map_or(aim, |after| aim.max(after));
                (grid.target(aim), aim)
            }
            Some(_) => (now, soonest),
            None if self.has_seen_refresh(target - 1.0) => (now, soonest.max(target)),
            None => (grid.clock.time_at(target - 1.0 + SURELY_PASSED), soonest.max(target)),
        };
        Plan { frame: Some(frame.token()), at, aim, kind }
    }

    fn has_seen_refresh(&self, position: Position) -> bool {
        let vblank = self.notifications.last_refresh.filter(|_| self.capabilities.vblank_events);
        vblank.is_some_and(|(seen, _)| seen >= position)
            || self.screen.last_flip.is_some_and(|flip| flip >= position)
    }

    /// When the frame should tear in, if it should (P6).
    fn tear_time(&self, frame: &Frame, now: Time) -> Option<Time> {
        let grid = &self.grid;
        let percent = match frame.tearing {
            Tearing::Immediate => return Some(now),
            Tearing::Threshold(percent @ 1..) if !grid.is_variable() => f64::from(percent),
            _ => return None,
        };
        if now <= grid.deadline(frame.slot.target) {
            return None;
        }
        let missed = grid.refresh_under_way(now) >= grid.refresh_for(frame.slot.target);
        if missed && grid.scanned_percent(now) <= percent {
            return Some(now);
        }
        // Too late to be sure of the coming refresh: tearing in its blanking is sure and unseen.
        let coming = grid.first_blanking_after(now);
        (now > grid.deadline(coming)).then(|| grid.blanking_start(coming))
    }

    fn can_tear(&self) -> bool {
        self.capabilities.tearing && !self.grid.is_variable()
    }
}
