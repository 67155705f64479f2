//! What an output shows, and the requests that change it. No system call is made here: requests
//! go to a function, which in tests is not the kernel.

use arrayvec::ArrayVec;
use nix::errno::Errno;

use super::plane::{Layer, MAX_PLANES, Plane, PlaneKeys};
use crate::property::Value;
use crate::request::{Flags, Key, Request};
use crate::{CommitError, Device};

/// How a commit meets the scan.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FlipKind {
    /// It waits for the next refresh.
    #[default]
    Synchronized,
    /// It replaces the picture in mid-scan.
    Torn,
}

/// How to commit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CommitOptions {
    /// Comes back in the commit's [`Event::Flip`](crate::Event::Flip).
    pub tag: u64,
    /// What to try. A commit can tear only if the driver can, and nothing changes but the primary
    /// plane's buffer.
    pub flip: FlipKind,
}

impl CommitOptions {
    /// A synchronized flip.
    pub const fn tagged(tag: u64) -> Self {
        Self { tag, flip: FlipKind::Synchronized }
    }
}

/// The planes of one commit, from the bottom up.
pub(super) type Layers = ArrayVec<Layer, MAX_PLANES>;

/// A property that the output keeps at a value.
#[derive(Clone, Debug)]
pub(super) struct Setting {
    pub key: Key,
    pub value: Value,
    /// What to use in its place while the screen is black: the black buffer cannot be rotated, say.
    pub when_black: Option<Value>,
}

#[derive(Debug)]
pub(super) struct Scanout {
    device: Device,
    crtc: u32,
    planes: Vec<PlaneKeys>,
    can_tear: bool,
    /// As last committed.
    shown: Layers,
    /// As committed before that. The kernel may still be reading these buffers, and removing one
    /// in that state makes it take every modeset lock.
    replaced: Layers,
    settings: Vec<Setting>,
    settings_sent: bool,
    request: Request,
}

impl Scanout {
    pub fn new(device: Device, crtc: u32, planes: Vec<PlaneKeys>, can_tear: bool) -> Self {
        let (shown, replaced, settings) = Default::default();
        let request = Request::new(Flags::empty());
        let settings_sent = true;
        let mut scanout = Self {
            device,
            crtc,
            planes,
            can_tear,
            shown,
            replaced,
            settings,
            settings_sent,
            request,
        };
        scanout.begin(Flags::empty());
        scanout
    }

    pub fn shown(&self) -> &Layers {
        &self.shown
    }

    pub fn settings(&self) -> &[Setting] {
        &self.settings
    }

    /// Replaces the settings. They go out with the next commit.
    pub fn set_settings(&mut self, settings: Vec<Setting>) {
        self.settings = settings;
        self.settings_sent = false;
        // Grow the request now, so that no flip has to.
        self.begin(Flags::empty());
    }

    /// Checks the caller's planes and fills in their defaults.
    pub fn layers(&self, planes: &[Plane<'_>], screen: (u32, u32)) -> Result<Layers, CommitError> {
        if planes.is_empty() {
            return Err(CommitError::Invalid("a commit needs a plane; blank the output instead"));
        }
        if planes.len() > self.planes.len() {
            return Err(CommitError::Invalid("the output has too few overlays; use fewer planes"));
        }
        if !planes.iter().all(|plane| plane.buffer.0.device.is_same(&self.device)) {
            return Err(CommitError::Invalid("a buffer is another device's; import it first"));
        }
        let fills = std::iter::once(Some(screen)).chain(std::iter::repeat(None));
        planes.iter().zip(fills).map(|(plane, fill)| Layer::new(plane, fill)).collect()
    }

    /// Starts a nonblocking flip to `layers`.
    pub fn flip(
        &mut self,
        layers: Layers,
        options: CommitOptions,
        mut send: impl FnMut(&Request) -> nix::Result<()>,
    ) -> nix::Result<FlipKind> {
        let flags = Flags::NONBLOCK | Flags::PAGE_FLIP_EVENT;
        if options.flip == FlipKind::Torn && self.can_tear_to(&layers) {
            self.begin(flags | Flags::PAGE_FLIP_ASYNC);
            self.request.user_data = options.tag;
            self.planes[0].swap_buffer(&mut self.request, &layers[0].buffer);
            match send(&self.request) {
                Ok(()) => {
                    self.flipped_to(layers);
                    return Ok(FlipKind::Torn);
                }
                // Drivers have conditions of their own, on pitch, modifier and memory type.
                Err(Errno::EINVAL | Errno::EOPNOTSUPP) => {}
                Err(errno) => return Err(errno),
            }
        }
        self.prepare(flags, &layers);
        self.request.user_data = options.tag;
        send(&self.request)?;
        self.flipped_to(layers);
        Ok(FlipKind::Synchronized)
    }

    /// The request that takes the output from what it shows to `layers`.
    pub fn prepare(&mut self, flags: Flags, layers: &[Layer]) -> &Request {
        self.begin(flags);
        let changing = &self.planes[..layers.len().max(self.shown.len())];
        write_planes(&mut self.request, self.crtc, changing, layers);
        if !self.settings_sent {
            for setting in &self.settings {
                self.request.set(setting.key, setting.value.raw());
            }
        }
        &self.request
    }

    /// Adds every plane and setting to `request`, assuming nothing of what the kernel has.
    pub fn write_everything(&self, request: &mut Request, picture: &Picture) {
        write_planes(request, self.crtc, &self.planes, picture.layers());
        for Setting { key, value, when_black } in &self.settings {
            let stand_in = when_black.as_ref().filter(|_| matches!(picture, Picture::Black(_)));
            request.set(*key, stand_in.unwrap_or(value).raw());
        }
    }

    /// Records that a blocking commit of [`Self::write_everything`] has succeeded.
    pub fn settled_on(&mut self, picture: Picture) {
        self.settings_sent = matches!(picture, Picture::Layers(_))
            || self.settings.iter().all(|setting| setting.when_black.is_none());
        self.shown = picture.layers().iter().cloned().collect();
        self.replaced.clear();
    }

    fn begin(&mut self, flags: Flags) {
        let assignments = self.planes.len() * PlaneKeys::NAMES.len() + self.settings.len();
        self.request.reset(flags, assignments);
    }

    fn can_tear_to(&self, layers: &[Layer]) -> bool {
        let same_buffer = |(a, b): (&Layer, &Layer)| a.buffer.id() == b.buffer.id();
        self.can_tear
            && self.settings_sent
            && layers.len() == self.shown.len()
            && layers.iter().zip(&self.shown).all(|(new, old)| new.is_placed_like(old))
            && layers.iter().zip(&self.shown).skip(1).all(same_buffer)
    }

    fn flipped_to(&mut self, layers: Layers) {
        self.replaced = std::mem::replace(&mut self.shown, layers);
        self.settings_sent = true;
    }
}

/// What a blocking commit puts on the screen.
#[derive(Debug)]
#[expect(clippy::large_enum_variant, reason = "it only ever lives on the stack")]
pub(super) enum Picture {
    Black(Layer),
    Layers(Layers),
}

impl Picture {
    fn layers(&self) -> &[Layer] {
        match self {
            Self::Black(layer) => std::slice::from_ref(layer),
            Self::Layers(layers) => layers,
        }
    }
}

fn write_planes(request: &mut Request, crtc: u32, planes: &[PlaneKeys], layers: &[Layer]) {
    for (index, plane) in planes.iter().enumerate() {
        match layers.get(index) {
            Some(layer) => plane.show(request, crtc, layer),
            None => plane.hide(request),
        }
    }
}

#[cfg(test)]
mod tests;
