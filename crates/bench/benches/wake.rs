//! How late the origin wait returns, beside `clock_nanosleep` and the spin_sleep crate.
//!
//! The three take turns of half a second, so that each meets the same noise.

use anyhow::Result;
use nix::time::{ClockId, ClockNanosleepFlags, clock_nanosleep};
use vline::sim::Profile;
use vline::{Buffer, Display, Interval, Period, Pipeline, Plane, Schedule, Span, Time, now};
use vline_bench::{cpu_time, is_selected, quantile};

const ROUNDS: usize = 60;
const FRAMES_PER_TURN: i64 = 30;
const HZ: f64 = 60.0;

#[derive(Default)]
struct Tally {
    lateness: Vec<Span>,
    cpu: Span,
    wall: Span,
}

impl Tally {
    /// `wait` returns the time that it aimed for and the time that it got.
    fn turn(&mut self, mut wait: impl FnMut(Time) -> Result<(Time, Time)>) -> Result<()> {
        let (start, cpu) = (now(), cpu_time());
        for frame in 1..=FRAMES_PER_TURN {
            let (due, woke) = wait(start + Span::from_hz(HZ) * frame)?;
            self.lateness.push(woke - due);
        }
        self.cpu += cpu_time() - cpu;
        self.wall += now() - start;
        Ok(())
    }

    fn print(&mut self, name: &str) {
        let [p50, p90, p99, max] = [0.5, 0.9, 0.99, 1.0].map(|q| quantile(&mut self.lateness, q));
        let core = self.cpu / self.wall * 100.0;
        println!("| {name:<15} | {p50:>9} | {p90:>9} | {p99:>9} | {max:>9} | {core:>6.2} % |");
    }
}

fn frame(pipeline: &Pipeline, buffer: &Buffer) -> Result<(Time, Time)> {
    let frame = pipeline.wait_origin()?;
    let woke = now();
    let due = frame.origin().expect("only an early token has none").due;
    pipeline.present(frame, &[Plane::new(buffer)])?;
    Ok((due, woke))
}

fn nanosleep(due: Time) -> Result<(Time, Time)> {
    let at = (due - Time::default()).to_duration().into();
    clock_nanosleep(ClockId::CLOCK_MONOTONIC, ClockNanosleepFlags::TIMER_ABSTIME, &at)?;
    Ok((due, now()))
}

fn spin_sleep(due: Time) -> Result<(Time, Time)> {
    spin_sleep::sleep((due - now()).to_duration());
    Ok((due, now()))
}

fn main() -> Result<()> {
    if !is_selected("wake") {
        return Ok(());
    }
    let pipeline = Pipeline::new(Display::open_virtual(Profile::ideal().at_hz(HZ)))?;
    let buffer = pipeline.display().create_buffer()?;
    pipeline.set_frame_interval(Interval::REFRESH, Period::ONE)?;
    pipeline.schedule_frame_event(Schedule::origin(Span::from_millis(10)))?;

    let [mut ours, mut plain, mut spinning] = <[Tally; 3]>::default();
    for _ in 0..ROUNDS {
        pipeline.resume();
        ours.turn(|_| frame(&pipeline, &buffer))?;
        pipeline.suspend()?;
        plain.turn(nanosleep)?;
        spinning.turn(spin_sleep)?;
    }
    println!("\nLateness of {} waits each at {HZ} Hz, virtual display\n", ours.lateness.len());
    println!("| Wait            |       p50 |       p90 |       p99 |       max |     core |");
    println!("|-----------------|-----------|-----------|-----------|-----------|----------|");
    ours.print("vline");
    plain.print("clock_nanosleep");
    spinning.print("spin_sleep");
    Ok(())
}
