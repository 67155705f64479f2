//! Taking a connector over.

use std::io;
use std::ops::RangeInclusive;
use std::os::fd::AsFd;
use std::sync::Arc;

use drm::DriverCapability;
use nix::errno::Errno;
use parking_lot::Mutex;

use super::plane::PlaneKeys;
use super::scanout::{Scanout, Setting};
use super::status::StatusProbe;
use super::tenancy::{Claim, Snapshot};
use super::topology::Topology;
use super::{Output, Screen, State};
use crate::connector::Probe;
use crate::console::{self, Membership};
use crate::device::Claims;
use crate::events::{Interest, Listener};
use crate::property::{Properties, Value};
use crate::{Connector, Device, Error, Mode, ModeChoice, edid, ioctl};

/// What an output's driver and monitor can do.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Capabilities {
    /// The vblank ioctls work, so [`Output::request_vblank`] does.
    pub vblank: bool,
    /// The driver has atomic asynchronous flips.
    pub tearing: bool,
    /// The monitor and the driver have variable refresh.
    pub variable_refresh: bool,
    /// Its range in hertz, if the monitor's EDID gives one. The mode's rate caps it.
    pub variable_refresh_range: Option<RangeInclusive<u32>>,
    /// The device can import dma-bufs.
    pub prime_import: bool,
}

/// Properties that the last master may have left in a state that nobody would expect. The console
/// resets none of the colour ones, so a desktop's night light or HDR signal outlives the desktop.
const NEUTRAL: [(&str, u64); 9] = [
    ("VRR_ENABLED", 0),
    ("DEGAMMA_LUT", 0),
    ("CTM", 0),
    ("GAMMA_LUT", 0),
    ("HDR_OUTPUT_METADATA", 0),
    ("Colorspace", 0),
    ("rotation", drm_ffi::DRM_MODE_ROTATE_0 as u64),
    ("alpha", 0xffff),
    ("pixel blend mode", PREMULTIPLIED),
];
/// The kernel's `DRM_MODE_BLEND_PREMULTI`, which every plane with a blend mode has.
const PREMULTIPLIED: u64 = 0;

impl Device {
    /// Takes over the connector called `connector`, or the first free one with a monitor.
    ///
    /// On return the screen is black and refreshing. There is a full modeset only if the mode
    /// differs from the current one.
    pub fn open_output(&self, connector: Option<&str>, mode: ModeChoice) -> Result<Output, Error> {
        ioctl::enable_atomic(self.as_fd()).map_err(|errno| match errno {
            Errno::EOPNOTSUPP | Errno::EINVAL => {
                Error::NoAtomic { path: self.path().into(), driver: self.driver().into() }
            }
            errno => self.failed("enable atomic modesetting")(errno),
        })?;
        if self.follows_console() && !console::is_in_front() {
            return Err(Error::SessionInactive { path: self.path().into() });
        }
        let (claim, topology, connector, mode) = {
            let claims = &mut *self.0.claims.lock();
            self.claim(claims, connector, mode).inspect_err(|_| self.drop_idle_master(claims))?
        };
        let screen = Screen::new(self, mode)?;
        let mut output = assemble(claim, &topology, connector, screen)
            .map_err(self.failed("prepare the output"))?;
        if self.follows_console() {
            output.console =
                Membership::join(&output.state).map_err(self.failed("follow the console"))?;
        }
        output.reacquire().map_err(|cause| output.commit_failed(format!("set {mode}"), cause))?;
        output.capabilities.get_mut().vblank = output.listener.probe_vblank();
        Ok(output)
    }

    fn claim(
        &self,
        claims: &mut Claims,
        name: Option<&str>,
        mode: ModeChoice,
    ) -> Result<(Claim, Topology, Connector, Mode), Error> {
        self.take_master(claims)?;
        // Probing can make the driver stall the screens that are running, so try without.
        let mut connectors = self.connectors()?;
        let is_usable = |connector: &Connector| !connector.modes.is_empty();
        if !self.choose_connector(claims, &connectors, name).is_ok_and(is_usable) {
            connectors = self.read_connectors(Probe::Monitor)?;
        }
        let connector = self.choose_connector(claims, &connectors, name)?.clone();
        let mode = connector.choose_mode(self, mode)?;
        let topology = Topology::read(self).map_err(self.failed("read the display's state"))?;
        let monitors = connectors.iter().filter(|each| each.has_monitor()).count();
        let route = topology.route(&connector, &claims.objects, monitors).ok_or_else(|| {
            Error::NoCrtc { path: self.path().into(), connector: connector.name.clone() }
        })?;
        Ok((Claim::new(self, claims, route), topology, connector, mode))
    }

