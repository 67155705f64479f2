//! An output that another program drives, as a backend that only reports its refreshes.

use std::os::fd::{AsFd, BorrowedFd};
use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;
use vline_kms::{Device, Event, Observer, Timestamp};

use super::kms::{STATUS_PERIOD, timing_of};
use super::{Allocation, Backend, Commit, Fact, Layer, Refusal};
use crate::{
    Capabilities, Display, DisplayInfo, Error, FlipKind, Fourcc, Loss, RefreshMode, Route, Span,
    Time, kms,
};

/// Nothing tells how long a present takes to reach the driver, so this allows for a hop through an
/// X server as well as the kernel's own work.
const COMMIT_MARGIN: Span = Span::from_micros(1500);
const NO_BUFFERS: Error = Error::Unsupported("buffers, as the program presents by its own means");

impl Display {
    /// Follows the refreshes of the first output that shows a picture, for a program that presents
    /// by its own means, through [`Pipeline::present_by`](crate::Pipeline::present_by).
    ///
    /// It never holds the display, and cannot know when or whether a frame was shown.
    pub fn observe_default() -> Result<Self, Error> {
        let mut reasons = Vec::new();
        for card in kms::list_cards()? {
            match card.map_err(Error::from).and_then(|card| Self::observe(card.path, None)) {
                Ok(display) => return Ok(display),
                Err(reason) => reasons.push(reason.to_string()),
            }
        }
        Err(Error::NothingToObserve(reasons.join("; ")))
    }

    /// As [`observe_default`](Self::observe_default), for a connector such as `DP-2` of a card such
    /// as `/dev/dri/card0`, or for the card's first that shows a picture.
    pub fn observe(card: impl AsRef<Path>, connector: Option<&str>) -> Result<Self, Error> {
        let device = Device::open(card)?;
        let observer = device.observe(connector)?;
        if !observer.has_vblank() {
            return Err(Error::NothingToObserve(format!(
                "{} ({}) reports no vblanks; switch the screen on, or with NVIDIA's driver set \
                 nvidia-drm.vblank=1",
                device.path().display(),
                device.driver()
            )));
        }
        let state =
            State { observer: observer.into(), watching: true, loss: None, news: Vec::new() };
        Ok(Self::from_backend(ObserverBackend { device, state: Mutex::new(state) }))
    }
}

#[derive(Debug)]
struct ObserverBackend {
    /// Opened for this alone, so all of its events are the observer's.
    device: Device,
    state: Mutex<State>,
}

#[derive(Debug)]
struct State {
    observer: Arc<Observer>,
    watching: bool,
    loss: Option<Loss>,
    news: Vec<Fact>,
}

impl State {
    fn keep_vblanks_coming(&self) {
        if self.watching && self.loss.is_none() {
            // The next look at the connector finds out why, if this fails.
            let _ = self.observer.request_vblank();
        }
    }
}

impl ObserverBackend {
    /// A new observer for the same connector, which its master may have given another CRTC or mode.
    fn observe_again(&self, connector: &str) -> Result<Observer, Loss> {
        match self.device.observe(Some(connector)) {
            Ok(observer) if observer.has_vblank() => Ok(observer),
            Ok(_) | Err(kms::Error::ScreenOff { .. }) => Err(Loss::ScreenOff),
            Err(kms::Error::Removed { .. }) => Err(Loss::Removed),
            Err(_) => Err(Loss::Unplugged),
        }
    }
}

impl Backend for ObserverBackend {
    fn info(&self) -> DisplayInfo {
        let observer = &self.state.lock().observer;
        DisplayInfo {
            name: format!("{}:{}", self.device.path().display(), observer.connector()),
            driver: self.device.driver().into(),
            device: None,
            size: observer.mode().size(),
            timing: timing_of(&observer.mode()),
            capabilities: Capabilities {
                vblank_events: true,
                tearing: false,
                longest_refresh: None,
                commit_margin: COMMIT_MARGIN,
                route: Route::Observed,
            },
            planes: Vec::new(),
        }
    }

    fn fd(&self) -> Option<BorrowedFd<'_>> {
        Some(self.device.as_fd())
    }

    fn next_fact(&self) -> Time {
        if self.state.lock().news.is_empty() { Time::NEVER } else { Time::default() }
    }

    fn poll_fact(&self, _now: Time) -> Option<Fact> {
        let mut state = self.state.lock();
        if !state.news.is_empty() {
            return Some(state.news.remove(0));
        }
        if let Some(Event::Refresh { time, .. }) = state.observer.next_event() {
            return Some(Fact::Refresh(Time::from_nanos(time.map_or(0, Timestamp::as_nanos))));
        }
        state.keep_vblanks_coming();
        None
    }

    fn set_watching(&self, watching: bool, _now: Time) {
        let mut state = self.state.lock();
        state.watching = watching;
        state.keep_vblanks_coming();
    }

    fn maintain(&self, now: Time) -> Time {
        let (old, known) = match &*self.state.lock() {
            State { watching: false, .. } | State { loss: Some(Loss::Removed), .. } => {
                return Time::NEVER;
            }
            state => (state.observer.clone(), state.loss),
        };
        if known.is_some() || !old.is_current() {
            let found = self.observe_again(old.connector());
            let mut state = self.state.lock();
            state.loss = found.as_ref().err().copied();
            match found {
                Ok(new) => {
                    state.news.push(Fact::Mode(timing_of(&new.mode()), RefreshMode::Fixed));
                    state.news.extend(known.map(|_| Fact::Restored));
                    state.observer = new.into();
                }
                Err(loss) => state.news.push(Fact::Lost(loss)),
            }
        }
        now + STATUS_PERIOD
    }

    fn test(&self, _layers: &[Layer]) -> Result<(), Error> {
        Err(NO_BUFFERS)
    }

    fn commit(&self, _commit: Commit, _layers: &[Layer], _now: Time) -> Result<FlipKind, Refusal> {
        Err(Refusal::Rejected)
    }

    fn create_buffer(&self, _size: (u32, u32), _: Fourcc) -> Result<(Allocation, u32), Error> {
        Err(NO_BUFFERS)
    }
}
