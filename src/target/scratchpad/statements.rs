//! Quirks of loops, branches, asserts, cast pointers and the bodies of scans, which no single cover shows.

use rustc_hash::FxHashSet;

use super::reduce::is_long_boolean;
use crate::facts::{Facts, Step, trips};
use crate::ir::{Elem, Function, Op, OpKind, Value};
use crate::target::Quirk;

pub fn audit(function: &Function, facts: &[Facts], report: &mut dyn FnMut(&Op, Quirk)) {
    let ty = |value: Value| function.values.ty(value);
    let is_pointer = |&value: &Value| ty(value).elem().is_some_and(Elem::is_ptr);
    let (mut asserts, mut reduces, mut carried) = (0, 0, FxHashSet::default());
    let (mut cast, mut looped) = (FxHashSet::default(), FxHashSet::default());
    let (mut folded, polls) = (FoldedValues { facts, values: FxHashSet::default() }, polls(function));
    folded.visit(&function.op);
    function.op.walk(&mut |op| match op.kind {
        OpKind::Store if ty(op.operands[1]).is_scalar() && folded.values.contains(&op.operands[1]) => {
            report(op, Quirk::ScalarConstantStore)
        }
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

/// The values that the compiler folds to one number although the facts do not: an inexact function of constants, such
/// as `exp(0)`, what a branch on a constant gives, and what a loop of no trip or of one makes of constants.
struct FoldedValues<'a> {
    facts: &'a [Facts],
    values: FxHashSet<Value>,
}

impl FoldedValues<'_> {
    fn is_fixed(&self, value: Value) -> bool {
        self.facts[value.index()].constant.is_some() || self.values.contains(&value)
    }

    fn pass(&mut self, sources: &[Value], copies: &[Value]) {
        for (&source, &copy) in sources.iter().zip(copies) {
            if self.is_fixed(source) && !self.is_fixed(copy) {
                self.values.insert(copy);
            }
        }
    }

    fn visit(&mut self, op: &Op) {
        use OpKind::*;
        let trips = match op.kind {
            For if op.operands[0] == op.operands[1] => Some(0),
            For => trips(op, self.facts),
            _ => None,
        };
        if let (Some(1), Some(body)) = (trips, op.body(0)) {
            self.pass(&op.operands[3..], &body.args[1..]);
        }
        op.blocks().flat_map(|block| &block.ops).for_each(|inner| self.visit(inner));
        let yielded = |region| op.body(region).and_then(|body| body.ops.last()).map_or(&[][..], |end| &end.operands);
        let sources = match op.kind {
            For if trips == Some(0) => &op.operands[3..],
            For if trips == Some(1) => yielded(0),
            If => self.facts[op.operands[0].index()].constant.map_or(&[][..], |it| yielded(usize::from(it == 0))),
            Splat | Extract | Broadcast | ExpandDims | Reshape | Trans => &op.operands[..1],
            kind if kind.is_elementwise() && op.operands.iter().all(|&it| self.is_fixed(it)) => &op.operands[..],
            _ => return,
        };
        self.pass(sources, &op.results);
    }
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
