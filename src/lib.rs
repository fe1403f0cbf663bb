//! An e-graph optimizer for Triton kernel IR.
//!
//! | To | Start at |
//! |---|---|
//! | Optimize a kernel, or get advice on it | [`Optimizer::optimize`], [`Optimizer::advise`] |
//! | Describe a chip, and price a kernel on it | [`Target`], [`Target::itemize_module`] |
//! | Add rules, and prove them | [`RuleSet`], [`RuleSet::check`] |
//! | Compare two kernels | [`Verifier`] |

#![warn(unnameable_types)]

mod advise;
mod batch;
mod check;
mod checks;
#[doc(hidden)]
pub mod cli;
mod diagnostic;
mod egraph;
mod error;
mod extract;
mod facts;
mod files;
mod fit;
mod interp;
mod ir;
mod mlir;
mod optimize;
mod pattern;
mod restructure;
mod rules;
mod target;
mod transform;

pub use advise::{Advice, Advised, Change, Place};
pub use check::{Side, Status as Proof};
pub use checks::{RuleCheck, Verdict, Verifier};
pub use diagnostic::Diagnostic;
pub use error::Error;
pub use ir::{FastMath, Module, Position};
pub use optimize::{Optimized, Optimizer, Outcome, Status};
pub use rules::{RuleSet, Stop};
pub use target::{Accesses, Cost, Finding, Line, Target};
