//! Properties that the caller sets: variable refresh, rotation, gamma and the like.

use std::os::fd::AsFd;

use super::plane::{Plane, PlaneKeys};
use super::scanout::{Layers, Picture, Setting};
use super::{Output, State};
use crate::property::{Properties, Property, Value};
use crate::request::Flags;
use crate::{CommitError, Error, PropertyValue, ioctl};

/// One of an output's KMS objects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Object {
    /// The connector, which has `Broadcast RGB`, `max bpc` and `HDR_OUTPUT_METADATA`.
    Connector,
    /// The CRTC, which has `GAMMA_LUT` and `CTM`.
    Crtc,
    /// The plane at this position in a commit, which has `rotation` and `alpha`.
    Plane(usize),
}

/// When a setting takes effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Applied {
    /// With the next commit, which therefore cannot tear.
    WithNextCommit,
    /// It needed a modeset, which has been done. Refreshes have a new phase.
    ByModeset,
}

/// Whether the display waits for frames.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VariableRefresh {
    /// It refreshes at the mode's rate.
    Off,
    /// It refreshes when a frame comes, at the mode's rate at most.
    On,
}

/// Properties that the output sets itself, or that hold an fd or a pointer.
fn is_reserved(name: &str) -> bool {
    PlaneKeys::NAMES.contains(&name)
        || ["ACTIVE", "MODE_ID", "DPMS", "IN_FENCE_FD"].contains(&name)
        || name.ends_with("_PTR")
}

impl Output {
    /// Turns variable refresh on or off.
    pub fn set_variable_refresh(&self, refresh: VariableRefresh) -> Result<Applied, Error> {
        match (refresh, self.capabilities().variable_refresh) {
            (VariableRefresh::On, false) => Err(Error::NoVariableRefresh {
                path: self.device().path().into(),
                connector: self.name.clone(),
            }),
            // It may have been turned on for an earlier monitor.
            _ => {
                let enabled = PropertyValue::Number((refresh == VariableRefresh::On).into());
                self.set_property(Object::Crtc, "VRR_ENABLED", enabled)
            }
        }
    }

    /// Sets an atomic property, if a test commit with what is on screen accepts it. It holds
    /// through [`set_mode`](Self::set_mode) and [`reacquire`](Self::reacquire), and is put back
    /// when the output is dropped. On an error nothing has changed.
    pub fn set_property(
        &self,
        object: Object,
        name: &str,
        value: PropertyValue<'_>,
    ) -> Result<Applied, Error> {
        self.set_property_for(&[], object, name, value)
    }

    /// As [`set_property`](Self::set_property), but tested with the `planes` that will be
    /// committed next, if there are any. A quarter turn, for one, suits only buffers made for it.
    pub fn set_property_for(
        &self,
        planes: &[Plane<'_>],
        object: Object,
        name: &str,
        value: PropertyValue<'_>,
    ) -> Result<Applied, Error> {
        let device = self.device();
        let bad =
            |reason| Error::BadProperty { path: device.path().into(), name: name.into(), reason };
        let route = &self.claim.route;
        let id = match object {
            Object::Connector => route.connector,
            Object::Crtc => route.crtc,
            Object::Plane(index) => *route.planes.get(index).ok_or_else(|| {
                bad(format!("there is no plane {index}; the last is {}", route.planes.len() - 1))
            })?,
        };
        let properties = Properties::read(device, id).map_err(device.failed("read properties"))?;
        let property = settable(&properties, name).map_err(bad)?;
        let value = match (value, property.is_blob()) {
            (PropertyValue::Number(0) | PropertyValue::Blob([]), true) => Value::Plain(0),
            (PropertyValue::Blob(bytes), true) => {
                Value::blob(device, bytes).map_err(device.failed("create a property blob"))?
            }
            (_, true) => return Err(bad("it takes a blob".into())),
            (PropertyValue::Blob(_), false) => return Err(bad("it takes no blob".into())),
            (PropertyValue::Number(number), false) => Value::Plain(number),
            (PropertyValue::Name(text), false) => {
                Value::Plain(property.value_named(text).map_err(bad)?)
            }
        };

        let state = &mut *self.state.lock();
        let original = state.snapshot.save(property).map_err(device.failed("save a property"))?;
        let before = state.scanout.settings().to_vec();
        let (replaced, mut settings): (Vec<_>, Vec<_>) =
            before.iter().cloned().partition(|setting| setting.key == property.key);
        let when_black = matches!(object, Object::Plane(_)).then(|| {
            let earlier = replaced.into_iter().next();
            earlier.map_or(original, |setting| setting.when_black.unwrap_or(setting.value))
        });
        settings.push(Setting { key: property.key, value, when_black });
        state.scanout.set_settings(settings);
        self.apply_settings(state, planes).map_err(|cause| {
            state.scanout.set_settings(before);
            match cause {
                CommitError::Rejected(errno) => bad(format!(
                    "the driver refused the value ({errno}); check its range and size, and that \
                     it suits the planes"
                )),
                cause => self.commit_failed(format!("set {name}"), cause),
            }
        })
    }

    fn apply_settings(
        &self,
        state: &mut State,
        planes: &[Plane<'_>],
    ) -> Result<Applied, CommitError> {
        let layers: Layers = match planes {
            [] => state.scanout.shown().clone(),
            planes => state.scanout.layers(planes, state.screen.mode.size())?,
        };
        let fd = self.device().as_fd();
        if ioctl::atomic(fd, state.scanout.prepare(Flags::TEST_ONLY, &layers)).is_ok() {
            return Ok(Applied::WithNextCommit);
        }
        // Planes that have only been offered for a test may not be ready to be seen.
        ioctl::atomic(fd, state.scanout.prepare(Flags::TEST_ONLY | Flags::ALLOW_MODESET, &layers))?;
        let picture = match planes {
            [] => Picture::Layers(layers),
            _ => state.screen.black(),
        };
        self.modeset(&mut state.scanout, &state.screen, picture)?;
        Ok(Applied::ByModeset)
    }
}

/// The property called `name`, or why the caller cannot set it.
fn settable<'a>(properties: &'a Properties, name: &str) -> Result<&'a Property, String> {
    let open = || properties.iter().filter(|(name, p)| p.is_mutable() && !is_reserved(name));
    open().find(|&(each, _)| each == name).map(|(_, property)| property).ok_or_else(|| {
        let problem = match properties.get(name) {
            None => "the object has no such property",
            Some(_) => "it is read-only or the output's own",
        };
        let names: Vec<_> = open().map(|(name, _)| name).collect();
        format!("{problem}; those that can be set are [{}]", names.join(", "))
    })
}
