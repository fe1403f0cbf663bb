//! Machines that spread each tensor over the threads of a block and run them in warps, as GPUs do.
//!
//! The unit is issue cycles of one block. Every thread also runs the scalar code, so a tensor with no more elements
//! than there are threads costs as much as a scalar.

mod arithmetic;
mod axis_info;
mod backend;
mod coalescing;
mod layout;
mod memory;
mod numbers;
mod pipeline;
mod registers;
mod strides;
#[cfg(test)]
mod tests;
mod work;

use smallvec::smallvec;

use super::machine::{Iteration, Lowering, Machine, Registers};
use super::{Cover, Covers, Finding, Quirk, Role, expected};
use crate::facts::{Facts, Interval, OpView};
use crate::ir::{Attr, Function, Op, OpKind, Type};
pub use numbers::Simt;
use work::Work;

/// A product that the addition using it absorbs into a fused multiply-add.
const PRODUCT: Role = Role(1);

/// Keeps extraction from a division that the audit would refuse. It is never shown as a warning.
const SUSPECT_QUOTIENT: &str = "Triton may take these lanes to share their quotient, and they may be negative";

/// The program ids and integer arguments for which an index is expected not to wrap round.
const ORDINARY: Interval = Interval { lo: 1, hi: 16 };

impl Machine for Simt {
    fn lowering(&self, function: &Function) -> Box<dyn Lowering + '_> {
        let stated = |names: [&str; 2]| {
            let count = names.into_iter().find_map(|name| function.module_attrs.int(name));
            count.filter(|&count| count > 0).map(|count| count as f64)
        };
        Box::new(ThreadBlock {
            chip: self,
            warps: stated(["ttg.num-warps", "triton_gpu.num-warps"]).unwrap_or(self.num_warps),
            warp_size: stated(["ttg.threads-per-warp", "triton_gpu.threads-per-warp"]).unwrap_or(self.warp_size),
            lane_order: self.lane_order.for_function(function),
            may_be_triton_31: function.triton_minors().contains(&1),
        })
    }

    fn capacity(&self) -> u64 {
        self.shared_bytes as u64
    }

    fn least_gain(&self) -> f64 {
        self.least_gain
    }
}

/// The threads that run one program instance.
struct ThreadBlock<'a> {
    chip: &'a Simt,
    warps: f64,
    warp_size: f64,
    lane_order: layout::LaneOrder,
    may_be_triton_31: bool,
}

impl ThreadBlock<'_> {
    fn threads(&self) -> f64 {
        self.warps * self.warp_size
    }

    /// How many of `lanes` elements each thread holds.
    fn per_thread(&self, lanes: u64) -> f64 {
        (lanes as f64 / self.threads()).ceil().max(1.0)
    }

    /// The warp instructions that one operation on `lanes` elements takes.
    fn issues(&self, lanes: u64) -> f64 {
        self.per_thread(lanes) * self.warps
    }

    fn work(&self, view: &OpView) -> Work {
        use OpKind::*;
        match view.kind {
            kind if kind.is_elementwise() => self.elementwise(view),
            MakeRange => Work::of("alu", self.issues(view.ty.lanes()), self.chip.alu),
            Assert if view.operands[0].ty.is_tensor() => {
                Work::of("alu", self.issues(view.operands[0].ty.lanes()), self.chip.alu) + self.barriers(1.0)
            }
            ProgramId | NumPrograms | For | While | If | CondBr | Assert => Work::of("alu", self.warps, self.chip.alu),
            Load | Store | AtomicRmw | AtomicCas => self.access(view),
            LocalAlloc | LocalStore | LocalLoad | LocalPointers => self.buffer_op(view),
            Barrier => self.barriers(1.0),
            ConvertLayout | StagedRead => self.layout_change(view.operands[0].ty, view.ty),
            Trans | Reshape | Cat | Join | Split => self.rearrangement(view),
            ExtractTile | InsertTile => self.tile_op(view),
            Gather | Histogram | Extract | ExtractSlice | DsaExtractSlice | DsaBitcast => {
                self.relay(view.operands[0].ty, view.ty)
            }
            Insert | InsertSlice | DsaInsertSlice => self.relay(view.ty, view.ty),
            Reduce | Scan | ExclusiveCumsum | DsaCumsum => self.reduction(view),
            Dot => self.dot(view),
            Unknown | InlineAsm | Call | FuncCall | Print => Work::of("call", 1.0, self.chip.unknown_op),
            _ => Work::default(),
        }
    }
}

/// What Triton's GPU lowering refuses, whatever ops a backend has.
fn refusal(view: &OpView) -> Option<Quirk> {
    if !super::is_triton_size(view.ty) {
        return Some(Quirk::OddTensorSize);
    }
    let differs = view.kind == OpKind::Constant && matches!(view.attrs.get("value"), Some(Attr::Elements(_)));
    differs.then_some(Quirk::DenseConstant)
}

