//! The tile ops of the Triton language extensions, `tle`.

use super::{ARROW, COLON, COMMA, SPACE};
use crate::ir::OpKind;
use crate::mlir::format::Format;
use crate::mlir::format::Item::*;

#[rustfmt::skip]
pub fn format(kind: OpKind) -> Option<Format> {
    Some(match kind {
        OpKind::ExtractTile => &[SPACE, Operand(0), Text("["), Operand(1), Text("]"), Dict, COLON, OperandTypes(0), ARROW, ResultType(0)],
        OpKind::InsertTile => &[
            SPACE, Operand(0), Text("["), Operand(2), Text("] = "), Operand(1), Dict,
            COLON, OperandType(0), COMMA, OperandType(2), COMMA, OperandType(1), ARROW, ResultType(0),
        ],
        OpKind::ExclusiveCumsum => &[SPACE, Operand(0), Dict, COLON, OperandType(0), ARROW, ResultType(0), COMMA, ResultType(1)],
        _ => return None,
    })
}
