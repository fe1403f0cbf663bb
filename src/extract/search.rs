//! The search for the cheapest choice.
//!
//! The problem is NP-hard only because values are shared. A greedy choice has to guess how many users will share each
//! goal, and no one guess is right everywhere. So several are tried, each is improved by local moves, and the best parts
//! of all are combined.

use super::choice::Choice;
use super::improve::{Mover, Reuse};
use super::problem::GoalId;

/// The fraction of a goal's price that each of its users is taken to pay, if the goal is live in the best choice so far.
#[derive(Clone, Copy)]
enum Live {
    /// As much as each pays now.
    Split,
    /// All of it, which finds the values that all their users can do without.
    Whole,
    /// None, which finds the forms that build on what is there anyway.
    Free,
}

/// The same for a goal that is dead.
#[derive(Clone, Copy)]
enum Dead {
    Whole,
    /// As much as if every goal that can use it did, which finds the values that pay only when they are shared.
    Split,
}

const GUESSES: [(Live, Dead); 4] =
    [(Live::Split, Dead::Whole), (Live::Split, Dead::Split), (Live::Whole, Dead::Split), (Live::Free, Dead::Split)];

/// These bound the sweeps over one guess, and over the final choice.
const MAX_SWEEPS: usize = 4;
const MAX_FINAL_SWEEPS: usize = 8;

impl Choice<'_> {
    /// The cheapest choice that was found, and then one that stays close to this one. A function can be illegal as a
    /// whole, for instance by what it holds in local memory at once, and the second is a fallback for that case.
    pub fn search(&self) -> [Self; 2] {
        let problem = self.problem;
        let mut mover = Mover::new(problem);
        let mut nearby = self.clone();
        nearby.choose_for_dead(Reuse::Free);
        mover.sweep(&mut nearby, None);

        let possible_users = |goal: GoalId| {
            let is_one_goal = |&a: &usize, &b: &usize| problem.alternatives[a].goal == problem.alternatives[b].goal;
            problem.users(goal).chunk_by(is_one_goal).count().max(1)
        };
        let split: Vec<f64> = (0..problem.goals.len()).map(|goal| 1.0 / possible_users(goal) as f64).collect();
        let mut best = nearby.clone();
        for guess in GUESSES {
            let share = |goal: GoalId| match (best.uses[goal] > 0, guess) {
                (true, (Live::Split, _)) | (false, (_, Dead::Whole)) => best.share(goal),
                (true, (Live::Whole, _)) => 1.0,
                (true, (Live::Free, _)) => 0.0,
                (false, (_, Dead::Split)) => split[goal],
            };
            let mut other = Choice::greedy(problem, |id| problem.alternatives[id].price(), share);
            if other.is_same_program(&best) {
                continue;
            }
            mover.sweep(&mut other, Some(&best));
            for reuse in [Reuse::Free, Reuse::Shared].into_iter().cycle().take(MAX_SWEEPS) {
                if other.is_same_program(&best) {
                    break;
                }
                other.choose_for_dead(reuse);
                if !mover.sweep(&mut other, Some(&best)) {
                    break;
                }
            }
            best.recombine(&other);
        }

        let mut was_idle = false;
        for reuse in [Reuse::Shared, Reuse::Free].into_iter().cycle().take(MAX_FINAL_SWEEPS) {
            best.choose_for_dead(reuse);
            let is_idle = !mover.sweep(&mut best, None);
            if is_idle && was_idle {
                break;
            }
            was_idle = is_idle;
        }
        [best, nearby]
    }
}

#[cfg(test)]
mod tests {
    use std::hash::BuildHasher;

    use super::super::problem::{Alternative, Draft, Goal, Problem, Via};
    use super::*;
    use crate::target::Role;

    const GOALS: usize = 9;

    /// Each goal's first alternative is the input's, and leads only to later goals. The others may form cycles.
    fn random_draft(seed: usize) -> Draft {
        let (mut draft, mut draws) = (Draft::default(), 0..);
        let mut below =
            |end: usize| (rustc_hash::FxBuildHasher.hash_one((draws.next(), seed, seed)) >> 8) as usize % end;
        for goal in 0..GOALS {
            let first = draft.alternatives.len();
            for is_input in [true, false, false].into_iter().take(1 + below(3)) {
                let (start, least) = (draft.subgoals.len(), if is_input || below(4) > 0 { goal + 1 } else { 1 });
                let count = if least < GOALS { below(3) + usize::from(goal < 3) } else { 0 };
                draft.subgoals.extend((0..count).map(|_| least + below(GOALS - least)));
                draft.alternatives.push(Alternative {
                    goal,
                    via: Via::Statement,
                    cycles: f64::from(1 << below(7)),
                    penalty: 0.0,
                    forbidden: None,
                    is_input,
                    was_illegal: false,
                    subgoals: start..draft.subgoals.len(),
                });
            }
            let alternatives = first..draft.alternatives.len();
            draft.goals.push(Goal { class: None, role: Role::DATA, inside: None, is_loop_scalar: false, alternatives });
        }
        draft
    }

    /// The price of what the root needs, or `None` if that has a cycle.
    fn price(problem: &Problem, chosen: &[Option<usize>]) -> Option<f64> {
        let (mut is_live, mut worklist) = ([false; GOALS], vec![(0, 0)]);
        while let Some((goal, depth)) = worklist.pop() {
            (depth < GOALS).then_some(())?;
            is_live[goal] = true;
            worklist.extend(problem.subgoals(chosen[goal]?).iter().map(|&subgoal| (subgoal, depth + 1)));
        }
        (0..GOALS).filter(|&goal| is_live[goal]).map(|goal| Some(problem.alternatives[chosen[goal]?].cycles)).sum()
    }

    fn least_price(problem: &Problem, chosen: &mut Vec<Option<usize>>) -> f64 {
        let Some(goal) = problem.goals.get(chosen.len()) else {
            return price(problem, chosen).unwrap_or(f64::INFINITY);
        };
        goal.alternatives.clone().fold(f64::INFINITY, |least, id| {
            chosen.push(Some(id));
            let price = least_price(problem, chosen);
            chosen.pop();
            least.min(price)
        })
    }

    #[test]
    fn it_has_no_cycle_and_nearly_always_finds_the_best_of_all_choices() {
        let functions = crate::mlir::parse("func.func @f() {\n return\n}").unwrap().functions();
        let (graph, skeleton) = crate::egraph::load(&functions[0], 1.0).unwrap();
        let mut misses = 0;
        for seed in 0..500 {
            let problem = random_draft(seed).finish(&graph, &skeleton);
            let input = Choice::of_input(&problem);
            let found = price(&problem, &input.search()[0].chosen).expect("no cycle");
            assert!(Some(found) <= price(&problem, &input.chosen), "{seed}");
            misses += usize::from(found > least_price(&problem, &mut Vec::new()));
        }
        assert!(misses <= 5, "{misses}");
    }
}
