//! The driver: takes commits, and reports refreshes and flips as its profile does.

mod compositor;

use std::collections::VecDeque;

use vline_events::{
    Commit, CommitId, Fact, FlipKind, Loss, RefreshMode, Refusal, Route, Span, Time, Timing,
};

use self::compositor::Window;
use crate::fault::Faults;
use crate::scan::Scan;
use crate::{Fault, Flips, Profile};

/// No driver announces a loss, so it is found by polling.
const LOSS_NOTICED_AFTER: Span = Span::from_millis(200);

/// What is truly on screen, whatever the driver has reported.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scanout {
    /// The commit that put it there.
    pub commit: Commit,
    /// When its first line was first scanned.
    pub since: Time,
}

#[derive(Clone, Copy, Debug)]
struct Outstanding {
    commit: Commit,
    /// When it reaches the hardware.
    through: Time,
    flips: Flips,
}

/// A display and its driver.
#[derive(Debug)]
pub struct DisplayModel {
    profile: Profile,
    mode: RefreshMode,
    scan: Scan,
    faults: Faults,
    random: fastrand::Rng,
    vblanks_wanted: bool,
    outstanding: Option<Outstanding>,
    last_asked: Option<FlipKind>,
    scanout: Option<Scanout>,
    window: Window,
    /// Facts and when they arrive, in that order.
    mailbox: VecDeque<(Time, Fact)>,
}

impl DisplayModel {
    /// A display that is already scanning.
    pub fn new(profile: Profile, now: Time) -> Self {
        Self {
            mode: RefreshMode::Fixed,
            scan: Scan::new(&profile, RefreshMode::Fixed, now),
            faults: Faults::default(),
            random: fastrand::Rng::with_seed(profile.seed),
            vblanks_wanted: true,
            outstanding: None,
            last_asked: None,
            scanout: None,
            window: Window::default(),
            mailbox: VecDeque::with_capacity(16),
            profile,
        }
    }

    /// Its profile, with the current mode.
    pub fn profile(&self) -> &Profile {
        &self.profile
    }

    /// The next fact to have arrived by `now`.
    pub fn poll_fact(&mut self, now: Time) -> Option<Fact> {
        self.advance(now);
        self.mailbox.pop_front_if(|(arrives, _)| *arrives <= now).map(|(_, fact)| fact)
    }

    /// When to poll next.
    pub fn next_fact(&self) -> Time {
        let queued = self.mailbox.front().map_or(Time::NEVER, |&(arrives, _)| arrives);
        let refresh = self.scan.upcoming + self.event_delay();
        let vblank =
            if self.sends_vblanks() || self.window.is_busy() { refresh } else { Time::NEVER };
        let flip = self.outstanding.map_or(Time::NEVER, |outstanding| match outstanding.flips {
            Flips::AtOnce => outstanding.through,
            Flips::AtRefresh => refresh,
        });
        queued.min(vblank).min(flip)
    }

    /// Takes a commit, and says how it means to flip.
    pub fn commit(&mut self, commit: Commit, now: Time) -> Result<FlipKind, Refusal> {
        self.advance(now);
        if let Some(loss) = self.faults.loss {
            self.post(now, Fact::Lost(loss));
            return Err(Refusal::Lost(loss));
        }
        if self.profile.route != Route::Direct {
            return Ok(self.commit_to_window(commit, now));
        }
        if self.outstanding.is_some() || self.chance(self.faults.busy_share) {
            return Err(Refusal::Busy);
        }
        if std::mem::take(&mut self.faults.reject_commit) {
            return Err(Refusal::Rejected);
        }
        let tears = self.profile.tearing && !self.profile.refuses_tears;
        let asked = if tears { commit.kind } else { FlipKind::Synchronized };
        let previous = self.last_asked.replace(asked);
        let waits = self.profile.first_tear_waits && previous != Some(FlipKind::Torn);
        let kind = if waits { FlipKind::Synchronized } else { asked };
        let at_once =
            kind == FlipKind::Torn || (self.profile.first_commit_at_once && previous.is_none());
        let flips = if at_once { Flips::AtOnce } else { self.profile.flips };
        let through = now + self.profile.commit_time + std::mem::take(&mut self.faults.slow_commit);
        self.outstanding = Some(Outstanding { commit: Commit { kind, ..commit }, through, flips });
        self.scan.hasten(through);
        Ok(asked)
    }

    /// What is on screen at `now`. A flip counts from when its event could be sent.
    pub fn scanout(&mut self, now: Time) -> Option<Scanout> {
        self.advance(now);
        self.scanout
    }

    /// The true time of the next refresh that has not been announced by `now`.
    pub fn next_refresh(&mut self, now: Time) -> Time {
        self.advance(now);
        self.scan.upcoming
    }

    /// Turns vblank events on or off, as asking for them does.
    pub fn want_vblanks(&mut self, wanted: bool, now: Time) {
        self.advance(now);
        self.vblanks_wanted = wanted;
    }

    /// Sets the mode, and reports it as a fact.
    pub fn set_mode(&mut self, width: u32, timing: Timing, mode: RefreshMode, now: Time) {
        self.advance(now);
        self.profile.width = width;
        self.profile.timing = timing;
        self.mode = mode;
        self.restart_scan(now);
        if self.profile.route != Route::Composited {
            self.post(now, Fact::Mode(timing, mode));
        }
    }

    /// Whether refresh is fixed or variable.
    pub fn refresh_mode(&self) -> RefreshMode {
        self.mode
    }

