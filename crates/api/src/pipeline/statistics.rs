//! Frames' records.

use std::os::fd::AsFd;

use super::Pipeline;
use super::sleepers::Goal;
use crate::park::Alarm;
use crate::{Cursor, Error, Event, FrameRecord, Time, Token};

impl Pipeline {
    /// A frame's record, or `None` until it has been shown or given up. This never waits for that.
    ///
    /// The last 512 frames are kept.
    #[doc(alias = "GetFrameStatisticsX")]
    pub fn frame_statistics(&self, token: Token) -> Result<Option<FrameRecord>, Error> {
        Ok(self.shared.lock().engine.statistics(token)?.cloned())
    }

    /// Waits until every frame that has been presented so far has been shown or given up, and so
    /// has a record. A GPU hang is an error.
    pub fn flush(&self) -> Result<(), Error> {
        let mut locked = self.shared.lock();
        let Some(last) = locked.engine.last_queued() else { return Ok(()) };
        locked.wait_for(&Goal::EndOf(last), Time::NEVER)?;
        match (locked.engine.statistics(last), locked.engine.gpu_hang()) {
            (Ok(None), Some((_, hang))) => Err(hang.into()),
            _ => Ok(()),
        }
    }

    /// The record of the next frame to have ended after `cursor`, which moves past it.
    pub fn next_record(&self, cursor: &mut Cursor) -> Option<FrameRecord> {
        self.shared.lock().engine.next_record(cursor).cloned()
    }

    /// Lets a reader of records sleep while no frame can end, or until `stop` is set.
    pub(crate) fn sleep_while_idle(&self, stop: &Event) -> Result<(), Error> {
        let mut locked = self.shared.lock();
        if locked.engine.is_blanking() || locked.alarm_for(&Goal::Available) != Alarm::NEVER {
            return Ok(());
        }
        locked.sleep(&Goal::Available, Alarm::NEVER, &[stop.as_fd()])
    }

    /// Names this moment in a frame's record, within the limits of [`Marker`](crate::Marker).
    pub fn mark(&self, token: Token, text: &str) -> Result<(), Error> {
        let mut locked = self.shared.lock();
        let now = locked.now;
        Ok(locked.records_mut().mark(token, text, now)?)
    }

    /// Notes that input which was sampled at `sampled` went into a frame.
    pub fn add_input(&self, token: Token, sampled: Time) -> Result<(), Error> {
        Ok(self.shared.lock().records_mut().add_input(token, sampled)?)
    }
}
