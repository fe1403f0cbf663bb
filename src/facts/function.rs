//! Facts of every value of a function in plain IR.

use super::{Facts, Interval, OpView, Operand, transfer, with_operands};
use crate::ir::{Definitions, Effect, Elem, Function, MAY_BE_POISON, Op, OpKind, Type, Value};

/// How many ops are followed to see that a loop only shifts a tensor as a whole.
const SHIFT_DEPTH: usize = 6;

/// The facts of each value, by [`Value::index`].
pub fn analyze(function: &Function) -> Vec<Facts> {
    let definitions = function.definitions();
    let mut facts: Vec<Facts> = function.values.types().map(Facts::unknown).collect();
    let is_pointer = |parameter: &&Value| function.values.ty(**parameter).elem().is_some_and(Elem::is_ptr);
    function.params().iter().filter(is_pointer).for_each(|it| facts[it.index()].offset = Some(Interval::point(0)));
    for (place, parameter) in function.params().iter().enumerate() {
        facts[parameter.index()].may_be_poison = function.param_has(place, MAY_BE_POISON);
    }
    function.op.walk(&mut |op| match (op.kind, &op.results[..]) {
        (OpKind::For, _) => enter_loop(op, function, &definitions, &mut facts),
        (_, &[result]) => facts[result.index()] = with_view(op, function, &facts, transfer),
        _ => {}
    });
    if facts.iter().any(|facts| facts.may_be_poison) {
        spread_poison(function, &mut facts);
    }
    facts
}

/// In a function that can make poison, whatever comes out of a region, a block argument or a local buffer may be poison
/// too. Global memory holds only bits, so a load from there gives none.
fn spread_poison(function: &Function, facts: &mut [Facts]) {
    function.op.walk(&mut |op| {
        let is_global =
            |value: &Value| function.values.ty(*value).elem()?.address_space().map(|space| space == Elem::GLOBAL_SPACE);
        let is_followed = op.effect() == Effect::Pure && op.regions.is_empty()
            || op.kind == OpKind::Load && is_global(&op.operands[0]) == Some(true);
        if !is_followed || op.operands.iter().any(|operand| facts[operand.index()].may_be_poison) {
            op.results.iter().for_each(|result| facts[result.index()].may_be_poison = true);
        }
        // Neither a kernel's parameters nor a loop's counter can be poison.
        let arguments = op.blocks().skip(op.kind.is_function().into()).flat_map(|block| &block.args);
        arguments
            .skip((op.kind == OpKind::For).into())
            .for_each(|argument| facts[argument.index()].may_be_poison = true);
    });
}

/// Calls `read` with the view of `op`.
pub fn with_view<T>(op: &Op, function: &Function, facts: &[Facts], read: impl FnOnce(&OpView) -> T) -> T {
    let operand = |value: &Value| Operand { ty: function.values.ty(*value), facts: &facts[value.index()] };
    let subject = if op.kind == OpKind::Store { op.operands.get(1) } else { op.results.first() };
    let ty = subject.map_or(&Type::Unstated, |&value| function.values.ty(value));
    // An opaque type shows no axes, so nothing can be said of how an op moves elements between it and a known one.
    let types = || op.operands.iter().map(|&operand| function.values.ty(operand)).chain([ty]);
    let is_obscure =
        rearranges(op.kind) && types().any(|ty| matches!(ty, Type::Opaque(_))) && types().any(Type::is_tensor);
    let kind = if is_obscure { OpKind::Unknown } else { op.kind };
    with_operands(&op.operands, operand, |operands| {
        read(&OpView { kind, attrs: &op.attrs, ty, operands, combiner: combiner(op) })
    })
}

fn rearranges(kind: OpKind) -> bool {
    use OpKind::*;
    matches!(kind, Broadcast | ExpandDims | Reshape | Trans | Join | Split | Cat | Gather | Reduce | Scan)
        || matches!(kind, ExtractSlice | InsertSlice | DsaExtractSlice | DsaInsertSlice | ExtractTile | InsertTile)
}

/// See [`OpView::combiner`].
pub fn combiner(op: &Op) -> Option<OpKind> {
    let body = op.body(0).filter(|_| matches!(op.kind, OpKind::Reduce | OpKind::Scan))?;
    let (&[a, b], [combine, end]) = (&body.args[..], &body.ops[..]) else { return None };
    let of_arguments =
        combine.operands[..] == [a, b] || combine.kind.is_commutative() && combine.operands[..] == [b, a];
    (of_arguments && combine.kind.is_elementwise() && combine.results[..] == end.operands[..]).then_some(combine.kind)
}

