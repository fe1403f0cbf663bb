//! Ops as functions on bit-vectors.

use super::Printer;
use crate::check::proof::terms::{Function, Term};
use crate::ir::{IntPredicate, OpKind, Overflow};

pub fn literal(bits: u64, width: u32) -> String {
    format!("(_ bv{bits} {width})")
}

fn extended(text: &str, by: u32, is_signed: bool) -> String {
    format!("((_ {}_extend {by}) {text})", if is_signed { "sign" } else { "zero" })
}

fn function(kind: OpKind) -> Option<&'static str> {
    use OpKind::*;
    Some(match kind {
        Addi => "bvadd",
        Subi => "bvsub",
        Muli => "bvmul",
        Divsi => "bvsdiv",
        Divui => "bvudiv",
        Remsi => "bvsrem",
        Remui => "bvurem",
        Andi => "bvand",
        Ori => "bvor",
        Xori => "bvxor",
        Shli => "bvshl",
        Shrsi => "bvashr",
        Shrui => "bvlshr",
        _ => return None,
    })
}

impl Printer<'_> {
    /// `None` for an op that is to be left uninterpreted.
    pub(super) fn bits(&self, term: Term) -> Option<String> {
        use OpKind::*;
        let node = &self.terms[term];
        let (a, b) = (self.name(*node.args.first()?), self.name(*node.args.last()?));
        let (from, to) = (self.terms[node.args[0]].elem.bits(), node.elem.bits());
        let (kind, attrs) = match &node.function {
            Function::Op(kind, attrs) => (*kind, attrs),
            Function::Wraps(kind, promise) => {
                let (function, extra) = (function(*kind)?, if *kind == Muli { from } else { 1 });
                let wide = |text: &str| extended(text, extra, *promise == Overflow::NSW);
                let wrapped = wide(&format!("({function} {a} {b})"));
                return Some(self.flag(&format!("(distinct {wrapped} ({function} {} {}))", wide(&a), wide(&b))));
            }
            _ => return self.test_of_floats(term),
        };
        if let Some(text) = self.logical(kind, term).or_else(|| Some(format!("({} {a} {b})", function(kind)?))) {
            return Some(text);
        }
        let (zero, one, sign) = (literal(0, to), literal(1, to), literal(1 << (to - 1), to));
        let adjusted = |sign: &str, condition: String| {
            let inexact = format!("(distinct (bv{sign}rem {a} {b}) {zero})");
            format!("(ite (and {inexact} {condition}) {one} {zero})")
        };
        let signs_agree = format!("(= (bvslt {a} {zero}) (bvslt {b} {zero}))");
        Some(match kind {
            Ceildivsi => format!("(bvadd (bvsdiv {a} {b}) {})", adjusted("s", signs_agree)),
            Floordivsi => format!("(bvsub (bvsdiv {a} {b}) {})", adjusted("s", format!("(not {signs_agree})"))),
            Ceildivui => format!("(bvadd (bvudiv {a} {b}) {})", adjusted("u", "true".into())),
            Maxsi => format!("(ite (bvsge {a} {b}) {a} {b})"),
            Minsi => format!("(ite (bvsle {a} {b}) {a} {b})"),
            Maxui => format!("(ite (bvuge {a} {b}) {a} {b})"),
            Minui => format!("(ite (bvule {a} {b}) {a} {b})"),
            Absi => format!("(ite (bvslt {a} {zero}) (bvneg {a}) {a})"),
            Mulhiui => {
                format!(
                    "((_ extract {} {to}) (bvmul {} {}))",
                    2 * to - 1,
                    extended(&a, to, false),
                    extended(&b, to, false)
                )
            }
            Extsi | Extui => extended(&a, to - from, kind == Extsi),
            Trunci => format!("((_ extract {} 0) {a})", to - 1),
            Cmpi => self.flag(&match IntPredicate::of(attrs)? {
                IntPredicate::Eq => format!("(= {a} {b})"),
                IntPredicate::Ne => format!("(distinct {a} {b})"),
                order => format!("(bv{} {a} {b})", order.word()),
            }),
            Negf => format!("(bvxor {a} {sign})"),
            Absf => format!("(bvand {a} (bvnot {sign}))"),
            Copysign => format!("(bvor (bvand {a} (bvnot {sign})) (bvand {b} {sign}))"),
            _ => return self.test_of_floats(term),
        })
    }
}
