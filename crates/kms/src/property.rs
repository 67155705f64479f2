//! KMS properties by name, and the blobs that some of them hold.

use std::collections::BTreeMap;
use std::ffi::c_char;
use std::io;
use std::os::fd::AsFd;
use std::sync::Arc;

use drm::control::Device as _;
use drm_ffi::mode as ffi;
use drm_ffi::{
    DRM_MODE_OBJECT_ANY, DRM_MODE_PROP_BITMASK, DRM_MODE_PROP_BLOB, DRM_MODE_PROP_IMMUTABLE,
};

use crate::Device;
use crate::request::Key;

/// A value for [`Output::set_property`](crate::Output::set_property).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PropertyValue<'a> {
    /// A number, a bit mask or a signed number cast to `u64`. Zero clears a blob.
    Number(u64),
    /// One of an enumeration's names, such as `Full`, or a bit mask's joined by `|`, such as
    /// `rotate-180|reflect-x`.
    Name(&'a str),
    /// The contents of a blob, such as a gamma table.
    Blob(&'a [u8]),
}

/// A property's value, which keeps its blob alive if it has one.
#[derive(Clone, Debug)]
pub(crate) enum Value {
    Plain(u64),
    Blob(Arc<Blob>),
}

#[derive(Debug)]
pub(crate) struct Blob {
    device: Device,
    id: u64,
}

impl Value {
    pub fn blob<T: ?Sized>(device: &Device, contents: &T) -> io::Result<Self> {
        let id = device.0.node.create_property_blob(contents)?.into();
        Ok(Self::Blob(Arc::new(Blob { device: device.clone(), id })))
    }

    pub fn raw(&self) -> u64 {
        match self {
            Self::Plain(value) => *value,
            Self::Blob(blob) => blob.id,
        }
    }
}

impl Drop for Blob {
    fn drop(&mut self) {
        // This fails only if the device is gone, and the blob with it.
        let _ = self.device.0.node.destroy_property_blob(self.id);
    }
}

/// One property of one object, with the value that it had when it was read.
#[derive(Debug)]
pub(crate) struct Property {
    pub key: Key,
    pub value: u64,
    flags: u32,
    names: Vec<(String, u64)>,
}

impl Property {
    pub fn is_blob(&self) -> bool {
        self.flags & DRM_MODE_PROP_BLOB != 0
    }

    pub fn is_mutable(&self) -> bool {
        self.flags & DRM_MODE_PROP_IMMUTABLE == 0
    }

    /// The value in a form that can be set again later. The kernel frees a blob once nothing uses
    /// it, so that is copied.
    pub fn saved(&self, device: &Device) -> io::Result<Value> {
        if self.is_blob() && self.value != 0 {
            Value::blob(device, device.0.node.get_property_blob(self.value)?.as_slice())
        } else {
            Ok(Value::Plain(self.value))
        }
    }

    /// The number that `text` stands for, or why there is none.
    pub fn value_named(&self, text: &str) -> Result<u64, String> {
        let find = |name: &str| {
            let found = self.names.iter().find(|(known, _)| known == name);
            found.map(|&(_, value)| value).ok_or_else(|| {
                let known: Vec<_> = self.names.iter().map(|(known, _)| known.as_str()).collect();
                if known.is_empty() {
                    "its values have no names; give a number or a blob".into()
                } else {
                    format!("it has no value {name:?}; choose one of {}", known.join(", "))
                }
            })
        };
        if self.flags & DRM_MODE_PROP_BITMASK == 0 {
            return find(text);
        }
        text.split('|').try_fold(0, |mask, name| Ok(mask | 1 << find(name.trim())?))
    }
}

/// All the properties of one object.
#[derive(Debug)]
pub(crate) struct Properties {
    pub object: u32,
    by_name: BTreeMap<String, Property>,
}

impl Properties {
    pub fn read(device: &Device, object: u32) -> io::Result<Self> {
        let fd = device.as_fd();
        let (mut ids, mut values) = (Vec::new(), Vec::new());
        ffi::get_properties(fd, object, DRM_MODE_OBJECT_ANY, Some(&mut ids), Some(&mut values))?;
        let mut by_name = BTreeMap::new();
        for (property, value) in ids.into_iter().zip(values) {
            let mut names = Vec::new();
            let info = ffi::get_property(fd, property, Some(&mut Vec::new()), Some(&mut names))?;
            let names = names.iter().map(|entry| (text(&entry.name), entry.value)).collect();
            let key = Key { object, property };
            by_name.insert(text(&info.name), Property { key, value, flags: info.flags, names });
        }
        Ok(Self { object, by_name })
    }

    pub fn get(&self, name: &str) -> Option<&Property> {
        self.by_name.get(name)
    }

    pub fn value(&self, name: &str) -> Option<u64> {
        self.get(name).map(|property| property.value)
    }

    /// A property that every atomic driver has.
    pub fn required(&self, name: &str) -> io::Result<&Property> {
        self.get(name).ok_or_else(|| {
            io::Error::other(format!("KMS object {} has no property {name}", self.object))
        })
    }

    /// The contents of a blob property. Empty if it is absent or unset.
    pub fn blob(&self, device: &Device, name: &str) -> io::Result<Vec<u8>> {
        match self.value(name) {
            None | Some(0) => Ok(Vec::new()),
            Some(id) => device.0.node.get_property_blob(id),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Property)> {
        self.by_name.iter().map(|(name, property)| (name.as_str(), property))
    }
}

fn text(name: &[c_char]) -> String {
    name.iter().take_while(|&&byte| byte != 0).map(|&byte| char::from(byte as u8)).collect()
}
