//! The automatic origin beside models of other pacers, all replayed through the same pipeline.

mod baselines;
mod figure;
mod loads;
mod scores;
mod synthetic;
mod table;
#[cfg(test)]
mod tests;

pub use figure::draw;
pub use loads::Set;
pub use table::print_tables;
