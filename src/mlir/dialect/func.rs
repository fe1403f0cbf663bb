//! Modules, and the functions, calls and returns that `func` and `tt` spell alike.

use super::{COLON, RETURN, SPACE};
use crate::ir::{Attr, Block, Op, OpKind, Region, Type};
use crate::mlir::cursor::{Parsed, invalid};
use crate::mlir::format::Format;
use crate::mlir::format::Item::*;
use crate::mlir::parser::{Draft, Parser};
use crate::mlir::printer::{Printer, is_function_type};

#[rustfmt::skip]
pub fn format(kind: OpKind) -> Option<Format> {
    Some(match kind {
        OpKind::Module => &[Special(read_module, print_module)],
        OpKind::Func | OpKind::FuncFunc => &[Special(read_function, print_function)],
        OpKind::Call | OpKind::FuncCall => &[SPACE, Special(read_callee, print_callee), Shown(&["callee"]), Text("("), Operands(0), Text(")"), Dict, COLON, Signature],
        OpKind::Return | OpKind::FuncReturn => RETURN,
        _ => return None,
    })
}

fn read_symbol(parser: &mut Parser, draft: &mut Draft, attr: &'static str) -> Parsed<()> {
    let name = parser.cursor.symbol()?;
    parser.set(draft, attr, Attr::Str(name.into()));
    Ok(())
}

fn print_symbol(printer: &mut Printer, name: &str) {
    printer.put("@");
    printer.word_or_string(name);
}

fn read_callee(parser: &mut Parser, draft: &mut Draft) -> Parsed<()> {
    read_symbol(parser, draft, "callee")
}

fn print_callee(printer: &mut Printer, op: &Op) {
    print_symbol(printer, op.attrs.str("callee").unwrap_or_default());
}

fn read_attributes(parser: &mut Parser, draft: &mut Draft) -> Parsed<()> {
    if parser.cursor.eat("attributes") { parser.dict(draft.kind, &mut draft.attrs) } else { Ok(()) }
}

fn print_attributes(printer: &mut Printer, op: &Op) {
    printer.opt_dict(" attributes ", &op.attrs, |name| !op.kind.own_attrs().contains(&name));
}

fn read_module(parser: &mut Parser, draft: &mut Draft) -> Parsed<()> {
    if parser.cursor.peek() == b'@' {
        read_symbol(parser, draft, "sym_name")?;
    }
    read_attributes(parser, draft)?;
    let body = parser.region(draft.kind, Vec::new())?;
    draft.regions.push(if body.blocks.is_empty() { Block::default().into() } else { body });
    Ok(())
}

fn print_module(printer: &mut Printer, op: &Op) {
    if let Some(name) = op.attrs.str("sym_name") {
        printer.put(" ");
        print_symbol(printer, name);
    }
    print_attributes(printer, op);
    printer.put(" ");
    printer.open_region(&op.regions[0]);
    printer.close_region(&op.regions[0], false);
}

/// The parameters or the results of a function.
#[derive(Default)]
struct Ports {
    types: Vec<Type>,
    attrs: Vec<Attr>,
}

impl Ports {
    fn read_attrs(&mut self, parser: &mut Parser) -> Parsed<()> {
        parser.free_dict().map(|attrs| self.attrs.push(Attr::Dict(attrs)))
    }

    fn read_unnamed(&mut self, parser: &mut Parser) -> Parsed<()> {
        self.types.push(parser.ty()?);
        self.read_attrs(parser)?;
        parser.opt_location().map(drop)
    }
}

fn read_function(parser: &mut Parser, draft: &mut Draft) -> Parsed<()> {
    if let Some(visibility) = ["public", "private", "nested"].into_iter().find(|word| parser.cursor.eat(word)) {
        parser.set(draft, "sym_visibility", Attr::Str(visibility.into()));
    }
    read_symbol(parser, draft, "sym_name")?;
    let (mut inputs, mut results, mut arguments) = (Ports::default(), Ports::default(), Vec::new());
    parser.cursor.expect("(")?;
    let is_named = parser.cursor.peek() == b'%';
    parser.list_until(")", |parser| {
        if !is_named {
            return inputs.read_unnamed(parser);
        }
        let argument = parser.argument(|parser| inputs.read_attrs(parser))?;
        inputs.types.push(argument.ty.clone());
        arguments.push(argument);
        Ok(())
    })?;
    if parser.cursor.eat("->") {
        if parser.cursor.eat("(") {
            parser.list_until(")", |parser| results.read_unnamed(parser))?;
        } else {
            results.types.push(parser.ty()?);
        }
    }
    parser.set(draft, "function_type", Attr::function_type(inputs.types, results.types));
    parser.set(draft, "arg_attrs", Attr::List(inputs.attrs.into()));
    parser.set(draft, "res_attrs", Attr::List(results.attrs.into()));
    read_attributes(parser, draft)?;
    let start = parser.cursor.at;
    if parser.cursor.peek() != b'{' || parser.cursor.sees("{-#") {
        // Else a file that is cut off after the parameters would pass as a declaration.
        let is_private = draft
            .attrs
            .iter()
            .any(|(_, attr)| matches!(attr, Attr::Str(text) if matches!(&**text, "private" | "nested")));
        if parser.cursor.is_done() && (is_named || !is_private) {
            return parser.cursor.expected("the function's body");
        }
        draft.regions.push(Region::default());
        return Ok(());
    }
    let body = parser.region(draft.kind, arguments)?;
    if body.blocks.is_empty() {
        return invalid(start, "the function's body is empty");
    }
    draft.regions.push(body);
    Ok(())
}

fn print_port_attrs(printer: &mut Printer, op: &Op, name: &str, index: usize) {
    if let Some(Attr::List(dicts)) = op.attrs.get(name)
        && let Some(Attr::Dict(attrs)) = dicts.get(index)
    {
        printer.opt_dict(" ", attrs, |_| true);
    }
}

fn print_unnamed(printer: &mut Printer, op: &Op, types: &[&Type], attrs: &str) {
    printer.put("(");
    printer.list(types.iter().enumerate(), |printer, (index, ty)| {
        printer.ty(ty);
        print_port_attrs(printer, op, attrs, index);
    });
    printer.put(")");
}

fn print_function(printer: &mut Printer, op: &Op) {
    printer.put(" ");
    if let Some(visibility) = op.attrs.str("sym_visibility") {
        printer.show(format_args!("{visibility} "));
    }
    print_symbol(printer, op.attrs.str("sym_name").unwrap_or_default());
    let (inputs, results) = op.attrs.function_type().unwrap_or_default();
    if let Some(entry) = op.body(0) {
        printer.open_region(&op.regions[0]);
        printer.put("(");
        printer.list(entry.args.iter().enumerate(), |printer, (index, &arg)| {
            printer.argument(arg, |printer| print_port_attrs(printer, op, "arg_attrs", index));
        });
        printer.put(")");
    } else {
        print_unnamed(printer, op, &inputs, "arg_attrs");
    }
    if !results.is_empty() {
        printer.put(" -> ");
        match results[..] {
            [only] if !op.attrs.has("res_attrs") && !is_function_type(only) => printer.ty(only),
            _ => print_unnamed(printer, op, &results, "res_attrs"),
        }
    }
    print_attributes(printer, op);
    if op.body(0).is_some() {
        printer.put(" ");
        printer.close_region(&op.regions[0], false);
    }
}
