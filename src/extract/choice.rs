//! A solution of the extraction problem, and the greedy bottom-up way to find a first one.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::problem::{Alternative, AlternativeId, GoalId, Problem};

/// A tree cost counts a shared value once for each path to it, so it can grow exponentially. This keeps it finite.
const MAX_ESTIMATE: f64 = 1e200;

/// One alternative for each goal. The chosen alternatives never form a cycle, even among goals that are not live.
#[derive(Clone)]
pub struct Choice<'a> {
    pub problem: &'a Problem<'a>,
    /// `None` for an infeasible goal.
    pub(super) chosen: Vec<Option<AlternativeId>>,
    /// The reference count of each goal in the chosen program. A goal that is referenced is *live*.
    pub(super) uses: Vec<u32>,
}

impl<'a> Choice<'a> {
    /// The program that was loaded.
    pub fn of_input(problem: &'a Problem<'a>) -> Self {
        let price = |alternative: &Alternative| if alternative.is_input { alternative.price() } else { f64::INFINITY };
        Self::greedy(problem, |id| price(&problem.alternatives[id]), |_| 1.0)
    }

    /// Any program that the target allows, with a bias towards the nodes that rules made.
    pub fn random(problem: &'a Problem<'a>, seed: u64) -> Self {
        let price = |id: AlternativeId| {
            let Alternative { is_input, penalty, .. } = problem.alternatives[id];
            let noise = (FxBuildHasher.hash_one((seed, id, seed.rotate_left(29))) >> 20 & 0xFF) as f64;
            penalty + noise * if is_input { 3.0 } else { 1.0 }
        };
        Self::greedy(problem, price, |_| 0.1)
    }

    /// See [`bottom_up`].
    pub(super) fn greedy(
        problem: &'a Problem<'a>,
        price: impl Fn(AlternativeId) -> f64,
        share: impl Fn(GoalId) -> f64,
    ) -> Self {
        let mut choice = Self { problem, chosen: bottom_up(problem, price, share, |_| None).0, uses: Vec::new() };
        choice.count_uses();
        choice
    }

    pub(super) fn count_uses(&mut self) {
        self.uses.clear();
        self.uses.resize(self.chosen.len(), 0);
        self.uses[self.problem.roots()].fill(1);
        let mut worklist: Vec<GoalId> = self.problem.roots().collect();
        while let Some(goal) = worklist.pop() {
            for &subgoal in self.chosen[goal].map_or(&[][..], |alternative| self.problem.subgoals(alternative)) {
                self.uses[subgoal] += 1;
                if self.uses[subgoal] == 1 {
                    worklist.push(subgoal);
                }
            }
        }
    }

    /// The fraction of a goal's price that one user is expected to pay.
    pub(super) fn share(&self, goal: GoalId) -> f64 {
        match self.uses[goal] {
            // The body of a rule-made loop becomes live all at once, so its scalars will be shared although they have
            // no users yet. Charging each user in full would make the loop look far dearer than it is.
            0 if self.problem.goals[goal].is_loop_scalar => 1.0 / self.problem.users(goal).len().max(1) as f64,
            0 | 1 => 1.0,
            uses => 1.0 / f64::from(uses),
        }
    }

    /// The chosen alternative for `goal`, if the goal is live.
    pub(super) fn live(&self, goal: GoalId) -> Option<AlternativeId> {
        self.chosen[goal].filter(|_| self.uses[goal] > 0)
    }

    pub(super) fn live_alternatives(&self) -> impl Iterator<Item = AlternativeId> {
        (0..self.chosen.len()).filter_map(|goal| self.live(goal))
    }

    pub fn is_same_program(&self, other: &Self) -> bool {
        self.live_alternatives().eq(other.live_alternatives())
    }
}

/// The best alternative for each goal, unless one is `fixed` for it, and an estimate of what a user of that goal pays:
/// `share` of the sum of the alternative's price and its subgoals' estimates.
///
/// Within a component, goals are settled cheapest first, as in Dijkstra's algorithm. An alternative is considered only
/// once all its subgoals are settled, so no cycle can form.
pub(super) fn bottom_up(
    problem: &Problem,
    price: impl Fn(AlternativeId) -> f64,
    share: impl Fn(GoalId) -> f64,
    fixed: impl Fn(GoalId) -> Option<AlternativeId>,
) -> (Vec<Option<AlternativeId>>, Vec<f64>) {
    let mut chosen = vec![None; problem.goals.len()];
    let mut estimates = vec![f64::INFINITY; problem.goals.len()];
    let total = |id: AlternativeId, estimates: &[f64]| {
        problem.subgoals(id).iter().fold(price(id), |sum, &subgoal| sum + estimates[subgoal])
    };
    let best = |goal: GoalId, estimates: &[f64]| {
        let mut best = (f64::INFINITY, 0);
        for id in fixed(goal).map_or_else(|| problem.goals[goal].alternatives.clone(), |id| id..id + 1) {
            let total = total(id, estimates);
            if total < best.0 {
                best = (total, id);
            }
        }
        best
    };
    let estimate = |goal: GoalId, total: f64| total.min(MAX_ESTIMATE) * share(goal);
    // Floats that are not negative are ordered as their bits are.
    let entry = |(total, id): (f64, AlternativeId)| Reverse((total.to_bits(), id));
    let (mut queue, mut queued) = (BinaryHeap::new(), Vec::new());
    let mut end = problem.goals.len();
    while end > 0 {
        let component = problem.component_of[end - 1]..end;
        end = component.start;
        if component.len() == 1 {
            if let (total @ ..f64::INFINITY, id) = best(end, &estimates) {
                (chosen[end], estimates[end]) = (Some(id), estimate(end, total));
            }
            continue;
        }
        queued.clear();
        for goal in component.clone() {
            let best = best(goal, &estimates);
            queued.push(best.0);
            if best.0.is_finite() {
                queue.push(entry(best));
            }
        }
        while let Some(Reverse((bits, id))) = queue.pop() {
            let goal = problem.alternatives[id].goal;
            if chosen[goal].is_some() {
                continue;
            }
            (chosen[goal], estimates[goal]) = (Some(id), estimate(goal, f64::from_bits(bits)));
            // Users are sorted, and none comes after its subgoal's component.
            for &id in problem.users(goal).iter().rev() {
                let user = problem.alternatives[id].goal;
                let Some(place) = user.checked_sub(component.start) else { break };
                if chosen[user].is_none() && fixed(user).is_none_or(|fixed| fixed == id) {
                    let total = total(id, &estimates);
                    if total < queued[place] {
                        queued[place] = total;
                        queue.push(entry((total, id)));
                    }
                }
            }
        }
    }
    (chosen, estimates)
}
