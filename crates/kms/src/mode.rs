//! Video timings.

use std::fmt;
use std::time::Duration;

use drm_ffi::{
    DRM_MODE_FLAG_DBLSCAN, DRM_MODE_FLAG_INTERLACE, DRM_MODE_FLAG_NVSYNC, DRM_MODE_FLAG_PHSYNC,
    DRM_MODE_FLAG_PIC_AR_MASK, DRM_MODE_TYPE_PREFERRED, DRM_MODE_TYPE_USERDEF, drm_mode_modeinfo,
};

use crate::Error;

/// A size and the exact timing of its scan. Two modes are equal if they give the same signal.
#[derive(Clone, Copy)]
pub struct Mode(drm_mode_modeinfo);

impl Mode {
    /// A mode that the monitor need not list, with VESA CVT reduced blanking, version 2.
    pub fn custom(width: u32, height: u32, hertz: f64) -> Result<Self, Error> {
        const H_FRONT_PORCH: u16 = 8;
        const H_SYNC: u16 = 32;
        const H_BLANK: u16 = 80;
        const V_MIN_FRONT_PORCH: u16 = 1;
        const V_SYNC: u16 = 8;
        const V_BACK_PORCH: u16 = 6;
        const V_MIN_BLANK_SECONDS: f64 = 460e-6;

        let sizes = 1..=16384;
        if !(sizes.contains(&width) && sizes.contains(&height) && (1.0..=1000.0).contains(&hertz)) {
            return Err(Error::ImpossibleMode { width, height, hertz });
        }
        let (hdisplay, vdisplay) = (width as u16, height as u16);
        let line_seconds = (1.0 / hertz - V_MIN_BLANK_SECONDS) / f64::from(height);
        let blank_lines = (V_MIN_BLANK_SECONDS / line_seconds) as u16 + 1;
        let vtotal = vdisplay + blank_lines.max(V_MIN_FRONT_PORCH + V_SYNC + V_BACK_PORCH);
        let htotal = hdisplay + H_BLANK;
        let mut raw = drm_mode_modeinfo {
            clock: (hertz * f64::from(htotal) * f64::from(vtotal) / 1e3) as u32,
            hdisplay,
            hsync_start: hdisplay + H_FRONT_PORCH,
            hsync_end: hdisplay + H_FRONT_PORCH + H_SYNC,
            htotal,
            vdisplay,
            vsync_start: vtotal - V_BACK_PORCH - V_SYNC,
            vsync_end: vtotal - V_BACK_PORCH,
            vtotal,
            vrefresh: hertz.round() as u32,
            flags: DRM_MODE_FLAG_PHSYNC | DRM_MODE_FLAG_NVSYNC,
            type_: DRM_MODE_TYPE_USERDEF,
            ..Default::default()
        };
        for (slot, byte) in raw.name.iter_mut().zip(format!("{width}x{height}").bytes()) {
            *slot = byte as _;
        }
        Ok(Self(raw))
    }

    /// `None` if the timing has no period.
    pub(crate) fn from_raw(raw: drm_mode_modeinfo) -> Option<Self> {
        (raw.clock > 0 && raw.htotal > 0 && raw.vtotal > 0).then_some(Self(raw))
    }

