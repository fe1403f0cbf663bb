//! Which barriers are shown to be needless. `docs/staging.md` states the one thing that this assumes.

use std::fmt;

use petgraph::Direction;
use rustc_hash::FxHashMap;

use super::flow::{Flow, Signal, Touch};
use super::footprint::Footprints;
use crate::facts::Facts;
use crate::facts::memory::Base;
use crate::ir::{Function, Op, OpKind, Position, Value};

/// So many nodes, pairs of accesses and lanes are looked at for one function. After that, barriers stay.
const SEARCH_BUDGET: usize = 4_000_000;

pub struct Verdict<'a> {
    pub op: &'a Op,
    /// The barrier's place in program order, where the function itself is 0.
    pub number: usize,
    /// Why it stays. Those with no need may all go together.
    pub need: Option<Need>,
}

/// Why a barrier stays. It is shown as a remark on that barrier.
#[derive(Clone, Copy, Debug)]
pub enum Need {
    /// Different threads may reach one address with these two ops.
    Orders([Position; 2]),
    /// The second op may tell another program that the first is done.
    Publishes([Position; 2]),
    /// The first op may wait for another program, and no thread must come to the second before that.
    Awaits([Position; 2]),
    NotAnalysed,
}

impl fmt::Display for Need {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Orders([a, b]) => write!(f, "it also orders the accesses at lines {} and {}", a.line, b.line),
            Self::Publishes([a, b]) => {
                write!(
                    f,
                    "it also completes the access at line {} before what may be a flag at line {}",
                    a.line, b.line
                )
            }
            Self::Awaits([a, b]) => {
                write!(f, "it also holds the access at line {} until what may be a wait at line {}", b.line, a.line)
            }
            Self::NotAnalysed => write!(f, "the function has too many accesses to show that it is needless"),
        }
    }
}

/// The barriers that can run between two removed accesses to one buffer. `buffer_of` gives the buffer of each removed
/// access, and `None` for any other op.
pub fn candidates(function: &Function, buffer_of: impl Fn(&Op) -> Option<Value>) -> Vec<&Op> {
    let (mut spans, mut number) = (FxHashMap::default(), 0);
    function.op.walk(&mut |op| {
        if let Some(buffer) = buffer_of(op) {
            spans.entry(buffer).or_insert((number, number)).1 = number;
        }
        number += 1;
    });
    // In the order of their starts, each with the furthest end so far.
    let mut spans: Vec<(usize, usize)> = spans.into_values().collect();
    spans.sort_unstable();
    (1..spans.len()).for_each(|index| spans[index].1 = spans[index].1.max(spans[index - 1].1));
    let barriers = Flow::of(function, &|_| false).barriers.into_iter().filter(|barrier| {
        let earlier = &spans[..spans.partition_point(|&(first, _)| first < barrier.reach.end)];
        earlier.last().is_some_and(|&(_, last)| last > barrier.reach.start)
    });
    barriers.map(|barrier| barrier.op).collect()
}

/// Judges each barrier that `is_candidate`, as if the accesses for which `is_removed` holds were gone already.
pub fn review<'a>(
    function: &'a Function,
    facts: &[Facts],
    is_removed: impl Fn(&Op) -> bool,
    is_candidate: impl Fn(&Op) -> bool,
) -> Vec<Verdict<'a>> {
    let mut flow = Flow::of(function, &is_removed);
    let mut search = Search { footprints: Footprints::new(function, facts), budget: SEARCH_BUDGET };
    let barriers = std::mem::take(&mut flow.barriers).into_iter().filter(|barrier| is_candidate(barrier.op));
    let verdicts = barriers.map(|barrier| {
        let need = if search.budget == 0 {
            Some(Need::NotAnalysed)
        } else {
            let [before, after] = [Direction::Incoming, Direction::Outgoing].map(|side| {
                let (touches, visited) = flow.unfenced(barrier.node, side);
                search.budget = search.budget.saturating_sub(visited);
                touches
            });
            before.iter().find_map(|a| after.iter().find_map(|b| search.need(a, b)))
        };
        if need.is_none() {
            flow.lift(barrier.node);
        }
        Verdict { op: barrier.op, number: barrier.number, need }
    });
    verdicts.collect()
}

struct Search<'a> {
    footprints: Footprints<'a>,
    budget: usize,
}

impl Search<'_> {
    /// Why `earlier` and `later` need a barrier between them.
    fn need(&mut self, earlier: &Touch, later: &Touch) -> Option<Need> {
        let Some(budget) = self.budget.checked_sub(1) else { return Some(Need::NotAnalysed) };
        self.budget = budget;
        let positions = [earlier.op.position, later.op.position];
        if self.may_race(earlier, later) {
            return Some(Need::Orders(positions));
        }
        let is_global = |touch: &Touch| !matches!(touch.base, Base::Buffer(_));
        let announced = if earlier.writes { Signal::OfWrites } else { Signal::OfAllAccesses };
        if is_global(earlier) && later.signal >= announced && !std::ptr::eq(earlier.op, later.op) {
            return Some(Need::Publishes(positions));
        }
        (earlier.may_wait && is_global(later)).then_some(Need::Awaits(positions))
    }

    fn may_race(&mut self, earlier: &Touch, later: &Touch) -> bool {
        // Triton itself puts a barrier between the birth of a buffer and a load from it.
        let is_fenced_by_triton = (earlier.op.kind, later.op.kind) == (OpKind::LocalAlloc, OpKind::LocalLoad)
            || later.op.kind == OpKind::LocalAlloc && matches!(earlier.op.kind, OpKind::LocalAlloc | OpKind::LocalLoad);
        match (earlier.base, later.base) {
            _ if !earlier.writes && !later.writes || is_fenced_by_triton => false,
            (Base::Unknown, _) | (_, Base::Unknown) => true,
            (a, b) if a != b => false,
            _ => self.footprints.may_collide(earlier.op, later.op, &mut self.budget),
        }
    }
}
