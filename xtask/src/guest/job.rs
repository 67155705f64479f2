//! What the host asks of the guest. The two meet in a shared folder, the exchange.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::process::find_on_path;

/// The exchange's 9p tag, and the names of its files.
pub mod exchange {
    pub const TAG: &str = "exchange";
    pub const JOB: &str = "job.json";
    pub const STDOUT: &str = "stdout";
    pub const STDERR: &str = "stderr";
    /// Written last, so its presence shows that all else has reached the host.
    pub const STATUS: &str = "status";
}

/// Variables that name parts of the host's login session, which the guest cannot reach.
const SESSION_VARIABLES: [&str; 7] = [
    "DBUS_SESSION_BUS_ADDRESS",
    "DISPLAY",
    "WAYLAND_DISPLAY",
    "XDG_SEAT",
    "XDG_SESSION_ID",
    "XDG_SESSION_TYPE",
    "XDG_VTNR",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Clock {
    /// One nanosecond for each instruction. Idle time is skipped, and a wait for the host is idle.
    Counted,
    /// The host's clock.
    RealTime,
}

#[derive(Serialize, Deserialize)]
pub struct Job {
    pub(super) command: Vec<OsString>,
    pub(super) folder: PathBuf,
    pub(super) clock: Clock,
    pub(super) environment: Vec<(OsString, OsString)>,
    /// Files to read into the page cache before the command starts.
    pub(super) preloads: Vec<PathBuf>,
    /// Host folders that the guest can write. Each one's 9p tag is its [`share_tag`].
    pub(super) shares: Vec<PathBuf>,
}

pub fn share_tag(index: usize) -> String {
    format!("share{index}")
}

impl Job {
    pub fn new(command: Vec<OsString>, folder: PathBuf, clock: Clock) -> Self {
        let environment = std::env::vars_os()
            .filter(|(name, _)| !SESSION_VARIABLES.iter().any(|session| name == session))
            .collect();
        Self { command, folder, clock, environment, preloads: Vec::new(), shares: Vec::new() }
    }

    pub fn set_variable(&mut self, name: &str, value: impl AsRef<OsStr>) {
        self.environment.push((name.into(), value.as_ref().into()));
    }

    /// Has the guest read a file and its libraries first, since a page fault that waits for the
    /// host lets the counted clock jump.
    pub fn preload(&mut self, file: &Path) -> Result<()> {
        let file =
            file.canonicalize().with_context(|| format!("cannot preload {}", file.display()))?;
        if !self.preloads.contains(&file) {
            // For a file that is not dynamically linked, ldd fails and lists nothing.
            let ldd = Command::new("ldd").arg(&file).output().context("cannot start ldd")?;
            self.preloads.extend(libraries(&String::from_utf8_lossy(&ldd.stdout)));
            self.preloads.push(file);
        }
        Ok(())
    }

    /// The programs that the command names, even behind `env` or inside `sh -c`.
    pub(super) fn named_programs(&self) -> Vec<PathBuf> {
        let arguments = self.command.iter().filter_map(|argument| argument.to_str());
        let words = arguments.clone().flat_map(|text| text.split([' ', '\n', ';', '&', '|']));
        arguments
            .chain(words)
            .filter_map(|word| {
                if word.contains('/') { Some(self.folder.join(word)) } else { find_on_path(word) }
            })
            .filter(|file| is_program(file))
            .collect()
    }
}

pub fn is_program(file: &Path) -> bool {
    use nix::unistd::{AccessFlags, access};
    file.is_file() && access(file, AccessFlags::R_OK | AccessFlags::X_OK).is_ok()
}

fn libraries(ldd_output: &str) -> impl Iterator<Item = PathBuf> {
    ldd_output.lines().filter_map(|line| {
        let (library, _address) = line.rsplit_once(" (0x")?;
        let path = library.rsplit(" => ").next()?.trim_start();
        path.starts_with('/').then(|| path.into())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn libraries_are_the_files_that_ldd_found() {
        let output = "\tlinux-vdso.so.1 (0x00007ffd)\n\
                      \tlibvline.so => /my libs/libvline.so (0x00007f01)\n\
                      \tlibgone.so => not found\n\
                      \t/lib64/ld-linux-x86-64.so.2 (0x00007f02)\n";
        let expected = ["/my libs/libvline.so", "/lib64/ld-linux-x86-64.so.2"];
        assert_eq!(Vec::from_iter(libraries(output)), expected.map(PathBuf::from));
    }

    #[test]
    fn programs_are_found_inside_a_shell_command() {
        let command = ["/bin/sh", "-c", "bin/cat /etc/passwd|/bin/ls /tmp"].map(Into::into);
        let job = Job::new(command.into(), "/".into(), Clock::Counted);
        let found = job.named_programs();
        assert!(found.contains(&"/bin/cat".into()) && found.contains(&"/bin/ls".into()));
        assert!(!found.contains(&"/etc/passwd".into()) && !found.contains(&"/tmp".into()));
    }
}
