//! Running other programs, with errors that name them.

use std::path::PathBuf;
use std::process::{Command, ExitStatus, Stdio};

use anyhow::{Context, Result, ensure};

/// Runs a command to its end and treats any status but success as an error.
pub trait Run {
    fn run(&mut self) -> Result<()>;
    /// Also returns the command's standard output.
    fn read(&mut self) -> Result<String>;
}

impl Run for Command {
    fn run(&mut self) -> Result<()> {
        let status = self.status().with_context(|| cannot_start(self))?;
        check(self, status)
    }

    fn read(&mut self) -> Result<String> {
        let output = self.stderr(Stdio::inherit()).output().with_context(|| cannot_start(self))?;
        check(self, output.status)?;
        Ok(String::from_utf8(output.stdout)?)
    }
}

fn cannot_start(command: &Command) -> String {
    format!("cannot start {}", command.get_program().display())
}

fn check(command: &Command, status: ExitStatus) -> Result<()> {
    let words = std::iter::once(command.get_program()).chain(command.get_args());
    let words: Vec<_> = words.map(|word| word.to_string_lossy()).collect();
    ensure!(status.success(), "`{}` failed ({status})", words.join(" "));
    Ok(())
}

/// The file that `PATH` gives for a program's name.
pub fn find_on_path(name: &str) -> Option<PathBuf> {
    let path = std::env::var_os("PATH")?;
    std::env::split_paths(&path).map(|folder| folder.join(name)).find(|file| file.is_file())
}
