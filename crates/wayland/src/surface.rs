//! A display from the program's own surface.

use std::any::Any;
use std::sync::Arc;

use raw_window_handle::{HasDisplayHandle, HasWindowHandle, RawDisplayHandle, RawWindowHandle};
use vline::Display;
use wayland_client::backend::{Backend, ObjectId};
use wayland_client::protocol::wl_surface::WlSurface;
use wayland_client::{Connection, Proxy};

use crate::Error;
use crate::backend::WaylandBackend;

/// The program's surface, on a connection with an event queue of its own.
#[derive(Debug)]
pub(crate) struct Surface {
    pub proxy: WlSurface,
    pub connection: Connection,
    /// Last, since the others point into it.
    _window: Box<dyn Any + Send + Sync>,
}

/// A display for a toolkit's window, such as an `Arc` of winit's. `size` is in pixels, and is that
/// of the buffers which [`Display::create_buffer`] makes.
///
/// The window is kept until the display and its buffers are dropped. The toolkit goes on reading
/// its own events, from any thread.
pub fn display<W>(window: W, size: (u32, u32)) -> Result<Display, Error>
where
    W: HasDisplayHandle + HasWindowHandle + Send + Sync + 'static,
{
    let window = Box::new(window);
    let handles = (window.display_handle()?.as_raw(), window.window_handle()?.as_raw());
    #[expect(unsafe_code, reason = "libwayland's objects come as pointers")]
    // SAFETY: the traits promise that the handles are valid for as long as the window is.
    unsafe {
        open(handles, size, window)
    }
}

/// As [`display`], for a window that cannot be shared, such as SDL's or GLFW's.
///
/// # Safety
///
/// Both handles must stay valid until the display and all of its buffers have been dropped.
#[expect(unsafe_code, reason = "libwayland's objects come as pointers")]
pub unsafe fn display_from_raw(
    connection: RawDisplayHandle,
    window: RawWindowHandle,
    size: (u32, u32),
) -> Result<Display, Error> {
    // SAFETY: the caller's promise.
    unsafe { open((connection, window), size, Box::new(())) }
}

/// # Safety
///
/// The handles must be valid for as long as `window` is kept.
#[expect(unsafe_code, reason = "libwayland's objects come as pointers")]
unsafe fn open(
    handles: (RawDisplayHandle, RawWindowHandle),
    size: (u32, u32),
    window: Box<dyn Any + Send + Sync>,
) -> Result<Display, Error> {
    let (RawDisplayHandle::Wayland(display), RawWindowHandle::Wayland(surface)) = handles else {
        return Err(Error::NotWayland);
    };
    crate::shm::check_size(size)?;
    // SAFETY: it is a live wl_display, and `Surface` drops the connection before the window.
    let backend = unsafe { Backend::from_foreign_display(display.display.as_ptr().cast()) };
    let connection = Connection::from_backend(backend);
    // SAFETY: it is a live wl_proxy, kept in the same way.
    let id = unsafe { ObjectId::from_ptr(WlSurface::interface(), surface.surface.as_ptr().cast()) };
    let proxy =
        id.and_then(|id| WlSurface::from_id(&connection, id)).map_err(|_| Error::NotWayland)?;
    let surface = Arc::new(Surface { proxy, connection, _window: window });
    Ok(Display::from_backend(WaylandBackend::new(surface, size)?))
}
