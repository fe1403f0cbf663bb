//! Floats that are whole numbers of bounded size, so that integers keep a range when they are computed as floats.
//!
//! Rounding keeps a whole number whole, and never carries it past a power of two that the format holds.

use super::{Facts, FloatFacts, Interval, OpView};
use crate::ir::{Elem, Float, OpKind};

/// Beyond this power of two, a bound says nothing of any integer.
const MOST_BITS: u8 = 62;
const MOST_F16_BITS: u8 = 15;

/// The least power of two that is at least `magnitude`.
fn bits_for(magnitude: u64) -> u8 {
    magnitude.checked_next_power_of_two().map_or(64, u64::ilog2) as u8
}

pub fn of_constant(value: f64) -> Option<u8> {
    (value.fract() == 0.0).then(|| bits_for(value.abs() as u64)).filter(|&bits| bits <= MOST_BITS)
}

pub fn elementwise(view: &OpView, float: Float) -> Option<u8> {
    use OpKind::*;
    let of = |index: usize| view.operands[index].facts;
    let bits = match view.kind {
        Sitofp => bits_for(of(0).range.lo.unsigned_abs().max(of(0).range.hi.unsigned_abs())),
        Negf | Absf | Extf => of(0).whole?,
        Maximumf | Minimumf | Maxnumf | Minnumf => of(0).whole?.max(of(1).whole?),
        Addf | Subf => of(0).whole?.max(of(1).whole?) + 1,
        Mulf => of(0).whole? + of(1).whole?,
        _ => return None,
    };
    (float.bits() > 8 && bits <= if float == Float::F16 { MOST_F16_BITS } else { MOST_BITS }).then_some(bits)
}

/// Of a sum of `count` elements of an `f32` tensor.
pub fn sum(source: &Facts, count: i64) -> Option<u8> {
    // In a longer chain of additions, the rounding errors could add up to more than the bound.
    Some(source.whole? + bits_for(count.unsigned_abs())).filter(|&bits| u32::from(bits) <= Float::F32.precision())
}

/// The range of a float once it is converted to `elem`.
pub fn range(source: &Facts, elem: Elem) -> Interval {
    let is_natural = source.float.contains(FloatFacts::NEVER_NEGATIVE);
    let range = source.whole.map(|bits| Interval { lo: if is_natural { 0 } else { -1 << bits }, hi: 1 << bits });
    range.filter(|range| range.fits(elem)).unwrap_or(Interval::of_type(elem))
}
