//! Guard synthesis: scalar tests that imply conditions on scalars and on tensors.
//!
//! A condition on scalars is simply computed. One on a tensor is shown by a bound on all its elements. Every thread runs
//! the guard, so it has to be short: all bounds with one limit are joined into a single polynomial. That is evaluated by
//! multiplying and adding 32-bit numbers into an `i64`, where they cannot overflow, and each partial result is tested to
//! fit before it is a factor again. All those tests together are one bitwise or.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::bounds::{Bounds, Premise, Tightness};
use super::code::{Code, Scalar};
use super::polynomial::{Atom, AtomId, Atoms, LIMIT, Monomial, Polynomial};
use crate::egraph::{Graph, Id};
use crate::facts::Interval;
use crate::ir::{Attrs, Builder, Elem, FloatPredicate, IntPredicate, OpKind, Value};

pub const NATURAL: Interval = Interval { lo: 0, hi: i32::MAX as i64 };

/// Floats that scale an index are tested to be below this.
const LARGEST_SCALE: f64 = (1 << 20) as f64;

const MOST_DEPTH: usize = 8;

/// The finished tests of one fast arm.
#[derive(Clone)]
pub struct Guard {
    code: Code,
    holds: Scalar,
}

impl Guard {
    /// Appends the tests, and gives the `i1` that says whether all pass.
    pub fn write(&self, builder: &mut Builder) -> Value {
        self.code.write(self.holds, builder)
    }
}

#[derive(Clone, Copy)]
enum Test {
    Holds(Scalar),
    Natural(Scalar),
    /// The magnitude of this class is at most so much.
    Within(Id, i64),
    /// Every element of this class is at least so much below a scalar.
    Below(Id, i64, Scalar),
}

/// The tests of a guard that is still growing.
#[derive(Default)]
pub struct Tests {
    bounds: Bounds,
    direct: Vec<Scalar>,
    premises: FxHashSet<Premise>,
    naturals: Vec<Scalar>,
    moderate: Vec<Scalar>,
    /// By limit, a polynomial that must be within it.
    largest: BTreeMap<i64, Polynomial>,
    below: Vec<(Polynomial, i64, Scalar)>,
}

impl Tests {
    pub fn can_show(&mut self, graph: &Graph, conditions: &[Id]) -> bool {
        conditions.iter().all(|&condition| self.tests_for(graph, condition, MOST_DEPTH).is_some())
    }

    /// Adds tests for all of the conditions, or for none. It returns the ranges that they show on the way.
    pub fn show(&mut self, graph: &Graph, conditions: &[Id]) -> Option<Vec<(Id, Interval)>> {
        let tests = conditions.iter().map(|&condition| self.tests_for(graph, condition, MOST_DEPTH));
        let (tests, mut ranges) = (tests.collect::<Option<Vec<_>>>()?, Vec::new());
        for test in tests.into_iter().flatten() {
            match test {
                Test::Holds(scalar) => self.direct.push(scalar),
                Test::Natural(scalar) => self.naturals.push(scalar),
                Test::Within(class, limit) => {
                    self.cover(class, &mut ranges);
                    self.limit(class, limit);
                }
                Test::Below(class, gap, end) => {
                    self.cover(class, &mut ranges);
                    self.below.push((self.bounds.known(class)?.magnitude.clone(), gap, end));
                }
            }
        }
        Some(ranges)
    }

    fn tests_for(&mut self, graph: &Graph, condition: Id, depth: usize) -> Option<Vec<Test>> {
        let (condition, depth) = (graph.resolve(condition), depth.checked_sub(1)?);
        if graph[condition].facts.constant == Some(1) {
            return Some(Vec::new());
        }
        let by_parts = graph.ops(condition).find_map(|(node, kind, operands)| match (kind, &operands[..]) {
            (OpKind::Andi | OpKind::Broadcast | OpKind::ExpandDims, parts) => {
                let parts = parts.iter().map(|&part| self.tests_for(graph, part, depth));
                Some(parts.collect::<Option<Vec<_>>>()?.concat())
            }
            (OpKind::Cmpi, &[a, b]) => match IntPredicate::of(&graph.operator(node).attrs)? {
                IntPredicate::Slt => self.ordered(graph, a, 1, b),
                IntPredicate::Sle => self.ordered(graph, a, 0, b),
                IntPredicate::Sgt => self.ordered(graph, b, 1, a),
                IntPredicate::Sge => self.ordered(graph, b, 0, a),
                IntPredicate::Ule if graph[b].facts.int() == Some(NATURAL.hi) => {
                    let is_bounded = self.bounds.of(graph, a).is_some_and(|bound| !bound.may_be_negative);
                    Some(vec![if is_bounded {
                        Test::Within(a, NATURAL.hi)
                    } else {
                        Test::Natural(self.bounds.code.value_of(graph, a)?)
                    }])
                }
                _ => None,
            },
            _ => None,
        });
        by_parts.or_else(|| Some(vec![Test::Holds(self.bounds.code.value_of(graph, condition)?)]))
    }

