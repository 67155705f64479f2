//! Frame loops of several shapes, each measuring how late it learns of its event.

use std::sync::Mutex;
use std::thread;

use anyhow::{Result, bail};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

use vline::sim::Profile;
use vline::{
    Buffer, Display, Event, EventType, Frame, Interval, Period, Pipeline, Plane, Reset, Schedule,
    Span, Time, Wait, Waitable, Woken, now,
};

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Plain,
    Latch,
    /// So many events that are never set join the wait.
    Waitables(usize),
    /// So many threads take the origins of one pipeline in turn.
    Threads(i64),
    /// So many pipelines, with a thread each.
    Outputs(usize),
    PolledFd,
    /// Nobody waits for the origin. A spinning thread sees when its ancillary event is set.
    Ancillary,
}

pub struct Loop {
    shape: Shape,
    outputs: Vec<Output>,
}

pub struct Output {
    pub pipeline: Pipeline,
    buffer: Buffer,
    events: Vec<Event>,
}

impl Loop {
    pub fn new(hz: f64, shape: Shape) -> Result<Self> {
        let count = if let Shape::Outputs(count) = shape { count } else { 1 };
        let outputs = (0..count).map(|_| Output::new(hz, shape)).collect::<Result<_>>()?;
        Ok(Self { shape, outputs })
    }

    /// Runs `count` frames on each output, which is suspended before and after.
    pub fn run(&self, count: i64) -> Result<Vec<Span>> {
        let threads = if let Shape::Threads(threads) = self.shape { threads } else { 1 };
        let waiters: Vec<_> =
            self.outputs.iter().flat_map(|o| (0..threads).map(move |_| o)).collect();
        let lateness = Mutex::new(Vec::new());
        let work = |output: &Output| {
            let own = (0..count / threads).map(|_| output.frame(self.shape));
            own.collect::<Result<Vec<_>>>().map(|own| lateness.lock().unwrap().extend(own))
        };
        self.outputs.iter().for_each(|output| output.pipeline.resume());
        thread::scope(|scope| {
            let others: Vec<_> = waiters[1..].iter().map(|o| scope.spawn(|| work(o))).collect();
            work(waiters[0])?;
            others.into_iter().try_for_each(|other| other.join().expect("no waiter panics"))
        })?;
        self.outputs.iter().try_for_each(|output| output.pipeline.suspend())?;
        Ok(lateness.into_inner()?)
    }
}

impl Output {
    pub fn new(hz: f64, shape: Shape) -> Result<Self> {
        let pipeline = Pipeline::new(Display::open_virtual(Profile::ideal().at_hz(hz)))?;
        let buffer = pipeline.display().create_buffer()?;
        let count = if let Shape::Waitables(count) = shape { count } else { 1 };
        let events: Vec<_> =
            (0..count).map(|_| Event::new(Reset::Auto)).collect::<Result<_, _>>()?;
        let signals = if shape == Shape::Ancillary { &events[..] } else { &[] };
        let interval = pipeline.set_frame_interval(Interval::REFRESH, Period::ONE)?;
        pipeline.schedule_frame_event(Schedule::origin(interval.length / 4).signalling(signals))?;
        if shape == Shape::Latch {
            pipeline.schedule_frame_event(Schedule::latch(interval.length / 2))?;
        }
        pipeline.suspend()?;
        Ok(Self { pipeline, buffer, events })
    }

    pub fn present(&self, frame: Frame) -> Result<()> {
        self.pipeline.present(frame, &[Plane::new(&self.buffer)])?;
        Ok(())
    }

    fn frame(&self, shape: Shape) -> Result<Span> {
        let (frame, woke) = self.wait(shape)?;
        let mut late = woke - frame.origin().expect("only an early token has none").due;
        if shape == Shape::Latch {
            let woken = self.pipeline.wait_frame_event(Wait::latch(frame.token()))?;
            let woke = now();
            let Woken::Event(latch) = woken else { bail!("{woken:?} ended a latch wait") };
            late = woke - latch.time;
        }
        self.present(frame)?;
        Ok(late)
    }

    fn wait(&self, shape: Shape) -> Result<(Frame, Time)> {
        let others: Vec<Waitable> = self.events.iter().map(Into::into).collect();
        let mut seen = None;
        let wait = match shape {
            Shape::Waitables(_) => Wait::origin().or_any(&others),
            Shape::PolledFd => {
                let fd = self.pipeline.event_fd(EventType::Origin)?;
                poll(&mut [PollFd::new(fd, PollFlags::POLLIN)], PollTimeout::NONE)?;
                Wait::origin()
            }
            Shape::Ancillary => {
                while !self.events[0].take() {
                    std::hint::spin_loop();
                }
                seen = Some(now());
                Wait::origin()
            }
            _ => Wait::origin(),
        };
        let woken = self.pipeline.wait_frame_event(wait)?;
        let woke = now();
        let Woken::Origin(frame) = woken else { bail!("{woken:?} ended an origin wait") };
        Ok((frame, seen.unwrap_or(woke)))
    }
}
