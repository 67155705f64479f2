//! Windows under a Wayland compositor.

use std::ffi::c_void;
use std::ptr::NonNull;
use std::sync::Arc;

use vline_wayland::raw_window_handle::{
    HasDisplayHandle, HasWindowHandle, RawDisplayHandle, RawWindowHandle, WaylandDisplayHandle,
    WaylandWindowHandle,
};
use vline_wayland::{Error, Window};
use {c_void as wl_display, c_void as wl_surface};

use crate::boundary::*;
use crate::handles::*;
use crate::present::vline_rect;

/// The most rectangles in one call of vline_buffer_limit_damage.
pub const VLINE_MAX_DAMAGE_RECTS: usize = 65536;

/// A window of a fixed size that takes no input, for programs that have no toolkit.
pub struct vline_window {
    window: Arc<Window>,
    size: (u32, u32),
}

/// Whether the session has a Wayland compositor.
#[unsafe(no_mangle)]
pub extern "C" fn vline_compositor_is_running() -> bool {
    std::panic::catch_unwind(vline_wayland::compositor_is_running).unwrap_or(false)
}

/// Makes a display of a toolkit's window, such as SDL's or GLFW's. The size, in pixels, is that of
/// the buffers. The connection and the surface must outlive the display, its pipeline and its
/// buffers. The toolkit goes on reading its own events.
#[unsafe(no_mangle)]
pub extern "C" fn vline_display_open_wayland(
    connection: Option<NonNull<wl_display>>,
    surface: Option<NonNull<wl_surface>>,
    width: u32,
    height: u32,
    display: New<vline_display>,
) -> vline_result {
    call!(|connection, surface, display| {
        let connection = WaylandDisplayHandle::new(connection).into();
        let surface = WaylandWindowHandle::new(surface).into();
        // SAFETY: the header asks that both outlive the display and its buffers.
        let opened =
            unsafe { vline_wayland::display_from_raw(connection, surface, (width, height)) };
        display.create(opened)
    })
}

/// Makes a display of a vline_window.
#[unsafe(no_mangle)]
pub extern "C" fn vline_display_open_window(
    window: Option<&vline_window>,
    display: New<vline_display>,
) -> vline_result {
    call!(|window, display| {
        display.create(vline_wayland::display(Arc::clone(&window.window), window.size))
    })
}

/// Opens a window, which appears with its first frame. `closed` is set when the user asks to close
/// it.
#[unsafe(no_mangle)]
pub extern "C" fn vline_window_create(
    title: Text,
    width: u32,
    height: u32,
    closed: Option<&vline_event>,
    window: New<vline_window>,
) -> vline_result {
    call!(|title, closed, window| {
        let size = (width, height);
        window.put(vline_window { window: Window::open(title, size, closed)?.into(), size });
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn vline_window_destroy(window: Option<Box<vline_window>>) {
    destroy(window);
}

/// Asks the compositor to minimize it. Only the user can bring it back.
#[unsafe(no_mangle)]
pub extern "C" fn vline_window_minimize(window: Option<&vline_window>) -> vline_result {
    call!(|window| Ok(window.window.minimize()?))
}

/// Lends its connection and surface, for a VkSurfaceKHR or an EGL window.
#[unsafe(no_mangle)]
pub extern "C" fn vline_window_get_handles(
    window: Option<&vline_window>,
    connection: Out<*mut wl_display>,
    surface: Out<*mut wl_surface>,
) -> vline_result {
    call!(|window, connection, surface| {
        let display = window.window.display_handle().map_err(Error::from)?.as_raw();
        let window = window.window.window_handle().map_err(Error::from)?.as_raw();
        let (RawDisplayHandle::Wayland(display), RawWindowHandle::Wayland(window)) =
            (display, window)
        else {
            return Err(Error::NotWayland.into());
        };
        connection.put(display.display.as_ptr());
        surface.put(window.surface.as_ptr());
        Ok(())
    })
}

/// Says, before the present, that the frame drawn in this buffer differs from the one before it
/// only in these parts, so that the compositor can leave the rest alone. For a buffer that is not a
/// window's, it does nothing.
#[unsafe(no_mangle)]
pub extern "C" fn vline_buffer_limit_damage(
    buffer: Option<&vline_buffer>,
    token: vline_token,
    parts: Array<vline_rect>,
    part_count: Count,
) -> vline_result {
    call!(|buffer, token| {
        let parts = parts.get(part_count, VLINE_MAX_DAMAGE_RECTS, "parts")?;
        vline_wayland::limit_damage(token, buffer, parts.iter().filter_map(|part| part.given()));
        Ok(())
    })
}
