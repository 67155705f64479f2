//! The triangle, as a user runs it, under the validation layer.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::support::VKMS;
use crate::support::renderer::{LAYER, LAYER_ENABLES};

const FRAMES: usize = 6;

/// What it prints, which includes anything that the layer has to say.
fn run(display: &str, driver: Option<&Path>) -> String {
    let tests = std::env::current_exe().unwrap();
    let folder = tempfile::tempdir().unwrap();
    let log = folder.path().join("frames.csv");
    let output = Command::new(tests.parent().unwrap().join("../examples/triangle"))
        .args(["--display", display, "--frames", &FRAMES.to_string(), "--log"])
        .arg(&log)
        .envs([LAYER_ENABLES, ("VK_LOADER_DEBUG", "layer")])
        .env("VK_INSTANCE_LAYERS", LAYER.to_str().unwrap())
        .envs(driver.map(|manifest| ("VK_DRIVER_FILES", manifest)))
        .output()
        .unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{errors}");
    assert!(errors.contains("Inserted device layer \"VK_LAYER_KHRONOS_validation\""), "{errors}");

    let log = fs::read_to_string(log).unwrap();
    let mut rows = log.lines().map(|line| Vec::from_iter(line.split(',')));
    let header = rows.next().unwrap();
    let column = |name| header.iter().position(|&column| column == name).unwrap();
    let steps = ["wake_ns", "latch_ns", "present_ns", "ready_ns", "shown_ns"].map(column);
    let times = |row: Vec<&str>| steps.map(|step| row[step].parse::<i64>().unwrap());
    assert_eq!(rows.map(times).filter(|times| times.is_sorted()).count(), FRAMES, "{log}");
    String::from_utf8(output.stdout).unwrap()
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
