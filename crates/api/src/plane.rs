//! One layer of a presented frame.

use crate::{Buffer, Fence, Rect};

/// The most planes in one present.
pub const MAX_PLANES: usize = 4;

/// A buffer, and where on the screen it goes. The first plane of a present is the bottom one.
#[derive(Debug)]
#[non_exhaustive]
pub struct Plane {
    /// The image.
    pub buffer: Buffer,
    /// The part of it to show. `None` is all of it.
    pub source: Option<Rect>,
    /// Where to show it. `None` is the whole screen for the first plane, and the top left corner,
    /// unscaled, for the others.
    pub destination: Option<Rect>,
    /// What must signal before the image is complete.
    pub fence: Option<Fence>,
}

impl Plane {
    /// All of a finished `buffer`.
    pub fn new(buffer: &Buffer) -> Self {
        Self { buffer: buffer.clone(), source: None, destination: None, fence: None }
    }

    /// Shows only this part of the buffer.
    #[must_use]
    pub fn source(self, source: Rect) -> Self {
        Self { source: Some(source), ..self }
    }

    /// Shows it in this part of the screen.
    #[must_use]
    pub fn destination(self, destination: Rect) -> Self {
        Self { destination: Some(destination), ..self }
    }

    /// Holds the frame until `fence` signals.
    #[must_use]
    pub fn fence(self, fence: Fence) -> Self {
        Self { fence: Some(fence), ..self }
    }
}

/// A plane without its fence, as a display is given it.
#[derive(Clone, Debug)]
pub struct Layer {
    /// The image.
    pub buffer: Buffer,
    /// The part of it to show, which lies within it.
    pub source: Rect,
    /// Where on the screen.
    pub destination: Rect,
}

pub(crate) type Layers = arrayvec::ArrayVec<Layer, MAX_PLANES>;
