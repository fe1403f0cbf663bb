//! What is known of a value without running the kernel.
//!
//! The e-graph's analysis and the cost model share these transfer functions.

pub mod memory;
mod value;

pub use value::{Facts, FloatFacts, Interval, Step};

use crate::ir::{Attrs, OpKind, Type};

/// An op as transfer functions and prices see it, whether it stands in a block or in an e-graph.
#[derive(Clone, Copy)]
pub struct OpView<'a> {
    pub kind: OpKind,
    pub attrs: &'a Attrs,
    /// The type of its first result; for a store, of the value stored.
    pub ty: &'a Type,
    pub operands: &'a [Operand<'a>],
    /// For a reduce or scan of one tensor whose body is a single op of its two arguments, that op.
    pub combiner: Option<OpKind>,
}

#[derive(Clone, Copy)]
pub struct Operand<'a> {
    pub ty: &'a Type,
    pub facts: &'a Facts,
}
