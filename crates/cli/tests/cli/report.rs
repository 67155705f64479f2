//! `vline report`, on logs from the simulator.

use std::collections::HashMap;
use std::fs;
use std::os::unix::fs::symlink;

use serde_json::Value;
use vline::log::Writer;
use vline::sim::{Profile, Simulator};
use vline::{Interval, Period, Pipeline, Plane, Schedule, Span};

use crate::{assert_says, ends_with, vline};

const MARKERS: [&str; 4] = ["</title><script>alert(1)</script>", "\"a\" & 'b'", "=1+1", "a\\\n;é"];
const NINE_COLUMNS: &str =
    "token,origin_ns,wake_ns,latch_ns,present_ns,ready_ns,deadline_ns,target_ns,shown_ns";

/// Frames of 3 + 4 ms that start 26 ms ahead at 100 Hz. Frame 50 overruns on the CPU and has
/// markers, frame 80 overruns on the GPU, and frame 90 is dropped.
fn log(frames: u64) -> String {
    let simulator = Simulator::new();
    let (display, _) = simulator.display(Profile::ideal().at_hz(100.0));
    let buffer = display.create_buffer().unwrap();
    let pipeline = Pipeline::new(display).unwrap();
    pipeline.set_frame_interval(Interval::REFRESH, Period::THREE).unwrap();
    pipeline.schedule_frame_event(Schedule::origin(Span::from_millis(4))).unwrap();
    let mut log = Writer::new(Vec::new()).unwrap();
    for token in 1..=frames {
        let frame = pipeline.wait_origin().unwrap();
        let (cpu, gpu) = match token {
            50 => (35, 4),
            80 => (3, 25),
            90 => continue,
            _ => (3, 4),
        };
        if token == 50 {
            MARKERS.iter().for_each(|text| pipeline.mark(frame.token(), text).unwrap());
        }
        simulator.sleep(Span::from_millis(cpu)).unwrap();
        let fence = simulator.gpu(Span::from_millis(gpu));
        pipeline.present(frame, &[Plane::new(&buffer).fence(fence)]).unwrap();
        log.catch_up(&pipeline).unwrap();
    }
    simulator.sleep(Span::from_millis(100)).unwrap();
    log.catch_up(&pipeline).unwrap();
    String::from_utf8(log.finish().unwrap()).unwrap()
}

fn nine_columns(log: &str) -> String {
    log.lines().map(|line| Vec::from_iter(line.split(',').take(9)).join(",") + "\n").collect()
}

/// The new output, or the error, after which the old output is still there.
fn try_report(log: &str, output: &str, options: &str) -> Result<String, String> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("log.csv"), log).unwrap();
    fs::write(folder.path().join(output), "precious").unwrap();
    let mut command = vline(&format!("report log.csv --output {output} {options}"));
    let ran = command.current_dir(&folder).output().unwrap();
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
    let written = fs::read_to_string(folder.path().join(output)).unwrap();
    if ran.status.success() {
        return Ok(written);
    }
    assert_eq!(written, "precious");
    Err(ends_with(1, Ok(ran)).err)
}

fn page(log: &str) -> String {
    try_report(log, "out.html", "").unwrap()
}

/// What is outside the tags.
fn words(page: &str) -> String {
    let texts = page.split('<').filter_map(|piece| Some(piece.split_once('>')?.1));
    Vec::from_iter(texts.flat_map(str::split_whitespace)).join(" ")
}

fn trace(log: &str) -> Vec<Value> {
    let trace: Value = serde_json::from_str(&try_report(log, "out.JSON", "").unwrap()).unwrap();
    trace["traceEvents"].as_array().unwrap().clone()
}

#[test]
fn a_page_has_the_figures_and_causes_even_from_nine_columns() {
    let log = log(100);
    for log in [nine_columns(&log), log.replace(",cpu,", ",new_word,"), log] {
        let words = words(&page(&log));
        for phrase in [
            "at 100.00 Hz",
            "Latency 26.00 ms",
            "4 of 103 intervals",
            "99 shown, 1 not shown",
            "46.00 ms 2 CPU overran 35.00 ms, usually 3.00",
            "36.00 ms 1 GPU overran 25.00 ms, usually 4.00",
            "After a gap 1 CPU overran 1 GPU overran 1 Not shown 1 Queued",
        ] {
            assert_says(&words, phrase);
        }
    }
}

#[test]
fn markers_stay_text_and_the_page_needs_nothing_else() {
    let log = log(60);
    let page = page(&log);
    for text in ["&lt;/title&gt;&lt;script&gt;alert(1)", "&quot;a&quot; &amp; 'b'", ">=1+1<"] {
        assert_says(&page, text);
    }
    for outside in ["<script", "src=", "url(", "http"] {
        assert!(!page.contains(outside), "{outside}");
    }
    let instants = trace(&log).into_iter().filter(|event| event["ph"] == "i");
    assert_eq!(Vec::from_iter(instants.map(|event| event["name"].clone())), MARKERS);
}

