//! Result codes, and each thread's last message.

use std::any::Any;
use std::cell::RefCell;
use std::error::Error as StdError;
use std::ffi::c_char;
use std::fmt::{self, Display, Write};

use vline::{Error, InvalidArgument, Loss, Presented, Unavailable, kms};
use vline_result::*;

/// What became of a call. Negative values are errors, and later releases may add some.
/// cbindgen:rename-all=None
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum vline_result {
    VLINE_OK = 0,
    /// The timeout ended a wait.
    VLINE_TIMED_OUT = 1,
    /// There is nothing to give yet.
    VLINE_NOT_READY = 2,
    /// The frame will not be shown, since it is from before a suspend or a loss. Carry on.
    VLINE_DISCARDED = 3,
    /// A null pointer, a bad count or value, or a call that the pipeline's rules forbid.
    VLINE_ERROR_INVALID_ARGUMENT = -1,
    /// The pipeline is suspended.
    VLINE_ERROR_SUSPENDED = -2,
    /// The display is away for now. Call vline_pipeline_wait_until_available.
    VLINE_ERROR_DISPLAY_LOST = -3,
    /// The display's device or compositor is gone for good.
    VLINE_ERROR_DISPLAY_REMOVED = -4,
    /// The GPU did not finish a frame, or the Vulkan device is lost.
    VLINE_ERROR_GPU_HANG = -5,
    /// The frame is too old to have a record, or is not this pipeline's.
    VLINE_ERROR_UNKNOWN_FRAME = -6,
    /// Eight early tokens are outstanding.
    VLINE_ERROR_TOO_MANY_EARLY_TOKENS = -7,
    /// The buffer or image is queued, on screen or acquired.
    VLINE_ERROR_BUSY = -8,
    /// The display, the GPU or this release cannot do that.
    VLINE_ERROR_UNSUPPORTED = -9,
    /// There is no such device, monitor or compositor, or another program holds it.
    VLINE_ERROR_NO_DEVICE = -10,
    /// The device may not be opened.
    VLINE_ERROR_NO_PERMISSION = -11,
    /// The kernel, a driver, the compositor or a callback failed.
    VLINE_ERROR_SYSTEM = -12,
    /// Every thread of a simulator waits for something that cannot happen.
    VLINE_ERROR_DEADLOCK = -13,
    /// An adopted VkSwapchainKHR no longer fits its surface.
    VLINE_ERROR_OUT_OF_DATE = -14,
    /// A bug in vline. Destroy the handles that the call was given.
    VLINE_ERROR_INTERNAL = -15,
}

thread_local! {
    /// Ends in a NUL once a call has failed.
    static MESSAGE: RefCell<String> = const { RefCell::new(String::new()) };
}

/// The cause and remedy of this thread's last error. It is never NULL, and lasts until this
/// thread's next error.
#[unsafe(no_mangle)]
pub extern "C" fn vline_last_error() -> *const c_char {
    let message = MESSAGE.try_with(|message| {
        Some(message.borrow()).filter(|text| !text.is_empty()).map(|text| text.as_ptr().cast())
    });
    message.ok().flatten().unwrap_or(c"".as_ptr())
}

/// The library's version, such as "0.1.0".
#[unsafe(no_mangle)]
pub extern "C" fn vline_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// An error whose message has been stored.
#[derive(Debug)]
pub struct Failure(vline_result);

/// cbindgen:ignore
pub type Result<T = ()> = std::result::Result<T, Failure>;

impl Failure {
    #[cold]
    pub fn new(code: vline_result, message: impl Display) -> Self {
        // A thread that is exiting has nowhere to keep it.
        let _ = MESSAGE.try_with(|stored| {
            let mut stored = stored.borrow_mut();
            stored.clear();
            write!(stored, "{message}\0")
        });
        Self(code)
    }

    pub fn invalid(message: impl Display) -> Self {
        Self::new(VLINE_ERROR_INVALID_ARGUMENT, message)
    }

    pub(super) fn of_panic(panic: &(dyn Any + Send)) -> Self {
        let formatted = panic.downcast_ref::<String>().map(String::as_str);
        let text = formatted.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
        Self::new(VLINE_ERROR_INTERNAL, format_args!("vline has a bug ({text}); please report it"))
    }

    pub fn code(self) -> vline_result {
        self.0
    }
}

/// An error with its sources.
pub fn describe(error: &dyn StdError) -> impl Display {
    fmt::from_fn(move |f| {
        write!(f, "{error}")?;
        let mut sources = std::iter::successors(error.source(), |&source| source.source());
        sources.try_for_each(|source| write!(f, ": {source}"))
    })
}

impl From<()> for vline_result {
    fn from((): ()) -> Self {
        VLINE_OK
    }
}

impl From<Presented> for vline_result {
    fn from(presented: Presented) -> Self {
        match presented {
            Presented::Queued => VLINE_OK,
            Presented::Discarded => VLINE_DISCARDED,
        }
    }
}

impl vline_result {
    pub fn or_timed_out(happened: bool) -> Self {
        if happened { VLINE_OK } else { VLINE_TIMED_OUT }
    }
}

/// An error of ours, which has a code.
trait Coded: StdError {
    fn code(&self) -> vline_result;
}

