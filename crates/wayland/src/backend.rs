//! A Wayland surface as a backend: it asks for feedback, and commits shared-memory buffers.

use std::os::fd::{AsFd, BorrowedFd};
use std::sync::Arc;

use parking_lot::Mutex;
use vline::backend::{Allocation, Backend, Commit, Fact, Feedback, Layer, Refusal};
use vline::{
    Capabilities, DisplayInfo, FlipKind, Fourcc, Loss, Modifier, PlaneFormat, Route, Span, Time,
    Token,
};
use wayland_client::globals::registry_queue_init;
use wayland_client::protocol::wl_output::{self, WlOutput};
use wayland_client::protocol::wl_shm::{Format, WlShm};
use wayland_client::{Proxy, QueueHandle};
use wayland_protocols::wp::presentation_time::client::wp_presentation::WpPresentation;

use crate::Error;
use crate::feedback::{Listener, Loan, Mailbox};
use crate::reader::{Reader, unless_would_block};
use crate::shm::{self, BYTES_PER_PIXEL, FORMATS, Mapping, ShmBuffer};
use crate::surface::Surface;

#[derive(Debug)]
pub(crate) struct WaylandBackend {
    // First, as it uses the connection.
    _reader: Reader,
    mailbox: Arc<Mailbox>,
    queue: QueueHandle<Listener>,
    presentation: WpPresentation,
    shm: WlShm,
    size: (u32, u32),
    picture: Mutex<Picture>,
    surface: Arc<Surface>,
}

/// What was last committed.
#[derive(Debug)]
struct Picture {
    size: (u32, u32),
    /// Unless it was black, or the program's own.
    frame: Option<Token>,
    /// The buffer, while the window is blank.
    black: Option<ShmBuffer>,
}

impl WaylandBackend {
    pub fn new(surface: Arc<Surface>, size: (u32, u32)) -> Result<Self, Error> {
        let (globals, mut events) =
            registry_queue_init(&surface.connection).map_err(Error::connection)?;
        let queue = events.handle();
        // With version 1, a variable refresh is stated as unknown rather than as its fastest.
        let presentation: WpPresentation =
            globals.bind(&queue, 1..=1, ()).map_err(|_| Error::Missing("wp_presentation"))?;
        let shm = globals.bind(&queue, 1..=1, ()).map_err(|_| Error::Missing("wl_shm"))?;
        // They are released at once, or the toolkit would hear of its surface entering them.
        let version = wl_output::REQ_RELEASE_SINCE;
        let outputs: Vec<WlOutput> = (globals.contents().clone_list().iter())
            .filter(|global| global.interface == WlOutput::interface().name)
            .filter(|global| global.version >= version)
            .map(|global| globals.registry().bind(global.name, version, &queue, ()))
            .collect();

        let mailbox = Arc::new(Mailbox::new()?);
        let mut listener = Listener { mailbox: Arc::clone(&mailbox), clock: None };
        events.roundtrip(&mut listener).map_err(Error::connection)?;
        outputs.iter().for_each(WlOutput::release);
        listener.clock.and_then(|clock| clock.now().ok()).ok_or(Error::UnknownClock)?;

        let broken = |listener: &mut Listener| listener.mailbox.post(Fact::Lost(Loss::Removed));
        let _reader = Reader::start(events, listener, broken)?;
        let picture = Mutex::new(Picture { size, frame: None, black: None });
        Ok(Self { _reader, mailbox, queue, presentation, shm, size, picture, surface })
    }

    fn allocate(&self, size: (u32, u32), format: Format) -> std::io::Result<(ShmBuffer, Mapping)> {
        ShmBuffer::new((&self.shm, &self.queue, &self.surface), size, format)
    }

    fn attach(&self, buffer: &ShmBuffer, commit: Commit, previous: Option<Token>) {
        let loan = buffer.proxy.data::<Loan>();
        // A buffer that is attached again before its release is released only once.
        if let Some(earlier) = loan.and_then(|loan| loan.0.lock().replace(commit.id)) {
            self.mailbox.post(Fact::Feedback(earlier, Feedback::Released));
        }
        self.surface.proxy.attach(Some(&buffer.proxy), 0, 0);
        buffer.damage.post(&self.surface.proxy, commit.frame, previous);
    }

