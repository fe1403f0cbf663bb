//! A solution of the extraction problem, and the greedy bottom-up way to find a first one.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::problem::{Alternative, AlternativeId, Goal, GoalId, Problem};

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
        Self::new(
            problem,
            |id| if problem.alternatives[id].is_input { problem.alternatives[id].price() } else { f64::INFINITY },
            |_| 1.0,
        )
    }

    /// The cheapest alternative for each goal, supposing that a value's price is split among as many users as it has
    /// in `earlier`.
    pub fn cheapest(earlier: &Self) -> Self {
        let problem = earlier.problem;
        Self::new(problem, |id| problem.alternatives[id].price(), |goal| earlier.share(goal))
    }

    /// Any program that the target allows, with a bias towards the nodes that rules made.
    pub fn random(problem: &'a Problem<'a>, seed: u64) -> Self {
        let price = |id: AlternativeId| {
            let Alternative { is_input, penalty, .. } = problem.alternatives[id];
            let noise = (FxBuildHasher.hash_one((seed, id, seed.rotate_left(29))) >> 20 & 0xFF) as f64;
            penalty + noise * if is_input { 3.0 } else { 1.0 }
        };
        Self::new(problem, price, |_| 0.1)
    }

    fn new(problem: &'a Problem<'a>, price: impl Fn(AlternativeId) -> f64, share: impl Fn(GoalId) -> f64) -> Self {
        let chosen = bottom_up(problem, price, share).0;
        let mut uses = vec![0; chosen.len()];
        let mut worklist: Vec<GoalId> = problem.roots().collect();
        while let Some(goal) = worklist.pop() {
            uses[goal] += 1;
            if uses[goal] == 1 {
                worklist.extend(chosen[goal].into_iter().flat_map(|alternative| problem.subgoals(alternative)));
            }
        }
        Self { problem, chosen, uses }
    }

    /// The fraction of a goal's price that one user is expected to pay.
    pub(super) fn share(&self, goal: GoalId) -> f64 {
        let Goal { class, inside, .. } = self.problem.goals[goal];
        // The body of a rule-made loop becomes live all at once, so its scalars will be shared although they have no
        // users yet. Charging each user in full would make the loop look far dearer than it is.
        let is_in_body = inside.and(class).is_some_and(|class| self.problem.graph.ty(class).is_scalar());
        match self.uses[goal] {
            0 if is_in_body => 1.0 / self.problem.users(goal).len().max(1) as f64,
            uses => 1.0 / f64::from(uses.max(1)),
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

/// The best alternative for each goal, and an estimate of what a user of that goal pays: `share` of the sum of the
/// alternative's price and its subgoals' estimates.
///
/// Within a component, goals are settled cheapest first, as in Dijkstra's algorithm. An alternative is considered only
/// once all its subgoals are settled, so no cycle can form.
pub(super) fn bottom_up(
    problem: &Problem,
    price: impl Fn(AlternativeId) -> f64,
    share: impl Fn(GoalId) -> f64,
) -> (Vec<Option<AlternativeId>>, Vec<f64>) {
    let mut chosen = vec![None; problem.goals.len()];
    let mut estimates = vec![f64::INFINITY; problem.goals.len()];
    // Floats that are not negative are ordered as their bits are.
    let entry = |alternative: AlternativeId, estimates: &[f64]| {
        let total = Some(price(alternative)).filter(|price| price.is_finite())?
            + problem.subgoals(alternative).iter().map(|&subgoal| estimates[subgoal]).sum::<f64>();
        total.is_finite().then(|| Reverse((total.min(MAX_ESTIMATE).to_bits(), alternative)))
    };
    let mut queue = BinaryHeap::new();
    for component in problem.components() {
        let best = |goal: GoalId| problem.goals[goal].alternatives.clone().filter_map(|id| entry(id, &estimates)).max();
        if let &[goal] = component {
            if let Some(Reverse((total, alternative))) = best(goal) {
                (chosen[goal], estimates[goal]) = (Some(alternative), f64::from_bits(total) * share(goal));
            }
            continue;
        }
        queue.extend(component.iter().copied().filter_map(best));
        while let Some(Reverse((total, alternative))) = queue.pop() {
            let goal = problem.alternatives[alternative].goal;
            if chosen[goal].is_some() {
                continue;
            }
            (chosen[goal], estimates[goal]) = (Some(alternative), f64::from_bits(total) * share(goal));
            let is_open = |goal: GoalId| {
                problem.component_of[goal] == problem.component_of[component[0]] && chosen[goal].is_none()
            };
            let users = problem.users(goal).iter().filter(|&&user| is_open(problem.alternatives[user].goal));
            queue.extend(users.filter_map(|&user| entry(user, &estimates)));
        }
    }
    (chosen, estimates)
}
