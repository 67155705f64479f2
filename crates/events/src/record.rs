//! What is known of a frame once it has ended (T1, T3).

use arrayvec::{ArrayString, ArrayVec};

use crate::{EventType, FlipKind, InvalidArgument, Period, Span, Time, Token};

const MAX_WAITS: usize = 8;

/// The life of one frame.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct FrameRecord {
    /// The frame.
    pub token: Token,
    /// The length of the interval that it started with.
    pub interval: Span,
    /// The period that it started with.
    pub period: Period,
    /// The origin's offset that it started with.
    pub offset: Span,
    /// Its origin. Only an early token can end without one.
    pub origin: Option<Origin>,
    /// When the origin wait returned.
    pub woke: Time,
    /// When the latch wait returned.
    pub latched: Option<Time>,
    /// When it was presented.
    pub presented: Option<Time>,
    /// The later of the present and its fences.
    pub ready: Option<Time>,
    /// When it was handed to the display.
    pub committed: Option<Time>,
    /// Its deadline as first given out.
    pub deadline: Time,
    /// Its target as first given out.
    pub target: Time,
    /// How it ended.
    pub outcome: Outcome,
    /// The input that it was made from.
    pub input: Option<InputSamples>,
    /// When the first latch wait began, which ends the CPU's stage.
    pub(crate) latch_awaited: Option<Time>,
    waits: ArrayVec<WaitRecord, MAX_WAITS>,
    markers: ArrayVec<Marker, { Marker::MAX_PER_FRAME }>,
}

impl FrameRecord {
    pub(crate) fn new(token: Token, woke: Time) -> Self {
        Self {
            token,
            interval: Span::ZERO,
            period: Period::ONE,
            offset: Span::ZERO,
            origin: None,
            woke,
            latched: None,
            presented: None,
            ready: None,
            committed: None,
            deadline: woke,
            target: woke,
            outcome: Outcome::GivenUp(GivenUp::Abandoned),
            input: None,
            latch_awaited: None,
            waits: ArrayVec::new(),
            markers: ArrayVec::new(),
        }
    }

    /// How it reached the screen, if it did.
    pub fn shown(&self) -> Option<&Shown> {
        match &self.outcome {
            Outcome::Shown(shown) => Some(shown),
            Outcome::GivenUp(_) | Outcome::Unobserved => None,
        }
    }

    /// The time from the origin wait's return to the screen.
    pub fn latency(&self) -> Option<Span> {
        Some(self.shown()?.at - self.woke)
    }

    /// The time from the last chance to sample input to the screen: from the latch wait's return,
    /// or else the latency.
    pub fn input_age(&self) -> Option<Span> {
        Some(self.shown()?.at - self.latched.unwrap_or(self.woke))
    }

    /// How long after its origin was due the wait returned.
    pub fn wake_error(&self) -> Option<Span> {
        Some(self.woke - self.origin?.due)
    }

    /// The last eight other waits that were made with its token, oldest first.
    pub fn waits(&self) -> &[WaitRecord] {
        &self.waits
    }

    /// The program's markers, oldest first.
    pub fn markers(&self) -> &[Marker] {
        &self.markers
    }

    pub(crate) fn add_wait(&mut self, wait: WaitRecord) {
        if wait.event == EventType::Latch {
            self.latch_awaited.get_or_insert(wait.began);
        }
        if self.waits.is_full() {
            self.waits.remove(0);
        }
        self.waits.push(wait);
    }

    pub(crate) fn add_marker(&mut self, text: &str, at: Time) -> Result<(), InvalidArgument> {
        let text = text.try_into().map_err(|_| InvalidArgument::MarkerTooLong(text.len()))?;
        self.markers.try_push(Marker { at, text }).map_err(|_| InvalidArgument::TooManyMarkers)
    }

    pub(crate) fn add_input(&mut self, at: Time) {
        let input =
            self.input.get_or_insert(InputSamples { count: 0, oldest: at, newest: at, mean: at });
        input.count = input.count.saturating_add(1);
        input.oldest = input.oldest.min(at);
        input.newest = input.newest.max(at);
        input.mean += (at - input.mean) / i64::from(input.count);
    }
}

/// One signal to start a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Origin {
    /// When it was due.
    pub due: Time,
    /// The scanline that it was due at, counted from the first visible one.
    pub line: u32,
    /// When it was signalled, which is later if it was withheld.
    pub signalled: Time,
}

/// How a frame ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    /// It reached the screen.
    Shown(Shown),
    /// It never will.
    GivenUp(GivenUp),
    /// It was presented on an observed output, which does not tell when or whether it was shown.
    Unobserved,
}

/// How a frame reached the screen.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Shown {
    /// When its first line was scanned.
    pub at: Time,
    /// The driver gave no usable time, so `at` is worked out from the commit.
    pub estimated: bool,
    /// Whether it tore.
    pub kind: FlipKind,
    /// It should have torn, but the driver could not, so it waited for the refresh.
    pub tear_refused: bool,
    /// How much of the screen had been scanned at the flip. 0 unless it tore.
    pub scanned_percent: f32,
    /// Why it missed its target, if it did.
    pub late: Option<LateCause>,
    /// How many intervals showed no new frame between the previous frame and this one.
    pub repeats: u32,
}

/// Why a frame missed its target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LateCause {
    /// It would have been on time had its origin wait returned when the origin was due.
    WokeLate,
    /// The time from the wait to the present was too long.
    Cpu,
    /// The time from the present to the fence was too long.
    Gpu,
    /// It was ready in time, but its commit missed the refresh.
    Commit,
    /// An earlier frame was late and took its refresh.
    Queued,
}

/// Why a frame was never shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum GivenUp {
    /// The program dropped it.
    Abandoned,
    /// A later frame was presented first.
    Overtaken,
    /// The screen was blanked while it was queued.
    Blanked,
    /// The pipeline was suspended.
    Suspended,
    /// The display was lost.
    DisplayLost,
    /// The driver refused its commit, or the program's own present failed.
    Rejected,
    /// The compositor replaced it with a later frame, or the window was hidden.
    Discarded,
}

/// A wait that was made with a frame's token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WaitRecord {
    /// What was waited for.
    pub event: EventType,
    /// When the wait began.
    pub began: Time,
    /// When it returned.
    pub ended: Time,
}

/// A moment in a frame that the program named.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Marker {
    /// When it was set.
    pub at: Time,
    text: ArrayString<{ Self::MAX_BYTES }>,
}

impl Marker {
    /// The longest text. Markers are stored in the record, so that setting one never allocates.
    pub const MAX_BYTES: usize = 44;
    /// The most markers in one frame.
    pub const MAX_PER_FRAME: usize = 12;

    /// Its name.
    pub fn text(&self) -> &str {
        &self.text
    }
}

/// The times of the input samples that went into a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InputSamples {
    /// How many there were.
    pub count: u32,
    /// The earliest.
    pub oldest: Time,
    /// The latest.
    pub newest: Time,
    /// Their mean.
    pub mean: Time,
}