    /// Tests by bounds for `less + gap <= greater`. For scalars, only where they are likely to come for nothing.
    fn ordered(&mut self, graph: &Graph, less: Id, gap: i64, greater: Id) -> Option<Vec<Test>> {
        let most = NATURAL.hi;
        let constants = (graph[less].facts.int(), graph[greater].facts.int());
        let subject = if constants.0.is_some() { greater } else { less };
        matches!(graph.ty(subject).elem()?, Elem::I32 | Elem::I64).then_some(())?;
        let (bound, scalar) = (self.bounds.of(graph, subject)?, self.bounds.code.value_of(graph, subject));
        let is_natural = !bound.may_be_negative;
        let limit = match (constants, scalar) {
            ((Some(lo), _), _) if is_natural && lo.checked_add(gap)? <= 0 => most,
            ((Some(lo), _), Some(scalar)) if is_natural && lo + gap == 1 => {
                let code = &mut self.bounds.code;
                let (narrow, zero) = (code.cast(OpKind::Trunci, scalar, Elem::I32), code.int(0, Elem::I32));
                return Some(vec![
                    Test::Within(subject, most),
                    Test::Holds(code.compare(IntPredicate::Ne, narrow, zero)),
                ]);
            }
            ((Some(lo), _), None) => lo.checked_add(gap)?.checked_neg()?.min(most),
            ((None, Some(hi)), Some(_)) if is_natural && hi.checked_sub(gap)? >= most => most,
            ((None, Some(hi)), None) => hi.checked_sub(gap)?.min(most),
            // A loose bound may never be below the end, although the elements are.
            ((None, None), None) if bound.tightness != Tightness::Loose => {
                return Some(vec![Test::Below(subject, gap, self.bounds.code.value_of(graph, greater)?)]);
            }
            _ => return None,
        };
        let least: f64 = bound.magnitude.terms().filter(|term| term.0.is_empty()).map(|term| term.1).sum();
        (least <= limit as f64 && limit > 0).then(|| vec![Test::Within(subject, limit)])
    }

    /// Adds the tests under which the bound of `class` holds and fits.
    fn cover(&mut self, class: Id, ranges: &mut Vec<(Id, Interval)>) {
        let mut waiting = vec![Premise::Fits(class)];
        while let Some(premise) = waiting.pop() {
            match premise {
                _ if !self.premises.insert(premise) => {}
                Premise::Natural(scalar, class) => {
                    self.naturals.push(scalar);
                    ranges.push((class, NATURAL));
                }
                Premise::Moderate(scalar) => self.moderate.push(scalar),
                Premise::Bounded(class) => {
                    waiting.extend(self.bounds.known(class).iter().flat_map(|bound| &bound.premises))
                }
                Premise::Fits(class) => {
                    self.limit(class, NATURAL.hi);
                    waiting.push(Premise::Bounded(class));
                    let is_natural = self.bounds.known(class).is_some_and(|bound| !bound.may_be_negative);
                    ranges.push((class, Interval { lo: if is_natural { 0 } else { -NATURAL.hi }, ..NATURAL }));
                }
            }
        }
    }

    fn limit(&mut self, class: Id, limit: i64) {
        let Some(bound) = self.bounds.known(class) else { return };
        let (atoms, magnitude) = (&self.bounds.atoms, &bound.magnitude);
        // A quotient is left out of a bound only where the limit is far off.
        let loosened = Some(atoms.loosened(magnitude)).filter(|loose| limit == NATURAL.hi && loose.is_plausible());
        let tested = loosened.as_ref().unwrap_or(magnitude);
        let is_input = tested.as_atom().is_some_and(|atom| matches!(atoms.get(atom), Atom::Input(_)));
        if !(is_input && limit == NATURAL.hi || tested.as_constant().is_some_and(|constant| constant <= limit as f64)) {
            let largest = self.largest.entry(limit).or_default();
            *largest = largest.join(tested);
        }
    }

    pub fn guard(&self) -> Option<Guard> {
        let mut writer = Writer {
            atoms: &self.bounds.atoms,
            code: self.bounds.code.clone(),
            naturals: self.naturals.clone(),
            tests: Vec::new(),
        };
        self.moderate.iter().for_each(|&float| _ = writer.ceiling(float));
        for (&limit, polynomial) in &self.largest {
            let largest = writer.polynomial(polynomial);
            if limit < NATURAL.hi {
                let limit = writer.code.int(limit, Elem::I32);
                writer.tests.push(writer.code.compare(IntPredicate::Sle, largest, limit));
            }
        }
        for (polynomial, gap, end) in &self.below {
            let largest = writer.polynomial(polynomial);
            let largest = writer.code.cast(OpKind::Extui, largest, writer.code.elem(*end));
            writer.tests.push(writer.code.compare(
                if *gap == 0 { IntPredicate::Sle } else { IntPredicate::Slt },
                largest,
                *end,
            ));
        }
        writer.test_naturals();
        let Writer { mut code, mut tests, .. } = writer;
        tests.extend(&self.direct);
        let mut seen = FxHashSet::default();
        let holds =
            tests.into_iter().filter(|&test| seen.insert(test)).reduce(|a, b| code.binary(OpKind::Andi, a, b))?;
        Some(Guard { code, holds })
    }
}

