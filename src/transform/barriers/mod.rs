//! Which barriers can go once some accesses to local buffers have.
//!
//! A barrier goes only if it ordered such an access, and if it is not the only barrier on some path between two
//! remaining accesses that conflict. Threads are assumed not to communicate through two distinct pointer arguments.

mod flow;
mod repeats;

use petgraph::Direction;
use rustc_hash::FxHashMap;

use crate::facts::Facts;
use crate::facts::memory::Base;
use crate::ir::{Function, Op, Position, Value};
use flow::{Flow, Touch};

/// So many nodes are visited for one function. After that, barriers stay.
const SEARCH_BUDGET: usize = 4_000_000;

pub struct Verdict<'a> {
    pub op: &'a Op,
    /// The barrier's place in program order.
    pub number: usize,
    /// Two accesses that still need it. If there are none, it can go.
    pub orders: Option<[Position; 2]>,
}

/// Judges each barrier that stands between two of the `removed` accesses to one buffer. Those are given by their
/// place in program order, each with its buffer.
pub fn review<'a>(function: &'a Function, facts: &[Facts], removed: &FxHashMap<usize, Value>) -> Vec<Verdict<'a>> {
    let mut spans = FxHashMap::default();
    for (&number, &buffer) in removed {
        let (first, last) = spans.entry(buffer).or_insert((number, number));
        (*first, *last) = (number.min(*first), number.max(*last));
    }
    let mut flow = Flow::of(function, facts, removed);
    let (mut verdicts, mut budget) = (Vec::new(), SEARCH_BUDGET);
    for barrier in std::mem::take(&mut flow.barriers) {
        let is_between = |&(first, last): &(usize, usize)| first < barrier.reach.end && last > barrier.reach.start;
        if budget == 0 || !spans.values().any(is_between) {
            continue;
        }
        let [before, after] = [Direction::Incoming, Direction::Outgoing].map(|side| {
            let (touches, visited) = flow.unfenced(barrier.node, side);
            budget = budget.saturating_sub(visited + spans.len());
            touches
        });
        let orders = conflict(&before, &after).map(|(a, b)| [a.position, b.position]);
        if orders.is_none() {
            flow.lift(barrier.node);
        }
        verdicts.push(Verdict { number: barrier.number, op: barrier.op, orders });
    }
    verdicts
}

/// Two accesses, one of each side, that must keep their order.
fn conflict<'a>(before: &'a [Touch], after: &'a [Touch]) -> Option<(&'a Touch, &'a Touch)> {
    // Two of a kind are enough, since at most one of them is the very op that they are compared with.
    let samples = |touches: &'a [Touch]| {
        let mut counts = FxHashMap::<_, u8>::default();
        let is_sample = |touch: &&Touch| {
            let count = counts.entry((touch.base, touch.writes, touch.repeats_safely)).or_default();
            *count = count.saturating_add(1);
            *count <= 2
        };
        touches.iter().filter(is_sample).collect::<Vec<_>>()
    };
    let (before, after) = (samples(before), samples(after));
    before.iter().flat_map(|&a| after.iter().map(move |&b| (a, b))).find(|(a, b)| {
        let share_memory = a.base == b.base || a.base == Base::Unknown || b.base == Base::Unknown;
        share_memory && (a.writes || b.writes) && !(a.number == b.number && a.repeats_safely)
    })
}
