//! What C passes in.

use std::ffi::{CStr, OsStr, c_char, c_int, c_void};
use std::marker::PhantomData;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use strum::VariantArray;
use vline::{Span, Token};

use super::{Failure, Result, VLINE_ERROR_SYSTEM};

/// Something from C that is checked before it is used.
pub trait Argument {
    type Checked;

    fn check(self, name: &str) -> Result<Self::Checked>;
}

/// An argument that [`OrNull`] can make optional.
pub trait Pointer: Argument {
    fn is_null(&self) -> bool;
}

pub(super) fn null(name: &str) -> Failure {
    Failure::invalid(format_args!("{name} is null"))
}

/// A handle or a callback.
impl<T> Argument for Option<T> {
    type Checked = T;

    fn check(self, name: &str) -> Result<T> {
        self.ok_or_else(|| null(name))
    }
}

/// cbindgen:ignore
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct OrNull<P>(P);

impl<P: Pointer> Argument for OrNull<P> {
    type Checked = Option<P::Checked>;

    fn check(self, name: &str) -> Result<Self::Checked> {
        (!self.0.is_null()).then(|| self.0.check(name)).transpose()
    }
}

/// A C enum, which can hold any number.
/// cbindgen:ignore
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Enum<E>(c_int, PhantomData<E>);

/// The enum's variants must count up from zero.
impl<E: VariantArray + Copy> Argument for Enum<E> {
    type Checked = E;

    fn check(self, name: &str) -> Result<E> {
        let variant = usize::try_from(self.0).ok().and_then(|index| E::VARIANTS.get(index));
        variant.copied().ok_or_else(|| {
            let kind = std::any::type_name::<E>().rsplit(':').next().unwrap_or_default();
            Failure::invalid(format_args!("{name} is {}, which is no {kind}", self.0))
        })
    }
}

impl<E: VariantArray + PartialEq> From<E> for Enum<E> {
    fn from(value: E) -> Self {
        Self(E::VARIANTS.iter().take_while(|&other| *other != value).count() as c_int, PhantomData)
    }
}

/// A C string.
/// cbindgen:ignore
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Text<'a>(*const c_char, PhantomData<&'a CStr>);

impl<'a> Text<'a> {
    pub fn c_str(self, name: &str) -> Result<&'a CStr> {
        // SAFETY: the header asks for a terminated string that lasts through the call.
        (!self.is_null()).then(|| unsafe { CStr::from_ptr(self.0) }).ok_or_else(|| null(name))
    }
}

impl<'a> From<&'a CStr> for Text<'a> {
    fn from(text: &'a CStr) -> Self {
        Self(text.as_ptr(), PhantomData)
    }
}

impl<'a> Argument for Text<'a> {
    type Checked = &'a str;

    fn check(self, name: &str) -> Result<&'a str> {
        let text = self.c_str(name)?.to_str();
        text.map_err(|_| Failure::invalid(format_args!("{name} is not UTF-8")))
    }
}

impl Pointer for Text<'_> {
    fn is_null(&self) -> bool {
        self.0.is_null()
    }
}

/// A C string in any encoding.
/// cbindgen:ignore
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct FileName<'a>(Text<'a>);

impl<'a> Argument for FileName<'a> {
    type Checked = &'a Path;

    fn check(self, name: &str) -> Result<&'a Path> {
        Ok(OsStr::from_bytes(self.0.c_str(name)?.to_bytes()).as_ref())
    }
}

impl Pointer for FileName<'_> {
    fn is_null(&self) -> bool {
        self.0.is_null()
    }
}

/// The length of the array that is declared beside it.
/// cbindgen:ignore
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Count(pub(super) usize);

impl Count {
    pub fn at_most(self, most: usize, what: &str) -> Result<usize> {
        let Self(count) = self;
        (count <= most).then_some(count).ok_or_else(|| {
            Failure::invalid(format_args!("{count} {what} were given; use at most {most}"))
        })
    }

    /// The part of a struct's own array that is in use.
    pub fn of<'a, T>(self, array: &'a [T], what: &str) -> Result<&'a [T]> {
        Ok(&array[..self.at_most(array.len(), what)?])
    }
}

/// An array, which may be null if it is empty.
/// cbindgen:ignore
#[repr(transparent)]
pub struct Array<'a, T>(*const T, PhantomData<&'a [T]>);

impl<'a, T> Array<'a, T> {
    pub fn get(&self, count: Count, most: usize, name: &str) -> Result<&'a [T]> {
        match count.at_most(most, name)? {
            0 => Ok(&[]),
            _ if self.0.is_null() => Err(null(name)),
            // SAFETY: the header asks for so many elements, unchanged through the call.
            count => Ok(unsafe { std::slice::from_raw_parts(self.0, count) }),
        }
    }
}

impl<'a> Array<'a, c_void> {
    pub fn bytes(&self) -> Array<'a, u8> {
        Array(self.0.cast(), PhantomData)
    }
}

/// An fd, which stays the caller's.
/// cbindgen:ignore
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Fd<'a>(c_int, PhantomData<BorrowedFd<'a>>);

impl Fd<'_> {
    pub fn is_minus_one(self) -> bool {
        self.0 == -1
    }
}

impl<'a> Argument for Fd<'a> {
    type Checked = BorrowedFd<'a>;

    fn check(self, name: &str) -> Result<BorrowedFd<'a>> {
        if self.0 < 0 {
            return Err(Failure::invalid(format_args!("{name} is {}; give an open fd", self.0)));
        }
        // SAFETY: the header asks for an fd that stays open through the call.
        Ok(unsafe { BorrowedFd::borrow_raw(self.0) })
    }
}

pub fn duplicate(fd: BorrowedFd<'_>) -> Result<OwnedFd> {
    fd.try_clone_to_owned().map_err(|cause| {
        Failure::new(VLINE_ERROR_SYSTEM, format_args!("cannot duplicate the fd: {cause}"))
    })
}

/// A length of time to wait. Other APIs take -1 for no timeout, so that must not pass for a poll.
/// cbindgen:ignore
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Nanos(i64);

impl Argument for Nanos {
    type Checked = Span;

    fn check(self, name: &str) -> Result<Span> {
        (self.0 >= 0).then_some(Span::from_nanos(self.0)).ok_or_else(|| {
            Failure::invalid(format_args!("{name} is negative; use 0 up to VLINE_FOREVER"))
        })
    }
}

/// cbindgen:ignore
#[repr(transparent)]
#[derive(Clone, Copy, Default)]
pub struct vline_token(u64);

impl vline_token {
    pub fn get(self) -> Option<Token> {
        Token::from_raw(self.0)
    }
}

impl From<Token> for vline_token {
    fn from(token: Token) -> Self {
        Self(token.to_raw())
    }
}

impl Argument for vline_token {
    type Checked = Token;

    fn check(self, name: &str) -> Result<Token> {
        self.get().check(name)
    }
}

/// A callback's own pointer, for a callback that runs on other threads.
/// cbindgen:ignore
#[repr(transparent)]
pub struct User(*mut c_void);

// SAFETY: it is only handed back, and the header says on which threads.
unsafe impl Send for User {}
// SAFETY: as above.
unsafe impl Sync for User {}

impl User {
    pub fn get(&self) -> *mut c_void {
        self.0
    }
}
