//! Spells a formula so that the solver sees what a person would. It stays true for just the same values.

use rustc_hash::FxHashMap;

use super::smt::is_costly;
use super::terms::{Args, Function, Term, Terms};
use crate::ir::{IntPredicate, OpKind};

/// Each case is a copy of the formula.
const MOST_CASES: u64 = 256;
const MOST_CHOICES: usize = 2;

pub fn with_hints(terms: &mut Terms, formula: Term) -> Term {
    let formula = by_cases(terms, formula);
    let remainders = terms.parts(formula).into_iter().filter(|&term| terms.kind(term) == Some(OpKind::Remsi));
    let laws: Vec<Term> =
        remainders.collect::<Vec<_>>().into_iter().filter_map(|it| law_of_remainder(terms, it)).collect();
    terms.and([formula].into_iter().chain(laws))
}

/// Of natural numbers, `a % b` is `a - a / b * b`. `None` unless that quotient is at hand.
fn law_of_remainder(terms: &mut Terms, remainder: Term) -> Option<Term> {
    let operands = terms[remainder].args.clone();
    let quotient = terms.all().find(|&term| terms.kind(term) == Some(OpKind::Divui) && terms[term].args == operands)?;
    let (a, b) = (operands[0], operands[1]);
    let product = terms.op(OpKind::Muli, &[quotient, b]);
    let difference = terms.op(OpKind::Subi, &[a, product]);
    let cases = [
        terms.compare_int(IntPredicate::Slt, a, 0),
        terms.compare_int(IntPredicate::Sle, b, 0),
        terms.same(remainder, difference),
    ];
    Some(terms.or(cases))
}

/// Takes one case for each way that a select before a float op can go, each power of two that divides, and each
/// value of a lone 8-bit float. In each case of
/// `(c ? a : 0) * (c ? b : 0) = (c ? a * b : 0)`, the two sides are one term or a constant, and no circuit is needed.
fn by_cases(terms: &mut Terms, formula: Term) -> Term {
    let mut choices = Vec::new();
    for term in terms.parts(formula).into_iter().filter(|&term| is_costly(terms, term)) {
        for &operand in terms[term].args.iter().filter(|_| terms[term].function != Function::Same) {
            let choice = match (terms.kind(operand), &terms[operand].args[..]) {
                (Some(OpKind::Select), &[condition, ..]) if terms[term].elem.is_float() => (condition, 2),
                (Some(OpKind::Shli), &[one, by]) if terms.bits(one) == Some(1) && is_reduced(terms, by) => {
                    (by, terms[by].elem.bits().into())
                }
                (None, _) if is_tiny_input(terms, operand) => (operand, 256),
                _ => continue,
            };
            choices.extend((!choices.contains(&choice)).then_some(choice));
        }
    }
    if choices.len() > 1 {
        choices.retain(|&(open, _)| !is_tiny_input(terms, open));
    }
    if choices.len() > MOST_CHOICES || choices.iter().map(|&(_, count)| count).product::<u64>() > MOST_CASES {
        return formula;
    }
    choices.sort_unstable();
    choices.into_iter().rev().fold(formula, |formula, (open, count)| {
        let case = |value: u64| {
            let value = terms.constant(value, terms[open].elem);
            let (bits, wanted) = (terms.raw(open), terms.raw(value));
            let both = [terms.same(bits, wanted), replaced(terms, formula, open, value)];
            terms.and(both)
        };
        let cases: Vec<Term> = (0..count).map(case).collect();
        terms.or(cases)
    })
}

fn is_tiny_input(terms: &Terms, term: Term) -> bool {
    matches!(terms[term].function, Function::Input(_)) && terms[term].elem.is_float() && terms[term].elem.bits() == 8
}

/// Whether it is a remainder by the width of its type, and so is below that.
fn is_reduced(terms: &Terms, amount: Term) -> bool {
    let node = &terms[amount];
    terms.kind(amount) == Some(OpKind::Remui) && terms.bits(node.args[1]) == Some(node.elem.bits().into())
}

fn replaced(terms: &mut Terms, formula: Term, old: Term, new: Term) -> Term {
    let mut renamed = FxHashMap::from_iter([(old, new)]);
    for term in terms.parts_until(formula, |term| term == old).into_iter().filter(|&term| term != old) {
        let node = terms[term].clone();
        let args: Args = node.args.iter().map(|arg| renamed[arg]).collect();
        renamed.insert(term, if args == node.args { term } else { terms.apply(node.function, &args, node.elem) });
    }
    renamed[&formula]
}
