//! The work that Triton's and LLVM's own passes remove, or the cache saves, so that no rewrite is credited for it.

use rustc_hash::FxHashSet;

use super::{Simt, memory};
use crate::facts::memory::{Base, Bases};
use crate::facts::{self, Facts, OpView, Operand, Step};
use crate::ir::{Block, Effect, Function, Op, OpKind, Value, Values};

/// Whether an elementwise op leaves no instruction behind.
pub fn folds(view: &OpView) -> bool {
    use OpKind::*;
    let is = |index: usize, value: i64| view.operands[index].facts.int() == Some(value);
    let either_is = |value: i64| is(0, value) || is(1, value);
    let is_identity = match view.kind {
        Addi | Ori | Xori => either_is(0),
        Subi | Shli | Shrsi | Shrui | AddPtr => is(1, 0),
        Muli => either_is(1),
        Andi => either_is(-1),
        Divsi | Divui => is(1, 1),
        Select => view.operands[0].facts.constant.is_some(),
        // Either half of an `i64` is a register of its own.
        Trunci => true,
        Extsi | Extui => view.operands[0].facts.range.lo >= 0,
        _ => false,
    };
    is_identity || facts::transfer(view).constant.is_some()
}

/// Whether an op shifts or tests consecutive indices. A thread computes only the first of those that it accesses at once.
pub fn is_on_runs(view: &OpView) -> bool {
    use OpKind::*;
    let step = |operand: &Operand, axis: usize| operand.facts.steps.get(axis).and_then(|&step| Step::nominal(step));
    let runs_along =
        |axis| view.operands.iter().map(|operand| step(operand, axis)).try_fold(0i64, |a, b| a.checked_add(b?));
    matches!(view.kind, Addi | AddPtr | Extsi | Cmpi) && (0..view.ty.rank()).any(|axis| runs_along(axis) == Some(1))
}

/// By [`Value::index`], the share of the cycles of the op that defines a value which is paid. The backend hoists
/// invariants out of loops and makes a remainder from the quotient beside it, and the cache serves some loads.
pub fn surviving_shares(chip: &Simt, function: &Function, facts: &[Facts], trip_count: f64) -> Vec<f64> {
    if chip.foldable_share == 1.0 && chip.cached_share == 1.0 {
        return Vec::new();
    }
    let values = function.values.len();
    let mut walk = Walk {
        chip,
        values: &function.values,
        facts,
        bases: Bases::of(function),
        trip_count,
        shares: vec![1.0; values],
        depths: vec![0; values],
        digits: vec![Digits::empty(); values],
        runs: vec![1.0],
        touched: Vec::new(),
        earlier_passes: 0,
    };
    function.op.blocks().for_each(|block| walk.block(block));
    walk.shares
}

/// A multiply and a subtraction, against a division.
const REMAINDER_FROM_QUOTIENT: f64 = 0.15;

bitflags::bitflags! {
    /// Which digits of the program's id a value depends on. Many programs share the value of `id / n`, and many that of
    /// `id % n`, so what is loaded from there is in the cache.
    #[derive(Clone, Copy, PartialEq, Eq)]
    struct Digits: u8 {
        const HIGH = 1;
        const LOW = 2;
    }
}

/// A quotient by less is shared by too few programs to count.
const LEAST_SHARING_DIVISOR: i64 = 16;

struct Walk<'a> {
    chip: &'a Simt,
    values: &'a Values,
    facts: &'a [Facts],
    bases: Bases,
    trip_count: f64,
    shares: Vec<f64>,
    /// In how many of the loops around it each value has to stay.
    depths: Vec<usize>,
    digits: Vec<Digits>,
    /// How often an op runs at each depth.
    runs: Vec<f64>,
    /// The buffers that have been accessed, of which so many before the last reduce.
    touched: Vec<Base>,
    earlier_passes: usize,
}

