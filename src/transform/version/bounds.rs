//! A bound on the magnitude of each index, and of each float that an index is computed from.
//!
//! The bound of an integer speaks of its *ideal* value: what it would be if nothing wrapped. The two are congruent,
//! so sums and products need no test of their own. Only a value that is divided, compared or widened has to fit.

use smallvec::{SmallVec, smallvec};

use super::polynomial::{Atom, Atoms, Polynomial};
use crate::facts::{Facts, Interval};
use crate::ir::{Definitions, Elem, Float, Function, Op, OpKind, Value};

/// A static range within this is a good enough bound.
const SMALL: i64 = 1 << 16;

/// More than one rounding of an `f32` can add to a magnitude.
const ROUNDING: f64 = 1.0 + 1.0 / (1 << 20) as f64;

/// With plausible coefficients and atoms that fit, a bound of this degree is far below the largest `f32`.
const MOST_FLOAT_DEGREE: usize = 2;

/// What a bound rests on.
#[derive(Clone, Copy, Debug)]
pub enum Premise {
    /// The guard checks this value as the atom that it is.
    Checked(Value),
    /// The bound of this value holds.
    Bounded(Value),
    /// The bound of this integer holds and is within the limit, so it equals its ideal value.
    Fits(Value),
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

    fn given(&self, premise: Premise) -> Self {
        Self { premises: smallvec![premise], ..self.clone() }
    }
}

pub struct Bounds<'a> {
    pub function: &'a Function,
    pub definitions: Definitions<'a>,
    pub facts: Vec<Facts>,
    pub atoms: Atoms,
    /// The values that have a bound, each after those that its premises name.
    pub order: Vec<Value>,
    bounds: Vec<Option<Bound>>,
    /// Whether a value is a scalar that the guard can compute from inputs, with ops that are always defined.
    is_from_inputs: Vec<bool>,
}

/// Whether each element of the result is an element of the one operand, in a place that the types alone fix.
pub fn rearranges(op: &Op) -> bool {
    use OpKind::*;
    matches!(op.kind, Splat | Unsplat | Broadcast | ExpandDims | Reshape | Trans | ConvertLayout)
        && !op.attrs.flag("allow_reorder")
}

impl<'a> Bounds<'a> {
    pub fn new(function: &'a Function) -> Self {
        let mut this = Self {
            function,
            definitions: function.definitions(),
            facts: crate::facts::analyze(function),
            atoms: Atoms::default(),
            order: Vec::new(),
            bounds: vec![None; function.values.len()],
            is_from_inputs: vec![false; function.values.len()],
        };
        for &param in function.params().iter().filter(|&&param| function.values.ty(param).is_scalar()) {
            this.is_from_inputs[param.index()] = true;
            let bound = this.atom(param);
            this.record(param, bound);
        }
        function.op.walk(&mut |op| this.visit(op));
        this
    }

    pub fn get(&self, value: Value) -> Option<&Bound> {
        self.bounds[value.index()].as_ref()
    }

    /// The argument or program id that every element of `value` equals, where its bound holds.
    pub fn input(&self, value: Value) -> Option<Value> {
        let bound = self.get(value).filter(|bound| bound.tightness == Tightness::Exact)?;
        match *self.atoms.get(bound.magnitude.as_atom()?) {
            Atom::Input(input) => Some(input),
            _ => None,
        }
    }

    pub fn elem(&self, value: Value) -> Option<Elem> {
        let ty = self.function.values.ty(value);
        ty.elem().filter(|_| ty.is_scalar() || ty.is_tensor())
    }

    fn visit(&mut self, op: &Op) {
        if let (OpKind::For, Some(body)) = (op.kind, op.body(0)) {
            let bound = self.or_static(body.args[0], |this| this.counter(op));
            return self.record(body.args[0], bound);
        }
        let &[result] = &op.results[..] else { return };
        let is_total = op.kind.is_elementwise() && !op.kind.is_partial() && op.kind != OpKind::ExternElementwise;
        self.is_from_inputs[result.index()] = self.function.values.ty(result).is_scalar()
            && (is_total || matches!(op.kind, OpKind::Constant | OpKind::ProgramId | OpKind::NumPrograms))
            && op.operands.iter().all(|operand| self.is_from_inputs[operand.index()]);
        let bound = match self.elem(result) {
            Some(Elem::I32 | Elem::I64) => self.or_static(result, |this| this.integer(op, result)),
            Some(Elem::Float(float @ (Float::F32 | Float::F64))) => self.float(op, result, float),
            _ => None,
        };
        self.record(result, bound);
    }

