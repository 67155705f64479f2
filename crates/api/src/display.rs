//! Opening a display, and making buffers for it.

use std::os::fd::OwnedFd;
use std::path::Path;
use std::sync::atomic::{AtomicU32, Ordering};
use std::thread;

use crate::backend::Backend;
use crate::backend::kms::KmsBackend;
use crate::backend::model::ModelBackend;
use crate::buffer::Layout;
use crate::kms::{self, Device, ModeChoice};
use crate::park::Timebase;
use crate::sim::Profile;
use crate::{Buffer, Capabilities, DmaBuf, Error, Fourcc, Modifier, PlaneFormat, Span, Timing};

/// How often [`Display::wait_to_open`] tries.
const RETRY_PERIOD: Span = Span::from_millis(250);

/// One screen. A [`Pipeline`](crate::Pipeline) takes it, and it goes back to what it showed before
/// when that is dropped.
///
/// A KMS display is given up while another virtual terminal is in front, unless it was adopted.
#[derive(Debug)]
pub struct Display {
    pub(crate) id: u32,
    pub(crate) timebase: Timebase,
    pub(crate) backend: Box<dyn Backend>,
}

/// What a display is and can do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DisplayInfo {
    /// Such as `/dev/dri/card0:DP-2`, `virtual` or `simulator`.
    pub name: String,
    /// The driver, or the one that is modelled.
    pub driver: String,
    /// The major and minor numbers of its DRM node, if it can import dma-bufs.
    pub device: Option<(u32, u32)>,
    /// Width and height in pixels.
    pub size: (u32, u32),
    /// The timing of its mode.
    pub timing: Timing,
    /// Its features, as probed.
    pub capabilities: Capabilities,
    /// The formats of each plane, from the bottom.
    pub planes: Vec<Vec<PlaneFormat>>,
}

impl Display {
    /// Takes the first KMS output that has a monitor and that no other program holds.
    pub fn open_default() -> Result<Self, Error> {
        Self::open_first(ModeChoice::Default)
    }

    /// As [`open_default`](Self::open_default), in a chosen mode.
    pub fn open_first(mode: ModeChoice) -> Result<Self, Error> {
        let cards = kms::list_cards()?.into_iter();
        Self::open_among(cards.map(|card| Device::open(card?.path)), mode)
    }

    /// As [`open_first`](Self::open_first), through a seat manager.
    #[cfg(feature = "seat")]
    pub fn open_on_seat(seat: &kms::Seat, mode: ModeChoice) -> Result<Self, Error> {
        Self::open_among(seat.open_cards()?, mode)
    }

    /// Calls `open`, such as [`open_default`](Self::open_default), until there is a card with a
    /// monitor that no other program holds. Any other error ends the wait, and at the timeout the
    /// last one is returned. [`Span::MAX`] waits for ever.
    pub fn wait_to_open(
        timeout: impl Into<Span>,
        mut open: impl FnMut() -> Result<Self, Error>,
    ) -> Result<Self, Error> {
        let limit = crate::now() + timeout.into();
        loop {
            let opened = open();
            let may_pass = match &opened {
                Err(Error::Kms(reason)) => reason.may_pass(),
                Err(Error::NoFreeDisplay(reasons)) => reasons.iter().any(kms::Error::may_pass),
                _ => false,
            };
            let left = limit - crate::now();
            if !may_pass || left <= Span::ZERO {
                return opened;
            }
            thread::sleep(left.min(RETRY_PERIOD).to_duration());
        }
    }

    fn open_among(
        devices: impl IntoIterator<Item = Result<Device, kms::Error>>,
        mode: ModeChoice,
    ) -> Result<Self, Error> {
        let (mut devices, mut reasons) = (Vec::from_iter(devices), Vec::new());
        let is_firmware =
            |device: &Result<Device, _>| device.as_ref().is_ok_and(Device::is_firmware_framebuffer);
        let is_held = |reason: &kms::Error| matches!(reason, kms::Error::DisplayHeld { .. });
        devices.sort_by_key(is_firmware);
        for device in devices {
            // Beside a card that is in use, it is a leftover that shows nothing.
            if is_firmware(&device) && reasons.iter().any(is_held) {
                break;
            }
            match device.and_then(|device| device.open_output(None, mode)) {
                Ok(output) => return Ok(Self::from_backend(KmsBackend::new(output))),
                Err(reason) => reasons.push(reason),
            }
        }
        Err(if reasons.len() == 1 {
            reasons.remove(0).into()
        } else {
            Error::NoFreeDisplay(reasons)
        })
    }

    /// Takes the first free output of a card such as `/dev/dri/card0`, in its current mode.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::open_output(&Device::open(path)?, None, ModeChoice::Default)
    }

    /// As [`open`](Self::open), for a card that the caller has opened or leased.
    pub fn adopt(fd: OwnedFd) -> Result<Self, Error> {
        Self::open_output(&Device::adopt(fd)?, None, ModeChoice::Default)
    }

    /// Takes a connector such as `DP-2`, or the first free one, in a chosen mode. Each output of a
    /// device can have a pipeline of its own.
    pub fn open_output(
        device: &Device,
        connector: Option<&str>,
        mode: ModeChoice,
    ) -> Result<Self, Error> {
        Ok(Self::from_backend(KmsBackend::new(device.open_output(connector, mode)?)))
    }

    /// A model of a display on the real clock. It shows nothing, and needs no hardware.
    pub fn open_virtual(profile: Profile) -> Self {
        Self::from_backend(ModelBackend::new("virtual", profile, crate::now()))
    }

    /// A display of a kind that another crate provides.
    pub fn from_backend(backend: impl Backend + 'static) -> Self {
        Self::on(Timebase::Real, Box::new(backend))
    }

    pub(crate) fn on(timebase: Timebase, backend: Box<dyn Backend>) -> Self {
        static NEXT_ID: AtomicU32 = AtomicU32::new(1);
        Self { id: NEXT_ID.fetch_add(1, Ordering::Relaxed), timebase, backend }
    }

    /// What it is and can do, in its current mode.
    pub fn info(&self) -> DisplayInfo {
        self.backend.info()
    }

    /// A black XRGB8888 buffer of the screen's size, for the CPU to draw in.
    pub fn create_buffer(&self) -> Result<Buffer, Error> {
        self.create_buffer_with(self.info().size, Fourcc::Xrgb8888)
    }

    /// A black buffer of any size and packed RGB format, for the CPU to draw in.
    pub fn create_buffer_with(&self, size: (u32, u32), format: Fourcc) -> Result<Buffer, Error> {
        let (allocation, pitch) = self.backend.create_buffer(size, format)?;
        let layout = Layout { size, format, modifier: Modifier::Linear, pitch };
        Ok(Buffer::new(self.id, layout, allocation))
    }

    /// A buffer of memory that a GPU has exported. The fds stay the caller's.
    pub fn import_buffer(&self, image: &DmaBuf<'_>) -> Result<Buffer, Error> {
        let allocation = self.backend.import_buffer(image)?;
        let DmaBuf { width, height, format, modifier, planes } = *image;
        let pitch = planes.first().map_or(0, |plane| plane.pitch);
        Ok(Buffer::new(
            self.id,
            Layout { size: (width, height), format, modifier, pitch },
            allocation,
        ))
    }
}
