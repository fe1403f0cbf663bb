//! Offsets, masks and accesses to global memory, spelled as real kernels spell them.

use super::draft::{Draft, int_attr, type_of};
use super::parameters::Parameter;
use crate::ir::{Attr, Attrs, Elem, IntPredicate, Op, OpKind, Shape, Type, Value};

/// The number of the cache modifier `cv`.
const CV: i64 = 7;

impl Draft<'_> {
    pub fn range(&mut self, start: i64, length: i64) -> Value {
        let attrs = int_attr("start", start).with("end", Attr::int(start + length, Elem::I32));
        self.op(OpKind::MakeRange, &[], attrs, Type::tensor(&[length], Elem::I32))
    }

    /// Consecutive numbers in row-major order.
    pub fn numbered(&mut self, shape: &[i64], start: i64) -> Value {
        let flat = self.range(start, shape.iter().product());
        if shape.len() == 1 { flat } else { self.simple(OpKind::Reshape, &[flat], Type::tensor(shape, Elem::I32)) }
    }

    /// A vector as a tensor of `shape` that varies only along `axis`.
    pub fn along(&mut self, mut vector: Value, axis: usize, shape: &[i64]) -> Value {
        let (mut grown, elem) = (Shape::from_slice(&shape[axis..=axis]), self.elem(vector));
        for other in (0..shape.len()).filter(|&other| other != axis) {
            grown.insert(other, 1);
            vector = self.op(OpKind::ExpandDims, &[vector], int_attr("axis", other as i64), Type::tensor(&grown, elem));
        }
        if grown[..] == *shape { vector } else { self.simple(OpKind::Broadcast, &[vector], Type::tensor(shape, elem)) }
    }

    /// A small `i32` that is not negative, and is known only at run time.
    pub fn small(&mut self) -> Value {
        let counter = self.random.choose(&self.scope.counters).copied();
        match (self.random.below(6), counter) {
            (0..3, Some(counter)) => counter,
            (0 | 3, _) => self.op(OpKind::ProgramId, &[], int_attr("axis", 0), Elem::I32.into()),
            (4, _) => self.loaded_indices(&Elem::I32.into()),
            _ => self.either(Parameter::Size),
        }
    }

    /// An `i32` from 0 up to, but not including, `limit`.
    pub fn below(&mut self, limit: i64) -> Value {
        if limit == 1 || self.random.one_in(3) {
            let value = self.random.between(0, limit);
            return self.int(value, Elem::I32.into());
        }
        let small = self.small();
        match self.random.below(3) {
            0 => self.with_int(OpKind::Minsi, small, limit - 1),
            _ => self.with_int(OpKind::Remsi, small, limit),
        }
    }

    fn loaded_indices(&mut self, ty: &Type) -> Value {
        let mut pointers = self.parameter(Parameter::Indices);
        if ty.is_tensor() {
            let places = self.numbered(ty.shape(), 0);
            pointers = self.offset(pointers, places);
        }
        self.simple(OpKind::Load, &[pointers], ty.with_elem(Elem::I32))
    }

    /// `start + arange(length)`.
    fn coordinates(&mut self, length: i64) -> Value {
        let start = self.random.pick(&[0, 0, 0, 0, 1, 4]);
        let range = self.range(start, length);
        if self.random.one_in(2) {
            return range;
        }
        let mut first = self.small();
        if self.random.one_in(2) {
            first = self.with_int(OpKind::Muli, first, length.min(8));
        }
        let first = self.spread(first, &self.ty(range));
        self.binary(OpKind::Addi, first, range)
    }

    /// A positive constant or parameter, of the type `like`.
    fn positive(&mut self, like: &Type) -> Value {
        let constant = self.random.pick(&[2, 2, 3, 4, 4, 5, 8, 16]);
        if !self.random.one_in(3) {
            return self.int(constant, like.clone());
        }
        let stride = self.either(Parameter::Stride);
        let stride = self.convert(stride, like.elem().unwrap_or(Elem::I32));
        self.spread(stride, like)
    }

    fn scaled(&mut self, value: Value) -> Value {
        let factor = self.positive(&self.ty(value));
        self.binary(OpKind::Muli, value, factor)
    }

    /// What one axis adds to an offset.
    fn axis_offsets(&mut self, length: i64, dense_stride: i64, elem: Elem) -> Value {
        let is_gathered = self.random.one_in(8);
        let index =
            if is_gathered { self.loaded_indices(&Type::tensor(&[length], elem)) } else { self.coordinates(length) };
        let index = self.convert(index, elem);
        match self.random.below(12) {
            0..=1 => self.scaled(index),
            2 => self.with_int(OpKind::Muli, index, -1),
            // A flat index, split into a row and a column.
            way @ 3..=6 => {
                let width = self.positive(&self.ty(index));
                let kind = if way == 3 { OpKind::Remsi } else { OpKind::Divsi };
                let row = self.binary(kind, index, width);
                if way <= 4 {
                    return row;
                }
                let (row, column) = (self.scaled(row), self.binary(OpKind::Remsi, index, width));
                let column = if self.random.one_in(3) { self.scaled(column) } else { column };
                self.binary(OpKind::Addi, row, column)
            }
            _ if dense_stride == 1 => index,
            _ => self.with_int(OpKind::Muli, index, dense_stride),
        }
    }

    /// One term for each axis of `like`, or one scalar. Their sum is an offset that stays near its pointer.
    fn terms(&mut self, like: &Type) -> Vec<Value> {
        let (shape, elem) = (like.shape(), self.random.pick(&[Elem::I32, Elem::I32, Elem::I32, Elem::I64]));
        if shape.is_empty() {
            let small = self.small();
            let small = self.convert(small, elem);
            return vec![self.spread(small, like)];
        }
        let is_column_major = self.random.one_in(5);
        let term = |axis: usize| {
            let faster = if is_column_major { &shape[..axis] } else { &shape[axis + 1..] };
            let offsets = self.axis_offsets(shape[axis], faster.iter().product::<i64>().min(32), elem);
            self.along(offsets, axis, shape)
        };
        let mut terms: Vec<_> = (0..shape.len()).map(term).collect();
        if terms.len() > 1 && self.random.one_in(8) {
            terms.remove(self.random.below(shape.len()));
        }
        terms
    }

    pub fn offsets(&mut self, like: &Type) -> Value {
        let terms = self.terms(like);
        terms[1..].iter().fold(terms[0], |sum, &term| self.binary(OpKind::Addi, sum, term))
    }

    /// `base`, a scalar or a tensor, plus `offsets`.
    pub fn offset(&mut self, base: Value, offsets: Value) -> Value {
        let base = if self.ty(base).is_scalar() { self.spread(base, &self.ty(offsets)) } else { base };
        self.binary(OpKind::AddPtr, base, offsets)
    }

    /// Pointers to data, in the shape of `like`.
    pub fn pointers(&mut self, like: &Type, elem: Elem) -> Value {
        let mut base = self.either(|number| Parameter::Data(elem, number));
        let ty = like.with_elem(self.elem(base));
        if let Some(known) = self.find(|other| *other == ty).filter(|_| self.random.one_in(2)) {
            return known;
        }
        if self.random.one_in(4) {
            let start = self.small();
            base = self.offset(base, start);
        }
        // Most addresses are plain, since the others take dozens of ops.
        if !like.shape().is_empty() && !self.random.one_in(like.rank() as i64 + 1) {
            let places = self.numbered(like.shape(), 0);
            return self.offset(base, places);
        }
        let terms = if self.random.one_in(2) { self.terms(like) } else { vec![self.offsets(like)] };
        let pointers = terms.into_iter().fold(base, |pointers, term| self.offset(pointers, term));
        if self.random.one_in(3) {
            self.keep(pointers);
        }
        pointers
    }

    /// Bounds on some axes, or any comparison.
    pub fn mask(&mut self, like: &Type) -> Value {
        use IntPredicate::*;
        let predicate = self.random.pick(&[Slt, Slt, Slt, Slt, Slt, Sle, Sge, Sgt, Ult, Ne, Eq]);
        let shape = like.shape();
        if shape.is_empty() || self.random.one_in(10) {
            let (a, b) = (self.small(), self.below(8));
            let condition = self.compare(predicate, a, b);
            return self.spread(condition, like);
        }
        let (certain, mut mask) = (self.random.below(shape.len()), None);
        for axis in 0..shape.len() {
            if axis == certain || self.random.one_in(2) {
                let (coordinates, constant) =
                    (self.coordinates(shape[axis]), self.random.between(0, 2 * shape[axis] + 1));
                let limit = if self.random.one_in(3) {
                    self.int(constant, Elem::I32.into())
                } else {
                    self.either(Parameter::Size)
                };
                let limit = self.spread(limit, &self.ty(coordinates));
                let bound = self.compare(predicate, coordinates, limit);
                let bound = self.along(bound, axis, shape);
                mask = Some(mask.map_or(bound, |mask| self.binary(OpKind::Andi, mask, bound)));
            }
        }
        mask.expect("one axis is certain")
    }

    /// No mask, a new one, or one in scope.
    fn some_mask(&mut self, like: &Type) -> Option<Value> {
        let ty = like.with_elem(Elem::I1);
        match self.random.below(8) {
            0..5 => None,
            5 => Some(self.find(|other| *other == ty).unwrap_or_else(|| self.mask(like))),
            _ => Some(self.mask(like)),
        }
    }

    pub fn load(&mut self, ty: &Type) -> Value {
        let mut operands = vec![self.pointers(ty, ty.elem().unwrap_or(Elem::I32))];
        if let Some(mask) = self.some_mask(ty) {
            operands.push(mask);
            match self.random.below(8) {
                0 => {}
                1 => operands.extend(self.find(|other| other == ty)),
                _ => operands.push(self.constant(ty)),
            }
            if self.random.one_in(4) {
                self.keep(mask);
            }
        }
        let attrs = match self.random.below(40) {
            // MLIR's own dead-code removal drops such a load if it is unused, which would end every run of a command.
            _ if self.wishes.target.is_some() => Attrs::default(),
            0 => Attrs::default().with("isVolatile", Attr::bool(true)),
            1 => int_attr("cache", CV),
            _ => Attrs::default(),
        };
        self.op(OpKind::Load, &operands, attrs, ty.clone())
    }

    pub fn load_step(&mut self) {
        let pointers = self.find(|ty| ty.elem().is_some_and(Elem::is_ptr)).filter(|_| self.random.one_in(2));
        let ty = match pointers.and_then(|pointers| Some(self.ty(pointers).with_elem(self.elem(pointers).pointee()?))) {
            Some(ty) => ty,
            None => type_of(&self.some_shape(), self.some_elem()),
        };
        let loaded = match pointers {
            Some(pointers) => self.simple(OpKind::Load, &[pointers], ty),
            None => self.load(&ty),
        };
        self.keep(loaded);
    }

    /// A store to memory that loads may read.
    pub fn store_step(&mut self) {
        let value = self.number();
        let (ty, elem) = (self.ty(value), self.elem(value));
        let operands: Vec<_> = [self.pointers(&ty, elem), value].into_iter().chain(self.some_mask(&ty)).collect();
        self.effect(OpKind::Store, &operands);
    }

    pub fn atomic_step(&mut self) {
        let ty = type_of(&self.some_shape(), Elem::I32);
        let (pointers, value) = (self.pointers(&ty, Elem::I32), self.operand(&ty));
        let operands: Vec<_> = [pointers, value].into_iter().chain(self.some_mask(&ty)).collect();
        let one = Attr::int(1, Elem::I32);
        let attrs =
            int_attr("atomic_rmw_op", self.random.pick(&[3, 4, 6, 10])).with("sem", one.clone()).with("scope", one);
        self.push_with_results(Op::new(OpKind::AtomicRmw, &operands, &[], attrs), [ty]);
    }

    /// Offsets, a mask or pointers, for use as data.
    pub fn index_step(&mut self) {
        let ty = type_of(&self.some_shape(), self.some_elem());
        let value = match self.random.below(5) {
            0..2 => self.offsets(&ty),
            2 => self.mask(&ty),
            3 if ty.is_tensor() => {
                let start = self.random.pick(&[0, 3, 8, i64::from(i32::MAX) - 300]);
                self.numbered(ty.shape(), start)
            }
            _ => self.pointers(&ty, ty.elem().unwrap_or(Elem::I32)),
        };
        self.keep(value);
    }
}
