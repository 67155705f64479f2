//! Sharing out stretches of time among lanes, so that none overlap in a lane.

use vline::Time;

/// More than there can be frames in flight.
pub const MAX_LANES: usize = 100;

/// When each lane is next free.
#[derive(Debug, Default)]
pub struct Lanes(Vec<Time>);

impl Lanes {
    /// Starts with this many, which are used in turn.
    pub fn at_least(count: usize) -> Self {
        Self(vec![Time::from_nanos(i64::MIN); count])
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// Takes the lane that has been free for longest, or a new one if none is free.
    pub fn take(&mut self, from: Time, to: Time) -> usize {
        let oldest = (0..self.count()).min_by_key(|&lane| self.0[lane]);
        let lane = oldest.filter(|&lane| self.0[lane] <= from || self.count() == MAX_LANES);
        let lane = lane.unwrap_or_else(|| {
            self.0.push(to);
            self.count() - 1
        });
        self.0[lane] = to;
        lane
    }
}
