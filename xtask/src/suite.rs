//! The lints and tests as a series of steps. A failed step does not stop the later ones.

use std::process::ExitCode;

use anyhow::{Result, ensure};

use crate::guest::Guest;
use crate::ignored::{Batch, Place};
use crate::process::Run;
use crate::workspace::Workspace;

/// Runs every lint and every test.
pub fn everything(workspace: &Workspace, guest: &Guest) -> Result<ExitCode> {
    let cargo = |arguments: &str| {
        let mut cargo = workspace.cargo();
        cargo.args(arguments.split(' '));
        cargo
    };
    let mut steps = Steps::default();
    steps.run("rustfmt", || cargo("fmt --all --check").run());
    steps.run("clippy", || {
        cargo("clippy --workspace --all-targets --all-features -- -D warnings").run()
    });
    steps.run("rustdoc", || {
        cargo("doc --workspace --all-features --no-deps").env("RUSTDOCFLAGS", "-D warnings").run()
    });
    steps.run("tests and doctests", || {
        cargo("test --workspace --all-features --no-fail-fast").run()
    });

    let binaries = workspace.build_tests(None)?;
    for batch in Batch::find(&binaries, "")? {
        steps.run(&batch.title(), || batch.run(guest, &[]));
    }
    Ok(steps.summarize())
}

/// Runs the guest tests whose names contain `filter`, with `options` for the test harness.
pub fn guest_tests(
    workspace: &Workspace,
    guest: &Guest,
    package: Option<&str>,
    filter: &str,
    options: &[&str],
) -> Result<ExitCode> {
    let binaries = workspace.build_tests(package)?;
    let mut batches = Batch::find(&binaries, filter)?;
    batches.retain(|batch| batch.place != Place::Host);
    ensure!(!batches.is_empty(), "no guest test matches: check the package and the filter");

    let mut steps = Steps::default();
    for batch in batches {
        steps.run(&batch.title(), || batch.run(guest, options));
    }
    Ok(steps.summarize())
}

#[derive(Default)]
struct Steps(Vec<(String, Result<()>)>);

impl Steps {
    fn run(&mut self, title: &str, step: impl FnOnce() -> Result<()>) {
        eprintln!("\n== {title}");
        let outcome = step().inspect_err(|error| eprintln!("error: {error:#}"));
        self.0.push((title.to_owned(), outcome));
    }

    fn summarize(self) -> ExitCode {
        eprintln!("\n== Summary");
        for (title, outcome) in &self.0 {
            eprintln!("{:<6} {title}", if outcome.is_ok() { "ok" } else { "FAILED" });
        }
        let passed = self.0.iter().all(|(_, outcome)| outcome.is_ok());
        if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE }
    }
}
