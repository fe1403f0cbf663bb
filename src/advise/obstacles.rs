//! What keeps an access from being one dense transfer: ops in its address, its strides, and the form of its mask.

use std::mem::discriminant;

use super::kernel::{Kernel, is_access, mask_of};
use crate::facts::Step;
use crate::ir::{IntPredicate, Op, OpKind, Value};

/// Each takes a search of its own.
const MOST_CULPRITS: usize = 64;

#[derive(Clone, Copy)]
pub enum Obstacle<'a> {
    /// The address has indices that this op loads.
    Loaded(&'a Op),
    /// It has this remainder, and perhaps the quotient too, which together split a flat index.
    Remainder(&'a Op),
    /// It has this quotient, and no remainder.
    Quotient(&'a Op),
    /// It has this select, minimum, maximum or absolute value.
    Clamped(&'a Op),
    /// It has this op, whose result has no step from lane to lane.
    Computed(&'a Op),
    /// It is a parameter, or a value that a loop or a branch changes lane by lane.
    Opaque(Value),
    /// The mask has this op, which is no upper bound on one axis.
    Mask(&'a Op),
    /// The address has a base and strides, but is spelled with this op.
    Spelling(&'a Op),
    /// The last axis steps by this, which is not one, and the product that gives it that step, with the factor's place.
    Stride(Step, Option<(&'a Op, usize)>),
    /// The last axis does not step by one, but this earlier one does.
    Transposed(usize),
    /// The mask may end before the last axis does.
    CutRows,
    /// The lanes that the mask of this load leaves out are filled one at a time.
    Filled(&'a Op),
}

fn is_irregular(kernel: &Kernel, value: Value) -> bool {
    kernel.facts(value).steps.contains(&Step::Irregular)
}

/// Whether the result of `op` has a step along each axis if its operands have.
fn keeps_steps(kernel: &Kernel, op: &Op) -> bool {
    use OpKind::*;
    match op.kind {
        Addi | Subi | AddPtr | Broadcast | ExpandDims | Trans | ConvertLayout => true,
        Extsi | Extui | Trunci | Bitcast | IndexCast | For | If | While => true,
        Muli => op.operands.iter().any(|&factor| kernel.facts(factor).is_uniform()),
        Shli => kernel.facts(op.operands[1]).is_uniform(),
        _ => false,
    }
}

/// The load of a tensor that `value` is computed from.
pub fn loaded_behind<'a>(kernel: &Kernel<'a>, value: Value) -> Option<&'a Op> {
    let varies = |value: Value| !kernel.facts(value).is_uniform();
    let mut tensors = kernel.behind(value, varies).into_iter().filter(|&value| varies(value));
    tensors.find_map(|value| kernel.definitions.op(value).filter(|op| is_access(op)))
}

/// The ops at which an address loses its steps, one of each kind.
pub fn in_address<'a>(kernel: &Kernel<'a>, access: &Op) -> Vec<Obstacle<'a>> {
    use OpKind::*;
    let passes_on = |value: Value| {
        is_irregular(kernel, value) && kernel.definitions.op(value).is_none_or(|op| keeps_steps(kernel, op))
    };
    let is_culprit = |&value: &Value| {
        let has_irregular_source = || kernel.sources(value).into_iter().any(|source| is_irregular(kernel, source));
        is_irregular(kernel, value) && !(passes_on(value) && has_irregular_source())
    };
    let mut found = Vec::new();
    for value in kernel.behind(access.operands[0], passes_on).into_iter().filter(is_culprit).take(MOST_CULPRITS) {
        let obstacle = match (loaded_behind(kernel, value), kernel.definitions.op(value)) {
            (Some(load), _) => Obstacle::Loaded(load),
            (None, None) => Obstacle::Opaque(value),
            (None, Some(op)) => match op.kind {
                Remsi | Remui => Obstacle::Remainder(op),
                Divsi | Divui | Floordivsi | Shrsi | Shrui => Obstacle::Quotient(op),
                Select | Minsi | Minui | Maxsi | Maxui | Absi => {
                    division_behind(kernel, value).unwrap_or(Obstacle::Clamped(op))
                }
                For | If | While => Obstacle::Opaque(value),
                _ => Obstacle::Computed(op),
            },
        };
        if found.iter().all(|known| discriminant(known) != discriminant(&obstacle)) {
            found.push(obstacle);
        }
    }
    // A quotient beside a remainder is the other half of one split.
    if found.iter().any(|it| matches!(it, Obstacle::Remainder(_))) {
        found.retain(|it| !matches!(it, Obstacle::Quotient(_)));
    }
    found
}

/// A select that corrects the sign of a remainder, or clamps a coordinate, is not the first thing to mend.
fn division_behind<'a>(kernel: &Kernel<'a>, value: Value) -> Option<Obstacle<'a>> {
    let irregular = |value: Value| is_irregular(kernel, value);
    let behind = kernel.behind(value, irregular).into_iter().filter(|&value| irregular(value));
    let mut ops = behind.filter_map(|value| kernel.definitions.op(value));
    ops.find(|op| matches!(op.kind, OpKind::Remsi | OpKind::Remui)).map(Obstacle::Remainder)
}

/// The first part of a mask that does more than end the tile early along one axis.
pub fn in_mask<'a>(kernel: &Kernel<'a>, access: &Op) -> Option<Obstacle<'a>> {
    use IntPredicate::{Sge, Sgt, Sle, Slt, Ult};
    let is_uniform = |value: Value| kernel.facts(value).is_uniform();
    let joins = |op: &Op| matches!(op.kind, OpKind::Andi | OpKind::Broadcast | OpKind::ExpandDims);
    let is_bound = |op: &Op| {
        let (index, bound) = match (op.kind, IntPredicate::of(&op.attrs), &op.operands[..]) {
            (OpKind::Cmpi, Some(Slt | Sle | Ult), &[index, bound]) => (index, bound),
            (OpKind::Cmpi, Some(Sgt | Sge), &[bound, index]) => (index, bound),
            _ => return false,
        };
        let moving: Vec<_> = kernel.facts(index).steps.iter().filter(|&&step| step != Step::UNIFORM).collect();
        // An index with no steps is an obstacle in the address already, and mending it there mends its bound too.
        is_uniform(bound)
            && (matches!(moving[..], [step] if step.nominal() == Some(1))
                || is_irregular(kernel, index) && is_irregular(kernel, access.operands[0]))
    };
    let parts = kernel.behind(mask_of(access)?, |value| kernel.definitions.op(value).is_some_and(joins));
    let mut ops = parts.into_iter().filter(|&part| !is_uniform(part)).filter_map(|part| kernel.definitions.op(part));
    ops.find(|op| !joins(op) && !is_bound(op)).map(Obstacle::Mask)
}

/// An op that a compiler's pointer analysis is unlikely to read, in an address that has a base and strides.
pub fn in_spelling<'a>(kernel: &Kernel<'a>, access: &Op) -> Option<Obstacle<'a>> {
    use OpKind::*;
    let is_tensor = |value: Value| kernel.ty(value).lanes() > 1;
    let tensors = kernel.behind(access.operands[0], is_tensor).into_iter().filter(|&value| is_tensor(value));
    let is_plain = |op: &&Op| {
        matches!(op.kind, Addi | Muli | AddPtr | Broadcast | ExpandDims | Splat | MakeRange | Constant | Extsi | For)
    };
    tensors.filter_map(|value| kernel.definitions.op(value)).find(|op| !is_plain(op)).map(Obstacle::Spelling)
}