impl Lowering for ThreadBlock<'_> {
    fn covers(&self, view: &OpView, role: Role) -> Covers {
        if role == PRODUCT {
            return (view.kind == OpKind::Mulf).then(|| Cover::of_data(0.0, view)).into_iter().collect();
        }
        let mut plain = Cover {
            access: memory::kind_of_access(view),
            local_bytes: if view.kind == OpKind::LocalAlloc { view.ty.bytes() } else { 0 },
            ..Cover::of_data(self.work(view).cycles(), view)
        };
        refusal(view).into_iter().for_each(|quirk| self.chip.quirks.forbid(&mut plain, quirk));
        let is_suspect = self.chip.quirks.has(Quirk::NegativeQuotient) && axis_info::may_divide_wrongly(view);
        if is_suspect && plain.forbidden.is_none() {
            (plain.forbidden, plain.is_hazard) = (Some(SUSPECT_QUOTIENT), true);
        }
        if matches!((view.kind, view.ty), (OpKind::Addf | OpKind::Subf, Type::Tensor(_))) {
            let fused = |operands: [Role; 2]| Cover { operands: operands[..].into(), ..plain.clone() };
            return smallvec![fused([PRODUCT, Role::DATA]), fused([Role::DATA, PRODUCT]), plain.clone()];
        }
        smallvec![plain]
    }

    fn instructions(&self, view: &OpView, role: Role, cover: &Cover, emit: &mut dyn FnMut(&str, u64)) {
        if role == Role::DATA {
            let is_fused = cover.operands.contains(&PRODUCT);
            self.work(view).instructions().for_each(|(name, count)| emit(if is_fused { "fma" } else { name }, count));
        }
    }

    fn role_name(&self, role: Role) -> &str {
        if role == PRODUCT { "fused product" } else { "data" }
    }

    fn audit(&self, function: &Function, facts: &[Facts], report: &mut dyn FnMut(&Op, Quirk)) {
        axis_info::audit(function, facts, self.chip.access_bytes as u64, report);
        // Axis analysis skips dead code, and leaves the pointers there without axes.
        let folded = super::folding::Folded::of(function, facts);
        let is_tiled = |op: &Op| {
            matches!(op.kind, OpKind::Load | OpKind::Store | OpKind::AtomicRmw | OpKind::AtomicCas)
                && function.values.ty(op.operands[0]).is_tensor()
        };
        function.op.walk(&mut |op| {
            if folded.dead_block(op, function).is_some_and(|dead| dead.ops.iter().any(|op| op.any(&is_tiled))) {
                report(op, Quirk::DeadAccess);
            }
        });
    }

    /// `id * 256 + lane` is negative only once it has wrapped round, but `id * 256 + lane - n` is for small ids.
    fn take_remote(&self, function: &Function, facts: &[Facts], hazards: &mut Vec<Finding>) -> Vec<Finding> {
        let definitions = function.definitions();
        let is_count = |value| match definitions.op(value) {
            Some(op) => matches!(op.kind, OpKind::ProgramId | OpKind::NumPrograms),
            None => function.params().contains(&value) && function.values.ty(value).is_scalar(),
        };
        let ordinary = expected::facts(function, facts, |value| is_count(value).then_some(ORDINARY));
        let is_natural =
            |result| definitions.op(result).is_some_and(|op| ordinary[op.operands[0].index()].range.lo >= 0);
        let is_remote = |hazard: &mut Finding| {
            let is_quotient = hazard.quirk == Some(Quirk::NegativeQuotient.name());
            hazard.reason == SUSPECT_QUOTIENT || is_quotient && hazard.result.is_some_and(is_natural)
        };
        hazards.extract_if(.., is_remote).collect()
    }

    fn thread_count(&self) -> i64 {
        self.threads() as i64
    }

    fn combiner_runs(&self, view: &OpView) -> f64 {
        if view.combiner.is_some() { 0.0 } else { self.combinations(view) }
    }

    fn surviving_shares(&self, function: &Function, facts: &[Facts], trip_count: f64) -> Vec<f64> {
        backend::surviving_shares(self.chip, function, facts, trip_count)
    }

    fn corrections(&self, function: &Function, facts: &[Facts]) -> Vec<f64> {
        coalescing::corrections(self, function, facts)
    }

    fn registers(&self, function: &Function, facts: &[Facts]) -> Option<Registers> {
        let each = self.registers_for(coalescing::live_words(self, function, facts)?);
        let of_all = each * self.threads() / self.chip.registers_per_block;
        Some(Registers { of_thread: each / self.chip.registers_per_thread, of_all })
    }

    fn streamed(&self, view: &OpView) -> f64 {
        self.traffic(view)
    }

    /// Other blocks compute while this one's bytes stream, so the longer of the two hides most of the shorter.
    fn roofline(&self, cycles: f64, streamed: f64) -> f64 {
        let (work, floor) = ((cycles - streamed).max(0.0), streamed.min(cycles).max(self.chip.launch));
        work.max(floor) + self.chip.overlap_share * work.min(floor)
    }

    fn overlap(&self, op: &Op, function: &Function, facts: &[Facts], iteration: &mut Iteration) {
        iteration.cycles += self.spills(op, function, facts) + self.warps * self.chip.alu;
        self.pipeline(op, function, facts, iteration);
    }
}
