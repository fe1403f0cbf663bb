//! Which alternatives led to a forbidden op that no price foresaw.
//!
//! The target's compiler takes the first cover that fits an op's operands as they are spelled, which need not be the one
//! that was chosen, and some of its faults depend on several ops. Both show only in `cost(IR)` of the finished function.

use rustc_hash::FxHashSet;

use super::Choice;
use super::problem::{AlternativeId, NEWLY_FORBIDDEN};
use crate::egraph::Id;
use crate::target::Cost;

/// The alternatives to do without, if `choice` made a function of cost `output` from one of cost `input`: those of each
/// rule-made node that has a new finding, or that has one of the input's ops with a new finding as an operand.
pub fn blame(choice: &Choice, output: &Cost, input: &Cost) -> Vec<AlternativeId> {
    let (problem, graph) = (choice.problem, choice.problem.graph);
    let known: FxHashSet<_> = input.problems.iter().chain(&input.warnings).map(|it| (it.position, it.reason)).collect();
    let new = output.problems.iter().chain(&output.warnings).filter(|it| !known.contains(&(it.position, it.reason)));
    let faulty: FxHashSet<_> = new.map(|finding| (finding.position, finding.kind)).collect();
    let is_faulty = |node: Id| {
        let position = graph.history(node).origin.map(|origin| problem.skeleton.inputs[origin].op.position);
        position.zip(graph.operator(node).kind()).is_some_and(|op| faulty.contains(&op))
    };
    let is_faulty_input =
        |id: AlternativeId| problem.alternatives[id].is_input && problem.alternatives[id].node().is_some_and(is_faulty);
    let blamed_node = |id: AlternativeId| {
        let node = problem.alternatives[id].node().filter(|_| !problem.alternatives[id].is_input)?;
        let mut operands = problem.subgoals(id).iter().filter_map(|&subgoal| choice.live(subgoal));
        (is_faulty(node) || operands.any(is_faulty_input)).then_some(node)
    };
    let blamed: FxHashSet<Id> = choice.live_alternatives().filter_map(blamed_node).collect();
    let is_blamed = |&id: &AlternativeId| {
        let alternative = &problem.alternatives[id];
        alternative.penalty < NEWLY_FORBIDDEN && alternative.node().is_some_and(|node| blamed.contains(&node))
    };
    (0..problem.alternatives.len()).filter(is_blamed).collect()
}
