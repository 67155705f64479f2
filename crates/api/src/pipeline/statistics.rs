//! Frames' records.

use super::Pipeline;
use crate::{Cursor, Error, FrameRecord, Time, Token};

impl Pipeline {
    /// A frame's record, or `None` until it has been shown or given up. This never waits for that.
    ///
    /// The last 512 frames are kept.
    #[doc(alias = "GetFrameStatisticsX")]
    pub fn frame_statistics(&self, token: Token) -> Result<Option<FrameRecord>, Error> {
        Ok(self.shared.lock().engine.statistics(token)?.cloned())
    }

    /// The record of the next frame to have ended after `cursor`, which moves past it.
    pub fn next_record(&self, cursor: &mut Cursor) -> Option<FrameRecord> {
        self.shared.lock().engine.next_record(cursor).cloned()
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
