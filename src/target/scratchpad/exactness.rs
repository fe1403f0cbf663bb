//! When integer arithmetic that is done in `f32` is exact all the same.

use crate::facts::{self, Facts, Interval, OpView};
use crate::ir::{Elem, Function, OpKind};
use crate::target::{Finding, Quirk, expected};

/// Every integer up to this size is an `f32`.
const EXACT: i64 = 1 << 24;
/// The same, of an `f16`.
const EXACT_IN_HALF: i64 = 1 << 11;

/// Whether every element is an `f32`. Multiples of a power of two stay so for longer.
fn is_exact(facts: &Facts) -> bool {
    let most = EXACT << facts.trailing_zeros.min(38);
    facts.range.within(-most, most)
}

/// Whether `trunc(x * (1 / divisor))` is the quotient of every `x` up to this magnitude.
fn is_quotient_exact(most: u64, divisor: u64) -> bool {
    let (most, divisor) = (most as f64, divisor as f64);
    let error = f64::from(1.0 / divisor as f32) * divisor - 1.0;
    // The product for `divisor` itself must round up to 1, and then that of each multiple rounds to its quotient.
    let reaches_multiples = most < divisor || error >= -0.5 / EXACT as f64;
    // The number before a multiple must not round up to it.
    reaches_multiples && (most + divisor) * (error.max(0.0) + 1.0 / EXACT as f64) < 1.0
}

/// What goes wrong when the op is done in floats.
pub fn flaw(view: &OpView) -> Option<Quirk> {
    let mut operands = view.operands.iter().map(|operand| operand.facts);
    let is_sound = match (view.kind, view.operands) {
        (OpKind::Divsi | OpKind::Remsi, [dividend, divisor]) => {
            if dividend.facts.is_uniform() && !divisor.facts.is_uniform() {
                return Some(Quirk::SplatDividend);
            }
            let Interval { lo, hi } = dividend.facts.range;
            let most = lo.unsigned_abs().max(hi.unsigned_abs());
            match divisor.facts.int().map(i64::unsigned_abs) {
                // The quotient is truncated as an `i32`.
                Some(divisor) if divisor.is_power_of_two() => is_exact(dividend.facts) && most / divisor < 1 << 31,
                Some(divisor) if divisor != 0 && is_quotient_exact(most, divisor) => true,
                _ => return Some(Quirk::QuotientByReciprocal),
            }
        }
        // This is a true division, of signed floats as wide as the integers.
        (OpKind::Divui, _) => {
            let most = if view.ty.elem() == Some(Elem::I16) { EXACT_IN_HALF } else { EXACT };
            operands.all(|facts| facts.range.within(0, most))
        }
        // Rounding keeps the order, so one exact side is enough.
        (OpKind::Cmpi, _) => operands.any(|facts| facts.range.within(1 - EXACT, EXACT - 1)),
        (OpKind::Addi | OpKind::Subi | OpKind::Muli, _) => {
            operands.all(is_exact) && facts::never_wraps(view) && is_exact(&facts::transfer(view))
        }
        (OpKind::AddPtr, [base, offset]) => {
            let offsets = [base.facts.offset, facts::transfer(view).offset];
            is_exact(offset.facts) && offsets.iter().all(|it| it.is_some_and(|it| it.within(-EXACT, EXACT)))
        }
        _ => operands.all(is_exact),
    };
    (!is_sound).then_some(Quirk::IntegersInF32)
}

/// Takes out the hazards that need a grid beyond the kernel's own sizes, a NaN, or a float of 2^31 or more.
pub fn take_remote(function: &Function, facts: &[Facts], hazards: &mut Vec<Finding>) -> Vec<Finding> {
    let (definitions, ids) = (function.definitions(), expected::program_ids(function, facts));
    let ordinary = expected::facts(function, facts, |value| ids.get(&value).copied());
    let is_remote = |hazard: &mut Finding| {
        let Some((result, op)) = hazard.result.and_then(|it| Some((it, definitions.op(it)?))) else { return false };
        match hazard.quirk.and_then(Quirk::named) {
            Some(Quirk::IntegersInF32 | Quirk::QuotientByReciprocal) if op.kind.is_elementwise() => {
                facts::with_view(op, function, &ordinary, flaw).is_none()
            }
            Some(Quirk::RoundingInI32) => {
                op.kind != OpKind::Round && function.values.ty(result).elem() == Some(Elem::F32)
            }
            quirk => quirk == Some(Quirk::ReduceKeepsNan),
        }
    };
    hazards.extract_if(.., is_remote).collect()
}

#[cfg(test)]
mod tests {
    use super::is_quotient_exact;

    #[test]
    fn a_quotient_that_is_called_exact_is_so_beside_every_multiple() {
        let divides = |x: u64, divisor: u64| (x as f32 * (1.0 / divisor as f32)) as u64 == x / divisor;
        let mut usable = 0;
        for divisor in 3..400 {
            let Some(most) = (0..24).map(|power| 1 << power).take_while(|&it| is_quotient_exact(it, divisor)).last()
            else {
                panic!("not even 1 / {divisor} is exact")
            };
            let multiples = (divisor..=most).step_by(divisor as usize);
            assert!(multiples.clone().all(|x| divides(x, divisor) && divides(x - 1, divisor)), "{divisor}");
            assert_eq!(most >= divisor, divides(divisor, divisor), "{divisor}");
            usable += usize::from(most >= 1 << 22);
        }
        assert!(usable > 300 && !is_quotient_exact(41, 41), "{usable}");
    }
}
