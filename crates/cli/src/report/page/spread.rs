//! How each time is spread over the frames.

use maud::{Markup, html};
use vline::Span;

use super::svg::{Scale, block, label, line, millis};
use crate::report::frame::{Frame, Stage};
use crate::report::measure::Percentiles;

const COLUMNS: [(&str, f64); 7] = [
    ("min", 0.0),
    ("p1", 1.0),
    ("p50", 50.0),
    ("p90", 90.0),
    ("p99", 99.0),
    ("p99.9", 99.9),
    ("max", 100.0),
];
const BINS: i64 = 60;
const WIDTH: f64 = 440.0;
const HEIGHT: f64 = 190.0;
const BOTTOM: f64 = HEIGHT - 20.0;

/// Each is none if no frame has it.
#[derive(Debug)]
pub struct Spread {
    pub latency: Option<Percentiles>,
    pub input_age: Option<Percentiles>,
    pub input_to_screen: Option<Percentiles>,
    pub slack: Option<Percentiles>,
    cpu: Option<Percentiles>,
    gpu: Option<Percentiles>,
    wake_error: Option<Percentiles>,
}

impl Spread {
    pub fn of(frames: &[Frame]) -> Self {
        let of = |time: fn(&Frame) -> Option<Span>| Percentiles::of(frames.iter().filter_map(time));
        Self {
            latency: of(Frame::latency),
            input_age: of(|frame| Some(frame.shown.get()? - frame.latched.get()?)),
            input_to_screen: of(|frame| Some(frame.shown.get()? - frame.input.get()?)),
            slack: of(Frame::slack),
            cpu: of(|frame| frame.presented.get().map(|_| frame.time_in(Stage::Cpu))),
            gpu: of(|frame| frame.ready.get().map(|_| frame.time_in(Stage::Gpu))),
            wake_error: of(Frame::wake_error),
        }
    }

    pub fn table(&self) -> Markup {
        let rows = [
            ("Latency", "wake to screen", &self.latency),
            ("Input age", "latch to screen", &self.input_age),
            ("Input to screen", "mean sample", &self.input_to_screen),
            ("CPU", "wake to present", &self.cpu),
            ("GPU", "present to ready", &self.gpu),
            ("Slack", "ready to deadline", &self.slack),
            ("Wake error", "origin to wake", &self.wake_error),
        ];
        let cell = |span: Span| html! { td { (format!("{:.3}", span.as_millis_f64())) } };
        html! {
            table {
                tr { th { "ms" } th { "mean" } @for (name, _) in COLUMNS { th { (name) } } }
                @for (name, meaning, spans) in rows {
                    @if let Some(spans) = spans {
                        tr {
                            td { (name) " " span.note { (meaning) } }
                            (cell(spans.mean()))
                            @for (_, percent) in COLUMNS { (cell(spans.at(percent))) }
                        }
                    }
                }
            }
        }
    }

    /// Of the latency. The last bin takes all that lies beyond it.
    pub fn histogram(&self) -> Markup {
        let Some(latency) = &self.latency else { return html! {} };
        let bin = (latency.at(99.0).scaled(1.3) / BINS).max(Span::from_micros(1));
        let across = Scale::new(bin * BINS, 16.0, WIDTH - 20.0);
        let below = |edge| latency.count_below(if edge < BINS { bin * edge } else { Span::MAX });
        let counts = Vec::from_iter((0..BINS).map(|edge| below(edge + 1) - below(edge)));
        let most = counts.iter().copied().fold(1, usize::max) as f64;
        html! {
            svg.chart viewBox={ "0 0 " (WIDTH) " " (HEIGHT) } role="img" aria-label="Frames by latency" {
                @for (edge, &count) in (0..).zip(&counts).filter(|&(_, &count)| count > 0) {
                    @let sides = [across.at(bin * edge), across.at(bin * (edge + 1)) - 1.0];
                    @let height = (count as f64 / most * (BOTTOM - 34.0)).max(2.0);
                    @let tip = format!("{count} from {} ms", millis(bin * edge));
                    (block("cpu", sides, [BOTTOM - height, BOTTOM], &tip))
                }
                (line("grid", [16.0, WIDTH - 20.0], [BOTTOM; 2]))
                @for (name, percent, y) in [("p50", 50.0, 26.0), ("p99", 99.0, 12.0)] {
                    @let x = across.at(latency.at(percent));
                    (line("vblank", [x; 2], [y + 3.0, BOTTOM]))
                    (label("middle", x, y, name))
                }
                (label("start", 16.0, 12.0, "Frames by latency"))
                @for tick in across.ticks(50.0) {
                    (label("middle", across.at(tick), HEIGHT - 4.0, format!("{} ms", tick.as_millis_f64())))
                }
            }
        }
    }
}
