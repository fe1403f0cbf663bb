//! Applying rules to an e-graph: matching, guards, building results, phases and budgets.

mod build;
mod datum;
mod eval;
mod functions;
mod guards;
mod infer;
mod matcher;
mod passes;
mod saturate;
mod set;
mod sieve;
mod tiles;

pub use datum::Datum;
pub use eval::{Application, Guards, apply};
pub use guards::Assumption;
pub use matcher::{Match, matches};
pub use saturate::{RuleStats, Saturation, Schedule, Stop};
pub use set::RuleSet;
