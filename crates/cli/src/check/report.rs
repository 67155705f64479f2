//! What the checks found, as text and as JSON.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;
use vline::{Pipeline, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Pass,
    Fail,
    Unsupported,
}

#[derive(Debug, Serialize)]
pub struct Finding {
    pub verdict: Verdict,
    detail: String,
    advice: Option<String>,
    pub figures: BTreeMap<&'static str, f64>,
}

impl Finding {
    fn new(verdict: Verdict, detail: impl Into<String>) -> Self {
        Self { verdict, detail: detail.into(), advice: None, figures: BTreeMap::new() }
    }

    pub fn pass(detail: impl Into<String>) -> Self {
        Self::new(Verdict::Pass, detail)
    }

    pub fn unsupported(detail: impl Into<String>) -> Self {
        Self::new(Verdict::Unsupported, detail)
    }

    pub fn fail(detail: impl Into<String>, advice: &str) -> Self {
        Self::new(Verdict::Fail, detail).advising(advice)
    }

    /// A failure that no setting is known to cure.
    pub fn broken(detail: impl Into<String>) -> Self {
        Self::fail(detail, "look in dmesg, and report this with the output of vline check --json")
    }

    pub fn judge(passed: bool, detail: String) -> Self {
        if passed { Self::pass(detail) } else { Self::broken(detail) }
    }

    pub fn advising(self, advice: impl Into<String>) -> Self {
        Self { advice: Some(advice.into()), ..self }
    }

    pub fn figure(mut self, name: &'static str, value: f64) -> Self {
        self.figures.insert(name, value);
        self
    }

    pub fn span(self, name: &'static str, span: Span) -> Self {
        self.figure(name, span.as_micros_f64())
    }
}

#[derive(Debug, Serialize)]
pub struct Report {
    version: &'static str,
    kernel: Option<String>,
    display: Option<Subject>,
    passed: bool,
    pub checks: Vec<Entry>,
}

#[derive(Debug, Serialize)]
pub struct Entry {
    pub name: &'static str,
    #[serde(flatten)]
    pub finding: Finding,
}

#[derive(Debug, Serialize)]
struct Subject {
    name: String,
    driver: String,
    width: u32,
    height: u32,
    refresh_hz: f64,
    total_lines: u32,
    lowest_refresh_hz: Option<f64>,
    clock: String,
    realtime_service: bool,
}

impl Subject {
    fn new(pipeline: &Pipeline) -> Self {
        let info = pipeline.display().info();
        Self {
            name: info.name,
            driver: info.driver,
            width: info.size.0,
            height: info.size.1,
            refresh_hz: info.timing.refresh.as_hz(),
            total_lines: info.timing.total_lines,
            lowest_refresh_hz: info.capabilities.longest_refresh.map(Span::as_hz),
            clock: pipeline.clock_kind().to_string(),
            realtime_service: pipeline.has_realtime_service(),
        }
    }
}

impl Report {
    pub fn new(pipeline: Option<&Pipeline>) -> Self {
        let kernel = std::fs::read_to_string("/proc/sys/kernel/osrelease");
        Self {
            version: env!("CARGO_PKG_VERSION"),
            kernel: kernel.ok().map(|release| release.trim().into()),
            display: pipeline.map(Subject::new),
            passed: true,
            checks: Vec::new(),
        }
    }

    pub fn add(&mut self, name: &'static str, finding: Finding) {
        self.passed &= finding.verdict != Verdict::Fail;
        self.checks.push(Entry { name, finding });
    }

    /// The checks that have this verdict.
    pub fn named(&self, verdict: Verdict) -> Vec<&'static str> {
        let entries = self.checks.iter().filter(|entry| entry.finding.verdict == verdict);
        entries.map(|entry| entry.name).collect()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(Subject { name, driver, width, height, refresh_hz, .. }) = &self.display {
            writeln!(f, "{name} ({driver}), {width}x{height} at {refresh_hz:.2} Hz")?;
            if name == "virtual" {
                writeln!(f, "This is a model, so it says nothing about your screen or driver.")?;
            }
            writeln!(f)?;
        }
        for Entry { name, finding } in &self.checks {
            let verdict = format!("{:?}", finding.verdict).to_lowercase();
            writeln!(f, "{verdict:12}{name:18}{}", finding.detail)?;
            if let Some(advice) = &finding.advice {
                writeln!(f, "{:30}advice: {advice}", "")?;
            }
        }
        let [passed, failed, unsupported] =
            [Verdict::Pass, Verdict::Fail, Verdict::Unsupported].map(|v| self.named(v).len());
        write!(f, "\n{passed} passed, {failed} failed, {unsupported} unsupported")
    }
}
