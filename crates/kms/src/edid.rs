//! The one thing that KMS leaves in the monitor's EDID for us: its range of refresh rates.

use std::ops::RangeInclusive;

const REVISION: usize = 19;
/// The kind of descriptor that promises any timing in its range, as the kernel reads it. Televisions
/// have another kind, which goes down to the 24 Hz of their fixed modes.
const LIMITS_ONLY: u8 = 1;

/// The vertical rates, in hertz, of the base block's Display Range Limits descriptor.
pub(crate) fn refresh_range(edid: &[u8]) -> Option<RangeInclusive<u32>> {
    let (descriptors, _) = edid.get(54..126)?.as_chunks::<18>();
    let is_range =
        |bytes: &&[u8; 18]| bytes.starts_with(&[0, 0, 0, 0xfd]) && bytes[10] == LIMITS_ONLY;
    let limits = descriptors.iter().find(is_range)?;
    // EDID 1.4 reaches past 255 Hz with one flag for each limit.
    let flags = if edid[REVISION] >= 4 { limits[4] } else { 0 };
    let rate = |flag: u8, low: u8| u32::from(low) + if flags & flag != 0 { 255 } else { 0 };
    let (min, max) = (rate(1, limits[5]), rate(2, limits[6]));
    (0 < min && min < max).then_some(min..=max)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn range_limits_are_found_and_reach_past_255_hertz() {
        let mut edid = [0; 128];
        assert_eq!((refresh_range(&edid), refresh_range(&[])), (None, None));
        edid[90..97].copy_from_slice(&[0, 0, 0, 0xfd, 2, 48, 105]);
        assert_eq!(refresh_range(&edid), None, "its limits are those of its fixed modes");
        edid[100] = LIMITS_ONLY;
        assert_eq!(refresh_range(&edid), Some(48..=105));
        edid[REVISION] = 4;
        assert_eq!(refresh_range(&edid), Some(48..=360));
    }
}
