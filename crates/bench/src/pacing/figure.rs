//! Latency against repeats for each policy, as an SVG.

use std::path::Path;

use anyhow::Result;
use plotters::prelude::*;
use vline::MissBudget;

use super::baselines::Baseline;
use super::loads::{Load, Pacer, Set};
use super::scores::{mean_millis, pooled_repeat_percent};

const REPEATS: std::ops::Range<f64> = 0.02..10.0;
const BUDGETS: [f64; 8] = [0.05, 0.1, 0.2, 0.5, 1.0, 2.0, 5.0, 10.0];
/// What is added to a baseline's lead, in refreshes.
const ADDED: [f64; 15] =
    [1.0, 0.7, 0.5, 0.35, 0.2, 0.1, 0.0, -0.1, -0.2, -0.3, -0.4, -0.55, -0.7, -0.85, -1.0];
/// Okabe and Ito's colours, which stay apart for the colour-blind.
const BASELINE_COLOURS: [RGBColor; Baseline::ALL.len()] = [
    RGBColor(0, 0, 0),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
];
const ORIGIN_COLOUR: RGBColor = RGBColor(0, 114, 178);
const LATCH_COLOUR: RGBColor = RGBColor(213, 94, 0);
const FONT: (&str, u32) = ("sans-serif", 16);

/// Repeats in per cent, and milliseconds.
type Point = (f64, f64);

struct Curve {
    name: &'static str,
    style: ShapeStyle,
    points: Vec<Point>,
    shipped: Point,
}

fn point(set: &Set, pacer: impl Fn(&Load) -> Pacer) -> Result<Point> {
    let runs = set.loads.iter().map(|load| load.run(pacer(load))).collect::<Result<Vec<_>>>()?;
    Ok((pooled_repeat_percent(&runs), mean_millis(&runs, |run| run.input_age)))
}

fn baseline_curve(set: &Set, baseline: Baseline, colour: RGBColor) -> Result<Curve> {
    let at = |added| point(set, |load| Pacer::Baseline(baseline, added * load.refresh_millis()));
    let points = ADDED.into_iter().map(at).collect::<Result<_>>()?;
    Ok(Curve { name: baseline.name(), style: colour.stroke_width(1), points, shipped: at(0.0)? })
}

fn our_curve(
    set: &Set,
    name: &'static str,
    pacer: fn(MissBudget) -> Pacer,
    colour: RGBColor,
) -> Result<Curve> {
    let at = |budget| point(set, |_| pacer(budget));
    let points = BUDGETS.into_iter().map(|percent| at(MissBudget::from_percent(percent)?));
    let (points, shipped) = (points.collect::<Result<_>>()?, at(MissBudget::default())?);
    Ok(Curve { name, style: colour.stroke_width(3), points, shipped })
}

/// Draws a curve for each policy, with a dot where it is as shipped.
pub fn draw(set: &Set, path: &Path) -> Result<()> {
    let mut curves = Vec::new();
    for (baseline, colour) in Baseline::ALL.into_iter().zip(BASELINE_COLOURS) {
        curves.push(baseline_curve(set, baseline, colour)?);
    }
    curves.push(our_curve(set, "vline", Pacer::Origin, ORIGIN_COLOUR)?);
    if set.loads.iter().all(Load::has_gpu_times) {
        curves.push(our_curve(set, "vline, latched input", Pacer::OriginAndLatch, LATCH_COLOUR)?);
    }
    let top = 1.25 * curves.iter().map(|curve| curve.shipped.1).fold(0.0, f64::max);
    let is_inside = |&(repeats, millis): &Point| REPEATS.contains(&repeats) && millis < top;

    let area = SVGBackend::new(path, (880, 560)).into_drawing_area();
    area.fill(&WHITE)?;
    let title = format!("{}. Peers are models. Dots: as shipped.", set.title);
    let mut chart = ChartBuilder::on(&area)
        .caption(title, (FONT.0, 20))
        .margin(16)
        .x_label_area_size(44)
        .y_label_area_size(56)
        .build_cartesian_2d(REPEATS.log_scale(), 0.0..top)?;
    chart
        .configure_mesh()
        .y_max_light_lines(0)
        .x_label_formatter(&|percent| format!("{percent}"))
        .y_label_formatter(&|millis| format!("{millis:.0}"))
        .x_desc("Repeats, % of intervals")
        .y_desc("Latency, ms (geometric mean)")
        .label_style(FONT)
        .draw()?;
    for Curve { name, style, points, shipped } in curves {
        chart
            .draw_series(LineSeries::new(points.into_iter().filter(is_inside), style))?
            .label(name)
            .legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], style));
        let dot = Some(shipped).filter(is_inside);
        chart.draw_series(dot.map(|dot| Circle::new(dot, 5, style.filled())))?;
    }
    chart
        .configure_series_labels()
        .position(SeriesLabelPosition::UpperRight)
        .background_style(WHITE)
        .border_style(BLACK)
        .label_font(FONT)
        .draw()?;
    Ok(area.present()?)
}
