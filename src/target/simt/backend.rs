//! The work that Triton's and LLVM's own passes remove, so that no rewrite is credited for it.

use rustc_hash::FxHashSet;

use crate::facts::{self, Facts, OpView, Operand, Step};
use crate::ir::{Block, Effect, Function, Op, OpKind, Value};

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

/// By [`Value::index`], the share of the cycles of the op that defines a value which is left once the backend has
/// hoisted invariants out of loops, and has made each remainder from the quotient beside it.
pub fn surviving_shares(function: &Function, facts: &[Facts], trip_count: f64) -> Vec<f64> {
    let values = function.values.len();
    let mut walk = Walk { facts, trip_count, shares: vec![1.0; values], depths: vec![0; values], runs: vec![1.0] };
    function.op.blocks().for_each(|block| walk.block(block));
    walk.shares
}

/// A multiply and a subtraction, against a division.
const REMAINDER_FROM_QUOTIENT: f64 = 0.15;

struct Walk<'a> {
    facts: &'a [Facts],
    trip_count: f64,
    shares: Vec<f64>,
    /// In how many of the loops around it each value has to stay.
    depths: Vec<usize>,
    /// How often an op runs at each depth.
    runs: Vec<f64>,
}

impl Walk<'_> {
    fn block(&mut self, block: &Block) {
        let here = self.runs.len() - 1;
        block.args.iter().for_each(|arg| self.depths[arg.index()] = here);
        let is_quotient = |op: &&Op| matches!(op.kind, OpKind::Divsi | OpKind::Divui);
        let quotients: FxHashSet<&[Value]> = block.ops.iter().filter(is_quotient).map(|op| &op.operands[..]).collect();
        for op in &block.ops {
            let floats = op.effect() == Effect::Pure && op.regions.is_empty();
            let depth = if floats { op.uses().map(|used| self.depths[used.index()]).max().unwrap_or(0) } else { here };
            let depth = depth.min(here);
            let has_quotient = matches!(op.kind, OpKind::Remsi | OpKind::Remui) && quotients.contains(&op.operands[..]);
            let share = self.runs[depth] / self.runs[here] * if has_quotient { REMAINDER_FROM_QUOTIENT } else { 1.0 };
            for result in &op.results {
                (self.depths[result.index()], self.shares[result.index()]) = (depth, share);
            }
            if op.kind.is_loop() {
                let trips = facts::trips(op, self.facts).map_or(self.trip_count, |trips| trips as f64);
                self.runs.push((self.runs[here] * trips.max(1.0)).min(f64::MAX));
            }
            op.blocks().for_each(|inner| self.block(inner));
            self.runs.truncate(here + 1);
        }
    }
}
