//! A bound on the magnitude of each index, and of each float that an index is computed from.
//!
//! The bound of an integer speaks of its *ideal* value: what it would be if nothing wrapped. The two are congruent,
//! so sums and products need no test of their own. Only a value that is divided, compared or widened has to fit.

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::code::{Code, Scalar};
use super::guard::NATURAL;
use super::polynomial::{Atom, Atoms, Polynomial};
use crate::egraph::{Graph, Id};
use crate::facts::Interval;
use crate::ir::{Elem, Float, OpKind};

/// A static range within this is a good enough bound.
const SMALL: i64 = 1 << 16;

/// More than one rounding of an `f32` can add to a magnitude.
const ROUNDING: f64 = 1.0 + 1.0 / (1 << 20) as f64;

/// With plausible coefficients and atoms that fit, a bound of this degree is far below the largest `f32`.
const MOST_FLOAT_DEGREE: usize = 2;

const MOST_DEPTH: usize = 96;
const MOST_MEMBERS: usize = 6;

/// What a bound rests on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Premise {
    /// The guard checks that this scalar, which is the value of the class, is from zero to the limit.
    Natural(Scalar, Id),
    /// The guard checks that this float is of moderate size.
    Moderate(Scalar),
    /// The bound of this value holds.
    Bounded(Id),
    /// The bound of this integer holds and is within the limit, so it equals its ideal value.
    Fits(Id),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tightness {
    Loose,
    /// Some element is expected to reach the bound.
    Reached,
    /// Every element equals the bound.
    Exact,
}

#[derive(Clone, Debug)]
pub struct Bound {
    pub magnitude: Polynomial,
    pub may_be_negative: bool,
    pub tightness: Tightness,
    pub premises: SmallVec<[Premise; 3]>,
}

impl Bound {
    fn loose(magnitude: Polynomial, may_be_negative: bool, premises: impl IntoIterator<Item = Premise>) -> Self {
        Self { magnitude, may_be_negative, tightness: Tightness::Loose, premises: premises.into_iter().collect() }
    }

    fn of_range(Interval { lo, hi }: Interval) -> Self {
        let magnitude = Polynomial::constant(lo.unsigned_abs().max(hi.unsigned_abs()) as f64);
        let tightness = match (lo < 0, lo == hi) {
            (true, _) => Tightness::Loose,
            (false, false) => Tightness::Reached,
            (false, true) => Tightness::Exact,
        };
        Self { magnitude, may_be_negative: lo < 0, tightness, premises: smallvec![] }
    }

    fn given(self, premise: Premise) -> Self {
        Self { premises: smallvec![premise], ..self }
    }
}

#[derive(Default)]
pub struct Bounds {
    pub code: Code,
    pub atoms: Atoms,
    /// `None` for a class that has no bound, or whose bound is being worked out.
    known: FxHashMap<Id, Option<Bound>>,
}

impl Bounds {
    pub fn of(&mut self, graph: &Graph, class: Id) -> Option<Bound> {
        Search { bounds: self, graph, depth: 0 }.get(class)
    }

    /// The bound that [`Bounds::of`] gave, or that one of its premises names.
    pub fn known(&self, class: Id) -> Option<&Bound> {
        self.known.get(&class)?.as_ref()
    }
}

struct Search<'a> {
    bounds: &'a mut Bounds,
    graph: &'a Graph,
    depth: usize,
}

