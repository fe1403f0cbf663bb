//! Applying rules to an e-graph: matching, guards, building results, phases and budgets.

mod alignment;
mod assume;
mod build;
mod build_statement;
mod datum;
pub mod declared;
mod eval;
mod functions;
mod guards;
mod index;
mod infer;
mod inquiry;
mod match_statement;
mod matcher;
mod native;
mod origins;
mod passes;
mod saturate;
mod set;
mod sieve;
mod structural;
mod tiles;

pub use assume::{Adoption, Assumptions, Policy, Proposal, Use};
pub use datum::Datum;
pub use declared::Declarations;
pub use eval::{Application, Guards, apply};
pub use guards::Assumption;
pub use inquiry::{Attempt, Inquiry, Progress};
pub use matcher::{Match, matches};
pub use native::Native;
pub use saturate::{RuleStats, Saturation, Schedule, Stage, Stop};
pub use set::RuleSet;
pub use structural::Rewrite;
