//! Displays that something else drives: a compositor's window, or an observed output.
//!
//! A frame is handed over, by the owner or by the program itself, inside a window that ends at its
//! deadline. Any earlier it could appear a refresh too soon, or replace the frame before it. Several
//! can be under way at once, since a compositor may take longer than a refresh.

mod deadline;
mod feedback;
mod hand_over;
mod rate;
mod visibility;

use std::collections::VecDeque;

use self::deadline::HiddenDeadline;
pub use self::hand_over::Turn;
use self::rate::Gaps;
use self::visibility::Visibility;
use super::{Command, Engine};
use crate::clock::Position;
use crate::frame::{Frame, Hold, Presenter, Stage};
use crate::{ClockKind, Commit, CommitId, Loss, MissBudget, Outcome, Route, Span, Time, Token};

/// A compositor that keeps a replaced buffer this long may be waiting for the next frame.
const RELEASE_TIMEOUT: Span = Span::from_millis(250);

#[derive(Debug)]
pub(super) struct Indirect {
    /// Handed over and not yet heard of, oldest first.
    sent: VecDeque<Sent>,
    /// The hand-over that a thread is in the middle of.
    in_progress: Option<CommitId>,
    newest: Option<Sent>,
    /// The frames whose buffers the compositor has not released.
    lent: Vec<(CommitId, Token)>,
    /// How long the latest frame would have taken had it not been replaced, and if it was a probe.
    replaced: Option<(Span, Option<Span>)>,
    deadline: HiddenDeadline,
    pub budget: MissBudget,
    gaps: Gaps,
    visibility: Visibility,
}

#[derive(Clone, Copy, Debug)]
struct Sent {
    commit: Commit,
    presenter: Presenter,
    /// The later of the hand-over and the frame's fence.
    at: Time,
    /// The refresh that it should make.
    aim: Time,
    in_time: bool,
    /// It was held until this long before its target, to see whether that is enough.
    probe: Option<Span>,
}

impl Indirect {
    pub fn new(refresh: Span) -> Self {
        Self {
            sent: VecDeque::with_capacity(16),
            in_progress: None,
            newest: None,
            lent: Vec::with_capacity(16),
            replaced: None,
            deadline: HiddenDeadline::new(refresh),
            budget: MissBudget::default(),
            gaps: Gaps::default(),
            visibility: Visibility::default(),
        }
    }

    pub fn was_sent_in_time(&self, token: Token) -> bool {
        self.sent.iter().any(|sent| sent.commit.frame == Some(token) && sent.in_time)
    }

    pub fn is_blanking(&self) -> bool {
        self.sent.iter().any(|sent| sent.commit.frame.is_none())
    }

    fn take_sent(&mut self, id: CommitId) -> Option<Sent> {
        self.sent.remove(self.sent.iter().position(|sent| sent.commit.id == id)?)
    }
}

impl<S: Clone> Engine<S> {
    pub(super) fn is_direct(&self) -> bool {
        self.capabilities.route == Route::Direct
    }

    /// A window's refreshes are found from the program's own frames, so those start at once. Until
    /// one is shown, the old phase is the best guess.
    pub(super) fn find_phase_from_frames(&mut self, now: Time) {
        let clock = &mut self.grid.clock;
        let phase = clock.time_at(clock.position_at(now).last_refresh());
        clock.restart(ClockKind::Measured, self.grid.timing.refresh, phase);
        self.notifications.last_refresh = None;
        self.screen.forget_place();
        self.origins.restart();
        self.publish_deadline();
    }

    pub(super) fn advance_indirect(&mut self, now: Time) {
        if self.is_direct() {
            return;
        }
        // What the program presented by its own means is not ours to paint over.
        let ours = |sent: Sent| sent.presenter == Presenter::Owner && sent.commit.frame.is_some();
        if !self.indirect.newest.is_some_and(ours) {
            self.screen.blanks_owed = 0;
        }
        self.note_late_fences();
        match self.capabilities.route {
            Route::Observed => self.end_unobserved(now),
            _ => self.watch_visibility(now),
        }
    }

    pub(super) fn indirect_timer(&self, now: Time) -> Time {
        let ending = match self.capabilities.route {
            Route::Observed => self.oldest_complete().map_or(Time::NEVER, |sent| sent.aim),
            _ => self.visibility_timer(),
        };
        let release = Some(self.release_limit()).filter(|&limit| limit > now);
        ending.min(self.commit_timer()).min(release.unwrap_or(Time::NEVER))
    }

