//! The custom form of each known op, one file per dialect.

mod arith;
mod cf;
mod dsa;
mod func;
mod scf;
mod tensor;
mod tle;
mod tt;
mod ttg;

pub use tt::{CACHE, EVICTION};

use super::cursor::{Cause, Parsed, refuse};
use super::format::Format;
use super::format::Item::{self, *};
use super::parser::{Draft, Parser};
use crate::ir::{Elem, OpKind, Type};

const SPACE: Item = Text(" ");
const COMMA: Item = Text(", ");
const COLON: Item = Text(" : ");
const ARROW: Item = Text(" -> ");

/// `%x : a -> b`.
pub const CONVERSION: Format = &[SPACE, Operand(0), Dict, COLON, OperandType(0), ARROW, ResultType(0)];
/// `%a, %b : a, b`.
const CONSUMER: Format = &[SPACE, Operands(0), Dict, COLON, OperandTypes(0)];
/// `%a, %b : (a, b) -> c`.
const FUNCTIONAL: Format = &[SPACE, Operands(0), Dict, COLON, Signature];
/// `: a`.
const SOURCE: Format = &[Dict, COLON, ResultType(0)];
/// `%a, %b : a, b`, or nothing.
const RETURN: Format = &[Dict, OptTypedOperands(" ", 0)];

/// `None` for an op that has only the generic form.
pub fn format(kind: OpKind) -> Option<Format> {
    match kind {
        OpKind::Barrier => Some(&[Dict, Infer(no_clause)]),
        OpKind::Assume => Some(&[SPACE, Operand(0), Infer(no_bundle), Dict, COLON, OperandType(0)]),
        OpKind::Poison => Some(SOURCE),
        _ => tt::format(kind)
            .or_else(|| arith::format(kind))
            .or_else(|| scf::format(kind))
            .or_else(|| ttg::format(kind))
            .or_else(|| tensor::format(kind))
            .or_else(|| func::format(kind))
            .or_else(|| cf::format(kind))
            .or_else(|| tle::format(kind))
            .or_else(|| dsa::format(kind)),
    }
}

pub fn has_regions(kind: OpKind) -> bool {
    kind.is_function() || kind.is_loop() || matches!(kind, OpKind::Module | OpKind::If | OpKind::Reduce | OpKind::Scan)
}

/// Whether the op's dialect changes its syntax from release to release, or from fork to fork.
pub fn is_unsettled(kind: OpKind) -> bool {
    ["ttg.", "tle.", "dsa."].iter().any(|dialect| kind.name().starts_with(dialect))
}

/// Turns away a valid op that does not mean what the op table says, so that it is kept as an unknown one.
pub fn check_familiar(parser: &Parser, draft: &Draft) -> Parsed<()> {
    let is_boxed_scalar = |ty: Type| ty.is_tensor() && ty.rank() == 0;
    if draft.kind == OpKind::Splat && is_boxed_scalar(parser.operand_type(draft, 0)) {
        return refuse(Cause::Unfamiliar, parser.cursor.at, "expected a scalar");
    }
    let takes_buffer =
        || (0..draft.operands.len()).any(|at| matches!(parser.operand_type(draft, at), Type::MemDesc(_)));
    if matches!(draft.kind, OpKind::Trans | OpKind::Dot | OpKind::InlineAsm) && takes_buffer() {
        return refuse(Cause::Unfamiliar, parser.cursor.at, "expected no buffer");
    }
    if draft.kind == OpKind::Assume && draft.operands.len() > 1 {
        return refuse(Cause::Unfamiliar, parser.cursor.at, "expected no operand bundle");
    }
    Ok(())
}

/// An operand bundle, such as `["align"(%p, %n : ...)]`, assumes more than the op's condition says.
fn no_bundle(parser: &mut Parser, _: &mut Draft) -> Parsed<()> {
    if parser.cursor.peek() == b'[' {
        return refuse(Cause::Unfamiliar, parser.cursor.at, "expected no operand bundle");
    }
    Ok(())
}

/// For an op with nothing after its name, where later versions of MLIR have clauses.
fn no_clause(parser: &mut Parser, _: &mut Draft) -> Parsed<()> {
    let cursor = parser.cursor;
    if cursor.starts_line() || cursor.sees_end_of_op() || cursor.sees("return") {
        return Ok(());
    }
    refuse(Cause::Unfamiliar, cursor.at, "expected the end of the op")
}

/// `ty` with other elements. Where `ty` is opaque, only a use can state that.
fn with_elem(ty: &Type, elem: Option<Elem>) -> Type {
    elem.filter(|_| ty.is_scalar() || ty.is_tensor()).map_or(Type::Unstated, |elem| ty.with_elem(elem))
}

/// The result is an element of the first operand.
fn element_result(parser: &mut Parser, draft: &mut Draft) -> Parsed<()> {
    draft.results.push(parser.operand_type(draft, 0).elem().map_or(Type::Unstated, Type::from));
    Ok(())
}

/// The second operand has the type of the first.
fn like_operands(parser: &mut Parser, draft: &mut Draft) -> Parsed<()> {
    parser.imply(draft.operands.get(1), &parser.operand_type(draft, 0))
}
