//! The guest's Vulkan driver: lavapipe from Mesa 25 or later, which exports dma-bufs and sync fds.

use std::fs::{self, File};
use std::io::stderr;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::kernel::cache_folder;
use crate::process::Run;

/// The loader's older name, which gives way to `VK_DRIVER_FILES`, so that a job can set either.
pub const DRIVER_VARIABLE: &str = "VK_ICD_FILENAMES";

const MANIFESTS: &str = "usr/share/vulkan/icd.d";
const LIBRARY: &str = "usr/lib/x86_64-linux-gnu/libvulkan_lvp.so";
/// A backports suite moves to the archive when its release becomes old.
const MIRRORS: [&str; 2] = ["http://deb.debian.org/debian", "http://archive.debian.org/debian"];
const KEYRING: &str = "/usr/share/keyrings/debian-archive-keyring.gpg";

/// The manifest of the lavapipe that is installed.
pub fn system_manifest() -> Option<PathBuf> {
    manifest_under(Path::new("/"))
}

/// The manifest for the guest, or none if the user has chosen a driver.
pub fn guest_manifest() -> Option<PathBuf> {
    if [DRIVER_VARIABLE, "VK_DRIVER_FILES"].iter().any(|name| std::env::var_os(name).is_some()) {
        return None;
    }
    let system = system_manifest();
    if system.as_deref().is_some_and(is_new_enough) {
        return system;
    }
    // Most jobs use no Vulkan, and the tests that do will fail and say why.
    let warn = |error: &anyhow::Error| eprintln!("warning: the guest lacks Mesa 25: {error:#}");
    backport().inspect_err(warn).ok().or(system)
}

fn manifest_under(root: &Path) -> Option<PathBuf> {
    let names = ["lvp_icd.json", "lvp_icd.x86_64.json"];
    names.map(|name| root.join(MANIFESTS).join(name)).into_iter().find(|file| file.exists())
}

/// A manifest names no Mesa version, but lavapipe gained Vulkan 1.4 in Mesa 25.
fn is_new_enough(manifest: &Path) -> bool {
    let minor = || {
        let manifest: Value = serde_json::from_slice(&fs::read(manifest).ok()?).ok()?;
        manifest["ICD"]["api_version"].as_str()?.split('.').nth(1)?.parse::<u32>().ok()
    };
    minor().is_some_and(|minor| minor >= 4)
}

/// Debian 12's backport, unpacked into the cache. The system's own Mesa and sources stay as they are.
fn backport() -> Result<PathBuf> {
    let folder = cache_folder()?.join("mesa");
    let manifest = folder.join("lvp_icd.json");
    if manifest.exists() {
        return Ok(manifest);
    }
    let release = fs::read_to_string("/etc/os-release")?;
    let is_debian_12 = release.lines().any(|line| line == "VERSION_CODENAME=bookworm");
    ensure!(is_debian_12, "install a newer lavapipe, or name its manifest in {DRIVER_VARIABLE}");

    fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
    let lock = File::create(folder.join("fetch.lock"))?;
    lock.lock()?;
    // Whoever held the lock may have fetched it.
    if !manifest.exists() {
        eprintln!("Fetching Mesa 25 from bookworm-backports into {}, once", folder.display());
        let scratch = tempfile::tempdir_in(&folder)?;
        let [current, archive] = MIRRORS;
        unpack(current, scratch.path()).or_else(|_| unpack(archive, scratch.path()))?;

        let library = folder.join("libvulkan_lvp.so");
        fs::rename(scratch.path().join(LIBRARY), &library)?;
        let packaged = manifest_under(scratch.path()).context("the package has no lavapipe")?;
        let mut contents: Value = serde_json::from_slice(&fs::read(&packaged)?)?;
        contents["ICD"]["library_path"] = serde_json::to_value(library)?;
        fs::write(&packaged, contents.to_string())?;
        fs::rename(packaged, &manifest)?;
    }
    Ok(manifest)
}

/// Needs no privilege, since apt keeps all of its state in `folder`.
fn unpack(mirror: &str, folder: &Path) -> Result<()> {
    let source = format!("deb [signed-by={KEYRING}] {mirror} bookworm-backports main\n");
    fs::write(folder.join("sources.list"), source)?;
    fs::create_dir_all(folder.join("lists/partial"))?;
    let apt_get = |arguments: &[&str]| {
        let mut command = Command::new("apt-get");
        for (option, name) in [
            ("Dir::Etc::SourceList", "sources.list"),
            ("Dir::Etc::SourceParts", "lists/partial"),
            ("Dir::State::Lists", "lists"),
            ("Dir::Cache", ""),
        ] {
            command.arg(format!("-o{option}={}", folder.join(name).display()));
        }
        // Standard output belongs to the guest's command.
        command.arg("-qq").args(arguments).current_dir(folder).stdout(stderr()).run()
    };
    apt_get(&["update"])?;
    apt_get(&["download", "mesa-vulkan-drivers/bookworm-backports"])?;

    let mut files = fs::read_dir(folder)?.flatten().map(|entry| entry.path());
    let package = files.find(|file| file.extension().is_some_and(|extension| extension == "deb"));
    let package = package.context("apt-get downloaded no package")?;
    Command::new("dpkg-deb").arg("--extract").arg(package).arg(folder).run()
}
