//! What the engine tells a policy, and what it asks of one.

use std::fmt::Debug;

use crate::{MissBudget, Span, Time};

/// Places the events that are scheduled as [`Auto`](crate::Placement::Auto).
///
/// The engine keeps every lead within the period, and applies a new one at once.
pub trait Policy: Debug + Send {
    /// Takes in a frame that has just become ready.
    fn ready(&mut self, frame: &Measured, limits: &Limits);

    /// How long before its target the next frame's origin is due.
    fn origin_lead(&self, limits: &Limits) -> Span;

    /// How long before its target the next latch is due. By default it holds nothing back.
    fn latch_lead(&self, limits: &Limits) -> Span {
        limits.longest_lead
    }

    /// A frame was shown after so many intervals with no new one.
    fn shown(&mut self, _repeats: u32) {}

    /// The program has stopped rendering for now.
    fn idle(&mut self) {}

    /// The program has set a budget.
    fn set_budget(&mut self, _budget: MissBudget) {}
}

/// What a lead has to fit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The time from one target to the next.
    pub interval: Span,
    /// Period × interval.
    pub longest_lead: Span,
    /// Target less deadline.
    pub overhead: Span,
}

/// Where a frame's time went. No stage includes the time that it queued behind another frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Measured {
    /// How the origin wait returned.
    pub origin: Wake,
    /// From then until the program first waited for the latch, or else presented.
    pub cpu: Span,
    /// Whether that began before the previous frame was presented, and so on another thread.
    pub overlapped: bool,
    /// How the latch wait returned, if there was one.
    pub latch: Option<Wake>,
    /// From the latch, or else the present, until the frame was ready.
    pub gpu: Span,
    /// When it was ready.
    pub ready: Time,
}

/// The return of a wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wake {
    /// When it returned.
    pub at: Time,
    /// How much sooner it could have.
    pub late: Span,
}
