//! Takes a stretch of one block out as a function of its own, and puts another in its place.
//!
//! That is how a guard comes to stand round a loop, an access or the rest of a loop's body: the stretch is optimized like
//! any function. Rules must see how its addresses and masks are made, so the index math that it uses goes with it.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::facts::{Facts, Interval};
use crate::ir::{
    Attr, Attrs, Block, Builder, Definitions, Effect, Elem, Function, INTERNAL, IntPredicate, MAY_BE_POISON,
    MAY_BE_UNSPECIFIED, Op, OpKind, Value, Values,
};

/// How many ops of index math are taken along. Beyond them, values become parameters.
const MOST_TAKEN: usize = 400;

/// What is known of the function that stretches are taken from.
pub struct Host<'a> {
    pub function: &'a Function,
    definitions: Definitions<'a>,
    facts: Vec<Facts>,
    use_counts: Vec<u32>,
}

pub struct Outlined {
    pub function: Function,
    /// The host's values that are its arguments, and those that are its results.
    arguments: Vec<Value>,
    results: Vec<Value>,
    /// The index math of the stretch that later ops use. They keep it, so that they too can be seen through.
    kept: Vec<Op>,
}

impl<'a> Host<'a> {
    pub fn new(function: &'a Function) -> Self {
        let (definitions, mut facts) = (function.definitions(), crate::facts::analyze(function));
        crate::facts::mark_specified(function, &mut facts);
        Self { function, definitions, facts, use_counts: function.use_counts() }
    }

    fn is_index_math(&self, op: &Op) -> bool {
        use OpKind::*;
        let is_index = |value: &Value| self.function.values.ty(*value).elem().is_some_and(|elem| !elem.is_float());
        let is_simple = op.kind.is_elementwise() && !matches!(op.kind, ExternElementwise | Declared)
            || matches!(
                op.kind,
                MakeRange | ProgramId | NumPrograms | Broadcast | ExpandDims | Reshape | Trans | ConvertLayout
            );
        matches!(op.kind, Constant | Splat)
            || is_simple && op.effect() == Effect::Pure && op.operands.iter().chain(&op.results).all(is_index)
    }

    /// `None` if the stretch gives a buffer, which must not pass through a branch.
    pub fn outline(&self, stretch: &[Op]) -> Option<Outlined> {
        let (mut inside, mut uses) = (FxHashSet::default(), FxHashMap::<Value, u32>::default());
        let mut needed = Vec::new();
        for op in stretch {
            op.walk(&mut |op| {
                op.uses().for_each(|used| *uses.entry(used).or_default() += 1);
                needed.extend(op.uses().filter(|used| !inside.contains(used)));
                inside.extend(op.results.iter().chain(op.blocks().flat_map(|block| &block.args)).copied());
            });
        }
        let (taken, arguments) = self.index_math(needed);

        let is_used_later = |value: &Value| self.use_counts[value.index()] > uses.get(value).copied().unwrap_or(0);
        let (mut wanted, mut results, mut kept) = (FxHashSet::default(), Vec::new(), Vec::new());
        for op in stretch.iter().rev() {
            let later: Vec<Value> =
                op.results.iter().copied().filter(|result| is_used_later(result) || wanted.contains(result)).collect();
            if !later.is_empty() && self.is_index_math(op) {
                wanted.extend(op.uses());
                kept.push(op.clone());
            } else {
                results.extend(later);
            }
        }
        kept.reverse();
        let mut values = self.function.values.clone();
        results.iter().all(|&result| values.ty(result).is_scalar() || values.ty(result).is_tensor()).then_some(())?;

        let mut builder = Builder::new(&mut values);
        builder.locate_at(stretch.first()?);
        arguments.iter().for_each(|&argument| self.state_facts(argument, &mut builder));
        builder.ops.extend(taken.into_iter().chain(stretch).cloned());
        let ending = if self.function.op.kind == OpKind::Func { OpKind::Return } else { OpKind::FuncReturn };
        builder.push(Op::new(ending, &results, &[], Attrs::default()));
        let (loc, position, body) =
            (builder.loc, builder.position, Block { args: arguments.clone(), ops: builder.ops });
        let header = Op::new(self.function.op.kind, &[], &[], self.signature(&arguments, &results));
        let op = Op { regions: vec![body.into()], loc, position, ..header };
        let function = Function::new(op, &values, self.function.module_attrs.clone());
        Some(Outlined { function, arguments, results, kept })
    }

