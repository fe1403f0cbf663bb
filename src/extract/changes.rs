//! What a choice changes in the input: which ops, by which rules, and for what saving.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::Choice;
use super::menu::{Menu, Via, WantId};
use crate::egraph::{Cause, Id};

/// The rewrites that began at one op of the input.
#[derive(Default)]
pub struct Change {
    /// How often each rule, by its index in the schedule, was used.
    pub rules: BTreeMap<usize, u64>,
    /// Modelled cycles. A value that several changes let die counts for the first, so a later one can be negative.
    pub saving: f64,
}

struct Ledger<'a> {
    menu: &'a Menu<'a>,
    changes: BTreeMap<usize, Change>,
    counted: FxHashSet<(usize, Id)>,
}

impl Ledger<'_> {
    fn change_at(&mut self, node: Id) -> Option<&mut Change> {
        Some(self.changes.entry(self.menu.graph.history(node).origin?).or_default())
    }

    /// Counts a rule's application, and those that made what it matched.
    fn count(&mut self, mut cause: Option<Cause>) {
        while let Some(Cause { rule, root }) = cause.filter(|cause| self.counted.insert((cause.rule, cause.root))) {
            if let Some(change) = self.change_at(root) {
                *change.rules.entry(rule).or_default() += 1;
            }
            cause = self.menu.graph.history(root).made_by;
        }
    }
}

/// By index in [`Skeleton::inputs`](crate::egraph::Skeleton::inputs).
pub fn changes(input: &Choice, output: &Choice) -> BTreeMap<usize, Change> {
    let (menu, graph) = (output.menu, output.menu.graph);
    let mut ledger = Ledger { menu, changes: BTreeMap::new(), counted: FxHashSet::default() };
    let chosen: FxHashSet<Id> = output.live_offers().filter_map(|offer| menu.offers[offer].node()).collect();
    let stated = menu.skeleton.statements.iter().flat_map(|statement| statement.content.uses());
    let mut written: Vec<Id> = stated.collect();
    for offer in output.live_offers().map(|offer| &menu.offers[offer]) {
        if let Via::Substitute(cause) = offer.via {
            ledger.count(Some(cause));
        } else if let Some(node) = offer.node() {
            ledger.count(graph.history(node).made_by);
            written.extend(&graph.node(node).children);
            if let Some(change) = (!offer.is_input).then(|| ledger.change_at(node)).flatten() {
                change.saving -= offer.cycles;
            }
        }
    }
    // A rule whose result was there already made no node. It shows as an operand that is had in another way.
    for root in written.into_iter().filter(|node| !chosen.contains(node)) {
        ledger.count(graph.history(root).reduced_by.map(|rule| Cause { rule, root }));
    }

    let mut gone: Vec<(usize, WantId)> = (menu.roots().end..menu.wants.len())
        .filter_map(|want| Some((graph.history(menu.offers[input.live(want)?].node()?).origin?, want)))
        .filter(|(origin, _)| ledger.changes.contains_key(origin))
        .collect();
    gone.sort_unstable();
    let mut is_credited = vec![false; menu.wants.len()];
    for (origin, want) in gone {
        let mut waiting = vec![want];
        while let Some(want) = waiting.pop() {
            let Some(offer) = input.live(want).filter(|&offer| output.live(want) != Some(offer)) else { continue };
            if !std::mem::replace(&mut is_credited[want], true) {
                ledger.changes.entry(origin).or_default().saving += menu.offers[offer].cycles;
                waiting.extend(menu.needs(offer));
            }
        }
    }
    ledger.changes
}
