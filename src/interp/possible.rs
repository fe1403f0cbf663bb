//! What is still known of a value that is unspecified: that it is one of two, or a whole number within some bounds.
//!
//! Without this, a rewrite that is right for every value of a masked-off lane could make a result look unspecified.

use super::elementwise::Elementwise;
use super::memory::is_nan;
use super::value::{Possible, is_zero};
use super::{Lane, Taint};
use crate::ir::{Elem, OpKind};

/// An `f32` holds every whole number up to this.
const EXACT_IN_F32: u64 = 1 << 24;

impl Lane {
    /// If it is sure to be a whole number that is not negative, nor minus zero, the most that it can be.
    fn bound(self, elem: Elem) -> Option<u64> {
        let of_bits = |bits: u64| match elem {
            Elem::Float(float) => {
                let value = float.to_f64(bits);
                (value.is_sign_positive() && value.fract() == 0.0).then_some(value as u64)
            }
            _ => u64::try_from(elem.signed(bits)).ok(),
        };
        match self.possible {
            _ if !self.unspecified => of_bits(self.bits),
            Possible::Any | Possible::Signed => None,
            Possible::Natural => Some(self.other),
            Possible::Either => Some(of_bits(self.bits)?.max(of_bits(self.other)?)),
        }
    }

    /// If it is sure to be a whole number and not minus zero, an `n` such that it lies from `-n - 1` to `n`.
    pub(super) fn signed_bound(self, elem: Elem) -> Option<u64> {
        let of_bits = |bits: u64| {
            let value = match elem {
                Elem::Float(float) => {
                    let value = float.to_f64(bits) as i64;
                    (float.from_f64(value as f64) == bits).then_some(value)?
                }
                _ => elem.signed(bits),
            };
            Some(value.max(!value) as u64)
        };
        match self.possible {
            _ if !self.unspecified => of_bits(self.bits),
            Possible::Any => elem.is_int().then(|| elem.wrap(-1) >> 1),
            Possible::Natural | Possible::Signed => Some(self.other),
            Possible::Either => Some(of_bits(self.bits)?.max(of_bits(self.other)?)),
        }
    }

    /// Whether it is in doubt, and may be the least integer of its type.
    pub(super) fn may_be_least(self, elem: Elem) -> bool {
        let most = elem.wrap(-1) >> 1;
        let is_possible = match self.possible {
            Possible::Any => true,
            Possible::Natural => false,
            Possible::Signed => self.other >= most,
            Possible::Either => [self.bits, self.other].contains(&(most + 1)),
        };
        self.taint.contains(Taint::POISON) || self.unspecified && is_possible
    }
}

impl Elementwise {
    /// Tries every value of operands that can have only two, such as an unspecified boolean and what is selected by it.
    /// So `max(c ? 1 : 0, 1)` is seen to be 1. `None` if another operand is in doubt, or if more than two results come out.
    pub(super) fn by_cases(&self, mut operands: [Lane; 3]) -> Option<Lane> {
        let is_exact = self.freedom.is_empty() && self.exposed.is_none();
        (is_exact && operands.iter().all(|lane| lane.taint.is_empty())).then_some(())?;
        for (lane, elem) in operands.iter_mut().zip(self.operands) {
            if lane.unspecified && lane.possible != Possible::Either {
                (lane.number, lane.other) = (0, (elem == Elem::I1).then_some(lane.bits ^ 1)?);
            }
        }
        // An operand that goes with an earlier one follows that one's bit of each case.
        let goes_with = |first: usize, at: usize| {
            let is_same_choice = operands[first].number == operands[at].number && operands[at].is_numbered();
            first == at || is_same_choice || self.has_equal_operands && at == 1
        };
        let leaders: [usize; 3] = std::array::from_fn(|at| (0..at).find(|&first| goes_with(first, at)).unwrap_or(at));
        let open = (0..3).filter(|&at| operands[at].unspecified).fold(0u8, |open, at| open | 1 << leaders[at]);
        (open != 0).then_some(())?;
        let of_case = |case: u8| {
            let bits = |at: usize| if case >> leaders[at] & 1 == 1 { operands[at].other } else { operands[at].bits };
            self.operation.apply(std::array::from_fn(bits)).ok()
        };
        let are_alike = |a: u64, b: u64| a == b || is_nan(self.result, a) && is_nan(self.result, b);
        let mut result = Lane::known(of_case(0)?);
        let number = if open.count_ones() == 1 { operands[open.ilog2() as usize].number } else { 0 };
        for case in (1..8).filter(|case| case & !open == 0) {
            match of_case(case)? {
                bits if are_alike(bits, result.bits) => {}
                other if !result.unspecified => {
                    result = Lane { unspecified: true, possible: Possible::Either, other, number, ..result }
                }
                bits => are_alike(bits, result.other).then_some(())?,
            }
        }
        Some(result)
    }

