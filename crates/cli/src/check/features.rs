//! What only some displays can do.

use anyhow::Result;
use vline::{Error, FlipKind, Fourcc, Interval, Plane, Rect, RefreshMode, Span, Tearing};

use super::report::Finding;
use super::trial::{Samples, Trial, gaps, percent, shown};

/// Large enough for every driver's overlays, and small enough for every mode.
const OVERLAY: (u32, u32) = (128, 128);

pub fn overlay_planes(trial: &Trial) -> Result<Finding> {
    let display = trial.pipeline.display();
    let count = display.info().planes.len().saturating_sub(1);
    if count == 0 {
        return Ok(Finding::unsupported("the driver has none for this output"));
    }
    let overlay = display.create_buffer_with(OVERLAY, Fourcc::Xrgb8888)?;
    let moved_to = |x| Plane::new(&overlay).destination(Rect { x, ..Rect::sized(OVERLAY) });
    match trial.pipeline.test(&[Plane::new(&trial.buffers[0]), moved_to(0)]) {
        Err(refusal @ Error::PlanesRejected(_)) => {
            return Ok(Finding::unsupported(refusal.to_string()));
        }
        tested => tested?,
    }
    let records = trial.single_frames(0.5, |frame, presentation| {
        presentation.planes.push(moved_to((frame.token().serial() % 64) as i32 * 2));
    })?;
    let text = format!("one of {count} moved through {} frames", records.len());
    Ok(Finding::pass(text).figure("overlays", count as f64))
}

/// P6 and P7.
pub fn tearing(trial: &Trial) -> Result<Finding> {
    const WAITS: &str = "late frames wait for the next refresh";
    if !trial.pipeline.display().info().capabilities.tearing {
        let advice = format!("{WAITS}; tearing takes Linux 6.8 and a driver that has it");
        return Ok(Finding::unsupported("the driver cannot tear").advising(advice));
    }
    let records = trial.single_frames(1.0, |frame, presentation| {
        presentation.at = frame.target() + trial.refresh / 8;
        presentation.tearing = Tearing::Immediate;
    })?;
    let torn = percent(&records, |_, shown| shown.kind == FlipKind::Torn);
    if torn < 50.0 {
        let text = "the driver offers it, but would not tear linear buffers";
        let advice = format!("a GPU's own buffers may tear; if not, {WAITS}");
        return Ok(Finding::unsupported(text).advising(advice).figure("torn_percent", torn));
    }
    let delays = shown(&records).filter_map(|(record, shown)| Some(shown.at - record.committed?));
    let delay = Samples::new(delays)?.percentile(50.0);
    let text = format!("{torn:.0} % of late frames tore in, {delay} after their commits");
    let finding = Finding::judge(delay < trial.refresh / 2, text);
    Ok(finding.figure("torn_percent", torn).span("delay_us", delay))
}

/// P8, at a spacing that fixed refresh cannot show.
pub fn variable_refresh(trial: &Trial) -> Result<Finding> {
    let Some(longest) = trial.pipeline.display().info().capabilities.longest_refresh else {
        let advice = "if the monitor has adaptive sync, turn it on in its menu and use DisplayPort";
        return Ok(Finding::unsupported("the display does not offer it").advising(advice));
    };
    if longest < trial.refresh.scaled(1.2) {
        let text = "this mode is at the bottom of the monitor's range";
        return Ok(Finding::unsupported(text).advising("choose a faster mode with --refresh"));
    }
    let stretch = trial.refresh.scaled(0.4).min((longest - trial.refresh) / 2);
    let spacing = trial.refresh + stretch;
    trial.pipeline.set_refresh_mode(RefreshMode::Variable)?;
    let records = trial.queued_frames(Interval::new(spacing), 2.0);
    trial.pipeline.set_refresh_mode(RefreshMode::Fixed)?;
    let records = records?;

    // Load scatters the gaps, but only a fixed rate draws them to whole refreshes.
    let off_grid = |gap: Span| (gap - trial.refresh.scaled((gap / trial.refresh).round())).abs();
    let varies = Samples::new(gaps(&records).map(off_grid))?.percentile(50.0) > stretch / 3;
    let median = Samples::new(gaps(&records))?.percentile(50.0);
    let text = format!("frames that were meant to be {spacing} apart came {median} apart");
    let finding = match varies {
        true => Finding::pass(text),
        false => Finding::fail(text, "the rate stayed fixed; turn adaptive sync on in the monitor"),
    };
    Ok(finding.span("interval_us", spacing).span("spacing_us", median))
}
