//! The orders in which a function's accesses and barriers can run.

use std::ops::Range;

use petgraph::Direction;
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::{FxHashMap, FxHashSet};

use super::repeats::{Around, repeats_safely};
use crate::facts::Facts;
use crate::facts::memory::{self, Base, Bases};
use crate::ir::{Block, Definitions, Effect, Elem, Function, Op, OpKind, Position, Type, Value};

/// One op's use of the memory at one base.
#[derive(Clone, Copy)]
pub struct Touch {
    pub number: usize,
    pub position: Position,
    pub base: Base,
    pub writes: bool,
    /// Whether it needs no barrier between one trip of a loop and the next.
    pub repeats_safely: bool,
}

enum Event {
    Junction,
    Barrier,
    Touch(Touch),
}

pub struct Barrier<'a> {
    pub node: NodeIndex,
    pub number: usize,
    pub op: &'a Op,
    /// Ops below its end can run before it, and ops above its start after it.
    pub reach: Range<usize>,
}

pub struct Flow<'a> {
    graph: DiGraph<Event, ()>,
    /// In program order, without those inside unknown ops.
    pub barriers: Vec<Barrier<'a>>,
}

impl<'a> Flow<'a> {
    /// Leaves out the ops whose numbers are in `removed`.
    pub fn of(function: &'a Function, facts: &[Facts], removed: &FxHashMap<usize, Value>) -> Self {
        let mut graph = DiGraph::new();
        let at = graph.add_node(Event::Junction);
        let mut tracer = Tracer {
            flow: Flow { graph, barriers: Vec::new() },
            function,
            facts,
            removed,
            bases: Bases::of(function),
            definitions: function.definitions(),
            around: Vec::new(),
            number: 0,
            at,
        };
        let (entry, rest) = function.op.regions[0].blocks.split_at(1);
        tracer.caller();
        tracer.block(&entry[0]);
        tracer.repeated(rest.iter());
        tracer.caller();
        tracer.flow
    }

    /// The accesses on one side of `barrier` with no barrier in between, and how many nodes that took to find.
    pub fn unfenced(&self, barrier: NodeIndex, side: Direction) -> (Vec<Touch>, usize) {
        let mut pending: Vec<_> = self.graph.neighbors_directed(barrier, side).collect();
        let (mut touches, mut visited) = (Vec::new(), FxHashSet::default());
        while let Some(node) = pending.pop() {
            match self.graph[node] {
                _ if !visited.insert(node) => continue,
                Event::Barrier => continue,
                Event::Touch(touch) => touches.push(touch),
                Event::Junction => {}
            }
            pending.extend(self.graph.neighbors_directed(node, side));
        }
        (touches, visited.len())
    }

    pub fn lift(&mut self, barrier: NodeIndex) {
        self.graph[barrier] = Event::Junction;
    }
}

struct Tracer<'a, 'b> {
    flow: Flow<'a>,
    function: &'a Function,
    facts: &'b [Facts],
    removed: &'b FxHashMap<usize, Value>,
    bases: Bases,
    definitions: Definitions<'a>,
    /// The ops around the current one, outermost first.
    around: Vec<Around<'a>>,
    number: usize,
    at: NodeIndex,
}

impl<'a> Tracer<'a, '_> {
    fn then(&mut self, event: Event) -> NodeIndex {
        let node = self.flow.graph.add_node(event);
        self.flow.graph.add_edge(self.at, node, ());
        self.at = node;
        node
    }

    fn touch(&mut self, op: &Op, base: Base, writes: bool, repeats_safely: bool) {
        self.then(Event::Touch(Touch { number: self.number, position: op.position, base, writes, repeats_safely }));
    }

    /// A function that is not a kernel starts and ends amid its caller's accesses.
    fn caller(&mut self) {
        if self.function.op.attrs.str("sym_visibility") == Some("private") {
            self.touch(&self.function.op, Base::Unknown, true, false);
        }
    }

    fn block(&mut self, block: &'a Block) {
        for op in &block.ops {
            self.number += 1;
            if op.kind == OpKind::Barrier {
                self.barrier(op);
            } else if !self.removed.contains_key(&self.number) && op.kind != OpKind::LocalDealloc {
                self.accesses(op);
            }
            if op.regions.is_empty() {
                continue;
            }
            self.around.push(Around::new(op));
            if op.kind == OpKind::If && op.regions.iter().all(|region| region.blocks.len() <= 1) {
                self.branches(op);
            } else {
                self.repeated(op.blocks());
            }
            self.around.pop();
        }
    }

    fn barrier(&mut self, op: &'a Op) {
        let node = self.then(Event::Barrier);
        if self.around.iter().all(|Around { op, .. }| op.kind.is_loop() || op.kind == OpKind::If) {
            let reach = self.number..self.number;
            self.flow.barriers.push(Barrier { node, number: self.number, op, reach });
        }
    }

    fn accesses(&mut self, op: &Op) {
        if self.is_signal(op) {
            return self.touch(op, Base::Unknown, true, false);
        }
        for access in memory::accesses(op) {
            let base = access.through.map_or(Base::Unknown, |through| self.bases.get(through));
            let is_safe =
                access.through.filter(|_| matches!(op.kind, OpKind::Store | OpKind::AtomicRmw)).is_some_and(|to| {
                    repeats_safely(to, self.function.values.ty(to).shape(), &self.around, &self.definitions, self.facts)
                });
            self.touch(op, base, access.writes, is_safe);
        }
    }

    /// Whether `op` may be a lock or a flag, which tells other programs about all the memory that this one has used.
    fn is_signal(&self, op: &Op) -> bool {
        let is_one_integer = |ty: &Type| ty.lanes() == 1 && ty.elem().is_some_and(Elem::is_int);
        match op.kind {
            OpKind::AtomicCas => true,
            OpKind::AtomicRmw => is_one_integer(self.function.values.ty(op.results[0])),
            OpKind::Load => op.effect() == Effect::Any,
            _ => false,
        }
    }

    fn branches(&mut self, op: &'a Op) {
        let (start, end) = (self.at, self.flow.graph.add_node(Event::Junction));
        for arm in 0..2 {
            self.at = start;
            op.body(arm).into_iter().for_each(|block| self.block(block));
            self.flow.graph.add_edge(self.at, end, ());
        }
        self.at = end;
    }

    /// Blocks that may each run any number of times, in any order.
    fn repeated(&mut self, blocks: impl Iterator<Item = &'a Block>) {
        let (header, start, known) = (self.then(Event::Junction), self.number, self.flow.barriers.len());
        for block in blocks {
            self.block(block);
            self.flow.graph.add_edge(self.at, header, ());
            self.at = header;
        }
        self.flow.barriers[known..].iter_mut().for_each(|barrier| barrier.reach = start..self.number + 1);
    }
}
