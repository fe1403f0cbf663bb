//! Why a choice is not cheaper still: forms that the target forbids, and the places where bubbling stopped.

use super::Choice;
use super::choice::bottom_up;
use super::problem::{Alternative, AlternativeId, Via};
use crate::egraph::{Id, Symbol};

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Refusal {
    /// The input op concerned, in [`Skeleton::inputs`](crate::egraph::Skeleton::inputs).
    pub origin: usize,
    pub why: Why,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum Why {
    /// The result of this rule would be cheaper, but has an op that the target forbids.
    Forbidden { rule: usize, op: &'static str, reason: &'static str },
    /// An extract stays below an argument or a result of the skeleton.
    ReachedStatement,
    /// An extract stays below this op, through which no rule takes it.
    NoRule { above: &'static str },
    /// An extract stays below this op, whose whole result is needed anyway.
    NeededAnyway { above: &'static str },
    /// An extract stays below this op, since it would cost no less above it.
    NoCheaper { above: &'static str },
}

pub fn refusals(choice: &Choice) -> Vec<Refusal> {
    let (problem, graph) = (choice.problem, choice.problem.graph);
    let (unbound, estimates) =
        bottom_up(problem, |id| problem.alternatives[id].cycles, |goal| choice.share(goal), |_| None);
    let cycles = |id: AlternativeId| {
        problem.alternatives[id].cycles + problem.subgoals(id).iter().map(|&subgoal| estimates[subgoal]).sum::<f64>()
    };
    let forbidden_in = |start: AlternativeId| {
        let (mut worklist, unbound) = (vec![start], &unbound);
        std::iter::from_fn(move || {
            let id = worklist.pop()?;
            worklist.extend(
                problem
                    .subgoals(id)
                    .iter()
                    .filter(|&&subgoal| choice.uses[subgoal] == 0)
                    .filter_map(|&subgoal| unbound[subgoal]),
            );
            Some(&problem.alternatives[id])
        })
        .take(MAX_SEARCHED)
        .find_map(|alternative| {
            let (node, reason) = alternative.node().zip(alternative.forbidden)?;
            Some(Why::Forbidden { rule: graph.history(node).made_by?.rule, op: graph.operator(node).name(), reason })
        })
    };
    let mut refusals = Vec::new();
    for id in choice.live_alternatives() {
        let alternative = &problem.alternatives[id];
        let Some((node, origin)) = alternative.node().and_then(|node| Some((node, graph.history(node).origin?))) else {
            continue;
        };
        let forbidden = unbound[alternative.goal].filter(|&best| cycles(best) < cycles(id)).and_then(forbidden_in);
        let why = forbidden.or_else(|| graph.operator(node).is_extract().then(|| bubbling_stop(choice, id)).flatten());
        refusals.extend(why.map(|why| Refusal { origin, why }));
    }
    refusals.sort_unstable();
    refusals.dedup();
    refusals
}

/// How many ops of a refused form are searched for the forbidden one.
const MAX_SEARCHED: usize = 64;

fn bubbling_stop(choice: &Choice, extract: AlternativeId) -> Option<Why> {
    let (problem, graph) = (choice.problem, choice.problem.graph);
    let mut source = *problem.subgoals(extract).first()?;
    while let Via::Substitute(_) = problem.alternatives[choice.live(source)?].via {
        source = problem.subgoals(choice.live(source)?)[0];
    }
    let operator = graph.operator(problem.alternatives[choice.live(source)?].node()?);
    let is_extract = |node: Id| graph.operator(node).is_extract();
    let goes_further = |alternative: &Alternative| !alternative.node().is_some_and(is_extract);
    let above = operator.name();
    Some(match operator.symbol {
        Symbol::Leaf(_) => Why::ReachedStatement,
        _ if !problem.alternatives[problem.goals[problem.alternatives[extract].goal].alternatives.clone()]
            .iter()
            .any(goes_further) =>
        {
            Why::NoRule { above }
        }
        _ if choice.uses[source] > 1 => Why::NeededAnyway { above },
        _ => Why::NoCheaper { above },
    })
}
