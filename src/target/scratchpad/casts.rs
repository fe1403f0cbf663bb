//! Conversions of tensors.

use super::bill::{Bill, Offers, bytes, stored};
use super::elementwise::on_scalar_core;
use super::roles::{TRUNCATED, WIDE};
use crate::ir::{Elem, Float, OpKind};
use crate::target::Quirk;

const BF16: Elem = Elem::Float(Float::BF16);

fn word(elem: Elem) -> &'static str {
    match elem {
        Elem::I8 => "int8",
        Elem::I16 => "int16",
        Elem::I32 => "int32",
        Elem::F16 => "fp16",
        BF16 => "bf16",
        Elem::F32 => "fp32",
        _ => "fp8",
    }
}

/// A conversion to or from floats, signed if the other side is an integer.
pub fn convert(bill: &mut Bill, from: Elem, to: Elem, lanes: u64) {
    let has_command = matches!(
        (from, to),
        (Elem::I8 | Elem::I16 | Elem::I32, Elem::F16 | Elem::F32)
            | (Elem::F16 | Elem::F32, Elem::I8 | Elem::I16 | Elem::I32)
            | (Elem::F16 | BF16, Elem::F32)
            | (Elem::F32, Elem::F16 | BF16)
            | (Elem::Float(Float::F8E4M3FN | Float::F8E5M2), Elem::F16 | BF16)
    );
    if from.bits() == 64 || to.bits() == 64 || !has_command && !bill.machine.quirks.has(Quirk::MissingConversion) {
        return bill.lane_loop(lanes, 2, Some(OpKind::Sitofp));
    }
    let size = bytes(from, lanes).max(bytes(to, lanes));
    bill.command_at(&[word(from), "_", word(to)], size, bill.machine.numbers.vector_bytes_per_cycle);
    if !has_command {
        bill.quirk(Quirk::MissingConversion);
    }
}

pub fn offer(offers: &mut Offers) {
    use OpKind::*;
    let view = offers.view;
    let (from, to, lanes) = (stored(view.operands[0].ty), stored(view.ty), view.ty.lanes());
    if view.kind == Sitofp && from == Elem::I64 && to == Elem::F32 {
        offers.free(&[WIDE]);
    } else if view.kind == Sitofp && from != Elem::I64 {
        offers.offer(&[TRUNCATED], |bill| {
            convert(bill, from, to, lanes);
            bill.holds(view.ty);
        });
    }
    offers.offer(&[], |bill| {
        match view.kind {
            Extf | Truncf | FpToFp | Sitofp | Fptosi => convert(bill, from, to, lanes),
            Extui | Extsi if from == Elem::I1 => {
                let size = bytes(Elem::F16, lanes);
                bill.command("bit2fp", size);
                if view.kind == Extsi {
                    bill.commands(&["memset", "memset", "mask_move"], size);
                }
                convert(bill, Elem::F16, to, lanes);
            }
            _ => on_scalar_core(bill, view, view.kind),
        }
        bill.holds(view.ty);
        if [view.ty, view.operands[0].ty].iter().any(|ty| ty.elem().is_some_and(Elem::is_ptr)) {
            bill.quirk(Quirk::GatheredPointerCast);
        }
    });
}

/// `arith.fptosi`, for a consumer that converts its result back.
pub fn offer_truncation(offers: &mut Offers, is_dropped: bool) {
    let view = offers.view;
    offers.offer(&[], |bill| {
        if !is_dropped {
            convert(bill, stored(view.operands[0].ty), stored(view.ty), view.ty.lanes());
            bill.holds(view.ty);
        }
        if view.operands[0].facts.whole.is_none() {
            bill.quirk(Quirk::LostTruncation);
        }
    });
}