struct Writer<'a> {
    atoms: &'a Atoms,
    code: Code,
    /// What must be from zero to the limit.
    naturals: Vec<Scalar>,
    tests: Vec<Scalar>,
}

impl Writer<'_> {
    /// A partial result as an `i32`. An `i64` is tested to fit here, and an `i32` has been.
    fn settled(&mut self, value: Scalar) -> Scalar {
        if self.code.elem(value) == Elem::I64 {
            self.naturals.push(value);
        }
        self.code.cast(OpKind::Trunci, value, Elem::I32)
    }

    fn wide(&mut self, kind: OpKind, a: Scalar, b: Scalar) -> Scalar {
        let [a, b] = [a, b].map(|side| self.code.cast(OpKind::Extui, side, Elem::I64));
        self.code.binary(kind, a, b)
    }

    /// The value of `polynomial` as an `i32`, with the tests that it fits.
    fn polynomial(&mut self, polynomial: &Polynomial) -> Scalar {
        const ROOM: f64 = u64::MAX as f64 / 2.0;
        let (mut sum, mut room) = (None, ROOM);
        for (monomial, coefficient) in polynomial.terms() {
            let most = match monomial.len() {
                0 => coefficient,
                1 => coefficient * LIMIT,
                _ => LIMIT * LIMIT,
            };
            if most + LIMIT >= room {
                (sum, room) = (sum.map(|sum| self.settled(sum)), ROOM);
            }
            room -= most;
            let term = self.term(monomial, coefficient);
            sum = Some(sum.map_or(term, |sum| self.wide(OpKind::Addi, sum, term)));
        }
        match sum {
            Some(sum) => self.settled(sum),
            None => self.code.int(0, Elem::I32),
        }
    }

    fn term(&mut self, monomial: &Monomial, coefficient: f64) -> Scalar {
        let mut factors: Vec<Scalar> = monomial.iter().map(|&atom| self.atom(atom)).collect();
        if coefficient != 1.0 || factors.is_empty() {
            factors.push(self.code.int(coefficient as i64, Elem::I32));
        }
        factors[1..].iter().fold(factors[0], |product, &factor| {
            let product = self.settled(product);
            self.wide(OpKind::Muli, product, factor)
        })
    }

    fn atom(&mut self, id: AtomId) -> Scalar {
        match self.atoms.get(id) {
            &Atom::Input(input) => self.code.cast(OpKind::Trunci, input, Elem::I32),
            &Atom::Ceiling(float) => self.ceiling(float),
            Atom::Quotient { dividend, divisor } => {
                let (dividend, divisor) = (self.polynomial(dividend), self.polynomial(divisor));
                self.code.quotient(dividend, divisor)
            }
        }
    }

    fn ceiling(&mut self, float: Scalar) -> Scalar {
        let (code, none) = (&mut self.code, Attrs::default);
        let elem = code.elem(float);
        let bits = if elem == Elem::F32 { (LARGEST_SCALE as f32).to_bits().into() } else { LARGEST_SCALE.to_bits() };
        let (largest, magnitude) = (code.number(bits, elem), code.op(OpKind::Absf, none(), &[float], elem));
        let is_small = code.op(OpKind::Cmpf, FloatPredicate::Olt.attrs(), &[magnitude, largest], Elem::I1);
        let clamped = code.op(OpKind::Select, none(), &[is_small, magnitude, largest], elem);
        let (floor, one) = (code.cast(OpKind::Fptosi, clamped, Elem::I32), code.int(1, Elem::I32));
        self.tests.push(is_small);
        code.binary(OpKind::Addi, floor, one)
    }

    fn test_naturals(&mut self) {
        self.naturals.sort_unstable();
        self.naturals.dedup();
        for elem in [Elem::I64, Elem::I32] {
            let values: Vec<Scalar> =
                self.naturals.iter().copied().filter(|&value| self.code.elem(value) == elem).collect();
            if let Some(bits) = values.into_iter().reduce(|a, b| self.code.binary(OpKind::Ori, a, b)) {
                let limit = self.code.int(NATURAL.hi, elem);
                self.tests.push(self.code.compare(IntPredicate::Ule, bits, limit));
            }
        }
    }
}
