//! On the virtual display. The host may be busy, so nothing here depends on being on time.

use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::process::{Command, Stdio};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::{assert_says, ends_with, nanos, rows, succeeds, vline};

const RUN: &str = "run --display virtual";

#[test]
fn a_run_logs_every_frame_and_keeps_its_summary_apart() {
    let options = "--refresh 240 --rate 120 --period 2 --offset 4000 --work 2 --frames 20 --log -";
    let printed = succeeds(&format!("{RUN} {options}"));
    let fixed =
        "token,origin_ns,wake_ns,latch_ns,present_ns,ready_ns,deadline_ns,target_ns,shown_ns";
    assert!(printed.out.starts_with(fixed));
    let rows = rows(&printed.out);
    assert!(rows.iter().map(|row| nanos(row, "token")).eq(1..=20));
    for row in &rows {
        assert!(nanos(row, "present_ns") - nanos(row, "wake_ns") >= 2_000_000);
        assert!(nanos(row, "shown_ns") > nanos(row, "present_ns"));
    }
    for phrase in ["virtual", "at 240.00 Hz", "120.00 Hz, period 2", "20 shown", "a scanline is"] {
        assert_says(&printed.err, phrase);
    }
    assert!(!printed.err.contains('\x1b'), "a status line went to a pipe");
}

#[test]
fn the_origin_is_automatic_by_default_and_a_latch_follows_the_work() {
    let printed = succeeds(&format!("{RUN} --latch --miss-budget 1% --work 2 --frames 10 --log -"));
    for phrase in ["period 3", "automatic origin, automatic latch, miss budget 1 %", "input age"] {
        assert_says(&printed.err, phrase);
    }
    let rows = rows(&printed.out);
    assert_eq!(rows.len(), 10);
    for row in &rows {
        assert!(nanos(row, "latch_ns") - nanos(row, "wake_ns") >= 2_000_000);
        assert!(nanos(row, "present_ns") >= nanos(row, "latch_ns"));
    }
}

#[test]
fn a_timed_run_ends_by_itself_and_replaces_an_old_log() {
    let log = tempfile::NamedTempFile::new().unwrap();
    fs::write(&log, "old\n".repeat(100_000)).unwrap();
    let printed =
        ends_with(0, vline(&format!("{RUN} --seconds 0.2 --log")).arg(log.path()).output());
    let frames = rows(&fs::read_to_string(&log).unwrap()).len();
    assert_says(&printed.out, &format!(" {frames} shown"));
}

#[test]
fn bad_arguments_name_the_remedy_and_leave_the_log_alone() {
    let folder = tempfile::tempdir().unwrap();
    let (old, new) = (folder.path().join("old.csv"), folder.path().join("new.csv"));
    fs::write(&old, "precious").unwrap();
    for (arguments, code, phrase) in [
        ("--display virtual --work NaN", 2, "milliseconds from 0"),
        ("--display virtual --work -1", 2, "milliseconds from 0"),
        ("--display virtual --offset 1e300", 2, "microseconds from 0"),
        ("--display virtual --refresh inf", 2, "hertz from 1"),
        ("--display virtual --rate 0", 2, "hertz from 1"),
        ("--display virtual --period 8", 2, "from 1 to 7"),
        ("--display virtual --miss-budget 0", 2, "per cent from 0.001"),
        ("--display virtual --frames 0", 2, "frames from 1"),
        ("--display virtual --seconds -3", 2, "seconds from"),
        ("--display card1", 2, "/dev/dri/cardN"),
        ("--display virtual --rate 61", 1, "lower rate"),
        ("--display virtual --refresh 100 --offset 10000", 1, "less than period"),
        ("--display /no/such/card", 1, "no display device"),
    ] {
        for log in [&old, &new] {
            let output = vline(&format!("run {arguments} --log")).arg(log).output();
            assert_says(&ends_with(code, output).err, phrase);
        }
        assert_eq!(fs::read_to_string(&old).unwrap(), "precious");
        assert!(!new.exists());
    }
}

#[test]
fn a_log_that_cannot_be_written_is_an_error() {
    let output = vline("run --display /no/such/card --log /no/such/log").output();
    assert_says(&ends_with(1, output).err, "cannot create the frame log /no/such/log");
    let printed = ends_with(1, vline(&format!("{RUN} --seconds 600 --log /dev/full")).output());
    assert_says(&printed.err, "cannot write the frame log");
    assert_says(&printed.out, "latency");
}

/// Signals a run that logs to standard output once it has started, and returns its summary and log.
fn signalled(mut command: Command, signal: Signal) -> (String, String) {
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let (mut reader, mut log) = (BufReader::new(child.stdout.take().unwrap()), String::new());
    reader.read_line(&mut log).unwrap();
    kill(Pid::from_raw(child.id().cast_signed()), signal).unwrap();
    reader.read_to_string(&mut log).unwrap();
    (ends_with(0, child.wait_with_output()).err, log)
}

#[test]
fn a_signal_ends_the_run_with_a_summary_and_a_whole_log() {
    for signal in [Signal::SIGINT, Signal::SIGTERM] {
        let (summary, log) = signalled(vline(&format!("{RUN} --seconds 600 --log -")), signal);
        assert_says(&summary, &format!(" {} shown", rows(&log).len()));
    }
}

#[test]
fn a_run_under_nohup_outlives_a_hangup() {
    let run = vline(&format!("{RUN} --frames 60 --log -"));
    let mut nohup = Command::new("nohup");
    nohup.arg(run.get_program()).args(run.get_args());
    assert_eq!(rows(&signalled(nohup, Signal::SIGHUP).1).len(), 60);
}

#[test]
fn a_closed_pipe_ends_a_command_quietly() {
    for arguments in ["list", &format!("{RUN} --frames 1"), &format!("{RUN} --seconds 600 --log -")]
    {
        let (_, closed) = std::io::pipe().unwrap();
        let printed = ends_with(0, vline(arguments).stdout(closed).output());
        assert!(!printed.err.contains("vline:"), "{}", printed.err);
    }
}

#[test]
fn a_list_has_cards_or_says_why_not() {
    assert_says(&succeeds("list").out, "virtual");
    let listing: serde_json::Value = serde_json::from_str(&succeeds("list --json").out).unwrap();
    assert!(listing["cards"][0].is_object() || listing["problems"][0].is_string());
}
