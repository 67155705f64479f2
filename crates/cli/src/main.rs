//! The `vline` command. Each subcommand is a module, and the others are what they share.

mod display;
mod figures;
mod input;
mod interrupt;
mod list;
mod log_target;
mod output;
mod pace;
mod replay;
mod run;
mod units;

use std::process::ExitCode;

use clap::Parser;

/// A frame pipeline for Linux: start each frame at a scanline, for the freshest input.
#[derive(Debug, Parser)]
#[command(name = "vline", version)]
enum Command {
    /// List the cards, their connectors and their modes.
    List(list::Arguments),
    /// Pace a moving pattern, and report latency, wake error and repeats.
    Run(run::Arguments),
    /// Show what vline would give a game, from a capture of its frame times.
    Replay(replay::Arguments),
}

fn main() -> ExitCode {
    let result = match Command::parse() {
        Command::List(arguments) => list::list(&arguments),
        Command::Run(arguments) => run::run(&arguments),
        Command::Replay(arguments) => replay::replay(&arguments),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            output::note(format_args!("error: {error:#}"));
            ExitCode::FAILURE
        }
    }
}
