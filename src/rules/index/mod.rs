//! Indices as polynomials, which is what free reassociation and distribution would make of them.
//!
//! A remainder is its dividend less a multiple of its quotient. So once an index is multiplied out, the digits of a flat
//! index cancel: `x % a + x / a * a` is `x - x / a * a + x / a * a`, which is `x`.

mod read;
mod sum;
mod write;

use smallvec::SmallVec;

use crate::egraph::{Graph, Id};
use crate::facts::{Interval, Step};
use crate::ir::{Elem, IntPredicate, OpKind};
use read::Reader;

/// Only the latest orders are tried, so that a function with very many loops takes linear time.
const MOST_ORDERS: usize = 64;

/// Whether a comparison is true because of what a loop or an assumption says of two scalars. From `i + 7 < n` follows
/// `i + lane < n`, where no lane is above 7.
pub fn follows_from_orders(graph: &Graph, condition: Id) -> bool {
    !graph.orders.is_empty()
        && graph.ops(condition).filter(|op| op.1 == OpKind::Cmpi).any(|(node, _, operands)| {
            match IntPredicate::of(&graph.operator(node).attrs) {
                Some(IntPredicate::Slt) => is_below(graph, operands[0], operands[1], 1),
                Some(IntPredicate::Sle) => is_below(graph, operands[0], operands[1], 0),
                Some(IntPredicate::Sgt) => is_below(graph, operands[1], operands[0], 1),
                Some(IntPredicate::Sge) => is_below(graph, operands[1], operands[0], 0),
                _ => false,
            }
        })
}

/// The narrowest and smallest value that has just the numbers of `class`.
fn bare(graph: &Graph, mut class: Id) -> Id {
    use OpKind::*;
    let is_smaller = |source: Id, class: Id| {
        (graph.ty(source).bytes(), graph.ty(source).rank()) < (graph.ty(class).bytes(), graph.ty(class).rank())
    };
    class = graph.resolve(class);
    while let Some((.., operands)) = graph.ops(class).find(|(_, kind, operands)| {
        matches!(kind, Extsi | Splat | Broadcast | ExpandDims) && is_smaller(operands[0], class)
    }) {
        class = operands[0];
    }
    class
}

fn is_below(graph: &Graph, value: Id, bound: Id, gap: i64) -> bool {
    let (value, bound) = (bare(graph, value), bare(graph, bound));
    let orders = graph.orders.iter().rev().take(MOST_ORDERS).filter(|order| bare(graph, order.greater) == bound);
    orders.into_iter().any(|order| {
        let less = bare(graph, order.less);
        let distance = || {
            let elem = graph.ty(less).elem().filter(|&elem| graph.ty(value).elem() == Some(elem))?;
            // The order holds only where both of its own sides are available. What stands for them may be so more widely:
            // the counter of a loop that makes at most one trip is its lower bound, which need not be below the upper.
            let point = graph[value].scope.point.max(graph[bound].scope.point);
            [order.less, order.greater].iter().all(|&side| graph.is_available(side, point)).then_some(())?;
            let mut reader = Reader::new(graph, elem, false);
            let difference = reader.whole(value)?.plus(&reader.whole(less)?.scaled(-1)?)?;
            let (lo, hi) = reader.range(&difference)?;
            let never_wraps = i128::from(graph[less].facts.range.lo) + lo >= Interval::of_type(elem).lo.into();
            never_wraps.then_some(hi)
        };
        distance().is_some_and(|most| most <= i128::from(order.gap - gap))
    })
}

/// Whether the first lane of a mask is on whenever any is, as in `start + lane < n`.
pub fn is_prefix(graph: &Graph, mask: Id, depth: usize) -> bool {
    let ascends = |index: Id| {
        let (facts, bits) = (&graph[index].facts, graph.ty(index).elem().map_or(64, Elem::bits));
        // A wrap between neighbours would put them nearly 2^bits apart.
        let room = (1i128 << bits) - (i128::from(facts.range.hi) - i128::from(facts.range.lo));
        facts.steps.iter().all(|step| matches!(*step, Step::Exact(step @ 0..) if i128::from(step) < room))
    };
    let mask = graph.resolve(mask);
    let is_shown = |(node, kind, operands): (Id, OpKind, SmallVec<[Id; 4]>)| match kind {
        OpKind::Andi | OpKind::Broadcast | OpKind::ExpandDims => {
            operands.iter().all(|&part| is_prefix(graph, part, depth - 1))
        }
        OpKind::Cmpi => {
            let is_below = IntPredicate::of(&graph.operator(node).attrs) == Some(IntPredicate::Slt);
            is_below && ascends(operands[0]) && graph[operands[1]].facts.is_uniform()
        }
        _ => false,
    };
    graph[mask].facts.is_uniform() || depth > 0 && graph.ops(mask).take(4).any(is_shown)
}
