//! The masks that mask analysis turns into the extents of a DMA.

use super::bill::{Bill, Offers};
use super::roles::{BOUND, FATAL_MASK, FIXED_MASK, LEAKY_MASK, MASK, RAMP};
use crate::facts::OpView;
use crate::ir::{IntPredicate, OpKind};
use crate::target::{Quirk, Role};

/// A clamp of the bound, and a subtraction.
const OPS_PER_EXTENT: u64 = 3;

pub fn offer(offers: &mut Offers, role: Role) {
    let view = offers.view;
    let drops_splats = offers.has(Quirk::MaskSplat);
    match (role, view.kind) {
        _ if !view.ty.is_tensor() => {}
        // A broadcast sets the extent of its axis anew, and a compare of one element may have been in it.
        (MASK | FIXED_MASK | FATAL_MASK, OpKind::Broadcast) if drops_splats && is_condition(view) => {}
        (LEAKY_MASK, OpKind::Broadcast) if drops_splats && is_condition(view) => {
            [MASK, role].into_iter().for_each(|source| offers.offer(&[source], condition));
        }
        (_, OpKind::Broadcast | OpKind::ExpandDims) => offers.free(&[role]),
        // A range of one is folded to a constant.
        (RAMP, OpKind::MakeRange) if view.ty.lanes() > 1 => offers.free(&[]),
        (RAMP, OpKind::Extsi) => offers.scalar(&[RAMP]),
        (RAMP, OpKind::Addi) => {
            for (side, roles) in [(1, [RAMP, BOUND]), (0, [BOUND, RAMP])] {
                if offers.is_uniform(side) {
                    offers.scalar(&roles);
                }
            }
        }
        (MASK, OpKind::Constant) if view.attrs.splat_value().is_some() => offers.free(&[]),
        (MASK, OpKind::Splat) if view.operands[0].facts.constant.is_some() => offers.free(&[]),
        (MASK, OpKind::Splat) if !drops_splats => offers.offer(&[], condition),
        (LEAKY_MASK, OpKind::Splat) if drops_splats => offers.offer(&[], condition),
        (LEAKY_MASK, OpKind::Andi) => {
            [[role, MASK], [MASK, role], [role, role]].iter().for_each(|roles| offers.scalar(roles))
        }
        (MASK | FIXED_MASK | FATAL_MASK, OpKind::Andi) => offers.scalar(&[role, role]),
        (FIXED_MASK, OpKind::Cmpi) if is_fixed(view) => compare(offers, false),
        (MASK | LEAKY_MASK | FATAL_MASK, OpKind::Cmpi) => compare(offers, role == LEAKY_MASK),
        _ => {}
    }
}

/// Whether it repeats one value that is known only at run time.
fn is_condition(view: &OpView) -> bool {
    view.operands[0].facts.is_uniform() && view.operands[0].facts.constant.is_none()
}

/// The price is that of the select and the extent that would honour the condition, so that mending it is free.
fn condition(bill: &mut Bill) {
    bill.scalar(OpKind::Cmpi, 1 + OPS_PER_EXTENT);
    bill.quirk(Quirk::MaskSplat);
}

/// Whether it compares a range with a constant.
fn is_fixed(view: &OpView) -> bool {
    let range = view.operands[0].facts.range;
    range.hi.abs_diff(range.lo) < view.ty.lanes() && view.operands[1].facts.constant.is_some()
}

fn compare(offers: &mut Offers, is_leaky: bool) {
    use IntPredicate::{Sge, Slt, Ult};
    let view = offers.view;
    let (left, right) = (view.operands[0].facts, view.operands[1].facts);
    let Some(predicate @ (Slt | Ult | Sge)) = IntPredicate::of(view.attrs) else { return };
    let long_axes = view.ty.shape().iter().filter(|&&size| size != 1).count();
    let leak = match predicate {
        Sge if left.range.lo < 0 && long_axes == 1 => Some(Quirk::MaskLowerBound),
        Ult if left.range.lo < 0 || right.range.lo < 0 => Some(Quirk::MaskUnsigned),
        _ => None,
    };
    if long_axes > 1 || predicate == Sge && right.int() != Some(0) || leak.is_some() != is_leaky {
        return;
    }
    if leak.is_some_and(|quirk| !offers.has(quirk)) {
        return;
    }
    if right.is_uniform() {
        offers.offer(&[if long_axes == 0 { BOUND } else { RAMP }, BOUND], |bill| {
            bill.scalar(OpKind::Cmpi, OPS_PER_EXTENT);
            leak.into_iter().for_each(|quirk| bill.quirk(quirk));
        });
    } else if left.constant.is_none() && offers.has(Quirk::MaskBoundFirst) {
        // A constant is moved to the right, which changes the predicate.
        offers.offer(&[if left.is_uniform() { BOUND } else { RAMP }, RAMP], |bill| bill.quirk(Quirk::MaskBoundFirst));
    }
}
