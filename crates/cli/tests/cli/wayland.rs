//! `vline run` under a compositor.

use vline_wayland::testing::Weston;

use crate::{assert_says, ends_with, rows, vline};

#[test]
fn a_window_needs_a_compositor_and_cannot_set_the_refresh() {
    let printed = ends_with(1, vline("run --display wayland").output());
    assert!(printed.err.contains("no Wayland compositor") || printed.err.contains("libwayland"));
    let printed = ends_with(1, vline("run --display wayland --refresh 60").output());
    assert_says(&printed.err, "use --rate");
}

#[test]
#[ignore = "needs Weston: run cargo xtask test"]
fn only_the_first_frame_is_sure_to_damage_the_whole_window_with_packages() {
    let weston = Weston::headless().unwrap();
    let mut command = vline("run --display wayland --frames 20");
    let printed = ends_with(0, weston.adopt(&mut command).env("WAYLAND_DEBUG", "client").output());
    let (whole, part) = (printed.err.find(".damage(0, 0, "), printed.err.find(".damage_buffer("));
    assert!(whole.is_some() && whole < part, "{}", printed.err);
}

#[test]
#[ignore = "needs Weston: run cargo xtask test"]
fn auto_opens_a_window_with_packages() {
    let weston = Weston::headless().unwrap();
    for display in ["auto", "wayland"] {
        let mut command = vline(&format!("run --display {display} --frames 20 --log -"));
        let printed = ends_with(0, weston.adopt(&mut command).output());
        assert_says(&printed.err, "from the compositor's feedback");
        let rows = rows(&printed.out);
        assert_eq!(rows.len(), 20);
        assert!(rows.iter().any(|row| row.number::<i64>("shown_ns").unwrap().is_some()));
    }
}
