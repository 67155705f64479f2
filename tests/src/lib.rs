//! A rig that runs one test body on the simulator's driver profiles and on vkms in the guest.

#[cfg(doctest)]
mod docs;
mod expect;
mod rig;
mod world;

pub use expect::{Ended, auto, is_readable, manual};
pub use rig::{Rig, VKMS};
use vline::Span;
pub use vline::sim::Profile;
pub use world::{Gpu, Worker, World};

/// A rig on the virtual display, which runs on the real clock.
pub fn virtual_rig() -> Rig {
    Rig::new(vline::Display::open_virtual(Profile::amdgpu().sized(640, 480)), World::Kernel, None)
}

/// A number from the environment, by which a test is made longer or given another seed.
pub fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().expect("it is a number"))
}

/// A span in milliseconds.
pub fn ms(millis: impl Into<f64>) -> Span {
    Span::from_millis_f64(millis.into())
}

/// A span in microseconds.
pub const fn us(micros: i64) -> Span {
    Span::from_micros(micros)
}

/// Why a call was refused as an invalid argument, which it must have been.
#[track_caller]
pub fn invalid<T: std::fmt::Debug>(result: Result<T, vline::Error>) -> vline::InvalidArgument {
    match result {
        Err(vline::Error::InvalidArgument(reason)) => reason,
        other => panic!("{other:?} is no invalid argument"),
    }
}

/// Asserts that two times or spans differ by at most a tolerance.
#[macro_export]
macro_rules! assert_near {
    ($actual:expr, $expected:expr, $tolerance:expr $(,)?) => {{
        let (error, tolerance) = ($actual - $expected, $tolerance);
        assert!(
            error.abs() <= tolerance,
            "`{}` is off `{}` by {error}, more than {tolerance}",
            stringify!($actual),
            stringify!($expected),
        );
    }};
}

/// Makes a test of each function for each driver profile of the simulator. With
/// `also(compositor observed)` after its argument, it runs on those profiles too.
#[macro_export]
macro_rules! on_every_profile {
    ($($(#[$doc:meta])* fn $name:ident($rig:ident) $(also($($more:ident)*))? $body:block)*) => {$(
        $(#[$doc])* fn $name($rig: $crate::Rig) $body

        mod $name {
            $crate::profile_tests!($name);
            $($crate::profile_tests!($name: $($more)*);)?
        }
    )*};
}

/// As [`on_every_profile`], and for vkms in the guest too.
#[macro_export]
macro_rules! on_every_display {
    ($($(#[$doc:meta])* fn $name:ident($rig:ident) $(also($($more:ident)*))? $body:block)*) => {$(
        $(#[$doc])* fn $name($rig: $crate::Rig) $body

        mod $name {
            $crate::profile_tests!($name);
            $($crate::profile_tests!($name: $($more)*);)?

            #[test]
            #[ignore = "needs the guest kernel: run cargo xtask test"]
            fn guest_counted_vkms() {
                super::$name($crate::Rig::vkms());
            }
        }
    )*};
}

#[doc(hidden)]
#[macro_export]
macro_rules! profile_tests {
    ($name:ident) => {
        $crate::profile_tests!($name: ideal amdgpu i915 nvidia nvidia_with_vblank immediate);
    };
    ($name:ident: $($profile:ident)*) => {$(
        #[test]
        fn $profile() {
            super::$name($crate::Rig::simulated($crate::Profile::$profile()));
        }
    )*};
}
