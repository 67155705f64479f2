//! Framebuffers that the CPU draws into.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::num::NonZeroUsize;
use std::os::fd::{AsFd, FromRawFd, OwnedFd};
use std::ptr::NonNull;
use std::{io, slice};

use drm_ffi::mode::dumbbuffer;
use nix::sys::mman::{MapFlags, ProtFlags, mmap, munmap};

use crate::framebuffer::{Memory, refused};
use crate::ioctl::restarting_io;
use crate::{Device, Error, Fourcc, Framebuffer};

/// A linear framebuffer with its pixels mapped for as long as it lives.
///
/// Its [`Framebuffer`] can be cloned and committed while this is borrowed elsewhere, and stays
/// valid when this is dropped.
#[derive(Debug)]
pub struct DumbBuffer {
    framebuffer: Framebuffer,
    mapping: Mapping,
    allocation: Allocation,
    pitch: u32,
}

impl DumbBuffer {
    /// Allocates a buffer in a packed RGB format, filled with zeroes.
    pub fn new(device: &Device, width: u32, height: u32, format: Fourcc) -> Result<Self, Error> {
        let bits = bits_per_pixel(format).ok_or_else(|| Error::BadBuffer {
            path: device.path().into(),
            reason: format!("a dumb buffer cannot be {format}; use a packed RGB format"),
        })?;
        let create = || dumbbuffer::create(device.as_fd(), width, height, bits, 0);
        let created = restarting_io(create).map_err(|e| {
            let advice = "use a size that the display supports, or free other buffers";
            refused(device, &e, format!("allocating {width}x{height} pixels"), advice)
        })?;
        let allocation = Allocation::new(device, created.handle);
        let mut memory = Memory::default();
        memory.handles[0] = created.handle;
        memory.pitches[0] = created.pitch;
        let framebuffer = Framebuffer::register(device, (width, height), format, &memory)?;
        let length = created.pitch as usize * height as usize;
        let mapping = Mapping::new(&allocation, length).map_err(device.failed("map a buffer"))?;
        let mut buffer = Self { framebuffer, mapping, allocation, pitch: created.pitch };
        // Video memory may hold an old picture, and no frame should pay for the page faults.
        buffer.pixels_mut().fill(0);
        Ok(buffer)
    }

    /// What to commit.
    pub fn framebuffer(&self) -> &Framebuffer {
        &self.framebuffer
    }

    /// Bytes from one row to the next.
    pub fn pitch(&self) -> u32 {
        self.pitch
    }

    /// Every row, `pitch` bytes each. The memory may be write-combined, which makes reading slow.
    pub fn pixels_mut(&mut self) -> &mut [u8] {
        // SAFETY: the mapping is this long and writable, lives as long as `self`, and is reached
        // through nothing else.
        unsafe {
            slice::from_raw_parts_mut(self.mapping.start.as_ptr().cast(), self.mapping.length)
        }
    }

    /// A new dma-buf fd for the pixels.
    pub fn export(&self) -> Result<OwnedFd, Error> {
        let Allocation { device, handle } = &self.allocation;
        let export =
            || drm_ffi::gem::handle_to_fd(device.as_fd(), *handle, drm::CLOEXEC | drm::RDWR);
        let exported = restarting_io(export).map_err(device.failed("export a buffer"))?;
        // SAFETY: the kernel has just made this fd for us.
        Ok(unsafe { OwnedFd::from_raw_fd(exported.fd) })
    }
}

fn bits_per_pixel(format: Fourcc) -> Option<u32> {
    use Fourcc::*;
    match format {
        Rgb565 | Bgr565 | Xrgb1555 | Argb1555 => Some(16),
        Rgb888 | Bgr888 => Some(24),
        Xrgb8888 | Argb8888 | Xbgr8888 | Abgr8888 | Rgbx8888 | Rgba8888 | Bgrx8888 | Bgra8888
        | Xrgb2101010 | Argb2101010 | Xbgr2101010 | Abgr2101010 => Some(32),
        Xrgb16161616f | Argb16161616f | Xbgr16161616f | Abgr16161616f => Some(64),
        _ => None,
    }
}

/// A dumb buffer's GEM handle, on record so that importing its own export does not close it.
#[derive(Debug)]
struct Allocation {
    device: Device,
    handle: u32,
}

impl Allocation {
    fn new(device: &Device, handle: u32) -> Self {
        device.0.dumb_handles.lock().insert(handle);
        Self { device: device.clone(), handle }
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        let mut handles = self.device.0.dumb_handles.lock();
        handles.remove(&self.handle);
        // This fails only if the device is gone. Closing the file frees the buffer then.
        let _ = dumbbuffer::destroy(self.device.as_fd(), self.handle);
    }
}

#[derive(Debug)]
struct Mapping {
    start: NonNull<c_void>,
    length: usize,
}

// SAFETY: the mapping is plain memory that belongs to no thread.
unsafe impl Send for Mapping {}
// SAFETY: a shared reference gives no access to the memory.
unsafe impl Sync for Mapping {}

impl Mapping {
    fn new(Allocation { device, handle }: &Allocation, length: usize) -> io::Result<Self> {
        let offset = restarting_io(|| dumbbuffer::map(device.as_fd(), *handle, 0, 0))?.offset;
        let offset = offset.try_into().map_err(io::Error::other)?;
        let size = NonZeroUsize::try_from(length).map_err(io::Error::other)?;
        let access = ProtFlags::PROT_READ | ProtFlags::PROT_WRITE;
        // SAFETY: the kernel chooses the address, so no existing memory is affected.
        let start = unsafe { mmap(None, size, access, MapFlags::MAP_SHARED, device, offset) }?;
        Ok(Self { start, length })
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: this is the range that `new` mapped, and no borrow of it outlives `self`.
        let _ = unsafe { munmap(self.start, self.length) };
    }
}
