//! Local search on a choice. Reference counts price each move exactly: it pays for the goals that become live, and
//! saves those that become dead.

use super::choice::{Choice, bottom_up};
use super::problem::{AlternativeId, GoalId};

/// A move that has touched this many goals without paying off is given up, which keeps the search linear.
const MAX_STEPS: usize = 200;
/// No attempt is made to evict a goal with more users than this.
const MAX_EVICTED_USES: u32 = 64;
const MAX_ROUNDS: usize = 4;
/// Smaller gains are rounding errors.
const MIN_GAIN: f64 = 5e-5;

enum Edit {
    Used(GoalId),
    Unused(GoalId),
    Replaced(AlternativeId),
}

struct Search<'c, 'a> {
    choice: &'c mut Choice<'a>,
    /// The edits of the move under way, so that it can be undone.
    journal: Vec<Edit>,
    stack: Vec<GoalId>,
    visited_in: Vec<u32>,
    walks: u32,
}

impl Choice<'_> {
    #[must_use]
    pub fn improved(mut self) -> Self {
        let visited_in = vec![0; self.chosen.len()];
        let mut search = Search { choice: &mut self, journal: Vec::new(), stack: Vec::new(), visited_in, walks: 0 };
        // A move gains either by making live goals dead or by reusing them. The two call for different alternatives at
        // the dead goals that the move makes live, so sweeps alternate between them.
        let mut was_idle = false;
        for is_free in [false, true].repeat(MAX_ROUNDS) {
            search.choose_for_dead(is_free);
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
    /// Chooses anew for the dead goals, pricing each live goal at nothing if `is_free`, and otherwise at its share.
    fn choose_for_dead(&mut self, is_free: bool) {
        let choice = &*self.choice;
        let price = |id: AlternativeId| match choice.live(choice.problem.alternatives[id].goal) {
            Some(live) if live != id => f64::INFINITY,
            _ => choice.problem.alternatives[id].price(),
        };
        let share = |goal: GoalId| if is_free && choice.uses[goal] > 0 { 0.0 } else { choice.share(goal) };
        self.choice.chosen = bottom_up(choice.problem, price, share).0;
    }

    /// Tries a move at each live goal. Users come before their subgoals, so a gain runs down a chain in one sweep.
    fn sweep(&mut self, evicts: bool) -> bool {
        let problem = self.choice.problem;
        let mut has_gained = false;
        for &goal in problem.components().rev().flatten() {
            if evicts && (2..=MAX_EVICTED_USES).contains(&self.choice.uses[goal]) && self.evict(goal) {
                has_gained = true;
            } else if self.choice.uses[goal] > 0
                && let Some((_, alternative)) =
                    self.best_switch(goal, |_| true).filter(|&(change, _)| change < -MIN_GAIN)
            {
                has_gained |= self.switch(alternative).is_some();
            }
            self.journal.clear();
        }
        has_gained
    }

    /// Moves all users of a shared goal away from it together, since no one of them gains by leaving alone.
    fn evict(&mut self, shared: GoalId) -> bool {
        let problem = self.choice.problem;
        let is_live = |choice: &Choice, alternative: AlternativeId| {
            choice.live(problem.alternatives[alternative].goal) == Some(alternative)
        };
        let is_stuck = |&user: &AlternativeId| {
            is_live(self.choice, user) && problem.goals[problem.alternatives[user].goal].alternatives.len() < 2
        };
        if problem.users(shared).iter().any(is_stuck) {
            return false;
        }
        let mut total = 0.0;
        for &user in problem.users(shared) {
            if is_live(self.choice, user) {
                let uses = self.choice.uses[shared];
                let best = self.best_switch(problem.alternatives[user].goal, |choice| choice.uses[shared] < uses);
                match best.and_then(|(_, alternative)| self.switch(alternative)) {
                    Some(change) => total += change,
                    None => break,
                }
            }
        }
        if total >= -MIN_GAIN {
            self.undo(0);
        }
        total < -MIN_GAIN
    }

    /// The best switch of `goal` to another alternative, among those after which `accepts` holds.
    fn best_switch(&mut self, goal: GoalId, accepts: impl Fn(&Choice) -> bool) -> Option<(f64, AlternativeId)> {
        let mut best: Option<(f64, AlternativeId)> = None;
        let current = self.choice.chosen[goal];
        for alternative in
            self.choice.problem.goals[goal].alternatives.clone().filter(|&alternative| Some(alternative) != current)
        {
            let start = self.journal.len();
            if let Some(change) = self.switch(alternative)
                && best.is_none_or(|(least, _)| change < least)
                && accepts(self.choice)
            {
                best = Some((change, alternative));
            }
            self.undo(start);
        }
        best
    }

    /// Makes a live goal take `alternative`, and returns the change in price. After `None`, the caller must undo.
    fn switch(&mut self, alternative: AlternativeId) -> Option<f64> {
        let problem = self.choice.problem;
        let goal = problem.alternatives[alternative].goal;
        if problem.subgoals(alternative).iter().any(|&subgoal| self.choice.chosen[subgoal].is_none())
            || self.may_close_cycle(alternative)
        {
            return None;
        }
        let old = self.choice.chosen[goal].replace(alternative)?;
        self.journal.push(Edit::Replaced(old));
        let limit = self.journal.len() + MAX_STEPS;
        let (mut added, mut removed) = (problem.alternatives[alternative].price(), problem.alternatives[old].price());

        self.restart(problem.subgoals(alternative));
        while let Some(subgoal) = self.stack.pop() {
            self.journal.push(Edit::Used(subgoal));
            self.choice.uses[subgoal] += 1;
            if self.choice.uses[subgoal] == 1 {
                added += self.descend(subgoal).filter(|_| self.journal.len() < limit)?;
            }
        }
        self.restart(problem.subgoals(old));
        while let Some(subgoal) = self.stack.pop() {
            self.journal.push(Edit::Unused(subgoal));
            self.choice.uses[subgoal] -= 1;
            if self.choice.uses[subgoal] == 0 {
                removed +=
                    self.descend(subgoal).filter(|_| self.journal.len() < limit + MAX_STEPS || removed > added)?;
            }
        }
        let is_noise = (added - removed).abs() < added * 1e-14;
        Some(if is_noise { 0.0 } else { added - removed })
    }

    fn restart(&mut self, goals: &[GoalId]) {
        self.stack.clear();
        self.stack.extend(goals);
    }

    /// Pushes the subgoals of a goal's chosen alternative on the stack, and returns that alternative's price.
    fn descend(&mut self, goal: GoalId) -> Option<f64> {
        let alternative = self.choice.chosen[goal]?;
        self.stack.extend(self.choice.problem.subgoals(alternative));
        Some(self.choice.problem.alternatives[alternative].price())
    }

    fn may_close_cycle(&mut self, alternative: AlternativeId) -> bool {
        let problem = self.choice.problem;
        let goal = problem.alternatives[alternative].goal;
        self.walks += 1;
        self.restart(problem.subgoals(alternative));
        let mut steps = 0;
        while let Some(subgoal) = self.stack.pop() {
            if subgoal == goal || steps > MAX_STEPS {
                return true;
            }
            if problem.component_of[subgoal] == problem.component_of[goal] && self.visited_in[subgoal] != self.walks {
                self.visited_in[subgoal] = self.walks;
                self.descend(subgoal);
                steps += 1;
            }
        }
        false
    }

    fn undo(&mut self, start: usize) {
        for edit in self.journal.drain(start..).rev() {
            match edit {
                Edit::Used(goal) => self.choice.uses[goal] -= 1,
                Edit::Unused(goal) => self.choice.uses[goal] += 1,
                Edit::Replaced(alternative) => {
                    self.choice.chosen[self.choice.problem.alternatives[alternative].goal] = Some(alternative)
                }
            }
        }
    }
}
