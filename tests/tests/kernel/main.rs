//! Sharing a real kernel's displays and input devices, through the public API.

/// Declares tests that run in the guest on the counted clock.
macro_rules! guest_tests {
    ($(fn $name:ident() $body:block)*) => {$(
        #[test]
        #[ignore = "needs the guest kernel: run cargo xtask test"]
        fn $name() $body
    )*};
}

mod card;
mod support;
mod terminal;

#[path = "."]
mod guest_counted {
    mod endings;
    mod input;
    mod losses;
    mod outputs;
    #[cfg(feature = "seat")]
    mod seat;
    mod switches;
}
