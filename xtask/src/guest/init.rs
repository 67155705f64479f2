//! The guest's first process: it mounts the file systems, runs the job and powers off.
//!
//! If it fails, it exits and the kernel panics, so that the host shows the console.

use std::convert::Infallible;
use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, PipeWriter, Read, Write};
use std::os::unix::fs::{DirBuilderExt, symlink};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use nix::fcntl::{FcntlArg, fcntl};
use nix::mount::MsFlags;
use nix::sys::mman::{MlockAllFlags, mlockall};
use nix::sys::reboot::{RebootMode, reboot};
use nix::sys::signal::{Signal, kill};
use nix::sys::wait::{WaitStatus, wait};
use nix::unistd::Pid;

use super::job::{Clock, Job, exchange, share_tag};

/// The guest's own file systems, by type and mount point. The kernel has mounted `/dev`.
pub const FILE_SYSTEMS: [(&str, &str); 6] = [
    ("proc", "/proc"),
    ("sysfs", "/sys"),
    ("debugfs", "/sys/kernel/debug"),
    ("devpts", "/dev/pts"),
    ("tmpfs", "/dev/shm"),
    ("tmpfs", "/run"),
];

/// With a page cache, a file that has been read once never waits for the host again.
pub const CACHED_9P: &str = "trans=virtio,msize=512000,cache=loose";
const UNCACHED_9P: &str = "trans=virtio,msize=512000";

const EXCHANGE: &str = "/run/exchange";
const PRIVATE_FOLDERS: [(&str, &str); 2] =
    [("TMPDIR", "/run/tmp"), ("XDG_RUNTIME_DIR", "/run/user/0")];

const PIPE_BYTES: i32 = 1 << 20;
/// How much of each stream the guest holds back while the clock is counted.
const HELD_OUTPUT_BYTES: usize = 256 << 20;

pub fn init() -> Result<Infallible> {
    ensure!(std::process::id() == 1, "only the guest's kernel may start this task");
    let exchange = Path::new(EXCHANGE);
    mount_own_file_systems()?;
    mount(exchange::TAG, exchange, "9p", UNCACHED_9P)?;
    let job: Job = serde_json::from_slice(&fs::read(exchange.join(exchange::JOB))?)?;
    for (index, share) in job.shares.iter().enumerate() {
        mount(&share_tag(index), share, "9p", CACHED_9P)?;
    }
    if job.clock == Clock::Counted {
        preload(&job)?;
        await_final_clock_source()?;
    }

    // The host types a line when its time is up, to get the output so far.
    thread::spawn(|| {
        if io::stdin().read_line(&mut String::new()).is_ok_and(|length| length > 0) {
            kill_all_others();
        }
    });

    let (stdout, stdout_relay) = relay(&exchange.join(exchange::STDOUT), job.clock)?;
    let (stderr, stderr_relay) = relay(&exchange.join(exchange::STDERR), job.clock)?;
    let status = run(&job, stdout, stderr)?;
    // A process left in the background would keep the pipes open.
    kill_all_others();
    for relay in [stdout_relay, stderr_relay] {
        relay.join().expect("a relay does not panic").context("cannot pass on the output")?;
    }
    nix::unistd::sync();
    fs::write(exchange.join(exchange::STATUS), [status])?;
    Ok(reboot(RebootMode::RB_POWER_OFF)?)
}

fn mount_own_file_systems() -> Result<()> {
    for (kind, target) in FILE_SYSTEMS {
        mount(kind, Path::new(target), kind, "")?;
    }
    for (_, folder) in PRIVATE_FOLDERS {
        fs::DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    }
    symlink("/proc/self/fd", "/dev/fd")?;
    for (fd, name) in ["stdin", "stdout", "stderr"].iter().enumerate() {
        symlink(format!("/proc/self/fd/{fd}"), format!("/dev/{name}"))?;
    }
    Ok(())
}

