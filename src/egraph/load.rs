//! Loads a function into a skeleton and an e-graph.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::{Content, Graph, History, Id, Input, Node, Operator, Point, Skeleton, SkeletonBlock, Statement, Symbol};
use crate::facts::{self, buffers::Source};
use crate::ir::dominance::immediate_dominators;
use crate::ir::{
    Attr, Block, DYNAMIC, Effect, Elem, Extent, Function, INTERNAL, MAY_BE_UNSPECIFIED, Op, OpKind, Region, Slice,
    Type, VERSIONED, Value,
};

pub(super) struct Loader<'a> {
    pub graph: Graph,
    pub skeleton: Skeleton<'a>,
    pub sources: FxHashMap<Value, Source>,
    /// The conditions of the user's assumptions, each with its node once it has one. They stay statements as well, for
    /// the backend's sake: as e-nodes they would be folded to `true`.
    conditions: FxHashMap<Value, Option<Id>>,
    /// Pointers that look global but may lead into a local buffer or to another tile.
    foreign_pointers: FxHashSet<Value>,
    has_foreign_pointers: bool,
    pub default_trips: f64,
}

/// A loop with unknown bounds is taken to make `default_trips` trips. `None` if a block is unreachable, since
/// dominance says nothing there.
pub fn load(function: &Function, default_trips: f64) -> Option<(Graph, Skeleton<'_>)> {
    let mut facts = facts::analyze(function);
    facts::mark_specified(function, &mut facts);
    let mut loader = Loader {
        graph: Graph::with_capacity((4 * function.values.len()).min(1 << 16)),
        sources: super::statements::sources(function, &facts),
        conditions: conditions(function),
        skeleton: Skeleton {
            function,
            facts,
            classes: vec![None; function.values.len()],
            body: Vec::new(),
            statements: Vec::new(),
            inputs: Vec::new(),
            untested: Vec::new(),
        },
        foreign_pointers: FxHashSet::default(),
        has_foreign_pointers: function.op.any(&|op| makes_foreign_pointers(op, function)),
        default_trips,
    };
    loader.define(function.params(), Point::ROOT);
    loader.foreign_pointers.clear();
    for (place, &param) in function.params().iter().enumerate() {
        if !function.param_has(place, MAY_BE_UNSPECIFIED) {
            loader.graph.parameters.insert(loader.class(param)?, function.divisibility(place));
        }
    }
    // Memory starts below the root, so that what was loaded never shares a class with a constant.
    let start = loader.graph.points.add(Point::ROOT, |point, info| info.memory = point);
    loader.skeleton.body = loader.region(&function.op.regions[0], start)?;
    loader.graph.inputs = loader.skeleton.inputs.iter().map(|input| input.node).collect();
    loader.graph.rebuild();
    Some((loader.graph, loader.skeleton))
}

fn conditions(function: &Function) -> FxHashMap<Value, Option<Id>> {
    let mut conditions = FxHashMap::default();
    function.op.walk(&mut |op| {
        if op.kind == OpKind::Assume && !op.attrs.has(INTERNAL) {
            conditions.insert(op.operands[0], None);
        }
    });
    conditions
}

fn makes_foreign_pointers(op: &Op, function: &Function) -> bool {
    let is_pointer = |&value: &Value| function.values.ty(value).elem().is_some_and(Elem::is_ptr);
    matches!(op.kind, OpKind::DsaLocalPointers | OpKind::InlineAsm | OpKind::Unknown)
        && op.results.iter().any(is_pointer)
}

