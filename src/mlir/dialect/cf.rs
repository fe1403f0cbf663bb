//! Branches between blocks: the `cf` dialect.

use super::{COMMA, SPACE};
use crate::ir::{Elem, Op, OpKind, Successor};
use crate::mlir::cursor::Parsed;
use crate::mlir::format::Format;
use crate::mlir::format::Item::*;
use crate::mlir::parser::{Draft, Parser};
use crate::mlir::printer::Printer;

pub fn format(kind: OpKind) -> Option<Format> {
    Some(match kind {
        OpKind::Br => &[SPACE, Special(read_successors, print_successors), Dict],
        OpKind::CondBr => &[SPACE, Operand(0), COMMA, Special(read_successors, print_successors), Dict],
        _ => return None,
    })
}

fn read_successors(parser: &mut Parser, draft: &mut Draft) -> Parsed<()> {
    parser.imply(&draft.operands, &Elem::I1.into())?;
    while draft.successors.is_empty() || parser.cursor.eat(",") {
        let block = parser.label()?;
        let mut args = Vec::new();
        if parser.cursor.eat("(") {
            parser.list_until(":", |parser| parser.operand().map(|arg| args.push(arg)))?;
            parser.operand_types(&args)?;
            parser.cursor.expect(")")?;
        }
        draft.successors.push(Successor { block, args: args.iter().map(|arg| arg.value).collect() });
    }
    Ok(())
}

fn print_successors(printer: &mut Printer, op: &Op) {
    printer.list(&op.successors, |printer, successor| {
        printer.label(successor.block);
        if !successor.args.is_empty() {
            printer.put("(");
            printer.typed_operands(&successor.args);
            printer.put(")");
        }
    });
}