    /// The whole refreshes that a frame spends in the compositor. They come on top of the period,
    /// which would otherwise leave no time to render.
    pub(super) fn transit(&self) -> Span {
        self.grid.clock.span_of(f64::from(self.indirect.deadline.transit()))
    }

    /// How many frames in flight do not count towards O2, as they are in transit.
    pub(super) fn frames_in_transit(&self) -> usize {
        let in_transit =
            |frame: &&Frame| frame.hold == Hold::InFlight && frame.record.committed.is_some();
        self.frames.iter().filter(in_transit).count().min(self.indirect.deadline.transit() as usize)
    }

    /// Whether another origin would find none of P+1 buffers released (O2).
    pub(super) fn lacks_buffer(&self, now: Time) -> bool {
        if self.indirect.lent.is_empty() || now >= self.release_limit() {
            return false;
        }
        let drawn =
            |frame: &&Frame| frame.hold == Hold::InFlight && frame.record.committed.is_none();
        let wanted = self.frames.iter().filter(drawn).count() + self.origins.unclaimed.len();
        let period = self.configuration.active.pace.map_or(0, |pace| pace.period.get());
        self.indirect.lent.len() + wanted > period
    }

    pub(super) fn forget_sent(&mut self, loss: Loss) {
        self.indirect.sent.clear();
        self.indirect.replaced = None;
        if self.is_direct() {
            return;
        }
        if loss == Loss::Removed {
            let lent = self.indirect.lent.drain(..);
            self.commands.extend(lent.map(|(_, token)| Command::Release(token)));
        }
        self.release_ended();
    }

    fn release_limit(&self) -> Time {
        let newest = self.indirect.newest.filter(|_| self.indirect.lent.len() > 1);
        newest.map_or(Time::NEVER, |sent| sent.at + RELEASE_TIMEOUT)
    }

    /// Only the compositor says when a buffer is free, so no flip may release one that it has.
    fn release_ended(&mut self) {
        let lent = &self.indirect.lent;
        let ended = self.screen.holding.drain(..);
        let free = ended.filter(|token| lent.iter().all(|(_, lent)| lent != token));
        self.commands.extend(free.map(Command::Release));
    }

    /// The program hands a frame over with its fence pending, and it counts from when that signals.
    fn note_late_fences(&mut self) {
        for sent in &mut self.indirect.sent {
            let frame = self.frames.iter_mut().find(|f| Some(f.token()) == sent.commit.frame);
            if let Some(frame) = frame
                && let Stage::Ready(ready) = frame.stage
            {
                frame.stage = Stage::Committed;
                if ready > sent.at {
                    let reachable = self.grid.first_blanking_after(ready + self.grid.margin.get());
                    sent.at = ready;
                    sent.aim = sent.aim.max(self.grid.target(reachable));
                    sent.probe = None;
                }
                sent.in_time &= ready <= self.grid.deadline(frame.slot.target);
            }
        }
    }

    /// The oldest hand-over, unless the display is still waiting for its GPU work.
    fn oldest_complete(&self) -> Option<Sent> {
        let sent = *self.indirect.sent.front()?;
        let frame = sent.commit.frame.and_then(|token| self.frame(token));
        let rendered = frame.is_none_or(|frame| frame.stage == Stage::Committed);
        (rendered && self.indirect.in_progress != Some(sent.commit.id)).then_some(sent)
    }

    /// An observed frame leaves flight at the first refresh that it could make. That paces the
    /// frames after it, but is no fact about this one, so its record says nothing of it.
    fn end_unobserved(&mut self, now: Time) {
        while let Some(sent) = self.oldest_complete().filter(|sent| sent.aim <= now) {
            self.indirect.sent.pop_front();
            let Some(index) = sent.commit.frame.and_then(|token| self.index_of(token)) else {
                continue;
            };
            let (token, target) = (self.frames[index].token(), self.frames[index].slot.target);
            let lateness = self.refresh_at(sent.aim) - self.grid.refresh_for(target);
            self.end(index, Outcome::Unobserved);
            self.count_repeats(lateness.max(0.0) as u32);
            self.release_ended();
            if lateness > 0.0 {
                self.push_targets_back(target + lateness);
            }
            self.configuration.apply(token);
            self.settings_changed();
        }
    }

    fn refresh_at(&self, time: Time) -> Position {
        self.grid.clock.position_at(time).nearest_refresh()
    }
}
