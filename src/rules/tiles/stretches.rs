//! Stretches: the lanes of an axis from some start up to where an index next jumps or bends.
//!
//! `x / d * s + x % d` steps by one until `x % d` comes round, whatever `d` is at run time. Each division, compare and
//! maximum on the way to an address gives such an end, and the nearest one counts. A stretch of one lane is always right,
//! so that is what the rare cases get, such as a negative dividend.

use super::linear::{Linear, Steps};
use super::mask::Bounds;
use super::{Places, Reader};
use crate::egraph::Id;
use crate::facts::Interval;
use crate::ir::{Elem, IntPredicate, OpKind};
use crate::rules::Datum;

/// What a divisor that is known only at run time is priced as. Of the sizes that the corpus divides by, half are larger.
const USUAL_DIVISOR: i64 = 64;

/// Distances are unsigned, so this is the greatest.
const FAR: Datum = Datum::Int(-1);

pub struct Stretch {
    axis: usize,
    /// How many lanes after the first belong to it, by each of its ends. These are `i32`.
    ends: Vec<Datum>,
    /// The length that its divisions are expected to allow, and that they allow at most.
    usual: i64,
    longest: i64,
    /// How many further ends the compares are expected to bring.
    bends: i64,
}

impl Reader<'_, '_> {
    /// `[count longest]`. `None` if the access is no tile even over a stretch, or is one as a whole.
    pub fn count_stretches(&mut self, pointers: Id, mask: Id, axis: usize) -> Option<Datum> {
        let (places, lanes) = (self.places(&vec![Datum::Int(0); self.sizes.len()]), self.sizes[axis]);
        self.read_stretch(pointers, mask, &places, axis)?;
        let Stretch { usual, longest, bends, .. } = self.stretch.take().filter(|stretch| !stretch.ends.is_empty())?;
        // A tile that starts anywhere in a run has this many on average, to the nearest.
        let count = (lanes - 1 + usual / 2) / usual + 1 + bends / 2;
        Some(Datum::of_ints(&[count.min(lanes), longest.min(lanes)]))
    }

    /// `[pointers mask length]`, for a tile at `places` of an axis that has so many lanes. The mask is off beyond the length.
    pub fn stretch(&mut self, pointers: Id, mask: Id, places: &Places, axis: usize, lanes: i64) -> Option<Datum> {
        let (pointers, mut bounds) = self.read_stretch(pointers, mask, places, axis)?;
        let (width, ends) = (self.sizes[axis], self.stretch.take()?.ends);
        let left = self.binary(OpKind::Subi, &Datum::Int(lanes - 1), &places[axis].start, Elem::I32)?;
        let most = self.binary(OpKind::Minsi, &left, &Datum::Int(width - 1), Elem::I32)?;
        let mut further =
            ends.iter().try_fold(most.clone(), |it, end| self.binary(OpKind::Minsi, &it, end, Elem::I32))?;
        // Past the bound of a mask such as `x < n` there is nothing to move, so the stretch need not end.
        for (value, end) in &bounds.below {
            if self.ascends_throughout(value, axis) {
                let (first, elem) = (self.first(value.class, &value.places)?, self.elem(value.class)?);
                let is_inside = self.compare(IntPredicate::Slt, &first, end, &elem.into())?;
                further = self.either(is_inside, &further, &most, Elem::I32)?;
            }
        }
        let length = self.binary(OpKind::Addi, &further, &Datum::Int(1), Elem::I32)?;
        bounds.ends.push((axis, length.clone()));
        let pointers = self.write(&pointers)?;
        let (pointers, mask) = (self.spread(pointers, &self.sizes.clone())?, self.write_mask(bounds)?);
        Some([Datum::Term(pointers), Datum::Term(mask), length].into_iter().collect())
    }

    fn read_stretch(&mut self, pointers: Id, mask: Id, places: &Places, axis: usize) -> Option<(Linear, Bounds)> {
        let unbounded = i64::from(i32::MAX);
        self.stretch = Some(Stretch { axis, ends: Vec::new(), usual: unbounded, longest: unbounded, bends: 0 });
        let (pointers, mut bounds) = (self.linear(pointers, places)?, self.bounds(mask, places)?);
        // The lanes before a lower bound are a stretch of their own.
        for (along, start) in std::mem::take(&mut bounds.starts) {
            (along == axis).then_some(())?;
            bounds.conditions.push(self.compare(IntPredicate::Eq, &start, &Datum::Int(0), &Elem::I32.into())?);
            let further = self.binary(OpKind::Subi, &start, &Datum::Int(1), Elem::I32)?;
            let is_new = self.end_after(&further, Elem::I32)?;
            self.stretch.as_mut()?.bends += i64::from(is_new);
        }
        Some((pointers, bounds))
    }

    /// Whether a value counts up along `axis` over the whole tile, and not only within a stretch.
    fn ascends_throughout(&self, value: &Linear, axis: usize) -> bool {
        let is_known = self.known_steps(value.class, &value.places).is_some();
        is_known && value.ramp() == Some((axis, 1)) && self.never_wraps(value)
    }

