//! Ops from integers to integers.

use super::Fault;
use crate::ir::{Attrs, Elem, IntPredicate, OpKind, Overflow};

#[derive(Clone, Copy, Debug)]
pub struct IntOp {
    kind: OpKind,
    predicate: IntPredicate,
    promises: Overflow,
    operand: Elem,
    result: Elem,
}

impl IntOp {
    pub fn new(kind: OpKind, attrs: &Attrs, operand: Elem, result: Elem) -> Option<Self> {
        let predicate = if kind == OpKind::Cmpi { IntPredicate::of(attrs)? } else { IntPredicate::Eq };
        Some(Self { kind, predicate, promises: attrs.overflow(), operand, result })
    }

    #[inline]
    pub fn apply(&self, a: u64, b: u64) -> Result<u64, Fault> {
        use OpKind::*;
        let (x, y) = (self.operand.signed(a), self.operand.signed(b));
        let value = match self.kind {
            Addi => x.wrapping_add(y),
            Subi => x.wrapping_sub(y),
            Muli => x.wrapping_mul(y),
            Divsi | Divui | Ceildivsi | Ceildivui | Floordivsi | Remsi | Remui if b == 0 => {
                return Err(Fault::Undefined("division by zero"));
            }
            Divsi | Ceildivsi | Floordivsi | Remsi if y == -1 && a == 1 << (self.operand.bits() - 1) => {
                return Err(Fault::Undefined("the least integer is divided by -1"));
            }
            Divsi => x / y,
            Remsi => x % y,
            Ceildivsi => x / y + i64::from(x % y != 0 && (x < 0) == (y < 0)),
            Floordivsi => x / y - i64::from(x % y != 0 && (x < 0) != (y < 0)),
            Divui => (a / b) as i64,
            Remui => (a % b) as i64,
            Ceildivui => a.div_ceil(b) as i64,
            Shli | Shrsi | Shrui if b >= self.operand.bits().into() => return Err(Fault::Poison),
            Shli => x << b,
            Shrsi => x >> b,
            Shrui => (a >> b) as i64,
            Andi => x & y,
            Ori => x | y,
            Xori => x ^ y,
            Maxsi => x.max(y),
            Minsi => x.min(y),
            Maxui => a.max(b) as i64,
            Minui => a.min(b) as i64,
            Absi => x.wrapping_abs(),
            Mulhiui => ((u128::from(a) * u128::from(b)) >> self.operand.bits()) as i64,
            Cmpi => self.compare((a, b), (x, y)).into(),
            Extsi | Trunci | IndexCast => x,
            Extui | IndexCastui => a as i64,
            _ => return Err(Fault::Unsupported),
        };
        let bits = self.result.wrap(value);
        if self.promises.is_empty() || self.keeps_promises(a, b, bits) { Ok(bits) } else { Err(Fault::Poison) }
    }

    fn compare(&self, (a, b): (u64, u64), (x, y): (i64, i64)) -> bool {
        match self.predicate {
            IntPredicate::Eq => a == b,
            IntPredicate::Ne => a != b,
            IntPredicate::Slt => x < y,
            IntPredicate::Sle => x <= y,
            IntPredicate::Sgt => x > y,
            IntPredicate::Sge => x >= y,
            IntPredicate::Ult => a < b,
            IntPredicate::Ule => a <= b,
            IntPredicate::Ugt => a > b,
            IntPredicate::Uge => a >= b,
        }
    }

    /// Whether the wrapped `result` is the true one, read in each way that a flag names.
    fn keeps_promises(&self, a: u64, b: u64, result: u64) -> bool {
        let unwrapped = |x: i128, y: i128| match self.kind {
            OpKind::Addi => Some(x + y),
            OpKind::Subi => Some(x - y),
            OpKind::Muli => x.checked_mul(y),
            OpKind::Shli => x.checked_mul(1 << b),
            _ => Some(x),
        };
        let signed = unwrapped(self.operand.signed(a).into(), self.operand.signed(b).into());
        (!self.promises.contains(Overflow::NSW) || signed == Some(self.result.signed(result).into()))
            && (!self.promises.contains(Overflow::NUW) || unwrapped(a.into(), b.into()) == Some(result.into()))
    }
}
