//! What the program has asked for, and when each request takes effect (I4, I5, E5).

use std::collections::VecDeque;

use arrayvec::ArrayVec;

use crate::{Interval, MAX_SIGNALS, Period, Span, Token};

/// More than there can be presented frames. Beyond it the oldest capture is of a frame given up.
const MAX_CAPTURES: usize = 32;

/// The events that a program can schedule and wait for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum EventType {
    /// The signal to start a frame.
    Origin,
    /// Each refresh of the display.
    Vblank,
    /// Each time a frame reaches the screen.
    Flip,
    /// The last moment to sample input again and submit a frame's GPU work.
    Latch,
}

impl EventType {
    /// Every type, in the order of their discriminants.
    pub const ALL: [Self; 4] = [Self::Origin, Self::Vblank, Self::Flip, Self::Latch];
}

impl std::fmt::Display for EventType {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(match self {
            Self::Origin => "origin",
            Self::Vblank => "vblank",
            Self::Flip => "flip",
            Self::Latch => "latch",
        })
    }
}

/// When an event is to occur.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Placement {
    /// This long after the start of the period.
    Offset(Span),
    /// As late as the [`MissBudget`](crate::MissBudget) allows, chosen anew for each frame. For
    /// the origin and the latch.
    Auto,
    /// Not at all.
    Disabled,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Pace {
    pub interval: Interval,
    pub period: Period,
}

#[derive(Clone, Debug)]
pub(crate) struct EventSetting<S> {
    /// None for an automatic event.
    pub offset: Option<Span>,
    /// What the offset was meant for. Pairing them keeps the lead when the pace changes (I4).
    pub pace: Pace,
    pub signals: ArrayVec<S, MAX_SIGNALS>,
}

#[derive(Clone, Debug)]
pub(crate) struct Settings<S> {
    pub pace: Option<Pace>,
    events: [Option<EventSetting<S>>; EventType::ALL.len()],
}

impl<S> Settings<S> {
    const EMPTY: Self = Self { pace: None, events: [None, None, None, None] };

    pub fn event(&self, kind: EventType) -> Option<&EventSetting<S>> {
        self.events[kind as usize].as_ref()
    }
}

/// Which calls have been made since the start or the last suspend.
#[derive(Debug, Default)]
struct Called {
    interval: bool,
    events: [bool; EventType::ALL.len()],
}

#[derive(Debug)]
pub(crate) struct Configuration<S> {
    pub active: Settings<S>,
    pub requested: Settings<S>,
    captured: VecDeque<(Token, Settings<S>)>,
    changed_since_capture: bool,
    called: Called,
}

impl<S: Clone> Configuration<S> {
    pub fn new() -> Self {
        Self {
            active: Settings::EMPTY,
            requested: Settings::EMPTY,
            captured: VecDeque::with_capacity(MAX_CAPTURES),
            changed_since_capture: false,
            called: Called::default(),
        }
    }

    pub fn set_pace(&mut self, pace: Pace) {
        let first = !std::mem::replace(&mut self.called.interval, true);
        self.change(first, |settings| settings.pace = Some(pace));
    }

    pub fn set_event(&mut self, kind: EventType, setting: Option<EventSetting<S>>) {
        let first = !std::mem::replace(&mut self.called.events[kind as usize], true);
        self.change(first, |settings| settings.events[kind as usize].clone_from(&setting));
    }

    fn change(&mut self, at_once: bool, edit: impl Fn(&mut Settings<S>)) {
        edit(&mut self.requested);
        if at_once {
            edit(&mut self.active);
            self.captured.iter_mut().for_each(|(_, settings)| edit(settings));
        } else {
            self.changed_since_capture = true;
        }
    }

    /// Ties the latest requests to a frame that is being presented.
    pub fn capture(&mut self, token: Token) {
        if std::mem::take(&mut self.changed_since_capture) {
            if self.captured.len() == MAX_CAPTURES {
                self.captured.pop_front();
            }
            self.captured.push_back((token, self.requested.clone()));
        }
    }

    /// Applies what a frame that flipped, and any given up before it, had captured.
    pub fn apply(&mut self, flipped: Token) {
        while let Some((_, settings)) = self.captured.pop_front_if(|(token, _)| *token <= flipped) {
            self.active = settings;
        }
    }

    /// Makes the next calls count as first calls (U1).
    pub fn forget_calls(&mut self) {
        self.called = Called::default();
    }

    /// Whether an event is enabled, or a call to enable it is pending (W1).
    pub fn can_occur(&self, kind: EventType) -> bool {
        let captured = self.captured.iter().map(|(_, settings)| settings);
        [&self.active, &self.requested].into_iter().chain(captured).any(|s| s.event(kind).is_some())
    }
}
