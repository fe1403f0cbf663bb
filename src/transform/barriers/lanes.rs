//! Whether each access of a rewritten function still reaches every element from the lane that the input used.

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::samples::Samples;
use crate::facts::memory;
use crate::ir::{Elem, Function, Op, OpKind, Position, Spelled, Type, Value};

/// What decides which thread has which lane: a shape, and in TTGIR a layout.
pub type Tile<'a> = (&'a [i64], Option<&'a Spelled>);

/// How the lanes of an access relate to those of the access that it replaces.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Lanes<'a> {
    Kept,
    /// Axis `i` was axis `order[i]`, and this is the layout now.
    Transposed(SmallVec<[usize; 4]>, Option<&'a Spelled>),
    /// The tile was transposed to this order, and then reshaped to one axis.
    Flattened(SmallVec<[usize; 4]>),
    /// In a way that is not known, so that it agrees with no access, not even with itself.
    Shuffled,
}

/// What matters of an access for the order among threads.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Usage<'a> {
    /// Whether it is to local memory, and its tile in the input. `None` for an op that may make any access.
    pub original: Option<(bool, Tile<'a>)>,
    pub writes: bool,
    pub lanes: Lanes<'a>,
}

impl Usage<'_> {
    /// Of a call, a caller or an unknown op.
    pub const ANY: Self = Self { original: None, writes: true, lanes: Lanes::Kept };

    /// Whether two accesses may have been in order in the input, with no barrier, and no longer are. Any two pointers may
    /// alias. Where the tiles differed in the input, the pair was unordered there too.
    pub fn conflicts_with(&self, other: &Self) -> bool {
        (self.writes || other.writes)
            && self.original.zip(other.original).is_none_or(|(a, b)| a == b)
            && (self.lanes != other.lanes || self.lanes == Lanes::Shuffled)
    }
}

/// An op that reads or writes one tile.
#[derive(Clone, Copy)]
struct TileAccess<'a> {
    /// Its pointers, or the tensor that it moves to or from a buffer.
    value: Value,
    ty: &'a Type,
    is_local: bool,
    writes: bool,
}

impl<'a> TileAccess<'a> {
    fn of(op: &Op, function: &'a Function) -> Option<Self> {
        let value = match op.kind {
            OpKind::Load | OpKind::Store | OpKind::AtomicRmw | OpKind::AtomicCas | OpKind::LocalStore => op.operands[0],
            OpKind::LocalLoad => op.results[0],
            _ => return None,
        };
        let ty = function.values.ty(value);
        let is_local = matches!(op.kind, OpKind::LocalLoad | OpKind::LocalStore)
            || ty.elem()?.address_space() == Some(Elem::SHARED_SPACE);
        Some(Self { value, ty, is_local, writes: !matches!(op.kind, OpKind::Load | OpKind::LocalLoad) })
    }

    fn tile(&self) -> Tile<'a> {
        (self.ty.shape(), self.ty.encoding())
    }

    /// What a rewrite cannot change.
    fn kind(&self) -> (bool, bool) {
        (self.is_local, self.writes)
    }
}

fn moves_lanes(kind: OpKind) -> bool {
    use OpKind::*;
    matches!(kind, Trans | Reshape | Gather | Join | Split | Cat | DsaBitcast)
        || matches!(kind, ExtractSlice | InsertSlice | DsaExtractSlice | DsaInsertSlice | ExtractTile | InsertTile)
}

