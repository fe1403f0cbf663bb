//! Traffic to global and shared memory.

use smallvec::SmallVec;

use super::layout::{self, LaneOrder};
use super::{ThreadBlock, Work};
use crate::facts::{OpView, Operand, Rearranged, Spread, Step};
use crate::ir::{Elem, OpKind};
use crate::target::Access;

/// The addresses of one access, as runs of neighbouring elements.
struct Footprint {
    /// Distinct elements.
    elements: f64,
    run: f64,
    /// The distance between the elements of a run.
    stride: f64,
    /// Whether the step along some axis is a constant.
    is_known: bool,
}

impl Footprint {
    fn of(pointers: &Operand) -> Self {
        let axes = pointers.facts.steps.iter().zip(pointers.ty.shape()).filter(|&(&step, _)| step != Step::UNIFORM);
        let distinct = |(axis, &size): (usize, &i64)| {
            let repeats = pointers.facts.spread(axis).mostly_repeats();
            if repeats { 1.0 } else { size.max(1) as f64 }
        };
        let elements = pointers.ty.shape().iter().enumerate().map(distinct).product();
        let mut regular: SmallVec<[(u64, f64); 4]> =
            axes.filter_map(|(step, &size)| Some((step.nominal()?.unsigned_abs(), size.max(1) as f64))).collect();
        regular.sort_by_key(|&(step, _)| step);
        // Computed indices that stay near each other say more than the large step of another axis.
        let is_near = |axis: usize| pointers.facts.spread(axis) <= Spread::NEAR;
        let mut irregular = pointers.facts.steps.iter().enumerate().filter(|&(_, &step)| step == Step::Irregular);
        if irregular.any(|(axis, _)| is_near(axis) && pointers.facts.spread(axis) != Spread::NONE) {
            regular.retain(|&mut (step, _)| step <= 1 << Spread::NEAR.0);
        }
        let stride = regular.first().map_or(1.0, |&(step, _)| step.max(1) as f64);
        let run =
            regular.iter().fold(1.0, |run, &(step, size)| if step as f64 <= run * stride { run * size } else { run });
        Self { elements, run, stride, is_known: !regular.is_empty() }
    }
}

/// The pointers of an access as a tile, also where they were flattened, since one axis hides how they lie in memory.
pub fn tile<'a>(pointers: Operand<'a>) -> Operand<'a> {
    match &pointers.facts.rearranged {
        Some(Rearranged::Flattened(tile)) => Operand { ty: &tile.0, facts: &tile.1 },
        _ => pointers,
    }
}

fn is_shared(pointers: &Operand) -> bool {
    pointers.ty.elem().and_then(Elem::address_space) == Some(Elem::SHARED_SPACE)
}

pub fn kind_of_access(view: &OpView) -> Option<Access> {
    let accesses = matches!(view.kind, OpKind::Load | OpKind::Store | OpKind::AtomicRmw | OpKind::AtomicCas);
    let pointers = view.operands.first().filter(|pointers| accesses && !is_shared(pointers))?;
    Some(match pointers.ty.is_scalar() {
        true => Access::Scalar,
        false if tile(*pointers).facts.steps.contains(&Step::Irregular) => Access::Unstructured,
        false => Access::Structured,
    })
}

/// The bytes of one element that a load, store or atomic moves.
pub fn element_bytes(view: &OpView) -> f64 {
    let pointee = view.operands[0].ty.elem().and_then(Elem::pointee);
    pointee.or(view.ty.elem()).map_or(4, Elem::bytes) as f64
}

