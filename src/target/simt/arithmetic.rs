//! Work in registers: elementwise ops, reductions and dots.

use super::{ThreadBlock, Work, backend};
use crate::facts::{OpView, Operand, Step};
use crate::ir::{Elem, OpKind};

/// The elements of an elementwise op that can differ. Copies along an axis share a register, so each is computed once.
fn distinct_lanes(view: &OpView) -> u64 {
    let varies = |axis: usize| {
        view.operands.iter().any(|operand| operand.facts.steps.get(axis).is_some_and(|&step| step != Step::UNIFORM))
    };
    let sizes = view.ty.shape().iter().enumerate().filter(|&(axis, _)| varies(axis));
    sizes.fold(1, |lanes: u64, (_, &size)| lanes.saturating_mul(size.max(1) as u64))
}

fn is_power_of_two(operand: &Operand) -> bool {
    operand.facts.int().is_some_and(|value| value > 0 && value.count_ones() == 1)
}

/// The `math` op that a library function such as `__nv_expf` or `__ocml_exp_f32` stands for.
fn math_op(symbol: &str) -> Option<OpKind> {
    let name = symbol.trim_start_matches('_').split('_').nth(1)?;
    let named = |name: &str| OpKind::from_name(&format!("math.{name}"));
    named(name).or_else(|| named(name.strip_suffix('f')?))
}

