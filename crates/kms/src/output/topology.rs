//! How a device's connectors, CRTCs and planes are wired, and which of them an output gets.

use std::collections::HashSet;
use std::io;
use std::os::fd::AsFd;

use drm::control::{Device as _, PlaneType};

use super::plane::MAX_PLANES;
use crate::format::plane_formats;
use crate::property::Properties;
use crate::request::Request;
use crate::{Connector, Device, PlaneFormat};

/// The objects that make up one output.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Route {
    pub connector: u32,
    pub crtc: u32,
    /// The primary plane, then the overlays from the bottom up.
    pub planes: Vec<u32>,
}

impl Route {
    pub fn objects(&self) -> impl Iterator<Item = u32> {
        [self.connector, self.crtc].into_iter().chain(self.planes.iter().copied())
    }

    pub fn contains(&self, object: u32) -> bool {
        self.objects().any(|ours| ours == object)
    }
}

/// Every object's properties at one moment.
#[derive(Debug)]
pub(super) struct Topology {
    crtcs: Vec<Properties>,
    connectors: Vec<Properties>,
    planes: Vec<PlaneInfo>,
}

#[derive(Debug)]
struct PlaneInfo {
    properties: Properties,
    possible_crtcs: u32,
    formats: Vec<u32>,
}

impl PlaneInfo {
    fn is(&self, kind: PlaneType) -> bool {
        self.properties.value("type") == Some(kind as u64)
    }

    fn height_in_stack(&self) -> u64 {
        self.properties.value("zpos").unwrap_or(0)
    }
}

/// The CRTC that a connector or plane is attached to.
fn crtc_of(object: &Properties) -> Option<u32> {
    object.value("CRTC_ID").filter(|&id| id != 0).map(|id| id as u32)
}

impl Topology {
    pub fn read(device: &Device) -> io::Result<Self> {
        let resources = device.0.node.resource_handles()?;
        let read = |id: u32| Properties::read(device, id);
        let read_plane = |id: u32| {
            let mut formats = Vec::new();
            let info = drm_ffi::mode::get_plane(device.as_fd(), id, Some(&mut formats))?;
            Ok(PlaneInfo { properties: read(id)?, possible_crtcs: info.possible_crtcs, formats })
        };
        let planes = device.0.node.plane_handles()?.into_iter().map(|id| read_plane(id.into()));
        Ok(Self {
            crtcs: resources.crtcs().iter().map(|&id| read(id.into())).collect::<Result<_, _>>()?,
            // The connectors of a DisplayPort hub can vanish at any moment.
            connectors: resources.connectors().iter().flat_map(|&id| read(id.into())).collect(),
            planes: planes.collect::<io::Result<_>>()?,
        })
    }

    pub fn properties(&self, object: u32) -> io::Result<&Properties> {
        let found = self.crtcs.iter().chain(self.attachable()).find(|each| each.object == object);
        found.ok_or(io::Error::from_raw_os_error(libc::ENOENT))
    }

    pub fn formats(&self, device: &Device, plane: u32) -> io::Result<Vec<PlaneFormat>> {
        let info = self.planes.iter().find(|info| info.properties.object == plane);
        let in_formats = self.properties(plane)?.blob(device, "IN_FORMATS")?;
        Ok(plane_formats(info.map_or(&[], |info| &info.formats), &in_formats))
    }

    /// The connectors and planes that are attached to `crtc`.
    pub fn attached_to(&self, crtc: u32) -> impl Iterator<Item = &Properties> {
        self.attachable().filter(move |object| crtc_of(object) == Some(crtc))
    }

    fn attachable(&self) -> impl Iterator<Item = &Properties> {
        self.connectors.iter().chain(self.planes.iter().map(|plane| &plane.properties))
    }

    /// Chooses a CRTC and planes for `connector`, on a device with this many `monitors`.
    pub fn route(
        &self,
        connector: &Connector,
        claimed: &HashSet<u32>,
        monitors: usize,
    ) -> Option<Route> {
        let mut crtcs: Vec<_> = (self.crtcs.iter().map(|crtc| crtc.object))
            .zip((0..u32::BITS).map(|index| 1 << index))
            .filter(|(crtc, bit)| connector.possible_crtcs & bit != 0 && !claimed.contains(crtc))
            .collect();
        // Its own CRTC needs no modeset, and an idle one disturbs no other screen.
        crtcs.sort_by_key(|&(crtc, _)| {
            (connector.crtc != Some(crtc), self.attached_to(crtc).next().is_some())
        });
        crtcs.into_iter().find_map(|(crtc, bit)| {
            let planes = self.planes_for(crtc, bit, claimed, monitors)?;
            Some(Route { connector: connector.id, crtc, planes })
        })
    }

    fn planes_for(
        &self,
        crtc: u32,
        bit: u32,
        claimed: &HashSet<u32>,
        monitors: usize,
    ) -> Option<Vec<u32>> {
        let fitting =
            |kind| self.planes.iter().filter(move |p| p.is(kind) && p.possible_crtcs & bit != 0);
        let is_free = |plane: &&PlaneInfo| {
            !claimed.contains(&plane.properties.object)
                && crtc_of(&plane.properties).is_none_or(|user| user == crtc)
        };
        let primary = fitting(PlaneType::Primary)
            .filter(is_free)
            .min_by_key(|plane| crtc_of(&plane.properties).is_none())?;

        // Overlays that several CRTCs can use are shared out, so the first output leaves some.
        let (own, shared): (Vec<_>, Vec<_>) = fitting(PlaneType::Overlay)
            .filter(|plane| plane.height_in_stack() >= primary.height_in_stack())
            .partition(|plane| plane.possible_crtcs == bit);
        let share = shared.len().div_ceil(monitors.max(1));
        let shared = shared.into_iter().filter(is_free).take(share);
        let mut planes: Vec<_> = own.into_iter().filter(is_free).chain(shared).collect();
        planes.sort_by_key(|plane| (plane.height_in_stack(), plane.properties.object));
        planes.insert(0, primary);
        Some(planes.iter().take(MAX_PLANES).map(|plane| plane.properties.object).collect())
    }

    /// Detaches from the route's CRTC whatever is not part of it: a cursor, or a cloned screen.
    pub fn write_eviction(&self, request: &mut Request, route: &Route) {
        self.attached_to(route.crtc)
            .filter(|object| !route.contains(object.object))
            .for_each(|object| write_off(request, object));
    }

    /// Switches off the CRTCs to which another master has moved parts of the route. That takes a
    /// commit of its own, since a plane cannot go straight from one CRTC to another.
    pub fn write_reclamation(&self, request: &mut Request, route: &Route) {
        for crtc in self.crtcs.iter().filter(|crtc| crtc.object != route.crtc) {
            let mut attached = self.attached_to(crtc.object);
            if attached.any(|object| route.contains(object.object)) {
                self.write_shutdown(request, crtc);
            }
        }
    }

    /// Switches off `crtc` and all that is attached to it.
    pub fn write_shutdown(&self, request: &mut Request, crtc: &Properties) {
        write_off(request, crtc);
        self.attached_to(crtc.object).for_each(|object| write_off(request, object));
    }
}

fn write_off(request: &mut Request, object: &Properties) {
    for name in ["FB_ID", "CRTC_ID", "ACTIVE", "MODE_ID"] {
        if let Some(property) = object.get(name) {
            request.set(property.key, 0);
        }
    }
}
