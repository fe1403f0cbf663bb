//! Ranges and divisibility of integers.

use super::{Facts, Interval, OpView};
use crate::ir::{Elem, IntPredicate, OpKind};

type Bounds = (i128, i128);

fn signed(range: Interval) -> Bounds {
    (range.lo.into(), range.hi.into())
}

/// The same values read as unsigned numbers of that type.
fn unsigned(range: Interval, elem: Elem) -> Bounds {
    if range.lo >= 0 || range.hi < 0 {
        (elem.wrap(range.lo).into(), elem.wrap(range.hi).into())
    } else {
        (0, elem.wrap(-1).into())
    }
}

fn corners(a: Bounds, b: Bounds, op: impl Fn(i128, i128) -> i128) -> Bounds {
    let values = [op(a.0, b.0), op(a.0, b.1), op(a.1, b.0), op(a.1, b.1)];
    values.into_iter().fold((i128::MAX, i128::MIN), |(lo, hi), value| (lo.min(value), hi.max(value)))
}

/// The smallest number of the form 2^k - 1 that is at least `value`.
fn all_ones(value: i128) -> i128 {
    (1 << (128 - value.leading_zeros())) - 1
}

/// Bounds on what an integer op would give if its result type were wide enough.
fn unwrapped(view: &OpView) -> Option<Bounds> {
    let elem = view.operands.first()?.ty.elem().filter(|elem| elem.is_int())?;
    let range = |index: usize| view.operands.get(index).map_or(Interval::point(0), |operand| operand.facts.range);
    let (a, b) = (signed(range(0)), signed(range(1)));
    let (ua, ub) = (unsigned(range(0), elem), unsigned(range(1), elem));
    let shifts = b.0 >= 0 && b.1 < elem.bits().into();
    let magnitude = |(lo, hi): Bounds| lo.abs().max(hi.abs());
    Some(match view.kind {
        OpKind::Addi => (a.0 + b.0, a.1 + b.1),
        OpKind::Subi => (a.0 - b.1, a.1 - b.0),
        OpKind::Muli => corners(a, b, |a, b| a * b),
        OpKind::Divsi if b.0 > 0 || b.1 < 0 => corners(a, b, |a, b| a / b),
        OpKind::Divsi if a.0 >= 0 && b.0 >= 0 => (0, a.1),
        OpKind::Divsi => (-magnitude(a), magnitude(a)),
        OpKind::Divui => (ua.0 / ub.1.max(1), ua.1 / ub.0.max(1)),
        OpKind::Remsi => {
            let largest = (magnitude(b) - 1).max(0);
            (a.0.clamp(-largest, 0), a.1.clamp(0, largest))
        }
        OpKind::Remui => (0, ua.1.min((ub.1 - 1).max(0))),
        OpKind::Andi if a.0 >= 0 || b.0 >= 0 => (0, ua.1.min(ub.1)),
        OpKind::Ori | OpKind::Xori if a.0 >= 0 && b.0 >= 0 => (0, all_ones(a.1.max(b.1))),
        OpKind::Ori if a == (-1, -1) || b == (-1, -1) => (-1, -1),
        // The bits above those in which either side varies are copies of the sign.
        OpKind::Andi | OpKind::Ori | OpKind::Xori => {
            let ones = all_ones(a.1.max(b.1).max(!a.0.min(b.0)));
            (!ones, ones)
        }
        OpKind::Shli if shifts => corners(a, b, |a, b| a << b),
        OpKind::Shrsi if shifts => corners(a, b, |a, b| a >> b),
        OpKind::Shrui if shifts => corners(ua, b, |a, b| a >> b),
        OpKind::Maxsi => (a.0.max(b.0), a.1.max(b.1)),
        OpKind::Minsi => (a.0.min(b.0), a.1.min(b.1)),
        OpKind::Maxui => (ua.0.max(ub.0), ua.1.max(ub.1)),
        OpKind::Minui => (ua.0.min(ub.0), ua.1.min(ub.1)),
        OpKind::Absi => (0, magnitude(a)),
        OpKind::Extsi | OpKind::Trunci | OpKind::IndexCast => a,
        OpKind::Extui | OpKind::IndexCastui => ua,
        OpKind::Cmpi => match decide(IntPredicate::of(view.attrs)?, (a, b), (ua, ub))? {
            true => (-1, -1),
            false => (0, 0),
        },
        _ => return None,
    })
}

