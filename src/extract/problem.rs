//! The extraction problem, as an AND-OR graph.
//!
//! A *goal* is a value that the program may have to compute, and an *alternative* is one way to compute it, at a price,
//! from its *subgoals*. A solution picks an alternative for each root and for each subgoal of a picked alternative,
//! without a cycle. Its price is the sum over the picked alternatives, so a shared goal is paid for once.

use std::ops::Range;

use super::components::for_each_component;
use crate::egraph::{Cause, Graph, Id, Point, Skeleton};
use crate::target::Role;

/// The penalty for keeping an illegal op of the input. It outweighs any saving, so the op goes if the rules allow.
pub(super) const ILLEGAL: f64 = 1e11;
/// The penalty for a forbidden op that the input did not have, which is worse than keeping a few illegal ones.
pub(super) const NEWLY_FORBIDDEN: f64 = 4.0 * ILLEGAL;
/// The penalty for a hazard of the input that is to go if it can.
pub(super) const SHUNNED: f64 = 1e9;
/// The penalty for an op that a rule has subsumed. It is kept only where the rule's result is forbidden.
pub(super) const SUBSUMED: f64 = 1e7;
/// These three only break ties: in favour of fewer ops and of the input's ops, and against a hazard that the input had.
pub(super) const INPUT_NODE: f64 = 1e-4;
pub(super) const MADE_NODE: f64 = 1e-3;
pub(super) const KNOWN_HAZARD: f64 = 1e-1;

/// Smaller gains are rounding errors.
pub(super) const MIN_GAIN: f64 = 5e-5;

/// Indices into [`Problem::goals`], [`Problem::alternatives`] and [`Problem::loops`].
pub type GoalId = usize;
pub type AlternativeId = usize;
pub type LoopId = usize;

/// A class in a role, or a statement, which has no class.
pub struct Goal {
    pub class: Option<Id>,
    pub role: Role,
    /// The innermost rule-made loop whose counter it depends on.
    pub inside: Option<LoopId>,
    /// Whether it is a scalar in the body of such a loop.
    pub is_loop_scalar: bool,
    pub alternatives: Range<AlternativeId>,
}

/// What an alternative emits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Via {
    Node(Id),
    /// A `build` or an `each`.
    Loop(Id, LoopId),
    /// Nothing: the value of its only subgoal is used in its place.
    Substitute(Cause),
    Statement,
}

/// One way to compute a goal.
pub struct Alternative {
    pub goal: GoalId,
    pub via: Via,
    /// Modelled cycles in one run of the function, without those of its subgoals.
    pub cycles: f64,
    /// What is added to the cycles to steer the choice.
    pub penalty: f64,
    pub forbidden: Option<&'static str>,
    pub is_input: bool,
    /// Whether the input was illegal for the same reason at the same op.
    pub(super) was_illegal: bool,
    pub(super) subgoals: Range<usize>,
}

impl Alternative {
    pub fn price(&self) -> f64 {
        self.cycles + self.penalty
    }

    pub fn node(&self) -> Option<Id> {
        match self.via {
            Via::Node(node) | Via::Loop(node, _) => Some(node),
            Via::Substitute(_) | Via::Statement => None,
        }
    }
}

/// A loop that a rule made.
pub struct MadeLoop {
    pub(super) around: Option<LoopId>,
    pub(super) level: usize,
    pub(super) weight: f64,
    /// The version of memory that loads in it read. It is `None` for a loop that stores, in which no load may stand.
    pub(super) memory: Option<Point>,
}

pub struct Problem<'a> {
    pub graph: &'a Graph,
    pub skeleton: &'a Skeleton<'a>,
    /// The statements come first, in the skeleton's order. They are the roots. The others are sorted by strongly
    /// connected component, with users before their subgoals.
    pub goals: Vec<Goal>,
    pub alternatives: Vec<Alternative>,
    pub loops: Vec<MadeLoop>,
    pub(super) subgoals: Vec<GoalId>,
    /// For each goal, where its part of `users` starts, and then the end of the last part.
    first_user: Vec<usize>,
    users: Vec<AlternativeId>,
    /// For each goal, the first goal of its component. A cycle can only form within one component.
    pub component_of: Vec<GoalId>,
}

