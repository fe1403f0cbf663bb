//! The fast-math flags that change values, as a normal form: terms that the flags make equal get the same one.
//!
//! `nnan` and `ninf` are promises instead, and make a lane of the pattern unspecified where they are broken.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::terms::{Args, Term, Terms};
use crate::ir::{Elem, FastMath, FloatPredicate, OpKind};

/// Past this many products, a sum is not multiplied out.
const MOST_PRODUCTS: usize = 256;

/// The factors above and below the line, each sorted.
type Product = [Vec<Term>; 2];
/// The coefficient of each product.
type Sum = BTreeMap<Product, f64>;

pub struct Freedoms {
    flags: FastMath,
    normal: FxHashMap<Term, Term>,
    /// Under `reassoc`, what each normal float stands for.
    sums: FxHashMap<Term, Sum>,
}

impl Freedoms {
    pub fn new(flags: FastMath) -> Self {
        Self { flags, normal: FxHashMap::default(), sums: FxHashMap::default() }
    }

    /// Whether two values count as the same.
    pub fn same(&mut self, terms: &mut Terms, a: Term, b: Term) -> Term {
        let strictly = terms.same(a, b);
        if self.flags.difference(FastMath::NNAN | FastMath::NINF).is_empty() || strictly == Term::TRUE {
            return strictly;
        }
        let [a, b] = [a, b].map(|side| {
            let normal = self.normalize(terms, side);
            self.unsigned_zero(terms, normal)
        });
        let freely = terms.same(a, b);
        terms.or([strictly, freely])
    }

    fn unsigned_zero(&self, terms: &mut Terms, term: Term) -> Term {
        if !self.flags.contains(FastMath::NSZ) || !terms[term].elem.is_float() {
            return term;
        }
        let zero = terms.float(0.0, term);
        let is_zero = terms.compare_float(FloatPredicate::Oeq, term, zero);
        terms.select(is_zero, zero, term)
    }

    fn normalize(&mut self, terms: &mut Terms, root: Term) -> Term {
        for term in terms.parts(root) {
            if !self.normal.contains_key(&term) {
                let node = terms[term].clone();
                let args: Args = node.args.iter().map(|arg| self.normal[arg]).collect();
                let normal = terms.kind(term).and_then(|kind| self.op(terms, kind, &args));
                let normal = normal.unwrap_or_else(|| terms.apply(node.function, &args, node.elem));
                self.normal.insert(term, normal);
            }
        }
        self.normal[&root]
    }

    /// An op of normal operands, unless the flags leave it as it is.
    fn op(&mut self, terms: &mut Terms, kind: OpKind, args: &[Term]) -> Option<Term> {
        use OpKind::*;
        let has = |flag| self.flags.contains(flag);
        Some(match (kind, args) {
            (Fma, &[a, b, c]) if has(FastMath::CONTRACT) => {
                let product = self.arithmetic(terms, Mulf, &[a, b]);
                self.arithmetic(terms, Addf, &[product, c])
            }
            (Subf, &[a, b]) => {
                let negated = self.arithmetic(terms, Negf, &[b]);
                self.arithmetic(terms, Addf, &[a, negated])
            }
            (Rsqrt, &[a]) if has(FastMath::AFN) => {
                let fraction = [terms.float(1.0, a), terms.op(Sqrt, &[a])];
                self.op(terms, Divf, &fraction)?
            }
            (Divf, &[a, b]) if has(FastMath::ARCP) && !has(FastMath::REASSOC) => {
                let fraction = [terms.float(1.0, a), self.unsigned_zero(terms, b)];
                let reciprocal = terms.op(Divf, &fraction);
                self.arithmetic(terms, Mulf, &[a, reciprocal])
            }
            (Addf | Mulf | Divf | Negf, _) => self.arithmetic(terms, kind, args),
            // These can turn the sign of a zero into more than that.
            (Rsqrt | Powf | Copysign, _) => {
                let args: Args = args.iter().map(|&arg| self.unsigned_zero(terms, arg)).collect();
                terms.op(kind, &args)
            }
            _ => return None,
        })
    }

