//! Presenting frames and blanking the screen.

use arrayvec::ArrayVec;

use super::locked::Locked;
use super::queue::QueuedFrame;
use super::sleepers::Goal;
use super::{Frame, Pipeline};
use crate::buffer::Layout;
use crate::plane::{Layer, Layers};
use crate::{
    Buffer, Error, Loss, MAX_PLANES, Plane, PresentError, Presented, Rect, Span, Tearing, Time,
    Token, Unavailable,
};

/// All that a driver's verdict on some planes depends on.
pub(super) type Arrangement = ArrayVec<(Layout, Rect, Rect), MAX_PLANES>;

impl Locked<'_> {
    /// What would become of a present.
    pub fn admit(&self, token: Token, tearing: Tearing) -> Result<Presented, Error> {
        match self.engine.availability() {
            Err(lasting @ (Unavailable::Suspended | Unavailable::Lost(Loss::Removed))) => {
                Err(lasting.into())
            }
            // Every token from before a passing loss is discarded, so the loop need not stop here.
            _ => Ok(self.engine.check_present(token, tearing)?),
        }
    }
}

impl Pipeline {
    /// Queues a frame for its target, or for the first refresh after that which it can make.
    ///
    /// This waits neither for the GPU nor for the display, except that an early token waits for
    /// its origin. The buffers are kept until another frame replaces them on screen.
    #[doc(alias = "PresentX")]
    pub fn present(&self, frame: Frame, planes: &[Plane]) -> Result<Presented, PresentError> {
        self.present_with(frame, planes, Tearing::Never)
    }

    /// As [`present`](Self::present), for a frame that may tear.
    pub fn present_with(
        &self,
        frame: Frame,
        planes: &[Plane],
        tearing: Tearing,
    ) -> Result<Presented, PresentError> {
        match self.present_token(frame.token(), planes, tearing) {
            Ok(presented) => {
                frame.into_token();
                Ok(presented)
            }
            Err(error) => Err(PresentError { frame: Box::new(frame), error }),
        }
    }

    /// As [`present_with`](Self::present_with), after [`Frame::into_token`].
    pub fn present_token(
        &self,
        token: Token,
        planes: &[Plane],
        tearing: Tearing,
    ) -> Result<Presented, Error> {
        let _span = tracing::trace_span!("present", token = token.serial()).entered();
        let layers = self.tested_layers(planes);
        let mut locked = self.shared.lock();
        if locked.admit(token, tearing)? == Presented::Discarded {
            return Ok(Presented::Discarded);
        }
        let now = locked.now;
        let deadline = locked.engine.deadline(token).unwrap_or(now);
        let fences = planes.iter().filter_map(|plane| plane.fence.as_ref());
        let queued = QueuedFrame::new(token, layers?, fences, &self.shared, deadline, now)?;
        locked.engine_mut().present(token, tearing, now)?;
        locked.enqueue(queued);

        let interruptions = locked.engine.interruptions();
        if locked.engine.awaits_origin(token) {
            locked.wait_for(&Goal::OriginOf(token), Time::NEVER)?;
            locked.engine.availability_since(interruptions)?;
            if matches!(locked.engine.statistics(token), Ok(Some(ended)) if ended.shown().is_none())
            {
                return Ok(Presented::Discarded);
            }
        }
        locked.commit_frames();
        Ok(Presented::Queued)
    }

    /// Gives up a token from [`Frame::into_token`]. One that was presented is left alone.
    pub fn abandon(&self, token: Token) {
        self.shared.lock().engine_mut().abandon(token);
    }

    /// Gives up the queued frames, and returns once the screen is black and every buffer free.
    pub fn blank(&self) -> Result<(), Error> {
        let mut locked = self.shared.lock();
        locked.engine_mut().blank();
        locked.wait_until_black()
    }

    /// Waits until a buffer is neither queued nor on screen, and returns whether it is. The buffer
    /// on screen stays there until another is presented. [`Span::MAX`] waits for ever.
    pub fn wait_until_free(
        &self,
        buffer: &Buffer,
        timeout: impl Into<Span>,
    ) -> Result<bool, Error> {
        self.check_owner(buffer)?;
        let mut locked = self.shared.lock();
        let limit = locked.now + timeout.into();
        locked.wait_for(&Goal::Free(buffer.clone()), limit)?;
        match locked.engine.availability() {
            Err(Unavailable::Lost(loss)) if !buffer.is_free() => {
                Err(Unavailable::Lost(loss).into())
            }
            _ => Ok(buffer.is_free()),
        }
    }

    /// Asks the display whether it can show these planes, and shows nothing.
    pub fn test(&self, planes: &[Plane]) -> Result<(), Error> {
        self.tested_layers(planes).map(drop)
    }

    /// A frame is committed long after its present, too late to report bad planes. So each new
    /// arrangement is tested here.
    fn tested_layers(&self, planes: &[Plane]) -> Result<Layers, Error> {
        let layers = self.place(planes)?;
        let arrangement: Arrangement =
            layers.iter().map(|l| (l.buffer.layout(), l.source, l.destination)).collect();
        if *self.shared.tested.lock() != arrangement {
            self.display().backend.test(&layers)?;
            *self.shared.tested.lock() = arrangement;
        }
        Ok(layers)
    }

    /// Checks what can be checked without the driver, and fills in the default rectangles.
    pub(super) fn place(&self, planes: &[Plane]) -> Result<Layers, Error> {
        if self.shared.route == crate::Route::Observed {
            return Err(Error::Unsupported("planes, as the program presents by its own means"));
        }
        let most = self.shared.planes.min(MAX_PLANES);
        if !(1..=most).contains(&planes.len()) {
            return Err(Error::PlaneCount { given: planes.len(), most });
        }
        let screen = *self.shared.size.lock();
        let place = |(index, plane): (usize, &Plane)| {
            self.check_owner(&plane.buffer)?;
            let Plane { source, destination, .. } = *plane;
            let fill = (index == 0).then_some(screen);
            let (source, destination) = Rect::place(source, destination, plane.buffer.size(), fill)
                .map_err(|reason| Error::PlanesRejected(reason.to_string()))?;
            Ok(Layer { buffer: plane.buffer.clone(), source, destination })
        };
        planes.iter().enumerate().map(place).collect()
    }

    fn check_owner(&self, buffer: &Buffer) -> Result<(), Error> {
        (buffer.display() == self.display().id).then_some(()).ok_or(Error::ForeignBuffer)
    }
}
