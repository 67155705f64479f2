//! Waiting for frame events (W1 to W10).

use std::sync::Arc;

use vline_events::Outlook;

use super::locked::Locked;
use super::sleepers::{EventGoal, Goal};
use super::{Frame, Pipeline};
use crate::event::Watch;
use crate::park::{Alarm, Fds};
use crate::{
    Display, Error, EventType, InvalidArgument, MAX_WAITABLES, Notice, Span, Time, Token,
    WaitRecord, Waitable,
};

/// How long before an origin or a latch its waiter claims it.
const HEAD_START: Span = Span::from_micros(20);

/// A request for [`Pipeline::wait_frame_event`]. It has no timeout unless one is set.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Wait<'a> {
    kind: EventType,
    token: Option<Token>,
    timeout: Option<Span>,
    others: Others<'a>,
    early_token: bool,
}

#[derive(Clone, Copy, Debug)]
enum Others<'a> {
    Any(&'a [Waitable<'a>]),
    All(&'a [Waitable<'a>]),
}

impl<'a> Wait<'a> {
    /// For any type of event.
    pub fn new(kind: EventType) -> Self {
        Self { kind, token: None, timeout: None, others: Others::Any(&[]), early_token: false }
    }

    /// For the next origin.
    pub fn origin() -> Self {
        Self::new(EventType::Origin)
    }

    /// For a refresh.
    pub fn vblank() -> Self {
        Self::new(EventType::Vblank)
    }

    /// For the flip of any frame.
    pub fn flip() -> Self {
        Self::new(EventType::Flip)
    }

    /// For a frame's latch.
    pub fn latch(token: Token) -> Self {
        Self::new(EventType::Latch).token(token)
    }

    /// Records the wait in this frame's statistics. It does not choose the vblank or flip.
    pub fn token(self, token: Token) -> Self {
        Self { token: Some(token), ..self }
    }

    /// Gives up after this long. Zero polls. An origin wait with a timeout reports a GPU hang.
    pub fn timeout(self, timeout: impl Into<Span>) -> Self {
        Self { timeout: Some(timeout.into()), ..self }
    }

    /// Also ends when any of up to 63 others is signalled. The frame event wins a tie.
    pub fn or_any(self, others: &'a [Waitable<'a>]) -> Self {
        Self { others: Others::Any(others), ..self }
    }

    /// Ends only when up to 63 others are all signalled too, and consumes nothing until then.
    pub fn and_all(self, others: &'a [Waitable<'a>]) -> Self {
        Self { others: Others::All(others), ..self }
    }

    /// Has an origin wait that times out return [`Woken::Early`].
    pub fn token_on_timeout(self) -> Self {
        Self { early_token: true, ..self }
    }

    fn list(&self) -> &'a [Waitable<'a>] {
        let (Others::Any(list) | Others::All(list)) = self.others;
        list
    }

    fn check(&self) -> Result<(), InvalidArgument> {
        match self.others {
            _ if self.list().len() > MAX_WAITABLES => {
                Err(InvalidArgument::TooManyWaitables(self.list().len()))
            }
            _ if self.early_token && self.kind != EventType::Origin => {
                Err(InvalidArgument::EarlyTokenNotTaken)
            }
            Others::All(list) => Watch::check_distinct(list),
            Others::Any(_) => Ok(()),
        }
    }
}

/// What ended a wait.
#[derive(Debug)]
#[must_use = "dropping a frame abandons it"]
pub enum Woken {
    /// The origin. Start this frame.
    Origin(Frame),
    /// The vblank, flip or latch.
    Event(Notice),
    /// The waitable at this index of the list.
    Ancillary(usize),
    /// The timeout.
    TimedOut,
    /// The timeout, with a frame to start all the same. Presenting it waits for its origin.
    Early(Frame),
}

impl Pipeline {
    /// Waits for the next origin, and returns the frame to start. A GPU hang is an error.
    pub fn wait_origin(&self) -> Result<Frame, Error> {
        match self.wait_frame_event(Wait::origin().timeout(Span::MAX))? {
            Woken::Origin(frame) => Ok(frame),
            woken => unreachable!("{woken:?} needs a timeout or a list"),
        }
    }

    /// Waits for a frame's latch. Sample input again then, submit the GPU's work and present.
    pub fn wait_latch(&self, frame: &Frame) -> Result<(), Error> {
        self.wait_frame_event(Wait::latch(frame.token())).map(drop)
    }

