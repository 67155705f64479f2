//! What can go wrong. A call that fails has changed nothing.

use std::io;

use vline_events::{GpuHang, InvalidArgument, MAX_EARLY_TOKENS, Unavailable, UnknownFrame};

use crate::{Frame, Timing, kms};

/// Why a call failed. Each message names the cause and the remedy.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The call breaks a rule of the pipeline.
    #[error(transparent)]
    InvalidArgument(#[from] InvalidArgument),
    /// The pipeline is suspended, or has lost its display.
    #[error(transparent)]
    Unavailable(#[from] Unavailable),
    /// The GPU did not finish a presented frame.
    #[error(transparent)]
    GpuHang(#[from] GpuHang),
    /// The token has no record.
    #[error(transparent)]
    UnknownFrame(#[from] UnknownFrame),
    /// A KMS device could not be found, opened or configured.
    #[error(transparent)]
    Kms(#[from] kms::Error),
    /// No card has an output that can be taken. Each card's reason is listed.
    #[error("no display is free: {}", .0.iter().map(|e| e.to_string()).collect::<Vec<_>>().join("; "))]
    NoFreeDisplay(Vec<kms::Error>),
    /// No output has refreshes to follow.
    #[error("no display can be observed: {0}")]
    NothingToObserve(String),
    /// A display states a timing that none can have.
    #[error(
        "no display has {0:?}; use 1 to 10,000 Hz, and 1 or more visible lines within the total"
    )]
    ImpossibleTiming(Timing),
    /// Too many early tokens wait for their origins.
    #[error("{MAX_EARLY_TOKENS} early tokens are outstanding; present or drop one first")]
    TooManyEarlyTokens,
    /// A present has no planes, or more than the display has.
    #[error("{given} planes were given; use 1 to {most}, or blank the screen")]
    PlaneCount {
        /// How many were given.
        given: usize,
        /// How many the display has.
        most: usize,
    },
    /// The display cannot show these planes.
    #[error("the display cannot show these planes: {0}")]
    PlanesRejected(String),
    /// The driver would not show black, so a buffer is still on screen.
    #[error("the driver refused to blank the screen; try again, or drop the pipeline")]
    BlankRefused,
    /// The display cannot make or import this buffer.
    #[error("the display cannot use this buffer: {0}")]
    BadBuffer(String),
    /// A buffer was made by another display.
    #[error("the buffer belongs to another display; create or import it with this one")]
    ForeignBuffer,
    /// A buffer's pixels were asked for while it is queued or on screen.
    #[error(
        "the buffer is queued or on screen; cycle period + 1 buffers, or wait until it is free"
    )]
    BufferInUse,
    /// A buffer was presented, or its pixels asked for, while they are borrowed.
    #[error("the buffer's pixels are borrowed; drop that guard first")]
    PixelsBorrowed,
    /// An imported buffer's pixels were asked for.
    #[error("an imported buffer has no pixels to borrow; write it by the API that exported it")]
    NotMapped,
    /// An fd that was given as a fence is none.
    #[error("the fd is not a sync file ({0}); export the fence as a sync fd")]
    NotAFence(io::Error),
    /// This display lacks a feature.
    #[error("this display has no {0}; check its capabilities first")]
    Unsupported(&'static str),
    /// Every thread of a simulator waits for something that cannot happen.
    #[error("deadlock: every thread has waited for 60 simulated seconds with no timeout")]
    Deadlock,
    /// A thread that a simulator does not know waited in it.
    #[error("this thread is not in the simulator; start it with Simulator::spawn")]
    ForeignThread,
    /// A wait in a simulator was given an fd.
    #[error("the simulator cannot wait for an fd in counted time; use an Event or Simulator::gpu")]
    FdInSimulator,
    /// A wait was made from a thread-local value's destructor.
    #[error("a thread that is exiting cannot wait; make the call before the thread ends")]
    ThreadExiting,
    /// A backend outside this crate failed.
    #[error(transparent)]
    Backend(Box<dyn std::error::Error + Send + Sync>),
    /// A system call failed, most likely for want of fds or memory.
    #[error("cannot {operation}: {cause}")]
    Os {
        /// What was being done.
        operation: &'static str,
        /// The system's answer.
        cause: io::Error,
    },
}

impl Error {
    pub(crate) fn os<E: Into<io::Error>>(operation: &'static str) -> impl FnOnce(E) -> Self {
        move |cause| Self::Os { operation, cause: cause.into() }
    }
}

/// A present that failed, with its frame, which can be presented again.
#[derive(Debug, thiserror::Error)]
#[error("{error}")]
pub struct PresentError<E = Error> {
    /// The frame.
    pub frame: Box<Frame>,
    /// Why it failed.
    pub error: E,
}

impl From<PresentError> for Error {
    fn from(failure: PresentError) -> Self {
        failure.error
    }
}
