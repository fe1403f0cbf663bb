//! Evidence that tilesat is right: kernel equivalence, rule proofs and random kernels.

mod equivalence;
#[cfg(test)]
mod facts_hold;
mod fuzz;
mod generate;
mod inputs;
mod instance;
mod proof;

pub(crate) use equivalence::first_race;
pub use equivalence::{Criteria, Side, Threads, Verdict, verify};
pub use fuzz::{Failure, Fuzzer, Report, RuleCounts};
pub use instance::Instances;
pub use proof::{Finding, Status, check_rule};
