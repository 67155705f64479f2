//! Variable refresh: what counts as late, and repeating a frame below the display's range (P8).

use super::Engine;
use crate::clock::Position;
use crate::frame::Frame;
use crate::{Span, Time, Token};

impl<S: Clone> Engine<S> {
    /// How many refreshes after its target a frame appeared.
    ///
    /// Later targets follow from this, so jitter in timers and timestamps must not count, or it
    /// would add up to a lower rate.
    pub(super) fn variable_lateness(&self, frame: &Frame, at: Time) -> f64 {
        let (grid, target) = (&self.grid, frame.slot.target);
        let overrun = frame.record.ready.map(|ready| ready - grid.deadline(target));
        let overrun = overrun.unwrap_or_default().max(Span::ZERO);
        let measured = (at - grid.target(target)).max(Span::ZERO);
        let explained = (measured - overrun).abs() < grid.clock.tolerance();
        grid.clock.refreshes_in(if explained { overrun } else { measured })
    }

    /// Whether later targets stay where they are, however late this frame appeared.
    pub(super) fn keeps_grid(&self, in_time: bool, step: f64) -> bool {
        let exact = self.configuration.active.pace.is_some_and(|pace| pace.interval.is_exact());
        // The display's own repeats delay frames at a spacing that it cannot show. The cadence is
        // then uneven and the average rate exact, as in I2.
        self.grid.is_variable() && (exact || in_time && self.grid.even_scan(step).is_none())
    }

    /// Learns how long a commit takes to start a scan, from one that found the display idle.
    pub(super) fn learn_flip_delay(&mut self, committed: Time, at: Time) {
        let idle = self.screen.last_flip.is_some_and(|last| {
            let gap = at - self.grid.clock.time_at(last);
            gap > self.grid.refresh() + self.grid.clock.tolerance() && gap < self.grid.longest()
        });
        if idle || at - committed < self.grid.overhead() {
            self.grid.observe_flip_delay(at - committed);
        }
    }

    /// The frame on screen and where to show it again, if the next is too far off to wait for.
    ///
    /// Left alone, the display repeats it at the last moment, and may then be in mid-scan when the
    /// next frame is due. Not every driver prevents that.
    pub(super) fn next_repeat(&self, now: Time) -> Option<(Token, Position)> {
        let (&token, last) = self.screen.holding.last().zip(self.screen.last_flip)?;
        if !self.grid.is_variable() || !self.is_running() {
            return None;
        }
        let next = match self.frames.first() {
            Some(frame) => frame.slot.target,
            None => self.screen.last_shown? + self.frame_interval()?.0.refreshes,
        };
        let scan = self.grid.even_scan(next - last).filter(|&scan| scan < next - last)?;
        // Any later, and it would itself be in the next frame's way.
        let latest =
            self.grid.deadline(next - 1.0).min(self.grid.deadline(last) + self.grid.longest());
        (now <= latest).then_some((token, last + scan))
    }
}
