//! An output's hold on its objects, and putting them back as they were found.

use std::io;
use std::os::fd::AsFd;

use super::plane::PlaneKeys;
use super::topology::{Route, Topology};
use crate::device::Claims;
use crate::property::{Property, Value};
use crate::request::{Flags, Key, Request};
use crate::{Device, ioctl};

/// Keeps a route from the device's other outputs until it is dropped.
#[derive(Debug)]
pub(super) struct Claim {
    pub device: Device,
    pub route: Route,
}

impl Claim {
    pub fn new(device: &Device, claims: &mut Claims, route: Route) -> Self {
        claims.objects.extend(route.objects());
        Self { device: device.clone(), route }
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        let mut claims = self.device.0.claims.lock();
        for object in self.route.objects() {
            claims.objects.remove(&object);
        }
        self.device.drop_idle_master(&mut claims);
    }
}

/// The values that properties had before an output changed them.
#[derive(Debug)]
pub(super) struct Snapshot {
    pub device: Device,
    route: Route,
    /// The mode, and what was attached where.
    picture: Vec<(Key, Value)>,
    settings: Vec<(Key, Value)>,
}

/// What a [`Snapshot`] has left on the screen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Left {
    AsFound,
    SwitchedOff,
}

impl Snapshot {
    /// Saves all that lighting up `route` will change.
    pub fn take(device: &Device, topology: &Topology, route: &Route) -> io::Result<Self> {
        let attached = topology.attached_to(route.crtc).map(|object| object.object);
        let mut picture = Vec::new();
        for object in route.objects().chain(attached.filter(|&object| !route.contains(object))) {
            let properties = topology.properties(object)?;
            for name in PlaneKeys::NAMES.into_iter().chain(["ACTIVE", "MODE_ID"]) {
                if let Some(property) = properties.get(name) {
                    picture.push((property.key, property.saved(device)?));
                }
            }
        }
        Ok(Self { device: device.clone(), route: route.clone(), picture, settings: Vec::new() })
    }

    /// Saves `property` unless it is saved already, and returns the saved value.
    pub fn save(&mut self, property: &Property) -> io::Result<Value> {
        if let Some((_, value)) = self.settings.iter().find(|(key, _)| *key == property.key) {
            return Ok(value.clone());
        }
        let value = property.saved(&self.device)?;
        self.settings.push((property.key, value.clone()));
        Ok(value)
    }

    /// Puts the saved state back. If its buffer or its monitor has gone, switches the CRTC off.
    pub fn restore(&self) -> io::Result<Left> {
        let Self { device, route, .. } = self;
        let claims = device.0.claims.lock();
        let request_for = |saved: &mut dyn Iterator<Item = &(Key, Value)>| {
            let mut request = Request::new(Flags::ALLOW_MODESET);
            for (key, value) in saved {
                // Another output may since have taken a connector that was cloned from this CRTC.
                if route.contains(key.object) || !claims.objects.contains(&key.object) {
                    request.set(*key, value.raw());
                }
            }
            request
        };
        let as_found = request_for(&mut self.picture.iter().chain(&self.settings));
        if ioctl::atomic(device.as_fd(), &as_found).is_ok() {
            return Ok(Left::AsFound);
        }
        let topology = Topology::read(device)?;
        let exists = |(key, _): &&(Key, Value)| topology.properties(key.object).is_ok();
        let mut request = request_for(&mut self.settings.iter().filter(exists));
        topology.write_shutdown(&mut request, topology.properties(route.crtc)?);
        ioctl::atomic(device.as_fd(), &request)?;
        Ok(Left::SwitchedOff)
    }
}
