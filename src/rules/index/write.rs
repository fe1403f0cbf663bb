//! The functions `collected` and `cancelling`, which write a polynomial back as terms.

use rustc_hash::FxHashSet;

use super::read::{Atom, Reader};
use super::sum::{AtomId, Sum};
use crate::egraph::{Id, Operator};
use crate::facts::Interval;
use crate::ir::{Attr, Attrs, Elem, OpKind, Shape, Type};
use crate::rules::Datum;
use crate::rules::eval::Evaluator;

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

    /// `[SCALAR TENSOR]`, whose sum is `class`.
    pub(in crate::rules) fn collected(&mut self, class: Id) -> Option<Datum> {
        let elem = self.is_plain_index(class)?;
        let [mut plain, mut expanded] = [false, true].map(|expands| Reader::new(self.graph, elem, expands));
        let with_remainders = plain.whole(class)?;
        // Remainders keep the ranges and the runs that a backend can see, so they go only if a division goes with them.
        let without_remainders = expanded.whole(class);
        let has_cancelled = |sum: &Sum| {
            let left = distinct(sum.atoms());
            expanded.atoms.iter().enumerate().any(|(id, atom)| atom.quotient.is_some() && !left.contains(&id))
                && left.len() < distinct(with_remainders.atoms()).len()
        };
        let (sum, atoms) = match without_remainders {
            Some(sum) if has_cancelled(&sum) => (sum, expanded.atoms),
            _ => (with_remainders, plain.atoms),
        };
        let mut writer = Writer { ty: self.graph.ty(class).clone(), evaluator: self, atoms };
        let (uniform, varying) = sum.partition(|monomial, _| monomial.iter().all(|&atom| writer.is_scalar(atom)));
        let ty = writer.ty.clone();
        let parts = [(writer.write(&uniform)?, elem.into()), (writer.write(&varying)?, ty)];
        parts.iter().map(|(part, ty)| self.coerce(part, ty).ok().map(Datum::Term)).collect()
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
        let quotients: Vec<_> = quotients.collect();
        let mut differences = Vec::new();
        for (index, (dividend, divisor, factor)) in quotients.iter().enumerate() {
            differences.push(factor.clone());
            let opposite = factor.scaled(-1)?;
            for (_, other, _) in quotients[..index].iter().filter(|other| other.0 == *dividend && other.2 == opposite) {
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
            let sides = [writer.write(&Sum::atom(*argument))?, writer.write(size)?];
            sides.iter().map(|side| writer.evaluator.coerce(side, &Elem::I64.into()).ok().map(Datum::Term)).collect()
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
            let has_factor =
                size.without_content().0 > 1 && size.atoms().all(|other| reader.atoms[other].divisor.is_none());
            (is_argument && is_plausible && !has_factor && lo >= all.lo.into() && hi <= all.hi.into())
                .then_some((atom, size))
        })
    }
}

impl Writer<'_, '_> {
    fn is_scalar(&self, atom: AtomId) -> bool {
        self.atoms[atom].axes.is_empty()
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
        let (factor, rest) = sum.divided_by(atom);
        let is_negative = !rest.is_zero() && factor.terms().all(|(_, coefficient)| coefficient < 0);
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
