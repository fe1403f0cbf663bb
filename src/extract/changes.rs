//! What a choice changes in the input: which ops, by which rules, and for what saving.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::Choice;
use super::derivation::rules_behind;
use super::menu::{OfferId, WantId};

/// The rewrites that began at one op of the input.
#[derive(Default)]
pub struct Change {
    /// How often each rule, by its index in the schedule, was used.
    pub rules: BTreeMap<usize, u64>,
    /// Modelled cycles. A value that several changes let die counts for the first, so a later one can be negative.
    pub saving: f64,
}

/// By index in [`Skeleton::inputs`](crate::egraph::Skeleton::inputs).
pub fn changes(input: &Choice, output: &Choice) -> BTreeMap<usize, Change> {
    let (menu, graph) = (output.menu, output.menu.graph);
    let mut changes = BTreeMap::<usize, Change>::new();
    for (rule, root) in rules_behind(output) {
        if let Some(origin) = graph.history(root).origin {
            *changes.entry(origin).or_default().rules.entry(rule).or_default() += 1;
        }
    }
    for offer in output.live_offers().map(|offer| &menu.offers[offer]).filter(|offer| !offer.is_input) {
        if let Some(change) = offer.node().and_then(|node| changes.get_mut(&graph.history(node).origin?)) {
            change.saving -= offer.cycles;
        }
    }

    credit_what_died(input, output, &mut changes);
    changes
}

/// Adds to each change the cycles of its op, and of the operands that went with it.
///
/// It follows the ops as they were written, since `input` already skips one that is equal to a part of itself.
fn credit_what_died(input: &Choice, output: &Choice, changes: &mut BTreeMap<usize, Change>) {
    let (menu, graph) = (output.menu, output.menu.graph);
    let input_op = |id: OfferId| {
        let offer = Some(&menu.offers[id]).filter(|offer| offer.is_input)?;
        Some((graph.history(offer.node()?).origin?, menu.wants[offer.want].role))
    };
    let offers = |want: WantId| input.chosen[want].into_iter().chain(menu.wants[want].offers.clone());
    let mut changed: Vec<(usize, OfferId)> = (input.live_offers().flat_map(|live| offers(menu.offers[live].want)))
        .filter_map(|id| Some((input_op(id)?.0, id)).filter(|(origin, _)| changes.contains_key(origin)))
        .collect();
    changed.sort_by_key(|&(origin, _)| origin);
    let mut settled: FxHashSet<_> = output.live_offers().filter_map(input_op).collect();
    for (origin, id) in changed {
        let mut waiting = vec![id];
        while let Some(id) = waiting.pop() {
            let Some((op, _)) = input_op(id).filter(|&op| settled.insert(op)) else { continue };
            changes.entry(origin).or_default().saving += menu.offers[id].cycles;
            let operands = &graph.node(menu.skeleton.inputs[op].node).children;
            let is_operand = |&id: &OfferId| menu.offers[id].node().is_some_and(|node| operands.contains(&node));
            waiting.extend(menu.needs(id).iter().filter_map(|&need| offers(need).find(is_operand)));
        }
    }
}
