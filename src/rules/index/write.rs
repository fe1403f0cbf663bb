//! The functions `collected`, `unwrapped` and `cancelling`, which write a polynomial back as terms.

use rustc_hash::FxHashSet;

use super::read::{Atom, Reader};
use super::sum::{AtomId, Sum};
use crate::egraph::{Id, Operator};
use crate::facts::Interval;
use crate::ir::{Attr, Attrs, Elem, OpKind, Shape, Type};
use crate::rules::Datum;
use crate::rules::eval::Evaluator;

const MOST_MASK_DEPTH: usize = 8;
const MOST_WINDOW_STRIDE: i64 = 4;

/// The atoms of an index, and the type of the whole.
struct Writer<'e, 'a> {
    evaluator: &'e mut Evaluator<'a>,
    atoms: Vec<Atom>,
    ty: Type,
}

fn distinct(atoms: impl Iterator<Item = AtomId>) -> Vec<AtomId> {
    let mut seen = FxHashSet::default();
    atoms.filter(|&atom| seen.insert(atom)).collect()
}

impl Evaluator<'_> {
    fn is_plain_index(&self, class: Id) -> Option<Elem> {
        let ty = self.graph.ty(class);
        ty.elem().filter(|elem| matches!(elem, Elem::Int(32 | 64)) && ty.encoding().is_none())
    }

    /// The polynomial of an index, and whether a division has cancelled in it.
    fn polynomial(&self, class: Id) -> Option<(Sum, Vec<Atom>, bool)> {
        let elem = self.is_plain_index(class)?;
        let [mut plain, mut expanded] = [false, true].map(|expands| Reader::new(self.graph, elem, expands));
        let with_remainders = plain.whole(class)?;
        // Remainders keep the ranges and the runs that a backend can see, so they go only if a division goes with them.
        let divisions = plain.divisions(&with_remainders);
        Some(match (divisions > 0).then(|| expanded.whole(class)).flatten() {
            Some(sum) if expanded.divisions(&sum) < divisions => (sum, expanded.atoms, true),
            _ => (with_remainders, plain.atoms, false),
        })
    }

    pub(in crate::rules) fn rejoins(&self, class: Id) -> Option<bool> {
        Some(self.polynomial(class)?.2)
    }

    pub(in crate::rules) fn collected(&mut self, class: Id) -> Option<Datum> {
        let ((sum, atoms, _), ty) = (self.polynomial(class)?, self.graph.ty(class).clone());
        Writer { ty: ty.clone(), evaluator: self, atoms }.term(&sum, &ty)
    }

    /// `[[BOUND PERIOD INDEX]...]`. Where `mask` is true and `BOUND` is at most `PERIOD`, `class` is `INDEX`.
    ///
    /// `x / a % b` is `x / a - x / (a * b) * b`. If the mask says that `x` is below `a * b`, the second quotient is zero.
    pub(in crate::rules) fn unwrapped(&mut self, class: Id, mask: Id) -> Option<Datum> {
        let (graph, ty) = (&*self.graph, self.graph.ty(class).clone());
        let mut reader = Reader::new(graph, self.is_plain_index(class)?, true);
        let sum = reader.whole(class)?;
        let mut found = Vec::new();
        for (index, bound) in reader.bounds(mask, &(0..ty.rank()).collect(), MOST_MASK_DEPTH) {
            let period = |atom: AtomId| {
                let (dividend, divisor) = reader.atoms[atom].quotient.as_ref()?;
                (*dividend == index).then(|| (atom, divisor.clone()))
            };
            let size = |(_, period): &(AtomId, Sum)| period.terms().map(|(atoms, factor)| (atoms.len(), factor)).max();
            let is_usable = |(atom, period): &(AtomId, Sum)| {
                let is_scalar = period.atoms().all(|factor| reader.atoms[factor].axes.is_empty());
                // A period that wraps round is in truth longer than any bound.
                let fits = reader.range(period).is_some_and(|(lo, _)| lo >= 0);
                // A quotient that is subtracted is what a remainder takes off.
                sum.divided_by(*atom).0.is_negative() && is_scalar && fits
            };
            let longest = distinct(sum.atoms()).into_iter().filter_map(period).max_by_key(size).filter(is_usable);
            found.extend(longest.map(|(atom, period)| (bound, period, sum.divided_by(atom).1)));
        }
        let atoms = reader.atoms;
        let mut writer = Writer { evaluator: self, atoms, ty: ty.clone() };
        let triple = |(bound, period, rest): &(Id, Sum, Sum)| {
            let (period, rest) = (writer.term(period, &Elem::I64.into())?, writer.term(rest, &ty)?);
            Some([Datum::Term(*bound), period, rest].into_iter().collect::<Datum>())
        };
        found.iter().map(triple).collect()
    }

    /// `[[ARGUMENT SIZE]...]`, in 64 bits. A kernel that splits a flat index by some sizes and joins it with others often
    /// does so with the same sizes under other names.
    pub(in crate::rules) fn cancelling(&mut self, class: Id) -> Option<Datum> {
        let mut reader = Reader::new(self.graph, self.is_plain_index(class)?, true);
        let sum = reader.whole(class)?;
        let quotients = distinct(sum.atoms()).into_iter().filter_map(|atom| {
            let (dividend, divisor) = reader.atoms[atom].quotient.as_ref()?;
            Some((dividend, divisor, sum.divided_by(atom).0))
        });
        // A small multiple of a flat index is the start of a window, whose sizes are not those of the result.
        let is_strided = |dividend: &Sum| {
            let factor = dividend.atoms().last().map(|atom| sum.divided_by(atom).0);
            (2..=MOST_WINDOW_STRIDE).any(|stride| factor == Some(Sum::constant(stride)))
        };
        let quotients: Vec<_> = quotients.filter(|quotient| !is_strided(quotient.0)).collect();
        let mut differences = Vec::new();
        for (index, (dividend, divisor, factor)) in quotients.iter().enumerate() {
            differences.push(factor.clone());
            let opposite = factor.scaled(-1)?.without_content().1;
            let is_opposite =
                |other: &&(&Sum, &Sum, Sum)| other.0 == *dividend && other.2.without_content().1 == opposite;
            for (_, other, _) in quotients[..index].iter().filter(is_opposite) {
                differences.push((*divisor).clone().plus(&other.scaled(-1)?)?);
            }
        }
        let mut equations = Vec::new();
        for difference in differences {
            if let Some(equation) = self.solved(&reader, &difference)
                && equations.iter().all(|known: &(AtomId, Sum)| known.0 != equation.0)
            {
                equations.push(equation);
            }
        }
        let atoms = reader.atoms;
        let mut writer = Writer { evaluator: self, atoms, ty: Elem::I64.into() };
        let pair = |(argument, size): &(AtomId, Sum)| {
            [&Sum::atom(*argument), size].map(|side| writer.term(side, &Elem::I64.into())).into_iter().collect()
        };
        equations.iter().map(pair).collect()
    }

    /// An argument and the size that it equals if `difference` is zero: `(ks2, ks0 * ks1)` for `4 ks0 ks1 - 4 ks2`.
    ///
    /// A size with a constant factor, such as `2 * ks0`, is more likely a stride that skips elements, and is left out.
    fn solved(&self, reader: &Reader, difference: &Sum) -> Option<(AtomId, Sum)> {
        let graph = &*self.graph;
        let mut difference = difference.without_content().1;
        for atom in distinct(difference.atoms()) {
            while let (lowered, rest) = difference.divided_by(atom)
                && rest.is_zero()
                && !lowered.is_zero()
            {
                difference = lowered;
            }
        }
        let is_size = |atom: AtomId| {
            let Atom { class, axes, .. } = &reader.atoms[atom];
            axes.is_empty() && crate::rules::origins::varies_with(graph, *class, "program") == Some(false)
        };
        difference.atoms().all(is_size).then_some(())?;
        distinct(difference.atoms()).into_iter().rev().find_map(|atom| {
            let Atom { class, divisor: None, .. } = reader.atoms[atom] else { return None };
            let (factor, rest) = difference.divided_by(atom);
            let sign = [1, -1].into_iter().find(|&sign| factor == Sum::constant(sign))?;
            let size = rest.scaled(-sign)?;
            let (lo, hi) = reader.range(&size)?;
            let all = Interval::of_type(Elem::I64);
            let is_plausible = size.atoms().next().is_some() && size.terms().all(|(_, coefficient)| coefficient > 0);
            let is_argument = crate::rules::origins::argument(graph, class) == Some(class);
            // `n / 4 * 2` is half of a size, with a factor that only undoes a division.
            let divisors =
                distinct(size.atoms()).into_iter().map(|atom| graph[reader.atoms[atom].divisor?].facts.int());
            let has_factor = size.without_content().0 > divisors.flatten().fold(1, i64::saturating_mul);
            (is_argument && is_plausible && !has_factor && lo >= all.lo.into() && hi <= all.hi.into())
                .then_some((atom, size))
        })
    }
}

