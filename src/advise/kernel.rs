//! A function with the price of each op, and with the ways from an op to its sources and to its users.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::python::Python;
use super::{Machine, Place};
use crate::Target;
use crate::facts::{self, Facts, Step};
use crate::ir::{Definition, Definitions, Effect, Elem, Function, Op, OpKind, Position, Type, Value};
use crate::mlir::{Frame, Locations};
use crate::target::{Cost, Line};

/// Ops that are inlined from these are shown at their call, since the author cannot change them.
const LIBRARIES: [&str; 3] = ["triton/language/", "triton_helpers.py", "triton/experimental/"];

/// One op in one role, with its price.
pub struct Row<'a> {
    pub op: &'a Op,
    pub line: Line,
}

impl Row<'_> {
    /// In one run of the function.
    pub fn cycles(&self) -> f64 {
        self.line.cycles * self.line.executions
    }
}

pub struct Kernel<'a> {
    pub function: &'a Function,
    pub definitions: Definitions<'a>,
    /// Without its listing, which is in `rows`.
    pub cost: Cost,
    facts: Vec<Facts>,
    locations: &'a Locations<'a>,
    ops: FxHashMap<Position, &'a Op>,
    rows: BTreeMap<Position, Vec<Row<'a>>>,
    /// For each value that only goes into addresses, masks and asserts, the dearest access or assert that it goes into.
    serves: FxHashMap<Value, &'a Op>,
}

pub fn is_access(op: &Op) -> bool {
    matches!(op.kind, OpKind::Load | OpKind::Store | OpKind::AtomicRmw | OpKind::AtomicCas)
}

pub fn mask_of(access: &Op) -> Option<Value> {
    match access.kind {
        OpKind::Load => access.operands.get(1).copied(),
        OpKind::Store | OpKind::AtomicRmw => access.operands.get(2).copied(),
        _ => None,
    }
}

/// The operands that say where an access goes, or what an assert tests.
fn steering(op: &Op) -> SmallVec<[Value; 2]> {
    let first = op.operands.first().copied().filter(|_| is_access(op) || op.kind == OpKind::Assert);
    first.into_iter().chain(mask_of(op)).collect()
}

impl<'a> Kernel<'a> {
    pub fn new(function: &'a Function, target: &Target, locations: &'a Locations<'a>) -> Self {
        let (mut cost, mut in_order) = (target.itemize(function), Vec::new());
        function.op.walk(&mut |op| in_order.push(op));
        let mut rows = BTreeMap::<_, Vec<_>>::new();
        for line in std::mem::take(&mut cost.listing) {
            rows.entry(line.position).or_default().push(Row { op: in_order[line.number], line });
        }
        let (definitions, facts) = (function.definitions(), facts::analyze(function));
        let ops = in_order.iter().map(|&op| (op.position, op)).collect();
        let mut kernel = Self { function, definitions, cost, facts, locations, ops, rows, serves: Default::default() };
        kernel.serves = kernel.served(in_order);
        kernel
    }

    fn served(&self, mut ops: Vec<&'a Op>) -> FxHashMap<Value, &'a Op> {
        let is_root = |op: &&&Op| match op.effect() {
            Effect::Pure => false,
            Effect::Terminator => op.kind != OpKind::Yield,
            _ => true,
        };
        let data = ops.iter().filter(is_root).flat_map(|op| op.uses().filter(|value| !steering(op).contains(value)));
        let mut seen = FxHashSet::default();
        self.search(data, &mut seen, |_| true);
        ops.retain(|op| !steering(op).is_empty());
        ops.sort_by(|a, b| self.cycles_at(b.position).total_cmp(&self.cycles_at(a.position)));
        let mut serves = FxHashMap::default();
        for op in ops {
            serves.extend(self.search(steering(op), &mut seen, |_| true).into_iter().map(|value| (value, op)));
        }
        serves
    }

    /// The values that `value` is computed from, through loops and branches, but not through memory.
    pub fn sources(&self, value: Value) -> SmallVec<[Value; 4]> {
        let yielded = |op: &Op, index: usize| -> SmallVec<[Value; 4]> {
            let initial = op.operands.get(index + if op.kind == OpKind::For { 3 } else { 0 });
            let ends = op.blocks().filter_map(|block| block.ops.last().filter(|end| end.kind == OpKind::Yield));
            let initial = initial.filter(|_| op.kind != OpKind::If).into_iter();
            initial.chain(ends.filter_map(|end| end.operands.get(index))).copied().collect()
        };
        match self.definitions.get(value) {
            Some(Definition::Result { op, index }) if op.kind.is_loop() || op.kind == OpKind::If => yielded(op, index),
            Some(Definition::Result { op, .. }) if !is_access(op) => op.operands.clone(),
            Some(Definition::Argument { owner, index: index @ 1.., .. }) if owner.kind == OpKind::For => {
                yielded(owner, index - 1)
            }
            Some(Definition::Argument { owner, index, .. }) if owner.kind == OpKind::While => yielded(owner, index),
            _ => SmallVec::new(),
        }
    }

    /// `starts` and the values behind them, the nearest first. It goes on only behind those that it `follows`.
    fn search(
        &self,
        starts: impl IntoIterator<Item = Value>,
        seen: &mut FxHashSet<Value>,
        follows: impl Fn(Value) -> bool,
    ) -> Vec<Value> {
        let mut found: Vec<Value> = starts.into_iter().filter(|&value| seen.insert(value)).collect();
        let mut next = 0;
        while let Some(&value) = found.get(next) {
            if follows(value) {
                found.extend(self.sources(value).into_iter().filter(|&source| seen.insert(source)));
            }
            next += 1;
        }
        found
    }

    /// See [`Kernel::search`].
    pub fn behind(&self, start: Value, follows: impl Fn(Value) -> bool) -> Vec<Value> {
        self.search([start], &mut FxHashSet::default(), follows)
    }

    /// The access or assert for which `op` computes an index or a condition, if its result is wanted for nothing else.
    pub fn serves(&self, op: &Op) -> Option<&'a Op> {
        self.serves.get(op.results.first().filter(|_| !is_access(op))?).copied()
    }

