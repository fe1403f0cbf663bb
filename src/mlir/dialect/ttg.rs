//! The layout and local-memory ops of Triton's `ttg` dialect.

use super::{ARROW, COLON, COMMA, CONSUMER, CONVERSION, SPACE};
use crate::ir::{Elem, Op, OpKind};
use crate::mlir::cursor::Parsed;
use crate::mlir::format::Format;
use crate::mlir::format::Item::*;
use crate::mlir::parser::{Draft, Parser};
use crate::mlir::printer::Printer;

#[rustfmt::skip]
pub fn format(kind: OpKind) -> Option<Format> {
    Some(match kind {
        OpKind::ConvertLayout | OpKind::MemdescTrans => CONVERSION,
        OpKind::LocalAlloc => &[Special(read_initial, print_initial), Dict, COLON, Signature],
        OpKind::LocalDealloc => CONSUMER,
        OpKind::LocalLoad => &[SPACE, Operand(0), Special(read_token, print_token), Dict, COLON, OperandType(0), ARROW, ResultType(0)],
        OpKind::LocalStore => &[SPACE, Operand(0), COMMA, Operand(1), Dict, COLON, OperandType(0), ARROW, OperandType(1)],
        OpKind::MemdescIndex => &[SPACE, Operand(0), Text("["), Operand(1), Text("]"), Dict, COLON, OperandType(0), ARROW, ResultType(0), Infer(index)],
        OpKind::MemdescSubslice => &[SPACE, Operand(0), Integers("offsets", Elem::I32), Dict, COLON, OperandType(0), ARROW, ResultType(0)],
        _ => return None,
    })
}

fn read_initial(parser: &mut Parser, draft: &mut Draft) -> Parsed<()> {
    if parser.cursor.peek() == b'%' {
        draft.operands.push(parser.operand()?);
    }
    Ok(())
}

fn print_initial(printer: &mut Printer, op: &Op) {
    if let Some(&initial) = op.operands.first() {
        printer.put(" ");
        printer.value(initial);
    }
}

fn read_token(parser: &mut Parser, draft: &mut Draft) -> Parsed<()> {
    if parser.cursor.eat("token") {
        draft.operands.push(parser.operand()?);
    }
    Ok(())
}

fn print_token(printer: &mut Printer, op: &Op) {
    if let Some(&token) = op.operands.get(1) {
        printer.put(" token ");
        printer.value(token);
    }
}

fn index(parser: &mut Parser, draft: &mut Draft) -> Parsed<()> {
    parser.state(draft.operands[1], &Elem::I32.into())
}
