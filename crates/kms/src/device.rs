//! An open DRM primary node, and the mastership of it.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use drm::control::Device as _;
use drm::{Device as _, DriverCapability};
use drm_ffi::auth::{acquire_master, release_master};
use nix::errno::Errno;
use parking_lot::Mutex;

use crate::error::errno_of;
use crate::events::Router;
use crate::opener::{Ioctl, Opener};
use crate::{CommitError, Error};

const DRM_MAJOR: u32 = 226;

/// A graphics card's display controller. Clones share one open file.
///
/// A device alone does not hold the display. It becomes DRM master for as long as it has an
/// [`Output`](crate::Output), except while another virtual terminal is in front.
#[derive(Clone, Debug)]
pub struct Device(pub(crate) Arc<Shared>);

#[derive(Debug)]
pub(crate) struct Shared {
    pub node: Node,
    path: PathBuf,
    driver: String,
    number: u64,
    pub origin: Origin,
    pub claims: Mutex<Claims>,
    pub router: Mutex<Router>,
    /// GEM handles that dumb buffers own. The lock also keeps imports apart.
    pub dumb_handles: Mutex<HashSet<u32>>,
    /// Empty if someone else opened the file.
    opener: OnceLock<Opener>,
    #[cfg(feature = "seat")]
    seat_file: OnceLock<crate::SeatFile>,
}

/// The file, for the `drm` crate's methods.
#[derive(Debug)]
pub(crate) struct Node(pub File);

impl AsFd for Node {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

impl drm::Device for Node {}
impl drm::control::Device for Node {}

/// Where the file came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    OpenedWhileFree,
    OpenedWhileHeld,
    Adopted,
    /// Mastership is the seat manager's to give.
    #[cfg(feature = "seat")]
    Seat,
}

/// What the file may do now.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    Master,
    Denied,
    /// The device has been removed, or the lease revoked.
    Gone,
}

/// What the device's outputs hold between them.
#[derive(Debug, Default)]
pub(crate) struct Claims {
    /// Connectors, CRTCs and planes.
    pub objects: HashSet<u32>,
    /// Mastership that came with an adopted file is the caller's, and is never dropped.
    took_master: bool,
}

