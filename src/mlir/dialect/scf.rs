//! Structured control flow: the `scf` dialect.

use super::RETURN;
use crate::ir::{Attr, Attrs, Block, Elem, Op, OpKind, Region, Type, Value};
use crate::mlir::cursor::{Parsed, invalid};
use crate::mlir::format::Format;
use crate::mlir::format::Item::*;
use crate::mlir::parser::{Argument, Draft, Parser};
use crate::mlir::printer::Printer;

pub fn format(kind: OpKind) -> Option<Format> {
    Some(match kind {
        OpKind::For => &[Special(read_for, print_for), Shown(&["unsignedCmp"]), Dict],
        OpKind::If => &[Special(read_if, print_if), Dict],
        OpKind::While => &[Special(read_while, print_while)],
        OpKind::Condition => &[Text("("), Operand(0), Text(")"), Infer(condition), Dict, OptTypedOperands(" ", 1)],
        OpKind::Yield => RETURN,
        _ => return None,
    })
}

fn condition(parser: &mut Parser, draft: &mut Draft) -> Parsed<()> {
    parser.state(draft.operands[0], &Elem::I1.into())
}

/// `%argument = %operand`.
fn read_assignment<'a>(parser: &mut Parser<'a>, draft: &mut Draft) -> Parsed<Argument<'a>> {
    let offset = parser.cursor.at;
    let name = parser.value_name()?;
    let loc = parser.opt_location()?;
    parser.cursor.expect("=")?;
    draft.operands.push(parser.operand()?);
    Ok(Argument { name, offset, ty: Type::Unstated, loc })
}

fn read_assignments<'a>(parser: &mut Parser<'a>, draft: &mut Draft, arguments: &mut Vec<Argument<'a>>) -> Parsed<()> {
    parser.cursor.expect("(")?;
    parser.list_until(")", |parser| read_assignment(parser, draft).map(|argument| arguments.push(argument)))
}

/// Gives `types` to the arguments and to their initial values, which are the last operands.
fn carry(parser: &mut Parser, draft: &Draft, arguments: &mut [Argument], types: &[Type]) -> Parsed<()> {
    if arguments.len() != types.len() {
        return invalid(parser.cursor.end, format!("{} type(s) for {} carried value(s)", types.len(), arguments.len()));
    }
    let initial = &draft.operands[draft.operands.len() - types.len()..];
    for ((argument, &operand), ty) in arguments.iter_mut().zip(initial).zip(types) {
        argument.ty = ty.clone();
        parser.state(operand, ty)?;
    }
    Ok(())
}

fn print_assignments(printer: &mut Printer, arguments: &[Value], operands: &[Value]) {
    printer.list(arguments.iter().zip(operands), |printer, (&argument, &operand)| {
        printer.value(argument);
        printer.put(" = ");
        printer.value(operand);
    });
}

/// A region whose `scf.yield` may be left out.
fn read_body<'a>(parser: &mut Parser<'a>, draft: &mut Draft, arguments: Vec<Argument<'a>>) -> Parsed<()> {
    let mut region = parser.region(draft.kind, arguments)?;
    if region.blocks.is_empty() {
        region.blocks.push(Block::default());
    }
    let ops = &mut region.blocks[0].ops;
    if draft.results.is_empty() && ops.last().is_none_or(|last| last.kind != OpKind::Yield) {
        ops.push(Op::new(OpKind::Yield, &[], &[], Attrs::default()));
    }
    draft.regions.push(region);
    Ok(())
}

fn print_result_types(printer: &mut Printer, op: &Op) {
    if !op.results.is_empty() {
        printer.put(" -> (");
        printer.types_of(&op.results);
        printer.put(")");
    }
}

fn read_for(parser: &mut Parser, draft: &mut Draft) -> Parsed<()> {
    if parser.cursor.eat("unsigned") {
        parser.set(draft, "unsignedCmp", Attr::Unit);
    }
    let mut arguments = vec![read_assignment(parser, draft)?];
    for keyword in ["to", "step"] {
        parser.cursor.expect(keyword)?;
        draft.operands.push(parser.operand()?);
    }
    if parser.cursor.eat("iter_args") {
        read_assignments(parser, draft, &mut arguments)?;
        parser.cursor.expect("->")?;
        draft.results.extend(parser.type_tuple()?);
        carry(parser, draft, &mut arguments[1..], &draft.results)?;
    }
    arguments[0].ty = if parser.cursor.eat(":") { parser.ty()? } else { Elem::Index.into() };
    parser.imply(&draft.operands[..3], &arguments[0].ty)?;
    read_body(parser, draft, arguments)
}

fn print_for(printer: &mut Printer, op: &Op) {
    let body = &op.regions[0];
    let (counter, carried) = body.blocks[0].args.split_at(1);
    printer.open_region(body);
    printer.put(if op.attrs.flag("unsignedCmp") { " unsigned " } else { " " });
    print_assignments(printer, counter, &op.operands);
    for (keyword, &operand) in [" to ", " step "].into_iter().zip(&op.operands[1..]) {
        printer.put(keyword);
        printer.value(operand);
    }
    if !carried.is_empty() {
        printer.put(" iter_args(");
        print_assignments(printer, carried, &op.operands[3..]);
        printer.put(")");
        print_result_types(printer, op);
    }
    if *printer.values.ty(counter[0]) != Elem::Index.into() {
        printer.put(" : ");
        printer.type_of(counter[0]);
    }
    printer.put(" ");
    printer.close_region(body, true);
}

fn read_if(parser: &mut Parser, draft: &mut Draft) -> Parsed<()> {
    draft.operands.push(parser.operand()?);
    condition(parser, draft)?;
    if parser.cursor.eat("->") {
        draft.results.extend(parser.type_tuple()?);
    }
    read_body(parser, draft, Vec::new())?;
    if parser.cursor.eat("else") {
        return read_body(parser, draft, Vec::new());
    }
    draft.regions.push(Region::default());
    Ok(())
}

fn print_if(printer: &mut Printer, op: &Op) {
    printer.put(" ");
    printer.value(op.operands[0]);
    print_result_types(printer, op);
    for (keyword, arm) in [" ", " else "].into_iter().zip(&op.regions).filter(|(_, arm)| !arm.blocks.is_empty()) {
        printer.put(keyword);
        printer.open_region(arm);
        printer.close_region(arm, true);
    }
}

fn read_while(parser: &mut Parser, draft: &mut Draft) -> Parsed<()> {
    let mut arguments = Vec::new();
    if parser.cursor.peek() == b'(' {
        read_assignments(parser, draft, &mut arguments)?;
    }
    parser.cursor.expect(":")?;
    let (inputs, results) = parser.function_type()?;
    carry(parser, draft, &mut arguments, &inputs)?;
    draft.results.extend(results);
    draft.regions.push(parser.region(draft.kind, arguments)?);
    parser.cursor.expect("do")?;
    draft.regions.push(parser.region(draft.kind, Vec::new())?);
    if parser.cursor.eat("attributes") {
        parser.dict(draft.kind, &mut draft.attrs)?;
    }
    Ok(())
}

fn print_while(printer: &mut Printer, op: &Op) {
    let before = &op.regions[0];
    printer.open_region(before);
    if !op.operands.is_empty() {
        printer.put(" (");
        print_assignments(printer, &before.blocks[0].args, &op.operands);
        printer.put(")");
    }
    printer.put(" : ");
    printer.signature(&op.operands, &op.results);
    printer.put(" ");
    printer.close_region(before, false);
    printer.put(" do ");
    printer.labelled_region(&op.regions[1]);
    printer.opt_dict(" attributes ", &op.attrs, |_| true);
}
