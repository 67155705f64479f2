//! The examples, built as their users would, under AddressSanitizer.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use vline_wayland::testing::Weston;

use crate::prefix::run;
use crate::toolchain::{PREFIX, SANITIZERS, VKMS, build, build_with_vulkan, in_guest, validated};

const FRAMES: &str = "8";

/// `loop`, `adaptive` and `vulkan`.
type Examples = [PathBuf; 3];

static BY_PKG_CONFIG: LazyLock<Examples> = LazyLock::new(|| {
    let vulkan = build_with_vulkan("examples/vulkan.c");
    [build("examples/loop.c"), build("examples/adaptive.cpp"), vulkan]
});
static BY_CMAKE: LazyLock<Examples> = LazyLock::new(|| by_cmake("vline", "all"));

fn by_cmake(library: &str, target: &str) -> Examples {
    let folder = PREFIX.scratch.join(format!("cmake-{library}"));
    let flags = format!("-Wall -Wextra -Werror {}", SANITIZERS.join(" "));
    let mut configure = Command::new("cmake");
    configure
        .args(["-S", "examples", "-B"])
        .arg(&folder)
        .envs([("CFLAGS", &flags), ("CXXFLAGS", &flags)]);
    configure.arg(format!("-DCMAKE_PREFIX_PATH={}", PREFIX.path.display()));
    run(configure.arg(format!("-DVLINE_TARGET=vline::{library}")));
    run(Command::new("cmake").arg("--build").arg(&folder).args(["--target", target]));
    ["loop", "adaptive", "vulkan"].map(|name| folder.join(name))
}

/// The lines that were printed, less the figures that depend on the machine's load.
fn gist(printed: &str) -> Vec<&str> {
    printed.lines().filter_map(|line| line.split(',').next()).collect()
}

const ALL_SHOWN: &str = "8 frames shown";

fn run_virtual(program: &Path) -> String {
    run(validated(program).args(["virtual", FRAMES]))
}

#[test]
#[ignore = "needs C and C++ compilers, CMake and lavapipe: run cargo xtask test"]
fn with_packages_they_run_on_the_virtual_display() {
    for examples in [&*BY_PKG_CONFIG, &*BY_CMAKE] {
        let printed: String = examples.iter().map(|example| run_virtual(example)).collect();
        assert_eq!(gist(&printed), [ALL_SHOWN, ALL_SHOWN, "copy", ALL_SHOWN], "{printed}");
    }
}

#[test]
#[ignore = "needs C and C++ compilers, CMake and the guest kernel: run cargo xtask test"]
fn with_packages_they_run_on_vkms() {
    let script = format!("for example; do \"$example\" {VKMS} {FRAMES}; done");
    let ([a, b, c], [d, e, f]) = (&*BY_PKG_CONFIG, &*BY_CMAKE);
    let printed = in_guest(&script, &[a, b, c, d, e, f]);
    assert_eq!(gist(&printed), [ALL_SHOWN, ALL_SHOWN, "dma-buf", ALL_SHOWN].repeat(2), "{printed}");
}

#[test]
#[ignore = "needs C and C++ compilers, lavapipe and Weston: run cargo xtask test"]
fn with_packages_they_run_in_a_window() {
    let (examples, weston) = (&*BY_PKG_CONFIG, Weston::headless().unwrap());
    for example in examples {
        let printed = run(weston.adopt(&mut validated(example)).args(["wayland", FRAMES]));
        // A compositor under load may discard some.
        let (shown, _) = printed.trim_start_matches("copy\n").split_once(" frames shown").unwrap();
        assert!(shown.parse::<u32>().unwrap() > 0, "{printed}");
    }
}

#[test]
#[ignore = "needs a C compiler and CMake: run cargo xtask test"]
fn with_packages_the_static_library_links_both_ways() {
    let by_pkg_config = PREFIX.scratch.join("loop-static");
    let libraries = PREFIX.pkg_config(&["--libs", "--static"]).into_iter();
    let libraries = libraries.map(|option| option.replace("-lvline", "-l:libvline.a"));
    run(PREFIX.compiler("examples/loop.c").args(libraries).arg("-o").arg(&by_pkg_config));
    for program in [&by_pkg_config, &by_cmake("static", "loop")[0]] {
        assert!(!run(Command::new("ldd").arg(program)).contains("libvline"));
        assert_eq!(gist(&run_virtual(program)), [ALL_SHOWN]);
    }
}

#[test]
#[ignore = "needs C and C++ compilers: run cargo xtask test"]
fn with_packages_the_manuals_programs_run() {
    for (page, language, last_words) in [("c", "c", "its target"), ("xbox", "cpp", "30 frames")] {
        let text = fs::read_to_string(format!("../../docs/{page}.md")).unwrap();
        let (_, rest) = text.split_once(&format!("```{language}\n")).unwrap();
        let source = PREFIX.scratch.join(format!("manual-{page}.{language}"));
        fs::write(&source, rest.split_once("```").unwrap().0).unwrap();
        let printed = run(&mut Command::new(build(source.to_str().unwrap())));
        assert!(printed.trim_end().ends_with(last_words), "{printed}");
    }
}
