//! Suspending, losing the display, and changing its mode.

use super::Pipeline;
use super::sleepers::Goal;
use crate::kms::{ModeChoice, Object, PropertyValue};
use crate::{Error, Loss, Plane, RefreshMode, Span, Time, Unavailable};

impl Pipeline {
    /// Gives up the frames in flight, blanks the screen, and stops. Every wait and present, under
    /// way or new, then fails with [`Unavailable::Suspended`].
    #[doc(alias = "SuspendX")]
    pub fn suspend(&self) -> Result<(), Error> {
        let mut locked = self.shared.lock();
        locked.engine_mut().suspend();
        locked.wait_until_black()
    }

    /// Starts again, as configured before. The next interval and schedule calls apply at once.
    #[doc(alias = "ResumeX")]
    pub fn resume(&self) {
        let mut locked = self.shared.lock();
        let now = locked.now;
        locked.engine_mut().resume(now);
    }

    /// Whether frames can be shown, or else why not.
    pub fn availability(&self) -> Result<(), Unavailable> {
        self.shared.lock().engine.availability()
    }

    /// How many times the pipeline has been suspended or has lost its display.
    pub fn interruptions(&self) -> u64 {
        self.shared.lock().engine.interruptions()
    }

    /// Waits until the display is back and the pipeline resumed, and returns whether they are.
    /// [`Span::MAX`] waits for ever. A removed device is an error, as it will not be back.
    ///
    /// Another monitor may have brought another mode: check the size in [`Display::info`].
    ///
    /// [`Display::info`]: crate::Display::info
    pub fn wait_until_available(&self, timeout: impl Into<Span>) -> Result<bool, Error> {
        let mut locked = self.shared.lock();
        let limit = locked.now + timeout.into();
        locked.wait_for(&Goal::Available, limit)?;
        match locked.engine.availability() {
            Err(removed @ Unavailable::Lost(Loss::Removed)) => Err(removed.into()),
            availability => Ok(availability.is_ok()),
        }
    }

    /// Sets how long a fence may stay unsignalled before it counts as a GPU hang: 2 s by default.
    pub fn set_hang_timeout(&self, timeout: impl Into<Span>) -> Result<(), Error> {
        Ok(self.shared.lock().engine_mut().set_hang_timeout(timeout.into())?)
    }

    /// Blanks the screen and changes the mode. The interval is fitted to it again. If the size
    /// changes, make new buffers. A mode that the driver refuses disturbs no frame.
    pub fn set_mode(&self, mode: ModeChoice) -> Result<(), Error> {
        self.availability()?;
        self.display().backend.check_mode(mode)?;
        self.blank()?;
        self.display().backend.set_mode(mode, self.now())?;
        self.settle()
    }

    /// Turns variable refresh on or off. While it is on, the interval is the spacing of frames,
    /// and a late frame is shown as soon as it is ready.
    pub fn set_refresh_mode(&self, mode: RefreshMode) -> Result<(), Error> {
        if mode == self.refresh_mode() {
            return Ok(());
        }
        if self.display().info().capabilities.longest_refresh.is_none() {
            return Err(Error::Unsupported("variable refresh"));
        }
        self.display().backend.set_refresh_mode(mode, self.now())?;
        self.settle()
    }

    /// Whether refresh is fixed or variable.
    pub fn refresh_mode(&self) -> RefreshMode {
        self.shared.lock().engine.refresh_mode()
    }

    /// Sets an atomic property, such as `rotation`, `GAMMA_LUT`, `Broadcast RGB` or
    /// `HDR_OUTPUT_METADATA`, from the next frame on.
    ///
    /// The driver tests it with `planes`, or with what is on screen if there are none.
    pub fn set_property(
        &self,
        object: Object,
        name: &str,
        value: PropertyValue<'_>,
        planes: &[Plane],
    ) -> Result<(), Error> {
        let layers = if planes.is_empty() { Default::default() } else { self.place(planes)? };
        self.display().backend.set_property(&layers, object, name, value)?;
        self.shared.tested.lock().clear();
        self.settle()
    }

    fn settle(&self) -> Result<(), Error> {
        self.shared.lock().wait_for(&Goal::Settled, Time::NEVER).map(drop)
    }
}
