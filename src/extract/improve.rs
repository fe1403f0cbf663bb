//! Local search on a choice. Each move is priced exactly, by counting what it brings to life and what it lets die.

use super::choice::{Choice, bottom_up};
use super::menu::{OfferId, WantId};

/// A move that has touched this many wants without paying off is given up, which keeps the search linear.
const MOST_STEPS: usize = 200;
/// A value with more users than this is not worth trying to do without.
const MOST_EVICTED_USES: u32 = 64;
const MOST_ROUNDS: usize = 4;
/// Smaller gains are rounding errors.
const LEAST_GAIN: f64 = 5e-5;

enum Edit {
    Used(WantId),
    Unused(WantId),
    Replaced(OfferId),
}

struct Search<'c, 'a> {
    choice: &'c mut Choice<'a>,
    /// The edits of the move under way.
    journal: Vec<Edit>,
    stack: Vec<WantId>,
    visited_in: Vec<u32>,
    walks: u32,
}

impl Choice<'_> {
    #[must_use]
    pub fn improved(mut self) -> Self {
        let visited_in = vec![0; self.chosen.len()];
        let mut search = Search { choice: &mut self, journal: Vec::new(), stack: Vec::new(), visited_in, walks: 0 };
        // A move may let what lives die, or build on it. The dead wants are prepared for each in turn.
        let mut was_idle = false;
        for is_free in [false, true].repeat(MOST_ROUNDS) {
            search.prepare_dead(is_free);
            let is_idle = !search.sweep(!is_free);
            if is_idle && was_idle {
                break;
            }
            was_idle = is_idle;
        }
        self
    }
}

impl Search<'_, '_> {
    /// Chooses anew for the wants that are not live, taking the live ones as free or at their share.
    fn prepare_dead(&mut self, is_free: bool) {
        let choice = &*self.choice;
        let price = |id: OfferId| match choice.live(choice.menu.offers[id].want) {
            Some(live) if live != id => f64::INFINITY,
            _ => choice.menu.offers[id].price(),
        };
        let share = |want: WantId| if is_free && choice.uses[want] > 0 { 0.0 } else { choice.share(want) };
        self.choice.chosen = bottom_up(choice.menu, price, share).0;
    }

    /// Users come before what they need, so a gain runs down a chain in one sweep.
    fn sweep(&mut self, evicts: bool) -> bool {
        let menu = self.choice.menu;
        let mut has_gained = false;
        for &want in menu.groups().rev().flatten() {
            if evicts && (2..=MOST_EVICTED_USES).contains(&self.choice.uses[want]) && self.evict(want) {
                has_gained = true;
            } else if self.choice.uses[want] > 0
                && let Some((_, offer)) = self.best_switch(want, |_| true).filter(|&(change, _)| change < -LEAST_GAIN)
            {
                has_gained |= self.switch(offer).is_some();
            }
            self.journal.clear();
        }
        has_gained
    }

    /// Moves all users of a shared want away from it together, since no one of them gains by leaving alone.
    fn evict(&mut self, shared: WantId) -> bool {
        let menu = self.choice.menu;
        let is_live = |choice: &Choice, offer: OfferId| choice.live(menu.offers[offer].want) == Some(offer);
        let is_stuck =
            |&user: &OfferId| is_live(self.choice, user) && menu.wants[menu.offers[user].want].offers.len() < 2;
        if menu.users(shared).iter().any(is_stuck) {
            return false;
        }
        let mut total = 0.0;
        for &user in menu.users(shared) {
            if is_live(self.choice, user) {
                let uses = self.choice.uses[shared];
                let best = self.best_switch(menu.offers[user].want, |choice| choice.uses[shared] < uses);
                match best.and_then(|(_, offer)| self.switch(offer)) {
                    Some(change) => total += change,
                    None => break,
                }
            }
        }
        if total >= -LEAST_GAIN {
            self.undo(0);
        }
        total < -LEAST_GAIN
    }

    /// The other offer for `want` that changes the price most favourably, among those after which `accepts` holds.
    fn best_switch(&mut self, want: WantId, accepts: impl Fn(&Choice) -> bool) -> Option<(f64, OfferId)> {
        let mut best: Option<(f64, OfferId)> = None;
        let current = self.choice.chosen[want];
        for offer in self.choice.menu.wants[want].offers.clone().filter(|&offer| Some(offer) != current) {
            let start = self.journal.len();
            if let Some(change) = self.switch(offer)
                && best.is_none_or(|(least, _)| change < least)
                && accepts(self.choice)
            {
                best = Some((change, offer));
            }
            self.undo(start);
        }
        best
    }

    /// Makes a live want take `offer`, and returns the change in price. After `None`, the caller must undo.
    fn switch(&mut self, offer: OfferId) -> Option<f64> {
        let menu = self.choice.menu;
        let want = menu.offers[offer].want;
        if menu.needs(offer).iter().any(|&need| self.choice.chosen[need].is_none()) || self.may_close_circle(offer) {
            return None;
        }
        let old = self.choice.chosen[want].replace(offer)?;
        self.journal.push(Edit::Replaced(old));
        let limit = self.journal.len() + MOST_STEPS;
        let (mut added, mut removed) = (menu.offers[offer].price(), menu.offers[old].price());

        self.restart(menu.needs(offer));
        while let Some(need) = self.stack.pop() {
            self.journal.push(Edit::Used(need));
            self.choice.uses[need] += 1;
            if self.choice.uses[need] == 1 {
                added += self.descend(need).filter(|_| self.journal.len() < limit)?;
            }
        }
        self.restart(menu.needs(old));
        while let Some(need) = self.stack.pop() {
            self.journal.push(Edit::Unused(need));
            self.choice.uses[need] -= 1;
            if self.choice.uses[need] == 0 {
                removed += self.descend(need).filter(|_| self.journal.len() < limit + MOST_STEPS || removed > added)?;
            }
        }
        let is_noise = (added - removed).abs() < added * 1e-14;
        Some(if is_noise { 0.0 } else { added - removed })
    }

    fn restart(&mut self, wants: &[WantId]) {
        self.stack.clear();
        self.stack.extend(wants);
    }

    /// Stacks the needs of a want's offer, and returns its price.
    fn descend(&mut self, want: WantId) -> Option<f64> {
        let offer = self.choice.chosen[want]?;
        self.stack.extend(self.choice.menu.needs(offer));
        Some(self.choice.menu.offers[offer].price())
    }

    fn may_close_circle(&mut self, offer: OfferId) -> bool {
        let menu = self.choice.menu;
        let want = menu.offers[offer].want;
        self.walks += 1;
        self.restart(menu.needs(offer));
        let mut steps = 0;
        while let Some(need) = self.stack.pop() {
            if need == want || steps > MOST_STEPS {
                return true;
            }
            if menu.group_of[need] == menu.group_of[want] && self.visited_in[need] != self.walks {
                self.visited_in[need] = self.walks;
                self.descend(need);
                steps += 1;
            }
        }
        false
    }

    fn undo(&mut self, start: usize) {
        for edit in self.journal.drain(start..).rev() {
            match edit {
                Edit::Used(want) => self.choice.uses[want] -= 1,
                Edit::Unused(want) => self.choice.uses[want] += 1,
                Edit::Replaced(offer) => self.choice.chosen[self.choice.menu.offers[offer].want] = Some(offer),
            }
        }
    }
}
