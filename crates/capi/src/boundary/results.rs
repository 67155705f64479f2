//! What C gets back.

use std::ffi::{CString, c_char};
use std::mem::MaybeUninit;
use std::ptr;

use super::arguments::null;
use super::{Argument, Count, Failure, Pointer, Result, VLINE_NOT_READY, VLINE_OK, vline_result};

/// A place for a result, which has been checked. So once a call has had its effect, it cannot fail.
pub trait Put<T>: Sized {
    fn put(self, value: T);

    fn put_if_ready(self, value: Option<T>) -> vline_result {
        value.map(|value| self.put(value)).map_or(VLINE_NOT_READY, |()| VLINE_OK)
    }
}

impl<T, P: Put<T>> Put<T> for Option<P> {
    fn put(self, value: T) {
        if let Some(place) = self {
            place.put(value);
        }
    }
}

/// Where a plain value goes.
/// cbindgen:ignore
#[repr(transparent)]
pub struct Out<'a, T>(Option<&'a mut MaybeUninit<T>>);

impl<'a, T> Argument for Out<'a, T> {
    type Checked = &'a mut MaybeUninit<T>;

    fn check(self, name: &str) -> Result<Self::Checked> {
        self.0.check(name)
    }
}

impl<T> Pointer for Out<'_, T> {
    fn is_null(&self) -> bool {
        self.0.is_none()
    }
}

impl<T> Put<T> for &mut MaybeUninit<T> {
    fn put(self, value: T) {
        self.write(value);
    }
}

/// Where a new handle goes. It is null unless the call succeeds.
/// cbindgen:ignore
#[repr(transparent)]
pub struct New<'a, T>(Out<'a, *mut T>);

/// cbindgen:ignore
pub struct HandlePlace<'a, T>(&'a mut *mut T);

impl<'a, T> Argument for New<'a, T> {
    type Checked = HandlePlace<'a, T>;

    fn check(self, name: &str) -> Result<Self::Checked> {
        Ok(HandlePlace(self.0.check(name)?.write(ptr::null_mut())))
    }
}

impl<T> Pointer for New<'_, T> {
    fn is_null(&self) -> bool {
        self.0.is_null()
    }
}

impl<T> HandlePlace<'_, T> {
    pub fn create<E>(self, made: std::result::Result<T, E>) -> Result
    where
        Failure: From<E>,
    {
        self.put(made?);
        Ok(())
    }
}

impl<T> Put<T> for HandlePlace<'_, T> {
    fn put(self, value: T) {
        *self.0 = Box::into_raw(Box::new(value));
    }
}

/// An array for a list to go in, which may be null if it has no capacity.
/// cbindgen:ignore
#[repr(transparent)]
pub struct Room<T>(*mut MaybeUninit<T>);

impl<T> Room<T> {
    /// Stores as many as fit, and returns how many there are.
    pub fn fill(
        self,
        Count(capacity): Count,
        name: &str,
        items: impl IntoIterator<Item = T>,
    ) -> Result<usize> {
        if capacity > 0 && self.0.is_null() {
            return Err(null(name));
        }
        let mut count = 0;
        for item in items {
            if count < capacity {
                // SAFETY: the header asks for room for `capacity` elements.
                unsafe { self.0.add(count).write(MaybeUninit::new(item)) };
            }
            count += 1;
        }
        Ok(count)
    }
}

/// Text for a struct's own array, cut at a character if it is too long.
pub fn chars<const N: usize>(text: &str) -> [c_char; N] {
    let kept = &text.as_bytes()[..text.floor_char_boundary(N - 1)];
    std::array::from_fn(|index| kept.get(index).map_or(0, |&byte| byte as c_char))
}

/// Text for a callback. Nothing that comes from the kernel has a NUL in it.
pub fn c_string(text: impl Into<Vec<u8>>) -> CString {
    CString::new(text).unwrap_or_default()
}
