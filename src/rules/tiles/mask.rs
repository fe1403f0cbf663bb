//! Masks that are boxes: along each axis of a tile, one stretch of lanes is on.

use super::linear::Linear;
use super::{Places, Reader};
use crate::egraph::Id;
use crate::facts::Interval;
use crate::ir::{Elem, IntPredicate, OpKind, Type};
use crate::rules::Datum;

/// A lane is on if all of these say so. Axes are the tile's, and counts of lanes are `i32`.
#[derive(Default)]
pub struct Bounds {
    /// Scalars that switch every lane off.
    pub conditions: Vec<Id>,
    /// The first so many lanes of an axis are off.
    pub starts: Vec<(usize, Datum)>,
    /// Only the first so many are on.
    pub ends: Vec<(usize, Datum)>,
    /// A value that steps by one, and may wrap, is below a scalar.
    pub below: Vec<(Linear, Datum)>,
}

impl Bounds {
    fn and(mut self, other: Self) -> Self {
        self.conditions.extend(other.conditions);
        self.starts.extend(other.starts);
        self.ends.extend(other.ends);
        self.below.extend(other.below);
        self
    }
}

/// `value < limit` and its kin.
#[derive(Clone, Copy)]
struct Order {
    is_less: bool,
    is_strict: bool,
    is_signed: bool,
}

impl Order {
    const AT_MOST: Order = Order { is_less: true, is_strict: false, is_signed: true };

    fn of(predicate: IntPredicate) -> Option<Self> {
        use IntPredicate::*;
        let (is_less, is_strict) =
            (matches!(predicate, Slt | Sle | Ult | Ule), matches!(predicate, Slt | Sgt | Ult | Ugt));
        let is_signed = matches!(predicate, Slt | Sle | Sgt | Sge);
        (!matches!(predicate, Eq | Ne)).then_some(Self { is_less, is_strict, is_signed })
    }

    fn swapped(self) -> Self {
        Self { is_less: !self.is_less, ..self }
    }

    fn negated(self) -> Self {
        Self { is_strict: !self.is_strict, ..self.swapped() }
    }
}

impl Reader<'_, '_> {
    pub fn bounds(&mut self, mask: Id, places: &Places) -> Option<Bounds> {
        self.bounds_of(self.evaluator.graph.resolve(mask), places, false)
    }

    fn bounds_of(&mut self, mask: Id, places: &Places, is_negated: bool) -> Option<Bounds> {
        // Any mask is flat over a short enough stretch, but a box makes for longer ones.
        match self.stretch {
            Some(_) if !self.evaluator.graph[mask].facts.is_uniform() => {
                self.boxed(mask, places, is_negated).or_else(|| self.flat(mask, places, is_negated))
            }
            _ => self.flat(mask, places, is_negated).or_else(|| self.boxed(mask, places, is_negated)),
        }
    }

    fn flat(&mut self, mask: Id, places: &Places, is_negated: bool) -> Option<Bounds> {
        self.linear(mask, places).filter(Linear::is_flat)?;
        let (first, ty) = (self.first(mask, places)?, Type::from(Elem::I1));
        let condition = self.binary(OpKind::Xori, &first, &Datum::Int(-i64::from(is_negated)), Elem::I1)?;
        let conditions = if condition == Datum::Int(-1) { Vec::new() } else { vec![self.as_type(&condition, &ty)?] };
        Some(Bounds { conditions, ..Bounds::default() })
    }

    fn boxed(&mut self, mask: Id, places: &Places, is_negated: bool) -> Option<Bounds> {
        self.any_member(mask, |reader, kind, node, operands| match (kind, operands) {
            (OpKind::Andi | OpKind::Ori, &[a, b]) if is_negated == (kind == OpKind::Ori) => {
                Some(reader.bounds_of(a, places, is_negated)?.and(reader.bounds_of(b, places, is_negated)?))
            }
            (OpKind::Xori, &[mask, ones] | &[ones, mask]) if reader.evaluator.graph[ones].facts.constant == Some(1) => {
                reader.bounds_of(mask, places, !is_negated)
            }
            (OpKind::Cmpi, &[a, b]) => {
                let predicate = IntPredicate::of(&reader.evaluator.graph.operator(node).attrs)?;
                let (a, b) = (reader.linear(a, places)?, reader.linear(b, places)?);
                reader.compared(predicate, is_negated, &a, &b)
            }
            (_, &[operand, ..]) if !kind.is_elementwise() => {
                let places = reader.places_in_operand(node, operand, places)?;
                reader.bounds_of(operand, &places, is_negated)
            }
            _ => None,
        })
    }

    fn compared(&mut self, predicate: IntPredicate, is_negated: bool, a: &Linear, b: &Linear) -> Option<Bounds> {
        let (value, limit) = if a.is_flat() { (b, a) } else { (a, b) };
        limit.is_flat().then_some(())?;
        let value = &self.unwrapped_if_widened(value)?;
        let Some(order) = Order::of(predicate) else {
            (is_negated == (predicate == IntPredicate::Ne)).then_some(())?;
            return Some(self.ordered(Order::AT_MOST, value, limit)?.and(self.ordered(
                Order::AT_MOST.swapped(),
                value,
                limit,
            )?));
        };
        let order = if is_negated { order.negated() } else { order };
        self.ordered(if a.is_flat() { order.swapped() } else { order }, value, limit)
    }

