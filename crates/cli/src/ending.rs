//! When a run pauses and when it ends.

use vline::{Error, Loss, Pipeline, Schedule, Span, Token, Unavailable, Wait};

/// How long a run lasts that was given no length.
pub const DEFAULT_LENGTH: Span = Span::from_secs(5);
/// How soon a paused run notices Ctrl-C.
pub const PAUSE_STEP: Span = Span::from_millis(200);
/// Longer than any frame takes from its present to the screen.
const LAST_FLIP_TIMEOUT: Span = Span::from_secs(8);

/// Returns once the last frame has ended, so that the log and the figures have it.
pub fn await_last_flip(pipeline: &Pipeline, last: Option<Token>) -> Result<(), Error> {
    let Some(token) = last else { return Ok(()) };
    pipeline.schedule_frame_event(Schedule::flip())?;
    let limit = pipeline.now() + LAST_FLIP_TIMEOUT;
    while pipeline.frame_statistics(token)?.is_none() && pipeline.now() < limit {
        // The timeout is for a frame that ends without a flip.
        if let Err(error) = pipeline.wait_frame_event(Wait::flip().timeout(PAUSE_STEP)) {
            passing_loss(error)?;
        }
    }
    Ok(())
}

/// The loss that an error reports, if the display can come back from it.
pub fn passing_loss(error: Error) -> Result<Loss, Error> {
    match error {
        Error::Unavailable(Unavailable::Lost(loss)) if loss != Loss::Removed => Ok(loss),
        error => Err(error),
    }
}
