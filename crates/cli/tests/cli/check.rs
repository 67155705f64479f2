//! `vline check`. Its verdicts on broken displays are tested beside it, in the simulator.

use serde_json::Value;

use crate::{assert_says, ends_with, succeeds, vline};

fn verdict<'a>(report: &'a Value, name: &str) -> &'a Value {
    let checks = report["checks"].as_array().unwrap();
    &checks.iter().find(|check| check["name"] == name).unwrap()["verdict"]
}

#[test]
fn a_display_that_cannot_be_opened_is_a_failure_in_the_report() {
    let printed = ends_with(1, vline("check --display /dev/null --json").output());
    let report: Value = serde_json::from_str(&printed.out).unwrap();
    assert_eq!((&report["passed"], &report["display"]), (&false.into(), &Value::Null));
    assert_eq!(verdict(&report, "display"), "fail");
    assert_says(&printed.out, "/dev/null");
}

#[test]
#[ignore = "needs the guest kernel: run cargo xtask test"]
fn guest_counted_it_passes_on_vkms_virtio_gpu_and_bochs() {
    for (card, driver, clock) in
        [(1, "vkms", "pass"), (2, "virtio_gpu", "unsupported"), (3, "bochs-drm", "unsupported")]
    {
        let printed = succeeds(&format!("check --display /dev/dri/card{card} --json"));
        let report: Value = serde_json::from_str(&printed.out).unwrap();
        assert_eq!(report["display"]["driver"], driver);
        for name in ["refresh clock", "vblank events", "latest commit", "overlay planes"] {
            assert_eq!(verdict(&report, name), clock, "{report:#}");
        }
        for name in ["pacing", "wake error", "late frames", "fences", "suspend"] {
            assert_eq!(verdict(&report, name), "pass", "{report:#}");
        }
    }
}

#[test]
#[ignore = "needs the guest kernel: run cargo xtask test"]
fn guest_counted_auto_never_checks_the_virtual_display() {
    let open = |card| vline::Display::open(format!("/dev/dri/card{card}")).unwrap();
    let _held = [1, 2, 3].map(open);
    let printed = ends_with(1, vline("check").output());
    assert_says(&printed.out, "no display to check");
    assert_says(&printed.out, "0 passed, 1 failed");
}
