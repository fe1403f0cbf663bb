//! Reaching stores: which store each read of a local buffer sees.
//!
//! A buffer that does not escape has a chain of states of its own. A read has a *source* if one store gave it all of its
//! elements, whatever the path.

mod history;
mod places;

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::facts::Facts;
use crate::ir::{Definitions, Effect, Function, Op, OpKind, Type, Value};
use history::{BufferUse, History};
use places::Places;

/// What the one store that a read sees has stored, and where.
pub struct Source {
    pub value: Value,
    pub buffer: Value,
    /// The views from there to what is read, in that order.
    pub views: Vec<Value>,
}

/// Why the reads of a buffer, or one of them, have no source.
pub struct Refusal<'a> {
    pub buffer: Value,
    /// The op to blame.
    pub op: &'a Op,
    /// Completes "this op ...".
    pub reason: &'static str,
}

pub struct Staging<'a> {
    history: History<'a>,
    /// By the value that is read.
    pub sources: FxHashMap<Value, Source>,
    /// At most one for each buffer.
    pub refusals: Vec<Refusal<'a>>,
}

impl<'a> Staging<'a> {
    pub fn of(function: &'a Function, facts: &[Facts]) -> Self {
        let places = Places::of(function, facts);
        let history = History::of(function, facts, &places);
        let (values, definitions) = (stored_values(&history), function.definitions());
        let (mut sources, mut refusals) = (FxHashMap::default(), BTreeMap::new());
        let mut refuse = |buffer, op, reason| _ = refusals.entry(buffer).or_insert(Refusal { buffer, op, reason });
        places.escapes.iter().for_each(|(&buffer, &op)| refuse(buffer, op, "lets the buffer escape"));
        for read in &history.reads {
            match source(&history, &values, read, function, &definitions) {
                Ok(source) => _ = sources.insert(read.op.results[0], source),
                Err(reason) => refuse(read.place.buffer, read.op, reason),
            }
        }
        Self { history, sources, refusals: refusals.into_values().collect() }
    }

    /// The reads whose values nothing uses, and the stores to their buffers that no other read may see. Each is given
    /// by its place in program order, with its op and its buffer.
    pub fn needless(&self, use_counts: &[u32]) -> BTreeMap<usize, (&'a Op, Value)> {
        let is_dead = |read: &&BufferUse| {
            read.op.effect() == Effect::Read && read.op.results.iter().all(|result| use_counts[result.index()] == 0)
        };
        let (mut needless, mut seen) = (BTreeMap::new(), usize::MAX);
        // A copy between buffers reads one and writes the other, so it lets the store before it go in turn.
        while std::mem::replace(&mut seen, needless.len()) != needless.len() {
            let is_gone = |read: &&BufferUse| is_dead(read) || needless.contains_key(&read.number);
            let (gone, live): (Vec<_>, Vec<_>) = self.history.reads.iter().partition(is_gone);
            let is_seen = self.history.seen_by(live.into_iter());
            let buffers: rustc_hash::FxHashSet<Value> = gone.iter().map(|read| read.place.buffer).collect();
            let stores = self.history.writes.iter().zip(is_seen).filter_map(|(store, is_seen)| {
                (!is_seen && buffers.contains(&store.place.buffer) && store.op.effect() != Effect::Any).then_some(store)
            });
            needless.extend(gone.iter().copied().chain(stores).map(|used| (used.number, (used.op, used.place.buffer))));
        }
        needless
    }
}

/// For each write, the tensor that it writes, where there is one.
fn stored_values(history: &History) -> Vec<Option<Value>> {
    let mut values: Vec<Option<Value>> = Vec::new();
    for write in &history.writes {
        values.push(match write.op.kind {
            OpKind::LocalAlloc | OpKind::LocalStore | OpKind::DsaToBuffer => Some(write.op.operands[0]),
            OpKind::Store => Some(write.op.operands[1]),
            OpKind::DsaCopy => {
                let read = history.reads.binary_search_by_key(&write.number, |read| read.number).ok();
                read.and_then(|read| values[history.source(&history.reads[read])?])
            }
            _ => None,
        });
    }
    values
}

fn source(
    history: &History,
    values: &[Option<Value>],
    read: &BufferUse,
    function: &Function,
    definitions: &Definitions,
) -> Result<Source, &'static str> {
    if read.op.effect() != Effect::Read {
        return Err("works on the buffer itself");
    }
    let source = history.source(read).ok_or("may see more than one store, or elements that none wrote")?;
    let (store, value) = (&history.writes[source], values[source].ok_or("reads what an op on buffers computed")?);
    let viewed = |&view: &Value| definitions.op(view).filter(|_| view != read.place.buffer)?.operands.first().copied();
    let mut views: Vec<Value> = std::iter::successors(Some(read.op.operands[0]), viewed).collect();
    if store.place == read.place {
        let is_buffer = |&view: &Value| matches!(function.values.ty(view), Type::MemDesc(_) | Type::MemRef(_));
        let buffer = views.into_iter().find(is_buffer).unwrap_or(read.place.buffer);
        return Ok(Source { value, buffer, views: Vec::new() });
    }
    if read.op.kind != OpKind::LocalLoad || !store.place.is_whole() || store.mask.is_some() {
        return Err("reads other elements than were stored, or in another order");
    }
    views.pop();
    views.reverse();
    Ok(Source { value, buffer: read.place.buffer, views })
}
