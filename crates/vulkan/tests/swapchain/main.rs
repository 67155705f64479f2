//! The swapchain on lavapipe, under the validation layer: on the host for the copy path, and in the
//! guest for both.
#![allow(unsafe_code, reason = "it calls Vulkan")]

/// Runs `fn $test(Place)` in each of the places, as a module of tests.
macro_rules! at {
    ($test:ident: $($place:ident),*) => {
        mod $test {$(at!(@one $test $place);)*}
    };
    (@one $test:ident Simulator) => {at!(@test $test Simulator simulator_with_packages);};
    (@one $test:ident Virtual) => {at!(@test $test Virtual virtual_with_packages);};
    (@one $test:ident VkmsCopy) => {at!(@test $test VkmsCopy copy_guest_real_time);};
    (@one $test:ident VkmsDmaBuf) => {at!(@test $test VkmsDmaBuf dma_buf_guest_real_time);};
    (@one $test:ident CountedCopy) => {at!(@test $test VkmsCopy copy_guest_counted);};
    (@one $test:ident CountedDmaBuf) => {at!(@test $test VkmsDmaBuf dma_buf_guest_counted);};
    (@test $test:ident $place:ident $name:ident) => {
        #[test]
        #[ignore = "needs lavapipe: run cargo xtask test"]
        fn $name() {
            super::$test(crate::support::Place::$place);
        }
    };
}

mod adopted;
mod errors;
mod example;
mod fences;
mod images;
mod leaks;
mod paths;
mod pixels;
mod support;
