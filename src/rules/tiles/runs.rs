//! Runs: the stretches of a flat index over which its quotients by constants stay the same.
//!
//! Division rounds towards zero, so a run of natural numbers begins at a multiple of the period, and a run of negative
//! ones ends at one. An index like `program * 256 + lane` can wrap to negative, and both kinds must come out right.

use super::linear::{Linear, is_aligned};
use super::{Place, Places, Reader};
use crate::egraph::Id;
use crate::facts::Step;
use crate::ir::{Elem, IntPredicate, OpKind};
use crate::rules::Datum;

/// Keeps a trip's number times the period within `i32`.
const LONGEST_PERIOD: i64 = 1 << 29;

pub struct Runs {
    axis: usize,
    /// The lane at which the tile starts on that axis.
    start: Datum,
    /// The flat index that is divided, once one is seen.
    index: Option<Id>,
    /// What divides every divisor seen so far.
    period: i64,
}

fn gcd(a: i64, b: i64) -> i64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

/// What `runs` gives rules to pass on: the axis, the period, and how far into its run the first lane is.
fn unpack(runs: &Datum) -> Option<(usize, i64, &Datum)> {
    let [axis, period, phase] = runs.list()? else { return None };
    Some((
        usize::try_from(axis.int()?).ok()?,
        period.int().filter(|period| (1..=LONGEST_PERIOD).contains(period))?,
        phase,
    ))
}

impl Reader<'_, '_> {
    /// Whether `value / divisor` is the same throughout a run. It shortens the runs to make that so.
    pub fn is_within_a_run(&mut self, value: &Linear, divisor: i64) -> bool {
        let is_along = self.runs.as_ref().is_some_and(|runs| {
            // Runs are counted from the index's first lane, so a slice that starts elsewhere has other runs.
            let is_in_step = |place: &Place| place.strides[runs.axis] == 0 || place.start == runs.start;
            value.ramp() == Some((runs.axis, 1)) && value.places.iter().all(is_in_step)
        });
        let Some((index, period)) = is_along.then(|| self.flat_index(value.class, divisor)).flatten() else {
            return false;
        };
        let Some(runs) = self.runs.as_mut().filter(|runs| runs.index.is_none_or(|known| known == index)) else {
            return false;
        };
        (runs.index, runs.period) = (Some(index), gcd(runs.period, period));
        true
    }

    /// The index of one sign that `class` is, or is a remainder of, and what divides `period` and all its moduli.
    fn flat_index(&mut self, class: Id, period: i64) -> Option<(Id, i64)> {
        let inner = self.any_member(class, |reader, kind, _, operands| match (kind, operands) {
            (OpKind::Extsi | OpKind::ExpandDims | OpKind::Broadcast | OpKind::Trans, &[operand]) => {
                reader.flat_index(operand, period)
            }
            (OpKind::Remsi, &[operand, modulus]) => {
                let modulus = reader.evaluator.graph[modulus].facts.int().filter(|&modulus| modulus > 0)?;
                reader.flat_index(operand, gcd(period, modulus))
            }
            _ => None,
        });
        let (facts, ty) = (&self.evaluator.graph[class].facts, self.evaluator.graph.ty(class));
        let counts = facts.steps.iter().filter(|&&step| step != Step::UNIFORM).eq([&Step::Exact(1)]);
        let is_wide = ty.elem().is_some_and(|elem| elem.bits() >= 32);
        inner.or((counts && is_wide && (facts.range.lo >= 0 || is_aligned(facts, ty))).then_some((class, period)))
    }

    /// `[count width period RUNS]`, if in each run along `axis` the pointers are linear and the mask is a box.
    pub fn find_runs(&mut self, pointers: Id, mask: Id, axis: usize) -> Option<Datum> {
        let places = self.places(&vec![Datum::Int(0); self.sizes.len()]);
        self.runs = Some(Runs { axis, start: Datum::Int(0), index: None, period: 0 });
        self.linear(pointers, &places)?;
        self.bounds(mask, &places)?;
        let Some(Runs { index: Some(index), period: period @ 2..=LONGEST_PERIOD, .. }) = self.runs.take() else {
            return None;
        };

        let (facts, elem, lanes) = (&self.evaluator.graph[index].facts, self.elem(index)?, self.sizes[axis]);
        let is_natural = facts.range.lo >= 0;
        let grain =
            if is_natural { 1 << u32::from(facts.first_trailing_zeros).min(period.trailing_zeros()) } else { 1 };
        let latest_phase =
            if is_natural { (period - grain).min((facts.range.hi - (lanes - 1)).max(0)) } else { period - 1 };
        let first = self.first(index, &Places::from_elem(Place::ZERO, self.ty(index).rank()))?;
        let remainder = self.binary(OpKind::Remsi, &first, &Datum::Int(period), elem)?;
        let mut phase = self.cast(&remainder, Elem::I32)?;
        if !is_natural {
            let is_negative = self.compare(IntPredicate::Slt, &first, &Datum::Int(0), &elem.into())?;
            let correction = self.or_zero(is_negative, &Datum::Int(period - 1))?;
            phase = self.binary(OpKind::Addi, &phase, &correction, Elem::I32)?;
        }
        let runs = [Datum::Int(axis as i64), Datum::Int(period), phase].into_iter().collect();
        let numbers = [(latest_phase + lanes - 1) / period + 1, self.run_width(axis, period), period];
        Some(numbers.map(Datum::Int).into_iter().chain([runs]).collect())
    }

    /// The size of a tile that holds any run.
    fn run_width(&self, axis: usize, period: i64) -> i64 {
        self.sizes[axis].min(period.unsigned_abs().next_power_of_two() as i64)
    }

    /// The first lane of run `number`, or the number of lanes if there is no such run.
    pub fn run_start(&mut self, runs: &Datum, number: &Datum) -> Option<Datum> {
        let (axis, period, phase) = unpack(runs)?;
        let lanes = Datum::Int(*self.sizes.get(axis)?);
        let steps = [
            (OpKind::Muli, &Datum::Int(period)),
            (OpKind::Subi, phase),
            (OpKind::Maxsi, &Datum::Int(0)),
            (OpKind::Minsi, &lanes),
        ];
        steps
            .into_iter()
            .try_fold(number.clone(), |start, (kind, operand)| self.binary(kind, &start, operand, Elem::I32))
    }

    /// The pointers or the mask of run `number`, as a tile. The mask is off beyond the run.
    pub fn run_of(&mut self, class: Id, runs: &Datum, number: &Datum) -> Option<Id> {
        let (axis, period, _) = unpack(runs)?;
        let next = self.binary(OpKind::Addi, number, &Datum::Int(1), Elem::I32)?;
        let (start, end) = (self.run_start(runs, number)?, self.run_start(runs, &next)?);
        let length = self.binary(OpKind::Subi, &end, &start, Elem::I32)?;
        let places = self.places_from(axis, &start, self.sizes[axis])?;
        self.sizes[axis] = self.run_width(axis, period);
        self.runs = Some(Runs { axis, start: places[axis].start.clone(), index: None, period });
        let tile = self.tile(class, &places, Some((axis, length)))?;
        self.runs.as_ref().is_some_and(|runs| runs.period == period).then_some(tile)
    }
}