impl ThreadBlock<'_> {
    pub(super) fn elementwise(&self, view: &OpView) -> Work {
        let mut lanes = distinct_lanes(view);
        if backend::is_on_runs(view) {
            lanes = lanes.div_ceil((self.chip.access_bytes / 4.0).max(1.0) as u64);
        }
        self.elementwise_times(view, self.issues(lanes))
    }

    /// An elementwise op that takes so many warp instructions.
    pub(super) fn elementwise_times(&self, view: &OpView, issues: f64) -> Work {
        let (chip, (instruction, each)) = (self.chip, self.instruction(view.kind, view));
        let share = if chip.foldable_share != 1.0 && backend::folds(view) { chip.foldable_share } else { 1.0 };
        // Some chips have a separate unit for the integers that are the same in all threads of a warp.
        let is_uniform =
            view.operands.iter().all(|it| it.facts.is_uniform() && !it.ty.elem().is_some_and(Elem::is_float));
        let share =
            share * if is_uniform && instruction != "divide" { (1.0 - chip.uniform_saving).max(0.0) } else { 1.0 };
        let work = Work::of(instruction, issues, each * share);
        match view.operands {
            [_, divisor] if instruction == "divide" && chip.reciprocal_i32 > 0.0 => {
                let divisors = if divisor.facts.is_uniform() { self.warps } else { issues };
                work + Work::of("reciprocal", divisors, chip.reciprocal_i32)
            }
            _ => work,
        }
    }

    /// The instruction that applies `kind` to one element in each thread of a warp, and its cycles.
    fn instruction(&self, kind: OpKind, view: &OpView) -> (&'static str, f64) {
        use OpKind::*;
        let chip = self.chip;
        let elems = || view.operands.iter().map(|operand| operand.ty).chain([view.ty]).filter_map(|ty| ty.elem());
        let is_wide = elems().any(|elem| elem.is_int() && elem.bits() > 32);
        let alu = if is_wide { ("alu.i64", chip.alu_i64) } else { ("alu", chip.alu) };
        match kind {
            Bitcast | ArithBitcast | IntToPtr | PtrToInt => ("move", 0.0),
            Declared => ("declared", chip.declared.of(view).unwrap_or(chip.alu)),
            AddPtr => ("address", chip.address),
            Extsi | Extui | Trunci | IndexCast | IndexCastui => ("convert", chip.alu),
            Muli if view.operands.iter().any(is_power_of_two) => alu,
            // A wide product is the sum of three products of halves, and those of a high half that is zero are left out.
            Muli if is_wide => {
                let is_whole = |operand: &&Operand| !operand.facts.range.fits(Elem::I32);
                let share = view.operands.iter().filter(is_whole).count() as f64 / 2.0;
                ("multiply.i64", chip.multiply_i32 + share * (chip.multiply_i64 - chip.multiply_i32).max(0.0))
            }
            Mulhiui if is_wide => ("multiply.i64", chip.multiply_i64),
            Muli | Mulhiui => ("multiply", chip.multiply_i32),
            Divsi | Divui | Remsi | Remui | Ceildivsi | Ceildivui | Floordivsi if view.operands.len() == 2 => {
                self.division(view, is_wide, alu)
            }
            _ => {
                let kind = view.attrs.str("symbol").and_then(math_op).unwrap_or(kind);
                let widening = if is_wide { chip.alu_i64 } else { 0.0 };
                let (name, each) = chip.per_op[kind as usize].map_or(alu, |each| (kind.name(), each + widening));
                // A conversion from or to 64 bits runs on the unit for doubles, whichever side is wide.
                let is_double = elems().any(Elem::is_float) && elems().any(|elem| !elem.is_ptr() && elem.bits() > 32);
                (name, if is_double { each * chip.float64_factor } else { each })
            }
        }
    }

    fn division(&self, view: &OpView, is_wide: bool, alu: (&'static str, f64)) -> (&'static str, f64) {
        let (chip, divisor) = (self.chip, &view.operands[1]);
        let (name, each) = match (divisor.facts.int(), is_wide) {
            _ if is_power_of_two(divisor) => alu,
            (Some(_), false) => ("divide.constant", chip.divide_by_constant_i32),
            (Some(_), true) => ("divide.constant.i64", chip.divide_by_constant_i64),
            (None, false) => ("divide", chip.divide_i32),
            (None, true) => ("divide.i64", chip.divide_i64),
        };
        // LLVM drops the correction for signs where it sees that there are none.
        let is_signed = !matches!(view.kind, OpKind::Divui | OpKind::Remui | OpKind::Ceildivui)
            && view.operands.iter().any(|operand| operand.facts.range.lo < 0);
        (name, if is_signed { each + chip.divide_sign * alu.1 } else { each })
    }

    /// The length of the axis that a reduce or scan runs along.
    fn reduced_length(view: &OpView) -> f64 {
        let axis = view.attrs.int("axis").and_then(|axis| usize::try_from(axis).ok());
        axis.and_then(|axis| view.operands.first()?.ty.shape().get(axis)).map_or(1.0, |&size| size.max(1) as f64)
    }

    fn shuffle_steps(&self, view: &OpView) -> f64 {
        Self::reduced_length(view).min(self.warp_size).log2().ceil()
    }

    /// A scan goes over its elements twice: once for the partial sums, and once to add them in.
    fn passes(view: &OpView) -> f64 {
        if view.kind == OpKind::Reduce { 1.0 } else { 2.0 }
    }

    /// How often each thread combines two elements.
    pub(super) fn combinations(&self, view: &OpView) -> f64 {
        let lanes = view.operands.first().map_or(1, |source| source.ty.lanes());
        Self::passes(view) * (self.per_thread(lanes) + self.shuffle_steps(view))
    }

    /// Within each thread, then by shuffles within each warp, then through shared memory.
    pub(super) fn reduction(&self, view: &OpView) -> Work {
        let is_sum = matches!(view.kind, OpKind::ExclusiveCumsum | OpKind::DsaCumsum);
        let combining = view.combiner.or(is_sum.then_some(OpKind::Addf)).map_or_else(Work::default, |combiner| {
            let (instruction, each) = self.instruction(combiner, view);
            Work::of(instruction, self.combinations(view) * self.warps, each)
        });
        let bytes: u64 = view.operands.iter().map(|operand| operand.ty.elem().map_or(0, Elem::bytes).max(4)).sum();
        let shuffles = Self::passes(view) * self.shuffle_steps(view) * self.warps * (bytes / 4) as f64;
        let within_warps = combining + Work::of("shuffle", shuffles, self.chip.shuffle);
        if Self::reduced_length(view) <= self.warp_size || self.warps == 1.0 {
            return within_warps;
        }
        let rows = view.operands[0].ty.lanes() as f64 / Self::reduced_length(view);
        let partial_bytes = rows * self.warps * bytes as f64;
        within_warps + self.round_trip(partial_bytes, partial_bytes)
    }

    pub(super) fn dot(&self, view: &OpView) -> Work {
        let [left, right, ..] = view.operands else { return Work::default() };
        let depth = left.ty.shape().last().map_or(1, |&depth| depth.max(1));
        let narrowness = 32.0 / f64::from(left.ty.elem().map_or(32, Elem::bits));
        let cycles = view.ty.lanes() as f64 * depth as f64 / narrowness / self.chip.dot_products_per_cycle;
        let products = Work::taking("mma", 1.0, cycles);
        // Before layouts are assigned, the operands' way through shared memory is still to come.
        match view.ty.encoding() {
            None => products + self.relay(left.ty, left.ty) + self.relay(right.ty, right.ty),
            Some(_) => products,
        }
    }
}
