//! Which special values a float cannot be.

use super::{FloatFacts, OpView};
use crate::ir::{Elem, Float, OpKind};

const NAN: FloatFacts = FloatFacts::NEVER_NAN;
const INFINITE: FloatFacts = FloatFacts::NEVER_INFINITE;
const NEGATIVE_ZERO: FloatFacts = FloatFacts::NEVER_NEGATIVE_ZERO;
const NEGATIVE: FloatFacts = FloatFacts::NEVER_NEGATIVE;
const ZERO: FloatFacts = FloatFacts::NEVER_ZERO;

fn only_if(condition: bool, facts: FloatFacts) -> FloatFacts {
    if condition { facts } else { FloatFacts::empty() }
}

pub fn of_constant(value: f64) -> FloatFacts {
    only_if(!value.is_nan(), NAN)
        | only_if(!value.is_infinite(), INFINITE)
        | only_if(value != 0.0 || value.is_sign_positive(), NEGATIVE_ZERO)
        | only_if(value.is_nan() || value >= 0.0, NEGATIVE)
        | only_if(value != 0.0, ZERO)
}

/// The facts of an elementwise op with a result of type `float`.
pub fn elementwise(view: &OpView, float: Float) -> FloatFacts {
    // The 8-bit formats saturate or turn to NaN, as the cast decides.
    if float.bits() == 8 {
        return FloatFacts::empty();
    }
    let of = |index: usize| view.operands.get(index).map_or(FloatFacts::empty(), |operand| operand.facts.float);
    let (a, b) = (of(0), of(1));
    let (both, either) = (a & b, a | b);
    let unsigned = NEGATIVE | NEGATIVE_ZERO;
    match view.kind {
        OpKind::Sitofp | OpKind::Uitofp => {
            let range = view.operands[0].facts.range;
            let is_flag = view.operands[0].ty.elem() == Some(Elem::I1);
            let is_signed = view.kind == OpKind::Sitofp;
            let fits_half = is_flag || range.within(if is_signed { -65504 } else { 0 }, 65504);
            NAN | NEGATIVE_ZERO
                | only_if(float != Float::F16 || fits_half, INFINITE)
                | only_if(!is_signed || range.lo >= 0, NEGATIVE)
                | only_if(!range.contains(0), ZERO)
        }
        OpKind::Extf => a,
        OpKind::Truncf => a & (NAN | NEGATIVE) | only_if(a.contains(unsigned), unsigned),
        OpKind::Negf => a & (NAN | INFINITE | ZERO),
        OpKind::Absf => a & (NAN | INFINITE | ZERO) | unsigned,
        OpKind::Floor | OpKind::Ceil | OpKind::Round | OpKind::Roundeven | OpKind::Trunc => a & (NAN | INFINITE),
        OpKind::Exp | OpKind::Exp2 => a & NAN | unsigned,
        OpKind::Tanh | OpKind::Erf => a & NAN | INFINITE,
        OpKind::Sqrt | OpKind::PreciseSqrt => NEGATIVE | only_if(a.contains(NAN | NEGATIVE), NAN),
        OpKind::Addf => {
            let no_cancelling_infinities = either.contains(INFINITE) || both.contains(NEGATIVE);
            only_if(no_cancelling_infinities, both & NAN) | both & NEGATIVE | either & NEGATIVE_ZERO
        }
        OpKind::Subf => only_if(either.contains(INFINITE), both & NAN) | a & NEGATIVE_ZERO,
        OpKind::Mulf => {
            let no_zero_times_infinity =
                (a.contains(ZERO) || b.contains(INFINITE)) && (b.contains(ZERO) || a.contains(INFINITE));
            only_if(no_zero_times_infinity, both & NAN) | only_if(both.contains(unsigned), unsigned)
        }
        OpKind::Divf => {
            only_if(either.contains(ZERO | INFINITE), both & NAN) | only_if(both.contains(unsigned), unsigned)
        }
        OpKind::Maximumf | OpKind::Minimumf => both,
        OpKind::Maxnumf | OpKind::Minnumf => both | either & NAN,
        _ => FloatFacts::empty(),
    }
}
