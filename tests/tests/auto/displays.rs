//! The automatic origin on every kind of display.

use vline::{FrameRecord, Interval, Period, Schedule};
use vline_tests::{Profile, Rig, World, ms, on_every_display, us};

use crate::game::{BUDGET, Game, WARM_UP, assert_paced, mean, noisy, repeat_percent};

/// Enough to tell whether the budget is held. The guest is slower than the simulator.
fn frames_for(rig: &Rig) -> usize {
    if matches!(rig.world, World::Kernel) { 1200 } else { 6000 }
}

on_every_display! {
    fn it_settles_close_to_the_work(rig) {
        let count = frames_for(&rig);
        assert_paced(&Game::at_60(rig).play(noisy(count, (2.0, 2.0), 0.3)), ms(6.8));
    }

    fn work_that_never_varies_leaves_room_for_the_display_to(rig) {
        let count = frames_for(&rig);
        let most = ms(5) + rig.tolerance();
        assert_paced(&Game::at_60(rig).play(noisy(count, (3.0, 0.0), 0.0)), most);
    }
}

#[test]
fn commits_that_take_milliseconds_are_learnt_apart_from_the_work() {
    for (commit, noise) in [(2.0, 0.0), (2.0, 0.3), (7.0, 0.3)] {
        let mut profile = Profile::ideal();
        profile.commit_time = ms(commit);
        let game = Game::at_60(Rig::simulated(profile));
        assert_paced(&game.play(noisy(10_000, (2.0, 2.0), noise)), ms(6.5 + 1.3 * commit));
        assert!(game.overhead() > ms(commit), "{}", game.overhead());
    }
}

#[test]
fn a_compositor_that_needs_much_of_a_refresh_is_allowed_for() {
    for (commit, latch) in [(7.0, false), (7.0, true), (12.0, false), (12.0, true)] {
        let mut profile = Profile::compositor();
        (profile.commit_time, profile.commit_jitter) = (ms(commit), us(300));
        let mut game = Game::at_60(Rig::simulated(profile));
        if latch {
            game = game.with_latch(Schedule::latch_auto());
        }
        let mut records = game.play(noisy(10_000, (3.0, 3.0), 0.5));
        // A compositor drops a late frame for the next, which then counts the repeat.
        records.retain(|record| record.shown().is_some());
        let records = &records[WARM_UP..];
        let (percent, age) = (repeat_percent(records), mean(records, FrameRecord::input_age));
        let most = ms(commit + if latch { 7.0 } else { 10.0 });
        assert!(percent <= BUDGET && age < most, "{commit} ms: {percent} % at {age}");
    }
}

#[test]
fn an_uneven_cadence_is_held() {
    for profile in Rig::hardware_profiles() {
        let game = Game::at_60(Rig::simulated(profile.at_hz(144.0)));
        assert_paced(&game.play(noisy(6000, (4.0, 4.0), 0.5)), ms(11));
    }
}

#[test]
fn variable_refresh_keeps_its_spacing() {
    for profile in Rig::hardware_profiles() {
        let rig = Rig::variable(profile.at_hz(144.0).variable_down_to(48.0));
        let game = Game::on(rig, Interval::from_hz(90.0), Period::THREE);
        let records = game.play(noisy(6000, (3.0, 3.0), 0.5));
        assert_paced(&records, ms(9));
        let late = records.iter().filter(|record| record.shown().unwrap().late.is_some()).count();
        assert!(late <= 12, "{late} frames were late");
    }
}
