//! Offsets and masks as kernels spell them, for the rules that look at how an operand is computed.

use super::Purpose;
use super::fill::{Filler, elem_of};
use crate::ir::{Attr, Attrs, Elem, IntPredicate, OpKind, Type, Value};

impl Filler<'_, '_> {
    /// The position along `axis`, in a tensor that has size one along the others.
    fn positions(&mut self, shape: &[i64], axis: usize) -> Value {
        let int = |value: i64| Attr::int(value, Elem::I32);
        let (bounds, mut sizes) =
            (Attrs::default().with("start", int(0)).with("end", int(shape[axis])), vec![shape[axis]]);
        let mut positions = self.builder.op(OpKind::MakeRange, &[], bounds, Type::tensor(&sizes, Elem::I32));
        for added in (0..shape.len()).filter(|&added| added != axis) {
            sizes.insert(added, 1);
            let attrs = Attrs::default().with("axis", int(added as i64));
            positions = self.builder.op(OpKind::ExpandDims, &[positions], attrs, Type::tensor(&sizes, Elem::I32));
        }
        positions
    }

    fn widened(&mut self, value: Value, ty: &Type) -> Value {
        match self.builder.values.ty(value) == ty {
            true => value,
            false => self.builder.op(OpKind::Broadcast, &[value], Attrs::default(), ty.clone()),
        }
    }

    /// Any number, one that is aligned, one that is also far from wrapping, or a small one, splat like `like`.
    fn scalar_like(&mut self, like: Value) -> Value {
        let (ty, scalar) = (self.builder.values.ty(like).clone(), Type::from(Elem::I32));
        let mut value = if self.purpose != Purpose::Run && self.random.one_in(2) {
            self.param(&scalar)
        } else {
            self.bounded(&scalar)
        };
        if self.random.one_in(3) {
            value = self.with_number(OpKind::Andi, value, 0xfffff);
        }
        if self.random.one_in(2) {
            value = self.with_number(OpKind::Muli, value, ty.lanes() as i64);
        }
        self.splat(value, &ty)
    }

    fn with_scalar(&mut self, kind: OpKind, value: Value) -> Value {
        let scalar = self.scalar_like(value);
        self.builder.binary(kind, value, scalar)
    }

    /// The positions along an axis, perhaps of a later block.
    fn coordinate(&mut self, shape: &[i64], axis: usize) -> Value {
        let positions = self.positions(shape, axis);
        if self.random.one_in(2) { self.with_scalar(OpKind::Addi, positions) } else { positions }
    }

    fn scaled(&mut self, value: Value, step: i64) -> Value {
        if step == 1 { value } else { self.with_number(OpKind::Muli, value, step) }
    }

    /// What one axis adds to an offset.
    fn term(&mut self, shape: &[i64], axis: usize) -> Value {
        let (at, row_major) = (self.coordinate(shape, axis), shape[axis + 1..].iter().product());
        match self.random.below(10) {
            0..4 => self.scaled(at, row_major),
            4 => at,
            5 => self.with_scalar(OpKind::Muli, at),
            6 if row_major > 1 => {
                let rows = self.bounded(&self.builder.values.ty(at).clone());
                self.with_number(OpKind::Muli, rows, row_major)
            }
            6 | 7 => {
                let step = self.random.pick(&[0, 2, 3, -1]);
                self.with_number(OpKind::Muli, at, step)
            }
            _ => {
                let period =
                    self.random.pick(&[2, 3, 4, (shape[axis] / 2).max(1), shape[axis] * 3 / 4 + 1, shape[axis] + 1]);
                let (row, column) =
                    (self.with_number(OpKind::Divsi, at, period), self.with_number(OpKind::Remsi, at, period));
                let start = self.with_number(OpKind::Muli, row, 2 * period);
                let place = self.builder.binary(OpKind::Addi, start, column);
                self.scaled(place, row_major)
            }
        }
    }

    /// A tensor of integers that is a sum with a term for each axis.
    pub(super) fn offsets(&mut self, ty: &Type) -> Value {
        let wide = ty.with_elem(Elem::I32);
        let term = |axis| {
            let term = self.term(ty.shape(), axis);
            self.widened(term, &wide)
        };
        let terms: Vec<Value> = (0..ty.rank()).map(term).collect();
        let sum = terms[1..].iter().fold(terms[0], |sum, &term| self.builder.binary(OpKind::Addi, sum, term));
        self.resized(sum, elem_of(ty))
    }

    /// A tensor of `i1` that bounds one axis or more, mostly from above.
    pub(super) fn mask(&mut self, ty: &Type) -> Value {
        use IntPredicate::*;
        let axis = self.random.below(ty.rank());
        let at = self.coordinate(ty.shape(), axis);
        let (predicate, bound) =
            (self.random.pick(&[Slt, Slt, Slt, Slt, Slt, Sge, Sge, Sle, Sgt, Ult, Eq]), self.scalar_like(at));
        let inside = self.builder.compare(predicate, at, bound);
        let inside = self.widened(inside, ty);
        if self.random.one_in(3) {
            let another = self.mask(ty);
            return self.builder.binary(OpKind::Andi, inside, another);
        }
        inside
    }
}