    pub fn ty(&self, value: Value) -> &'a Type {
        self.function.values.ty(value)
    }

    pub fn facts(&self, value: Value) -> &Facts {
        &self.facts[value.index()]
    }

    pub fn op_at(&self, position: Position) -> Option<&'a Op> {
        self.ops.get(&position).copied()
    }

    /// Those of the ops that are live.
    pub fn positions(&self) -> impl Iterator<Item = Position> {
        self.rows.keys().copied()
    }

    pub fn rows_at(&self, position: Position) -> &[Row<'a>] {
        self.rows.get(&position).map_or(&[], Vec::as_slice)
    }

    pub fn cycles_at(&self, position: Position) -> f64 {
        self.rows_at(position).iter().map(Row::cycles).sum()
    }

    /// Of all ops, with no overlap between them.
    pub fn cycles(&self) -> f64 {
        self.rows.values().flatten().map(Row::cycles).sum()
    }

    /// How often `op` runs in one run of the function.
    pub fn executions(&self, op: &Op) -> f64 {
        self.rows_at(op.position).first().map_or(1.0, |row| row.line.executions)
    }

    /// What each op would cost at best. A DMA needs no index arithmetic at all, and other machines none that is irregular.
    pub fn floors(&self, target: &Target) -> BTreeMap<Position, f64> {
        let (pricer, has_dma) = (target.pricer(self.function), Machine::of(target) == Machine::Scratchpad);
        let floor = |row: &Row| {
            let least = facts::with_view(row.op, self.function, &self.facts, |view| pricer.floor(view));
            let is_plain = || {
                let result = row.op.results[0];
                self.ty(result).elem() == Some(Elem::I1) || !self.facts(result).steps.contains(&Step::Irregular)
            };
            let is_needed = match self.serves(row.op) {
                Some(user) => !has_dma && is_access(user) && (row.op.kind == OpKind::AddPtr || is_plain()),
                None => row.op.kind != OpKind::Assert,
            };
            // The single elements that a loop moves could go as one tile.
            let is_scalar_access = is_access(row.op) && self.ty(row.op.operands[0]).is_scalar();
            let times = if is_scalar_access { row.line.executions.min(1.0) } else { row.line.executions };
            if is_needed { least.min(row.line.cycles) * times } else { 0.0 }
        };
        self.rows.iter().map(|(&position, rows)| (position, rows.iter().map(floor).fold(0.0, f64::max))).collect()
    }

    /// The place in the author's own code.
    pub fn frame(&self, loc: Option<&str>) -> Option<Frame> {
        let mut frames = self.locations.frames(loc?);
        let is_own = |frame: &Frame| !LIBRARIES.iter().any(|library| frame.file.replace('\\', "/").contains(library));
        let own = frames.iter().position(is_own).or(frames.len().checked_sub(1))?;
        Some(frames.swap_remove(own))
    }

    /// What the ops of one line of Python have in common. Without a location, an op has a line to itself.
    pub fn line_of(&self, op: &Op) -> (Option<String>, u32) {
        self.frame(op.loc.as_deref()).map_or((None, op.position.line), |frame| (Some(frame.file), frame.line))
    }

    /// "line 12", of the Python source if that is known.
    pub fn line_name(&self, op: &Op) -> String {
        format!("line {}", self.line_of(op).1)
    }

    pub fn python(&self) -> Python<'_> {
        Python::new(self)
    }

    pub fn place(&self, op: &Op) -> Place {
        let frame = self.frame(op.loc.as_deref());
        Place {
            line: op.position.line,
            source: frame.as_ref().map(Frame::to_string),
            source_line: frame.as_ref().map(|frame| frame.line),
            source_file: frame.map(|frame| frame.file),
            expression: self.python().op(op),
        }
    }
}
