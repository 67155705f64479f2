//! The four GPU loads of Microsoft's FramePacing sample.

use vline::Schedule;

use crate::game::{Game, WARM_UP, repeat_percent};

/// Compares with three intervals for every frame, over a short run and a long one.
fn repeats_as_seldom_as_the_deepest_pipeline(gpu: fn(usize) -> f64) {
    for (cpu, count) in [(0.0, 2400), (1.0, 2400), (4.0, 2400), (1.0, 12_000)] {
        let frames = || (0..count).map(|frame| (cpu, gpu(frame)));
        let percent = |game: Game| repeat_percent(&game.play(frames())[WARM_UP..]);
        let fixed = percent(Game::fixed(3));
        for game in [Game::at_hz(60.0), Game::at_hz(60.0).with_latch(Schedule::latch_auto())] {
            let (latches, automatic) = (game.latches, percent(game));
            assert!(automatic <= fixed + 0.2, "{automatic} % for {fixed} %: {cpu} ms, {latches}");
        }
    }
}

#[test]
fn every_other_frame_is_too_long() {
    repeats_as_seldom_as_the_deepest_pipeline(|frame| [15.0, 17.0][frame % 2]);
}

#[test]
fn one_frame_a_second_is_too_long() {
    repeats_as_seldom_as_the_deepest_pipeline(|frame| if frame % 60 == 59 { 20.0 } else { 15.0 });
}

#[test]
fn ten_frames_in_a_row_are_too_long() {
    repeats_as_seldom_as_the_deepest_pipeline(|frame| if frame % 120 < 110 { 15.0 } else { 20.0 });
}

#[test]
fn the_load_climbs_and_falls_past_the_interval() {
    repeats_as_seldom_as_the_deepest_pipeline(|frame| {
        [16.0, 17.0, 18.0, 19.0, 18.0, 17.0][frame / 10 % 6]
    });
}
