//! The lock, and the pump that brings the state up to date for whoever takes it.
//!
//! So a waiter never needs a hand-over from the service thread. Nothing spins or commits under the
//! lock.

use std::ops::{Deref, DerefMut};
use std::os::fd::BorrowedFd;

use parking_lot::MutexGuard;
use vline_events::{Command, Engine, Fact};

use super::queue::QueuedFrame;
use super::shared::{Shared, State};
use super::sleepers::{Goal, Sleeper};
use crate::park::{self, Alarm, Io};
use crate::{Error, Event, Time, Token, Unavailable};

impl Shared {
    pub fn lock(&self) -> Locked<'_> {
        self.lock_after(Io::Quiet)
    }

    pub fn lock_after(&self, io: Io) -> Locked<'_> {
        let (state, now) = (self.state.lock(), Time::default());
        let mut locked = Locked { shared: self, state, now, lead: Lead::None, work: Work::Nothing };
        locked.pump(io);
        locked
    }
}

/// The state, up to date as of `now`. Unlocking wakes the threads that its changes concern.
pub(super) struct Locked<'a> {
    pub shared: &'a Shared,
    state: MutexGuard<'a, State>,
    pub now: Time,
    lead: Lead,
    work: Work,
}

/// Whether `now` is ahead of the clock, and on whose account.
#[derive(Clone, Copy, PartialEq)]
enum Lead {
    None,
    Own,
    Anothers,
}

/// What must be done before the lock is released.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Work {
    Advance,
    Wake,
    Nothing,
}

