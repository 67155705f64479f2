//! `--log`, which is checked first and emptied last, so that a failed start costs no old log.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use vline::log::Error;

use crate::output::Stream;

/// Somewhere that a frame log can be written, as yet unchanged.
#[derive(Debug)]
pub enum LogTarget {
    /// Standard output.
    Stdout,
    /// A file that does not exist yet.
    New(PathBuf),
    /// Kept open, since closing a FIFO would send its reader away.
    Existing(PathBuf, File),
}

impl LogTarget {
    /// Fails if `path` cannot be written. `-` is standard output.
    pub fn check(path: &Path) -> Result<Self, Error> {
        if path == "-" {
            return Ok(Self::Stdout);
        }
        let checked = match File::create_new(path) {
            Ok(_) => fs::remove_file(path).map(|()| Self::New(path.into())),
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                let file = File::options().write(true).create(true).truncate(false).open(path);
                file.map(|file| Self::Existing(path.into(), file))
            }
            Err(error) => Err(error),
        };
        checked.map_err(|cause| Error::Create { path: path.into(), cause })
    }

    /// Where the summary goes, to keep out of the log.
    pub fn summary_stream(&self) -> Stream {
        if matches!(self, Self::Stdout) { Stream::Err } else { Stream::Out }
    }

    /// Creates or empties it.
    pub fn open(self) -> Result<Box<dyn Write + Send>, Error> {
        let (file, path) = match self {
            Self::Stdout => return Ok(Box::new(io::stdout())),
            Self::New(path) => (File::create(&path), path),
            Self::Existing(path, file) => (emptied(file), path),
        };
        Ok(Box::new(file.map_err(|cause| Error::Create { path, cause })?))
    }
}

/// A reader that has left, as `head` does, has all of the log that it wanted.
pub fn forgive_closed_pipe(finished: Result<(), Error>) -> Result<(), Error> {
    match finished {
        Err(Error::Write(cause)) if cause.kind() == ErrorKind::BrokenPipe => Ok(()),
        finished => finished,
    }
}

fn emptied(file: File) -> io::Result<File> {
    if file.metadata()?.is_file() {
        file.set_len(0)?;
    }
    Ok(file)
}
