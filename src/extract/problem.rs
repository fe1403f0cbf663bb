//! The extraction problem, as an AND-OR graph.
//!
//! A *goal* is a value that the program may have to compute, and an *alternative* is one way to compute it, at a price,
//! from its *subgoals*. A solution picks an alternative for each root and for each subgoal of a picked alternative,
//! without a cycle. Its price is the sum over the picked alternatives, so a shared goal is paid for once.

use std::ops::Range;

use petgraph::graph::DiGraph;
use smallvec::SmallVec;

use crate::egraph::{Cause, Graph, Id, Point, Skeleton};
use crate::target::Role;

/// The penalty for keeping an illegal op of the input. It outweighs any saving, so the op goes if the rules allow.
pub(super) const ILLEGAL: f64 = 1e11;
/// The penalty for a forbidden op that the input did not have, which is worse than keeping a few illegal ones.
pub(super) const NEWLY_FORBIDDEN: f64 = 4.0 * ILLEGAL;
/// These three only break ties: in favour of fewer ops and of the input's ops, and against a hazard that the input had.
pub(super) const INPUT_NODE: f64 = 1e-4;
pub(super) const MADE_NODE: f64 = 1e-3;
pub(super) const KNOWN_HAZARD: f64 = 1e-1;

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
    /// The statements come first, in the skeleton's order. They are the roots.
    pub goals: Vec<Goal>,
    pub alternatives: Vec<Alternative>,
    pub loops: Vec<MadeLoop>,
    pub(super) subgoals: Vec<GoalId>,
    /// For each goal, the alternatives that have it as a subgoal.
    pub(super) users: Vec<SmallVec<[AlternativeId; 2]>>,
    /// The goals that have alternatives, by strongly connected component, with subgoals before their users. A cycle
    /// can only form within one component.
    pub(super) order: Vec<GoalId>,
    pub component_of: Vec<usize>,
}

impl<'a> Problem<'a> {
    pub fn roots(&self) -> Range<GoalId> {
        0..self.skeleton.statements.len()
    }

    pub fn components(&self) -> impl DoubleEndedIterator<Item = &[GoalId]> {
        self.order.chunk_by(|&a, &b| self.component_of[a] == self.component_of[b])
    }

    pub fn subgoals(&self, alternative: AlternativeId) -> &[GoalId] {
        &self.subgoals[self.alternatives[alternative].subgoals.clone()]
    }

    pub fn users(&self, goal: GoalId) -> &[AlternativeId] {
        &self.users[goal]
    }

    pub fn leaves_no_choice(&self) -> bool {
        self.goals.iter().all(|goal| goal.alternatives.len() < 2)
    }

    /// Lowers the penalty on the input's illegal ops to a tie-break. Returns false if the input has none.
    pub fn tolerate_illegal_input(&mut self) -> bool {
        let is_known = |alternative: &&mut Alternative| alternative.was_illegal;
        self.alternatives.iter_mut().filter(is_known).map(|alternative| alternative.penalty = KNOWN_HAZARD).count() > 0
    }

    /// Drops the alternatives that have an infeasible subgoal, and then those that no root can reach. Most classes
    /// cannot be computed in most roles, so this removes much of the problem.
    pub(super) fn prune(&mut self) {
        let mut is_feasible = vec![true; self.goals.len()];
        let is_open = |alternative: AlternativeId, is_feasible: &[bool]| {
            self.subgoals(alternative).iter().all(|&subgoal| is_feasible[subgoal])
        };
        // Subgoals mostly come after their users, so one backward sweep finds nearly all infeasible goals. One that it
        // misses does no harm, since no choice ever picks it.
        for (id, goal) in self.goals.iter().enumerate().rev() {
            is_feasible[id] = goal.alternatives.clone().any(|alternative| is_open(alternative, &is_feasible));
        }
        let (mut is_reached, mut is_kept) = (vec![false; self.goals.len()], vec![false; self.alternatives.len()]);
        let mut worklist: Vec<GoalId> = self.roots().collect();
        while let Some(goal) = worklist.pop() {
            if !std::mem::replace(&mut is_reached[goal], true) {
                for alternative in
                    self.goals[goal].alternatives.clone().filter(|&alternative| is_open(alternative, &is_feasible))
                {
                    is_kept[alternative] = true;
                    worklist.extend(self.subgoals(alternative));
                }
            }
        }
        let mut end = 0;
        for goal in &mut self.goals {
            let start = end;
            end += goal.alternatives.clone().filter(|&alternative| is_kept[alternative]).count();
            goal.alternatives = start..end;
        }
        let mut is_kept = is_kept.into_iter();
        self.alternatives.retain(|_| is_kept.next() == Some(true));
    }

    /// Finds each goal's users, and the strongly connected components.
    pub(super) fn link(&mut self) {
        let mut links = DiGraph::<(), (), usize>::with_capacity(self.goals.len(), self.subgoals.len());
        self.goals.iter().for_each(|_| _ = links.add_node(()));
        self.users = vec![SmallVec::new(); self.goals.len()];
        for (id, alternative) in self.alternatives.iter().enumerate() {
            for &subgoal in &self.subgoals[alternative.subgoals.clone()] {
                links.add_edge(alternative.goal.into(), subgoal.into(), ());
                self.users[subgoal].push(id);
            }
        }
        self.component_of = vec![usize::MAX; self.goals.len()];
        for (index, component) in petgraph::algo::kosaraju_scc(&links).into_iter().enumerate() {
            for goal in
                component.into_iter().map(|goal| goal.index()).filter(|&goal| !self.goals[goal].alternatives.is_empty())
            {
                self.component_of[goal] = index;
                self.order.push(goal);
            }
        }
    }
}
