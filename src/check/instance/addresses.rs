//! Offsets and masks as kernels spell them, for the rules that look at how an operand is computed.

use super::Purpose;
use super::fill::{Filler, elem_of};
use crate::ir::{Attr, Attrs, Elem, IntPredicate, Op, OpKind, Type, Value};

impl Filler<'_, '_> {
    /// The position along `axis`, in a tensor that has size one along the others.
    pub(super) fn positions(&mut self, shape: &[i64], axis: usize) -> Value {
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

    /// A small positive argument of the kernel.
    pub(super) fn size(&mut self, elem: Elem) -> Value {
        let size = self.named_param("stride", &Elem::I32.into());
        self.resized(size, elem)
    }

    /// Any number, one that is aligned, one that is also far from wrapping, or a small one, splat like `like`.
    fn scalar_like(&mut self, like: Value) -> Value {
        let (ty, scalar) = (self.builder.values.ty(like).clone(), Type::from(Elem::I32));
        if self.purpose == Purpose::Run && self.random.one_in(4) {
            let size = self.size(Elem::I32);
            return self.splat(size, &ty);
        }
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
        if self.purpose == Purpose::Run && self.random.one_in(4) {
            let axis_x = Attrs::default().with("axis", Attr::int(0, Elem::I32));
            let program = self.builder.op(OpKind::ProgramId, &[], axis_x, Elem::I32.into());
            // The grid is small, and the facts are told so.
            let program = self.with_number(OpKind::Andi, program, 7);
            let start = self.with_number(OpKind::Muli, program, shape[axis]);
            let starts = self.splat(start, &self.builder.values.ty(positions).clone());
            return self.builder.binary(OpKind::Addi, starts, positions);
        }
        if self.random.one_in(2) { self.with_scalar(OpKind::Addi, positions) } else { positions }
    }

    fn scaled(&mut self, value: Value, step: i64) -> Value {
        if step == 1 { value } else { self.with_number(OpKind::Muli, value, step) }
    }

    /// What one axis adds to an offset.
    fn term(&mut self, shape: &[i64], axis: usize) -> Value {
        let (at, row_major) = (self.coordinate(shape, axis), shape[axis + 1..].iter().product());
        match self.random.below(11) {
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
            10 => {
                let (period, kind) =
                    (self.scalar_like(at), self.random.pick(&[OpKind::Divsi, OpKind::Remsi, OpKind::Maxsi]));
                let place = self.builder.binary(kind, at, period);
                self.scaled(place, row_major)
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

    /// A flat index that is split by sizes and joined again, as Inductor writes it: `x % a + x / b * c`. The later
    /// sizes are often the first, and otherwise may equal it at run time.
    fn split_and_joined(&mut self, ty: &Type) -> Value {
        let axis = self.random.below(ty.rank());
        let flat = self.flat_index(ty, axis);
        let mut positive = || {
            let size = if self.purpose == Purpose::Run {
                let size = self.size(Elem::I32);
                let zero = self.builder.int(0, Elem::I32.into());
                let is_positive = self.builder.compare(IntPredicate::Sgt, size, zero);
                self.builder.push(Op::new(OpKind::Assume, &[is_positive], &[], Attrs::default()));
                size
            } else {
                // A proof knows nothing of what is assumed in the function.
                let size = self.size(Elem::I32);
                self.with_number(OpKind::Maxsi, size, 1)
            };
            let size = self.resized(size, elem_of(ty));
            self.splat(size, ty)
        };
        let (width, other) = (positive(), positive());
        let column = self.builder.binary(OpKind::Remsi, flat, width);
        if self.random.one_in(3) {
            return column;
        }
        let row = self.builder.binary(OpKind::Divsi, flat, self.random.pick(&[width, other]));
        let stride = self.size(elem_of(ty));
        let stride = if self.random.one_in(3) { self.splat(stride, ty) } else { width };
        let start = self.builder.binary(OpKind::Muli, row, stride);
        self.builder.binary(OpKind::Addi, column, start)
    }

    fn flat_index(&mut self, ty: &Type, axis: usize) -> Value {
        let positions = self.positions(ty.shape(), axis);
        let positions = self.widened(positions, &ty.with_elem(Elem::I32));
        self.resized(positions, elem_of(ty))
    }

    /// A tensor of integers that is a sum with a term for each axis.
    pub(super) fn offsets(&mut self, ty: &Type) -> Value {
        if elem_of(ty).bits() >= 32 && self.random.one_in(8) {
            return self.split_and_joined(ty);
        }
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
        if self.random.one_in(8) {
            let wide = ty.with_elem(Elem::I64);
            let (flat, size) = (self.flat_index(&wide, axis), self.size(Elem::I64));
            let sizes = self.splat(size, &wide);
            return self.builder.compare(Slt, flat, sizes);
        }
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
