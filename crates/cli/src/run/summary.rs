//! What a run prints at its end.

use std::fmt;

use vline::{ClockKind, DisplayInfo, FittedInterval, Period, Pipeline, Route, Scheduled, Span};

use crate::figures::Figures;
use crate::pace::Events;

/// Holds no part of the pipeline, so that the display can be given back before it is printed.
#[derive(Debug)]
pub struct Summary {
    display: DisplayInfo,
    clock: ClockKind,
    pace: Option<(FittedInterval, Period)>,
    events: Events,
    origin: Scheduled,
    work: Span,
    figures: Figures,
}

impl Summary {
    pub fn new(
        pipeline: &Pipeline,
        events: Events,
        origin: Scheduled,
        work: Span,
        figures: Figures,
    ) -> Self {
        let (display, clock) = (pipeline.display().info(), pipeline.clock_kind());
        Self { display, clock, pace: pipeline.frame_interval(), events, origin, work, figures }
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { display, clock, pace, events, origin, work, figures } = self;
        let DisplayInfo { name, driver, size: (width, height), timing, .. } = display;
        let source = match clock {
            _ if display.capabilities.route == Route::Composited => {
                "from the compositor's feedback"
            }
            ClockKind::Measured => "from vblank timestamps",
            ClockKind::Estimated => "from flips, as the driver has no vblank events",
            ClockKind::Synthetic => "at the mode's rate, as the driver's flips complete at once",
        };
        writeln!(f, "display     {name} ({driver})")?;
        writeln!(f, "mode        {width}x{height} at {:.2} Hz", timing.refresh.as_hz())?;
        writeln!(f, "clock       {clock}, {source}")?;
        if let Some((interval, period)) = pace {
            let (rate, period) = (interval.length.as_hz(), period.get());
            let cadence = if interval.even { "" } else { " (uneven in this mode)" };
            writeln!(f, "pace        {rate:.2} Hz{cadence}, period {period}, work {work}")?;
        }
        let Scheduled { line, lead, lengthened, .. } = origin;
        let moved =
            if *lengthened { " (moved earlier: --offset is past the deadline)" } else { "" };
        writeln!(f, "events      {events}")?;
        if !events.is_automatic() {
            writeln!(f, "origin      line {line}, {lead} before the screen{moved}")?;
        }
        writeln!(f, "frames      {} shown, {} given up", figures.shown, figures.given_up)?;
        writeln!(f, "latency     {}", figures.latency)?;
        if events.latch {
            writeln!(f, "input age   {}", figures.input_age)?;
        }
        writeln!(f, "wake error  {} (a scanline is {})", figures.wake_error, timing.line())?;
        let percent = figures.repeat_percent();
        writeln!(f, "repeats     {} ({percent:.2} % of intervals)", figures.repeats)?;
        write!(f, "late frames {}", figures.late)
    }
}