    /// The steps of an op that is linear only piece by piece. The stretch ends where the piece does.
    pub fn within_stretch(&mut self, kind: OpKind, node: Id, values: &[Linear]) -> Option<Steps> {
        use OpKind::*;
        let (axis, elem) = (self.stretch.as_ref()?.axis, self.elem(node)?);
        let bits_of = |mask: &Linear| self.evaluator.graph[mask.class].facts.int();
        let step = match (kind, values) {
            (Divsi | Divui | Remsi | Remui, [value, divisor]) if divisor.is_flat() => {
                let divisor = self.first(divisor.class, &divisor.places)?;
                let step =
                    self.end_at_multiple(value, &divisor, if matches!(kind, Divsi | Remsi) { Remsi } else { Remui })?;
                if matches!(kind, Remsi | Remui) { step } else { Datum::Int(0) }
            }
            (Shrsi | Shrui, [value, shift]) => {
                let unit = 1i64 << bits_of(shift).filter(|&shift| (0..i64::from(elem.bits()) - 1).contains(&shift))?;
                self.end_at_multiple(value, &Datum::Int(unit), Remui).map(|_| Datum::Int(0))?
            }
            (Andi, [value, mask] | [mask, value]) if bits_of(mask).is_some() => {
                let unit = bits_of(mask)?.checked_add(1).filter(|&unit| unit > 1 && unit.count_ones() == 1)?;
                Interval::point(unit).fits(elem).then(|| self.end_at_multiple(value, &Datum::Int(unit), Remui))??
            }
            (Cmpi, [a, b]) => {
                self.end_at_compare(IntPredicate::of(&self.evaluator.graph.operator(node).attrs)?, a, b)?;
                Datum::Int(0)
            }
            (Maxsi | Minsi, [value, limit] | [limit, value]) if limit.is_flat() => {
                let limit = self.first(limit.class, &limit.places)?;
                let (is_below, step) = self.end_at_limit(value, &limit, IntPredicate::Slt)?;
                let (below, above) = if kind == Minsi { (step, Datum::Int(0)) } else { (Datum::Int(0), step) };
                self.either(is_below, &below, &above, elem)?
            }
            (Absi, [value]) => {
                let (is_negative, step) = self.end_at_limit(value, &Datum::Int(0), IntPredicate::Slt)?;
                let negated = self.binary(Subi, &Datum::Int(0), &step, elem)?;
                self.either(is_negative, &negated, &step, elem)?
            }
            (Select, [condition, a, b]) if condition.is_flat() && elem.is_int() => {
                let condition = self.first(condition.class, &condition.places)?;
                let condition = self.as_type(&condition, &Elem::I1.into())?;
                let (a, b) = (self.step_of(a)?, self.step_of(b)?);
                self.either(condition, &a, &b, elem)?
            }
            _ => return None,
        };
        Some((0..self.sizes.len()).map(|along| if along == axis { step.clone() } else { Datum::Int(0) }).collect())
    }

    /// Within a stretch, `value` with steps that hold in its own type. The stretch ends before a narrower part wraps.
    pub fn unwrapped_if_widened(&mut self, value: &Linear) -> Option<Linear> {
        let (Some((kind, parts)), Some(_)) = (&value.parts, &self.stretch) else { return Some(value.clone()) };
        for part in parts.iter() {
            match kind {
                OpKind::Extsi | OpKind::Extui => _ = self.signed_step_of(part)?,
                _ => _ = self.unwrapped_if_widened(part)?,
            }
        }
        Some(Linear { parts: None, ..value.clone() })
    }

    /// The step of a value that moves only along the stretch.
    fn step_of(&mut self, value: &Linear) -> Option<Datum> {
        let axis = self.stretch.as_ref()?.axis;
        let is_along = value.steps.iter().enumerate().all(|(along, step)| along == axis || *step == Datum::Int(0));
        (is_along && self.elem(value.class)?.is_int()).then_some(())?;
        Some(self.unwrapped_if_widened(value)?.steps[axis].clone())
    }

    /// The same in signed numbers. The stretch ends before the value wraps.
    fn signed_step_of(&mut self, value: &Linear) -> Option<Datum> {
        let (step, elem) = (self.step_of(value)?, self.elem(value.class).filter(|elem| elem.bits() >= 32)?);
        if !self.never_wraps(&Linear { parts: None, ..value.clone() }) {
            let (first, all) = (self.first(value.class, &value.places)?, Interval::of_type(elem));
            let down = self.binary(OpKind::Subi, &first, &Datum::Int(all.lo), elem)?;
            let up = self.binary(OpKind::Subi, &Datum::Int(all.hi), &first, elem)?;
            self.end_within(&step, [down, up], elem)?;
        }
        Some(step)
    }

