//! Ops that take or give floats.
//!
//! They compute in `f64` and round once more. For the basic operations that equals rounding once, because `f64` has
//! over twice the precision of every narrower type. Other functions come from `libm`, so no result depends on the host.

use rustc_apfloat::Round;

use super::Fault;
use super::rounding::{from_integer, sum_to_odd};
use crate::ir::{Attrs, Elem, FastMath, Float, FloatPredicate, OpKind};

#[derive(Clone, Copy, Debug)]
pub enum Function {
    Unary(fn(f64) -> f64),
    Binary(fn(f64, f64) -> f64),
    /// Binary, and rounded in a mode other than the usual one.
    Divide(Round),
    /// Of a float and an `i32`.
    Scaled(fn(f64, i32) -> f64),
    Test(fn(f64) -> bool),
    Compare(FloatPredicate),
    Fma,
    Clamp {
        propagates_nan: bool,
    },
    Negate,
    Abs,
    CopySign,
    Convert {
        mode: Round,
        saturates: bool,
    },
    FromInt {
        from: Elem,
        signed: bool,
    },
    ToInt {
        to: Elem,
        signed: bool,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct FloatOp {
    function: Function,
    /// The type of the float operands, and how many there are.
    operand: Float,
    arity: usize,
    /// The operand's type again where the result is no float.
    result: Float,
    promises: FastMath,
}

impl FloatOp {
    pub fn new(kind: OpKind, attrs: &Attrs, operands: &[Elem], result: Elem) -> Option<Self> {
        let op = Self::of(function(kind, attrs, operands[0], result)?, operands, result)?;
        Some(Self { promises: attrs.fast_math() & (FastMath::NNAN | FastMath::NINF), ..op })
    }

    pub fn of(function: Function, operands: &[Elem], result: Elem) -> Option<Self> {
        let float = |elem| if let Elem::Float(float) = elem { Some(float) } else { None };
        let operand = float(operands[0]).or(float(result))?;
        let arity = operands.iter().filter(|elem| elem.is_float()).count();
        Some(Self { function, operand, arity, result: float(result).unwrap_or(operand), promises: FastMath::empty() })
    }

    #[inline]
    pub fn apply(&self, operands: [u64; 3]) -> Result<u64, Fault> {
        let bits = self.compute(operands)?;
        if self.promises.is_empty() || self.keeps_promises(operands, bits) { Ok(bits) } else { Err(Fault::Poison) }
    }

    #[inline]
    fn compute(&self, [a, b, c]: [u64; 3]) -> Result<u64, Fault> {
        let (read, write) = (|bits| self.operand.to_f64(bits), |value| self.result.from_f64(value));
        let sign = self.operand.sign_bit();
        Ok(match self.function {
            Function::Unary(f) => write(f(read(a))),
            Function::Binary(f) => write(f(read(a), read(b))),
            Function::Divide(mode) => self.result.round(read(a) / read(b), mode),
            Function::Scaled(f) => write(f(read(a), b as i32)),
            Function::Test(f) => f(read(a)).into(),
            Function::Compare(predicate) => compare(predicate, read(a), read(b)).into(),
            Function::Fma if self.result == Float::F64 => write(libm::fma(read(a), read(b), read(c))),
            Function::Fma => write(sum_to_odd(read(a) * read(b), read(c))),
            Function::Clamp { propagates_nan: true } => write(minimum(maximum(read(a), read(b)), read(c))),
            Function::Clamp { propagates_nan: false } => write(min_number(max_number(read(a), read(b)), read(c))),
            Function::Negate => a ^ sign,
            Function::Abs => a & !sign,
            Function::CopySign => a & !sign | b & sign,
            Function::Convert { mode, saturates } => {
                let limit = if saturates { self.result.largest() } else { f64::INFINITY };
                let value = read(a).clamp(-limit, limit);
                if mode == Round::NearestTiesToEven { write(value) } else { self.result.round(value, mode) }
            }
            Function::FromInt { from, signed: true } => from_integer(self.result, from.signed(a).into()),
            Function::FromInt { signed: false, .. } => from_integer(self.result, a.into()),
            Function::ToInt { to, signed } => {
                let least = if signed { -(1i128 << (to.bits() - 1)) } else { 0 };
                let whole = read(a) as i128;
                if read(a).is_nan() || !(least..least + (1 << to.bits())).contains(&whole) {
                    return Err(Fault::Unspecified);
                }
                to.wrap(whole as i64)
            }
        })
    }

    fn keeps_promises(&self, operands: [u64; 3], result: u64) -> bool {
        let result = (!matches!(self.function, Function::Compare(_))).then(|| self.result.to_f64(result));
        operands[..self.arity].iter().map(|&bits| self.operand.to_f64(bits)).chain(result).all(|value| {
            !(self.promises.contains(FastMath::NNAN) && value.is_nan()
                || self.promises.contains(FastMath::NINF) && value.is_infinite())
        })
    }
}

fn function(kind: OpKind, attrs: &Attrs, operand: Elem, result: Elem) -> Option<Function> {
    use Function::{Binary, Unary};
    use OpKind::*;
    Some(match kind {
        Addf => Binary(|a, b| a + b),
        Subf => Binary(|a, b| a - b),
        Mulf => Binary(|a, b| a * b),
        Divf | PreciseDivf => Binary(|a, b| a / b),
        Remf => Binary(libm::fmod),
        Maximumf => Binary(maximum),
        Minimumf => Binary(minimum),
        Maxnumf => Binary(max_number),
        Minnumf => Binary(min_number),
        Powf => Binary(libm::pow),
        Ceil => Unary(f64::ceil),
        Floor => Unary(f64::floor),
        OpKind::Round => Unary(f64::round),
        Roundeven => Unary(f64::round_ties_even),
        Trunc => Unary(f64::trunc),
        Sqrt | PreciseSqrt => Unary(f64::sqrt),
        Rsqrt => Unary(|a| 1.0 / a.sqrt()),
        Exp => Unary(libm::exp),
        Exp2 => Unary(libm::exp2),
        Expm1 => Unary(libm::expm1),
        Log => Unary(libm::log),
        Log2 => Unary(libm::log2),
        Log10 => Unary(libm::log10),
        Log1p => Unary(libm::log1p),
        Sin => Unary(libm::sin),
        Cos => Unary(libm::cos),
        Tan => Unary(libm::tan),
        Tanh => Unary(libm::tanh),
        Erf => Unary(libm::erf),
        Negf => Function::Negate,
        Absf => Function::Abs,
        Copysign => Function::CopySign,
        Fma => Function::Fma,
        Clampf => Function::Clamp { propagates_nan: attrs.int("propagateNan").is_some_and(|mode| mode != 0) },
        Cmpf => Function::Compare(FloatPredicate::of(attrs)?),
        Sitofp | Uitofp => Function::FromInt { from: operand, signed: kind == Sitofp },
        Fptosi | Fptoui => Function::ToInt { to: result, signed: kind == Fptosi },
        Extf | Truncf => Function::Convert { mode: arith_rounding(attrs.int("roundingmode"))?, saturates: false },
        // Triton converts to an 8-bit float with `satfinite`.
        FpToFp => Function::Convert { mode: triton_rounding(attrs.int("rounding"))?, saturates: result.bits() == 8 },
        _ => return None,
    })
}

fn arith_rounding(mode: Option<i64>) -> Option<Round> {
    use Round::*;
    let modes = [NearestTiesToEven, TowardNegative, TowardPositive, TowardZero, NearestTiesToAway];
    modes.get(usize::try_from(mode.unwrap_or(0)).ok()?).copied()
}

fn triton_rounding(mode: Option<i64>) -> Option<Round> {
    [Round::TowardZero, Round::NearestTiesToEven].get(usize::try_from(mode.unwrap_or(1)).ok()?).copied()
}

fn compare(predicate: FloatPredicate, a: f64, b: f64) -> bool {
    use FloatPredicate::*;
    let Some(order) = a.partial_cmp(&b) else {
        return matches!(predicate, Ueq | Ugt | Uge | Ult | Ule | Une | Uno | True);
    };
    match predicate {
        False | Uno => false,
        True | Ord => true,
        Oeq | Ueq => order.is_eq(),
        One | Une => order.is_ne(),
        Ogt | Ugt => order.is_gt(),
        Oge | Uge => order.is_ge(),
        Olt | Ult => order.is_lt(),
        Ole | Ule => order.is_le(),
    }
}

// All four order -0 below +0.

fn maximum(a: f64, b: f64) -> f64 {
    if a.is_nan() || b.is_nan() { f64::NAN } else { std::cmp::max_by(a, b, f64::total_cmp) }
}

fn minimum(a: f64, b: f64) -> f64 {
    -maximum(-a, -b)
}

fn max_number(a: f64, b: f64) -> f64 {
    match (a.is_nan(), b.is_nan()) {
        (true, _) => b,
        (_, true) => a,
        _ => maximum(a, b),
    }
}

fn min_number(a: f64, b: f64) -> f64 {
    -max_number(-a, -b)
}
