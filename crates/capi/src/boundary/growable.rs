//! Structs that start with their size, so that a program and the library may be of different
//! releases. The rules are those of Linux's `copy_struct_from_user`.

use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::slice;

use super::arguments::null;
use super::{Argument, Count, Failure, Pointer, Put, Result, VLINE_ERROR_UNSUPPORTED};

/// Far more than any struct will need, so that a size that was never set is likely to be noticed.
/// cbindgen:ignore
const LARGEST: usize = 4096;

/// # Safety
/// It starts with `struct_size: usize`. If C passes it in, all zeros are a value of it.
pub unsafe trait Growable: Sized {
    /// Its size when it was first released. A struct that grows must state this, and put the new
    /// fields beyond its old padding.
    const FIRST_SIZE: usize = size_of::<Self>();
}

fn stated_size<T: Growable>(pointer: *const T, name: &str) -> Result<usize> {
    if pointer.is_null() {
        return Err(null(name));
    }
    // SAFETY: the struct of every release starts with its size.
    let size = unsafe { pointer.cast::<usize>().read() };
    if (T::FIRST_SIZE..=LARGEST).contains(&size) && size.is_multiple_of(align_of::<T>()) {
        return Ok(size);
    }
    Err(Failure::invalid(format_args!(
        "the struct_size of {name} is {size}; set it to the size of the struct, as VLINE_INIT does"
    )))
}

/// A struct, or an array of them, that C has filled in.
/// cbindgen:ignore
#[repr(transparent)]
pub struct In<'a, T>(*const T, PhantomData<&'a T>);

impl<T: Growable> Argument for In<'_, T> {
    type Checked = T;

    /// Fields that the caller does not know are zero. Those that we do not know must be.
    fn check(self, name: &str) -> Result<T> {
        let size = stated_size(self.0, name)?;
        let (start, known) = (self.0.cast::<u8>(), size.min(size_of::<T>()));
        // SAFETY: the caller's struct has `size` bytes.
        let unknown = unsafe { slice::from_raw_parts(start.add(known), size - known) };
        if unknown.iter().any(|&byte| byte != 0) {
            let message = format_args!("{name} uses fields of a later vline; update the library");
            return Err(Failure::new(VLINE_ERROR_UNSUPPORTED, message));
        }
        let mut value = MaybeUninit::<T>::zeroed();
        // SAFETY: both have `known` bytes, and zeros do for the rest.
        unsafe {
            start.copy_to_nonoverlapping(value.as_mut_ptr().cast(), known);
            Ok(value.assume_init())
        }
    }
}

impl<T: Growable> Pointer for In<'_, T> {
    fn is_null(&self) -> bool {
        self.0.is_null()
    }
}

impl<T: Growable> In<'_, T> {
    /// The struct, or one with every default if it is null.
    pub fn or_default(self, name: &str) -> Result<T> {
        // SAFETY: `Growable` promises that zeros are a value.
        if self.is_null() { Ok(unsafe { std::mem::zeroed() }) } else { self.check(name) }
    }

    /// The elements of an array, which lie as far apart as the first one's size.
    pub fn each(
        &self,
        count: Count,
        most: usize,
        name: &str,
    ) -> Result<impl Iterator<Item = Result<T>>> {
        let count = count.at_most(most, name)?;
        let stride = if count == 0 { 0 } else { stated_size(self.0, name)? };
        Ok((0..count).map(move |index| {
            let element = self.0.wrapping_byte_add(index * stride);
            match stated_size(element, name)? == stride {
                true => In(element, PhantomData).check(name),
                false => Err(Failure::invalid(format_args!("{name} differ in struct_size"))),
            }
        }))
    }
}

/// A struct for us to fill in, whose size C has set.
/// cbindgen:ignore
#[repr(transparent)]
pub struct Fill<'a, T>(*mut T, PhantomData<&'a mut T>);

/// cbindgen:ignore
pub struct StructPlace<'a, T>(Fill<'a, T>, usize);

impl<'a, T: Growable> Argument for Fill<'a, T> {
    type Checked = StructPlace<'a, T>;

    fn check(self, name: &str) -> Result<Self::Checked> {
        stated_size(self.0, name).map(|size| StructPlace(self, size))
    }
}

impl<T: Growable> Pointer for Fill<'_, T> {
    fn is_null(&self) -> bool {
        self.0.is_null()
    }
}

impl<T: Growable> Put<T> for StructPlace<'_, T> {
    /// The caller's `struct_size` stays, and fields that we do not know become zero.
    fn put(self, value: T) {
        let Self(Fill(place, _), size) = self;
        let known = size.min(size_of::<T>());
        // The usual case calls nothing, since just after a wake memcpy and memset are cold.
        if size == size_of::<T>() {
            // SAFETY: the caller's struct is the same as ours.
            unsafe { place.write(value) };
        } else {
            // SAFETY: the caller's struct has `size` bytes, and ours has `known` at least.
            unsafe { copy_and_clear((&raw const value).cast(), known, place.cast(), size) };
        }
        // SAFETY: the struct of every release starts with its size.
        unsafe { place.cast::<usize>().write(size) };
    }
}

/// # Safety
/// `from` has `known` bytes, and `to` has `size`, which is no less.
#[cold]
#[inline(never)]
unsafe fn copy_and_clear(from: *const u8, known: usize, to: *mut u8, size: usize) {
    // SAFETY: the caller's promise.
    unsafe {
        to.copy_from_nonoverlapping(from, known);
        to.add(known).write_bytes(0, size - known);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A struct of three words, which had two in its first release.
    type Grown = [usize; 3];

    // SAFETY: its first word serves as the size.
    unsafe impl Growable for Grown {
        const FIRST_SIZE: usize = 2 * WORD;
    }

    const WORD: usize = size_of::<usize>();

    #[test]
    fn an_older_program_gives_defaults_and_gets_only_what_it_has_room_for() {
        let mut old = [2 * WORD, 7, 99];
        assert_eq!(In(&raw const old, PhantomData).check("old").unwrap(), [2 * WORD, 7, 0]);
        Fill(&raw mut old, PhantomData).check("old").unwrap().put([0, 1, 2]);
        assert_eq!(old, [2 * WORD, 1, 99]);
    }

    #[test]
    fn an_older_programs_array_is_read_at_its_own_stride() {
        let old = [2 * WORD, 7, 2 * WORD, 8];
        let array = In::<Grown>(old.as_ptr().cast(), PhantomData);
        let read = array.each(Count(2), 2, "old").unwrap().map(|element| element.unwrap()[1]);
        assert_eq!(Vec::from_iter(read), [7, 8]);
    }
}
