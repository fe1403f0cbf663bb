//! Whole files and single functions.

use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;

use super::{Attr, Attrs, Block, Elem, Op, OpKind, Release, Text, Value, Values};

/// `#name = ...` or `!name = ...` at the top level of a file.
#[derive(Clone, Debug, PartialEq)]
pub struct Alias {
    /// With its `#` or `!`.
    pub name: Text,
    pub text: Text,
    /// Whether it stands after the ops, as locations usually do.
    pub trailing: bool,
}

/// One file of IR. It displays as MLIR text.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Module {
    pub(crate) aliases: Vec<Alias>,
    pub(crate) ops: Vec<Op>,
    pub(crate) values: Values,
    /// The `{-# ... #-}` sections, as text.
    pub(crate) resources: Vec<Text>,
    pub(crate) release: Release,
    /// The comment that heads it in the log of a dump.
    pub(crate) banner: Option<Text>,
}

/// A function with a value table of its own: the unit that is optimized, costed and run.
#[derive(Clone, Debug, PartialEq)]
pub struct Function {
    /// A `tt.func` or `func.func` with a body.
    pub op: Op,
    pub values: Values,
    /// The attributes of the module around it, such as `ttg.num-warps`, and what [`Function::triton_minors`] reads.
    pub module_attrs: Attrs,
}

const TRITON_MINORS: &str = "tilesat.triton_minors";

/// Moves the values that `op` mentions from one table to another.
fn rehome(op: &mut Op, from: &Values, to: &mut Values) {
    let mut moved = FxHashMap::default();
    op.map_values(&mut |value| *moved.entry(value).or_insert_with(|| to.push(from[value].clone())));
}

fn is_definition(op: &Op) -> bool {
    op.kind.is_function() && op.body(0).is_some()
}

impl Module {
    /// Copies of the functions that have a body, in order.
    pub(crate) fn functions(&self) -> Vec<Function> {
        fn collect(ops: &[Op], module_attrs: &Attrs, values: &Values, found: &mut Vec<Function>) {
            for op in ops {
                if is_definition(op) {
                    found.push(Function::new(op.clone(), values, module_attrs.clone()));
                } else if op.kind == OpKind::Module {
                    op.blocks().for_each(|block| collect(&block.ops, &op.attrs, values, found));
                }
            }
        }
        let mut found = Vec::new();
        collect(&self.ops, &Attrs::default(), &self.values, &mut found);
        let minors = self.release.minors();
        if minors != Release::default().minors() {
            let ends = Attr::ints(&[*minors.start(), *minors.end()], Elem::I64);
            found.iter_mut().for_each(|each| each.module_attrs = each.module_attrs.with(TRITON_MINORS, ends.clone()));
        }
        found
    }

    /// Takes one entry for each of [`Module::functions`]; `None` leaves that function as it is.
    pub(crate) fn replace_functions(&mut self, functions: impl IntoIterator<Item = Option<Function>>) {
        fn replace(ops: &mut [Op], values: &mut Values, functions: &mut impl Iterator<Item = Option<Function>>) {
            for op in ops {
                if is_definition(op) {
                    if let Some(function) = functions.next().flatten() {
                        *op = function.op;
                        rehome(op, &function.values, values);
                    }
                } else if op.kind == OpKind::Module {
                    op.blocks_mut().for_each(|block| replace(&mut block.ops, values, functions));
                }
            }
        }
        replace(&mut self.ops, &mut self.values, &mut functions.into_iter());
    }
}

impl Function {
    pub fn name(&self) -> &str {
        self.op.attrs.str("sym_name").unwrap_or_default()
    }

    /// See [`Release::minors`].
    pub fn triton_minors(&self) -> RangeInclusive<i64> {
        match self.module_attrs.ints(TRITON_MINORS) {
            Some(&[first, last]) => first..=last,
            _ => Release::default().minors(),
        }
    }

    pub fn entry(&self) -> &Block {
        &self.op.regions[0].blocks[0]
    }

    pub fn params(&self) -> &[Value] {
        &self.entry().args
    }

    /// A copy of the ops of its one block, with values that are added to `values` and with `arguments` for its own.
    pub fn body_for(&self, arguments: &[Value], values: &mut Values) -> Vec<Op> {
        let mut moved: FxHashMap<Value, Value> = self.params().iter().copied().zip(arguments.iter().copied()).collect();
        let mut ops = self.entry().ops.clone();
        for op in &mut ops {
            op.map_values(&mut |value| *moved.entry(value).or_insert_with(|| values.push(self.values[value].clone())));
        }
        ops
    }

    /// A function of `op`, with a table of only those of `values` that it has.
    pub fn new(mut op: Op, values: &Values, module_attrs: Attrs) -> Function {
        let mut own = Values::default();
        rehome(&mut op, values, &mut own);
        Function { op, values: own, module_attrs }
    }

    pub fn count_ops(&self, counts: impl Fn(&Op) -> bool) -> usize {
        let mut count = 0;
        self.op.walk(&mut |op| count += usize::from(counts(op)));
        count
    }

    /// The `tt.divisibility` hint of a parameter, or 1.
    pub fn divisibility(&self, place: usize) -> i64 {
        self.param_attrs(place).and_then(|hints| hints.int("tt.divisibility")).unwrap_or(1)
    }

    pub fn param_has(&self, place: usize, attribute: &str) -> bool {
        self.param_attrs(place).is_some_and(|attrs| attrs.has(attribute))
    }

    fn param_attrs(&self, place: usize) -> Option<&Attrs> {
        let Some(Attr::List(all)) = self.op.attrs.get("arg_attrs") else { return None };
        if let Attr::Dict(attrs) = all.get(place)? { Some(attrs) } else { None }
    }

    pub fn definitions(&self) -> Definitions<'_> {
        let mut table = vec![None; self.values.len()];
        self.op.walk(&mut |op| {
            for (index, result) in op.results.iter().enumerate() {
                table[result.index()] = Some(Definition::Result { op, index });
            }
            for block in op.blocks() {
                for (index, arg) in block.args.iter().enumerate() {
                    table[arg.index()] = Some(Definition::Argument { owner: op, block, index });
                }
            }
        });
        Definitions(table)
    }

    /// How often each value is used, by [`Value::index`].
    pub fn use_counts(&self) -> Vec<u32> {
        let mut counts = vec![0; self.values.len()];
        self.op.walk(&mut |op| op.uses().for_each(|value| counts[value.index()] += 1));
        counts
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Definition<'a> {
    Result { op: &'a Op, index: usize },
    Argument { owner: &'a Op, block: &'a Block, index: usize },
}

/// Where each value of a function comes from.
pub struct Definitions<'a>(Vec<Option<Definition<'a>>>);

impl<'a> Definitions<'a> {
    pub fn get(&self, value: Value) -> Option<Definition<'a>> {
        self.0[value.index()]
    }

    /// The op that has `value` as a result.
    pub fn op(&self, value: Value) -> Option<&'a Op> {
        match self.get(value)? {
            Definition::Result { op, .. } => Some(op),
            Definition::Argument { .. } => None,
        }
    }
}
