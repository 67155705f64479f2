//! Owns an engine and a display model, and carries facts between them unreliably.

use vline_events::{
    Command, Engine, EventType, Fact, FenceState, Outlook, Presented, Span, Tearing, Time, Token,
};
use vline_sim::{DisplayModel, Profile};

use crate::ledger::Ledger;

/// More wake-ups than this within one millisecond are a spin.
const MOST_WAKES: u32 = 40;

pub struct Owner {
    pub engine: Engine<u8>,
    pub display: DisplayModel,
    pub ledger: Ledger,
    pub random: fastrand::Rng,
    pub now: Time,
    /// The share of refreshes and flips that are lost, and as many again late or doubled.
    pub unreliability: f64,
    late_facts: Vec<(Time, Fact)>,
    fences: Vec<(Time, Token)>,
    wakes: (Time, u32),
}

impl Owner {
    pub fn new(profile: Profile) -> Self {
        let now = Time::default() + Span::from_secs(1_000);
        Self {
            engine: Engine::new(1, profile.timing, profile.capabilities(), now),
            random: fastrand::Rng::with_seed(profile.seed),
            display: DisplayModel::new(profile, now),
            ledger: Ledger::default(),
            now,
            unreliability: 0.0,
            late_facts: Vec::new(),
            fences: Vec::new(),
            wakes: (now, 0),
        }
    }

    /// Up to `most`, and as often tiny as large.
    pub fn span(&mut self, most: Span) -> Span {
        most.scaled(self.random.f64().powi(3))
    }

    pub fn run_for(&mut self, length: Span) {
        let until = self.now + length;
        self.pump();
        while self.now < until {
            self.sleep(until);
        }
    }

    pub fn wait_origin(&mut self, timeout: Span) -> Option<Token> {
        let until = self.now + timeout;
        self.pump();
        loop {
            match self.engine.outlook(EventType::Origin, None, self.now) {
                Outlook::Now => break,
                _ if self.now >= until => return None,
                Outlook::At(due) => self.sleep(due.min(until)),
                Outlook::Blocked => self.sleep(until),
            }
        }
        let ticket = self.engine.claim_origin(self.now).expect("its outlook was that it is there");
        assert!(self.engine.is_running());
        self.ledger.issue(ticket, &self.engine);
        Some(ticket.token)
    }

    pub fn present(&mut self, token: Token, tearing: Tearing, gpu_work: Span) {
        let foreseen = self.engine.check_present(token, tearing);
        assert_eq!(self.engine.present(token, tearing, self.now), foreseen);
        if foreseen == Ok(Presented::Queued) {
            self.ledger.present(token);
            self.fences.push((self.now + gpu_work, token));
        }
    }

    /// Does what is due, as the engine's documentation asks.
    pub fn pump(&mut self) {
        let now = self.now;
        while let Some(fact) = self.display.poll_fact(now) {
            self.carry(fact);
        }
        for (_, fact) in self.late_facts.extract_if(.., |(at, _)| *at <= now) {
            self.engine.handle_fact(fact, now);
        }
        for (at, token) in self.fences.extract_if(.., |(at, _)| *at <= now) {
            self.engine.handle_fence(token, FenceState::Signalled(at), now);
        }
        loop {
            self.engine.advance(now);
            self.ledger.audit(&self.engine, now);
            while let Some(command) = self.engine.poll_command() {
                if let Command::Release(token) = command {
                    let scanout = self.display.scanout(now);
                    self.ledger.release(token, scanout.and_then(|scanout| scanout.commit.frame));
                }
            }
            let Some(commit) = self.engine.poll_commit(now) else { break };
            self.engine.handle_commit(commit.id, self.display.commit(commit, now), now);
        }
        assert!(self.engine.next_timer(now) > now, "the timer is due again at once");
    }

    fn carry(&mut self, fact: Fact) {
        let fragile = matches!(fact, Fact::Refresh(_) | Fact::Flip { .. });
        if fragile && self.random.f64() < self.unreliability {
            let delay = self.span(Span::from_millis(700));
            self.late_facts.push((self.now + delay, fact));
        }
        if !fragile || self.random.f64() >= self.unreliability {
            self.engine.handle_fact(fact, self.now);
        } else if self.random.bool() {
            let delay = self.span(Span::from_millis(50));
            self.late_facts.push((self.now + delay, fact));
        }
    }

    fn sleep(&mut self, until: Time) {
        let facts = self.late_facts.iter().map(|&(at, _)| at);
        let fences = self.fences.iter().map(|&(at, _)| at);
        let timers = [self.engine.next_timer(self.now), self.display.next_fact()];
        self.now = facts.chain(fences).chain(timers).fold(until, Time::min).max(self.now);
        if self.now - self.wakes.0 > Span::from_millis(1) || self.now == until {
            self.wakes = (self.now, 0);
        }
        self.wakes.1 += 1;
        assert!(self.wakes.1 < MOST_WAKES, "the owner spins");
        self.pump();
    }
}
