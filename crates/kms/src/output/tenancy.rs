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
#[derive(Debug, Default)]
pub(super) struct Snapshot(Vec<(Key, Value)>);

impl Snapshot {
    /// Saves all that lighting up `route` will change.
    pub fn take(device: &Device, topology: &Topology, route: &Route) -> io::Result<Self> {
        let mut snapshot = Self::default();
        let evicted = topology.attached_to(route.crtc).map(|object| object.object);
        for object in route.objects().chain(evicted) {
            let properties = topology.properties(object)?;
            for name in PlaneKeys::NAMES.into_iter().chain(["ACTIVE", "MODE_ID"]) {
                if let Some(property) = properties.get(name) {
                    snapshot.save(device, property)?;
                }
            }
        }
        Ok(snapshot)
    }

    /// Saves `property` unless it is saved already, and returns the saved value.
    pub fn save(&mut self, device: &Device, property: &Property) -> io::Result<Value> {
        if let Some((_, value)) = self.0.iter().find(|(key, _)| *key == property.key) {
            return Ok(value.clone());
        }
        let value = property.saved(device)?;
        self.0.push((property.key, value.clone()));
        Ok(value)
    }

    /// Puts the saved state back. If its buffer or its monitor has gone, switches the CRTC off.
    pub fn restore(&self, Claim { device, route }: &Claim) -> io::Result<()> {
        let claims = device.0.claims.lock();
        // Another output may since have taken a connector that was cloned from this CRTC.
        let is_ours_to_set = |object| {
            route.objects().any(|ours| ours == object) || !claims.objects.contains(&object)
        };
        let saved = || self.0.iter().filter(|(key, _)| is_ours_to_set(key.object));
        let mut request = Request::new(Flags::ALLOW_MODESET);
        saved().for_each(|(key, value)| request.set(*key, value.raw()));
        if ioctl::atomic(device.as_fd(), &request).is_ok() {
            return Ok(());
        }
        // The last assignment to a property wins, so the caller's settings are still undone.
        let topology = Topology::read(device)?;
        let mut request = Request::new(Flags::ALLOW_MODESET);
        for (key, value) in saved().filter(|(key, _)| route.objects().any(|o| o == key.object)) {
            let properties = topology.properties(key.object);
            let is_wiring = |name| {
                properties.as_ref().is_ok_and(|all| all.get(name).is_some_and(|p| p.key == *key))
            };
            if properties.is_ok() && !["FB_ID", "CRTC_ID"].into_iter().any(is_wiring) {
                request.set(*key, value.raw());
            }
        }
        topology.write_shutdown(&mut request, topology.properties(route.crtc)?);
        Ok(ioctl::atomic(device.as_fd(), &request)?)
    }
}
