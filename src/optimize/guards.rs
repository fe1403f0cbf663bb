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
use crate::rules::{Policy, Use};
use crate::transform::versions;

/// From this likelihood on, an assumption counts as nearly sure.
const NEARLY_SURE: f64 = 0.99;

/// The share of its cycles that a function must save to be worth a second copy of its body, and each further one.
const WORTH_A_COPY: f64 = 0.05;
const WORTH_A_FURTHER_COPY: f64 = 0.025;

/// Up to so many guesses are dropped one by one, and more than that rule by rule.
const MOST_SINGLE_GUESSES: usize = 6;

fn saves(share: f64, new: u64, old: u64) -> bool {
    (new as f64) < old as f64 * (1.0 - share)
}

/// A fast arm, and the function that it makes with some slow one.
struct Version {
    pass: Pass,
    whole: Candidate,
}

impl Search<'_> {
    /// The best guarded forms of `state`. `conditional` has functions made by statement rules that need a guard.
    pub fn guarded(&mut self, state: &State, conditional: Vec<Candidate>) -> Result<Vec<Candidate>, String> {
        let mut found: Vec<Candidate> = self.with_guards(state, conditional)?.into_iter().collect();
        if let Some(local) = self.with_local_guards(state)? {
            found.extend(self.with_guards(&local, Vec::new())?);
            found.push(local.pass.best);
        }
        Ok(found)
    }

    pub fn can_copy(&self, function: &Function) -> bool {
        let is_obstacle = |op: &crate::ir::Op| op.any(&|op| self.optimizer.target.forbids_a_copy(op));
        matches!(&function.op.regions[0].blocks[..], [body] if !body.ops.iter().any(is_obstacle))
    }

    /// `None` if no guard round the whole function pays.
    pub fn with_guards(&mut self, state: &State, conditional: Vec<Candidate>) -> Result<Option<Candidate>, String> {
        let (start, plain) = (&state.start, &state.pass.best);
        let proposals = state.pass.assumptions.proposals.iter();
        let rules = &self.optimizer.schedule.rules;
        let on_values =
            proposals.filter(|(asking, proposal)| proposal.is_testable && !rules[asking.rule].is_structural);
        let (sure, guesses): (Vec<f64>, Vec<f64>) =
            on_values.map(|(_, each)| each.likelihood).partition(|&each| each >= NEARLY_SURE);
        if sure.is_empty() && guesses.is_empty() && conditional.is_empty() || !self.can_copy(&start.function) {
            return Ok(None);
        }
        if let Some(drawn) = self.draw(2 + conditional.len()) {
            let (start, least) =
                (conditional.get(drawn.wrapping_sub(2)).unwrap_or(start), [NEARLY_SURE, 0.0][drawn.min(1)]);
            return Ok(self.version(start, Policy::Likelier(least), plain)?.map(|version| version.whole));
        }

        let (mut best, mut may_guess): (Option<Candidate>, _) = (None, !guesses.is_empty());
        if !sure.is_empty() {
            let versions = self.versions(start, NEARLY_SURE, plain)?;
            // A guess may need what is sure before it can even be made, as one about a 32-bit quotient does.
            may_guess |=
                versions.iter().any(|each| each.pass.assumptions.proposals.values().any(|each| each.is_testable));
            best = self.best_of(versions, plain, WORTH_A_COPY)?;
        }
        let share = |best: &Option<Candidate>| if best.is_some() { WORTH_A_FURTHER_COPY } else { WORTH_A_COPY };
        if may_guess {
            let slow = best.as_ref().unwrap_or(plain);
            let versions = self.versions(start, 0.0, slow)?;
            best = self.best_of(versions, slow, share(&best))?.or(best);
        }
        for start in conditional {
            let Some(pass) = self.pass(&start, Policy::Nothing)? else { continue };
            let state = self.restructured(State { start, pass })?;
            best = self.conditional_version(&state.start, best.as_ref().unwrap_or(plain))?.or(best);
        }
        Ok(best)
    }

    fn version(&mut self, start: &Candidate, policy: Policy, slow: &Candidate) -> Result<Option<Version>, String> {
        let Some(pass) = self.pass(start, policy)? else { return Ok(None) };
        let whole = self.joined(&pass, pass.assumptions.likelihood(), slow)?;
        Ok(whole.cost.introduced(self.input).is_none().then_some(Version { pass, whole }))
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

    /// Versions with ever fewer assumptions that are at least so likely.
    fn versions(&mut self, start: &Candidate, least: f64, slow: &Candidate) -> Result<Vec<Version>, String> {
        let mut versions: Vec<Version> = self.version(start, Policy::Likelier(least), slow)?.into_iter().collect();
        let promises = |all: &&Version| saves(WORTH_A_FURTHER_COPY, all.pass.best.cost.cycles, slow.cost.cycles);
        let Some(Version { pass: all, .. }) = versions.first().filter(promises) else { return Ok(versions) };

        // A guess whose rule left no trace may have brought a fact that others used, so a trial must decide.
        let adopted = all.assumptions.adopted.clone();
        let is_traceless = |asking: &Use| all.used.iter().all(|used| used.rule != asking.rule);
        let guessed = adopted.iter().filter(|adoption| adoption.likelihood < NEARLY_SURE);
        let mut kept = all.used.clone();
        for adoption in guessed
            .clone()
            .filter(|each| each.uses.iter().any(|asking| all.used.contains(asking) || is_traceless(asking)))
        {
            kept.extend(&adoption.uses);
        }
        let is_kept = |uses: &[Use]| uses.iter().any(|asking| kept.contains(asking));
        let guesses: Vec<Vec<Use>> = guessed.filter(|each| is_kept(&each.uses)).map(|each| each.uses.clone()).collect();
        let is_single = guesses.len() <= MOST_SINGLE_GUESSES;
        let by_rule =
            adopted.iter().filter(|each| is_kept(&each.uses) && (each.likelihood >= NEARLY_SURE || !is_single));
        let rules: BTreeSet<usize> = by_rule.flat_map(|each| &each.uses).map(|asking| asking.rule).collect();
        let of_rule = |rule: usize| kept.iter().copied().filter(|asking| asking.rule == rule).collect();
        // Later assumptions build on earlier ones, so they are the first to go.
        let groups: Vec<Vec<Use>> =
            guesses.into_iter().filter(|_| is_single).rev().chain(rules.into_iter().rev().map(of_rule)).collect();

        let mut least_cycles = versions[0].whole.cost.cycles;
        let has_unused = adopted.iter().any(|each| !each.uses.is_empty() && !is_kept(&each.uses));
        for dropped in has_unused.then(Vec::new).into_iter().chain(groups) {
            let fewer: BTreeSet<Use> = kept.iter().copied().filter(|asking| !dropped.contains(asking)).collect();
            if fewer.is_empty() {
                continue;
            }
            if let Some(version) = self.version(start, Policy::Only(fewer.iter().copied().collect()), slow)? {
                if version.whole.cost.cycles <= least_cycles {
                    (least_cycles, kept) = (version.whole.cost.cycles, fewer);
                }
                versions.push(version);
            }
        }
        Ok(versions)
    }

    /// The cheapest, if it saves that share of `slow`. A likelier one stands between the two if that pays as well.
    fn best_of(
        &mut self,
        mut versions: Vec<Version>,
        slow: &Candidate,
        share: f64,
    ) -> Result<Option<Candidate>, String> {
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
        if !(saves(share, best.whole.cost.cycles, slow.cost.cycles) && pays_at_once() || is_safer) {
            self.explain_refusal(&best.whole, slow);
            return Ok(None);
        }

        let (first, mut whole) = (best.pass.assumptions.likelihood(), best.whole.clone());
        for second in
            others.iter().filter(|other| (first + 0.01..NEARLY_SURE).contains(&other.pass.assumptions.likelihood()))
        {
            let rest =
                self.joined(&second.pass, (second.pass.assumptions.likelihood() - first) / (1.0 - first), slow)?;
            let both = self.joined(&best.pass, first, &rest)?;
            if saves(WORTH_A_FURTHER_COPY, both.cost.cycles, best.whole.cost.cycles)
                && both.cost.cycles < whole.cost.cycles
            {
                whole = both;
            }
        }
        Ok(Some(whole))
    }

    /// `slow` behind a version of a function that a statement rule has made under a condition.
    fn conditional_version(&mut self, start: &Candidate, slow: &Candidate) -> Result<Option<Candidate>, String> {
        let (target, loops) =
            (&self.optimizer.target, |function: &Function| function.count_ops(|op| op.kind == OpKind::For));
        let versions = self.versions(start, NEARLY_SURE, slow)?;
        let Some(best) = versions.into_iter().rev().min_by_key(|version| version.whole.cost.cycles) else {
            return Ok(None);
        };
        if loops(&best.pass.best.function) > 0 && loops(&best.pass.best.function) >= loops(&slow.function) {
            return self.best_of(vec![best], slow, WORTH_A_FURTHER_COPY);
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
