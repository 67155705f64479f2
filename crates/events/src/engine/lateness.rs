//! Names the cause of a late frame (T3).

use super::Engine;
use crate::frame::Frame;
use crate::{FlipKind, FrameRecord, LateCause, Span, Time};

/// What the two stages take in frames that are on time.
#[derive(Debug, Default)]
pub(super) struct UsualTimes(Option<(Span, Span)>);

fn stage_times(record: &FrameRecord) -> Option<(Span, Span)> {
    let presented = record.presented?;
    Some((presented - record.woke, record.ready? - presented))
}

impl UsualTimes {
    pub fn observe(&mut self, record: &FrameRecord) {
        if let Some((cpu, gpu)) = stage_times(record) {
            let usual = self.0.get_or_insert((cpu, gpu));
            usual.0 += (cpu - usual.0) / 8;
            usual.1 += (gpu - usual.1) / 8;
        }
    }

    /// The stage that overran its usual time by more.
    fn blame(&self, record: &FrameRecord) -> LateCause {
        let (cpu, gpu) = stage_times(record).unwrap_or_default();
        let usual = self.0.unwrap_or_default();
        if gpu > Span::ZERO && gpu - usual.1 > cpu - usual.0 {
            LateCause::Gpu
        } else {
            LateCause::Cpu
        }
    }
}

impl<S: Clone> Engine<S> {
    /// `lateness` is in refreshes after the frame's present target.
    pub(super) fn late_cause(
        &self,
        frame: &Frame,
        kind: FlipKind,
        at: Time,
        lateness: f64,
    ) -> Option<LateCause> {
        let (record, target) = (&frame.record, frame.slot.target);
        let tore_late = kind == FlipKind::Torn && at > self.grid.target(target);
        if lateness == 0.0 && !tore_late {
            return (target > frame.first_target).then_some(LateCause::Queued);
        }
        let overrun = record.ready? - self.grid.deadline(target);
        Some(if overrun <= Span::ZERO {
            LateCause::Commit
        } else if record.wake_error().is_some_and(|error| error >= overrun) {
            LateCause::WokeLate
        } else {
            self.usual.blame(record)
        })
    }
}