/// Traces the accesses of a rewritten function back to the input, by their positions.
pub struct Origins<'a> {
    functions: [&'a Function; 2],
    samples: OnceCell<[Samples<'a>; 2]>,
    accesses: FxHashMap<Position, SmallVec<[TileAccess<'a>; 1]>>,
    /// One access of each kind and tile.
    distinct: Vec<TileAccess<'a>>,
    /// Where rewriting has put ops that move elements to other lanes.
    shuffles: FxHashSet<Position>,
    /// The operand of each reshape of the rewritten function that keeps the order of its elements.
    reshaped: FxHashMap<Value, Value>,
    /// The accesses of the rewritten function that stand in more loops than any at their position did.
    pieces: FxHashSet<*const Op>,
}

/// Calls `visit` with each op inside `parent`, and the number of loops around it.
fn walk_loops<'a>(parent: &'a Op, depth: usize, visit: &mut impl FnMut(&'a Op, usize)) {
    for op in parent.blocks().flat_map(|block| &block.ops) {
        visit(op, depth);
        walk_loops(op, depth + usize::from(op.kind.is_loop()), visit);
    }
}

impl<'a> Origins<'a> {
    pub fn new(input: &'a Function, rewritten: &'a Function) -> Self {
        let (mut accesses, mut distinct, mut seen) =
            (FxHashMap::<_, SmallVec<_>>::default(), Vec::new(), FxHashSet::default());
        let mut depths = FxHashMap::<Position, usize>::default();
        walk_loops(&input.op, 0, &mut |op, depth| {
            if let Some(access) = TileAccess::of(op, input) {
                depths.entry(op.position).and_modify(|most| *most = depth.max(*most)).or_insert(depth);
                accesses.entry(op.position).or_default().push(access);
                distinct.extend(seen.insert((access.kind(), access.tile())).then_some(access));
            }
        });
        let (mut shuffles, mut reshaped) = (FxHashSet::default(), FxHashMap::default());
        let mut pieces = FxHashSet::default();
        walk_loops(&rewritten.op, 0, &mut |op, depth| {
            if depth > 0 && depths.get(&op.position).is_some_and(|&was| was < depth) {
                pieces.insert(std::ptr::from_ref(op));
            }
            shuffles.extend(moves_lanes(op.kind).then_some(op.position));
            if op.kind == OpKind::Reshape && !op.attrs.flag("allow_reorder") {
                reshaped.insert(op.results[0], op.operands[0]);
            }
        });
        Self { functions: [input, rewritten], samples: OnceCell::new(), accesses, distinct, shuffles, reshaped, pieces }
    }

    /// One for each access of the input that `op` may stand for.
    pub fn usages(&self, op: &Op) -> SmallVec<[Usage<'a>; 1]> {
        let Some(new) = TileAccess::of(op, self.functions[1]) else {
            return if self.may_access_anything(op) { SmallVec::from_buf([Usage::ANY]) } else { SmallVec::new() };
        };
        let usage = |old: &TileAccess<'a>, lanes| Usage {
            original: Some((old.is_local, old.tile())),
            writes: old.writes,
            lanes,
        };
        let is_alike = |old: &&TileAccess| old.kind() == new.kind();
        let here = || self.accesses.get(&op.position).into_iter().flatten().filter(is_alike);
        if here().next().is_none() {
            // Such a load took the place of its user, as when a slice of a load became a smaller load.
            return self.distinct.iter().filter(is_alike).map(|old| usage(old, Lanes::Shuffled)).collect();
        }
        // A loop that a rule made moves a piece on each trip, even if the tile that holds it has the old shape.
        let is_piece = self.pieces.contains(&std::ptr::from_ref(op));
        here()
            .map(|old| usage(old, if is_piece { Lanes::Shuffled } else { self.lanes(old, &new, op.position) }))
            .collect()
    }

    fn may_access_anything(&self, op: &Op) -> bool {
        let may_be_address = |&value: &Value| {
            let ty = self.functions[1].values.ty(value);
            ty.elem().is_none_or(|elem| elem.is_ptr() || elem == Elem::I64) || matches!(ty, Type::MemDesc(_))
        };
        memory::accesses(op).iter().any(|access| access.through.is_none()) && op.operands.iter().any(may_be_address)
    }

    fn lanes(&self, old: &TileAccess<'a>, new: &TileAccess<'a>, position: Position) -> Lanes<'a> {
        // A rule that moves the lanes of an access must move its value the same way, with ops at its position.
        let is_untouched = old.tile() == new.tile() && !self.shuffles.contains(&position);
        let sizes = old.ty.shape();
        let has_equal_axes = (0..sizes.len()).any(|axis| sizes[axis] > 1 && sizes[..axis].contains(&sizes[axis]));
        if is_untouched && !has_equal_axes {
            return Lanes::Kept;
        }
        // Those ops may have cancelled, and a square tile has its old shape when it is transposed. The addresses tell.
        match self.transposition(old, new) {
            Some(order) => Lanes::Transposed(order, new.ty.encoding()),
            None if is_untouched => Lanes::Kept,
            None => self.flattening(old, new).map_or(Lanes::Shuffled, Lanes::Flattened),
        }
    }

    /// The order that the axes of `old` have in the tile that `new` is a flat view of, if it is one.
    fn flattening(&self, old: &TileAccess, new: &TileAccess) -> Option<SmallVec<[usize; 4]>> {
        let value = *self.reshaped.get(&new.value).filter(|_| new.ty.rank() == 1 && new.ty.encoding().is_none())?;
        let tile = TileAccess { value, ty: self.functions[1].values.ty(value), ..*new };
        self.transposition(old, &tile).or_else(|| {
            let [before, after] = self.samples.get_or_init(|| self.functions.map(Samples::of));
            let stays = |axis| before.distances(old.value, axis) == after.distances(value, axis);
            let axes = 0..old.ty.rank();
            (old.tile() == tile.tile() && axes.clone().all(stays)).then(|| axes.collect())
        })
    }

    /// The order of axes that turns `old` into `new`, if their sampled addresses show that some axis has moved. Not every
    /// axis need match, since a guard such as `stride == 1` changes an address on arguments that fail it.
    fn transposition(&self, old: &TileAccess, new: &TileAccess) -> Option<SmallVec<[usize; 4]>> {
        let (from, to) = (old.ty.shape(), new.ty.shape());
        if from.len() != to.len() || from.len() < 2 {
            return None;
        }
        let [before, after] = self.samples.get_or_init(|| self.functions.map(Samples::of));
        let agree = |was: usize, is: usize| {
            from[was] == to[is] && before.distances(old.value, was) == after.distances(new.value, is)
        };
        let mut order: SmallVec<[_; 4]> = (0..to.len()).map(|axis| agree(axis, axis).then_some(axis)).collect();
        let mut has_moved = false;
        for must_agree in [true, false] {
            for axis in 0..to.len() {
                let is_free = |&was: &usize| !order.contains(&Some(was)) && from[was] == to[axis];
                let found = (0..from.len()).filter(is_free).find(|&was| !must_agree || agree(was, axis));
                has_moved |= must_agree && order[axis].is_none() && found.is_some() && to[axis] > 1;
                order[axis] = order[axis].or(found);
            }
        }
        order.into_iter().collect::<Option<_>>().filter(|_| has_moved)
    }
}
