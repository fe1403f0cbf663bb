//! Guards round a part of a function: one access, one loop, or the rest of a block.
//!
//! A condition may depend on a loop's counter or on a loaded size, or the function may have an op that must not be
//! copied. The part that wants the condition is then taken out as a function, for which the condition is one on its
//! arguments. It comes back with its guard, if one pays, and later passes leave that as it is.

use std::collections::BTreeSet;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::candidate::Candidate;
use super::guards::Variants;
use super::search::{Search, State};
use crate::ir::{Block, Function, Op, OpKind, VERSIONED, Value};
use crate::rules::Policy;
use crate::transform::duplicates;
use crate::transform::outline::{Host, Outlined};

/// Each part takes passes of its own.
const MOST_PARTS: usize = 24;

/// A stretch of a block, by the places in program order of its first op and of the op after its last.
struct Part<'a> {
    places: Range<usize>,
    ops: &'a [Op],
}

fn size(op: &Op) -> usize {
    let mut size = 0;
    op.walk(&mut |_| size += 1);
    size
}

impl Search<'_> {
    /// `None` if no such guard pays.
    pub fn with_local_guards(&mut self, state: &State) -> Result<Option<State>, String> {
        let function = &state.start.function;
        // With threads, a tile that passes through a branch loses what the backend knows of it, so one large arm is
        // better than several small ones. Without, each guess may as well stand or fall by itself.
        let (can_copy, is_alone) = (self.can_copy(function), !self.optimizer.target.has_threads());
        let proposals = state.pass.assumptions.proposals.values().zip(&state.pass.proposed_at);
        let is_local = |&(each, _): &(&crate::rules::Proposal, _)| {
            !each.is_testable || !can_copy || is_alone && each.likelihood < 1.0
        };
        let sites: BTreeSet<usize> = proposals.filter(is_local).map(|(_, &place)| place).collect();
        let mut parts = Vec::new();
        self.find_parts(&function.op, 0, &sites, &mut parts);
        if parts.is_empty() || self.is_guarded {
            return Ok(None);
        }

        let (host, mut edits) = (Host::new(function), state.start.edits.clone());
        let mut guarded = Vec::new();
        for part in parts.into_iter().take(MOST_PARTS) {
            if let Some(outlined) = host.outline(part.ops)
                && let Some(best) = self.guarded_part(&outlined.function)?
            {
                edits.extend(best.edits);
                guarded.push((part.places, outlined, best.function));
            }
        }
        if guarded.is_empty() {
            return Ok(None);
        }
        let Some(start) = self.optimizer.finished(function, spliced(function, &guarded), edits)? else {
            return Ok(None);
        };
        let start = Candidate { gains_more: state.start.gains_more, ..start };
        let pass = self.pass(&start, Policy::default())?;
        let pays =
            |pass: &super::pass::Pass| self.draw(1).is_some() || self.rank(&pass.best) < self.rank(&state.pass.best);
        Ok(pass.filter(pays).map(|pass| State { start, pass }))
    }

    fn guarded_part(&mut self, part: &Function) -> Result<Option<Candidate>, String> {
        let start = Candidate::new(part.clone(), Vec::new(), &self.optimizer.target)?;
        let Some(mut pass) = self.pass(&start, Policy::default())? else { return Ok(None) };
        let conditional = self.conditional_starts(&start, &mut pass)?;
        self.with_guards(&State { start, pass }, Variants { conditional, ..Variants::default() })
    }

    /// The parts inside `parent`, which has that place, in program order.
    fn find_parts<'f>(&self, parent: &'f Op, mut place: usize, sites: &BTreeSet<usize>, parts: &mut Vec<Part<'f>>) {
        let target = &self.optimizer.target;
        let is_obstacle = |op: &Op| op.any(&|op| target.forbids_a_copy(op));
        place += 1;
        for block in parent.blocks() {
            let mut rest = &block.ops[..];
            while let [op, later @ ..] = rest {
                let stands_alone = op.kind.is_loop()
                    || !target.has_threads() && matches!(op.kind, OpKind::Load | OpKind::Store | OpKind::AtomicRmw);
                let is_site = sites.contains(&place) && !later.is_empty() && !is_obstacle(op);
                let length = match is_site && !stands_alone {
                    true => rest[..later.len()].iter().take_while(|op| !is_obstacle(op)).count(),
                    false => 1,
                };
                let places = place..place + rest[..length].iter().map(size).sum::<usize>();
                // A branch in a loop with a dot would keep that loop from being pipelined.
                let is_open = matches!(op.kind, OpKind::For | OpKind::While | OpKind::If)
                    && !op.attrs.has(VERSIONED)
                    && !(op.kind.is_loop() && is_obstacle(op));
                if is_site {
                    parts.push(Part { places: places.clone(), ops: &rest[..length] });
                } else if is_open && sites.range(places.clone()).next().is_some() {
                    self.find_parts(op, place, sites, parts);
                }
                (place, rest) = (places.end, &rest[length..]);
            }
        }
    }
}

/// `function` with each part in its new version.
fn spliced(function: &Function, parts: &[(Range<usize>, Outlined, Function)]) -> Function {
    fn splice(parent: &mut Op, place: &mut usize, new: &mut FxHashMap<usize, (usize, Vec<Op>)>) {
        for Block { ops, .. } in parent.blocks_mut() {
            let mut end = 0;
            for mut op in std::mem::take(ops) {
                *place += 1;
                if let Some((last, replacement)) = new.remove(place) {
                    end = last;
                    ops.extend(replacement);
                }
                if *place < end {
                    *place += size(&op) - 1;
                } else {
                    splice(&mut op, place, new);
                    ops.push(op);
                }
            }
        }
    }
    let (mut whole, mut renamed) = (function.clone(), FxHashMap::<Value, Value>::default());
    let inlined = |(places, outlined, new): &(Range<usize>, Outlined, Function)| {
        (places.start, (places.end, outlined.inlined(new, &mut whole.values, &mut renamed)))
    };
    let mut new = parts.iter().map(inlined).collect();
    splice(&mut whole.op, &mut 0, &mut new);
    // A part may give back one of its own arguments, which an earlier part has given.
    let newest =
        |value: Value| std::iter::successors(Some(value), |value| renamed.get(value).copied()).last().unwrap_or(value);
    whole.op.walk_mut(&mut |op| op.uses_mut().for_each(|used| *used = newest(*used)));
    duplicates::merge_scalars(&mut whole);
    whole
}
