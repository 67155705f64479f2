//! Images that a plane can show.

use std::os::fd::{AsFd, BorrowedFd};
use std::sync::Arc;

use arrayvec::ArrayVec;
use drm::DriverCapability;
use nix::errno::Errno;

use crate::error::errno_of;
use crate::ioctl::restarting_io;
use crate::{Device, Error, Fourcc, Modifier};

const MAX_MEMORY_PLANES: usize = 4;

/// An image that a device can scan out. Clones share it, and the last one removes it.
///
/// Removing a visible framebuffer would switch its plane off, so an [`Output`](crate::Output)
/// keeps a clone of whatever it shows.
#[derive(Clone, Debug)]
pub struct Framebuffer(pub(crate) Arc<Registered>);

#[derive(Debug)]
pub(crate) struct Registered {
    pub device: Device,
    pub id: u32,
    pub size: (u32, u32),
    pub format: Fourcc,
}

/// An image in dma-bufs. Importing it leaves the fds with the caller.
#[derive(Clone, Copy, Debug)]
pub struct DmaBuf<'a> {
    /// The width in pixels.
    pub width: u32,
    /// The height in pixels.
    pub height: u32,
    /// The pixel format.
    pub format: Fourcc,
    /// The memory layout. [`Modifier::Invalid`] leaves it to the driver.
    pub modifier: Modifier,
    /// One to four memory planes, which may share a dma-buf.
    pub planes: &'a [MemoryPlane<'a>],
}

/// Where one memory plane of an image lies.
#[derive(Clone, Copy, Debug)]
pub struct MemoryPlane<'a> {
    /// The dma-buf.
    pub fd: BorrowedFd<'a>,
    /// Bytes from the start of the dma-buf.
    pub offset: u32,
    /// Bytes from one row to the next.
    pub pitch: u32,
}

/// The arrays of `drm_mode_fb_cmd2`.
#[derive(Debug, Default)]
pub(crate) struct Memory {
    pub handles: [u32; MAX_MEMORY_PLANES],
    pub pitches: [u32; MAX_MEMORY_PLANES],
    pub offsets: [u32; MAX_MEMORY_PLANES],
    pub modifiers: [u64; MAX_MEMORY_PLANES],
    pub flags: u32,
}

impl Framebuffer {
    /// Makes a framebuffer of memory that a GPU, or anything else, has exported.
    pub fn import(device: &Device, image: &DmaBuf<'_>) -> Result<Self, Error> {
        let bad = |reason| Error::BadBuffer { path: device.path().into(), reason };
        let count = image.planes.len();
        if !(1..=MAX_MEMORY_PLANES).contains(&count) {
            return Err(bad(format!("it has {count} memory planes; give 1 to 4")));
        }
        let mut memory = Memory::default();
        match image.modifier {
            Modifier::Invalid => {}
            modifier if device.capability(DriverCapability::AddFB2Modifiers) != 0 => {
                memory.flags = drm_ffi::DRM_MODE_FB_MODIFIERS;
                memory.modifiers[..count].fill(modifier.into());
            }
            Modifier::Linear => {}
            other => return Err(bad(format!("the driver has no {other:?} layout; use linear"))),
        }

        // The kernel gives one uncounted handle for a dma-buf however often it is imported. The
        // framebuffer needs none once it exists, so each is closed before the lock is let go.
        let dumb_handles = device.0.dumb_handles.lock();
        let mut imported = ArrayVec::<GemHandle<'_>, MAX_MEMORY_PLANES>::new();
        for (index, plane) in image.planes.iter().enumerate() {
            let handle = restarting_io(|| drm_ffi::gem::fd_to_handle(device.as_fd(), plane.fd))
                .map_err(|error| {
                    let advice = "give a dma-buf that this device can reach, or copy the image";
                    refused(device, &error, format!("importing plane {index}"), advice)
                })?
                .handle;
            if !dumb_handles.contains(&handle) && !memory.handles.contains(&handle) {
                imported.push(GemHandle { device, handle });
            }
            memory.handles[index] = handle;
            memory.pitches[index] = plane.pitch;
            memory.offsets[index] = plane.offset;
        }
        Self::register(device, (image.width, image.height), image.format, &memory)
    }

    pub(crate) fn register(
        device: &Device,
        size @ (width, height): (u32, u32),
        format: Fourcc,
        Memory { handles, pitches, offsets, modifiers, flags }: &Memory,
    ) -> Result<Self, Error> {
        let (fd, code) = (device.as_fd(), format as u32);
        let added = restarting_io(|| {
            drm_ffi::mode::add_fb2(
                fd, width, height, code, handles, pitches, offsets, modifiers, *flags,
            )
        })
        .map_err(|error| {
            let advice = "check its size and pitch, and use a format and modifier that the \
                          output lists";
            refused(device, &error, format!("adding it as {width}x{height} {format}"), advice)
        })?;
        Ok(Self(Arc::new(Registered { device: device.clone(), id: added.fb_id, size, format })))
    }

    /// The KMS object's id.
    pub fn id(&self) -> u32 {
        self.0.id
    }

    /// Width and height in pixels.
    pub fn size(&self) -> (u32, u32) {
        self.0.size
    }

    /// The pixel format.
    pub fn format(&self) -> Fourcc {
        self.0.format
    }
}

impl Drop for Registered {
    fn drop(&mut self) {
        // This fails only if the device is gone, and the framebuffer with it.
        let _ = drm_ffi::mode::rm_fb(self.device.as_fd(), self.id);
    }
}

/// Closes a handle when dropped.
struct GemHandle<'a> {
    device: &'a Device,
    handle: u32,
}

impl Drop for GemHandle<'_> {
    fn drop(&mut self) {
        let _ = drm_ffi::gem::close(self.device.as_fd(), self.handle);
    }
}

pub(crate) fn refused(
    device: &Device,
    error: &std::io::Error,
    step: String,
    advice: &str,
) -> Error {
    let path = device.path().into();
    match errno_of(error) {
        Errno::ENODEV => Error::Removed { path },
        errno => Error::BadBuffer { path, reason: format!("{step} failed ({errno}); {advice}") },
    }
}
