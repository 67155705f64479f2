//! Choosing a path, a format and a tiling, by trying them on the display.

use std::ffi::CStr;
use std::fmt;
use std::sync::Arc;

use ash::vk;
use vline::{Buffer, Modifier, Pipeline, Plane, PlaneFormat};

use crate::copy::{self, Staging};
use crate::device::Device;
use crate::format::{Format, Tiling, Trial, first_shown};
use crate::image::{Shape, Surface};
use crate::slot::{Route, Slot};
use crate::{Config, Error, PathChoice, dma_buf};

/// How frames reach the display. It is displayed as `dma-buf`, `copy` or `swapchain`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Path {
    /// The display scans out the images themselves, which have this layout.
    DmaBuf(Modifier),
    /// Each frame is copied, by the GPU and then by a thread.
    Copy(CopyReason),
    /// Through the renderer's own `VkSwapchainKHR`.
    Adopted,
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::DmaBuf(_) => "dma-buf",
            Self::Copy(_) => "copy",
            Self::Adopted => "swapchain",
        })
    }
}

/// Why frames are copied.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message documents its variant")]
pub enum CopyReason {
    #[error("the renderer asked for the copy path")]
    Asked,
    #[error("the display imports no dma-bufs")]
    NoImport,
    #[error("the Vulkan driver lacks {}", .0.to_string_lossy())]
    DriverLacks(&'static CStr),
    #[error("the Vulkan driver exports no sync fds")]
    NoSyncFd,
    #[error("the display is wired to another GPU")]
    OtherGpu,
    #[error("the display and the GPU share no modifier for these formats")]
    NoSharedModifier,
    #[error("the trial image failed ({0})")]
    TrialFailed(String),
}

/// What all images for one size of screen have in common.
#[derive(Clone, Debug)]
pub(crate) struct Plan {
    pub format: Format,
    pub extent: vk::Extent2D,
    /// One tiling for all, since drivers refuse to tear between two.
    tiling: Result<Tiling, CopyReason>,
}

impl Plan {
    pub fn path(&self) -> Path {
        self.tiling.clone().map_or_else(Path::Copy, |tiling| Path::DmaBuf(tiling.modifier))
    }
}

/// Makes a swapchain's images.
pub(crate) struct Maker {
    pub pipeline: Pipeline,
    pub device: Arc<Device>,
    pub config: Config,
}

impl Maker {
    /// The size that images should have now.
    pub fn extent(&self) -> vk::Extent2D {
        let (width, height) = self.pipeline.size();
        self.config.extent.unwrap_or(vk::Extent2D { width, height })
    }

    /// The best way to show one of `formats`, and the image that proved it.
    pub fn plan(&self, formats: &[vk::Format]) -> Result<(Plan, Slot), Error> {
        let plane = self.pipeline.display().info().planes.into_iter().next().unwrap_or_default();
        let (config, extent) = (&self.config, self.extent());
        let shape = |format| Shape { config, format, extent };
        let shapes: Vec<_> = formats.iter().copied().filter_map(Format::of).map(shape).collect();

        let reason = match self.plan_dma_buf(&shapes, &plane)? {
            Ok(planned) => return Ok(planned),
            Err(reason) => reason,
        };
        let can_copy = |shape: &Shape<'_>| {
            shape.format.modifiers_on(&plane).contains(&Modifier::Linear)
                && copy::can_create(&self.device, *shape)
        };
        let Some(Shape { format, .. }) = shapes.into_iter().find(can_copy) else {
            let usable = Format::ALL.map(shape).into_iter().filter(can_copy);
            let usable = usable.map(|shape| shape.format.vulkan).collect();
            return Err(Error::UnsupportedFormat { asked: formats.to_vec(), usable });
        };
        if config.path == PathChoice::DmaBuf {
            return Err(Error::NoDmaBuf(reason));
        }
        tracing::info!(%reason, "frames will be copied");
        let plan = Plan { format, extent, tiling: Err(reason) };
        let slot = self.slot(&plan)?;
        self.pipeline.test(slot.buffer().map(Plane::new).as_slice())?;
        Ok((plan, slot))
    }

