//! Turns the compositor's events into facts for the pipeline.

use std::collections::VecDeque;
use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::sync::Arc;
use std::time::Duration;

use nix::sys::eventfd::{EfdFlags, EventFd};
use nix::time::ClockId;
use parking_lot::Mutex;
use vline::backend::{CommitId, Fact, Feedback};
use vline::{Span, Time, Timing};
use wayland_client::globals::GlobalListContents;
use wayland_client::protocol::wl_buffer::WlBuffer;
use wayland_client::protocol::wl_callback::WlCallback;
use wayland_client::protocol::wl_output::{self, WlOutput};
use wayland_client::protocol::wl_registry::WlRegistry;
use wayland_client::protocol::wl_shm::WlShm;
use wayland_client::protocol::wl_shm_pool::WlShmPool;
use wayland_client::{WEnum, delegate_noop};
use wayland_protocols::wp::presentation_time::client::wp_presentation::{self, WpPresentation};
use wayland_protocols::wp::presentation_time::client::wp_presentation_feedback::{
    self, WpPresentationFeedback,
};

use crate::reader::on_event;

/// For a compositor that lists no output, until its feedback says better.
const USUAL_TIMING: Timing =
    Timing { refresh: Span::from_hz(60.0), total_lines: 1080, visible_lines: 1080 };

/// Facts on their way from the reader's thread to the pipeline.
#[derive(Debug)]
pub(crate) struct Mailbox {
    facts: Mutex<VecDeque<Fact>>,
    /// Readable while there are any.
    bell: EventFd,
    /// The timing of the window's output, as last stated.
    timing: Mutex<Option<Timing>>,
}

impl Mailbox {
    pub fn new() -> io::Result<Self> {
        Ok(Self {
            facts: Mutex::new(VecDeque::with_capacity(64)),
            bell: EventFd::from_flags(EfdFlags::EFD_CLOEXEC | EfdFlags::EFD_NONBLOCK)?,
            timing: Mutex::default(),
        })
    }

    // The bell's counter only goes between 0 and 1, so neither call on it can fail.
    pub fn post(&self, fact: Fact) {
        let mut facts = self.facts.lock();
        facts.push_back(fact);
        if facts.len() == 1 {
            let _ = self.bell.write(1);
        }
    }

    pub fn take(&self) -> Option<Fact> {
        let mut facts = self.facts.lock();
        let fact = facts.pop_front()?;
        if facts.is_empty() {
            let _ = self.bell.read();
        }
        Some(fact)
    }

    pub fn is_empty(&self) -> bool {
        self.facts.lock().is_empty()
    }

    pub fn timing(&self) -> Timing {
        self.timing.lock().unwrap_or(USUAL_TIMING)
    }
}

impl AsFd for Mailbox {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.bell.as_fd()
    }
}

/// The commit for which the compositor has a buffer.
#[derive(Debug, Default)]
pub(crate) struct Loan(pub Mutex<Option<CommitId>>);

/// The state of the display's event queue.
#[derive(Debug)]
pub(crate) struct Listener {
    pub mailbox: Arc<Mailbox>,
    pub clock: Option<ClockId>,
}

/// A time on the compositor's clock, on ours. Their difference is read afresh, since
/// `CLOCK_MONOTONIC_RAW` drifts from ours and `CLOCK_REALTIME` jumps.
fn on_our_clock(clock: ClockId, time: Duration) -> Option<Time> {
    let theirs = Time::default() + Span::from(time);
    if clock == ClockId::CLOCK_MONOTONIC {
        return Some(theirs);
    }
    // The quickest of a few readings is one that nothing interrupted.
    let reading = |_| {
        let before = vline::now();
        let their_now = Time::default() + Span::from(Duration::from(clock.now().ok()?));
        let took = vline::now() - before;
        Some((took, before + took / 2 - (their_now - theirs)))
    };
    (0..3).filter_map(reading).min().map(|(_, ours)| ours)
}

