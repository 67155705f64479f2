//! The Debian packages that the guest and the tests need, and their installation.

use std::io::stderr;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::guest::{kernel, mesa};
use crate::process::{Run, find_on_path};
use Evidence::{File, KernelSource, Lavapipe, Program};

/// Building and booting the guest. Every name exists in both Debian 12 and Debian 13.
pub const GUEST: &[Package] = &[
    Package("qemu-system-x86", Program("qemu-system-x86_64")),
    Package("util-linux", Program("setpriv")),
    Package("linux-source-6.12", KernelSource),
    Package("bc", Program("bc")),
    Package("bison", Program("bison")),
    Package("flex", Program("flex")),
    Package("gcc", Program("gcc")),
    Package("libc6-dev", File("/usr/include/stdio.h")),
    Package("libelf-dev", File("/usr/include/libelf.h")),
    Package("make", Program("make")),
    Package("xz-utils", Program("xz")),
    Package("mesa-vulkan-drivers", Lavapipe),
];

/// What the tests need besides, in the guest or on the host.
pub const TESTS: &[Package] = &[
    Package("clang-format", Program("clang-format")),
    Package("cmake", Program("cmake")),
    Package("directx-headers-dev", File("/usr/include/wsl/winadapter.h")),
    Package("g++", Program("g++")),
    Package("libvulkan-dev", File("/usr/include/vulkan/vulkan.h")),
    Package("libseat-dev", File("/usr/include/libseat.h")),
    Package("pkgconf", Program("pkg-config")),
    Package("seatd", File("/usr/sbin/seatd")),
    Package("weston", Program("weston")),
    Package(
        "vulkan-validationlayers",
        File("/usr/share/vulkan/explicit_layer.d/VkLayer_khronos_validation.json"),
    ),
];

/// A package's name in Debian, and how to tell on any distribution that its contents are there.
pub struct Package(&'static str, Evidence);

enum Evidence {
    Program(&'static str),
    File(&'static str),
    KernelSource,
    Lavapipe,
}

impl Evidence {
    fn is_present(&self) -> bool {
        match self {
            Program(name) => find_on_path(name).is_some(),
            File(path) => Path::new(path).exists(),
            KernelSource => kernel::source().exists(),
            Lavapipe => mesa::system_manifest().is_some(),
        }
    }

    fn describe(&self) -> String {
        match self {
            Program(name) => format!("the program {name}"),
            File(path) => format!("the file {path}"),
            Lavapipe => "Mesa's software Vulkan driver, lavapipe".into(),
            KernelSource => format!(
                "a Linux 6.12 source tarball at {}, or wherever {} says",
                kernel::source().display(),
                kernel::SOURCE_VARIABLE
            ),
        }
    }
}

/// Installs what is missing on Debian, and fails with a list of it elsewhere.
pub fn ensure<'a>(packages: impl IntoIterator<Item = &'a Package>) -> Result<()> {
    let mut missing: Vec<_> = packages.into_iter().collect();
    missing.retain(|Package(_, evidence)| !evidence.is_present());

    if !missing.is_empty() && is_debian() {
        let names: Vec<_> = missing.iter().map(|Package(name, _)| *name).collect();
        install(&names).with_context(|| {
            format!(
                "cannot install the packages. As root, run `apt-get install {}` \
                 (Debian 12 has linux-source-6.12 in its bookworm-security suite)",
                names.join(" ")
            )
        })?;
        missing.retain(|Package(_, evidence)| !evidence.is_present());
    }

    let list: String = missing
        .iter()
        .map(|Package(name, evidence)| format!("\n  {} (Debian: {name})", evidence.describe()))
        .collect();
    ensure!(missing.is_empty(), "install the following, then try again:{list}");
    Ok(())
}

fn is_debian() -> bool {
    std::fs::read_to_string("/etc/os-release")
        .is_ok_and(|release| release.lines().any(|line| line == "ID=debian"))
}

fn install(names: &[&str]) -> Result<()> {
    eprintln!("Installing Debian packages: {}", names.join(" "));
    // One unreachable third-party source fails the update, yet Debian's own lists are fresh.
    if let Err(error) = apt_get().arg("update").run() {
        eprintln!("warning: {error:#}");
    }
    apt_get().args(["install", "--yes", "--no-install-recommends"]).args(names).run()
}

fn apt_get() -> Command {
    let is_root = nix::unistd::geteuid().is_root();
    let mut command = Command::new(if is_root { "env" } else { "sudo" });
    command.args(["DEBIAN_FRONTEND=noninteractive", "apt-get", "-q"]);
    command.args(["-o", "DPkg::Lock::Timeout=600"]);
    // Standard output belongs to the guest's command.
    command.stdout(stderr());
    command
}