    /// Makes something go wrong from `now` on.
    pub fn inject(&mut self, fault: Fault, now: Time) {
        self.advance(now);
        let faults = &mut self.faults;
        match fault {
            Fault::BusyCommits(share) => faults.busy_share = share,
            Fault::RejectCommit => faults.reject_commit = true,
            Fault::SlowCommit(delay) => faults.slow_commit = delay,
            Fault::LostFlipEvent => faults.lose_flip_event = true,
            Fault::SlowFlipEvents(delay) => faults.flip_event_delay = delay,
            Fault::ZeroTimestamps(share) => faults.zero_share = share,
            Fault::Silence(length) => faults.silent_until = now + length,
            Fault::RepeatedVblanks(count) => {
                (0..count).for_each(|_| self.post(now, Fact::Refresh(self.scan.last)));
            }
            Fault::PhaseJump(pause) => self.scan.upcoming += pause.abs(),
            Fault::ModeChange(timing) => self.set_mode(self.profile.width, timing, self.mode, now),
            Fault::Hide(hiding) => self.window.hiding = hiding,
            Fault::CompositorLatency(latency) => self.profile.commit_time = latency,
            Fault::SlowReleases(delay) => self.window.release_delay = delay,
            Fault::Lose(_) | Fault::Restore if faults.loss == Some(Loss::Removed) => {}
            Fault::Lose(loss) => self.lose(loss, now),
            Fault::Restore => {
                if faults.loss.take().is_some() {
                    // A loss that is over before anything noticed it is never reported.
                    self.mailbox.retain(|&(at, fact)| at <= now || !matches!(fact, Fact::Lost(_)));
                    self.restart_scan(now);
                    self.post(now, Fact::Restored);
                }
            }
        }
    }

    fn lose(&mut self, loss: Loss, now: Time) {
        self.faults.loss = Some(loss);
        // Switching a CRTC off flushes its queued events early, with the old timestamp.
        if loss == Loss::ScreenOff {
            self.post(now, Fact::Refresh(self.scan.last));
            if let Some(Outstanding { commit, .. }) = self.outstanding.take() {
                self.show(commit, now);
                self.post(now, Fact::Flip { id: commit.id, at: self.scan.last });
            }
        }
        self.post(now + LOSS_NOTICED_AFTER, Fact::Lost(loss));
    }

    fn restart_scan(&mut self, now: Time) {
        self.scan = Scan::new(&self.profile, self.mode, now);
        if let Some(Outstanding { commit, .. }) = self.outstanding.take() {
            self.show(commit, now);
        }
    }

    fn show(&mut self, commit: Commit, since: Time) {
        let repeated =
            self.scanout.filter(|old| commit.frame.is_some() && old.commit.frame == commit.frame);
        self.scanout = Some(Scanout { commit, since: repeated.map_or(since, |old| old.since) });
    }

    fn advance(&mut self, now: Time) {
        loop {
            let announce_at = self.scan.upcoming + self.event_delay().min(Span::ZERO);
            let due = |outstanding: &mut Outstanding| {
                outstanding.flips == Flips::AtOnce && outstanding.through <= now.min(announce_at)
            };
            if let Some(Outstanding { commit, through, .. }) = self.outstanding.take_if(due) {
                let stale = commit.kind == FlipKind::Torn && self.profile.vblank_events;
                let handled = if stale { through } else { through + self.timestamp_error().abs() };
                self.show(commit, through);
                self.post_flip(commit.id, handled, if stale { self.scan.last } else { handled });
            } else if announce_at <= now {
                self.announce_refresh(now);
            } else {
                return;
            }
        }
    }

    fn announce_refresh(&mut self, now: Time) {
        if self.outstanding.is_none() && !self.window.is_busy() {
            self.scan.skip_to(now);
        }
        let first_line = self.scan.upcoming;
        let error = self.timestamp_error();
        let arrives = first_line + self.event_delay() + error.max(Span::ZERO);
        let zero = self.chance(self.faults.zero_share);
        let timestamp = if zero { Time::default() } else { first_line + error };
        if self.sends_vblanks() && first_line >= self.faults.silent_until {
            self.post(arrives, Fact::Refresh(timestamp));
        }
        let latch = first_line - self.scan.blanking;
        let latched = |o: &mut Outstanding| o.flips == Flips::AtRefresh && o.through <= latch;
        if let Some(Outstanding { commit, .. }) = self.outstanding.take_if(latched) {
            self.show(commit, first_line);
            self.post_flip(commit.id, arrives, timestamp);
        }
        self.repaint(first_line, timestamp, arrives);
        self.scan.step();
        if let Some(outstanding) = self.outstanding {
            self.scan.hasten(outstanding.through);
        }
    }

    fn timestamp_error(&mut self) -> Span {
        let errors = &self.profile.timestamp_error;
        let (least, most) = (errors.start().as_nanos(), errors.end().as_nanos());
        Span::from_nanos(self.random.i64(least..=most.max(least)))
    }

    fn post_flip(&mut self, id: CommitId, arrives: Time, at: Time) {
        if !std::mem::take(&mut self.faults.lose_flip_event) {
            self.post(arrives + self.faults.flip_event_delay, Fact::Flip { id, at });
        }
    }

    fn post(&mut self, arrives: Time, fact: Fact) {
        let index = self.mailbox.partition_point(|&(queued, _)| queued <= arrives);
        self.mailbox.insert(index, (arrives, fact));
    }

    /// No interrupt comes before blanking starts.
    fn event_delay(&self) -> Span {
        self.profile.event_delay.max(-self.scan.blanking)
    }

    fn sends_vblanks(&self) -> bool {
        self.profile.vblank_events && self.vblanks_wanted && self.faults.loss.is_none()
    }

    fn chance(&mut self, share: f64) -> bool {
        share > 0.0 && self.random.f64() < share
    }
}
