//! Ways in which displays and their drivers fail.

mod field;
mod mixed;
mod stalled;
