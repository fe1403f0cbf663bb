//! One offer for each want, chosen from the leaves up.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::menu::{Menu, Offer, OfferId, Want, WantId};

/// Summed along every path of a shared graph, prices grow exponentially. They stop here, and stay finite.
const MOST_ESTIMATE: f64 = 1e200;

/// Chosen offers never need each other in a circle, whether or not the roots need them.
#[derive(Clone)]
pub struct Choice<'a> {
    pub menu: &'a Menu<'a>,
    /// `None` for a want that cannot be had.
    pub(super) chosen: Vec<Option<OfferId>>,
    /// How often the program needs each want. Those that it needs are *live*.
    pub(super) uses: Vec<u32>,
}

impl<'a> Choice<'a> {
    /// The program that was loaded.
    pub fn of_input(menu: &'a Menu<'a>) -> Self {
        Self::new(menu, |id| if menu.offers[id].is_input { menu.offers[id].price() } else { f64::INFINITY }, |_| 1.0)
    }

    /// The cheapest offer for each want, if each of a value's users in `earlier` pays its share of it.
    pub fn cheapest(earlier: &Self) -> Self {
        let menu = earlier.menu;
        Self::new(menu, |id| menu.offers[id].price(), |want| earlier.share(want))
    }

    /// Any program that the target allows, with a liking for what rules made.
    pub fn random(menu: &'a Menu<'a>, seed: u64) -> Self {
        let price = |id: OfferId| {
            let Offer { is_input, penalty, .. } = menu.offers[id];
            let noise = (FxBuildHasher.hash_one((seed, id, seed.rotate_left(29))) >> 20 & 0xFF) as f64;
            penalty + noise * if is_input { 3.0 } else { 1.0 }
        };
        Self::new(menu, price, |_| 0.1)
    }

    fn new(menu: &'a Menu<'a>, price: impl Fn(OfferId) -> f64, share: impl Fn(WantId) -> f64) -> Self {
        let chosen = bottom_up(menu, price, share).0;
        let mut uses = vec![0; chosen.len()];
        let mut waiting: Vec<WantId> = menu.roots().collect();
        while let Some(want) = waiting.pop() {
            uses[want] += 1;
            if uses[want] == 1 {
                waiting.extend(chosen[want].into_iter().flat_map(|offer| menu.needs(offer)));
            }
        }
        Self { menu, chosen, uses }
    }

    pub(super) fn share(&self, want: WantId) -> f64 {
        let Want { class, inside, .. } = self.menu.wants[want];
        // A rule's loop comes to life as a whole. Its scalars are shared, and must not be paid for on every path.
        let is_in_body = inside.and(class).is_some_and(|class| self.menu.graph.ty(class).is_scalar());
        match self.uses[want] {
            0 if is_in_body => 1.0 / self.menu.users(want).len().max(1) as f64,
            uses => 1.0 / f64::from(uses.max(1)),
        }
    }

    /// The offer that the program uses for `want`, if it needs it.
    pub(super) fn live(&self, want: WantId) -> Option<OfferId> {
        self.chosen[want].filter(|_| self.uses[want] > 0)
    }

    pub(super) fn live_offers(&self) -> impl Iterator<Item = OfferId> {
        (0..self.chosen.len()).filter_map(|want| self.live(want))
    }

    pub fn is_same_program(&self, other: &Self) -> bool {
        self.live_offers().eq(other.live_offers())
    }
}

/// The best offer for each want, and what a user of that want pays: `share` of the offer's price and its needs'.
pub(super) fn bottom_up(
    menu: &Menu,
    price: impl Fn(OfferId) -> f64,
    share: impl Fn(WantId) -> f64,
) -> (Vec<Option<OfferId>>, Vec<f64>) {
    let mut chosen = vec![None; menu.wants.len()];
    let mut paid = vec![f64::INFINITY; menu.wants.len()];
    // Floats that are not negative are ordered as their bits are.
    let bid = |offer: OfferId, paid: &[f64]| {
        let total = Some(price(offer)).filter(|price| price.is_finite())?
            + menu.needs(offer).iter().map(|&need| paid[need]).sum::<f64>();
        total.is_finite().then(|| Reverse((total.min(MOST_ESTIMATE).to_bits(), offer)))
    };
    let mut bids = BinaryHeap::new();
    for group in menu.groups() {
        let best = |want: WantId| menu.wants[want].offers.clone().filter_map(|id| bid(id, &paid)).max();
        if let &[want] = group {
            if let Some(Reverse((total, offer))) = best(want) {
                (chosen[want], paid[want]) = (Some(offer), f64::from_bits(total) * share(want));
            }
            continue;
        }
        bids.extend(group.iter().copied().filter_map(best));
        while let Some(Reverse((total, offer))) = bids.pop() {
            let want = menu.offers[offer].want;
            if chosen[want].is_some() {
                continue;
            }
            (chosen[want], paid[want]) = (Some(offer), f64::from_bits(total) * share(want));
            let is_open = |want: WantId| menu.group_of[want] == menu.group_of[group[0]] && chosen[want].is_none();
            let users = menu.users(want).iter().filter(|&&user| is_open(menu.offers[user].want));
            bids.extend(users.filter_map(|&user| bid(user, &paid)));
        }
    }
    (chosen, paid)
}
