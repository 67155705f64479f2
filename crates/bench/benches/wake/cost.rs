//! What a frame costs apart from the spin, and what a suspended pipeline costs.

use std::thread;

use anyhow::Result;
use nix::sys::resource::{UsageWho, getrusage};
use vline::log::FrameLog;
use vline::{Interval, Period, Schedule, Span, now};
use vline_bench::{cpu_time, quantile};

use crate::nanosleep;
use crate::ours::{Output, Shape};

const FRAMES: i64 = 1200;

pub fn print() -> Result<()> {
    let output = Output::new(240.0, Shape::Plain)?;
    let pipeline = &output.pipeline;
    // An origin just before a refresh, so that the service thread wakes once for both.
    let interval = pipeline.set_frame_interval(Interval::REFRESH, Period::TWO)?.length;
    pipeline.schedule_frame_event(Schedule::origin(interval - Span::from_micros(500)))?;
    pipeline.resume();
    output.present(pipeline.wait_origin()?)?;

    // Sleeping past each origin leaves the wait nothing to spin for.
    let (mut calls, cpu) = (Vec::new(), cpu_time());
    for _ in 0..FRAMES {
        nanosleep(pipeline.next_origin().unwrap_or_default())?;
        let start = now();
        output.present(pipeline.wait_origin()?)?;
        calls.push(now() - start);
    }
    let total = (cpu_time() - cpu) / FRAMES;
    let log = FrameLog::start(pipeline, std::io::sink())?;
    pipeline.suspend()?;

    let cpu = cpu_time();
    (0..FRAMES).try_for_each(|_| nanosleep(now() + interval))?;
    let bare = (cpu_time() - cpu) / FRAMES;

    let switches =
        || getrusage(UsageWho::RUSAGE_SELF).map(|usage| usage.voluntary_context_switches());
    let before = switches()?;
    thread::sleep(Span::from_secs(3).to_duration());
    let wakeups = switches()? - before - 1;
    log.finish()?;

    println!("\nA frame with no spin, virtual display at 240 Hz:");
    println!("  in wait and present, median       {}", quantile(&mut calls, 0.5));
    println!("  CPU of all threads, mean          {total}");
    println!("  CPU of one bare sleep and wake-up {bare} (a frame has two)");
    println!("Wake-ups in 3 s suspended, with a frame log running: {wakeups}");
    Ok(())
}
