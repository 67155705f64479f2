//! The guest's kernel, built from source because Debian's own lack vkms and sw_sync.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::process::Run;

const CONFIG: &str = include_str!("../../kernel.config");
pub const SOURCE_VARIABLE: &str = "VLINE_KERNEL_SOURCE";

/// The tarball of the kernel's source.
pub fn source() -> PathBuf {
    std::env::var_os(SOURCE_VARIABLE).unwrap_or("/usr/src/linux-source-6.12.tar.xz".into()).into()
}

/// The kernel's image, which is built unless the cache has it.
pub fn image() -> Result<PathBuf> {
    let cache = cache_folder()?;
    let image = cache.join(format!("bzImage-{:016x}", cache_key()?));
    if image.exists() {
        return Ok(image);
    }

    fs::create_dir_all(&cache).with_context(|| format!("cannot create {}", cache.display()))?;
    let log = cache.join("build.log");
    eprintln!("Building the guest kernel, once: about 5 minutes. Log: {}", log.display());
    let lock = File::create(cache.join("build.lock"))?;
    lock.lock()?;
    // Whoever held the lock may have built the same image.
    if !image.exists() {
        let tree = cache.join("build");
        build(&tree, &File::create(&log)?)
            .with_context(|| format!("cannot build the guest kernel: see {}", log.display()))?;
        fs::rename(tree.join("arch/x86/boot/bzImage"), &image)?;
        fs::remove_dir_all(tree)?;
    }
    Ok(image)
}

pub(super) fn cache_folder() -> Result<PathBuf> {
    let configured = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
    let base = configured
        .filter(|folder| folder.is_absolute())
        .or_else(|| Some(std::env::home_dir()?.join(".cache")))
        .context("there is nowhere to keep the guest's files: set XDG_CACHE_HOME")?;
    Ok(base.join("vline"))
}

/// The tarball's size and date stand for its version: dpkg gives it the date of its release.
fn cache_key() -> Result<u64> {
    let source = source();
    let tarball = source.metadata().with_context(|| format!("cannot read {}", source.display()))?;
    let mut hasher = DefaultHasher::new();
    (Vec::from_iter(options(CONFIG)), tarball.size(), tarball.mtime()).hash(&mut hasher);
    Ok(hasher.finish())
}

fn options(config: &str) -> impl Iterator<Item = &str> {
    config.lines().filter(|line| line.starts_with("CONFIG_"))
}

fn build(tree: &Path, log: &File) -> Result<()> {
    let run = |command: &mut Command| {
        command.current_dir(tree).stdout(log.try_clone()?).stderr(log.try_clone()?).run()
    };
    // An interrupted or failed build leaves its tree behind.
    if tree.exists() {
        fs::remove_dir_all(tree)?;
    }
    fs::create_dir(tree)?;
    let source = source().canonicalize()?;
    run(Command::new("tar").args(["--strip-components=1", "-xf"]).arg(source))?;

    fs::write(tree.join("guest.config"), CONFIG)?;
    run(Command::new("make").arg("tinyconfig"))?;
    run(Command::new("sh").args([
        "scripts/kconfig/merge_config.sh",
        "-m",
        ".config",
        "guest.config",
    ]))?;
    run(Command::new("make").arg("olddefconfig"))?;

    // Kconfig silently drops an option that is unknown or whose dependencies are off.
    let resolved = fs::read_to_string(tree.join(".config"))?;
    let dropped: Vec<_> =
        options(CONFIG).filter(|wanted| !options(&resolved).any(|got| got == *wanted)).collect();
    ensure!(dropped.is_empty(), "this kernel does not accept {}", dropped.join(", "));

    let jobs = std::thread::available_parallelism()?;
    run(Command::new("make").arg(format!("-j{jobs}")).arg("bzImage"))
}