/// What is wrong with the step of the last axis that has more than one element.
pub fn in_strides<'a>(kernel: &Kernel<'a>, access: &Op) -> Option<Obstacle<'a>> {
    let pointers = access.operands[0];
    let steps = &kernel.facts(pointers).steps;
    let last = kernel.ty(pointers).shape().iter().rposition(|&size| size > 1)?;
    if steps[last] == Step::Irregular || steps[last].nominal() == Some(1) {
        return None;
    }
    if let Some(dense) = steps.iter().position(|step| step.nominal() == Some(1)) {
        return Some(Obstacle::Transposed(dense));
    }
    // Below an `expand_dims`, a tensor that moves along its own last axis is the one that makes this axis move.
    let moves = |value: Value| {
        let steps = &kernel.facts(value).steps;
        steps.get(last).or(steps.last()).is_some_and(|&step| step != Step::UNIFORM)
    };
    let factor = |value: Value| {
        let product = kernel.definitions.op(value).filter(|op| op.kind == OpKind::Muli && moves(value))?;
        Some((product, product.operands.iter().position(|&factor| kernel.facts(factor).is_uniform())?))
    };
    Some(Obstacle::Stride(steps[last], kernel.behind(pointers, moves).into_iter().find_map(factor)))
}

/// Whether the mask of a tile with several rows varies along them.
pub fn cut_rows<'a>(kernel: &Kernel<'a>, access: &Op) -> Option<Obstacle<'a>> {
    let mask = mask_of(access)?;
    let first = kernel.ty(mask).shape().iter().position(|&size| size > 1)?;
    kernel.facts(mask).steps[first + 1..].iter().any(|&step| step != Step::UNIFORM).then_some(Obstacle::CutRows)
}
