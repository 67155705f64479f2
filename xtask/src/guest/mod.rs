//! A QEMU guest that gives the host's own programs a real kernel's DRM, with no GPU.

mod init;
mod job;
pub mod kernel;
pub mod mesa;
mod qemu;

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

use crate::workspace::Workspace;
pub use init::init;
use job::exchange;
pub use job::{Clock, Job};

/// The task as which the guest's kernel starts this very program.
pub const INIT_TASK: &str = "guest-init";

const POLL_INTERVAL: Duration = Duration::from_millis(20);
/// How long a guest that is out of time has to hand over its output.
const GRACE: Duration = Duration::from_secs(15);

pub struct Guest {
    kernel: PathBuf,
    /// The manifest of the Vulkan driver, unless the user has chosen one.
    vulkan_driver: Option<PathBuf>,
    timeout: Duration,
    /// Writable in every job, besides the job's own folder.
    shares: Vec<PathBuf>,
    /// Our own programs, which a test or a script may start without the command naming them.
    programs: Vec<PathBuf>,
}

enum Ending {
    ByItself,
    TimedOut,
}

impl Guest {
    /// Builds the kernel and fetches Mesa if need be.
    pub fn prepare(workspace: &Workspace, timeout: Duration) -> Result<Self> {
        ensure!(cfg!(target_arch = "x86_64"), "the guest runs host programs, so it needs x86-64");
        let folders = [Path::new("/tmp"), workspace.root(), workspace.target()];
        let programs = ["debug/vline", "release/vline"].map(|name| workspace.target().join(name));
        Ok(Self {
            kernel: kernel::image()?,
            vulkan_driver: mesa::guest_manifest(),
            timeout,
            shares: folders.iter().filter_map(|folder| folder.canonicalize().ok()).collect(),
            programs: programs.into(),
        })
    }

    /// Boots, runs the job with its output on ours, and returns its exit status.
    pub fn run(&self, mut job: Job) -> Result<u8> {
        job.shares = mount_points([&self.shares[..], &[job.folder.canonicalize()?]].concat());
        // The cache's folder is read-only there, which Mesa would complain of.
        job.set_variable("MESA_SHADER_CACHE_DISABLE", "true");
        if let Some(manifest) = &self.vulkan_driver {
            job.set_variable(mesa::DRIVER_VARIABLE, manifest);
        }
        if job.clock == Clock::Counted {
            let own = self.programs.iter().filter(|file| job::is_program(file));
            for program in job.named_programs().iter().chain(own) {
                job.preload(program)?;
            }
        }

        // Private, since the job holds the environment. In /tmp, since the kernel's command line
        // needs a plain path.
        let folder = tempfile::Builder::new()
            .prefix("vline-guest-")
            .permissions(Permissions::from_mode(0o700))
            .tempdir_in("/tmp")?;
        let file = |name| folder.path().join(name);
        fs::write(file(exchange::JOB), serde_json::to_vec(&job)?)?;
        // A copy, since Cargo may replace the original at any moment.
        fs::copy("/proc/self/exe", file("init"))?;
        let mut output = Output {
            stdout: File::create_new(file(exchange::STDOUT))?,
            stderr: File::create_new(file(exchange::STDERR))?,
        };
        let console = File::create(file("console"))?;

        let mut qemu = qemu::command(&self.kernel, &file("init"), folder.path(), &job)
            .stdin(Stdio::piped())
            .stdout(console.try_clone()?)
            .stderr(console)
            .spawn()
            .context("cannot start QEMU")?;
        let ending = self.watch(&mut qemu, &mut output);
        qemu.kill()?;
        qemu.wait()?;

        let fault = match (ending?, fs::read(file(exchange::STATUS)).as_deref()) {
            (Ending::ByItself, Ok(&[status])) => return Ok(status),
            (Ending::ByItself, _) => "stopped without the command's exit status".into(),
            (Ending::TimedOut, _) => {
                format!("was still running after {:?} (--timeout allows longer)", self.timeout)
            }
        };
        let console = fs::read(file("console"))?;
        bail!("the guest {fault}. Its console:\n{}", String::from_utf8_lossy(&console))
    }

    /// Passes on the output until QEMU exits or its time is up.
    fn watch(&self, qemu: &mut Child, output: &mut Output) -> Result<Ending> {
        if output.follow(qemu, self.timeout)? {
            return Ok(Ending::ByItself);
        }
        let keyboard = qemu.stdin.as_mut().expect("QEMU's input is a pipe");
        if keyboard.write_all(b"\n").is_ok() {
            output.follow(qemu, GRACE)?;
        }
        Ok(Ending::TimedOut)
    }
}

/// The files to which the guest appends the command's output.
struct Output {
    stdout: File,
    stderr: File,
}

impl Output {
    /// Copies what arrives for at most `limit`, and says whether QEMU has exited.
    fn follow(&mut self, qemu: &mut Child, limit: Duration) -> Result<bool> {
        let start = Instant::now();
        loop {
            let exited = qemu.try_wait()?.is_some();
            io::copy(&mut self.stdout, &mut io::stdout()).context("cannot write the output")?;
            io::stdout().flush()?;
            io::copy(&mut self.stderr, &mut io::stderr())?;
            if exited || start.elapsed() >= limit {
                return Ok(exited);
            }
            std::thread::sleep(POLL_INTERVAL);
        }
    }
}

/// The fewest mounts that make `folders` writable without hiding the guest's own file systems.
fn mount_points(mut folders: Vec<PathBuf>) -> Vec<PathBuf> {
    folders.retain(|folder| {
        !init::FILE_SYSTEMS.iter().any(|(_, own)| Path::new(own).starts_with(folder))
    });
    folders.sort();
    folders.dedup_by(|inner, outer| inner.starts_with(outer));
    folders
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_is_mounted_once_and_never_over_the_guests_own() {
        let folders = ["/tmp/vline/target", "/tmp", "/", "/run", "/run/media/a", "/tmp2", "/tmp"];
        let expected = ["/run/media/a", "/tmp", "/tmp2"];
        assert_eq!(mount_points(folders.map(Into::into).into()), expected.map(PathBuf::from));
    }
}
