//! Reading captures of each format, as their tools write them and as people save them.

use std::io::{self, Read};

use vline_replay::{Capture, CaptureError, Format};

const PLAIN: &str = "cpu_ms,gpu_ms\n4.5,3.25\n6,2.125\n";
const PLAIN_FRAMES: [(f64, f64); 2] = [(4.5, 3.25), (6.0, 2.125)];
const DESKTOP: &str = "\
Application,ProcessID,SwapChainAddress,FrameType,MsBetweenPresents,MsInPresentAPI,MsCPUBusy,MsGPUBusy
shell.exe,7,0x1,Application,16,0,1,0.5
Game.exe,9,0x2,Application,16,0,4,3
Game.exe,9,0x2,AMD AFMF,8,0,0,0
Game.exe,9,0x3,Application,16,0,9,9
Game.exe,9,0x2,Application,16,10,5,NA
Game.exe,9,0x2,Application,16,0,NA,2
Game.exe,9,0x2,Application,NA,0,NA,2
shell.exe,7,0x1,Application,16,0,1,0.5
Total,,,,104,10,20,17
";
const MANGOHUD_HEAD: &str = "\
os,cpu,gpu,ram,kernel,driver,cpuscheduler
Linux,Some CPU,Some GPU,16000000,6.12,Mesa,performance
fps,frametime,cpu_load,elapsed
";

fn read(text: impl AsRef<[u8]>) -> Capture {
    Capture::read(text.as_ref(), None).unwrap()
}

fn times(capture: &Capture) -> Vec<(f64, f64)> {
    capture.frames().map(|work| (work.cpu.as_millis_f64(), work.gpu.as_millis_f64())).collect()
}

#[track_caller]
fn assert_refused(input: impl Read, phrase: &str) {
    let message = Capture::read(input, None).unwrap_err().to_string();
    assert!(message.contains(phrase), "{phrase:?} is not in {message:?}");
}

