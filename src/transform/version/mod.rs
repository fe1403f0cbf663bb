//! Guarded versioning: `scf.if (the indices are small) { 32-bit index math } else { the original }`.
//!
//! [`bounds`] bounds each index by a polynomial in the arguments and program ids. A [`Plan`] says which indices are
//! wanted in 32 bits, [`guard`] collects the tests for that and derives what they prove, [`condition`] turns the tests
//! into code, and [`narrow`] copies the body with what was proved. [`guesses`] finds further things worth testing.

mod bounds;
mod condition;
mod guard;
mod guesses;
mod narrow;
mod polynomial;
#[cfg(test)]
mod tests;

use bounds::Bounds;
use guard::{Guard, Known};

use super::dead;
use crate::ir::{Attr, Attrs, Block, Builder, Elem, Function, Op, OpKind, VERSIONED, Value};

/// The ops whose operands the guard shows to fit. Each takes in those before it, and needs a longer guard.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// None: only what static ranges allow is narrowed, and there is no guard.
    Static,
    Divisions,
    /// Comparisons, conversions and products.
    Arithmetic,
    Addresses,
}

impl Reach {
    pub const ALL: [Reach; 4] = [Self::Static, Self::Divisions, Self::Arithmetic, Self::Addresses];
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Plan {
    pub reach: Reach,
    /// Whether the guard also tests that the program's tile is whole, so that the fast arm needs no bounds mask.
    pub whole_tiles: bool,
    /// Whether it tests that the innermost strides are one.
    pub unit_strides: bool,
}

impl Plan {
    pub const UNGUARDED: Plan = Plan { reach: Reach::Static, whole_tiles: false, unit_strides: false };
}

/// Makes versions of one function.
pub struct Versioner<'a> {
    bounds: Bounds<'a>,
    /// Which block of the function's body is versioned.
    block: usize,
    tried: Vec<Guard>,
}

impl<'a> Versioner<'a> {
    /// `None` if the function has been versioned, or has no block that can be.
    pub fn new(function: &'a Function) -> Option<Self> {
        let is_obstacle = |op: &Op| {
            let has_blocks = op.regions.iter().any(|region| region.blocks.len() > 1) && !op.kind.is_function();
            op.attrs.has(VERSIONED) || has_blocks || op.kind == OpKind::Unknown && !op.regions.is_empty()
        };
        if function.op.any(&is_obstacle) {
            return None;
        }
        // An `scf.if` holds one block. After an early exit, the work is in the longest of those that return.
        let returns = |block: &Block| block.ops.last().is_some_and(|end| end.successors.is_empty());
        let exits = function.op.blocks().enumerate().filter(|(_, block)| returns(block));
        let (block, _) = exits.max_by_key(|(_, block)| size(block))?;
        Some(Self { bounds: Bounds::new(function), block, tried: Vec::new() })
    }

    /// `None` if `plan` changes nothing, or comes to the same as an earlier one.
    pub fn version(&mut self, plan: Plan) -> Option<Function> {
        let function = self.bounds.function;
        let (end, body) = function.op.regions[0].blocks[self.block].ops.split_last()?;
        let guard = self.guard(body, plan);
        if self.tried.contains(&guard) || !guard.is_trivial() && function.op.any(&forbids_a_copy) {
            return None;
        }
        self.tried.push(guard.clone());

        let mut versioned = function.clone();
        let ops = &mut versioned.op.regions[0].blocks[self.block].ops;
        let fast = narrow::copy(ops, &self.bounds, &guard, &mut versioned.values)?;
        if guard.is_trivial() {
            *ops = fast;
        } else {
            let mut builder = Builder::new(&mut versioned.values);
            builder.locate_at(&function.op);
            let holds = condition::emit(&guard, &self.bounds, &mut builder);
            branch(holds, [fast, std::mem::take(ops)], end, &mut builder);
            *ops = builder.ops;
        }
        dead::remove(&mut versioned);
        Some(versioned)
    }

