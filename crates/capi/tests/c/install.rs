//! What is installed, and the headers on their own.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use regex::bytes::RegexBuilder;

use crate::prefix::{run, xtask};
use crate::toolchain::PREFIX;

fn installed(name: &str) -> String {
    fs::read_to_string(PREFIX.path.join(name)).unwrap()
}

/// Compiles some lines, and makes nothing of them.
fn check_syntax(name: &str, text: &str, options: &[&str]) {
    let file = PREFIX.scratch.join(name);
    fs::write(&file, text).unwrap();
    run(PREFIX.compiler(file.to_str().unwrap()).args(options).arg("-fsyntax-only"));
}

/// The result, name and parameters of each function, as the compiler sees the installed header.
fn functions() -> Vec<[String; 3]> {
    let header = PREFIX.path.join("include/vline.h");
    let text = run(PREFIX.compiler(header.to_str().unwrap()).args(["-E", "-P"]));
    let pattern =
        RegexBuilder::new(r"(?m)^([\w ]+ \*?)(vline_\w+)\(([^)]*)\);").unicode(false).build();
    let pattern = pattern.unwrap();
    let parts = pattern.captures_iter(text.as_bytes()).map(|found| found.extract().1);
    parts.map(|parts| parts.map(|part| str::from_utf8(part).unwrap().trim().into())).collect()
}

#[test]
#[ignore = "needs a C compiler: run cargo xtask test"]
fn with_packages_the_library_has_a_soname_and_exports_just_the_header() {
    let library = PREFIX.path.join("lib/libvline.so");
    let dynamic = run(Command::new("readelf").arg("--dynamic").arg(&library));
    assert!(dynamic.contains("[libvline.so.0]"), "{dynamic}");
    assert!(!dynamic.contains("wayland") && !dynamic.contains("vulkan"), "{dynamic}");
    let exported = run(Command::new("nm").args(["--dynamic", "--defined-only", "-j"]).arg(library));
    let declared = BTreeSet::from_iter(functions().into_iter().map(|[_, name, _]| name));
    assert_eq!(BTreeSet::from_iter(exported.lines().map(String::from)), declared);
}

#[test]
#[ignore = "needs a C compiler: run cargo xtask test"]
fn with_packages_every_function_survives_nulls() {
    let mut text = "#include \"expect.h\"\nint main(void) {\n".to_owned();
    for [result, name, parameters] in functions() {
        let types = parameters.split(',').filter_map(|p| p.rfind([' ', '*']).map(|end| &p[..=end]));
        let zeros = Vec::from_iter(types.map(|kind| format!("({}){{0}}", kind.trim())));
        let call = format!("{name}({})", zeros.join(", "));
        text += &match &*result {
            _ if name == "vline_compositor_is_running" => continue,
            "vline_result" if name != "vline_log_destroy" => {
                format!("REFUSED({call}, \"null\");\n")
            }
            _ => format!("{call};\n"),
        };
    }
    assert!(text.matches("REFUSED").count() > 70, "{text}");
    let source = PREFIX.scratch.join("nulls.c");
    fs::write(&source, text + "}\n").unwrap();
    run(&mut Command::new(PREFIX.build(source.to_str().unwrap(), &["-Itests/c/programs"])));
}

#[test]
#[ignore = "needs C and C++ compilers: run cargo xtask test"]
fn with_packages_the_headers_are_strict_c99_and_cpp11() {
    let strict = ["-Wpedantic", "-Wconversion", "-Wshadow", "-Wundef", "-Wcast-qual"];
    let user = "vline_frame frame(void) { return VLINE_INIT(vline_frame); }\n";
    let c = format!("#include <vline.h>\n{user}");
    check_syntax("strict.c", &c, &[&strict[..], &["-std=c99"]].concat());
    let cpp = format!("#include <vline/xbox.h>\n{user}");
    for standard in ["-std=c++11", "-std=c++20"] {
        check_syntax("strict.cpp", &cpp, &[&strict[..], &[standard, "-fno-exceptions"]].concat());
    }
}

