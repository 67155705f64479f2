//! Connectors, their monitors' modes, and choosing among both.

use std::io;
use std::os::fd::AsFd;

use drm::control::{Device as _, connector};

use crate::{Device, Error, Mode};

/// Whether a monitor is plugged in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Connection {
    /// There is a monitor.
    Connected,
    /// There is none.
    Disconnected,
    /// The hardware cannot tell.
    Unknown,
}

/// A socket for a monitor, as it was when it was read.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Connector {
    /// The name that sysfs uses, such as `DP-2`.
    pub name: String,
    /// The KMS object's id.
    pub id: u32,
    /// Whether a monitor is plugged in.
    pub connection: Connection,
    /// The modes that the monitor and the driver both support.
    pub modes: Vec<Mode>,
    /// The mode that it is set to.
    pub current_mode: Option<Mode>,
    pub(crate) crtc: Option<u32>,
    /// A bit for each CRTC that can feed it, by position in the device's list.
    pub(crate) possible_crtcs: u32,
}

/// The mode to run an output in.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum ModeChoice {
    /// The current mode, which needs no modeset, or else the monitor's preferred one.
    #[default]
    Default,
    /// The listed mode that fits best.
    Listed {
        /// Width and height. `None` means those of the default mode.
        size: Option<(u32, u32)>,
        /// The refresh rate, to within 1 %. `None` means the nearest to the default mode's.
        hertz: Option<f64>,
    },
    /// This very timing, listed or [custom](Mode::custom).
    Exact(Mode),
}

/// How fresh a connector's state must be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Probe {
    Cached,
    /// Ask the monitor, which can take hundreds of milliseconds. Only a master's probe counts.
    Monitor,
}

impl Connector {
    /// The mode that the monitor prefers, or its first if it does not say.
    pub fn preferred_mode(&self) -> Option<Mode> {
        self.modes.iter().find(|mode| mode.is_preferred()).or(self.modes.first()).copied()
    }

    pub(crate) fn has_monitor(&self) -> bool {
        match self.connection {
            Connection::Connected => true,
            Connection::Disconnected => false,
            Connection::Unknown => !self.modes.is_empty(),
        }
    }

    /// The mode that an output would get for `choice`, if there is one.
    pub fn find_mode(&self, choice: ModeChoice) -> Option<Mode> {
        // An unlisted current mode may be left over from another monitor.
        let current = self.current_mode.filter(|mode| self.modes.contains(mode));
        let default = current.or_else(|| self.preferred_mode());
        match choice {
            ModeChoice::Default => default,
            ModeChoice::Exact(mode) => Some(mode),
            ModeChoice::Listed { size, hertz } => {
                let size = size.unwrap_or(default?.size());
                let wanted = hertz.unwrap_or(default?.hertz());
                let fits = |mode: &&Mode| (mode.hertz() - wanted).abs() <= mode.hertz() / 100.0;
                let candidates = default.iter().chain(&self.modes);
                Mode::nearest(candidates.filter(|mode| hertz.is_none() || fits(mode)), size, wanted)
            }
        }
    }

    pub(crate) fn choose_mode(&self, device: &Device, choice: ModeChoice) -> Result<Mode, Error> {
        self.find_mode(choice).ok_or_else(|| {
            let wanted = match choice {
                ModeChoice::Listed { size: Some((width, height)), hertz: Some(hertz) } => {
                    format!("{width}x{height} at {hertz} Hz")
                }
                ModeChoice::Listed { size: Some((w, h)), .. } => format!("{w}x{h}"),
                ModeChoice::Listed { hertz: Some(hertz), .. } => {
                    format!("{hertz} Hz at its default size")
                }
                _ => "any size".into(),
            };
            let mut known: Vec<_> = self.modes.iter().map(Mode::to_string).collect();
            known.dedup();
            let (path, connector) = (device.path().into(), self.name.clone());
            Error::NoSuchMode { path, connector, wanted, known }
        })
    }
}

impl Device {
    /// The device's connectors, as the kernel last saw them.
    pub fn connectors(&self) -> Result<Vec<Connector>, Error> {
        self.read_connectors(Probe::Cached)
    }

    pub(crate) fn read_connectors(&self, probe: Probe) -> Result<Vec<Connector>, Error> {
        let failed = self.failed::<io::Error>("list the connectors");
        let resources = self.0.node.resource_handles().map_err(&failed)?;
        let mut connectors = Vec::new();
        for &handle in resources.connectors() {
            match self.read_connector(handle, probe) {
                Ok(connector) => connectors.extend(connector),
                // The connectors of a DisplayPort hub vanish with it.
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                Err(error) => return Err(failed(error)),
            }
        }
        Ok(connectors)
    }

    /// The connector called `name`, out of `connectors`.
    pub(crate) fn connector_named<'a>(
        &self,
        connectors: &'a [Connector],
        name: &str,
    ) -> Result<&'a Connector, Error> {
        connectors.iter().find(|connector| connector.name.eq_ignore_ascii_case(name)).ok_or_else(
            || Error::UnknownConnector {
                path: self.path().into(),
                name: name.into(),
                known: connectors.iter().map(|connector| connector.name.clone()).collect(),
            },
        )
    }

    /// `None` for a writeback connector, which is no display.
    pub(crate) fn read_connector(
        &self,
        handle: connector::Handle,
        probe: Probe,
    ) -> io::Result<Option<Connector>> {
        let node = &self.0.node;
        let info = node.get_connector(handle, probe == Probe::Monitor)?;
        if info.interface() == connector::Interface::Writeback {
            return Ok(None);
        }
        let (mut possible_crtcs, mut crtc) = (0, None);
        for &handle in info.encoders() {
            let encoder = drm_ffi::mode::get_encoder(self.as_fd(), handle.into())?;
            possible_crtcs |= encoder.possible_crtcs;
            if info.current_encoder() == Some(handle) {
                crtc = drm::control::from_u32(encoder.crtc_id);
            }
        }
        let current_mode = match crtc {
            Some(crtc) => node.get_crtc(crtc)?.mode(),
            None => None,
        };
        Ok(Some(Connector {
            name: format!("{}-{}", info.interface().as_str(), info.interface_id()),
            id: handle.into(),
            connection: match info.state() {
                connector::State::Connected => Connection::Connected,
                connector::State::Disconnected => Connection::Disconnected,
                connector::State::Unknown => Connection::Unknown,
            },
            modes: info.modes().iter().filter_map(|&mode| Mode::from_raw(mode.into())).collect(),
            current_mode: current_mode.and_then(|mode| Mode::from_raw(mode.into())),
            crtc: crtc.map(u32::from),
            possible_crtcs,
        }))
    }
}
