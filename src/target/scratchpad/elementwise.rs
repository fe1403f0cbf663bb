//! Elementwise ops. None is fused with its neighbours, unless they spell one of the target's patterns.

use super::address::is_parameter;
use super::bill::{Bill, Offers, bytes, size_of, stored};
use super::roles::{BOUND, SCALAR, SPLAT};
use super::{casts, exactness, fused, integer};
use crate::facts::{FloatFacts, OpView};
use crate::ir::{Elem, FloatPredicate, OpKind, Signature};
use crate::target::{Quirk, Role};

/// Booleans are packed, so shorter compares are left to the scalar core.
pub const LEAST_COMPARED: u64 = 8;

/// Values that are the same in every lane, in the spellings that each kind of consumer sees through.
pub fn offer_uniform(offers: &mut Offers, role: Role) {
    use OpKind::*;
    let view = offers.view;
    match (role, view.kind) {
        (_, Splat) => offers.free(&[]),
        (_, Constant) if view.attrs.splat_value().is_some() => offers.free(&[]),
        (_, Broadcast | ExpandDims | Reshape) if role != BOUND || view.kind != Reshape => {
            offers.free(&[if role == BOUND { BOUND } else { SPLAT }]);
            // The broadcast of one element along the last axis is a fill like any other.
            let is_one_row = view.ty.shape().last().is_some_and(|&row| row > 1 && row as u64 == view.ty.lanes());
            if role == SCALAR && view.kind == Broadcast && is_one_row {
                offers.offer(&[], |bill| bill.scalar_accesses(1));
            }
        }
        _ if !view.ty.is_tensor() => {}
        (SPLAT, Sitofp | Truncf) | (BOUND, Extsi) => offers.scalar(&[role]),
        (SCALAR, Addf | Subf | Mulf) => offers.scalar(&[SCALAR, SCALAR]),
        (SCALAR, Addi | Subi | Muli) => {
            let flaw = integer::is_done_in_floats(offers).then(|| exactness::flaw(view)).flatten();
            offers.offer(&[SCALAR, SCALAR], |bill| {
                bill.scalar(view.kind, 1);
                flaw.into_iter().for_each(|quirk| bill.quirk(quirk));
            });
        }
        (SCALAR, kind)
            if kind.is_elementwise() && view.operands.len() == 1 && offers.machine.meaning(view).is_some() =>
        {
            offers.scalar(&[SCALAR]);
        }
        _ => {}
    }
}

pub fn offer(offers: &mut Offers) {
    let view = offers.view;
    if view.kind == OpKind::Declared {
        return super::declared::offer(offers);
    }
    let Some(kind) = offers.machine.meaning(view) else {
        return offers.offer(&[], |bill| {
            on_scalar_core(bill, view, view.kind);
            bill.quirk(Quirk::UnlistedCall);
        });
    };
    if !view.ty.is_tensor() {
        let casts_pointer = kind == OpKind::Bitcast && view.ty.elem().is_some_and(Elem::is_ptr);
        return offers.offer(&[], |bill| {
            bill.scalar(kind, 1);
            if casts_pointer && !is_parameter(view.operands[0]) {
                bill.quirk(Quirk::PointerCastOffset);
            } else if kind == OpKind::PtrToInt && !is_parameter(view.operands[0]) {
                bill.quirk(Quirk::PointerToInt);
            }
        });
    }
    fused::offer(offers, Role::DATA);
    let is_cast = matches!(kind.signature(), Some(Signature::Cast(..)));
    let casts_pointers = is_cast && view.ty.elem().is_some_and(Elem::is_ptr);
    if let Some(command) = offers.machine.commands.of(kind, view).filter(|_| !casts_pointers) {
        return named(offers, kind, command);
    }
    let operand = view.operands.first().map_or(Elem::I32, |operand| stored(operand.ty));
    match kind.signature() {
        _ if kind == OpKind::Select => select(offers),
        Some(Signature::Cast(..)) => casts::offer(offers),
        Some(Signature::Call) => offers.offer(&[], |bill| on_scalar_core(bill, view, kind)),
        _ if operand.is_int() => integer::offer(offers),
        _ if operand.bits() == 64 => {
            let has_scalar = view.operands.iter().any(|operand| operand.facts.is_uniform()) && view.ty.lanes() > 1;
            offers.offer(&[], |bill| {
                on_scalar_core(bill, view, kind);
                if kind == OpKind::Divf || has_scalar && matches!(kind, OpKind::Addf | OpKind::Subf | OpKind::Mulf) {
                    bill.quirk(Quirk::F64Command);
                }
            });
        }
        _ => float(offers, kind, operand),
    }
}