impl Search<'_> {
    fn get(&mut self, class: Id) -> Option<Bound> {
        if let Some(known) = self.bounds.known.get(&class) {
            return known.clone();
        }
        (self.depth < MOST_DEPTH).then_some(())?;
        self.bounds.known.insert(class, None);
        self.depth += 1;
        let bound = match self.graph.ty(class).elem() {
            Some(Elem::Int(_)) => self.integer(class),
            Some(Elem::Float(float @ (Float::F32 | Float::F64))) => self.float(class, float),
            _ => None,
        };
        self.depth -= 1;
        let bound = bound.filter(|bound| bound.magnitude.is_plausible());
        self.bounds.known.insert(class, bound.clone());
        bound
    }

    /// The bound of a value that it shows not to be negative.
    fn natural(&mut self, class: Id) -> Option<Bound> {
        self.get(class).filter(|bound| !bound.may_be_negative)
    }

    fn integer(&mut self, class: Id) -> Option<Bound> {
        let graph = self.graph;
        let range = graph[class].facts.range;
        // A small static range needs no guard, so it is preferred unless the ops may show that nothing is negative.
        if range.within(0, SMALL) || range.lo == range.hi {
            return Some(Bound::of_range(range));
        }
        let is_index = matches!(graph.ty(class).elem(), Some(Elem::I32 | Elem::I64));
        let derived = is_index.then(|| self.derived(class)).flatten();
        derived.or_else(|| range.within(-SMALL, SMALL).then(|| Bound::of_range(range)))
    }

    fn derived(&mut self, class: Id) -> Option<Bound> {
        use OpKind::*;
        let graph = self.graph;
        if let Some(controls @ [lower, upper, step]) = graph.counter_bounds(class) {
            let (lower, upper, _) = (self.get(lower)?, self.get(upper)?, self.natural(step)?);
            return Some(Bound::loose(
                lower.magnitude.join(&upper.magnitude),
                lower.may_be_negative,
                controls.map(Premise::Fits),
            ));
        }
        if graph[class].members.iter().any(|leaf| graph.parameters.contains_key(leaf)) {
            return self.atom(class);
        }
        let (mut signed, mut is_arithmetic) = (None, false);
        for (node, kind, operands) in graph.ops(class).take(MOST_MEMBERS) {
            is_arithmetic |= matches!(kind, Addi | Subi | Muli | Splat | Extsi | Trunci);
            let bound = self.integer_op(node, kind, &operands).filter(|bound| bound.magnitude.is_plausible());
            match bound {
                Some(bound) if !bound.may_be_negative => return Some(bound),
                _ => signed = signed.or(bound),
            }
        }
        // A size such as `(n - 1) / 4` is rarely negative, so it is tested. An offset such as `n - 4` may well be.
        let range = graph[class].facts.range;
        let is_size = !is_arithmetic || range.within(NATURAL.lo, NATURAL.hi);
        is_size.then(|| self.atom(class)).flatten().or_else(|| {
            // Once it fits it is its ideal value, so what the facts say of its sign holds of that too.
            let mut bound = signed?;
            bound.may_be_negative = range.lo < 0;
            bound.premises.extend((range.lo >= 0).then_some(Premise::Fits(class)));
            Some(bound)
        })
    }

    /// The bound of a scalar that the guard computes for itself.
    fn atom(&mut self, class: Id) -> Option<Bound> {
        let scalar = self.bounds.code.value_of(self.graph, class)?;
        let is_known = self.graph[class].facts.range.within(NATURAL.lo, NATURAL.hi);
        let premises = (!is_known).then_some(Premise::Natural(scalar, class)).into_iter().collect();
        let magnitude = self.bounds.atoms.intern(Atom::Input(scalar))?;
        Some(Bound { magnitude, may_be_negative: false, tightness: Tightness::Exact, premises })
    }

    fn integer_op(&mut self, node: Id, kind: OpKind, operands: &[Id]) -> Option<Bound> {
        use OpKind::*;
        match (kind, operands) {
            (ProgramId | NumPrograms, _) => self.atom(node),
            (MakeRange, _) => Some(Bound::of_range(self.graph[node].facts.range)),
            (Extract, &[a, ..]) => {
                self.get(a).map(|whole| Bound::loose(whole.magnitude, whole.may_be_negative, [Premise::Bounded(a)]))
            }
            (_, &[a]) if kind == Trunci || rearranges(kind) => Some(self.get(a)?.given(Premise::Bounded(a))),
            (Extsi, &[a]) => Some(self.get(a)?.given(Premise::Fits(a))),
            (Extui, &[a]) => Some(self.natural(a)?.given(Premise::Fits(a))),
            (Absi, &[a]) => Some(Bound::loose(self.get(a)?.magnitude, false, [Premise::Fits(a)])),
            (Fptosi, &[a]) => {
                let magnitude = self.get(a)?.magnitude.map_coefficients(f64::ceil).join(&Polynomial::constant(1.0));
                Some(Bound::loose(magnitude, true, [Premise::Bounded(a)]))
            }
            (Select, &[_, a, b]) => self.either(a, b),
            (Addi | Subi | Muli, &[a, b]) => self.ring(kind, a, b),
            (Divui | Remui, &[a, b]) if self.natural(a).and(self.natural(b)).is_none() => None,
            (Divsi | Divui, &[a, b]) => self.quotient(a, b),
            (Remsi | Remui, &[a, b]) => {
                let (magnitude, is_natural) = (self.get(b)?.magnitude, self.natural(a).is_some());
                let premises = [Premise::Fits(b)].into_iter().chain(is_natural.then_some(Premise::Fits(a)));
                Some(Bound::loose(magnitude, !is_natural, premises))
            }
            (Shli | Shrsi | Shrui, &[a, b]) => self.shift(kind, a, b),
            (Andi, &[a, b]) => {
                let mask = [b, a].into_iter().find(|&mask| self.natural(mask).is_some())?;
                Some(Bound::loose(self.get(mask)?.magnitude, false, [Premise::Fits(mask)]))
            }
            (Ori | Xori, &[a, b]) => {
                let sum = self.natural(a)?.magnitude.plus(&self.natural(b)?.magnitude);
                Some(Bound::loose(sum, false, [a, b].map(Premise::Fits)))
            }
            (Minsi | Maxsi, &[a, b]) => {
                let (x, y) = (self.get(a)?, self.get(b)?);
                let negatives = usize::from(x.may_be_negative) + usize::from(y.may_be_negative);
                let may_be_negative = negatives > usize::from(kind == Maxsi);
                Some(Bound::loose(x.magnitude.join(&y.magnitude), may_be_negative, [a, b].map(Premise::Fits)))
            }
            _ => None,
        }
    }

    fn either(&mut self, a: Id, b: Id) -> Option<Bound> {
        let (x, y) = (self.get(a)?, self.get(b)?);
        let may_be_negative = x.may_be_negative || y.may_be_negative;
        Some(Bound::loose(x.magnitude.join(&y.magnitude), may_be_negative, [a, b].map(Premise::Bounded)))
    }

    fn ring(&mut self, kind: OpKind, a: Id, b: Id) -> Option<Bound> {
        let (x, y) = (self.get(a)?, self.get(b)?);
        let may_be_negative = x.may_be_negative || y.may_be_negative || kind == OpKind::Subi;
        let multiplies = matches!(kind, OpKind::Muli | OpKind::Mulf);
        Some(Bound {
            magnitude: if multiplies { x.magnitude.times(&y.magnitude) } else { x.magnitude.plus(&y.magnitude) },
            may_be_negative,
            tightness: if may_be_negative { Tightness::Loose } else { x.tightness.min(y.tightness) },
            premises: smallvec![Premise::Bounded(a), Premise::Bounded(b)],
        })
    }

    fn quotient(&mut self, a: Id, b: Id) -> Option<Bound> {
        let (x, y) = (self.get(a)?, self.get(b)?);
        let (magnitude, tightness) = match y.tightness {
            Tightness::Exact => (self.divided(x.magnitude, y.magnitude)?, x.tightness),
            _ => (x.magnitude, Tightness::Loose),
        };
        let premises = smallvec![Premise::Fits(a), Premise::Fits(b)];
        Some(Bound { magnitude, may_be_negative: x.may_be_negative || y.may_be_negative, tightness, premises })
    }

    fn divided(&mut self, dividend: Polynomial, divisor: Polynomial) -> Option<Polynomial> {
        self.bounds.atoms.intern(Atom::Quotient { dividend, divisor })
    }

    fn shift(&mut self, kind: OpKind, a: Id, amount: Id) -> Option<Bound> {
        let bits = self.graph[amount].facts.int().filter(|bits| (0..31).contains(bits))?;
        let (x, unit) = (self.get(a)?, Polynomial::constant((1 << bits).into()));
        match (kind, x.may_be_negative) {
            (OpKind::Shli, _) => Some(Bound { magnitude: x.magnitude.times(&unit), ..x.given(Premise::Bounded(a)) }),
            (_, false) => Some(Bound::loose(self.divided(x.magnitude, unit)?, false, [Premise::Fits(a)])),
            (OpKind::Shrsi, true) => Some(Bound::loose(x.magnitude, true, [Premise::Fits(a)])),
            _ => None,
        }
    }

    /// A float that has a bound is finite. Its sign is not tracked.
    fn float(&mut self, class: Id, float: Float) -> Option<Bound> {
        let graph = self.graph;
        if let Some(constant) = graph[class].facts.constant.map(|bits| float.to_f64(bits)) {
            return constant.is_finite().then(|| Bound::loose(Polynomial::constant(constant.abs()), true, []));
        }
        if let Some(scalar) = self.bounds.code.value_of(graph, class) {
            return Some(Bound::loose(
                self.bounds.atoms.intern(Atom::Ceiling(scalar))?,
                true,
                [Premise::Moderate(scalar)],
            ));
        }
        let bound =
            graph.ops(class).take(MOST_MEMBERS).find_map(|(_, kind, operands)| self.float_op(kind, &operands))?;
        let magnitude = bound.magnitude.map_coefficients(|coefficient| coefficient * ROUNDING);
        (magnitude.degree() <= MOST_FLOAT_DEGREE).then(|| Bound::loose(magnitude, true, bound.premises))
    }

    fn float_op(&mut self, kind: OpKind, operands: &[Id]) -> Option<Bound> {
        use OpKind::*;
        Some(match (kind, operands) {
            (_, &[a]) if rearranges(kind) => self.get(a)?.given(Premise::Bounded(a)),
            (Absf | Negf | Extf | Truncf, &[a]) => self.get(a)?.given(Premise::Bounded(a)),
            (Sitofp, &[a]) => self.get(a)?.given(Premise::Fits(a)),
            (Uitofp, &[a]) => self.natural(a)?.given(Premise::Fits(a)),
            (Floor | Ceil | Trunc | Round | Roundeven, &[a]) => {
                Bound::loose(self.get(a)?.magnitude.plus(&Polynomial::constant(1.0)), true, [Premise::Bounded(a)])
            }
            (Addf | Subf | Mulf, &[a, b]) => self.ring(kind, a, b)?,
            (Maximumf | Minimumf | Maxnumf | Minnumf, &[a, b]) | (Select, &[_, a, b]) => self.either(a, b)?,
            _ => return None,
        })
    }
}

/// Whether each element of the result is an element of the one operand.
fn rearranges(kind: OpKind) -> bool {
    use OpKind::*;
    matches!(kind, Splat | Unsplat | Broadcast | ExpandDims | Reshape | Trans | ConvertLayout)
}
