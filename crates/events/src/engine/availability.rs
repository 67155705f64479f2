//! Suspending, losing the display, and finding its phase again afterwards (U1, W10).

use super::Engine;
use super::notifications::Notifications;
use crate::frame::Stage;
use crate::{ClockKind, GivenUp, Loss, Route, Span, Time, Token, Unavailable};

/// Black frames flipped back to back, to see whether a driver without vblanks waits for refreshes.
const PROBE_FLIPS: u8 = 5;
/// The pipeline starts after this long and a few refreshes, even if the display says nothing.
const PHASE_TIMEOUT: Span = Span::from_millis(100);

#[derive(Debug)]
pub(super) struct Availability {
    suspended: bool,
    pub loss: Option<Loss>,
    search: Option<PhaseSearch>,
    flips_at_once: bool,
    /// Counts interruptions, so that a wait ends even if it only wakes after one is over.
    interruptions: u64,
    last_interruption: Unavailable,
    /// Earlier tokens are from before an interruption.
    pub first_live_token: Token,
}

#[derive(Clone, Copy, Debug)]
struct PhaseSearch {
    until: Time,
    /// The latest flips, oldest first, each with the time since its commit.
    flips: [Option<(Time, Span)>; 4],
}

impl Availability {
    pub fn new(first_live_token: Token) -> Self {
        Self {
            suspended: false,
            loss: None,
            search: None,
            flips_at_once: false,
            interruptions: 0,
            last_interruption: Unavailable::Suspended,
            first_live_token,
        }
    }
}

impl<S: Clone> Engine<S> {
    /// Whether waits can succeed, or else why not.
    pub fn availability(&self) -> Result<(), Unavailable> {
        match self.availability.loss {
            Some(Loss::Removed) => Err(Unavailable::Lost(Loss::Removed)),
            _ if self.availability.suspended => Err(Unavailable::Suspended),
            Some(loss) => Err(Unavailable::Lost(loss)),
            None => Ok(()),
        }
    }

    /// How many suspends and losses there have been.
    pub fn interruptions(&self) -> u64 {
        self.availability.interruptions
    }

    /// As [`availability`](Self::availability), for a wait that began after so many interruptions.
    pub fn availability_since(&self, interruptions: u64) -> Result<(), Unavailable> {
        self.availability()?;
        let undisturbed = interruptions == self.availability.interruptions;
        undisturbed.then_some(()).ok_or(self.availability.last_interruption)
    }

    /// Whether the pipeline is available and knows the display's phase.
    pub fn is_running(&self) -> bool {
        self.availability().is_ok() && self.availability.search.is_none()
    }

    /// Stops the pipeline. It is quiet once [`is_blanking`](Self::is_blanking) is false.
    pub fn suspend(&mut self) {
        if !std::mem::replace(&mut self.availability.suspended, true) {
            self.give_up(GivenUp::Suspended, |frame| frame.stage != Stage::Committed);
            self.interrupt(Unavailable::Suspended);
            self.configuration.forget_calls();
            self.blank();
        }
    }

    /// Starts the pipeline again after a suspend.
    pub fn resume(&mut self, now: Time) {
        if std::mem::take(&mut self.availability.suspended) {
            self.find_phase(now);
        }
    }

    pub(super) fn handle_loss(&mut self, loss: Loss) {
        if self.availability.loss.is_none_or(|known| known != loss && known != Loss::Removed) {
            tracing::info!(%loss, "display lost");
            self.availability.loss = Some(loss);
            self.give_up(GivenUp::DisplayLost, |_| true);
            self.screen.cancel();
            self.forget_sent(loss);
            self.interrupt(Unavailable::Lost(loss));
        }
    }

    pub(super) fn handle_restore(&mut self, now: Time) {
        if self.availability.loss.take_if(|loss| *loss != Loss::Removed).is_some() {
            tracing::info!("display restored");
            // Only a flip proves that the buffers held from before are off screen.
            self.blank();
            self.find_phase(now);
        }
    }

    fn interrupt(&mut self, reason: Unavailable) {
        self.availability.interruptions += 1;
        self.availability.last_interruption = reason;
        self.availability.first_live_token = self.next_token;
        self.availability.search = None;
        self.notifications = Notifications::default();
        self.origins.restart();
    }

    /// Holds origins back until the display has shown where its refreshes fall.
    pub(super) fn find_phase(&mut self, now: Time) {
        if self.availability().is_err() {
            return;
        }
        if self.capabilities.route == Route::Composited {
            return self.find_phase_from_frames(now);
        }
        let refresh = self.grid.timing.refresh;
        let kind = match self.capabilities.vblank_events {
            true => ClockKind::Measured,
            false if self.availability.flips_at_once => ClockKind::Synthetic,
            false => ClockKind::Estimated,
        };
        if kind == ClockKind::Estimated && !self.grid.is_variable() {
            self.screen.blanks_owed = PROBE_FLIPS;
        }
        self.grid.clock.restart(kind, refresh, now);
        self.notifications.last_refresh = None;
        self.screen.forget_place();
        self.origins.restart();
        let until = now + PHASE_TIMEOUT + refresh * i64::from(PROBE_FLIPS);
        self.availability.search = Some(PhaseSearch { until, flips: [None; 4] });
    }

    /// Learns from a flip on a display without vblank events.
    pub(super) fn observe_flip(&mut self, committed: Time, at: Time, now: Time) {
        let (refresh, blanking) = (self.grid.timing.refresh, self.grid.timing.blanking());
        if let Some(search) = &mut self.availability.search {
            let took = at - committed;
            search.flips = [search.flips[1], search.flips[2], search.flips[3], Some((at, took))];
            match search.flips {
                // NVIDIA completes a commit at once if no plane was active before it.
                [.., None, _] => return,
                // Three flips within one refresh cannot each have waited for one. Nor can two that
                // took less than one blanking, however long this program paused between them.
                [Some(_), Some((earlier, _)), Some((_, last_took)), _]
                    if at - earlier < refresh || last_took + took < blanking =>
                {
                    self.availability.flips_at_once = true;
                    self.grid.clock.restart(ClockKind::Synthetic, refresh, now);
                }
                _ => {}
            }
        }
        self.grid.clock.observe(at);
    }

    pub(super) fn settle(&mut self, now: Time) {
        let Some(search) = self.availability.search else { return };
        let has_phase = self.grid.clock.has_phase() || self.grid.is_variable();
        if !self.is_blanking() && (has_phase || search.until <= now) {
            self.availability.search = None;
        }
    }

    pub(super) fn settle_timer(&self) -> Time {
        let search = self.availability.search.filter(|_| !self.is_blanking());
        search.map_or(Time::NEVER, |search| search.until)
    }
}