impl Device {
    /// Opens a node such as `/dev/dri/card0`.
    ///
    /// This works while a compositor holds the display, but without privilege such a device can
    /// never take the display over: open it again once the compositor has gone.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref().to_owned();
        let (file, opener) =
            Opener::open(path.clone()).map_err(|source| open_error(path.clone(), source))?;
        let number = drm_number(&file, &path)?;
        // The first to open a node becomes its master, which would keep a compositor from starting.
        let origin = match opener.call(release_master) {
            Ok(()) => Origin::OpenedWhileFree,
            Err(_) => Origin::OpenedWhileHeld,
        };
        let device = Self::from_display(Node(file), path, number, origin)?;
        device.0.opener.get_or_init(|| opener);
        Ok(device)
    }

    /// Takes over a file from logind, libseat, a DRM lease or the caller's own `open`.
    ///
    /// Its status flags stay as they are. Nothing else may read events from the file, or hold GEM
    /// handles in it for buffers that are imported here. VT switches are for whoever opened it to handle.
    pub fn adopt(fd: OwnedFd) -> Result<Self, Error> {
        Self::from_fd(fd, Origin::Adopted)
    }

    #[cfg(feature = "seat")]
    pub(crate) fn from_seat(file: crate::SeatFile) -> Result<Self, Error> {
        let failed = |cause| Error::Seat { operation: "keep a device", cause };
        let device =
            Self::from_fd(file.as_fd().try_clone_to_owned().map_err(failed)?, Origin::Seat)?;
        device.0.seat_file.get_or_init(|| file);
        Ok(device)
    }

    fn from_fd(fd: OwnedFd, origin: Origin) -> Result<Self, Error> {
        let link = PathBuf::from(format!("/proc/self/fd/{}", fd.as_raw_fd()));
        let path = fs::read_link(&link).unwrap_or(link);
        let file = File::from(fd);
        let number = drm_number(&file, &path)?;
        Self::from_display(Node(file), path, number, origin)
    }

    fn from_display(node: Node, path: PathBuf, number: u64, origin: Origin) -> Result<Self, Error> {
        let has_outputs = node.resource_handles().is_ok_and(|all| !all.crtcs().is_empty());
        match node.get_driver() {
            Ok(driver) if has_outputs => {
                let driver = driver.name().to_string_lossy().into_owned();
                Ok(Self::from_parts(node, path, driver, number, origin))
            }
            Err(error) if errno_of(&error) == Errno::ENODEV => Err(Error::Removed { path }),
            _ => Err(Error::NotADisplay { path }),
        }
    }

    pub(crate) fn from_parts(
        node: Node,
        path: PathBuf,
        driver: String,
        number: u64,
        origin: Origin,
    ) -> Self {
        let (claims, router, dumb_handles, opener) = Default::default();
        Self(Arc::new(Shared {
            node,
            path,
            driver,
            number,
            origin,
            claims,
            router,
            dumb_handles,
            opener,
            #[cfg(feature = "seat")]
            seat_file: Default::default(),
        }))
    }

    /// The node's path.
    pub fn path(&self) -> &Path {
        &self.0.path
    }

    /// The kernel driver's name, such as `amdgpu` or `vkms`.
    pub fn driver(&self) -> &str {
        &self.0.driver
    }

    /// Whether it only wraps the picture that the firmware set up. NVIDIA's driver can leave such a
    /// card behind, with a monitor that seems to be there and shows nothing.
    pub fn is_firmware_framebuffer(&self) -> bool {
        ["simpledrm", "efidrm", "vesadrm", "ofdrm"].contains(&self.driver())
    }

    /// The node's major and minor numbers, as `VK_EXT_physical_device_drm` reports them.
    pub fn number(&self) -> (u32, u32) {
        (libc::major(self.0.number), libc::minor(self.0.number))
    }

    /// Gives the display up, as before a VT switch. Commits then fail with
    /// [`AccessLost`](crate::CommitError::AccessLost) until
    /// [`Output::reacquire`](crate::Output::reacquire).
    pub fn release_master(&self) -> Result<(), Error> {
        let mut claims = self.0.claims.lock();
        if self.is_master() {
            self.as_opener(release_master).map_err(self.failed("give up the display"))?;
            claims.took_master = true;
        }
        Ok(())
    }

    fn as_opener(&self, ioctl: Ioctl) -> io::Result<()> {
        self.0.opener.get().map_or_else(|| ioctl(self.as_fd()), |opener| opener.call(ioctl))
    }

    fn is_master(&self) -> bool {
        self.access() == Access::Master
    }

    pub(crate) fn access(&self) -> Access {
        // Only a master may ask about its lease, and a revoked lease has no objects.
        let has_crtcs = || {
            let resources = drm_ffi::mode::get_resources(self.as_fd(), None, None, None, None);
            resources.is_ok_and(|resources| resources.count_crtcs > 0)
        };
        match drm_ffi::mode::get_lease(self.as_fd(), None) {
            Ok(lease) if lease.count_objects > 0 => Access::Master,
            Err(_) if has_crtcs() => Access::Denied,
            _ => Access::Gone,
        }
    }

    /// Whether VT switches are ours to handle.
    pub(crate) fn follows_console(&self) -> bool {
        matches!(self.0.origin, Origin::OpenedWhileFree | Origin::OpenedWhileHeld)
    }

    /// Becomes master unless someone else is.
    pub(crate) fn take_master(&self, claims: &mut Claims) -> Result<(), Error> {
        match self.access() {
            Access::Master => return Ok(()),
            Access::Gone => return Err(Error::Removed { path: self.path().into() }),
            #[cfg(feature = "seat")]
            Access::Denied if self.0.origin == Origin::Seat => {
                return Err(Error::DisplayHeld { path: self.path().into() });
            }
            Access::Denied => {}
        }
        self.as_opener(acquire_master).map_err(|error| match errno_of(&error) {
            Errno::ENODEV => Error::Removed { path: self.path().into() },
            _ => Error::DisplayHeld { path: self.path().into() },
        })?;
        claims.took_master = true;
        Ok(())
    }

    /// Becomes master again, unless that is for a seat manager or a lessor to arrange.
    pub(crate) fn retake_master(&self) -> Result<(), CommitError> {
        let claims = self.0.claims.lock();
        if claims.took_master {
            let _ = self.as_opener(acquire_master);
        }
        match self.access() {
            Access::Master => Ok(()),
            Access::Denied => Err(CommitError::AccessLost),
            Access::Gone => Err(CommitError::Removed),
        }
    }

    /// Undoes `take_master` once no output is left.
    pub(crate) fn drop_idle_master(&self, claims: &mut Claims) {
        if claims.objects.is_empty() && std::mem::take(&mut claims.took_master) {
            // This fails only if mastership is gone already.
            let _ = self.as_opener(release_master);
        }
    }

    pub(crate) fn capability(&self, capability: DriverCapability) -> u64 {
        // A kernel refuses to answer for capabilities that are newer than itself.
        self.0.node.get_driver_capability(capability).unwrap_or(0)
    }

    pub(crate) fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// For `map_err`: names the device and the operation in a system call's error.
    pub(crate) fn failed<E: Into<io::Error>>(
        &self,
        operation: &'static str,
    ) -> impl Fn(E) -> Error {
        move |source| {
            let (path, source) = (self.path().to_owned(), source.into());
            match errno_of(&source) {
                Errno::ENODEV => Error::Removed { path },
                _ => Error::Io { path, operation, source },
            }
        }
    }
}

impl AsFd for Device {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.node.as_fd()
    }
}

pub(crate) fn open_error(path: PathBuf, source: io::Error) -> Error {
    match errno_of(&source) {
        Errno::ENOENT | Errno::ENOTDIR | Errno::ENODEV | Errno::ENXIO => Error::NoDevice { path },
        Errno::EACCES | Errno::EPERM => Error::NoPermission { path },
        Errno::EISDIR | Errno::EROFS | Errno::ETXTBSY => Error::NotADisplay { path },
        _ => Error::Io { path, operation: "open the device", source },
    }
}

/// The file's device number, if it is one that DRM ioctls may be sent to.
fn drm_number(file: &File, path: &Path) -> Result<u64, Error> {
    file.metadata()
        .ok()
        .filter(|node| node.file_type().is_char_device() && libc::major(node.rdev()) == DRM_MAJOR)
        .map(|node| node.rdev())
        .ok_or_else(|| Error::NotADisplay { path: path.into() })
}
