//! What a presented frame holds until it has left the screen: its buffers and pending fences.

use std::sync::Arc;

use arrayvec::ArrayVec;
use nix::sys::epoll::{Epoll, EpollEvent, EpollFlags};
use vline_events::FenceState;

use super::shared::Shared;
use crate::buffer::Reservation;
use crate::park::Io;
use crate::plane::Layers;
use crate::{Error, Fence, MAX_PLANES, Time, Token};

#[derive(Debug)]
pub(super) struct QueuedFrame {
    pub token: Token,
    pub layers: Layers,
    pending: ArrayVec<WatchedFence, MAX_PLANES>,
    /// The fences that have ended, taken together. `None` once the engine has been told.
    ended: Option<FenceState>,
    _reservations: ArrayVec<Reservation, MAX_PLANES>,
}

impl QueuedFrame {
    pub fn new<'a>(
        token: Token,
        layers: Layers,
        fences: impl IntoIterator<Item = &'a Fence>,
        shared: &Shared,
        deadline: Time,
        now: Time,
    ) -> Result<Self, Error> {
        let mut frame = Self {
            token,
            _reservations: layers
                .iter()
                .map(|layer| layer.buffer.reserve())
                .collect::<Result<_, _>>()?,
            layers,
            pending: ArrayVec::new(),
            ended: Some(FenceState::Signalled(now)),
        };
        for fence in fences {
            match fence.state(now) {
                FenceState::Pending => {
                    frame.pending.push(WatchedFence::new(fence, shared, deadline)?)
                }
                ended => frame.ended = frame.ended.map(|others| join(others, ended)),
            }
        }
        Ok(frame)
    }

    /// How its fences ended, once. Kernel fences are asked only when an fd was readable.
    pub fn poll_fences(&mut self, io: Io, now: Time) -> Option<FenceState> {
        let ended = self.ended.as_mut()?;
        self.pending.retain(|watched| {
            let skipped = watched.epoll.is_some() && io == Io::Quiet;
            let state = if skipped { FenceState::Pending } else { watched.fence.state(now) };
            *ended = join(*ended, state);
            state == FenceState::Pending
        });
        if *ended == FenceState::Failed {
            self.pending.clear();
        }
        self.ended.take_if(|_| self.pending.is_empty())
    }

    /// When a fence will signal by itself.
    pub fn fence_timer(&self) -> Time {
        self.pending.iter().map(|watched| watched.fence.time()).min().unwrap_or(Time::NEVER)
    }
}

fn join(ended: FenceState, other: FenceState) -> FenceState {
    match (ended, other) {
        (FenceState::Signalled(a), FenceState::Signalled(b)) => FenceState::Signalled(a.max(b)),
        (_, FenceState::Failed) => FenceState::Failed,
        _ => ended,
    }
}

/// A pending fence, whose fd wakes the service thread.
#[derive(Debug)]
struct WatchedFence {
    fence: Fence,
    epoll: Option<Arc<Epoll>>,
}

impl WatchedFence {
    fn new(fence: &Fence, shared: &Shared, deadline: Time) -> Result<Self, Error> {
        let fence = fence.try_clone()?;
        let mut epoll = None;
        if let Some(fd) = fence.fd() {
            let watched = shared.epoll.as_ref().ok_or(Error::FdInSimulator)?;
            let readable = EpollEvent::new(EpollFlags::EPOLLIN, 0);
            watched.add(fd, readable).map_err(Error::os("watch a fence"))?;
            epoll = Some(Arc::clone(watched));
        }
        fence.expect_by(deadline, &shared.as_service);
        Ok(Self { fence, epoll })
    }
}

impl Drop for WatchedFence {
    fn drop(&mut self) {
        // Closing the fd is not enough while the program has another for the same file.
        if let (Some(epoll), Some(fd)) = (&self.epoll, self.fence.fd()) {
            let _ = epoll.delete(fd);
        }
    }
}
