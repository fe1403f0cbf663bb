//! Loads, stores and atomics, and the ops on explicit buffers.

use super::address::may_wrap;
use super::bill::{Bill, Offers, bytes, size_of, stored};
use super::roles::{ADDRESS, FATAL_MASK, FIXED_MASK, LEAKY_MASK, MASK, SPARSE_VIEW, SPLAT, VIEW, WRAPPED_ADDRESS};
use crate::facts::{OpView, Operand, Spread, Step};
use crate::ir::{Elem, OpKind, Type};
use crate::target::{Access, Quirk, Role};

const DATA: Role = Role::DATA;

/// Values of `atomic_rmw_op`.
const ATOMIC_ADD: i64 = 4;
const ATOMIC_MAX: i64 = 6;
const ATOMIC_MIN: i64 = 7;

const MASK_LEAKS: &str = "a part of its mask is dropped, so it may touch lanes that are off";

/// One load, store or atomic.
#[derive(Clone, Copy)]
struct Transfer<'a> {
    view: &'a OpView<'a>,
    pointer: Operand<'a>,
    /// Unless it is known to be true.
    mask: Option<Operand<'a>>,
}

impl Transfer<'_> {
    fn is_atomic(&self) -> bool {
        matches!(self.view.kind, OpKind::AtomicRmw | OpKind::AtomicCas)
    }

    /// Only loads and stores are counted.
    fn count(&self, bill: &mut Bill, access: Access) {
        bill.cover.access = (!self.is_atomic()).then_some(access);
    }

    fn directions(&self) -> &'static [&'static str] {
        match self.view.kind {
            OpKind::Load => &["rdma"],
            OpKind::Store => &["wdma"],
            _ => &["rdma", "wdma"],
        }
    }

    /// The roles of the operands, where `value` is a load's `other` or what is written.
    fn roles(&self, pointer: Role, mask: Role, value: Role) -> [Role; 3] {
        match self.view.kind {
            OpKind::Load => [pointer, mask, value],
            OpKind::AtomicCas => [pointer, DATA, DATA],
            _ => [pointer, value, mask],
        }
    }
}

pub fn offer_access(offers: &mut Offers) {
    let view = offers.view;
    let mask = match view.kind {
        OpKind::Load => view.operands.get(1),
        OpKind::AtomicCas => None,
        _ => view.operands.get(2),
    };
    let mask = mask.copied().filter(|mask| mask.facts.constant != Some(1));
    let transfer = Transfer { view, pointer: view.operands[0], mask };
    if !view.ty.is_tensor() {
        offers.offer(&[ADDRESS], |bill| scalar(bill, transfer));
        return offers.offer(&[], |bill| scalar(bill, transfer));
    }
    if !transfer.pointer.ty.is_tensor() {
        // A block pointer.
        return offers.offer(&[], |bill| structured(bill, transfer, DATA));
    }
    let values: &[Role] = match view.kind {
        OpKind::Load => &[SPLAT],
        OpKind::Store => &[VIEW, SPARSE_VIEW, DATA],
        _ => &[DATA],
    };
    if transfer.is_atomic() && mask.is_some() {
        let whole = Transfer { mask: None, ..transfer };
        offers.offer(&transfer.roles(ADDRESS, FIXED_MASK, DATA), |bill| structured(bill, whole, DATA));
        offers.offer(&transfer.roles(ADDRESS, FATAL_MASK, DATA), |bill| structured(bill, transfer, DATA));
    }
    let value = if view.kind == OpKind::Load { SPLAT } else { DATA };
    // A mask may be shared with accesses that honour it, so each one that does not has a hazard of its own.
    for &mask in &[MASK, LEAKY_MASK][..1 + usize::from(mask.is_some())] {
        for &value in values {
            offers.offer(&transfer.roles(ADDRESS, mask, value), |bill| {
                // If the whole mask is dropped, nothing is filled in.
                let kept = transfer.mask.filter(|it| mask == MASK || !it.facts.is_uniform());
                structured(bill, Transfer { mask: kept, ..transfer }, value);
                if mask == LEAKY_MASK && bill.cover.forbidden.is_none() {
                    (bill.cover.forbidden, bill.cover.is_hazard) = (Some(MASK_LEAKS), true);
                }
            });
        }
        if may_wrap(transfer.pointer) && offers.has(wrapping_quirk(view)) {
            offers.offer(&transfer.roles(WRAPPED_ADDRESS, mask, value), |bill| wrapped(bill, transfer));
        }
    }
    if mask.is_none() {
        offers.offer(&transfer.roles(DATA, SPLAT, value), |bill| unstructured(bill, transfer));
    }
    offers.offer(&transfer.roles(DATA, DATA, value), |bill| unstructured(bill, transfer));
    offers.offer(&[], |bill| {
        unstructured(bill, transfer);
        bill.quirk(Quirk::TensorOther);
    });
}

