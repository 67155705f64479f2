//! What a replay prints.

use std::fmt;

use vline::{Scheduled, Span};
use vline_replay::{Capture, Figures, WARM_UP_FRAMES, Work};

use crate::figures::Distribution;
use crate::pace::Events;

/// A capture under vline and under unpaced vsync.
#[derive(Debug)]
pub struct Comparison<'a> {
    pub capture: &'a Capture,
    pub hertz: f64,
    pub events: &'a Events,
    pub origin: Scheduled,
    pub paced: Figures,
    pub unpaced: Figures,
}

impl Comparison<'_> {
    fn describe_capture(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Capture { format, program, other_programs, without_gpu_time, .. } = self.capture;
        let count = self.capture.frames().len();
        let of = program.as_ref().map(|name| format!(" of {name:?}")).unwrap_or_default();
        writeln!(f, "capture     {count} frames{of} ({format})")?;
        if !other_programs.is_empty() {
            writeln!(f, "            also has {other_programs:?}, for --program")?;
        }
        self.describe_left_out(f)?;
        write!(f, "CPU time    {}\nGPU time    ", self.stage(|work| work.cpu))?;
        match *without_gpu_time {
            0 => writeln!(f, "{}", self.stage(|work| work.gpu)),
            all if all == count as u64 => writeln!(f, "not in the capture, so taken as zero"),
            some => {
                let times = self.stage(|work| work.gpu);
                writeln!(f, "{times}; frames that have none, taken as zero: {some}")
            }
        }
    }

    fn describe_left_out(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kinds = [
            (self.capture.of_other_swapchains, "of the program's other swapchains"),
            (self.capture.generated, "whose FrameType is not Application"),
            (self.capture.without_cpu_time, "with no CPU time"),
        ];
        let mut kinds = kinds.into_iter().filter(|&(rows, _)| rows > 0);
        kinds.try_for_each(|(rows, kind)| writeln!(f, "left out    rows {kind}: {rows}"))
    }

    fn stage(&self, time: fn(Work) -> Span) -> Distribution {
        let mut times = Distribution::default();
        times.extend(self.capture.frames().map(time));
        times
    }

    /// Frames too slow for the display repeat under any policy.
    fn too_slow_percent(&self) -> f64 {
        let (frames, refresh) = (self.capture.frames(), Span::from_hz(self.hertz));
        let count = frames.len() as f64;
        100.0 * frames.filter(|work| work.cpu.max(work.gpu) > refresh).count() as f64 / count
    }
}

impl fmt::Display for Comparison<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { hertz, events, origin, paced, unpaced, .. } = self;
        self.describe_capture(f)?;
        writeln!(f, "display     simulated, {hertz} Hz")?;
        writeln!(f, "pace        period {}, {events}", events.period().get())?;
        if origin.lengthened {
            let lead = origin.lead;
            writeln!(
                f,
                "origin      moved to {lead} before the screen: --offset is past the deadline"
            )?;
        }
        match (paced.frames, paced.left_out) {
            (all, 0) => writeln!(
                f,
                "figures     of all {all} frames, start-up included; over {WARM_UP_FRAMES} are \
                 needed to leave it out"
            )?,
            (rest, first) => {
                writeln!(f, "figures     of the {rest} frames after the first {first}")?
            }
        }
        write!(f, "\n{:12}{:>18}{:>18}", "", "vline", "unpaced vsync")?;
        let mut row = |name: &str, cell: fn(&Figures) -> String| {
            write!(f, "\n{name:12}{:>18}{:>18}", cell(paced), cell(unpaced))
        };
        row("repeats", |of| format!("{:.2} % ({})", of.repeat_percent(), of.repeats))?;
        row("latency", |of| millis(of.latency))?;
        row("wasted", |of| millis(of.wasted))?;
        row("input age", |of| millis(of.input_age))?;
        let too_slow = self.too_slow_percent();
        if too_slow >= 5.0 {
            write!(
                f,
                "\n\n{too_slow:.0} % of the frames have a stage longer than a refresh; a lower \
                 --refresh suits this game better"
            )?;
        }
        Ok(())
    }
}

fn millis(span: Span) -> String {
    format!("{:.2} ms", span.as_millis_f64())
}
