//! Reading and annotating frames' records (T1, T2).

use super::Engine;
use crate::{Cursor, FrameRecord, InvalidArgument, Time, Token, UnknownFrame};

impl<S: Clone> Engine<S> {
    /// A frame's record, or `None` while it has neither been shown nor given up.
    pub fn statistics(&self, token: Token) -> Result<Option<&FrameRecord>, UnknownFrame> {
        match self.frame(token) {
            Some(_) => Ok(None),
            None => self.history.find(token).map(Some).ok_or(UnknownFrame(token)),
        }
    }

    /// The newest presented frame that has not ended. Those before it end first.
    pub fn last_queued(&self) -> Option<Token> {
        self.frames.iter().rfind(|frame| frame.is_presented()).map(|frame| frame.token())
    }

    /// The record of the next frame to have ended after `cursor`, which moves past it.
    pub fn next_record(&self, cursor: &mut Cursor) -> Option<&FrameRecord> {
        self.history.next(cursor)
    }

    /// Names this moment in a frame's record.
    pub fn mark(&mut self, token: Token, text: &str, now: Time) -> Result<(), InvalidArgument> {
        self.record_mut(token)?.add_marker(text, now)
    }

    /// Notes that input sampled at `sampled` went into a frame.
    pub fn add_input(&mut self, token: Token, sampled: Time) -> Result<(), InvalidArgument> {
        self.record_mut(token).map(|record| record.add_input(sampled))
    }

    pub(super) fn record_mut(&mut self, token: Token) -> Result<&mut FrameRecord, InvalidArgument> {
        self.check_issued(token)?;
        match self.index_of(token) {
            Some(index) => Ok(&mut self.frames[index].record),
            None => self.history.find_mut(token).ok_or(InvalidArgument::RecordGone(token)),
        }
    }
}