impl Locked<'_> {
    pub fn engine_mut(&mut self) -> &mut Engine<Event> {
        self.changed(Work::Advance);
        &mut self.state.engine
    }

    /// The engine, for changes to records alone. They concern no rule and no other thread.
    pub fn records_mut(&mut self) -> &mut Engine<Event> {
        &mut self.state.engine
    }

    /// A number greater than that of any earlier wait.
    pub fn take_turn(&mut self) -> u64 {
        self.state.waits += 1;
        self.state.waits
    }

    fn changed(&mut self, work: Work) {
        self.work = self.work.min(work);
        self.state.agenda.take();
    }

    /// Does now what is due a moment from now. With cold caches that takes several scanlines,
    /// which would otherwise all come after the line that a wait should end on.
    pub fn run_ahead(&mut self, to: Time) {
        self.engine_time = to;
        self.pump(Io::Quiet);
        self.lead = Lead::Own;
    }

    /// Spins, with the lock released, until the clock is where this thread ran ahead to. Returns
    /// whether it had run ahead.
    pub fn catch_up(&mut self) -> bool {
        if self.lead != Lead::Own {
            return false;
        }
        self.publish();
        let until = self.now;
        MutexGuard::unlocked(&mut self.state, || park::spin_until(until, || false));
        self.lead = Lead::None;
        self.read_clock();
        self.run_commands();
        true
    }

    fn read_clock(&mut self) {
        let clock = self.shared.display.timebase.now();
        self.now = clock.max(self.engine_time);
        self.lead = match self.lead {
            _ if self.now == clock => Lead::None,
            Lead::Own => Lead::Own,
            _ => Lead::Anothers,
        };
    }

    pub fn enqueue(&mut self, frame: QueuedFrame) {
        self.queue.push(frame);
        self.poll_fences(Io::Quiet);
        self.advance();
    }

    fn pump(&mut self, io: Io) {
        let backend = &self.shared.display.backend;
        self.read_clock();
        if io == Io::Ready || backend.next_fact() <= self.now {
            while let Some(fact) = backend.poll_fact(self.now) {
                if let Fact::Mode(..) | Fact::Restored = fact {
                    *self.shared.size.lock() = backend.info().size;
                    self.shared.tested.lock().clear();
                }
                self.read_clock();
                self.state.engine.handle_fact(fact, self.now);
            }
        } else if self.state.agenda.get().is_some_and(|agenda| self.now < agenda.first()) {
            return;
        }
        self.poll_fences(io);
        self.advance();
    }

    fn poll_fences(&mut self, io: Io) {
        let State { engine, queue, .. } = &mut *self.state;
        for frame in queue {
            if let Some(ended) = frame.poll_fences(io, self.now) {
                engine.handle_fence(frame.token, ended, self.now);
            }
        }
    }

    pub fn advance(&mut self) {
        let State { engine, engine_time, watching, .. } = &mut *self.state;
        *engine_time = self.now;
        engine.advance(self.now);
        let wanted = engine.availability() != Err(Unavailable::Suspended);
        if std::mem::replace(watching, wanted) != wanted {
            self.shared.display.backend.set_watching(wanted, self.now);
        }
        self.work = Work::Nothing;
        self.changed(Work::Wake);
        self.run_commands();
    }

    fn run_commands(&mut self) {
        // Nothing may be signalled early. The thread that ran ahead does this when it catches up.
        if self.lead != Lead::None {
            return;
        }
        while let Some(command) = self.state.engine.poll_command() {
            match command {
                Command::Signal(event) => event.set(),
                Command::Release(token) => self.queue.retain(|frame| frame.token != token),
            }
        }
    }

    /// Makes the commits that are due.
    pub fn commit(&mut self) {
        self.commit_while(|_| true);
    }

    /// As [`commit`](Self::commit), for a thread that must not wait for the display, as a blank does.
    pub fn commit_frames(&mut self) {
        self.commit_while(|engine| !engine.is_blanking());
    }

    fn commit_while(&mut self, allowed: impl Fn(&Engine<Event>) -> bool) {
        let backend = &self.shared.display.backend;
        while self.agenda().timer <= self.now
            && allowed(&self.engine)
            && let Some(commit) = self.state.engine.poll_commit(self.now)
        {
            let token = commit.frame.map(Token::serial);
            let _span = tracing::trace_span!("commit", token).entered();
            let frame = self.queue.iter().find(|frame| Some(frame.token) == commit.frame);
            let layers = frame.map(|frame| frame.layers.clone()).unwrap_or_default();
            let now = self.now;
            self.changed(Work::Wake);
            self.publish();
            let result =
                MutexGuard::unlocked(&mut self.state, || backend.commit(commit, &layers, now));
            self.read_clock();
            let now = self.now;
            self.engine_mut().handle_commit(commit.id, result, now);
            self.pump(Io::Quiet);
        }
    }

    /// Parks with the lock released, until the alarm, a readable fd, or a change that brings the
    /// goal forward. It may return early.
    pub fn sleep(
        &mut self,
        goal: &Goal,
        alarm: Alarm,
        fds: &[BorrowedFd<'_>],
    ) -> Result<(), Error> {
        if self.catch_up() {
            self.advance();
            return Ok(());
        }
        let timebase = &self.shared.display.timebase;
        let waker = timebase.waker()?;
        self.state.sleepers.push(Sleeper {
            goal: goal.clone(),
            until: alarm.time(),
            waker: waker.clone(),
        });
        self.publish();
        let io = MutexGuard::unlocked(&mut self.state, || timebase.park(alarm, fds));
        self.state.sleepers.retain(|sleeper| sleeper.waker != waker);
        self.work = Work::Wake;
        self.pump(*io.as_ref().unwrap_or(&Io::Quiet));
        io.map(drop)
    }

    /// Sleeps until a goal is reached or `limit` has come, and returns whether it was reached.
    pub fn wait_for(&mut self, goal: &Goal, limit: Time) -> Result<bool, Error> {
        self.advance();
        loop {
            let alarm = self.alarm_for(goal);
            let reached = alarm.time() <= self.now;
            if reached || self.now >= limit {
                return Ok(reached);
            }
            self.sleep(goal, alarm.earlier(Alarm::About(limit)), &[])?;
        }
    }

    pub fn wait_until_black(&mut self) -> Result<(), Error> {
        self.wait_for(&Goal::Blanked, Time::NEVER)?;
        if self.engine.was_blank_refused() { Err(Error::BlankRefused) } else { Ok(()) }
    }

    fn publish(&mut self) {
        if self.work == Work::Advance {
            self.advance();
        }
        if std::mem::replace(&mut self.work, Work::Nothing) == Work::Wake {
            self.update_readiness();
            self.wake_sleepers();
        }
    }
}

impl Drop for Locked<'_> {
    fn drop(&mut self) {
        self.catch_up();
        self.publish();
    }
}

impl Deref for Locked<'_> {
    type Target = State;

    fn deref(&self) -> &State {
        &self.state
    }
}

impl DerefMut for Locked<'_> {
    fn deref_mut(&mut self) -> &mut State {
        self.changed(Work::Wake);
        &mut self.state
    }
}
