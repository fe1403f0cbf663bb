//! The `dsa` dialect of scratchpad machines.

use super::{ARROW, COLON, COMMA, CONSUMER, CONVERSION, SPACE};
use crate::ir::{Elem, OpKind};
use crate::mlir::format::Format;
use crate::mlir::format::Item::*;

#[rustfmt::skip]
pub fn format(kind: OpKind) -> Option<Format> {
    use OpKind as Op;
    Some(match kind {
        Op::DsaAlloc => &[SPACE, Integers("shape", Elem::I64), Dict, COLON, ResultType(0)],
        Op::DsaCopy | Op::DsaToBuffer => CONSUMER,
        Op::DsaAdd | Op::DsaSub | Op::DsaMul | Op::DsaDiv | Op::DsaMaximum | Op::DsaMinimum => CONSUMER,
        Op::DsaToTensor | Op::DsaBitcast => CONVERSION,
        Op::DsaRandgen => &[SPACE, Operands(0), Dict, COLON, OperandTypes(0), ARROW, ResultType(0), COMMA, ResultType(1), COMMA, ResultType(2)],
        _ => return None,
    })
}
