//! What only a whole loop shows: whether Triton's pipeliner takes it, and whether its values fit in registers.

use rustc_hash::FxHashSet;

use super::ThreadBlock;
use crate::facts::{self, Facts, Step};
use crate::ir::{Block, Effect, Elem, Function, Op, OpKind, Value};
use crate::target::machine::Iteration;

fn address_space(op: &Op, function: &Function) -> Option<u8> {
    function.values.ty(*op.operands.first()?).elem()?.address_space()
}

fn stops_pipelining(op: &Op, function: &Function) -> bool {
    match op.kind {
        OpKind::Barrier | OpKind::Assert | OpKind::Print | OpKind::For | OpKind::While => true,
        // A later TLE pass puts a barrier behind it.
        OpKind::Store => address_space(op, function) == Some(Elem::SHARED_SPACE),
        // The loop has been through the pipeliner already.
        OpKind::Unknown => op.name().contains(".async_"),
        _ => false,
    }
}

/// The loads that the pipeliner issues ahead: all where the loop asks for stages, and else those that feed a dot.
fn prefetched_loads<'a>(body: &'a Block, function: &Function, asks: bool) -> Vec<&'a Op> {
    let mut needed = FxHashSet::<Value>::default();
    let mut loads = Vec::new();
    for op in body.ops.iter().rev() {
        let is_root = asks && op.any(&|op| !matches!(op.effect(), Effect::Pure | Effect::Read));
        if op.kind == OpKind::Dot {
            needed.extend(op.operands.iter().take(2));
        }
        if is_root || op.results.iter().any(|result| needed.contains(result)) {
            op.walk(&mut |inner| needed.extend(inner.uses()));
            let is_global = address_space(op, function) != Some(Elem::SHARED_SPACE);
            if op.kind == OpKind::Load && op.effect() == Effect::Read && is_global {
                loads.push(op);
            }
        }
    }
    loads
}

impl ThreadBlock<'_> {
    /// With `s` stages a load is issued `s - 1` trips early, into as many buffers, and its transfer runs beside the rest.
    pub(super) fn pipeline(&self, op: &Op, function: &Function, facts: &[Facts], iteration: &mut Iteration) {
        let asked = op.attrs.int("tt.num_stages").map(|stages| stages as f64);
        let stages = asked.unwrap_or(self.chip.num_stages.min(self.chip.max_stages));
        let Some(body) = op.body(0).filter(|_| stages > 1.0) else { return };
        if body.ops.iter().any(|inner| inner.any(&|inner| stops_pipelining(inner, function))) {
            return;
        }
        let loads = prefetched_loads(body, function, asked.is_some());
        if loads.is_empty() {
            return;
        }
        let transfer: f64 =
            loads.iter().map(|load| facts::with_view(load, function, facts, |view| self.transfer(view))).sum();
        let waits = loads.len() as f64 * self.chip.global_latency;
        let rest = (iteration.cycles - transfer - waits).max(0.0);
        // The first trip waits in full, and the others for their share.
        let depth = stages.min(self.chip.max_stages).min(iteration.trips).max(1.0);
        let overlapped = transfer.max(rest) + self.chip.exposed_share * transfer.min(rest) + waits / depth;
        iteration.cycles = iteration.cycles.min(overlapped);

        // A promoted buffer is one of its load's buffers, and has been counted with its own op.
        let is_promoted = |value| body.ops.iter().any(|op| op.kind == OpKind::LocalAlloc && op.operands[..] == [value]);
        let bytes = loads
            .iter()
            .map(|load| load.results[0])
            .map(|value| function.values.ty(value).bytes() as f64 * (stages - 1.0 - f64::from(is_promoted(value))));
        iteration.local_bytes = bytes.sum::<f64>() as u64;
    }

    /// The cycles that each trip spends on values that live through the loop and do not fit in registers.
    pub(super) fn spills(&self, op: &Op, function: &Function, facts: &[Facts]) -> f64 {
        let Some(body) = op.body(0) else { return 0.0 };
        let mut seen = FxHashSet::<Value>::default();
        let mut live = body.args.clone();
        op.walk(&mut |inner| {
            if !std::ptr::eq(inner, op) {
                live.extend(inner.uses().filter(|&value| seen.insert(value)));
            }
            seen.extend(inner.results.iter().chain(inner.blocks().flat_map(|block| &block.args)));
        });
        // Addresses and masks are recomputed from a few scalars, or packed.
        let is_data = |value: &&Value| {
            let is_number = function.values.ty(**value).elem().is_some_and(|elem| !elem.is_ptr() && elem != Elem::I1);
            let steps = &facts[value.index()].steps;
            is_number && function.values.ty(**value).is_tensor() && steps.iter().all(|&step| step == Step::Irregular)
        };
        let bytes: f64 = live.iter().filter(is_data).map(|&value| function.values.ty(value).bytes() as f64).sum();
        let available = self.chip.registers_per_thread.min(self.chip.registers_per_block / self.threads());
        (bytes / 4.0 / self.threads() - available).max(0.0) * self.warps * self.chip.spill
    }
}
