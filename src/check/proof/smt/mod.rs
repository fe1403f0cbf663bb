//! Formulas as SMT-LIB text. Names follow from a formula's form alone, so equal text means the same question.

mod bits;
mod floats;
mod integers;
mod whole;

use std::fmt::Write;

use rustc_hash::{FxHashMap, FxHashSet};

use super::terms::{Function, Source, Term, Terms};
use crate::ir::{Elem, Float, OpKind};

/// In each encoding, "unsatisfiable" is a proof. A model may be spurious, so it is always run before it is believed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// Bit-vectors, with float ops, products and quotients left uninterpreted. Enough where elements only move.
    Abstract,
    /// Mathematical integers, in which a solver can reason about products and quotients of wide numbers.
    Integers,
    /// Bit-vectors and IEEE floats.
    Exact,
    /// The same, with products of sums multiplied out first, which settles the laws of a ring at once.
    Expanded,
}

pub struct Query {
    /// Declarations and one assertion.
    pub text: String,
    pub tactic: &'static str,
    /// The inputs, whose values are named `v0`, `v1` and so on.
    pub inputs: Vec<Term>,
}

/// Whether a term's circuit is large.
pub fn is_costly(terms: &Terms, term: Term) -> bool {
    use OpKind::*;
    let node = &terms[term];
    let is_float = node.elem.is_float() || node.args.first().is_some_and(|&arg| terms[arg].elem.is_float());
    let last = node.args.last().and_then(|&last| terms.bits(last));
    match node.function {
        Function::Constant(_) | Function::Input(_) | Function::Op(Select | ArithBitcast, _) => false,
        _ if is_float => true,
        _ if node.args.first().is_none_or(|&arg| terms[arg].elem.bits() < 8) => false,
        Function::Op(Muli, _) | Function::Wraps(Muli, _) => last.is_none(),
        Function::Op(Divsi | Divui | Remsi | Remui | Ceildivsi | Ceildivui | Floordivsi | Mulhiui, _) => {
            !last.is_some_and(u64::is_power_of_two)
        }
        _ => false,
    }
}

impl Encoding {
    pub fn is_exact(self) -> bool {
        matches!(self, Self::Exact | Self::Expanded)
    }

    /// Those worth trying on a formula, in order, each with the work that it may take, in thousands of Z3's units.
    pub fn suited_to(terms: &Terms, formula: Term) -> &'static [(Encoding, u32)] {
        let costly: Vec<Term> = terms.parts(formula).into_iter().filter(|&term| is_costly(terms, term)).collect();
        match costly.iter().any(|&term| terms[terms[term].args[0]].elem.is_int() && terms[term].elem.is_int()) {
            true => &[(Self::Abstract, 200), (Self::Expanded, 60), (Self::Integers, 1500), (Self::Exact, 5000)],
            false if costly.is_empty() => &[(Self::Exact, 5000), (Self::Integers, 1500)],
            false if costly.iter().any(|&term| terms.kind(term) == Some(OpKind::Sitofp)) => {
                &[(Self::Abstract, 1000), (Self::Integers, 1500), (Self::Exact, 10_000)]
            }
            false => &[(Self::Abstract, 1000), (Self::Exact, 10_000)],
        }
    }
}

struct Printer<'a> {
    terms: &'a Terms,
    encoding: Encoding,
    numbers: FxHashMap<Term, usize>,
    declarations: String,
    /// Opened `let`s.
    bindings: Vec<String>,
    /// Asserted beside the formula.
    conditions: Vec<String>,
    functions: FxHashMap<(Function, Vec<Elem>, Elem), usize>,
    /// The sources that are read at some index that is no constant.
    searched: FxHashSet<Source>,
    inputs: Vec<Term>,
    wholes: FxHashMap<Term, whole::Whole>,
    /// The numbers of the terms among those that may be rounded, and their types.
    roundings: Vec<(usize, Float)>,
    /// Whether the formula has a float op whose proof may rest on the order of roundings.
    needs_order: bool,
}

pub fn query(terms: &Terms, formula: Term, encoding: Encoding) -> Query {
    let parts = terms.parts(formula);
    let searched = |&term: &Term| match terms[term].function {
        Function::Input(source) if terms[term].args.iter().any(|&at| terms.bits(at).is_none()) => Some(source),
        _ => None,
    };
    let mut printer = Printer {
        terms,
        encoding,
        numbers: FxHashMap::default(),
        declarations: String::new(),
        bindings: Vec::new(),
        conditions: Vec::new(),
        functions: FxHashMap::default(),
        searched: parts.iter().filter_map(searched).collect(),
        inputs: Vec::new(),
        wholes: FxHashMap::default(),
        roundings: Vec::new(),
        needs_order: parts.iter().any(|&term| {
            matches!(terms.kind(term), Some(OpKind::Maximumf | OpKind::Minimumf | OpKind::Cmpf | OpKind::Mulf))
        }),
    };
    printer.define(formula);
    let truth = printer.holds(formula);
    let Printer { declarations, bindings, conditions, functions, inputs, .. } = printer;
    let (opened, closed) = (bindings.join("\n"), ")".repeat(bindings.len()));
    let tactic = match encoding {
        Encoding::Integers => "(then simplify propagate-values solve-eqs smt)",
        Encoding::Expanded => {
            "(then (with simplify :som true :hoist_mul false) propagate-values solve-eqs fpa2bv simplify smt)"
        }
        _ if functions.is_empty() => {
            "(then simplify propagate-values solve-eqs fpa2bv simplify ackermannize_bv simplify (if is-qfbv (then bit-blast sat) smt))"
        }
        _ => "(then simplify propagate-values solve-eqs fpa2bv simplify smt)",
    };
    Query {
        text: format!("{declarations}(assert {opened}\n(and {truth} {}){closed})\n", conditions.join(" ")),
        tactic,
        inputs,
    }
}