impl Listener {
    fn tell(&self, id: CommitId, feedback: Feedback) {
        self.mailbox.post(Fact::Feedback(id, feedback));
    }

    fn hear_feedback(&self, id: CommitId, event: wp_presentation_feedback::Event) {
        use wp_presentation_feedback::Event::{Discarded, Presented};
        match event {
            Presented { tv_sec_hi, tv_sec_lo, tv_nsec, refresh, .. } => {
                let seconds =
                    Duration::from_secs(u64::from(tv_sec_hi) << 32 | u64::from(tv_sec_lo));
                let time = seconds.saturating_add(Duration::from_nanos(tv_nsec.into()));
                let at = self.clock.and_then(|clock| on_our_clock(clock, time));
                let refresh = Span::from_nanos(refresh.into());
                let stated = Some(Timing { refresh, ..self.mailbox.timing() });
                let stated = stated.filter(Timing::is_possible);
                if stated.is_some() {
                    *self.mailbox.timing.lock() = stated;
                }
                let refresh = stated.map(|timing| timing.refresh);
                self.tell(id, Feedback::Shown { at: at.unwrap_or_default(), refresh });
            }
            Discarded => self.tell(id, Feedback::Discarded),
            _ => {}
        }
    }

    /// Which output the window will be on is not known yet. With the fastest, no interval that it
    /// could have is refused.
    fn hear_output(&self, event: wl_output::Event) {
        if let wl_output::Event::Mode { flags: WEnum::Value(flags), height, refresh, .. } = event
            && flags.contains(wl_output::Mode::Current)
            && let (Ok(lines), 1..) = (u32::try_from(height), refresh)
        {
            let refresh = Span::from_hz(f64::from(refresh) / 1000.0);
            let timing = Timing { refresh, total_lines: lines, visible_lines: lines };
            let mut known = self.mailbox.timing.lock();
            if timing.is_possible() && known.is_none_or(|known| refresh < known.refresh) {
                *known = Some(timing);
            }
        }
    }
}

on_event!(Listener, WpPresentationFeedback, CommitId, |listener, _, event, id| {
    listener.hear_feedback(*id, event)
});
on_event!(Listener, WlOutput, (), |listener, _, event, _| listener.hear_output(event));
on_event!(Listener, WpPresentation, (), |listener, _, event, _| {
    if let wp_presentation::Event::ClockId { clk_id } = event {
        listener.clock = Some(ClockId::from_raw(clk_id.cast_signed()));
    }
});
on_event!(Listener, WlCallback, CommitId, |listener, _, _, id| listener.tell(*id, Feedback::Drawn));
on_event!(Listener, WlBuffer, Loan, |listener, _, _, loan| {
    if let Some(id) = loan.0.lock().take() {
        listener.tell(id, Feedback::Released);
    }
});
on_event!(Listener, WlRegistry, GlobalListContents, |_, _, _, _| {});
delegate_noop!(Listener: ignore WlShm);
delegate_noop!(Listener: WlShmPool);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_on_another_clock_keeps_its_place_between_two_of_ours() {
        for clock in
            [ClockId::CLOCK_REALTIME, ClockId::CLOCK_MONOTONIC_RAW, ClockId::CLOCK_MONOTONIC]
        {
            let before = vline::now();
            let theirs = Duration::from(clock.now().unwrap()) - Duration::from_secs(1);
            let ours = on_our_clock(clock, theirs).unwrap() + Span::from_secs(1);
            let after = vline::now();
            // Reading the difference takes no longer than all of this did.
            let error = after - before;
            assert!((before - error..=after + error).contains(&ours), "{clock}");
        }
    }

    #[test]
    fn a_clock_that_cannot_be_read_gives_no_time() {
        assert_eq!(on_our_clock(ClockId::from_raw(1000), Duration::ZERO), None);
    }
}