    /// One more image.
    pub fn slot(&self, plan: &Plan) -> Result<Slot, Error> {
        let shape = Shape { config: &self.config, format: plan.format, extent: plan.extent };
        let (device, display) = (&self.device, self.pipeline.display());
        if let Ok(tiling) = plan.tiling {
            let (surface, _) = dma_buf::create(device, shape, &[tiling])?;
            let buffer = dma_buf::import(display, &surface, shape, tiling)?;
            return self.shared_slot(surface, buffer);
        }
        let buffer = display.create_buffer_with(shape.size(), plan.format.fourcc)?;
        let staging = Staging::new(device, &buffer)?;
        Slot::new(
            self.config.terms(),
            copy::create(device, shape)?,
            Route::Copied(buffer, staging),
            None,
        )
    }

    fn shared_slot(&self, surface: Surface, buffer: Buffer) -> Result<Slot, Error> {
        let exported = dma_buf::exportable_semaphore(&self.device)?;
        Slot::new(self.config.terms(), surface, Route::Shared(buffer), Some(exported))
    }

    fn plan_dma_buf(
        &self,
        shapes: &[Shape<'_>],
        plane: &[PlaneFormat],
    ) -> Result<Result<(Plan, Slot), CopyReason>, Error> {
        if let Err(reason) = self.check_link() {
            return Ok(Err(reason));
        }
        // Copying for want of one line in the renderer would cost its users latency unnoticed.
        if let Some(name) = self.device.missing_extension {
            return Err(Error::MissingExtension(name));
        }
        let mut reason = CopyReason::NoSharedModifier;
        for &shape in shapes {
            let tilings = dma_buf::tilings(&self.device, shape, shape.format.modifiers_on(plane));
            let shown = first_shown(&tilings, |offered| self.try_out(shape, offered, &mut reason))?;
            if let Some((tiling, slot)) = shown {
                let Shape { format, extent, .. } = shape;
                return Ok(Ok((Plan { format, extent, tiling: Ok(tiling) }, slot)));
            }
        }
        Ok(Err(reason))
    }

    /// Whether it is worth trying to share memory between this GPU and this display.
    fn check_link(&self) -> Result<(), CopyReason> {
        let (gpu, display) = (&self.device.gpu, self.pipeline.display());
        if self.config.path == PathChoice::Copy {
            return Err(CopyReason::Asked);
        }
        display.info().device.ok_or(CopyReason::NoImport)?;
        gpu.check_export()?;
        (gpu.drives(display) != Some(false)).then_some(()).ok_or(CopyReason::OtherGpu)
    }

    /// Makes an image and gives it a test commit. A failure of the trial goes into `reason`.
    fn try_out(
        &self,
        shape: Shape<'_>,
        offered: &[Tiling],
        reason: &mut CopyReason,
    ) -> Result<Trial<(Tiling, Slot)>, Error> {
        use vline::Error::{BadBuffer, PlanesRejected};
        let mut fail = |error, trial| match error {
            Error::Vulkan { .. } | Error::Pipeline(BadBuffer(_) | PlanesRejected(_)) => {
                tracing::debug!(%error, ?offered, "a trial image failed");
                *reason = CopyReason::TrialFailed(error.to_string());
                Ok(trial)
            }
            error => Err(error),
        };
        let (surface, tiling) = match dma_buf::create(&self.device, shape, offered) {
            Ok(created) => created,
            Err(error) => return fail(error, Trial::NotMade),
        };
        let tested = dma_buf::import(self.pipeline.display(), &surface, shape, tiling)
            .and_then(|buffer| Ok(self.pipeline.test(&[Plane::new(&buffer)]).map(|()| buffer)?));
        match tested {
            Ok(buffer) => Ok(Trial::Shown((tiling, self.shared_slot(surface, buffer)?))),
            Err(error) => fail(error, Trial::Refused(tiling.modifier)),
        }
    }
}
