//! Quirks of loops, branches, asserts, cast pointers and the bodies of scans, which no single cover shows.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::reduce::is_long_boolean;
use crate::facts::{Facts, Step};
use crate::ir::{Elem, Function, Op, OpKind, Value};
use crate::target::Quirk;

pub fn audit(function: &Function, facts: &[Facts], report: &mut dyn FnMut(&Op, Quirk)) {
    let ty = |value: Value| function.values.ty(value);
    let is_pointer = |&value: &Value| ty(value).elem().is_some_and(Elem::is_ptr);
    let (mut asserts, mut reduces, mut carried) = (0, 0, FxHashSet::default());
    let (mut cast, mut looped) = (FxHashSet::default(), FxHashSet::default());
    let (folded, polls) = (folded_scalars(function, facts), polls(function));
    function.op.walk(&mut |op| match op.kind {
        OpKind::Store if folded.contains(&op.operands[1]) => report(op, Quirk::ScalarConstantStore),
        OpKind::Bitcast if is_pointer(&op.results[0]) && ty(op.results[0]).is_tensor() => {
            _ = cast.insert(op.results[0])
        }
        OpKind::AddPtr if cast.contains(&op.operands[0]) => report(op, Quirk::GatheredPointerCast),
        OpKind::Load | OpKind::Store | OpKind::AtomicRmw if looped.contains(&op.operands[0]) => {
            report(op, Quirk::LoopResultPointer)
        }
        OpKind::Assert if ty(op.operands[0]).is_tensor() => {
            asserts += 1;
            if asserts > 1 {
                report(op, Quirk::SecondAssert);
            }
        }
        OpKind::Reduce if is_long_boolean(ty(op.operands[0])) => {
            reduces += 1;
            if reduces > 1 {
                report(op, Quirk::SecondBooleanReduce);
            }
        }
        OpKind::AtomicCas if polls.contains(&op.results[0]) => report(op, Quirk::SpinWait),
        OpKind::Scan if uses_outer_value(op) => report(op, Quirk::ScanCapture),
        OpKind::If if op.results.iter().any(is_pointer) => report(op, Quirk::BranchPointer),
        OpKind::For => {
            let Some(body) = op.body(0) else { return };
            looped.extend(op.results.iter().copied().filter(|&result| ty(result).is_tensor()));
            for (initial, argument) in op.operands[3..].iter().zip(&body.args[1..]) {
                if is_pointer(initial) && ty(*initial).is_scalar() && function.params().contains(initial) {
                    report(op, Quirk::CarriedParameter);
                }
                let is_integers = ty(*argument).elem().is_some_and(|elem| !elem.is_float());
                if is_integers && facts[argument.index()].steps.contains(&Step::Irregular) {
                    if carried.contains(initial) {
                        report(op, Quirk::NestedIntegers);
                    }
                    carried.insert(*argument);
                }
            }
        }
        OpKind::Unknown if op.name().contains("descriptor") => report(op, Quirk::TensorDescriptor),
        _ => {}
    });
}

/// The scalars that the compiler folds to constants although the facts do not: an inexact function of constants, such
/// as `exp(0)`, and what a branch on a constant gives.
fn folded_scalars(function: &Function, facts: &[Facts]) -> FxHashSet<Value> {
    let mut folded = FxHashSet::default();
    function.op.walk(&mut |op| {
        let is_fixed = |value: &Value| facts[value.index()].constant.is_some() || folded.contains(value);
        let taken = |condition: u64| op.body(usize::from(condition == 0))?.ops.last();
        let fixed: SmallVec<[Value; 2]> = match op.kind {
            OpKind::If => {
                let yielded =
                    facts[op.operands[0].index()].constant.and_then(taken).into_iter().flat_map(|end| &end.operands);
                op.results.iter().zip(yielded).filter(|(_, value)| is_fixed(value)).map(|(&result, _)| result).collect()
            }
            kind if kind.is_elementwise() && op.operands.iter().all(is_fixed) => op.results[..].into(),
            _ => return,
        };
        let is_news = |value: &Value| function.values.ty(*value).is_scalar() && facts[value.index()].constant.is_none();
        folded.extend(fixed.into_iter().filter(is_news));
    });
    folded
}

/// The results of each compare-and-swap that an `scf.while` repeats although it changes nothing. One that takes a lock
/// does change it, and finds it free when programs run in turn.
fn polls(function: &Function) -> FxHashSet<Value> {
    let mut polls = FxHashSet::default();
    function.op.walk(&mut |op| {
        let own = op.blocks().filter(|_| op.kind == OpKind::While).flat_map(|block| &block.ops);
        let is_poll = |op: &&Op| op.kind == OpKind::AtomicCas && op.operands[1] == op.operands[2];
        polls.extend(own.filter(is_poll).map(|op| op.results[0]));
    });
    polls
}

fn uses_outer_value(op: &Op) -> bool {
    op.blocks().any(|body| {
        let own: FxHashSet<_> = body.args.iter().chain(body.ops.iter().flat_map(|op| &op.results)).collect();
        body.ops.iter().flat_map(|op| &op.operands).any(|operand| !own.contains(operand))
    })
}
