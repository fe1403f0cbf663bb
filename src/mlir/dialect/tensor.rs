//! The `tensor` dialect.

use super::{COLON, SPACE, element_result};
use crate::ir::{Attr, DYNAMIC, Elem, Extent, Op, OpKind, Slice, Type};
use crate::mlir::cursor::{Parsed, invalid};
use crate::mlir::format::Format;
use crate::mlir::format::Item::{self, *};
use crate::mlir::parser::{Draft, Parser};
use crate::mlir::printer::Printer;

const INTO: Item = Text(" into ");
const EXTENTS: Item = Special(read_extents, print_extents);
const EXTENT_ATTRS: Item = Shown(&["static_offsets", "static_sizes", "static_strides"]);

#[rustfmt::skip]
pub fn format(kind: OpKind) -> Option<Format> {
    Some(match kind {
        OpKind::Empty => &[Text("("), Operands(0), Text(")"), Dict, COLON, ResultType(0), Infer(sizes)],
        OpKind::Extract => &[SPACE, Operand(0), Indices(1), Dict, COLON, OperandType(0), Infer(element_result)],
        OpKind::Insert => &[SPACE, Operand(0), INTO, Operand(1), Indices(2), Dict, COLON, OperandType(1), Infer(insert)],
        OpKind::ExtractSlice => &[SPACE, Operand(0), EXTENTS, EXTENT_ATTRS, Dict, COLON, OperandType(0), Text(" to "), ResultType(0)],
        OpKind::InsertSlice => &[SPACE, Operand(0), INTO, Operand(1), EXTENTS, EXTENT_ATTRS, Dict, COLON, OperandType(0), INTO, OperandType(1), Infer(destination)],
        _ => return None,
    })
}

fn sizes(parser: &mut Parser, draft: &mut Draft) -> Parsed<()> {
    parser.imply(&draft.operands, &Elem::Index.into())
}

fn destination(parser: &mut Parser, draft: &mut Draft) -> Parsed<()> {
    draft.results.push(parser.operand_type(draft, 1));
    Ok(())
}

fn insert(parser: &mut Parser, draft: &mut Draft) -> Parsed<()> {
    destination(parser, draft)?;
    parser.state(draft.operands[0], &draft.results[0].elem().map_or(Type::Unstated, Type::from))
}

/// `[offsets] [sizes] [strides]`, each a mix of numbers and values.
fn read_extents(parser: &mut Parser, draft: &mut Draft) -> Parsed<()> {
    for name in draft.kind.own_attrs() {
        let mut extents = Vec::new();
        parser.cursor.expect("[")?;
        parser.list_until("]", |parser| {
            let start = parser.cursor.at;
            if parser.cursor.peek() != b'%' {
                extents.push(parser.cursor.integer()?);
                return if extents.ends_with(&[DYNAMIC]) {
                    invalid(start, "this number is out of range")
                } else {
                    Ok(())
                };
            }
            let operand = parser.operand()?;
            draft.operands.push(operand);
            extents.push(DYNAMIC);
            parser.state(operand, &Elem::Index.into())
        })?;
        parser.set(draft, name, Attr::ints(&extents, Elem::I64));
    }
    Ok(())
}

fn print_extents(printer: &mut Printer, op: &Op) {
    let Some(slice) = Slice::of(op.kind, &op.attrs, &op.operands) else { return };
    for (opening, extents) in [("[", slice.offsets), (" [", slice.sizes), (" [", slice.strides)] {
        printer.put(opening);
        printer.list(extents, |printer, extent| match extent {
            Extent::Static(number) => printer.show(number),
            Extent::Dynamic(value) => printer.value(value),
        });
        printer.put("]");
    }
}
