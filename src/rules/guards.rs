//! The guards that ask the facts.

use super::Datum;
use super::eval::{Evaluated, Evaluator, OrMisfit};
use super::infer::Hint;
use crate::egraph::{Graph, Operator};
use crate::facts::{self, FloatFacts, Step};
use crate::ir::{Attrs, Elem, Float};
use crate::pattern::{Expr, Fact};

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
            _ => args.iter().map(|arg| self.eval(arg, &Hint::NONE)).collect::<Evaluated<_>>()?,
        };
        Ok(Assumption { fact, args })
    }
}

impl Assumption {
    /// `None` if the question makes no sense for these arguments.
    pub fn follows_from_facts(&self, graph: &Graph) -> Option<bool> {
        if let [Datum::Kind(kind), Datum::Term(a), Datum::Term(b)] = self.args[..] {
            let operator = Operator::op(kind, Attrs::default(), graph.ty(a).clone());
            return graph.with_view(&operator, &[a, b], facts::never_wraps);
        }
        let subject = self.args[0].term()?;
        let (facts, elem) = (&graph[subject].facts, graph.ty(subject).elem()?);
        let int = |index: usize| self.args.get(index)?.int();
        let step = || facts.steps.get(usize::try_from(int(1)?).ok()?).copied();
        let range = elem.is_int().then_some(facts.range);
        let is_never = |what: FloatFacts| elem.is_float() && facts.float.contains(what);
        Some(match self.fact {
            Fact::Constant => facts.constant.is_some(),
            Fact::Holds => elem == Elem::I1 && facts.constant == Some(1),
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
            Fact::ExactReciprocal => match elem {
                Elem::Float(float) => has_exact_reciprocal(float, facts.constant?),
                _ => false,
            },
            Fact::NeverWraps => false,
        })
    }
}

fn has_exact_reciprocal(float: Float, bits: u64) -> bool {
    let fraction_bits = float.precision() - 1;
    let exponents = (1 << (float.bits() - 1 - fraction_bits)) - 1;
    let (exponent, fraction) = (bits >> fraction_bits & exponents, bits & ((1 << fraction_bits) - 1));
    // The reciprocal of the largest power of two is subnormal, and some chips flush those to zero.
    fraction == 0 && (1..exponents - 1).contains(&exponent)
}
