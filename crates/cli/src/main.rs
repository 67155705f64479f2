//! The `vline` command. Each subcommand is a module, and the others are what they share.

mod check;
mod figures;
mod input;
mod list;
mod manual;
mod pace;
mod replay;
mod report;
mod run;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use vline_cli::{display, interrupt, log_target, output, units};

/// A frame pipeline for Linux: start each frame at a scanline, for the freshest input.
#[derive(Debug, Parser)]
#[command(name = "vline", version)]
enum Command {
    /// List the cards, their connectors and their modes.
    List(list::Arguments),
    /// Pace a moving pattern, and report latency, wake error and repeats.
    Run(run::Arguments),
    /// Test and measure a display and its driver, in about 20 seconds.
    Check(check::Arguments),
    /// Show what vline would give a game, from a capture of its frame times.
    Replay(replay::Arguments),
    /// Turn a frame log into an HTML page, or a trace for Perfetto.
    Report(report::Arguments),
    /// Write the man pages, and completions for bash, fish and zsh.
    Manual(manual::Arguments),
}

fn main() -> ExitCode {
    let result = match Command::parse() {
        Command::List(arguments) => list::list(&arguments),
        Command::Check(arguments) => check::check(&arguments),
        Command::Run(arguments) => run::run(&arguments),
        Command::Replay(arguments) => replay::replay(&arguments),
        Command::Report(arguments) => report::report(&arguments),
        Command::Manual(arguments) => manual::write(&arguments, Command::command()),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            output::note(format_args!("error: {error:#}"));
            ExitCode::FAILURE
        }
    }
}