    /// Ends the stretch before the quotient of `value` changes, and gives its step.
    fn end_at_multiple(&mut self, value: &Linear, divisor: &Datum, remainder: OpKind) -> Option<Datum> {
        let (step, elem) = (self.signed_step_of(value)?, self.elem(value.class)?);
        let (first, known) = (self.first(value.class, &value.places)?, self.as_type(&step, &elem.into())?);
        let Interval { lo, hi } = self.evaluator.graph[known].facts.range;
        let pace = lo.checked_abs()?.max(hi.abs()).max(1);
        let mut down = self.binary(remainder, &first, divisor, elem)?;
        let highest = self.binary(OpKind::Subi, divisor, &Datum::Int(1), elem)?;
        let mut up = self.binary(OpKind::Subi, &highest, &down, elem)?;
        let signs = self.binary(OpKind::Ori, &first, divisor, elem)?;
        let is_usual = self.compare(IntPredicate::Sge, &signs, &Datum::Int(0), &elem.into())?;
        for room in [&mut down, &mut up] {
            *room = self.either(is_usual, room, &Datum::Int(0), elem)?;
        }
        self.end_within(&step, [down, up], elem)?;

        let stretch = self.stretch.as_mut()?;
        let length = |divisor: i64| (divisor.max(1) - 1) / pace + 1;
        stretch.usual = stretch.usual.min(length(divisor.int().unwrap_or(USUAL_DIVISOR)));
        stretch.longest = stretch.longest.min(divisor.int().filter(|_| lo == hi).map_or(i64::MAX, length));
        Some(step)
    }

    fn end_at_compare(&mut self, predicate: IntPredicate, a: &Linear, b: &Linear) -> Option<()> {
        use IntPredicate::*;
        let is_natural = |side: &Linear| self.evaluator.graph[side.class].facts.range.lo >= 0;
        (!matches!(predicate, Ult | Ule | Ugt | Uge) || is_natural(a) && is_natural(b)).then_some(())?;
        let (value, limit) = if a.is_flat() { (b, a) } else { (a, b) };
        let limit = limit.is_flat().then(|| self.first(limit.class, &limit.places))??;
        let sides: &[_] = match predicate {
            Eq | Ne => &[Slt, Sle],
            _ if matches!(predicate, Slt | Sge | Ult | Uge) != a.is_flat() => &[Slt],
            _ => &[Sle],
        };
        sides.iter().try_for_each(|&side| self.end_at_limit(value, &limit, side).map(drop))
    }

    /// Ends the stretch before `value < limit`, or `<=`, changes. It gives that compare, and the value's step.
    fn end_at_limit(&mut self, value: &Linear, limit: &Datum, predicate: IntPredicate) -> Option<(Id, Datum)> {
        let (step, elem) = (self.signed_step_of(value)?, self.elem(value.class)?);
        let first = self.first(value.class, &value.places)?;
        let is_below = self.compare(predicate, &first, limit, &elem.into())?;
        let is_strict = predicate == IntPredicate::Slt;
        let mut room = |high: &Datum, low: &Datum, is_excluded: bool| {
            let distance = self.binary(OpKind::Subi, high, low, elem)?;
            self.binary(OpKind::Subi, &distance, &Datum::Int(is_excluded.into()), elem)
        };
        let (down, up) = (room(&first, limit, !is_strict)?, room(limit, &first, is_strict)?);
        let rooms = [self.either(is_below, &FAR, &down, elem)?, self.either(is_below, &up, &FAR, elem)?];
        let is_new = self.end_within(&step, rooms, elem)?;
        self.stretch.as_mut()?.bends += i64::from(is_new);
        Some((is_below, step))
    }

    /// Ends the stretch before a value with this step has moved further down or up than so far. True if that end is new.
    fn end_within(&mut self, step: &Datum, [down, up]: [Datum; 2], elem: Elem) -> Option<bool> {
        let descends = self.compare(IntPredicate::Slt, step, &Datum::Int(0), &elem.into())?;
        let stands = self.compare(IntPredicate::Eq, step, &Datum::Int(0), &elem.into())?;
        let negated = self.binary(OpKind::Subi, &Datum::Int(0), step, elem)?;
        let (pace, room) = (self.either(descends, &negated, step, elem)?, self.either(descends, &down, &up, elem)?);
        let (pace, room) = (self.either(stands, &Datum::Int(1), &pace, elem)?, self.either(stands, &FAR, &room, elem)?);
        let further = self.binary(OpKind::Divui, &room, &pace, elem)?;
        self.end_after(&further, elem)
    }

    /// Ends the stretch at most so many lanes after its first, as an unsigned number. True if that end is new.
    fn end_after(&mut self, further: &Datum, elem: Elem) -> Option<bool> {
        let last = self.sizes[self.stretch.as_ref()?.axis] - 1;
        let further = self.binary(OpKind::Minui, further, &Datum::Int(last), elem)?;
        let further = self.cast(&further, Elem::I32)?;
        let ends = &mut self.stretch.as_mut()?.ends;
        let is_new = !ends.contains(&further) && further != Datum::Int(last);
        ends.extend(is_new.then_some(further));
        Some(is_new)
    }
}
