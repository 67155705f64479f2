//! The monitor's scan: when its refreshes truly happen.

use vline_events::{RefreshMode, Span, Time};

use crate::Profile;

#[derive(Debug)]
pub(crate) struct Scan {
    pub blanking: Span,
    shortest: Span,
    longest: Span,
    /// The first visible line of the last refresh to have been announced, and of the next.
    pub last: Time,
    pub upcoming: Time,
}

impl Scan {
    pub fn new(profile: &Profile, mode: RefreshMode, now: Time) -> Self {
        let shortest = profile.timing.refresh.scaled(profile.refresh_error);
        let varies = mode == RefreshMode::Variable && !profile.ignores_variable_refresh;
        let longest = profile.longest_refresh.filter(|_| varies);
        let longest = longest.unwrap_or(shortest).max(shortest);
        let blanking = profile.timing.blanking();
        // Nothing ties a real display's phase to the moment it is opened.
        let last = now - shortest.scaled(0.382);
        Self { blanking, shortest, longest, last, upcoming: last + longest }
    }

    /// With variable refresh, ends the wait for a frame that is there from `through` on.
    pub fn hasten(&mut self, through: Time) {
        if self.longest > self.shortest {
            let soonest = (through + self.blanking).max(self.last + self.shortest);
            self.upcoming = self.upcoming.min(soonest);
        }
    }

    pub fn step(&mut self) {
        self.last = self.upcoming;
        self.upcoming += self.longest;
    }

    /// Passes over all but the last of the refreshes before `now`.
    pub fn skip_to(&mut self, now: Time) {
        let skipped = ((now - self.upcoming) / self.longest) as i64;
        if skipped > 0 {
            self.upcoming += self.longest * skipped;
            self.last = self.upcoming - self.longest;
        }
    }
}