    fn guard(&self, body: &[Op], plan: Plan) -> Guard {
        let (bounds, mut guard) = (&self.bounds, Guard::default());
        let whole_tiles = plan.whole_tiles && !guesses::has_several_axes(bounds);
        let mut visit = |op: &Op| {
            if let Some((_, wanted)) = self.wanted(op).filter(|&(reach, _)| reach <= plan.reach) {
                wanted.iter().for_each(|&value| guard.cover(bounds, value));
                if matches!(op.kind, OpKind::Divsi | OpKind::Remsi | OpKind::Floordivsi) && !wanted.is_empty() {
                    guard.exclude_zero(bounds, op.operands[1]);
                }
            }
            if whole_tiles && guesses::is_tile_mask(bounds, op) {
                guard.fill(bounds, op.results[0], op.operands[0], op.operands[1]);
            }
            if plan.unit_strides {
                guesses::innermost_strides(bounds, op).into_iter().for_each(|stride| guard.assume_one(bounds, stride));
            }
        };
        body.iter().for_each(|op| op.walk(&mut visit));
        guard
    }

    /// The values that a guard must cover for `op` to get cheaper, and the reach that asks for it.
    fn wanted(&self, op: &Op) -> Option<(Reach, Vec<Value>)> {
        use OpKind::*;
        let bounds = &self.bounds;
        let (reach, values, least) = match op.kind {
            Divsi | Remsi | Floordivsi | Divui | Remui => {
                let can_be_unsigned = op.operands.iter().all(|&value| Known::at_best(bounds, value) == Known::Natural);
                (Reach::Divisions, &op.operands[..], if can_be_unsigned { Known::Natural } else { Known::Fits })
            }
            // Scalar arithmetic costs no more than the test that would narrow it.
            _ if !bounds.function.values.ty(*op.results.first()?).is_tensor() => return None,
            Cmpi | Minsi | Maxsi | Sitofp | Muli | Shrsi => (Reach::Arithmetic, &op.operands[..], Known::Fits),
            Fptosi => (Reach::Arithmetic, &op.results[..], Known::Fits),
            AddPtr => (Reach::Addresses, &op.operands[1..], Known::Fits),
            _ => return None,
        };
        let is_within_reach = values.iter().all(|&value| Known::at_best(bounds, value) >= least);
        let is_open = |value: &Value| Known::statically(bounds, *value) < least;
        let is_index = matches!(bounds.elem(*values.first()?), Some(Elem::I32 | Elem::I64));
        (is_index && is_within_reach).then(|| (reach, values.iter().copied().filter(is_open).collect()))
    }
}

fn size(block: &Block) -> usize {
    let mut ops = 0;
    block.ops.iter().for_each(|op| op.walk(&mut |_| ops += 1));
    ops
}

/// Whether a function with this op must not have two bodies. Triton gives the buffers of each their own shared memory,
/// and takes more registers for two pipelined loops than for one. An unknown op may be anything of the kind.
fn forbids_a_copy(op: &Op) -> bool {
    matches!(op.kind, OpKind::Dot | OpKind::LocalAlloc | OpKind::Unknown) || op.attrs.has("tt.num_stages")
}

/// Appends an `scf.if` over two bodies that end as `end` does, and then that ending.
fn branch(condition: Value, arms: [Vec<Op>; 2], end: &Op, builder: &mut Builder) {
    let results: Vec<Value> =
        end.operands.iter().map(|&value| builder.values.add(builder.values.ty(value).clone())).collect();
    let mut choice = Op::new(OpKind::If, &[condition], &results, Attrs::default().with(VERSIONED, Attr::Unit));
    for mut ops in arms {
        if let Some(last) = ops.last_mut() {
            (last.kind, last.attrs) = (OpKind::Yield, Attrs::default());
        }
        choice.regions.push(Block { args: Vec::new(), ops }.into());
    }
    builder.push(choice);
    builder.ops.push(Op { operands: results.into(), ..end.clone() });
}