impl Printer<'_> {
    fn define(&mut self, formula: Term) {
        // An index that only tells one variable from another is no part of the question.
        let is_variable = |term: Term| matches!(self.terms[term].function, Function::Input(source) if !self.searched.contains(&source));
        let parts = self.terms.parts_until(formula, is_variable);
        for term in parts.into_iter().filter(|&term| self.terms.bits(term).is_none()) {
            self.numbers.insert(term, self.numbers.len());
            let text = match self.terms[term].function {
                Function::Input(source) => Some(self.input(term, source)),
                _ if self.encoding == Encoding::Integers => self.test_of_wholes(term).or_else(|| self.integer(term)),
                _ if self.encoding == Encoding::Abstract && is_costly(self.terms, term) => None,
                _ => match self.float(term) {
                    Some(float) => {
                        self.define_float(term, &float);
                        continue;
                    }
                    None => self.bits(term),
                },
            };
            let text = text.unwrap_or_else(|| self.uninterpreted(term));
            let text = self.with_exact_points(term, &text).unwrap_or(text);
            self.bind(&self.name(term), &text);
            if self.encoding.is_exact() {
                self.view_as_float(term);
            } else if self.encoding == Encoding::Integers {
                self.view_as_whole(term);
            }
        }
    }

    fn bind(&mut self, name: &str, text: &str) {
        self.bindings.push(format!("(let (({name} {text}))"));
    }

    /// As a bit-vector, or as a signed integer.
    fn name(&self, term: Term) -> String {
        let elem = self.terms[term].elem;
        match (self.terms.bits(term), self.encoding) {
            (Some(bits), Encoding::Integers) => integers::literal(elem.signed(bits).into()),
            (Some(bits), _) => bits::literal(bits, elem.bits()),
            (None, _) => format!("t{}", self.numbers[&term]),
        }
    }

    fn sort(&self, elem: Elem) -> String {
        if self.encoding == Encoding::Integers { "Int".into() } else { format!("(_ BitVec {})", elem.bits()) }
    }

    fn holds(&self, formula: Term) -> String {
        format!("(= {} {})", self.name(formula), self.name(Term::TRUE))
    }

    /// A Boolean as an `i1`.
    fn flag(&self, condition: &str) -> String {
        format!("(ite {condition} {} {})", self.name(Term::TRUE), self.name(Term::FALSE))
    }

    fn input(&mut self, term: Term, source: Source) -> String {
        let (name, elem) = (format!("v{}", self.inputs.len()), self.terms[term].elem);
        self.inputs.push(term);
        _ = writeln!(self.declarations, "(declare-const {name} {})", self.sort(elem));
        if self.searched.contains(&source) {
            let applied = self.uninterpreted(term);
            self.conditions.push(format!("(= {name} {applied})"));
            return applied;
        }
        self.conditions.extend((self.encoding == Encoding::Integers).then(|| integers::fits(&name, elem)));
        name
    }

    fn uninterpreted(&mut self, term: Term) -> String {
        let node = &self.terms[term];
        let (elems, count): (Vec<Elem>, _) =
            (node.args.iter().map(|&arg| self.terms[arg].elem).collect(), self.functions.len());
        let sorts: Vec<String> = elems.iter().map(|&elem| self.sort(elem)).collect();
        let number = *self.functions.entry((node.function.clone(), elems, node.elem)).or_insert(count);
        if number == count {
            _ = writeln!(self.declarations, "(declare-fun u{number} ({}) {})", sorts.join(" "), self.sort(node.elem));
        }
        let args: Vec<String> = node.args.iter().map(|&arg| self.name(arg)).collect();
        let applied = format!("(u{number} {})", args.join(" "));
        self.conditions.extend((self.encoding == Encoding::Integers).then(|| integers::fits(&applied, node.elem)));
        match (&node.function, &args[..]) {
            (Function::Same, [a, b]) => format!("(ite (= {a} {b}) {} {applied})", self.name(Term::TRUE)),
            (Function::Op(kind, _), [a, b]) if kind.is_commutative() => {
                self.conditions.push(format!("(= {applied} (u{number} {b} {a}))"));
                applied
            }
            _ => applied,
        }
    }

    /// The ops that are spelled alike for bit-vectors and for integers.
    fn logical(&self, kind: OpKind, term: Term) -> Option<String> {
        let node = &self.terms[term];
        let connective = match kind {
            OpKind::Select => {
                let [condition, a, b] = node.args[..] else { return None };
                return Some(format!("(ite {} {} {})", self.holds(condition), self.name(a), self.name(b)));
            }
            OpKind::ArithBitcast => return Some(self.name(node.args[0])),
            _ if node.elem != Elem::I1 => return None,
            OpKind::Andi => "and",
            OpKind::Ori => "or",
            OpKind::Xori => "xor",
            _ => return None,
        };
        Some(self.flag(&format!("({connective} {} {})", self.holds(node.args[0]), self.holds(node.args[1]))))
    }
}
