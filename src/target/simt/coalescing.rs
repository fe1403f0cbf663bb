//! What an op costs in the layout that Triton's coalescing pass gives a kernel.
//!
//! The price of one op supposes that each thread gets the elements that suit it. But all ops on a tile share a layout,
//! and that follows from what the axis analysis sees of the accesses. In a 32 x 32 tile whose rows are not seen to be
//! aligned, a thread has one element of each of eight rows, so what is computed for a row is computed eight times.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::axis_info::Analysis;
use super::layout::LaneOrder;
use super::{ThreadBlock, backend, memory, registers, strides};
use crate::facts::{self, Facts, OpView, Step};
use crate::ir::{Block, Effect, Elem, Function, Op, OpKind, Shape, VERSIONED, Value};

/// How a tile is dealt out to the threads.
#[derive(Clone, PartialEq)]
struct Layout {
    shape: Shape,
    /// The axis along which the threads of a warp lie.
    axis: usize,
    /// How many neighbours along it each thread has.
    group: i64,
}

/// By op in program order, the cycles to add to the price of each execution. They are negative where it is too high.
pub fn corrections(block: &ThreadBlock, function: &Function, facts: &[Facts]) -> Vec<f64> {
    let Some(walk) = walk(block, function, facts) else { return Vec::new() };
    let wait = block.chip.exposed_latency * block.warps * block.crowding(registers::peak(function, &walk.words));
    walk.cycles.into_iter().map(|(cycles, waits)| cycles + waits * wait).collect()
}

/// The most words that a thread has live at once.
pub fn live_words(block: &ThreadBlock, function: &Function, facts: &[Facts]) -> Option<f64> {
    Some(registers::peak(function, &walk(block, function, facts)?.words))
}

fn walk<'a>(block: &'a ThreadBlock, function: &'a Function, facts: &'a [Facts]) -> Option<Walk<'a>> {
    // Layouts that are given, or that a dot asks for, follow other rules.
    let has_layout = |op: &Op| op.uses().any(|used| function.values.ty(used).encoding().is_some());
    if function.op.any(&|op| op.kind == OpKind::Dot || has_layout(op)) {
        return None;
    }
    let mut walk = Walk {
        block,
        function,
        facts,
        axes: Analysis::new(function, facts),
        is_scaled: strides::scaled_by_sizes(function, facts),
        repeats: vec![1; function.values.len()],
        waits: vec![0; function.values.len()],
        words: vec![0.0; function.values.len()],
        cycles: vec![(0.0, 0.0)],
    };
    function.op.blocks().for_each(|body| walk.arm(body));
    Some(walk)
}

struct Walk<'a> {
    block: &'a ThreadBlock<'a>,
    function: &'a Function,
    facts: &'a [Facts],
    axes: Analysis<'a>,
    is_scaled: Vec<bool>,
    /// By value, how many of a thread's neighbours are equal, so that the backend computes one for all.
    repeats: Vec<i64>,
    /// By value, how many loads had to be waited for, one after the other.
    waits: Vec<u32>,
    /// By value, how many registers it takes in each thread.
    words: Vec<f64>,
    /// By op, its correction, and how often a block must wait there.
    cycles: Vec<(f64, f64)>,
}

/// The layout of each large access of one arm of a guard, and that which most of them have.
struct Layouts {
    accesses: FxHashMap<*const Op, Layout>,
    common: Option<Layout>,
}

fn lanes(shape: &[i64]) -> i64 {
    shape.iter().fold(1, |lanes, &size| lanes.saturating_mul(size))
}

fn mask_of(access: &Op) -> Option<Value> {
    access.operands.get(if access.kind == OpKind::Load { 1 } else { 2 }).copied()
}

fn accesses_in<'o>(block: &'o Block, found: &mut Vec<&'o Op>) {
    for op in block.ops.iter().filter(|op| !op.attrs.has(VERSIONED)) {
        found.extend(matches!(op.kind, OpKind::Load | OpKind::Store).then_some(op));
        op.blocks().for_each(|inner| accesses_in(inner, found));
    }
}

