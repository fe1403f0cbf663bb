//! Triton's `tt` dialect.

use super::{ARROW, COLON, COMMA, CONSUMER, CONVERSION, FUNCTIONAL, SOURCE, SPACE};
use super::{element_result, like_operands, with_elem};
use crate::ir::{Attr, Elem, Op, OpKind};
use crate::mlir::cursor::Parsed;
use crate::mlir::format::Item::{self, *};
use crate::mlir::format::{Format, Keywords};
use crate::mlir::parser::{Draft, Parser};
use crate::mlir::printer::Printer;

const fn keywords(attr: &'static str, words: &'static [(&'static str, i64)]) -> Keywords {
    Keywords { attr, elem: Elem::I32, words }
}

const AXIS: Keywords = keywords("axis", &[("x", 0), ("y", 1), ("z", 2)]);
pub const CACHE: Keywords =
    keywords("cache", &[("none", 1), ("ca", 2), ("cg", 3), ("wb", 4), ("cs", 5), ("wt", 6), ("cv", 7)]);
pub const EVICTION: Keywords = keywords("evict", &[("evict_normal", 1), ("evict_first", 2), ("evict_last", 3)]);
const ROUNDING: Keywords = keywords("rounding", &[("rtz", 0), ("rtne", 1)]);
const NAN: Keywords = keywords("propagateNan", &[("none", 0), ("all", 0xFFFF)]);
const PRECISION: Keywords =
    keywords("inputPrecision", &[("tf32", 0), ("tf32x3", 1), ("ieee", 2), ("bf16x3", 3), ("bf16x6", 4)]);
const ORDERING: Keywords = keywords("sem", &[("relaxed", 1), ("acquire", 2), ("release", 3), ("acq_rel", 4)]);
const SCOPE: Keywords = keywords("scope", &[("gpu", 1), ("cta", 2), ("sys", 3)]);
#[rustfmt::skip]
const UPDATE: Keywords = keywords("atomic_rmw_op", &[
    ("and", 1), ("or", 2), ("xor", 3), ("add", 4), ("fadd", 5), ("max", 6), ("min", 7), ("umax", 8), ("umin", 9), ("exch", 10),
]);

const CACHE_CLAUSE: Item = OptKeyword(" cacheModifier = ", &CACHE);
const EVICTION_CLAUSE: Item = OptKeyword(" evictionPolicy = ", &EVICTION);

#[rustfmt::skip]
pub fn format(kind: OpKind) -> Option<Format> {
    use OpKind as Op;
    Some(match kind {
        Op::Splat | Op::Broadcast | Op::ExpandDims | Op::Trans | Op::Bitcast | Op::IntToPtr | Op::PtrToInt => CONVERSION,
        Op::ProgramId | Op::NumPrograms => &[SPACE, Keyword(&AXIS), Dict, COLON, ResultType(0)],
        Op::MakeRange => SOURCE,
        Op::Unsplat => &[SPACE, Operand(0), Dict, COLON, OperandType(0), Infer(element_result)],
        Op::Reshape => &[SPACE, Operand(0), Unit("allow_reorder"), Unit("efficient_layout"), Dict, COLON, OperandType(0), ARROW, ResultType(0)],
        Op::Join | Op::Cat => &[SPACE, Operands(0), Dict, COLON, OperandType(0), ARROW, ResultType(0), Infer(like_operands)],
        Op::Split => &[SPACE, Operand(0), Dict, COLON, OperandType(0), ARROW, ResultType(0), Infer(split)],
        Op::Gather => &[SPACE, Operand(0), Text("["), Operand(1), Text("]"), Dict, COLON, Signature],
        Op::Histogram => &[SPACE, Operands(0), Dict, COLON, OperandType(0), ARROW, ResultType(0), Infer(histogram)],
        Op::AddPtr => &[SPACE, Operand(0), COMMA, Operand(1), Dict, COLON, OperandTypes(0), Infer(addptr)],
        Op::FpToFp => &[SPACE, Operand(0), Dict, OptKeyword(", rounding = ", &ROUNDING), COLON, OperandType(0), ARROW, ResultType(0)],
        Op::Clampf => &[SPACE, Operands(0), Text(", propagateNan = "), Keyword(&NAN), Dict, COLON, SharedType],
        Op::ExternElementwise => FUNCTIONAL,
        Op::InlineAsm => &[SPACE, Quoted("asm_string"), Dict, OptTypedOperands(" ", 0), ARROW, ResultTypes],
        Op::Dot => &[SPACE, Operands(0), OptKeyword(", inputPrecision = ", &PRECISION), Dict, COLON, OperandType(0), Text(" * "), OperandType(1), ARROW, ResultType(0), Infer(dot)],
        Op::ReduceReturn | Op::ScanReturn => CONSUMER,
        Op::Load => &[SPACE, Operands(0), CACHE_CLAUSE, EVICTION_CLAUSE, Dict, COLON, OperandType(0), Infer(load)],
        Op::Store => &[SPACE, Operands(0), CACHE_CLAUSE, EVICTION_CLAUSE, Dict, COLON, OperandType(0), Infer(store)],
        Op::AtomicRmw => &[SPACE, Keyword(&UPDATE), COMMA, Keyword(&ORDERING), COMMA, Keyword(&SCOPE), COMMA, Operands(0), Dict, COLON, Signature],
        Op::AtomicCas => &[SPACE, Keyword(&ORDERING), COMMA, Keyword(&SCOPE), COMMA, Operands(0), Dict, COLON, Signature],
        Op::Assert => &[SPACE, Operand(0), COMMA, Quoted("message"), Special(read_place, print_place), Shown(&["file", "func", "line"]), Dict, COLON, OperandType(0)],
        Op::Print => &[SPACE, Quoted("prefix"), Dict, OptTypedOperands(" : ", 0)],
        _ => return None,
    })
}

/// `, "file", "function", line`, which Triton 3.1 has after the message of an assert.
fn read_place(parser: &mut Parser, draft: &mut Draft) -> Parsed<()> {
    if parser.cursor.eat(",") {
        for name in ["file", "func"] {
            let text = parser.cursor.string()?;
            parser.set(draft, name, Attr::Str(text.into()));
            parser.cursor.expect(",")?;
        }
        let line = parser.cursor.integer()?;
        parser.set(draft, "line", Attr::int(line, Elem::I32));
    }
    Ok(())
}

fn print_place(printer: &mut Printer, op: &Op) {
    if let Some(file) = op.attrs.str("file") {
        let (function, line) = (op.attrs.str("func").unwrap_or_default(), op.attrs.int("line").unwrap_or_default());
        printer.show(format_args!(", \"{file}\", \"{function}\", {line}"));
    }
}

fn split(_: &mut Parser, draft: &mut Draft) -> Parsed<()> {
    draft.results.push(draft.results[0].clone());
    Ok(())
}

fn histogram(parser: &mut Parser, draft: &mut Draft) -> Parsed<()> {
    mask(parser, draft, 1)
}

fn addptr(parser: &mut Parser, draft: &mut Draft) -> Parsed<()> {
    draft.results.push(parser.operand_type(draft, 0));
    Ok(())
}

fn dot(parser: &mut Parser, draft: &mut Draft) -> Parsed<()> {
    parser.imply(draft.operands.get(2), &draft.results[0])
}

/// The operand at `index`, if there is one, masks the first.
fn mask(parser: &mut Parser, draft: &Draft, index: usize) -> Parsed<()> {
    let Some(&mask) = draft.operands.get(index) else { return Ok(()) };
    parser.state(mask, &with_elem(&parser.operand_type(draft, 0), Some(Elem::I1)))
}

fn pointee(parser: &Parser, draft: &Draft) -> crate::ir::Type {
    let pointer = parser.operand_type(draft, 0);
    with_elem(&pointer, pointer.elem().and_then(Elem::pointee))
}

fn load(parser: &mut Parser, draft: &mut Draft) -> Parsed<()> {
    draft.results.push(pointee(parser, draft));
    mask(parser, draft, 1)?;
    parser.imply(draft.operands.get(2), &draft.results[0])
}

fn store(parser: &mut Parser, draft: &mut Draft) -> Parsed<()> {
    parser.imply(draft.operands.get(1), &pointee(parser, draft))?;
    mask(parser, draft, 2)
}