    fn choose_connector<'a>(
        &self,
        claims: &Claims,
        connectors: &'a [Connector],
        name: Option<&str>,
    ) -> Result<&'a Connector, Error> {
        let in_use = |connector: &Connector| claims.objects.contains(&connector.id);
        let chosen = match name {
            Some(name) => Some(self.connector_named(connectors, name)?),
            // One that is lit already is the screen that the user is looking at.
            None => (connectors.iter().filter(|connector| connector.has_monitor()))
                .min_by_key(|connector| (in_use(connector), connector.crtc.is_none())),
        };
        let path = self.path().into();
        match chosen {
            Some(connector) if in_use(connector) => {
                Err(Error::OutputInUse { path, connector: connector.name.clone() })
            }
            Some(connector) if connector.has_monitor() => Ok(connector),
            _ => Err(Error::NoMonitor { path, connector: chosen.map(|c| c.name.clone()) }),
        }
    }
}

/// Builds the output without changing anything on the screen.
fn assemble(
    claim: Claim,
    topology: &Topology,
    connector: Connector,
    screen: Screen,
) -> io::Result<Output> {
    let Connector { name, modes: monitor_modes, .. } = connector;
    let Claim { device, route } = &claim;
    let capabilities = capabilities(device);
    let (mut planes, mut formats) = (Vec::new(), Vec::new());
    for &plane in &route.planes {
        planes.push(PlaneKeys::new(topology.properties(plane)?)?);
        formats.push(topology.formats(device, plane)?);
    }
    let mut snapshot = Snapshot::take(device, topology, route)?;
    let mut settings = Vec::new();
    for object in route.objects() {
        let properties = topology.properties(object)?;
        // The planes were put in order by it. On amdgpu another master can move one to the back.
        let stacking = properties.value("zpos").map(|height| ("zpos", height));
        for (name, value) in NEUTRAL.into_iter().chain(stacking) {
            if let Some(property) = properties.get(name).filter(|p| p.is_mutable()) {
                snapshot.save(property)?;
                let value = Value::Plain(value);
                settings.push(Setting { key: property.key, value, when_black: None });
            }
        }
    }
    let mut scanout = Scanout::new(device.clone(), route.crtc, planes, capabilities.tearing);
    scanout.set_settings(settings);
    let active = topology.properties(route.crtc)?.required("ACTIVE")?.key;
    Ok(Output {
        probe: StatusProbe::new(device, route.connector, &name, active),
        listener: Listener::new(device, route.crtc, Interest::RefreshesAndFlips)?,
        state: Arc::new(Mutex::new(State { scanout, screen, snapshot, monitor_modes })),
        name,
        capabilities: Mutex::new(capabilities),
        formats,
        claim,
        console: None,
    })
}

/// Those of the driver, but for `vblank`, which only a running CRTC can tell.
fn capabilities(device: &Device) -> Capabilities {
    let prime = device.capability(DriverCapability::Prime);
    Capabilities {
        tearing: device.capability(DriverCapability::AtomicASyncPageFlip) != 0,
        prime_import: prime & u64::from(drm_ffi::DRM_PRIME_CAP_IMPORT) != 0,
        ..Capabilities::default()
    }
}

impl Capabilities {
    /// Fills in those that change with the monitor.
    pub(super) fn with_monitor(self, device: &Device, connector: u32) -> io::Result<Self> {
        let connector = Properties::read(device, connector)?;
        let variable_refresh = connector.value("vrr_capable") == Some(1);
        let range = edid::refresh_range(&connector.blob(device, "EDID")?);
        let variable_refresh_range = range.filter(|_| variable_refresh);
        Ok(Self { variable_refresh, variable_refresh_range, ..self })
    }
}

#[cfg(test)]
mod tests {
    use std::fs::File;

    use crate::device::{Node, Origin};
    use crate::{Device, Error, ModeChoice};

    /// vgem answers the request for atomic modesetting as a legacy driver does.
    #[test]
    #[ignore = "needs the guest kernel: run cargo xtask test"]
    fn guest_counted_a_driver_without_atomic_is_refused_by_name() {
        let (path, driver) = ("/dev/dri/card0", "vgem");
        let node = Node(File::open(path).unwrap());
        let device = Device::from_parts(node, path.into(), driver.into(), 0, Origin::Adopted);
        let error = device.open_output(None, ModeChoice::Default).unwrap_err();
        assert!(matches!(error, Error::NoAtomic { .. }), "{error:?}");
        assert!(error.to_string().contains("vgem driver of /dev/dri/card0 has no atomic"));
    }
}
