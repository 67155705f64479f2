//! Parking on a counted clock. One thread runs at a time, and the clock moves only when all are
//! parked, so a run is the same every time.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Arc, Weak};
use std::thread::{self, ThreadId};

use parking_lot::{Condvar, Mutex, MutexGuard};
use vline_events::{Span, Time};

use super::{Io, Waker};
use crate::Error;

/// Far from zero, which is the kernel's mark of an invalid timestamp.
const START: Time = Time::from_nanos(1_000_000_000_000);
/// Displays tick for ever, so a deadlock is this long with every thread in an endless wait.
const DEADLOCK_AFTER: Span = Span::from_secs(60);

thread_local! {
    static CURRENT: RefCell<Weak<Scheduler>> = const { RefCell::new(Weak::new()) };
    /// `thread::current` counts a reference each time.
    static ID: ThreadId = thread::current().id();
}

fn own_id() -> ThreadId {
    ID.with(|id| *id)
}

/// What would have a thread of its own on the real clock.
pub(crate) trait Service: Send + Sync {
    /// Does what is due, and returns when to be called next.
    fn pump(&self, io: Io) -> Time;
}

#[derive(Debug)]
pub(crate) struct Scheduler {
    now: AtomicI64,
    threads: Mutex<Threads>,
    turn_changed: Condvar,
}

#[derive(Debug)]
struct Threads {
    running: Option<Member>,
    parked: VecDeque<(Member, Time)>,
    services: Vec<Weak<dyn Service>>,
    /// The running thread was chosen only to be told so.
    deadlocked: bool,
}

#[derive(Debug)]
struct Member {
    id: ThreadId,
    waker: Waker,
}

impl Member {
    fn new(id: ThreadId) -> Self {
        Self { id, waker: Waker::new(None) }
    }
}

impl Threads {
    fn running_as(&self, id: ThreadId) -> Option<&Member> {
        self.running.as_ref().filter(|member| member.id == id)
    }
}

impl Scheduler {
    /// A scheduler in which the calling thread is running.
    pub fn new() -> Arc<Self> {
        let threads = Threads {
            running: Some(Member::new(own_id())),
            parked: VecDeque::with_capacity(16),
            services: Vec::new(),
            deadlocked: false,
        };
        let scheduler = Arc::new(Self {
            now: AtomicI64::new(START.as_nanos()),
            threads: Mutex::new(threads),
            turn_changed: Condvar::new(),
        });
        CURRENT.set(Arc::downgrade(&scheduler));
        scheduler
    }

    pub fn of_thread() -> Option<Arc<Self>> {
        CURRENT.try_with(|current| current.borrow().upgrade()).ok().flatten()
    }

    pub fn now(&self) -> Time {
        Time::from_nanos(self.now.load(Ordering::Relaxed))
    }

    pub fn add_service(&self, service: Weak<dyn Service>) {
        let services = &mut self.threads.lock().services;
        services.retain(|service| service.strong_count() > 0);
        services.push(service);
    }

    pub fn waker(&self) -> Result<Waker, Error> {
        let threads = self.threads.lock();
        let member = threads.running_as(own_id()).ok_or(Error::ForeignThread)?;
        Ok(member.waker.clone())
    }

    pub fn park(&self, until: Time) -> Result<(), Error> {
        let id = own_id();
        let mut threads = self.threads.lock();
        let member =
            threads.running.take_if(|member| member.id == id).ok_or(Error::ForeignThread)?;
        threads.parked.push_back((member, until));
        self.pass_turn(&mut threads);
        self.await_turn(&mut threads, id);
        if threads.deadlocked { Err(Error::Deadlock) } else { Ok(()) }
    }

    /// Starts a thread, which first runs when the caller parks.
    pub fn spawn<T: Send + 'static>(
        self: &Arc<Self>,
        body: impl FnOnce() -> T + Send + 'static,
    ) -> thread::JoinHandle<thread::Result<T>> {
        let scheduler = Arc::clone(self);
        let handle = thread::spawn(move || {
            CURRENT.set(Arc::downgrade(&scheduler));
            scheduler.await_turn(&mut scheduler.threads.lock(), own_id());
            let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(body));
            let mut threads = scheduler.threads.lock();
            threads.running = None;
            // One of them may be waiting to join this one.
            threads.parked.iter().for_each(|(member, _)| member.waker.wake());
            scheduler.pass_turn(&mut threads);
            result
        });
        self.threads.lock().parked.push_back((Member::new(handle.thread().id()), self.now()));
        handle
    }

    pub fn is_parked(&self, id: ThreadId) -> bool {
        self.threads.lock().parked.iter().any(|(member, _)| member.id == id)
    }

    /// Runs the services and the clock until a thread can go on.
    fn pass_turn(&self, threads: &mut Threads) {
        let give_up_at = self.now() + DEADLOCK_AFTER;
        let chosen = loop {
            let services = threads.services.iter().filter_map(Weak::upgrade);
            let service_due =
                services.map(|service| service.pump(Io::Quiet)).min().unwrap_or(Time::NEVER);
            let now = self.now();
            let can_run =
                |(member, until): &(Member, Time)| member.waker.take_woken() || *until <= now;
            if let Some(index) = threads.parked.iter().position(can_run) {
                break Some(index);
            }
            let thread_due = threads.parked.iter().map(|&(_, until)| until).min();
            match thread_due.unwrap_or(Time::NEVER) {
                Time::NEVER if service_due > give_up_at => break None,
                due => self.now.store(due.min(service_due).max(now).as_nanos(), Ordering::Relaxed),
            }
        };
        threads.deadlocked = chosen.is_none();
        threads.running = threads.parked.remove(chosen.unwrap_or(0)).map(|(member, _)| member);
        self.turn_changed.notify_all();
    }

    fn await_turn(&self, threads: &mut MutexGuard<'_, Threads>, id: ThreadId) {
        self.turn_changed.wait_while(threads, |threads| threads.running_as(id).is_none());
    }
}