#[test]
fn no_slices_overlap_on_a_track_though_frames_do() {
    let events = trace(&log(100));
    let nanos = |micros: &Value| (micros.as_f64().unwrap() * 1e3).round() as i64;
    let mut free_from = HashMap::new();
    for slice in events.iter().filter(|event| event["ph"] == "X") {
        let (from, length) = (nanos(&slice["ts"]), nanos(&slice["dur"]));
        let free = free_from.insert(slice["tid"].as_u64(), from + length);
        assert!(free.unwrap_or(0) <= from, "{slice}");
    }
    assert_eq!(events.iter().filter(|event| event["args"]["name"] == "Frames").count(), 3);
    let gpu = Vec::from_iter(events.iter().filter(|event| event["name"] == "GPU"));
    assert_eq!((gpu.len(), nanos(&gpu[79]["dur"])), (99, 25_000_000));
}

#[test]
fn a_log_that_a_spreadsheet_has_sorted_and_saved_gives_the_same_page() {
    let log = nine_columns(&log(100));
    let rows = Vec::from_iter(log.lines().rev().take(100)).join("\r\n");
    let saved = format!("\u{feff}My run\r\n{}\r\n{rows}\r\n,,\r\n", NINE_COLUMNS.to_uppercase());
    assert_eq!(page(&saved.replace(',', ";")), page(&log));
}

#[test]
fn a_range_is_chosen_by_tokens_and_a_long_log_makes_no_longer_a_page() {
    let long = log(20_000);
    assert!(page(&long).len() < page(&log(520)).len() * 5 / 4);
    let words = words(&try_report(&long, "out.html", "--frames 70-85").unwrap());
    assert_says(&words, "Frames 70 to 85");
    assert!(words.contains("GPU overran") && !words.contains("CPU overran"));
}

#[test]
fn a_bad_log_is_explained_and_costs_no_old_output() {
    for (rows, options, phrase) in [
        ("", "", "no frames"),
        ("1,1,1,,2,3,4,5,5\n", "--frames 7-", "its last token is 1"),
        ("1,1,1,,2,3,4,5,5\n2,6,6,,7", "", "line 3 of the frame log: it is cut off"),
        ("1,1,1,,2,3,4,5,5\n1,1,1,,2,3,4,5,5\n", "", "two rows for frame 1"),
        ("1,1,1.23457E+14,,2,3,4,5,5\n", "", "\"1.23457E+14\", which a spreadsheet has rounded"),
        ("1,9,9,,9,9,9,9,9\n2,9,9,,9,9,9,9,9\n", "", "spreadsheet has rounded"),
        ("1,1,9,,2,3,4,5,5\n", "", "ends before wake_ns"),
    ] {
        for output in ["out.html", "out.json"] {
            let error = try_report(&format!("{NINE_COLUMNS}\n{rows}"), output, options);
            assert_says(&error.unwrap_err(), phrase);
        }
    }
    assert_says(&try_report("cpu_ms\n1\n", "out.html", "").unwrap_err(), "no frame log");
    assert_says(&try_report("token\n1\n", "out.html", "").unwrap_err(), "no column wake_ns");
}

#[test]
fn extreme_times_and_unshown_frames_still_give_a_small_report() {
    let (least, most) = (i64::MIN, i64::MAX - 1);
    for rows in [
        "1,,5,,,,9,9,\n".to_owned(),
        format!("1,{most},{least},,0,0,{least},{most},{least}\n2,0,0,,1,2,3,{least},{most}\n"),
    ] {
        let log = format!("{NINE_COLUMNS}\n{rows}");
        let page = page(&log);
        assert!(page.len() < 50_000 && !page.contains("NaN"));
        assert!(trace(&log).len() > 1);
    }
}

#[test]
fn an_output_may_be_a_link_or_a_pipe_but_not_the_log() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name);
    let report = |output| vline("report log.csv -o").arg(output).current_dir(&folder).output();
    fs::write(path("log.csv"), log(5)).unwrap();
    fs::write(path("old.html"), "old").unwrap();
    symlink("old.html", path("link.html")).unwrap();
    ends_with(0, report("link.html"));
    assert_eq!(fs::read_to_string(path("old.html")).unwrap(), ends_with(0, report("-")).out);
    assert_says(&ends_with(1, report("./log.csv")).err, "both the input and the output");
    assert_says(&ends_with(1, report("no/such.html")).err, "cannot write no/such.html");
}
