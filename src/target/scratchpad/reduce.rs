//! Ops that combine elements: reduces, scans and dots.

use super::bill::{Bill, Offers, bytes, size_of, stored};
use super::roles::{OFFSET, SPLAT};
use super::shape::lanes_of;
use crate::facts::{FloatFacts, OpView, Operand, Step};
use crate::ir::{Elem, Op, OpKind, Type};
use crate::target::{Quirk, Role};

/// A reduce this long is tiled.
const LONGEST_AXIS: u64 = 32768;
/// The narrowest channel block.
const LEAST_BLOCK: u64 = 4;
/// A reduce of booleans up to this long stays on the scalar core.
const MOST_SCALAR_BOOLEANS: u64 = 64;
/// The scalar core writes the shapes before and after a reduce into the scratchpad.
const SHAPE_ACCESSES: u64 = 5;

/// The ops of the body that the compiler takes for an argmax or argmin, in order.
const ARG_BODY: [OpKind; 8] = {
    use OpKind::*;
    [Cmpf, Cmpi, Andi, Cmpf, Ori, Select, Select, ReduceReturn]
};

/// A tensor as `outer` groups of `length` slices of `inner` elements, around an op's axis.
struct Axis {
    outer: u64,
    length: u64,
    inner: u64,
    is_first: bool,
    is_last: bool,
}

impl Axis {
    fn of(view: &OpView) -> Self {
        let shape = view.operands[0].ty.shape();
        let axis = view.attrs.int("axis").map_or(0, |axis| axis as usize);
        let part = |range: std::ops::Range<usize>| shape.get(range).map_or(1, lanes_of);
        let (outer, length, inner) = (part(0..axis), part(axis..axis + 1), part(axis + 1..shape.len()));
        Self { outer, length, inner, is_first: axis == 0, is_last: axis + 1 == shape.len() }
    }
}

pub fn offer(offers: &mut Offers) {
    let view = offers.view;
    if view.kind == OpKind::Dot && view.operands[2].facts.constant == Some(0) {
        offers.offer(&[Role::DATA, Role::DATA, SPLAT], |bill| dot(bill, view, false));
    }
    let lower = |bill: &mut Bill| {
        let source = view.operands[0].ty;
        match view.kind {
            OpKind::Reduce => reduce(bill, view),
            OpKind::Scan => scan(bill, view),
            OpKind::Dot => dot(bill, view, true),
            OpKind::Histogram => {
                bill.repeat(source.lanes(), |bill| bill.commands(&["equalvs", "addvv"], size_of(view.ty)))
            }
            OpKind::Assert if source.is_tensor() => bill.lane_loop(source.lanes(), 3, Some(OpKind::Andi)),
            OpKind::Assert => bill.scalar(OpKind::If, 1),
            _ => cumulative_sum(bill, view),
        }
        if view.ty.is_tensor() {
            bill.holds(view.ty);
        }
    };
    // The command for an argmax does not read the indices, so a range need not be computed for it.
    if view.kind == OpKind::Reduce && view.operands.len() == 2 {
        offers.offer(&[Role::DATA, OFFSET], lower);
    }
    offers.offer(&[], lower);
}

/// The command of a reduce that the vector engine does at once.
pub fn native_command(combiner: Option<OpKind>, elem: Elem) -> Option<&'static str> {
    match combiner.filter(|_| matches!(elem.bits(), 16 | 32))? {
        OpKind::Addf => Some("reduce_sum"),
        OpKind::Maximumf | OpKind::Maxnumf => Some("reduce_max"),
        OpKind::Minimumf | OpKind::Minnumf => Some("reduce_min"),
        _ => None,
    }
}

/// Whether a reduce of this type starts with commands, and only ends on the scalar core.
pub fn is_long_boolean(source: &Type) -> bool {
    source.elem() == Some(Elem::I1) && source.rank() == 1 && source.lanes() > MOST_SCALAR_BOOLEANS
}

