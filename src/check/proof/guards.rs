//! What each fact says of a value, as formulas that a proof may assume.

use super::effects::Effects;
use super::lanes::Meaning;
use super::numbers;
use super::terms::{Args, Function, Source, Term};
use crate::egraph::Id;
use crate::ir::{Elem, Float, FloatPredicate, IntPredicate, OpKind, Overflow};
use crate::pattern::Fact;
use crate::rules::{Assumption, Datum};

fn implies_constant(fact: Fact) -> bool {
    matches!(fact, Fact::Constant | Fact::PowerOfTwo | Fact::ExactReciprocal)
}

/// The value that a fact says is a power of two.
fn power_in(assumption: &Assumption) -> Option<Id> {
    assumption.args[0].term().filter(|_| matches!(assumption.fact, Fact::PowerOfTwo | Fact::ExactReciprocal))
}

impl Meaning<'_> {
    /// A term that can be any power of two of its type. Its form tells trials and the solver more than an assumption.
    pub fn power_of_two(&mut self, any: Term) -> Term {
        let (elem, terms) = (self.terms[any].elem, &mut self.terms);
        if let Elem::Float(float) = elem {
            let bits = terms.raw(any);
            let without_fraction = terms.with_int(OpKind::Andi, bits, -1 << (float.precision() - 1));
            return terms.cast(OpKind::ArithBitcast, without_fraction, elem);
        }
        let shift = [terms.int(1, elem), terms.with_int(OpKind::Remui, any, elem.bits().into())];
        terms.op(OpKind::Shli, &shift)
    }

    /// The axes along which a fact says that its subject does not change.
    fn axes_held_uniform(&self, assumption: &Assumption) -> Vec<(Id, usize)> {
        let Some(subject) = assumption.args[0].term() else { return Vec::new() };
        let axes = (0..self.graph.ty(subject).rank()).map(|axis| (subject, axis));
        match (assumption.fact, &assumption.args[1..]) {
            (Fact::Uniform, [Datum::Int(axis)]) => axes.filter(|(_, each)| *each as i64 == *axis).collect(),
            (fact, []) if fact == Fact::Uniform || implies_constant(fact) => axes.collect(),
            _ => Vec::new(),
        }
    }

    /// Gives the leaves that these facts are about a form in which they hold by themselves.
    pub fn anticipate(&mut self, assumptions: &[Assumption]) {
        self.uniform_axes = assumptions.iter().flat_map(|fact| self.axes_held_uniform(fact)).collect();
        self.powers = assumptions.iter().filter_map(power_in).collect();
    }

    /// A fact holds of a term only where that is defined. `asked` has the nodes that are known to be.
    pub fn assume_where_defined(&mut self, assumption: &Assumption, mut asked: Effects) -> Option<Vec<Term>> {
        assumption.args.iter().filter_map(Datum::term).for_each(|term| self.run(term, &mut asked));
        let is_defined = self.terms.and(asked.conditions.iter().map(|&(_, condition)| condition));
        let is_undefined = self.terms.not(is_defined);
        let formulas = self.assume(assumption)?.into_iter().map(|formula| self.terms.or([is_undefined, formula]));
        Some(formulas.chain(asked.fits).collect())
    }

    /// `None` where the question makes no sense, so that the engine would never answer yes.
    fn assume(&mut self, assumption: &Assumption) -> Option<Vec<Term>> {
        let (fact, mut formulas) = (assumption.fact, Vec::new());
        if let [Datum::Kind(kind), Datum::Term(a), Datum::Term(b)] = assumption.args[..] {
            self.elem(a).is_int().then_some(())?;
            for (a, b) in self.lanes(a).into_iter().zip(self.lanes(b)) {
                let wraps = self.terms.wraps(kind, Overflow::NSW, a.value, b.value);
                let keeps = self.terms.not(wraps);
                formulas.push(self.terms.or([a.unspecified, b.unspecified, keeps]));
            }
            return Some(formulas);
        }
        let subject = assumption.args[0].term().filter(|&subject| self.graph.ty(subject).elem().is_some())?;
        let numbers: Vec<Term> =
            assumption.args[1..].iter().map(|arg| self.argument(arg, &mut formulas)).collect::<Option<_>>()?;
        let rank = self.graph.ty(subject).rank();
        let axis = || usize::try_from(assumption.args[1].int()?).ok().filter(|&axis| axis < rank);
        match fact {
            Fact::NeverPoison => {
                return Some(self.lanes(subject).iter().map(|lane| self.terms.not(lane.poison)).collect());
            }
            Fact::Definite => {
                let doubts = self.lanes(subject).into_iter().flat_map(|lane| [lane.poison, lane.unspecified]);
                return Some(doubts.map(|doubt| self.terms.not(doubt)).collect());
            }
            Fact::StepsBy => formulas.extend(self.steps_by(subject, &[axis()?], numbers[1])),
            Fact::Uniform if !numbers.is_empty() => _ = axis()?,
            _ if implies_constant(fact) => formulas.push(self.is_constant(subject)),
            _ => {}
        }
        let axes: Vec<usize> = self.axes_held_uniform(assumption).into_iter().map(|(_, axis)| axis).collect();
        formulas.extend(self.is_uniform(subject, &axes));
        for lane in self.lanes(subject) {
            let holds = self.of_element(fact, self.elem(subject), lane.value, &numbers)?;
            // Facts speak only of specified elements, but a guard on numbers holds only if they all fit.
            formulas.push(match numbers::marker(self.graph.operator(subject)) {
                Some(_) => {
                    let fits = self.terms.not(lane.unspecified);
                    self.terms.and([fits, holds])
                }
                None => self.terms.or([lane.unspecified, holds]),
            });
        }
        Some(formulas)
    }

    pub fn is_constant(&mut self, node: Id) -> Term {
        self.terms.apply(Function::Input(Source::IsConstant(node)), &[], Elem::I1)
    }

    fn argument(&mut self, argument: &Datum, formulas: &mut Vec<Term>) -> Option<Term> {
        match *argument {
            Datum::Int(value) => Some(self.position(value)),
            Datum::Term(node) if numbers::marker(self.graph.operator(node)).is_some() => {
                let number = self.lane(node, &[]);
                formulas.push(self.terms.not(number.unspecified));
                Some(number.value)
            }
            _ => None,
        }
    }

    pub fn is_uniform(&mut self, subject: Id, axes: &[usize]) -> Vec<Term> {
        let none = self.position(0);
        self.steps_by(subject, axes, none)
    }

    /// Each element is tied straight to the first along all of `axes`, so that no proof needs a chain of others.
    fn steps_by(&mut self, subject: Id, axes: &[usize], step: Term) -> Vec<Term> {
        let elem = self.elem(subject);
        let step = self.terms.with_int(OpKind::Muli, step, elem.pointee().map_or(1, Elem::bytes) as i64);
        let indices = self.indices(subject);
        let formula = |mut index: Args| {
            let (lane, origin) = (self.lane(subject, &index), self.position(0));
            let steps = axes.iter().fold(origin, |sum, &axis| {
                self.terms.op(OpKind::Addi, &[sum, std::mem::replace(&mut index[axis], origin)])
            });
            let distance = self.terms.op(OpKind::Muli, &[step, steps]);
            let first = self.lane(subject, &index);
            let (bits, first_bits) = (self.terms.raw(lane.value), self.terms.raw(first.value));
            let distance = self.terms.resize(OpKind::Extsi, distance, self.terms[bits].elem);
            let expected = self.terms.op(OpKind::Addi, &[first_bits, distance]);
            let pairs = [(bits, expected), (lane.unspecified, first.unspecified), (lane.poison, first.poison)];
            let agree = pairs.map(|(a, b)| self.terms.same(a, b));
            self.terms.and(agree)
        };
        indices.into_iter().map(formula).collect()
    }

    fn of_element(&mut self, fact: Fact, elem: Elem, value: Term, numbers: &[Term]) -> Option<Term> {
        let terms = &mut self.terms;
        if let Elem::Float(float) = elem {
            let zero = terms.float(0.0, value);
            let never = match fact {
                Fact::NeverNan => terms.is_nan(value),
                Fact::NeverInfinite => terms.is_infinite(value),
                Fact::NeverNegative => terms.compare_float(FloatPredicate::Olt, value, zero),
                Fact::NeverZero => terms.compare_float(FloatPredicate::Oeq, value, zero),
                Fact::NeverNegativeZero => {
                    let negative_zero = terms.float(-0.0, value);
                    terms.same(value, negative_zero)
                }
                Fact::ExactReciprocal => return Some(self.has_exact_reciprocal(value, float)),
                Fact::Constant | Fact::Uniform | Fact::StepsBy => Term::FALSE,
                _ => return None,
            };
            return Some(terms.not(never));
        }
        let wide = terms.widen(value);
        let conditions = match fact {
            Fact::Constant if !elem.is_ptr() => Vec::new(),
            Fact::Uniform | Fact::StepsBy => Vec::new(),
            _ if elem.is_ptr() => return None,
            Fact::Holds if elem == Elem::I1 => vec![value],
            Fact::InRange => {
                vec![
                    terms.compare(IntPredicate::Sge, wide, numbers[0]),
                    terms.compare(IntPredicate::Sle, wide, numbers[1]),
                ]
            }
            Fact::MultipleOf => {
                let left_over = terms.op(OpKind::Remsi, &[wide, numbers[0]]);
                vec![
                    terms.compare_int(IntPredicate::Sgt, numbers[0], 0),
                    terms.compare_int(IntPredicate::Eq, left_over, 0),
                ]
            }
            Fact::PowerOfTwo => {
                let powers: Vec<Term> =
                    (0..elem.bits() - 1).map(|power| terms.compare_int(IntPredicate::Eq, value, 1 << power)).collect();
                vec![terms.or(powers)]
            }
            Fact::NeverZero => vec![terms.compare_int(IntPredicate::Ne, value, 0)],
            Fact::Invariant | Fact::Independent | Fact::Definite => return None,
            Fact::Constant | Fact::Holds | Fact::NeverWraps | Fact::ExactReciprocal | Fact::NeverPoison => return None,
            Fact::NeverNan | Fact::NeverInfinite | Fact::NeverNegative | Fact::NeverNegativeZero => return None,
        };
        Some(terms.and(conditions))
    }

    fn has_exact_reciprocal(&mut self, value: Term, float: Float) -> Term {
        let (terms, unit) = (&mut self.terms, 1i64 << (float.precision() - 1));
        let (bits, all_but_sign) = (terms.raw(value), (float.sign_bit() - 1) as i64);
        let magnitude = terms.with_int(OpKind::Andi, bits, all_but_sign);
        let fraction = terms.with_int(OpKind::Andi, bits, unit - 1);
        let conditions = [
            terms.compare_int(IntPredicate::Eq, fraction, 0),
            terms.compare_int(IntPredicate::Uge, magnitude, unit),
            terms.compare_int(IntPredicate::Ule, magnitude, all_but_sign - 2 * unit),
        ];
        terms.and(conditions)
    }
}
