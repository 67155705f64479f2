//! Following a display that someone else drives.

use std::os::fd::{AsFd, BorrowedFd};

use crate::events::{Interest, Listener};
use crate::{CommitError, Connector, Device, Error, Event, Mode};

/// The vblanks of one connector, without being DRM master.
///
/// It follows the CRTC that fed the connector when it was made. Make a new one once it is no
/// longer [current](Self::is_current).
#[derive(Debug)]
pub struct Observer {
    device: Device,
    connector: String,
    crtc: u32,
    mode: Mode,
    has_vblank: bool,
    listener: Listener,
}

impl Device {
    /// Starts to observe the connector called `connector`, or the first that shows a picture.
    pub fn observe(&self, connector: Option<&str>) -> Result<Observer, Error> {
        let connectors = self.connectors()?;
        let path = self.path().to_owned();
        let chosen = match connector {
            Some(name) => Some(self.connector_named(&connectors, name)?),
            None => connectors.iter().filter(|c| c.has_monitor()).min_by_key(|c| c.crtc.is_none()),
        };
        let Some(Connector { name, crtc, current_mode, .. }) = chosen else {
            return Err(Error::NoMonitor { path, connector: None });
        };
        let Some((crtc, mode)) = crtc.zip(*current_mode) else {
            return Err(Error::ScreenOff { path, connector: name.clone() });
        };
        let listener = Listener::new(self, crtc, Interest::Refreshes)
            .map_err(self.failed("listen for events"))?;
        let has_vblank = listener.probe_vblank();
        Ok(Observer {
            device: self.clone(),
            connector: name.clone(),
            crtc,
            mode,
            has_vblank,
            listener,
        })
    }
}

impl Observer {
    /// The connector's name.
    pub fn connector(&self) -> &str {
        &self.connector
    }

    /// The mode that it was in when the observer was made.
    pub fn mode(&self) -> Mode {
        self.mode
    }

    /// Whether the vblank ioctls worked then. Without them there is nothing to observe.
    pub fn has_vblank(&self) -> bool {
        self.has_vblank
    }

    /// Whether the connector is still fed by the same running CRTC, in the same mode. This can
    /// wait for another program's modeset.
    pub fn is_current(&self) -> bool {
        let same = |connector: &Connector| {
            connector.name == self.connector
                && connector.has_monitor()
                && (connector.crtc, connector.current_mode) == (Some(self.crtc), Some(self.mode))
        };
        self.device.connectors().is_ok_and(|all| all.iter().any(same))
            && self.listener.probe_vblank()
    }

    /// As [`Output::request_vblank`](crate::Output::request_vblank).
    pub fn request_vblank(&self) -> Result<(), CommitError> {
        self.listener.request_vblank()
    }

    /// As [`Output::next_event`](crate::Output::next_event), but there are no flips.
    pub fn next_event(&self) -> Option<Event> {
        self.listener.next_event()
    }
}

impl AsFd for Observer {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.listener.as_fd()
    }
}
