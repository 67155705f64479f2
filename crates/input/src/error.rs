//! Why a device cannot be used.

use std::io;
use std::path::{Path, PathBuf};

use nix::errno::Errno;

/// A failure to find or open an input device.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message documents its variant")]
pub enum Error {
    #[error(
        "there is no input device at {path}: plug it in and check the path; a container needs \
         /dev/input passed in"
    )]
    NoDevice { path: PathBuf },
    #[error(
        "no permission to read {path}: join the group that owns it (usually `input`), or get its \
         fd from the seat manager"
    )]
    NoPermission { path: PathBuf },
    #[error("{path} is not an evdev device: choose a /dev/input/eventN")]
    NotAnInput { path: PathBuf },
    #[error("cannot use {path}: {cause}")]
    Os { path: PathBuf, cause: io::Error },
}

impl Error {
    /// For `map_err`.
    pub(crate) fn at<E: Into<io::Error>>(path: &Path) -> impl Fn(E) -> Self {
        move |cause| {
            let (path, cause) = (path.to_owned(), cause.into());
            match cause.raw_os_error().map(Errno::from_raw) {
                Some(Errno::ENOENT | Errno::ENOTDIR | Errno::ENODEV | Errno::ENXIO) => {
                    Self::NoDevice { path }
                }
                Some(Errno::EACCES | Errno::EPERM) => Self::NoPermission { path },
                Some(Errno::ENOTTY | Errno::EINVAL) => Self::NotAnInput { path },
                _ => Self::Os { path, cause },
            }
        }
    }
}
