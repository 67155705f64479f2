//! The seam between a pipeline and a kind of display. Only a new kind of display needs this.
//!
//! A backend reports what happened and carries out commits. Every rule of pacing is above it.

pub(crate) mod kms;
pub(crate) mod model;
mod observer;

use std::any::Any;
use std::fmt::Debug;
use std::os::fd::BorrowedFd;

pub use vline_events::{Commit, CommitId, Fact, Feedback, Refusal};

use crate::kms::{ModeChoice, Object, PropertyValue};
pub use crate::plane::Layer;
use crate::{DisplayInfo, DmaBuf, Error, FlipKind, Fourcc, RefreshMode, Time};

/// A kind of display. Its methods are called from several threads.
///
/// Those about facts, and [`set_watching`](Self::set_watching), are called under the pipeline's
/// lock. They must not block, nor wait for a call that does.
pub trait Backend: Debug + Send + Sync {
    /// The display as it is now.
    fn info(&self) -> DisplayInfo;

    /// What is readable when there may be a new fact.
    fn fd(&self) -> Option<BorrowedFd<'_>> {
        None
    }

    /// When there will be a fact that [`fd`](Self::fd) does not announce.
    fn next_fact(&self) -> Time;

    /// The oldest fact that has not been reported.
    fn poll_fact(&self, now: Time) -> Option<Fact>;

    /// Stops or restarts refresh events and [`maintain`](Self::maintain), for a suspend.
    fn set_watching(&self, watching: bool, now: Time);

    /// Does periodic work that may block, on the service thread. Returns when there is more.
    fn maintain(&self, _now: Time) -> Time {
        Time::NEVER
    }

    /// Whether the display would take these layers. A display that is lost for now accepts any.
    fn test(&self, layers: &[Layer]) -> Result<(), Error>;

    /// Starts a flip to `layers`, or to black if there are none. A [`Fact::Flip`] follows.
    fn commit(&self, commit: Commit, layers: &[Layer], now: Time) -> Result<FlipKind, Refusal>;

    /// The program is about to present on this thread, by its own means. Feedback on what it
    /// commits next is to carry `commit`'s id.
    fn before_present(&self, _commit: Commit, _now: Time) {}

    /// The program has presented.
    fn after_present(&self, _commit: Commit, _now: Time) -> Result<(), Refusal> {
        Ok(())
    }

    /// A black linear buffer with [`Memory`], and its pitch.
    fn create_buffer(&self, size: (u32, u32), format: Fourcc) -> Result<(Allocation, u32), Error>;

    /// A buffer of memory that something else exported.
    fn import_buffer(&self, _image: &DmaBuf<'_>) -> Result<Allocation, Error> {
        Err(Error::Unsupported("dma-buf import"))
    }

    /// Whether the display has this mode, and would take it now.
    fn check_mode(&self, _mode: ModeChoice) -> Result<(), Error> {
        Err(Error::Unsupported("modes to choose from"))
    }

    /// Changes the mode. A [`Fact::Mode`] follows.
    fn set_mode(&self, mode: ModeChoice, _now: Time) -> Result<(), Error> {
        self.check_mode(mode)
    }

    /// Turns variable refresh on or off. A [`Fact::Mode`] follows.
    fn set_refresh_mode(&self, _mode: RefreshMode, _now: Time) -> Result<(), Error> {
        Err(Error::Unsupported("variable refresh"))
    }

    /// Sets an atomic property, tested with `layers` if there are any.
    fn set_property(
        &self,
        _: &[Layer],
        _: Object,
        _: &str,
        _: PropertyValue<'_>,
    ) -> Result<(), Error> {
        Err(Error::Unsupported("atomic properties"))
    }
}

/// What stands behind a [`Buffer`](crate::Buffer).
#[derive(Debug)]
pub struct Allocation {
    /// What the backend commits, which it gets back from [`Buffer::handle`](crate::Buffer::handle).
    pub handle: Box<dyn Any + Send + Sync>,
    /// The pixels, if the CPU can reach them.
    pub memory: Option<Box<dyn Memory>>,
}

/// Pixels that the CPU can reach.
pub trait Memory: Debug + Send {
    /// All rows.
    fn bytes(&mut self) -> &mut [u8];
}
