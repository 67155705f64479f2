//! The records of the frames that ended last (T2).

use std::collections::VecDeque;

use crate::{FrameRecord, Token};

const KEPT: usize = 512;

/// A reader's place among the ended frames. The default is before the first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cursor {
    read: u64,
    skipped: u64,
}

impl Cursor {
    /// How many records were no longer kept when this reader came to them.
    pub fn skipped(&self) -> u64 {
        self.skipped
    }
}

#[derive(Debug)]
pub(crate) struct History {
    /// In the order in which they ended.
    records: VecDeque<FrameRecord>,
    forgotten: u64,
}

impl History {
    pub fn new() -> Self {
        Self { records: VecDeque::with_capacity(KEPT), forgotten: 0 }
    }

    pub fn push(&mut self, record: FrameRecord) {
        if self.records.len() == KEPT {
            self.records.pop_front();
            self.forgotten += 1;
        }
        self.records.push_back(record);
    }

    pub fn find(&self, token: Token) -> Option<&FrameRecord> {
        self.records.iter().rfind(|record| record.token == token)
    }

    pub fn find_mut(&mut self, token: Token) -> Option<&mut FrameRecord> {
        self.records.iter_mut().rfind(|record| record.token == token)
    }

    pub fn next(&self, cursor: &mut Cursor) -> Option<&FrameRecord> {
        cursor.skipped += self.forgotten.saturating_sub(cursor.read);
        cursor.read = cursor.read.max(self.forgotten);
        let record = self.records.get(usize::try_from(cursor.read - self.forgotten).ok()?)?;
        cursor.read += 1;
        Some(record)
    }
}