    /// Whether a compare, a minimum or a maximum with one known side comes out the same for any other, as `x < MIN` does.
    /// An order changes only at the known value and where numbers wrap round, so it is enough to try those and the ends.
    pub(super) fn is_decided(&self, sides: [Lane; 2]) -> bool {
        let [known, open] = if sides[0].unspecified { [sides[1], sides[0]] } else { sides };
        // No bound survives every right rewrite, such as that of a remainder into products. So in the reference only
        // the type bounds a value.
        let (elem, open) = (self.operands[0], if self.is_reference { open.with_bits(open.bits) } else { open });
        let Some(most) = open.signed_bound(elem).filter(|_| !known.unspecified) else { return false };
        let range = if open.bound(elem).is_some() { 0 } else { !most as i64 }..=most as i64;
        let bits =
            |number: i64| if let Elem::Float(float) = elem { float.from_f64(number as f64) } else { elem.wrap(number) };
        let nearest =
            if let Elem::Float(float) = elem { float.to_f64(known.bits) as i64 } else { elem.signed(known.bits) };
        let outcome = |open: u64| {
            let [a, b] = sides.map(|side| if side.unspecified { open } else { side.bits });
            self.operation.apply([a, b, 0]).ok()
        };
        let tried = [0, -1, *range.start(), *range.end(), nearest].into_iter().filter(|number| range.contains(number));
        tried.into_iter().all(|number| outcome(bits(number)) == outcome(open.bits))
    }

    /// `result` with the bound that its operands give it. So `float(x & 15) * 0.0` is seen to be 0.0.
    pub(super) fn with_bound(&self, operands: [Lane; 3], result: Lane) -> Lane {
        use OpKind::*;
        let limit = match self.result {
            _ if !result.unspecified || !result.taint.is_empty() || self.exposed.is_some() => return result,
            Elem::F32 => EXACT_IN_F32,
            Elem::Int(_) => (1 << (self.result.bits() - 1)) - 1,
            _ => return result,
        };
        let [a, b] =
            [0, 1].map(|at| operands[at].bound(self.operands[at]).filter(|_| operands[at].taint == Taint::empty()));
        let bound = || match self.kind {
            Andi => a.into_iter().chain(b).min(),
            Addi | Addf | Ori | Xori | Maxsi | Minsi | Maximumf | Minimumf => a?.checked_add(b?),
            Muli | Mulf => a?.checked_mul(b?),
            Shli => a?.checked_mul(1u64.checked_shl(b?.try_into().ok()?)?),
            Shrsi | Shrui | Divsi | Divui | Remsi => b.and(a),
            Remui => b,
            Extsi | Trunci | Sitofp | Fptosi => a,
            Extui | Uitofp => a.or(Some(self.operands[0].wrap(-1)).filter(|_| self.operands[0].is_int())),
            _ => None,
        };
        match bound().filter(|&bound| bound <= limit) {
            Some(0) if self.kind == Mulf => Lane::known(result.bits),
            Some(other) => Lane { possible: Possible::Natural, other, ..result },
            None if self.kind == Mulf && !self.is_reference && self.scales_by_zero(operands) => {
                Lane { possible: Possible::Either, other: result.bits ^ 1 << 31, ..result }
            }
            None => {
                let bound = self.signed_bound(operands).filter(|&bound| bound <= limit || self.result.is_float());
                bound.map_or(result, |other| Lane { possible: Possible::Signed, other, ..result })
            }
        }
    }

    /// Whether one factor is a zero and the other a whole number, so that the product is a zero of either sign.
    fn scales_by_zero(&self, [a, b, _]: [Lane; 3]) -> bool {
        let holds = |zero: Lane, whole: Lane| {
            !zero.unspecified && is_zero(self.result, zero.bits) && whole.signed_bound(self.result).is_some()
        };
        holds(a, b) || holds(b, a)
    }

    /// Conversions, sums and extremes keep a signed bound. So `max(float(x), 32767.0)` is seen to be 32767.0 for an `i16`.
    fn signed_bound(&self, operands: [Lane; 3]) -> Option<u64> {
        use OpKind::*;
        let bound = |at: usize| operands[at].signed_bound(self.operands[at]);
        match self.kind {
            Extsi | Trunci | Sitofp => bound(0),
            // A larger number may have been rounded to beyond its bound.
            Fptosi => bound(0).filter(|&bound| bound < EXACT_IN_F32),
            Remsi => bound(1),
            Addi | Subi | Addf | Subf => {
                bound(0)?.checked_add(bound(1)?)?.checked_add(1).filter(|&bound| bound < EXACT_IN_F32)
            }
            Maxsi | Minsi | Maximumf | Minimumf | Maxnumf | Minnumf => Some(bound(0)?.max(bound(1)?)),
            _ => None,
        }
    }
}
