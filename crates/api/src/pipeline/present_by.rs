//! Presenting by the program's own means, in a window or on an observed output.

use vline_events::{Commit, CommitId, Refusal, Turn};

use super::queue::QueuedFrame;
use super::shared::Shared;
use super::sleepers::Goal;
use super::{Frame, Pipeline};
use crate::{Error, Fence, FlipKind, Presented, Route, Tearing, Time, Token};

impl Pipeline {
    /// Calls `present` on this thread, at the right moment for the frame's target. It is to show
    /// one frame by the program's own means: `vkQueuePresentKHR`, `wl_surface.commit` or
    /// `glXSwapBuffers`. This is for windows and observed outputs.
    ///
    /// An early frame is held here until half a refresh before its deadline. The `fence`, which
    /// tells the pipeline when the GPU's work ended, is not waited for. No lock is held during
    /// `present`. If it fails or panics, the frame is given up and the pipeline goes on.
    ///
    /// `present` is called even for a frame that is [discarded](Presented::Discarded), so that a
    /// swapchain gets its image back. It is not called if the pipeline returns an error of its own.
    pub fn present_by<E: From<Error>>(
        &self,
        frame: Frame,
        fence: Option<Fence>,
        present: impl FnOnce() -> Result<(), E>,
    ) -> Result<Presented, E> {
        self.present_token_by(frame.token(), fence, Tearing::Never, present)
    }

    /// As [`present_by`](Self::present_by), after [`Frame::into_token`]. Whether a frame can tear is
    /// up to the program's own means, so all that [`Tearing::Immediate`] does is to not hold it.
    pub fn present_token_by<E: From<Error>>(
        &self,
        token: Token,
        fence: Option<Fence>,
        tearing: Tearing,
        present: impl FnOnce() -> Result<(), E>,
    ) -> Result<Presented, E> {
        let Some(commit) = self.wait_for_turn(token, fence.as_ref(), tearing)? else {
            return present().map(|()| Presented::Discarded);
        };
        let mut hand_over =
            HandOver { shared: &self.shared, id: commit.id, result: Err(Refusal::Rejected) };
        self.display().backend.before_present(commit, self.now());
        present()?;
        hand_over.result = self.display().backend.after_present(commit, self.now());
        Ok(if hand_over.result.is_ok() { Presented::Queued } else { Presented::Discarded })
    }

    /// The frame's commit, once that is due, or none if the frame has been given up.
    fn wait_for_turn(
        &self,
        token: Token,
        fence: Option<&Fence>,
        tearing: Tearing,
    ) -> Result<Option<Commit>, Error> {
        if self.shared.route == Route::Direct {
            return Err(Error::Unsupported("other means of presenting than its own buffers"));
        }
        let mut locked = self.shared.lock();
        if locked.admit(token, tearing)? == Presented::Discarded {
            return Ok(None);
        }
        let now = locked.now;
        let deadline = locked.engine.deadline(token).unwrap_or(now);
        let queued =
            QueuedFrame::new(token, Default::default(), fence, &self.shared, deadline, now)?;
        locked.engine_mut().present_by(token, tearing, now)?;
        locked.enqueue(queued);
        while locked.engine.turn(token) != Turn::Never {
            let now = locked.now;
            if let Some(commit) = locked.engine_mut().take_turn(token, now) {
                return Ok(Some(commit));
            }
            if let Err(error) = locked.wait_for(&Goal::TurnOf(token), Time::NEVER) {
                locked.engine_mut().withdraw(token);
                return Err(error);
            }
        }
        Ok(None)
    }
}

/// Tells the engine how a hand-over ended, even if that is by a panic.
struct HandOver<'a> {
    shared: &'a Shared,
    id: CommitId,
    result: Result<(), Refusal>,
}

impl Drop for HandOver<'_> {
    fn drop(&mut self) {
        let mut locked = self.shared.lock();
        let (result, now) = (self.result.map(|()| FlipKind::Synchronized), locked.now);
        locked.engine_mut().handle_commit(self.id, result, now);
    }
}