impl<'a> Loader<'a> {
    pub fn ty(&self, value: Value) -> &'a Type {
        self.skeleton.function.values.ty(value)
    }

    pub fn class(&self, value: Value) -> Option<Id> {
        self.skeleton.classes[value.index()]
    }

    fn define(&mut self, values: &[Value], gate: Point) {
        for &value in values {
            if self.class(value).is_none() {
                let leaf = self.graph.add(
                    Operator::new(Symbol::Leaf(value), self.ty(value).clone()),
                    gate,
                    &[],
                    History::default(),
                );
                self.graph.learn(leaf, &self.skeleton.facts[value.index()]);
                self.skeleton.classes[value.index()] = Some(leaf);
                if self.has_foreign_pointers && self.ty(value).elem().is_some_and(Elem::is_ptr) {
                    self.foreign_pointers.insert(value);
                }
            }
        }
    }

    /// Loads a region whose entry block starts at `start`, dominators first.
    fn region(&mut self, region: &'a Region, start: Point) -> Option<Vec<SkeletonBlock>> {
        let mut dominated = vec![Vec::new(); region.blocks.len()];
        if region.blocks.len() > 1 {
            for (block, dominator) in immediate_dominators(region).into_iter().enumerate().skip(1) {
                dominated[dominator?].push(block);
            }
        }
        let mut blocks = vec![Vec::new(); region.blocks.len()];
        let mut waiting: Vec<_> = region.blocks.first().map(|_| (0, start)).into_iter().collect();
        while let Some((index, mut point)) = waiting.pop() {
            if index > 0 {
                point = self.graph.points.add(point, |point, info| (info.anchor, info.memory) = (point, point));
            }
            blocks[index] = self.block(&region.blocks[index], point)?;
            let end = self.skeleton.statements[*blocks[index].last()?].before;
            waiting.extend(dominated[index].iter().rev().map(|&block| (block, end)));
        }
        Some(blocks)
    }

    fn block(&mut self, block: &'a Block, mut point: Point) -> Option<SkeletonBlock> {
        self.define(&block.args, point);
        let (mut statements, mut previous) = (Vec::new(), None);
        for (index, op) in block.ops.iter().enumerate() {
            if op.kind == OpKind::Assume {
                self.assumption(op, point)?;
                if op.attrs.has(INTERNAL) {
                    continue;
                }
            }
            let is_node = self.is_node(op) && index + 1 < block.ops.len();
            let content = match is_node {
                true if op.kind == OpKind::Store => Content::Store(self.node(op, point)?),
                true if self.conditions.contains_key(&op.results[0]) => {
                    let node = self.node(op, point)?;
                    self.conditions.insert(op.results[0], Some(node));
                    self.statement(op, point)?
                }
                true => {
                    self.skeleton.classes[op.results[0].index()] = Some(self.node(op, point)?);
                    if op.operands.iter().any(|operand| self.foreign_pointers.contains(operand)) {
                        self.foreign_pointers.insert(op.results[0]);
                    }
                    continue;
                }
                false => self.statement(op, point)?,
            };
            let (before, writes) = (point, self.writes_global_memory(op));
            point = self.graph.points.add(point, |point, info| info.memory = if writes { point } else { info.memory });
            self.define(&op.results, point);
            let earlier = previous.replace(index).map_or(&[][..], |previous| &block.ops[previous..index]);
            let node = match content {
                Content::Store(store) => Some(store),
                _ => self.expose(op, &content, before, earlier),
            };
            if let Some(node) = node {
                self.graph.last_at.insert(point, node);
                if Self::can_sink(earlier) {
                    self.graph.follows_directly.insert(before);
                }
            }
            statements.push(self.skeleton.statements.len());
            self.skeleton.statements.push(Statement { op, before, content });
        }
        Some(statements)
    }

    /// A false assumption is undefined, so it is a fact wherever its condition is sure to reach it.
    fn assumption(&mut self, op: &'a Op, point: Point) -> Option<()> {
        let value = op.operands[0];
        let condition = self.conditions.get(&value).copied().flatten().or(self.class(value))?;
        let (points, scope) = (&self.graph.points, self.graph[condition].scope.point);
        if op.attrs.has(crate::ir::LIKELIHOOD) {
            self.skeleton.untested.push((op, condition));
        } else if points[scope].anchor == points[point].anchor {
            self.graph.assume(condition);
        }
        Some(())
    }

    fn writes_global_memory(&self, op: &Op) -> bool {
        op.any(&|op| match op.kind {
            OpKind::LocalStore | OpKind::LocalDealloc | OpKind::Assume => false,
            OpKind::Store => self.ty(op.operands[0]).elem().and_then(Elem::address_space) != Some(Elem::SHARED_SPACE),
            _ => matches!(op.effect(), Effect::Write | Effect::Any),
        })
    }

    fn statement(&mut self, op: &'a Op, before: Point) -> Option<Content> {
        let is_transparent = matches!(op.kind, OpKind::For | OpKind::While | OpKind::If | OpKind::Reduce | OpKind::Scan)
            // Its arms were optimized apart, each with facts of its own.
            && !op.attrs.has(VERSIONED);
        if !op.regions.is_empty() && !is_transparent {
            let mut uses = Vec::new();
            op.walk(&mut |inner| uses.extend(inner.uses().filter_map(|value| Some((value, self.class(value)?)))));
            return Some(Content::Sealed { uses });
        }
        let uses = op.uses().map(|value| self.class(value)).collect::<Option<_>>()?;
        let surely_runs = facts::surely_runs(op, &self.skeleton.facts);
        let rewrites_memory = op.kind.is_loop() && self.writes_global_memory(op);
        let trips = facts::expected_trips(op, &self.skeleton.facts, self.default_trips);
        let mut regions = Vec::new();
        for region in &op.regions {
            let start = self.graph.points.add(before, |point, info| {
                info.anchor = if surely_runs { info.anchor } else { point };
                info.memory = if rewrites_memory { point } else { info.memory };
                if op.kind == OpKind::If && op.attrs.has(crate::ir::LIKELIHOOD) {
                    info.arm = Some(point);
                } else if op.kind.is_loop() {
                    (info.before_loop, info.arm) = (Some(before), None);
                    info.weight = (info.weight * trips.max(1.0)).min(MOST_WEIGHT);
                }
            });
            regions.push(self.region(region, start)?);
        }
        Some(Content::Op { uses, regions })
    }

    /// Whether `op` becomes an e-node.
    fn is_node(&self, op: &Op) -> bool {
        let is_plain = |&value: &Value| {
            let ty = self.ty(value);
            ty.is_scalar() || ty.is_tensor() && ty.shape().iter().all(|&size| size > 0)
        };
        if !op.operands.iter().chain(&op.results).all(is_plain) {
            return false;
        }
        match op.kind {
            OpKind::Load | OpKind::Store => {
                let pointer = op.operands[0];
                op.effect() != Effect::Any
                    && op.attrs.iter().all(|(name, _)| op.kind.own_attrs().contains(&name))
                    && self.ty(pointer).elem().and_then(Elem::address_space) == Some(Elem::GLOBAL_SPACE)
                    && !self.foreign_pointers.contains(&pointer)
            }
            _ if op.results.len() != 1 => false,
            OpKind::Reduce | OpKind::Scan => {
                facts::combiner(op).is_some() && op.body(0).is_some_and(|body| body.ops[0].attrs.is_empty())
            }
            // These may reorder elements as they like, so no two need agree.
            OpKind::Cat => false,
            // No rule can look into it.
            OpKind::InlineAsm => false,
            OpKind::Reshape => !op.attrs.flag("allow_reorder"),
            OpKind::ExtractSlice | OpKind::InsertSlice | OpKind::DsaExtractSlice | OpKind::DsaInsertSlice => {
                Slice::of(op.kind, &op.attrs, &op.operands).is_some_and(|slice| {
                    slice.sizes.iter().chain(&slice.strides).all(|extent| matches!(extent, Extent::Static(1..)))
                        && slice
                            .offsets
                            .iter()
                            .all(|offset| !matches!(*offset, Extent::Dynamic(value) if self.ty(value).is_tensor()))
                })
            }
            _ => op.effect() == Effect::Pure && op.regions.is_empty(),
        }
    }

    fn node(&mut self, op: &'a Op, point: Point) -> Option<Id> {
        let history = History { origin: Some(self.skeleton.inputs.len()), ..History::default() };
        let ty = op.results.first().map_or(Type::Unstated, |&result| self.ty(result).clone());
        let mut operator = Operator { combiner: facts::combiner(op), ..Operator::op(op.kind, op.attrs.clone(), ty) };
        let mut children: SmallVec<[Id; 4]> =
            op.operands.iter().map(|&operand| self.class(operand)).collect::<Option<_>>()?;
        self.graph.spell_out(&mut operator, &mut children, history)?;
        let needs_gate = self.graph.needs_gate(&operator, &children);
        // A load gives the same values whichever eviction policy it asks for.
        let evictions = EVICTIONS.iter().filter(|_| op.kind == OpKind::Load && op.attrs.has("evict"));
        let hinted =
            |&evict| Operator { attrs: operator.attrs.with("evict", Attr::int(evict, Elem::I32)), ..operator.clone() };
        let mut equals: SmallVec<[_; 2]> = evictions.map(|evict| self.graph.intern(hinted(evict))).collect();
        let mut node = Node { operator: self.graph.intern(operator), gate: Point::ROOT, children };
        equals.retain(|equal| *equal != node.operator);
        let points = &self.graph.points;
        let gate_at = |anchor: Point| if op.kind == OpKind::Load { anchor.max(points[point].memory) } else { anchor };
        let mut known = None;
        if op.kind == OpKind::Store {
            node.gate = point;
        } else if needs_gate {
            // The same op in a block around this one has run already.
            let anchors = std::iter::successors(Some(points[point].anchor), |&anchor| {
                Some(points[points.parent(anchor)?].anchor)
            });
            known = anchors.take(MOST_ANCHORS).enumerate().find_map(|(outwards, anchor)| {
                let mut operators = (outwards > 0).then_some(&node.operator).into_iter().chain(&equals);
                operators
                    .find_map(|&operator| self.graph.lookup(Node { operator, gate: gate_at(anchor), ..node.clone() }))
            });
            node.gate = gate_at(points[point].anchor);
        }
        let node = known.unwrap_or_else(|| self.graph.add_node(node, history));
        if op.kind == OpKind::Load && self.skeleton.facts[op.results[0].index()].is_specified {
            self.graph.learn_specified(node);
        }
        self.skeleton.inputs.push(Input { op, node, point });
        Some(node)
    }
}