fn reduce(bill: &mut Bill, view: &OpView) {
    use OpKind::*;
    let (axis, source) = (Axis::of(view), view.operands[0].ty);
    let (elem, lanes) = (stored(source), source.lanes());
    let named = view.combiner.and_then(|_| bill.machine.commands.of(Reduce, view));
    match (view.combiner, named.or(native_command(view.combiner, elem))) {
        (combiner, Some(command)) => {
            native(bill, command, elem, &axis);
            if axis.outer > 1 && axis.inner == 2 * bill.machine.numbers.block_lanes {
                bill.quirk(Quirk::ReduceMiddleAxis);
            }
            if matches!(combiner, Some(Maxnumf | Minnumf))
                && !view.operands[0].facts.float.contains(FloatFacts::NEVER_NAN)
            {
                bill.quirk(Quirk::ReduceKeepsNan);
            }
        }
        (Some(Mulf), _) if elem.bits() <= 32 => by_halves(bill, "mulvv", elem, &axis),
        (Some(Andi | Ori | Xori), _) if is_long_boolean(source) => {
            bill.repeat(lanes / MOST_SCALAR_BOOLEANS, |bill| {
                bill.command("boolorvv", bytes(elem, MOST_SCALAR_BOOLEANS))
            });
            bill.lane_loop(MOST_SCALAR_BOOLEANS, 3, view.combiner);
        }
        (Some(Andi | Ori | Xori), _) if (2..=32).contains(&elem.bits()) => by_halves(bill, "boolorvv", elem, &axis),
        (None, _) if view.operands.len() == 2 => {
            // Any other body is found by `has_unknown_body`.
            bill.repeat(axis.outer, |bill| bill.slow_command("argmax", bytes(elem, axis.length)));
            if !axis.is_last {
                bill.quirk(Quirk::ArgmaxAxis);
            } else if !counts_from_zero(view.operands[1], axis.length) {
                bill.quirk(Quirk::ArgmaxPosition);
            }
        }
        (combiner, _) => {
            bill.lane_loop(lanes, 3, combiner);
            if view.ty.is_tensor() {
                bill.fill(elem, view.ty.lanes())
            } else {
                bill.scalar_accesses(3)
            }
            let is_listed = |kind: OpKind| kind.is_commutative() && kind != Mulhiui;
            if !combiner.is_some_and(is_listed) {
                bill.quirk(Quirk::ReduceBody);
            }
        }
    }
    if axis.length >= LONGEST_AXIS && !axis.is_first {
        bill.quirk(Quirk::LongReduce);
    }
}

/// Whether each row of `indices` is `0, 1, ...`, up to its length.
fn counts_from_zero(indices: Operand, length: u64) -> bool {
    let counts = length == 1 || indices.facts.steps.last() == Some(&Step::Exact(1));
    counts && indices.facts.range.within(0, length as i64 - 1)
}

fn native(bill: &mut Bill, command: &str, elem: Elem, axis: &Axis) {
    let numbers = &bill.machine.numbers;
    let results = axis.outer.saturating_mul(axis.inner);
    let (lanes, width) = (results.saturating_mul(axis.length), if axis.is_last { axis.length } else { axis.inner });
    if !(LEAST_BLOCK..=numbers.block_lanes).contains(&width) {
        bill.copy(bytes(elem, lanes), lanes / width.min(numbers.block_lanes));
    }
    bill.command_at(&[command], bytes(elem, lanes), numbers.reduce_bytes_per_cycle);
    bill.scalar_accesses(SHAPE_ACCESSES);
    let is_strided = results > 1 && (axis.is_last || width > numbers.block_lanes);
    (0..1 + u8::from(is_strided)).for_each(|_| bill.copy(bytes(elem, results), 1));
}

