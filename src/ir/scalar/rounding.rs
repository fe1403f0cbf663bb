//! Conversions between `f64`, which holds every value of every float type, and the bits of those types.

use half::{bf16, f16};
use rustc_apfloat::ieee::{BFloat, Double, Float8E4M3FN, Float8E5M2, Half, Single};
use rustc_apfloat::{Float as _, FloatConvert, Round};

use crate::ir::Float;

impl Float {
    #[inline]
    pub fn to_f64(self, bits: u64) -> f64 {
        match self {
            Self::F64 => f64::from_bits(bits),
            Self::F32 => f32::from_bits(bits as u32).into(),
            Self::BF16 => bf16::from_bits(bits as u16).to_f32().into(),
            Self::F16 => f16::from_bits(bits as u16).to_f32().into(),
            Self::F8E5M2 => widen::<Float8E5M2>(bits),
            Self::F8E4M3FN => widen::<Float8E4M3FN>(bits),
        }
    }

    /// The nearest value, ties to even. Every NaN becomes the same one, whatever the host does.
    #[inline]
    #[expect(clippy::wrong_self_convention, reason = "`self` is the format, and this undoes `to_f64`")]
    pub fn from_f64(self, value: f64) -> u64 {
        let single = value as f32;
        match self {
            _ if value.is_nan() => self.round(f64::NAN, Round::NearestTiesToEven),
            Self::F64 => value.to_bits(),
            Self::F32 => single.to_bits().into(),
            // Going through `f32` must not round twice.
            Self::F16 if f64::from(single) == value => f16::from_f32(single).to_bits().into(),
            Self::BF16 if f64::from(single) == value => bf16::from_f32(single).to_bits().into(),
            _ => self.round(value, Round::NearestTiesToEven),
        }
    }

    pub fn sign_bit(self) -> u64 {
        1 << (self.bits() - 1)
    }

    /// The greatest finite value.
    pub fn largest(self) -> f64 {
        self.to_f64(self.round(f64::MAX, Round::TowardZero))
    }

    pub(super) fn round(self, value: f64, mode: Round) -> u64 {
        match self {
            Self::F64 => value.to_bits(),
            Self::F32 => narrow::<Single>(value, mode),
            Self::BF16 => narrow::<BFloat>(value, mode),
            Self::F16 => narrow::<Half>(value, mode),
            Self::F8E5M2 => narrow::<Float8E5M2>(value, mode),
            Self::F8E4M3FN => narrow::<Float8E4M3FN>(value, mode),
        }
    }
}

fn widen<F: FloatConvert<Double>>(bits: u64) -> f64 {
    f64::from_bits(F::from_bits(bits.into()).convert(&mut false).value.to_bits() as u64)
}

fn narrow<F: rustc_apfloat::Float>(value: f64, mode: Round) -> u64
where
    Double: FloatConvert<F>,
{
    Double::from_bits(value.to_bits().into()).convert_r(mode, &mut false).value.to_bits() as u64
}

/// `a + b`, moved to an odd significand if it is inexact. Rounding that to a narrower type rounds the true sum once.
pub fn sum_to_odd(a: f64, b: f64) -> f64 {
    let sum = a + b;
    let from_b = sum - a;
    let error = (a - (sum - from_b)) + (b - from_b);
    match sum.to_bits() & 1 {
        0 if error > 0.0 => sum.next_up(),
        0 if error < 0.0 => sum.next_down(),
        _ => sum,
    }
}

/// An integer of up to 64 bits as the nearest value of `float`.
pub fn from_integer(float: Float, value: i128) -> u64 {
    let (high, low) = ((value >> 32) as i64 as f64 * 4_294_967_296.0, f64::from(value as u32));
    float.from_f64(if float == Float::F64 { high + low } else { sum_to_odd(high, low) })
}
