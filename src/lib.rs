//! An e-graph optimizer for Triton kernel IR.

#[doc(hidden)]
pub mod cli;
mod diagnostic;
mod error;
mod facts;
mod files;
mod ir;
mod mlir;
mod pattern;
mod target;
mod transform;

pub use error::Error;
