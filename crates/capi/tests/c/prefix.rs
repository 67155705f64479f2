//! An installed vline, and building programs against it. The benchmark uses this too.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The command's standard output, if it succeeds.
#[track_caller]
pub fn run(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let [out, errors] = [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    assert!(output.status.success(), "{command:?}: {}\n{out}{errors}", output.status);
    out.into()
}

pub fn xtask() -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.arg("xtask");
    cargo
}

pub struct Prefix {
    pub path: PathBuf,
    /// Where programs are built.
    pub scratch: PathBuf,
}

impl Prefix {
    /// It is installed in one place and used in another, which shows that it can be moved.
    pub fn install(profile: &str) -> Self {
        let scratch = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("c-{profile}"));
        let (first, path) = (scratch.join("first place"), scratch.join("prefix"));
        if scratch.exists() {
            fs::remove_dir_all(&scratch).unwrap();
        }
        let mut install = xtask();
        install.args(["install", "--profile", profile, "--prefix"]).arg(&first);
        run(install.args(cfg!(feature = "seat").then_some("--seat")));
        fs::rename(first, &path).unwrap();
        Self { path, scratch }
    }

    pub fn pkg_config(&self, options: &[&str]) -> Vec<String> {
        let mut command = Command::new("pkg-config");
        command.env("PKG_CONFIG_PATH", self.path.join("lib/pkgconfig"));
        shlex::split(&run(command.args(options).arg("vline"))).unwrap()
    }

    /// The compiler for a source file, with every warning an error.
    pub fn compiler(&self, source: &str) -> Command {
        let is_cpp = source.ends_with(".cpp");
        let mut compiler = Command::new(if is_cpp { "c++" } else { "cc" });
        compiler.arg(if is_cpp { "-std=c++17" } else { "-std=gnu11" });
        compiler.args(["-Wall", "-Wextra", "-Werror", "-pthread", "-Iexamples"]);
        compiler.args(self.pkg_config(&["--cflags"])).arg(source);
        compiler
    }

    /// Builds a program with the shared library. `more` are further files and options.
    pub fn build(&self, source: &str, more: &[&str]) -> PathBuf {
        let program = self.scratch.join(Path::new(source).file_stem().unwrap());
        let mut compiler = self.compiler(source);
        compiler.args(more).args(self.pkg_config(&["--libs"])).arg("-o").arg(&program);
        run(compiler.arg(format!("-Wl,-rpath,{}", self.path.join("lib").display())));
        program
    }
}
