//! The orders in which a function's accesses and barriers can run.

use std::ops::Range;

use petgraph::Direction;
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::FxHashSet;

use crate::facts::memory::{self, Base, Bases};
use crate::ir::{Block, Definitions, Elem, Function, Op, OpKind, Value};

/// What another program may conclude when it sees a write.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Signal {
    None,
    /// That the data which this program wrote before is there.
    OfWrites,
    /// Also that this program has finished reading, as when it gives up a lock.
    OfAllAccesses,
}

/// One op's use of the memory at one base.
#[derive(Clone, Copy)]
pub struct Touch<'a> {
    pub op: &'a Op,
    pub base: Base,
    pub writes: bool,
    pub signal: Signal,
    /// Whether it may be how this program waits for another.
    pub may_wait: bool,
}

enum Event<'a> {
    Junction,
    Barrier,
    Touch(Touch<'a>),
}

pub struct Barrier<'a> {
    pub node: NodeIndex,
    /// Its place in program order.
    pub number: usize,
    pub op: &'a Op,
    /// Ops numbered below the end of this range can run before it, and ops above the start after it.
    pub reach: Range<usize>,
}

pub struct Flow<'a> {
    graph: DiGraph<Event<'a>, ()>,
    /// In program order, without those inside unknown ops.
    pub barriers: Vec<Barrier<'a>>,
}

impl<'a> Flow<'a> {
    pub fn of(function: &'a Function, is_removed: &dyn Fn(&Op) -> bool) -> Self {
        let mut graph = DiGraph::new();
        let at = graph.add_node(Event::Junction);
        let mut tracer = Tracer {
            flow: Flow { graph, barriers: Vec::new() },
            function,
            is_removed,
            bases: Bases::of(function),
            definitions: function.definitions(),
            use_counts: function.use_counts(),
            is_sealed: false,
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
    pub fn unfenced(&self, barrier: NodeIndex, side: Direction) -> (Vec<Touch<'a>>, usize) {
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

    /// Takes a barrier out, so that later questions do not count on it.
    pub fn lift(&mut self, barrier: NodeIndex) {
        self.graph[barrier] = Event::Junction;
    }
}

struct Tracer<'a, 'b> {
    flow: Flow<'a>,
    function: &'a Function,
    is_removed: &'b dyn Fn(&Op) -> bool,
    bases: Bases,
    definitions: Definitions<'a>,
    use_counts: Vec<u32>,
    /// Whether the current op is inside one that is no loop or branch.
    is_sealed: bool,
    number: usize,
    at: NodeIndex,
}

impl<'a> Tracer<'a, '_> {
    fn then(&mut self, event: Event<'a>) -> NodeIndex {
        let node = self.flow.graph.add_node(event);
        self.flow.graph.add_edge(self.at, node, ());
        self.at = node;
        node
    }

    /// A function that is not a kernel starts and ends amid its caller's accesses.
    fn caller(&mut self) {
        let op = &self.function.op;
        if op.attrs.str("sym_visibility") == Some("private") {
            self.then(Event::Touch(Touch {
                op,
                base: Base::Unknown,
                writes: true,
                signal: Signal::None,
                may_wait: false,
            }));
        }
    }

    fn block(&mut self, block: &'a Block) {
        for op in &block.ops {
            self.number += 1;
            if op.kind == OpKind::Barrier {
                self.barrier(op);
            } else if !(self.is_removed)(op) && op.kind != OpKind::LocalDealloc {
                self.accesses(op);
            }
            if op.regions.is_empty() {
                continue;
            }
            let was_sealed = self.is_sealed;
            self.is_sealed |= !op.kind.is_loop() && op.kind != OpKind::If;
            if op.kind == OpKind::If && op.regions.iter().all(|region| region.blocks.len() <= 1) {
                self.branches(op);
            } else {
                self.repeated(op.blocks());
            }
            self.is_sealed = was_sealed;
        }
    }

    fn barrier(&mut self, op: &'a Op) {
        if !self.is_sealed {
            let (node, number) = (self.then(Event::Barrier), self.number);
            self.flow.barriers.push(Barrier { node, number, op, reach: number..number });
        }
    }

    fn accesses(&mut self, op: &'a Op) {
        for access in memory::accesses(op) {
            let base = access.through.map_or(Base::Unknown, |through| self.bases.get(through));
            let is_local = matches!(base, Base::Buffer(_));
            let (signal, may_wait) =
                if is_local { (Signal::None, false) } else { (self.signal(op), self.may_wait(op)) };
            self.then(Event::Touch(Touch { op, base, writes: access.writes, signal, may_wait }));
        }
    }

    fn is_integer(&self, value: Value) -> bool {
        self.function.values.ty(value).elem().is_some_and(|elem| !matches!(elem, Elem::Float(_)))
    }

    /// Nothing in the IR says which write is a flag, so this errs far on the safe side: only a plain store of a tile of
    /// floats is taken for data alone.
    fn signal(&self, op: &Op) -> Signal {
        match op.kind {
            OpKind::AtomicCas => Signal::OfAllAccesses,
            OpKind::AtomicRmw if self.is_integer(op.results[0]) => Signal::OfAllAccesses,
            OpKind::AtomicRmw => Signal::OfWrites,
            OpKind::Store => {
                let value = op.operands[1];
                let is_constant = self.definitions.op(value).is_some_and(|op| op.kind == OpKind::Constant);
                if op.writes_through() || is_constant && self.is_integer(value) {
                    Signal::OfAllAccesses
                } else if self.is_integer(value) || self.function.values.ty(value).lanes() == 1 {
                    Signal::OfWrites
                } else {
                    Signal::None
                }
            }
            _ => Signal::None,
        }
    }

    fn may_wait(&self, op: &Op) -> bool {
        let is_atomic = matches!(op.kind, OpKind::AtomicRmw | OpKind::AtomicCas);
        op.refetches() || is_atomic && self.use_counts[op.results[0].index()] > 0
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
