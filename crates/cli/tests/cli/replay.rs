//! `vline replay`. At 100 Hz a refresh is 10 ms, of which the blanking and the commit take 0.5.

use std::fs;
use std::path::PathBuf;

use tempfile::TempDir;

use crate::{Printed, assert_says, ends_with, nanos, rows, vline};

fn capture(text: &str) -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("capture.csv");
    fs::write(&path, text).unwrap();
    (folder, path)
}

fn steady(frames: usize) -> String {
    format!("cpu_ms,gpu_ms\n{}", "3,4\n".repeat(frames))
}

#[track_caller]
fn replay(text: &str, options: &str) -> Printed {
    let (_folder, path) = capture(text);
    ends_with(0, vline(&format!("replay --refresh 100 {options}")).arg(path).output())
}

/// The numbers in a row of the comparison.
fn figures(summary: &str, name: &str) -> Vec<f64> {
    let line = summary.lines().find(|line| line.starts_with(name)).unwrap();
    line.split_whitespace().filter_map(|word| word.parse().ok()).collect()
}

#[test]
fn a_manual_offset_is_compared_with_unpaced_vsync_and_every_frame_logged() {
    let printed = replay(&steady(1000), "--offset 2000 --log -");
    assert_eq!(figures(&printed.err, "repeats"), [0.0, 0.0]);
    assert_eq!(figures(&printed.err, "latency"), [8.0, 20.0]);
    assert_eq!(figures(&printed.err, "wasted"), [0.5, 12.5]);
    assert_says(&printed.err, "the 880 frames after the first 120");
    let rows = rows(&printed.out);
    assert!(rows.iter().map(|row| nanos(row, "token")).eq(1..=1000));
    for row in &rows {
        assert_eq!(nanos(row, "present_ns") - nanos(row, "wake_ns"), 3_000_000);
        assert_eq!(nanos(row, "ready_ns") - nanos(row, "present_ns"), 4_000_000);
    }
}

#[test]
fn an_offset_that_had_to_be_moved_is_said() {
    assert_says(&replay(&steady(5), "--offset 9900").out, "moved to 10.000 ms before the screen");
    assert!(!replay(&steady(5), "--offset 2000").out.contains("moved"));
}

#[test]
fn the_origin_is_automatic_by_default_and_the_latch_lowers_the_input_age() {
    let plain = replay(&steady(2000), "").out;
    assert_says(&plain, "period 3, automatic origin, miss budget 0.2 %");
    assert!(figures(&plain, "latency")[0] < 10.0, "{plain}");
    assert!(figures(&plain, "repeats")[0] <= 0.2, "{plain}");
    let latched = replay(&steady(2000), "--latch").out;
    assert!(figures(&latched, "input age")[0] < 7.0, "{latched}");
}

#[test]
fn what_a_capture_lacks_is_said() {
    let text = "Application,MsBetweenPresents\n\x1b[2Ja,30\n\x1b[2Ja,30\n\x1b[2Ja,NA\nb,1\nb,1\n";
    let summary = replay(text, "").out;
    for phrase in ["taken as zero", "no CPU time: 1", "all 2 frames", "[\"b\"]", "lower --refresh"]
    {
        assert_says(&summary, phrase);
    }
    assert!(!summary.contains('\x1b'));
    assert_says(&replay(text, "--program b").out, "of \"b\"");
}

#[test]
fn rows_that_are_passed_over_are_counted() {
    let text = "Application,SwapChainAddress,FrameType,MsCPUBusy\na,1,Application,3\n\
                a,1,AMD AFMF,0\na,1,AMD AFMF,0\na,1,Application,3\na,2,Application,9\n";
    let summary = replay(text, "").out;
    for phrase in ["2 frames of \"a\"", "other swapchains: 1", "not Application: 2"] {
        assert_says(&summary, phrase);
    }
}

#[test]
fn a_failed_replay_loses_neither_the_capture_nor_an_old_log() {
    let (folder, path) = capture(&format!("{}oops,1\n", steady(500)));
    let log = folder.path().join("log.csv");
    fs::write(&log, "precious").unwrap();
    for (options, log, phrase) in [
        ("", &log, "line 502: cpu_ms is \"oops\""),
        ("--offset 20000", &log, "less than period"),
        ("", &path, "both the input and the output"),
    ] {
        let before = fs::read(log).unwrap();
        let output = vline(&format!("replay {options} --log")).args([log, &path]).output();
        assert_says(&ends_with(1, output).err, phrase);
        assert_eq!(fs::read(log).unwrap(), before);
    }
}

#[test]
fn a_capture_on_standard_input_is_not_overwritten_by_the_log() {
    let (_folder, path) = capture(&steady(5));
    let output = vline("replay - --log").arg(&path).stdin(fs::File::open(&path).unwrap()).output();
    assert_says(&ends_with(1, output).err, "both the input and the output");
    assert_eq!(fs::read_to_string(&path).unwrap(), steady(5));
}

#[test]
fn a_closed_pipe_still_gives_the_figures_and_a_full_disk_is_an_error() {
    let (_folder, path) = capture(&steady(500));
    let (_, closed) = std::io::pipe().unwrap();
    let printed = ends_with(0, vline("replay --log -").arg(&path).stdout(closed).output());
    assert_says(&printed.err, "the 380 frames");
    let printed = ends_with(1, vline("replay --log /dev/full").arg(&path).output());
    assert_says(&printed.err, "cannot write the frame log");
}
