//! Times as the kernel reports them.

/// A point on `CLOCK_MONOTONIC`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp(i64);

impl Timestamp {
    /// The time `nanos` nanoseconds after the clock's zero.
    pub const fn from_nanos(nanos: i64) -> Self {
        Self(nanos)
    }

    /// Nanoseconds since the clock's zero.
    pub const fn as_nanos(self) -> i64 {
        self.0
    }

    /// The kernel writes zero where it does not know the time.
    pub(crate) fn if_valid(nanos: i64) -> Option<Self> {
        (nanos > 0).then_some(Self(nanos))
    }
}
