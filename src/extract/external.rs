//! The extraction problem as plain data, so that a benchmark can hand it to an exact solver.

use serde::Serialize;

use super::problem::{AlternativeId, GoalId, ILLEGAL};
use super::{Choice, Problem};

/// Returns the alternatives that it picks.
pub type Solver = fn(&Listing) -> Vec<AlternativeId>;

#[derive(Serialize)]
pub struct Listing<'a> {
    /// The goals below this number must be computed.
    roots: usize,
    alternatives: Vec<Listed<'a>>,
    /// The live alternatives of each choice that tilesat's own search made.
    heuristic: Vec<Vec<AlternativeId>>,
}

/// The price is given in two parts, since their sum spans more digits than a solver keeps.
#[derive(Serialize)]
struct Listed<'a> {
    goal: GoalId,
    subgoals: &'a [GoalId],
    /// The penalty for a forbidden op, in multiples of that for an illegal op of the input.
    violations: u32,
    cycles: f64,
}

impl<'a> Choice<'a> {
    /// The choice that `solver` makes. It is shown the `heuristic` ones, to compare its own with.
    pub fn solved_by(solver: Solver, problem: &'a Problem<'a>, heuristic: &[Choice]) -> Self {
        let listed = |(id, alternative): (AlternativeId, &super::problem::Alternative)| Listed {
            goal: alternative.goal,
            subgoals: problem.subgoals(id),
            violations: (alternative.penalty / ILLEGAL) as u32,
            cycles: alternative.cycles,
        };
        let picked = solver(&Listing {
            roots: problem.roots().len(),
            alternatives: problem.alternatives.iter().enumerate().map(listed).collect(),
            heuristic: heuristic.iter().map(|choice| choice.live_alternatives().collect()).collect(),
        });
        let mut prices = vec![f64::INFINITY; problem.alternatives.len()];
        picked.into_iter().for_each(|id| prices.get_mut(id).into_iter().for_each(|price| *price = 0.0));
        Self::greedy(problem, |id| prices[id], |_| 1.0)
    }
}
