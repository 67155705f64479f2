//! The crate on a real kernel's vkms, virtio-gpu and bochs drivers.

/// Declares tests that run in the guest, one at a time, since they share its displays.
macro_rules! guest_tests {
    ($(fn $name:ident() $body:block)*) => {
        mod guest_counted {
            use super::*;
            $(
                #[test]
                #[ignore = "needs the guest kernel: run cargo xtask test"]
                fn $name() {
                    let _turn = crate::support::DISPLAYS.lock();
                    $body
                }
            )*
        }
    };
}

mod buffers;
mod discovery;
mod frames;
mod losses;
mod support;
