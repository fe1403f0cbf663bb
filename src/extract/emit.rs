//! Writes a choice out as a function.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Choice;
use super::place::{Placement, place};
use super::problem::Problem;
use super::spelling::{insertion, made_loop, prefix_slices, spell};
use super::terms::{Term, TermId, Terms};
use crate::egraph::{Content, Id, Operator, SkeletonBlock, Symbol};
use crate::facts;
use crate::ir::{Attr, Attrs, Block, Builder, Elem, Function, IntPredicate, Op, OpKind, Region, TRIPS, Type, Value};

/// The function, and the origins of the ops that have left a loop, as they do with `hoists`.
///
/// Returns `None` if some statement has an infeasible subgoal.
pub fn emit(choice: &Choice, hoists: bool) -> Option<(Function, Vec<usize>)> {
    let (problem, terms) = (choice.problem, Terms::new(choice)?);
    let input = problem.skeleton.function;
    let mut values = input.values.clone();
    let placement = place(problem, &terms, hoists);
    let mut emitter = Emitter {
        problem,
        placement: &placement,
        builder: Builder::new(&mut values),
        value_of: vec![None; terms.terms.len()],
        terms: &terms,
        constants: FxHashMap::default(),
        prologue: Vec::new(),
    };
    emitter.arguments();
    let mut body = emitter.region(&input.op.regions[0], &problem.skeleton.body)?;
    body.blocks[0].ops.splice(0..0, emitter.prologue);
    let op = Op { regions: vec![body], ..input.op.without_regions() };
    Some((Function { op, values, module_attrs: input.module_attrs.clone() }, placement.hoisted))
}

fn integer(value: i64, elem: Elem) -> Operator {
    Operator::op(OpKind::Constant, Attrs::default().with("value", Attr::int(value, elem)), elem.into())
}

struct Emitter<'a> {
    problem: &'a Problem<'a>,
    terms: &'a Terms,
    placement: &'a Placement,
    /// Holds the ops of the block that is being written.
    builder: Builder<'a>,
    value_of: Vec<Option<Value>>,
    /// The constants that the input did not have. They stand at the top of the function.
    constants: FxHashMap<Operator, Value>,
    prologue: Vec<Op>,
}

impl<'a> Emitter<'a> {
    fn block(&mut self, args: Vec<Value>, fill: impl FnOnce(&mut Self) -> Option<()>) -> Option<Block> {
        let outer = std::mem::take(&mut self.builder.ops);
        fill(self)?;
        Some(Block { args, ops: std::mem::replace(&mut self.builder.ops, outer) })
    }

    fn region(&mut self, region: &Region, blocks: &[SkeletonBlock]) -> Option<Region> {
        let block = |(block, statements): (&Block, &SkeletonBlock)| {
            self.block(block.args.clone(), |emitter| statements.iter().try_for_each(|&index| emitter.statement(index)))
        };
        Some(Region { blocks: region.blocks.iter().zip(blocks).map(block).collect::<Option<_>>()? })
    }

    fn statement(&mut self, index: usize) -> Option<()> {
        let (statement, uses) = (&self.problem.skeleton.statements[index], &self.terms.roots[index]);
        self.placement.at_point[statement.before.index()].iter().try_for_each(|&term| self.term(term))?;
        let op = match &statement.content {
            Content::Store(_) => return self.term(uses[0]),
            Content::Op { regions, .. } => {
                let mut op = statement.op.without_regions();
                op.uses_mut().zip(self.values(uses)?).for_each(|(used, value)| *used = value);
                let regions = statement.op.regions.iter().zip(regions);
                op.regions = regions.map(|(region, blocks)| self.region(region, blocks)).collect::<Option<_>>()?;
                op
            }
            Content::Sealed { uses: outside } => {
                let new: FxHashMap<_, _> = outside.iter().map(|&(old, _)| old).zip(self.values(uses)?).collect();
                let mut op = statement.op.clone();
                op.map_values(&mut |value| new.get(&value).copied().unwrap_or(value));
                op
            }
        };
        self.builder.ops.push(op);
        Some(())
    }

    fn values(&self, terms: &[TermId]) -> Option<SmallVec<[Value; 4]>> {
        terms.iter().map(|&term| self.value_of[term]).collect()
    }

