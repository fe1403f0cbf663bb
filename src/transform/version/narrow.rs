//! The fast arm: a copy of a block with 32-bit index math.
//!
//! Every `i64` gets a *twin* that holds its low half. Twins of sums and products are right whatever wraps; an op that
//! looks at the whole of a value takes its twin only if the value is known to fit. Dead code removal then keeps
//! whichever of the two is used.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::bounds::{Bounds, rearranges};
use super::guard::{Guard, Known};
use crate::ir::{Block, Builder, Elem, Op, OpKind, Region, Value, ValueInfo, Values};

/// Copies `ops`, which stand in one block, under the assumption that `guard` holds. `None` if it allows no change.
pub fn copy(ops: &[Op], bounds: &Bounds, guard: &Guard, values: &mut Values) -> Option<Vec<Op>> {
    let mut arm = Arm {
        bounds,
        guard,
        known: guard.consequences(bounds),
        builder: Builder::new(values),
        copies: FxHashMap::default(),
        twins: FxHashMap::default(),
        truncated: Vec::new(),
        is_changed: false,
    };
    // With the high half of an argument known, the backend makes a product of it with one widening multiply.
    for &param in bounds.function.params() {
        if arm.is_wide(param) && arm.known(param) >= Known::Fits {
            let twin = arm.twin(param);
            arm.stands_for(param, twin);
        }
    }
    ops.iter().for_each(|op| arm.op(op));
    arm.is_changed.then_some(arm.builder.ops)
}

struct Arm<'a> {
    bounds: &'a Bounds<'a>,
    guard: &'a Guard,
    known: Vec<Known>,
    builder: Builder<'a>,
    /// Both are by the original value.
    copies: FxHashMap<Value, Value>,
    twins: FxHashMap<Value, Value>,
    /// The values whose twins were made on first use, and so are not visible outside the block of that use.
    truncated: Vec<Value>,
    is_changed: bool,
}

