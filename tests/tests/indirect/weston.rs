//! A window under a headless Weston. Its clock is the busy host's, so no time is asserted, and any
//! frame may find the window taken for hidden.

use std::sync::Arc;

use vline::{Error, Fourcc, Loss, Pipeline, Plane, Rect, Schedule, Span, Time, Unavailable};
use vline_tests::{Rig, World, assert_is, ms};
use vline_wayland::raw_window_handle::{XlibDisplayHandle, XlibWindowHandle};
use vline_wayland::testing::Weston;

use crate::start;

const SIZE: (u32, u32) = (64, 48);
const PATIENCE: Span = Span::from_secs(30);

pub fn rig(weston: &Weston) -> Rig {
    let display = vline_wayland::display(weston.window(SIZE).unwrap(), SIZE).unwrap();
    Rig::new(display, World::Kernel, None)
}

pub fn started(weston: &Weston) -> Rig {
    let rig = rig(weston);
    start(&rig, 1, Schedule::origin(Span::ZERO));
    rig
}

fn next_frame(pipeline: &Pipeline) -> vline::Frame {
    loop {
        match pipeline.wait_origin() {
            Err(Error::Unavailable(Unavailable::Lost(Loss::Hidden))) => {
                assert!(pipeline.wait_until_available(PATIENCE).unwrap());
            }
            result => return result.unwrap(),
        }
    }
}

/// Presents until a frame has been shown, and returns when that was.
pub fn show_one(rig: &Rig) -> Time {
    let attempt =
        |_| rig.record(rig.show(next_frame(rig))).shown().filter(|s| !s.estimated).copied();
    (0..100).find_map(attempt).expect("no frame was shown").at
}

#[test]
#[ignore = "needs Weston: run cargo xtask test"]
fn with_packages_period_plus_one_buffers_are_free_in_turn_and_shown_on_our_clock() {
    let weston = Weston::headless().unwrap();
    for period in [1, 3] {
        let rig = rig(&weston);
        start(&rig, period, Schedule::origin_auto());
        let buffers = rig.buffers[..=period as usize].iter().cycle().take(60);
        let records = rig.records(buffers.map(|buffer| {
            let frame = next_frame(&rig);
            let token = frame.token();
            assert!(rig.wait_until_free(buffer, PATIENCE).unwrap());
            buffer.pixels().unwrap().fill(0x80);
            rig.present(frame, &[Plane::new(buffer)]).unwrap();
            token
        }));
        // A headless Weston stamps frames by CLOCK_MONOTONIC_RAW.
        let shown: Vec<_> = records.iter().filter_map(|record| record.shown()).collect();
        assert!(shown.iter().any(|shown| !shown.estimated), "{records:?}");
        assert!(shown.is_sorted_by_key(|shown| shown.at) && shown[0].at > records[0].woke);
        rig.blank().unwrap();
        for buffer in &rig.buffers {
            assert!(rig.wait_until_available(PATIENCE).unwrap());
            assert!(rig.wait_until_free(buffer, PATIENCE).unwrap());
        }
    }
}

#[test]
#[ignore = "needs Weston: run cargo xtask test"]
fn with_packages_a_commit_of_the_programs_own_is_shown_or_discarded() {
    let weston = Weston::headless().unwrap();
    let window = Arc::new(weston.window(SIZE).unwrap());
    // Each has a queue and a reader of its own on the window's connection, as Mesa would.
    let [ours, theirs] = [(); 2].map(|()| {
        Rig::new(vline_wayland::display(Arc::clone(&window), SIZE).unwrap(), World::Kernel, None)
    });
    start(&ours, 1, Schedule::origin(Span::ZERO));
    start(&theirs, 1, Schedule::origin(Span::ZERO));
    let shown = (0..20).filter(|_| {
        let (frame, mut at) = (next_frame(&ours), None);
        let token = frame.token();
        let commit = || {
            at = Some(show_one(&theirs));
            Ok::<_, Error>(())
        };
        ours.present_by(frame, None, commit).unwrap();
        ours.record(token).shown().is_some_and(|shown| (shown.at - at.unwrap()).abs() < ms(1))
    });
    assert!(shown.count() > 0);
}

