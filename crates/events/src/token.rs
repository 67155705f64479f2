//! The name of a frame.

use std::fmt;
use std::num::NonZeroU64;

const SERIAL_BITS: u32 = 44;

/// Names one frame of one pipeline. Later frames have greater tokens.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Token(NonZeroU64);

impl Token {
    /// The pipeline's number goes in the high bits, so that a foreign token is recognised.
    pub(crate) fn first(pipeline: u32) -> Self {
        Self(NonZeroU64::MIN | u64::from(pipeline) << SERIAL_BITS)
    }

    pub(crate) fn next(self) -> Self {
        Self(self.0.saturating_add(1))
    }

    /// Whether one pipeline issued both.
    pub fn same_pipeline(self, other: Self) -> bool {
        self.to_raw() >> SERIAL_BITS == other.to_raw() >> SERIAL_BITS
    }

    /// The frame's number in its pipeline, counted from 1.
    pub fn serial(self) -> u64 {
        self.to_raw() & ((1 << SERIAL_BITS) - 1)
    }

    /// The token as an integer, never 0.
    pub fn to_raw(self) -> u64 {
        self.0.get()
    }

    /// The inverse of [`to_raw`](Self::to_raw). 0 is the null token.
    pub fn from_raw(raw: u64) -> Option<Self> {
        NonZeroU64::new(raw).map(Self)
    }
}

impl fmt::Display for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serial().fmt(f)
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Token({self})")
    }
}
