//! Setting the interval and scheduling frame events.

use vline_events::{Outlook, Policy};

use super::Pipeline;
use crate::{
    Error, Event, EventType, FittedInterval, Interval, MissBudget, Period, Placement, Scheduled,
    Span, Time,
};

/// How soon an event loop looks again for an origin that has no time yet.
const LOOK_AGAIN: Span = Span::from_micros(500);

/// A request for [`Pipeline::schedule_frame_event`].
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Schedule<'a> {
    kind: EventType,
    placement: Placement,
    signals: &'a [Event],
}

impl<'a> Schedule<'a> {
    /// Any event, placed in any way.
    pub fn new(kind: EventType, placement: Placement) -> Self {
        Self { kind, placement, signals: &[] }
    }

    /// The origin, `offset` into the period. The frame then has period × interval − offset.
    pub fn origin(offset: impl Into<Span>) -> Self {
        Self::new(EventType::Origin, Placement::Offset(offset.into()))
    }

    /// The latch, `offset` into the period.
    pub fn latch(offset: impl Into<Span>) -> Self {
        Self::new(EventType::Latch, Placement::Offset(offset.into()))
    }

    /// The origin, as late for each frame as the [miss budget](Pipeline::set_miss_budget) allows.
    /// The period is the most that it may use.
    pub fn origin_auto() -> Self {
        Self::new(EventType::Origin, Placement::Auto)
    }

    /// The latch, as late for each frame as the [miss budget](Pipeline::set_miss_budget) allows.
    ///
    /// The first wait for a frame's latch marks the end of its CPU stage, so an event loop should
    /// poll once at that moment.
    pub fn latch_auto() -> Self {
        Self::new(EventType::Latch, Placement::Auto)
    }

    /// Every refresh.
    pub fn vblank() -> Self {
        Self::new(EventType::Vblank, Placement::Offset(Span::ZERO))
    }

    /// Every flip.
    pub fn flip() -> Self {
        Self::new(EventType::Flip, Placement::Offset(Span::ZERO))
    }

    /// No more of this event. The origin cannot be disabled.
    pub fn disable(kind: EventType) -> Self {
        Self::new(kind, Placement::Disabled)
    }

    /// Sets up to seven ancillary events each time the event occurs, in place of any earlier list.
    pub fn signalling(self, signals: &'a [Event]) -> Self {
        Self { signals, ..self }
    }
}

impl Pipeline {
    /// Sets how often a frame is shown, and how many intervals each may take.
    ///
    /// The first call applies at once, and later ones when the next presented frame flips. It may
    /// be called on every frame. Schedule the events again afterwards: until then they keep their
    /// leads.
    #[doc(alias = "SetFrameIntervalX")]
    pub fn set_frame_interval(
        &self,
        interval: Interval,
        period: Period,
    ) -> Result<FittedInterval, Error> {
        Ok(self.shared.lock().engine_mut().set_frame_interval(interval, period)?)
    }

    /// The interval and period in effect, once they have been set.
    pub fn frame_interval(&self) -> Option<(FittedInterval, Period)> {
        self.shared.lock().engine.frame_interval()
    }

    /// The interval lengths that give an even cadence in the current mode, shortest first.
    pub fn even_intervals(&self) -> impl Iterator<Item = Span> + use<> {
        self.shared.lock().engine.even_intervals()
    }

    /// Places a frame event, and reports the scanline that it falls on.
    ///
    /// The first call for a type applies at once, and later ones when the next presented frame
    /// flips.
    #[doc(alias = "ScheduleFrameEventX")]
    pub fn schedule_frame_event(&self, schedule: Schedule<'_>) -> Result<Scheduled, Error> {
        let Schedule { kind, placement, signals } = schedule;
        Ok(self.shared.lock().engine_mut().schedule(kind, placement, signals)?)
    }

    /// Sets the share of intervals that may repeat a frame, for the automatic origin and latch
    /// together. A larger budget buys lower latency. It applies at once.
    pub fn set_miss_budget(&self, budget: MissBudget) {
        self.shared.lock().engine_mut().set_miss_budget(budget);
    }

    /// Puts another policy behind the automatic events, for the benchmarks to compare.
    #[doc(hidden)]
    pub fn set_policy(&self, policy: Box<dyn Policy>) {
        self.shared.lock().engine_mut().set_policy(policy);
    }

    /// When to poll for the next origin, for an event loop that takes a time to wake at.
    ///
    /// While it is withheld that is a little ahead, so the loop neither spins nor oversleeps.
    /// It is `None` until the origin is scheduled, and while the pipeline is unavailable.
    pub fn next_origin(&self) -> Option<Time> {
        let locked = self.shared.lock();
        locked.engine.availability().ok()?;
        locked.engine.check_wait(EventType::Origin, None).ok()?;
        let hung = locked.is_gpu_hung();
        Some(match locked.engine.outlook(EventType::Origin, None, locked.now) {
            Outlook::Now if !hung => locked.now,
            Outlook::At(due) => due,
            Outlook::Now | Outlook::Blocked => locked.now + LOOK_AGAIN,
        })
    }
}
