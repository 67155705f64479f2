//! `vline check`.
//!
//! A busy machine delays frames as a broken display does. So each check judges by a median or a
//! share, leaves out what the program's own lateness explains, and is run again before it fails.

mod features;
mod report;
mod rules;
#[cfg(test)]
mod tests;
mod timing;
mod trial;

use anyhow::{Context, Result, ensure};
use vline::{Display, Event};

use self::report::{Finding, Report, Verdict};
use self::trial::Trial;
use crate::display::DisplayChoice;
use crate::interrupt;
use crate::output::{self, Stream};

type Check = fn(&Trial) -> Result<Finding>;

const CHECKS: [(&str, Check); 11] = [
    ("refresh clock", timing::refresh_clock),
    ("pacing", rules::pacing),
    ("wake error", timing::wake_error),
    ("vblank events", timing::vblank_events),
    ("latest commit", timing::latest_commit),
    ("late frames", rules::late_frames),
    ("fences", rules::fences),
    ("suspend", rules::suspend),
    ("overlay planes", features::overlay_planes),
    ("tearing", features::tearing),
    ("variable refresh", features::variable_refresh),
];

/// The options of `vline check`.
#[derive(Debug, clap::Args)]
#[command(mut_arg("display", |display| display.help(
    "auto, virtual or /dev/dri/cardN[:CONNECTOR]. auto takes a free output, or else fails"
)))]
pub struct Arguments {
    #[command(flatten)]
    display: DisplayChoice,
    /// Print JSON, for a bug report
    #[arg(long)]
    json: bool,
}

pub fn check(arguments: &Arguments) -> Result<()> {
    let interrupted = interrupt::watch()?;
    let display = arguments.display.open_without_fallback().context("no display to check");
    if display.is_ok() {
        output::note("checking; the screen stays dark for about 20 s");
    }
    let report = examine(display, interrupted);
    match arguments.json {
        true => Stream::Out.print(serde_json::to_string_pretty(&report)?)?,
        false => Stream::Out.print(&report)?,
    }
    let failures = report.named(Verdict::Fail);
    ensure!(failures.is_empty(), "failed: {}", failures.join(", "));
    Ok(())
}

/// Runs every check, and gives the display back.
fn examine(display: Result<Display>, interrupted: Event) -> Report {
    let trial = match display.and_then(|display| Trial::new(display, interrupted)) {
        Ok(trial) => trial,
        Err(error) => {
            let advice = "run it from a text console (Ctrl+Alt+F3); --display virtual checks \
                          this machine's timers alone";
            let mut report = Report::new(None);
            report.add("display", Finding::fail(format!("{error:#}"), advice));
            return report;
        }
    };
    let mut report = Report::new(Some(&trial.pipeline));
    for (name, check) in CHECKS {
        let attempt =
            || check(&trial).unwrap_or_else(|error| Finding::broken(format!("{error:#}")));
        let mut finding = attempt();
        if finding.verdict == Verdict::Fail && trial.can_go_on() {
            finding = attempt();
        }
        let ends = finding.verdict == Verdict::Fail && !trial.can_go_on();
        if ends {
            finding = finding.advising("the remaining checks were not run; start again");
        }
        report.add(name, finding);
        if ends {
            break;
        }
    }
    report
}
