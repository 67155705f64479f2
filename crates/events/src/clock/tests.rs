use std::ops::RangeInclusive;

use super::*;

const NOMINAL: Span = Span::from_hz(60.0);
const START: Time = Time::from_nanos(1_000_000_000_000);

/// A display whose true refreshes are fed to a clock, with errors in microseconds.
struct Bench {
    clock: Clock,
    period: Span,
    last: Time,
    errors: RangeInclusive<i64>,
    random: fastrand::Rng,
}

impl Bench {
    fn new(kind: ClockKind, rate_error: f64, errors: RangeInclusive<i64>, seed: u64) -> Self {
        Self {
            clock: Clock::new(kind, NOMINAL, START),
            period: NOMINAL.scaled(1.0 + rate_error),
            last: START + Span::from_millis(5),
            errors,
            random: fastrand::Rng::with_seed(seed),
        }
    }

    fn feed(&mut self, count: u32, stride: i64) {
        for _ in 0..count {
            self.last += self.period * stride;
            self.clock.observe(self.last + Span::from_micros(self.random.i64(self.errors.clone())));
        }
    }

    /// In microseconds, of the forecast for so many refreshes ahead.
    fn error(&self, ahead: i64) -> f64 {
        let truth = self.last + self.period * ahead;
        let forecast = self.clock.time_at(self.clock.position_at(truth).nearest_refresh());
        (forecast - truth).abs().as_micros_f64()
    }
}

#[test]
fn vblanks_give_the_true_rate_and_average_out_jitter() {
    for seed in 0..50 {
        let mut bench = Bench::new(ClockKind::Measured, 0.001, -20..=20, seed);
        assert!(!bench.clock.has_phase());
        bench.feed(100, 1);
        assert!(bench.clock.has_phase() && bench.error(2) < 15.0, "{}", bench.error(2));
    }
}

#[test]
fn late_flips_give_the_line_under_them() {
    for (seed, stride) in (0..50).zip([1, 2, 5].into_iter().cycle()) {
        let mut bench = Bench::new(ClockKind::Estimated, -0.001, 0..=500, seed);
        bench.feed(200, stride);
        assert!(bench.error(2) < 80.0, "{}", bench.error(2));
    }
}

#[test]
fn a_few_late_flips_do_not_bend_the_rate() {
    for seed in 0..50 {
        let mut bench = Bench::new(ClockKind::Estimated, 0.0, 0..=500, seed);
        bench.feed(5, 1);
        assert!(bench.error(60) < 500.0, "{}", bench.error(60));
    }
}

#[test]
fn flips_on_both_sides_of_a_pause_give_the_rate_across_it() {
    for seed in 0..200 {
        let mut bench = Bench::new(ClockKind::Estimated, 0.0003, 0..=500, seed);
        bench.feed(4, 1);
        for stride in [60, 1, 1, 1] {
            bench.feed(1, stride);
            assert!(bench.error(1) < 550.0, "{}", bench.error(1));
        }
    }
}

#[test]
fn repeats_and_two_outliers_are_ignored_and_the_third_moves_the_phase() {
    for kind in [ClockKind::Measured, ClockKind::Estimated] {
        let mut bench = Bench::new(kind, 0.0, 0..=0, 0);
        bench.feed(10, 1);
        bench.clock.observe(bench.last + Span::from_micros(500));
        bench.last += Span::from_millis(4);
        bench.feed(2, 1);
        assert_eq!(bench.error(1), 4_000.0);
        bench.feed(1, 1);
        assert_eq!(bench.error(1), 0.0);
    }
}

#[test]
fn after_a_long_silence_one_timestamp_sets_the_phase() {
    let mut bench = Bench::new(ClockKind::Measured, 0.0, 0..=0, 0);
    bench.feed(10, 1);
    bench.last += SILENCE + Span::from_millis(4);
    bench.feed(1, 1);
    assert_eq!(bench.error(1), 0.0);
}

#[test]
fn a_timestamp_may_lie_a_little_in_the_future_but_not_be_zero_or_stale() {
    let clock = Clock::new(ClockKind::Measured, NOMINAL, START);
    for (ahead, plausible) in [(-600, false), (-400, true), (10, true), (20, false)] {
        assert_eq!(clock.is_plausible(START + Span::from_millis(ahead), START), plausible);
    }
    assert!(!clock.is_plausible(Time::default(), Time::default() + NOMINAL));
}
