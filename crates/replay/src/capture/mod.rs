//! Reading a capture of frame times, in one pass and into eight bytes a frame.

mod cells;
mod mangohud;
mod plain;
mod presentmon;

use std::fmt;
use std::io::{self, Read};

use encoding_rs_io::DecodeReaderBytes;
use vline::log::table::{self, Header, Table};

use self::cells::Rows;
use crate::Work;

/// Nearly five days at 240 Hz.
const MAX_FRAMES: u64 = 100_000_000;

/// Why a capture could not be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CaptureError {
    /// The input failed.
    #[error("{0}")]
    Read(io::Error),
    /// No line near the start is a header of a known format.
    #[error(
        "no header with frame times is near its start; use the CSV of PresentMon, CapFrameX, OCAT \
         or MangoHud, or one that starts with the line cpu_ms,gpu_ms"
    )]
    NoHeader,
    /// It is damaged or ambiguous.
    #[error("line {line}: {problem}; correct the line, or use the capture as its tool wrote it")]
    Malformed {
        /// Counted from 1.
        line: u64,
        /// What is wrong there.
        problem: String,
    },
    /// No row has a frame time.
    #[error("it has a header but no frames; capture while the game is running")]
    NoFrames,
    /// Its `FrameType` marks every row as generated.
    #[error("no row's FrameType is Application, so none is a frame that the game rendered")]
    OnlyGenerated,
    /// It has no frames of the program that was asked for.
    #[error("it has no frames of {wanted:?}; choose one of {present:?}")]
    NoSuchProgram {
        /// The name given.
        wanted: String,
        /// The programs that it does have.
        present: Vec<String>,
    },
    /// A program was asked for, and the format names none.
    #[error("it does not name programs; leave the program out")]
    NoPrograms,
    /// MangoHud sampled the frame time now and then.
    #[error(
        "line {line}: its rows are samples, not consecutive frames, as elapsed and frametime \
         disagree; capture again with MangoHud's log_interval=0"
    )]
    Sampled {
        /// The first line that shows it.
        line: u64,
    },
}

impl From<table::Error> for CaptureError {
    fn from(error: table::Error) -> Self {
        match error {
            table::Error::Read(cause) => Self::Read(cause),
            table::Error::Line(line, problem) => Self::Malformed { line, problem },
        }
    }
}

/// The kinds of capture, which are told apart by their columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Any of PresentMon's sets of columns, which CapFrameX and OCAT write too.
    PresentMon,
    /// MangoHud's log.
    MangoHud,
    /// `cpu_ms,gpu_ms`.
    Plain,
}

impl Format {
    fn of(header: &Header) -> Option<Self> {
        let formats = [
            (Self::Plain, plain::is_header as fn(&Header) -> bool),
            (Self::PresentMon, presentmon::is_header),
            (Self::MangoHud, mangohud::is_header),
        ];
        formats.into_iter().find(|(_, is_header)| is_header(header)).map(|(format, _)| format)
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::PresentMon => "PresentMon columns",
            Self::MangoHud => "MangoHud log",
            Self::Plain => "plain CSV",
        })
    }
}

/// The frames of one swapchain, in order. There is at least one.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Capture {
    /// What kind of file it was.
    pub format: Format,
    /// Whose frames they are, if the file says.
    pub program: Option<String>,
    /// The other programs in the file, those with the most rows first.
    pub other_programs: Vec<String>,
    /// How many rows of this program were left out as belonging to its other swapchains.
    pub of_other_swapchains: u64,
    /// How many rows of the file were left out because their `FrameType` is not `Application`.
    pub generated: u64,
    /// How many rows were left out for want of a CPU time.
    pub without_cpu_time: u64,
    /// How many frames have no GPU time, which counts as zero.
    pub without_gpu_time: u64,
    /// CPU and GPU milliseconds. Their error is 2 ns in a frame of 30 ms.
    frames: Vec<[f32; 2]>,
}

impl Capture {
    /// Reads the swapchain with the most rows, among those of `program` if one is named by its
    /// executable or its process id. The input is buffered.
    pub fn read(input: impl Read, program: Option<&str>) -> Result<Self, CaptureError> {
        let table =
            Table::open(DecodeReaderBytes::new(input), |header| Format::of(header).is_some())?;
        let mut rows = Rows::new(table.ok_or(CaptureError::NoHeader)?);
        let capture = match (Format::of(rows.header()), program) {
            (Some(Format::PresentMon), _) => presentmon::read(&mut rows, program)?,
            (_, Some(_)) => return Err(CaptureError::NoPrograms),
            (Some(Format::MangoHud), None) => mangohud::read(&mut rows)?,
            (_, None) => plain::read(&mut rows)?,
        };
        rows.finish()?;
        if capture.frames.is_empty() { Err(CaptureError::NoFrames) } else { Ok(capture) }
    }

    /// What each frame cost.
    pub fn frames(&self) -> impl ExactSizeIterator<Item = Work> + Clone + '_ {
        self.frames.iter().map(|&[cpu, gpu]| Work::from_millis(cpu.into(), gpu.into()))
    }

    fn empty(format: Format) -> Self {
        Self {
            format,
            program: None,
            other_programs: Vec::new(),
            of_other_swapchains: 0,
            generated: 0,
            without_cpu_time: 0,
            without_gpu_time: 0,
            frames: Vec::new(),
        }
    }

    fn add(&mut self, cpu: Option<f64>, gpu: Option<f64>) {
        let Some(cpu) = cpu else {
            self.without_cpu_time += 1;
            return;
        };
        self.without_gpu_time += u64::from(gpu.is_none());
        self.frames.push([cpu as f32, gpu.unwrap_or(0.0) as f32]);
    }
}
