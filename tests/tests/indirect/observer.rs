//! An output that another program drives.

use vline::sim::Profile;
use vline::{
    Display, Error, Interval, InvalidArgument, Loss, Outcome, Period, Pipeline, Schedule, Span,
    Time, Unavailable, Wait,
};
use vline_tests::{Ended, Rig, VKMS, assert_invalid, assert_is, assert_near, ms, us};
use vline_wayland::testing::Weston;

use crate::{run, start};

#[test]
fn what_cannot_be_known_is_absent_from_records_and_logs() {
    let rig = Rig::simulated(Profile::observed());
    start(&rig, 1, Schedule::origin(ms(8)));
    assert_invalid!(rig.schedule_frame_event(Schedule::flip()), InvalidArgument::NoFlips);
    let mut log = Vec::new();
    let mut writer = vline::log::Writer::new(&mut log).unwrap();
    for record in rig.frames(5, ms(1)) {
        assert_eq!((record.outcome, record.latency()), (Outcome::Unobserved, None));
        writer.write(record).unwrap();
    }
    drop(writer);
    let rows: Vec<_> = vline::log::Reader::new(&log[..]).unwrap().map(Result::unwrap).collect();
    assert_eq!(rows.len(), 5);
    for row in rows {
        assert!(row.number::<i64>("commit_ns").unwrap().is_some());
        for column in ["shown_ns", "repeats", "late_cause", "estimated", "torn"] {
            assert_eq!(row.number::<i64>(column).unwrap(), None, "{column}");
        }
    }
}

#[test]
fn frames_are_truly_shown_at_an_even_cadence() {
    for (period, interval, refreshes) in [(1, Interval::HZ_60, 1), (3, Interval::HZ_30, 2)] {
        let rig = Rig::simulated(Profile::observed());
        rig.set_frame_interval(interval, Period::new(period).unwrap()).unwrap();
        rig.schedule_frame_event(Schedule::origin(ms(5))).unwrap();
        for pair in rig.true_times(50, ms(2)).windows(2) {
            assert_near!(pair[1] - pair[0], rig.refresh() * refreshes, us(60));
        }
    }
}

#[test]
fn p5_a_late_frame_moves_later_targets_so_that_no_queue_builds_up() {
    let rig = Rig::simulated(Profile::observed());
    start(&rig, 1, Schedule::origin(Span::ZERO));
    let records = rig.records([ms(1), ms(20), ms(1)].map(|work| rig.frame(work)));
    assert_near!(records[2].target - records[1].target, rig.refresh() * 2, us(60));
}

#[test]
fn the_automatic_origin_closes_in_on_the_assumed_deadline() {
    let rig = Rig::simulated(Profile::observed());
    start(&rig, 1, Schedule::origin_auto());
    let last = run(&rig, 600, ms(2)).pop().unwrap();
    assert!(last.target - last.woke < ms(4.5), "{last:?}");
    assert!(last.ready.unwrap() <= last.deadline);
}

fn observe_vkms() -> Pipeline {
    let pipeline = Pipeline::new(Display::observe(VKMS, None).unwrap()).unwrap();
    pipeline.set_frame_interval(Interval::REFRESH, Period::ONE).unwrap();
    pipeline.schedule_frame_event(Schedule::origin(ms(4))).unwrap();
    pipeline.schedule_frame_event(Schedule::vblank()).unwrap();
    pipeline
}

/// Asserts that a window's frames appear on the observer's refreshes. Both times are the kernel's,
/// so the host's load does not matter.
fn assert_follows(observer: &Pipeline, weston: &Weston) {
    let window = crate::weston::rig(weston);
    start(&window, 1, Schedule::origin(Span::ZERO));
    let off_grid = |time: Time, refresh: Time| {
        let refreshes = (time - refresh) / observer.refresh();
        observer.refresh().scaled(refreshes - refreshes.round()).abs()
    };
    let mut errors = Vec::new();
    while errors.len() < 40 {
        let shown = crate::weston::show_one(&window);
        assert!(observer.wait_until_available(Span::from_secs(30)).unwrap());
        let vblank = observer.wait_frame_event(Wait::vblank()).notice();
        let frame = observer.wait_origin().unwrap();
        errors.push(off_grid(shown, vblank.time).max(off_grid(shown, frame.target())));
        observer.present_by(frame, None, || Ok::<_, Error>(())).unwrap();
    }
    let worst = errors[20..].iter().max().unwrap();
    println!("the observer's refreshes are within {worst} of Weston's");
    assert!(*worst < us(200), "{errors:?}");
}

#[test]
#[ignore = "needs the guest kernel and Weston: run cargo xtask test"]
fn guest_real_time_it_follows_weston_and_lets_it_start() {
    let weston = Weston::on_vkms().unwrap();
    crate::weston::show_one(&crate::weston::started(&weston));
    let observer = observe_vkms();
    assert_follows(&observer, &weston);
    drop(weston);

    assert_follows(&observer, &Weston::on_vkms().unwrap());
}

#[test]
#[ignore = "needs the guest kernel: run cargo xtask test"]
fn guest_counted_it_is_not_master_even_if_nobody_else_is() {
    let device = vline::kms::Device::open(VKMS).unwrap();
    let _lit = device.open_output(None, vline::kms::ModeChoice::Default).unwrap();
    device.release_master().unwrap();
    // The kernel makes whoever opens the card now its master.
    let observer = observe_vkms();
    drop(observer.wait_origin().unwrap());
    let cards = vline::kms::list_cards().unwrap();
    assert!(cards.iter().flatten().any(|card| card.path == *VKMS && !card.held));
    Rig::vkms();
}

#[test]
#[ignore = "needs the guest kernel: run cargo xtask test"]
fn guest_counted_it_follows_a_change_of_mode_and_refuses_buffers() {
    let owner = Rig::vkms();
    let observer = observe_vkms();
    assert_is!(observer.display().create_buffer(), Err(Error::Unsupported(_)));
    let mode = vline::kms::Mode::custom(640, 480, 100.0).unwrap();
    owner.set_mode(vline::kms::ModeChoice::Exact(mode)).unwrap();
    owner.sleep(ms(600));
    assert_ne!(observer.availability(), Err(Unavailable::Lost(Loss::ScreenOff)));
    assert_near!(observer.refresh(), owner.refresh(), us(5));
}

#[test]
#[ignore = "needs the guest kernel: run cargo xtask test"]
fn guest_counted_a_driver_without_vblanks_is_refused() {
    let _owner = Display::open("/dev/dri/card3").unwrap();
    assert_is!(Display::observe("/dev/dri/card3", None), Err(Error::NothingToObserve(_)));
}
