//! Buffers, and their pixels.

use std::ffi::c_void;

use arrayvec::ArrayVec;
use vline::{DmaBuf, Fourcc, MemoryPlane};

use crate::boundary::*;
use crate::handles::*;

/// Where one memory plane of an image lies.
#[repr(C)]
pub struct vline_memory_plane<'a> {
    fd: Fd<'a>,
    offset: u32,
    pitch: u32,
}

/// An image that a GPU, or anything else, has exported.
#[repr(C)]
pub struct vline_dma_buf<'a> {
    struct_size: usize,
    width: u32,
    height: u32,
    /// A DRM_FORMAT_* code.
    format: u32,
    /// A DRM_FORMAT_MOD_* code. 0 is linear.
    modifier: u64,
    planes: [vline_memory_plane<'a>; 4],
    plane_count: Count,
}

/// A buffer as it is now.
#[repr(C)]
pub struct vline_buffer_info {
    struct_size: usize,
    width: u32,
    height: u32,
    /// Bytes from one row to the next.
    pitch: usize,
    /// A DRM_FORMAT_* code.
    format: u32,
    /// It is neither queued nor on screen.
    is_free: bool,
}

growable!(vline_dma_buf<'_>, vline_buffer_info);

fn fourcc(format: u32) -> Result<Fourcc> {
    format.try_into().map_err(|_| {
        Failure::invalid(format_args!("the format is {format:#x}; use a DRM_FORMAT_* code"))
    })
}

/// Makes a black buffer for the CPU to draw in. A size of 0 by 0 is the screen's. The format is a
/// packed RGB DRM_FORMAT_* code, or 0 for XRGB8888.
#[unsafe(no_mangle)]
pub extern "C" fn vline_buffer_create(
    display: Option<&vline_display>,
    width: u32,
    height: u32,
    format: u32,
    buffer: New<vline_buffer>,
) -> vline_result {
    call!(|display, buffer| {
        let size = if (width, height) == (0, 0) { display.info().size } else { (width, height) };
        let format = if format == 0 { Fourcc::Xrgb8888 } else { fourcc(format)? };
        buffer.create(display.create_buffer_with(size, format))
    })
}

/// Makes a buffer of a dma-buf.
#[unsafe(no_mangle)]
pub extern "C" fn vline_buffer_import(
    display: Option<&vline_display>,
    image: In<vline_dma_buf>,
    buffer: New<vline_buffer>,
) -> vline_result {
    call!(|display, image, buffer| {
        let mut planes = ArrayVec::<_, 4>::new();
        for plane in image.plane_count.of(&image.planes, "memory planes")? {
            let vline_memory_plane { offset, pitch, .. } = *plane;
            planes.push(MemoryPlane { fd: field!(plane.fd)?, offset, pitch });
        }
        buffer.create(display.import_buffer(&DmaBuf {
            width: image.width,
            height: image.height,
            format: fourcc(image.format)?,
            modifier: image.modifier.into(),
            planes: &planes,
        }))
    })
}

/// A buffer that is queued or on screen stays there until it is replaced.
#[unsafe(no_mangle)]
pub extern "C" fn vline_buffer_destroy(buffer: Option<Box<vline_buffer>>) {
    destroy(buffer);
}

#[unsafe(no_mangle)]
pub extern "C" fn vline_buffer_get_info(
    buffer: Option<&vline_buffer>,
    info: Fill<vline_buffer_info>,
) -> vline_result {
    call!(|buffer, info| {
        let ((width, height), format) = (buffer.size(), buffer.format() as u32);
        let (pitch, is_free) = (buffer.pitch(), buffer.is_free());
        info.put(vline_buffer_info { struct_size: 0, width, height, pitch, format, is_free });
        Ok(())
    })
}

/// Lends the pixels of a free buffer, or gives VLINE_ERROR_BUSY. The pointer lasts as long as the
/// handle. Write through it only until the buffer is presented, or until that plane's fence
/// signals. The memory may be slow to read. `pitch` may be NULL.
#[unsafe(no_mangle)]
pub extern "C" fn vline_buffer_get_pixels(
    buffer: Option<&vline_buffer>,
    pixels: Out<*mut c_void>,
    pitch: OrNull<Out<usize>>,
) -> vline_result {
    call!(|buffer, pixels, pitch| {
        pixels.put(buffer.pixels()?.as_mut_ptr().cast());
        pitch.put(buffer.pitch());
        Ok(())
    })
}

/// Waits until a buffer is neither queued nor on screen, or gives VLINE_TIMED_OUT.
#[unsafe(no_mangle)]
pub extern "C" fn vline_pipeline_wait_until_free(
    pipeline: Option<&vline_pipeline>,
    buffer: Option<&vline_buffer>,
    timeout_ns: Nanos,
) -> vline_result {
    call!(|pipeline, buffer, timeout_ns| {
        Ok(vline_result::or_timed_out(pipeline.wait_until_free(buffer, timeout_ns)?))
    })
}
