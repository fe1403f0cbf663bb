//! The choices that no single extraction can make, since they change a function's statements.
//!
//! Each is carried out in full, the result goes through a pass of its own, and the costs of the whole functions decide.
//! This file tries the results of statement rules. [`guards`](super::guards) and [`regions`](super::regions) try guards.

use std::collections::BTreeSet;
use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::Optimizer;
use super::alternatives::Alternative;
use super::candidate::{Candidate, Edit, Log, Site};
use super::guards::Variants;
use super::pass::Pass;
use crate::facts::{self, buffers::Staging};
use crate::ir::{Function, OpKind, Position, VERSIONED};
use crate::rules::{Policy, Progress, Stage};
use crate::target::Cost;
use crate::transform::staging;

/// A function gets at most so many passes, and fewer if they would go over so many ops in all.
const MOST_PASSES: usize = 96;
const MOST_OPS: usize = 100_000;
/// A fuzzer is better served by more cases than by a long search in each.
const MOST_RANDOM_PASSES: usize = 5;

/// The share of its cycles that a statement rule must save for each time that it doubles the function's size.
const WORTH_A_DOUBLING: f64 = 0.03;
/// With threads, more code also tends to take more registers than the model sees, and so to leave room for fewer warps.
const WORTH_A_DOUBLING_WITH_THREADS: f64 = 0.1;

/// Copies of a loop's body may take this share of a thread's registers. Past it, so many loads were under way already
/// that no timed kernel gained.
const MOST_REGISTERS: f64 = 0.4;

fn size(candidate: &Candidate) -> usize {
    candidate.function.count_ops(|_| true)
}

fn saves_for_its_size(new: &Candidate, old: &Candidate, share: f64) -> bool {
    let least = share * (size(new) as f64 / size(old) as f64).log2().max(0.0);
    new.cost.burden() as f64 <= old.cost.burden() as f64 * (1.0 - least)
}

/// A statement rule with `:subsumes` is kept for what it lets later rules do, unless it multiplies the cycles by more.
const NO_DEARER: f64 = 1.02;

pub struct Search<'a> {
    pub optimizer: &'a Optimizer,
    /// The cost of the user's function.
    pub input: &'a Cost,
    pub log: &'a mut Log,
    pub passes_left: usize,
    /// Whether the user's function has the guards of an earlier run. More would count on the same guesses a second time.
    pub is_guarded: bool,
    /// Each statement rule that has had a trial, with the places of the ops that it replaced.
    pub tried: BTreeSet<(String, BTreeSet<Position>)>,
}

/// A function as statement rules have left it, and its pass.
pub struct State {
    pub start: Candidate,
    pub pass: Pass,
}

fn budget(optimizer: &Optimizer, function: &Function) -> usize {
    let most = if optimizer.seed.is_some() { MOST_RANDOM_PASSES } else { MOST_PASSES };
    (MOST_OPS / function.count_ops(|_| true)).clamp(2, most)
}

impl<'a> Search<'a> {
    pub fn new(optimizer: &'a Optimizer, function: &Function, input: &'a Cost, log: &'a mut Log) -> Self {
        log.is_trial = false;
        let is_guarded = function.op.any(&|op| op.attrs.has(VERSIONED));
        Self { optimizer, input, log, passes_left: budget(optimizer, function), is_guarded, tried: BTreeSet::new() }
    }

    /// `None` too once the budget is spent. A pass that had to be stopped is slow, and uses up most of it.
    pub fn pass(&mut self, start: &Candidate, policy: Policy) -> Result<Option<Pass>, String> {
        let Some(left) = self.passes_left.checked_sub(1) else { return Ok(None) };
        self.passes_left = left;
        let pass = self.optimizer.pass(start, Stage::Main, policy, self.input, self.log);
        self.log.is_trial = true;
        if matches!(&pass, Ok(Some(pass)) if pass.was_stopped) {
            self.passes_left /= 4;
        }
        pass
    }

    /// For a fuzzer, a number below `count` that differs from one choice to the next.
    pub fn draw(&self, count: usize) -> Option<usize> {
        Some((FxBuildHasher.hash_one((self.optimizer.seed?, self.passes_left)) >> 16) as usize % count)
    }

    /// The better of two has the lower rank. While several illegal ops are left, one fewer is a step forward.
    pub fn rank(&self, candidate: &Candidate) -> impl Ord + use<> {
        let cost = &candidate.cost;
        (cost.introduced(self.input).is_some(), cost.problems.len(), cost.burden(), cost.warnings.len())
    }

