//! What a plane shows, and the properties that say so.

use std::io;

use crate::property::Properties;
use crate::request::{Key, Request};
use crate::{CommitError, Framebuffer};

/// The most planes that an output uses: the primary one and eight overlays.
pub const MAX_PLANES: usize = 9;

/// A rectangle in whole pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rect {
    /// The left edge.
    pub x: i32,
    /// The top edge.
    pub y: i32,
    /// The width.
    pub width: u32,
    /// The height.
    pub height: u32,
}

impl Rect {
    /// A rectangle of this size in the top left corner.
    pub const fn sized((width, height): (u32, u32)) -> Self {
        Self { x: 0, y: 0, width, height }
    }

    /// Checks a plane's source and destination, and fills in those that are left out.
    ///
    /// The source is then all of a buffer of `buffer_size`. The destination is in the top left
    /// corner, of the size `fill` or else unscaled.
    pub fn place(
        source: Option<Self>,
        destination: Option<Self>,
        buffer_size: (u32, u32),
        fill: Option<(u32, u32)>,
    ) -> Result<(Self, Self), CommitError> {
        let source = source.unwrap_or(Self::sized(buffer_size));
        let default = Self::sized(fill.unwrap_or((source.width, source.height)));
        let destination = destination.unwrap_or(default);
        if source.is_empty() || destination.is_empty() {
            return Err(CommitError::Invalid("a rectangle is empty; leave its plane out instead"));
        }
        if !source.lies_within(buffer_size) {
            return Err(CommitError::Invalid("a source rectangle must lie within its buffer"));
        }
        Ok((source, destination))
    }

    fn is_empty(self) -> bool {
        self.width == 0 || self.height == 0
    }

    fn lies_within(self, (width, height): (u32, u32)) -> bool {
        let fits = |start: i32, length: u32, limit: u32| {
            start >= 0 && i64::from(start) + i64::from(length) <= i64::from(limit)
        };
        fits(self.x, self.width, width) && fits(self.y, self.height, height)
    }

    /// Negative numbers are sign-extended, as KMS wants them.
    fn values(self) -> [u64; 4] {
        [self.x as u64, self.y as u64, self.width.into(), self.height.into()]
    }
}

/// One layer of a commit.
#[derive(Clone, Copy, Debug)]
pub struct Plane<'a> {
    /// The image.
    pub buffer: &'a Framebuffer,
    /// The part of it to show. `None` means all of it.
    pub source: Option<Rect>,
    /// Where on the screen. `None` means the whole screen for the primary plane, and for an
    /// overlay the top left corner, unscaled.
    pub destination: Option<Rect>,
}

impl<'a> Plane<'a> {
    /// All of `buffer`, in the default place.
    pub const fn new(buffer: &'a Framebuffer) -> Self {
        Self { buffer, source: None, destination: None }
    }
}

/// A [`Plane`] with its defaults filled in, which keeps its buffer alive.
#[derive(Clone, Debug)]
pub(super) struct Layer {
    pub buffer: Framebuffer,
    pub source: Rect,
    pub destination: Rect,
}

impl Layer {
    pub fn new(plane: &Plane<'_>, fill: Option<(u32, u32)>) -> Result<Self, CommitError> {
        let (source, destination) =
            Rect::place(plane.source, plane.destination, plane.buffer.size(), fill)?;
        Ok(Self { buffer: plane.buffer.clone(), source, destination })
    }

    pub fn is_placed_like(&self, other: &Self) -> bool {
        (self.source, self.destination) == (other.source, other.destination)
    }
}

/// The properties that put a buffer on a plane.
#[derive(Clone, Copy, Debug)]
pub(super) struct PlaneKeys(pub [Key; 10]);

impl PlaneKeys {
    pub const NAMES: [&str; 10] = [
        "FB_ID", "CRTC_ID", "SRC_X", "SRC_Y", "SRC_W", "SRC_H", "CRTC_X", "CRTC_Y", "CRTC_W",
        "CRTC_H",
    ];

    pub fn new(properties: &Properties) -> io::Result<Self> {
        let mut keys = [Key { object: 0, property: 0 }; 10];
        for (key, name) in keys.iter_mut().zip(Self::NAMES) {
            *key = properties.required(name)?.key;
        }
        Ok(Self(keys))
    }

    pub fn show(&self, request: &mut Request, crtc: u32, layer: &Layer) {
        // Source coordinates are 16.16 fixed point.
        let source = layer.source.values().map(|value| value << 16);
        let objects = [layer.buffer.id().into(), crtc.into()];
        let values = objects.into_iter().chain(source).chain(layer.destination.values());
        for (key, value) in self.0.into_iter().zip(values) {
            request.set(key, value);
        }
    }

    pub fn swap_buffer(&self, request: &mut Request, buffer: &Framebuffer) {
        request.set(self.0[0], buffer.id().into());
    }

    pub fn hide(&self, request: &mut Request) {
        request.set(self.0[0], 0);
        request.set(self.0[1], 0);
    }
}
