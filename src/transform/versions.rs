//! Joins two versions of one function: `scf.if (guard) { fast } else { slow }`.

use super::duplicates;
use crate::ir::{Attr, Attrs, Block, Builder, Elem, Function, LIKELIHOOD, Op, OpKind, VERSIONED, Value};

/// Both versions have one block, and the same values as parameters. `guard` appends the tests and gives their result,
/// which is expected to be true in `percent` launches of a hundred.
pub fn join(guard: impl FnOnce(&mut Builder) -> Value, percent: i64, fast: &Function, slow: &Function) -> Function {
    let mut joined = slow.clone();
    let arms =
        [fast.body_for(slow.params(), &mut joined.values), std::mem::take(&mut joined.op.regions[0].blocks[0].ops)];
    let end = slow.entry().ops.last().expect("a block has a terminator");
    let mut builder = Builder::new(&mut joined.values);
    builder.locate_at(&slow.op);
    let holds = guard(&mut builder);

    let results: Vec<Value> =
        end.operands.iter().map(|&value| builder.values.add(builder.values.ty(value).clone())).collect();
    let mut attrs = Attrs::default().with(VERSIONED, Attr::Unit);
    if percent < 100 {
        attrs = attrs.with(LIKELIHOOD, Attr::int(percent, Elem::I32));
    }
    let mut choice = Op::new(OpKind::If, &[holds], &results, attrs);
    for mut ops in arms {
        if let Some(last) = ops.last_mut() {
            (last.kind, last.attrs) = (OpKind::Yield, Attrs::default());
        }
        choice.regions.push(Block { args: Vec::new(), ops }.into());
    }
    builder.push(choice);
    builder.ops.push(Op { operands: results.into(), ..end.clone() });
    joined.op.regions[0].blocks[0].ops = builder.ops;
    // A mark that either version has earned holds of the whole.
    joined.op.attrs = fast.op.attrs.iter().fold(joined.op.attrs, |attrs, (name, attr)| attrs.with(name, attr.clone()));
    duplicates::merge_scalars(&mut joined);
    joined
}
