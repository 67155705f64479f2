//! Images that a display can show, and who may touch their pixels.

use std::any::Any;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};

use crate::backend::{Allocation, Memory};
use crate::{Error, Fourcc, Modifier};

/// Set in a buffer's count of users while its pixels are borrowed.
const BORROWED: u32 = 1 << 31;

/// An image that one display can show. Clones are the same buffer, and the pipeline keeps one for
/// as long as it is queued or on screen.
#[derive(Clone, Debug)]
pub struct Buffer(Arc<Inner>);

#[derive(Debug)]
struct Inner {
    display: u32,
    layout: Layout,
    /// The frames that have it queued or on screen, or else [`BORROWED`].
    users: AtomicU32,
    handle: Box<dyn Any + Send + Sync>,
    memory: Option<Mutex<Box<dyn Memory>>>,
}

/// What a driver looks at to decide whether it can show a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Layout {
    pub size: (u32, u32),
    pub format: Fourcc,
    pub modifier: Modifier,
    pub pitch: u32,
}

impl Buffer {
    pub(crate) fn new(display: u32, layout: Layout, allocation: Allocation) -> Self {
        let Allocation { handle, memory } = allocation;
        let memory = memory.map(Mutex::new);
        Self(Arc::new(Inner { display, layout, users: AtomicU32::new(0), handle, memory }))
    }

    /// Width and height in pixels.
    pub fn size(&self) -> (u32, u32) {
        self.0.layout.size
    }

    /// The pixel format.
    pub fn format(&self) -> Fourcc {
        self.0.layout.format
    }

    /// Bytes from one row to the next.
    pub fn pitch(&self) -> usize {
        self.0.layout.pitch as usize
    }

    /// Whether it is neither queued nor on screen. See also
    /// [`Pipeline::wait_until_free`](crate::Pipeline::wait_until_free).
    pub fn is_free(&self) -> bool {
        self.0.users.load(Ordering::Acquire) & !BORROWED == 0
    }

    /// Its pixels, if it is free. It cannot be presented until they are given back.
    pub fn pixels(&self) -> Result<Pixels<'_>, Error> {
        let memory = self.0.memory.as_ref().ok_or(Error::NotMapped)?;
        self.take_if_free(BORROWED)?;
        Ok(Pixels { bytes: MutexGuard::map(memory.lock(), |memory| memory.bytes()), buffer: self })
    }

    /// The right to write its pixels later and on any thread, if it is free now. It can be
    /// presented meanwhile, with a [`FenceSignal`](crate::FenceSignal) that ends after the write.
    pub fn pixels_later(&self) -> Result<LaterPixels, Error> {
        self.0.memory.as_ref().ok_or(Error::NotMapped)?;
        self.take_if_free(1)?;
        Ok(LaterPixels(Reservation(self.clone())))
    }

    fn take_if_free(&self, users: u32) -> Result<(), Error> {
        match self.0.users.compare_exchange(0, users, Ordering::Acquire, Ordering::Relaxed) {
            Ok(_) => Ok(()),
            Err(BORROWED) => Err(Error::PixelsBorrowed),
            Err(_) => Err(Error::BufferInUse),
        }
    }

    /// A copy of its pixels, even while it is on screen.
    pub fn to_vec(&self) -> Result<Vec<u8>, Error> {
        let memory = self.0.memory.as_ref().ok_or(Error::NotMapped)?;
        Ok(memory.try_lock().ok_or(Error::PixelsBorrowed)?.bytes().to_vec())
    }

    /// For a backend: the handle that it made this buffer with.
    pub fn handle<T: Any>(&self) -> Option<&T> {
        self.0.handle.downcast_ref()
    }

    pub(crate) fn layout(&self) -> Layout {
        self.0.layout
    }

    pub(crate) fn display(&self) -> u32 {
        self.0.display
    }

    pub(crate) fn reserve(&self) -> Result<Reservation, Error> {
        let add_user = |users| (users != BORROWED).then_some(users + 1);
        match self.0.users.fetch_update(Ordering::Acquire, Ordering::Relaxed, add_user) {
            Ok(_) => Ok(Reservation(self.clone())),
            Err(_) => Err(Error::PixelsBorrowed),
        }
    }
}

impl PartialEq for Buffer {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

/// Keeps a buffer from being free.
#[derive(Debug)]
pub(crate) struct Reservation(Buffer);

impl Drop for Reservation {
    fn drop(&mut self) {
        self.0.0.users.fetch_sub(1, Ordering::Release);
    }
}

/// One write that a buffer is still owed. It is not free until then.
#[derive(Debug)]
pub struct LaterPixels(Reservation);

impl LaterPixels {
    /// Gives `write` the rows of [`Buffer::pitch`] bytes each.
    pub fn write(self, write: impl FnOnce(&mut [u8])) {
        let Reservation(Buffer(buffer)) = &self.0;
        write(buffer.memory.as_ref().expect("only a mapped buffer gives this").lock().bytes());
    }
}

/// The bytes of a buffer that is off screen: rows of [`Buffer::pitch`] bytes each.
///
/// The memory may be write-combined, which makes reading it slow.
pub struct Pixels<'a> {
    bytes: MappedMutexGuard<'a, [u8]>,
    buffer: &'a Buffer,
}

impl Pixels<'_> {
    /// The rows, from the top, with any padding at their ends.
    pub fn rows(&mut self) -> impl ExactSizeIterator<Item = &mut [u8]> {
        self.bytes.chunks_exact_mut(self.buffer.pitch()).take(self.buffer.size().1 as usize)
    }
}

impl Deref for Pixels<'_> {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.bytes
    }
}

impl DerefMut for Pixels<'_> {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.bytes
    }
}

impl Drop for Pixels<'_> {
    fn drop(&mut self) {
        self.buffer.0.users.store(0, Ordering::Release);
    }
}

impl std::fmt::Debug for Pixels<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Pixels").field(&self.buffer.layout()).finish()
    }
}