    /// The ops that compute these values from the host's other values, operands first, and those other values.
    fn index_math(&self, needed: Vec<Value>) -> (Vec<&'a Op>, Vec<Value>) {
        let (mut taken, mut arguments, mut seen) = (Vec::new(), Vec::new(), FxHashSet::default());
        let mut waiting: Vec<(Value, Option<&Op>)> = needed.into_iter().rev().map(|value| (value, None)).collect();
        while let Some((value, finished)) = waiting.pop() {
            if finished.is_some() {
                taken.extend(finished);
            } else if seen.insert(value) {
                match self.definitions.op(value).filter(|op| seen.len() < MOST_TAKEN && self.is_index_math(op)) {
                    Some(op) => {
                        waiting.extend([(value, Some(op))].into_iter().chain(op.uses().map(|used| (used, None))))
                    }
                    None => arguments.push(value),
                }
            }
        }
        (taken, arguments)
    }

    /// Passes on what the host knows of a scalar, such as the range and the step of a loop's counter.
    fn state_facts(&self, argument: Value, builder: &mut Builder) {
        let (ty, facts) = (self.function.values.ty(argument), &self.facts[argument.index()]);
        let Some(elem @ (Elem::I32 | Elem::I64)) = ty.elem().filter(|_| ty.is_scalar()) else { return };
        let all = Interval::of_type(elem);
        let mut state = |predicate, mask: Option<i64>, number: i64| {
            let mask = mask.map(|mask| builder.int(mask, ty.clone()));
            let value = mask.map_or(argument, |mask| builder.binary(OpKind::Andi, argument, mask));
            let number = builder.int(number, ty.clone());
            let condition = builder.compare(predicate, value, number);
            builder.push(Op::new(OpKind::Assume, &[condition], &[], Attrs::default().with(INTERNAL, Attr::Unit)));
        };
        if facts.range.lo > all.lo {
            state(IntPredicate::Sge, None, facts.range.lo);
        }
        if facts.range.hi < all.hi {
            state(IntPredicate::Sle, None, facts.range.hi);
        }
        if facts.trailing_zeros > 0 {
            state(IntPredicate::Eq, Some((1 << facts.trailing_zeros.min(30)) - 1), 0);
        }
    }

    fn signature(&self, arguments: &[Value], results: &[Value]) -> Attrs {
        let types = |values: &[Value]| values.iter().map(|&value| self.function.values.ty(value).clone()).collect();
        let hints = arguments.iter().map(|argument| {
            let place = self.function.params().iter().position(|param| param == argument);
            let hint = place.map(|place| self.function.divisibility(place)).filter(|&hint| hint > 1);
            let mut attrs = Attrs::default();
            if let Some(hint) = hint {
                attrs = attrs.with("tt.divisibility", Attr::int(hint, Elem::I32));
            }
            if !self.facts[argument.index()].is_definite() {
                attrs = attrs.with(MAY_BE_UNSPECIFIED, Attr::Unit);
            }
            if self.facts[argument.index()].may_be_poison {
                attrs = attrs.with(MAY_BE_POISON, Attr::Unit);
            }
            Attr::Dict(attrs)
        });
        Attrs::default()
            .with("sym_name", Attr::Str(self.function.name().into()))
            .with("function_type", Attr::function_type(types(arguments), types(results)))
            .with("arg_attrs", Attr::List(hints.collect()))
    }
}

impl Outlined {
    /// The ops that take the place of the stretch, given a new version of its function. `renamed` gets the new value of
    /// each of its results.
    pub fn inlined(&self, new: &Function, values: &mut Values, renamed: &mut FxHashMap<Value, Value>) -> Vec<Op> {
        let mut ops = new.body_for(&self.arguments, values);
        renamed.extend(ops.pop().iter().flat_map(|end| self.results.iter().copied().zip(end.operands.clone())));
        ops.extend(self.kept.iter().cloned());
        ops
    }
}
