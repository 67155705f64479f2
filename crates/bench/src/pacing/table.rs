//! The comparison as Markdown tables.

use anyhow::Result;
use vline::MissBudget;
use vline_replay::Figures;

use super::baselines::Baseline;
use super::loads::{Load, Pacer, Set};
use super::scores::{Scores, mean_millis, pooled_repeat_percent};

const BUDGETS: [f64; 2] = [0.2, 1.0];
const COLUMNS: [&str; 11] = [
    "Load",
    "Repeats %",
    "Worst %",
    "Latency ms",
    "Wasted ms",
    "Unpaced latency ×",
    "Shipped wasted ×",
    "Hindsight wasted ×",
    "Latch: repeats % (worst)",
    "Latch: input age (latency) ms",
    "Shipped latency ÷ input age",
];

/// Prints the baselines as shipped, and then vline against them at each budget.
pub fn print_tables(set: &Set) -> Result<()> {
    println!(
        "\n## {} ({})\n\nAs shipped: latency in ms (repeats %).\n",
        set.title,
        set.loads.len()
    );
    print_header(&[&["Load"], &Baseline::ALL.map(Baseline::name)[..]].concat());
    let shipped = |load: &Load| {
        Baseline::ALL.iter().map(|&baseline| load.run(Pacer::Baseline(baseline, 0.0))).collect()
    };
    let shipped = print_rows(set, shipped, shipped_cells)?;
    for percent in BUDGETS {
        println!("\nvline with a budget of {percent} %. × is the other's figure over vline's.\n");
        print_header(&COLUMNS);
        let budget = MissBudget::from_percent(percent)?;
        let scores = print_rows(set, |load| Scores::of(load, budget), score_cells)?;
        print_best_overall(&shipped, &scores, percent);
    }
    Ok(())
}

/// The rows let each load have its own best baseline. A program would have to ship one.
fn print_best_overall(shipped: &[Vec<Figures>], scores: &[Scores], percent: f64) {
    let holders = by_baseline(shipped)
        .filter(|(_, runs)| pooled_repeat_percent(runs) <= percent && worst(runs) <= 2.0 * percent);
    let ours: Vec<_> = scores.iter().map(|scores| scores.origin).collect();
    match holders.min_by(|(_, a), (_, b)| latency(a).total_cmp(&latency(b))) {
        Some((baseline, runs)) => println!(
            "\nThe best one baseline to hold the budget, and twice it on each, is {}: wasted × {:.2}.",
            baseline.name(),
            wasted(&runs) / wasted(&ours)
        ),
        None => println!("\nNo one baseline holds the budget, and twice it on each."),
    }
}

fn by_baseline(loads: &[Vec<Figures>]) -> impl Iterator<Item = (Baseline, Vec<Figures>)> {
    let runs = |index: usize| loads.iter().map(|runs| runs[index]).collect();
    Baseline::ALL.into_iter().zip((0..).map(runs))
}

fn print_header(columns: &[&str]) {
    println!("| {} |\n|{}", columns.join(" | "), "---|".repeat(columns.len()));
}

/// A row for each name, and one for the whole set.
fn print_rows<T>(
    set: &Set,
    measure: impl Fn(&Load) -> Result<T>,
    cells: fn(&[T]) -> Vec<String>,
) -> Result<Vec<T>> {
    let mut results = Vec::new();
    for loads in set.loads.chunk_by(|a, b| a.name == b.name) {
        let first = results.len();
        for load in loads {
            results.push(measure(load)?);
        }
        println!("| {} | {} |", loads[0].name, cells(&results[first..]).join(" | "));
    }
    println!("| **all** | {} |", cells(&results).join(" | "));
    Ok(results)
}

fn shipped_cells(loads: &[Vec<Figures>]) -> Vec<String> {
    let cell =
        |runs: &[Figures]| format!("{:.2} ({:.2})", latency(runs), pooled_repeat_percent(runs));
    by_baseline(loads).map(|(_, runs)| cell(&runs)).collect()
}

fn score_cells(scores: &[Scores]) -> Vec<String> {
    let runs = |pick: fn(&Scores) -> Option<Figures>| -> Vec<_> {
        scores.iter().filter_map(pick).collect()
    };
    let (origin, latch) = (runs(|s| Some(s.origin)), runs(|s| s.latch));
    let mut cells =
        Vec::from([pooled_repeat_percent(&origin), worst(&origin)].map(|x| format!("{x:.3}")));
    let figures = [
        latency(&origin),
        wasted(&origin),
        latency(&runs(|s| Some(s.unpaced))) / latency(&origin),
        wasted(&runs(|s| Some(s.shipped))) / wasted(&origin),
        wasted(&runs(|s| Some(s.hindsight))) / wasted(&origin),
    ];
    cells.extend(figures.map(|figure| format!("{figure:.2}")));
    if !latch.is_empty() {
        let age = mean_millis(&latch, |run| run.input_age);
        cells.extend([
            format!("{:.3} ({:.3})", pooled_repeat_percent(&latch), worst(&latch)),
            format!("{age:.2} ({:.2})", latency(&latch)),
            format!("{:.2}", latency(&runs(|s| s.latch.and(Some(s.shipped)))) / age),
        ]);
    }
    cells.resize(COLUMNS.len() - 1, "–".into());
    cells
}

fn latency(runs: &[Figures]) -> f64 {
    mean_millis(runs, |run| run.latency)
}

fn wasted(runs: &[Figures]) -> f64 {
    mean_millis(runs, |run| run.wasted)
}

fn worst(runs: &[Figures]) -> f64 {
    runs.iter().map(Figures::repeat_percent).fold(0.0, f64::max)
}