    fn ordered(&mut self, order: Order, value: &Linear, limit: &Linear) -> Option<Bounds> {
        let ((axis, step), elem) = (value.ramp()?, self.elem(value.class)?);
        let graph = &*self.evaluator.graph;
        let (range, limits, all) =
            (graph[value.class].facts.range, graph[limit.class].facts.range, Interval::of_type(elem));
        (elem.bits() >= 32 && (order.is_signed || range.lo >= 0)).then_some(())?;
        let limit = self.first(limit.class, &limit.places)?;
        let mut bounds = Bounds::default();
        if order.is_signed && order.is_less && step == 1 && (order.is_strict || limits.hi < all.hi) {
            let end = self.binary(OpKind::Addi, &limit, &Datum::Int((!order.is_strict).into()), elem)?;
            bounds.below.push((value.clone(), end));
            return Some(bounds);
        }
        if !self.never_wraps(value) {
            // After a wrap the value is far below its limit, so the lanes from there on are off.
            (order.is_signed && !order.is_less && step == 1 && limits.lo > all.lo + self.sizes[axis]).then_some(())?;
            bounds.ends.push((axis, self.leading(Order::AT_MOST, value, &Datum::Int(all.hi))?));
        }
        match order.is_less == (step > 0) {
            true => bounds.ends.push((axis, self.leading(order, value, &limit)?)),
            false => bounds.starts.push((axis, self.leading(order.negated(), value, &limit)?)),
        }
        Some(bounds)
    }

    /// For how many lanes `order` holds of a value that moves towards `limit`. No step of this can overflow.
    fn leading(&mut self, order: Order, value: &Linear, limit: &Datum) -> Option<Datum> {
        let ((axis, step), elem) = (value.ramp()?, self.elem(value.class)?);
        let first = self.first(value.class, &value.places)?;
        let (low, high) = if step > 0 { (&first, limit) } else { (limit, &first) };
        let predicate = match (order.is_signed, order.is_strict) {
            (true, true) => IntPredicate::Slt,
            (true, false) => IntPredicate::Sle,
            (false, true) => IntPredicate::Ult,
            (false, false) => IntPredicate::Ule,
        };
        let holds_at_first = self.compare(predicate, low, high, &elem.into())?;
        let mut further = self.binary(OpKind::Subi, high, low, elem)?;
        let steps = [
            (OpKind::Subi, order.is_strict.into()),
            (OpKind::Divui, step.checked_abs()?),
            (OpKind::Minui, self.sizes[axis] - 1),
            (OpKind::Addi, 1),
        ];
        for (kind, number) in steps {
            further = self.binary(kind, &further, &Datum::Int(number), elem)?;
        }
        let count = self.cast(&further, Elem::I32)?;
        self.or_zero(holds_at_first, &count)
    }

    /// The least or the greatest of the counts for one axis, if there are any. An unspecified count is merged with no
    /// other, since a lane that the other switches off would then be in doubt too.
    fn extreme(&mut self, kind: OpKind, counts: &[(usize, Datum)], axis: usize) -> Option<Datum> {
        let mut counts = counts.iter().filter(|&&(along, _)| along == axis).map(|(_, count)| count);
        let first = counts.next()?.clone();
        counts.try_fold(first, |known, count| {
            let mut terms = [&known, count].into_iter().filter_map(Datum::term);
            terms.all(|term| self.evaluator.graph[term].facts.is_specified).then_some(())?;
            self.binary(kind, &known, count, Elem::I32)
        })
    }

    /// How many lanes at the front of `axis` are off. `None` unless the mask is a box with a lower bound there.
    pub fn box_start(&mut self, mask: Id, places: &Places, axis: usize) -> Option<Id> {
        let bounds = self.bounds(mask, places)?;
        let start = self.extreme(OpKind::Maxsi, &bounds.starts, axis)?;
        self.as_type(&start, &Elem::I32.into())
    }

    /// `[is-prefix count]`: whether no lower bound is at work and nothing wraps, and how many lanes of `axis` are then on.
    pub fn box_end(&mut self, mask: Id, places: &Places, axis: usize) -> Option<Datum> {
        let bounds = self.bounds(mask, places)?;
        Some(self.prefix(bounds, axis)?.map(Datum::Term).into_iter().collect())
    }

    /// A lane of `axis` from which on all are off. `None` unless a factor of the mask is an upper bound there.
    pub fn off_from(&mut self, mask: Id, places: &Places, axis: usize) -> Option<Id> {
        let bounds = Bounds { starts: Vec::new(), ..self.implied(mask, places) };
        let is_along = |(value, _): &(Linear, _)| value.ramp() == Some((axis, 1));
        (bounds.ends.iter().any(|end| end.0 == axis) || bounds.below.iter().any(is_along)).then_some(())?;
        let [is_prefix, count] = self.prefix(bounds, axis)?;
        let end = self.either(is_prefix, &Datum::Term(count), &Datum::Int(self.sizes[axis]), Elem::I32)?;
        self.as_type(&end, &Elem::I32.into())
    }

