//! Who sleeps for what, so that a change wakes only the threads that it concerns.

use vline_events::{Outlook, Turn};

use super::agenda::Agenda;
use super::locked::Locked;
use crate::park::{Alarm, Waker};
use crate::{Buffer, EventType, Loss, Span, Time, Token, Unavailable};

/// Refining the display's clock moves times by less than this. A sharp sleeper looks again before
/// it spins, so it needs no wake for that.
const REFINEMENT: Span = Span::from_micros(10);
/// An origin that nothing watches is signalled this late, if no call has come by to do it.
const UNWATCHED: Span = Span::from_millis(1);
/// A thread that has left one origin to another looks again this long before the next, so that
/// the other need not wake it as it leaves.
const STANDBY: Span = Span::from_micros(500);

#[derive(Debug)]
pub(super) struct Sleeper {
    pub goal: Goal,
    pub until: Time,
    pub waker: Waker,
}

#[derive(Clone, Debug)]
pub(super) enum Goal {
    Event(EventGoal),
    /// The early token has its origin, or has been given up.
    OriginOf(Token),
    /// The program may present this frame by its own means, or it has been given up.
    TurnOf(Token),
    /// The frame has ended, or the GPU has hung.
    EndOf(Token),
    Free(Buffer),
    Blanked,
    /// The search for the display's phase is over.
    Settled,
    Available,
    /// There is work for the service thread.
    Service {
        watching: bool,
    },
}

#[derive(Clone, Copy, Debug)]
pub(super) struct EventGoal {
    pub kind: EventType,
    pub token: Option<Token>,
    pub interruptions: u64,
    pub reports_hang: bool,
    /// The event is there, and a wait for all lacks something else.
    pub lacks_others: bool,
    /// Its place among the waits that will take the next origin that they can.
    pub turn: Option<u64>,
}

impl Locked<'_> {
    /// When a thread with this goal next has to look, as things stand.
    pub fn alarm_for(&self, goal: &Goal) -> Alarm {
        let engine = &self.engine;
        let availability = engine.availability();
        let reached = match goal {
            Goal::Event(goal) => return self.event_alarm(goal),
            Goal::Service { watching } if *watching == self.watching && !self.stopping => {
                return self.service_alarm();
            }
            Goal::Service { .. } => true,
            // The frame may be ready, so that any delay here comes out of its lead.
            Goal::OriginOf(token) if engine.awaits_origin(*token) => {
                return Alarm::Sharp(self.agenda().origin);
            }
            Goal::OriginOf(_) => true,
            Goal::TurnOf(token) => match engine.turn(*token) {
                Turn::At(due) => return Alarm::About(due),
                turn => turn == Turn::Never,
            },
            Goal::EndOf(token) if engine.statistics(*token) == Ok(None) => {
                return Alarm::About(engine.gpu_hang().map_or(Time::NEVER, |(from, _)| from));
            }
            Goal::EndOf(_) => true,
            Goal::Free(buffer) => {
                buffer.is_free() || matches!(availability, Err(Unavailable::Lost(_)))
            }
            Goal::Blanked => !engine.is_blanking(),
            Goal::Settled => engine.is_running() || availability.is_err(),
            Goal::Available => {
                matches!(availability, Ok(()) | Err(Unavailable::Lost(Loss::Removed)))
            }
        };
        if reached { Alarm::About(self.now) } else { Alarm::NEVER }
    }

    pub fn wake_sleepers(&self) {
        let slack = if self.shared.display.timebase.is_counted() { Span::ZERO } else { REFINEMENT };
        for sleeper in self.sleepers.iter().filter(|sleeper| sleeper.until > self.now) {
            let due = self.alarm_for(&sleeper.goal).time();
            if due <= self.now || due + slack < sleeper.until {
                sleeper.waker.wake();
            }
        }
    }

    /// How many other threads have waited longer for an origin.
    pub fn ahead_of(&self, goal: &EventGoal) -> i64 {
        let turns = self.sleepers.iter().filter_map(|sleeper| match sleeper.goal {
            Goal::Event(other) => other.turn,
            _ => None,
        });
        turns.filter(|&turn| Some(turn) < goal.turn).count() as i64
    }

    /// Shortly before the origin that comes `count` after the one that is `due`.
    fn standby(&self, due: Time, count: i64) -> Time {
        let interval = self.engine.frame_interval().map_or(Span::ZERO, |(fitted, _)| fitted.length);
        due + interval * count - STANDBY.min(interval / 2)
    }

    fn event_alarm(&self, goal: &EventGoal) -> Alarm {
        let engine = &self.engine;
        if engine.availability_since(goal.interruptions).is_err()
            || engine.check_wait(goal.kind, goal.token).is_err()
        {
            return Alarm::About(self.now);
        }
        // One thread spins for each origin, and the others aim at the origins after it.
        let event = match (engine.outlook(goal.kind, goal.token, self.now), self.ahead_of(goal)) {
            (Outlook::Now, 0) if !goal.lacks_others => Alarm::About(self.now),
            (Outlook::At(due), 0) => Alarm::Sharp(due),
            (Outlook::At(due), ahead) => Alarm::About(self.standby(due, ahead)),
            (Outlook::Now | Outlook::Blocked, _) => Alarm::NEVER,
        };
        let hang = if goal.reports_hang { engine.gpu_hang() } else { None };
        hang.map_or(event, |(from, _)| event.earlier(Alarm::About(from)))
    }

    pub fn service_alarm(&self) -> Alarm {
        let Agenda { timer, origin, latch } = *self.agenda();
        Alarm::About(timer.min(self.shared.display.backend.next_fact()))
            .earlier(self.alarm_to_signal(EventType::Origin, origin))
            .earlier(self.alarm_to_signal(EventType::Latch, latch))
    }

    /// The service thread keeps out of the way of a thread that meets the event itself.
    fn alarm_to_signal(&self, kind: EventType, due: Time) -> Alarm {
        if due == Time::NEVER || self.shared.display.timebase.is_counted() {
            return Alarm::About(due);
        }
        let watched = self.engine.has_signals(kind)
            || self.shared.ready_events[kind as usize].get().is_some();
        let meets_it = |sleeper: &Sleeper| {
            matches!(sleeper.goal, Goal::Event(goal) if goal.kind == kind)
                && sleeper.until <= due + REFINEMENT
        };
        if self.sleepers.iter().any(meets_it) {
            return Alarm::About(self.standby(due, 1));
        }
        match kind {
            _ if watched => Alarm::Sharp(due),
            EventType::Origin => Alarm::About(due + UNWATCHED),
            _ => Alarm::NEVER,
        }
    }
}
