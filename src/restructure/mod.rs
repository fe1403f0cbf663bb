//! Writes the results of statement rules into a copy of the function.
//!
//! The copy is made op by op, and it is known all the while which value each class has at that place. A result's
//! operands are those values where there are any, and are otherwise built from their e-nodes. The copy then goes through
//! the whole pipeline again, which clears up and simplifies it.

mod loops;
mod terms;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::egraph::{Construct, Graph, Id, Point, Skeleton, Symbol};
use crate::ir::{Attr, Attrs, Block, Builder, Effect, Elem, Function, INTERNAL, LIKELIHOOD, Op, OpKind, Region, Value};
use crate::rules::Rewrite;

/// The function with these rewrites, each with the likelihood of its conditions. None may share a statement with
/// another. `None` if one of them needs a value that does not exist where it stands.
pub fn restructure(graph: &Graph, skeleton: &Skeleton, rewrites: &[(&Rewrite, f64)]) -> Option<Function> {
    let input = skeleton.function;
    let op_at = |origin: usize| std::ptr::from_ref(skeleton.inputs[origin].op);
    let mut values = input.values.clone();
    let mut writer = Writer {
        graph,
        skeleton,
        builder: Builder::new(&mut values),
        rewrites: FxHashMap::default(),
        absorbed: rewrites.iter().flat_map(|(rewrite, _)| &rewrite.earlier).map(|&origin| op_at(origin)).collect(),
        joined: loops::joined(graph, rewrites.iter().map(|(rewrite, _)| rewrite.replacement)),
        use_counts: input.use_counts(),
        renamed: FxHashMap::default(),
        available: Scoped::default(),
        states: FxHashMap::default(),
        is_copying: false,
        point: Point::ROOT,
        path: Vec::new(),
    };
    for &(rewrite, likelihood) in rewrites {
        writer.rewrites.entry(op_at(rewrite.origin)).or_default().push((rewrite, likelihood));
    }
    let body = writer.region(&input.op.regions[0])?;
    let mut op = Op { regions: vec![body], ..input.op.without_regions() };
    // A block may use a value of one that stands after it.
    let renamed = writer.renamed;
    if op.regions[0].blocks.len() > 1 {
        op.walk_mut(&mut |op| op.uses_mut().for_each(|used| *used = renamed.get(used).copied().unwrap_or(*used)));
    }
    Some(Function { op, values, module_attrs: input.module_attrs.clone() })
}

/// The value that each class has at the place that is being written.
#[derive(Default)]
struct Scoped {
    values: FxHashMap<Id, Value>,
    journal: Vec<(Id, Option<Value>)>,
}

impl Scoped {
    fn set(&mut self, class: Id, value: Value) {
        self.journal.push((class, self.values.insert(class, value)));
    }

    fn forget_since(&mut self, mark: usize) {
        for (class, earlier) in self.journal.drain(mark..).rev() {
            match earlier {
                Some(value) => self.values.insert(class, value),
                None => self.values.remove(&class),
            };
        }
    }
}

struct Writer<'a> {
    graph: &'a Graph,
    skeleton: &'a Skeleton<'a>,
    builder: Builder<'a>,
    rewrites: FxHashMap<*const Op, Vec<(&'a Rewrite, f64)>>,
    /// The statements that a later one's rewrite replaces.
    absorbed: FxHashSet<*const Op>,
    /// By the counter of a loop of the input, the carried values that join it.
    joined: FxHashMap<Id, Vec<Id>>,
    use_counts: Vec<u32>,
    renamed: FxHashMap<Value, Value>,
    available: Scoped,
    /// By origin, what a matched loop carries, or a matched branch gives, after the runs of its blocks so far.
    states: FxHashMap<usize, Vec<Value>>,
    /// Whether a block is being written that may be written again, so that it needs values of its own.
    is_copying: bool,
    point: Point,
    /// The classes that are being built.
    path: Vec<Id>,
}

impl<'a> Writer<'a> {
    fn used(&self, value: Value) -> Value {
        self.renamed.get(&value).copied().unwrap_or(value)
    }

    /// Lets `new` stand for a value of the input from here on.
    fn bind(&mut self, old: Value, new: Value) {
        self.renamed.insert(old, new);
        if let Some(class) = self.skeleton.classes[old.index()] {
            [self.graph.find(class), self.graph.resolve(class)]
                .into_iter()
                .for_each(|class| self.available.set(class, new));
        }
    }

    fn define(&mut self, old: Value) -> Value {
        let new = if self.is_copying { self.builder.values.push(self.builder.values[old].clone()) } else { old };
        self.bind(old, new);
        new
    }

    /// The ops that `fill` appends. What they make available goes out of scope with them.
    fn nested<T>(&mut self, fill: impl FnOnce(&mut Self) -> Option<T>) -> Option<(Vec<Op>, T)> {
        let (outer, mark) = (std::mem::take(&mut self.builder.ops), self.available.journal.len());
        let (loc, position, point) = (self.builder.loc.clone(), self.builder.position, self.point);
        let filled = fill(self)?;
        self.available.forget_since(mark);
        (self.builder.loc, self.builder.position, self.point) = (loc, position, point);
        Some((std::mem::replace(&mut self.builder.ops, outer), filled))
    }

