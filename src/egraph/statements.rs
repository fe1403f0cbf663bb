//! The statements of the skeleton as patterns see them.
//!
//! A statement has a node, so that one matcher serves values and statements, and a view that tells of its blocks and
//! results. A read of a local buffer that can see only one store has that store as its first child: the memory that
//! it reads is a value like any other.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::load::Loader;
use super::{Content, Graph, History, Id, Input, Operator, Order, Point, SkeletonBlock, Symbol};
use crate::facts;
use crate::facts::buffers::{Source, Staging};
use crate::ir::{Attr, Attrs, Block, Effect, Function, Op, OpKind, Type, Value};

#[derive(Clone, Debug)]
pub struct StatementView {
    pub node: Id,
    /// Its op in [`Skeleton::inputs`](super::Skeleton::inputs).
    pub origin: usize,
    pub results: SmallVec<[Id; 2]>,
    pub blocks: Vec<BlockView>,
    /// How many ops stand inside it, terminators aside, and of which kinds.
    pub ops: usize,
    pub kinds: Vec<OpKind>,
    /// How often it is expected to run its body.
    pub trips: f64,
    /// Whether it and the statement just before it could change places.
    pub is_independent_of_previous: bool,
}

#[derive(Clone, Debug)]
pub struct BlockView {
    pub node: Id,
    pub args: Vec<Id>,
    pub yields: Vec<Id>,
    /// The nodes of its statements, its terminator aside. `None` unless patterns can see them all.
    pub statements: Option<Vec<Id>>,
    /// Where its terminator stands.
    pub end: Point,
}

impl Graph {
    /// The view of a statement's node, or of the statement that a block's node belongs to.
    pub fn view(&self, node: Id) -> Option<&StatementView> {
        match self.operator(node).symbol {
            Symbol::Statement(_, number) | Symbol::Block(number, _) => self.statements.get(number as usize),
            _ => None,
        }
    }

    pub fn block(&self, node: Id) -> Option<&BlockView> {
        let Symbol::Block(_, region) = self.operator(node).symbol else { return None };
        self.view(node)?.blocks.get(usize::from(region))
    }

    /// The statement that has a leaf of this class as a result or as an argument of a block, and that leaf.
    pub fn owner(&self, class: Id) -> Option<(&StatementView, Id)> {
        let owned = |&leaf: &Id| Some((&self.statements[*self.owners.get(&leaf)? as usize], leaf));
        self[class].members.iter().take_while(|_| !self.owners.is_empty()).find_map(owned)
    }

    /// The lower bound, the upper bound and the step of the loop whose counter this is.
    pub fn counter_bounds(&self, class: Id) -> Option<[Id; 3]> {
        let (view, leaf) = self.owner(class)?;
        let is_counter = self.operator(view.node).kind() == Some(OpKind::For) && view.blocks[0].args[0] == leaf;
        let bounds = self.node(view.node).children.first_chunk().filter(|_| is_counter)?;
        Some(bounds.map(|bound| self.resolve(bound)))
    }

    /// Whether a class can be used at a point.
    pub fn is_available(&self, class: Id, point: Point) -> bool {
        self.points.dominates(self[class].scope.point, point)
    }
}

/// For each read of a local buffer that sees one store, by the value that it reads.
pub(super) fn sources(function: &Function, facts: &[facts::Facts]) -> FxHashMap<Value, Source> {
    if !function.op.any(&|op| matches!(op.kind, OpKind::LocalAlloc | OpKind::DsaAlloc)) {
        return FxHashMap::default();
    }
    Staging::of(function, facts).sources
}

/// Whether rules could replace a statement without losing what its attributes say.
fn is_matchable(op: &Op) -> bool {
    use OpKind::*;
    let is_understood = |(name, _): (&str, _)| {
        op.kind.own_attrs().contains(&name)
            || op.kind == For && (name.starts_with("tt.") || name.starts_with("tilesat."))
    };
    let is_known = matches!(op.kind, For | If | Reduce | Scan | Split | AtomicRmw | AtomicCas | Assert)
        || matches!(op.kind, LocalStore | DsaToTensor | DsaToBuffer)
        || matches!(op.kind, LocalAlloc | LocalLoad) && op.operands.len() == 1;
    is_known
        && op.attrs.iter().all(is_understood)
        && !op.attrs.flag("unsignedCmp")
        && op.regions.iter().all(|region| region.blocks.len() <= 1)
}

fn has_effect(op: &Op, effects: &[Effect]) -> bool {
    op.any(&|op| effects.contains(&op.effect()))
}

const WRITES: &[Effect] = &[Effect::Write, Effect::Any];
const TOUCHES: &[Effect] = &[Effect::Read, Effect::Write, Effect::Any];

/// Whether `later` neither uses a result of `earlier` nor conflicts with it in memory.
fn is_independent(earlier: &Op, later: &Op) -> bool {
    let results: FxHashSet<Value> = earlier.results.iter().copied().collect();
    let conflicts = |writer, other| has_effect(writer, WRITES) && has_effect(other, TOUCHES);
    !(later.any(&|op| op.uses().any(|used| results.contains(&used)))
        || conflicts(earlier, later)
        || conflicts(later, earlier))
}

