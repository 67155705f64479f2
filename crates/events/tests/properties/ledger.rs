//! An account of every token, kept apart from the engine's, that checks the invariants.

use std::collections::{BTreeMap, BTreeSet};

use vline_events::{Cursor, Engine, Span, Ticket, Time, Token};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Standing {
    Early,
    InFlight,
    Expired,
}

#[derive(Debug, Default)]
pub struct Ledger {
    pub issued: Vec<Token>,
    live: BTreeMap<Token, Standing>,
    /// Presented and not yet released.
    held: BTreeSet<Token>,
    last_shown: Option<Token>,
    cursor: Cursor,
}

impl Ledger {
    pub fn issue(&mut self, ticket: Ticket, engine: &Engine<u8>) {
        assert!(self.issued.last() < Some(&ticket.token));
        assert!(ticket.woke <= ticket.deadline && ticket.deadline < ticket.target, "{ticket:?}");
        self.issued.push(ticket.token);
        match ticket.origin {
            Some(_) => self.enter_flight(ticket.token, engine),
            None => drop(self.live.insert(ticket.token, Standing::Early)),
        }
    }

    pub fn present(&mut self, token: Token) {
        assert!(self.live.contains_key(&token), "{token} was queued after its end");
        assert!(self.held.insert(token), "{token} was queued twice");
    }

    pub fn release(&mut self, token: Token, on_screen: Option<Token>) {
        assert!(!self.live.contains_key(&token), "{token} was released before its end");
        assert!(self.held.remove(&token), "{token} was released twice, or never presented");
        assert_ne!(Some(token), on_screen, "released while on screen");
    }

    pub fn unpresented(&self) -> Vec<Token> {
        self.live.keys().copied().filter(|token| !self.held.contains(token)).collect()
    }

    /// Catches up with an engine that has just advanced.
    pub fn audit(&mut self, engine: &Engine<u8>, now: Time) {
        while let Some(record) = engine.next_record(&mut self.cursor) {
            assert!(self.live.remove(&record.token).is_some(), "ended twice: {record:?}");
            assert!(record.origin.is_none_or(|origin| origin.due <= origin.signalled));
            if record.shown().is_some() {
                assert!(self.last_shown.replace(record.token) < Some(record.token), "out of order");
                assert!(record.origin.is_some() && record.ready.is_some(), "{record:?}");
                assert!(record.ready <= record.committed, "{record:?}");
            }
        }
        for (token, standing) in self.live.clone() {
            let target = engine.deadline(token).expect("it ended unrecorded") + engine.overhead();
            let expired = target + Span::from_secs(1) <= now && !self.held.contains(&token);
            match standing {
                Standing::InFlight if expired => drop(self.live.insert(token, Standing::Expired)),
                Standing::Early if !engine.awaits_origin(token) => self.enter_flight(token, engine),
                _ => {}
            }
        }
    }

    pub fn assert_settled(&self) {
        assert!(self.live.is_empty(), "never ended: {:?}", self.live);
        assert!(self.held.is_empty(), "never released: {:?}", self.held);
    }

    fn enter_flight(&mut self, token: Token, engine: &Engine<u8>) {
        let (_, period) = engine.frame_interval().unwrap();
        let others = self.live.values().filter(|&&standing| standing == Standing::InFlight);
        assert!(others.count() < period.get(), "{token} is over {period:?}: {:?}", self.live);
        self.live.insert(token, Standing::InFlight);
    }
}
