//! A plain window, for programs that have no toolkit.

use std::os::unix::net::UnixStream;
use std::ptr::NonNull;

use raw_window_handle::{
    DisplayHandle, HandleError, HasDisplayHandle, HasWindowHandle, WaylandDisplayHandle,
    WaylandWindowHandle, WindowHandle,
};
use vline::Event;
use wayland_client::globals::{GlobalListContents, registry_queue_init};
use wayland_client::protocol::wl_compositor::WlCompositor;
use wayland_client::protocol::wl_registry::WlRegistry;
use wayland_client::protocol::wl_surface::WlSurface;
use wayland_client::{Connection, Proxy, delegate_noop};
use wayland_protocols::xdg::decoration::zv1::client::zxdg_decoration_manager_v1::ZxdgDecorationManagerV1;
use wayland_protocols::xdg::decoration::zv1::client::zxdg_toplevel_decoration_v1::{
    Mode, ZxdgToplevelDecorationV1,
};
use wayland_protocols::xdg::shell::client::xdg_surface::{self, XdgSurface};
use wayland_protocols::xdg::shell::client::xdg_toplevel::{self, XdgToplevel};
use wayland_protocols::xdg::shell::client::xdg_wm_base::{self, XdgWmBase};

use crate::Error;
use crate::reader::{Reader, on_event};

/// A whole request must fit in 4096 bytes.
const LONGEST_TITLE: usize = 1024;

/// Whether the session has a compositor that a window can be opened under.
pub fn compositor_is_running() -> bool {
    // An inherited socket can be taken only once.
    std::env::var_os("WAYLAND_SOCKET").is_some() || Connection::connect_to_env().is_ok()
}

/// A window of a fixed size that takes no input. It has a connection and a thread of its own, and
/// appears with its first frame.
#[derive(Debug)]
pub struct Window {
    _reader: Reader,
    surface: WlSurface,
    toplevel: XdgToplevel,
    connection: Connection,
}

#[derive(Debug)]
struct Shell {
    configured: bool,
    closed: Event,
}

impl Window {
    /// Opens one under the session's compositor. `closed` is set when the user asks to close it.
    pub fn open(title: &str, size: (u32, u32), closed: &Event) -> Result<Self, Error> {
        Self::on(Connection::connect_to_env()?, title, size, closed)
    }

    /// As [`open`](Self::open), under the compositor at the other end of a socket.
    pub fn open_on(
        socket: UnixStream,
        title: &str,
        size: (u32, u32),
        closed: &Event,
    ) -> Result<Self, Error> {
        Self::on(Connection::from_socket(socket)?, title, size, closed)
    }

    fn on(
        connection: Connection,
        title: &str,
        size: (u32, u32),
        closed: &Event,
    ) -> Result<Self, Error> {
        crate::shm::check_size(size)?;
        let (globals, mut events) = registry_queue_init(&connection).map_err(Error::connection)?;
        let queue = &events.handle();
        let compositor: WlCompositor =
            globals.bind(queue, 1..=4, ()).map_err(|_| Error::Missing("wl_compositor"))?;
        let base: XdgWmBase =
            globals.bind(queue, 1..=1, ()).map_err(|_| Error::Missing("xdg_wm_base"))?;
        let surface = compositor.create_surface(queue, ());
        let toplevel = base.get_xdg_surface(&surface, queue, ()).get_toplevel(queue, ());
        toplevel.set_title(title[..title.floor_char_boundary(LONGEST_TITLE)].replace('\0', " "));
        toplevel.set_app_id("vline".into());
        toplevel.set_min_size(size.0.cast_signed(), size.1.cast_signed());
        toplevel.set_max_size(size.0.cast_signed(), size.1.cast_signed());
        if let Ok(frames) = globals.bind::<ZxdgDecorationManagerV1, _, _>(queue, 1..=1, ()) {
            frames.get_toplevel_decoration(&toplevel, queue, ()).set_mode(Mode::ServerSide);
        }
        surface.commit();

        let mut shell = Shell { configured: false, closed: closed.clone() };
        while !shell.configured {
            events.blocking_dispatch(&mut shell).map_err(Error::connection)?;
        }
        // The window's display reports a broken connection.
        Ok(Self { _reader: Reader::start(events, shell, |_| {})?, surface, toplevel, connection })
    }

    /// Asks the compositor to minimize it. Only the user can bring it back.
    pub fn minimize(&self) -> Result<(), Error> {
        self.toplevel.set_minimized();
        self.connection.flush().map_err(Error::connection)
    }
}

#[expect(unsafe_code, reason = "libwayland's objects are lent as pointers")]
impl HasDisplayHandle for Window {
    fn display_handle(&self) -> Result<DisplayHandle<'_>, HandleError> {
        let pointer = NonNull::new(self.connection.backend().display_ptr().cast());
        let handle = WaylandDisplayHandle::new(pointer.ok_or(HandleError::Unavailable)?);
        // SAFETY: the connection is open for as long as the window is.
        Ok(unsafe { DisplayHandle::borrow_raw(handle.into()) })
    }
}

#[expect(unsafe_code, reason = "libwayland's objects are lent as pointers")]
impl HasWindowHandle for Window {
    fn window_handle(&self) -> Result<WindowHandle<'_>, HandleError> {
        let pointer = NonNull::new(self.surface.id().as_ptr().cast());
        let handle = WaylandWindowHandle::new(pointer.ok_or(HandleError::Unavailable)?);
        // SAFETY: the surface is destroyed only with the connection.
        Ok(unsafe { WindowHandle::borrow_raw(handle.into()) })
    }
}

on_event!(Shell, XdgWmBase, (), |_, base, event, _| {
    if let xdg_wm_base::Event::Ping { serial } = event {
        base.pong(serial);
    }
});
on_event!(Shell, XdgSurface, (), |shell, surface, event, _| {
    if let xdg_surface::Event::Configure { serial } = event {
        surface.ack_configure(serial);
        shell.configured = true;
    }
});
on_event!(Shell, XdgToplevel, (), |shell, _, event, _| {
    if let xdg_toplevel::Event::Close = event {
        shell.closed.set();
    }
});
on_event!(Shell, WlRegistry, GlobalListContents, |_, _, _, _| {});
delegate_noop!(Shell: WlCompositor);
delegate_noop!(Shell: ZxdgDecorationManagerV1);
delegate_noop!(Shell: ignore WlSurface);
delegate_noop!(Shell: ignore ZxdgToplevelDecorationV1);