impl<E: Coded> From<E> for Failure {
    fn from(error: E) -> Self {
        Self::new(error.code(), describe(&error))
    }
}

impl Coded for Error {
    fn code(&self) -> vline_result {
        match self {
            Self::InvalidArgument(_)
            | Self::ImpossibleTiming(_)
            | Self::PlaneCount { .. }
            | Self::BadBuffer(_)
            | Self::ForeignBuffer
            | Self::NotMapped
            | Self::NotAFence(_)
            | Self::ForeignThread
            | Self::FdInSimulator
            | Self::ThreadExiting => VLINE_ERROR_INVALID_ARGUMENT,
            Self::Unavailable(Unavailable::Suspended) => VLINE_ERROR_SUSPENDED,
            Self::Unavailable(Unavailable::Lost(Loss::Removed)) => VLINE_ERROR_DISPLAY_REMOVED,
            Self::Unavailable(Unavailable::Lost(_)) => VLINE_ERROR_DISPLAY_LOST,
            Self::GpuHang(_) => VLINE_ERROR_GPU_HANG,
            Self::UnknownFrame(_) => VLINE_ERROR_UNKNOWN_FRAME,
            Self::TooManyEarlyTokens => VLINE_ERROR_TOO_MANY_EARLY_TOKENS,
            Self::BufferInUse | Self::PixelsBorrowed => VLINE_ERROR_BUSY,
            Self::PlanesRejected(_) | Self::Unsupported(_) => VLINE_ERROR_UNSUPPORTED,
            Self::NoFreeDisplay(_) | Self::NothingToObserve(_) => VLINE_ERROR_NO_DEVICE,
            Self::Deadlock => VLINE_ERROR_DEADLOCK,
            Self::Kms(error) => error.code(),
            _ => VLINE_ERROR_SYSTEM,
        }
    }
}

impl Coded for InvalidArgument {
    fn code(&self) -> vline_result {
        VLINE_ERROR_INVALID_ARGUMENT
    }
}

impl Coded for kms::Error {
    fn code(&self) -> vline_result {
        match self {
            Self::Removed { .. } => VLINE_ERROR_DISPLAY_REMOVED,
            _ if self.may_pass() => VLINE_ERROR_NO_DEVICE,
            Self::NotADisplay { .. }
            | Self::UnknownConnector { .. }
            | Self::OutputInUse { .. }
            | Self::NoCrtc { .. }
            | Self::ScreenOff { .. } => VLINE_ERROR_NO_DEVICE,
            Self::NoPermission { .. } => VLINE_ERROR_NO_PERMISSION,
            Self::ImpossibleMode { .. } | Self::BadProperty { .. } | Self::BadBuffer { .. } => {
                VLINE_ERROR_INVALID_ARGUMENT
            }
            Self::NoSuchMode { .. } | Self::NoAtomic { .. } | Self::NoVariableRefresh { .. } => {
                VLINE_ERROR_UNSUPPORTED
            }
            _ => VLINE_ERROR_SYSTEM,
        }
    }
}

impl Coded for vline::log::Error {
    fn code(&self) -> vline_result {
        VLINE_ERROR_SYSTEM
    }
}

impl Coded for vline_input::Error {
    fn code(&self) -> vline_result {
        match self {
            Self::NoDevice { .. } | Self::NotAnInput { .. } => VLINE_ERROR_NO_DEVICE,
            Self::NoPermission { .. } => VLINE_ERROR_NO_PERMISSION,
            _ => VLINE_ERROR_SYSTEM,
        }
    }
}

impl Coded for vline_wayland::Error {
    fn code(&self) -> vline_result {
        match self {
            Self::NoCompositor | Self::NoLibrary => VLINE_ERROR_NO_DEVICE,
            Self::NotWayland | Self::Size(_) => VLINE_ERROR_INVALID_ARGUMENT,
            Self::Missing(_) | Self::UnknownClock => VLINE_ERROR_UNSUPPORTED,
            _ => VLINE_ERROR_SYSTEM,
        }
    }
}

impl Coded for vline_vulkan::Error {
    fn code(&self) -> vline_result {
        match self {
            Self::Pipeline(error) => error.code(),
            Self::NoGpu => VLINE_ERROR_NO_DEVICE,
            Self::OldVulkan
            | Self::UnsupportedFormat { .. }
            | Self::NoDmaBuf(_)
            | Self::NotWhenAdopted(_) => VLINE_ERROR_UNSUPPORTED,
            Self::MissingExtension(_)
            | Self::BadConfig { .. }
            | Self::UnknownQueueFamily(_)
            | Self::TooManyWaits(_)
            | Self::ForeignImage
            | Self::NoSuchImage(_) => VLINE_ERROR_INVALID_ARGUMENT,
            Self::ImageBusy(_) | Self::AllImagesBusy | Self::NoImageInTime => VLINE_ERROR_BUSY,
            Self::OutOfDate => VLINE_ERROR_OUT_OF_DATE,
            Self::GpuBusy | Self::DeviceLost(_) => VLINE_ERROR_GPU_HANG,
            _ => VLINE_ERROR_SYSTEM,
        }
    }
}
