//! Integers and pointers that move by a fixed step along each axis of a tile.

use std::rc::Rc;

use smallvec::SmallVec;

use super::{Place, Places, Reader};
use crate::egraph::Id;
use crate::facts::{Facts, Step};
use crate::ir::{Elem, OpKind, Type};
use crate::rules::Datum;

pub type Steps = SmallVec<[Datum; 2]>;
/// An op and its operands.
type Parts = (OpKind, Rc<[Linear]>);

#[derive(Clone)]
pub struct Linear {
    pub class: Id,
    pub places: Places,
    /// By axis of the tile, a number or a scalar. They hold in the wrapping arithmetic of the value's type, unless
    /// there are `parts`.
    pub steps: Steps,
    /// Set where a narrower value that may wrap is widened on the way. Its op and operands must then be kept.
    pub parts: Option<Parts>,
}

impl Linear {
    pub fn is_flat(&self) -> bool {
        self.parts.is_none() && self.steps.iter().all(|step| *step == Datum::Int(0))
    }

    /// The one axis along which it moves, and its constant step.
    pub fn ramp(&self) -> Option<(usize, i64)> {
        let mut moving = self.steps.iter().enumerate().filter(|(_, step)| **step != Datum::Int(0));
        let (axis, step) = moving.next().filter(|_| self.parts.is_none() && moving.next().is_none())?;
        Some((axis, step.int()?))
    }
}

/// Whether all elements lie in one aligned block, so that they have one sign and do not wrap.
pub fn is_aligned(facts: &Facts, ty: &Type) -> bool {
    let alignment = u32::from(facts.first_trailing_zeros).min(ty.elem().map_or(64, Elem::bits) - 1);
    crate::facts::span(crate::facts::Operand { ty, facts }).is_some_and(|span| i128::from(span) < 1 << alignment)
}

impl Reader<'_, '_> {
    pub fn linear(&mut self, class: Id, places: &Places) -> Option<Linear> {
        let class = self.evaluator.graph.resolve(class);
        if let Some(known) = self.known.get(&class).into_iter().flatten().find(|known| known.places == *places) {
            return Some(known.clone());
        }
        let (steps, parts) = match self.known_steps(class, places) {
            Some(steps) => (steps, None),
            None => {
                let read =
                    |reader: &mut Self, kind, node, operands: &[Id]| reader.linear_op(kind, node, operands, places);
                self.any_member(class, read)?
            }
        };
        let value = Linear { class, places: places.clone(), steps, parts };
        self.known.entry(class).or_default().push(value.clone());
        Some(value)
    }

    /// The nominal step along an axis. For pointers it is the sum of what each offset on the way adds.
    pub fn stride(&mut self, class: Id, places: &Places, axis: usize) -> Option<Datum> {
        let value = self.linear(class, places)?;
        self.stride_of(&value, axis)
    }

    fn stride_of(&mut self, value: &Linear, axis: usize) -> Option<Datum> {
        let Some((OpKind::AddPtr, parts)) = &value.parts else { return Some(value.steps[axis].clone()) };
        let (base, offset) = (self.stride_of(&parts[0], axis)?, &parts[1].steps[axis]);
        let (base, offset) = (self.cast(&base, Elem::I64)?, self.cast(offset, Elem::I64)?);
        self.binary(OpKind::Addi, &base, &offset, Elem::I64)
    }

    pub fn known_steps(&self, class: Id, places: &Places) -> Option<Steps> {
        let (facts, elem) = (&self.evaluator.graph[class].facts, self.elem(class)?);
        let is_open = self.evaluator.is_unspecified(class);
        let along = |axis: usize| {
            let step = places.iter().zip(&facts.steps).try_fold(0i64, |sum, (place, step)| {
                match (place.strides[axis], step) {
                    (0, _) => Some(sum),
                    _ if is_open => Some(sum),
                    (stride, Step::Exact(step)) => sum.checked_add(stride.checked_mul(*step)?),
                    _ => None,
                }
            })?;
            Some(Datum::Int(if elem.is_int() { elem.signed(elem.wrap(step)) } else { step }))
        };
        (0..self.sizes.len()).map(along).collect()
    }

    /// Whether its steps hold in signed numbers too.
    pub fn never_wraps(&self, value: &Linear) -> bool {
        let (facts, ty) = (&self.evaluator.graph[value.class].facts, self.evaluator.graph.ty(value.class));
        // A wrap between neighbours would put them nearly 2^bits apart.
        let room =
            (1i128 << ty.elem().map_or(64, Elem::bits)) - (i128::from(facts.range.hi) - i128::from(facts.range.lo));
        let is_short = |step: &Datum| step.int().is_some_and(|step| i128::from(step).abs() < room);
        value.parts.is_none() && (value.steps.iter().all(is_short) || is_aligned(facts, ty))
    }

