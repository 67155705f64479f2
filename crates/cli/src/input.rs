//! The file that a command reads.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use anyhow::{Context, Result, ensure};

/// Opens a file, or with `-` standard input, unless writing `output` would destroy it.
pub fn open(path: &Path, output: Option<&Path>) -> Result<Box<dyn Read>> {
    if path == "-" {
        return Ok(Box::new(io::stdin()));
    }
    let identity = |path| fs::metadata(path).ok().map(|file| (file.dev(), file.ino()));
    let file = File::open(path).with_context(|| format!("cannot open {}", path.display()))?;
    ensure!(
        output.and_then(identity).is_none_or(|output| Some(output) != identity(path)),
        "{} is both the input and the output; choose another output",
        path.display()
    );
    Ok(Box::new(file))
}
