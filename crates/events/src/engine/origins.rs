//! When origins are signalled, and how they become tokens (O1 to O5, W8).

use arrayvec::ArrayVec;

use super::Engine;
use crate::clock::Position;
use crate::frame::{Frame, Hold, Slot};
use crate::{
    EventType, GivenUp, MAX_EARLY_TOKENS, Origin, Outcome, Period, Span, Ticket, Time, Token,
    rounding,
};

/// How long after its target an unpresented token stops holding up the others.
const EXPIRY: Span = Span::from_secs(1);
/// A program that hoards tokens loses the oldest beyond this many.
const MAX_EXPIRED: usize = 64;
/// So many origins with an offset meant for another interval show that no new one is coming.
const STALE_ORIGINS_TO_WARN: u32 = 120;

#[derive(Debug, Default)]
pub(super) struct Origins {
    /// The newest target whose origin was signalled, lapsed or used up.
    pub last_target: Option<Position>,
    /// Signalled and not yet claimed, oldest first.
    pub unclaimed: ArrayVec<Slot, { Period::MAX.get() }>,
    /// When the next origin is due, as of the last advance. It is asked for far more often.
    due: Option<Time>,
    /// The next origin was found due and had to wait.
    withheld: bool,
    /// When the next origin is due, if nothing was then going to withhold it. It counts as
    /// signalled from that time, however late the owner comes by.
    unhindered: Option<Time>,
    stale_origins: u32,
}

impl Origins {
    pub fn restart(&mut self) {
        *self = Self { stale_origins: self.stale_origins, ..Self::default() };
    }
}

impl<S: Clone> Engine<S> {
    /// When the next origin is due, as of the last advance. It may then still be withheld.
    pub fn next_origin(&self) -> Option<Time> {
        self.origins.due
    }

    /// Gives out a token for the oldest unclaimed origin, if there is room in flight.
    pub fn claim_origin(&mut self, now: Time) -> Option<Ticket> {
        let slot = self.take_unclaimed(now)?;
        Some(self.issue(Hold::InFlight, slot, now))
    }

    /// Gives out a token ahead of its origin, unless too many are outstanding.
    pub fn claim_early(&mut self, now: Time) -> Option<Ticket> {
        let ahead = self.count(Hold::Early);
        let next = self.next_slot().or_else(|| self.first_slot(now));
        let mut slot = next.filter(|_| ahead < MAX_EARLY_TOKENS)?;
        slot.target = self.first_reachable(slot, now) + slot.step * ahead as f64;
        Some(self.issue(Hold::Early, slot, now))
    }

    /// Whether a token is early and its origin is still to come.
    pub fn awaits_origin(&self, token: Token) -> bool {
        self.frame(token).is_some_and(|frame| frame.hold == Hold::Early)
    }

    /// Gives up a token that will not be presented. Any other token is ignored.
    pub fn abandon(&mut self, token: Token) {
        self.give_up(GivenUp::Abandoned, |frame| frame.token() == token && !frame.is_presented());
    }

    pub(super) fn can_claim_origin(&self) -> bool {
        !self.origins.unclaimed.is_empty() && self.count(Hold::InFlight) < self.depth()
    }

    pub(super) fn signal_origins(&mut self, now: Time) {
        if self.origins.last_target.is_none() {
            self.origins.last_target = self.first_slot(now).map(|slot| slot.target - slot.step);
        }
        loop {
            self.serve_early_tokens(now);
            let unhindered = self.origins.unhindered.take();
            let Some(mut slot) = self.next_slot() else { return };
            let due = *self.origins.due.insert(slot.origin.due);
            if due > now {
                self.origins.withheld = false;
                self.origins.unhindered = (!self.must_withhold(due)).then_some(due);
                return;
            }
            self.notice_idleness(now, slot.period.of(self.grid.clock.span_of(slot.step)));
            self.origins.unclaimed.retain(|older| self.grid.deadline(older.target) >= now);
            if self.must_withhold(now) {
                // Lapses are left until the release, after a late flip has moved the targets.
                self.origins.withheld = true;
                return;
            }
            let reachable = self.first_reachable(slot, now);
            let newer_is_due = self.grid.target(reachable) - slot.lead <= now;
            if reachable > slot.target && (self.origins.withheld || newer_is_due) {
                self.origins.last_target = Some(reachable - slot.step);
                self.origins.withheld = false;
                continue;
            }
            slot.origin.signalled = unhindered.map_or(now, |since| since.clamp(due, now));
            self.origins.last_target = Some(slot.target);
            self.origins.unclaimed.push(slot);
            self.signal(EventType::Origin);
            self.warn_if_never_rescheduled();
        }
    }

    /// O1 and O2.
    fn must_withhold(&self, now: Time) -> bool {
        let overdue = |frame: &Frame| {
            frame.hold == Hold::InFlight
                && self.grid.target(frame.slot.target) <= now
                && !self.screen.was_committed_in_time(frame.token())
                && !self.indirect.was_sent_in_time(frame.token())
        };
        let queued =
            self.origins.unclaimed.iter().filter(|slot| self.grid.deadline(slot.target) >= now);
        self.count(Hold::InFlight) + queued.count() >= self.depth()
            || self.frames.iter().any(overdue)
            || self.lacks_buffer(now)
    }