    /// Waits for a frame event. The calling thread meets an origin or a latch itself, by a timer
    /// and a short spin.
    #[doc(alias = "WaitFrameEventX")]
    pub fn wait_frame_event(&self, wait: Wait<'_>) -> Result<Woken, Error> {
        wait.check()?;
        let Display { timebase, backend, .. } = self.display();
        let watch = Watch::new(wait.list(), timebase.waker()?);
        if timebase.is_counted() && watch.fds().next().is_some() {
            return Err(Error::FdInSimulator);
        }
        let mut locked = self.shared.lock();
        let began = locked.now;
        let limit = began + wait.timeout.unwrap_or(Span::MAX);
        let takes_turns = wait.kind == EventType::Origin && matches!(wait.others, Others::Any(_));
        let mut goal = EventGoal {
            kind: wait.kind,
            token: wait.token,
            interruptions: locked.engine.interruptions(),
            reports_hang: wait.kind == EventType::Origin && wait.timeout.is_some(),
            lacks_others: false,
            turn: takes_turns.then(|| locked.take_turn()),
        };
        let mut woken = loop {
            locked.check(&goal)?;
            let outlook = locked.engine.outlook(wait.kind, wait.token, locked.now);
            let mut fds = match (wait.others, outlook) {
                (Others::Any(_), Outlook::Now) => break self.claim(&mut locked, &wait),
                (Others::Any(_), _) => match watch.take_any()? {
                    Some(index) => break Woken::Ancillary(index),
                    None => watch.fds().collect(),
                },
                (Others::All(_), Outlook::Now) => match watch.take_all()? {
                    Some(lacking) => lacking,
                    None => break self.claim(&mut locked, &wait),
                },
                (Others::All(_), _) => Fds::new(),
            };
            if locked.now >= limit {
                break self.time_out(&mut locked, &wait)?;
            }
            goal.lacks_others = outlook == Outlook::Now;
            let mut alarm = locked.alarm_for(&Goal::Event(goal));
            if !timebase.is_counted() {
                match alarm {
                    Alarm::Sharp(due) if due <= limit.min(locked.now + HEAD_START) => {
                        locked.run_ahead(due);
                        continue;
                    }
                    Alarm::Sharp(due) if due <= limit => alarm = Alarm::Sharp(due - HEAD_START),
                    // What it waits for will come from the display, so it listens there itself.
                    _ if outlook == Outlook::Blocked && locked.ahead_of(&goal) == 0 => {
                        fds.extend(backend.fd());
                        alarm = alarm.earlier(Alarm::About(backend.next_fact()));
                    }
                    _ => {}
                }
            }
            locked.sleep(&Goal::Event(goal), alarm.earlier(Alarm::About(limit)), &fds)?;
        };
        drop(watch);
        locked.record_end(&wait, &mut woken, began);
        Ok(woken)
    }

    fn claim(&self, locked: &mut Locked<'_>, wait: &Wait<'_>) -> Woken {
        let now = locked.now;
        let engine = locked.engine_mut();
        let woken = match wait.kind {
            EventType::Origin => engine.claim_origin(now).map(|t| Woken::Origin(self.frame(t))),
            kind => engine.claim_notice(kind, wait.token, now).map(Woken::Event),
        };
        woken.expect("its outlook was that it is there")
    }

    fn time_out(&self, locked: &mut Locked<'_>, wait: &Wait<'_>) -> Result<Woken, Error> {
        if !wait.early_token {
            return Ok(Woken::TimedOut);
        }
        let now = locked.now;
        let ticket = locked.engine_mut().claim_early(now).ok_or(Error::TooManyEarlyTokens)?;
        Ok(Woken::Early(self.frame(ticket)))
    }

    fn frame(&self, ticket: vline_events::Ticket) -> Frame {
        Frame::new(ticket, Arc::downgrade(&self.shared))
    }
}

impl Locked<'_> {
    /// Lets the clock reach the event, and then does as little as it can.
    fn record_end(&mut self, wait: &Wait<'_>, woken: &mut Woken, began: Time) {
        let ran_ahead = self.catch_up();
        let ended = self.shared.display.timebase.now().max(began);
        let engine = self.records_mut();
        match woken {
            Woken::Origin(frame) if ran_ahead => {
                frame.ticket.woke = ended;
                engine.record_return(wait.kind, frame.token(), ended);
            }
            Woken::Event(Notice { token: Some(token), .. }) if ran_ahead => {
                engine.record_return(wait.kind, *token, ended);
            }
            _ => {}
        }
        if let Some(token) = wait.token {
            engine.record_wait(token, WaitRecord { event: wait.kind, began, ended });
        }
    }

    /// What ends a wait in an error.
    fn check(&mut self, goal: &EventGoal) -> Result<(), Error> {
        if self.readiness.interruptions[goal.kind as usize] != self.engine.interruptions() {
            self.readiness.interruptions[goal.kind as usize] = self.engine.interruptions();
        }
        self.engine.check_wait(goal.kind, goal.token)?;
        self.engine.availability_since(goal.interruptions)?;
        match self.engine.gpu_hang() {
            Some((from, hang)) if goal.reports_hang && from <= self.now => {
                self.readiness.hang = Some(hang);
                Err(hang.into())
            }
            _ => Ok(()),
        }
    }
}
