//! Writes the loops and branches of a result, and the blocks of the input that it runs in them.
//!
//! A matched block changes a *state*: the values that its loop carries, or that its branch gives. A new loop or branch
//! passes on the states of all the blocks inside it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Writer;
use crate::egraph::{Construct, Graph, Id, Symbol};
use crate::ir::{Attrs, Block, Op, OpKind, TRIPS, Value};
use crate::rules::Rewrite;

/// The nodes that rules made for these results, each once.
fn made_nodes(graph: &Graph, results: impl IntoIterator<Item = Id>) -> Vec<Id> {
    let (mut nodes, mut seen) = (Vec::new(), FxHashSet::default());
    let mut waiting: Vec<Id> = results.into_iter().collect();
    while let Some(node) = waiting.pop() {
        if graph.history(node).made_by.is_some() && seen.insert(node) {
            nodes.push(node);
            waiting.extend(&graph.node(node).children);
        }
    }
    nodes.sort_unstable();
    nodes
}

/// By the counter of a loop of the input, the carried values of these results that join it.
pub fn joined(graph: &Graph, results: impl IntoIterator<Item = Id>) -> FxHashMap<Id, Vec<Id>> {
    let mut joined = FxHashMap::<Id, Vec<Id>>::default();
    for node in made_nodes(graph, results) {
        if graph.operator(node).symbol == Symbol::New(Construct::Carried)
            && let Some((_, counter)) = graph.owner(graph.node(node).children[0])
        {
            joined.entry(counter).or_default().push(node);
        }
    }
    joined
}

/// The variable, the first value and the next value of each value that a [`Construct::Carried`] carries.
fn carried(graph: &Graph, node: Id) -> impl Iterator<Item = &[Id]> + Clone {
    graph.node(node).children[4..].chunks(3)
}

impl<'a> Writer<'a> {
    /// Copies a loop of the input with the values that join it.
    pub(super) fn extend_loop(&mut self, op: &'a Op, counter: Id, on_trips: &[&Rewrite]) -> Option<()> {
        let (graph, body) = (self.graph, op.body(0)?);
        let joined = self.joined.get(&counter).cloned().unwrap_or_default();
        let added = || joined.iter().flat_map(|&node| carried(graph, node));
        let view = graph.owner(counter)?.0;
        let mut copy = op.without_regions();
        copy.operands.iter_mut().for_each(|operand| *operand = self.used(*operand));
        self.point = graph.node(view.node).gate;
        for value in added() {
            copy.operands.push(self.value(value[1])?);
        }
        let (ops, args) = self.nested(|writer| {
            let mut args: Vec<Value> = body.args.iter().map(|&arg| writer.define(arg)).collect();
            args.extend(added().map(|value| writer.variable(value[0])));
            // Inside the loop, what it gives is what it has carried so far.
            joined
                .iter()
                .for_each(|&node| writer.available.set(node, writer.available.values[&graph.node(node).children[4]]));
            for rewrite in on_trips {
                let value = writer.value(rewrite.replacement)?;
                writer.bind(body.args[rewrite.result? + 1], value);
            }
            let (end, ops) = body.ops.split_last()?;
            ops.iter().try_for_each(|inner| writer.op(inner))?;
            writer.builder.locate_at(op);
            writer.point = view.blocks[0].end;
            let mut next: Vec<Value> = end.operands.iter().map(|&value| writer.used(value)).collect();
            for value in added() {
                next.push(writer.value(value[2])?);
            }
            writer.builder.ops.push(Op { operands: next.into(), ..end.clone() });
            Some(args)
        })?;
        copy.regions.push(Block { args, ops }.into());
        copy.results.iter_mut().for_each(|result| *result = self.define(*result));
        for &node in &joined {
            let first = copy.results.len();
            copy.results.extend(carried(graph, node).map(|value| self.builder.values.add(graph.ty(value[0]).clone())));
            self.available.set(node, copy.results[first]);
        }
        self.builder.ops.push(copy);
        Some(())
    }

    pub(super) fn new_carrying_loop(&mut self, node: Id) -> Option<Value> {
        let graph = self.graph;
        let (children, values) = (&graph.node(node).children, carried(graph, node));
        graph.owner(children[0]).is_none().then_some(())?;
        let firsts: Vec<Id> = children[1..4].iter().copied().chain(values.clone().map(|value| value[1])).collect();
        let operands = self.values(&firsts)?;
        let (ops, args) = self.nested(|writer| {
            let variables = [children[0]].into_iter().chain(values.clone().map(|value| value[0]));
            let args = variables.map(|variable| writer.variable(variable)).collect();
            let next = writer.values(&values.clone().map(|value| value[2]).collect::<Vec<_>>())?;
            writer.end_with(OpKind::Yield, &next);
            Some(args)
        })?;
        let results = self.like(&operands[3..]);
        let header = Op::new(OpKind::For, &operands, &results, graph.operator(node).attrs.clone());
        self.builder.push(Op { regions: vec![Block { args, ops }.into()], ..header });
        results.first().copied()
    }

