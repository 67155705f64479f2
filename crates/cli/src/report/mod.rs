//! `vline report`.

mod frame;
mod lanes;
mod measure;
mod page;
mod recording;
mod trace;

use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::ops::RangeInclusive;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use self::recording::Recording;
use crate::input;

/// The options of `vline report`.
#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// A frame log. With -, standard input
    log: PathBuf,
    /// An HTML page, or a trace for Perfetto if the name ends in .json. With -, the page goes to
    /// standard output
    #[arg(long, short, value_name = "FILE")]
    output: PathBuf,
    /// Only the frames with these tokens, as in 500-800 or 500- [default: all]
    #[arg(long, value_name = "FIRST-LAST", value_parser = token_range)]
    frames: Option<RangeInclusive<u64>>,
}

pub fn report(Arguments { log, output, frames }: &Arguments) -> Result<()> {
    let tokens = frames.clone().unwrap_or(0..=u64::MAX);
    let recording = Recording::read(input::open(log, Some(output))?, &tokens)
        .with_context(|| format!("cannot report on {}", log.display()))?;
    let name = log.file_name().unwrap_or_default().to_string_lossy();
    let write = |out: &mut dyn Write| {
        let mut out = BufWriter::with_capacity(1 << 16, out);
        if output.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json")) {
            trace::write(&recording, &mut out)?;
        } else {
            out.write_all(page::page(&name, &recording).0.as_bytes())?;
        }
        out.flush()
    };
    match replace(output, write) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.with_context(|| format!("cannot write {}", output.display())),
    }
}

/// Writes beside `path` and renames, so that a failure leaves an old file as it was.
fn replace(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    if path == "-" {
        return write(&mut io::stdout().lock());
    }
    let (path, permissions) = match fs::metadata(path) {
        Ok(old) => {
            let mut file = File::options().write(true).open(path)?;
            if !old.is_file() {
                return write(&mut file);
            }
            (fs::canonicalize(path)?, old.permissions())
        }
        Err(_) => (std::path::absolute(path)?, Permissions::from_mode(0o666)),
    };
    let folder = path.parent().unwrap_or(&path);
    let mut draft = tempfile::Builder::new().permissions(permissions).tempfile_in(folder)?;
    write(draft.as_file_mut())?;
    Ok(draft.persist(&path).map(drop)?)
}

fn token_range(text: &str) -> Result<RangeInclusive<u64>, &'static str> {
    let range = text.split_once('-').and_then(|(first, last)| {
        let last = if last.is_empty() { u64::MAX } else { last.trim().parse().ok()? };
        Some(first.trim().parse().ok()?..=last)
    });
    range.filter(|range| !range.is_empty()).ok_or("use two tokens in order, as in 500-800, or 500-")
}
