use std::io::{self, Read};

use super::{Error, FrameLog, Reader, Row, Writer};
use crate::sim::{Profile, Simulator};
use crate::{Display, Interval, Period, Pipeline, Plane, Schedule, Span, Time, Wait};

fn paced(display: Display, interval: Interval) -> Pipeline {
    let pipeline = Pipeline::new(display).unwrap();
    pipeline.set_frame_interval(interval, Period::TWO).unwrap();
    pipeline.schedule_frame_event(Schedule::origin(Span::ZERO)).unwrap();
    pipeline
}

fn simulated() -> (Simulator, Pipeline) {
    let simulator = Simulator::new();
    let pipeline = paced(simulator.display(Profile::ideal()).0, Interval::HZ_60);
    (simulator, pipeline)
}

fn fast_virtual() -> Pipeline {
    paced(Display::open_virtual(Profile::ideal().at_hz(1000.0)), Interval::REFRESH)
}

fn abandon(pipeline: &Pipeline, frames: usize) {
    (0..frames).for_each(|_| drop(pipeline.wait_origin().unwrap()));
}

fn log_of(pipeline: &Pipeline) -> Vec<u8> {
    let mut writer = Writer::new(Vec::new()).unwrap();
    writer.catch_up(pipeline).unwrap();
    writer.finish().unwrap()
}

fn rows(log: impl Read) -> Vec<Row> {
    Reader::new(log).unwrap().map(Result::unwrap).collect()
}

fn tokens(log: impl Read) -> Vec<u64> {
    rows(log).iter().map(|row| row.number("token").unwrap().unwrap()).collect()
}

#[test]
fn a_record_comes_back_by_column_name() {
    let (simulator, pipeline) = simulated();
    let buffer = pipeline.display().create_buffer().unwrap();
    pipeline.schedule_frame_event(Schedule::vblank()).unwrap();
    let frame = pipeline.wait_origin().unwrap();
    let token = frame.token();
    pipeline.add_input(token, Time::from_nanos(10)).unwrap();
    pipeline.add_input(token, Time::from_nanos(30)).unwrap();
    drop(pipeline.wait_frame_event(Wait::vblank().token(token)).unwrap());
    let fence = simulator.gpu(Span::from_millis(40));
    pipeline.present(frame, &[Plane::new(&buffer).fence(fence)]).unwrap();
    simulator.sleep(Span::from_millis(100)).unwrap();

    let record = pipeline.frame_statistics(token).unwrap().unwrap();
    let row = rows(&log_of(&pipeline)[..]).remove(0);
    for (column, time) in [
        ("origin_ns", record.origin.map(|origin| origin.due)),
        ("signal_ns", record.origin.map(|origin| origin.signalled)),
        ("wake_ns", Some(record.woke)),
        ("latch_ns", None),
        ("present_ns", record.presented),
        ("ready_ns", record.ready),
        ("commit_ns", record.committed),
        ("deadline_ns", Some(record.deadline)),
        ("target_ns", Some(record.target)),
        ("shown_ns", Some(record.shown().unwrap().at)),
        ("input_oldest_ns", Some(Time::from_nanos(10))),
        ("input_mean_ns", Some(Time::from_nanos(20))),
        ("input_newest_ns", Some(Time::from_nanos(30))),
    ] {
        assert_eq!(row.time(column).unwrap(), time, "{column}");
    }
    assert_eq!(row.span("interval_ns").unwrap(), Some(record.interval));
    let words = ["period", "outcome", "late_cause", "torn"]
        .map(|column| row.text(column).unwrap().unwrap());
    assert_eq!(words, ["2", "shown", "gpu", "0"]);
    assert_eq!(row.late_cause().unwrap(), Some(crate::LateCause::Gpu));
    assert_eq!(record.waits().len(), 1);
    assert_eq!(row.waits().unwrap(), record.waits());
}

#[test]
fn markers_stay_text_and_come_back_exactly() {
    let texts = ["=1+1", "+a", "-a", "@a", "a,=b", "a;=b;", "\"\\", "a\r\n=b\t", "<b>é\0", " ", ""];
    let (_simulator, pipeline) = simulated();
    let frame = pipeline.wait_origin().unwrap();
    texts.iter().for_each(|text| pipeline.mark(frame.token(), text).unwrap());
    drop(frame);

    let log = String::from_utf8(log_of(&pipeline)).unwrap();
    let row = rows(log.as_bytes()).remove(0);
    assert_eq!(row.markers().unwrap(), texts.map(|text| (pipeline.now(), text.to_owned())));
    assert!(row.text("markers").unwrap().unwrap().starts_with('['));
    assert_eq!(log.lines().count(), 2);
    assert!(!log.contains([';', '\t', '\r', '\0']));
}

