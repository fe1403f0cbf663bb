//! What an op has whatever its types: so many operands, results, regions and successors, and its attributes.

use std::ops::RangeInclusive;

use super::{Checked, ensure};
use crate::ir::{Attr, Op, OpKind, Signature, Slice};

const MANY: usize = usize::MAX;

pub fn check(op: &Op) -> Checked {
    let (operands, results) = arity(op.kind);
    let regions = match op.kind {
        OpKind::Module | OpKind::Func | OpKind::FuncFunc | OpKind::For | OpKind::Reduce | OpKind::Scan => 1,
        OpKind::If | OpKind::While => 2,
        _ => 0,
    };
    let successors = match op.kind {
        OpKind::Br => 1,
        OpKind::CondBr => 2,
        _ => 0,
    };
    count("operand", op.operands.len(), operands)?;
    count("result", op.results.len(), results)?;
    count("region", op.regions.len(), regions..=regions)?;
    count("successor", op.successors.len(), successors..=successors)?;
    for name in op.kind.own_attrs() {
        match op.attrs.get(name) {
            Some(attr) => attribute(op, name, attr)?,
            None => ensure!(is_optional(op.kind, name), "needs the attribute `{name}`"),
        }
    }
    if op.kind.own_attrs().contains(&"static_offsets") {
        let agrees = Slice::of(op.kind, &op.attrs, &op.operands).is_some();
        ensure!(agrees, "needs as many offsets as sizes and strides, and an operand for each dynamic one");
    }
    Ok(())
}

fn count(what: &str, found: usize, allowed: RangeInclusive<usize>) -> Checked {
    match (*allowed.start(), *allowed.end()) {
        _ if allowed.contains(&found) => Ok(()),
        (1, 1) => Err(format!("needs 1 {what}, but has {found}")),
        (least, MANY) => Err(format!("needs {least} or more {what}s, but has {found}")),
        (least, most) if least == most => Err(format!("needs {least} {what}s, but has {found}")),
        (least, most) => Err(format!("needs {least} to {most} {what}s, but has {found}")),
    }
}

/// How many operands and results.
fn arity(kind: OpKind) -> (RangeInclusive<usize>, RangeInclusive<usize>) {
    use OpKind::*;
    match kind {
        Module | Func | FuncFunc | Br | Barrier => (0..=0, 0..=0),
        Unknown | Call | FuncCall | While => (0..=MANY, 0..=MANY),
        InlineAsm => (0..=MANY, 1..=MANY),
        Return | FuncReturn | Yield | Print => (0..=MANY, 0..=0),
        ReduceReturn | ScanReturn | Condition => (1..=MANY, 0..=0),
        Reduce | Scan => (1..=MANY, 1..=MANY),
        For => (3..=MANY, 0..=MANY),
        If => (1..=1, 0..=MANY),
        CondBr | Assert | Assume | LocalDealloc => (1..=1, 0..=0),
        Constant | ProgramId | NumPrograms | MakeRange | Poison | DsaAlloc => (0..=0, 1..=1),
        Splat | Unsplat | Broadcast | ExpandDims | Reshape | Trans | ConvertLayout | MemdescSubslice | MemdescTrans
        | DsaToTensor | DsaBitcast | StagedRead => (1..=1, 1..=1),
        Join | Cat | Gather | MemdescIndex | ExtractTile => (2..=2, 1..=1),
        Split | ExclusiveCumsum | DsaCumsum => (1..=1, 2..=2),
        Histogram | LocalLoad => (1..=2, 1..=1),
        Dot | AtomicCas | InsertTile => (3..=3, 1..=1),
        Load => (1..=3, 1..=1),
        Store => (2..=3, 0..=0),
        AtomicRmw => (2..=3, 1..=1),
        LocalAlloc => (0..=1, 1..=1),
        LocalStore | DsaCopy | DsaToBuffer => (2..=2, 0..=0),
        DsaAdd | DsaSub | DsaMul | DsaDiv | DsaMaximum | DsaMinimum => (3..=3, 0..=0),
        DsaRandgen => (2..=2, 3..=3),
        Extract | ExtractSlice | DsaExtractSlice | LocalPointers | DsaLocalPointers => (1..=MANY, 1..=1),
        Insert | InsertSlice | DsaInsertSlice => (2..=MANY, 1..=1),
        _ => (kind.signature().and_then(Signature::arity).map_or(0..=MANY, |arity| arity..=arity), 1..=1),
    }
}