impl Graph {
    /// Gives loads, stores and slices the children that the text may leave out.
    pub fn spell_out(
        &mut self,
        operator: &mut Operator,
        children: &mut SmallVec<[Id; 4]>,
        history: History,
    ) -> Option<()> {
        let kind = operator.kind()?;
        if matches!((kind, children.len()), (OpKind::Load, 1) | (OpKind::Store | OpKind::AtomicRmw, 2)) {
            children.push(self.add_constant(1, self.ty(children[0]).with_elem(Elem::I1), history)?);
        }
        if kind == OpKind::Load && children.len() == 2 {
            children.push(self.add(Operator::new(Symbol::Unspecified, operator.ty.clone()), Point::ROOT, &[], history));
        }
        if let Some(slice) = Slice::of(kind, &operator.attrs, children) {
            children.truncate(1 + usize::from(slice.inserted.is_some()));
            for offset in &slice.offsets {
                children.push(match *offset {
                    Extent::Dynamic(class) => class,
                    Extent::Static(offset) => self.add_constant(offset as u64, Elem::Index.into(), history)?,
                });
            }
            operator.attrs =
                operator.attrs.with("static_offsets", Attr::ints(&vec![DYNAMIC; slice.offsets.len()], Elem::I64));
        }
        Some(())
    }
}

/// Keeps the weights of deep loop nests finite.
const MOST_WEIGHT: f64 = 1e15;

/// How many enclosing blocks are searched for an op that has run already; a chain of `cf` blocks can be long.
const MOST_ANCHORS: usize = 16;

/// The values of a load's `evict` that mean `evict_first` and `evict_last`.
const EVICTIONS: [i64; 2] = [2, 3];
