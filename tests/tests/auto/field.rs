//! Loads that other pacers got wrong.

use std::iter::repeat_n;

use fastrand::Rng;
use vline::{Schedule, Span};
use vline_tests::{assert_near, ms};

use crate::game::{
    BUDGET, Game, WARM_UP, assert_paced, lead, noisy, repeat_percent, repeats, swing,
};

/// With the work on the CPU, on the GPU, and on the GPU after an automatic latch.
fn each_way(hz: f64, check: impl Fn(Game, fn(f64) -> (f64, f64))) {
    check(Game::at_hz(hz), |work| (work, 0.0));
    check(Game::at_hz(hz), |work| (0.0, work));
    check(Game::at_hz(hz).with_latch(Schedule::latch_auto()), |work| (0.0, work));
}

/// RetroArch#13297.
#[test]
fn the_lead_comes_back_after_each_hitch() {
    for noise in [0.0, 0.2] {
        each_way(60.0, |game, work| {
            let cycle = noisy(540, (2.0, 0.0), noise).map(|(ms, _)| ms).chain(repeat_n(50.0, 20));
            let records = game.play(cycle.map(work).collect::<Vec<_>>().repeat(30));
            for cycle in records.chunks(560).skip(1) {
                for index in [90, 300, 539] {
                    assert_near!(lead(&cycle[index]), lead(&records[539]), ms(1));
                }
            }
        });
    }
}

/// RetroArch#14201.
#[test]
fn a_step_in_the_work_costs_at_most_three_repeats() {
    each_way(60.0, |game, work| {
        let records = game.play(repeat_n(1.0, 600).chain(repeat_n(12.0, 600)).map(work));
        assert!(repeats(&records) <= 3, "{}", repeats(&records));
        assert!(records[700].input_age().unwrap() < ms(14));
    });
}

/// bevy_framepace#37.
#[test]
fn slight_noise_stays_within_the_budget() {
    each_way(60.0, |game, work| {
        let records = game.play(noisy(10_000, (5.0, 0.0), 0.3).map(|(ms, _)| work(ms)));
        assert_paced(&records, if game.latches { ms(11) } else { ms(6.8) });
    });
}

/// LatencyFleX#28.
#[test]
fn heavy_noise_keeps_the_frame_rate() {
    each_way(60.0, |game, work| {
        let mut rng = Rng::with_seed(2);
        let mut normal = || (0..12).map(|_| rng.f64()).sum::<f64>() - 6.0;
        let frames: Vec<_> = (0..10_000).map(|_| work(10.0 * (0.4 * normal()).exp())).collect();
        let paced = repeat_percent(&game.play(frames.clone()));
        let unpaced = repeat_percent(&Game::fixed(2).play(frames));
        assert!(100.0 - paced >= 0.95 * (100.0 - unpaced), "{paced} % against {unpaced} %");
        assert!(paced <= BUDGET, "{paced} %");
    });
}

/// niri#3567 and rt64#118.
#[test]
fn the_lead_widens_after_idling_and_then_settles() {
    for latches in [false, true] {
        let mut game = Game::at_hz(60.0);
        if latches {
            game = game.with_latch(Schedule::latch_auto());
        }
        // The clock is at a third after idling. Its governor then aims for 80 % load over 200 ms,
        // but goes no lower than 60 % of full speed.
        let gpu = |work: f64, mut clock: f64| {
            (0..600).map(move |_| {
                let took = work / clock;
                let wanted = (clock * took / 16.667 / 0.8).clamp(0.6, 1.0);
                clock += (wanted - clock) / 4.0;
                (1.0, took)
            })
        };
        let usual = lead(game.play(gpu(4.0, 1.0)).last().unwrap());
        for pause in 0..5 {
            game.sleep(Span::from_secs(2) + ms(3) * pause);
            let records = game.play(gpu(4.0, 1.0 / 3.0));
            assert!(lead(&records[0]) > usual * 2);
            assert_eq!(repeats(&records[1..]), 0);
            assert_eq!(records[0].shown().unwrap().late, None);
            assert!(records.windows(2).all(|pair| lead(&pair[1]) < lead(&pair[0]) + ms(0.5)));
            assert_near!(lead(&records[WARM_UP]), usual, ms(1));
        }
    }
}

/// WiVRn#935.
#[test]
fn times_that_alternate_get_a_steady_lead() {
    each_way(90.0, |game, work| {
        let records = game.play([3.0, 11.0].repeat(2000).into_iter().map(work));
        assert_eq!(repeats(&records), 0);
        for second in records[WARM_UP * 3..].chunks(90) {
            assert!(swing(second) < ms(1.5), "{}", swing(second));
        }
        let last = &records[records.len() - 90..];
        assert!(swing(last) < ms(0.5), "{}", swing(last));
        assert!(last[0].input_age().unwrap() < ms(16), "{:?}", last[0].input_age());
    });
}