    /// One run of a matched block.
    pub(super) fn run(&mut self, block: Id, counter: Option<Id>) -> Option<()> {
        let Symbol::Block(_, region) = self.graph.operator(block).symbol else { return None };
        let origin = self.graph.view(block)?.origin;
        let statement = self.skeleton.inputs[origin].op;
        let Some(block) = statement.body(usize::from(region)) else { return Some(()) };
        let mut args = Vec::new();
        if let Some(counter) = counter {
            args.push(self.value(counter)?);
            args.extend(self.states.get(&origin)?);
        }
        let fits = |(&own, &given): (&Value, &Value)| self.builder.values.ty(own) == self.builder.values.ty(given);
        (args.len() == block.args.len() && block.args.iter().zip(&args).all(fits)).then_some(())?;
        let was_copying = std::mem::replace(&mut self.is_copying, true);
        let (mut ops, state) = self.nested(|writer| {
            block.args.iter().zip(args).for_each(|(&own, given)| writer.bind(own, given));
            let (end, ops) = block.ops.split_last()?;
            ops.iter().try_for_each(|op| writer.op(op))?;
            Some(end.operands.iter().map(|&value| writer.used(value)).collect())
        })?;
        self.is_copying = was_copying;
        self.builder.ops.append(&mut ops);
        self.states.insert(origin, state);
        Some(())
    }

    /// The matched statements whose blocks run inside `node`, in program order.
    fn statements_in(&self, node: Id) -> Vec<usize> {
        let graph = self.graph;
        let runs = made_nodes(graph, [node])
            .into_iter()
            .filter(|&node| graph.operator(node).symbol == Symbol::New(Construct::Run));
        let mut origins: Vec<usize> =
            runs.filter_map(|run| Some(graph.view(graph.node(run).children[0])?.origin)).collect();
        origins.sort_unstable();
        origins.dedup();
        origins
    }

    fn state_of(&self, origins: &[usize]) -> Option<Vec<Value>> {
        Some(origins.iter().map(|origin| self.states.get(origin).cloned()).collect::<Option<Vec<_>>>()?.concat())
    }

    fn set_state(&mut self, origins: &[usize], values: &[Value]) {
        let mut values = values.iter().copied();
        for &origin in origins {
            self.states.insert(origin, values.by_ref().take(self.skeleton.inputs[origin].op.results.len()).collect());
        }
    }

    /// New values with the types and the names of these.
    fn like(&mut self, values: &[Value]) -> Vec<Value> {
        values.iter().map(|&value| self.builder.values.push(self.builder.values[value].clone())).collect()
    }

    pub(super) fn new_loop(&mut self, node: Id) -> Option<()> {
        let (graph, origins) = (self.graph, self.statements_in(node));
        let &[counter, from, to, step, body] = &graph.node(node).children[..] else { return None };
        let mut operands = self.values(&[from, to, step])?;
        operands.extend(self.state_of(&origins)?);
        let loops: Vec<&Op> = origins.iter().map(|&origin| self.skeleton.inputs[origin].op).collect();
        let carried: Vec<Value> = loops.iter().filter_map(|op| op.body(0)?.args.get(1..)).flatten().copied().collect();
        let (ops, args) = self.nested(|writer| {
            let mut args = vec![writer.variable(counter)];
            args.extend(writer.like(&carried));
            writer.set_state(&origins, &args[1..]);
            writer.statement(body)?;
            writer.state_of(&origins).map(|next| writer.end_with(OpKind::Yield, &next)).map(|()| args)
        })?;
        let results = self.like(&loops.iter().flat_map(|op| op.results.clone()).collect::<Vec<_>>());
        (args.len() == results.len() + 1).then_some(())?;
        self.set_state(&origins, &results);
        // It keeps the hints of the first loop in it, whose values come first, but not what was expected of its trips.
        let inherited = loops
            .first()
            .filter(|op| op.kind == OpKind::For)
            .map_or_else(Attrs::default, |op| op.attrs.filter(|name| name != TRIPS));
        let attrs =
            graph.operator(node).attrs.iter().fold(inherited, |attrs, (name, attr)| attrs.with(name, attr.clone()));
        self.builder
            .push(Op { regions: vec![Block { args, ops }.into()], ..Op::new(OpKind::For, &operands, &results, attrs) });
        Some(())
    }

    pub(super) fn new_branch(&mut self, node: Id) -> Option<()> {
        let origins = self.statements_in(node);
        let [condition, arms @ ..] = &self.graph.node(node).children[..] else { return None };
        let (condition, before) = (self.value(*condition)?, self.states.clone());
        let mut regions = Vec::new();
        for &arm in arms {
            self.states.clone_from(&before);
            let (ops, ()) = self.nested(|writer| {
                writer.statement(arm)?;
                writer.state_of(&origins).map(|state| writer.end_with(OpKind::Yield, &state))
            })?;
            regions.push(Block { args: Vec::new(), ops }.into());
        }
        let results = origins.iter().flat_map(|&origin| self.skeleton.inputs[origin].op.results.clone());
        let results = self.like(&results.collect::<Vec<_>>());
        self.set_state(&origins, &results);
        let attrs = self.graph.operator(node).attrs.clone();
        self.builder.push(Op { regions, ..Op::new(OpKind::If, &[condition], &results, attrs) });
        Some(())
    }
}
