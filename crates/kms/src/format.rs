//! The pixel formats and layouts that a plane can scan out.

use crate::{Fourcc, Modifier};

/// A pixel format that a plane accepts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PlaneFormat {
    /// The format.
    pub format: Fourcc,
    /// Its memory layouts. Empty if the driver knows no modifiers: buffers are then linear, or in
    /// a layout that the driver knows by other means.
    pub modifiers: Vec<Modifier>,
}

/// Joins a plane's list of formats with its `IN_FORMATS` blob, which may be empty.
pub(crate) fn plane_formats(codes: &[u32], in_formats: &[u8]) -> Vec<PlaneFormat> {
    let describe = |&code: &u32| {
        let modifiers = modifiers_of(code, in_formats).unwrap_or_default();
        Some(PlaneFormat { format: Fourcc::try_from(code).ok()?, modifiers })
    };
    codes.iter().filter_map(describe).collect()
}

/// Reads a `drm_format_modifier_blob`, in which each modifier has a mask over 64 of the formats.
fn modifiers_of(code: u32, blob: &[u8]) -> Option<Vec<Modifier>> {
    let header = |at| field(blob, at).map(|bytes| u32::from_ne_bytes(bytes) as usize);
    let (formats, _) = blob.get(header(12)?..)?.as_chunks::<4>();
    let index = formats.iter().take(header(8)?).position(|&bytes| bytes == code.to_ne_bytes())?;
    let (entries, _) = blob.get(header(20)?..)?.as_chunks::<24>();
    let applicable = |entry: &[u8; 24]| {
        let first = u32::from_ne_bytes(field(entry, 8)?);
        let mask = u64::from_ne_bytes(field(entry, 0)?);
        let listed = mask.checked_shr((index as u32).checked_sub(first)?)? & 1 == 1;
        listed.then_some(Modifier::from(u64::from_ne_bytes(field(entry, 16)?)))
    };
    Some(entries.iter().take(header(16)?).filter_map(applicable).collect())
}

/// The `N` bytes at offset `at` of a kernel structure, if it is that long.
pub(crate) fn field<const N: usize>(bytes: &[u8], at: usize) -> Option<[u8; N]> {
    bytes.get(at..)?.first_chunk().copied()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_format_gets_the_modifiers_whose_mask_names_it() {
        let codes = [Fourcc::Xrgb8888 as u32, Fourcc::Rgb565 as u32];
        let mut blob = [1, 0, 2, 24, 2, 32, codes[0], codes[1]].map(u32::to_ne_bytes).concat();
        let (linear, tiled) = (Modifier::Linear, Modifier::I915_x_tiled);
        blob.extend([0b11, 0, linear.into(), 0b01, 0, tiled.into()].map(u64::to_ne_bytes).concat());
        let modifiers = |blob| -> Vec<_> {
            plane_formats(&codes, blob).into_iter().map(|format| format.modifiers).collect()
        };
        assert_eq!(modifiers(&blob), [vec![linear, tiled], vec![linear]]);
        assert!(modifiers(&blob[..30]).iter().all(Vec::is_empty));
    }
}
