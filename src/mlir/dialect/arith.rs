//! The `arith` and `math` dialects, and by their signature any other elementwise op.

use super::{COLON, COMMA, SPACE, like_operands, with_elem};
use crate::ir::{Elem, Op, OpKind, Signature};
use crate::mlir::cursor::Parsed;
use crate::mlir::format::Item::{Dict, Flags, Infer, Keyword, Operand, OperandType, Operands, OptKeyword};
use crate::mlir::format::Item::{ResultType, SharedType, Shown, Special, Text};
use crate::mlir::format::{Format, Keywords};
use crate::mlir::parser::{Draft, Parser};
use crate::mlir::printer::Printer;

#[rustfmt::skip]
const INT_PREDICATE: Keywords = Keywords { attr: "predicate", elem: Elem::I64, words: &[
    ("eq", 0), ("ne", 1), ("slt", 2), ("sle", 3), ("sgt", 4), ("sge", 5), ("ult", 6), ("ule", 7), ("ugt", 8), ("uge", 9),
] };
#[rustfmt::skip]
const FLOAT_PREDICATE: Keywords = Keywords { attr: "predicate", elem: Elem::I64, words: &[
    ("false", 0), ("oeq", 1), ("ogt", 2), ("oge", 3), ("olt", 4), ("ole", 5), ("one", 6), ("ord", 7),
    ("ueq", 8), ("ugt", 9), ("uge", 10), ("ult", 11), ("ule", 12), ("une", 13), ("uno", 14), ("true", 15),
] };
#[rustfmt::skip]
const ROUNDING: Keywords = Keywords { attr: "roundingmode", elem: Elem::I32, words: &[
    ("to_nearest_even", 0), ("downward", 1), ("upward", 2), ("toward_zero", 3), ("to_nearest_away", 4),
] };

#[rustfmt::skip]
pub fn format(kind: OpKind) -> Option<Format> {
    Some(match (kind, kind.signature()) {
        (OpKind::Constant, _) => &[Shown(&["value"]), Dict, SPACE, Special(read_constant, print_constant)],
        (OpKind::Cmpi, _) => &[SPACE, Keyword(&INT_PREDICATE), COMMA, Operands(0), Dict, COLON, OperandType(0), Infer(comparison)],
        (OpKind::Cmpf, _) => &[SPACE, Keyword(&FLOAT_PREDICATE), COMMA, Operands(0), Flags, Dict, COLON, OperandType(0), Infer(comparison)],
        (OpKind::Select, _) => &[SPACE, Operand(0), COMMA, Operand(1), COMMA, Operand(2), Dict, COLON, Special(read_select_types, print_select_types)],
        (OpKind::Truncf, _) => &[SPACE, Operand(0), OptKeyword(" ", &ROUNDING), Flags, Dict, COLON, OperandType(0), Text(" to "), ResultType(0)],
        (_, Some(Signature::Cast(..))) => &[SPACE, Operand(0), Flags, Dict, COLON, OperandType(0), Text(" to "), ResultType(0)],
        (_, Some(Signature::Same(..))) => &[SPACE, Operands(0), Flags, Dict, COLON, SharedType],
        _ => return None,
    })
}

fn read_constant(parser: &mut Parser, draft: &mut Draft) -> Parsed<()> {
    let (value, ty) = parser.constant()?;
    parser.set(draft, "value", value);
    draft.results.push(ty);
    Ok(())
}

fn print_constant(printer: &mut Printer, op: &Op) {
    if let Some(value) = op.attrs.get("value") {
        printer.constant(value, printer.values.ty(op.results[0]));
    }
}

fn comparison(parser: &mut Parser, draft: &mut Draft) -> Parsed<()> {
    draft.results.push(with_elem(&parser.operand_type(draft, 0), Some(Elem::I1)));
    like_operands(parser, draft)
}

/// The condition's type is written only if it is not `i1`.
fn read_select_types(parser: &mut Parser, draft: &mut Draft) -> Parsed<()> {
    let first = parser.ty()?;
    let (condition, result) = if parser.cursor.eat(",") { (first, parser.ty()?) } else { (Elem::I1.into(), first) };
    parser.state(draft.operands[0], &condition)?;
    parser.imply(&draft.operands[1..], &result)?;
    draft.results.push(result);
    Ok(())
}

fn print_select_types(printer: &mut Printer, op: &Op) {
    if !printer.values.ty(op.operands[0]).is_scalar() {
        printer.type_of(op.operands[0]);
        printer.put(", ");
    }
    printer.type_of(op.results[0]);
}