    fn region(&mut self, region: &'a Region) -> Option<Region> {
        let mark = self.available.journal.len();
        let mut blocks = Vec::new();
        for (index, block) in region.blocks.iter().enumerate() {
            let (outer, inner) = (std::mem::take(&mut self.builder.ops), self.available.journal.len());
            let args = block.args.iter().map(|&arg| self.define(arg)).collect();
            block.ops.iter().try_for_each(|op| self.op(op))?;
            blocks.push(Block { args, ops: std::mem::replace(&mut self.builder.ops, outer) });
            // Only the entry block is sure to dominate the others.
            if index > 0 {
                self.available.forget_since(inner);
            }
        }
        self.available.forget_since(mark);
        Some(Region { blocks })
    }

    fn op(&mut self, op: &'a Op) -> Option<()> {
        if self.absorbed.contains(&std::ptr::from_ref(op)) {
            return Some(());
        }
        let rewrites = self.rewrites.get(&std::ptr::from_ref(op)).cloned().unwrap_or_default();
        self.builder.locate_at(op);
        for &(rewrite, likelihood) in &rewrites {
            self.point = self.skeleton.inputs[rewrite.origin].point;
            for &condition in &rewrite.conditions {
                // The first condition carries the likelihood of them all.
                let percent = if condition == rewrite.conditions[0] { (100.0 * likelihood).round() } else { 100.0 };
                let attrs =
                    Attrs::default().with(INTERNAL, Attr::Unit).with(LIKELIHOOD, Attr::int(percent as i64, Elem::I32));
                let condition = self.value(condition)?;
                self.builder.push(Op::new(OpKind::Assume, &[condition], &[], attrs));
            }
        }
        if let [(rewrite @ Rewrite { result: None, .. }, _)] = rewrites[..] {
            return self.replace(op, rewrite);
        }
        self.copy(op, &rewrites)?;
        for (rewrite, _) in rewrites {
            self.builder.locate_at(op);
            self.point = self.skeleton.inputs[rewrite.origin].point;
            let value = self.value(rewrite.replacement)?;
            self.bind(op.results[rewrite.result?], value);
        }
        Some(())
    }

    fn copy(&mut self, op: &'a Op, rewrites: &[(&'a Rewrite, f64)]) -> Option<()> {
        let counter =
            op.body(0).filter(|_| op.kind == OpKind::For).and_then(|body| self.skeleton.classes[body.args[0].index()]);
        let on_trips: Vec<&Rewrite> =
            rewrites.iter().map(|rewrite| rewrite.0).filter(|rewrite| rewrite.holds_on_every_trip).collect();
        if let Some(counter) = counter.filter(|counter| self.joined.contains_key(counter) || !on_trips.is_empty()) {
            return self.extend_loop(op, counter, &on_trips);
        }
        let mut copy = op.without_regions();
        copy.uses_mut().for_each(|used| *used = self.used(*used));
        if self.is_copying && op.regions.iter().any(|region| region.blocks.len() > 1) {
            return None;
        }
        copy.regions = op.regions.iter().map(|region| self.region(region)).collect::<Option<_>>()?;
        copy.results.iter_mut().for_each(|result| *result = self.define(*result));
        self.builder.ops.push(copy);
        Some(())
    }

    /// Writes a rewrite of a whole op, and of the statements that it takes in.
    fn replace(&mut self, op: &'a Op, rewrite: &Rewrite) -> Option<()> {
        let (graph, inputs) = (self.graph, &self.skeleton.inputs);
        let origins = || rewrite.earlier.iter().copied().chain([rewrite.origin]);
        for origin in origins() {
            let statement = inputs[origin].op;
            match statement.kind {
                OpKind::For => {
                    self.states.insert(origin, statement.operands[3..].iter().map(|&first| self.used(first)).collect())
                }
                _ if statement.results.is_empty() => self.states.insert(origin, Vec::new()),
                _ => self.states.remove(&origin),
            };
        }
        let mark = self.available.journal.len();
        match graph.operator(rewrite.replacement).symbol {
            Symbol::New(Construct::Tuple) => {
                let values = graph.node(rewrite.replacement).children.iter().map(|&part| self.value(part));
                let values = values.collect::<Option<_>>()?;
                self.states.insert(rewrite.origin, values);
            }
            _ if graph.ty(rewrite.replacement).elem().is_none() => self.statement(rewrite.replacement)?,
            _ => {
                let value = self.value(rewrite.replacement)?;
                self.states.insert(rewrite.origin, vec![value]);
            }
        }
        // A read gives another value at the next site. A buffer that is born with its value never does.
        let is_lasting =
            |&(class, _): &(Id, _)| graph.operator(class).symbol == Symbol::New(Construct::Op(OpKind::LocalAlloc));
        let lasting: Vec<_> = self.available.journal[mark..]
            .iter()
            .filter(|entry| is_lasting(entry))
            .map(|entry| (entry.0, self.available.values[&entry.0]))
            .collect();
        self.available.forget_since(mark);
        lasting.into_iter().for_each(|(class, value)| self.available.set(class, value));

        // A read of a local buffer stays for now, unused, to show which stores and barriers have lost their purpose.
        if op.effect() == Effect::Read && op.regions.is_empty() {
            let was_copying = std::mem::replace(&mut self.is_copying, true);
            self.copy(op, &[])?;
            self.is_copying = was_copying;
        }
        for origin in origins() {
            let results = &inputs[origin].op.results;
            match self.states.remove(&origin) {
                Some(values) if values.len() == results.len() => {
                    results.iter().zip(values).for_each(|(&old, new)| self.bind(old, new))
                }
                _ => results.iter().all(|result| self.use_counts[result.index()] == 0).then_some(())?,
            }
        }
        Some(())
    }
}
