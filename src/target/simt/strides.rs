//! Which run-time strides are far from one.
//!
//! A stride that is an argument is often one in the end. A stride that the kernel computes, such as `height * width`,
//! spans the inner axes of a tensor, so each lane then touches a cache line of its own.

use crate::facts::Facts;
use crate::ir::{Function, OpKind};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Origin {
    /// An argument or a constant, perhaps converted or spread over a tile.
    Given,
    Computed,
    /// It has a term that is an index times a computed size.
    Scaled,
}

/// By value, whether it has a term that is an index times a computed size.
pub fn scaled_by_sizes(function: &Function, facts: &[Facts]) -> Vec<bool> {
    use OpKind::*;
    let mut origins = vec![Origin::Given; function.values.len()];
    function.op.walk(&mut |op| {
        let &[result] = &op.results[..] else { return };
        let inherited = op.operands.iter().map(|operand| origins[operand.index()]).max().unwrap_or(Origin::Given);
        let is_size = |place: usize| {
            let operand = op.operands[place].index();
            origins[operand] == Origin::Computed && facts[operand].is_uniform() && facts[operand].constant.is_none()
        };
        origins[result.index()] = match op.kind {
            Constant | Splat | Broadcast | ExpandDims | Reshape | Trans | Extsi | Extui | Trunci => inherited,
            Muli if !facts[result.index()].is_uniform() && (is_size(0) || is_size(1)) => Origin::Scaled,
            Addi | Subi | Muli | AddPtr => inherited.max(Origin::Computed),
            _ => Origin::Computed,
        };
    });
    origins.into_iter().map(|origin| origin == Origin::Scaled).collect()
}
