//! What a choice changes in the input: which ops, by which rules, and for what saving.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::Choice;
use super::derivation::rules_behind;
use super::problem::{AlternativeId, GoalId};

/// The rewrites that began at one op of the input.
#[derive(Default)]
pub struct Change {
    /// How often each rule, by its index in the schedule, was used.
    pub rules: BTreeMap<usize, u64>,
    /// Modelled cycles. A value that is dead only through several changes together counts for the first of them, so
    /// the saving of a later one can be negative.
    pub saving: f64,
}

/// By index in [`Skeleton::inputs`](crate::egraph::Skeleton::inputs).
pub fn changes(input: &Choice, output: &Choice) -> BTreeMap<usize, Change> {
    let (problem, graph) = (output.problem, output.problem.graph);
    let mut changes = BTreeMap::<usize, Change>::new();
    for (rule, root) in rules_behind(output) {
        if let Some(origin) = graph.history(root).origin {
            *changes.entry(origin).or_default().rules.entry(rule).or_default() += 1;
        }
    }
    for alternative in output
        .live_alternatives()
        .map(|alternative| &problem.alternatives[alternative])
        .filter(|alternative| !alternative.is_input)
    {
        if let Some(change) = alternative.node().and_then(|node| changes.get_mut(&graph.history(node).origin?)) {
            change.saving -= alternative.cycles;
        }
    }

    credit_what_died(input, output, &mut changes);
    changes
}

/// Adds to each change the cycles of its op, and of the operands that became dead with it.
///
/// It follows the operands as the input wrote them, and not `input`'s choice. Once `x + 0` has merged with `x`, that
/// choice has `x` in its place, and the addition's cycles would be credited to nothing.
fn credit_what_died(input: &Choice, output: &Choice, changes: &mut BTreeMap<usize, Change>) {
    let (problem, graph) = (output.problem, output.problem.graph);
    let input_op = |id: AlternativeId| {
        let alternative = Some(&problem.alternatives[id]).filter(|alternative| alternative.is_input)?;
        Some((graph.history(alternative.node()?).origin?, problem.goals[alternative.goal].role))
    };
    let alternatives = |goal: GoalId| input.chosen[goal].into_iter().chain(problem.goals[goal].alternatives.clone());
    let mut changed: Vec<(usize, AlternativeId)> =
        (input.live_alternatives().flat_map(|live| alternatives(problem.alternatives[live].goal)))
            .filter_map(|id| Some((input_op(id)?.0, id)).filter(|(origin, _)| changes.contains_key(origin)))
            .collect();
    changed.sort_by_key(|&(origin, _)| origin);
    let mut settled: FxHashSet<_> = output.live_alternatives().filter_map(input_op).collect();
    for (origin, id) in changed {
        let mut worklist = vec![id];
        while let Some(id) = worklist.pop() {
            let Some((op, _)) = input_op(id).filter(|&op| settled.insert(op)) else { continue };
            changes.entry(origin).or_default().saving += problem.alternatives[id].cycles;
            let operands = &graph.node(problem.skeleton.inputs[op].node).children;
            let is_operand =
                |&id: &AlternativeId| problem.alternatives[id].node().is_some_and(|node| operands.contains(&node));
            worklist.extend(problem.subgoals(id).iter().filter_map(|&subgoal| alternatives(subgoal).find(is_operand)));
        }
    }
}
