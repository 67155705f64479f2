//! The triangle, as a user runs it, under the validation layer.

use std::fs;
use std::path::Path;
use std::process::Command;

use vline::log::{Reader, Row};
use vline_wayland::testing::Weston;

use crate::support::VKMS;
use crate::support::renderer::{LAYER, LAYER_ENABLES, NO_DEVICE_SELECT};

const FRAMES: usize = 6;

/// What it prints, which includes anything that the layer has to say, and its log.
fn run_with(
    display: &str,
    frames: usize,
    prepare: impl FnOnce(&mut Command),
) -> (String, Vec<Row>) {
    let tests = std::env::current_exe().unwrap();
    let log = tempfile::NamedTempFile::new().unwrap();
    let mut command = Command::new(tests.parent().unwrap().join("../examples/triangle"));
    command
        .args(["--display", display, "--frames", &frames.to_string(), "--log"])
        .arg(log.path())
        .envs([LAYER_ENABLES, NO_DEVICE_SELECT, ("VK_LOADER_DEBUG", "layer")])
        .env("VK_INSTANCE_LAYERS", LAYER.to_str().unwrap());
    prepare(&mut command);
    let output = command.output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{errors}");
    assert!(errors.contains("Inserted device layer \"VK_LAYER_KHRONOS_validation\""), "{errors}");
    let rows = Reader::new(log.as_file()).unwrap().map(Result::unwrap);
    (String::from_utf8(output.stdout).unwrap(), rows.collect())
}

/// How many frames took all of these steps, in order.
fn count_in_order<const N: usize>(rows: &[Row], steps: [&str; N]) -> usize {
    let times = |row: &Row| steps.map(|step| row.number::<i64>(step).unwrap());
    rows.iter().map(times).filter(|times| times[0].is_some() && times.is_sorted()).count()
}

fn run(display: &str, driver: Option<&Path>) -> String {
    let choose =
        |command: &mut Command| _ = command.envs(driver.map(|file| ("VK_DRIVER_FILES", file)));
    let (printed, rows) = run_with(display, FRAMES, choose);
    let steps = ["wake_ns", "latch_ns", "present_ns", "ready_ns", "shown_ns"];
    assert_eq!(count_in_order(&rows, steps), FRAMES, "{rows:?}");
    printed
}

fn run_in_a_window(weston: &Weston, display: &str) {
    let (printed, rows) = run_with(display, 3 * FRAMES, |command| _ = weston.adopt(command));
    assert_eq!((printed.as_str(), rows.len()), ("swapchain\n", 3 * FRAMES));
    // On a busy host, any frame may find the window taken for hidden.
    let steps = ["wake_ns", "latch_ns", "present_ns", "commit_ns", "shown_ns"];
    assert!(count_in_order(&rows, steps) > 0, "{rows:?}");
}

#[test]
#[ignore = "needs lavapipe and Weston: run cargo xtask test"]
fn with_packages_it_paces_its_own_swapchain_in_a_window() {
    let weston = Weston::headless().unwrap();
    run_in_a_window(&weston, "wayland");
    run_in_a_window(&weston, "auto");
}

#[test]
#[ignore = "needs the guest kernel and Weston: run cargo xtask test"]
fn guest_real_time_it_runs_under_weston_on_vkms() {
    run_in_a_window(&Weston::on_vkms().unwrap(), "wayland");
}

#[test]
#[ignore = "needs lavapipe: run cargo xtask test"]
fn with_packages_it_copies_to_the_virtual_display() {
    assert_eq!(run("virtual", None), "copy\n");
}

#[test]
#[ignore = "needs the guest kernel: run cargo xtask test"]
fn guest_real_time_it_shares_memory_with_vkms() {
    assert_eq!(run(VKMS, None), "dma-buf\n");
}

#[test]
#[ignore = "needs the guest kernel: run cargo xtask test"]
fn guest_real_time_it_runs_on_the_distributions_lavapipe() {
    let manifests = fs::read_dir("/usr/share/vulkan/icd.d").unwrap().map(|e| e.unwrap().path());
    let mut lavapipe = manifests.filter(|file| file.to_string_lossy().contains("lvp_icd"));
    let manifest = lavapipe.find(|file| !file.to_string_lossy().contains("i686")).unwrap();
    let printed = run(VKMS, Some(&manifest));
    // Debian 12's Mesa 22 says that it has Vulkan 1.1. Later ones may take either path.
    let is_mesa_22 = fs::read_to_string(manifest).unwrap().contains("\"1.1.");
    assert!(printed == "copy\n" || !is_mesa_22 && printed == "dma-buf\n", "{printed}");
}
