//! Quirks that hang on how several ops are put together, such as one value standing in two places.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::facts::{Facts, FloatFacts};
use crate::ir::{FloatPredicate, Function, IntPredicate, Op, OpKind, Value};
use crate::target::Quirk;

pub fn audit(function: &Function, facts: &[Facts], report: &mut dyn FnMut(&Op, Quirk)) {
    extremes(function, facts, report);
    // The compiler looks through ops of one operand for a splat, to divide its scalar, and then forgets those ops.
    let (mut splats, mut computed) = (FxHashSet::default(), FxHashSet::default());
    function.op.walk(&mut |op| match (op.kind, &op.operands[..], &op.results[..]) {
        (_, _, &[result]) if !function.values.ty(result).is_tensor() => {}
        (OpKind::Splat, _, &[result]) => _ = splats.insert(result),
        (OpKind::Fma, &[factor, _, addend], _) if factor == addend => report(op, Quirk::FmaInPlace),
        (OpKind::Divf | OpKind::PreciseDivf | OpKind::Remf, &[dividend, _], _) if computed.contains(&dividend) => {
            report(op, Quirk::DividendOfSplat);
        }
        (kind, &[from], &[result]) if kind.is_elementwise() && (splats.contains(&from) || computed.contains(&from)) => {
            computed.insert(result);
        }
        _ => {}
    });
}

/// The compiler takes any `select(compare(a, b), a, b)` for a maximum or a minimum, if the compare has no other use.
fn extremes(function: &Function, facts: &[Facts], report: &mut dyn FnMut(&Op, Quirk)) {
    let (mut compares, mut faults) = (FxHashMap::<Value, &Op>::default(), Vec::new());
    function.op.walk(&mut |op| match op.kind {
        OpKind::Cmpi | OpKind::Cmpf => _ = compares.insert(op.results[0], op),
        OpKind::Select => {
            let compare = compares.get(&op.operands[0]).filter(|compare| compare.operands[..] == op.operands[1..]);
            faults.extend(compare.and_then(|compare| fault(compare, facts)).map(|fault| (op, fault)));
        }
        _ => {}
    });
    if faults.is_empty() {
        return;
    }
    let mut uses = vec![0u32; function.values.len()];
    function.op.walk(&mut |op| op.uses().for_each(|value| uses[value.index()] += 1));
    faults.into_iter().filter(|(op, _)| uses[op.operands[0].index()] == 1).for_each(|(op, fault)| report(op, fault));
}

fn fault(compare: &Op, facts: &[Facts]) -> Option<Quirk> {
    if compare.kind == OpKind::Cmpi {
        let is_strict = matches!(IntPredicate::of(&compare.attrs)?.word(), "slt" | "sgt" | "ult" | "ugt");
        return (!is_strict).then_some(Quirk::SelectPredicate);
    }
    match FloatPredicate::of(&compare.attrs)?.word() {
        // The select gives its second side if either is a NaN.
        "olt" | "ole" | "ogt" | "oge" => {
            let may_be_nan = !facts[compare.operands[0].index()].float.contains(FloatFacts::NEVER_NAN);
            may_be_nan.then_some(Quirk::SelectAsExtreme)
        }
        _ => Some(Quirk::SelectPredicate),
    }
}
