//! A game as a CPU stage and a GPU stage, on an ideal display.

use std::collections::VecDeque;

use vline::sim::{Profile, Simulator};
use vline::{
    Buffer, Cursor, Error, FrameRecord, Interval, InvalidArgument, Period, Pipeline, Plane,
    Schedule, Span,
};

use crate::figures::{Figures, Tally};

/// A long frame in a capture did finish. With no limit at all, the simulator would take a minute's
/// wait for the GPU as a deadlock.
const HANG_TIMEOUT: Span = Span::from_secs(86_400);

/// What one frame costs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Work {
    /// From the origin wait's return to the latch wait, or else to the present.
    pub cpu: Span,
    /// From the submission to the fence, on a GPU that is idle.
    pub gpu: Span,
    /// How much of the CPU stage follows the submission, in an engine that submits throughout the
    /// frame. The latch comes before that part. Captures do not show it.
    pub overlap: Span,
}

impl Work {
    /// Stages of these lengths, one after the other.
    pub fn from_millis(cpu: f64, gpu: f64) -> Self {
        let [cpu, gpu] = [cpu, gpu].map(Span::from_millis_f64);
        Self { cpu, gpu, overlap: Span::ZERO }
    }
}

/// A frame loop on a simulator. It puts the thread that makes it on counted time.
///
/// Schedule the origin through [`pipeline`](Self::pipeline), and the latch if frames are to wait
/// for one. Then [`run`](Self::run) it.
#[derive(Debug)]
pub struct Replay {
    simulator: Simulator,
    pipeline: Pipeline,
    buffer: Buffer,
    refresh: Span,
    /// How long before a refresh a frame must be ready: the blanking and the commit.
    overhead: Span,
    /// The least latency of each frame that has not been tallied, oldest first.
    untallied: VecDeque<Span>,
    /// Until a frame finds no latch scheduled.
    latches: bool,
    cursor: Cursor,
    tally: Tally,
}

impl Replay {
    /// A display of this rate that takes a frame at each refresh, with no event scheduled yet.
    pub fn new(hertz: f64, period: Period) -> Result<Self, Error> {
        let profile = Profile::ideal().at_hz(hertz);
        let timing = profile.timing;
        let overhead = timing.blanking() + profile.commit_time;
        let simulator = Simulator::new();
        let (display, _) = simulator.display(profile);
        let buffer = display.create_buffer()?;
        let pipeline = Pipeline::new(display)?;
        pipeline.set_frame_interval(Interval::REFRESH, period)?;
        pipeline.set_hang_timeout(HANG_TIMEOUT)?;
        let (untallied, cursor, tally) = Default::default();
        let (refresh, latches) = (timing.refresh, true);
        Ok(Self {
            simulator,
            pipeline,
            buffer,
            refresh,
            overhead,
            untallied,
            latches,
            cursor,
            tally,
        })
    }

    /// Vsync with three buffers and no pacing, in which a frame starts two refreshes ahead.
    pub fn unpaced(hertz: f64) -> Result<Self, Error> {
        let replay = Self::new(hertz, Period::TWO)?;
        replay.pipeline.schedule_frame_event(Schedule::origin(Span::ZERO))?;
        Ok(replay)
    }

    /// The pipeline, to configure before the first frame.
    pub fn pipeline(&self) -> &Pipeline {
        &self.pipeline
    }

    /// Plays these frames, and waits for the last to be shown.
    pub fn run(self, frames: impl IntoIterator<Item = Work>) -> Result<Figures, Error> {
        self.run_with(frames, |_, _| Ok(()))
    }

    /// As [`run`](Self::run), and between frames passes on the records of those that have ended.
    pub fn run_with<E: From<Error>>(
        mut self,
        frames: impl IntoIterator<Item = Work>,
        mut ended: impl FnMut(&Pipeline, FrameRecord) -> Result<(), E>,
    ) -> Result<Figures, E> {
        let mut frames = frames.into_iter().fuse();
        loop {
            match frames.next() {
                Some(work) => self.play(work)?,
                None if self.untallied.is_empty() => return Ok(self.tally.figures()),
                None => self.simulator.sleep(self.refresh)?,
            }
            while let Some(record) = self.pipeline.next_record(&mut self.cursor) {
                self.tally.add(&record, self.untallied.pop_front().unwrap_or_default());
                ended(&self.pipeline, record)?;
            }
        }
    }

    fn play(&mut self, Work { cpu, gpu, overlap }: Work) -> Result<(), Error> {
        let overlap = overlap.min(cpu);
        let frame = self.pipeline.wait_origin()?;
        self.simulator.sleep(cpu - overlap)?;
        match self.latches.then(|| self.pipeline.wait_latch(&frame)).transpose() {
            Err(Error::InvalidArgument(InvalidArgument::NotScheduled(_))) => self.latches = false,
            latched => _ = latched?,
        }
        let fence = self.simulator.gpu(gpu);
        self.simulator.sleep(overlap)?;
        self.pipeline.present(frame, &[Plane::new(&self.buffer).fence(fence)])?;
        self.untallied.push_back(cpu.max(cpu - overlap + gpu) + self.overhead);
        Ok(())
    }
}
