//! Polynomials with integer coefficients.

use std::collections::BTreeMap;

use smallvec::SmallVec;

/// Products of sums grow quickly, and an index with more terms than this is left as it is.
const MOST_TERMS: usize = 48;
const MOST_DEGREE: usize = 6;

/// An index into the atoms of a [`Reader`](super::read::Reader).
pub type AtomId = usize;

/// A product of atoms, in order.
pub type Monomial = SmallVec<[AtomId; 4]>;

/// No coefficient is zero. An operation gives `None` where one would overflow, or the sum would grow too long.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Sum(BTreeMap<Monomial, i64>);

impl Sum {
    pub fn constant(value: i64) -> Self {
        Self((value != 0).then(|| (Monomial::new(), value)).into_iter().collect())
    }

    pub fn atom(atom: AtomId) -> Self {
        Self([(Monomial::from_slice(&[atom]), 1)].into())
    }

    pub fn terms(&self) -> impl Iterator<Item = (&Monomial, i64)> {
        self.0.iter().map(|(monomial, &coefficient)| (monomial, coefficient))
    }

    pub fn atoms(&self) -> impl Iterator<Item = AtomId> {
        self.0.keys().flatten().copied()
    }

    pub fn is_zero(&self) -> bool {
        self.0.is_empty()
    }

    pub fn is_negative(&self) -> bool {
        self.0.values().all(|&coefficient| coefficient < 0)
    }

    fn with(mut self, terms: impl IntoIterator<Item = Option<(Monomial, i64)>>) -> Option<Self> {
        for term in terms {
            let (monomial, coefficient) = term.filter(|(monomial, _)| monomial.len() <= MOST_DEGREE)?;
            let known = self.0.entry(monomial).or_default();
            *known = known.checked_add(coefficient)?;
        }
        self.0.retain(|_, coefficient| *coefficient != 0);
        (self.0.len() <= MOST_TERMS).then_some(self)
    }

    pub fn plus(self, other: &Self) -> Option<Self> {
        self.with(other.0.clone().into_iter().map(Some))
    }

    pub fn scaled(&self, factor: i64) -> Option<Self> {
        self.times(&Self::constant(factor))
    }

    pub fn times(&self, other: &Self) -> Option<Self> {
        let product = |(left, a): (&Monomial, i64), (right, b): (&Monomial, i64)| {
            let mut monomial: Monomial = left.iter().chain(right).copied().collect();
            monomial.sort_unstable();
            Some((monomial, a.checked_mul(b)?))
        };
        Self::default().with(self.terms().flat_map(|left| other.terms().map(move |right| product(left, right))))
    }

    /// `(a, b)`, such that this is `a * atom + b` and `b` has no such atom.
    pub fn divided_by(&self, atom: AtomId) -> (Self, Self) {
        let (multiples, rest): (BTreeMap<_, _>, _) =
            self.0.clone().into_iter().partition(|term| term.0.contains(&atom));
        let lowered = multiples.into_iter().map(|(mut monomial, coefficient)| {
            monomial.remove(monomial.partition_point(|&other| other < atom));
            (monomial, coefficient)
        });
        (Self(lowered.collect()), Self(rest))
    }

    /// The greatest number that divides every coefficient, and the sum without it.
    pub fn without_content(&self) -> (i64, Self) {
        fn gcd(a: u64, b: u64) -> u64 {
            if b == 0 { a } else { gcd(b, a % b) }
        }
        let content = self.0.values().fold(0, |known, coefficient| gcd(known, coefficient.unsigned_abs()));
        let content = i64::try_from(content).unwrap_or(1).max(1);
        (content, Self(self.terms().map(|(monomial, coefficient)| (monomial.clone(), coefficient / content)).collect()))
    }
}
