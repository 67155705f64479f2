//! Why the engine refuses a call. A refused call changes nothing.

use crate::{EventType, Loss, MAX_SIGNALS, MAX_WAITABLES, Marker, MissBudget, Span, Token};

/// A call that the pipeline's rules forbid.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message documents its variant")]
pub enum InvalidArgument {
    #[error("the period is {0}; use 1 to 7 intervals")]
    Period(u32),
    #[error(
        "an interval of {length} is shorter than the display's refresh of {refresh}; \
         ask for a lower rate or choose a faster mode"
    )]
    IntervalTooShort { length: Span, refresh: Span },
    #[error("an interval of {0} is too long; use at most one second")]
    IntervalTooLong(Span),
    #[error("no interval is set; call set_frame_interval first")]
    NoInterval,
    #[error("the offset is {offset}; use at least 0 and less than period × interval, {limit}")]
    OffsetOutOfRange { offset: Span, limit: Span },
    #[error("the {0} event takes no offset; use 0")]
    OffsetNotTaken(EventType),
    #[error(
        "the miss budget is out of range; use {} to {} per cent",
        MissBudget::MIN_PERCENT,
        MissBudget::MAX_PERCENT
    )]
    MissBudget,
    #[error("the origin cannot be disabled; suspend the pipeline instead")]
    OriginDisabled,
    #[error("an observed output reports no flips; schedule the vblank instead")]
    NoFlips,
    #[error("{0} events are to be signalled; use at most {MAX_SIGNALS}")]
    TooManySignals(usize),
    #[error("{0} events join the wait; use at most {MAX_WAITABLES}")]
    TooManyWaitables(usize),
    #[error("an event is listed twice in a wait for all; list it once")]
    DuplicateWaitable,
    #[error("the {0} event is not scheduled or is disabled; schedule it first")]
    NotScheduled(EventType),
    #[error("an origin wait gives out a token and takes none; pass no token")]
    TokenNotTaken,
    #[error("a latch wait needs its frame's token; pass the token of the origin wait")]
    TokenNeeded,
    #[error("only an origin wait can give a token on timeout; drop that flag")]
    EarlyTokenNotTaken,
    #[error("this pipeline did not issue the token; use one from its own origin wait")]
    ForeignToken,
    #[error("frame {0} was presented already; wait for a new origin")]
    AlreadyPresented(Token),
    #[error("frame {0} was abandoned or overtaken by a later one; present in token order")]
    Overtaken(Token),
    #[error("the immediate threshold is {0} %; use 0 to 100")]
    Threshold(u8),
    #[error("the hang timeout is {0}; use a positive time")]
    HangTimeout(Span),
    #[error("the marker has {0} bytes; use at most {max}", max = Marker::MAX_BYTES)]
    MarkerTooLong(usize),
    #[error("the frame has {} markers already; use fewer", Marker::MAX_PER_FRAME)]
    TooManyMarkers,
    #[error("frame {0} is too old to have a record; annotate frames while they are in flight")]
    RecordGone(Token),
}

/// Why the pipeline is not running.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unavailable {
    /// The program suspended it.
    #[error("the pipeline is suspended; resume it")]
    Suspended,
    /// Its display cannot show frames.
    #[error(transparent)]
    Lost(Loss),
}

/// The GPU did not finish a presented frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "the GPU hung on frame {token}: its fence failed or is long overdue; \
     blank the screen and recreate the GPU device"
)]
pub struct GpuHang {
    /// The frame whose fence it is.
    pub token: Token,
}

/// A token has no record.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("frame {0} is too old or was not issued by this pipeline; ask within 512 frames")]
pub struct UnknownFrame(pub Token);