    /// When an unclaimed origin lapses and makes room for a withheld one.
    pub(super) fn lapse_timer(&self, now: Time) -> Time {
        let oldest = self.origins.unclaimed.first().filter(|_| self.origins.withheld);
        oldest.map_or(Time::NEVER, |slot| {
            self.grid.deadline(slot.target).max(now) + Span::from_nanos(1)
        })
    }

    fn next_slot(&self) -> Option<Slot> {
        let last = self.origins.last_target?;
        self.slot(|step, _| last + step)
    }

    /// The first target that leaves the whole lead and follows the frames in flight.
    fn first_slot(&self, now: Time) -> Option<Slot> {
        let in_flight = self.frames.iter().rfind(|frame| frame.hold == Hold::InFlight);
        self.slot(|step, lead| {
            let first = self.grid.clock.position_at(now + lead).next_refresh();
            in_flight.map_or(first, |frame| first.max(frame.slot.target + step))
        })
    }

    /// A slot under the active settings, at the target chosen from their step and lead.
    fn slot(&self, target: impl FnOnce(f64, Span) -> Position) -> Option<Slot> {
        let active = &self.configuration.active;
        let pace = active.pace?;
        let interval = self.grid.fit(pace.interval);
        let origin = active.event(EventType::Origin)?;
        let lead = self.lead(EventType::Origin, origin, pace, interval.length);
        let target = target(interval.refreshes, lead);
        let (line, due) = self.grid.scanline_before(target, lead);
        Some(Slot {
            target,
            step: interval.refreshes,
            period: pace.period,
            lead,
            latch_lead: self.latch_lead(pace, interval.length),
            origin: Origin { due, line, signalled: due },
        })
    }

    /// The first target, from `slot`'s on, whose deadline has not passed.
    fn first_reachable(&self, slot: Slot, now: Time) -> Position {
        let behind = (self.grid.clock.position_at(now) - slot.target) / slot.step;
        let mut target = slot.target + rounding::down(behind).max(0.0) * slot.step;
        while self.grid.deadline(target) < now {
            target = target + slot.step;
        }
        target
    }

    /// O4.
    fn take_unclaimed(&mut self, now: Time) -> Option<Slot> {
        if !self.can_claim_origin() {
            return None;
        }
        let mut slot = self.origins.unclaimed.remove(0);
        while self.grid.deadline(slot.target) < now {
            slot = self.origins.unclaimed.pop_at(0).unwrap_or_else(|| {
                let target = self.first_reachable(slot, now);
                self.origins.last_target = self.origins.last_target.map(|last| last.max(target));
                Slot { target, ..slot }
            });
        }
        Some(slot)
    }

    fn serve_early_tokens(&mut self, now: Time) {
        while let Some(index) = self.frames.iter().position(|frame| frame.hold == Hold::Early)
            && let Some(slot) = self.take_unclaimed(now)
        {
            self.frames[index].take(slot, Hold::InFlight, &self.grid);
        }
    }

    fn issue(&mut self, hold: Hold, slot: Slot, now: Time) -> Ticket {
        let frame = Frame::new(self.next_token, hold, slot, &self.grid, now);
        let ticket = frame.ticket();
        tracing::trace!(token = ticket.token.serial(), target = ticket.target.as_nanos(), "origin");
        self.next_token = self.next_token.next();
        self.frames.push(frame);
        ticket
    }

    pub(super) fn expire_tokens(&mut self, now: Time) {
        while let Some((index, _)) = self.next_expiry().filter(|&(_, at)| at <= now) {
            self.frames[index].hold = Hold::Expired;
            if self.count(Hold::Expired) > MAX_EXPIRED
                && let Some(oldest) = self.frames.iter().position(|frame| !frame.is_presented())
            {
                self.end(oldest, Outcome::GivenUp(GivenUp::Abandoned));
            }
        }
    }

    pub(super) fn expiry_timer(&self) -> Time {
        self.next_expiry().map_or(Time::NEVER, |(_, at)| at)
    }

    fn next_expiry(&self) -> Option<(usize, Time)> {
        let unpresented = |frame: &Frame| frame.hold == Hold::InFlight && !frame.is_presented();
        let index = self.frames.iter().position(unpresented)?;
        Some((index, self.grid.target(self.frames[index].slot.target) + EXPIRY))
    }

    fn count(&self, hold: Hold) -> usize {
        self.frames.iter().filter(|frame| frame.hold == hold).count()
    }

    fn depth(&self) -> usize {
        self.configuration
            .active
            .pace
            .map_or(0, |pace| pace.period.get() + self.frames_in_transit())
    }

    /// I4.
    fn warn_if_never_rescheduled(&mut self) {
        let requested = &self.configuration.requested;
        let manual = requested.event(EventType::Origin).filter(|origin| origin.offset.is_some());
        let stale = manual.is_some_and(|origin| Some(origin.pace) != requested.pace);
        let count = &mut self.origins.stale_origins;
        if *count < STALE_ORIGINS_TO_WARN {
            *count = if stale { *count + 1 } else { 0 };
            if *count == STALE_ORIGINS_TO_WARN {
                tracing::warn!("the interval changed; schedule the origin again to move its lead");
            }
        }
    }
}