impl Writer<'_, '_> {
    fn is_scalar(&self, atom: AtomId) -> bool {
        self.atoms[atom].axes.is_empty()
    }

    fn term(&mut self, sum: &Sum, ty: &Type) -> Option<Datum> {
        self.ty = ty.clone();
        let written = self.write(sum)?;
        self.evaluator.coerce(&written, ty).ok().map(Datum::Term)
    }

    /// By Horner's scheme. Tensors are taken out first, so that their factors are scalars, and among those the one that
    /// is available last, so that what a loop does not change stays together.
    fn write(&mut self, sum: &Sum) -> Option<Datum> {
        let graph = &*self.evaluator.graph;
        let order = |&atom: &AtomId| {
            let uses = sum.terms().filter(|(monomial, _)| monomial.contains(&atom)).count();
            (!self.is_scalar(atom), graph[self.atoms[atom].class].scope.point, uses, atom)
        };
        let Some(atom) = distinct(sum.atoms()).into_iter().max_by_key(order) else {
            let elem = self.ty.elem()?;
            return Some(Datum::Int(elem.signed(elem.wrap(sum.terms().next().map_or(0, |(_, constant)| constant)))));
        };
        // Sizes that differ only by a constant factor then share their ops.
        if let (content @ 2.., rest) = sum.without_content()
            && sum.atoms().all(|atom| self.is_scalar(atom))
        {
            let rest = self.write(&rest)?;
            return self.binary(OpKind::Muli, &rest, &Datum::Int(content));
        }
        let (factor, rest) = sum.divided_by(atom);
        let is_negative = !rest.is_zero() && factor.is_negative();
        let factor = if is_negative { factor.scaled(-1)? } else { factor };
        let (value, factor, rest) = (self.atom(atom)?, self.write(&factor)?, self.write(&rest)?);
        let product = if factor == Datum::Int(1) { value } else { self.binary(OpKind::Muli, &value, &factor)? };
        match (is_negative, &rest) {
            (true, _) => self.binary(OpKind::Subi, &rest, &product),
            (false, Datum::Int(0)) => Some(product),
            (false, _) => self.binary(OpKind::Addi, &rest, &product),
        }
    }

