//! What is known of a value without running the kernel.
//!
//! The e-graph's analysis and the cost model share these transfer functions.

pub mod buffers;
mod float;
mod function;
mod integer;
pub mod memory;
mod specified;
mod spreads;
mod steps;
mod transfer;
mod value;
mod whole;

pub use function::{analyze, combiner, expected_trips, surely_runs, trips, with_view};
pub use integer::never_wraps;
pub use specified::mark_specified;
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

/// Calls `read` with the operand for each of `items`. Views are made very often, and nearly all fit on the stack.
#[inline]
pub fn with_operands<'a, I, T>(
    items: &[I],
    operand: impl Fn(&I) -> Operand<'a>,
    read: impl FnOnce(&[Operand<'a>]) -> T,
) -> T {
    const ON_STACK: usize = 5;
    let (mut short, long): ([Operand; ON_STACK], Vec<Operand>);
    read(match items {
        [] => &[],
        [first, rest @ ..] if items.len() <= ON_STACK => {
            short = [operand(first); ON_STACK];
            short[1..].iter_mut().zip(rest).for_each(|(slot, item)| *slot = operand(item));
            &short[..items.len()]
        }
        _ => {
            long = items.iter().map(operand).collect();
            &long
        }
    })
}
