//! What a declared op means: its term, built by the engine for the element types at hand.

use std::borrow::Cow;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Datum;
use super::eval::{Evaluated, Evaluator, OrMisfit, evaluate};
use super::infer::Hint;
use crate::egraph::{Graph, History, Id, Operator, Point, Symbol};
use crate::ir::declared::{Expansion, Step};
use crate::ir::{Builder, Elem, Function, Module, Op, OpKind, Value, Values};
use crate::pattern::{Declaration, Item};

const MOST_STEPS: usize = 1000;

/// `None` if the operands cannot have these types, or the term is not made of elementwise ops that are always defined.
pub fn expansion(declaration: &Declaration, operands: &[Elem]) -> Option<Arc<Expansion>> {
    let fits = operands.iter().enumerate().all(|(operand, &elem)| declaration.admits(operand, elem));
    (fits && operands.len() == declaration.operands.len()).then_some(())?;
    let known = declaration.expansions.lock().ok()?.get(operands).cloned();
    known.unwrap_or_else(|| {
        let expansion = expand(declaration, operands).map(Arc::new);
        declaration.expansions.lock().ok()?.entry(operands.into()).or_insert(expansion).clone()
    })
}

/// Each combination of `elems` that the operands may have, with what the op then means.
pub fn signatures<'a>(
    declaration: &'a Declaration,
    elems: &'a [Elem],
) -> impl Iterator<Item = (Vec<Elem>, Arc<Expansion>)> + 'a {
    let combinations = (0..declaration.operands.len()).fold(vec![Vec::new()], |lists: Vec<Vec<Elem>>, operand| {
        let admitted = elems.iter().copied().filter(|&elem| declaration.admits(operand, elem));
        let admitted: Vec<Elem> =
            declaration.stated_elem(operand).map_or_else(|| admitted.collect(), |elem| vec![elem]);
        lists.iter().flat_map(|list| admitted.iter().map(|&elem| [&list[..], &[elem]].concat())).collect()
    });
    combinations.into_iter().filter_map(|operands| expansion(declaration, &operands).map(|found| (operands, found)))
}

/// The term is built on scalars, so its meaning can depend on nothing but the element types.
fn expand(declaration: &Declaration, operands: &[Elem]) -> Option<Expansion> {
    let (mut graph, mut values) = (Graph::default(), Values::default());
    let leaf = |&elem: &Elem| {
        graph.add(
            Operator::new(Symbol::Leaf(values.add(elem.into())), elem.into()),
            Point::ROOT,
            &[],
            History::default(),
        )
    };
    let leaves: Vec<Id> = operands.iter().map(leaf).collect();
    let mut bindings = vec![None; declaration.variables];
    leaves.iter().zip(&mut bindings).for_each(|(&leaf, binding)| *binding = Some(Datum::Term(leaf)));
    let root = evaluate(&mut graph, &declaration.term, bindings, leaves[0])?.term()?;

    let mut is_needed = vec![false; graph.len()];
    is_needed[usize::from(root)] = true;
    for node in (0..graph.len()).rev() {
        if is_needed[node] {
            graph.node(node.into()).children.iter().for_each(|&child| is_needed[usize::from(child)] = true);
        }
    }
    let mut inner = Vec::new();
    declaration.term.declarations(&mut |declaration| inner.push(declaration.clone()));
    let (inner, mut steps) = (Declarations(Arc::new(inner)), Vec::new());
    let mut numbers: FxHashMap<Id, usize> = leaves.iter().copied().zip(0..).collect();
    for node in graph.ids().skip(leaves.len()).filter(|&node| is_needed[usize::from(node)]) {
        let (operator, children) = (graph.operator(node), &graph.node(node).children);
        let kind = operator.kind().filter(|&kind| kind.is_elementwise() || kind == OpKind::Constant)?;
        let is_total = kind.is_shift() || !graph.needs_gate(operator, children);
        (is_total && operator.ty.is_scalar() && steps.len() < MOST_STEPS).then_some(())?;
        let (given, next): (Vec<usize>, _) =
            (children.iter().map(|child| numbers[child]).collect(), leaves.len() + steps.len());
        if kind == OpKind::Declared {
            let expansion = inner.of_node(&graph, node)?;
            let number = |own: usize| given.get(own).copied().unwrap_or_else(|| next + own - given.len());
            let moved =
                |step: &Step| Step { operands: step.operands.iter().copied().map(number).collect(), ..step.clone() };
            steps.extend(expansion.steps.iter().map(moved));
            numbers.insert(node, number(expansion.result));
        } else {
            steps.push(Step { kind, attrs: operator.attrs.clone(), operands: given, elem: operator.ty.elem()? });
            numbers.insert(node, next);
        }
    }
    let (elem, makes_poison) = (graph.ty(root).elem()?, graph[root].facts.may_be_poison);
    Some(Expansion { steps, result: numbers[&root], elem, makes_poison })
}

