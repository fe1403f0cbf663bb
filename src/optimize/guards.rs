//! Chooses what a guard round a whole function should assume.
//!
//! A pass that may adopt every assumption shows what could be had. Assumptions are then dropped as long as that lowers
//! the expected cost, since each lengthens the guard and sends more launches to the slow arm. Those that nearly always
//! hold get a version of their own, so that a launch which fails a guess still gains from them:
//!
//! ```text
//! if (all that pays) { fastest } else if (what is nearly sure) { fast } else { plain }
//! ```

use std::collections::BTreeSet;

use super::candidate::{Candidate, Edit, Site};
use super::pass::Pass;
use super::search::{Search, State};
use crate::ir::{Function, OpKind};
use crate::rules::{Adoption, Policy, Use};
use crate::transform::versions;

/// From this likelihood on, an assumption counts as nearly sure.
const NEARLY_SURE: f64 = 0.99;

/// The share of its cycles that a function must save to be worth a second copy of its body, and each further one.
const WORTH_A_COPY: f64 = 0.05;
const WORTH_A_FURTHER_COPY: f64 = 0.025;

/// Up to this share of all registers, the backend makes two blocks fit.
const ROOM_FOR_TWO: f64 = 0.65;

fn saves(share: f64, new: u64, old: u64) -> bool {
    (new as f64) < old as f64 * (1.0 - share)
}

fn split((best, policy): (Candidate, Policy)) -> (Option<Candidate>, Policy) {
    (Some(best), policy)
}

/// A fast arm, and the function that it makes with some slow one.
struct Version {
    pass: Pass,
    policy: Policy,
    whole: Candidate,
}

/// Other forms of a function, which statement rules have made, for a fast arm to start from.
#[derive(Default)]
pub struct Variants {
    /// Those that are right only behind a guard.
    pub conditional: Vec<Candidate>,
    /// Those that did not pay while the rest of the function was still slow.
    pub lost: Vec<Candidate>,
    /// The best without any statement rule. It serves the launches that next to never come, since on a GPU the arm with
    /// the most registers decides how many programs run at once.
    pub smallest: Option<Candidate>,
}