    fn record(&mut self, value: Value, bound: Option<Bound>) {
        if let Some(bound) = bound.filter(|bound| bound.magnitude.is_plausible()) {
            self.bounds[value.index()] = Some(bound);
            self.order.push(value);
        }
    }

    /// A small static range needs no guard, so it is preferred unless `derive` may find that it has no negative part.
    fn or_static(&mut self, value: Value, derive: impl FnOnce(&mut Self) -> Option<Bound>) -> Option<Bound> {
        let range = self.facts[value.index()].range;
        if range.within(0, SMALL) || range.lo == range.hi {
            return Some(Bound::of_range(range));
        }
        let derived = derive(self).filter(|bound| bound.magnitude.is_plausible());
        derived.or_else(|| range.within(-SMALL, SMALL).then(|| Bound::of_range(range)))
    }

    /// The bound of a scalar that the guard reads for itself.
    fn atom(&mut self, value: Value) -> Option<Bound> {
        let (atom, may_be_negative, tightness) = match self.elem(value)? {
            Elem::I32 | Elem::I64 => (Atom::Input(value), false, Tightness::Exact),
            Elem::Float(Float::F32 | Float::F64) => (Atom::Ceiling(value), true, Tightness::Loose),
            _ => return None,
        };
        let premises = smallvec![Premise::Checked(value)];
        Some(Bound { magnitude: self.atoms.intern(atom)?, may_be_negative, tightness, premises })
    }

    fn counter(&self, op: &Op) -> Option<Bound> {
        let controls: &[Value; 3] = op.operands.first_chunk()?;
        let [lower, upper, step] = controls.map(|value| self.get(value));
        let (lower, upper) = (lower?, upper?);
        let counts_up = !step?.may_be_negative && !op.attrs.flag("unsignedCmp");
        let magnitude = lower.magnitude.join(&upper.magnitude);
        counts_up.then(|| Bound::loose(magnitude, lower.may_be_negative, controls.map(Premise::Fits)))
    }

    fn integer(&mut self, op: &Op, result: Value) -> Option<Bound> {
        use OpKind::*;
        match (op.kind, &op.operands[..]) {
            (ProgramId | NumPrograms, _) => self.atom(result),
            (MakeRange, _) => Some(Bound::of_range(self.facts[result.index()].range)),
            (kind, &[a]) if kind == Trunci || rearranges(op) => Some(self.get(a)?.given(Premise::Bounded(a))),
            (Extsi, &[a]) => Some(self.get(a)?.given(Premise::Fits(a))),
            (Extui, &[a]) => Some(self.natural(a)?.given(Premise::Fits(a))),
            (Absi, &[a]) => Some(Bound::loose(self.get(a)?.magnitude.clone(), false, [Premise::Fits(a)])),
            (Fptosi, &[a]) => {
                let magnitude = self.get(a)?.magnitude.map_coefficients(f64::ceil).join(&Polynomial::constant(1.0));
                Some(Bound::loose(magnitude, true, [Premise::Bounded(a)]))
            }
            (Select, &[_, a, b]) => self.either(a, b),
            (Subi, &[a, b]) => match self.divisor_of_rounded(a, b) {
                Some(divisor) => self.remainder(a, divisor),
                None => self.ring(op.kind, a, b),
            },
            (Addi | Muli, &[a, b]) => self.ring(op.kind, a, b),
            (Divui | Remui, &[a, b]) if self.natural(a).and(self.natural(b)).is_none() => None,
            (Divsi | Divui, &[a, b]) => self.quotient(a, b),
            (Remsi | Remui, &[a, b]) => self.remainder(a, b),
            (Shli | Shrsi | Shrui, &[a, b]) => self.shift(op.kind, a, b),
            (Andi, &[a, b]) => {
                let mask = [b, a].into_iter().find(|&mask| self.natural(mask).is_some())?;
                Some(Bound::loose(self.get(mask)?.magnitude.clone(), false, [Premise::Fits(mask)]))
            }
            (Ori | Xori, &[a, b]) => {
                let sum = self.natural(a)?.magnitude.plus(&self.natural(b)?.magnitude);
                Some(Bound::loose(sum, false, [a, b].map(Premise::Fits)))
            }
            (Minsi | Maxsi, &[a, b]) => {
                let (x, y) = (self.get(a)?, self.get(b)?);
                let negatives = usize::from(x.may_be_negative) + usize::from(y.may_be_negative);
                let may_be_negative = negatives > usize::from(op.kind == Maxsi);
                Some(Bound::loose(x.magnitude.join(&y.magnitude), may_be_negative, [a, b].map(Premise::Fits)))
            }
            _ => None,
        }
    }

    /// The bound of a value that it shows not to be negative.
    pub fn natural(&self, value: Value) -> Option<&Bound> {
        self.get(value).filter(|bound| !bound.may_be_negative)
    }

