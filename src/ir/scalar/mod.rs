//! What each elementwise op computes from one element of each operand.
//!
//! The interpreter, constant folding and the rule checker all ask here, so they cannot disagree.

mod float;
mod int;
mod library;
mod rounding;
#[cfg(test)]
mod tests;

use super::{Attrs, Elem, OpKind};
use float::FloatOp;
use int::IntOp;
pub use library::twin;

/// Why an op gives no number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// Undefined behaviour, with its cause.
    Undefined(&'static str),
    /// MLIR's poison: a flag's promise is broken, or a shift is as long as its type.
    Poison,
    /// The element is some number, but no particular one: a float does not fit an integer.
    Unspecified,
    /// The op, or the library function, has no known meaning on these types.
    Unsupported,
}

/// An elementwise op whose attributes and types are already looked at, so that it is quick on many elements.
#[derive(Clone, Copy, Debug)]
pub struct Operation(Meaning);

#[derive(Clone, Copy, Debug)]
enum Meaning {
    Int(IntOp),
    Float(FloatOp),
    Select,
    SameBits,
    AddPtr { offset: Elem, stride: u64 },
}

impl Operation {
    /// Fails only with [`Fault::Unsupported`].
    pub fn new(kind: OpKind, attrs: &Attrs, operands: &[Elem], result: Elem) -> Result<Self, Fault> {
        Self::meaning(kind, attrs, operands, result).map(Self).ok_or(Fault::Unsupported)
    }

    fn meaning(kind: OpKind, attrs: &Attrs, operands: &[Elem], result: Elem) -> Option<Meaning> {
        if !kind.signature()?.admits(operands, result) {
            return None;
        }
        let first = *operands.first()?;
        Some(match kind {
            OpKind::Declared => return None,
            OpKind::Select => Meaning::Select,
            OpKind::ArithBitcast | OpKind::Bitcast | OpKind::IntToPtr | OpKind::PtrToInt => Meaning::SameBits,
            OpKind::AddPtr => Meaning::AddPtr { offset: operands[1], stride: result.pointee()?.bytes() },
            OpKind::ExternElementwise => return library::meaning(attrs.str("symbol")?, operands, result),
            _ if first.is_int() && result.is_int() => Meaning::Int(IntOp::new(kind, attrs, first, result)?),
            _ => Meaning::Float(FloatOp::new(kind, attrs, operands, result)?),
        })
    }

    /// The result for these operands. Those past the op's arity are ignored.
    #[inline]
    pub fn apply(&self, [a, b, c]: [u64; 3]) -> Result<u64, Fault> {
        match &self.0 {
            Meaning::Int(op) => op.apply(a, b),
            Meaning::Float(op) => op.apply([a, b, c]),
            Meaning::Select => Ok(if a == 0 { c } else { b }),
            Meaning::SameBits => Ok(a),
            Meaning::AddPtr { offset, stride } => Ok(a.wrapping_add((offset.signed(b) as u64).wrapping_mul(*stride))),
        }
    }
}

/// The result of an elementwise op on one element of each operand. A pointer is a byte address.
pub fn eval(kind: OpKind, attrs: &Attrs, operands: &[(Elem, u64)], result: Elem) -> Result<u64, Fault> {
    let (mut elems, mut bits) = ([result; 3], [0; 3]);
    for (at, &operand) in operands.iter().take(3).enumerate() {
        (elems[at], bits[at]) = operand;
    }
    Operation::new(kind, attrs, elems.get(..operands.len()).ok_or(Fault::Unsupported)?, result)?.apply(bits)
}

/// Whether every conforming target gives the bits that [`eval`] gives, so that the op may be folded.
pub fn is_exact(kind: OpKind, attrs: &Attrs) -> bool {
    use OpKind::*;
    match kind {
        Rsqrt | Exp | Exp2 | Expm1 | Log | Log2 | Log10 | Log1p | Sin | Cos | Tan | Tanh | Erf | Powf => false,
        // Targets differ on whether a value too large for the result saturates.
        FpToFp => false,
        Declared => false,
        ExternElementwise => attrs.str("symbol").is_some_and(library::is_exact),
        _ => kind.is_elementwise(),
    }
}
