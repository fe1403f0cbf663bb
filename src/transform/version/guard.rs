//! What the fast arm assumes, and what follows from that for each value.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::bounds::{Bounds, Premise, Tightness};
use super::polynomial::{Atom, LIMIT, Polynomial};
use crate::ir::{Elem, Value};

/// What holds of every element of an integer. Each implies those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Known {
    Nothing,
    /// It is within the range of an `i32`.
    Fits,
    /// So is its negation.
    Symmetric,
    /// It is not negative.
    Natural,
}

impl Known {
    /// With no guard.
    pub fn statically(bounds: &Bounds, value: Value) -> Self {
        let (range, most) = (bounds.facts[value.index()].range, i32::MAX.into());
        match () {
            () if range.within(0, most) => Self::Natural,
            () if range.within(-most, most) => Self::Symmetric,
            () if range.fits(Elem::I32) => Self::Fits,
            () => Self::Nothing,
        }
    }

    /// Under a guard that covers `value`.
    pub fn at_best(bounds: &Bounds, value: Value) -> Self {
        let by_bound = match bounds.get(value) {
            Some(bound) if bound.may_be_negative => Self::Symmetric,
            Some(_) => Self::Natural,
            None => Self::Nothing,
        };
        by_bound.max(Self::statically(bounds, value))
    }
}

/// A conjunction of tests.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Guard {
    /// The values that are checked as atoms.
    pub checked: BTreeSet<Value>,
    /// This is within the limit.
    pub largest: Polynomial,
    /// In each pair, the first is less than the second.
    pub ordered: Vec<(Polynomial, Polynomial)>,
    /// The results of the comparisons that `ordered` makes true.
    pub true_masks: BTreeSet<Value>,
    /// The arguments that equal one.
    pub ones: BTreeSet<Value>,
    covered: FxHashSet<Value>,
}

impl Guard {
    pub fn is_trivial(&self) -> bool {
        self.checked.is_empty() && self.ordered.is_empty() && self.largest == Polynomial::default()
    }

    /// Adds the tests under which `value` fits. It must have a bound.
    pub fn cover(&mut self, bounds: &Bounds, value: Value) {
        let mut premises = vec![Premise::Fits(value)];
        while let Some(premise) = premises.pop() {
            let (Premise::Checked(value) | Premise::Bounded(value) | Premise::Fits(value)) = premise;
            let Some(bound) = bounds.get(value) else { continue };
            match premise {
                Premise::Checked(_) => _ = self.checked.insert(value),
                Premise::Fits(_) => self.largest = self.largest.join(&to_test(bounds, &bound.magnitude)),
                Premise::Bounded(_) => {}
            }
            if self.covered.insert(value) {
                premises.extend(&bound.premises);
            }
        }
    }

    /// Adds the test that a divisor is at least one, if it is the same for the whole program.
    pub fn exclude_zero(&mut self, bounds: &Bounds, divisor: Value) {
        let exact = bounds.get(divisor).filter(|bound| bound.tightness == Tightness::Exact);
        if let Some(bound) = exact.filter(|bound| bound.magnitude.degree() > 0) {
            self.cover(bounds, divisor);
            self.order(Polynomial::default(), bound.magnitude.clone());
        }
    }

    /// Adds the tests under which `mask`, which is `index < end`, holds of every element.
    pub fn fill(&mut self, bounds: &Bounds, mask: Value, index: Value, end: Value) {
        let exact_end = bounds.get(end).filter(|end| end.tightness == Tightness::Exact);
        if let Some((largest, least)) = bounds.get(index).zip(exact_end) {
            self.cover(bounds, index);
            self.cover(bounds, end);
            self.order(largest.magnitude.clone(), least.magnitude.clone());
            self.true_masks.insert(mask);
        }
    }

    pub fn assume_one(&mut self, bounds: &Bounds, argument: Value) {
        self.cover(bounds, argument);
        self.ones.insert(argument);
    }

    fn order(&mut self, less: Polynomial, greater: Polynomial) {
        let pair = (less, greater);
        if !self.ordered.contains(&pair) {
            self.ordered.push(pair);
        }
    }

    /// What is known of each value when the tests pass, by [`Value::index`].
    pub fn consequences(&self, bounds: &Bounds) -> Vec<Known> {
        let values = bounds.function.values.len();
        let (mut bounded, mut fits) = (vec![false; values], vec![false; values]);
        let mut known = vec![Known::Nothing; values];
        for &value in &bounds.order {
            let Some(bound) = bounds.get(value) else { continue };
            bounded[value.index()] = bound.premises.iter().all(|premise| match premise {
                Premise::Checked(value) => self.checked.contains(value),
                Premise::Bounded(value) => bounded[value.index()],
                Premise::Fits(value) => fits[value.index()],
            });
            if bounded[value.index()] && to_test(bounds, &bound.magnitude).is_at_most(&self.largest) {
                fits[value.index()] = true;
                known[value.index()] = Known::at_best(bounds, value);
            }
        }
        known
    }
}

/// What must be within the limit for `magnitude` to be, given that its atoms are checked.
fn to_test(bounds: &Bounds, magnitude: &Polynomial) -> Polynomial {
    let loosened = bounds.atoms.loosened(magnitude);
    let is_input = loosened.as_atom().is_some_and(|atom| matches!(bounds.atoms.get(atom), Atom::Input(_)));
    if is_input || loosened.as_constant().is_some_and(|constant| constant <= LIMIT) {
        return Polynomial::default();
    }
    if loosened.is_plausible() { loosened } else { magnitude.clone() }
}