    fn linear_op(
        &mut self,
        kind: OpKind,
        node: Id,
        operands: &[Id],
        places: &Places,
    ) -> Option<(Steps, Option<Parts>)> {
        // Lanes that load from one address get one value.
        if !kind.is_elementwise() && kind != OpKind::Load {
            let inner = self.places_in_operand(node, *operands.first()?, places)?;
            return self.linear(operands[0], &inner).map(|inner| (inner.steps, inner.parts));
        }
        let elem = self.elem(node)?;
        let values: Vec<Linear> =
            operands.iter().map(|&operand| self.linear(operand, places)).collect::<Option<_>>()?;
        let is_exact = values.iter().all(|value| value.parts.is_none());
        let (steps, is_exact) = match (kind, &values[..]) {
            _ if values.iter().all(Linear::is_flat) => (values[0].steps.clone(), true),
            (OpKind::Addi | OpKind::Subi, [a, b]) if kind == OpKind::Addi || b.parts.is_none() => {
                let steps = a.steps.iter().zip(&b.steps).map(|(a, b)| self.binary(kind, a, b, elem));
                (steps.collect::<Option<_>>()?, is_exact)
            }
            (OpKind::Muli, [value, factor] | [factor, value]) if factor.is_flat() => {
                let factor = self.first(factor.class, &factor.places)?;
                (self.map_steps(value, |reader, step| reader.binary(kind, step, &factor, elem))?, is_exact)
            }
            (OpKind::Shli, [value, shift]) if is_exact && shift.is_flat() => {
                let shift = self.first(shift.class, &shift.places)?;
                let factor = self.binary(kind, &Datum::Int(1), &shift, elem)?;
                (self.map_steps(value, |reader, step| reader.binary(OpKind::Muli, step, &factor, elem))?, true)
            }
            (OpKind::Extsi | OpKind::Extui | OpKind::Trunci, [value]) => {
                let is_signed = kind != OpKind::Extui || self.evaluator.graph[value.class].facts.range.lo >= 0;
                let is_exact = if kind == OpKind::Trunci { elem.bits() <= 32 } else { self.never_wraps(value) };
                let can_be_kept = kind != OpKind::Trunci && self.elem(value.class)? == Elem::I32;
                (is_signed && (is_exact || can_be_kept)).then_some(())?;
                (self.map_steps(value, |reader, step| reader.cast(step, elem))?, is_exact)
            }
            (OpKind::AddPtr, [pointer, _]) => (pointer.steps.clone(), false),
            (OpKind::Select, [condition, a, b]) if is_exact && condition.is_flat() && a.steps == b.steps => {
                (a.steps.clone(), true)
            }
            (OpKind::Divsi | OpKind::Remsi | OpKind::Divui | OpKind::Remui, [value, divisor]) => {
                let divisor = self.evaluator.graph[divisor.class].facts.int().filter(|&divisor| divisor > 0);
                let steps = divisor.and_then(|divisor| self.divided(kind, value, divisor));
                (steps.or_else(|| self.within_stretch(kind, node, &values))?, true)
            }
            _ => (self.within_stretch(kind, node, &values)?, true),
        };
        Some((steps, (!is_exact).then(|| (kind, values.into()))))
    }

    fn map_steps(
        &mut self,
        value: &Linear,
        mut change: impl FnMut(&mut Self, &Datum) -> Option<Datum>,
    ) -> Option<Steps> {
        value.steps.iter().map(|step| change(self, step)).collect()
    }

    fn divided(&mut self, kind: OpKind, value: &Linear, divisor: i64) -> Option<Steps> {
        let facts = &self.evaluator.graph[value.class].facts;
        let (is_natural, alignment) = (facts.range.lo >= 0, facts.first_trailing_zeros);
        let steps: SmallVec<[i64; 4]> = value.steps.iter().map(Datum::int).collect::<Option<_>>()?;
        // The steps that are no multiples of the divisor never carry if together they stay within an aligned block.
        let block = 1i64 << u32::from(alignment).min(divisor.trailing_zeros());
        let span = |sum: i64, (&step, size): (&i64, &i64)| sum.checked_add((step % divisor).checked_mul(size - 1)?);
        let starts_with_block = value.places.iter().all(|place: &Place| place.start == Datum::Int(0));
        let span = steps.iter().zip(&self.sizes).try_fold(0, span);
        let is_signed = is_natural || matches!(kind, OpKind::Divsi | OpKind::Remsi);
        let never_carries = self.never_wraps(value)
            && steps.iter().all(|&step| step >= 0)
            && match span? {
                0 => is_natural || is_signed && self.has_one_sign(value.class),
                span => is_natural && starts_with_block && span < block,
            };
        (never_carries || is_signed && self.is_within_a_run(value, divisor)).then_some(())?;
        let is_quotient = matches!(kind, OpKind::Divsi | OpKind::Divui);
        Some(steps.iter().map(|step| Datum::Int(if is_quotient { step / divisor } else { step % divisor })).collect())
    }

