//! `cpu_ms,gpu_ms`.

use std::io::Read;

use vline::log::table::Header;

use super::cells::Rows;
use super::{Capture, CaptureError, Format};

pub fn is_header(header: &Header) -> bool {
    header.has("cpu_ms")
}

pub fn read(rows: &mut Rows<impl Read>) -> Result<Capture, CaptureError> {
    let (cpu, gpu) = (rows.column(&["cpu_ms"])?, rows.column(&["gpu_ms"])?);
    let mut capture = Capture::empty(Format::Plain);
    while rows.advance()? {
        capture.add(rows.millis(cpu)?, rows.millis(gpu)?);
    }
    Ok(capture)
}
