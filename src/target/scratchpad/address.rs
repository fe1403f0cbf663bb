//! The addresses that pointer analysis turns into a base and strides. They cost only their scalar arithmetic.

use super::bill::Offers;
use super::roles::{ADDEND, ADDRESS, BASE, FACTOR, OFFSET, ROW_OFFSET, WRAPPED_ADDRESS, WRAPPED_BASE, WRAPPED_OFFSET};
use crate::facts::{Interval, OpView, Operand, Step};
use crate::ir::{Elem, OpKind, Type};
use crate::target::{Quirk, Role};

pub fn offer(offers: &mut Offers, role: Role) {
    let view = offers.view;
    if !view.ty.is_tensor() {
        // A scalar access keeps the offset that was added before a cast.
        if (role, view.kind) == (ADDRESS, OpKind::Bitcast) && !is_rescaled(view) {
            offers.scalar(&[]);
        }
        return;
    }
    match role {
        FACTOR => factor(offers),
        OFFSET | ADDEND | ROW_OFFSET => offset(offers, role),
        WRAPPED_OFFSET if view.ty.rank() <= 2 => wrapped_offset(offers),
        ADDRESS => address(offers),
        WRAPPED_ADDRESS if view.ty.rank() <= 2 => wrapped_address(offers),
        BASE => base(offers, &[ADDRESS, BASE]),
        WRAPPED_BASE if view.kind != OpKind::Splat => base(offers, &[WRAPPED_ADDRESS, WRAPPED_BASE]),
        _ => {}
    }
}

/// Whether a pointer is a parameter, or a splat or a cast of one, with no offset added.
pub fn is_parameter(pointer: Operand) -> bool {
    pointer.facts.offset == Some(Interval::point(0))
}

/// Whether a cast of pointers changes the size of what they point to.
fn is_rescaled(cast: &OpView) -> bool {
    let width = |ty: &Type| ty.elem().and_then(Elem::pointee).map(Elem::bytes);
    width(cast.operands[0].ty) != width(cast.ty)
}

/// Whether a remainder may be in it.
pub fn may_wrap(value: Operand) -> bool {
    value.ty.rank() <= 2 && value.facts.steps.contains(&Step::Irregular)
}

fn factor(offers: &mut Offers) {
    match offers.view.kind {
        OpKind::Splat => offers.free(&[]),
        OpKind::Constant if offers.view.attrs.splat_value().is_some() => offers.free(&[]),
        OpKind::Broadcast | OpKind::ExpandDims => offers.free(&[FACTOR]),
        OpKind::Addi | OpKind::Muli | OpKind::Extsi => offers.scalar(&[FACTOR, FACTOR]),
        _ => {}
    }
}

fn offset(offers: &mut Offers, role: Role) {
    let view = offers.view;
    let [inner, addend] = if role == ROW_OFFSET { [role; 2] } else { [OFFSET, ADDEND] };
    match view.kind {
        OpKind::Splat | OpKind::Constant if role != ROW_OFFSET => factor(offers),
        OpKind::MakeRange if role != ROW_OFFSET => offers.free(&[]),
        OpKind::ExpandDims if view.attrs.int("axis") == Some(0) => offers.free(&[OFFSET]),
        OpKind::Broadcast | OpKind::ExpandDims => offers.free(&[inner]),
        OpKind::Extsi => offers.scalar(&[inner]),
        OpKind::Addi => offers.scalar(&[addend, addend]),
        OpKind::Muli if role == OFFSET || !negates(view) => product(offers, inner),
        _ => {}
    }
}

fn negates(view: &OpView) -> bool {
    view.operands.iter().any(|operand| operand.facts.int() == Some(-1))
}

fn product(offers: &mut Offers, role: Role) {
    for (side, roles) in [(1, [role, FACTOR]), (0, [FACTOR, role])] {
        if offers.is_uniform(side) {
            offers.scalar(&roles);
        }
    }
}

/// The roles in which `other` can be added to `wrapped`: it must add nothing along the axis of the remainder, and a
/// scalar counts as added along the first.
fn addends(wrapped: Operand, other: Operand) -> &'static [Role] {
    let axis = wrapped.facts.steps.iter().position(|&step| step == Step::Irregular);
    match axis.filter(|&axis| wrapped.ty.rank() == 2 && other.facts.steps[axis] == Step::UNIFORM) {
        Some(0) => &[ROW_OFFSET, FACTOR],
        Some(_) => &[ADDEND],
        None => &[],
    }
}

fn wrapped_offset(offers: &mut Offers) {
    let view = offers.view;
    match (view.kind, view.operands) {
        (OpKind::Remsi, [_, divisor])
            if divisor.facts.is_uniform() && view.ty.shape().iter().filter(|&&size| size > 1).count() <= 1 =>
        {
            offers.scalar(&[OFFSET, FACTOR]);
        }
        (OpKind::Broadcast | OpKind::ExpandDims, _) => offers.free(&[WRAPPED_OFFSET]),
        (OpKind::Extsi, _) => offers.scalar(&[WRAPPED_OFFSET]),
        (OpKind::Muli, _) if !negates(view) => product(offers, WRAPPED_OFFSET),
        (OpKind::Addi, &[a, b]) => {
            addends(a, b).iter().for_each(|&role| offers.scalar(&[WRAPPED_OFFSET, role]));
            addends(b, a).iter().for_each(|&role| offers.scalar(&[role, WRAPPED_OFFSET]));
        }
        _ => {}
    }
}

fn address(offers: &mut Offers) {
    match (offers.view.kind, offers.view.operands) {
        // Adding zero is folded away, which leaves the base.
        (OpKind::AddPtr, [_, offset]) if offset.facts.int() == Some(0) => offers.scalar(&[ADDRESS, OFFSET]),
        (OpKind::AddPtr, _) => [BASE, ADDRESS].into_iter().for_each(|base| offers.scalar(&[base, OFFSET])),
        (OpKind::Bitcast, _) => {
            let is_rescaled = is_rescaled(offers.view);
            offers.offer(&[ADDRESS], |bill| {
                bill.scalar(OpKind::Bitcast, 2);
                if is_rescaled {
                    bill.quirk(Quirk::PointerCastOffset);
                }
            });
        }
        _ => {}
    }
}

fn wrapped_address(offers: &mut Offers) {
    let (OpKind::AddPtr, &[base, offset]) = (offers.view.kind, offers.view.operands) else { return };
    // In one dimension, a scalar that was added to the base would lie along the axis of the remainder.
    let is_plain = base.facts.is_uniform() && (base.ty.rank() > 1 || is_parameter(base));
    if may_wrap(offset) && (is_plain || !addends(offset, base).is_empty()) {
        [BASE, ADDRESS].into_iter().for_each(|base| offers.scalar(&[base, WRAPPED_OFFSET]));
    }
    for &role in addends(base, offset) {
        [WRAPPED_BASE, WRAPPED_ADDRESS].into_iter().for_each(|base| offers.scalar(&[base, role]));
    }
}

fn base(offers: &mut Offers, sources: &[Role]) {
    match offers.view.kind {
        OpKind::Splat => offers.free(&[]),
        OpKind::Broadcast | OpKind::ExpandDims => sources.iter().for_each(|&source| offers.free(&[source])),
        // Adding zero is folded away.
        OpKind::AddPtr if offers.view.operands[1].facts.int() == Some(0) => offers.scalar(&[sources[1], OFFSET]),
        _ => {}
    }
}
