//! Pipelines on the guest's cards, and what must hold when they lose their displays.

use vline::kms::{Device, Mode, ModeChoice};
use vline::{Display, Error, Interval, Loss, Period, Schedule, Span, Unavailable, Wait};
use vline_tests::{Ended, Rig, World, assert_is, ms};

pub const SECOND: Span = Span::from_secs(1);

/// Tiny, since the guest is emulated. bochs takes nothing under 64 pixels.
pub fn tiny(hertz: f64) -> ModeChoice {
    ModeChoice::Exact(Mode::custom(128, 96, hertz).unwrap())
}

pub fn rig_of(display: Result<Display, Error>) -> Rig {
    Rig::new(display.unwrap(), World::Kernel, None)
}

pub fn rig_on(card: &str) -> Rig {
    rig_of(Display::open_output(&Device::open(card).unwrap(), None, tiny(60.0)))
}

pub fn sleep(length: Span) {
    World::Kernel.sleep(length);
}

/// Has a program in memory, so that it never waits for the host once it runs.
pub fn preloaded(program: &str) -> &str {
    std::fs::read(program).unwrap();
    program
}

/// Waits for a condition. The limit is generous, since the counted clock races ahead while any
/// process waits for a file of a busy host.
#[track_caller]
pub fn eventually(mut holds: impl FnMut() -> bool) {
    let mut tries = (0..50_000).inspect(|&tried| sleep(ms(10 * tried.min(1))));
    assert!(tries.any(|_| holds()), "the condition never came to hold");
}

/// Asserts that the display is there, or soon back, and shows a frame at every refresh.
#[track_caller]
pub fn assert_runs(rig: &Rig) {
    assert!(rig.wait_until_available(SECOND).unwrap(), "{:?}", rig.availability());
    rig.set_frame_interval(Interval::REFRESH, Period::ONE).unwrap();
    rig.schedule_frame_event(Schedule::origin(Span::ZERO)).unwrap();
    rig.frames(5, ms(1));
    rig.assert_steady(&rig.frames(20, ms(1)), rig.refresh());
}

/// Asserts that `cause` ends a blocked wait and a blocked present with `loss` within a second.
#[track_caller]
pub fn assert_ends_blocked_calls(rig: &Rig, loss: Loss, cause: impl FnOnce()) {
    // An early token's present then blocks for most of a second, and nothing flips.
    rig.set_frame_interval(Interval::new(SECOND), Period::ONE).unwrap();
    rig.schedule_frame_event(Schedule::origin(Span::ZERO)).unwrap();
    rig.schedule_frame_event(Schedule::flip()).unwrap();
    while rig.record(rig.frame(ms(1))).interval < ms(900) {}
    let _ = rig.wait_frame_event(Wait::flip().timeout(Span::ZERO)).unwrap();
    drop(rig.wait_origin().unwrap());
    let early = rig.wait_frame_event(Wait::origin().timeout(Span::ZERO).token_on_timeout()).early();

    let (waiter, presenter) = (rig.clone(), rig.clone());
    let calls = [
        std::thread::spawn(move || (waiter.wait_frame_event(Wait::flip()).err(), vline::now())),
        std::thread::spawn(move || {
            let presented = presenter.present(early, &[presenter.plane()]);
            (presented.err().map(Error::from), vline::now())
        }),
    ];
    sleep(ms(50));
    assert!(!calls.iter().any(|call| call.is_finished()), "a call did not block");
    let began = vline::now();
    cause();
    for call in calls {
        let (error, ended) = call.join().unwrap();
        assert_is!(error, Some(Error::Unavailable(Unavailable::Lost(found))) if found == loss);
        println!("{loss:?} ended a blocked call after {}", ended - began);
        assert!(ended - began < SECOND);
    }
}

/// Asserts that `cause` stops a running frame loop with `loss` within a second.
#[track_caller]
pub fn assert_stops_the_loop(rig: &Rig, loss: Loss, cause: impl FnOnce()) {
    assert_runs(rig);
    let looper = rig.clone();
    let frames = World::Kernel.spawn(move || -> Result<(), Error> {
        for _ in 0..300 {
            looper.present(looper.wait_origin()?, &[looper.plane()])?;
        }
        Ok(())
    });
    sleep(ms(40));
    let began = vline::now();
    cause();
    assert_is!(frames.join(), Err(Error::Unavailable(Unavailable::Lost(found))) if found == loss);
    assert!(vline::now() - began < SECOND);
}

type AssertLost = fn(&Rig, Loss, &mut dyn FnMut());

/// The two states that a loss can find a program in.
pub const BOTH_STATES: [AssertLost; 2] = [
    |rig, loss, cause| assert_ends_blocked_calls(rig, loss, cause),
    |rig, loss, cause| assert_stops_the_loop(rig, loss, cause),
];