    /// The input op that a node is or replaces, and whether the two compute the same value.
    fn origin(&self, node: Id) -> Option<(&'a Op, bool)> {
        let graph = self.problem.graph;
        let input = &self.problem.skeleton.inputs[graph.history(node).origin?];
        Some((input.op, graph.resolve(input.node) == graph.resolve(node)))
    }

    fn locate(&mut self, node: Id) {
        self.builder.locate_at(self.origin(node).map_or(&self.problem.skeleton.function.op, |(op, _)| op));
    }

    fn term(&mut self, id: TermId) -> Option<()> {
        let (graph, term) = (self.problem.graph, &self.terms.terms[id]);
        let origin = self.origin(term.node);
        let replaced = origin.filter(|&(_, is_equal)| is_equal).map(|(op, _)| op);
        self.locate(term.node);
        let value = match graph.operator(term.node).symbol {
            Symbol::Leaf(_) | Symbol::Counter { .. } => return Some(()),
            Symbol::Statement(..) | Symbol::Block(..) | Symbol::New(_) => return None,
            Symbol::Build | Symbol::Each => self.made_loop(term)?,
            Symbol::Prefix => {
                let [length, inside, outside] = self.values(&term.operands)?[..] else { return None };
                let [taken, put] = prefix_slices(graph.operator(term.node));
                let part = self.op(&taken, &[inside, length]);
                Some(self.op(&put, &[part, outside, length]))
            }
            Symbol::Op(_) | Symbol::Unspecified => {
                let (operator, operands) = (spell(graph, term.node).operator, self.values(&term.operands)?);
                match operator.kind()? {
                    OpKind::Constant if replaced.is_none_or(|op| op.kind != OpKind::Constant) => {
                        self.value_of[id] = Some(self.constant(&operator));
                        return Some(());
                    }
                    OpKind::Store => {
                        self.builder.push(Op::new(OpKind::Store, &operands, &[], operator.attrs.clone()));
                        None
                    }
                    OpKind::Reduce | OpKind::Scan => {
                        Some(self.reduce(&operator, &operands, origin.map(|(op, _)| op))?)
                    }
                    _ => Some(self.op(&operator, &operands)),
                }
            }
        };
        if let Some((value, &old)) = value.zip(replaced.and_then(|op| op.results.first())) {
            self.builder.values[value].name = self.builder.values[old].name.clone();
        }
        self.value_of[id] = value.map(|value| self.with_alignment_shown(term.node, value));
        Some(())
    }

    fn arguments(&mut self) {
        for (id, term) in self.terms.terms.iter().enumerate() {
            if let Symbol::Leaf(value) = self.problem.graph.operator(term.node).symbol {
                self.value_of[id] = Some(self.with_alignment_shown(term.node, value));
                self.prologue.append(&mut self.builder.ops);
            }
        }
    }

    /// A backend learns nothing from a guard. So a size that is tested to be a multiple of 8 is used as `(n >> 3) * 8`.
    fn with_alignment_shown(&mut self, node: Id, value: Value) -> Value {
        let ty = self.builder.values.ty(value).clone();
        let Some((zeros, elem)) = self.problem.graph.assumed_alignment(node).zip(ty.elem()) else { return value };
        let [shift, unit] = [zeros.into(), 1 << zeros].map(|number| self.constant(&integer(number, elem)));
        let units = self.builder.op(OpKind::Shrsi, &[value, shift], Attrs::default(), ty.clone());
        self.builder.op(OpKind::Muli, &[units, unit], Attrs::default(), ty)
    }

    fn op(&mut self, operator: &Operator, operands: &[Value]) -> Value {
        let kind = operator.kind().unwrap_or(OpKind::Unknown);
        self.builder.op(kind, operands, operator.attrs.clone(), operator.ty.clone())
    }

    fn constant(&mut self, operator: &Operator) -> Value {
        if let Some(&known) = self.constants.get(operator) {
            return known;
        }
        let value = self.op(operator, &[]);
        self.prologue.extend(self.builder.ops.pop());
        self.constants.insert(operator.clone(), value);
        value
    }

