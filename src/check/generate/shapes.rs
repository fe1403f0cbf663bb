//! Ops that rearrange a tensor, and ops that combine its elements.

use super::draft::{Draft, MOST_LANES, int_attr, type_of};
use crate::ir::{Attr, Attrs, Elem, Op, OpKind, Shape, Type, Value};

const INT_COMBINERS: [OpKind; 8] = {
    use OpKind::*;
    [Addi, Addi, Maxsi, Minsi, Maxui, Andi, Ori, Subi]
};
const FLOAT_COMBINERS: [OpKind; 6] = {
    use OpKind::*;
    [Addf, Addf, Maxnumf, Minnumf, Maximumf, Mulf]
};

impl Draft<'_> {
    pub fn reshape_step(&mut self) {
        use OpKind::*;
        let source = if self.random.one_in(6) { self.number() } else { self.tensor() };
        let (ty, elem) = (self.ty(source), self.elem(source));
        let (mut shape, room) = (Shape::from_slice(ty.shape()), (MOST_LANES / ty.lanes()) as i64);
        let (kind, operands, attrs) = match self.random.below(7) {
            _ if shape.is_empty() && ty.is_tensor() => return,
            _ if shape.is_empty() => {
                shape = self.new_shape(1);
                (Splat, vec![source], Attrs::default())
            }
            0..=3 if shape.contains(&1) && room > 1 && !self.random.one_in(3) => {
                let axis = shape.iter().rposition(|&size| size == 1).unwrap_or(0);
                shape[axis] = self.some_size().clamp(2, room);
                (Broadcast, vec![source], Attrs::default())
            }
            0..=2 if shape.len() < 3 => {
                let axis = self.random.below(shape.len() + 1);
                shape.insert(axis, 1);
                (ExpandDims, vec![source], int_attr("axis", axis as i64))
            }
            0..=4 if shape.len() > 1 => {
                let mut order: Shape = (0..shape.len() as i64).collect();
                order.rotate_left(1);
                order.swap(0, self.random.below(shape.len() - 1));
                shape = order.iter().map(|&axis| shape[axis as usize]).collect();
                (Trans, vec![source], Attrs::default().with("order", Attr::ints(&order, Elem::I32)))
            }
            4 | 5 if shape.len() > 1 && shape.last() == Some(&2) => {
                let half = Type::tensor(&shape[..shape.len() - 1], elem);
                return self.push_with_results(Op::new(Split, &[source], &[], Attrs::default()), [half.clone(), half]);
            }
            5 if room > 1 && shape.len() < 3 => {
                shape.push(2);
                (Join, vec![source, self.operand(&ty)], Attrs::default())
            }
            _ => {
                let (lanes, width) = (ty.lanes() as i64, self.some_size());
                shape = Shape::from_slice(&[lanes]);
                if lanes % width == 0 && (ty.rank() == 1 || self.random.one_in(2)) {
                    shape = Shape::from_slice(&[lanes / width, width]);
                }
                (Reshape, vec![source], Attrs::default())
            }
        };
        let result = self.op(kind, &operands, attrs, Type::tensor(&shape, elem));
        self.keep(result);
    }

    /// A reduce, a scan or a cumulative sum, of one tensor or of two.
    pub fn combine_step(&mut self) {
        let source = self.tensor();
        let (ty, elem) = (self.ty(source), self.elem(source));
        if elem.is_ptr() {
            return;
        }
        let axis = self.random.below(ty.rank());
        let kind =
            self.random.pick(&[OpKind::Reduce, OpKind::Reduce, OpKind::Reduce, OpKind::Scan, OpKind::ExclusiveCumsum]);
        let mut attrs = int_attr("axis", axis as i64);
        if kind != OpKind::Reduce {
            attrs = attrs.with("reverse", Attr::bool(self.random.one_in(3)));
        }
        if kind == OpKind::ExclusiveCumsum {
            if ty.rank() == 1 {
                self.push_with_results(Op::new(kind, &[source], &[], attrs), [ty, elem.into()]);
            }
            return;
        }
        let operands: Vec<_> = [source].into_iter().chain(self.random.one_in(5).then(|| self.operand(&ty))).collect();
        let args: Vec<Value> = (0..2 * operands.len()).map(|_| self.builder.values.add(elem.into())).collect();
        // Fast-math may reorder a reduction, and a long product would leave the range of its type.
        let floats = &FLOAT_COMBINERS[..FLOAT_COMBINERS.len() - usize::from(self.wishes.inexact_floats)];
        let body = self.block(args.clone(), |draft| {
            let (totals, next) = args.split_at(operands.len());
            let combine = |(&total, &next): (&Value, &Value)| {
                let combiner = draft.random.pick(if elem.is_float() { floats } else { &INT_COMBINERS });
                if draft.random.one_in(4) {
                    draft.binary(combiner, next, total)
                } else {
                    draft.binary(combiner, total, next)
                }
            };
            let combined: Vec<_> = totals.iter().zip(next).map(combine).collect();
            let end = if kind == OpKind::Reduce { OpKind::ReduceReturn } else { OpKind::ScanReturn };
            Op::new(end, &combined, &[], Attrs::default())
        });
        let mut shape = Shape::from_slice(ty.shape());
        if kind == OpKind::Reduce {
            shape.remove(axis);
        }
        let op = Op { regions: vec![body.into()], ..Op::new(kind, &operands, &[], attrs) };
        self.push_with_results(op, vec![type_of(&shape, elem); operands.len()]);
    }

    pub fn dot_step(&mut self) {
        let is_matrix = |ty: &Type| ty.rank() == 2 && matches!(ty.elem(), Some(Elem::F16 | Elem::F32));
        let a = self.find(is_matrix).unwrap_or_else(|| {
            let ty = Type::tensor(&self.new_shape(2), Elem::F16);
            self.fresh(&ty)
        });
        let ty = self.ty(a);
        let (rows, depth) = (ty.shape()[0], ty.shape()[1]);
        let columns = self.some_size().min(MOST_LANES as i64 / rows.max(depth)).max(1);
        let (b, sum) = (Type::tensor(&[depth, columns], self.elem(a)), Type::tensor(&[rows, columns], Elem::F32));
        let (a, b) = (self.exact(a), self.operand(&b));
        let operands = [a, self.exact(b), self.operand(&sum)];
        let result = self.simple(OpKind::Dot, &operands, sum);
        self.keep(result);
    }
}
