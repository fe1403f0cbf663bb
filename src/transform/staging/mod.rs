//! Finds the stores to local buffers that only pass a value on to later reads, and takes them out.
//!
//! Each of those reads becomes a [`OpKind::StagedRead`] of the stored value, and `rules/staging.rules` says what that
//! equals. A store qualifies if its buffer does not escape, and if every read that may see it sees nothing else.

mod history;
mod places;
mod rewrite;

use std::collections::BTreeMap;

use crate::facts::{self, Facts};
use crate::ir::{Effect, Function, Op, OpKind, Value};
use history::{Access, History};
use places::Places;
pub use rewrite::Exposed;

/// A store that can go, with the reads that see it. Nothing reads a dead store.
pub struct Stage<'a> {
    store: Access<'a>,
    value: Option<Value>,
    reads: Vec<Access<'a>>,
}

impl Stage<'_> {
    pub fn op(&self) -> &Op {
        self.store.op
    }

    pub fn reads(&self) -> impl Iterator<Item = &Op> {
        self.reads.iter().map(|read| read.op)
    }

    pub fn buffer(&self) -> Value {
        self.store.place.buffer
    }

    pub fn is_dead(&self) -> bool {
        self.reads.is_empty()
    }

    /// The outermost loop around its first read, counted in program order.
    pub fn nest(&self) -> Option<usize> {
        self.reads.first()?.loops.first().copied()
    }

    /// Whether its value would have to stay in registers through a loop.
    pub fn outlasts_a_loop(&self) -> bool {
        self.reads.iter().any(|read| read.loops != self.store.loops)
    }

    /// Whether it is read through a view, for which there must still be a buffer.
    pub fn needs_buffer(&self) -> bool {
        self.reads.iter().any(|read| read.place != self.store.place)
    }
}

/// Why the stores to a buffer, or one of them, must stay.
pub struct Refusal<'a> {
    pub buffer: Value,
    /// The op to blame.
    pub op: &'a Op,
    /// Completes "this op ...".
    pub reason: &'static str,
}

pub struct Staging<'a> {
    function: &'a Function,
    facts: Vec<Facts>,
    /// In program order.
    pub stages: Vec<Stage<'a>>,
    /// At most one for each buffer.
    pub refusals: Vec<Refusal<'a>>,
}

impl<'a> Staging<'a> {
    pub fn of(function: &'a Function) -> Self {
        let facts = facts::analyze(function);
        let places = Places::of(function, &facts);
        let history = History::of(function, &facts, &places);
        let values = stored_values(&history);
        let verdicts: Vec<_> = history.reads.iter().map(|read| source(&history, &values, read)).collect();
        let refused = || history.reads.iter().zip(&verdicts).filter_map(|(read, verdict)| Some((read, verdict.err()?)));

        let mut refusals = BTreeMap::new();
        let escapes = places.escapes.iter().map(|(&buffer, &op)| (buffer, op, "lets the buffer escape"));
        for (buffer, op, reason) in escapes.chain(refused().map(|(read, why)| (read.place.buffer, read.op, why))) {
            refusals.entry(buffer).or_insert(Refusal { buffer, op, reason });
        }

        let must_stay = history.seen_by(refused().map(|(read, _)| read));
        let History { reads, writes, .. } = history;
        let mut stages: Vec<_> =
            writes.into_iter().zip(values).map(|(store, value)| Stage { store, value, reads: Vec::new() }).collect();
        for (read, source) in reads.into_iter().zip(verdicts) {
            if let Ok(source) = source {
                stages[source].reads.push(read);
            }
        }
        let can_go =
            |(stage, stays): (Stage<'a>, bool)| (!stays && stage.op().effect() != Effect::Any).then_some(stage);
        let stages = stages.into_iter().zip(must_stay).filter_map(can_go).collect();
        Self { function, facts, stages, refusals: refusals.into_values().collect() }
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

/// The write whose value `read` gives back, or why there is none.
fn source(history: &History, values: &[Option<Value>], read: &Access) -> Result<usize, &'static str> {
    if read.op.effect() != Effect::Read {
        return Err("works on the buffer itself");
    }
    let source = history.source(read).ok_or("may see more than one store, or elements that none wrote")?;
    let store = &history.writes[source];
    let is_view_of_whole = read.op.kind == OpKind::LocalLoad && store.place.is_whole() && store.mask.is_none();
    match values[source] {
        None => Err("reads what an op on buffers computed"),
        Some(_) if store.place == read.place || is_view_of_whole => Ok(source),
        Some(_) => Err("reads other elements than were stored, or in another order"),
    }
}