/// Along the last axis: block by block, then in halves, for each row. Along another: slice by slice.
fn by_halves(bill: &mut Bill, command: &str, elem: Elem, axis: &Axis) {
    let block = bill.machine.numbers.block_lanes;
    bill.repeat(axis.outer, |bill| {
        if !axis.is_last {
            return bill.repeat(axis.length, |bill| bill.command(command, bytes(elem, axis.inner)));
        }
        let width = axis.length.min(block);
        bill.repeat(axis.length / block, |bill| bill.command(command, bytes(elem, width)));
        bill.repeat(width.ilog2().into(), |bill| bill.commands(&["gatherscatter", command], bytes(elem, width)));
    });
}

fn scan(bill: &mut Bill, view: &OpView) {
    let axis = Axis::of(view);
    let (elem, lanes) = (stored(view.ty), view.ty.lanes());
    for _ in view.operands {
        if axis.is_last {
            bill.lane_loop(lanes, 2, view.combiner);
            if view.ty.rank() > 1 {
                bill.repeat(axis.outer.saturating_mul(2), |bill| bill.copy(bytes(elem, axis.length), 1));
            }
        } else {
            (0..2).for_each(|_| bill.lane_loop(lanes, 2, None));
            bill.repeat(lanes / axis.inner, |bill| bill.command("addvv", bytes(elem, axis.inner)));
        }
    }
    if view.operands.iter().any(|operand| stored(operand.ty) != elem) {
        bill.quirk(Quirk::MixedScan);
    }
}

/// A shifted copy and an add for each doubling of the distance.
fn cumulative_sum(bill: &mut Bill, view: &OpView) {
    let steps = Axis::of(view).length.next_power_of_two().ilog2();
    bill.repeat(steps.into(), |bill| bill.commands(&["gatherscatter", "addvv"], size_of(view.ty)));
    bill.scalar_accesses(1);
    if !matches!(stored(view.ty), Elem::Float(float) if matches!(float.bits(), 16 | 32)) || view.attrs.flag("reverse") {
        bill.quirk(Quirk::CumsumForm);
    }
}

/// Rearranges a matrix into channel blocks or back, if it is wider than one.
pub fn reblock(bill: &mut Bill, ty: &Type) {
    let block = bill.machine.numbers.block_lanes;
    if ty.shape().last().is_some_and(|&width| width as u64 > block) {
        bill.copy(size_of(ty), ty.lanes() / block);
    }
}

fn dot(bill: &mut Bill, view: &OpView, accumulates: bool) {
    let (a, b) = (view.operands[0].ty, view.operands[1].ty);
    let depth = a.shape().last().map_or(1, |&depth| depth.max(1) as u64);
    let passes = if stored(a) == Elem::F32 { 2.0 } else { 1.0 };
    let numbers = &bill.machine.numbers;
    bill.issue(&["gemm"], numbers.issue + passes * view.ty.lanes() as f64 * depth as f64 / numbers.macs_per_cycle);
    [a, b, view.ty].into_iter().chain(accumulates.then_some(view.ty)).for_each(|ty| reblock(bill, ty));
    bill.holds(view.ty);
    let is_matrix = |ty: &Type| matches!(ty.shape(), &[_, width] if width as u64 >= LEAST_BLOCK);
    if !is_matrix(a) || !is_matrix(b) || stored(a).is_float() && stored(a).bits() == 8 {
        bill.quirk(Quirk::DotShape);
    }
}

/// Whether it is a reduce of two tensors, and not the one that the compiler matches.
pub fn has_unknown_body(op: &Op) -> bool {
    // The values may be integers too.
    let like = |kind: OpKind| if kind == OpKind::Cmpi { OpKind::Cmpf } else { kind };
    let body = op.body(0).filter(|_| op.kind == OpKind::Reduce && op.operands.len() == 2);
    body.is_some_and(|body| !body.ops.iter().map(|op| like(op.kind)).eq(ARG_BODY.map(like)))
}
