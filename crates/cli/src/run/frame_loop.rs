//! Wait, draw, present.

use anyhow::{Context, Result};
use vline::log::FrameLog;
use vline::{Cursor, Error, Event, Loss, Pipeline, Plane, Span, Token, Wait, Woken};
use vline_cli::ending::{PAUSE_STEP, passing_loss};

use super::pattern::Pattern;
use super::status::StatusLine;
use crate::figures::Figures;

/// A run ends at whichever of these comes first.
#[derive(Clone, Copy, Debug)]
pub struct Length {
    pub frames: u64,
    /// Pauses do not count.
    pub time: Span,
}

/// What a frame does between its origin and its present.
#[derive(Clone, Copy, Debug)]
pub struct Steps {
    pub work: Span,
    /// Whether the work is followed by a wait for the latch.
    pub latch: bool,
}

#[derive(Debug)]
pub struct FrameLoop<'a> {
    pipeline: &'a Pipeline,
    pattern: Pattern,
    figures: &'a mut Figures,
    status: StatusLine,
    log: Option<&'a FrameLog>,
    interrupted: &'a Event,
    cursor: Cursor,
    last_token: Option<Token>,
}

impl<'a> FrameLoop<'a> {
    pub fn new(
        pipeline: &'a Pipeline,
        pattern: Pattern,
        figures: &'a mut Figures,
        status: StatusLine,
        log: Option<&'a FrameLog>,
        interrupted: &'a Event,
    ) -> Self {
        let (cursor, last_token) = Default::default();
        Self { pipeline, pattern, figures, status, log, interrupted, cursor, last_token }
    }

    /// Returns once the last frame has ended. The figures are up to date even after an error.
    pub fn run(mut self, steps: Steps, length: Length) -> Result<()> {
        let shown = self.show_frames(steps, length);
        let result = shown.and_then(|()| self.pipeline.flush());
        self.count_ended_frames();
        result.context("the run ended early")
    }

    fn show_frames(&mut self, steps: Steps, length: Length) -> Result<(), Error> {
        let mut end = self.pipeline.now() + length.time;
        while self.last_token.map_or(0, Token::serial) < length.frames
            && self.pipeline.now() < end
            && !self.interrupted.take()
            && !self.log.is_some_and(FrameLog::has_failed)
        {
            match self.show_frame(steps) {
                Ok(()) => self.count_ended_frames(),
                Err(error) => end += self.pause(passing_loss(error)?)?,
            }
        }
        Ok(())
    }

    fn show_frame(&mut self, steps: Steps) -> Result<(), Error> {
        let interrupted = [self.interrupted.into()];
        let woken = self.pipeline.wait_frame_event(Wait::origin().or_any(&interrupted))?;
        let Woken::Origin(frame) = woken else { return Ok(()) };
        self.last_token = Some(frame.token());
        let interval = self.pipeline.frame_interval().map_or(Span::MAX, |(fit, _)| fit.length);
        let Some(buffer) = self.pattern.draw(frame.target(), interval)? else { return Ok(()) };
        vline_wayland::limit_damage(frame.token(), &buffer, self.pattern.changes());
        // Sleeping stands in for work. Ctrl-C cuts it short.
        self.interrupted.wait(frame.woke() + steps.work - self.pipeline.now())?;
        if steps.latch {
            drop(self.pipeline.wait_frame_event(Wait::latch(frame.token()).or_any(&interrupted))?);
        }
        self.pipeline.present(frame, &[Plane::new(&buffer)])?;
        Ok(())
    }

    /// Waits until the display is back or the user has had enough, and returns how long that took.
    fn pause(&mut self, loss: Loss) -> Result<Span, Error> {
        let began = self.pipeline.now();
        self.status.note(format_args!("paused: {loss}, or press Ctrl-C"));
        while !self.interrupted.take() {
            if self.pipeline.wait_until_available(PAUSE_STEP)? {
                self.status.note("the display is back");
                self.pattern.fit(self.pipeline.display())?;
                break;
            }
        }
        Ok(self.pipeline.now() - began)
    }

    fn count_ended_frames(&mut self) {
        while let Some(record) = self.pipeline.next_record(&mut self.cursor) {
            self.figures.add(&record);
            self.status.update(&record, self.figures);
        }
    }
}