/// The lower bound, upper bound and step of an `scf.for` that counts upwards in signed numbers.
fn bounds(op: &Op, facts: &[Facts]) -> Option<[Interval; 3]> {
    let bounds = op.operands.first_chunk().filter(|_| op.kind == OpKind::For && !op.attrs.flag("unsignedCmp"))?;
    Some(bounds.map(|value| facts[value.index()].range))
}

/// The trip count of an `scf.for` with constant bounds.
pub fn trips(op: &Op, facts: &[Facts]) -> Option<u64> {
    let [lower, upper, step] = bounds(op, facts).filter(|bounds| bounds.iter().all(|range| range.lo == range.hi))?;
    let distance = if upper.lo > lower.lo { upper.lo.abs_diff(lower.lo) } else { 0 };
    (step.lo > 0).then(|| distance.div_ceil(step.lo.unsigned_abs()))
}

/// The trips that prices reckon with. `default` is for a loop of which nothing is known.
pub fn expected_trips(op: &Op, facts: &[Facts], default: f64) -> f64 {
    // A default of one asks for the shortest run, whatever a rule expects.
    let hinted =
        || op.attrs.int(crate::ir::TRIPS).filter(|_| default > 1.0).and_then(|trips| u64::try_from(trips).ok());
    trips(op, facts).or_else(hinted).map_or(default, |trips| trips as f64)
}

/// Whether `op` is an `scf.for` that makes at least one trip.
pub fn surely_runs(op: &Op, facts: &[Facts]) -> bool {
    bounds(op, facts).is_some_and(|[lower, upper, _]| lower.hi < upper.lo)
}

fn enter_loop(op: &Op, function: &Function, definitions: &Definitions, facts: &mut [Facts]) {
    let Some(body) = op.body(0) else { return };
    let counter = body.args[0];
    if let Some(([lower, upper, _], elem)) = bounds(op, facts)
        .filter(|[lower, upper, step]| lower.lo < upper.hi && step.lo > 0)
        .zip(function.values.ty(counter).elem())
    {
        let zeros = |operand: usize| facts[op.operands[operand].index()].trailing_zeros;
        facts[counter.index()] =
            Facts::of_range(Interval { lo: lower.lo, hi: upper.hi - 1 }, zeros(0).min(zeros(2)), elem);
    }
    let yielded = body.ops.last().map_or(&[][..], |end| &end.operands);
    for (((&arg, &next), initial), result) in body.args[1..].iter().zip(yielded).zip(&op.operands[3..]).zip(&op.results)
    {
        if is_shift_of(next, arg, definitions, facts, SHIFT_DEPTH) {
            let steps = facts[initial.index()].steps.clone();
            facts[result.index()].steps.clone_from(&steps);
            facts[arg.index()].steps = steps;
        }
    }
}

/// Whether `value` is `base` with the same amount added to every element.
fn is_shift_of(value: Value, base: Value, definitions: &Definitions, facts: &[Facts], depth: usize) -> bool {
    let shifts = |shifted: Value, amount: Value| {
        is_uniform(amount, definitions, facts, depth) && is_shift_of(shifted, base, definitions, facts, depth - 1)
    };
    value == base
        || definitions.op(value).filter(|_| depth > 0).is_some_and(|op| match (op.kind, &op.operands[..]) {
            (OpKind::AddPtr | OpKind::Subi, &[a, b]) => shifts(a, b),
            (OpKind::Addi, &[a, b]) => shifts(a, b) || shifts(b, a),
            _ => false,
        })
}

/// Works on values in the loop's body too, whose facts are still to come.
fn is_uniform(value: Value, definitions: &Definitions, facts: &[Facts], depth: usize) -> bool {
    facts[value.index()].is_uniform()
        || definitions.op(value).is_some_and(|op| match op.kind {
            OpKind::Splat => true,
            OpKind::Constant => op.attrs.splat_value().is_some(),
            OpKind::Addi | OpKind::Subi | OpKind::Muli | OpKind::Extsi if depth > 0 => {
                op.operands.iter().all(|&operand| is_uniform(operand, definitions, facts, depth - 1))
            }
            _ => false,
        })
}
