//! A connector under our control, with its CRTC and planes.

mod hotplug;
mod open;
mod plane;
mod recovery;
mod scanout;
mod settings;
mod status;
mod tenancy;
mod topology;

use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::sync::Arc;
use std::time::Duration;

use nix::errno::Errno;
use parking_lot::Mutex;

pub use self::open::Capabilities;
use self::plane::Layer;
pub use self::plane::{MAX_PLANES, Plane, Rect};
pub(crate) use self::recovery::step_aside;
pub use self::scanout::{CommitOptions, FlipKind};
use self::scanout::{Picture, Scanout};
pub use self::settings::{Applied, Object, VariableRefresh};
pub use self::status::Status;
use self::status::StatusProbe;
use self::tenancy::{Claim, Left, Snapshot};
use self::topology::Topology;
use crate::console::Membership;
use crate::device::Access;
use crate::error::errno_of;
use crate::events::Listener;
use crate::property::Value;
use crate::request::{Flags, Request};
use crate::{
    CommitError, Device, DumbBuffer, Error, Event, Fourcc, Framebuffer, Mode, ModeChoice,
    PlaneFormat, ioctl,
};

/// Longer than a test or a look at the status keeps an output, and far shorter than a modeset does.
const COMMIT_PATIENCE: Duration = Duration::from_micros(200);

/// One screen, from [`Device::open_output`]. Dropping it puts back what was shown before.
///
/// Calls that block in the kernel hold the others up, except for [`commit`](Self::commit), the
/// event calls and [`status`](Self::status).
///
/// Its fd is readable whenever [`next_event`](Self::next_event) has something to return, and
/// sometimes when another output of the device has.
#[derive(Debug)]
pub struct Output {
    name: String,
    capabilities: Mutex<Capabilities>,
    formats: Vec<Vec<PlaneFormat>>,
    probe: StatusProbe,
    listener: Listener,
    state: Arc<Mutex<State>>,
    // Last, so that mastership outlasts the rest, and a VT switch waits until that has gone.
    claim: Claim,
    console: Option<Membership>,
}

#[derive(Debug)]
pub(crate) struct State {
    scanout: Scanout,
    screen: Screen,
    snapshot: Snapshot,
    /// What the monitor listed when the mode was chosen.
    monitor_modes: Vec<Mode>,
}

impl State {
    /// Shows what was there before the output, unless someone else has put up a picture since.
    fn put_back(&self) -> Option<Left> {
        let was_lit = !self.scanout.shown().is_empty();
        match was_lit.then(|| self.snapshot.restore())? {
            Ok(left) => Some(left),
            Err(error) => {
                tracing::debug!(%error, "the picture was not put back");
                // Removing our buffers will switch the screen off.
                (self.snapshot.device.access() == Access::Master).then_some(Left::SwitchedOff)
            }
        }
    }
}

/// A mode, and what it takes to light a screen in it.
#[derive(Debug)]
struct Screen {
    mode: Mode,
    blob: Value,
    black: Framebuffer,
}

impl Screen {
    fn new(device: &Device, mode: Mode) -> Result<Self, Error> {
        let (width, height) = mode.size();
        let black = DumbBuffer::new(device, width, height, Fourcc::Xrgb8888)?.framebuffer().clone();
        let blob = Value::blob(device, mode.raw()).map_err(device.failed("create a mode"))?;
        Ok(Self { mode, blob, black })
    }

    fn black(&self) -> Picture {
        let all = Rect::sized(self.mode.size());
        Picture::Black(Layer { buffer: self.black.clone(), source: all, destination: all })
    }
}

impl Output {
    /// The device that it belongs to.
    pub fn device(&self) -> &Device {
        &self.claim.device
    }

    /// The connector's name, such as `DP-2`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The mode that it runs in.
    pub fn mode(&self) -> Mode {
        self.state.lock().screen.mode
    }

    /// What the driver and the monitor can do.
    pub fn capabilities(&self) -> Capabilities {
        self.capabilities.lock().clone()
    }

    /// The formats of the primary plane.
    pub fn formats(&self) -> &[PlaneFormat] {
        &self.formats[0]
    }

    /// The formats of each overlay plane, from the bottom up.
    pub fn overlays(&self) -> &[Vec<PlaneFormat>] {
        &self.formats[1..]
    }

