//! The Cargo workspace: where it is, and its test binaries.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use cargo_metadata::{Message, Metadata, MetadataCommand};

use crate::process::Run;

pub struct Workspace(Metadata);

pub struct TestBinary {
    /// The package and the target, for people to read.
    pub label: String,
    pub executable: PathBuf,
    /// The package's folder, from which Cargo would run the binary.
    pub folder: PathBuf,
}

impl Workspace {
    pub fn locate() -> Result<Self> {
        // What `cargo run` says is right even if the checkout has moved since the build.
        let folder = std::env::var_os("CARGO_MANIFEST_DIR");
        let folder = folder.unwrap_or(env!("CARGO_MANIFEST_DIR").into());
        let manifest = Path::new(&folder).join("Cargo.toml");
        let metadata = MetadataCommand::new().manifest_path(manifest).no_deps().exec();
        Ok(Self(metadata.context("cannot read the workspace")?))
    }

    pub fn root(&self) -> &Path {
        self.0.workspace_root.as_std_path()
    }

    pub fn target(&self) -> &Path {
        self.0.target_directory.as_std_path()
    }

    pub fn cargo(&self) -> Command {
        let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
        cargo.current_dir(self.root());
        cargo
    }

    /// Builds the tests of one package, or of all.
    pub fn build_tests(&self, package: Option<&str>) -> Result<Vec<TestBinary>> {
        let mut cargo = self.cargo();
        cargo.args(["test", "--all-features", "--no-run"]);
        match package {
            Some(package) => cargo.args(["--package", package]),
            None => cargo.arg("--workspace"),
        };
        let messages = cargo.arg("--message-format=json-render-diagnostics").read()?;

        let mut binaries = Vec::new();
        for message in Message::parse_stream(messages.as_bytes()) {
            if let Message::CompilerArtifact(artifact) = message?
                && artifact.profile.test
                && let Some(executable) = artifact.executable
            {
                let package = &self.0[&artifact.package_id];
                let folder = package.manifest_path.parent().context("a manifest has no folder")?;
                binaries.push(TestBinary {
                    label: format!("{} ({})", package.name, artifact.target.name),
                    executable: executable.into(),
                    folder: folder.into(),
                });
            }
        }
        binaries.sort_by(|a, b| a.label.cmp(&b.label));
        Ok(binaries)
    }
}
