//! Why a window or its display cannot be opened.

use std::io;

use raw_window_handle::HandleError;
use wayland_client::ConnectError;

/// Why a window or its display cannot be opened. Each message names the cause and the remedy.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No compositor answers.
    #[error(
        "no Wayland compositor is running; run this in a desktop session, or set WAYLAND_DISPLAY \
         and XDG_RUNTIME_DIR"
    )]
    NoCompositor,
    /// libwayland is not installed.
    #[error("libwayland-client.so.0 cannot be loaded; install it (Debian: libwayland-client0)")]
    NoLibrary,
    /// The window is of another window system.
    #[error("the window is not a Wayland surface; under X11 use vline::Display::observe_default")]
    NotWayland,
    /// The toolkit has no handle to give.
    #[error("the toolkit gives no handle for the window ({0}); create the window first")]
    NoHandle(#[from] HandleError),
    /// The compositor lacks a protocol.
    #[error("the compositor lacks {0}; use one that has it, or vline::Display::observe_default")]
    Missing(&'static str),
    /// The compositor's timestamps are on a clock that cannot be read.
    #[error("the compositor times frames by a clock that cannot be read; use another compositor")]
    UnknownClock,
    /// No window can have this size.
    #[error("the size is {}x{}; use 1 to {} pixels each way", .0.0, .0.1, crate::shm::LONGEST_SIDE)]
    Size((u32, u32)),
    /// The connection broke.
    #[error("the connection to the compositor failed ({0}); connect again")]
    Connection(String),
    /// A system call failed, most likely for want of fds or memory.
    #[error("cannot listen to the compositor: {0}")]
    Os(#[from] io::Error),
}

impl Error {
    pub(crate) fn connection(cause: impl ToString) -> Self {
        Self::Connection(cause.to_string())
    }
}

impl From<ConnectError> for Error {
    fn from(error: ConnectError) -> Self {
        match error {
            ConnectError::NoWaylandLib => Self::NoLibrary,
            ConnectError::NoCompositor | ConnectError::InvalidFd => Self::NoCompositor,
        }
    }
}

impl From<Error> for vline::Error {
    fn from(error: Error) -> Self {
        Self::Backend(Box::new(error))
    }
}
