//! A winit window whose events are dispatched when the frame loop asks.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use winit::application::ApplicationHandler;
use winit::dpi::LogicalSize;
use winit::error::OsError;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::platform::pump_events::EventLoopExtPumpEvents;
use winit::window::WindowId;

pub struct Window {
    pub handle: Arc<winit::window::Window>,
    state: State,
    events: EventLoop<()>,
}

#[derive(Default)]
struct State {
    created: Option<Result<Arc<winit::window::Window>, OsError>>,
    pointer: Option<[f32; 2]>,
    is_closed: bool,
}

impl Window {
    pub fn open() -> Result<Self> {
        let missing = "cannot open a window; run this in a Wayland session";
        let (mut events, mut state) = (EventLoop::new().context(missing)?, State::default());
        events.pump_app_events(Some(Duration::ZERO), &mut state);
        let handle = state.created.take().context(missing)??;
        state.created = Some(Ok(Arc::clone(&handle)));
        Ok(Self { handle, state, events })
    }

    /// In pixels.
    pub fn size(&self) -> (u32, u32) {
        self.handle.inner_size().into()
    }

    /// Takes in the events that have come, and returns whether the window is still wanted.
    pub fn dispatch(&mut self) -> bool {
        // If the connection has broken, the next present or wait says so.
        self.events.pump_app_events(Some(Duration::ZERO), &mut self.state);
        !self.state.is_closed
    }

    /// Where the pointer is, from -1 to 1 each way, if it is over the window.
    pub fn pointer(&self) -> Option<[f32; 2]> {
        let ((width, height), [x, y]) = (self.size(), self.state.pointer?);
        Some([2.0 * x / width as f32 - 1.0, 2.0 * y / height as f32 - 1.0])
    }
}

impl ApplicationHandler for State {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        let attributes = winit::window::Window::default_attributes()
            .with_title("triangle")
            .with_inner_size(LogicalSize::new(640, 360));
        self.created.get_or_insert_with(|| events.create_window(attributes).map(Arc::new));
    }

    fn window_event(&mut self, _: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        match event {
            WindowEvent::CloseRequested => self.is_closed = true,
            WindowEvent::CursorMoved { position, .. } => self.pointer = Some(position.into()),
            WindowEvent::CursorLeft { .. } => self.pointer = None,
            _ => {}
        }
    }
}
