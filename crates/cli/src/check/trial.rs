//! The frame loop that the checks share.

use anyhow::{Context, Result, bail, ensure};
use vline::{
    Buffer, Cursor, Display, Event, Frame, FrameRecord, Interval, Period, Pipeline, Plane,
    Schedule, Shown, Span, Tearing, Time, Token, Wait, Woken,
};

/// Longer than a pipeline takes to get over any fault.
pub const PATIENCE: Span = Span::from_secs(4);
const DEEPEST: Period = Period::THREE;
/// Frames that start under the old pace, after it is changed (E5).
const WARM_UP: usize = DEEPEST.get() + 2;
/// A check runs for at least this many refreshes, so that a slow mode gives enough samples.
const LEAST_REFRESHES: i64 = 30;
const GREY: u8 = 0x20;

#[derive(Debug)]
pub struct Trial {
    pub pipeline: Pipeline,
    pub buffers: Vec<Buffer>,
    /// The refresh that the mode states.
    pub refresh: Span,
    interrupted: Event,
}

/// What to present for a frame.
#[derive(Debug)]
pub struct Presentation {
    pub planes: Vec<Plane>,
    pub tearing: Tearing,
    /// Not before this time.
    pub at: Time,
}

impl Trial {
    pub fn new(display: Display, interrupted: Event) -> Result<Self> {
        let grey = |_| {
            let buffer = display.create_buffer()?;
            buffer.pixels()?.fill(GREY);
            Ok(buffer)
        };
        let buffers = (0..=DEEPEST.get()).map(grey).collect::<Result<_>>()?;
        let refresh = display.info().timing.refresh;
        Ok(Self { pipeline: Pipeline::new(display)?, buffers, refresh, interrupted })
    }

    pub fn can_go_on(&self) -> bool {
        self.pipeline.availability().is_ok() && !self.interrupted.take()
    }

    pub fn pace(&self, interval: Interval, period: Period, offset: Span) -> Result<()> {
        self.pipeline.set_frame_interval(interval, period)?;
        self.pipeline.schedule_frame_event(Schedule::origin(offset))?;
        (0..WARM_UP).try_for_each(|_| self.frame(|_, _| {}).map(drop))
    }

    /// Frames that are ready long before their targets, so that only the display can be late.
    pub fn queued_frames(&self, interval: Interval, seconds: f64) -> Result<Vec<FrameRecord>> {
        self.pace(interval, DEEPEST, Span::ZERO)?;
        self.frames(seconds, |_, _| {})
    }

    /// One frame at a time, each presented as `adjust` says.
    pub fn single_frames(
        &self,
        seconds: f64,
        adjust: impl FnMut(&Frame, &mut Presentation),
    ) -> Result<Vec<FrameRecord>> {
        self.pace(Interval::REFRESH, Period::ONE, Span::ZERO)?;
        self.frames(seconds, adjust)
    }

    /// Runs frames for a while, and returns their records. Each of them was shown.
    pub fn frames(
        &self,
        seconds: f64,
        mut adjust: impl FnMut(&Frame, &mut Presentation),
    ) -> Result<Vec<FrameRecord>> {
        let end = self.end_after(seconds);
        let first = self.frame(&mut adjust)?;
        let (mut last, mut cursor) = (first, Cursor::default());
        let mut records = Vec::<FrameRecord>::new();
        while self.pipeline.now() < end || records.last().is_none_or(|ended| ended.token < last) {
            if self.pipeline.now() < end {
                last = self.frame(&mut adjust)?;
            } else {
                ensure!(self.pipeline.now() < end + PATIENCE, "frame {last} was never shown");
                self.sleep_until(self.pipeline.now() + self.refresh)?;
            }
            let ended = std::iter::from_fn(|| self.pipeline.next_record(&mut cursor));
            records.extend(ended.filter(|record| record.token >= first));
        }
        if let Some(lost) = records.iter().find(|record| record.shown().is_none()) {
            self.pipeline.availability()?;
            bail!("frame {} ended as {:?}", lost.token, lost.outcome);
        }
        Ok(records)
    }

    pub fn end_after(&self, seconds: f64) -> Time {
        let length = Span::from_secs(1).scaled(seconds);
        self.pipeline.now() + length.max(self.refresh * LEAST_REFRESHES)
    }

    pub fn wait(&self, wait: Wait<'_>) -> Result<Woken> {
        ensure!(!self.interrupted.take(), "interrupted");
        match self.pipeline.wait_frame_event(wait.timeout(PATIENCE))? {
            Woken::TimedOut => bail!("a wait found no event in {PATIENCE}"),
            woken => Ok(woken),
        }
    }

    fn frame(&self, adjust: impl FnOnce(&Frame, &mut Presentation)) -> Result<Token> {
        let Woken::Origin(frame) = self.wait(Wait::origin())? else { bail!("no origin came") };
        let token = frame.token();
        let buffer = self.buffers.iter().find(|buffer| buffer.is_free());
        let planes = vec![Plane::new(buffer.context("an origin came with no buffer free")?)];
        let mut presentation = Presentation { planes, tearing: Tearing::Never, at: frame.woke() };
        adjust(&frame, &mut presentation);
        self.sleep_until(presentation.at)?;
        self.pipeline.present_with(frame, &presentation.planes, presentation.tearing)?;
        Ok(token)
    }

    fn sleep_until(&self, time: Time) -> Result<()> {
        let length = (time - self.pipeline.now()).max(Span::ZERO);
        ensure!(!self.interrupted.wait(length)?, "interrupted");
        Ok(())
    }
}

/// Each frame with how it reached the screen.
pub fn shown(records: &[FrameRecord]) -> impl Iterator<Item = (&FrameRecord, &Shown)> {
    records.iter().filter_map(|record| Some((record, record.shown()?)))
}

/// The times between neighbouring frames that the driver stamped.
pub fn gaps(records: &[FrameRecord]) -> impl Iterator<Item = Span> {
    let stamp = |record: &FrameRecord| record.shown().filter(|s| !s.estimated).map(|s| s.at);
    records.windows(2).filter_map(move |pair| Some(stamp(&pair[1])? - stamp(&pair[0])?))
}

/// The per cent of frames for which `holds` is true.
pub fn percent(records: &[FrameRecord], holds: impl Fn(&FrameRecord, &Shown) -> bool) -> f64 {
    let count = shown(records).filter(|(record, shown)| holds(record, shown)).count();
    100.0 * count as f64 / records.len().max(1) as f64
}

/// Signed spans in order. There is at least one.
#[derive(Debug)]
pub struct Samples(Vec<Span>);

impl Samples {
    pub fn new(spans: impl IntoIterator<Item = Span>) -> Result<Self> {
        let mut spans: Vec<_> = spans.into_iter().collect();
        ensure!(!spans.is_empty(), "the driver gave no usable times");
        spans.sort_unstable();
        Ok(Self(spans))
    }

    pub fn percentile(&self, percent: f64) -> Span {
        self.0[((self.0.len() - 1) as f64 * percent / 100.0).round() as usize]
    }
}