    /// Whether no element is negative while another is positive, so that a division rounds them all the same way.
    fn has_one_sign(&mut self, class: Id) -> bool {
        use OpKind::*;
        let (facts, ty) = (&self.evaluator.graph[class].facts, self.evaluator.graph.ty(class));
        let keeps_sign = |reader: &mut Self, kind, _, operands: &[Id]| {
            let is_by_natural = || reader.evaluator.graph[operands[1]].facts.range.lo >= 0;
            let keeps = matches!(kind, Extsi | ExpandDims | Broadcast | Reshape | Trans | Remsi)
                || kind == Divsi && is_by_natural();
            (keeps && reader.has_one_sign(operands[0])).then_some(())
        };
        facts.range.lo >= 0 || is_aligned(facts, ty) || self.any_member(class, keeps_sign).is_some()
    }

    /// A scalar, or a tensor with size one on the axes along which it does not move.
    pub fn write(&mut self, value: &Linear) -> Option<Id> {
        let elem = self.elem(value.class)?;
        match &value.parts {
            None if elem.is_ptr() => {
                let base = self.first(value.class, &value.places)?.term()?;
                let reach = |(step, size): (&Datum, &i64)| step.int()?.checked_abs()?.checked_mul(*size);
                let reach =
                    value.steps.iter().zip(&self.sizes).try_fold(0i64, |sum, axis| sum.checked_add(reach(axis)?));
                let offset_elem = if reach.is_some_and(|it| i32::try_from(it).is_ok()) { Elem::I32 } else { Elem::I64 };
                match value.is_flat() {
                    true => Some(base),
                    false => self
                        .write_steps(&Datum::Int(0), &value.steps, offset_elem)
                        .and_then(|offsets| self.offset(base, offsets)),
                }
            }
            None => {
                let first = self.first(value.class, &value.places)?;
                self.write_steps(&first, &value.steps, elem)
            }
            Some((OpKind::Extsi | OpKind::Extui, parts)) => {
                let narrow = self.write(&parts[0])?;
                self.cast(&Datum::Term(narrow), elem)?.term()
            }
            Some((kind, parts)) => match (kind, self.write(&parts[0])?, self.write(&parts[1])?) {
                (OpKind::AddPtr, pointer, offset) => self.offset(pointer, offset),
                // A transfer's address has sums but no differences.
                (OpKind::Subi, a, b) => {
                    let negated = self.binary(OpKind::Subi, &Datum::Int(0), &Datum::Term(b), elem)?;
                    self.as_type(&negated, &elem.into()).and_then(|negated| self.combine(OpKind::Addi, a, negated))
                }
                (&kind, a, b) => self.combine(kind, a, b),
            },
        }
    }

    /// Pointers are never broadcast: as soon as they are a tensor, they have the tile's full shape.
    fn offset(&mut self, pointer: Id, offset: Id) -> Option<Id> {
        let is_scalar = self.ty(offset).is_scalar();
        let offset = if is_scalar { offset } else { self.spread(offset, &self.sizes.clone())? };
        self.combine(OpKind::AddPtr, pointer, offset)
    }

    fn write_steps(&mut self, first: &Datum, steps: &[Datum], elem: Elem) -> Option<Id> {
        let mut sum =
            Some(first).filter(|first| **first != Datum::Int(0)).and_then(|first| self.as_type(first, &elem.into()));
        for (axis, step) in steps.iter().enumerate().filter(|(_, step)| **step != Datum::Int(0)) {
            let mut term = self.lane_numbers(axis, elem)?;
            if *step != Datum::Int(1) {
                let step = self.as_type(step, &elem.into())?;
                term = self.combine(OpKind::Muli, term, step)?;
            }
            sum = Some(sum.map_or(Some(term), |sum| self.combine(OpKind::Addi, sum, term))?);
        }
        sum.or_else(|| self.as_type(first, &elem.into()))
    }
}
