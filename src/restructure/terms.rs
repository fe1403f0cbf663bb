//! Writes the values and the statements of a result.

use std::sync::Arc;

use smallvec::SmallVec;

use super::Writer;
use crate::egraph::{Construct, Id, Symbol};
use crate::extract::spell;
use crate::ir::{Attrs, Block, MemDesc, Op, OpKind, Type, Value};

/// Terms are written recursively, and a rule's own are far shallower than this.
const MOST_DEPTH: usize = 512;

impl Writer<'_> {
    pub(super) fn value(&mut self, class: Id) -> Option<Value> {
        let graph = self.graph;
        let known = [graph.find(class), graph.resolve(class)]
            .iter()
            .find_map(|class| self.available.values.get(class).copied());
        if known.is_some() {
            return known;
        }
        let class = graph.resolve(class);
        (self.path.len() < MOST_DEPTH && !self.path.contains(&class)).then_some(())?;
        self.path.push(class);
        let is_open =
            |&&node: &&Id| graph.node(node).children.iter().all(|&child| !self.path.contains(&graph.resolve(child)));
        let node = graph[class].members.iter().filter(|&&node| !graph.is_superseded(node)).find(is_open).copied();
        let value = node.and_then(|node| self.node(node));
        self.path.pop();
        self.available.set(class, value?);
        value
    }

    pub(super) fn values(&mut self, classes: &[Id]) -> Option<SmallVec<[Value; 4]>> {
        classes.iter().map(|&class| self.value(class)).collect()
    }

    fn node(&mut self, node: Id) -> Option<Value> {
        let graph = self.graph;
        let (operator, children) = (graph.operator(node), &graph.node(node).children[..]);
        match operator.symbol {
            Symbol::Op(OpKind::Load)
                if graph.points[graph.node(node).gate].memory != graph.points[self.point].memory =>
            {
                None
            }
            Symbol::Op(_) | Symbol::Unspecified => {
                let spelling = spell(graph, node);
                let (operator, operands) = (&spelling.operator, self.values(&spelling.operands)?);
                let (kind, elem) = (operator.kind()?, operator.ty.elem()?);
                let body = operator.combiner.map(|combiner| self.builder.combining(kind, combiner, elem));
                let value = self.builder.op(kind, &operands, operator.attrs.clone(), operator.ty.clone());
                self.builder.ops.last_mut()?.regions.extend(body);
                Some(value)
            }
            Symbol::New(Construct::Sequence) => {
                let (&last, first) = children.split_last()?;
                first.iter().try_for_each(|&step| self.statement(step))?;
                self.value(last)
            }
            Symbol::New(Construct::Branch) => self.choice(node),
            Symbol::New(Construct::Carried) => self.new_carrying_loop(node),
            Symbol::New(Construct::Result(index)) => self.several(children[0])?.get(usize::from(index)).copied(),
            Symbol::New(Construct::Op(OpKind::LocalLoad)) => {
                let buffer = self.value(children[0])?;
                let viewed = children[1..].iter().try_fold(buffer, |source, &view| self.view_of(source, view))?;
                Some(self.builder.op(OpKind::LocalLoad, &[viewed], Attrs::default(), operator.ty.clone()))
            }
            Symbol::New(Construct::Op(kind)) => {
                let is_unmasked = kind == OpKind::AtomicRmw && graph[children[2]].facts.constant == Some(1);
                let operands = self.values(&children[..children.len() - usize::from(is_unmasked)])?;
                Some(self.builder.op(kind, &operands, operator.attrs.clone(), operator.ty.clone()))
            }
            _ => None,
        }
    }

    pub(super) fn statement(&mut self, node: Id) -> Option<()> {
        let graph = self.graph;
        let (operator, children) = (graph.operator(node), &graph.node(node).children[..]);
        match operator.symbol {
            _ if operator.ty != Type::Unstated => _ = self.value(node)?,
            Symbol::Op(OpKind::Store) => {
                let operands = self.values(&spell(graph, node).operands)?;
                self.builder.push(Op::new(OpKind::Store, &operands, &[], operator.attrs.clone()));
            }
            Symbol::New(Construct::Op(kind)) => {
                let operands = self.values(children)?;
                self.builder.push(Op::new(kind, &operands, &[], operator.attrs.clone()));
            }
            Symbol::New(Construct::Sequence) => children.iter().try_for_each(|&step| self.statement(step))?,
            Symbol::New(Construct::Run) => self.run(children[0], children.get(1).copied())?,
            Symbol::New(Construct::Loop) => self.new_loop(node)?,
            Symbol::New(Construct::Branch) => self.new_branch(node)?,
            _ => return None,
        }
        Some(())
    }

    /// An `scf.if` that gives one value.
    fn choice(&mut self, node: Id) -> Option<Value> {
        let [condition, arms @ ..] = &self.graph.node(node).children[..] else { return None };
        let condition = self.value(*condition)?;
        let mut regions = Vec::new();
        for &arm in arms {
            let (ops, ()) =
                self.nested(|writer| writer.value(arm).map(|value| writer.end_with(OpKind::Yield, &[value])))?;
            regions.push(Block { args: Vec::new(), ops }.into());
        }
        let result = self.builder.values.add(self.graph.ty(node).clone());
        let attrs = self.graph.operator(node).attrs.clone();
        self.builder.push(Op { regions, ..Op::new(OpKind::If, &[condition], &[result], attrs) });
        Some(result)
    }

    pub(super) fn end_with(&mut self, terminator: OpKind, values: &[Value]) {
        self.builder.push(Op::new(terminator, values, &[], Attrs::default()));
    }

    pub(super) fn variable(&mut self, class: Id) -> Value {
        let value = self.builder.values.add(self.graph.ty(class).clone());
        self.available.set(class, value);
        value
    }

    /// A split, or a reduce or a scan with a body.
    fn several(&mut self, node: Id) -> Option<SmallVec<[Value; 2]>> {
        let graph = self.graph;
        let (operator, children) = (graph.operator(node), &graph.node(node).children[..]);
        let Symbol::New(Construct::Op(kind)) = operator.symbol else { return None };
        let (operands, body) = children.split_at(children.len() - usize::from(kind != OpKind::Split));
        let mut op = Op::new(kind, &self.values(operands)?, &[], operator.attrs.clone());
        if let &[body] = body {
            let (args, values) = graph.node(body).children.split_at(2 * operands.len());
            let terminator = if kind == OpKind::Reduce { OpKind::ReduceReturn } else { OpKind::ScanReturn };
            let (ops, args) = self.nested(|writer| {
                let args = args.iter().map(|&arg| writer.variable(arg)).collect();
                writer.values(values).map(|values| writer.end_with(terminator, &values)).map(|()| args)
            })?;
            op.regions.push(Block { args, ops }.into());
        }
        // The builder has made a node for each result, in order.
        let results = graph
            .parents(node)
            .filter(|&user| matches!(graph.operator(user).symbol, Symbol::New(Construct::Result(_))));
        let mut results: Vec<Id> = results.collect();
        results.sort_unstable();
        results.dedup();
        op.results = results.iter().map(|&result| self.variable(result)).collect();
        let values = op.results.clone();
        self.builder.push(op);
        Some(values)
    }

    /// The view that `view` is of a buffer of the input, taken of `source` instead.
    fn view_of(&mut self, source: Value, view: Id) -> Option<Value> {
        let Symbol::Leaf(old) = self.graph.operator(view).symbol else { return None };
        let statement = self.skeleton.statements.iter().find(|statement| statement.op.results.contains(&old))?;
        let (Type::MemDesc(whole), Type::MemDesc(part)) = (self.builder.values.ty(source), self.builder.values.ty(old))
        else {
            return None;
        };
        let ty = Type::MemDesc(Arc::new(MemDesc { mutable: whole.mutable, ..MemDesc::clone(part) }));
        let indices = statement.op.operands[1..].iter().map(|&index| self.used(index));
        let operands: SmallVec<[Value; 2]> = [source].into_iter().chain(indices).collect();
        Some(self.builder.op(statement.op.kind, &operands, statement.op.attrs.clone(), ty))
    }
}