#[test]
#[ignore = "needs a C++ compiler and DirectX-Headers: run cargo xtask test"]
fn with_packages_xbox_h_goes_before_or_after_other_headers() {
    // Unlike DirectX-Headers, some have few of the names, and some have them all.
    let others = [
        "#include <wsl/winadapter.h>\n#include <directx/d3d12.h>\n",
        "typedef int HRESULT;\n",
        "typedef int HRESULT;\ntypedef unsigned UINT;\n#define S_OK 0\n#define S_FALSE 1\n\
         #define E_INVALIDARG ((HRESULT)0x80070057)\n#define INFINITE 0xFFFFFFFF\n\
         #define D3DERR_DEVICEREMOVED ((HRESULT)0x88760870)\n#define FAILED(hr) ((hr) < 0)\n\
         #define WAIT_TIMEOUT 0x102L\ninline int SetEvent(void *) { return 0; }\n",
        "#include <vulkan/vulkan.h>\n#include <vulkan/vulkan_wayland.h>\n",
    ];
    let ours = "#include <vline/xbox.h>\n";
    let user = "bool Resumes(vline::xbox::Queue &queue, HANDLE event) {\n\
                HRESULT hr = queue.ResumeX();\n\
                UINT waited = vline::xbox::WaitForSingleObject(event, INFINITE);\n\
                return hr == S_OK || hr == S_FALSE || hr == E_INVALIDARG || FAILED(hr) ||\n\
                hr == D3DERR_DEVICEREMOVED || SUCCEEDED(hr) || waited == WAIT_TIMEOUT;\n}\n";
    for other in others {
        for text in [[other, ours, user], [ours, other, user]] {
            check_syntax("beside.cpp", &text.concat(), &["-isystem/usr/include/wsl/stubs"]);
        }
    }
}

#[test]
#[ignore = "needs clang-format: run cargo xtask test"]
fn with_packages_the_sources_are_formatted() {
    let folders = ["benches", "examples", "include/vline", "tests/c/programs"];
    let files = folders.iter().flat_map(|folder| fs::read_dir(folder).unwrap());
    let is_source = |kind: &std::ffi::OsStr| kind == "c" || kind == "cpp" || kind == "h";
    let sources = files.map(|file| file.unwrap().path());
    let sources = sources.filter(|file| file.extension().is_some_and(is_source));
    run(Command::new("clang-format").args(["--dry-run", "--Werror"]).args(sources));
}

#[test]
#[ignore = "needs pkg-config: run cargo xtask test"]
fn with_packages_the_command_comes_with_its_manual() {
    let version = run(Command::new(PREFIX.path.join("bin/vline")).arg("--version"));
    assert_eq!(version.trim(), format!("vline {}", PREFIX.pkg_config(&["--modversion"])[0]));
    assert!(installed("share/man/man1/vline.1").contains(r"vline\-run(1)"));
    assert!(installed("share/man/man1/vline-run.1").contains(r"\-\-offset"));
    assert!(installed("share/zsh/site-functions/_vline").contains("--offset"));
    assert!(installed("share/fish/vendor_completions.d/vline.fish").contains("-l offset"));
    let complete = ". \"$0\"; COMP_WORDS=(vline run --of); COMP_CWORD=2; _vline vline --of run; \
                    echo \"${COMPREPLY[@]}\"";
    let script = PREFIX.path.join("share/bash-completion/completions/vline");
    assert_eq!(run(Command::new("bash").args(["-c", complete]).arg(script)), "--offset\n");
}

#[test]
#[ignore = "needs xtask: run cargo xtask test"]
fn with_packages_a_prefix_that_cannot_be_written_is_named() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let output = xtask().args(["install", "--prefix"]).arg(file.path()).output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(errors.contains(&format!("cannot write {}", file.path().display())), "{errors}");
    assert!(!output.status.success());
}
