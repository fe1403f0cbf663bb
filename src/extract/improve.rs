//! Local search on a choice. Reference counts price each move exactly: it pays for the goals that become live, and
//! saves those that become dead.

use super::choice::{Choice, bottom_up};
use super::problem::{AlternativeId, GoalId, MIN_GAIN, Problem};

/// A move that has touched this many goals without paying off is given up, which keeps the search linear.
const MAX_STEPS: usize = 200;
/// No attempt is made to evict a goal with more users than this.
const MAX_EVICTED_USES: u32 = 64;

/// The edits of the move under way, so that it can be undone.
#[derive(Default)]
struct Journal {
    /// The goals that gained a reference, and those that lost one.
    gained: Vec<GoalId>,
    lost: Vec<GoalId>,
    replaced: Vec<AlternativeId>,
}

/// The lengths of a journal's lists at some time.
type Mark = [usize; 3];

impl Journal {
    fn mark(&self) -> Mark {
        [self.gained.len(), self.lost.len(), self.replaced.len()]
    }
}

/// What a dead goal takes a live subgoal to cost. A move gains either by making live goals dead or by reusing them, and
/// the two call for different alternatives at the dead goals that the move makes live.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reuse {
    Shared,
    Free,
}

impl Choice<'_> {
    pub(super) fn choose_for_dead(&mut self, reuse: Reuse) {
        let share = |goal: GoalId| if reuse == Reuse::Free && self.uses[goal] > 0 { 0.0 } else { self.share(goal) };
        let price = |id: AlternativeId| self.problem.alternatives[id].price();
        self.chosen = bottom_up(self.problem, price, share, |goal| self.live(goal)).0;
    }
}

/// The working memory for moves.
pub(super) struct Mover {
    journal: Journal,
    stack: Vec<AlternativeId>,
    /// For each goal, the number of the last search for a cycle that reached it.
    visited_in: Vec<u64>,
    walks: u64,
}

impl Mover {
    pub fn new(problem: &Problem) -> Self {
        Self { journal: Journal::default(), stack: Vec::new(), visited_in: vec![0; problem.goals.len()], walks: 0 }
    }

    /// Tries a move at each live goal, except where `choice` agrees with `settled`, and returns whether any gained.
    /// Users come before their subgoals, so a gain runs down a chain in one sweep.
    pub fn sweep(&mut self, choice: &mut Choice, settled: Option<&Choice>) -> bool {
        let mut has_gained = false;
        for goal in 0..choice.uses.len() {
            let uses = choice.uses[goal];
            if uses == 0 || settled.is_some_and(|it| it.uses[goal] == uses && it.chosen[goal] == choice.chosen[goal]) {
                continue;
            }
            if (2..=MAX_EVICTED_USES).contains(&uses) && self.evict(choice, goal) {
                has_gained = true;
            } else if let Some((change, best)) = self.best_switch(choice, goal, |_| true)
                && change < -MIN_GAIN
            {
                has_gained |= self.switch(choice, best).is_some();
            }
            let Journal { gained, lost, replaced } = &mut self.journal;
            [gained, lost, replaced].into_iter().for_each(Vec::clear);
        }
        has_gained
    }

    /// Moves all users of a shared goal away from it together, since no one of them gains by leaving alone.
    fn evict(&mut self, choice: &mut Choice, shared: GoalId) -> bool {
        let problem = choice.problem;
        let goal_of = |user: AlternativeId| problem.alternatives[user].goal;
        let is_live = |choice: &Choice, user: AlternativeId| choice.live(goal_of(user)) == Some(user);
        let is_stuck = |&user: &AlternativeId| {
            let needs_it = |other: AlternativeId| problem.subgoals(other).contains(&shared);
            is_live(choice, user) && problem.goals[goal_of(user)].alternatives.clone().all(needs_it)
        };
        if problem.users(shared).iter().any(is_stuck) {
            return false;
        }
        let (start, mut total) = (self.journal.mark(), 0.0);
        for &user in problem.users(shared) {
            if is_live(choice, user) {
                let uses = choice.uses[shared];
                let best = self.best_switch(choice, goal_of(user), |choice| choice.uses[shared] < uses);
                match best.and_then(|(_, alternative)| self.switch(choice, alternative)) {
                    Some(change) => total += change,
                    None => break,
                }
            }
        }
        if total >= -MIN_GAIN {
            self.undo(choice, start);
        }
        total < -MIN_GAIN
    }

