//! Takes the better half of two choices wherever they differ. This is known as partition crossover.
//!
//! Two good choices agree on most goals. Their differences fall into parts that have nothing in common but goals which
//! both compute anyway, so each part can be priced by itself, and taken from whichever choice has it cheaper.

use petgraph::unionfind::UnionFind;

use super::choice::Choice;
use super::problem::{GoalId, MIN_GAIN};

impl Choice<'_> {
    /// The dead goals must be chosen anew before the next move, since they may now be part of a cycle.
    pub(super) fn recombine(&mut self, other: &Self) {
        let (problem, count) = (self.problem, self.chosen.len());
        let differing: Vec<GoalId> = (0..count).filter(|&goal| self.live(goal) != other.live(goal)).collect();
        let mut parts = UnionFind::new(count);
        for &goal in &differing {
            // Each strongly connected component comes from one side as a whole, so no cycle can form.
            parts.union(goal, problem.component_of[goal]);
            for alternative in self.live(goal).into_iter().chain(other.live(goal)) {
                let is_one_sided = |&&subgoal: &&GoalId| self.uses[subgoal] == 0 || other.uses[subgoal] == 0;
                problem
                    .subgoals(alternative)
                    .iter()
                    .filter(is_one_sided)
                    .for_each(|&subgoal| _ = parts.union(goal, subgoal));
            }
        }
        let price = |choice: &Self, goal: GoalId| choice.live(goal).map_or(0.0, |id| problem.alternatives[id].price());
        let mut gains = vec![0.0; count];
        differing.iter().for_each(|&goal| gains[parts.find_mut(goal)] += price(self, goal) - price(other, goal));
        let mut has_gained = false;
        for goal in differing.into_iter().filter(|&goal| gains[parts.find(goal)] > MIN_GAIN) {
            (self.chosen[goal], has_gained) = (other.live(goal), true);
        }
        if has_gained {
            self.count_uses();
        }
    }
}
