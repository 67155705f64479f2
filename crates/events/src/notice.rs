//! Vblanks and flips as plain notifications, of which only the newest is kept (E7).

use crate::{Time, Token};

/// What a vblank, flip or latch wait reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Notice {
    /// When the event last occurred. For a vblank or a flip, that is the first visible line.
    pub time: Time,
    /// How often it has occurred since a wait last reported it.
    pub count: u64,
    /// The frame that flipped, or whose latch this is.
    pub token: Option<Token>,
}

impl Notice {
    /// Puts this notice in the place of the pending one.
    pub(crate) fn supersede(mut self, pending: &mut Option<Self>) {
        self.count += pending.map_or(0, |older| older.count);
        *pending = Some(self);
    }
}