/// An op for which the target file names a command. A sum, a difference or a product can take a scalar.
pub fn named(offers: &mut Offers, kind: OpKind, command: &str) {
    use OpKind::*;
    let view = offers.view;
    let size = view.operands.iter().map(|operand| size_of(operand.ty)).fold(size_of(view.ty), u64::max);
    let is_quick_math = matches!(kind, Absf | Absi | Fma | Copysign | Ceil | Floor | Round | Roundeven | Trunc);
    let is_slow = kind.name().starts_with("math.") && !is_quick_math
        || matches!(kind, Divf | Remf | PreciseDivf | PreciseSqrt | Divsi | Divui | Remsi | Remui);
    let lower = |bill: &mut Bill| {
        if is_slow {
            bill.slow_command(command, size);
        } else {
            bill.command(command, size);
        }
        bill.holds(view.ty);
        if kind == Select && !view.operands[0].ty.is_tensor() {
            bill.quirk(Quirk::ScalarCondition);
        }
    };
    if matches!(kind, Addf | Subf | Mulf | Addi | Subi | Muli) {
        if offers.is_uniform(1) {
            offers.offer(&[Role::DATA, SCALAR], lower);
        }
        if offers.is_uniform(0) && kind.is_commutative() {
            offers.offer(&[SCALAR], lower);
        }
    }
    offers.offer(&[], lower);
}

pub fn on_scalar_core(bill: &mut Bill, view: &OpView, kind: OpKind) {
    if view.ty.is_tensor() {
        bill.lane_loop(view.ty.lanes(), view.operands.len() + 1, Some(kind));
        bill.holds(view.ty);
    } else {
        bill.scalar(kind, 1);
    }
}

/// An add, subtract or multiply, where the operands marked so are scalars.
pub fn arithmetic(bill: &mut Bill, stem: &str, scalars: [bool; 2], size: u64) {
    let rate = bill.machine.numbers.vector_bytes_per_cycle;
    match scalars {
        [true, true] => bill.command("memset", size),
        [false, false] => bill.command_at(&[stem, "vv"], size, rate),
        _ => bill.command_at(&[stem, "vs"], size, rate),
    }
    if stem == "sub" && scalars == [true, false] {
        bill.command("negvv", size);
    }
}

pub fn quotient(bill: &mut Bill, dividend_is_scalar: bool, size: u64) {
    bill.slow_command("recipvv", size);
    bill.command(if dividend_is_scalar { "mulvs" } else { "mulvv" }, size);
}

pub fn rounding(bill: &mut Bill, size: u64) {
    bill.commands(&["fp32_int32", "int32_fp32"], size);
}

pub fn remainder(bill: &mut Bill, size: u64) {
    quotient(bill, false, size);
    rounding(bill, size);
    bill.commands(&["mulvv", "subvv"], size);
}

fn float(offers: &mut Offers, kind: OpKind, elem: Elem) {
    let view = offers.view;
    let size = bytes(elem, view.ty.lanes());
    let stem = match kind {
        OpKind::Addf => "add",
        OpKind::Subf => "sub",
        OpKind::Mulf => "mul",
        _ => "",
    };
    let reciprocal = offers.machine.numbers.divides_by_reciprocal();
    if !stem.is_empty() {
        for scalars in [[true, true], [false, true], [true, false]] {
            if (0..2).all(|side| !scalars[side] || offers.is_uniform(side)) {
                let roles = scalars.map(|is_scalar| if is_scalar { SCALAR } else { Role::DATA });
                offers.offer(&roles, |bill| with_scalars(bill, view, stem, scalars));
            }
        }
    } else if matches!(kind, OpKind::Divf | OpKind::PreciseDivf)
        && reciprocal
        && offers.is_uniform(0)
        && !offers.is_uniform(1)
    {
        offers.offer(&[SCALAR], |bill| {
            quotient(bill, true, size);
            bill.holds(view.ty);
        });
    }
    let is_from_scalar = kind == OpKind::Subf && offers.is_uniform(0) && !offers.is_uniform(1);
    offers.offer(&[], |bill| {
        match kind {
            // The compiler finds the scalar in nearly any spelling, so a filled buffer is no way round the negation.
            _ if !stem.is_empty() => arithmetic(bill, stem, [is_from_scalar, false], size),
            OpKind::Divf | OpKind::PreciseDivf if reciprocal => quotient(bill, false, size),
            OpKind::Remf if reciprocal => {
                remainder(bill, size);
                bill.quirk(Quirk::RemainderByReciprocal);
            }
            OpKind::Powf if reciprocal => power(bill, view.ty.lanes(), size),
            _ => other_float(bill, view, kind, size),
        }
        bill.holds(view.ty);
        if elem.bits() == 8 {
            bill.quirk(Quirk::Fp8Arithmetic);
        }
    });
}

/// The result goes to the buffer of the first operand, so that is filled even if it is a scalar.
fn with_scalars(bill: &mut Bill, view: &OpView, stem: &str, scalars: [bool; 2]) {
    let size = size_of(view.ty);
    let is_swapped = stem != "sub" && view.operands[0].facts.constant.is_some();
    match scalars {
        [false, _] => bill.overwrites(0, size),
        [true, false] if is_swapped => bill.overwrites(1, size),
        [true, _] => bill.command("memset", size),
    }
    arithmetic(bill, stem, scalars, size);
    bill.holds(view.ty);
}

