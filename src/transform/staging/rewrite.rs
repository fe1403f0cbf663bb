//! Takes staging stores out of a function, with the barriers that only they needed.

use std::ptr;

use rustc_hash::{FxHashMap, FxHashSet};

use super::history::Access;
use super::{Stage, Staging};
use crate::ir::{Attr, Attrs, Builder, Definitions, Function, Op, OpKind, Type, Value, Values};
use crate::transform::barriers::{self, Verdict};
use crate::transform::dead;

/// A function whose staged reads wait for the rules.
pub struct Exposed<'a> {
    pub function: Function,
    /// On each barrier that ordered an access that is gone.
    pub barriers: Vec<Verdict<'a>>,
}

impl<'a> Staging<'a> {
    /// The function without `stages`.
    pub fn expose(&self, stages: &[&Stage]) -> Exposed<'a> {
        let mut values = self.function.values.clone();
        let definitions = self.function.definitions();
        // By number in program order, the ops that replace an op.
        let mut edits = FxHashMap::<usize, Vec<Op>>::default();
        let mut removed = FxHashMap::default();
        for stage in stages {
            let (replacement, promoted) = replace_store(stage, &mut values);
            edits.insert(stage.store.number, replacement);
            for (read, value) in stage.reads.iter().zip(stage.value.into_iter().cycle()) {
                let mut builder = Builder::new(&mut values);
                builder.locate_at(read.op);
                match promoted.filter(|_| read.place != stage.store.place) {
                    Some(promoted) => read_view(read.op, promoted, &definitions, &mut builder),
                    None => read_value(read, value, &definitions, &mut builder),
                }
                edits.insert(read.number, builder.ops);
            }
            removed.extend(
                stage.reads.iter().chain([&stage.store]).map(|access| (ptr::from_ref(access.op), stage.buffer())),
            );
        }
        let buffer_of = |op: &Op| removed.get(&ptr::from_ref(op)).copied();
        let candidates: FxHashSet<_> =
            barriers::candidates(self.function, buffer_of).into_iter().map(ptr::from_ref).collect();
        let is_candidate = |op: &Op| candidates.contains(&ptr::from_ref(op));
        let barriers = barriers::review(self.function, &self.facts, |op| buffer_of(op).is_some(), is_candidate);
        edits.extend(
            barriers.iter().filter(|verdict| verdict.need.is_none()).map(|verdict| (verdict.number, Vec::new())),
        );

        let mut function = Function { values, ..self.function.clone() };
        edit(&mut function.op, &mut 0, &mut edits);
        dead::remove(&mut function);
        Exposed { function, barriers }
    }
}

/// What stands in place of a store, and the fresh buffer that its views are read from, if it has any.
fn replace_store(stage: &Stage, values: &mut Values) -> (Vec<Op>, Option<Value>) {
    let (op, buffer) = (stage.op(), values.ty(stage.buffer()).clone());
    let mut builder = Builder::new(values);
    builder.locate_at(op);
    // Other stores may still need the buffer that this one came with.
    if op.kind == OpKind::LocalAlloc {
        let is_mutable = matches!(&buffer, Type::MemDesc(buffer) if buffer.mutable);
        builder.push(Op { operands: if is_mutable { Default::default() } else { op.operands.clone() }, ..op.clone() });
    }
    let value = stage.value.filter(|_| stage.needs_buffer());
    let promoted = value.map(|value| builder.op(OpKind::LocalAlloc, &[value], Attrs::default(), buffer));
    (builder.ops, promoted)
}

/// Repeats the views that lead to `read` on the buffer `promoted`.
fn read_view(read: &Op, promoted: Value, definitions: &Definitions, builder: &mut Builder) {
    let viewed = |op: &&Op| definitions.op(op.operands[0]).filter(|view| view.kind != OpKind::LocalAlloc);
    let chain: Vec<&Op> = std::iter::successors(Some(read), viewed).collect();
    let mut source = promoted;
    for (depth, &op) in chain.iter().enumerate().rev() {
        let mut copy = op.clone();
        copy.operands[0] = source;
        if depth > 0 {
            copy.results[0] = builder.values.push(builder.values[op.results[0]].clone());
        }
        source = copy.results[0];
        builder.push(copy);
    }
}

fn read_value(read: &Access, value: Value, definitions: &Definitions, builder: &mut Builder) {
    let (op, result) = (read.op, read.op.results[0]);
    let is_buffer = |&value: &Value| matches!(builder.values.ty(value), Type::MemDesc(_) | Type::MemRef(_));
    let mut sources =
        std::iter::successors(Some(op.operands[0]), |&value| definitions.op(value)?.operands.first().copied());
    let buffer = builder.values.ty(sources.find(is_buffer).unwrap_or(read.place.buffer)).clone();
    let attrs = Attrs::default().with("buffer", Attr::Type(buffer));
    match read.mask.zip(op.operands.get(2)) {
        Some((mask, &other)) => {
            let whole = builder.op(OpKind::StagedRead, &[value], attrs, builder.values.ty(result).clone());
            builder.push(Op::new(OpKind::Select, &[mask, whole, other], &[result], Attrs::default()));
        }
        None => builder.push(Op::new(OpKind::StagedRead, &[value], &[result], attrs)),
    }
}

/// `number` is that of `op`, and ends as that of the last op inside it.
fn edit(op: &mut Op, number: &mut usize, edits: &mut FxHashMap<usize, Vec<Op>>) {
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
