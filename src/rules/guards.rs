//! The guards that ask the facts.

use super::Datum;
use super::eval::{Evaluated, Evaluator, OrMisfit, Refusal};
use super::infer::Hint;
use crate::egraph::{Graph, Id, Operator};
use crate::facts::{self, FloatFacts, Interval, Step};
use crate::ir::{Attrs, Elem, Float, IntPredicate, OpKind};
use crate::pattern::{Expr, Fact, OpExpr};

/// A guard with its arguments evaluated. Those of `never-wraps` are the op's kind and its two operands.
#[derive(Clone, Debug)]
pub struct Assumption {
    pub fact: Fact,
    pub args: Vec<Datum>,
}

impl Evaluator<'_> {
    pub(super) fn question(&mut self, fact: Fact, args: &[Expr]) -> Evaluated<Assumption> {
        let args = match (fact, args) {
            // It speaks of one op, whereas a term stands for all that are equal to it.
            (Fact::NeverWraps, [Expr::Op(op)]) => {
                let operands = self.items(&op.args, &Hint::NONE)?;
                let ty = self.graph.ty(operands.iter().find_map(Datum::term).or_misfit()?).clone();
                let mut args = vec![Datum::Kind(*op.head.kinds().first().or_misfit()?)];
                for operand in &operands {
                    args.push(Datum::Term(self.coerce(operand, &ty)?));
                }
                args
            }
            // The loop is a second argument, which the rule leaves out.
            (Fact::Invariant, [value]) => {
                let matched = self.matched(OpKind::For).map(Datum::Op);
                [self.eval(value, &Hint::NONE)?].into_iter().chain(matched).collect()
            }
            // It speaks of the blocks themselves. A run of one could not stand here, outside its loop.
            (Fact::Independent, [Expr::Op(a), Expr::Op(b)]) => {
                let block = |run: &OpExpr| self.eval(&run.args.first().or_misfit()?.expr, &Hint::NONE);
                [&**a, b].into_iter().map(block).collect::<Evaluated<_>>()?
            }
            _ => args.iter().map(|arg| self.eval(arg, &Hint::NONE)).collect::<Evaluated<_>>()?,
        };
        Ok(Assumption { fact, args })
    }

    /// Values that are true, in every element, only if the guard is.
    pub(super) fn as_conditions(&mut self, guard: &Assumption) -> Evaluated<Vec<Id>> {
        let mut conditions = Vec::new();
        match (guard.fact, &guard.args[..]) {
            (Fact::Holds, &[Datum::Term(condition)]) => conditions.push(condition),
            (Fact::InRange, &[Datum::Term(value), Datum::Int(lo), Datum::Int(hi)]) => {
                self.in_range(value, Interval { lo, hi }, &mut conditions)?;
            }
            (Fact::MultipleOf, [Datum::Term(value), unit @ Datum::Int(1..)]) => {
                let ty = self.graph.ty(*value).clone();
                let operands = [*value, self.coerce(unit, &ty)?];
                let remainder = self.add(Operator::op(OpKind::Remsi, Attrs::default(), ty), &operands)?;
                conditions.push(self.compared(IntPredicate::Eq, remainder, 0)?);
            }
            (Fact::NeverWraps, &[Datum::Kind(kind), Datum::Term(a), Datum::Term(b)]) => {
                let ty = self.graph.ty(a).clone();
                let elem = ty.elem().or_misfit()?;
                if elem.bits() > 32 {
                    // No sum or product of two 32-bit numbers overflows 64 bits.
                    for operand in [a, b] {
                        self.in_range(operand, Interval::of_type(Elem::I32), &mut conditions)?;
                    }
                } else {
                    let mut widened = |operand| self.cast(&Datum::Term(operand), &Datum::Elem(Elem::I64))?.term();
                    let operands = [widened(a).or_misfit()?, widened(b).or_misfit()?];
                    let wide = self.add(Operator::op(kind, Attrs::default(), ty.with_elem(Elem::I64)), &operands)?;
                    self.in_range(wide, Interval::of_type(elem), &mut conditions)?;
                }
            }
            _ => return Err(Refusal::Misfit),
        }
        let can_hold = |&condition: &Id| {
            self.graph.ty(condition).elem() == Some(Elem::I1) && self.graph[condition].facts.constant != Some(0)
        };
        conditions.iter().all(can_hold).then_some(conditions).or_misfit()
    }

    fn in_range(&mut self, value: Id, wanted: Interval, conditions: &mut Vec<Id>) -> Evaluated<()> {
        let known = self.graph[value].facts.range;
        if wanted.lo == 0 && known.lo < 0 && known.hi > wanted.hi && self.graph[value].facts.is_uniform() {
            conditions.push(self.compared(IntPredicate::Ule, value, wanted.hi)?);
            return Ok(());
        }
        if known.lo < wanted.lo {
            conditions.push(self.compared(IntPredicate::Sge, value, wanted.lo)?);
        }
        if known.hi > wanted.hi {
            conditions.push(self.compared(IntPredicate::Sle, value, wanted.hi)?);
        }
        Ok(())
    }

    fn compared(&mut self, predicate: IntPredicate, value: Id, number: i64) -> Evaluated<Id> {
        let ty = self.graph.ty(value).clone();
        ty.elem().filter(|&elem| elem.is_int() && Interval::point(number).fits(elem)).or_misfit()?;
        let operands = [value, self.coerce(&Datum::Int(number), &ty)?];
        self.add(Operator::op(OpKind::Cmpi, predicate.attrs(), ty.with_elem(Elem::I1)), &operands)
    }
}