    fn arithmetic(&mut self, terms: &mut Terms, kind: OpKind, args: &[Term]) -> Term {
        if self.flags.contains(FastMath::REASSOC)
            && let Some(sum) = self.expand(terms, kind, args)
        {
            let term = self.write(terms, &sum, args[0]);
            self.sums.insert(term, sum);
            return term;
        }
        let negated = |term: Term| (terms.kind(term) == Some(OpKind::Negf)).then(|| terms[term].args[0]);
        match (kind, args) {
            (OpKind::Negf, &[a]) => negated(a).unwrap_or_else(|| terms.op(kind, args)),
            (OpKind::Mulf, &[a, b]) if negated(a).or(negated(b)).is_some() => {
                let factors = negated(a).map_or([a, negated(b).unwrap_or(b)], |a| [a, b]);
                let product = self.arithmetic(terms, kind, &factors);
                self.arithmetic(terms, OpKind::Negf, &[product])
            }
            (OpKind::Mulf, &[one, other] | &[other, one]) if number(terms, one) == Some(1.0) => other,
            (OpKind::Divf, &[a, b]) => {
                let b = self.unsigned_zero(terms, b);
                terms.op(kind, &[a, b])
            }
            _ => terms.op(kind, args),
        }
    }

    fn sum_of(&self, terms: &Terms, term: Term) -> Sum {
        let alone = number(terms, term).map_or(([vec![term], vec![]], 1.0), |value| (Product::default(), value));
        self.sums.get(&term).cloned().unwrap_or_else(|| Sum::from([alone]))
    }

    fn expand(&self, terms: &Terms, kind: OpKind, args: &[Term]) -> Option<Sum> {
        let (a, b) = (self.sum_of(terms, args[0]), self.sum_of(terms, args[args.len() - 1]));
        let factor = match (kind, b.first_key_value()) {
            (OpKind::Addf, _) => return Some(self.collect(a.into_iter().chain(b))),
            (OpKind::Negf, _) => Sum::from([(Product::default(), -1.0)]),
            (OpKind::Mulf, _) => b,
            (_, Some(([above, below], coefficient))) if b.len() == 1 && self.flags.contains(FastMath::ARCP) => {
                Sum::from([([below.clone(), above.clone()], coefficient.recip())])
            }
            // Without `arcp`, a reciprocal is not what a division multiplies by.
            _ if number(terms, args[0]) == Some(1.0) && !self.flags.contains(FastMath::ARCP) => return None,
            _ => Sum::from([([vec![], vec![args[1]]], 1.0)]),
        };
        let times = |(left, a): (&Product, &f64), (right, b): (&Product, &f64)| {
            ([0, 1].map(|side| [&left[side][..], &right[side]].concat()), a * b)
        };
        let products = a.iter().flat_map(|left| factor.iter().map(move |right| times(left, right)));
        let is_modest = |sum: &Sum| sum.keys().all(|product| product[0].len() + product[1].len() <= MOST_PRODUCTS);
        (a.len() * factor.len() <= MOST_PRODUCTS).then(|| self.collect(products)).filter(is_modest)
    }

    /// `x / x` and `x - x` are NaN for some `x`, and `x + 0` changes a sign, so only more flags make them vanish.
    fn collect(&self, products: impl Iterator<Item = (Product, f64)>) -> Sum {
        let (nnan, nsz) = (self.flags.contains(FastMath::NNAN), self.flags.contains(FastMath::NSZ));
        let mut sum = Sum::new();
        for ([mut above, mut below], coefficient) in products {
            if nnan {
                above.retain(|factor| {
                    below.iter().position(|other| other == factor).map(|at| below.remove(at)).is_none()
                });
            }
            above.sort_unstable();
            below.sort_unstable();
            *sum.entry([above, below]).or_insert(-0.0) += coefficient;
        }
        sum.retain(|product, coefficient| *coefficient != 0.0 || !nsz || !nnan && *product != Product::default());
        sum
    }

    fn write(&self, terms: &mut Terms, sum: &Sum, like: Term) -> Term {
        let mut total = None;
        for ([above, below], &coefficient) in sum {
            let coefficient = terms.float(coefficient, like);
            let factors = above.iter().copied().chain((number(terms, coefficient) != Some(1.0)).then_some(coefficient));
            let mut product = factors.reduce(|a, b| terms.op(OpKind::Mulf, &[a, b])).unwrap_or(coefficient);
            for &divisor in below {
                let divisor = self.unsigned_zero(terms, divisor);
                product = terms.op(OpKind::Divf, &[product, divisor]);
            }
            total = Some(total.map_or(product, |total| terms.op(OpKind::Addf, &[total, product])));
        }
        total.unwrap_or_else(|| terms.float(0.0, like))
    }
}

/// The value of a finite constant.
fn number(terms: &Terms, term: Term) -> Option<f64> {
    let Elem::Float(float) = terms[term].elem else { return None };
    Some(float.to_f64(terms.bits(term)?)).filter(|value| value.is_finite())
}
