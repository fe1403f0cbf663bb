//! What is probably true of a program, and lets the backend vectorize its loads and stores once it is known.

use rustc_hash::FxHashSet;

use super::bounds::{Bounds, Tightness};
use super::polynomial::Atom;
use crate::facts::Step;
use crate::ir::{IntPredicate, Op, OpKind, Value};

/// How many ops of a mask are looked through for its comparisons.
const MASK_DEPTH: usize = 6;

/// Whether the grid may have several axes. One of them may then hold a single tile, which is never whole.
pub fn has_several_axes(bounds: &Bounds) -> bool {
    bounds.function.op.any(&|op| op.kind == OpKind::ProgramId && op.attrs.int("axis").is_some_and(|axis| axis != 0))
}

/// Whether `op` is `index < end` for an index that grows with the program id, as holds in all tiles but the last.
pub fn is_tile_mask(bounds: &Bounds, op: &Op) -> bool {
    let is_program_id = |atom: &Atom| match *atom {
        Atom::Input(input) => bounds.definitions.op(input).is_some_and(|op| op.kind == OpKind::ProgramId),
        _ => false,
    };
    let grows = |value: Value| {
        let mut terms = bounds.get(value).into_iter().flat_map(|bound| bound.magnitude.terms());
        terms.any(|(monomial, _)| monomial.iter().any(|&atom| is_program_id(bounds.atoms.get(atom))))
    };
    op.kind == OpKind::Cmpi
        && IntPredicate::of(&op.attrs) == Some(IntPredicate::Slt)
        && bounds.get(op.operands[0]).is_some_and(|index| index.tightness == Tightness::Reached)
        && grows(op.operands[0])
        && !grows(op.operands[1])
}

/// The arguments that are the innermost stride of a load or store that has no axis of stride one.
///
/// Triton makes an argument a constant when it is one, so such an access is either really strided, and too slow to
/// notice a test, or was compiled without that specialization.
pub fn innermost_strides(bounds: &Bounds, access: &Op) -> Vec<Value> {
    let steps = |value: Value| &bounds.facts[value.index()].steps;
    let is_unit = |step: &Step| step.nominal() == Some(1);
    let Some(&pointers) = access.operands.first().filter(|_| matches!(access.kind, OpKind::Load | OpKind::Store))
    else {
        return Vec::new();
    };
    // One row is coalesced as it is. A unit stride would give each thread several neighbours, and behind a mask that
    // may end anywhere those are moved one by one, in more transactions than before.
    let mask = access.operands.get(if access.kind == OpKind::Load { 1 } else { 2 });
    let is_one_row = steps(pointers).iter().filter(|&&step| step != Step::UNIFORM).count() == 1;
    if is_one_row && mask.is_some_and(|&mask| may_end_anywhere(bounds, mask, MASK_DEPTH)) {
        return Vec::new();
    }
    let innermost = steps(pointers).iter().rposition(|&step| step != Step::UNIFORM);
    let mut pending: Vec<_> =
        innermost.filter(|_| !steps(pointers).iter().any(is_unit)).map(|axis| (pointers, axis)).into_iter().collect();
    let (mut seen, mut strides) = (FxHashSet::default(), Vec::new());
    while let Some((value, axis)) = pending.pop() {
        let is_open = steps(value).get(axis) == Some(&Step::Runtime) && seen.insert(value);
        let Some(op) = bounds.definitions.op(value).filter(|_| is_open) else { continue };
        match (op.kind, &op.operands[..]) {
            (OpKind::AddPtr | OpKind::Addi | OpKind::Extsi | OpKind::Broadcast, operands) => {
                pending.extend(operands.iter().map(|&operand| (operand, axis)));
            }
            (OpKind::ExpandDims, &[source]) => {
                let is_after = op.attrs.int("axis").is_some_and(|added| added < axis as i64);
                pending.push((source, axis - usize::from(is_after)));
            }
            (OpKind::Muli, &[a, b]) => {
                let orders = [(a, b), (b, a)].into_iter().filter(|&(index, _)| is_unit(&steps(index)[axis]));
                strides.extend(orders.filter_map(|(_, stride)| unaligned_argument(bounds, stride)));
            }
            _ => {}
        }
    }
    strides
}

fn may_end_anywhere(bounds: &Bounds, mask: Value, depth: usize) -> bool {
    bounds.definitions.op(mask).filter(|_| depth > 0).is_some_and(|op| match op.kind {
        OpKind::Cmpi => op.operands.iter().any(|&side| unaligned_argument(bounds, side).is_some()),
        _ => op.operands.iter().any(|&part| may_end_anywhere(bounds, part, depth - 1)),
    })
}

/// The argument that every element of `value` is, unless a hint says that it is a multiple of something.
fn unaligned_argument(bounds: &Bounds, value: Value) -> Option<Value> {
    let argument = bounds.input(value)?;
    let place = bounds.function.params().iter().position(|&param| param == argument)?;
    (bounds.function.divisibility(place) == 1).then_some(argument)
}
