//! What is known of a value without running the kernel.
//!
//! The e-graph's analysis and the cost model share these transfer functions.

pub mod buffers;
mod float;
mod function;
mod integer;
pub mod memory;
mod spreads;
mod steps;
mod transfer;
mod value;
mod whole;

pub use function::{analyze, combiner, expected_trips, surely_runs, with_view};
pub use integer::never_wraps;
pub use spreads::Spread;
pub use steps::span;
pub use transfer::{is_defined, transfer};
pub use value::{Facts, FloatFacts, Interval, Rearranged, Step};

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