    /// Starts a flip and says which kind it became. An [`Event::Flip`] follows, and until then
    /// further commits are [`Busy`](CommitError::Busy), as they are while another thread blanks or
    /// sets a mode. This neither waits nor allocates.
    ///
    /// The first plane is the primary one. Overlays that are not listed are switched off. The
    /// buffers must be ready to be seen, since no fence goes with them.
    pub fn commit(
        &self,
        planes: &[Plane<'_>],
        options: CommitOptions,
    ) -> Result<FlipKind, CommitError> {
        let mut state = self.state.try_lock_for(COMMIT_PATIENCE).ok_or(CommitError::Busy)?;
        let State { scanout, screen, .. } = &mut *state;
        let layers = scanout.layers(planes, screen.mode.size())?;
        scanout.flip(layers, options, |request| self.send(request)).map_err(|e| self.classify(e))
    }

    /// Asks the driver whether it would take `planes`, and changes nothing.
    pub fn test(&self, planes: &[Plane<'_>]) -> Result<(), CommitError> {
        let State { scanout, screen, .. } = &mut *self.state.lock();
        let layers = scanout.layers(planes, screen.mode.size())?;
        self.send(scanout.prepare(Flags::TEST_ONLY, &layers)).map_err(|e| self.classify(e))
    }

    /// Shows black, after any flip that is under way, and returns once the caller's buffers are
    /// off the screen. Refreshes go on. There is no flip event for the black.
    ///
    /// Even if this fails the output lets go of the buffers, and comes back black when reacquired.
    pub fn blank(&self) -> Result<(), CommitError> {
        let State { scanout, screen, .. } = &mut *self.state.lock();
        let mut request = Request::new(Flags::empty());
        scanout.write_everything(&mut request, &screen.black());
        let result = self.send(&request).map_err(|errno| self.classify(errno));
        match result {
            // The buffers are still on the screen, and removing them would switch it off.
            Err(CommitError::Busy | CommitError::Rejected(_)) => {}
            _ => scanout.settled_on(screen.black()),
        }
        result
    }

    /// The mode that [`set_mode`](Self::set_mode) would set, if the driver would take it. A listed
    /// one may need more bandwidth than the other outputs leave. This changes nothing.
    pub fn test_mode(&self, choice: ModeChoice) -> Result<Mode, Error> {
        let screen = self.screen_for(choice)?;
        let scanout = &self.state.lock().scanout;
        self.send_modeset(Flags::TEST_ONLY, scanout, &screen, &screen.black())
            .map_err(|cause| self.commit_failed(format!("set {}", screen.mode), cause))?;
        Ok(screen.mode)
    }

    /// Changes the mode and shows black, as [`blank`](Self::blank) does. On an error the old mode
    /// and picture stay.
    pub fn set_mode(&self, choice: ModeChoice) -> Result<Mode, Error> {
        let screen = self.screen_for(choice)?;
        let state = &mut *self.state.lock();
        self.modeset(&mut state.scanout, &screen, screen.black())
            .map_err(|cause| self.commit_failed(format!("set {}", screen.mode), cause))?;
        state.screen = screen;
        Ok(state.screen.mode)
    }

    fn screen_for(&self, choice: ModeChoice) -> Result<Screen, Error> {
        let (device, connectors) = (self.device(), self.device().connectors()?);
        let connector = device.connector_named(&connectors, &self.name)?;
        Screen::new(device, connector.choose_mode(device, choice)?)
    }

    /// Makes sure that an [`Event::Refresh`] is on its way. While one is, this costs no ioctl.
    ///
    /// A CRTC that stops ends the request with no event, so call this whenever
    /// [`next_event`](Self::next_event) has run dry. Without [`Capabilities::vblank`] it is
    /// [`Rejected`](CommitError::Rejected).
    pub fn request_vblank(&self) -> Result<(), CommitError> {
        self.listener.request_vblank()
    }

    /// The oldest event not yet returned. This neither blocks nor allocates. The newest 128 events
    /// are kept for an output that is not read while others are.
    pub fn next_event(&self) -> Option<Event> {
        self.listener.next_event()
    }

    /// A blocking commit of everything, whatever state the device is in. The kernel skips the
    /// modeset itself if the timing and the wiring stay the same.
    fn modeset(
        &self,
        scanout: &mut Scanout,
        screen: &Screen,
        picture: Picture,
    ) -> Result<(), CommitError> {
        self.send_modeset(Flags::empty(), scanout, screen, &picture)?;
        scanout.settled_on(picture);
        Ok(())
    }

    fn send_modeset(
        &self,
        flags: Flags,
        scanout: &Scanout,
        screen: &Screen,
        picture: &Picture,
    ) -> Result<(), CommitError> {
        let (route, flags) = (&self.claim.route, flags | Flags::ALLOW_MODESET);
        let commit = || -> io::Result<()> {
            let topology = Topology::read(self.device())?;
            let mut request = Request::new(flags);
            topology.write_reclamation(&mut request, route);
            if !request.is_empty() {
                self.send(&request)?;
            }
            let crtc = topology.properties(route.crtc)?;
            let connector = topology.properties(route.connector)?;
            let mut request = Request::new(flags);
            topology.write_eviction(&mut request, route);
            request.set(connector.required("CRTC_ID")?.key, route.crtc.into());
            // Setting it to good has the driver train a link that has gone bad.
            if let Some(link) = connector.get("link-status") {
                request.set(link.key, drm_ffi::DRM_MODE_LINK_STATUS_GOOD.into());
            }
            request.set(crtc.required("MODE_ID")?.key, screen.blob.raw());
            request.set(crtc.required("ACTIVE")?.key, 1);
            scanout.write_everything(&mut request, picture);
            Ok(self.send(&request)?)
        };
        commit().map_err(|error| match errno_of(&error) {
            Errno::EINVAL => CommitError::Rejected(Errno::EINVAL),
            errno => self.classify(errno),
        })
    }

    fn send(&self, request: &Request) -> nix::Result<()> {
        ioctl::atomic(self.device().as_fd(), request)
    }

    fn classify(&self, errno: Errno) -> CommitError {
        match errno {
            // The kernel has one error for a CRTC that is off and for planes that it dislikes.
            Errno::EINVAL if self.probe.is_off(self.device()) => CommitError::OutputOff,
            Errno::EACCES | Errno::ENOENT if self.device().access() == Access::Gone => {
                CommitError::Removed
            }
            errno => errno.into(),
        }
    }

    fn commit_failed(&self, operation: String, cause: CommitError) -> Error {
        let path = self.device().path().into();
        match cause {
            CommitError::Removed => Error::Removed { path },
            CommitError::AccessLost => Error::DisplayHeld { path },
            cause => {
                Error::Commit { path, operation: format!("{operation} for {}", self.name), cause }
            }
        }
    }
}

impl AsFd for Output {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.listener.as_fd()
    }
}

impl Drop for Output {
    fn drop(&mut self) {
        let left = self.state.lock().put_back();
        if let (Some(Left::SwitchedOff), Some(console)) = (left, &self.console) {
            console.request_redraw();
        }
    }
}