#[test]
fn a_long_simulation_is_whole_and_in_token_order() {
    let (_simulator, pipeline) = simulated();
    let mut writer = Writer::new(Vec::new()).unwrap();
    for _ in 0..2000 {
        let (first, second) = (pipeline.wait_origin().unwrap(), pipeline.wait_origin().unwrap());
        drop(second);
        writer.catch_up(&pipeline).unwrap();
        drop(first);
    }
    writer.catch_up(&pipeline).unwrap();
    assert_eq!(tokens(&writer.finish().unwrap()[..]), Vec::from_iter(1..=4000));
}

#[test]
fn skipped_records_are_reported_and_the_rest_written() {
    let (_simulator, pipeline) = simulated();
    let mut log = Vec::new();
    let mut writer = Writer::new(&mut log).unwrap();
    abandon(&pipeline, 600);
    writer.catch_up(&pipeline).unwrap();
    assert!(matches!(writer.finish(), Err(Error::Skipped(88))));
    assert_eq!(tokens(&log[..]), Vec::from_iter(89..=600));
}

#[test]
fn a_thread_refuses_a_simulator() {
    assert!(matches!(FrameLog::start(&simulated().1, io::sink()), Err(Error::Simulator)));
}

#[test]
fn a_thread_that_joins_late_starts_with_what_is_remembered() {
    let (pipeline, (output, input)) = (fast_virtual(), io::pipe().unwrap());
    let reading = std::thread::spawn(|| tokens(output));
    abandon(&pipeline, 520);
    let log = FrameLog::start(&pipeline, input).unwrap();
    abandon(&pipeline, 20);
    log.finish().unwrap();
    assert_eq!(reading.join().unwrap(), Vec::from_iter(9..=540));
}

#[test]
fn finishing_waits_for_the_frames_that_are_queued() {
    let (pipeline, (output, input)) = (fast_virtual(), io::pipe().unwrap());
    let log = FrameLog::start(&pipeline, input).unwrap();
    let plane = Plane::new(&pipeline.display().create_buffer().unwrap());
    let fence = crate::Fence::at(pipeline.now() + Span::from_millis(100));
    pipeline.present(pipeline.wait_origin().unwrap(), &[plane.fence(fence)]).unwrap();
    log.finish().unwrap();
    assert_eq!(tokens(output), [1]);
}

#[test]
fn a_failed_output_is_reported_with_its_kind() {
    let log = FrameLog::create(&fast_virtual(), "/dev/full").unwrap();
    let Err(Error::Write(cause)) = log.finish() else { panic!("the write succeeded") };
    assert_eq!(cause.kind(), io::ErrorKind::StorageFull);
}

#[test]
fn a_log_of_another_release_or_from_a_spreadsheet_opens() {
    let log = "\u{feff}new, Shown_ns ,token\r\n\r\nx,5,1\r\n,,\r\n";
    let [row] = &rows(log.as_bytes())[..] else { panic!("there is one row") };
    assert_eq!(row.time("shown_ns").unwrap(), Some(Time::from_nanos(5)));
    assert_eq!(row.time("latch_ns").unwrap(), None);
    assert_eq!(row.markers().unwrap(), []);
}

#[test]
fn damage_is_reported_with_its_line() {
    let line = |error| match error {
        Error::Malformed { line, .. } => line,
        other => panic!("{other}"),
    };
    assert!(matches!(Reader::new(&b""[..]), Err(Error::NoHeader)));
    assert!(matches!(Reader::new(io::repeat(b'x')), Err(Error::NoHeader)));
    let mut endless = Reader::new(b"token\n".chain(io::repeat(b'x'))).unwrap();
    assert_eq!(line(endless.next().unwrap().unwrap_err()), 2);
    let mut reader = Reader::new(&b"token,wake_ns\n1,soon\n2\n3,4\n"[..]).unwrap();
    assert_eq!(line(reader.next().unwrap().unwrap().time("wake_ns").unwrap_err()), 2);
    assert_eq!(line(reader.next().unwrap().unwrap_err()), 3);
    assert!(reader.next().is_none());
}

#[test]
fn a_whole_number_is_read_in_any_spelling_that_keeps_its_digits() {
    let wake =
        |cell: &str| rows(format!("Token;Wake (ns)\n1;{cell}").as_bytes())[0].time("wake_ns");
    for cell in [
        "1,234,567,890",
        "1.234.567.890",
        "1\u{a0}234\u{a0}567\u{a0}890",
        "1'234'567'890",
        "1234567890.0",
        "1.234.567.890,00",
        "1,234567890E+09",
    ] {
        assert_eq!(wake(cell).unwrap(), Some(Time::from_nanos(1_234_567_890)), "{cell}");
    }
    for (cell, complaint) in [("1,23457E+14", "rounded"), ("1E+09", "rounded"), ("1.5", "number")] {
        assert!(wake(cell).unwrap_err().to_string().contains(complaint), "{cell}");
    }
}
