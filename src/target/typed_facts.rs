//! Facts from types alone, until `facts` analyzes whole functions.

use crate::facts::{Facts, OpView, Operand};
use crate::ir::{Function, Op, OpKind, Type, Value};

pub fn analyze(function: &Function) -> Vec<Facts> {
    let mut facts = vec![Facts::unknown(&Type::Unstated); function.values.len()];
    function
        .op
        .walk(&mut |op| op.uses().for_each(|used| facts[used.index()] = Facts::unknown(function.values.ty(used))));
    facts
}

pub fn with_view<T>(op: &Op, function: &Function, facts: &[Facts], read: impl FnOnce(&OpView) -> T) -> T {
    let operand = |value: &Value| Operand { ty: function.values.ty(*value), facts: &facts[value.index()] };
    let operands: Vec<_> = op.operands.iter().map(operand).collect();
    let subject = if op.kind == OpKind::Store { op.operands.get(1) } else { op.results.first() };
    let ty = subject.map_or(&Type::Unstated, |&value| function.values.ty(value));
    read(&OpView { kind: op.kind, attrs: &op.attrs, ty, operands: &operands, combiner: None })
}

pub fn trips(_: &Op, _: &[Facts]) -> Option<u64> {
    None
}
