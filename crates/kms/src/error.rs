//! What can go wrong, why, and what to do about it.

use std::io;
use std::path::PathBuf;

use nix::errno::Errno;

/// A failure to find, open or configure a display.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields are")]
pub enum Error {
    /// The device node does not exist.
    #[error(
        "there is no display device at {path}: check the path and that a graphics driver is \
         loaded; a container needs /dev/dri passed in"
    )]
    NoDevice { path: PathBuf },

    /// The file is not a DRM primary node with outputs.
    #[error(
        "{path} cannot drive a display: choose a /dev/dri/cardN that has connectors (NVIDIA's \
         have none without nvidia-drm.modeset=1)"
    )]
    NotADisplay { path: PathBuf },

    /// The device node may not be opened.
    #[error(
        "no permission to open {path}: log in on a local console, or join the group that owns it \
         (usually `video`)"
    )]
    NoPermission { path: PathBuf },

    /// Someone else is DRM master.
    #[error(
        "a compositor or another program holds the display of {path}: switch to a text console \
         (Ctrl+Alt+F3) and start from there, stop that program, or get a DRM lease from it"
    )]
    DisplayHeld { path: PathBuf },

    /// The program's virtual terminal or session is not the one in front.
    #[error("{path} is not this program's while another console is in front: switch back to it")]
    SessionInactive { path: PathBuf },

    /// The seat manager cannot be reached, or has refused.
    #[error(
        "cannot {operation} ({cause}): start from a local console with no compositor on it, with \
         logind running, or seatd and membership of its group"
    )]
    Seat { operation: &'static str, cause: io::Error },

    /// Nothing is plugged into the connector, or into any connector if none was named.
    #[error(
        "no monitor is connected to {} of {path}: plug one in and switch it on",
        connector.as_deref().unwrap_or("any connector")
    )]
    NoMonitor { path: PathBuf, connector: Option<String> },

    /// The device has no connector of that name.
    #[error("{path} has no connector {name:?}: choose one of {}", known.join(", "))]
    UnknownConnector { path: PathBuf, name: String, known: Vec<String> },

    /// The monitor lists no such mode.
    #[error(
        "{connector} of {path} lists no mode of {wanted}: use a custom mode, or one of {}",
        known.join(", ")
    )]
    NoSuchMode { path: PathBuf, connector: String, wanted: String, known: Vec<String> },

    /// No video timing has this size and rate.
    #[error(
        "no mode can be {width}x{height} at {hertz} Hz: use 1 to 16384 pixels each way and 1 to \
         1000 Hz"
    )]
    ImpossibleMode { width: u32, height: u32, hertz: f64 },

    /// The driver has only the legacy modesetting interface.
    #[error(
        "the {driver} driver of {path} has no atomic modesetting: use another card, or turn it on \
         if the driver has a switch (nouveau.atomic=1, amdgpu.dc=1)"
    )]
    NoAtomic { path: PathBuf, driver: String },

    /// The connector already has an [`Output`](crate::Output).
    #[error("{connector} of {path} is already in use: drop its output or choose another connector")]
    OutputInUse { path: PathBuf, connector: String },

    /// Every CRTC or primary plane that could feed the connector is taken.
    #[error("{path} has no CRTC and plane left for {connector}: close one of its other outputs")]
    NoCrtc { path: PathBuf, connector: String },

    /// Nothing is being shown on the connector, so it has no vblanks to observe.
    #[error("{connector} of {path} is switched off: wake the screen or choose another connector")]
    ScreenOff { path: PathBuf, connector: String },

    /// The monitor or the driver has no variable refresh.
    #[error(
        "{connector} of {path} has no variable refresh: turn on Adaptive-Sync in the monitor's \
         menu, or keep a fixed rate"
    )]
    NoVariableRefresh { path: PathBuf, connector: String },

    /// A property cannot be set as asked.
    #[error("cannot set the property {name:?} on {path}: {reason}")]
    BadProperty { path: PathBuf, name: String, reason: String },

    /// A buffer cannot be created or imported as described.
    #[error("{path} cannot use the buffer: {reason}")]
    BadBuffer { path: PathBuf, reason: String },

    /// The device was unplugged or its driver unbound, or its lease has been revoked.
    #[error("{path} has been removed or its lease revoked: open it again once it is back")]
    Removed { path: PathBuf },

    /// A commit that configures the output failed.
    #[error("cannot {operation} on {path}: {cause}")]
    Commit { path: PathBuf, operation: String, cause: CommitError },

    /// Any other failed system call.
    #[error("cannot {operation} on {path}")]
    Io { path: PathBuf, operation: &'static str, source: io::Error },
}

impl Error {
    /// Whether the same call may succeed later, once a card or monitor is there or has been freed.
    pub fn may_pass(&self) -> bool {
        matches!(
            self,
            Self::NoDevice { .. }
                | Self::NoMonitor { .. }
                | Self::DisplayHeld { .. }
                | Self::SessionInactive { .. }
                | Self::Removed { .. }
        )
    }
}

/// A failure on an open output, by what the caller should do next. Making one does not allocate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum CommitError {
    /// An earlier commit is still under way.
    #[error("the display is busy with an earlier commit; try again")]
    Busy,
    /// Another virtual terminal is in front, or someone else is DRM master.
    #[error("another program has taken the display; reacquire it once it is free")]
    AccessLost,
    /// The CRTC is not running.
    #[error("the output is switched off; reacquire it to switch it on")]
    OutputOff,
    /// The device is gone for good, or the lease has been revoked.
    #[error("the device has been removed; open it again once it is back")]
    Removed,
    /// The planes make no sense on any driver. The kernel was not asked.
    #[error("{0}")]
    Invalid(&'static str),
    /// The driver refused this configuration.
    #[error(
        "the driver refused it ({0}); try a listed mode and format, fewer planes or no scaling"
    )]
    Rejected(Errno),
}

impl From<Errno> for CommitError {
    fn from(errno: Errno) -> Self {
        match errno {
            Errno::EBUSY | Errno::EAGAIN => Self::Busy,
            Errno::EACCES => Self::AccessLost,
            Errno::ENODEV => Self::Removed,
            other => Self::Rejected(other),
        }
    }
}

/// The error number of a failed drm-ffi call.
pub(crate) fn errno_of(error: &io::Error) -> Errno {
    error.raw_os_error().map_or(Errno::EIO, Errno::from_raw)
}
