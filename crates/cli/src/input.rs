//! The file that a command reads.

use std::fs::{self, File, Metadata};
use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use anyhow::{Context, Result, ensure};

/// Opens a file, or with `-` standard input, unless writing `output` would destroy it.
pub fn open(path: &Path, output: Option<&Path>) -> Result<File> {
    let file = match path == "-" {
        true => io::stdin().as_fd().try_clone_to_owned().map(File::from),
        false => File::open(path),
    };
    let file = file.with_context(|| format!("cannot open {}", path.display()))?;
    let identity = |file: Metadata| file.is_file().then(|| (file.dev(), file.ino()));
    if let Some(output) = output
        && let Some(existing) = fs::metadata(output).ok().and_then(identity)
    {
        ensure!(
            file.metadata().ok().and_then(identity) != Some(existing),
            "{} is both the input and the output; choose another output",
            output.display()
        );
    }
    Ok(file)
}