fn other_float(bill: &mut Bill, view: &OpView, kind: OpKind, size: u64) {
    use OpKind::*;
    match kind {
        Maxnumf => ignoring_nan(bill, "maxvv", size),
        Minnumf => ignoring_nan(bill, "minvv", size),
        Clampf if propagates_nan(view) => bill.commands(&["maxvv", "minvv"], size),
        Clampf => ["maxvv", "minvv"].into_iter().for_each(|command| ignoring_nan(bill, command, size)),
        Fma => bill.commands(&["mulvv", "addvv"], size),
        Floor | Ceil | Trunc | Round => {
            rounding(bill, size);
            let is_small = view.operands[0].facts.whole.is_some_and(|bits| bits < 31);
            if !is_small || view.ty.elem() != Some(Elem::F32) {
                bill.quirk(Quirk::RoundingInI32);
            }
        }
        Cmpf if view.ty.lanes() >= LEAST_COMPARED => {
            let word = FloatPredicate::of(view.attrs).map_or("uno", FloatPredicate::word);
            let command = relation(&word[1..]);
            bill.command(command.unwrap_or("boolunequalvv"), size);
            if command.is_none() {
                bill.quirk(Quirk::MissingPredicate);
            }
            let has_nan = view.operands.iter().any(|operand| !operand.facts.float.contains(FloatFacts::NEVER_NAN));
            if has_nan && command.is_some() && word.starts_with('u') != word.ends_with("ne") {
                bill.quirk(Quirk::CompareOrder);
            }
        }
        _ => on_scalar_core(bill, view, kind),
    }
}

fn propagates_nan(view: &OpView) -> bool {
    view.attrs.int("propagateNan").is_some_and(|mode| mode != 0)
}

/// The command for a predicate, given without its letter for signedness or order.
pub fn relation(predicate: &str) -> Option<&'static str> {
    Some(match predicate {
        "eq" => "boolequalvv",
        "ne" => "boolunequalvv",
        "lt" => "boollessthenvv",
        "le" => "boollessequalvv",
        "gt" => "boolgreatervv",
        "ge" => "boolgreatrequalvv",
        _ => return None,
    })
}

fn ignoring_nan(bill: &mut Bill, command: &str, size: u64) {
    bill.copy(size, 1);
    bill.commands(&["unequalvv", "mask_move", "unequalvv", "equalvs", command, "mask_move"], size);
}

/// `exp2(y * log2 x)`, and the cases of a negative base.
fn power(bill: &mut Bill, lanes: u64, size: u64) {
    bill.slow_command("log2", size);
    bill.slow_command("pow2", size);
    rounding(bill, size);
    remainder(bill, size);
    bill.commands(&["lessthenvs", "equalvv", "equalvs", "absvv", "negvv", "mulvv", "boolandvv", "boolandvv"], size);
    (0..4).for_each(|_| bill.command("mask_move", size));
    (0..3).for_each(|_| bill.command("memset", size));
    (0..4).for_each(|_| bill.lane_loop(lanes, 2, None));
}

fn select(offers: &mut Offers) {
    let view = offers.view;
    let (elem, lanes) = (stored(view.ty), view.ty.lanes());
    let lower = |bill: &mut Bill, fills: bool| {
        let size = bytes(elem, lanes);
        let as_floats = |bill: &mut Bill, size: u64| {
            if fills {
                bill.command("memset", size)
            } else {
                bill.copy(size, 1)
            }
            bill.commands(&["bit2fp", "mask_move"], size);
        };
        match elem {
            _ if elem.bits() == 64 => on_scalar_core(bill, view, OpKind::Select),
            Elem::I1 => {
                bill.fill(elem, lanes);
                bill.commands(&["boolandvv", "boolxorvv", "boolandvv", "boolorvv"], size);
            }
            Elem::I8 => {
                bill.commands(&["int8_fp32", "int8_fp32", "fp32_int8"], size.saturating_mul(4));
                as_floats(bill, size.saturating_mul(4));
            }
            Elem::Float(_) => as_floats(bill, size),
            _ => {
                as_floats(bill, size);
                // Each operand and the result is reinterpreted by the scalar core.
                (0..3).for_each(|_| bill.lane_loop(lanes, 2, None));
            }
        }
        bill.holds(view.ty);
        if !view.operands[0].ty.is_tensor() {
            bill.quirk(Quirk::ScalarCondition);
        }
    };
    if elem.is_float() && elem.bits() < 64 && offers.is_uniform(2) {
        offers.offer(&[Role::DATA, Role::DATA, SPLAT], |bill| lower(bill, true));
    }
    offers.offer(&[], |bill| lower(bill, false));
}
