//! The bytes that `read` returns on a DRM file.

use drm_ffi::{DRM_EVENT_CRTC_SEQUENCE, DRM_EVENT_FLIP_COMPLETE};

use crate::format::field;

const HEADER_LENGTH: usize = 8;

/// An event as the kernel wrote it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum RawEvent {
    Sequence { user_data: u64, sequence: u64, nanos: i64 },
    Flip { crtc: u32, user_data: u64, sequence: u32, nanos: i64 },
}

/// The events in `bytes`. Unknown and short ones are passed over, and an impossible length ends
/// the list.
pub(super) fn parse(mut bytes: &[u8]) -> impl Iterator<Item = RawEvent> {
    let records = std::iter::from_fn(move || {
        let length = u32::from_ne_bytes(field(bytes, 4)?) as usize;
        let (record, rest) = bytes.split_at_checked(length).filter(|_| length >= HEADER_LENGTH)?;
        bytes = rest;
        Some(record)
    });
    records.filter_map(decode)
}

fn decode(record: &[u8]) -> Option<RawEvent> {
    let word = |at| field(record, at).map(u32::from_ne_bytes);
    let user_data = u64::from_ne_bytes(field(record, 8)?);
    match word(0)? {
        DRM_EVENT_CRTC_SEQUENCE => Some(RawEvent::Sequence {
            user_data,
            nanos: i64::from_ne_bytes(field(record, 16)?),
            sequence: u64::from_ne_bytes(field(record, 24)?),
        }),
        DRM_EVENT_FLIP_COMPLETE => Some(RawEvent::Flip {
            user_data,
            nanos: i64::from(word(16)?) * 1_000_000_000 + i64::from(word(20)?) * 1_000,
            sequence: word(24)?,
            crtc: word(28)?,
        }),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::events::mailbox::Mailbox;

    fn record(kind: u32, body: &[&[u8]]) -> Vec<u8> {
        let body = body.concat();
        [&kind.to_ne_bytes()[..], &(body.len() as u32 + 8).to_ne_bytes(), &body].concat()
    }

    fn sample() -> (Vec<u8>, [RawEvent; 2]) {
        let flip = [2u32, 3, 4, 5].map(u32::to_ne_bytes).concat();
        let bytes = [
            record(DRM_EVENT_CRTC_SEQUENCE, &[&[7u64, 8, 1 << 40].map(u64::to_ne_bytes).concat()]),
            record(0x8000_0000, &[&[0xff; 40]]),
            record(DRM_EVENT_FLIP_COMPLETE, &[&[0; 12]]),
            record(DRM_EVENT_FLIP_COMPLETE, &[&u64::MAX.to_ne_bytes(), &flip]),
        ];
        let events = [
            RawEvent::Sequence { user_data: 7, nanos: 8, sequence: 1 << 40 },
            RawEvent::Flip { user_data: u64::MAX, nanos: 2_000_003_000, sequence: 4, crtc: 5 },
        ];
        (bytes.concat(), events)
    }

    #[test]
    fn unknown_short_and_cut_records_are_passed_over() {
        let (bytes, events) = sample();
        for length in 0..=bytes.len() {
            let whole = usize::from(length >= 32) + usize::from(length == bytes.len());
            assert_eq!(parse(&bytes[..length]).collect::<Vec<_>>(), events[..whole]);
        }
    }

    #[test]
    fn fuzzed_bytes_neither_panic_nor_spoil_earlier_events() {
        let (clean, events) = sample();
        let (mut random, mut mailbox) = (fastrand::Rng::with_seed(1), Mailbox::new());
        for _ in 0..100_000 {
            let mut tail = clean.clone();
            for _ in 0..random.usize(1..8) {
                let word = [0, 7, u32::MAX, random.u32(..64), random.u32(..)][random.usize(..5)];
                let at = random.usize(..tail.len() / 4) * 4;
                tail[at..at + 4].copy_from_slice(&word.to_ne_bytes());
            }
            let bytes = [&clean, &tail[..random.usize(..=tail.len())]].concat();
            let parsed: Vec<_> = parse(&bytes).collect();
            assert!(parsed.starts_with(&events) && parsed.len() <= bytes.len() / 32);
            for event in parsed {
                mailbox.requested = Some(0);
                mailbox.deliver(event);
                assert!(mailbox.take().is_some());
            }
        }
    }
}
