//! Floats that are whole numbers by their making, as mathematical integers. Beside the bits `t1`, such a term has its value
//! `w1`, and `z1` says whether it is minus zero.
//!
//! Of rounding, the solver learns only that it keeps the order and leaves small numbers alone. That settles
//! `float(max(a, b)) = max(float(a), float(b))` at once, which as a circuit is out of reach.

use std::fmt::Write;

use super::{Printer, integers};
use crate::check::proof::terms::{Function, Term};
use crate::ir::{Elem, Float, FloatPredicate, OpKind};

/// A magnitude of up to two to this power is finite in an `f32`.
const MOST_BITS: u32 = 126;

/// The text of a value and of whether it is minus zero. Its magnitude is at most two to the power `bits`.
#[derive(Clone)]
pub struct Whole {
    value: String,
    is_minus_zero: String,
    bits: u32,
}

impl Whole {
    fn is_negative(&self) -> String {
        format!("(or (< {} 0) {})", self.value, self.is_minus_zero)
    }

    /// Its place in the order that has -0 below +0.
    fn rank(&self) -> String {
        format!("(- (* 2 {}) (ite {} 1 0))", self.value, self.is_minus_zero)
    }

    fn either(condition: &str, a: &Self, b: &Self) -> Self {
        Self {
            value: format!("(ite {condition} {} {})", a.value, b.value),
            is_minus_zero: format!("(ite {condition} {} {})", a.is_minus_zero, b.is_minus_zero),
            bits: a.bits.max(b.bits),
        }
    }
}

impl Printer<'_> {
    fn whole(&self, term: Term) -> Option<Whole> {
        let (Elem::Float(float), Some(bits)) = (self.terms[term].elem, self.terms.bits(term)) else {
            return self.wholes.get(&term).cloned();
        };
        let number = float.to_f64(bits);
        (number.fract() == 0.0 && number.abs() < 2f64.powi(MOST_BITS as i32)).then(|| Whole {
            value: integers::literal(number as i128),
            is_minus_zero: (bits == float.sign_bit()).to_string(),
            bits: i128::BITS - (number.abs() as i128).leading_zeros(),
        })
    }

    /// Names the value of `term`, if that is sure to be whole.
    pub(super) fn view_as_whole(&mut self, term: Term) -> Option<()> {
        use OpKind::*;
        let (node, kind) = (&self.terms[term], self.terms.kind(term)?);
        let Elem::Float(float @ (Float::F32 | Float::F64)) = node.elem else { return None };
        let operand = |at: usize| self.whole(node.args[at]);
        let mut whole = match kind {
            Sitofp => {
                let bits = self.terms[node.args[0]].elem.bits() - 1;
                Whole { value: self.name(node.args[0]), is_minus_zero: "false".into(), bits }
            }
            Trunc | Floor | Ceil => operand(0)?,
            Select => Whole::either(&self.holds(node.args[0]), &operand(1)?, &operand(2)?),
            Maximumf | Minimumf => {
                let (a, b) = (operand(0)?, operand(1)?);
                Whole::either(
                    &format!("({} {} {})", if kind == Maximumf { '>' } else { '<' }, a.rank(), b.rank()),
                    &a,
                    &b,
                )
            }
            Addf | Subf | Mulf => exact_result(kind, &operand(0)?, &operand(1)?),
            _ => return None,
        };
        (whole.bits <= MOST_BITS).then_some(())?;
        let number = self.numbers[&term];
        if matches!(kind, Sitofp | Addf | Subf | Mulf) && whole.bits > float.precision() {
            self.bind(&format!("e{number}"), &whole.value);
            whole.value = self.rounded(number, float, self.needs_order && matches!(kind, Sitofp | Mulf));
        }
        let (value, is_minus_zero) = (format!("w{number}"), format!("z{number}"));
        self.bind(&value, &whole.value);
        self.bind(&is_minus_zero, &whole.is_minus_zero);
        self.wholes.insert(term, Whole { value, is_minus_zero, bits: whole.bits });
        Some(())
    }

    /// The float that is nearest to the exact result of the term with this number. Its order among the others takes
    /// a condition for each pair, so it is not stated for sums, of which a reduce has many, nor where nothing asks.
    fn rounded(&mut self, number: usize, float: Float, is_ordered: bool) -> String {
        let (exact, near, limit) = (format!("e{number}"), format!("r{number}"), 1u64 << float.precision());
        _ = writeln!(self.declarations, "(declare-const {near} Int)");
        let beyond = format!("(ite (> {exact} 0) (>= {near} {limit}) (<= {near} (- {limit})))");
        self.conditions.push(format!("(ite (<= (- {limit}) {exact} {limit}) (= {near} {exact}) {beyond})"));
        for (other, _) in self.roundings.iter().filter(|(_, other)| is_ordered && *other == float) {
            let keeps = |order: &str| format!("(=> ({order} {exact} e{other}) ({order} {near} r{other}))");
            self.conditions.extend([keeps("<="), keeps(">=")]);
        }
        self.roundings.extend(is_ordered.then_some((number, float)));
        near
    }

    /// The ops from whole floats to integers. `None` for any other.
    pub(super) fn test_of_wholes(&mut self, term: Term) -> Option<String> {
        use FloatPredicate::*;
        let node = &self.terms[term];
        let (a, b) = (self.whole(*node.args.first()?)?, self.whole(*node.args.last()?)?);
        let relation = match &node.function {
            Function::Same => return Some(self.flag(&format!("(= {} {})", a.rank(), b.rank()))),
            Function::Op(OpKind::Fptosi, _) => {
                let (fits, anything) = (integers::fits(&a.value, node.elem), self.uninterpreted(term));
                return Some(format!("(ite {fits} {} {anything})", a.value));
            }
            Function::Op(OpKind::Cmpf, attrs) => match FloatPredicate::of(attrs)? {
                False | Uno => return Some(self.name(Term::FALSE)),
                True | Ord => return Some(self.name(Term::TRUE)),
                Oeq | Ueq => "=",
                One | Une => "distinct",
                Ogt | Ugt => ">",
                Oge | Uge => ">=",
                Olt | Ult => "<",
                Ole | Ule => "<=",
            },
            _ => return None,
        };
        Some(self.flag(&format!("({relation} {} {})", a.value, b.value)))
    }
}

/// A sum, a difference or a product before it is rounded.
fn exact_result(kind: OpKind, a: &Whole, b: &Whole) -> Whole {
    let (x, y) = (&a.value, &b.value);
    let (symbol, is_minus_zero) = match kind {
        OpKind::Addf => ('+', format!("(and {} {})", a.is_minus_zero, b.is_minus_zero)),
        OpKind::Subf => ('-', format!("(and {} (= {} 0))", a.is_minus_zero, b.rank())),
        _ => ('*', format!("(and (or (= {x} 0) (= {y} 0)) (xor {} {}))", a.is_negative(), b.is_negative())),
    };
    let bits = if kind == OpKind::Mulf { a.bits + b.bits } else { a.bits.max(b.bits) + 1 };
    Whole { value: format!("({symbol} {x} {y})"), is_minus_zero, bits }
}
