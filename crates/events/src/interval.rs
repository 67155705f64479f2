//! The interval and period that a program asks for, and how they fit a display (I1, I2).

use crate::{InvalidArgument, Span, rounding};

/// How far an interval may be from a whole number of refreshes and still snap to it.
const SNAP_TOLERANCE: f64 = 0.01;
/// Lengths are stated in microseconds, so 16,667 µs is one refresh at 60 Hz.
const ROUNDING: Span = Span::from_micros(1);
const LONGEST: Span = Span::from_secs(1);

/// How often a new frame is shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interval(Length);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Length {
    OneRefresh,
    About(Span),
    Exactly(Span),
}

impl Interval {
    /// 24 frames a second.
    pub const HZ_24: Self = Self::from_micros(41_667);
    /// 30 frames a second.
    pub const HZ_30: Self = Self::from_micros(33_333);
    /// 40 frames a second.
    pub const HZ_40: Self = Self::from_micros(25_000);
    /// 60 frames a second.
    pub const HZ_60: Self = Self::from_micros(16_667);
    /// 120 frames a second.
    pub const HZ_120: Self = Self::from_micros(8_333);
    /// One refresh of whatever mode the display is in.
    pub const REFRESH: Self = Self(Length::OneRefresh);

    /// An interval of `length`, which snaps to a whole number of refreshes within 1 %.
    pub const fn new(length: Span) -> Self {
        Self(Length::About(length))
    }

    /// As [`new`](Self::new), in microseconds.
    pub const fn from_micros(micros: u32) -> Self {
        Self::new(Span::from_micros(micros as i64))
    }

    /// As [`new`](Self::new), in frames a second.
    pub const fn from_hz(hz: f64) -> Self {
        Self::new(Span::from_hz(hz))
    }

    /// Forbids snapping, for a program that must keep time with something else, such as audio.
    pub const fn exact(self) -> Self {
        match self.0 {
            Length::About(length) => Self(Length::Exactly(length)),
            _ => self,
        }
    }

    pub(crate) fn is_exact(self) -> bool {
        matches!(self.0, Length::Exactly(_))
    }

    /// The length as the program stated it.
    pub(crate) fn stated(self, refresh: Span) -> Span {
        match self.0 {
            Length::OneRefresh => refresh,
            Length::About(length) | Length::Exactly(length) => length,
        }
    }

    /// The whole number of refreshes that this interval snaps to, if any.
    #[inline]
    pub(crate) fn snapped(self, refresh: Span) -> Option<f64> {
        let refreshes = match self.0 {
            Length::OneRefresh => return Some(1.0),
            Length::About(length) => length / refresh,
            Length::Exactly(_) => return None,
        };
        let count = rounding::nearest(refreshes).max(1.0);
        ((refreshes - count).abs() <= count * SNAP_TOLERANCE).then_some(count)
    }

    pub(crate) fn check(self, refresh: Span) -> Result<(), InvalidArgument> {
        let length = self.stated(refresh);
        if length > LONGEST {
            Err(InvalidArgument::IntervalTooLong(length))
        } else if length + ROUNDING < refresh && self.snapped(refresh).is_none() {
            Err(InvalidArgument::IntervalTooShort { length, refresh })
        } else {
            Ok(())
        }
    }

    /// The lengths that give an even cadence, shortest first.
    pub(crate) fn even_lengths(refresh: Span) -> impl Iterator<Item = Span> {
        (1..).map(move |count| refresh * count).take_while(|&length| length <= LONGEST)
    }
}

/// An interval as the display carries it out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FittedInterval {
    /// The length in effect.
    pub length: Span,
    /// The same in refreshes.
    pub refreshes: f64,
    /// Whether every frame stays on screen equally long.
    pub even: bool,
}

/// How many intervals a frame may take, and so how many frames are in flight at most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Period(u8);

impl Period {
    /// One frame at a time, for two buffers.
    pub const ONE: Self = Self(1);
    /// Two frames in flight, for three buffers.
    pub const TWO: Self = Self(2);
    /// Three frames in flight, for four buffers.
    pub const THREE: Self = Self(3);
    /// The deepest pipeline.
    pub const MAX: Self = Self(7);

    /// A period of 1 to 7 intervals.
    pub fn new(intervals: u32) -> Result<Self, InvalidArgument> {
        match u8::try_from(intervals) {
            Ok(valid) if (1..=Self::MAX.0).contains(&valid) => Ok(Self(valid)),
            _ => Err(InvalidArgument::Period(intervals)),
        }
    }

    /// The number of intervals.
    pub const fn get(self) -> usize {
        self.0 as usize
    }

    /// The time that this many intervals of `length` take.
    pub fn of(self, length: Span) -> Span {
        length * i64::from(self.0)
    }
}
