//! Quirks of loops, branches, asserts, cast pointers and the bodies of scans, which no single cover shows.

use rustc_hash::FxHashSet;

use super::reduce::is_long_boolean;
use crate::facts::{Facts, Step};
use crate::ir::{Elem, Function, Op, OpKind, Value};
use crate::target::Quirk;

pub fn audit(function: &Function, facts: &[Facts], report: &mut dyn FnMut(&Op, Quirk)) {
    let ty = |value: Value| function.values.ty(value);
    let is_pointer = |&value: &Value| ty(value).elem().is_some_and(Elem::is_ptr);
    let (mut asserts, mut reduces, mut carried) = (0, 0, FxHashSet::default());
    let (mut cast, mut looped) = (FxHashSet::default(), FxHashSet::default());
    function.op.walk(&mut |op| match op.kind {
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

fn uses_outer_value(op: &Op) -> bool {
    op.blocks().any(|body| {
        let own: FxHashSet<_> = body.args.iter().chain(body.ops.iter().flat_map(|op| &op.results)).collect();
        body.ops.iter().flat_map(|op| &op.operands).any(|operand| !own.contains(operand))
    })
}