fn is_optional(kind: OpKind, name: &str) -> bool {
    match name {
        "sym_name" => kind == OpKind::Module,
        "tile_shape" => kind == OpKind::InsertTile,
        "reverse" => kind != OpKind::Scan,
        "axis" => kind == OpKind::ExclusiveCumsum,
        "sym_visibility" | "function_type" | "arg_attrs" | "res_attrs" | "fastmath" | "overflowFlags"
        | "roundingmode" | "rounding" | "allow_reorder" | "efficient_layout" | "inputPrecision"
        | "maxNumImpreciseAcc" | "boundaryCheck" | "padding" | "cache" | "evict" | "isVolatile" | "alignment"
        | "unsignedCmp" | "writable" | "hex" | "isSigned" | "file" | "func" | "line" => true,
        "makes_poison" => true,
        _ => false,
    }
}

fn attribute(op: &Op, name: &str, attr: &Attr) -> Checked {
    let within = |range: RangeInclusive<i64>| attr.as_int().is_some_and(|value| range.contains(&value));
    let is_dict = |attr: &Attr| matches!(attr, Attr::Dict(_));
    let (fits, expected) = match name {
        "value" => (matches!(attr, Attr::Number { .. } | Attr::Elements(_)), "a number or a `dense` literal"),
        "sym_name" | "callee" | "libname" | "libpath" | "symbol" | "message" | "prefix" | "file" | "func"
        | "asm_string" | "constraints" => (matches!(attr, Attr::Str(_)), "a string"),
        "sym_visibility" => {
            (matches!(op.attrs.str(name), Some("public" | "private" | "nested")), "`public`, `private` or `nested`")
        }
        "function_type" => (op.attrs.function_type().is_some(), "a function type"),
        "arg_attrs" | "res_attrs" => {
            (matches!(attr, Attr::List(items) if items.iter().all(is_dict)), "a list of dictionaries")
        }
        "fastmath" => (matches!(attr, Attr::FastMath(_)), "`#arith.fastmath<...>`"),
        "overflowFlags" => (matches!(attr, Attr::Overflow(_)), "`#arith.overflow<...>`"),
        "buffer" => (matches!(attr, Attr::Type(_)), "a type"),
        "predicate" => (within(0..=if op.kind == OpKind::Cmpi { 9 } else { 15 }), "a comparison"),
        "axis" if matches!(op.kind, OpKind::ProgramId | OpKind::NumPrograms) => (within(0..=2), "0, 1 or 2"),
        "atomic_rmw_op" => (within(1..=10), "1 to 10"),
        "sem" => (within(1..=4), "1 to 4"),
        "scope" => (within(1..=3), "1 to 3"),
        "roundingmode" => (within(0..=4), "0 to 4"),
        "propagateNan" => (matches!(attr.as_int(), Some(0 | 0xFFFF)), "0 or 65535"),
        "start" | "end" => (within(i32::MIN.into()..=i32::MAX.into()), "a 32-bit integer"),
        "unsignedCmp" | "makes_poison" => (*attr == Attr::Unit, "a unit attribute"),
        "allow_reorder" | "efficient_layout" | "pure" | "reverse" | "isVolatile" | "hex" | "writable" => {
            (*attr == Attr::Unit || within(0..=1), "`true` or `false`")
        }
        "order" | "offsets" | "boundaryCheck" | "isSigned" | "tile_shape" | "shape" | "sizes" | "strides"
        | "static_offsets" | "static_sizes" | "static_strides" => {
            (matches!(attr, Attr::Ints { .. }), "an `array` of integers")
        }
        _ => (attr.as_int().is_some(), "an integer"),
    };
    ensure!(fits, "needs its attribute `{name}` to be {expected}");
    Ok(())
}
