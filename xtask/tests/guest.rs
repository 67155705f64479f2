//! `cargo xtask guest`, as its users see it.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

fn guest(folder: &Path, arguments: &[&str]) -> Output {
    let mut xtask = Command::new(env!("CARGO_BIN_EXE_xtask"));
    xtask.arg("guest").args(arguments).current_dir(folder).env("GREETING", "it's me");
    xtask.output().unwrap()
}

#[test]
#[ignore = "needs QEMU and the guest kernel: run cargo xtask test"]
fn a_command_behaves_as_on_the_host_with_packages() {
    let script = r#"cat bytes; cp bytes copy; printf '%s|' "$GREETING" "$@" >&2; sleep 9999 &
                    exit 7"#;
    let bytes = Vec::from_iter((0..=u8::MAX).cycle().take(3 << 20));
    for clock in [&[][..], &["--real-time"]] {
        let folder = tempfile::Builder::new().prefix("a b,c").tempdir().unwrap();
        fs::write(folder.path().join("bytes"), &bytes).unwrap();

        let command = ["--", "sh", "-c", script, "sh", "a b", "\"c\"", ""];
        let output = guest(folder.path(), &[clock, &command].concat());

        assert_eq!(String::from_utf8_lossy(&output.stderr), "it's me|a b|\"c\"||");
        assert_eq!(output.status.code(), Some(7));
        assert!(output.stdout == bytes, "the output differs");
        assert!(fs::read(folder.path().join("copy")).unwrap() == bytes, "the copy differs");
    }
}

#[test]
#[ignore = "needs QEMU and the guest kernel: run cargo xtask test"]
fn the_cards_have_their_documented_numbers_with_packages() {
    let script = "cut -d' ' -f1 /sys/kernel/debug/dri/[0-3]/name";
    let output = guest(Path::new("."), &["--real-time", "--", "sh", "-c", script]);
    assert_eq!(String::from_utf8_lossy(&output.stdout), "vgem\nvkms\nvirtio_gpu\nbochs-drm\n");
}

#[test]
#[ignore = "needs QEMU and the guest kernel: run cargo xtask test"]
fn a_hang_is_an_error_that_shows_the_console_with_packages() {
    let arguments = ["--real-time", "--timeout", "1", "--", "sleep", "infinity"];
    let output = guest(Path::new("."), &arguments);
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(message.contains("still running") && message.contains("console"), "{message}");
    assert_eq!(output.status.code(), Some(125));
}
