//! Accesses whose order among threads matters: tiles that are read back, and stores that need a staging loop's barriers.

use super::draft::{Draft, int_attr};
use super::parameters::Parameter;
use crate::ir::{Attr, Attrs, Elem, IntPredicate, Op, OpKind, Type, Value};

/// The numbers of `tt.atomic_rmw`'s `add` and `exch`, of `sem`'s `relaxed` and `release`, and of `cache`'s `wt`.
const ADD: i64 = 4;
const EXCHANGE: i64 = 10;
const RELAXED: i64 = 1;
const RELEASE: i64 = 3;
const WRITE_THROUGH: i64 = 6;

impl Draft<'_> {
    /// Stores a tile and accesses it again, as kernels do that keep their state in memory. Through the same pointers that
    /// needs no barrier, as long as both accesses keep one layout.
    pub fn read_back_step(&mut self) {
        let elem = if self.random.one_in(3) { Elem::I32 } else { self.some_elem() };
        let shape = if self.random.one_in(3) {
            self.new_shape(1)
        } else {
            [(); 2].map(|()| self.some_size().clamp(2, 8))[..].into()
        };
        let ty = Type::tensor(&shape, elem);
        let pointers =
            if shape.len() == 2 && !self.random.one_in(4) { self.strided(&ty) } else { self.pointers(&ty, elem) };
        let way = self.random.below(5);
        if way == 0 && self.scope.depth < 3 {
            return self.for_step(Attrs::default(), |draft| {
                let (old, change) = (draft.simple(OpKind::Load, &[pointers], ty.clone()), draft.operand(&ty));
                let new = if elem.is_float() { change } else { draft.binary(OpKind::Addi, old, change) };
                draft.keep(old);
                draft.effect(OpKind::Store, &[pointers, new]);
            });
        }
        let value = self.operand(&ty);
        self.effect(OpKind::Store, &[pointers, value]);
        let again = match way {
            1 if elem == Elem::I32 => return self.atomic(ADD, RELAXED, pointers, value),
            // Perhaps through another argument that points to the same place.
            2 if shape.len() == 2 => self.strided(&ty),
            3 => {
                self.effect(OpKind::Barrier, &[]);
                self.pointers(&ty, elem)
            }
            _ => pointers,
        };
        let loaded = self.simple(OpKind::Load, &[again], ty);
        self.keep(loaded);
    }

    /// Every second element of rows that lie far apart. A GPU accesses such a tile faster once it is transposed.
    fn strided(&mut self, ty: &Type) -> Value {
        let (shape, elem) = (ty.shape(), ty.elem().unwrap_or(Elem::I32));
        let (rows, columns) = (self.range(0, shape[0]), self.range(0, shape[1]));
        let stride = self.parameter(Parameter::Stride(0));
        let stride = self.with_int(OpKind::Muli, stride, 16);
        let stride = self.spread(stride, &self.ty(rows));
        let (rows, columns) = (self.binary(OpKind::Muli, rows, stride), self.with_int(OpKind::Muli, columns, 2));
        let (rows, columns) = (self.along(rows, 0, shape), self.along(columns, 1, shape));
        let (base, offsets) =
            (self.either(|number| Parameter::Data(elem, number)), self.binary(OpKind::Addi, rows, columns));
        self.offset(base, offsets)
    }

    fn atomic(&mut self, update: i64, ordering: i64, pointers: Value, value: Value) {
        let attrs = int_attr("atomic_rmw_op", update).with("sem", Attr::int(ordering, Elem::I32));
        let attrs = attrs.with("scope", Attr::int(1, Elem::I32));
        self.op(OpKind::AtomicRmw, &[pointers, value], attrs, self.ty(value));
    }

    /// Runs `staging`, which has a barrier, amid accesses to global memory that may need that barrier too.
    pub fn amid_global_accesses(&mut self, staging: impl FnOnce(&mut Self)) {
        let ty = Type::tensor(&[self.some_size().max(2)], Elem::F32);
        let (lanes, value) = (ty.lanes() as i64, self.operand(&ty));
        let (base, lane) = (self.parameter(Parameter::Scratch(Elem::F32)), self.range(0, lanes));
        let trip = self.scope.counters.last().copied().unwrap_or_else(|| self.small());
        let trips = self.spread(trip, &ty);
        let way = self.random.below(6);
        // Only a tile that moves by its whole length keeps clear of the last trip's.
        let distance = if way < 2 { self.random.pick(&[1, 2, lanes / 2, lanes]) } else { lanes };
        let start = match self.random.one_in(2) {
            true => self.with_int(OpKind::Muli, trips, distance),
            false => self.with_int(OpKind::Shli, trips, distance.ilog2().into()),
        };
        let spaced = if way == 1 { self.with_int(OpKind::Muli, lane, 2) } else { lane };
        let offsets = self.binary(OpKind::Addi, start, spaced);
        let operands = match way {
            // Another lane writes one address on each trip.
            2 => vec![self.spread(base, &ty), value, self.compare(IntPredicate::Eq, lane, trips)],
            _ => vec![self.offset(base, offsets), value],
        };
        self.effect(OpKind::Store, &operands);
        staging(self);
        match way {
            3 => {
                let last = self.with_int(OpKind::Addi, start, lanes - 1);
                let backwards = self.binary(OpKind::Subi, last, lane);
                let pointers = self.offset(base, backwards);
                let loaded = self.simple(OpKind::Load, &[pointers], ty);
                self.keep(loaded);
            }
            4 | 5 => self.raise_flag(trip),
            _ => {}
        }
    }

    fn raise_flag(&mut self, number: Value) {
        let flags = self.parameter(Parameter::Scratch(Elem::I32));
        let mut flag = self.offset(flags, number);
        if self.random.one_in(3) {
            let both = self.range(0, 2);
            let far_apart = self.with_int(OpKind::Muli, both, 64);
            flag = self.offset(flag, far_apart);
        }
        let one = self.int(1, self.ty(flag).with_elem(Elem::I32));
        match self.random.below(4) {
            0 => self.effect(OpKind::Store, &[flag, one]),
            1 => self.push(Op::new(OpKind::Store, &[flag, one], &[], int_attr("cache", WRITE_THROUGH))),
            way => self.atomic(if way == 2 { ADD } else { EXCHANGE }, RELEASE, flag, one),
        }
    }
}