    /// The mode of this size whose rate is nearest, the first of equals, progressive if possible.
    pub(crate) fn nearest<'a>(
        modes: impl IntoIterator<Item = &'a Self>,
        size: (u32, u32),
        hertz: f64,
    ) -> Option<Self> {
        let distance = |mode: &Self| (mode.hertz() - hertz).abs();
        modes.into_iter().copied().filter(|mode| mode.size() == size).min_by(|a, b| {
            let progressive_first = a.is_interlaced().cmp(&b.is_interlaced());
            progressive_first.then(distance(a).total_cmp(&distance(b)))
        })
    }

    pub(crate) fn raw(&self) -> &drm_mode_modeinfo {
        &self.0
    }

    /// Width and height in pixels.
    pub fn size(&self) -> (u32, u32) {
        (self.0.hdisplay.into(), self.0.vdisplay.into())
    }

    /// The time from one vblank to the next, to the nearest nanosecond. An interlaced mode has a
    /// vblank for each field.
    pub fn period(&self) -> Duration {
        let pixels = u128::from(self.0.htotal) * u128::from(self.scanned(self.0.vtotal));
        let kilohertz = u128::from(self.0.clock) * u128::from(self.fields());
        Duration::from_nanos(((pixels * 1_000_000 + kilohertz / 2) / kilohertz) as u64)
    }

    /// Refreshes a second.
    pub fn hertz(&self) -> f64 {
        1.0 / self.period().as_secs_f64()
    }

    /// The lines scanned in one period, blanking included.
    pub fn total_lines(&self) -> u32 {
        self.lines_per_period(self.0.vtotal)
    }

    /// The lines scanned in one period that carry the picture.
    pub fn visible_lines(&self) -> u32 {
        self.lines_per_period(self.0.vdisplay)
    }

    /// Whether the monitor names this as its best mode.
    pub fn is_preferred(&self) -> bool {
        self.0.type_ & DRM_MODE_TYPE_PREFERRED != 0
    }

    /// Whether each refresh scans only every other line.
    pub fn is_interlaced(&self) -> bool {
        self.0.flags & DRM_MODE_FLAG_INTERLACE != 0
    }

    fn fields(&self) -> u64 {
        if self.is_interlaced() { 2 } else { 1 }
    }

    /// How many lines go down the wire for `lines` of the picture.
    fn scanned(&self, lines: u16) -> u64 {
        let doubling = if self.0.flags & DRM_MODE_FLAG_DBLSCAN != 0 { 2 } else { 1 };
        u64::from(lines) * doubling * u64::from(self.0.vscan.max(1))
    }

    fn lines_per_period(&self, lines: u16) -> u32 {
        u32::try_from(self.scanned(lines) / self.fields()).unwrap_or(u32::MAX)
    }

    /// The mode without its labels.
    fn signal(&self) -> drm_mode_modeinfo {
        let flags = self.0.flags & !DRM_MODE_FLAG_PIC_AR_MASK;
        drm_mode_modeinfo { flags, vrefresh: 0, type_: 0, name: [0; 32], ..self.0 }
    }
}

impl PartialEq for Mode {
    fn eq(&self, other: &Self) -> bool {
        self.signal() == other.signal()
    }
}

impl Eq for Mode {}

/// As in `1920x1080@59.94`.
impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ((width, height), hertz) = (self.size(), self.hertz());
        let scan = if self.is_interlaced() { "i" } else { "" };
        write!(f, "{width}x{height}{scan}@{hertz:.2}")
    }
}

impl fmt::Debug for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Mode({self})")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn periods_follow_interlace_doublescan_and_vscan() {
        let timing = |flags, vscan| {
            let (htotal, vdisplay, vtotal, rest) = (2200, 1080, 1125, Default::default());
            let raw = drm_mode_modeinfo {
                clock: 148_500,
                htotal,
                vdisplay,
                vtotal,
                flags,
                vscan,
                ..rest
            };
            let mode = Mode(raw);
            (mode.period().as_nanos(), mode.visible_lines(), mode.total_lines())
        };
        assert_eq!(timing(0, 0), (16_666_667, 1080, 1125));
        assert_eq!(timing(DRM_MODE_FLAG_INTERLACE, 1), (8_333_333, 540, 562));
        assert_eq!(timing(DRM_MODE_FLAG_DBLSCAN, 0), (33_333_333, 2160, 2250));
        assert_eq!(timing(0, 3), (50_000_000, 3240, 3375));
    }

    #[test]
    fn custom_modes_have_reduced_blanking() {
        let Mode(raw) = Mode::custom(1920, 1080, 60.0).unwrap();
        assert_eq!((raw.clock, raw.htotal, raw.vtotal), (133_320, 2000, 1111));
        for (size, hertz) in [(1, 1.0), (16384, 1000.0)] {
            assert!(Mode::custom(size, size, hertz).unwrap().period() > Duration::ZERO);
        }
        for (width, hertz) in [(0, 60.0), (16385, 60.0), (640, 0.0), (640, f64::NAN)] {
            assert!(matches!(Mode::custom(width, 480, hertz), Err(Error::ImpossibleMode { .. })));
        }
    }
}
