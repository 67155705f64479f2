//! An engine on a 100 Hz display, whose every fact the test supplies.

use std::ops::{Deref, DerefMut};

use vline_events::{
    Capabilities, Commit, Engine, EventType, Fact, FenceState, Interval, Outcome, Period,
    Placement, RefreshMode, Refusal, Shown, Span, Tearing, Ticket, Time, Timing, Token,
};
use vline_sim::Profile;

/// Blanking takes 0.5 ms, so with the commit margin a deadline is 1 ms before its target.
pub const TIMING: Timing =
    Timing { refresh: Span::from_millis(10), total_lines: 1000, visible_lines: 950 };

pub fn ms(millis: impl Into<f64>) -> Span {
    Span::from_millis_f64(millis.into())
}

/// So many milliseconds after the script's first refresh.
pub fn at(millis: impl Into<f64>) -> Time {
    Time::default() + Span::from_secs(100) + ms(millis)
}

pub fn capabilities() -> Capabilities {
    Profile::ideal().capabilities()
}

pub struct Script {
    engine: Engine<u8>,
    pub now: Time,
}

impl Script {
    /// At time 0, with nothing scheduled and no refresh seen.
    pub fn on(capabilities: Capabilities) -> Self {
        Self { engine: Engine::new(1, TIMING, capabilities, at(0)), now: at(0) }
    }

    /// At time 0, with a frame every refresh.
    pub fn start(period: Period, offset: i32) -> Self {
        Self::on(capabilities()).paced(Interval::REFRESH, period, offset)
    }

    /// At time 0, with a frame every other refresh.
    pub fn at_half_rate(period: Period, offset: i32) -> Self {
        Self::on(capabilities()).paced(Interval::new(ms(20)), period, offset)
    }

    /// At time 0, with variable refresh down to 25 Hz and a frame every 20 ms.
    pub fn variable() -> Self {
        let mut script = Self::on(Capabilities { longest_refresh: Some(ms(40)), ..capabilities() });
        script.tell(Fact::Mode(TIMING, RefreshMode::Variable));
        script.paced(Interval::new(ms(20)), Period::ONE, 2)
    }

    pub fn paced(mut self, interval: Interval, period: Period, offset: i32) -> Self {
        self.set_frame_interval(interval, period).unwrap();
        self.place(EventType::Origin, offset);
        self.refresh_at(0);
        self
    }

    pub fn place(&mut self, kind: EventType, offset: i32) {
        self.schedule(kind, Placement::Offset(ms(offset)), &[]).unwrap();
    }

    pub fn go_to(&mut self, millis: impl Into<f64>) {
        self.now = at(millis);
        self.engine.advance(self.now);
    }

    pub fn tell(&mut self, fact: Fact) {
        self.engine.handle_fact(fact, self.now);
        self.engine.advance(self.now);
    }

    pub fn refresh_at(&mut self, millis: i32) {
        self.now = at(millis);
        self.tell(Fact::Refresh(self.now));
    }

    pub fn flip_at(&mut self, millis: impl Into<f64>, commit: Commit) {
        self.now = at(millis);
        self.tell(Fact::Flip { id: commit.id, at: self.now });
    }

    #[track_caller]
    pub fn claim_at(&mut self, millis: impl Into<f64>) -> Ticket {
        self.go_to(millis);
        self.engine.claim_origin(self.now).expect("an origin has been signalled")
    }

    /// Presents a frame whose GPU work is done.
    pub fn submit(&mut self, token: Token) {
        self.engine.present(token, Tearing::Never, self.now).unwrap();
        self.engine.handle_fence(token, FenceState::Signalled(self.now), self.now);
    }

    /// The commit that is due, which the display has yet to answer.
    pub fn due_commit(&mut self) -> Option<Commit> {
        self.engine.poll_commit(self.now)
    }

    #[track_caller]
    pub fn accept(&mut self) -> Commit {
        let commit = self.due_commit().expect("a commit is due");
        self.engine.handle_commit(commit.id, Ok(commit.kind), self.now);
        commit
    }

    #[track_caller]
    pub fn refuse(&mut self, refusal: Refusal) -> Commit {
        let commit = self.due_commit().expect("a commit is due");
        self.engine.handle_commit(commit.id, Err(refusal), self.now);
        commit
    }

    /// Claims an origin, presents at once, and flips at `flip`.
    #[track_caller]
    pub fn frame(&mut self, origin: i32, flip: i32) -> Token {
        let token = self.claim_at(origin).token;
        self.submit(token);
        let commit = self.accept();
        self.flip_at(flip, commit);
        token
    }

    pub fn outcome(&self, token: Token) -> Option<Outcome> {
        self.statistics(token).unwrap().map(|record| record.outcome)
    }

    #[track_caller]
    pub fn shown(&self, token: Token) -> Shown {
        *self.statistics(token).unwrap().and_then(|record| record.shown()).expect("it was shown")
    }
}

impl Deref for Script {
    type Target = Engine<u8>;

    fn deref(&self) -> &Engine<u8> {
        &self.engine
    }
}

impl DerefMut for Script {
    fn deref_mut(&mut self) -> &mut Engine<u8> {
        &mut self.engine
    }
}
