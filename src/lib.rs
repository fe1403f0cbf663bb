//! An e-graph optimizer for Triton kernel IR.

mod batch;
mod check;
#[doc(hidden)]
pub mod cli;
mod diagnostic;
mod egraph;
mod error;
mod extract;
mod facts;
mod files;
mod interp;
mod ir;
mod mlir;
mod optimize;
mod pattern;
mod restructure;
mod rules;
mod target;
mod transform;

/// What the targets in `fuzz/` need beyond the public interface.
#[cfg(fuzzing)]
pub mod fuzzing {
    pub use crate::mlir::{parse, print};
}

pub use error::Error;
pub use ir::FastMath;
pub use optimize::{Optimized, Optimizer, Outcome, Status};
pub use rules::{RuleSet, Stop};
pub use target::{Cost, Target};
