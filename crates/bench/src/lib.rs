//! What the benchmarks share. Run them with `cargo xtask bench [NAME]`.

pub mod pacing;

use nix::time::ClockId;
use vline::Span;

/// Whether a benchmark without criterion is among those named on the command line.
pub fn is_selected(name: &str) -> bool {
    let mut filters = std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).peekable();
    let benchmarking = std::env::args().any(|arg| arg == "--bench");
    benchmarking && (filters.peek().is_none() || filters.any(|filter| name.contains(&filter)))
}

/// The CPU time that all of this process's threads have used.
pub fn cpu_time() -> Span {
    let time = ClockId::CLOCK_PROCESS_CPUTIME_ID.now().expect("Linux always has this clock");
    std::time::Duration::from(time).into()
}

/// The value that `share` of the samples do not exceed.
pub fn quantile(samples: &mut [Span], share: f64) -> Span {
    let rank = (samples.len() as f64 * share).ceil() as usize;
    *samples.select_nth_unstable(rank.clamp(1, samples.len()) - 1).1
}
