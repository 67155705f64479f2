//! The rules of `docs/behaviour.md` that depend on the driver.

use anyhow::{Result, ensure};
use vline::{Fence, FrameRecord, Interval, LateCause, Shown};

use super::report::Finding;
use super::trial::{PATIENCE, Trial, percent};

const MOST_MISSED_PERCENT: f64 = 10.0;

/// P4, at half rate too, where a frame which is not held shows.
pub fn pacing(trial: &Trial) -> Result<Finding> {
    let mut records = trial.queued_frames(Interval::REFRESH, 2.0)?;
    records.extend(trial.queued_frames(Interval::new(trial.refresh * 2), 1.0)?);
    let early = percent(&records, |record, shown| shown.at < record.target - trial.refresh / 2);
    let missed = early + percent(&records, |_, shown| shown.late == Some(LateCause::Commit));
    let text = format!("{missed:.1} % of {} punctual frames missed their targets", records.len());
    let finding = Finding::judge(missed <= MOST_MISSED_PERCENT, text);
    Ok(finding.figure("missed_percent", missed))
}

/// P5.
pub fn late_frames(trial: &Trial) -> Result<Finding> {
    let records = trial.single_frames(1.0, |frame, presentation| {
        presentation.at = frame.target() + trial.refresh / 4;
    })?;
    Ok(judge_late(trial, &records, "their presents"))
}

/// P2. The pipeline waits for fences itself and never gives one to the driver, so a timer can
/// stand in for the GPU.
pub fn fences(trial: &Trial) -> Result<Finding> {
    let records = trial.single_frames(1.0, |frame, presentation| {
        presentation.planes[0].fence = Some(Fence::at(frame.target() + trial.refresh / 4));
    })?;
    let unheld = percent(&records, |record, _| record.committed < Some(record.target));
    ensure!(unheld == 0.0, "{unheld:.0} % of frames were committed before their fences");
    Ok(judge_late(trial, &records, "their fences"))
}

fn judge_late(trial: &Trial, records: &[FrameRecord], what: &str) -> Finding {
    let longest = trial.refresh + trial.pipeline.overhead();
    let at_next_refresh = |record: &FrameRecord, shown: &Shown| {
        record.ready.is_some_and(|ready| (ready..ready + longest).contains(&shown.at))
    };
    let prompt = percent(records, at_next_refresh);
    let text = format!("{prompt:.0} % of frames took the first refresh after {what}");
    Finding::judge(prompt >= 50.0, text).figure("prompt_percent", prompt)
}

/// P3 and U1.
pub fn suspend(trial: &Trial) -> Result<Finding> {
    let pipeline = &trial.pipeline;
    let began = pipeline.now();
    let suspended = pipeline.suspend();
    let (took, all_free) = (pipeline.now() - began, trial.buffers.iter().all(|b| b.is_free()));
    pipeline.resume();
    suspended?;
    ensure!(all_free, "a buffer stayed in use");
    ensure!(pipeline.wait_until_available(PATIENCE)?, "the display did not come back");
    trial.queued_frames(Interval::REFRESH, 0.5)?;
    let text = format!("the screen was black after {took}, and frames went on after the resume");
    Ok(Finding::pass(text).span("blank_us", took))
}
