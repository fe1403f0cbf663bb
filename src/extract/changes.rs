//! What a choice changes in the input: which ops, by which rules, and for what saving.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};

use super::Choice;
use super::derivation::rules_behind;
use super::problem::{AlternativeId, GoalId};
use crate::egraph::{Graph, Id, Skeleton};

/// The rewrites that began at one op of the input.
#[derive(Default)]
pub struct Change {
    /// How often each rule, by its index in the schedule, was used.
    pub rules: BTreeMap<usize, u64>,
    /// The one of them that it is credited to.
    pub decided_by: Option<usize>,
    /// Modelled cycles. A value that is dead only through several changes together counts for the first of them, so
    /// the saving of a later one can be negative.
    pub saving: f64,
}

/// By index in [`Skeleton::inputs`](crate::egraph::Skeleton::inputs).
pub fn changes(input: &Choice, output: &Choice) -> BTreeMap<usize, Change> {
    let (problem, graph) = (output.problem, output.problem.graph);
    let mut changes = BTreeMap::<usize, Change>::new();
    let applications = rules_behind(output);
    for &(rule, root) in &applications {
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

    let died = credit_what_died(input, output, &mut changes);
    decide(graph, problem.skeleton, &applications, &died, &mut changes);
    changes
}

/// Makes each change that no rule decided a part of the change at the nearest user of its op that one did.
///
/// When a rule on a load asks for one element of the address, that extract may exist already, left by a rule that was
/// tried on the address and lost. What becomes of it is then booked at the address, although it is the load's doing.
pub fn gathered(mut changes: BTreeMap<usize, Change>, graph: &Graph, skeleton: &Skeleton) -> BTreeMap<usize, Change> {
    let mut deciders = FxHashMap::<usize, usize>::default();
    let Some((&first, _)) = changes.iter().find(|(_, change)| change.decided_by.is_none()) else { return changes };
    for (origin, input) in skeleton.inputs.iter().enumerate().skip(first).rev() {
        let is_decided = changes.get(&origin).is_some_and(|change| change.decided_by.is_some());
        let Some(decider) = is_decided.then_some(origin).or(deciders.get(&origin).copied()) else { continue };
        let operands = graph.node(input.node).children.iter().filter_map(|&child| graph.history(child).origin);
        deciders.extend(operands.map(|operand| (operand, decider)));
        if !is_decided && let Some(part) = changes.remove(&origin) {
            let whole = changes.entry(decider).or_default();
            whole.saving += part.saving;
            part.rules.into_iter().for_each(|(rule, count)| *whole.rules.entry(rule).or_default() += count);
        }
    }
    changes
}

/// A change is decided by a rule that rewrote the op itself or a respelling of it, and not only what that left behind. Of
/// those it is the one that matched the dearest of the ops that the change does away with, and among equals the first.
/// `extract-splat` ends nearly every change that moves an extract, but matches only a splat.
fn decide(
    graph: &Graph,
    skeleton: &Skeleton,
    applications: &BTreeSet<(usize, Id)>,
    died: &FxHashMap<usize, f64>,
    changes: &mut BTreeMap<usize, Change>,
) {
    // By change and rule: the rule's first root, and the ops of the input that it matched or matched a respelling of.
    let mut matched = BTreeMap::<(usize, usize), (Id, BTreeSet<usize>)>::new();
    let as_input = |&node: &Id| {
        let origin = graph.history(node).origin?;
        (graph.operator(node).kind() == Some(skeleton.inputs[origin].op.kind)).then_some(origin)
    };
    for link in &graph.links {
        let rule = link.rule.filter(|&rule| applications.contains(&(rule, link.from)));
        let Some((origin, rule)) = graph.history(link.from).origin.zip(rule) else { continue };
        let are_extracts = [link.from, skeleton.inputs[origin].node].iter().all(|&it| graph.operator(it).is_extract());
        if are_extracts || as_input(&link.from).is_some() {
            let (_, ops) = matched.entry((origin, rule)).or_insert((link.from, BTreeSet::new()));
            ops.extend(link.matched.iter().filter_map(as_input));
        }
    }
    for (&origin, change) in changes {
        let merit = |(&(_, rule), (root, ops)): (&(usize, usize), &(Id, BTreeSet<usize>))| {
            (ops.iter().filter_map(|op| died.get(op)).sum::<f64>() as u64, Reverse(*root), rule)
        };
        change.decided_by = matched.range((origin, 0)..(origin + 1, 0)).map(merit).max().map(|(.., rule)| rule);
    }
}

/// Adds to each change the cycles of its op, and of the operands that became dead with it.
///
/// It follows the operands as the input wrote them, and not `input`'s choice. Once `x + 0` has merged with `x`, that
/// choice has `x` in its place, and the addition's cycles would be credited to nothing.
///
/// Returns the cycles of each op that died.
fn credit_what_died(input: &Choice, output: &Choice, changes: &mut BTreeMap<usize, Change>) -> FxHashMap<usize, f64> {
    let mut died = FxHashMap::default();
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
            *died.entry(op).or_default() += problem.alternatives[id].cycles;
            let operands = &graph.node(problem.skeleton.inputs[op].node).children;
            let is_operand =
                |&id: &AlternativeId| problem.alternatives[id].node().is_some_and(|node| operands.contains(&node));
            worklist.extend(problem.subgoals(id).iter().filter_map(|&subgoal| alternatives(subgoal).find(is_operand)));
        }
    }
    died
}