/// One DMA of a single element in each direction.
fn element(bill: &mut Bill, transfer: Transfer) {
    let numbers = &bill.machine.numbers;
    let cycles = numbers.dma_issue + stored(transfer.view.ty).bytes() as f64 / numbers.dma_bytes_per_cycle;
    transfer.directions().iter().for_each(|direction| bill.issue(&[direction], cycles));
}

fn atomic_update(bill: &mut Bill, bytes: u64) {
    bill.commands(&["atomic_barrier_in", "atomic_barrier_out"], 0);
    bill.command("addvv", bytes);
}

fn scalar(bill: &mut Bill, transfer: Transfer) {
    transfer.count(bill, Access::Scalar);
    element(bill, transfer);
    bill.scalar_accesses(1);
    if transfer.is_atomic() {
        atomic_update(bill, 0);
    } else if transfer.mask.is_some() {
        bill.quirk(Quirk::ScalarMask);
    }
    if transfer.view.kind == OpKind::Store && transfer.view.operands[1].facts.constant.is_some() {
        bill.quirk(Quirk::ScalarConstantStore);
    }
    finish(bill, transfer);
}

fn unstructured(bill: &mut Bill, transfer: Transfer) {
    let ty = transfer.view.ty;
    transfer.count(bill, Access::Unstructured);
    bill.repeat(ty.lanes(), |bill| element(bill, transfer));
    // The offset, the mask, and the element on both sides of its one-element buffer.
    bill.lane_loop(ty.lanes(), 3 + usize::from(transfer.mask.is_some()), None);
    if transfer.is_atomic() {
        bill.commands(&["atomic_barrier_in", "atomic_barrier_out"], 0);
        bill.repeat(ty.lanes(), |bill| bill.command("addvv", 0));
        bill.lane_loop(ty.lanes(), 2, None);
    }
    finish(bill, transfer);
}

fn structured(bill: &mut Bill, transfer: Transfer, value: Role) {
    let ty = transfer.view.ty;
    transfer.count(bill, Access::Structured);
    let cycles = if value == SPARSE_VIEW { by_element(bill, ty) } else { dma_cycles(bill, transfer, value == VIEW) };
    transfer.directions().iter().for_each(|direction| bill.issue(&[direction], cycles));
    if transfer.view.kind == OpKind::Load && transfer.mask.is_some() {
        bill.fill(stored(ty), ty.lanes());
    }
    if transfer.is_atomic() {
        atomic_update(bill, size_of(ty));
        if transfer.mask.is_some() {
            bill.quirk(Quirk::MaskedAtomic);
        }
    }
    finish(bill, transfer);
}

fn wrapped(bill: &mut Bill, transfer: Transfer) {
    // A last axis of size one keeps its stride of zero here, and that is not one.
    let ty = transfer.view.ty;
    let is_sparse = ty.shape().last() == Some(&1);
    structured(bill, transfer, if is_sparse { SPARSE_VIEW } else { DATA });
    bill.issue(&["rdma"], if is_sparse { by_element(bill, ty) } else { dma_cycles(bill, transfer, false) });
    bill.quirk(wrapping_quirk(transfer.view));
}

/// What goes wrong if pointer analysis takes up a remainder in the address. Without that quirk it is a gather.
fn wrapping_quirk(view: &OpView) -> Quirk {
    match view.kind {
        _ if view.ty.rank() == 1 => Quirk::WrappedVector,
        OpKind::Load => Quirk::WrappedLoad,
        _ => Quirk::WrappedStore,
    }
}

