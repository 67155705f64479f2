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
