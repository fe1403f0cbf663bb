//! Where each term stands: out of the loops that it does not depend on, in the arm of a rule-made branch if only that arm
//! uses it, and otherwise where the input had it.

use super::problem::Problem;
use super::terms::{Term, TermId, Terms};
use crate::egraph::{Point, Symbol};
use crate::ir::OpKind;

pub struct Placement {
    /// By point, in order. Stores are left out, since they are statements.
    pub at_point: Vec<Vec<TermId>>,
    /// By rule-made loop, in order.
    pub in_loop: Vec<Vec<TermId>>,
    /// The origins of the input's own ops that have left a loop.
    pub hoisted: Vec<usize>,
}

/// For each term, the point whose version of memory it reads. A rule-made loop reads if anything in it does.
fn reads(problem: &Problem, terms: &[Term]) -> Vec<Option<Point>> {
    let (graph, mut loop_reads) = (problem.graph, vec![false; problem.loops.len()]);
    let read = |term: &Term| {
        let point = match graph.operator(term.node).symbol {
            Symbol::Op(OpKind::Load) => graph.node(term.node).gate,
            Symbol::Build if loop_reads[term.opens?] => graph[term.node].scope.point,
            _ => return None,
        };
        term.inside.into_iter().for_each(|around| loop_reads[around] = true);
        Some(point)
    };
    terms.iter().map(read).collect()
}

pub fn place(problem: &Problem, Terms { terms, roots }: &Terms, hoists: bool) -> Placement {
    let (graph, points) = (problem.graph, &problem.graph.points);
    let mut earliest: Vec<Point> = Vec::with_capacity(terms.len());
    let reads = reads(problem, terms);
    for (term, read) in terms.iter().zip(&reads) {
        let gate = read.unwrap_or(graph.node(term.node).gate);
        earliest.push(term.operands.iter().fold(gate, |point, &operand| point.max(earliest[operand])));
    }

    // For each term, the last point that dominates all its users, and its rank: the index of the first input op that it
    // must not follow. Sorting the terms at a point by rank restores the input's order.
    let mut latest: Vec<Option<(Point, usize)>> = vec![None; terms.len()];
    let require = |latest: &mut Option<(Point, usize)>, point: Point, rank: usize| {
        *latest =
            Some(latest.map_or((point, rank), |known| (points.common_dominator(known.0, point), known.1.min(rank))));
    };
    for (statement, uses) in problem.skeleton.statements.iter().zip(roots) {
        uses.iter().for_each(|&term| require(&mut latest[term], statement.before, usize::MAX));
    }

    let mut ranked = vec![Vec::new(); points.len()];
    let mut hoisted = Vec::new();
    let mut in_loop = vec![Vec::new(); problem.loops.len()];
    for (id, term) in terms.iter().enumerate().rev() {
        let Some((mut point, mut rank)) = latest[id] else { continue };
        let symbol = graph.operator(term.node).symbol;
        if let Some(made_loop) = term.inside {
            in_loop[made_loop].push(id);
        } else if !matches!(symbol, Symbol::Leaf(_) | Symbol::Op(OpKind::Store) | Symbol::Each) {
            if let Some(origin) = graph.history(term.node).origin {
                let input = problem.skeleton.inputs[origin].point;
                if points.dominates(earliest[id], input) {
                    let kept = points.common_dominator(point, input);
                    let is_deeper = |&arm: &Point| {
                        !points.dominates(arm, kept) && points[arm].before_loop == points[kept].before_loop
                    };
                    point = points[point].arm.filter(is_deeper).unwrap_or(kept);
                }
                rank = rank.min(origin);
            }
            if let Some(version) = reads[id] {
                point = points.last_with_memory_of(version, point);
            }
            let (history, unhoisted) = (graph.history(term.node), point);
            // What a rule made was priced outside the loops that it does not depend on, so it always goes there.
            let leaves = hoists || history.made_by.is_some();
            while let Some(before) = points[point].before_loop.filter(|&before| leaves && earliest[id] <= before) {
                point = before;
            }
            let is_work = !term.operands.is_empty() && history.made_by.is_none() && point != unhoisted;
            hoisted.extend(history.origin.filter(|_| is_work));
            ranked[point.index()].push((rank, id));
        }
        term.operands.iter().for_each(|&operand| require(&mut latest[operand], point, rank));
    }
    in_loop.iter_mut().for_each(|body| body.reverse());
    let in_order = |mut terms: Vec<(usize, TermId)>| {
        terms.sort_unstable();
        terms.into_iter().map(|(_, id)| id).collect()
    };
    Placement { at_point: ranked.into_iter().map(in_order).collect(), in_loop, hoisted }
}
