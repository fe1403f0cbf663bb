//! The tensors that the compiler refuses or misreads unless they are copied first.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Scratchpad;
use super::aliasing::{in_place_of, strided_operands, unaligned_operands};
use super::shape::is_expressible;
use crate::ir::{Block, Elem, Function, Op, OpKind, Type, Value};
use crate::target::Quirk;

/// Each is given as its op, its place and what would go wrong. Those of a branch or a loop are what it yields.
pub fn operands<'a>(machine: &Scratchpad, function: &'a Function) -> Vec<(&'a Op, usize, Quirk)> {
    let with = |quirk| move |(op, place)| (op, place, quirk);
    let unaligned = unaligned_operands(machine, function).into_iter().map(with(Quirk::UnalignedOperand));
    let strided = strided_operands(machine, function).into_iter().map(with(Quirk::SliceStrides));
    let mut misplaced: Vec<_> = unaligned.chain(strided).collect();
    // The compiler joins a chain of reshapes into one. This holds the source of each chain.
    let mut sources = FxHashMap::default();
    // The compiler asks for the op that defines some operands, and loop arguments have none. Only floats are looked
    // at, since integers may be carried as an address, which a copy would spoil.
    let mut arguments = FxHashSet::default();
    function.op.walk(&mut |op| match op.kind {
        OpKind::If | OpKind::For | OpKind::While => {
            let is_floats = |ty: &Type| ty.is_tensor() && ty.elem().is_some_and(Elem::is_float);
            arguments
                .extend(op.blocks().flat_map(|block| &block.args).filter(|&&arg| is_floats(function.values.ty(arg))));
            let places =
                (0..op.results.len()).filter(|&place| is_yielded_badly(machine, op, place, function, &arguments));
            let quirk = match op.kind {
                OpKind::If => Quirk::ChoosingBranch,
                OpKind::For => Quirk::SwappedArguments,
                _ => Quirk::WhileBuffer,
            };
            misplaced.extend(places.map(|place| (op, place, quirk)));
        }
        OpKind::Divf if arguments.contains(&op.operands[0]) => misplaced.push((op, 0, Quirk::CarriedDividend)),
        OpKind::Reshape => {
            let shape = |value: Value| function.values.ty(value).shape();
            let (operand, result) = (op.operands[0], op.results[0]);
            let source = sources.get(&operand).copied();
            let joins = source.filter(|&source| is_expressible(shape(source), shape(result)));
            misplaced.extend((joins != source).then_some((op, 0, Quirk::RegroupingReshape)));
            sources.insert(result, joins.unwrap_or(operand));
        }
        _ => {}
    });
    misplaced.retain(|&(.., quirk)| machine.quirks.has(quirk));
    misplaced
}

fn is_yielded_badly(
    machine: &Scratchpad,
    op: &Op,
    place: usize,
    function: &Function,
    arguments: &FxHashSet<Value>,
) -> bool {
    let ty = function.values.ty(op.results[place]);
    let yielded = |block: &Block| block.ops.last()?.operands.get(place).copied();
    let Some(body) = op.body(usize::from(op.kind == OpKind::While)) else { return false };
    let Some(value) = yielded(body).filter(|&value| ty.is_tensor() && function.values.ty(value) == ty) else {
        return false;
    };
    match op.kind {
        _ if ty.elem().is_some_and(Elem::is_ptr) => false,
        OpKind::If => {
            let computes = |block: &Block| {
                yielded(block).and_then(|value| source(block, value)).is_some_and(|op| op.kind != OpKind::Constant)
            };
            op.body(1).and_then(yielded) != Some(value) && !op.blocks().any(computes)
        }
        OpKind::For => value != body.args[place + 1] && arguments.contains(&value),
        _ => {
            let earlier = |&value: &Value| in_place_of(machine, source(body, value)?, function);
            !std::iter::successors(Some(value), earlier).any(|value| value == body.args[place])
        }
    }
}

/// The op of this block that defines `value`.
fn source(block: &Block, value: Value) -> Option<&Op> {
    block.ops.iter().rfind(|op| op.results.contains(&value))
}
