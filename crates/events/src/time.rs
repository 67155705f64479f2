//! Points and spans of time, in signed nanoseconds: the kernel's timestamps can lie in the future.

use std::fmt;
use std::ops::{Add, AddAssign, Div, Mul, Neg, Sub};
use std::time::Duration;

/// A point on `CLOCK_MONOTONIC`, or on a simulator's counted clock.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(i64);

impl Time {
    /// Later than anything that happens.
    pub const NEVER: Self = Self(i64::MAX);

    /// The time `nanos` after the clock's start.
    pub const fn from_nanos(nanos: i64) -> Self {
        Self(nanos)
    }

    /// Nanoseconds since the clock's start.
    pub const fn as_nanos(self) -> i64 {
        self.0
    }
}

/// A signed length of time. Arithmetic saturates.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span(i64);

impl Span {
    /// No time at all.
    pub const ZERO: Self = Self(0);
    /// The longest span, about 292 years.
    pub const MAX: Self = Self(i64::MAX);

    /// A span of whole nanoseconds.
    pub const fn from_nanos(nanos: i64) -> Self {
        Self(nanos)
    }

    /// A span of whole microseconds.
    pub const fn from_micros(micros: i64) -> Self {
        Self(micros.saturating_mul(1_000))
    }

    /// A span of whole milliseconds.
    pub const fn from_millis(millis: i64) -> Self {
        Self(millis.saturating_mul(1_000_000))
    }

    /// A span of whole seconds.
    pub const fn from_secs(secs: i64) -> Self {
        Self(secs.saturating_mul(1_000_000_000))
    }

    /// The span nearest to `nanos`.
    pub const fn from_nanos_f64(nanos: f64) -> Self {
        // `round` is a library call on baseline x86-64, and this runs many times a frame.
        Self((nanos + 0.5_f64.copysign(nanos)) as i64)
    }

    /// The span nearest to `millis`.
    pub const fn from_millis_f64(millis: f64) -> Self {
        Self::from_nanos_f64(millis * 1e6)
    }

    /// The time that one cycle takes at `hz`.
    pub const fn from_hz(hz: f64) -> Self {
        Self::from_nanos_f64(1e9 / hz)
    }

    /// In nanoseconds.
    pub const fn as_nanos(self) -> i64 {
        self.0
    }

    /// In microseconds.
    pub const fn as_micros_f64(self) -> f64 {
        self.0 as f64 / 1e3
    }

    /// In milliseconds.
    pub const fn as_millis_f64(self) -> f64 {
        self.0 as f64 / 1e6
    }

    /// In seconds.
    pub const fn as_secs_f64(self) -> f64 {
        self.0 as f64 / 1e9
    }

    /// How many such spans make a second.
    pub const fn as_hz(self) -> f64 {
        1e9 / self.0 as f64
    }

    /// The same length without its sign.
    pub const fn abs(self) -> Self {
        Self(self.0.saturating_abs())
    }

    /// This span multiplied by `factor`.
    pub const fn scaled(self, factor: f64) -> Self {
        Self::from_nanos_f64(self.0 as f64 * factor)
    }

    /// As a [`Duration`], in which a negative span is zero.
    pub fn to_duration(self) -> Duration {
        Duration::from_nanos(self.0.max(0).unsigned_abs())
    }
}

impl From<Duration> for Span {
    fn from(duration: Duration) -> Self {
        duration.as_nanos().try_into().map_or(Self::MAX, Self)
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.abs() < Self::from_millis(1) {
            f.pad(&format!("{:.1} µs", self.as_micros_f64()))
        } else {
            f.pad(&format!("{:.3} ms", self.as_millis_f64()))
        }
    }
}

impl fmt::Debug for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}ms", self.as_millis_f64())
    }
}

macro_rules! saturating {
    ($($trait:ident $method:ident $op:ident: $left:ty, $right:ty => $output:ident;)*) => {$(
        impl $trait<$right> for $left {
            type Output = $output;

            #[inline]
            fn $method(self, other: $right) -> $output {
                $output(self.0.$op(other.0))
            }
        }
    )*};
}

saturating! {
    Add add saturating_add: Time, Span => Time;
    Sub sub saturating_sub: Time, Span => Time;
    Sub sub saturating_sub: Time, Time => Span;
    Add add saturating_add: Span, Span => Span;
    Sub sub saturating_sub: Span, Span => Span;
}

impl AddAssign<Span> for Time {
    fn add_assign(&mut self, span: Span) {
        *self = *self + span;
    }
}

impl AddAssign for Span {
    fn add_assign(&mut self, span: Span) {
        *self = *self + span;
    }
}

impl Neg for Span {
    type Output = Self;

    fn neg(self) -> Self {
        Self(self.0.saturating_neg())
    }
}

impl Mul<i64> for Span {
    type Output = Self;

    fn mul(self, factor: i64) -> Self {
        Self(self.0.saturating_mul(factor))
    }
}

impl Div<i64> for Span {
    type Output = Self;

    fn div(self, divisor: i64) -> Self {
        Self(self.0 / divisor)
    }
}

impl Div for Span {
    type Output = f64;

    fn div(self, other: Self) -> f64 {
        self.0 as f64 / other.0 as f64
    }
}

impl std::iter::Sum for Span {
    fn sum<I: Iterator<Item = Self>>(spans: I) -> Self {
        spans.fold(Self::ZERO, Add::add)
    }
}
