//! What every call does at the boundary: check the arguments, stop panics, and keep the message.
//!
//! A pointer from C arrives as a type that only C can make, such as [`In`] or [`Text`]. That is
//! where the header's rules are trusted, so the functions themselves are safe code. The header's
//! generator spells these types as plain pointers.

/// Runs a function's body, with each listed argument checked and unwrapped under its own name.
macro_rules! call {
    (|$($argument:ident),+ $(,)?| $body:expr) => {
        $crate::boundary::guard(|| {
            // All are checked, so that a handle to be created is null whichever fails.
            $(let $argument = $crate::boundary::Argument::check($argument, stringify!($argument));)+
            $(let $argument = $argument?;)+
            $body
        })
    };
}

/// Checks a field of a struct as `call!` does an argument.
macro_rules! field {
    ($struct:ident.$field:ident) => {
        $crate::boundary::Argument::check($struct.$field, stringify!($struct.$field))
    };
}

/// Declares that these structs start with `struct_size`, and that C's inputs among them may be zero.
macro_rules! growable {
    ($($type:ty),+) => {$(
        const _: () = assert!(std::mem::offset_of!($type, struct_size) == 0);
        // SAFETY: the offset is asserted, and inputs hold only numbers, bools and nullable pointers.
        unsafe impl $crate::boundary::Growable for $type {}
    )+};
}

mod arguments;
mod failure;
mod growable;
mod results;

use std::panic::{AssertUnwindSafe, catch_unwind};

pub use arguments::*;
pub use failure::vline_result::*;
pub use failure::{Failure, Result, describe, vline_result};
pub use growable::{Fill, Growable, In};
pub use results::*;

/// Inlined, since each page of code that a wait returns through has gone cold while it slept.
#[inline(always)]
pub fn guard<T: Into<vline_result>>(body: impl FnOnce() -> Result<T>) -> vline_result {
    match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(success)) => success.into(),
        Ok(Err(failure)) => failure.code(),
        Err(panic) => Failure::of_panic(&*panic).code(),
    }
}

/// Ends a handle, unless it is null.
pub fn destroy<T>(handle: Option<Box<T>>) {
    guard(|| {
        drop(handle);
        Ok(())
    });
}

#[cfg(test)]
mod tests {
    use std::ffi::CStr;

    use super::*;

    #[test]
    fn a_panic_becomes_an_error_with_its_message() {
        assert_eq!(guard::<()>(|| panic!("frame {} is odd", 1 + 2)), VLINE_ERROR_INTERNAL);
        // SAFETY: it is a C string until this thread's next failure.
        let message = unsafe { CStr::from_ptr(failure::vline_last_error()) };
        assert!(message.to_str().unwrap().contains("frame 3 is odd"), "{message:?}");
    }
}