impl Arm<'_> {
    fn known(&self, value: Value) -> Known {
        self.known[value.index()].max(Known::statically(self.bounds, value))
    }

    fn is_wide(&self, value: Value) -> bool {
        self.bounds.elem(value) == Some(Elem::I64)
    }

    fn copy_of(&self, value: Value) -> Value {
        self.copies.get(&value).copied().unwrap_or(value)
    }

    /// The twin of an `i64`; the copy of anything else.
    fn twin(&mut self, value: Value) -> Value {
        match self.twins.get(&value) {
            Some(&twin) => twin,
            None if self.is_wide(value) => {
                let twin = self.builder.cast(OpKind::Trunci, self.copy_of(value), Elem::I32);
                self.twins.insert(value, twin);
                self.truncated.push(value);
                twin
            }
            None => self.copy_of(value),
        }
    }

    fn define(&mut self, original: Value) -> Value {
        let copy = self.builder.values.push(self.builder.values[original].clone());
        self.copies.insert(original, copy);
        copy
    }

    fn op(&mut self, op: &Op) {
        self.builder.locate_at(op);
        let &[result] = &op.results[..] else { return self.keep(op) };
        if self.guard.true_masks.contains(&result) {
            let all = self.builder.int(1, self.builder.values.ty(result).clone());
            self.copies.insert(result, all);
            self.is_changed = true;
        } else if let Some(factor) = self.times_one(op) {
            self.copies.insert(result, self.copy_of(factor));
            self.is_changed = true;
        } else if let Some(kind) = self.narrow_kind(op) {
            let narrow = self.on_twins(op, kind);
            self.stands_for(result, narrow);
            self.is_changed = true;
        } else if let Some(twin) = self.low_half(op, result) {
            if self.known(result) >= Known::Fits && op.kind.is_elementwise() {
                self.stands_for(result, twin);
            } else {
                self.twins.insert(result, twin);
                self.keep(op);
            }
        } else {
            self.keep(op);
        }
    }

    /// The other factor, if `op` multiplies by an argument that the guard has found to be one.
    fn times_one(&self, op: &Op) -> Option<Value> {
        let &[a, b] = op.operands.first_chunk().filter(|_| op.kind == OpKind::Muli)?;
        let is_one = |value: Value| {
            let is_proved = self.known[value.index()] == Known::Natural;
            is_proved && self.bounds.input(value).is_some_and(|input| self.guard.ones.contains(&input))
        };
        [(a, b), (b, a)].into_iter().find_map(|(factor, other)| is_one(other).then_some(factor))
    }

    /// The op that gives the result of `op` from the twins of its operands, if they must fit for that and do.
    fn narrow_kind(&self, op: &Op) -> Option<OpKind> {
        use OpKind::*;
        let all = |known| op.operands.iter().all(|&operand| self.known(operand) >= known);
        let is_wide = op.operands.last().is_some_and(|&last| self.is_wide(last));
        let is_index = is_wide || op.operands.last().is_some_and(|&last| self.bounds.elem(last) == Some(Elem::I32));
        let shifts_little = || self.bounds.facts[op.operands[1].index()].range.within(0, 31);
        match op.kind {
            Divsi | Floordivsi if is_index && all(Known::Natural) => Some(Divui),
            Remsi if is_index && all(Known::Natural) => Some(Remui),
            Fptosi if self.is_wide(op.results[0]) && self.known(op.results[0]) >= Known::Fits => Some(Fptosi),
            _ if !is_wide => None,
            Divsi | Remsi => {
                // The smallest `i32` divided by -1 does not fit.
                let (dividend, divisor) = (self.known(op.operands[0]), self.known(op.operands[1]));
                (all(Known::Fits) && (dividend >= Known::Symmetric || divisor == Known::Natural)).then_some(op.kind)
            }
            Divui | Remui | Uitofp => all(Known::Natural).then_some(op.kind),
            // Sign extension keeps the unsigned order too.
            Cmpi | Minsi | Maxsi | Minui | Maxui | Sitofp => all(Known::Fits).then_some(op.kind),
            Absi => all(Known::Symmetric).then_some(Absi),
            Shrsi => (all(Known::Fits) && shifts_little()).then_some(Shrsi),
            Shrui => (all(Known::Natural) && shifts_little()).then_some(Shrui),
            AddPtr => (self.known(op.operands[1]) >= Known::Fits).then_some(AddPtr),
            _ => None,
        }
    }

    /// The twin of the result of `op`, if it follows from the low halves of its operands.
    fn low_half(&mut self, op: &Op, result: Value) -> Option<Value> {
        use OpKind::*;
        if !self.is_wide(result) {
            let truncates = op.kind == Trunci && self.bounds.elem(result) == Some(Elem::I32) && op.attrs.is_empty();
            return truncates.then(|| self.twin(op.operands[0]));
        }
        match op.kind {
            Constant => {
                let ty = self.builder.values.ty(result).with_elem(Elem::I32);
                Some(self.builder.int(op.attrs.splat_value()? as i64, ty))
            }
            Extsi | Extui if self.bounds.elem(op.operands[0]) == Some(Elem::I32) => {
                op.attrs.is_empty().then(|| self.copy_of(op.operands[0]))
            }
            Extsi | Extui => (self.bounds.elem(op.operands[0])?.bits() < 32).then(|| self.on_twins(op, op.kind)),
            Shli if !self.bounds.facts[op.operands[1].index()].range.within(0, 31) => None,
            Addi | Subi | Muli | Andi | Ori | Xori | Shli | Select => Some(self.on_twins(op, op.kind)),
            _ => rearranges(op).then(|| self.on_twins(op, op.kind)),
        }
    }

    fn on_twins(&mut self, op: &Op, kind: OpKind) -> Value {
        let operands: SmallVec<[Value; 3]> = op.operands.iter().map(|&operand| self.twin(operand)).collect();
        let info = self.builder.values[op.results[0]].clone();
        let ty = if self.is_wide(op.results[0]) { info.ty.with_elem(Elem::I32) } else { info.ty.clone() };
        let result = self.builder.values.push(ValueInfo { ty, ..info });
        self.builder.push(Op::new(kind, &operands, &[result], op.attrs.filter(|name| name != "overflowFlags")));
        result
    }

    /// Lets `narrow`, which has the same value as `original`, take its place.
    fn stands_for(&mut self, original: Value, narrow: Value) {
        let mut copy = narrow;
        if self.is_wide(original) {
            self.twins.insert(original, narrow);
            copy = self.builder.cast(OpKind::Extsi, narrow, Elem::I64);
        }
        self.copies.insert(original, copy);
    }

    fn keep(&mut self, op: &Op) {
        let mut copy = Op { regions: Vec::new(), ..op.clone() };
        copy.uses_mut().for_each(|value| *value = self.copy_of(*value));
        for region in &op.regions {
            let blocks = region.blocks.iter().map(|block| self.block(block)).collect();
            copy.regions.push(Region { blocks });
        }
        copy.results.iter_mut().for_each(|result| *result = self.define(*result));
        self.builder.ops.push(copy);
    }

    fn block(&mut self, block: &Block) -> Block {
        let (outer, visible) = (std::mem::take(&mut self.builder.ops), self.truncated.len());
        let args = block.args.iter().map(|&arg| self.define(arg)).collect();
        block.ops.iter().for_each(|op| self.op(op));
        self.truncated.drain(visible..).for_each(|value| _ = self.twins.remove(&value));
        Block { args, ops: std::mem::replace(&mut self.builder.ops, outer) }
    }
}