fn mount(source: &str, target: &Path, kind: &str, options: &str) -> Result<()> {
    let failure = || format!("cannot mount {source} on {}", target.display());
    fs::create_dir_all(target).with_context(failure)?;
    nix::mount::mount(Some(source), target, Some(kind), MsFlags::empty(), Some(options))
        .with_context(failure)
}

fn preload(job: &Job) -> Result<()> {
    // Our own pages too, or the relays would fetch them while the command runs.
    mlockall(MlockAllFlags::MCL_CURRENT)?;
    for file in &job.preloads {
        File::open(file)
            .and_then(|mut file| pour(&mut file, &mut io::sink()))
            .with_context(|| format!("cannot preload {}", file.display()))?;
    }
    Ok(())
}

/// About a second after boot the kernel refines the TSC's rate, and stops every CPU to adopt it.
fn await_final_clock_source() -> Result<()> {
    const SOURCE: &str = "/sys/devices/system/clocksource/clocksource0/current_clocksource";
    for _ in 0..100 {
        if fs::read_to_string(SOURCE)? == "tsc\n" {
            return Ok(());
        }
        thread::sleep(Duration::from_millis(100));
    }
    bail!("the kernel did not adopt the TSC as its clock source")
}

/// A pipe whose contents go to a file on the host: at once in real time, and only at the end on
/// the counted clock, where the traffic would take time from the command.
fn relay(path: &Path, clock: Clock) -> Result<(PipeWriter, JoinHandle<io::Result<()>>)> {
    let held = match clock {
        Clock::Counted => HELD_OUTPUT_BYTES,
        Clock::RealTime => 0,
    };
    let mut file = BufWriter::with_capacity(held, File::options().append(true).open(path)?);
    let (mut reader, writer) = io::pipe()?;
    fcntl(&writer, FcntlArg::F_SETPIPE_SZ(PIPE_BYTES))?;
    Ok((writer, thread::spawn(move || pour(&mut reader, &mut file))))
}

/// Unlike `io::copy`, this never splices past the writer's buffer, and it reads in large pieces.
fn pour(from: &mut impl Read, to: &mut impl Write) -> io::Result<()> {
    let mut piece = vec![0; PIPE_BYTES as usize];
    loop {
        match from.read(&mut piece)? {
            0 => return to.flush(),
            length => to.write_all(&piece[..length])?,
        }
    }
}

/// Runs the command, and gives its status as a shell would.
fn run(job: &Job, stdout: PipeWriter, mut stderr: PipeWriter) -> Result<u8> {
    let (program, arguments) = job.command.split_first().context("the command is empty")?;
    std::env::set_current_dir(&job.folder)
        .with_context(|| format!("cannot enter {}", job.folder.display()))?;
    let spawned = Command::new(program)
        .args(arguments)
        .env_clear()
        .envs(job.environment.iter().cloned())
        .envs(PRIVATE_FOLDERS)
        .env("PWD", &job.folder)
        .process_group(0)
        .stdin(Stdio::null())
        .stdout(stdout)
        .stderr(stderr.try_clone()?)
        .spawn();
    let child = match spawned {
        Ok(child) => Pid::from_raw(child.id().try_into()?),
        Err(error) => {
            writeln!(stderr, "error: cannot start {} in the guest: {error}", program.display())?;
            return Ok(if error.kind() == ErrorKind::NotFound { 127 } else { 126 });
        }
    };
    // Orphans become our children, so this reaps them as well.
    loop {
        match wait()? {
            WaitStatus::Exited(pid, code) if pid == child => return Ok(code.try_into()?),
            WaitStatus::Signaled(pid, signal, _) if pid == child => return Ok(128 + signal as u8),
            _ => {}
        }
    }
}

fn kill_all_others() {
    // This fails only if there is nobody to kill.
    let _ = kill(Pid::from_raw(-1), Signal::SIGKILL);
}
