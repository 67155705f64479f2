//! Buffers in memory that is shared with the compositor.

use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::sync::Arc;

use memmap2::MmapMut;
use nix::sys::memfd::{MFdFlags, memfd_create};
use vline::Fourcc;
use vline::backend::Memory;
use wayland_client::QueueHandle;
use wayland_client::protocol::wl_buffer::WlBuffer;
use wayland_client::protocol::wl_shm::{Format, WlShm};

use crate::Error;
use crate::damage::Damage;
use crate::feedback::{Listener, Loan};
use crate::surface::Surface;

/// The two that every compositor takes.
pub(crate) const FORMATS: [(Fourcc, Format); 2] =
    [(Fourcc::Xrgb8888, Format::Xrgb8888), (Fourcc::Argb8888, Format::Argb8888)];
pub(crate) const BYTES_PER_PIXEL: u32 = 4;
/// So that a buffer's length fits the protocol's `i32`.
pub(crate) const LONGEST_SIDE: u32 = 16_384;

pub(crate) fn check_size(size: (u32, u32)) -> Result<(), Error> {
    let fits = [size.0, size.1].iter().all(|side| (1..=LONGEST_SIDE).contains(side));
    fits.then_some(()).ok_or(Error::Size(size))
}

#[derive(Debug)]
pub(crate) struct ShmBuffer {
    pub proxy: WlBuffer,
    pub damage: Damage,
    _surface: Arc<Surface>,
}

impl ShmBuffer {
    /// A black buffer of a size that has been checked.
    pub fn new(
        (shm, queue, surface): (&WlShm, &QueueHandle<Listener>, &Arc<Surface>),
        (width, height): (u32, u32),
        format: Format,
    ) -> io::Result<(Self, Mapping)> {
        let pitch = width * BYTES_PER_PIXEL;
        let file = File::from(memfd_create(c"vline", MFdFlags::MFD_CLOEXEC)?);
        file.set_len((pitch * height).into())?;
        #[expect(unsafe_code, reason = "memory is shared by mapping it")]
        // SAFETY: only the compositor gets the file, and it only reads.
        let mapping = Mapping(unsafe { MmapMut::map_mut(&file) }?);
        let [width, height, pitch] = [width, height, pitch].map(u32::cast_signed);
        let pool = shm.create_pool(file.as_fd(), pitch * height, queue, ());
        let proxy = pool.create_buffer(0, width, height, pitch, format, queue, Loan::default());
        pool.destroy();
        Ok((Self { proxy, damage: Damage::default(), _surface: Arc::clone(surface) }, mapping))
    }
}

impl Drop for ShmBuffer {
    fn drop(&mut self) {
        self.proxy.destroy();
    }
}

#[derive(Debug)]
pub(crate) struct Mapping(MmapMut);

impl Memory for Mapping {
    fn bytes(&mut self) -> &mut [u8] {
        &mut self.0
    }
}
