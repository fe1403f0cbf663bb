//! Value numbering of unspecified elements, which shows that two of them are one value.
//!
//! A rewrite may compute `x < 7` once for the whole of `x` and once for a slice of it. For a masked-off lane both
//! results are open, but they are open together: their `xor` is false.

use rustc_hash::FxHashMap;

use super::elementwise::Elementwise;
use super::value::Possible;
use super::{Datum, Lane};
use crate::ir::{Attrs, Elem, OpKind};

/// A run numbers at most so many elements, which keeps large masked tiles quick. After that, only an element with two
/// possible values gets a number, and the others are taken to be unrelated.
const MOST_STEPS: u32 = 1 << 16;

/// Two ops with the same key compute the same function of their operands.
type Function = (OpKind, Attrs, [Elem; 3], Elem);

#[derive(Default)]
pub struct Numbering {
    last: u32,
    steps: u32,
    functions: FxHashMap<Function, u32>,
    /// The number of what a function gave for these operands.
    results: FxHashMap<(u32, [Identity; 3]), u32>,
}

/// Elements that share a choice share its number, and differ in the two values that they choose from.
type Identity = (u32, u64, u64);

fn identity(lane: Lane) -> Option<Identity> {
    (lane.taint.is_empty() && (!lane.unspecified || lane.is_numbered())).then_some((lane.number, lane.bits, lane.other))
}

fn lacks_number(lane: &Lane) -> bool {
    lane.unspecified && !lane.is_numbered()
}

impl Numbering {
    /// The number of a pure function.
    pub fn function(&mut self, function: Function) -> u32 {
        let next = self.functions.len() as u32;
        *self.functions.entry(function).or_insert(next)
    }

    /// An unused number, or 0, which stands for none, once all are used.
    fn fresh(&mut self) -> u32 {
        self.last = self.last.saturating_add(1);
        if self.last == u32::MAX { 0 } else { self.last }
    }

    fn take_step(&mut self) -> bool {
        self.steps += u32::from(self.steps <= MOST_STEPS);
        self.steps <= MOST_STEPS
    }

    /// Numbers each element of an elementwise result as the same op's was, if that has seen the same operands before.
    pub fn by_operands(&mut self, op: &Elementwise, operands: impl Fn(usize) -> [Lane; 3], result: &mut Datum) {
        let Some(function) = op.function else { return };
        for at in 0..result.lanes().len() {
            if !lacks_number(&result.lanes()[at]) {
                continue;
            } else if !self.take_step() {
                return;
            }
            if let [Some(a), Some(b), Some(c)] = operands(at).map(identity) {
                let operands = if op.kind.is_commutative() { [a.min(b), a.max(b), c] } else { [a, b, c] };
                let fresh = self.fresh();
                result.lanes_mut()[at]
                    .set_number(*self.results.entry((function, operands)).or_insert(fresh), op.result);
            }
        }
    }

    /// Gives a new number to each choice of two that has none, so that its uses are seen to go together, as in
    /// `(x & mask) | (x & !mask)`.
    pub fn choices(&mut self, value: &mut Datum, elem: Elem) {
        let is_new = |lane: &Lane| lacks_number(lane) && (lane.possible == Possible::Either || elem == Elem::I1);
        if value.lanes().iter().any(is_new) {
            value
                .lanes_mut()
                .iter_mut()
                .filter(|lane| is_new(lane))
                .for_each(|lane| lane.set_number(self.fresh(), elem));
        }
    }

    /// Gives a new number to each unspecified element that has none.
    pub fn rest(&mut self, value: &mut Datum, elem: Elem) {
        if self.steps <= MOST_STEPS && value.lanes().iter().any(lacks_number) {
            for lane in value.lanes_mut().iter_mut().filter(|lane| lacks_number(lane)) {
                if !self.take_step() {
                    return;
                }
                lane.set_number(self.fresh(), elem);
            }
        }
    }
}

impl Lane {
    fn set_number(&mut self, number: u32, elem: Elem) {
        self.number = number;
        if elem == Elem::I1 {
            (self.possible, self.other) = (Possible::Either, self.bits ^ 1);
        }
    }
}