fn finish(bill: &mut Bill, transfer: Transfer) {
    if transfer.view.kind != OpKind::Store {
        bill.holds(transfer.view.ty);
    }
    // Even a scalar is updated as a tensor.
    let elem = stored(transfer.view.ty);
    let is_arithmetic = matches!(transfer.view.attrs.int("atomic_rmw_op"), Some(ATOMIC_ADD | ATOMIC_MAX | ATOMIC_MIN));
    if is_arithmetic && elem.is_int() && elem.bits() > 16 && !bill.machine.numbers.keeps_exact(elem.bits()) {
        bill.quirk(Quirk::IntegersInF32);
    }
    if stored(transfer.view.ty) == Elem::I1 {
        bill.quirk(Quirk::BooleanTransfer);
    }
}

fn by_element(bill: &Bill, ty: &Type) -> f64 {
    let numbers = &bill.machine.numbers;
    numbers.dma_issue * ty.lanes() as f64 + size_of(ty) as f64 / numbers.dma_bytes_per_cycle
}

/// The expected price of one of two outcomes. They are far apart, and kernels are compared by ratios, so they are
/// weighted geometrically.
fn either(share: f64, then: f64, otherwise: f64) -> f64 {
    then.powf(share) * otherwise.powf(1.0 - share)
}

/// The run-time library splits a transfer by its sizes and strides as they are at run time. Unless the last axis steps
/// by one, it makes a DMA for each element. It makes one for each row if the rows lie apart in the scratchpad, as they
/// do in a view and once a mask has cut an inner axis short, or if they descend or have too many levels.
fn dma_cycles(bill: &Bill, transfer: Transfer, is_view: bool) -> f64 {
    let (numbers, ty) = (&bill.machine.numbers, transfer.view.ty);
    let steps = &transfer.pointer.facts.steps;
    let (inner, outer) = steps.split_last().unwrap_or((&Step::Exact(1), &[]));
    let row = ty.shape().last().map_or(1, |&size| size.max(1) as u64);
    let rows = (ty.lanes() / row) as f64;
    let streaming = size_of(ty) as f64 / numbers.dma_bytes_per_cycle;
    let by_row = numbers.dma_issue * rows + streaming;
    let adjoin = outer.last().is_some_and(|step| step.nominal() == Some(row as i64));
    let at_once = numbers.dma_issue + streaming + if adjoin { 0.0 } else { numbers.dma_row * (rows - 1.0) };

    let descends = outer.iter().any(|step| step.nominal().is_some_and(|step| step < 0));
    let inner_axes = ty.shape().iter().position(|&size| size > 1).map_or(0, |first| first + 1);
    let may_cut = |mask: Operand| mask.facts.steps.iter().skip(inner_axes).any(|&step| step != Step::UNIFORM);
    let dense = match transfer.mask {
        _ if is_view || descends || outer.len() > numbers.dma_levels => by_row,
        Some(mask) if may_cut(mask) => either(numbers.cut_share, by_row, at_once),
        _ => at_once,
    };
    match inner {
        _ if row == 1 => dense,
        Step::Exact(1) | Step::Nominal(1) => dense,
        Step::Irregular if transfer.pointer.facts.spread(outer.len()) <= Spread(1) => dense,
        // Two axes that step by one would overlap.
        _ if outer.iter().any(|step| step.nominal() == Some(1)) => by_element(bill, ty),
        Step::Runtime | Step::Irregular => either(numbers.strided_share, by_element(bill, ty), dense),
        Step::Exact(_) | Step::Nominal(_) => by_element(bill, ty),
    }
}

pub fn offer_buffer(offers: &mut Offers) {
    let view = offers.view;
    let size = size_of(view.operands.first().map_or(view.ty, |operand| operand.ty));
    offers.offer(&[], |bill| match view.kind {
        OpKind::DsaAlloc => bill.holds(view.ty),
        OpKind::DsaCopy | OpKind::DsaToBuffer => bill.copy(size, 1),
        OpKind::DsaAdd => bill.command("addvv", size),
        OpKind::DsaSub => bill.command("subvv", size),
        OpKind::DsaMul => bill.command("mulvv", size),
        OpKind::DsaMaximum => bill.command("maxvv", size),
        OpKind::DsaMinimum => bill.command("minvv", size),
        OpKind::DsaDiv => {
            bill.slow_command("recipvv", size);
            bill.command("mulvv", size);
        }
        OpKind::DsaRandgen => {
            bill.slow_command("randgen", bytes(stored(view.ty), view.ty.lanes()));
            bill.holds(view.ty);
        }
        _ => {}
    });
}
