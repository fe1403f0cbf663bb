//! Copies a tensor into a buffer of its own, for a compiler that cannot take it where it lies.
//!
//! No rule can say this, since an e-graph takes a copy of a value to be that value.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Attrs, Block, Builder, Elem, Function, Op, OpKind, Type, Value, slice_attrs};

/// By the value that it repeats, each copy that a block has made so far.
type Copies = FxHashMap<Value, Value>;

/// Calls `prepare` on each op, which may change it and put new ops before it.
fn before_each(function: &mut Function, mut prepare: impl FnMut(&mut Builder, &mut Copies, &mut Op)) {
    let values = &mut function.values;
    function.op.walk_mut(&mut |parent| {
        for block in parent.blocks_mut() {
            let (mut builder, mut copies) = (Builder::new(values), Copies::default());
            for mut op in std::mem::take(&mut block.ops) {
                builder.locate_at(&op);
                prepare(&mut builder, &mut copies, &mut op);
                builder.ops.push(op);
            }
            block.ops = builder.ops;
        }
    });
}

/// Swaps the operands of the commutative ops that have these results.
pub fn swap_operands(function: &mut Function, results: &[Value]) {
    let results: FxHashSet<_> = results.iter().collect();
    function.op.walk_mut(&mut |op| {
        if op.results.first().is_some_and(|result| results.contains(result)) {
            op.operands.swap(0, 1);
        }
    });
}

/// Copies operands, each named by its op's first result and its place. Those of a branch or a loop are what it yields.
pub fn copy_operands(function: &mut Function, operands: &[(Value, usize)]) {
    let operands: FxHashSet<_> = operands.iter().copied().collect();
    before_each(function, |builder, copies, op| {
        let Some(&result) = op.results.first() else { return };
        let places = |user: &Op| (0..user.operands.len()).filter(|&place| operands.contains(&(result, place)));
        if !matches!(op.kind, OpKind::If | OpKind::For | OpKind::While) {
            for place in places(op) {
                let value = op.operands[place];
                op.operands[place] = *copies.entry(value).or_insert_with(|| copy(builder, value, None));
            }
            return;
        }
        let is_while = op.kind == OpKind::While;
        let Block { args, ops } = &mut op.regions[usize::from(is_while)].blocks[0];
        let Some(mut end) = ops.pop() else { return };
        std::mem::swap(&mut builder.ops, ops);
        for place in places(&end) {
            end.operands[place] = copy(builder, end.operands[place], args.get(place).copied().filter(|_| is_while));
        }
        builder.ops.push(end);
        std::mem::swap(&mut builder.ops, ops);
    });
}

/// Into `home`, or else into a new buffer. In two halves, since a compiler folds the copy of a whole tensor away.
fn copy(builder: &mut Builder, value: Value, home: Option<Value>) -> Value {
    let ty = builder.values.ty(value).clone();
    let Some(elem) = ty.elem().filter(|_| ty.is_static()) else { return value };
    let home = home.unwrap_or_else(|| builder.op(OpKind::Empty, &[], Attrs::default(), ty.clone()));
    let Some(axis) = ty.shape().iter().position(|&size| size > 1) else {
        let indices = vec![builder.int(0, Elem::Index.into()); ty.rank()];
        let element = builder.op(OpKind::Extract, &[&[value], &indices[..]].concat(), Attrs::default(), elem.into());
        return builder.op(OpKind::Insert, &[&[element, home], &indices[..]].concat(), Attrs::default(), ty);
    };
    let length = ty.shape()[axis];
    [(0, length / 2), (length / 2, length - length / 2)].into_iter().fold(home, |whole, (start, size)| {
        let (mut offsets, mut sizes) = (vec![0; ty.rank()], ty.shape().to_vec());
        (offsets[axis], sizes[axis]) = (start, size);
        let attrs = slice_attrs(&offsets, &sizes);
        let half = builder.op(OpKind::ExtractSlice, &[value], attrs.clone(), Type::tensor(&sizes, elem));
        builder.op(OpKind::InsertSlice, &[half, whole], attrs, ty.clone())
    })
}