/// A problem as it is first listed: its goals are in no order, and many are infeasible.
#[derive(Default)]
pub(super) struct Draft {
    pub goals: Vec<Goal>,
    pub alternatives: Vec<Alternative>,
    pub loops: Vec<MadeLoop>,
    pub subgoals: Vec<GoalId>,
}

impl Draft {
    /// Drops the alternatives that have an infeasible subgoal, and returns the subgoals of those that each goal keeps.
    /// Most classes cannot be computed in most roles, so this removes much of the problem.
    fn prune(&mut self) -> Vec<Range<usize>> {
        let mut is_feasible = vec![true; self.goals.len()];
        let mut spans = vec![0..0; self.goals.len()];
        // Subgoals mostly come after their users, so one backward sweep finds nearly all infeasible goals. One that it
        // misses does no harm, since no choice ever picks it.
        for (id, goal) in self.goals.iter_mut().enumerate().rev() {
            let start = self.alternatives[goal.alternatives.clone()].first().map_or(0, |first| first.subgoals.start);
            let (mut kept, mut end) = (goal.alternatives.start, start);
            for index in goal.alternatives.clone() {
                let own = self.alternatives[index].subgoals.clone();
                if self.subgoals[own.clone()].iter().all(|&subgoal| is_feasible[subgoal]) {
                    // The target's compiler takes the first cover that fits, so a later one that is cheaper cannot be had.
                    if let Some(earlier) = self.alternatives[goal.alternatives.start..kept].last()
                        && matches!(earlier.via, Via::Node(_))
                        && earlier.via == self.alternatives[index].via
                        && earlier.forbidden.or(self.alternatives[index].forbidden).is_none()
                    {
                        self.alternatives[index].cycles = self.alternatives[index].cycles.max(earlier.cycles);
                    }
                    if kept < index {
                        self.subgoals.copy_within(own.clone(), end);
                        self.alternatives[kept] =
                            Alternative { subgoals: end..end + own.len(), ..self.alternatives[index] };
                    }
                    (kept, end) = (kept + 1, end + own.len());
                }
            }
            goal.alternatives.end = kept;
            (is_feasible[id], spans[id]) = (!goal.alternatives.is_empty(), start..end);
        }
        spans
    }

    /// Keeps what the roots can reach, and sorts it.
    pub fn finish<'a>(mut self, graph: &'a Graph, skeleton: &'a Skeleton<'a>) -> Problem<'a> {
        let (spans, roots) = (self.prune(), skeleton.statements.len());
        let mut sorted = Vec::with_capacity(self.goals.len());
        let subgoals = |goal: GoalId| self.subgoals[spans[goal].clone()].iter().copied();
        for_each_component(self.goals.len(), 0..roots, subgoals, |component| {
            if component[0] >= roots {
                sorted.extend(component.iter().enumerate().rev().map(|(place, &goal)| (goal, place)));
            }
        });
        sorted.extend((0..roots).rev().map(|root| (root, 0)));
        sorted.reverse();
        let mut new_id = vec![0; self.goals.len()];
        sorted.iter().enumerate().for_each(|(id, &(goal, _))| new_id[goal] = id);

        let mut goals = Vec::with_capacity(sorted.len());
        let mut alternatives =
            Vec::with_capacity(sorted.iter().map(|&(old, _)| self.goals[old].alternatives.len()).sum());
        let mut subgoals = Vec::with_capacity(sorted.iter().map(|&(old, _)| spans[old].len()).sum());
        for (goal, &(old, _)) in sorted.iter().enumerate() {
            let first = alternatives.len();
            for alternative in &self.alternatives[self.goals[old].alternatives.clone()] {
                let start = subgoals.len();
                subgoals.extend(self.subgoals[alternative.subgoals.clone()].iter().map(|&subgoal| new_id[subgoal]));
                alternatives.push(Alternative { goal, subgoals: start..subgoals.len(), ..*alternative });
            }
            goals.push(Goal { alternatives: first..alternatives.len(), ..self.goals[old] });
        }
        let component_of = sorted.iter().enumerate().map(|(goal, &(_, place))| goal - place).collect();
        let (first_user, users) = users(goals.len(), &alternatives, &subgoals);
        Problem { graph, skeleton, goals, alternatives, loops: self.loops, subgoals, first_user, users, component_of }
    }
}

