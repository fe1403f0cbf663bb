//! Removal of whatever cannot change what a function does.
//!
//! Liveness spreads from the effects, so dead cycles through loops go too. A write to a local buffer is not an effect
//! in itself: it comes alive with the buffer, which any other live use of the buffer brings about.

use crate::facts::memory;
use crate::ir::{Attr, Block, Effect, Function, Op, OpKind, Value};

/// Removes unused values, buffers that are never read, and unused results of `scf.for` and `scf.if`.
pub fn remove(function: &mut Function) {
    remove_masked_off(function);
    let values = function.values.len();
    let mut graph =
        Graph { first_edge: vec![NO_EDGE; values], edges: Vec::new(), roots: Vec::new(), buffers: vec![None; values] };
    graph.add(&function.op, None, false);
    Sweep { live: graph.reachable(), next_op: values }.op(&mut function.op);
}

/// Removes the stores whose mask is the constant `false`.
fn remove_masked_off(function: &mut Function) {
    let mut is_false = vec![false; function.values.len()];
    function.op.walk(&mut |op| {
        if op.kind == OpKind::Constant && op.attrs.splat_value() == Some(0) {
            is_false[op.results[0].index()] = true;
        }
    });
    let is_off = |op: &Op| op.kind == OpKind::Store && op.operands.get(2).is_some_and(|mask| is_false[mask.index()]);
    function.op.walk_mut(&mut |op| op.blocks_mut().for_each(|block| block.ops.retain(|op| !is_off(op))));
}

/// A value's index, or the number of values plus an op's place in program order.
type Node = usize;

const NO_EDGE: usize = usize::MAX;

/// What each value and op keeps alive.
struct Graph {
    /// By node, the head of its linked list in `edges`.
    first_edge: Vec<usize>,
    /// What is needed, and the next edge of the same node.
    edges: Vec<(Node, usize)>,
    roots: Vec<Node>,
    /// By value, the local buffer that it names, views or points into.
    buffers: Vec<Option<Value>>,
}

impl Graph {
    fn needs(&mut self, node: Node, needed: Node) {
        self.edges.push((needed, self.first_edge[node]));
        self.first_edge[node] = self.edges.len() - 1;
    }

    /// `pinned` says that the op stands inside an unknown one.
    fn add(&mut self, op: &Op, parent: Option<(Node, &Op)>, pinned: bool) {
        let node = self.first_edge.len();
        self.first_edge.push(NO_EDGE);
        op.results.iter().for_each(|result| self.needs(result.index(), node));
        self.track_buffers(op);

        let is_terminator = op.effect() == Effect::Terminator;
        if let Some((parent, _)) = parent {
            self.needs(node, parent);
            if is_terminator {
                self.needs(parent, node);
            }
        }
        if has_separable_results(op) {
            self.add_separable(op, node, pinned);
        } else if !(is_terminator && parent.is_some_and(|(_, parent)| has_separable_results(parent))) {
            op.uses().for_each(|used| self.needs(node, used.index()));
        }

        if pinned || is_marked_access(op) {
            self.roots.push(node);
        } else if let Some(buffer) = self.written_buffer(op) {
            self.needs(buffer.index(), node);
        } else if op.kind == OpKind::While || matches!(op.effect(), Effect::Write | Effect::Any) {
            self.roots.push(node);
        }

        for inner in op.blocks().flat_map(|block| &block.ops) {
            self.add(inner, Some((node, op)), pinned || op.kind == OpKind::Unknown);
        }
    }

    /// Ties each result to what feeds it, and the op only to its bounds or condition.
    fn add_separable(&mut self, op: &Op, node: Node, pinned: bool) {
        let (control, initial) = op.operands.split_at(control_operands(op));
        control.iter().for_each(|value| self.needs(node, value.index()));
        for (place, result) in op.results.iter().map(|result| result.index()).enumerate() {
            if pinned {
                self.roots.push(result);
            }
            for end in op.blocks().filter_map(|block| block.ops.last()) {
                self.needs(result, end.operands[place].index());
            }
            if let (Some(initial), Some(body)) = (initial.get(place), op.body(0)) {
                self.needs(result, initial.index());
                self.needs(body.args[place + 1].index(), result);
            }
        }
    }

    fn track_buffers(&mut self, op: &Op) {
        use OpKind::*;
        let buffer = match op.kind {
            LocalAlloc | DsaAlloc => op.results.first().copied(),
            MemdescIndex | MemdescSubslice | MemdescTrans | LocalPointers | DsaLocalPointers | AddPtr | Splat
            | Broadcast | ExpandDims | ConvertLayout => op.operands.first().and_then(|from| self.buffers[from.index()]),
            _ => return,
        };
        op.results.iter().for_each(|result| self.buffers[result.index()] = buffer);
    }

    fn written_buffer(&self, op: &Op) -> Option<Value> {
        if op.effect() != Effect::Write {
            return None;
        }
        self.buffers[memory::accesses(op).iter().find(|access| access.writes)?.through?.index()]
    }

    fn reachable(mut self) -> Vec<bool> {
        let mut live = vec![false; self.first_edge.len()];
        while let Some(node) = self.roots.pop() {
            if !std::mem::replace(&mut live[node], true) {
                let mut edge = self.first_edge[node];
                while let Some(&(needed, next)) = self.edges.get(edge) {
                    self.roots.push(needed);
                    edge = next;
                }
            }
        }
        live
    }
}

/// The vendor's later passes look for these.
fn is_marked_access(op: &Op) -> bool {
    matches!(op.kind, OpKind::Load | OpKind::Store) && op.attrs.has("DiscreteMemAccess")
}

/// Whether single results can be dropped. Hints such as `tt.divisibility_arg1`, and lists, go by position.
fn has_separable_results(op: &Op) -> bool {
    matches!(op.kind, OpKind::For | OpKind::If)
        && op.regions.iter().all(|region| region.blocks.len() <= 1)
        && op.attrs.iter().all(|(name, attr)| !name.contains("_arg") && !matches!(attr, Attr::List(_)))
}

/// How many leading operands are bounds or a condition.
fn control_operands(op: &Op) -> usize {
    if op.kind == OpKind::For { 3 } else { 1 }
}

/// Drops what is not live, numbering ops as [`Graph::add`] did.
struct Sweep {
    live: Vec<bool>,
    next_op: Node,
}

impl Sweep {
    /// Returns whether `op` stays.
    fn op(&mut self, op: &mut Op) -> bool {
        let stays = self.live[self.next_op];
        self.next_op += 1;
        op.blocks_mut().for_each(|block| block.ops.retain_mut(|inner| self.op(inner)));
        if stays && has_separable_results(op) && op.results.iter().any(|result| !self.live[result.index()]) {
            self.drop_results(op);
        }
        stays
    }

    fn drop_results(&self, op: &mut Op) {
        let used: Vec<bool> = op.results.iter().map(|result| self.live[result.index()]).collect();
        let keep_after = |leading: usize| std::iter::repeat_n(true, leading).chain(used.iter().copied());
        let kept = |values: &[Value], leading| -> Vec<Value> {
            values.iter().zip(keep_after(leading)).filter_map(|(&value, keep)| keep.then_some(value)).collect()
        };
        op.operands = kept(&op.operands, control_operands(op)).into();
        op.results = kept(&op.results, 0).into();
        for Block { args, ops } in op.blocks_mut() {
            *args = kept(args, 1);
            if let Some(end) = ops.last_mut() {
                end.operands = kept(&end.operands, 0).into();
            }
        }
    }
}
