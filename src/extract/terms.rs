//! The chosen program as a list of distinct terms. A value that is spelled alike in two roles is one term.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Choice;
use super::menu::{LoopId, Via, WantId};
use crate::egraph::Id;

pub type TermId = usize;

pub struct Term {
    pub node: Id,
    pub operands: SmallVec<[TermId; 4]>,
    /// The rule-made loop in whose body it stands.
    pub inside: Option<LoopId>,
    /// The loop that it is.
    pub opens: Option<LoopId>,
}

pub struct Terms {
    /// Operands come before their users.
    pub terms: Vec<Term>,
    /// What each statement uses.
    pub roots: Vec<SmallVec<[TermId; 4]>>,
}

impl Terms {
    /// `None` if some statement cannot be had.
    pub fn new(choice: &Choice) -> Option<Self> {
        let menu = choice.menu;
        let (mut terms, mut roots) = (Vec::new(), Vec::new());
        let mut known = FxHashMap::default();
        let mut term_of: Vec<Option<TermId>> = vec![None; menu.wants.len()];
        let mut waiting: Vec<(WantId, bool)> = menu.roots().rev().map(|root| (root, false)).collect();
        while let Some((want, is_ready)) = waiting.pop() {
            let offer = choice.chosen[want]?;
            if term_of[want].is_some() {
                continue;
            }
            if !is_ready {
                waiting.push((want, true));
                waiting.extend(menu.needs(offer).iter().rev().map(|&need| (need, false)));
                continue;
            }
            let operands: SmallVec<[TermId; 4]> =
                menu.needs(offer).iter().map(|&need| term_of[need]).collect::<Option<_>>()?;
            let (node, opens) = match menu.offers[offer].via {
                Via::Node(node) => (node, None),
                Via::Loop(node, id) => (node, Some(id)),
                Via::Substitute(_) => {
                    term_of[want] = Some(operands[0]);
                    continue;
                }
                Via::Statement => {
                    roots.push(operands);
                    continue;
                }
            };
            let inside = menu.wants[want].inside;
            term_of[want] = Some(*known.entry((node, inside, operands.clone())).or_insert_with(|| {
                terms.push(Term { node, operands, inside, opens });
                terms.len() - 1
            }));
        }
        Some(Self { terms, roots })
    }
}