fn decide(predicate: IntPredicate, signed: (Bounds, Bounds), unsigned: (Bounds, Bounds)) -> Option<bool> {
    use IntPredicate::{Eq, Ne, Sge, Sgt, Sle, Slt, Uge, Ugt, Ule, Ult};
    let less = |a: Bounds, b: Bounds| if a.1 < b.0 { Some(true) } else { (a.0 >= b.1).then_some(false) };
    let (a, b) = if matches!(predicate, Ult | Ule | Ugt | Uge) { unsigned } else { signed };
    match predicate {
        Slt | Ult => less(a, b),
        Sgt | Ugt => less(b, a),
        Sge | Uge => less(a, b).map(|less| !less),
        Sle | Ule => less(b, a).map(|greater| !greater),
        Eq | Ne if a.1 < b.0 || b.1 < a.0 => Some(predicate == Ne),
        Eq | Ne => (a == b && a.0 == a.1).then_some(predicate == Eq),
    }
}

fn fitting((lo, hi): Bounds, elem: Elem) -> Option<Interval> {
    let range = Interval { lo: lo.try_into().ok()?, hi: hi.try_into().ok()? };
    range.fits(elem).then_some(range)
}

/// Whether the ranges of its operands show that an integer op gives its mathematical result.
pub fn never_wraps(view: &OpView) -> bool {
    unwrapped(view).zip(view.ty.elem()).is_some_and(|(bounds, elem)| fitting(bounds, elem).is_some())
}

fn trailing_zeros(view: &OpView, of: impl Fn(&Facts) -> u8) -> u8 {
    let zeros = |index: usize| of(view.operands[index].facts);
    match view.kind {
        OpKind::Addi | OpKind::Subi | OpKind::Ori | OpKind::Xori | OpKind::Remsi | OpKind::Remui => {
            zeros(0).min(zeros(1))
        }
        OpKind::Maxsi | OpKind::Minsi | OpKind::Maxui | OpKind::Minui => zeros(0).min(zeros(1)),
        OpKind::Muli => zeros(0) + zeros(1),
        OpKind::Andi => zeros(0).max(zeros(1)),
        OpKind::Shli => zeros(0) + view.operands[1].facts.range.lo.clamp(0, 64) as u8,
        OpKind::Divsi | OpKind::Divui => match view.operands[1].facts.int() {
            Some(divisor) if divisor > 0 && divisor.count_ones() == 1 => zeros(0).saturating_sub(divisor.ilog2() as u8),
            _ => 0,
        },
        OpKind::Extsi | OpKind::Extui | OpKind::Trunci | OpKind::IndexCast | OpKind::IndexCastui => zeros(0),
        _ => 0,
    }
}

/// Fills in the range and divisibility of an elementwise op with an integer result.
pub fn elementwise(view: &OpView, elem: Elem, facts: &mut Facts) {
    if let Some(range) = unwrapped(view).and_then(|bounds| fitting(bounds, elem)) {
        facts.range = range;
    }
    facts.trailing_zeros = trailing_zeros(view, |facts| facts.trailing_zeros);
    facts.first_trailing_zeros = trailing_zeros(view, |facts| facts.first_trailing_zeros);
}

/// The range of a sum of `count` numbers from `range`.
pub fn sum(range: Interval, count: i64, elem: Elem) -> Option<Interval> {
    fitting(corners(signed(range), (count.into(), count.into()), |a, b| a * b), elem)
}

/// Lets range, divisibility and constness sharpen each other.
pub fn settle(facts: &mut Facts, elem: Elem) {
    if let Some(bits) = facts.constant {
        facts.range = Interval::point(elem.signed(bits));
    }
    if facts.is_uniform() {
        facts.trailing_zeros = facts.trailing_zeros.max(facts.first_trailing_zeros);
    }
    let width = elem.bits() as u8;
    let unit = 1i128 << facts.trailing_zeros.min(width);
    let (lo, hi) = signed(facts.range);
    let rounded = (lo + (-lo).rem_euclid(unit), hi - hi.rem_euclid(unit));
    facts.range = fitting(rounded, elem).filter(|range| range.lo <= range.hi).unwrap_or(facts.range);
    if let Some(value) = facts.int() {
        facts.constant = Some(elem.wrap(value));
        facts.trailing_zeros = value.trailing_zeros() as u8;
    }
    facts.trailing_zeros = facts.trailing_zeros.min(width);
    facts.first_trailing_zeros = facts.first_trailing_zeros.clamp(facts.trailing_zeros, width);
}