#[test]
fn a_file_as_people_save_it_gives_the_same_frames() {
    for text in [
        PLAIN,
        PLAIN.trim_end(),
        &format!("\u{feff}{}", PLAIN.replace('\n', "\r\n")),
        &PLAIN.replace('\n', "\r"),
        &PLAIN.replace('\n', ",,\n\n,,,\n"),
        &PLAIN.replace(',', "\t"),
        &PLAIN.replace(',', " , ").to_uppercase(),
        &format!("sep=;\n{}", PLAIN.replace(',', ";").replace('.', ",")),
        &format!("My \"best run, take 2\n//cpu_ms=slow\n\n{PLAIN}# the end\n"),
        "note,GPU (ms),CPU (ms)\n\"a,\nb\",\"3,25\",\"4,5\"\n,\"2,125\",6\n",
        "cpu_ms,gpu_ms\n4.5,3.25\n\u{feff}cpu_ms,gpu_ms\n6e0,+2.125\n",
    ] {
        assert_eq!(times(&read(text)), PLAIN_FRAMES, "{text:?}");
    }
    let thousandths = read("cpu_ms;gpu_ms\n4.500;3.250\n6.000;2.125\n");
    assert_eq!(times(&thousandths), PLAIN_FRAMES);
    let utf16: Vec<_> =
        format!("\u{feff}{PLAIN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(times(&read(utf16)), PLAIN_FRAMES);
}

#[test]
fn a_broken_or_ambiguous_file_gets_its_line_and_cause() {
    for (rows, phrase) in [
        ("1,2\n\nsoon,2\n", "line 5: cpu_ms is \"soon\", which is not a number"),
        ("1,NaN\n", "line 3: gpu_ms is \"NaN\""),
        ("#VALUE!,2\n", "line 3: cpu_ms is \"#VALUE!\""),
        ("1,inf\n", "line 3: gpu_ms is \"inf\""),
        ("-1,2\n", "line 3: cpu_ms is \"-1\", which is not a time from 0 to 60000 ms"),
        ("1,1e300\n", "not a time"),
        ("1,2\n3", "line 4: it ends before gpu_ms"),
        ("4,5,3,2\n", "line 3: it has 4 cells under 2 columns"),
        ("1.5,2\n\"1,234\",2\n", "line 4: \"1,234\" is ambiguous"),
        ("1,2\n\"1,234\",2\n", "line 4: \"1,234\" is ambiguous"),
        ("1,2\n1,\"2\n3,4\n", "line 4: a quote is left open"),
        ("", "no frames"),
    ] {
        for line_end in ["\n", "\r\n"] {
            let text = format!("title\ncpu_ms,gpu_ms\n{rows}").replace('\n', line_end);
            assert_refused(text.as_bytes(), phrase);
        }
    }
    assert_refused(&b"cpu_ms,CPU ms\n1,2\n"[..], "two columns are named cpu_ms");
    assert_refused(&b"FrameType,MsCPUBusy\nAMD AFMF,2\n"[..], "no row's FrameType is Application");
    assert_refused(&b"1,2\n3,4\n"[..], "cpu_ms,gpu_ms");
    assert_refused(io::repeat(0), "no header");
    assert_refused(PLAIN.as_bytes().chain(io::repeat(b'1')), "line 4");
}

#[test]
fn the_busiest_swapchain_is_taken_without_generated_frames() {
    let capture = read(DESKTOP);
    assert_eq!(times(&capture), [(4.0, 3.0), (5.0, 0.0), (6.0, 2.0)]);
    assert_eq!((capture.without_cpu_time, capture.without_gpu_time), (1, 1));
    assert_eq!(capture.program.as_deref(), Some("Game.exe"));
    assert_eq!(capture.other_programs, ["shell.exe"]);
}

#[test]
fn a_program_is_named_by_its_file_or_its_process() {
    for name in ["shell.exe", "SHELL", "7"] {
        assert_eq!(times(&Capture::read(DESKTOP.as_bytes(), Some(name)).unwrap()), [(1.0, 0.5); 2]);
    }
    let message = Capture::read(DESKTOP.as_bytes(), Some("other")).unwrap_err().to_string();
    assert!(message.ends_with(r#"["Game.exe", "shell.exe"]"#), "{message}");
    assert!(matches!(Capture::read(PLAIN.as_bytes(), Some("a")), Err(CaptureError::NoPrograms)));
}

#[test]
fn damage_matters_only_in_the_swapchain_that_is_taken() {
    let text = format!("{DESKTOP}shell.exe,7,0x1,Application,16,0,900000,0\n");
    assert_eq!(read(&text).frames().len(), 3);
    let error = Capture::read(text.as_bytes(), Some("shell")).unwrap_err();
    assert!(matches!(error, CaptureError::Malformed { line: 11, .. }));
}

#[test]
fn old_columns_give_the_time_between_presents_less_the_last_call() {
    let rows = "g,20,15,7\ng,19,14,8\ng,2,1,9\n";
    for header in [
        "Application,msBetweenPresents,msInPresentAPI,msGPUActive",
        "application,ms_between_presents,ms_in_present_api,ms_gpu_active",
    ] {
        assert_eq!(times(&read(format!("{header}\n{rows}"))), [(5.0, 7.0), (4.0, 8.0), (0.0, 9.0)]);
    }
}

#[test]
fn ocat_rows_may_be_of_any_length() {
    let capture = read(
        b"Application,MsBetweenPresents,MsInPresentAPI,Motherboard,GPU #,GPU,Comment\n\
          g,9,1,Caf\xe9 Co.,1,Card,low, no shadows\ng,8,1\n",
    );
    assert_eq!(times(&capture), [(8.0, 0.0), (7.0, 0.0)]);
    assert_eq!(capture.without_gpu_time, 2);
}

#[test]
fn mangohud_frame_times_are_cpu_times() {
    let rows = "100,10,5,10000000\n125,8,5,18000000\n50,20,5,38000000\n";
    let versioned = MANGOHUD_HEAD.replace("fps", "---FRAME METRICS---\nfps");
    for text in [
        format!("{MANGOHUD_HEAD}{rows}"),
        format!("v1\n0.8.1\n---SYSTEM INFO---\n{versioned}{rows}"),
        format!("{MANGOHUD_HEAD}100,10000,5\n125,8000,5\n50,20000,5\n"),
        format!("{MANGOHUD_HEAD}100,10,5,1.2E+11\n125,8,5,1.2E+11\n50,20,5,1.2E+11\n"),
    ] {
        let capture = read(&text);
        assert_eq!(times(&capture), [(10.0, 0.0), (8.0, 0.0), (20.0, 0.0)], "{text}");
        assert_eq!(capture.format, Format::MangoHud);
    }
}

#[test]
fn mangohud_samples_are_refused() {
    let text = format!("{MANGOHUD_HEAD}100,10,5,100000000\n125,8,5,200000000\n50,20,5,300000000\n");
    assert_refused(text.as_bytes(), "line 5: its rows are samples");
}
