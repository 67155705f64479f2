//! What a pipeline's threads share.

use std::cell::OnceCell;
use std::os::fd::BorrowedFd;
use std::sync::{Arc, OnceLock, Weak};

use nix::sys::epoll::{Epoll, EpollCreateFlags, EpollEvent, EpollFlags};
use parking_lot::Mutex;
use vline_events::Engine;

use super::agenda::Agenda;
use super::present::Arrangement;
use super::queue::QueuedFrame;
use super::readiness::Readiness;
use super::sleepers::Sleeper;
use crate::park::Service;
use crate::{Display, Error, Event, EventType, Time};

#[derive(Debug)]
pub(super) struct Shared {
    // First, so that the screen is given back before the buffers on it are removed.
    pub display: Display,
    pub state: Mutex<State>,
    pub planes: usize,
    pub route: crate::Route,
    pub size: Mutex<(u32, u32)>,
    /// The last planes that the display agreed to.
    pub tested: Mutex<Arrangement>,
    /// The display's fd and the pending fences. A simulator has none.
    pub epoll: Option<Arc<Epoll>>,
    /// What is behind the pollable fd of each event type.
    pub ready_events: [OnceLock<Event>; EventType::ALL.len()],
    pub as_service: Weak<dyn Service>,
}

#[derive(Debug)]
pub(super) struct State {
    pub engine: Engine<Event>,
    pub queue: Vec<QueuedFrame>,
    pub sleepers: Vec<Sleeper>,
    pub readiness: Readiness,
    pub watching: bool,
    pub stopping: bool,
    /// Counts waits, so that the oldest is served first.
    pub waits: u64,
    /// The time that the engine has advanced to. It may not have come yet.
    pub engine_time: Time,
    /// Worked out when first needed after each change.
    pub agenda: OnceCell<Agenda>,
}

impl Shared {
    pub fn new(display: Display) -> Result<Arc<Self>, Error> {
        let info = display.info();
        if !info.timing.is_possible() {
            return Err(Error::ImpossibleTiming(info.timing));
        }
        let epoll =
            if display.timebase.is_counted() { None } else { Some(watch(display.backend.fd())?) };
        let state = State {
            engine: Engine::new(display.id, info.timing, info.capabilities, display.timebase.now()),
            queue: Vec::with_capacity(16),
            sleepers: Vec::with_capacity(16),
            readiness: Readiness::default(),
            watching: true,
            stopping: false,
            waits: 0,
            engine_time: Time::default(),
            agenda: OnceCell::new(),
        };
        Ok(Arc::new_cyclic(|this: &Weak<Self>| Self {
            display,
            state: Mutex::new(state),
            planes: info.planes.len(),
            route: info.capabilities.route,
            size: Mutex::new(info.size),
            tested: Mutex::default(),
            epoll,
            ready_events: Default::default(),
            as_service: this.clone(),
        }))
    }
}

fn watch(display: Option<BorrowedFd<'_>>) -> Result<Arc<Epoll>, Error> {
    let epoll =
        Epoll::new(EpollCreateFlags::EPOLL_CLOEXEC).map_err(Error::os("create an epoll"))?;
    if let Some(fd) = display {
        epoll
            .add(fd, EpollEvent::new(EpollFlags::EPOLLIN, 0))
            .map_err(Error::os("watch the display"))?;
    }
    Ok(Arc::new(epoll))
}