    fn either(&self, a: Value, b: Value) -> Option<Bound> {
        let (x, y) = (self.get(a)?, self.get(b)?);
        let may_be_negative = x.may_be_negative || y.may_be_negative;
        Some(Bound::loose(x.magnitude.join(&y.magnitude), may_be_negative, [a, b].map(Premise::Bounded)))
    }

    fn ring(&self, kind: OpKind, a: Value, b: Value) -> Option<Bound> {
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

    /// The `d` for which `rounded` is `(value / d) * d`.
    fn divisor_of_rounded(&self, value: Value, rounded: Value) -> Option<Value> {
        let &[a, b] = self.definitions.op(rounded).filter(|op| op.kind == OpKind::Muli)?.operands.first_chunk()?;
        let divides = |op: &Op, divisor| op.kind == OpKind::Divsi && op.operands[..] == [value, divisor];
        [(a, b), (b, a)].into_iter().find_map(|(quotient, divisor)| {
            self.definitions.op(quotient).is_some_and(|op| divides(op, divisor)).then_some(divisor)
        })
    }

    fn quotient(&mut self, a: Value, b: Value) -> Option<Bound> {
        let (x, y) = (self.get(a)?.clone(), self.get(b)?.clone());
        let (magnitude, tightness) = match y.tightness {
            Tightness::Exact => (self.divided(x.magnitude, y.magnitude)?, x.tightness),
            _ => (x.magnitude, Tightness::Loose),
        };
        let premises = smallvec![Premise::Fits(a), Premise::Fits(b)];
        Some(Bound { magnitude, may_be_negative: x.may_be_negative || y.may_be_negative, tightness, premises })
    }

    fn divided(&mut self, dividend: Polynomial, divisor: Polynomial) -> Option<Polynomial> {
        self.atoms.intern(Atom::Quotient { dividend, divisor })
    }

    fn remainder(&self, a: Value, b: Value) -> Option<Bound> {
        let magnitude = self.get(b)?.magnitude.clone();
        Some(match self.natural(a) {
            Some(_) => Bound::loose(magnitude, false, [a, b].map(Premise::Fits)),
            None => Bound::loose(magnitude, true, [Premise::Fits(b)]),
        })
    }

    fn shift(&mut self, kind: OpKind, a: Value, amount: Value) -> Option<Bound> {
        let bits = self.facts[amount.index()].int().filter(|bits| (0..31).contains(bits))?;
        let (x, unit) = (self.get(a)?.clone(), Polynomial::constant((1 << bits).into()));
        match (kind, x.may_be_negative) {
            (OpKind::Shli, _) => Some(Bound { magnitude: x.magnitude.times(&unit), ..x.given(Premise::Bounded(a)) }),
            (_, false) => Some(Bound::loose(self.divided(x.magnitude, unit)?, false, [Premise::Fits(a)])),
            (OpKind::Shrsi, true) => Some(x.given(Premise::Fits(a))),
            _ => None,
        }
    }

    /// A float that has a bound is finite. Its sign is not tracked.
    fn float(&mut self, op: &Op, result: Value, float: Float) -> Option<Bound> {
        use OpKind::*;
        if let Some(constant) = self.facts[result.index()].constant.map(|bits| float.to_f64(bits)) {
            return constant.is_finite().then(|| Bound::loose(Polynomial::constant(constant.abs()), true, []));
        }
        if self.is_from_inputs[result.index()] {
            return self.atom(result);
        }
        let bound = match (op.kind, &op.operands[..]) {
            (_, &[a]) if rearranges(op) => self.get(a)?.given(Premise::Bounded(a)),
            (Absf | Negf | Extf | Truncf, &[a]) => self.get(a)?.given(Premise::Bounded(a)),
            (Sitofp, &[a]) => self.get(a)?.given(Premise::Fits(a)),
            (Uitofp, &[a]) => self.natural(a)?.given(Premise::Fits(a)),
            (Floor | Ceil | Trunc | Round | Roundeven, &[a]) => {
                Bound::loose(self.get(a)?.magnitude.plus(&Polynomial::constant(1.0)), true, [Premise::Bounded(a)])
            }
            (Addf | Subf | Mulf, &[a, b]) => self.ring(op.kind, a, b)?,
            (Maximumf | Minimumf | Maxnumf | Minnumf, &[a, b]) | (Select, &[_, a, b]) => self.either(a, b)?,
            _ => return None,
        };
        let magnitude = bound.magnitude.map_coefficients(|coefficient| coefficient * ROUNDING);
        (magnitude.degree() <= MOST_FLOAT_DEGREE).then(|| Bound::loose(magnitude, true, bound.premises))
    }
}