    /// The bounds of those factors of a mask that are boxes.
    fn implied(&mut self, mask: Id, places: &Places) -> Bounds {
        let of_factors = |reader: &mut Self, kind: OpKind, node, operands: &[Id]| match (kind, operands) {
            (OpKind::Andi, &[a, b]) => Some(reader.implied(a, places).and(reader.implied(b, places))),
            (_, &[operand, ..]) if !kind.is_elementwise() => {
                let places = reader.places_in_operand(node, operand, places)?;
                Some(reader.implied(operand, &places))
            }
            _ => None,
        };
        self.any_member(mask, of_factors).or_else(|| self.bounds(mask, places)).unwrap_or_default()
    }

    fn prefix(&mut self, mut bounds: Bounds, axis: usize) -> Option<[Id; 2]> {
        let (mut tests, lanes) = (Vec::new(), self.sizes[axis]);
        for (_, start) in &bounds.starts {
            tests.push(self.compare(IntPredicate::Eq, start, &Datum::Int(0), &Elem::I32.into())?);
        }
        for (value, end) in bounds.below.iter().filter(|(value, _)| value.ramp() == Some((axis, 1))) {
            bounds.ends.push((axis, self.leading(Order { is_strict: true, ..Order::AT_MOST }, value, end)?));
            if !self.never_wraps(value) {
                let (first, elem) = (self.first(value.class, &value.places)?, self.elem(value.class)?);
                let latest = Datum::Int(Interval::of_type(elem).hi - (lanes - 1));
                tests.push(self.compare(IntPredicate::Sle, &first, &latest, &elem.into())?);
            }
        }
        let has_end = bounds.ends.iter().any(|&(along, _)| along == axis);
        let count = if has_end { self.extreme(OpKind::Minsi, &bounds.ends, axis)? } else { Datum::Int(lanes) };
        let count = bounds.conditions.iter().try_fold(count, |count, &condition| self.or_zero(condition, &count))?;
        let always = self.as_type(&Datum::Int(1), &Elem::I1.into())?;
        let is_prefix = tests.into_iter().try_fold(always, |all, test| self.combine(OpKind::Andi, all, test))?;
        Some([is_prefix, self.as_type(&count, &Elem::I32.into())?])
    }

    /// Drops the lower bounds along `axis` of a tile that was moved to start at the last of them. Another may have wrapped
    /// by then, as `x >= 0` does past the largest number. It then fails on the first lane, and on all that follow.
    pub fn drop_starts(&mut self, bounds: &mut Bounds, axis: usize) -> Option<()> {
        if bounds.starts.iter().filter(|&&(along, _)| along == axis).count() > 1 {
            let start = self.extreme(OpKind::Maxsi, &bounds.starts, axis)?;
            bounds.conditions.push(self.compare(IntPredicate::Eq, &start, &Datum::Int(0), &Elem::I32.into())?);
        }
        bounds.starts.retain(|&(along, _)| along != axis);
        Some(())
    }

    /// Each comparison sees one axis. A condition goes into a count, since a splat of it is no box to a transfer.
    pub fn write_mask(&mut self, mut bounds: Bounds) -> Option<Id> {
        let mut factors = Vec::new();
        // A bound on the first axis is the one that a transfer never pays for.
        match self.sizes.iter().position(|&size| size > 1) {
            None => factors = std::mem::take(&mut bounds.conditions),
            Some(axis) => {
                for &condition in &bounds.conditions {
                    let count = self.or_zero(condition, &Datum::Int(self.sizes[axis]))?;
                    bounds.ends.push((axis, count));
                }
            }
        }
        for (value, end) in &bounds.below {
            let value = self.write(value)?;
            factors.push(self.compare(IntPredicate::Slt, &Datum::Term(value), end, &self.ty(value))?);
        }
        for axis in 0..self.sizes.len() {
            let sides =
                [(OpKind::Minsi, &bounds.ends, IntPredicate::Slt), (OpKind::Maxsi, &bounds.starts, IntPredicate::Sge)];
            for (kind, counts, predicate) in sides.into_iter().filter(|side| side.1.iter().any(|count| count.0 == axis))
            {
                let (count, numbers) = (self.extreme(kind, counts, axis)?, self.lane_numbers(axis, Elem::I32)?);
                factors.push(self.compare(predicate, &Datum::Term(numbers), &count, &self.ty(numbers))?);
            }
        }
        let Some((&first, rest)) = factors.split_first() else {
            return self.as_type(&Datum::Int(1), &Type::tensor(&self.sizes, Elem::I1));
        };
        let all = rest.iter().try_fold(first, |all, &factor| self.combine(OpKind::Andi, all, factor))?;
        self.spread(all, &self.sizes.clone())
    }
}
