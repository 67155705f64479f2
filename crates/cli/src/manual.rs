//! `vline manual`: man pages and shell completions, from the command's own definition.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap_complete::Shell;

/// Where each shell looks, under a data folder.
const COMPLETIONS: [(Shell, &str, &str); 3] = [
    (Shell::Bash, "bash-completion/completions", "vline"),
    (Shell::Fish, "fish/vendor_completions.d", "vline.fish"),
    (Shell::Zsh, "zsh/site-functions", "_vline"),
];

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// A data folder, such as ~/.local/share or /usr/local/share
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

pub fn write(Arguments { folder }: &Arguments, command: clap::Command) -> Result<()> {
    write_under(folder, command).with_context(|| format!("cannot write in {}", folder.display()))
}

fn write_under(data: &Path, mut command: clap::Command) -> std::io::Result<()> {
    let folder = |name| fs::create_dir_all(data.join(name)).map(|()| data.join(name));
    clap_mangen::generate_to(command.clone(), folder("man/man1")?)?;
    for (shell, place, name) in COMPLETIONS {
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut command, "vline", &mut script);
        fs::write(folder(place)?.join(name), script)?;
    }
    Ok(())
}