    /// The best functions that were found for `start`, in no order.
    pub fn run(&mut self, start: Candidate) -> Result<Vec<Candidate>, String> {
        self.explain_buffers(&start.function);
        let Some(mut pass) = self.pass(&start, Policy::default())? else { return Ok(Vec::new()) };
        let conditional = self.conditional_starts(&start, &mut pass)?;
        let (plain, first) = (pass.best.clone(), start.clone());
        let mut lost = Vec::new();
        let state = self.restructured(State { start, pass }, &mut lost)?;
        let smallest = self.optimizer.target.has_threads().then(|| plain.clone());
        let has_grown = smallest.is_some() && size(&state.start) > size(&first) && self.optimizer.seed.is_none();
        let for_first = if has_grown { conditional.clone() } else { Vec::new() };
        let mut found = self.guarded(&state, Variants { conditional, lost, smallest })?;
        found.insert(0, state.pass.best.clone());
        if has_grown {
            self.weigh_growth(first, for_first, &mut found)?;
            if self.best(&found).is_some_and(|best| best.cost.cycles == state.pass.best.cost.cycles) {
                found.extend(self.with_loops_again(&state.pass.best, &plain)?);
            }
        }
        // These trials hold two e-graphs of a function that rules have already grown, which for the largest would take
        // gigabytes.
        let has_room = |candidate: &Candidate| size(candidate) <= MOST_OPS;
        if has_room(&state.pass.best) {
            found.extend(self.after_last_rules(&state.pass.best)?);
        }
        if let Some(best) = self.best(&found).filter(|best| !best.edits.is_empty() && has_room(best)) {
            let again = self.with_new_statements(best)?;
            found.extend(again);
        }
        Ok([plain].into_iter().chain(found).collect())
    }

