//! Tests that are written in C and C++. Each program prints nothing unless it fails.

use std::process::Command;

use vline_wayland::testing::Weston;

use crate::prefix::run;
use crate::toolchain::{PREFIX, VKMS, build, build_with_vulkan, in_guest, validated};

#[test]
#[ignore = "needs a C compiler: run cargo xtask test"]
fn with_packages_the_pipeline_works_through_c() {
    let mut program = Command::new(build("tests/c/programs/pipeline.c"));
    assert_eq!(run(program.arg(PREFIX.scratch.join("frames.csv"))), "");
}

#[test]
#[ignore = "needs a C compiler: run cargo xtask test"]
fn with_packages_bad_arguments_are_errors() {
    assert_eq!(run(&mut Command::new(build("tests/c/programs/errors.c"))), "");
}

#[test]
#[ignore = "needs a C++ compiler: run cargo xtask test"]
fn with_packages_the_xbox_spellings_keep_their_rules() {
    assert_eq!(run(&mut Command::new(build("tests/c/programs/xbox.cpp"))), "");
}

#[test]
#[ignore = "needs a C++ compiler: run cargo xtask test"]
fn with_packages_the_frame_loop_allocates_nothing() {
    assert_eq!(run(&mut Command::new(build("tests/c/programs/allocation.cpp"))), "");
}

#[test]
#[ignore = "needs a C++ compiler, lavapipe and Weston: run cargo xtask test"]
fn with_packages_an_xbox_queue_wraps_a_vulkan_queue() {
    let program = build_with_vulkan("tests/c/programs/swapchains.cpp");
    assert_eq!(run(validated(&program).arg("made")), "");
    let weston = Weston::headless().unwrap();
    for case in ["adopted", "minimized"] {
        assert_eq!(run(weston.adopt(&mut validated(&program)).arg(case)), "");
    }
}

#[test]
#[ignore = "needs a C compiler and the guest kernel: run cargo xtask test"]
fn with_packages_kms_and_input_work_through_c() {
    let program = build("tests/c/programs/kernel.c");
    assert_eq!(
        in_guest("LIBSEAT_BACKEND=seatd seatd-launch -l error -- \"$@\"", &[&program, &VKMS]),
        ""
    );
}