impl Evaluator<'_> {
    /// A number takes the type that its operand states, or else that of the first value which that operand would admit.
    pub(super) fn declared_op(&mut self, declaration: &Declaration, items: &[Item], outer: &Hint) -> Evaluated<Id> {
        let mut values = Vec::new();
        for item in items {
            self.for_each(item, |evaluator| {
                let hint = Hint { elem: declaration.stated_elem(values.len()), like: outer.like.clone() };
                evaluator.eval(&item.expr, &hint).map(|value| values.push(value))
            })?;
        }
        let (mut known, mut given) = (Hint::NONE, Vec::new());
        for ty in values.iter().filter_map(Datum::term).map(|class| self.graph.ty(class)) {
            known.learn(None, ty);
            given.extend(ty.elem());
        }
        let like = known.like().or_else(|_| outer.like())?;
        let (mut children, mut elems) = (Vec::new(), Vec::new());
        for (operand, value) in values.iter().enumerate() {
            let neighbour = given.iter().copied().chain(outer.elem).find(|&elem| declaration.admits(operand, elem));
            let elem = match value.term() {
                Some(class) => self.graph.ty(class).elem(),
                None => declaration.stated_elem(operand).or(neighbour),
            };
            elems.push(elem.or_misfit()?);
            children.push(self.coerce(value, &like.with_elem(elems[operand]))?);
        }
        let expansion = expansion(declaration, &elems).or_misfit()?;
        let operator =
            Operator::op(OpKind::Declared, expansion.attrs(&declaration.name), like.with_elem(expansion.elem));
        self.add(operator, &children)
    }
}

/// The ops that a set of rule files declares.
#[derive(Clone, Debug, Default)]
pub struct Declarations(pub Arc<Vec<Arc<Declaration>>>);

impl Declarations {
    pub fn has(&self, name: &str) -> bool {
        self.0.iter().any(|declaration| declaration.name == name)
    }

    fn expansion(&self, name: &str, operands: &[Elem]) -> Option<Arc<Expansion>> {
        expansion(self.0.iter().find(|declaration| declaration.name == name)?, operands)
    }

    pub fn of_node(&self, graph: &Graph, node: Id) -> Option<Arc<Expansion>> {
        let elems: Option<Vec<Elem>> = graph.node(node).children.iter().map(|&child| graph.ty(child).elem()).collect();
        self.expansion(graph.operator(node).attrs.str("symbol")?, &elems?)
    }

    /// The meaning of `op`, if it is one of these ops and has types that fit.
    pub fn of_op(&self, op: &Op, values: &Values) -> Option<Arc<Expansion>> {
        (!self.0.is_empty() && op.may_be_declared(values)).then_some(())?;
        let elems: Option<Vec<Elem>> = op.operands.iter().map(|&operand| values.ty(operand).elem()).collect();
        self.expansion(op.name(), &elems?).filter(|found| values.ty(op.results[0]).elem() == Some(found.elem))
    }

    /// Lets rules see the unknown ops of `function` that are among these.
    pub fn recognize(&self, function: &mut Function) {
        function.op.walk_mut(&mut |op| {
            if let Some(expansion) = self.of_op(op, &function.values) {
                op.declare(expansion.attrs(op.name()));
            }
        });
    }

    /// `module` with each of these ops replaced by what it equals, so that the interpreter can run it.
    pub fn inlined<'m>(&self, module: &'m Module) -> Cow<'m, Module> {
        if !module.ops.iter().any(|op| op.any(&|op| self.of_op(op, &module.values).is_some())) {
            return Cow::Borrowed(module);
        }
        let (mut module, mut results) = (module.clone(), FxHashMap::<Value, Value>::default());
        let values = &mut module.values;
        let mut inline = |op: &mut Op| {
            for block in op.blocks_mut() {
                let mut builder = Builder::new(values);
                for op in std::mem::take(&mut block.ops) {
                    match self.of_op(&op, builder.values) {
                        Some(expansion) => {
                            builder.locate_at(&op);
                            results.insert(op.results[0], expansion.write(&mut builder, &op.operands));
                        }
                        None => builder.ops.push(op),
                    }
                }
                block.ops = builder.ops;
            }
        };
        module.ops.iter_mut().for_each(|op| op.walk_mut(&mut inline));
        // An op that equals its operand may stand for the result of another.
        let rename = |used: &mut Value| {
            while let Some(&result) = results.get(used) {
                *used = result;
            }
        };
        module.ops.iter_mut().for_each(|op| op.walk_mut(&mut |op| op.uses_mut().for_each(rename)));
        Cow::Owned(module)
    }
}
