//! What tilesat changed, as the author of the Python would say it.

use std::collections::{BTreeMap, BTreeSet};

use super::access::{ONE_DMA, Transfers};
use super::compute::runs_by_element;
use super::kernel::{is_access, mask_of};
use super::{Change, Machine, Pair};
use crate::ir::{Elem, Op, OpKind, Position, Value};
use crate::optimize::Edit;
use crate::rules::Native;

/// One for each line of Python, which tells of the edit there that saves most.
pub(super) fn describe(pair: &Pair, edits: &[Edit]) -> Vec<Change> {
    let mut lines = BTreeMap::<_, Vec<(&Op, &Edit)>>::new();
    for edit in edits {
        if let Some(op) = pair.input.op_at(edit.site.position).filter(|op| op.kind != OpKind::Constant) {
            lines.entry(pair.input.line_of(op)).or_default().push((op, edit));
        }
    }
    let edited: BTreeSet<Position> = edits.iter().map(|edit| edit.site.position).collect();
    let change = |mut edits: Vec<(&Op, &Edit)>| {
        edits.sort_by(|a, b| b.1.saving.total_cmp(&a.1.saving));
        let mut rules: Vec<String> = Vec::new();
        for (rule, _) in edits.iter().flat_map(|(_, edit)| &edit.rules) {
            if !rules.contains(rule) {
                rules.push(rule.clone());
            }
        }
        let (op, edit) = edits[0];
        let condition = if edit.is_guarded { ", where a test at run time shows that this is safe" } else { "" };
        let saving = edits.iter().map(|(_, edit)| edit.saving).sum::<f64>().round() as i64;
        Change { place: pair.input.place(op), change: became(pair, op, edit, &edited) + condition, rules, saving }
    };
    lines.into_values().map(change).collect()
}

fn became(pair: &Pair, op: &Op, edit: &Edit, edited: &BTreeSet<Position>) -> String {
    let (before, after) = (pair.input.rows_at(op.position), pair.rows(op));
    let is_by = |native: Native| edit.rules.first().is_some_and(|(rule, _)| rule == native.name());
    match op.kind {
        _ if is_by(Native::HoistInvariants) => "is computed once, before its loop".into(),
        _ if is_by(Native::CopyIntoOwnBuffer) => "gets a copy of an operand, which the compiler needs".into(),
        _ if is_by(Native::BarrierForNewLayout) => "gets a barrier before it, since its layout has changed".into(),
        _ if after.is_empty() => "is no longer needed".into(),
        OpKind::For | OpKind::While | OpKind::If => {
            let count = |rows: &[super::Row]| rows.iter().filter(|row| row.op.kind == op.kind).count();
            match count(after) {
                0 => "is gone, and its body runs without it".into(),
                1 => "has less to do on each trip".into(),
                _ => "has several versions, of which the common one does less".into(),
            }
        }
        _ if is_access(op) && !(op.kind == OpKind::Store && super::compute::in_stored_value(pair, op).is_some()) => {
            access_became(pair, op)
        }
        _ if pair.machine == Machine::Scratchpad && runs_by_element(before) != runs_by_element(after) => {
            let words = ["is computed by vector commands, and no longer", "ends one loop that computes a chain of ops"];
            format!("{} element by element", words[usize::from(runs_by_element(after))])
        }
        _ => value_became(pair, op, edited),
    }
}

fn access_became(pair: &Pair, op: &Op) -> String {
    let [was, is] = [&pair.input, &pair.output].map(|kernel| Transfers::of(pair, kernel, op).described(kernel));
    let accesses = || pair.rows(op).iter().map(|row| row.op).filter(|op| is_access(op));
    let lanes = |kernel: &super::Kernel, access: &Op| kernel.ty(access.operands[0]).lanes();
    let shape = pair.input.ty(op.operands[0]).shape();
    match accesses().map(|access| pair.output.ty(access.operands[0]).shape()).find(|&other| other != shape) {
        _ if pair.machine == Machine::Scratchpad && was != is && was == ONE_DMA => {
            format!("is split into {is}, which are cheaper")
        }
        _ if pair.machine == Machine::Scratchpad && was != is => format!("was {was}, and is now {is}"),
        _ if accesses().next().is_none() => "takes its value from an earlier access".into(),
        _ if accesses().all(|access| lanes(&pair.output, access) == 1) && lanes(&pair.input, op) > 1 => {
            "moves only the elements that are used".into()
        }
        Some(other) => format!("moves tiles of {other:?} in the place of {shape:?}"),
        None if mask_of(op).is_some() && accesses().any(|access| mask_of(access).is_none()) => "needs no mask".into(),
        None => "has a cheaper address or mask".into(),
    }
}

fn value_became(pair: &Pair, op: &Op, edited: &BTreeSet<Position>) -> String {
    let (input, output) = (&pair.input, &pair.output);
    let ty = op.results.first().map(|&result| input.ty(result));
    let new_ops = || pair.rows(op).iter().rev().map(|row| row.op);
    let is_narrowed = |new: &Op| new.kind.is_elementwise() && output.ty(new.results[0]).elem() == Some(Elem::I32);
    if ty.and_then(|ty| ty.elem()) == Some(Elem::I64) && new_ops().any(is_narrowed) {
        return "is computed in `tl.int32`".into();
    }
    // A new op has the name of the one that it replaces, so only the names of the op's own, unchanged sources are true.
    let behind = op.results.first().map(|&result| input.behind(result, |_| true)).unwrap_or_default();
    let sources: BTreeSet<Position> =
        behind.into_iter().filter_map(|it| Some(input.definitions.op(it)?.position)).collect();
    let is_plain = |new: &Op| {
        let is_readable = |&operand: &Value| {
            let source = output.definitions.op(operand).filter(|source| source.kind != OpKind::Constant);
            let is_own = |at: Position| at == op.position || !edited.contains(&at) && sources.contains(&at);
            source.is_none_or(|source| is_own(source.position))
        };
        (new.kind.is_elementwise() || matches!(new.kind, OpKind::Constant | OpKind::Splat))
            && new.operands.iter().all(is_readable)
    };
    let gives = |new: &&Op| new.results.first().map(|&result| output.ty(result)) == ty;
    let written = new_ops().find(gives).filter(|_| new_ops().all(is_plain)).map(|new| output.python().op(new));
    match written.filter(|new| *new != input.python().op(op) && !new.contains("...")) {
        Some(new) => format!("is computed as `{new}`"),
        None if op.kind == OpKind::Broadcast => "is made by cheaper copies".into(),
        None => "is computed by cheaper ops".into(),
    }
}
