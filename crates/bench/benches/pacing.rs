//! Prints the tables of `docs/automatic-origin.md`, and draws its figure.

use std::env;
use std::path::Path;

use anyhow::Result;
use vline_bench::pacing::{Set, draw, print_tables};

const CAPTURES: &str = "VLINE_CAPTURES";
const RATES: &str = "VLINE_CAPTURE_HZ";

fn main() -> Result<()> {
    if !vline_bench::is_selected("pacing") {
        return Ok(());
    }
    println!("Everything runs on the simulator. The baselines are models of their originals, and");
    println!("the compositors tuned theirs for compositing. Times are geometric means.");
    match env::var_os(CAPTURES) {
        Some(folder) => {
            let set = Set::captures(folder.as_ref(), &env::var(RATES).unwrap_or_default())?;
            report(&set, &Path::new(env!("CARGO_TARGET_TMPDIR")).join("pacing-captures.svg"))?;
        }
        None => println!("{CAPTURES} names no folder of captures, so all loads are synthetic."),
    }
    print_tables(&Set::familiar())?;
    let docs = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs").canonicalize()?;
    report(&Set::held_out(), &docs.join("automatic-origin.svg"))
}

fn report(set: &Set, figure: &Path) -> Result<()> {
    print_tables(set)?;
    draw(set, figure)?;
    println!("\nThe figure is {}.", figure.display());
    Ok(())
}
