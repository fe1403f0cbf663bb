//! Ops that make or rearrange whole tensors.

use super::bill::{Bill, Offers, bytes, size_of, stored};
use super::roles::{SPARSE_VIEW, SPLAT, VIEW};
use super::slices::compaction;
use crate::facts::{OpView, Step};
use crate::ir::{Elem, OpKind};
use crate::target::Quirk;

/// A broadcast doubles what it has up to so many slices, and then copies those in a loop.
const MOST_DOUBLED: u64 = 64;
/// The loops of one copy command, around its contiguous run.
const COPY_LEVELS: usize = 3;

pub fn offer(offers: &mut Offers) {
    use OpKind::*;
    let view = offers.view;
    let (elem, lanes) = (stored(view.ty), view.ty.lanes());
    let fill = |bill: &mut Bill| {
        bill.fill(elem, lanes);
        bill.holds(view.ty);
    };
    match view.kind {
        _ if !view.ty.is_tensor() => return offers.free(&[]),
        Broadcast | ExpandDims | Reshape if offers.is_uniform(0) => offers.offer(&[SPLAT], fill),
        Trans => [VIEW, SPARSE_VIEW].into_iter().for_each(|role| offers.offer(&[role], |bill| transpose(bill, view))),
        _ => {}
    }
    offers.offer(&[], |bill| {
        match view.kind {
            Splat => fill(bill),
            Constant => {
                fill(bill);
                if view.attrs.splat_value().is_none() {
                    bill.quirk(Quirk::DenseConstant);
                }
            }
            MakeRange if lanes == 1 => fill(bill),
            MakeRange => range(bill, view),
            Broadcast => broadcast(bill, view, elem),
            Reshape if !is_expressible(view.operands[0].ty.shape(), view.ty.shape()) => {
                bill.quirk(Quirk::RegroupingReshape)
            }
            Trans => transpose(bill, view),
            Join => (0..2).for_each(|_| bill.copy_lanes(elem, lanes / 2, 1)),
            Cat => (0..2).for_each(|_| bill.copy_lanes(elem, lanes / 2, lanes / 2)),
            // Its results are views, and are priced as any slice that is not contiguous.
            Split => (0..2).for_each(|_| compaction(bill, elem, lanes, 1)),
            Gather => bill.lane_loop(lanes, 3, None),
            // No data moves, but the scalar core describes the same bytes anew.
            DsaBitcast => bill.scalar(DsaBitcast, 1),
            _ => {}
        }
        if !matches!(view.kind, ExpandDims | Reshape | DsaBitcast) {
            bill.holds(view.ty);
        }
        if !matches!(view.kind, Splat | Broadcast | ExpandDims) {
            refuse_pointers(bill, view);
        }
    });
}

fn range(bill: &mut Bill, view: &OpView) {
    match bill.machine.commands.of(OpKind::MakeRange, view) {
        Some(command) => bill.command(command, size_of(view.ty)),
        None => bill.lane_loop(view.ty.lanes(), 1, Some(OpKind::Addi)),
    }
    if view.attrs.int("start") != Some(0) {
        bill.quirk(Quirk::RangeStart);
    }
}

pub fn refuse_pointers(bill: &mut Bill, view: &OpView) {
    if view.ty.elem().is_some_and(Elem::is_ptr) {
        bill.quirk(Quirk::RearrangedPointers);
    }
}

/// Whether a reshape has a lowering. Any other takes its new shape as a tensor constant, which must be a splat.
pub fn is_expressible(from: &[i64], to: &[i64]) -> bool {
    from == to || merges(from, to) || merges(to, from) || to.iter().all(|&size| size == to[0])
}

/// Whether each axis of `coarse` is one or more neighbouring axes of `fine`.
pub fn merges(fine: &[i64], coarse: &[i64]) -> bool {
    let mut sizes = fine.iter();
    let is_made = |&size: &i64| {
        let mut product = 1i64;
        sizes.by_ref().any(|&part| {
            product = product.saturating_mul(part);
            product == size
        })
    };
    fine.len() > coarse.len() && coarse.iter().all(is_made)
}

pub fn broadcast(bill: &mut Bill, view: &OpView, elem: Elem) {
    let (source, shape, lanes) = (view.operands[0], view.ty.shape(), view.ty.lanes());
    bill.holds(view.ty);
    let mut stretched = (0..shape.len()).filter(|&axis| source.ty.shape()[axis] != shape[axis]);
    let Some(axis) = stretched.next() else { return };
    // Two broadcasts in a row are merged into one.
    let is_repeated =
        source.facts.steps.iter().zip(source.ty.shape()).any(|(&step, &size)| size > 1 && step == Step::UNIFORM);
    if stretched.next().is_some() || is_repeated && !source.facts.is_uniform() {
        return bill.lane_loop(lanes, 2, None);
    }
    let copies = shape[axis].max(1) as u64;
    if axis + 1 == shape.len() {
        return bill.repeat(lanes / copies, |bill| {
            bill.scalar_accesses(1);
            bill.fill(elem, copies);
        });
    }
    let (slice, run) = (lanes / copies, lanes_of(&shape[axis + 1..]));
    bill.copy_lanes(elem, slice, run);
    for doubled in (0..copies.min(MOST_DOUBLED).next_power_of_two().ilog2()).map(|power| 1 << power) {
        bill.copy_lanes(elem, slice.saturating_mul(doubled), run.saturating_mul(doubled));
    }
    if copies > MOST_DOUBLED {
        let (block, run) = (slice.saturating_mul(MOST_DOUBLED), run.saturating_mul(MOST_DOUBLED));
        bill.copy_lanes(elem, block, run);
        bill.repeat(copies / MOST_DOUBLED - 1, |bill| bill.copy_lanes(elem, block, run));
    }
}

pub fn lanes_of(shape: &[i64]) -> u64 {
    shape.iter().fold(1, |lanes: u64, &size| lanes.saturating_mul(size.max(1) as u64))
}

fn transpose(bill: &mut Bill, view: &OpView) {
    let (shape, order) = (view.ty.shape(), view.attrs.ints("order").unwrap_or_default());
    let (elem, lanes, source) = (stored(view.ty), view.ty.lanes(), view.operands[0].ty.shape());
    // The trailing axes that are contiguous on both sides make one run.
    let is_kept = |&axis: &usize| lanes_of(&source[order[axis] as usize + 1..]) == lanes_of(&shape[axis + 1..]);
    let levels = order.len() - (0..order.len()).rev().take_while(is_kept).count();
    if levels > COPY_LEVELS {
        bill.lane_loop(lanes, 2, None);
    } else if levels == 0 {
        bill.copy(bytes(elem, lanes), 1);
    } else {
        bill.copy_lanes(elem, lanes, lanes_of(&shape[levels..]));
    }
    bill.holds(view.ty);
    refuse_pointers(bill, view);
}