impl ThreadBlock<'_> {
    pub(super) fn barriers(&self, count: f64) -> Work {
        Work::of("barrier", count, self.chip.barrier)
    }

    fn shared(&self, instruction: &'static str, bytes: f64) -> Work {
        let cycles = self.chip.shared_latency + bytes / self.chip.shared_bytes_per_cycle;
        Work::taking(instruction, bytes / (self.warp_size * self.chip.access_bytes), cycles)
    }

    pub(super) fn round_trip(&self, stored_bytes: f64, loaded_bytes: f64) -> Work {
        self.shared("store.shared", stored_bytes) + self.shared("load.shared", loaded_bytes) + self.barriers(2.0)
    }

    /// The backend makes readers wait for a write, and a write to a buffer in use wait for its readers.
    pub(super) fn buffer_op(&self, view: &OpView) -> Work {
        let Some(first) = view.operands.first() else { return Work::default() };
        let bytes = first.ty.bytes() as f64;
        match view.kind {
            OpKind::LocalAlloc => self.shared("store.shared", bytes) + self.barriers(1.0),
            OpKind::LocalStore => self.shared("store.shared", bytes) + self.barriers(2.0),
            // The matmul pass wants the operand in a layout of its own. It retargets a conversion, but not a read.
            OpKind::LocalLoad if layout::awaits_matrix_unit(view.ty) => {
                self.shared("load.shared", bytes) + self.round_trip(bytes, bytes)
            }
            OpKind::LocalLoad => self.shared("load.shared", bytes * layout::bank_conflicts(first.ty, view.ty)),
            _ => Work::of("alu", self.issues(view.ty.lanes()) * (view.operands.len() - 1) as f64, self.chip.alu),
        }
    }

    /// The cycles for which a global access keeps the memory system busy, its latency aside.
    pub(super) fn transfer(&self, view: &OpView) -> f64 {
        let pointers = &tile(view.operands[0]);
        // Block pointers and descriptors have no steps, and always describe a dense tile.
        if pointers.ty.elem().is_none() {
            return view.ty.bytes() as f64 / self.chip.global_bytes_per_cycle;
        }
        let Footprint { elements, run, stride, is_known } = Footprint::of(pointers);
        let transaction = self.transaction(view);
        let streamed = element_bytes(view) * stride / self.chip.global_bytes_per_cycle;
        let is_atomic = !matches!(view.kind, OpKind::Load | OpKind::Store);
        if is_atomic {
            // Lanes that share an address take turns.
            return pointers.ty.lanes() as f64 * transaction;
        }
        let run = if is_known { run } else { self.assumed_run(pointers).clamp(1.0, elements) };
        let merged = |&from_last: &bool| self.merged_lanes(pointers, element_bytes(view), from_last);
        let run = self.possible_orders(&view.operands[0]).iter().map(merged).fold(run, f64::min);
        (elements * streamed.min(transaction).max(transaction / run)).max(self.traffic(view))
    }

    /// What an access takes beyond its [`transfer`](Self::transfer), if its one stride is known only at run time and turns out long.
    pub(super) fn scattering(&self, view: &OpView) -> f64 {
        let pointers = &view.operands[0];
        if !pointers.facts.steps.iter().filter(|&&step| step != Step::UNIFORM).eq([&Step::Runtime]) {
            return 0.0;
        }
        (Footprint::of(pointers).elements * self.transaction(view) - self.transfer(view)).max(0.0)
    }

    fn transaction(&self, view: &OpView) -> f64 {
        if view.kind == OpKind::Load { self.chip.scattered_load } else { self.chip.scattered_store }
    }

    /// The chip merges the addresses that it sees, so proving a dense access dense saves no transaction.
    fn assumed_run(&self, pointers: &Operand) -> f64 {
        let may_be_dense = |(axis, &step): (usize, &Step)| {
            step == Step::Runtime || step == Step::Irregular && pointers.facts.spread(axis) <= Spread::NEAR
        };
        if pointers.facts.steps.iter().enumerate().any(may_be_dense) {
            self.chip.unknown_run
        } else {
            self.chip.gathered_run
        }
    }

    /// For each way in which Triton is taken to lay a warp over these pointers: whether it starts along the last axis.
    fn possible_orders(&self, pointers: &Operand) -> &'static [bool] {
        match (&pointers.facts.rearranged, self.lane_order) {
            (_, LaneOrder::LastAxis) => &[true],
            (Some(Rearranged::Flattened(_)), LaneOrder::Unknown) if !self.may_be_triton_31 => &[true],
            // These help some releases and harm others, so they get the worse order and no credit. Triton 3.1 cannot
            // compute the operands of a reshape again in another layout, and moves each through shared memory.
            (Some(Rearranged::Flattened(_)), _) | (Some(Rearranged::Transposed), LaneOrder::Unknown) => &[false, true],
            _ => &[false],
        }
    }

    /// At most so many lanes of a warp share a transaction. Unless Triton sees consecutive addresses along some axis, it
    /// deals the lanes out along the first axis, then the second, and so on; or `from_last` the other way round.
    fn merged_lanes(&self, pointers: &Operand, element_bytes: f64, from_last: bool) -> f64 {
        let sizes = pointers.ty.shape().iter().enumerate().filter(|&(_, &size)| size > 1);
        let mut axes: SmallVec<[(Spread, i64); 4]> =
            sizes.map(|(axis, &size)| (pointers.facts.spread(axis), size)).collect();
        if from_last {
            axes.reverse();
        }
        let is_dealt_out = pointers.ty.encoding().is_none() && axes.iter().all(|axis| axis.0 != Spread::CONSECUTIVE);
        let Some(near @ 1..) = axes.iter().position(|axis| axis.0 <= Spread::NEAR).filter(|_| is_dealt_out) else {
            return f64::INFINITY;
        };
        let along_near_axis = self.warp_size / axes[..near].iter().map(|axis| axis.1 as f64).product::<f64>();
        // Lanes that are no neighbours in memory still share a transaction if they fall into one line of the cache.
        let in_a_line = self.chip.line_bytes / (f64::from(axes[0].0.0).exp2() * element_bytes);
        along_near_axis.max(in_a_line).max(1.0)
    }

    /// What a flattened access costs beyond its transfer: its values come in a layout of their own.
    fn flattening(&self, view: &OpView) -> Work {
        let pointers = &view.operands[0];
        if !matches!(pointers.facts.rearranged, Some(Rearranged::Flattened(_))) || pointers.ty.encoding().is_some() {
            return Work::default();
        }
        let bytes = pointers.ty.lanes() as f64 * element_bytes(view);
        self.round_trip(bytes, bytes)
    }

    /// The cycles that the bytes of a global access take at full bandwidth.
    pub(super) fn traffic(&self, view: &OpView) -> f64 {
        let Some(pointers) = view.operands.first().filter(|_| kind_of_access(view).is_some()) else { return 0.0 };
        let elements = if pointers.ty.elem().is_some() {
            Footprint::of(&tile(*pointers)).elements
        } else {
            view.ty.lanes() as f64
        };
        elements * element_bytes(view) / self.chip.global_bytes_per_cycle
    }

    /// The warp instructions of a global access, if each thread moves its neighbours at once.
    pub(super) fn access_instructions(&self, view: &OpView) -> f64 {
        let footprint = Footprint::of(&view.operands[0]);
        let widest = (self.chip.access_bytes / element_bytes(view)).max(1.0);
        let width = if footprint.stride == 1.0 { footprint.run.min(widest) } else { 1.0 };
        (self.per_thread(view.ty.lanes()) / width).ceil() * self.warps
    }

    /// A load, store or atomic.
    pub(super) fn access(&self, view: &OpView) -> Work {
        let bytes = view.ty.lanes() as f64 * element_bytes(view);
        match (is_shared(&view.operands[0]), view.kind) {
            (true, OpKind::Load) => self.shared("load.shared", bytes),
            (true, _) => self.shared("store.shared", bytes) + self.barriers(2.0),
            (false, kind) => {
                let instruction = match kind {
                    OpKind::Load => "load.global",
                    OpKind::Store => "store.global",
                    _ => "atomic.global",
                };
                let count = self.access_instructions(view);
                let waiting = self.chip.global_latency + self.transfer(view);
                Work::taking(instruction, count, count * self.chip.access_instruction + waiting) + self.flattening(view)
            }
        }
    }
}