/// A counting sort of the alternatives by their subgoals.
fn users(goals: usize, alternatives: &[Alternative], subgoals: &[GoalId]) -> (Vec<usize>, Vec<AlternativeId>) {
    let (mut first_user, mut users) = (vec![0; goals + 1], vec![0; subgoals.len()]);
    subgoals.iter().for_each(|&subgoal| first_user[subgoal] += 1);
    (1..=goals).for_each(|goal| first_user[goal] += first_user[goal - 1]);
    for (id, alternative) in alternatives.iter().enumerate().rev() {
        for &subgoal in &subgoals[alternative.subgoals.clone()] {
            first_user[subgoal] -= 1;
            users[first_user[subgoal]] = id;
        }
    }
    (first_user, users)
}

impl Problem<'_> {
    pub fn roots(&self) -> Range<GoalId> {
        0..self.skeleton.statements.len()
    }

    pub fn subgoals(&self, alternative: AlternativeId) -> &[GoalId] {
        &self.subgoals[self.alternatives[alternative].subgoals.clone()]
    }

    /// The alternatives that have `goal` as a subgoal, each as often as it has.
    pub fn users(&self, goal: GoalId) -> &[AlternativeId] {
        &self.users[self.first_user[goal]..self.first_user[goal + 1]]
    }

    pub fn leaves_no_choice(&self) -> bool {
        self.goals.iter().all(|goal| goal.alternatives.len() < 2)
    }

    /// Makes these alternatives as dear as a forbidden op that the input did not have.
    pub fn forbid(&mut self, alternatives: &[AlternativeId]) {
        alternatives.iter().for_each(|&id| self.alternatives[id].penalty = NEWLY_FORBIDDEN);
    }

    /// Makes every other way to compute what `rule` matched at this op of the input dearer than that rule's result.
    pub fn insist_on(&mut self, rule: usize, origin: usize) {
        let graph = self.graph;
        let links = graph
            .links
            .iter()
            .filter(|link| link.rule == Some(rule) && graph.history(link.from).origin == Some(origin));
        let (matched, results): (Vec<Id>, Vec<Id>) = links.map(|link| (graph.find(link.from), link.to)).unzip();
        for alternative in &mut self.alternatives {
            let is_matched = self.goals[alternative.goal].class.is_some_and(|class| matched.contains(&class));
            let is_other = match alternative.via {
                Via::Node(node) | Via::Loop(node, _) => !results.contains(&node),
                Via::Substitute(cause) => cause.rule != rule,
                Via::Statement => false,
            };
            if is_matched && is_other {
                alternative.penalty += 16.0 * NEWLY_FORBIDDEN;
            }
        }
    }

    /// Makes the hazards of the input with these reasons go wherever the rules allow, at any price.
    pub fn shun(&mut self, reasons: &[&str]) {
        let is_shunned =
            |it: &&mut Alternative| it.penalty < SHUNNED && it.forbidden.is_some_and(|it| reasons.contains(&it));
        self.alternatives.iter_mut().filter(is_shunned).for_each(|alternative| alternative.penalty += SHUNNED);
    }

    /// Lowers the penalty on the input's illegal ops to a tie-break. Returns false if the input has none.
    pub fn tolerate_illegal_input(&mut self) -> bool {
        let is_known = |alternative: &&mut Alternative| alternative.was_illegal;
        self.alternatives.iter_mut().filter(is_known).map(|alternative| alternative.penalty = KNOWN_HAZARD).count() > 0
    }
}
