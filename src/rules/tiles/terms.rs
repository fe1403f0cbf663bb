//! Building the scalars and ranges that a tile is written with. A number stays a [`Datum::Int`] as long as it can.

use smallvec::SmallVec;

use super::{Places, Reader};
use crate::egraph::{Id, Operator};
use crate::ir::{Attr, Attrs, Elem, IntPredicate, OpKind, Shape, Type};
use crate::rules::Datum;

impl Reader<'_, '_> {
    pub fn op(&mut self, kind: OpKind, attrs: Attrs, ty: Type, operands: &[Id]) -> Option<Id> {
        self.evaluator.add(Operator::op(kind, attrs, ty), operands).ok()
    }

    pub fn ty(&self, class: Id) -> Type {
        self.evaluator.graph.ty(class).clone()
    }

    /// `value` with type `ty`; a scalar is splat.
    pub fn as_type(&mut self, value: &Datum, ty: &Type) -> Option<Id> {
        self.evaluator.coerce(value, ty).ok()
    }

    pub fn cast(&mut self, value: &Datum, to: Elem) -> Option<Datum> {
        match *value {
            Datum::Int(number) => Some(Datum::Int(to.signed(to.wrap(number)))),
            _ => self.evaluator.cast(value, &Datum::Elem(to)),
        }
    }

    /// An op on two scalars of type `elem`.
    pub fn binary(&mut self, kind: OpKind, a: &Datum, b: &Datum, elem: Elem) -> Option<Datum> {
        match (kind, a, b) {
            (OpKind::Addi | OpKind::Subi, _, Datum::Int(0)) | (OpKind::Muli | OpKind::Divui, _, Datum::Int(1)) => {
                return Some(a.clone());
            }
            (OpKind::Addi, Datum::Int(0), _) | (OpKind::Muli, Datum::Int(1), _) => return Some(b.clone()),
            (OpKind::Muli, Datum::Int(0), _) => return Some(Datum::Int(0)),
            _ => {}
        }
        let operands = [self.as_type(a, &elem.into())?, self.as_type(b, &elem.into())?];
        let result = self.op(kind, Attrs::default(), elem.into(), &operands)?;
        Some(self.evaluator.graph[result].facts.int().map_or(Datum::Term(result), Datum::Int))
    }

    /// `a PREDICATE b`, on values of type `ty`.
    pub fn compare(&mut self, predicate: IntPredicate, a: &Datum, b: &Datum, ty: &Type) -> Option<Id> {
        let operands = [self.as_type(a, ty)?, self.as_type(b, ty)?];
        self.op(OpKind::Cmpi, predicate.attrs(), ty.with_elem(Elem::I1), &operands)
    }

    /// The `i32` `value` if `condition` holds, or else zero.
    pub fn or_zero(&mut self, condition: Id, value: &Datum) -> Option<Datum> {
        self.either(condition, value, &Datum::Int(0), Elem::I32)
    }

    /// One of two scalars of type `elem`.
    pub fn either(&mut self, condition: Id, a: &Datum, b: &Datum, elem: Elem) -> Option<Datum> {
        match self.evaluator.graph[condition].facts.constant {
            Some(0) => return Some(b.clone()),
            known if known.is_some() || a == b => return Some(a.clone()),
            _ => {}
        }
        let operands = [condition, self.as_type(a, &elem.into())?, self.as_type(b, &elem.into())?];
        self.op(OpKind::Select, Attrs::default(), elem.into(), &operands).map(Datum::Term)
    }

    /// The element of `class` at the tile's first lane.
    pub fn first(&mut self, class: Id, places: &Places) -> Option<Datum> {
        let (elem, facts) = (self.elem(class)?, &self.evaluator.graph[class].facts);
        match facts.constant {
            Some(bits) if elem.is_int() => return Some(Datum::Int(elem.signed(bits))),
            _ if self.ty(class).is_scalar() => return Some(Datum::Term(class)),
            _ => {}
        }
        let is_fixed: SmallVec<[bool; 4]> =
            facts.steps.iter().map(|&step| step == crate::facts::Step::UNIFORM).collect();
        let mut operands: SmallVec<[Id; 4]> = SmallVec::from_elem(class, 1);
        for (place, is_fixed) in places.iter().zip(is_fixed) {
            let index = if is_fixed { Datum::Int(0) } else { self.cast(&place.start, Elem::Index)? };
            operands.push(self.as_type(&index, &Elem::Index.into())?);
        }
        self.op(OpKind::Extract, Attrs::default(), elem.into(), &operands).map(Datum::Term)
    }

    /// 0, 1, 2, ... along one axis of the tile, with size one on the others.
    pub fn lane_numbers(&mut self, axis: usize, elem: Elem) -> Option<Id> {
        let mut shape = Shape::from_elem(self.sizes[axis], 1);
        let ends = Attrs::default().with("start", Attr::int(0, Elem::I32)).with("end", Attr::int(shape[0], Elem::I32));
        let mut numbers = self.op(OpKind::MakeRange, ends, Type::tensor(&shape, Elem::I32), &[])?;
        for added in (0..self.sizes.len()).filter(|&added| added != axis) {
            shape.insert(added, 1);
            let attrs = Attrs::default().with("axis", Attr::int(added as i64, Elem::I32));
            numbers = self.op(OpKind::ExpandDims, attrs, Type::tensor(&shape, Elem::I32), &[numbers])?;
        }
        self.cast(&Datum::Term(numbers), elem)?.term()
    }

    /// A scalar, or a tensor with size one on some axes, repeated to fill `shape`.
    pub fn spread(&mut self, class: Id, shape: &[i64]) -> Option<Id> {
        let (from, to) = (self.ty(class), Type::tensor(shape, self.elem(class)?));
        match from.is_scalar() || from == to {
            true => self.as_type(&Datum::Term(class), &to),
            false => self.op(OpKind::Broadcast, Attrs::default(), to, &[class]),
        }
    }

    /// An op on two values, each spread as far as the other reaches. It has the element type of the first.
    pub fn combine(&mut self, kind: OpKind, a: Id, b: Id) -> Option<Id> {
        let (a_ty, b_ty) = (self.ty(a), self.ty(b));
        if a_ty.is_scalar() && b_ty.is_scalar() {
            return self.op(kind, Attrs::default(), a_ty, &[a, b]);
        }
        let size = |ty: &Type, axis: usize| ty.shape().get(axis).copied().unwrap_or(1);
        let shape: Shape = (0..self.sizes.len()).map(|axis| size(&a_ty, axis).max(size(&b_ty, axis))).collect();
        let operands = [self.spread(a, &shape)?, self.spread(b, &shape)?];
        self.op(kind, Attrs::default(), Type::tensor(&shape, a_ty.elem()?), &operands)
    }
}
