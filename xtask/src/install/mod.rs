//! Installing the command and the C library. No installed file names the prefix, so it can be moved.

use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use cargo_metadata::Message;

use crate::process::Run;
use crate::workspace::Workspace;

const VERSION: &str = env!("CARGO_PKG_VERSION");
const MAJOR: &str = env!("CARGO_PKG_VERSION_MAJOR");
/// What Rust's standard library needs on Linux, besides what every C program links.
const SYSTEM_LIBRARIES: &str = "-lutil -lrt -lpthread -lm -ldl";

const TEMPLATES: [(&str, &str); 3] = [
    ("lib/pkgconfig/vline.pc", include_str!("vline.pc.in")),
    ("lib/cmake/vline/vline-config.cmake", include_str!("vline-config.cmake.in")),
    ("lib/cmake/vline/vline-config-version.cmake", include_str!("vline-config-version.cmake.in")),
];

/// From the checkout to the prefix.
const COPIES: [(&str, &str); 4] = [
    ("crates/capi/include/vline.h", "include/vline.h"),
    ("crates/capi/include/vline/xbox.h", "include/vline/xbox.h"),
    ("LICENSE-APACHE", "share/doc/vline/LICENSE-APACHE"),
    ("LICENSE-MIT", "share/doc/vline/LICENSE-MIT"),
];

const PROGRAM: u32 = 0o755;
const DATA: u32 = 0o644;

#[derive(clap::Args)]
pub struct Install {
    /// The folder that gets bin, include, lib and share, such as ~/.local or /usr/local
    #[arg(long, value_name = "DIR")]
    prefix: PathBuf,
    /// The Cargo profile to build
    #[arg(long, default_value = "release")]
    profile: String,
    /// Give the library its calls for seatd and logind, which need libseat
    #[arg(long)]
    seat: bool,
}

impl Install {
    pub fn run(&self, workspace: &Workspace) -> Result<()> {
        // Before the long build, so that a prefix which cannot be written is refused at once.
        self.scratch("lib/libvline.a")?;
        let built = self.build(workspace)?;
        let artifact = |name: &str| {
            let found = built.iter().find(|file| file.ends_with(name));
            found.with_context(|| format!("Cargo built no {name}"))
        };

        let (library, soname) = (format!("libvline.so.{VERSION}"), format!("libvline.so.{MAJOR}"));
        self.copy(artifact("vline")?, "bin/vline", PROGRAM)?;
        self.copy(artifact("libvline.a")?, "lib/libvline.a", DATA)?;
        self.copy(artifact("libvline.so")?, &format!("lib/{library}"), PROGRAM)?;
        self.link(&library, &format!("lib/{soname}"))?;
        self.link(&soname, "lib/libvline.so")?;
        for (source, name) in COPIES {
            self.copy(&workspace.root().join(source), name, DATA)?;
        }
        for (name, template) in TEMPLATES {
            self.write(name, self.fill(template).as_bytes(), DATA)?;
        }
        Command::new(artifact("vline")?).arg("manual").arg(self.prefix.join("share")).run()?;
        eprintln!("Installed vline {VERSION} in {}", self.prefix.display());
        Ok(())
    }

    /// Returns the files that Cargo made.
    fn build(&self, workspace: &Workspace) -> Result<Vec<PathBuf>> {
        let mut cargo = workspace.cargo();
        cargo.args(["build", "--locked", "--package=vline-cli", "--package=vline-capi"]);
        cargo.args(["--profile", &self.profile, "--message-format=json-render-diagnostics"]);
        let messages = cargo.args(self.seat.then_some("--features=vline-capi/seat")).read()?;
        let mut files = Vec::new();
        for message in Message::parse_stream(messages.as_bytes()) {
            if let Message::CompilerArtifact(artifact) = message? {
                files.extend(artifact.filenames.into_iter().map(PathBuf::from));
            }
        }
        Ok(files)
    }

    fn fill(&self, template: &str) -> String {
        let (definitions, seat) =
            if self.seat { ("-DVLINE_HAS_SEAT", "-lseat ") } else { ("", "") };
        template
            .replace("@VERSION@", VERSION)
            .replace("@MAJOR@", MAJOR)
            .replace("@DEFINITIONS@", definitions)
            .replace("@SYSTEM_LIBRARIES@", &format!("{seat}{SYSTEM_LIBRARIES}"))
    }

    fn copy(&self, source: &Path, name: &str, mode: u32) -> Result<()> {
        let bytes =
            fs::read(source).with_context(|| format!("cannot read {}", source.display()))?;
        self.write(name, &bytes, mode)
    }

    /// By a rename, so that a program which is running from the old file goes on.
    fn write(&self, name: &str, bytes: &[u8], mode: u32) -> Result<()> {
        let mut file = self.scratch(name)?;
        file.write_all(bytes)
            .and_then(|()| file.as_file().set_permissions(Permissions::from_mode(mode)))
            .and_then(|()| Ok(file.persist(self.prefix.join(name)).map(drop)?))
            .with_context(|| self.cannot_write(name))
    }

    fn link(&self, target: &str, name: &str) -> Result<()> {
        let scratch = self.scratch(name)?.into_temp_path();
        fs::remove_file(&scratch)
            .and_then(|()| symlink(target, &scratch))
            .and_then(|()| Ok(scratch.persist(self.prefix.join(name))?))
            .with_context(|| self.cannot_write(name))
    }

    /// A temporary file in the folder of `name`.
    fn scratch(&self, name: &str) -> Result<tempfile::NamedTempFile> {
        let folder = self.prefix.join(name).with_file_name("");
        fs::create_dir_all(&folder)
            .and_then(|()| tempfile::NamedTempFile::new_in(&folder))
            .with_context(|| self.cannot_write(name))
    }

    fn cannot_write(&self, name: &str) -> String {
        format!("cannot write {}", self.prefix.join(name).display())
    }
}
