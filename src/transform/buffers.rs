//! Respellings for scratchpad machines that no rule can make: of a statement, or of where a value lies.

use rustc_hash::FxHashSet;

use crate::ir::{Attr, Attrs, Block, Builder, Elem, Function, Op, OpKind, Type, Value, slice_attrs};

/// Calls `prepare` on each op, which may change it and put new ops before it.
fn before_each(function: &mut Function, mut prepare: impl FnMut(&mut Builder, &mut Op)) {
    let values = &mut function.values;
    function.op.walk_mut(&mut |parent| {
        for block in parent.blocks_mut() {
            let mut builder = Builder::new(values);
            for mut op in std::mem::take(&mut block.ops) {
                builder.locate_at(&op);
                prepare(&mut builder, &mut op);
                builder.ops.push(op);
            }
            block.ops = builder.ops;
        }
    });
}

pub fn is_tensor_assert(op: &Op, function: &Function) -> bool {
    let is_whole_tensor = |ty: &Type| ty.is_tensor() && ty.is_static() && ty.rank() > 0;
    op.kind == OpKind::Assert && is_whole_tensor(function.values.ty(op.operands[0]))
}

/// Makes each assert on a tensor one on a scalar: that all its elements are true. Rules can then see the reduction.
pub fn reduce_asserts(function: &mut Function) {
    let mut conditions = FxHashSet::default();
    function.op.walk(&mut |op| conditions.extend(is_tensor_assert(op, function).then(|| op.operands[0])));
    before_each(function, |builder, op| {
        if op.kind == OpKind::Assert && conditions.contains(&op.operands[0]) {
            op.operands[0] = all_true(builder, op.operands[0]);
        }
    });
}

fn all_true(builder: &mut Builder, mut conditions: Value) -> Value {
    let ty = builder.values.ty(conditions).clone();
    if ty.lanes() == 1 {
        let indices = vec![builder.int(0, Elem::Index.into()); ty.rank()];
        return builder.op(OpKind::Extract, &[&[conditions], &indices[..]].concat(), Attrs::default(), Elem::I1.into());
    }
    if ty.rank() > 1 {
        let flat = Type::tensor(&[ty.lanes() as i64], Elem::I1);
        conditions = builder.op(OpKind::Reshape, &[conditions], Attrs::default(), flat);
    }
    let [a, b, result] = [(); 3].map(|()| builder.values.add(Elem::I1.into()));
    let around = std::mem::take(&mut builder.ops);
    let both = builder.binary(OpKind::Andi, a, b);
    builder.push(Op::new(OpKind::ReduceReturn, &[both], &[], Attrs::default()));
    let body = Block { args: vec![a, b], ops: std::mem::replace(&mut builder.ops, around) };
    let attrs = Attrs::default().with("axis", Attr::int(0, Elem::I32));
    builder.push(Op { regions: vec![body.into()], ..Op::new(OpKind::Reduce, &[conditions], &[result], attrs) });
    result
}

/// Gives operands a buffer of their own. Each is named by its op's first result and its place. Those of an `scf.if` are
/// what its first branch yields.
pub fn copy_operands(function: &mut Function, operands: &[(Value, usize)]) {
    let operands: FxHashSet<_> = operands.iter().copied().collect();
    before_each(function, |builder, op| {
        let Some(&result) = op.results.first() else { return };
        let mut copy_into = |user: &mut Op| {
            let before = std::mem::take(&mut builder.ops);
            for place in (0..user.operands.len()).filter(|&place| operands.contains(&(result, place))) {
                user.operands[place] = copy(builder, user.operands[place]);
            }
            std::mem::replace(&mut builder.ops, before)
        };
        if op.kind == OpKind::If {
            let ops = &mut op.regions[0].blocks[0].ops;
            let end = ops.len() - 1;
            let copies = copy_into(&mut ops[end]);
            ops.splice(end..end, copies);
        } else {
            let copies = copy_into(op);
            builder.ops.extend(copies);
        }
    });
}

/// In two halves, since a compiler folds the copy of a whole tensor away.
fn copy(builder: &mut Builder, value: Value) -> Value {
    let ty = builder.values.ty(value).clone();
    let Some((axis, elem)) = ty.shape().iter().position(|&size| size > 1).zip(ty.elem()) else { return value };
    let (length, empty) = (ty.shape()[axis], builder.op(OpKind::Empty, &[], Attrs::default(), ty.clone()));
    [(0, length / 2), (length / 2, length - length / 2)].into_iter().fold(empty, |whole, (start, size)| {
        let (mut offsets, mut sizes) = (vec![0; ty.rank()], ty.shape().to_vec());
        (offsets[axis], sizes[axis]) = (start, size);
        let attrs = slice_attrs(&offsets, &sizes);
        let half = builder.op(OpKind::ExtractSlice, &[value], attrs.clone(), Type::tensor(&sizes, elem));
        builder.op(OpKind::InsertSlice, &[half, whole], attrs, ty.clone())
    })
}