impl Assumption {
    /// `None` if the question makes no sense for these arguments.
    pub fn follows_from_facts(&self, graph: &Graph) -> Option<bool> {
        if let [Datum::Kind(kind), Datum::Term(a), Datum::Term(b)] = self.args[..] {
            let operator = Operator::op(kind, Attrs::default(), graph.ty(a).clone());
            return graph.with_view(&operator, &[a, b], facts::never_wraps);
        }
        match (self.fact, &self.args[..]) {
            (Fact::Invariant, &[Datum::Term(value), Datum::Op(repeating)]) => {
                return Some(graph.is_available(value, graph.node(repeating).gate));
            }
            (Fact::Independent, &[Datum::Term(a), Datum::Term(b)]) => return are_independent(graph, a, b),
            _ => {}
        }
        let subject = self.args[0].term()?;
        let (facts, elem) = (&graph[subject].facts, graph.ty(subject).elem()?);
        let int = |index: usize| self.args.get(index)?.int();
        let step = || facts.steps.get(usize::try_from(int(1)?).ok()?).copied();
        let range = elem.is_int().then_some(facts.range);
        let is_never = |what: FloatFacts| elem.is_float() && facts.float.contains(what);
        Some(match self.fact {
            Fact::Constant => facts.constant.is_some(),
            Fact::Holds => {
                elem == Elem::I1 && (facts.constant == Some(1) || super::index::follows_from_orders(graph, subject))
            }
            Fact::InRange => range?.within(int(1)?, int(2)?),
            Fact::MultipleOf => match (range.and(int(1)).filter(|&unit| unit > 0)?, facts.int()) {
                (unit, Some(value)) => value % unit == 0,
                (unit, None) => unit.count_ones() == 1 && unit.ilog2() <= facts.trailing_zeros.into(),
            },
            Fact::PowerOfTwo => range.and(facts.int()).is_some_and(|value| value > 0 && value.count_ones() == 1),
            Fact::Uniform if self.args.len() == 1 => facts.is_uniform(),
            Fact::Uniform => step()? == Step::UNIFORM,
            Fact::StepsBy => step()? == Step::Exact(int(2)?),
            Fact::NeverNan => is_never(FloatFacts::NEVER_NAN),
            Fact::NeverInfinite => is_never(FloatFacts::NEVER_INFINITE),
            Fact::NeverNegativeZero => is_never(FloatFacts::NEVER_NEGATIVE_ZERO),
            Fact::NeverNegative => is_never(FloatFacts::NEVER_NEGATIVE),
            Fact::NeverZero => is_never(FloatFacts::NEVER_ZERO) || range.is_some_and(|range| !range.contains(0)),
            Fact::NeverPoison => !facts.may_be_poison,
            Fact::Definite => facts.is_definite(),
            Fact::ExactReciprocal => match elem {
                Elem::Float(float) => has_exact_reciprocal(float, facts.constant?),
                _ => false,
            },
            Fact::NeverWraps | Fact::Invariant | Fact::Independent => false,
        })
    }
}

/// Of two blocks whose statements follow each other.
fn are_independent(graph: &Graph, a: Id, b: Id) -> Option<bool> {
    let statement = |block: Id| graph.block(block).and(graph.view(block));
    let (a, b) = (statement(a)?, statement(b)?);
    let (first, second) = if a.node < b.node { (a, b) } else { (b, a) };
    Some(second.is_independent_of_previous && graph.last_at.get(&graph.node(second.node).gate) == Some(&first.node))
}

fn has_exact_reciprocal(float: Float, bits: u64) -> bool {
    let fraction_bits = float.precision() - 1;
    let exponents = (1 << (float.bits() - 1 - fraction_bits)) - 1;
    let (exponent, fraction) = (bits >> fraction_bits & exponents, bits & ((1 << fraction_bits) - 1));
    // The reciprocal of the largest power of two is subnormal, and some chips flush those to zero.
    fraction == 0 && (1..exponents - 1).contains(&exponent)
}
