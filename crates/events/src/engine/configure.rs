//! Setting the interval and scheduling events (I1 to I5, E1 to E6).

use super::Engine;
use crate::clock::Position;
use crate::frame::{Hold, LatchLead};
use crate::settings::{EventSetting, Pace};
use crate::{
    EventType, FittedInterval, Interval, InvalidArgument, Period, Placement, RefreshMode, Route,
    Span, Time, Timing,
};

/// Where a scheduled event falls. For an automatic one, that is where it would fall next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Scheduled {
    /// The offset in effect, rounded down to a scanline.
    pub offset: Span,
    /// That scanline, counted from the first visible one.
    pub line: u32,
    /// How long before the target that is. Zero for vblanks and flips.
    pub lead: Span,
    /// The lead asked for could not reach the deadline, and was lengthened.
    pub lengthened: bool,
}

impl<S: Clone> Engine<S> {
    /// Sets the interval and the period.
    pub fn set_frame_interval(
        &mut self,
        interval: Interval,
        period: Period,
    ) -> Result<FittedInterval, InvalidArgument> {
        interval.check(self.grid.timing.refresh)?;
        self.configuration.set_pace(Pace { interval, period });
        Ok(self.grid.fit(interval))
    }

    /// The interval and period in effect.
    pub fn frame_interval(&self) -> Option<(FittedInterval, Period)> {
        let pace = self.configuration.active.pace?;
        Some((self.grid.fit(pace.interval), pace.period))
    }

    /// The interval lengths that give an even cadence, shortest first.
    pub fn even_intervals(&self) -> impl Iterator<Item = Span> + use<S> {
        Interval::even_lengths(self.grid.timing.refresh)
    }

    /// Positions count refreshes, so those of frames under way are scaled to keep their times.
    pub(super) fn handle_mode(&mut self, timing: Timing, mode: RefreshMode, now: Time) {
        let scale = self.grid.timing.refresh / timing.refresh;
        let present = self.grid.clock.position_at(now);
        let rescale = |position: &mut Position| *position = present + (*position - present) * scale;
        for frame in &mut self.frames {
            rescale(&mut frame.slot.target);
            rescale(&mut frame.first_target);
            frame.slot.step = (frame.slot.step * scale).max(1.0);
        }
        if let Some(pending) = &mut self.screen.pending {
            rescale(&mut pending.aim);
        }
        self.grid.set_mode(timing, mode, &self.capabilities);
        self.find_phase(now);
    }

    /// Schedules or disables an event, and replaces its ancillary events.
    pub fn schedule(
        &mut self,
        kind: EventType,
        placement: Placement,
        signals: &[S],
    ) -> Result<Scheduled, InvalidArgument> {
        let pace = self.configuration.requested.pace.ok_or(InvalidArgument::NoInterval)?;
        let signals =
            signals.try_into().map_err(|_| InvalidArgument::TooManySignals(signals.len()))?;
        let setting = match placement {
            Placement::Disabled if kind == EventType::Origin => {
                return Err(InvalidArgument::OriginDisabled);
            }
            Placement::Disabled => None,
            _ if kind == EventType::Flip && self.capabilities.route == Route::Observed => {
                return Err(InvalidArgument::NoFlips);
            }
            Placement::Offset(offset) => {
                self.check_offset(kind, offset, pace)?;
                Some(EventSetting { offset: Some(offset), pace, signals })
            }
            Placement::Auto if matches!(kind, EventType::Vblank | EventType::Flip) => {
                return Err(InvalidArgument::OffsetNotTaken(kind));
            }
            Placement::Auto => Some(EventSetting { offset: None, pace, signals }),
        };
        let scheduled = match (&setting, kind) {
            (Some(setting), EventType::Origin | EventType::Latch) => self.describe(kind, setting),
            _ => Scheduled::default(),
        };
        self.configuration.set_event(kind, setting);
        self.settings_changed();
        Ok(scheduled)
    }

    fn check_offset(
        &self,
        kind: EventType,
        offset: Span,
        pace: Pace,
    ) -> Result<(), InvalidArgument> {
        let limit = pace.period.of(pace.interval.stated(self.grid.timing.refresh));
        match kind {
            EventType::Vblank | EventType::Flip if offset != Span::ZERO => {
                Err(InvalidArgument::OffsetNotTaken(kind))
            }
            _ if (Span::ZERO..limit).contains(&offset) => Ok(()),
            _ => Err(InvalidArgument::OffsetOutOfRange { offset, limit }),
        }
    }

    fn describe(&self, kind: EventType, setting: &EventSetting<S>) -> Scheduled {
        let length = self.grid.fit(setting.pace.interval).length;
        let whole = setting.pace.period.of(length);
        let reaching = self.lead(kind, setting, setting.pace, length);
        let target = self.origins.last_target.unwrap_or(Position(0.0));
        let (line, time) = self.grid.scanline_before(target, reaching);
        let lead = self.grid.target(target) - time;
        let offset = (whole - lead).max(Span::ZERO);
        let lengthened = setting.offset.is_some_and(|asked| reaching > whole - asked);
        Scheduled { offset, line, lead, lengthened }
    }

    /// How long before its target an event is due under `pace`, whose interval has `length`.
    pub(super) fn lead(
        &self,
        kind: EventType,
        setting: &EventSetting<S>,
        pace: Pace,
        length: Span,
    ) -> Span {
        let Some(offset) = setting.offset else {
            return self.automatic_lead(kind, &self.limits(length, pace.period));
        };
        let meant_for = if setting.pace.interval == pace.interval {
            length
        } else {
            self.grid.fit(setting.pace.interval).length
        };
        let asked = (setting.pace.period.of(meant_for) - offset).max(Span::ZERO);
        let overhead = self.grid.overhead() - self.transit();
        let reaching = if asked > overhead { asked } else { asked + length };
        reaching.min(pace.period.of(length)) + self.transit()
    }

    /// The latch's lead under the active settings.
    pub(super) fn latch_lead(&self, pace: Pace, length: Span) -> Option<LatchLead> {
        let latch = self.configuration.active.event(EventType::Latch)?;
        Some(match latch.offset {
            Some(_) => LatchLead::Fixed(self.lead(EventType::Latch, latch, pace, length)),
            None => LatchLead::Auto,
        })
    }

    /// Brings the frames under way in line with settings that have just taken effect.
    pub(super) fn settings_changed(&mut self) {
        self.drop_disabled_notices();
        let active = &self.configuration.active;
        let (Some(pace), Some(_)) = (active.pace, active.event(EventType::Latch)) else {
            return;
        };
        let lead = self.latch_lead(pace, self.grid.fit(pace.interval).length);
        let frames = self.frames.iter_mut().filter(|frame| frame.hold != Hold::Early);
        for slot in frames.map(|frame| &mut frame.slot).chain(&mut self.origins.unclaimed) {
            slot.latch_lead = slot.latch_lead.or(lead);
        }
    }
}