    fn reduce(&mut self, operator: &Operator, operands: &[Value], origin: Option<&Op>) -> Option<Value> {
        let scalar = Type::from(operator.ty.elem()?);
        let is_alike = |op: &&Op| {
            Some(op.kind) == operator.kind()
                && facts::combiner(op) == operator.combiner
                && self.builder.values.ty(op.operands[0]).elem() == scalar.elem()
        };
        let regions = match origin.filter(is_alike) {
            // The input's body keeps its names and locations.
            Some(op) => {
                let (mut copy, mut fresh, values) = (op.clone(), FxHashMap::default(), &mut *self.builder.values);
                copy.map_values(&mut |value| *fresh.entry(value).or_insert_with(|| values.push(values[value].clone())));
                copy.regions
            }
            None => vec![self.builder.combining(operator.kind()?, operator.combiner?, scalar.elem()?)],
        };
        let result = self.op(operator, operands);
        self.builder.ops.last_mut()?.regions = regions;
        Some(result)
    }

    /// The loop of a `build`, with the tensor that it gives, or of an `each`. With a step of its own it is an `scf.while`.
    fn made_loop(&mut self, term: &Term) -> Option<Option<Value>> {
        let graph = self.problem.graph;
        let (built, expected) =
            (Some(graph.ty(term.node)).filter(|ty| ty.is_tensor()), graph.operator(term.node).expected_trips());
        let [zero, end] = [0, made_loop(graph, term.node).1.into()].map(|it| self.constant(&integer(it, Elem::I32)));
        let empty = built.map(|ty| self.builder.op(OpKind::Empty, &[], Attrs::default(), ty.clone()));
        let counter = self.builder.values.add(Elem::I32.into());
        let [carried, result] = [(); 2].map(|()| built.map(|ty| self.builder.values.add(ty.clone())));
        // The counter of a single trip is known to be zero, and the choice may have that constant in its place.
        if matches!(graph.operator(self.terms.terms[term.operands[0]].node).symbol, Symbol::Counter { .. }) {
            self.value_of[term.operands[0]] = Some(counter);
        }
        let body = self.block([counter].into_iter().chain(carried).collect(), |emitter| {
            emitter.placement.in_loop[term.opens?].iter().try_for_each(|&inner| emitter.term(inner))?;
            emitter.locate(term.node);
            let (mut operands, mut yielded) = (emitter.values_in_loop(term)?, Vec::new());
            if expected.is_some() {
                yielded.push(emitter.builder.binary(
                    OpKind::Addi,
                    counter,
                    operands.remove(usize::from(built.is_some())),
                ));
            }
            if let Some(whole) = carried {
                operands.insert(1, whole);
                yielded.push(emitter.op(&insertion(graph, term.node).operator, &operands));
            }
            emitter.builder.push(Op::new(OpKind::Yield, &yielded, &[], Attrs::default()));
            Some(())
        })?;
        let Some(expected) = expected else {
            let operands = [&[zero, end, self.constant(&integer(1, Elem::I32))], empty.as_slice()].concat();
            let header = Op::new(OpKind::For, &operands, result.as_slice(), Attrs::default());
            self.builder.push(Op { regions: vec![body.into()], ..header });
            return Some(result);
        };

        let [next, last] = [(); 2].map(|()| self.builder.values.add(Elem::I32.into()));
        let state: Vec<Value> = [next].into_iter().chain(built.map(|ty| self.builder.values.add(ty.clone()))).collect();
        let test = self.block(state.clone(), |emitter| {
            let goes_on = emitter.builder.compare(IntPredicate::Slt, next, end);
            emitter.builder.push(Op::new(OpKind::Condition, &[&[goes_on], &state[..]].concat(), &[], Attrs::default()));
            Some(())
        })?;
        let (operands, results) = ([&[zero], empty.as_slice()].concat(), [&[last], result.as_slice()].concat());
        let attrs = Attrs::default().with(TRIPS, Attr::int(expected.into(), Elem::I32));
        let header = Op::new(OpKind::While, &operands, &results, attrs);
        self.builder.push(Op { regions: vec![test.into(), body.into()], ..header });
        Some(result)
    }

    /// The operands of a loop after its counter, but for the store of an `each`, which has no value.
    fn values_in_loop(&self, term: &Term) -> Option<SmallVec<[Value; 4]>> {
        let is_each = self.problem.graph.operator(term.node).symbol == Symbol::Each;
        self.values(&term.operands[1 + usize::from(is_each)..])
    }
}