    /// For a fuzzer it is the last, which most has been done to.
    fn best<'c>(&self, found: &'c [Candidate]) -> Option<&'c Candidate> {
        if self.optimizer.seed.is_some() { found.last() } else { found.iter().min_by_key(|each| self.rank(each)) }
    }

    /// A guard round the function as it was at `first` may give what the copies of a loop's body gave, such as vector
    /// loads, with less code. If so, only those of `found` stay that are worth their size beside it.
    fn weigh_growth(
        &mut self,
        first: Candidate,
        conditional: Vec<Candidate>,
        found: &mut Vec<Candidate>,
    ) -> Result<(), String> {
        let Some(pass) = self.pass(&first, Policy::default())? else { return Ok(()) };
        let variants = Variants { conditional, ..Variants::default() };
        if let Some(lean) = self.with_guards(&State { start: first, pass }, variants)? {
            found.retain(|each| saves_for_its_size(each, &lean, WORTH_A_DOUBLING_WITH_THREADS));
            found.push(lean);
        }
        Ok(())
    }

    /// Takes out of `pass` the alternatives that need a guard.
    pub fn conditional_starts(&mut self, start: &Candidate, pass: &mut Pass) -> Result<Vec<Candidate>, String> {
        let conditional = pass.alternatives.extract_if(.., |each| each.is_conditional);
        conditional.filter_map(|each| self.prepare(start, &each).transpose()).collect()
    }

    /// Takes the best of each set of rival alternatives, if it is better than none of them, until all have been tried.
    /// `lost` gets the loops that were not.
    pub fn restructured(&mut self, mut state: State, lost: &mut Vec<Candidate>) -> Result<State, String> {
        let mut tried = BTreeSet::new();
        let key = |each: &Alternative| (each.rule.clone(), each.positions.clone());
        loop {
            state.pass.alternatives.retain(|each| !each.is_conditional && !tried.contains(&key(each)));
            let Some(first) = state.pass.alternatives.first().filter(|_| self.passes_left > 0) else {
                return Ok(state);
            };
            let (is_part, positions) = (first.is_part, first.positions.clone());
            let is_rival = |each: &mut Alternative| each.is_part == is_part && !each.positions.is_disjoint(&positions);
            let mut trials = Vec::new();
            for alternative in state.pass.alternatives.extract_if(.., is_rival).collect::<Vec<_>>() {
                tried.insert(key(&alternative));
                self.tried.insert(key(&alternative));
                if let Some(start) = self.prepare(&state.start, &alternative)?
                    && let Some(pass) = self.pass(&start, Policy::default())?
                {
                    trials.push((alternative, State { start, pass }));
                }
            }
            let chosen = self.choose(&state, &trials).map(|index| trials.swap_remove(index));
            let (name, best) = chosen.as_ref().map_or(("keeping it", &state), |(chosen, best)| (&chosen.rule, best));
            trials
                .iter()
                .for_each(|(lost, trial)| self.explain_loss(lost, &trial.pass.best.cost, name, &best.pass.best.cost));
            let is_on_loops = |each: &Alternative| !each.is_part && !each.reorders && each.is_on_loops;
            lost.extend(trials.into_iter().filter(|(each, _)| is_on_loops(each)).map(|(_, trial)| trial.start));
            if let Some((alternative, mut next)) = chosen {
                let saving = state.pass.best.cost.cycles as f64 - next.pass.best.cost.cycles as f64;
                let own = state.start.edits.len()..state.start.edits.len() + alternative.edits.len();
                for edits in [&mut next.start.edits, &mut next.pass.best.edits] {
                    edits[own.clone()].iter_mut().for_each(|edit| edit.saving = saving / own.len() as f64);
                }
                state = next;
            }
        }
    }

    pub fn is_worth_its_size(&self, new: &Candidate, old: &Candidate) -> bool {
        let registers = |candidate: &Candidate| self.optimizer.target.registers(&candidate.function).of_thread;
        let is_crowded = || size(new) > size(old) && registers(new) > MOST_REGISTERS.max(registers(old));
        self.rank(new) < self.rank(old) && saves_for_its_size(new, old, WORTH_A_DOUBLING) && !is_crowded()
    }

    fn choose(&self, state: &State, trials: &[(Alternative, State)]) -> Option<usize> {
        let kept = &state.pass.best;
        let is_allowed = |&index: &usize| {
            let (alternative, trial) = &trials[index];
            let cost = &trial.pass.best.cost;
            let is_mended = cost.problems.len() < kept.cost.problems.len();
            // A new order may change a float's last bits, which is worth it only to make a kernel compile.
            let is_wanted = match self.optimizer.seed {
                _ if alternative.reorders => is_mended,
                Some(_) => true,
                None if alternative.subsumes && cost.burden() as f64 <= kept.cost.burden() as f64 * NO_DEARER => true,
                None => is_mended || self.is_worth_its_size(&trial.pass.best, kept),
            };
            is_wanted && cost.introduced(self.input).is_none()
        };
        let allowed: Vec<usize> = (0..trials.len()).filter(is_allowed).collect();
        match self.draw(allowed.len().max(1)) {
            Some(drawn) => allowed.get(drawn).copied(),
            None => allowed
                .into_iter()
                .min_by_key(|&index| (!trials[index].0.subsumes, self.rank(&trials[index].1.pass.best))),
        }
    }

    /// An alternative as the start of a pass, without the stores and barriers that it has made needless.
    pub fn prepare(&mut self, earlier: &Candidate, alternative: &Alternative) -> Result<Option<Candidate>, String> {
        let mut function = alternative.function.clone();
        let cleared = staging::clear(&mut function);
        // A buffer that is born with its value has been promoted already, perhaps by the backend itself.
        let is_store = |kind: OpKind| !matches!(kind, OpKind::LocalAlloc | OpKind::LocalLoad);
        if !cleared.removed.is_empty() && !cleared.removed.iter().any(|op| is_store(op.kind)) {
            return Ok(None);
        }
        if self.optimizer.explains {
            self.log.remarks.extend(cleared.kept.iter().map(|(barrier, why)| (Site::of(barrier), why.clone())));
        }
        let removals =
            cleared.removed.iter().filter(|op| !alternative.positions.contains(&op.position)).map(Edit::removal);
        let edits = earlier.edits.iter().chain(&alternative.edits).cloned().chain(removals).collect();
        let Some(candidate) = self.optimizer.finished(&earlier.function, function, edits)? else { return Ok(None) };
        // A roofline assumes enough programs to hide latency. With fewer, a pipeline gains far more than it shows.
        Ok(Some(Candidate { gains_more: earlier.gains_more || !cleared.removed.is_empty(), ..candidate }))
    }

    pub fn explain_loss(&mut self, lost: &Alternative, cost: &Cost, winner: &str, best: &Cost) {
        if self.optimizer.is_asked(&lost.rule) {
            let loss = super::why::loss(cost, best, self.input);
            lost.edits
                .iter()
                .for_each(|edit| self.log.findings.note(edit.site.clone(), Progress::Applied, loss.clone()));
        }
        let remark = match cost.introduced(self.input) {
            Some(finding) => format!("{} was refused: {}", lost.rule, finding.reason),
            None => format!(
                "{} would cost {} modelled cycles, against {} for {winner}",
                lost.rule, cost.cycles, best.cycles
            ),
        };
        let site = lost.edits.first().filter(|_| self.optimizer.explains && !lost.is_part);
        self.log.remarks.extend(site.map(|edit| (edit.site.clone(), remark)));
    }

    fn explain_buffers(&mut self, function: &Function) {
        if self.optimizer.explains && !self.optimizer.schedule.rules.is_empty() {
            for refusal in Staging::of(function, &facts::analyze(function)).refusals {
                let name =
                    function.values[refusal.buffer].name.as_ref().map_or("a buffer".into(), |name| format!("%{name}"));
                self.log
                    .remarks
                    .insert((Site::of(refusal.op), format!("{name} stays, since this op {}", refusal.reason)));
            }
        }
    }
}
