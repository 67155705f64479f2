//! `vline run` in a window beside Weston's own presentation client, under one Weston on vkms.
//!
//! On the host this boots the guest and runs itself there. See `docs/wayland.md`.

use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, thread};

use anyhow::{Context, Result, ensure};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use vline::Span;
use vline::log::Reader;
use vline_bench::{is_selected, quantile};
use vline_wayland::testing::Weston;

const IN_GUEST: &str = "--in-guest";
const LENGTH: Duration = Duration::from_secs(20);

#[derive(Default)]
struct Run {
    latencies: Vec<Span>,
    /// The times between shown frames.
    gaps: Vec<Span>,
}

impl Run {
    fn median(&mut self) -> Span {
        quantile(&mut self.latencies, 0.5)
    }

    fn print(&mut self, name: &str) {
        let refresh = quantile(&mut self.gaps, 0.1);
        let refreshes: f64 = self.gaps.iter().map(|&gap| (gap / refresh).round()).sum();
        let repeats = 100.0 * (1.0 - self.gaps.len() as f64 / refreshes);
        let [p50, p99] =
            [0.5, 0.99].map(|share| quantile(&mut self.latencies, share).as_millis_f64());
        println!("{name:<46}{:>7}{p50:>9.1}{p99:>9.1}{repeats:>10.2}", self.latencies.len());
    }
}

fn main() -> Result<()> {
    if env::args().any(|argument| argument == IN_GUEST) {
        return compare();
    }
    if is_selected("wayland") {
        let mut guest = Command::new(env!("CARGO"));
        guest.args(["xtask", "guest", "--real-time", "--"]).arg(env::current_exe()?).arg(IN_GUEST);
        ensure!(guest.status()?.success(), "the benchmark failed in the guest");
    }
    Ok(())
}

fn compare() -> Result<()> {
    let weston = Weston::on_vkms().context("cannot start Weston; cargo xtask test installs it")?;
    let lines = presentation_shm(&weston)?;
    let (mut theirs, mut from_commit) = (peer(&lines, "f2p")?, peer(&lines, "c2p")?);
    let mut ours = vline(&weston)?;
    println!("{:<46}{:>7}{:>9}{:>9}{:>10}", "", "frames", "p50 ms", "p99 ms", "repeats %");
    theirs.print("weston-presentation-shm -f, callback to screen");
    from_commit.print("weston-presentation-shm -f, commit to screen");
    ours.print("vline run --work 1, wake to screen");
    println!("vline's median is {:.2} of the first", ours.median() / theirs.median());
    Ok(())
}

fn presentation_shm(weston: &Weston) -> Result<String> {
    let mut command = Command::new("weston-presentation-shm");
    let client =
        weston.adopt(command.arg("-f")).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    let id = Pid::from_raw(client.id().cast_signed());
    let output = thread::spawn(|| client.wait_with_output());
    thread::sleep(LENGTH);
    kill(id, Signal::SIGINT)?;
    Ok(String::from_utf8(output.join().expect("it does not panic")?.stdout)?)
}

/// From lines such as `7: f2c 10 ms, c2p 23 ms, f2p 33 ms, p2p 16665 us, …`.
fn peer(lines: &str, latency: &str) -> Result<Run> {
    let column = |name| {
        let number =
            move |line: &str| line.split_once(name)?.1.split_whitespace().next()?.parse().ok();
        // The first frame has none before it.
        lines.lines().filter_map(number).skip(1)
    };
    let latencies: Vec<_> = column(latency).map(Span::from_millis).collect();
    ensure!(!latencies.is_empty(), "weston-presentation-shm showed nothing:\n{lines}");
    Ok(Run { latencies, gaps: column("p2p").map(Span::from_micros).collect() })
}

fn vline(weston: &Weston) -> Result<Run> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_vline"));
    command.args("run --display wayland --offset auto --work 1 --log".split(' '));
    let log = tempfile::NamedTempFile::new()?;
    command.arg(log.path()).args(["--seconds", &LENGTH.as_secs().to_string()]);
    ensure!(weston.adopt(&mut command).status()?.success(), "vline run failed");
    let (mut run, mut last) = (Run::default(), None);
    for row in Reader::new(log.as_file())? {
        let row = row?;
        let Some((woke, shown)) = row.number::<i64>("wake_ns")?.zip(row.number::<i64>("shown_ns")?)
        else {
            continue;
        };
        run.latencies.push(Span::from_nanos(shown - woke));
        run.gaps.extend(last.replace(shown).map(|last| Span::from_nanos(shown - last)));
    }
    ensure!(!run.gaps.is_empty(), "vline run showed nothing");
    Ok(run)
}
