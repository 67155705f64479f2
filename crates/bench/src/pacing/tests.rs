//! Holds the controller to its published figures, which the simulator gives alike on any machine.

use vline::MissBudget;

use super::loads::{Pacer, Set};
use super::scores::{mean_millis, pooled_repeat_percent};

/// A change that costs more than this share of the input age must earn it elsewhere.
const ALLOWED_LOSS: f64 = 0.01;

fn check(pacer: fn(MissBudget) -> Pacer, percent: f64, published_millis: f64) {
    let pacer = pacer(MissBudget::from_percent(percent).unwrap());
    let runs: Vec<_> = Set::held_out().loads.iter().map(|load| load.run(pacer).unwrap()).collect();
    let worst = runs.iter().map(|run| run.repeat_percent()).fold(0.0, f64::max);
    let (pooled, age) = (pooled_repeat_percent(&runs), mean_millis(&runs, |run| run.input_age));
    assert!(pooled <= percent && worst <= 2.0 * percent, "{pooled} % repeats, at worst {worst} %");
    assert!(age <= published_millis * (1.0 + ALLOWED_LOSS), "{age} ms");
}

#[test]
fn the_default_budget_is_held_at_the_published_latency() {
    check(Pacer::Origin, 0.2, 18.89);
}

#[test]
fn a_budget_of_one_per_cent_is_held_at_the_published_latency() {
    check(Pacer::Origin, 1.0, 16.07);
}

#[test]
fn the_latch_holds_the_budget_at_the_published_input_age() {
    check(Pacer::OriginAndLatch, 0.2, 8.93);
}