impl Search<'_> {
    /// The best guarded forms of `state`.
    pub fn guarded(&mut self, state: &State, variants: Variants) -> Result<Vec<Candidate>, String> {
        let mut found: Vec<Candidate> = self.with_guards(state, variants)?.into_iter().collect();
        if let Some(local) = self.with_local_guards(state)? {
            found.extend(self.with_guards(&local, Variants::default())?);
            found.push(local.pass.best);
        }
        Ok(found)
    }

    pub fn can_copy(&self, function: &Function) -> bool {
        let is_obstacle = |op: &crate::ir::Op| op.any(&|op| self.optimizer.target.forbids_a_copy(op));
        matches!(&function.op.regions[0].blocks[..], [body] if !body.ops.iter().any(is_obstacle))
    }

    /// `None` if no guard round the whole function pays.
    pub fn with_guards(&mut self, state: &State, variants: Variants) -> Result<Option<Candidate>, String> {
        let (start, plain) = (&state.start, &state.pass.best);
        let rules = &self.optimizer.schedule.rules;
        let mut proposals = state.pass.assumptions.proposals.iter();
        let is_wanted = proposals.any(|(asking, proposal)| proposal.is_testable && !rules[asking.rule].is_structural);
        if !is_wanted && variants.conditional.is_empty() || self.is_guarded || !self.can_copy(&start.function) {
            return Ok(None);
        }
        if let Some(drawn) = self.draw(2 + variants.conditional.len()) {
            let start = variants.conditional.get(drawn.wrapping_sub(2)).unwrap_or(start);
            let policy = Policy::likelier([NEARLY_SURE, 0.0][drawn.min(1)]);
            return Ok(self.version(start, policy, plain)?.map(|version| version.whole));
        }

        let (mut best, mut policy) = (None, Policy::likelier(NEARLY_SURE));
        let all = if is_wanted { self.version(start, Policy::likelier(0.0), plain)? } else { None };
        if let Some(all) = all.filter(|all| self.is_promising(all, plain)) {
            let guesses = all.pass.assumptions.likelihood() < NEARLY_SURE;
            let rare = variants.smallest.as_ref().filter(|it| it.cost.introduced(&plain.cost).is_none());
            let rare = rare.unwrap_or(plain);
            let has_sure = all.pass.assumptions.adopted.iter().any(|each| each.likelihood >= NEARLY_SURE);
            if has_sure && let Some(sure) = self.version(start, policy.clone(), rare)? {
                let versions = self.with_fewer_assumptions(start, sure, rare)?;
                let versions = if guesses { versions } else { self.with_lost(versions, &variants.lost, rare)? };
                (best, policy) = self.best_of(versions, plain, rare, WORTH_A_COPY)?.map_or((None, policy), split);
            }
            if guesses {
                let slow = best.as_ref().unwrap_or(plain);
                let share = if best.is_some() { WORTH_A_FURTHER_COPY } else { WORTH_A_COPY };
                let whole = self.joined(&all.pass, all.pass.assumptions.likelihood(), slow)?;
                let versions = self.with_fewer_assumptions(start, Version { whole, ..all }, slow)?;
                let versions = self.with_lost(versions, &variants.lost, slow)?;
                (best, policy) = self.best_of(versions, slow, slow, share)?.map_or((best, policy), split);
            }
        }
        for start in variants.conditional {
            let Some(pass) = self.pass(&start, Policy::default())? else { continue };
            let state = self.restructured(State { start, pass }, &mut Vec::new())?;
            best = self.conditional_version(&state.start, &policy, best.as_ref().unwrap_or(plain))?.or(best);
        }
        Ok(best)
    }

    /// Whether a fast arm would be worth having if its guard cost nothing.
    fn is_promising(&self, version: &Version, slow: &Candidate) -> bool {
        let (fast, slow) = (&version.pass.best.cost, &slow.cost);
        saves(WORTH_A_FURTHER_COPY, fast.cycles, slow.cycles) || fast.warnings.len() < slow.warnings.len()
    }

    fn version(&mut self, start: &Candidate, policy: Policy, slow: &Candidate) -> Result<Option<Version>, String> {
        let Some(pass) = self.pass(start, policy.clone())? else { return Ok(None) };
        let whole = self.joined(&pass, pass.assumptions.likelihood(), slow)?;
        Ok(whole.cost.introduced(self.input).is_none().then_some(Version { pass, policy, whole }))
    }

    /// The fast arm of `pass` for so many of the launches, and `slow` for the others.
    fn joined(&self, pass: &Pass, share: f64, slow: &Candidate) -> Result<Candidate, String> {
        let (fast, Some(guard)) = (&pass.best, pass.assumptions.guard()) else { return Ok(pass.best.clone()) };
        let percent = ((100.0 * share).round() as i64).max(1);
        let function = versions::join(|builder| guard.write(builder), percent, &fast.function, &slow.function);
        // What both arms have from one start is one change.
        let common =
            fast.edits.iter().zip(&slow.edits).take_while(|(a, b)| a.site == b.site && a.rules == b.rules).count();
        let weighed =
            |edit: &Edit, share: f64, is_guarded| Edit { saving: edit.saving * share, is_guarded, ..edit.clone() };
        let of_fast = fast.edits[common..].iter().map(|edit| weighed(edit, share, true));
        let of_slow = slow.edits[common..].iter().map(|edit| weighed(edit, 1.0 - share, edit.is_guarded));
        let edits = slow.edits[..common].iter().cloned().chain(of_fast).chain(of_slow).collect();
        Ok(Candidate { gains_more: slow.gains_more, ..Candidate::new(function, edits, &self.optimizer.target)? })
    }

    /// `all` without the assumptions whose rules left no trace in it, unless others built on the facts that they brought.
    fn pruned(&mut self, start: &Candidate, all: Version, slow: &Candidate) -> Result<Version, String> {
        let (adopted, used) = (&all.pass.assumptions.adopted, &all.pass.used);
        let is_needed = |adoption: &Adoption| {
            let brings_a_fact = |asking: &Use| self.optimizer.schedule.rules[asking.rule].only_assumes();
            adoption.uses.iter().any(|asking| used.contains(asking) || brings_a_fact(asking))
        };
        let last_guess = adopted.iter().rposition(|each| each.likelihood < NEARLY_SURE && is_needed(each));
        let last_used = adopted.iter().rposition(|each| each.uses.iter().any(|asking| used.contains(asking)));
        let unused_from = |first: usize| -> BTreeSet<Use> {
            adopted[first..].iter().filter(|each| !is_needed(each)).flat_map(|each| each.uses.clone()).collect()
        };
        let mut trials = vec![unused_from(0), unused_from(last_guess.or(last_used).unwrap_or(0))];
        trials.dedup();
        for unused in trials.into_iter().filter(|unused| !unused.is_empty()) {
            let mut policy = all.policy.clone();
            policy.refused_uses.extend(unused);
            if let Some(fewer) = self.version(start, policy, slow)?
                && fewer.whole.cost.cycles <= all.whole.cost.cycles
            {
                return Ok(fewer);
            }
        }
        Ok(all)
    }

    /// `all`, and versions that do without the assumptions of one rule after another.
    fn with_fewer_assumptions(
        &mut self,
        start: &Candidate,
        all: Version,
        slow: &Candidate,
    ) -> Result<Vec<Version>, String> {
        if !self.is_promising(&all, slow) {
            return Ok(vec![all]);
        }
        let (mut versions, mut best) = (vec![self.pruned(start, all, slow)?], 0);
        let (schedule, mut tried) = (&self.optimizer.schedule, BTreeSet::new());
        // The cases of a guess stand or fall together. What is sure and comes first is what all else builds on.
        let group = |rule: usize| match &schedule.rules[rule] {
            it if it.likelihood() < NEARLY_SURE => Some(schedule.first_case(rule)),
            it => (it.phase > 1).then_some(rule),
        };
        loop {
            // Later assumptions build on earlier ones, so they are the first to go.
            let askers = versions[best].pass.assumptions.adopted.iter().rev().flat_map(|each| &each.uses);
            let Some(dropped) = askers.filter_map(|asking| group(asking.rule)).find(|&group| tried.insert(group))
            else {
                return Ok(versions);
            };
            let mut policy = versions[best].policy.clone();
            policy.refused_rules.extend((0..schedule.rules.len()).filter(|&rule| group(rule) == Some(dropped)));
            if let Some(version) = self.version(start, policy, slow)? {
                best =
                    if version.whole.cost.cycles <= versions[best].whole.cost.cycles { versions.len() } else { best };
                versions.push(version);
            }
        }
    }

    /// Adds a version of each of `lost` that gains enough under the assumptions of the best of `versions`.
    fn with_lost(
        &mut self,
        mut versions: Vec<Version>,
        lost: &[Candidate],
        slow: &Candidate,
    ) -> Result<Vec<Version>, String> {
        let Some(best) = versions.iter().rev().min_by_key(|version| version.whole.cost.cycles) else {
            return Ok(versions);
        };
        let mut better = Vec::new();
        for start in lost.iter().filter(|_| saves(WORTH_A_COPY, best.pass.best.cost.cycles, slow.cost.cycles)) {
            if let Some(version) = self.version(start, best.policy.for_another_function(), slow)?
                && self.is_worth_its_size(&version.pass.best, &best.pass.best)
            {
                better.push(self.pruned(start, version, slow)?);
            }
        }
        versions.extend(better);
        Ok(versions)
    }

    /// The cheapest, if it saves that share of `slow`. A likelier one stands between it and `last` if that pays as well.
    fn best_of(
        &mut self,
        mut versions: Vec<Version>,
        slow: &Candidate,
        last: &Candidate,
        share: f64,
    ) -> Result<Option<(Candidate, Policy)>, String> {
        versions.reverse();
        versions.sort_by_key(|version| version.whole.cost.cycles);
        let Some((best, others)) = versions.split_first() else { return Ok(None) };
        // Every program pays for a guard, so the trips that a loop is only taken to make cannot pay for it.
        let short_run = |candidate: &Candidate| self.optimizer.target.cycles_of_short_run(&candidate.function);
        let pays_at_once =
            || !slow.function.op.any(&|op| op.kind.is_loop()) || short_run(&best.whole) <= short_run(slow);
        let share = if best.pass.assumptions.guard().is_some() { share } else { 0.0 };
        let is_safer =
            best.whole.cost.warnings.len() < slow.cost.warnings.len() && best.whole.cost.cycles <= slow.cost.cycles;
        // The backend squeezes a lone body until two blocks fit, but gives up on two bodies.
        let fits_twice =
            || share == 0.0 || self.optimizer.target.registers(&best.whole.function).of_all <= ROOM_FOR_TWO;
        if !(saves(share, best.whole.cost.cycles, slow.cost.cycles) && pays_at_once() && fits_twice() || is_safer) {
            self.explain_refusal(&best.whole, slow);
            return Ok(None);
        }

        let (first, mut whole) = (best.pass.assumptions.likelihood(), best.whole.clone());
        for second in
            others.iter().filter(|other| (first + 0.01..NEARLY_SURE).contains(&other.pass.assumptions.likelihood()))
        {
            let rest =
                self.joined(&second.pass, (second.pass.assumptions.likelihood() - first) / (1.0 - first), last)?;
            let both = self.joined(&best.pass, first, &rest)?;
            if saves(WORTH_A_FURTHER_COPY, both.cost.cycles, best.whole.cost.cycles)
                && both.cost.cycles < whole.cost.cycles
            {
                whole = both;
            }
        }
        Ok(Some((whole, best.policy.clone())))
    }

    /// `slow` behind a version of a function that a statement rule has made under a condition.
    fn conditional_version(
        &mut self,
        start: &Candidate,
        policy: &Policy,
        slow: &Candidate,
    ) -> Result<Option<Candidate>, String> {
        let (target, loops) =
            (&self.optimizer.target, |function: &Function| function.count_ops(|op| op.kind == OpKind::For));
        let Some(all) = self.version(start, policy.for_another_function(), slow)? else { return Ok(None) };
        let best = self.pruned(start, all, slow)?;
        if loops(&best.pass.best.function) > 0 && loops(&best.pass.best.function) >= loops(&slow.function) {
            return Ok(self.best_of(vec![best], slow, slow, WORTH_A_FURTHER_COPY)?.map(|(whole, _)| whole));
        }
        // A loop is gone, so the condition holds only where it makes few trips. There the two arms must be compared, and
        // the fast one weighs only as much as such short runs do.
        let (new, old) = (target.cycles_of_short_run(&best.whole.function), target.cycles_of_short_run(&slow.function));
        if !saves(WORTH_A_FURTHER_COPY, new, old) {
            return Ok(None);
        }
        let share = (old - new) as f64 / slow.cost.cycles.saturating_sub(best.pass.best.cost.cycles).max(1) as f64;
        let whole = self.joined(&best.pass, share.min(best.pass.assumptions.likelihood()), slow)?;
        Ok(Some(Candidate { gains_more: slow.gains_more || !target.is_negligible_share(new, old), ..whole }))
    }

    fn explain_refusal(&mut self, refused: &Candidate, slow: &Candidate) {
        if self.optimizer.explains && refused.cost.cycles != slow.cost.cycles {
            let (cycles, without) = (refused.cost.cycles, slow.cost.cycles);
            let remark = format!("a guarded version would cost {cycles} modelled cycles, against {without} without");
            self.log.remarks.insert((Site::of(&slow.function.op), remark));
        }
    }
}
