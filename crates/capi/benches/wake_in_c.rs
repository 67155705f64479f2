//! How late the origin wait returns in a C program that links the installed shared library, beside
//! the same loop in Rust. The two take turns of half a second, so that each meets the same noise.

#[path = "../tests/c/prefix.rs"]
mod prefix;

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use vline::sim::Profile;
use vline::{Display, Interval, Period, Pipeline, Plane, Schedule, Span, now};
use vline_bench::{cpu_time, is_selected, quantile};

/// Rates, and how many turns each gets.
const CASES: [(u32, usize); 2] = [(60, 60), (240, 20)];

/// The CPU time of some frames, and how late each wait returned.
type Turn = (Span, Vec<Span>);

fn in_rust(hz: u32) -> Result<impl Fn(u32) -> Result<Turn>> {
    let pipeline = Pipeline::new(Display::open_virtual(Profile::ideal().at_hz(hz.into())))?;
    let planes = [Plane::new(&pipeline.display().create_buffer()?)];
    let interval = pipeline.set_frame_interval(Interval::REFRESH, Period::ONE)?;
    pipeline.schedule_frame_event(Schedule::origin(interval.length / 4))?;
    pipeline.suspend()?;
    Ok(move |count| {
        let (cpu, mut lateness) = (cpu_time(), Vec::new());
        pipeline.resume();
        for _ in 0..count {
            let frame = pipeline.wait_origin()?;
            let woke = now();
            lateness.push(woke - frame.origin().context("an early token")?.due);
            pipeline.present(frame, &planes)?;
        }
        pipeline.suspend()?;
        Ok((cpu_time() - cpu, lateness))
    })
}

fn measure(program: &Path, hz: u32, turns: usize) -> Result<String> {
    let mut command = Command::new(program);
    let mut child =
        command.arg(hz.to_string()).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let mut replies = BufReader::new(child.stdout.take().context("no pipe")?).lines();
    let mut in_c = |count: u32| -> Result<Turn> {
        writeln!(child.stdin.as_ref().context("no pipe")?, "{count}")?;
        let reply = replies.next().context("the C program has ended")??;
        let spans = reply.split(' ').map(|nanos| nanos.parse().map(Span::from_nanos));
        let mut spans = spans.collect::<Result<Vec<_>, _>>()?;
        Ok((spans.remove(0), spans))
    };
    // An empty turn, so that its set-up is not timed.
    in_c(0)?;
    let mut loops: [&mut dyn FnMut(u32) -> Result<Turn>; 2] = [&mut in_c, &mut in_rust(hz)?];
    let mut tallies = <[(Turn, Span); 2]>::default();
    for _ in 0..turns {
        for (frames, ((cpu, lateness), wall)) in loops.iter_mut().zip(&mut tallies) {
            let start = now();
            let turn = frames(hz / 2)?;
            *wall += now() - start;
            *cpu += turn.0;
            lateness.extend(turn.1);
        }
    }
    ensure!(child.wait()?.success(), "the C program failed");
    let cells = tallies.map(|((cpu, mut lateness), wall)| {
        let [p50, p99] = [0.5, 0.99].map(|share| quantile(&mut lateness, share).as_micros_f64());
        format!("{p50:.2} / {p99:.1}, {:.1} %", cpu / wall * 100.0)
    });
    Ok(cells.join(" | "))
}

fn main() -> Result<()> {
    if !is_selected("wake_in_c") {
        return Ok(());
    }
    let program = prefix::Prefix::install("release").build("benches/wake_in_c.c", &["-O2"]);
    println!("\nVirtual display. µs late, p50 / p99; share of a core.\n");
    println!("| Case | C | Rust |\n|---|---|---|");
    for (hz, turns) in CASES {
        println!("| {hz} Hz | {} |", measure(&program, hz, turns)?);
    }
    Ok(())
}
