//! What can go wrong with a display.

use vline_events::{Loss, Span, Timing};

/// A fault to inject. Those with a setting last until they are set again.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Fault {
    /// This share of commits, 0 to 1, is refused as busy.
    BusyCommits(f64),
    /// The next commit is refused for good.
    RejectCommit,
    /// The next commit takes this much longer, as when the kernel's worker is preempted.
    SlowCommit(Span),
    /// The next flip happens, but its event never comes.
    LostFlipEvent,
    /// Flip events come this much later.
    SlowFlipEvents(Span),
    /// This share of events, 0 to 1, has a timestamp of zero.
    ZeroTimestamps(f64),
    /// No vblank event comes for this long.
    Silence(Span),
    /// The last vblank event comes this many times more.
    RepeatedVblanks(u32),
    /// The scan pauses for this long, and so comes back at another phase.
    PhaseJump(Span),
    /// Something else sets a mode. A flip under way loses its event.
    ModeChange(Timing),
    /// The display is lost. Commits fail at once, and a poll finds out within 200 ms.
    Lose(Loss),
    /// It is back, at another phase, unless it was removed.
    Restore,
    /// The window is hidden, or with `None` visible again. This and the next two need a compositor.
    Hide(Option<Hiding>),
    /// The compositor now needs this long from a commit to the screen.
    CompositorLatency(Span),
    /// The compositor keeps a buffer for this long after it is replaced.
    SlowReleases(Span),
}

/// What a compositor does with a hidden window's commits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hiding {
    /// It says nothing, and shows the last when the window is visible again.
    KeepsCommits,
    /// It discards each at once.
    DiscardsCommits,
}

/// The faults in force.
#[derive(Debug, Default)]
pub(crate) struct Faults {
    pub busy_share: f64,
    pub reject_commit: bool,
    pub slow_commit: Span,
    pub lose_flip_event: bool,
    pub flip_event_delay: Span,
    pub zero_share: f64,
    pub silent_until: vline_events::Time,
    pub loss: Option<Loss>,
}
