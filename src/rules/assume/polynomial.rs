//! Upper bounds as polynomials in numbers that are known when a program starts.
//!
//! Neither atoms nor coefficients are ever negative. So one polynomial bounds another if each of its coefficients
//! does, and any number of bounds can be joined into a single one that is cheap to evaluate.

use std::collections::BTreeMap;

use smallvec::SmallVec;

use super::code::Scalar;

/// The largest magnitude of a narrowed value.
pub const LIMIT: f64 = i32::MAX as f64;

/// Keeps products of sums, and the guard that evaluates them, small.
const MOST_TERMS: usize = 32;

/// A bound that is over the limit when every atom is as small as this would fail on every real launch.
const SMALL_ATOM: f64 = 4.0;

/// Up to this coefficient, a lone quotient is bounded by its dividend, which saves the guard a division.
const LOOSENED_UP_TO: f64 = 2.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct AtomId(u32);

#[derive(Clone, Debug, PartialEq)]
pub enum Atom {
    /// An integer that the guard computes, such as an argument or a program id, and checks to be from zero to the limit.
    Input(Scalar),
    /// An integer above the magnitude of a float that is computed from inputs alone.
    Ceiling(Scalar),
    /// Rounded down.
    Quotient { dividend: Polynomial, divisor: Polynomial },
}

/// A product of atoms, in order.
pub type Monomial = SmallVec<[AtomId; 4]>;

/// The coefficients are whole numbers, except in the bound of a float.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Polynomial(BTreeMap<Monomial, f64>);

impl Polynomial {
    pub fn constant(value: f64) -> Self {
        Self::default().merged([(Monomial::new(), value)], f64::max)
    }

    pub fn terms(&self) -> impl Iterator<Item = (&Monomial, f64)> {
        self.0.iter().map(|(monomial, &coefficient)| (monomial, coefficient))
    }

    pub fn degree(&self) -> usize {
        self.0.keys().map(Monomial::len).max().unwrap_or(0)
    }

    pub fn as_constant(&self) -> Option<f64> {
        (self.degree() == 0).then(|| self.0.values().sum())
    }

    pub fn as_atom(&self) -> Option<AtomId> {
        match self.terms().next() {
            Some((monomial, 1.0)) if self.0.len() == 1 && monomial.len() == 1 => Some(monomial[0]),
            _ => None,
        }
    }

    fn merged(mut self, terms: impl IntoIterator<Item = (Monomial, f64)>, merge: fn(f64, f64) -> f64) -> Self {
        for (monomial, coefficient) in terms.into_iter().filter(|&(_, coefficient)| coefficient != 0.0) {
            let known = self.0.entry(monomial).or_default();
            *known = merge(*known, coefficient);
        }
        self
    }

    pub fn plus(&self, other: &Self) -> Self {
        self.clone().merged(other.0.clone(), |a, b| a + b)
    }

    /// A bound on both.
    pub fn join(&self, other: &Self) -> Self {
        self.clone().merged(other.0.clone(), f64::max)
    }

    pub fn times(&self, other: &Self) -> Self {
        let product = |(left, a): (&Monomial, f64), (right, b): (&Monomial, f64)| {
            let mut monomial: Monomial = left.iter().chain(right).copied().collect();
            monomial.sort_unstable();
            (monomial, a * b)
        };
        let terms = self.terms().flat_map(|left| other.terms().map(move |right| product(left, right)));
        Self::default().merged(terms, |a, b| a + b)
    }

    pub fn map_coefficients(&self, map: impl Fn(f64) -> f64) -> Self {
        let terms = self.terms().map(|(monomial, coefficient)| (monomial.clone(), map(coefficient)));
        Self::default().merged(terms, f64::max)
    }

    /// Whether it is worth testing against the limit. Its coefficients are then small enough to be exact.
    pub fn is_plausible(&self) -> bool {
        let term = |(monomial, coefficient): (&Monomial, f64)| coefficient * SMALL_ATOM.powi(monomial.len() as i32);
        self.0.len() <= MOST_TERMS && self.terms().map(term).sum::<f64>() <= LIMIT
    }
}

/// The atoms of one function.
#[derive(Default)]
pub struct Atoms {
    /// Each with what [`Atoms::loosened`] makes of it.
    list: Vec<(Atom, Polynomial)>,
}

impl Atoms {
    /// Functions with more atoms keep the rest of their values wide.
    const MOST: usize = 256;

    pub fn get(&self, id: AtomId) -> &Atom {
        &self.list[id.0 as usize].0
    }

    pub fn intern(&mut self, atom: Atom) -> Option<Polynomial> {
        let index = self.list.iter().position(|(known, _)| *known == atom).unwrap_or(self.list.len());
        let alone = Polynomial([(Monomial::from_slice(&[AtomId(index as u32)]), 1.0)].into());
        if index == Self::MOST {
            return None;
        }
        if index == self.list.len() {
            let loosened = match &atom {
                Atom::Quotient { dividend, .. } => self.loosened(dividend),
                _ => alone.clone(),
            };
            self.list.push((atom, loosened));
        }
        Some(alone)
    }

    /// A bound on `polynomial` without the quotients that matter little.
    pub fn loosened(&self, polynomial: &Polynomial) -> Polynomial {
        polynomial.terms().fold(Polynomial::default(), |sum, (monomial, coefficient)| match monomial[..] {
            [id] if coefficient <= LOOSENED_UP_TO => {
                sum.plus(&self.list[id.0 as usize].1.map_coefficients(|inner| inner * coefficient))
            }
            _ => sum.merged([(monomial.clone(), coefficient)], |a, b| a + b),
        })
    }
}
