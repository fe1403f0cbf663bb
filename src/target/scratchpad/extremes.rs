//! The compiler takes any `select(compare(a, b), a, b)` for a maximum or a minimum, if the compare has no other use.

use rustc_hash::FxHashMap;

use crate::facts::{Facts, FloatFacts};
use crate::ir::{FloatPredicate, Function, IntPredicate, Op, OpKind, Value};
use crate::target::Quirk;

pub fn audit(function: &Function, facts: &[Facts], report: &mut dyn FnMut(&Op, Quirk)) {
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
