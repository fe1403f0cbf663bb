//! An e-graph optimizer for Triton kernel IR.

mod diagnostic;
mod facts;
mod ir;
mod target;
mod transform;
