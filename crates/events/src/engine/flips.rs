//! What follows when a commit reaches the screen (O6, P5, P7, P8).

use super::commits::Pending;
use super::{Command, Engine};
use crate::clock::Position;
use crate::frame::Hold;
use crate::{
    ClockKind, CommitId, EventType, FlipKind, Notice, Outcome, RefreshMode, Shown, Span, Time,
    rounding,
};

const LEAST_FLIP_TIMEOUT: Span = Span::from_millis(100);
/// A frame committed this soon after it was ready went straight out. Its margin has to cover
/// that hand-over too.
const HAND_OVER: Span = Span::from_millis(1);
const VBLANK_JITTER: Span = Span::from_micros(50);
/// A gap that is over by up to this share of an interval holds no repeat.
const JITTER: f64 = 0.01;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stamp {
    Reported(Time),
    Estimated(Time),
}

impl<S: Clone> Engine<S> {
    pub(super) fn handle_flip(&mut self, id: CommitId, timestamp: Time, now: Time) {
        let Some(mut pending) = self.screen.pending.take_if(|pending| pending.commit.id == id)
        else {
            return;
        };
        let clock = &self.grid.clock;
        let refresh = clock.position_at(timestamp).nearest_refresh();
        if pending.commit.kind == FlipKind::Torn
            && self.capabilities.vblank_events
            && timestamp > pending.at
            && (timestamp - clock.time_at(refresh)).abs() < VBLANK_JITTER
        {
            // It fell in blanking, or the driver waited after all, as i915 does the first time.
            pending.commit.kind = FlipKind::Synchronized;
            pending.tear_refused = pending.at < self.grid.deadline(refresh);
        }
        // A driver without vblanks stamps a flip as it happens, so never before its commit.
        let slack =
            if self.capabilities.vblank_events { self.grid.refresh() / 2 } else { Span::ZERO };
        let follows_commit = timestamp >= pending.at - slack;
        let usable = clock.is_plausible(timestamp, now) && follows_commit;
        let stamp = match pending.commit.kind {
            FlipKind::Synchronized if usable => Stamp::Reported(timestamp),
            FlipKind::Synchronized => Stamp::Estimated(self.grid.target(clock.position_at(now))),
            FlipKind::Torn if usable && !self.capabilities.vblank_events => {
                Stamp::Estimated(timestamp)
            }
            // The event of a torn flip carries the time of the last vblank.
            FlipKind::Torn => Stamp::Estimated(now.min(pending.at + self.grid.margin.get())),
        };
        if let Stamp::Reported(at) = stamp {
            if self.grid.is_variable() || self.capabilities.vblank_events {
                self.handle_refresh(at, now);
            } else if self.clock_kind() == ClockKind::Estimated {
                self.observe_flip(pending.at, at, now);
            }
        }
        self.show(pending, stamp);
    }

    pub(super) fn flip_timeout(&self, pending: &Pending) -> Time {
        let frame = pending.commit.frame.and_then(|token| self.frame(token));
        pending.at + LEAST_FLIP_TIMEOUT.max(frame.map_or(Span::ZERO, |f| f.record.interval * 3))
    }

    pub(super) fn time_out_flip(&mut self, now: Time) {
        if let Some(pending) = self.screen.pending.filter(|p| self.flip_timeout(p) <= now) {
            tracing::warn!(token = pending.commit.frame.map(|t| t.serial()), "no flip event came");
            self.screen.pending = None;
            self.show(pending, Stamp::Estimated(self.grid.target(pending.aim)));
        }
    }

    pub(super) fn show(&mut self, pending: Pending, stamp: Stamp) {
        let (Stamp::Reported(at) | Stamp::Estimated(at)) = stamp;
        let refresh = match pending.commit.kind {
            FlipKind::Torn => self.grid.refresh_under_way(at),
            FlipKind::Synchronized => self.grid.refresh_for(self.grid.clock.position_at(at)),
        };
        if self.screen.is_repeat(pending.commit) {
            self.screen.last_flip = self.screen.last_flip.and(Some(refresh));
            return;
        }
        self.commands.extend(self.screen.holding.drain(..).map(Command::Release));
        let Some(index) = pending.commit.frame.and_then(|token| self.index_of(token)) else {
            return self.screen.forget_place();
        };
        let frame = &self.frames[index];
        let (token, slot, kind) = (frame.token(), frame.slot, pending.commit.kind);
        let lateness = match self.grid.mode {
            RefreshMode::Fixed => (refresh - self.grid.refresh_for(slot.target)).max(0.0),
            RefreshMode::Variable => self.variable_lateness(frame, at),
        };
        let position = slot.target + lateness;
        let shown = Shown {
            at,
            estimated: stamp == Stamp::Estimated(at),
            kind,
            tear_refused: pending.tear_refused,
            scanned_percent: match kind {
                FlipKind::Torn => self.grid.scanned_percent(at) as f32,
                FlipKind::Synchronized => 0.0,
            },
            late: self.late_cause(frame, kind, at, lateness),
            repeats: self.repeats(position, slot.step),
        };
        if !shown.estimated && self.is_direct() {
            self.learn_margin(index, &pending, at);
        }
        if shown.late.is_none() {
            self.usual.observe(&self.frames[index].record);
        }
        self.count_repeats(shown.repeats);
        self.screen.last_shown = Some(position);
        self.screen.last_flip = Some(refresh);
        self.end(index, Outcome::Shown(shown));
        if lateness > 0.0 && !self.keeps_grid(pending.in_time, slot.step) {
            self.push_targets_back(position);
        }
        self.configuration.apply(token);
        self.settings_changed();
        if self.availability().is_ok() {
            self.notify(EventType::Flip, Notice { time: at, count: 1, token: Some(token) });
        }
    }

    fn repeats(&self, position: Position, step: f64) -> u32 {
        let extra = self.screen.last_shown.map_or(0.0, |last| (position - last) / step - 1.0);
        let repeats = if self.grid.is_variable() {
            rounding::nearest(extra)
        } else {
            rounding::up(extra - JITTER)
        };
        repeats as u32
    }

    fn learn_margin(&mut self, index: usize, pending: &Pending, at: Time) {
        if self.grid.is_variable() {
            return self.learn_flip_delay(pending.at, at);
        }
        if self.clock_kind() == ClockKind::Synthetic {
            return;
        }
        let ready = self.frames[index].record.ready.filter(|&ready| pending.at - ready < HAND_OVER);
        let room = self.grid.blanking_start(pending.aim) - ready.unwrap_or(pending.at);
        if self.grid.clock.position_at(at).nearest_refresh() <= pending.aim {
            self.grid.margin.hit(room);
        } else {
            self.grid.margin.miss(room);
        }
    }

    /// Moves each later target to an interval after the one before it. A gap absorbs the move.
    pub(super) fn push_targets_back(&mut self, mut previous: Position) {
        let frames = self.frames.iter_mut().filter(|frame| frame.hold != Hold::Early);
        for slot in frames.map(|frame| &mut frame.slot).chain(&mut self.origins.unclaimed) {
            slot.target = slot.target.max(previous + slot.step);
            previous = slot.target;
        }
        self.origins.last_target = self.origins.last_target.map(|last| last.max(previous));
    }
}