    fn binary(&mut self, kind: OpKind, a: &Datum, b: &Datum) -> Option<Datum> {
        let is_tensor = |side: &Datum| side.term().is_some_and(|class| self.evaluator.graph.ty(class).is_tensor());
        let ty = if is_tensor(a) || is_tensor(b) { self.ty.clone() } else { self.ty.elem()?.into() };
        let operands = [self.evaluator.coerce(a, &ty).ok()?, self.evaluator.coerce(b, &ty).ok()?];
        self.op(kind, Attrs::default(), ty, &operands).map(Datum::Term)
    }

    fn op(&mut self, kind: OpKind, attrs: Attrs, ty: Type, operands: &[Id]) -> Option<Id> {
        self.evaluator.add(Operator::op(kind, attrs, ty), operands).ok()
    }

    /// A scalar, or a tensor of the whole index's shape.
    fn atom(&mut self, atom: AtomId) -> Option<Datum> {
        let Atom { mut class, divisor, axes, .. } = self.atoms[atom].clone();
        if let Some(divisor) = divisor {
            class =
                self.op(OpKind::Divui, Attrs::default(), self.evaluator.graph.ty(class).clone(), &[class, divisor])?;
        }
        let elem = self.ty.elem()?;
        class = self.evaluator.cast(&Datum::Term(class), &Datum::Elem(elem))?.term()?;
        if axes.is_empty() {
            return Some(Datum::Term(class));
        }
        let mut shape = Shape::from_slice(self.evaluator.graph.ty(class).shape());
        for added in (0..self.ty.rank()).filter(|axis| !axes.contains(axis)) {
            shape.insert(added, 1);
            let attrs = Attrs::default().with("axis", Attr::int(added as i64, Elem::I32));
            class = self.op(OpKind::ExpandDims, attrs, Type::tensor(&shape, elem), &[class])?;
        }
        if shape[..] != *self.ty.shape() {
            class = self.op(OpKind::Broadcast, Attrs::default(), self.ty.clone(), &[class])?;
        }
        Some(Datum::Term(class))
    }
}
