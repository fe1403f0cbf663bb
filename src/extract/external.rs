//! The extraction problem as plain data, so that a benchmark can hand it to an exact solver.

use serde::Serialize;

use super::problem::{AlternativeId, GoalId, SHUNNED};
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
    /// The penalty for a forbidden op, in multiples of that for a hazard that is to go.
    violations: u32,
    cycles: f64,
}

impl<'a> Choice<'a> {
    /// The choice that `solver` makes. It is shown the `heuristic` ones, to compare its own with.
    pub fn solved_by(solver: Solver, problem: &'a Problem<'a>, heuristic: &[Choice]) -> Self {
        let listed = |(id, alternative): (AlternativeId, &super::problem::Alternative)| Listed {
            goal: alternative.goal,
            subgoals: problem.subgoals(id),
            violations: (alternative.penalty / SHUNNED) as u32,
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

#[cfg(test)]
mod tests {
    use super::super::problem::{Alternative, Draft, Goal, Via};
    use super::*;
    use crate::target::Role;

    #[test]
    fn the_solver_is_told_of_a_hazard_that_is_to_go() {
        let functions = crate::mlir::parse("func.func @f() {\n return\n}").unwrap().functions();
        let (graph, skeleton) = crate::egraph::load(&functions[0], 1.0).unwrap();
        let mut draft = Draft::default();
        draft.goals.push(Goal {
            class: None,
            role: Role::DATA,
            inside: None,
            is_loop_scalar: false,
            alternatives: 0..1,
        });
        draft.alternatives.push(Alternative {
            goal: 0,
            via: Via::Statement,
            cycles: 1.0,
            penalty: 0.0,
            forbidden: Some("a hazard"),
            is_input: true,
            was_illegal: false,
            subgoals: 0..0,
        });
        let mut problem = draft.finish(&graph, &skeleton);
        problem.shun(&["a hazard"]);
        let solver: Solver = |listing| {
            assert_eq!(listing.alternatives[0].violations, 1);
            vec![0]
        };
        assert_eq!(Choice::solved_by(solver, &problem, &[]).chosen, [Some(0)]);
    }
}
