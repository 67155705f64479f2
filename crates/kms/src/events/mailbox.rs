//! One CRTC's events, between the read that found them and the caller that wants them.

use std::collections::VecDeque;

use super::Event;
use super::parse::RawEvent;
use crate::Timestamp;

/// As many events as the kernel keeps for a whole file.
const CAPACITY: usize = 128;

#[derive(Debug)]
pub(super) struct Mailbox {
    events: VecDeque<Event>,
    /// The count that the outstanding vblank request is for.
    pub requested: Option<u64>,
    /// A recent 64-bit count, to widen those of flips against.
    pub recent_sequence: u64,
}

impl Mailbox {
    pub fn new() -> Self {
        Self { events: VecDeque::with_capacity(CAPACITY), requested: None, recent_sequence: 0 }
    }

    pub fn deliver(&mut self, raw: RawEvent) {
        let event = match raw {
            RawEvent::Sequence { sequence, nanos, .. } => {
                // A CRTC that stops sends its queued events at once, with the last vblank's data.
                if self.requested.take().is_none_or(|requested| sequence < requested) {
                    return;
                }
                self.recent_sequence = sequence;
                Event::Refresh { sequence, time: Timestamp::if_valid(nanos) }
            }
            RawEvent::Flip { user_data: tag, sequence, nanos, .. } => {
                let sequence = widen(sequence, self.recent_sequence);
                self.recent_sequence = sequence;
                Event::Flip { tag, sequence, time: Timestamp::if_valid(nanos) }
            }
        };
        if self.events.len() == CAPACITY {
            self.events.pop_front();
        }
        self.events.push_back(event);
    }

    pub fn take(&mut self) -> Option<Event> {
        self.events.pop_front()
    }

    pub fn is_empty(&self) -> bool {
        self.events.is_empty()
    }
}

/// The count nearest to `near` that ends in the bits of `low`.
fn widen(low: u32, near: u64) -> u64 {
    let distance = low.wrapping_sub(near as u32) as i32;
    near.checked_add_signed(distance.into()).unwrap_or(low.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flushed_request_ends_without_a_refresh() {
        let mut mailbox = Mailbox::new();
        for (sequence, event) in
            [(9, None), (10, Some(Event::Refresh { sequence: 10, time: None }))]
        {
            mailbox.requested = Some(10);
            mailbox.deliver(RawEvent::Sequence { user_data: 0, sequence, nanos: 0 });
            assert_eq!((mailbox.take(), mailbox.requested), (event, None));
        }
    }

    #[test]
    fn counts_widen_across_the_wrap_in_both_directions() {
        assert_eq!(widen(1, 0xffff_fffe), 0x1_0000_0001);
        assert_eq!(widen(0xffff_ffff, 0x1_0000_0001), 0xffff_ffff);
        assert_eq!(widen(0xffff_ffff, 0), 0xffff_ffff);
    }

    #[test]
    fn refreshes_and_flips_keep_coming_as_the_32_bit_count_wraps() {
        let mut mailbox = Mailbox::new();
        for sequence in (1 << 32) - 3..(1 << 32) + 3 {
            let nanos = sequence as i64;
            let time = Timestamp::if_valid(nanos);
            mailbox.requested = Some(sequence);
            mailbox.deliver(RawEvent::Sequence { user_data: 0, sequence, nanos });
            let low = sequence as u32;
            mailbox.deliver(RawEvent::Flip { crtc: 1, user_data: 7, sequence: low, nanos });
            assert_eq!(mailbox.take(), Some(Event::Refresh { sequence, time }));
            assert_eq!(mailbox.take(), Some(Event::Flip { tag: 7, sequence, time }));
        }
    }

    #[test]
    fn a_full_mailbox_keeps_the_newest() {
        let mut mailbox = Mailbox::new();
        for user_data in 0..=CAPACITY as u64 {
            mailbox.deliver(RawEvent::Flip { crtc: 1, user_data, sequence: 0, nanos: 0 });
        }
        assert_eq!(mailbox.take(), Some(Event::Flip { tag: 1, sequence: 0, time: None }));
    }
}
