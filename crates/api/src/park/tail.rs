//! Learns how early a thread must wake, and spin, to be running at an exact time.

use vline_events::{Span, Time};

const SAMPLES: usize = 256;
/// The latest of these wake-ups are not covered: a preemption says nothing about the next timer.
const IGNORED: usize = 1;
const ASSUMED: Span = Span::from_micros(150);
/// Covers the caller's look at its state between the sleep and the spin.
const ALLOWANCE: Span = Span::from_micros(10);
/// Keeps the spin under 2 % of a core at 60 Hz.
const LONGEST: Span = Span::from_micros(300);

#[derive(Debug)]
pub(super) struct SpinTail {
    lateness: [Span; SAMPLES],
    next: usize,
    length: Span,
}

impl SpinTail {
    pub fn new() -> Self {
        let mut lateness = [Span::ZERO; SAMPLES];
        // Stands until the first 32 wake-ups have been seen.
        lateness[31 - IGNORED..32].fill(ASSUMED);
        Self { lateness, next: 0, length: ASSUMED + ALLOWANCE }
    }

    /// When to wake for `due`, or `None` if that is before `earliest` and it is time to spin.
    pub fn wake_time(&self, due: Time, earliest: Time) -> Option<Time> {
        Some(due - self.length).filter(|&wake_at| wake_at > earliest)
    }

    pub fn observe(&mut self, asked: Time, woke: Time) {
        self.lateness[self.next] = woke - asked;
        self.next = (self.next + 1) % SAMPLES;
        let mut sorted = self.lateness;
        let (_, &mut covered, _) = sorted.select_nth_unstable(SAMPLES - 1 - IGNORED);
        self.length = (covered.scaled(1.25) + ALLOWANCE).min(LONGEST);
    }
}