    /// The best switch of `goal` to another alternative, among those after which `accepts` holds.
    fn best_switch(
        &mut self,
        choice: &mut Choice,
        goal: GoalId,
        accepts: impl Fn(&Choice) -> bool,
    ) -> Option<(f64, AlternativeId)> {
        let mut best: Option<(f64, AlternativeId)> = None;
        let (current, start) = (choice.chosen[goal], self.journal.mark());
        for alternative in choice.problem.goals[goal].alternatives.clone().filter(|&id| Some(id) != current) {
            if let Some(change) = self.switch(choice, alternative)
                && best.is_none_or(|(least, _)| change < least)
                && accepts(choice)
            {
                best = Some((change, alternative));
            }
            self.undo(choice, start);
        }
        best
    }

    /// Makes a live goal take `alternative`, and returns the change in price. After `None`, the caller must undo.
    fn switch(&mut self, choice: &mut Choice, alternative: AlternativeId) -> Option<f64> {
        if self.may_close_cycle(choice, alternative) {
            return None;
        }
        let (Choice { problem, chosen, uses }, journal) = (&mut *choice, &mut self.journal);
        let old = chosen[problem.alternatives[alternative].goal].replace(alternative)?;
        journal.replaced.push(old);
        let (mut added, mut removed) = (0.0, 0.0);

        let limit = journal.gained.len() + MAX_STEPS;
        self.stack.clear();
        self.stack.push(alternative);
        while let Some(id) = self.stack.pop() {
            added += problem.alternatives[id].price();
            for &subgoal in problem.subgoals(id) {
                journal.gained.push(subgoal);
                uses[subgoal] += 1;
                if uses[subgoal] == 1 {
                    self.stack.push(chosen[subgoal].filter(|_| journal.gained.len() < limit)?);
                }
            }
        }
        let limit = journal.lost.len() + MAX_STEPS;
        self.stack.push(old);
        while let Some(id) = self.stack.pop() {
            removed += problem.alternatives[id].price();
            for &subgoal in problem.subgoals(id) {
                journal.lost.push(subgoal);
                uses[subgoal] -= 1;
                if uses[subgoal] == 0 {
                    self.stack.push(chosen[subgoal].filter(|_| journal.lost.len() < limit || removed > added)?);
                }
            }
        }
        let is_noise = (added - removed).abs() < added * 1e-14;
        Some(if is_noise { 0.0 } else { added - removed })
    }

    fn may_close_cycle(&mut self, choice: &Choice, alternative: AlternativeId) -> bool {
        let Choice { problem, chosen, .. } = choice;
        let goal = problem.alternatives[alternative].goal;
        self.walks += 1;
        self.stack.clear();
        let (mut next, mut steps) = (Some(alternative), 0);
        while let Some(id) = next {
            for &subgoal in problem.subgoals(id) {
                if subgoal == goal || steps > MAX_STEPS {
                    return true;
                }
                if problem.component_of[subgoal] == problem.component_of[goal] && self.visited_in[subgoal] != self.walks
                {
                    self.visited_in[subgoal] = self.walks;
                    self.stack.extend(chosen[subgoal]);
                    steps += 1;
                }
            }
            next = self.stack.pop();
        }
        false
    }

    fn undo(&mut self, choice: &mut Choice, [gained, lost, replaced]: Mark) {
        let Choice { problem, chosen, uses } = choice;
        self.journal.lost.drain(lost..).for_each(|goal| uses[goal] += 1);
        self.journal.gained.drain(gained..).for_each(|goal| uses[goal] -= 1);
        for alternative in self.journal.replaced.drain(replaced..).rev() {
            chosen[problem.alternatives[alternative].goal] = Some(alternative);
        }
    }
}