impl Walk<'_> {
    fn block(&mut self, block: &Block) {
        let here = self.runs.len() - 1;
        let is_quotient = |op: &&Op| matches!(op.kind, OpKind::Divsi | OpKind::Divui);
        let quotients: FxHashSet<&[Value]> = block.ops.iter().filter(is_quotient).map(|op| &op.operands[..]).collect();
        let mut gathered = Vec::new();
        for op in &block.ops {
            let floats = op.effect() == Effect::Pure && op.regions.is_empty();
            let needed = op.uses().map(|used| self.depths[used.index()]).max().unwrap_or(0);
            let depth = if floats { needed.min(here) } else { here };
            let has_quotient = matches!(op.kind, OpKind::Remsi | OpKind::Remui) && quotients.contains(&op.operands[..]);
            let left = self.runs[depth] / self.runs[here] * if has_quotient { REMAINDER_FROM_QUOTIENT } else { 1.0 };
            let share = match self.is_cached(op, &mut gathered) {
                true => self.chip.cached_share,
                false => left + (1.0 - left) * self.chip.foldable_share,
            };
            let digits = self.digits_of(op);
            for result in op.results.iter().map(|result| result.index()) {
                (self.depths[result], self.shares[result]) = (depth, share);
                self.digits[result] = if op.regions.is_empty() { digits } else { Digits::all() };
            }
            match op.kind {
                OpKind::Load | OpKind::Store => {
                    let base = Some(self.bases.get(op.operands[0])).filter(|base| *base != Base::Unknown);
                    self.touched.extend(base.filter(|base| !self.touched.contains(base)));
                }
                OpKind::Reduce => self.earlier_passes = self.touched.len(),
                _ => {}
            }
            self.regions(op, digits);
        }
    }

    fn digits_of(&self, op: &Op) -> Digits {
        let used = op.uses().fold(Digits::empty(), |all, used| all | self.digits[used.index()]);
        let is_small = |divisor: Value| self.facts[divisor.index()].int().is_some_and(|it| it < LEAST_SHARING_DIVISOR);
        match op.kind {
            OpKind::ProgramId => Digits::all(),
            _ if op.effect() == Effect::Any => Digits::all(),
            OpKind::Divsi | OpKind::Divui if used.is_all() && !is_small(op.operands[1]) => Digits::HIGH,
            OpKind::Remsi | OpKind::Remui if used.is_all() => Digits::LOW,
            _ => used,
        }
    }

    fn regions(&mut self, op: &Op, digits: Digits) {
        let outside = self.runs.len();
        if op.kind.is_loop() {
            let trips = facts::expected_trips(op, self.facts, self.trip_count);
            self.runs.push((self.runs[outside - 1] * trips.max(1.0)).min(f64::MAX));
        }
        let (touched, earlier_passes) = (self.touched.len(), self.earlier_passes);
        for block in op.blocks() {
            if op.kind == OpKind::If {
                self.touched.truncate(touched);
                self.earlier_passes = earlier_passes;
            }
            for arg in block.args.iter().map(|arg| arg.index()) {
                (self.depths[arg], self.digits[arg]) = (self.runs.len() - 1, digits);
            }
            self.block(block);
        }
        self.runs.truncate(outside);
    }

    /// Whether `op` loads what many programs load; or gathers from a buffer that its block has `gathered` from
    /// before, as the taps of a stencil do; or goes over a buffer again after a reduce, as the passes of a softmax do.
    fn is_cached(&self, op: &Op, gathered: &mut Vec<Base>) -> bool {
        let Some(&pointers) = op.operands.first().filter(|_| op.kind == OpKind::Load) else { return false };
        let base = self.bases.get(pointers);
        let tile = memory::tile(Operand { ty: self.values.ty(pointers), facts: &self.facts[pointers.index()] });
        let is_gather = tile.facts.steps.contains(&Step::Irregular) && base != Base::Unknown;
        let is_repeated = is_gather && gathered.contains(&base);
        if is_gather && !is_repeated {
            gathered.push(base);
        }
        is_repeated || self.touched[..self.earlier_passes].contains(&base) || !self.digits[pointers.index()].is_all()
    }
}