    /// The answers are about the surface's next commit, whoever makes it.
    fn ask_for_feedback(&self, commit: Commit) {
        self.presentation.feedback(&self.surface.proxy, &self.queue, commit.id);
        self.surface.proxy.frame(&self.queue, commit.id);
    }
}

impl Drop for WaylandBackend {
    fn drop(&mut self) {
        self.presentation.destroy();
    }
}

impl Backend for WaylandBackend {
    fn info(&self) -> DisplayInfo {
        let format = |(format, _)| PlaneFormat { format, modifiers: vec![Modifier::Linear] };
        DisplayInfo {
            name: "wayland".into(),
            driver: "wp_presentation".into(),
            device: None,
            size: self.size,
            timing: self.mailbox.timing(),
            capabilities: Capabilities {
                vblank_events: false,
                tearing: false,
                longest_refresh: None,
                commit_margin: Span::ZERO,
                route: Route::Composited,
            },
            planes: vec![FORMATS.map(format).to_vec()],
        }
    }

    fn fd(&self) -> Option<BorrowedFd<'_>> {
        Some(self.mailbox.as_fd())
    }

    fn next_fact(&self) -> Time {
        if self.mailbox.is_empty() { Time::NEVER } else { Time::default() }
    }

    fn poll_fact(&self, _now: Time) -> Option<Fact> {
        self.mailbox.take()
    }

    fn set_watching(&self, _watching: bool, _now: Time) {}

    /// A window takes the size of its buffer, so a buffer of any size fills it.
    fn test(&self, layers: &[Layer]) -> Result<(), vline::Error> {
        let whole = |Layer { buffer, source, destination }: &Layer| {
            let size = (destination.width, destination.height);
            (source.width, source.height) == buffer.size()
                && (destination.x, destination.y) == (0, 0)
                && (size == self.size || size == buffer.size())
        };
        let reason = "a window shows a whole buffer; give no source or destination";
        layers
            .iter()
            .all(whole)
            .then_some(())
            .ok_or_else(|| vline::Error::PlanesRejected(reason.into()))
    }

    fn commit(&self, commit: Commit, layers: &[Layer], now: Time) -> Result<FlipKind, Refusal> {
        let Picture { size, frame, black } = &mut *self.picture.lock();
        // A black buffer is destroyed only once this commit has replaced it.
        let _replaced = black.take();
        if let Some(Layer { buffer, .. }) = layers.first() {
            let previous = frame.filter(|_| *size == buffer.size());
            self.attach(buffer.handle().ok_or(Refusal::Rejected)?, commit, previous);
            *size = buffer.size();
        } else {
            let (new, _) = self.allocate(*size, Format::Xrgb8888).map_err(|_| Refusal::Rejected)?;
            self.attach(black.insert(new), commit, None);
        }
        *frame = commit.frame;
        self.ask_for_feedback(commit);
        self.surface.proxy.commit();
        self.after_present(commit, now).map(|()| FlipKind::Synchronized)
    }

    fn before_present(&self, commit: Commit, _now: Time) {
        self.picture.lock().frame = None;
        self.ask_for_feedback(commit);
    }

    fn after_present(&self, _commit: Commit, _now: Time) -> Result<(), Refusal> {
        let flushed = unless_would_block(self.surface.connection.flush());
        flushed.map(drop).map_err(|_| Refusal::Lost(Loss::Removed))
    }

    fn create_buffer(
        &self,
        size: (u32, u32),
        format: Fourcc,
    ) -> Result<(Allocation, u32), vline::Error> {
        let bad = vline::Error::BadBuffer;
        shm::check_size(size).map_err(|error| bad(error.to_string()))?;
        let known = FORMATS.into_iter().find(|&(known, _)| known == format);
        let (_, format) =
            known.ok_or_else(|| bad(format!("it is {format}; use XRGB8888 or ARGB8888")))?;
        let (buffer, mapping) = self
            .allocate(size, format)
            .map_err(|cause| vline::Error::Os { operation: "make a shared buffer", cause })?;
        let allocation = Allocation { handle: Box::new(buffer), memory: Some(Box::new(mapping)) };
        Ok((allocation, size.0 * BYTES_PER_PIXEL))
    }
}
