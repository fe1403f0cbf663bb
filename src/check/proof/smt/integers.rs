//! Ops as functions on mathematical integers. A term is the signed reading of its bits, so a true `i1` is -1.

use super::Printer;
use crate::check::proof::terms::{Function, Term};
use crate::ir::{Elem, IntPredicate, OpKind, Overflow};

pub fn literal(value: i128) -> String {
    if value < 0 { format!("(- {})", -value) } else { value.to_string() }
}

/// How many values the type has.
fn count(elem: Elem) -> i128 {
    1 << elem.bits()
}

pub fn fits(number: &str, elem: Elem) -> String {
    format!("(<= {} {number} {})", literal(-count(elem) / 2), count(elem) / 2 - 1)
}

/// Stated by cases, so that where nothing wraps the solver never meets the `mod`.
fn wrapped(number: &str, elem: Elem) -> String {
    let (count, half) = (count(elem), count(elem) / 2);
    format!("(let ((n {number})) (ite {} n (- (mod (+ n {half}) {count}) {half})))", fits("n", elem))
}

fn unsigned(number: &str, elem: Elem) -> String {
    format!("(ite (< {number} 0) (+ {number} {}) {number})", count(elem))
}

fn signed(number: &str, elem: Elem) -> String {
    format!("(let ((n {number})) (ite (< n {}) n (- n {})))", count(elem) / 2, count(elem))
}

fn ring(kind: OpKind, a: &str, b: &str) -> String {
    let symbol = match kind {
        OpKind::Addi => '+',
        OpKind::Subi => '-',
        _ => '*',
    };
    format!("({symbol} {a} {b})")
}

impl Printer<'_> {
    /// `None` for an op that is to be left uninterpreted.
    pub(super) fn integer(&self, term: Term) -> Option<String> {
        use OpKind::*;
        let node = &self.terms[term];
        let (from, to, last) = (self.terms[*node.args.first()?].elem, node.elem, *node.args.last()?);
        let (a, b) = (self.name(node.args[0]), self.name(last));
        let (x, y) = (unsigned(&a, from), unsigned(&b, from));
        let (kind, attrs) = match &node.function {
            Function::Op(kind, attrs) => (*kind, attrs),
            Function::Wraps(kind, Overflow::NSW) => {
                return Some(self.flag(&format!("(not {})", fits(&ring(*kind, &a, &b), from))));
            }
            Function::Wraps(kind, _) => {
                return Some(self.flag(&format!("(not (<= 0 {} {}))", ring(*kind, &x, &y), count(from) - 1)));
            }
            _ => return None,
        };
        if let Some(text) = self.logical(kind, term) {
            return Some(text);
        }
        let constant = self.terms.bits(last).map(|bits| i128::from(from.signed(bits)));
        let is_power = |value: i128| value > 0 && value.count_ones() == 1;
        let floor = |a: &str| format!("(ite (> {b} 0) (div {a} {b}) (div (- {a}) (- {b})))");
        Some(match kind {
            Addi | Subi | Muli => wrapped(&ring(kind, &a, &b), to),
            Divsi => format!("(ite (>= {a} 0) (div {a} {b}) (- (div (- {a}) {b})))"),
            Remsi => format!("(ite (>= {a} 0) (mod {a} {b}) (- (mod (- {a}) {b})))"),
            Floordivsi => floor(&a),
            Ceildivsi => format!("(- {})", floor(&format!("(- {a})"))),
            Divui => signed(&format!("(div {x} {y})"), to),
            Remui => signed(&format!("(mod {x} {y})"), to),
            Ceildivui => signed(&format!("(- (div (- {x}) {y}))"), to),
            Mulhiui => signed(&format!("(div (* {x} {y}) {})", count(to)), to),
            Shli | Shrsi | Shrui => {
                let by = |amount: i128| match kind {
                    Shli => wrapped(&format!("(* {a} {})", 1i128 << amount), to),
                    Shrsi => format!("(div {a} {})", 1i128 << amount),
                    _ => signed(&format!("(div {x} {})", 1i128 << amount), to),
                };
                let amounts = (1..to.bits().into()).filter(|&amount| constant.is_none_or(|only| only == amount));
                amounts.fold(a.clone(), |others, amount| format!("(ite (= {b} {amount}) {} {others})", by(amount)))
            }
            Andi if is_power(constant? + 1) => format!("(mod {a} {})", constant? + 1),
            Andi if is_power(-constant?) => format!("(- {a} (mod {a} {}))", -constant?),
            Xori if constant? == -1 => format!("(- (- 1) {a})"),
            Maxsi => format!("(ite (>= {a} {b}) {a} {b})"),
            Minsi => format!("(ite (<= {a} {b}) {a} {b})"),
            Maxui => format!("(ite (>= {x} {y}) {a} {b})"),
            Minui => format!("(ite (<= {x} {y}) {a} {b})"),
            Absi => wrapped(&format!("(abs {a})"), to),
            Extsi => a,
            Extui => x,
            Trunci => wrapped(&a, to),
            Cmpi => {
                let word = IntPredicate::of(attrs)?.word();
                let (a, b) = if word.starts_with('u') { (x, y) } else { (a, b) };
                let relations = [("eq", "="), ("ne", "distinct"), ("lt", "<"), ("le", "<="), ("gt", ">"), ("ge", ">=")];
                let (_, relation) = relations.into_iter().find(|(ending, _)| word.ends_with(ending))?;
                self.flag(&format!("({relation} {a} {b})"))
            }
            _ => return None,
        })
    }
}
