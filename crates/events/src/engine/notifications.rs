//! Vblank, flip and latch events (E7, E8).

use super::Engine;
use crate::clock::Position;
use crate::frame::{Frame, Hold, Latch, LatchLead, Stage};
use crate::{EventType, Notice, Time, Token};

#[derive(Debug, Default)]
pub(super) struct Notifications {
    pub vblank: Option<Notice>,
    pub flip: Option<Notice>,
    /// The newest refresh that has been counted, and its time.
    pub last_refresh: Option<(Position, Time)>,
}

impl<S: Clone> Engine<S> {
    /// When the next latch is due.
    pub fn next_latch(&self) -> Option<Time> {
        let ahead =
            self.frames.iter().filter(|frame| frame.stage == Stage::Rendering(Latch::Ahead));
        ahead.filter_map(|frame| self.latch_time(frame)).min()
    }

    /// Whether an event signals ancillary events, which need it met on time with no waiter.
    pub fn has_signals(&self, kind: EventType) -> bool {
        self.configuration.active.event(kind).is_some_and(|setting| !setting.signals.is_empty())
    }

    pub(super) fn handle_refresh(&mut self, timestamp: Time, now: Time) {
        let repeated = self
            .notifications
            .last_refresh
            .is_some_and(|(_, last)| timestamp - last < self.grid.timing.refresh / 2);
        if self.availability().is_err() || !self.grid.clock.is_plausible(timestamp, now) {
            return;
        }
        if !self.grid.is_variable() {
            self.grid.clock.observe(timestamp);
        }
        if !repeated {
            let position = self.grid.clock.position_at(timestamp);
            self.count_refresh(self.grid.refresh_for(position), timestamp);
        }
    }

    fn count_refresh(&mut self, position: Position, time: Time) {
        let previous = self.notifications.last_refresh.replace((position, time));
        let count = match previous {
            Some((last, _)) if !self.grid.is_variable() => ((position - last) as u64).max(1),
            _ => 1,
        };
        self.notify(EventType::Vblank, Notice { time, count, token: None });
    }

    /// Stands in for vblank events that the driver does not have or has stopped sending. It keeps
    /// count while they are disabled too, so that none from before is reported once they are not.
    pub(super) fn signal_timed_vblanks(&mut self, now: Time) {
        if self.stand_in_due() <= now {
            let clock = &self.grid.clock;
            // The nudge keeps a time that was rounded down from counting as the refresh before.
            let position = (clock.position_at(now) + 1e-6).last_refresh();
            let time = clock.time_at(position);
            match self.notifications.last_refresh {
                Some(_) => self.count_refresh(position, time),
                None => self.notifications.last_refresh = Some((position, time)),
            }
        }
    }

    pub(super) fn vblank_timer(&self) -> Time {
        let enabled = self.configuration.active.event(EventType::Vblank);
        enabled.map_or(Time::NEVER, |_| self.stand_in_due())
    }

    fn stand_in_due(&self) -> Time {
        let Some((position, time)) = self.notifications.last_refresh else {
            return Time::default();
        };
        match self.capabilities.longest_refresh {
            Some(longest) if self.grid.is_variable() => time + longest + self.grid.refresh(),
            _ if self.capabilities.vblank_events => self.grid.clock.time_at(position + 2.5),
            _ => self.grid.clock.time_at(position + 1.0),
        }
    }

    pub(super) fn notify(&mut self, kind: EventType, notice: Notice) {
        if self.configuration.active.event(kind).is_some() {
            notice.supersede(self.pending_notice(kind));
            self.signal(kind);
        }
    }

    pub(super) fn pending_notice(&mut self, kind: EventType) -> &mut Option<Notice> {
        match kind {
            EventType::Vblank => &mut self.notifications.vblank,
            _ => &mut self.notifications.flip,
        }
    }

    pub(super) fn drop_disabled_notices(&mut self) {
        for kind in [EventType::Vblank, EventType::Flip] {
            if self.configuration.active.event(kind).is_none() {
                *self.pending_notice(kind) = None;
            }
        }
    }

    /// Between the frame's origin and its deadline, whatever the offsets.
    pub(super) fn latch_time(&self, frame: &Frame) -> Option<Time> {
        if frame.latch_signalled.is_some() {
            return frame.latch_signalled;
        }
        let lead = match frame.slot.latch_lead.filter(|_| frame.hold != Hold::Early)? {
            LatchLead::Fixed(lead) => lead,
            LatchLead::Auto => {
                let limits = self.limits(frame.record.interval, frame.slot.period);
                self.automatic_lead(EventType::Latch, &limits)
            }
        };
        let (_, due) = self.grid.scanline_before(frame.slot.target, lead);
        Some(due.min(self.grid.deadline(frame.slot.target)).max(frame.slot.origin.due))
    }

    pub(super) fn signal_latches(&mut self, now: Time) {
        for index in 0..self.frames.len() {
            let frame = &self.frames[index];
            if frame.stage == Stage::Rendering(Latch::Ahead)
                && let Some(due) = self.latch_time(frame).filter(|&due| due <= now)
            {
                self.frames[index].latch_signalled = Some(due);
                self.frames[index].stage = Stage::Rendering(Latch::Signalled);
                self.signal(EventType::Latch);
            }
        }
    }

    pub(super) fn claim_latch(&mut self, token: Token, now: Time) -> Notice {
        let due = self.frame(token).and_then(|frame| self.latch_time(frame));
        if let Some(frame) = self.frame_mut(token).filter(|frame| !frame.is_presented()) {
            frame.stage = Stage::Rendering(Latch::Claimed);
            frame.record.latched.get_or_insert(now);
        }
        Notice { time: due.unwrap_or(now), count: 1, token: Some(token) }
    }
}