impl<'a> Loader<'a> {
    /// Gives the statement that was just loaded a node, if patterns can match it, and returns that. `earlier` is the
    /// statement before it in its block, and the ops between the two.
    pub(super) fn expose(&mut self, op: &'a Op, content: &Content, before: Point, earlier: &[Op]) -> Option<Id> {
        let Content::Op { uses, regions } = content else { return None };
        let source = op.results.first().and_then(|result| self.sources.remove(result));
        (source.is_some() || is_matchable(op)).then_some(())?;
        let mut children: SmallVec<[Id; 4]> = uses[..].into();
        let ty = match op.results[..] {
            [result] if op.regions.is_empty() => self.ty(result).clone(),
            _ => Type::Unstated,
        };
        let attrs = op.attrs.filter(|name| op.kind.own_attrs().contains(&name));
        let mut operator = Operator::op(op.kind, attrs, ty);
        self.graph.spell_out(&mut operator, &mut children, History::default())?;
        if let Some(source) = source {
            self.read_after_store(op, &source, &operator, &mut children, before)?;
        }
        let node = self.add_statement(op, operator, &children, before);

        let number = self.graph.statements.len() as u32 - 1;
        let blocks = op.regions.iter().zip(regions).enumerate().map(|(index, (region, blocks))| {
            self.block_view((number, index as u8), region.blocks.first().zip(blocks.first()), before)
        });
        let blocks: Vec<BlockView> = blocks.collect::<Option<_>>()?;
        let results: SmallVec<_> = op.results.iter().map(|&result| self.class(result)).collect::<Option<_>>()?;
        let leaves = results.iter().chain(blocks.iter().flat_map(|block| &block.args));
        self.graph.owners.extend(leaves.map(|&leaf| (leaf, number)));
        if op.kind == OpKind::For {
            self.graph.orders.push(Order { less: blocks[0].args[0], greater: uses[1], gap: 1 });
        }

        let trips = facts::expected_trips(op, &self.skeleton.facts, self.default_trips);
        let view = self.graph.statements.last_mut()?;
        (view.results, view.blocks, view.trips) = (results, blocks, trips);
        view.is_independent_of_previous = earlier.first().is_some_and(|previous| is_independent(previous, op));
        for inner in op.blocks().flat_map(|block| &block.ops) {
            inner.walk(&mut |inner| {
                view.ops += usize::from(inner.effect() != Effect::Terminator);
                if !view.kinds.contains(&inner.kind) {
                    view.kinds.push(inner.kind);
                }
            });
        }
        Some(node)
    }

    /// Whether the first of these ops, a statement, could be moved down past the others.
    pub(super) fn can_sink(ops: &[Op]) -> bool {
        let Some((statement, between)) = ops.split_first() else { return false };
        let writes = !between.is_empty() && has_effect(statement, WRITES);
        between.iter().all(|op| {
            !(writes && op.effect() == Effect::Read || op.uses().any(|used| statement.results.contains(&used)))
        })
    }

    fn add_statement(&mut self, op: &'a Op, mut operator: Operator, children: &[Id], before: Point) -> Id {
        let (origin, kind) = (self.skeleton.inputs.len(), operator.kind().unwrap_or(op.kind));
        operator.symbol = Symbol::Statement(kind, self.graph.statements.len() as u32);
        let node = self.graph.add(operator, before, children, History { origin: Some(origin), ..History::default() });
        self.skeleton.inputs.push(Input { op, node, point: before });
        self.graph.statements.push(StatementView {
            node,
            origin,
            results: SmallVec::new(),
            blocks: Vec::new(),
            ops: 0,
            kinds: Vec::new(),
            trips: 1.0,
            is_independent_of_previous: false,
        });
        node
    }

    /// An `scf.if` with no `else` has an empty block there.
    fn block_view(
        &mut self,
        name: (u32, u8),
        block: Option<(&Block, &SkeletonBlock)>,
        before: Point,
    ) -> Option<BlockView> {
        let operator = Operator::new(Symbol::Block(name.0, name.1), Type::Unstated);
        let node = self.graph.add(operator, before, &[], History::default());
        let mut view =
            BlockView { node, args: Vec::new(), yields: Vec::new(), statements: Some(Vec::new()), end: before };
        if let Some((block, statements)) = block {
            let terminator = &self.skeleton.statements[*statements.last()?];
            view.args = block.args.iter().map(|&arg| self.class(arg)).collect::<Option<_>>()?;
            (view.yields, view.end) = (terminator.content.uses().to_vec(), terminator.before);
            let ends = statements[1..].iter().map(|&next| self.skeleton.statements[next].before);
            view.statements = ends.map(|after| self.graph.last_at.get(&after).copied()).collect();
        }
        Some(view)
    }

    /// Puts the store that a read sees in place of its buffer. The store is spelled in the dialect of the read, and the
    /// views between the two become further children.
    fn read_after_store(
        &mut self,
        read: &'a Op,
        source: &Source,
        operator: &Operator,
        children: &mut SmallVec<[Id; 4]>,
        before: Point,
    ) -> Option<()> {
        let value = self.class(source.value)?;
        let (kind, operands): (_, SmallVec<[Id; 4]>) = match read.kind {
            OpKind::Load => (OpKind::Store, [children[0], value, children[1]][..].into()),
            OpKind::LocalLoad => (OpKind::LocalStore, [value, self.class(source.buffer)?][..].into()),
            _ => (OpKind::DsaToBuffer, [value, children[0]][..].into()),
        };
        let store = Operator::new(Symbol::Statement(kind, u32::MAX), Type::Unstated);
        children[0] = self.graph.add(store, before, &operands, History::default());
        for &view in &source.views {
            children.push(self.class(view)?);
        }

        // Rule files of the first release name every such read `tilesat.staged_read`.
        let is_whole = read.kind != OpKind::Load || self.graph[children[1]].facts.constant == Some(1);
        if is_whole && source.views.is_empty() {
            let attrs = Attrs::default().with("buffer", Attr::Type(self.ty(source.buffer).clone()));
            self.add_statement(read, Operator::op(OpKind::StagedRead, attrs, operator.ty.clone()), &[value], before);
            self.graph.statements.last_mut()?.results = [self.class(read.results[0])?][..].into();
        }
        Some(())
    }
}
