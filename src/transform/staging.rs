//! Clears away what is left of a staging buffer once rules have replaced its reads: the reads themselves, the stores
//! that nothing sees any more, and the barriers that only those needed.

use rustc_hash::{FxHashMap, FxHashSet};

use super::barriers;
use crate::facts::{self, buffers::Staging};
use crate::ir::{Function, Op, OpKind, Type};

/// The ops that went, and the barriers that had to stay, each with the reason.
#[derive(Default)]
pub struct Cleared {
    pub removed: Vec<Op>,
    pub kept: Vec<(Op, String)>,
}

pub fn clear(function: &mut Function) -> Cleared {
    let mut cleared = Cleared::default();
    if !function.op.any(&|op| matches!(op.kind, OpKind::LocalAlloc | OpKind::DsaAlloc)) {
        return cleared;
    }
    let facts = facts::analyze(function);
    let needless = Staging::of(function, &facts).needless(&function.use_counts());
    if needless.is_empty() {
        return cleared;
    }
    let buffers: FxHashMap<_, _> = needless.values().map(|&(op, buffer)| (std::ptr::from_ref(op), buffer)).collect();
    let buffer_of = |op: &Op| buffers.get(&std::ptr::from_ref(op)).copied();
    let between: FxHashSet<_> = barriers::candidates(function, buffer_of).into_iter().map(std::ptr::from_ref).collect();
    // By place in program order, what stands there from now on.
    let mut edits = FxHashMap::<usize, Option<Op>>::default();
    for (&number, &(op, buffer)) in &needless {
        // Other stores may still need the buffer that this one came with.
        let rest = (op.kind == OpKind::LocalAlloc).then(|| {
            let is_mutable = matches!(function.values.ty(buffer), Type::MemDesc(buffer) if buffer.mutable);
            Op { operands: if is_mutable { Default::default() } else { op.operands.clone() }, ..op.clone() }
        });
        edits.insert(number, rest);
        cleared.removed.push(op.clone());
    }
    for verdict in
        barriers::review(function, &facts, |op| buffer_of(op).is_some(), |op| between.contains(&std::ptr::from_ref(op)))
    {
        match verdict.need {
            Some(need) => cleared.kept.push((verdict.op.clone(), need.to_string())),
            None => {
                edits.insert(verdict.number, None);
                cleared.removed.push(verdict.op.clone());
            }
        }
    }
    edit(&mut function.op, &mut 0, &mut edits);
    cleared
}

/// `number` is that of `op`, and ends as that of the last op inside it.
fn edit(op: &mut Op, number: &mut usize, edits: &mut FxHashMap<usize, Option<Op>>) {
    for block in op.blocks_mut() {
        for mut inner in std::mem::take(&mut block.ops) {
            *number += 1;
            if let Some(replacement) = edits.remove(number) {
                block.ops.extend(replacement);
            } else {
                edit(&mut inner, number, edits);
                block.ops.push(inner);
            }
        }
    }
}
