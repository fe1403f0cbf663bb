//! The chosen program as a list of distinct terms. Two goals that chose the same node with the same
//! operands become one term, although their roles differ.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Choice;
use super::problem::{GoalId, LoopId, Via};
use crate::egraph::Id;

pub type TermId = usize;

pub struct Term {
    pub node: Id,
    pub operands: SmallVec<[TermId; 4]>,
    /// The rule-made loop in whose body it stands.
    pub inside: Option<LoopId>,
    /// For a `build` or an `each`, the loop that it makes.
    pub opens: Option<LoopId>,
}

pub struct Terms {
    /// Operands come before their users.
    pub terms: Vec<Term>,
    /// What each statement uses.
    pub roots: Vec<SmallVec<[TermId; 4]>>,
}

impl Terms {
    /// Returns `None` if some statement has an infeasible subgoal.
    pub fn new(choice: &Choice) -> Option<Self> {
        let problem = choice.problem;
        let (mut terms, mut roots) = (Vec::new(), Vec::new());
        let mut known = FxHashMap::default();
        let mut term_of: Vec<Option<TermId>> = vec![None; problem.goals.len()];
        let mut worklist: Vec<(GoalId, bool)> = problem.roots().rev().map(|root| (root, false)).collect();
        while let Some((goal, is_ready)) = worklist.pop() {
            let alternative = choice.chosen[goal]?;
            if term_of[goal].is_some() {
                continue;
            }
            if !is_ready {
                worklist.push((goal, true));
                worklist.extend(problem.subgoals(alternative).iter().rev().map(|&subgoal| (subgoal, false)));
                continue;
            }
            let operands: SmallVec<[TermId; 4]> =
                problem.subgoals(alternative).iter().map(|&subgoal| term_of[subgoal]).collect::<Option<_>>()?;
            let (node, opens) = match problem.alternatives[alternative].via {
                Via::Node(node) => (node, None),
                Via::Loop(node, id) => (node, Some(id)),
                Via::Substitute(_) => {
                    term_of[goal] = Some(operands[0]);
                    continue;
                }
                Via::Statement => {
                    roots.push(operands);
                    continue;
                }
            };
            let inside = problem.goals[goal].inside;
            term_of[goal] = Some(*known.entry((node, inside, operands.clone())).or_insert_with(|| {
                terms.push(Term { node, operands, inside, opens });
                terms.len() - 1
            }));
        }
        Some(Self { terms, roots })
    }
}
