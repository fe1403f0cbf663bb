//! Arithmetic on integer tensors. Unless the target file names a command, it is done in `f32` or on the scalar core.

use smallvec::SmallVec;

use super::Scratchpad;
use super::address::is_parameter;
use super::bill::{Bill, Offers, bytes, size_of, stored};
use super::casts::{self, convert};
use super::elementwise::{LEAST_COMPARED, arithmetic, named, on_scalar_core, quotient, relation, remainder, rounding};
use super::roles::{BASE, SCALAR, TRUNCATED, WIDE};
use super::{exactness, shape};
use crate::facts::OpView;
use crate::ir::{Elem, IntPredicate, OpKind};
use crate::target::{Quirk, Role};

/// What the op works on: for `tt.addptr`, the offsets.
fn operand_elem(view: &OpView) -> Elem {
    view.operands.last().map_or(Elem::I32, |operand| stored(operand.ty))
}

/// The compare command, if it is done in floats.
fn compare_command(view: &OpView) -> Option<&'static str> {
    let word = IntPredicate::of(view.attrs).filter(|_| view.ty.lanes() >= LEAST_COMPARED)?.word();
    relation(word.strip_prefix('s').unwrap_or(word))
}

pub fn is_done_in_floats(offers: &Offers) -> bool {
    use OpKind::*;
    let (view, numbers) = (offers.view, &offers.machine.numbers);
    let has_twin = match view.kind {
        Addi | Subi | Muli | Maxsi | Minsi | Absi | AddPtr => true,
        Divsi | Remsi if offers.is_uniform(0) && !offers.is_uniform(1) && !offers.has(Quirk::SplatDividend) => false,
        Divsi | Remsi => numbers.divides_by_reciprocal() && offers.has(Quirk::QuotientByReciprocal),
        Cmpi => compare_command(view).is_some(),
        _ => false,
    };
    let is_rounded = offers.has(Quirk::IntegersInF32) && !numbers.keeps_exact(operand_elem(view).bits());
    has_twin && view.ty.is_tensor() && is_rounded && own_command(offers.machine, view).is_none()
}

/// Offsets are added to pointers as integers are.
fn own_command<'a>(machine: &'a Scratchpad, view: &OpView) -> Option<&'a str> {
    machine.commands.of(if view.kind == OpKind::AddPtr { OpKind::Addi } else { view.kind }, view)
}

pub fn offer(offers: &mut Offers) {
    let view = offers.view;
    // The offsets of a gather count from the parameter, so a scalar that was added to that is added to each of them.
    if view.kind == OpKind::AddPtr && is_parameter(view.operands[0]) {
        offers.scalar(&[BASE]);
    }
    if let Some(command) = own_command(offers.machine, view) {
        return named(offers, OpKind::Addi, command);
    }
    if is_done_in_floats(offers) {
        return in_floats(offers, true);
    }
    let (elem, size) = (operand_elem(view), size_of(view.ty));
    let is_narrow = elem.bits() < 64;
    let divides_in_floats = offers.has(Quirk::IntegersInF32) && offers.machine.numbers.divides_by_reciprocal();
    offers.offer(&[], |bill| {
        match view.kind {
            OpKind::Andi if is_narrow => bill.command("boolandvv", size),
            OpKind::Ori if is_narrow => bill.command("boolorvv", size),
            OpKind::Xori if is_narrow => bill.command("boolxorvv", size),
            OpKind::Divui if is_narrow && divides_in_floats => {
                bill.commands(&["int32_fp32", "int32_fp32", "fp32_int32", "fp32_int32"], size);
                bill.slow_command("divvv", size);
                exactness::flaw(view).into_iter().for_each(|quirk| bill.quirk(quirk));
                if elem.bits() < 16 {
                    bill.quirk(Quirk::MissingConversion);
                }
            }
            kind => on_scalar_core(bill, view, kind),
        }
        bill.holds(view.ty);
    });
}

/// Integers for a consumer that converts them to floats.
pub fn offer_as_float(offers: &mut Offers, role: Role) {
    let view = offers.view;
    let is_wide = view.ty.elem() == Some(Elem::I64);
    match view.kind {
        _ if !view.ty.is_tensor() || is_wide == (role == TRUNCATED) => {}
        OpKind::Fptosi if !offers.has(Quirk::LostTruncation) => {}
        OpKind::Fptosi if !is_wide || stored(view.operands[0].ty) == Elem::F32 => {
            casts::offer_truncation(offers, is_wide)
        }
        _ if !is_wide => {}
        // The conversion moves ahead of a broadcast.
        OpKind::Broadcast if !offers.is_uniform(0) => {
            let source = view.operands[0].ty;
            offers.offer(&[WIDE], |bill| shape::broadcast(bill, view, Elem::F32));
            offers.offer(&[], |bill| {
                convert(bill, Elem::I64, Elem::F32, source.lanes());
                shape::broadcast(bill, view, Elem::F32);
            });
        }
        _ if is_done_in_floats(offers) => in_floats(offers, false),
        _ => {}
    }
}

fn in_floats(offers: &mut Offers, converts_back: bool) {
    let view = offers.view;
    let takes_scalars = matches!(view.kind, OpKind::Addi | OpKind::Subi | OpKind::Muli | OpKind::AddPtr);
    let choices = |side: usize| -> SmallVec<[Role; 3]> {
        let is_wide = view.operands.get(side).is_some_and(|operand| operand.ty.elem() == Some(Elem::I64));
        let is_scalar = takes_scalars && offers.is_uniform(side);
        [(is_scalar, SCALAR), (is_wide, WIDE), (true, Role::DATA)].iter().filter(|it| it.0).map(|it| it.1).collect()
    };
    let (lefts, rights, flaw) = (choices(0), choices(1), exactness::flaw(view));
    for roles in lefts.iter().flat_map(|&left| rights.iter().map(move |&right| [left, right])) {
        offers.offer(&roles, |bill| {
            let lanes = view.ty.lanes();
            for _ in roles.iter().take(view.operands.len()).filter(|&&role| role == Role::DATA) {
                convert(bill, operand_elem(view), Elem::F32, lanes);
            }
            float_twin(bill, view, roles.map(|role| role == SCALAR));
            if converts_back && view.kind != OpKind::Cmpi {
                convert(bill, Elem::F32, operand_elem(view), lanes);
            }
            bill.holds(view.ty);
            flaw.into_iter().for_each(|quirk| bill.quirk(quirk));
        });
    }
}

fn float_twin(bill: &mut Bill, view: &OpView, scalars: [bool; 2]) {
    let size = bytes(Elem::F32, view.ty.lanes());
    match view.kind {
        OpKind::Addi | OpKind::AddPtr => arithmetic(bill, "add", scalars, size),
        OpKind::Subi => arithmetic(bill, "sub", scalars, size),
        OpKind::Muli => arithmetic(bill, "mul", scalars, size),
        OpKind::Maxsi => bill.command("maxvv", size),
        OpKind::Minsi => bill.command("minvv", size),
        OpKind::Absi => bill.command("absvv", size),
        OpKind::Remsi => remainder(bill, size),
        OpKind::Divsi => {
            quotient(bill, false, size);
            rounding(bill, size);
        }
        _ => bill.command(compare_command(view).unwrap_or_default(), size),
    }
}
