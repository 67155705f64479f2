//! Measurements of the display's clock and of this machine's.

use anyhow::Result;
use vline::{ClockKind, Interval, Period, Schedule, Span, Wait, Woken};

use super::report::Finding;
use super::trial::{Samples, Trial, gaps, percent, shown};

/// Intervals snap to refreshes within this share, so a rate that is further off breaks them.
const RATE_TOLERANCE: f64 = 0.01;
const MOST_JITTER: Span = Span::from_millis(1);
const MOST_UNSTAMPED_PERCENT: f64 = 2.0;
const MOST_WAKE_ERROR: Span = Span::from_millis(1);
/// Load makes some wake-ups late. It takes a fault to make even this per cent of the best late.
const BEST: f64 = 10.0;
const NO_PHASE: &str = "the driver's flips complete at once, so";

pub fn refresh_clock(trial: &Trial) -> Result<Finding> {
    let records = trial.queued_frames(Interval::REFRESH, 3.0)?;
    let unstamped = percent(&records, |_, shown| shown.estimated);
    if unstamped > MOST_UNSTAMPED_PERCENT {
        let text = format!("{unstamped:.0} % of flip events were lost or had no usable time");
        return Ok(Finding::broken(text).figure("unstamped_percent", unstamped));
    }
    let kind = trial.pipeline.clock_kind();
    if kind == ClockKind::Synthetic {
        let advice = "this is usual for a virtual machine or a USB display; frames keep the \
                      mode's rate, but not the screen's phase";
        return Ok(Finding::unsupported(format!("{NO_PHASE} the clock is {kind}")).advising(advice));
    }
    let count = |gap: Span| (gap / trial.refresh).round().max(1.0);
    let refreshes: f64 = gaps(&records).map(count).sum();
    let refresh = gaps(&records).sum::<Span>().scaled(1.0 / refreshes.max(1.0));
    let jitter = Samples::new(gaps(&records).map(|gap| (gap - refresh.scaled(count(gap))).abs()))?;
    let (hertz, stated, jitter) = (refresh.as_hz(), trial.refresh.as_hz(), jitter.percentile(50.0));
    let text =
        format!("{kind}: {hertz:.3} Hz in a mode of {stated:.3} Hz, with {jitter} of jitter");
    let finding = match kind {
        _ if (hertz / stated - 1.0).abs() > RATE_TOLERANCE || jitter > MOST_JITTER => {
            Finding::fail(text, "the display does not keep its mode's rate; try another mode")
        }
        ClockKind::Estimated => Finding::pass(text)
            .advising("the driver has no vblank events; nvidia-drm 610 has them with vblank=1"),
        _ => Finding::pass(text),
    };
    Ok(finding.figure("refresh_hz", hertz).span("jitter_us", jitter))
}

pub fn wake_error(trial: &Trial) -> Result<Finding> {
    // In mid-scan, where no flip holds the origin up.
    trial.pace(Interval::REFRESH, Period::TWO, trial.refresh / 2)?;
    let records = trial.frames(3.0, |_, _| {})?;
    let late = |record: &vline::FrameRecord| Some(record.woke - record.origin?.signalled);
    let errors = Samples::new(records.iter().filter_map(late))?;
    let [p50, p99, max] = [50.0, 99.0, 100.0].map(|percent| errors.percentile(percent));
    let line = trial.pipeline.display().info().timing.line();
    let text = format!("p50 {p50}, p99 {p99}, max {max}; a scanline is {line}");
    let finding = if errors.percentile(BEST) > MOST_WAKE_ERROR {
        Finding::fail(text, "timers are coarse; use a kernel with high-resolution timers")
    } else if p99 > MOST_WAKE_ERROR {
        Finding::pass(text).advising("the machine is busy; close other programs, or use chrt")
    } else {
        Finding::pass(text)
    };
    Ok(finding.span("p50_us", p50).span("p99_us", p99).span("max_us", max))
}

pub fn vblank_events(trial: &Trial) -> Result<Finding> {
    if !trial.pipeline.display().info().capabilities.vblank_events {
        return Ok(Finding::unsupported("the driver has none, so a timer stands in"));
    }
    trial.pipeline.schedule_frame_event(Schedule::vblank())?;
    let (mut delays, end) = (Vec::new(), trial.end_after(1.0));
    while trial.pipeline.now() < end {
        if let Woken::Event(notice) = trial.wait(Wait::vblank())? {
            delays.push(trial.pipeline.now() - notice.time);
        }
    }
    let delays = Samples::new(delays)?;
    let median = delays.percentile(50.0);
    let side = if median < Span::ZERO { "before" } else { "after" };
    let text = format!("they come {} {side} their refresh's first line", median.abs());
    // The timer that stands in for missing events is half a refresh late.
    let finding = Finding::judge(delays.percentile(BEST) < trial.refresh.scaled(0.4), text);
    Ok(finding.span("delay_us", median))
}

pub fn latest_commit(trial: &Trial) -> Result<Finding> {
    const STEPS: u64 = 31;
    if trial.pipeline.clock_kind() == ClockKind::Synthetic {
        return Ok(Finding::unsupported(format!("{NO_PHASE} no commit is too late")));
    }
    let records = trial.single_frames(4.0, |frame, presentation| {
        // Squared, for finer steps near the target.
        let step = (frame.token().serial() % STEPS + 1) as f64 / STEPS as f64;
        presentation.at = frame.target() - trial.refresh.scaled(0.75 * step * step);
    })?;
    let missed = percent(&records, |record, shown| shown.at > record.target + trial.refresh / 2);
    let leads = shown(&records).filter_map(|(record, _)| Some(record.target - record.committed?));
    // Those that missed are the latest, but for strays on either side, which cancel out.
    let lead = Samples::new(leads)?.percentile(missed);
    let blanking = trial.pipeline.display().info().timing.blanking();
    let text = format!("{lead} before the first line, of which {blanking} is blanking");
    let finding = match lead < (trial.refresh + blanking) / 2 {
        true => Finding::pass(text),
        false => Finding::fail(text, "commits take over half a refresh; try a slower mode"),
    };
    Ok(finding.span("lead_us", lead).span("blanking_us", blanking))
}
