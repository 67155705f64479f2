//! How late the origin wait returns, beside `clock_nanosleep` and the spin_sleep crate.
//!
//! In each case the three take turns of half a second, so that each meets the same noise.

mod cost;
mod load;
mod ours;

use anyhow::Result;
use nix::time::{ClockId, ClockNanosleepFlags, clock_nanosleep};
use vline::{Span, Time, now};
use vline_bench::{cpu_time, is_selected, quantile};

use self::load::{Busy, Realtime};
use self::ours::{Loop, Shape};

const TURN: Span = Span::from_millis(500);

#[derive(Clone, Copy)]
struct Case {
    name: &'static str,
    hz: f64,
    shape: Shape,
    turns: usize,
    busy: bool,
    realtime: bool,
}

const PLAIN: Case =
    Case { name: "", hz: 240.0, shape: Shape::Plain, turns: 10, busy: false, realtime: false };

const CASES: [Case; 13] = [
    Case { name: "60 Hz", hz: 60.0, turns: 60, ..PLAIN },
    Case { name: "144 Hz", hz: 144.0, turns: 16, ..PLAIN },
    Case { name: "240 Hz", ..PLAIN },
    Case { name: "500 Hz", hz: 500.0, ..PLAIN },
    Case { name: "latch", shape: Shape::Latch, ..PLAIN },
    Case { name: "63 waitables", shape: Shape::Waitables(63), ..PLAIN },
    Case { name: "8 threads", shape: Shape::Threads(8), ..PLAIN },
    Case { name: "4 outputs", shape: Shape::Outputs(4), ..PLAIN },
    Case { name: "polled fd", shape: Shape::PolledFd, ..PLAIN },
    Case { name: "ancillary event", shape: Shape::Ancillary, ..PLAIN },
    Case { name: "real-time", realtime: true, ..PLAIN },
    Case { name: "busy cores", busy: true, ..PLAIN },
    Case { name: "busy cores, real-time", busy: true, realtime: true, ..PLAIN },
];

#[derive(Default)]
struct Tally {
    lateness: Vec<Span>,
    cpu: Span,
    wall: Span,
}

impl Tally {
    fn turn(&mut self, waits: impl FnOnce() -> Result<Vec<Span>>) -> Result<()> {
        let (start, cpu) = (now(), cpu_time());
        self.lateness.extend(waits()?);
        self.cpu += cpu_time() - cpu;
        self.wall += now() - start;
        Ok(())
    }

    /// The median and the 99th percentile, and the share of a core unless other threads spin.
    fn cell(&mut self, case: &Case) -> String {
        let [p50, p99] = [0.5, 0.99].map(|q| quantile(&mut self.lateness, q).as_micros_f64());
        let core = match case.busy || case.shape == Shape::Ancillary {
            true => String::new(),
            false => format!(", {:.1} %", self.cpu / self.wall * 100.0),
        };
        format!("{p50:.1} / {p99:.1}{core}")
    }
}

fn sleeps(
    interval: Span,
    count: i64,
    sleep_until: impl Fn(Time) -> Result<()>,
) -> Result<Vec<Span>> {
    let start = now();
    let late = |due| sleep_until(due).map(|()| now() - due);
    (1..=count).map(|index| late(start + interval * index)).collect()
}

fn nanosleep(due: Time) -> Result<()> {
    let at = (due - Time::default()).to_duration().into();
    clock_nanosleep(ClockId::CLOCK_MONOTONIC, ClockNanosleepFlags::TIMER_ABSTIME, &at)?;
    Ok(())
}

fn spin_sleep(due: Time) -> Result<()> {
    spin_sleep::sleep((due - now()).to_duration());
    Ok(())
}

fn measure(case: &Case) -> Result<String> {
    let _busy = case.busy.then(Busy::start);
    let Ok(_realtime) = case.realtime.then(Realtime::take).transpose() else {
        return Ok("not run: no permission for SCHED_FIFO | |".into());
    };
    let interval = Span::from_hz(case.hz);
    let count = (TURN / interval).round() as i64;
    let frames = Loop::new(case.hz, case.shape)?;
    let [mut ours, mut plain, mut spinning] = <[Tally; 3]>::default();
    for _ in 0..case.turns {
        ours.turn(|| frames.run(count))?;
        plain.turn(|| sleeps(interval, count, nanosleep))?;
        spinning.turn(|| sleeps(interval, count, spin_sleep))?;
    }
    Ok([ours, plain, spinning].map(|mut tally| tally.cell(case)).join(" | "))
}

fn main() -> Result<()> {
    let cases = CASES.iter().filter(|case| is_selected(&format!("wake/{}", case.name)));
    for (index, case) in cases.enumerate() {
        if index == 0 {
            println!(
                "\nVirtual display, 240 Hz unless stated. µs late, p50 / p99; share of a core.\n"
            );
            println!("| Case | vline | `clock_nanosleep` | spin_sleep |\n|---|---|---|---|");
        }
        println!("| {} | {} |", case.name, measure(case)?);
    }
    if is_selected("wake/cost") {
        cost::print()?;
    }
    Ok(())
}
