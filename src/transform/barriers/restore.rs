//! Adds the barriers that a rewritten function needs, because its accesses no longer use the lanes that they did.
//!
//! A kernel may store a tile and load it again with no barrier, since the same thread has each element both times. If
//! only the store is transposed, another thread loads the element, perhaps before it is there.
//!
//! An access that a rule made must have the position of the access that it replaces, and none may have crossed a barrier.
//! Beyond that, accesses may have been split, copied into several arms or loops, moved or dropped.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::lanes::{Lanes, Origins, Usage};
use crate::ir::{Attrs, Block, Function, Op, OpKind, Region};

/// Whether `rewritten` as it stands is sure to have no unordered pair of accesses that `input` lacks.
pub fn keeps_order(input: &Function, rewritten: &Function) -> bool {
    let planner = Planner::run(input, rewritten);
    // The lanes of one shuffled store may collide with each other.
    planner.places.is_empty() && !planner.usages.values().flatten().any(|usage| usage.conflicts_with(usage))
}

/// Inserts barriers into `rewritten` until it has no such pair, and returns them. `None` if one would have to stand
/// inside an op that is no loop or branch; `rewritten` is then unchanged.
pub fn restore_order(input: &Function, rewritten: &mut Function) -> Option<Vec<Op>> {
    let Planner { places, is_impossible, .. } = Planner::run(input, rewritten);
    if is_impossible {
        return None;
    }
    let mut barriers = Vec::new();
    if !places.is_empty() {
        // An op's address changes when its block does, so the places are counted off first.
        let mut needs_barrier = Vec::new();
        rewritten.op.walk(&mut |op| needs_barrier.push(places.contains(&std::ptr::from_ref(op))));
        insert(&mut rewritten.op, &mut needs_barrier.into_iter().skip(1), &mut barriers);
    }
    Some(barriers)
}

/// `needs_barrier` has an entry for each op inside `parent`, in program order.
fn insert(parent: &mut Op, needs_barrier: &mut impl Iterator<Item = bool>, barriers: &mut Vec<Op>) {
    for block in parent.blocks_mut() {
        for mut op in std::mem::take(&mut block.ops) {
            if needs_barrier.next() == Some(true) {
                let barrier = Op::new(OpKind::Barrier, &[], &[], Attrs::default());
                barriers.push(Op { loc: op.loc.clone(), position: op.position, ..barrier });
                block.ops.extend(barriers.last().cloned());
            }
            insert(&mut op, needs_barrier, barriers);
            block.ops.push(op);
        }
    }
}

/// The accesses that may have run since the last barrier.
type Pending<'a> = FxHashSet<Usage<'a>>;

#[derive(Default)]
struct Planner<'a> {
    usages: FxHashMap<*const Op, SmallVec<[Usage<'a>; 1]>>,
    /// The ops that need a barrier before them.
    places: FxHashSet<*const Op>,
    is_impossible: bool,
}

impl<'a> Planner<'a> {
    fn run(input: &'a Function, rewritten: &'a Function) -> Self {
        let (origins, mut planner) = (Origins::new(input, rewritten), Self::default());
        // A function that is not a kernel starts and ends amid its caller's accesses.
        let has_caller = rewritten.op.attrs.str("sym_visibility") == Some("private");
        for op in rewritten.op.blocks().flat_map(|block| &block.ops) {
            op.walk(&mut |op| {
                let mut usages = origins.usages(op);
                if has_caller && matches!(op.kind, OpKind::Return | OpKind::FuncReturn) {
                    usages.push(Usage::ANY);
                }
                if !usages.is_empty() {
                    planner.usages.insert(op, usages);
                }
            });
        }
        if planner.usages.values().flatten().any(|usage| usage.lanes != Lanes::Kept) {
            planner.region(&rewritten.op.regions[0], &mut has_caller.then_some(Usage::ANY).into_iter().collect());
        }
        planner
    }

    /// The accesses of `ops` and inside them, up to the first barrier that is sure to run.
    fn until_barrier<'o>(&self, ops: impl Iterator<Item = &'o Op>) -> Pending<'a> {
        let mut found = Pending::default();
        for op in ops.take_while(|op| op.kind != OpKind::Barrier) {
            op.walk(&mut |op| found.extend(self.usages.get(&std::ptr::from_ref(op)).into_iter().flatten().cloned()));
        }
        found
    }

    /// Puts a barrier before `op` if one of `next` needs it.
    fn order<'u>(&mut self, op: &Op, mut next: impl Iterator<Item = &'u Usage<'u>>, pending: &mut Pending<'a>) {
        if next.any(|usage| pending.iter().any(|earlier| earlier.conflicts_with(usage))) {
            self.places.insert(op);
            pending.clear();
        }
    }

    fn region(&mut self, region: &Region, pending: &mut Pending<'a>) {
        let Some((entry, rest)) = region.blocks.split_first() else { return };
        self.block(entry, pending);
        if region.jumps_back() {
            self.add_ends(rest.iter(), pending);
        }
        // Any earlier block may have come just before.
        for block in rest {
            let mut own = pending.clone();
            self.block(block, &mut own);
            pending.extend(own);
        }
    }

    /// Adds what may be pending when one of `blocks` ends.
    fn add_ends<'b>(&self, blocks: impl Iterator<Item = &'b Block>, pending: &mut Pending<'a>) {
        blocks.for_each(|block| pending.extend(self.until_barrier(block.ops.iter().rev())));
    }

    fn block(&mut self, block: &Block, pending: &mut Pending<'a>) {
        for op in &block.ops {
            if op.kind == OpKind::Barrier {
                pending.clear();
            }
            if let Some(usages) = self.usages.get(&std::ptr::from_ref(op)).cloned() {
                self.order(op, usages.iter(), pending);
                pending.extend(usages);
            }
            if !op.regions.is_empty() {
                self.regions(op, pending);
            }
        }
    }

    fn regions(&mut self, op: &Op, pending: &mut Pending<'a>) {
        if op.kind != OpKind::If {
            // One barrier before a loop is cheaper than one on each trip.
            let first: Pending = op.blocks().flat_map(|block| self.until_barrier(block.ops.iter())).collect();
            self.order(op, first.iter(), pending);
            self.add_ends(op.blocks(), pending);
        }
        let (start, known) = (pending.clone(), self.places.len());
        for region in &op.regions {
            let mut own = start.clone();
            self.region(region, &mut own);
            pending.extend(own);
        }
        self.is_impossible |= self.places.len() > known && !op.kind.is_loop() && op.kind != OpKind::If;
    }
}
