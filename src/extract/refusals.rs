//! Why a choice is not cheaper still: forms that the target forbids, and the places where bubbling stopped.

use super::Choice;
use super::choice::bottom_up;
use super::menu::{Offer, OfferId, Via};
use crate::egraph::{Id, Symbol};

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Refusal {
    /// The input op concerned, in [`Skeleton::inputs`](crate::egraph::Skeleton::inputs).
    pub origin: usize,
    pub why: Why,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum Why {
    /// The result of this rule would be cheaper, but has an op that the target forbids.
    Forbidden { rule: usize, op: &'static str, reason: &'static str },
    /// An extract stays below an argument or a result of the skeleton.
    ReachedStatement,
    /// An extract stays below this op, through which no rule takes it.
    NoRule { above: &'static str },
    /// An extract stays below this op, whose whole result is needed anyway.
    NeededAnyway { above: &'static str },
    /// An extract stays below this op, since it would cost no less above it.
    NoCheaper { above: &'static str },
}

pub fn refusals(choice: &Choice) -> Vec<Refusal> {
    let (menu, graph) = (choice.menu, choice.menu.graph);
    let (unbound, paid) = bottom_up(menu, |id| menu.offers[id].cycles, |want| choice.share(want));
    let cycles = |id: OfferId| menu.offers[id].cycles + menu.needs(id).iter().map(|&need| paid[need]).sum::<f64>();
    let forbidden_in = |start: OfferId| {
        let (mut waiting, unbound) = (vec![start], &unbound);
        std::iter::from_fn(move || {
            let id = waiting.pop()?;
            waiting.extend(
                menu.needs(id).iter().filter(|&&need| choice.uses[need] == 0).filter_map(|&need| unbound[need]),
            );
            Some(&menu.offers[id])
        })
        .take(MOST_SEARCHED)
        .find_map(|offer| {
            let (node, reason) = offer.node().zip(offer.forbidden)?;
            Some(Why::Forbidden { rule: graph.history(node).made_by?.rule, op: graph.operator(node).name(), reason })
        })
    };
    let mut refusals = Vec::new();
    for id in choice.live_offers() {
        let offer = &menu.offers[id];
        let Some((node, origin)) = offer.node().and_then(|node| Some((node, graph.history(node).origin?))) else {
            continue;
        };
        let forbidden = unbound[offer.want].filter(|&best| cycles(best) < cycles(id)).and_then(forbidden_in);
        let why = forbidden.or_else(|| graph.operator(node).is_extract().then(|| bubbling_stop(choice, id)).flatten());
        refusals.extend(why.map(|why| Refusal { origin, why }));
    }
    refusals.sort_unstable();
    refusals.dedup();
    refusals
}

/// How many ops of a refused form are searched for the forbidden one.
const MOST_SEARCHED: usize = 64;

fn bubbling_stop(choice: &Choice, extract: OfferId) -> Option<Why> {
    let (menu, graph) = (choice.menu, choice.menu.graph);
    let mut source = *menu.needs(extract).first()?;
    while let Via::Substitute(_) = menu.offers[choice.live(source)?].via {
        source = menu.needs(choice.live(source)?)[0];
    }
    let operator = graph.operator(menu.offers[choice.live(source)?].node()?);
    let is_extract = |node: Id| graph.operator(node).is_extract();
    let goes_further = |offer: &Offer| !offer.node().is_some_and(is_extract);
    let above = operator.name();
    Some(match operator.symbol {
        Symbol::Leaf(_) => Why::ReachedStatement,
        _ if !menu.offers[menu.wants[menu.offers[extract].want].offers.clone()].iter().any(goes_further) => {
            Why::NoRule { above }
        }
        _ if choice.uses[source] > 1 => Why::NeededAnyway { above },
        _ => Why::NoCheaper { above },
    })
}