impl Walk<'_> {
    fn arm(&mut self, block: &Block) {
        let layouts = self.layouts(block);
        self.visit(block, &layouts);
    }

    fn shape(&self, value: Value) -> &[i64] {
        self.function.values.ty(value).shape()
    }

    /// How many elements along `axis` are seen to be neighbours in memory, and aligned.
    fn contiguous(&self, pointers: Value, axis: usize) -> i64 {
        let bytes = self.function.values.ty(pointers).elem().and_then(|elem| elem.pointee()).map_or(4, |it| it.bytes());
        let seen = self.axes.of(pointers, axis);
        let aligned = (1i64 << seen.aligned).min(self.block.chip.access_bytes as i64) / bytes.max(1) as i64;
        aligned.min(1 << seen.consecutive).max(1)
    }

    fn layouts(&self, block: &Block) -> Layouts {
        let (mut found, threads) = (Vec::new(), self.block.threads() as u64);
        accesses_in(block, &mut found);
        // Smaller accesses are simply repeated in whichever layout is wanted.
        found.retain(|op| self.function.values.ty(op.operands[0]).lanes() >= threads.max(2));
        let own = |op: &&Op| {
            let (pointers, shape) = (op.operands[0], self.shape(op.operands[0]));
            let longest = |&axis: &usize| self.axes.of(pointers, axis).consecutive;
            let axis = match self.block.lane_order {
                LaneOrder::LastAxis => (0..shape.len()).max_by_key(longest),
                _ => (0..shape.len()).rev().max_by_key(longest),
            };
            let (axis, each) = (axis.unwrap_or(0), self.function.values.ty(pointers).lanes() / threads);
            Layout { shape: shape.into(), axis, group: self.contiguous(pointers, axis).min(each as i64) }
        };
        let wanted: Vec<Layout> = found.iter().map(own).collect();
        let mut kinds = BTreeMap::<(Shape, usize), (i64, usize)>::new();
        for layout in &wanted {
            let (group, count) = kinds.entry((layout.shape.clone(), layout.axis)).or_default();
            (*group, *count) = (layout.group.max(*group), *count + 1);
        }
        // A load takes the longest groups of any access of its kind, and a store keeps its own.
        let given = |(op, own): (&Op, Layout)| {
            let group = if op.kind == OpKind::Load { kinds[&(own.shape.clone(), own.axis)].0 } else { own.group };
            (std::ptr::from_ref(op), Layout { group, ..own })
        };
        let accesses = found.into_iter().zip(wanted).map(given).collect();
        let common = kinds.into_iter().max_by_key(|((shape, _), (group, count))| (lanes(shape), *count, *group));
        Layouts { accesses, common: common.map(|((shape, axis), (group, _))| Layout { shape, axis, group }) }
    }

    /// How many elements each thread has along each axis.
    fn extents(&self, layout: &Layout) -> Shape {
        let mut threads = self.block.threads() as i64;
        let mut extents: Shape = smallvec![1; layout.shape.len()];
        let others = (0..layout.shape.len()).filter(|&axis| axis != layout.axis);
        for axis in std::iter::once(layout.axis).chain(others) {
            let group = if axis == layout.axis { layout.group } else { 1 };
            let taken = (layout.shape[axis] / group).clamp(1, threads.max(1));
            (extents[axis], threads) = ((layout.shape[axis] / taken).max(1), threads / taken);
        }
        extents
    }

    /// How many different elements of `value` each thread has, if it is a part of the tile.
    fn distinct(&self, value: Value, layout: &Layout) -> Option<f64> {
        let (shape, steps) = (self.shape(value), &self.facts[value.index()].steps);
        let fits = |(&size, &whole): (&i64, &i64)| size == whole || size == 1;
        (shape.len() == layout.shape.len() && shape.iter().zip(&layout.shape).all(fits)).then_some(())?;
        let varying = self.extents(layout).into_iter().zip(steps).filter(|&(_, &step)| step != Step::UNIFORM);
        let repeats = if steps[layout.axis] == Step::UNIFORM { 1 } else { self.repeats[value.index()] };
        Some((varying.map(|(extent, _)| extent as f64).product::<f64>() / repeats as f64).max(1.0))
    }

    fn visit(&mut self, block: &Block, layouts: &Layouts) {
        // Loads are issued together, unless one needs another's result or a write stands between them.
        let (mut awaited, mut earliest) = (0, 0);
        for op in &block.ops {
            let needed = op.uses().map(|used| self.waits[used.index()]).max().unwrap_or(0);
            let wait = if op.kind == OpKind::Load { needed.max(earliest) + 1 } else { needed };
            op.results.iter().for_each(|result| self.waits[result.index()] = wait);
            let is_new_wait = op.kind == OpKind::Load && wait > awaited;
            awaited = if op.kind == OpKind::Load { awaited.max(wait) } else { awaited };
            if !op.regions.is_empty() || !matches!(op.effect(), Effect::Pure | Effect::Read) {
                earliest = awaited;
            }

            let is_access = matches!(op.kind, OpKind::Load | OpKind::Store);
            let own = layouts.accesses.get(&std::ptr::from_ref(op));
            let correction = layouts.common.as_ref().and_then(|common| {
                self.note_repeats(op, common);
                facts::with_view(op, self.function, self.facts, |view| match is_access {
                    true => self.access(op, view, own.unwrap_or(common), common),
                    false => Some((self.elementwise(op, view, common)?, 0.0)),
                })
            });
            let (cycles, waits) = correction.unwrap_or_default();
            self.cycles.push((cycles, waits + f64::from(is_new_wait)));
            for &value in op.results.iter().chain(op.blocks().flat_map(|inner| &inner.args)) {
                self.words[value.index()] = self.words_of(value, layouts.common.as_ref());
            }
            for inner in op.blocks() {
                if op.attrs.has(VERSIONED) { self.arm(inner) } else { self.visit(inner, layouts) }
            }
        }
    }

    fn words_of(&self, value: Value, layout: Option<&Layout>) -> f64 {
        let (ty, facts) = (self.function.values.ty(value), &self.facts[value.index()]);
        // Conditions have registers of their own, and a constant is a part of the instruction.
        let Some(elem) = ty.elem().filter(|&elem| elem != Elem::I1 && facts.constant.is_none()) else { return 0.0 };
        let is_regular = facts.steps.iter().all(|step| step.nominal().is_some());
        let elements = match layout.and_then(|layout| self.distinct(value, layout)) {
            _ if is_regular => 1.0,
            Some(elements) => elements,
            None => self.block.per_thread(ty.lanes()),
        };
        elements * elem.bytes().div_ceil(4) as f64
    }

    fn note_repeats(&mut self, op: &Op, layout: &Layout) {
        let &[result] = &op.results[..] else { return };
        let of = |value: &Value| match self.facts[value.index()].steps.get(layout.axis) {
            None | Some(&Step::UNIFORM) => layout.group,
            _ => self.repeats[value.index()],
        };
        let is_lanewise = op.kind.is_elementwise() || matches!(op.kind, OpKind::Load | OpKind::Broadcast);
        let inherited = op.operands.iter().map(of).min().filter(|_| is_lanewise).unwrap_or(1);
        self.repeats[result.index()] = inherited.max(1 << self.axes.of(result, layout.axis).equal).min(layout.group);
    }

    fn elementwise(&self, op: &Op, view: &OpView, layout: &Layout) -> Option<f64> {
        // Neighbouring addresses differ by constants, which the access adds for nothing.
        let is_folded = backend::is_on_runs(view) && op.kind != OpKind::Cmpi;
        (op.kind.is_elementwise() && !is_folded).then_some(())?;
        let issues = self.distinct(*op.results.first()?, layout)? * self.block.warps;
        Some(self.block.elementwise_times(view, issues).cycles() - self.block.elementwise(view).cycles())
    }

    fn access(&self, op: &Op, view: &OpView, own: &Layout, common: &Layout) -> Option<(f64, f64)> {
        let (chip, pointers) = (self.block.chip, op.operands[0]);
        memory::kind_of_access(view)?;
        let mut elements = self.distinct(pointers, own)?;
        let (contiguous, mut width) = (self.contiguous(pointers, own.axis).min(own.group), own.group);
        if let Some(mask) = mask_of(op) {
            width = 1 << self.axes.of(mask, own.axis).equal.min(contiguous.ilog2() as u8);
            elements = elements.max(self.distinct(mask, own)?);
        }
        let width = width.min(contiguous);
        // Where each thread moves its neighbours one by one, an instruction's lanes are spread over more cache lines.
        let span = self.block.warp_size * own.group as f64 * memory::element_bytes(view);
        let is_dense = self.axes.of(pointers, own.axis).consecutive > 0;
        let lines = if is_dense && width < own.group { (span / chip.line_bytes).max(1.0) } else { 1.0 };
        let instructions = (elements / width as f64).max(1.0) * self.block.warps * lines;
        let scattering = if self.is_scaled[pointers.index()] { self.block.scattering(view) } else { 0.0 };
        let issuing = (instructions - self.block.access_instructions(view)) * chip.access_instruction + scattering;

        let long_axes: SmallVec<[_; 2]> = own.shape.iter().filter(|&&size| size > 1).collect();
        let is_converted = own.shape == common.shape
            && (own.group != common.group || own.axis != common.axis && long_axes.len() > 1)
            && self.facts[pointers.index()].rearranged.is_none();
        let bytes = view.operands[0].ty.lanes() as f64 * memory::element_bytes(view);
        // No later load is issued before the barriers of a conversion.
        Some(if is_converted { (issuing + self.block.round_trip(bytes, bytes).cycles(), 1.0) } else { (issuing, 0.0) })
    }
}
