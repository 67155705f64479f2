//! The project's chores: set-up, the guest, tests, benchmarks and installing.
//! See `docs/testing.md` and `docs/install.md`.

mod guest;
mod ignored;
mod install;
mod packages;
mod process;
mod suite;
mod workspace;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use clap::{Args, Parser};

use guest::{Clock, Guest, Job};
use process::Run;
use workspace::Workspace;

/// Set-up, the guest, tests, benchmarks and installing
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Set up what is missing, then run the lints and every test
    Test(Patience),
    /// Run a command in the guest: vkms is card1, virtio-gpu card2 and bochs card3
    Guest {
        /// Use the host's clock in place of the counted one
        #[arg(long)]
        real_time: bool,
        /// Read FILE, and the libraries that it links, into memory before the command starts
        #[arg(long, value_name = "FILE")]
        preload: Vec<PathBuf>,
        #[command(flatten)]
        patience: Patience,
        /// The program and its arguments, run from the current folder
        #[arg(required = true, trailing_var_arg = true, value_name = "CMD")]
        command: Vec<OsString>,
    },
    /// Run only tests that need the guest
    GuestTest {
        /// Only this package's tests
        #[arg(short, long)]
        package: Option<String>,
        /// Only tests whose full name contains this text
        filter: Option<String>,
        /// Also show what passing tests print
        #[arg(long, alias = "no-capture")]
        nocapture: bool,
        #[command(flatten)]
        patience: Patience,
    },
    /// Run the workspace's benchmarks
    Bench {
        /// Passed to `cargo bench`: a filter, or `--bench NAME`
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
    /// Install the command, the C library and its headers, man pages and completions
    Install(install::Install),
    /// The guest's first process
    #[command(name = guest::INIT_TASK, hide = true)]
    GuestInit,
}

#[derive(Args)]
struct Patience {
    /// Stop a guest that is still running after this long on the host's clock
    #[arg(long, value_name = "SECONDS", default_value_t = 1800)]
    timeout: u32,
}

impl Patience {
    fn prepare_guest(&self, workspace: &Workspace) -> Result<Guest> {
        Guest::prepare(workspace, Duration::from_secs(self.timeout.into()))
    }
}

/// As with `timeout` and `env`, this tells a failure of ours from the command's own statuses.
const OWN_FAILURE: u8 = 125;

fn main() -> ExitCode {
    run(Task::parse()).unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::from(OWN_FAILURE)
    })
}

fn run(task: Task) -> Result<ExitCode> {
    match task {
        Task::Test(patience) => {
            packages::ensure(packages::GUEST.iter().chain(packages::TESTS))?;
            let workspace = Workspace::locate()?;
            suite::everything(&workspace, &patience.prepare_guest(&workspace)?)
        }
        Task::Guest { real_time, preload, patience, command } => {
            packages::ensure(packages::GUEST)?;
            let clock = if real_time { Clock::RealTime } else { Clock::Counted };
            let mut job = Job::new(command, std::env::current_dir()?, clock);
            for file in &preload {
                job.preload(file)?;
            }
            Ok(patience.prepare_guest(&Workspace::locate()?)?.run(job)?.into())
        }
        Task::GuestTest { package, filter, nocapture, patience } => {
            packages::ensure(packages::GUEST.iter().chain(packages::TESTS))?;
            let workspace = Workspace::locate()?;
            let guest = patience.prepare_guest(&workspace)?;
            let options: &[&str] = if nocapture { &["--nocapture"] } else { &[] };
            let filter = filter.unwrap_or_default();
            suite::guest_tests(&workspace, &guest, package.as_deref(), &filter, options)
        }
        Task::Bench { arguments } => {
            let workspace = Workspace::locate()?;
            let all_but_xtask = ["bench", "--workspace", "--exclude", "xtask"];
            // Without a target, Cargo would also build and link every library as a benchmark.
            let names_target = arguments.iter().any(|argument| argument == "--bench");
            let targets: &[&str] = if names_target { &[] } else { &["--bench", "*"] };
            workspace.cargo().args(all_but_xtask).args(targets).args(arguments).run()?;
            Ok(ExitCode::SUCCESS)
        }
        Task::Install(install) => install.run(&Workspace::locate()?).map(|()| ExitCode::SUCCESS),
        Task::GuestInit => match guest::init()? {},
    }
}
