//! When a run pauses and when it ends.

use vline::{Error, Loss, Span, Unavailable};

/// How long a run lasts that was given no length.
pub const DEFAULT_LENGTH: Span = Span::from_secs(5);
/// How soon a paused run notices Ctrl-C.
pub const PAUSE_STEP: Span = Span::from_millis(200);

/// The loss that an error reports, if the display can come back from it.
pub fn passing_loss(error: Error) -> Result<Loss, Error> {
    match error {
        Error::Unavailable(Unavailable::Lost(loss)) if loss != Loss::Removed => Ok(loss),
        error => Err(error),
    }
}