#[track_caller]
fn run_until_hidden(rig: &Rig) {
    let error = (0..10_000).find_map(|_| rig.wait_origin().map(|frame| rig.show(frame)).err());
    assert_is!(error, Some(Error::Unavailable(Unavailable::Lost(Loss::Hidden))));
}

#[test]
#[ignore = "needs Weston: run cargo xtask test"]
fn with_packages_a_minimized_window_rests() {
    let weston = Weston::headless().unwrap();
    let window = Arc::new(weston.window(SIZE).unwrap());
    let display = vline_wayland::display(Arc::clone(&window), SIZE).unwrap();
    let rig = Rig::new(display, World::Kernel, None);
    start(&rig, 1, Schedule::origin(Span::ZERO));
    show_one(&rig);
    window.minimize().unwrap();
    // A slow Weston may yet show a frame from before, after the window was taken for hidden.
    let rests = |_| {
        run_until_hidden(&rig);
        !rig.wait_until_available(Span::from_secs(1)).unwrap()
    };
    assert!((0..10).any(rests));
}

#[test]
#[ignore = "needs Weston: run cargo xtask test"]
fn with_packages_a_window_is_hidden_until_a_silent_compositor_draws_again() {
    let weston = Weston::headless().unwrap();
    let rig = started(&weston);
    show_one(&rig);
    weston.freeze();
    run_until_hidden(&rig);
    assert!(!rig.wait_until_available(ms(300)).unwrap());
    weston.thaw();
    assert!(rig.wait_until_available(PATIENCE).unwrap());
    show_one(&rig);
}

#[test]
#[ignore = "needs Weston: run cargo xtask test"]
fn with_packages_the_compositors_exit_ends_a_wait_and_frees_buffers() {
    let weston = Weston::headless().unwrap();
    let rig = started(&weston);
    show_one(&rig);
    drop(weston);
    let removed = Unavailable::Lost(Loss::Removed);
    let error = (0..10_000).find_map(|_| rig.wait_origin().err());
    assert_is!(error, Some(Error::Unavailable(reason)) if reason == removed);
    assert!(rig.buffers.iter().all(vline::Buffer::is_free));
}

#[test]
#[ignore = "needs Weston: run cargo xtask test"]
fn with_packages_what_a_window_cannot_show_is_refused() {
    let weston = Weston::headless().unwrap();
    assert_is!(weston.window((0, 1)), Err(vline_wayland::Error::Size(_)));
    let rig = started(&weston);
    for (size, format) in
        [((0, 1), Fourcc::Xrgb8888), ((1, 1 << 20), Fourcc::Xrgb8888), (SIZE, Fourcc::Nv12)]
    {
        assert_is!(rig.display().create_buffer_with(size, format), Err(Error::BadBuffer(_)));
    }
    let part = rig.plane().source(Rect { x: 0, y: 0, width: 8, height: 8 });
    assert_is!(rig.test(&[part]), Err(Error::PlanesRejected(_)));
    let larger = rig.display().create_buffer_with((100, 100), Fourcc::Argb8888).unwrap();
    rig.present(next_frame(&rig), &[Plane::new(&larger)]).unwrap();
    show_one(&rig);
}

#[test]
fn an_x11_window_is_refused() {
    let (connection, window) = (XlibDisplayHandle::new(None, 0), XlibWindowHandle::new(1));
    #[expect(unsafe_code, reason = "it takes raw handles")]
    // SAFETY: these handles point to nothing.
    let result = unsafe { vline_wayland::display_from_raw(connection.into(), window.into(), SIZE) };
    assert_is!(result, Err(vline_wayland::Error::NotWayland));
}
