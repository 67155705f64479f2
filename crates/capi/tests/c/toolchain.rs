//! The one prefix of this test run, and how its programs are built and started.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::prefix::{Prefix, run, xtask};

pub static PREFIX: LazyLock<Prefix> = LazyLock::new(|| Prefix::install("dev"));

pub const SANITIZERS: [&str; 3] = ["-g", "-fsanitize=address,undefined", "-fno-sanitize-recover"];
pub const VKMS: &str = "/dev/dri/card1";

pub fn build(source: &str) -> PathBuf {
    PREFIX.build(source, &SANITIZERS)
}

/// With the examples' renderer.
pub fn build_with_vulkan(source: &str) -> PathBuf {
    let object = PREFIX.scratch.join(Path::new(source).with_extension("o").file_name().unwrap());
    run(PREFIX.compiler("examples/renderer.c").args(SANITIZERS).args(["-c", "-o"]).arg(&object));
    PREFIX.build(source, &[&SANITIZERS[..], &[object.to_str().unwrap(), "-lvulkan"]].concat())
}

/// The validation layer prints its findings on standard output.
pub fn validated(program: &Path) -> Command {
    let mut command = Command::new(program);
    command.env("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation");
    // On AMD processors lavapipe keeps a table in a global, which is a leak once it is unloaded.
    command
        .envs([("LD_PRELOAD", "libvulkan_lvp.so"), ("ASAN_OPTIONS", "verify_asan_link_order=0")]);
    command
}

/// Runs shell commands in one boot of the guest, and stops at the first that fails. Programs are
/// built on the host, since a compiler would crawl under emulation.
pub fn in_guest(script: &str, arguments: &[&dyn AsRef<OsStr>]) -> String {
    let mut guest = xtask();
    guest.args(["guest", "--real-time", "--", "sh", "-ec", script, "sh"]);
    run(guest.args(arguments.iter().map(AsRef::as_ref)))
}
