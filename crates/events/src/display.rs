//! What passes between the engine and a display: facts one way, commits the other.

use crate::{Span, Time, Token};

/// The timing of a display mode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Timing {
    /// The length of one refresh, as the mode states it.
    pub refresh: Span,
    /// Scanlines in one refresh, blanking included.
    pub total_lines: u32,
    /// Scanlines that show the picture.
    pub visible_lines: u32,
}

impl Timing {
    /// Whether a display can have it: 1 to 10,000 Hz, and a picture within the scan.
    pub fn is_possible(&self) -> bool {
        (Span::from_hz(10_000.0)..=Span::from_hz(1.0)).contains(&self.refresh)
            && (1..=self.total_lines).contains(&self.visible_lines)
    }

    /// The time that one scanline takes.
    pub fn line(&self) -> Span {
        self.refresh / i64::from(self.total_lines.max(1))
    }

    /// The time between the last visible line and the next refresh's first.
    pub fn blanking(&self) -> Span {
        self.refresh.scaled(1.0 - self.visible_share())
    }

    pub(crate) fn visible_share(&self) -> f64 {
        (f64::from(self.visible_lines) / f64::from(self.total_lines)).min(1.0)
    }
}

/// What a display can do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Capabilities {
    /// It reports every refresh. Without that the clock is found from flips.
    pub vblank_events: bool,
    /// It can flip in the middle of a scan.
    pub tearing: bool,
    /// The longest refresh that it can stretch to, if it has variable refresh.
    pub longest_refresh: Option<Span>,
    /// How long before blanking a commit is assumed to be needed, until flips show better.
    pub commit_margin: Span,
    /// How frames reach it.
    pub route: Route,
}

/// How frames reach a display, which decides what can be known of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    /// The pipeline commits buffers to the driver, which reports each flip.
    Direct,
    /// Through a compositor, which has a deadline of its own and reports what it showed.
    Composited,
    /// By the program's own means. Only refreshes are reported.
    Observed,
}

/// What a compositor says of a commit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feedback {
    /// It reached the screen.
    Shown {
        /// When.
        at: Time,
        /// The length of that screen's refresh, if the compositor states it.
        refresh: Option<Span>,
    },
    /// It never will.
    Discarded,
    /// The compositor has drawn the window since, so it is a good time for another.
    Drawn,
    /// The compositor has finished with its buffer.
    Released,
}

impl Capabilities {
    /// The commit margin to assume of a kernel driver.
    pub const KERNEL_COMMIT_MARGIN: Span = Span::from_micros(500);
}

/// Whether the display keeps its own rate or waits for frames.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum RefreshMode {
    /// Refreshes come at the mode's rate.
    #[default]
    Fixed,
    /// Each refresh waits for a frame, within the display's range.
    Variable,
}

/// Whether a frame may appear in the middle of a scan.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tearing {
    /// It waits for a refresh.
    #[default]
    Never,
    /// If late, it tears in unless the scan has passed this per cent of the screen. 0 never tears.
    Threshold(u8),
    /// It flips as soon as it is ready, even before its target.
    Immediate,
}

/// How a commit reaches the screen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FlipKind {
    /// Between two scans.
    Synchronized,
    /// At once.
    Torn,
}

/// Ties a flip event to its commit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CommitId(pub u64);

/// An order to change what is on screen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Commit {
    /// To be given back with the flip.
    pub id: CommitId,
    /// The frame to show, or none for black.
    pub frame: Option<Token>,
    /// How to show it.
    pub kind: FlipKind,
}

/// Why a display did not take a commit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// Not now. It will be tried again.
    Busy,
    /// Not these planes.
    Rejected,
    /// The display is gone.
    Lost(Loss),
}

/// Why a display cannot show frames.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Loss {
    /// Another program has it, after a VT switch for instance.
    #[error("another program has the display; wait until it is back")]
    SwitchedAway,
    /// The monitor is unplugged.
    #[error("the monitor is unplugged; plug it in and wait until it is back")]
    Unplugged,
    /// The screen is switched off.
    #[error("the screen is off; wait until it is back")]
    ScreenOff,
    /// The window is minimized, covered or on a screen that is off.
    #[error("the window is hidden; wait until it is visible")]
    Hidden,
    /// The device or the compositor is gone for good.
    #[error("the display's device or compositor is gone; open a display again")]
    Removed,
}

/// Something that a display did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fact {
    /// A refresh, with the time of its first visible line. Zero, stale and future times are safe.
    Refresh(Time),
    /// A commit reached the screen.
    Flip {
        /// Which commit.
        id: CommitId,
        /// The driver's timestamp.
        at: Time,
    },
    /// A compositor's word on a commit.
    Feedback(CommitId, Feedback),
    /// The mode changed.
    Mode(Timing, RefreshMode),
    /// The display cannot show frames.
    Lost(Loss),
    /// It can again.
    Restored,
}
