//! Proves or refutes a rule. `docs/rules.md` states what a proof covers.
//!
//! The real engine applies the rule to each instance. Both sides then become formulas, which are first run on random
//! values, since that refutes most wrong rules at once, and then handed to Z3.

mod claim;
mod counterexample;
mod decide;
mod effects;
mod elementwise;
mod freedoms;
mod guards;
mod hints;
mod lanes;
mod memory;
mod numbers;
mod reduces;
mod smt;
mod solver;
mod statements;
mod terms;
#[cfg(test)]
mod tests;
mod trials;
mod wide;

use std::time::Duration;

use super::instance::{Instance, Instances, MOST_LANES, Survey, Wants};
use crate::interp::Random;
use crate::ir::OpKind;
use crate::pattern::Rule;
use crate::rules::Application;
use claim::Claim;
use decide::{Decision, Prover};
use numbers::{Obstacle, Restated};
use solver::Solver;
use terms::Term;
use trials::Model;

/// How many terms the trials of one rule may evaluate: before the solver, and where it leaves the rule open.
const TRIAL_WORK: [usize; 2] = [400_000, 6_000_000];
/// How many instances are also tried with poison in their variables.
const POISONED_INSTANCES: usize = 48;
/// How many trials a claim gets that the solver never sees.
const TRIALS_WITHOUT_SOLVER: usize = 20;
const SOLVED_SAMPLES: usize = 6;
const NARROW_BITS: u32 = 16;
const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Proved,
    Tested,
    Refuted,
    /// No case was found in which the rule applies, or none that can be judged.
    Unchecked,
}

impl Status {
    pub const ALL: [Status; 4] = [Self::Proved, Self::Tested, Self::Refuted, Self::Unchecked];

    pub fn word(self) -> &'static str {
        ["proved", "tested", "refuted", "unchecked"][self as usize]
    }
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub status: Status,
    /// What the verdict covers, or why it is no stronger.
    pub detail: String,
    /// Lines that give a refutation's values.
    pub counterexample: Vec<String>,
}

impl Finding {
    fn new(status: Status, detail: impl Into<String>) -> Self {
        Self { status, detail: detail.into(), counterexample: Vec::new() }
    }

    fn never_applies(cause: &str) -> Self {
        Self::new(Status::Unchecked, format!("it never applies: {cause}"))
    }
}

/// `effort` multiplies the work that the solver may spend on one question; with none, the solver is not used.
pub fn check_rule(rule: &Rule, effort: u32) -> Finding {
    let restated = numbers::restate(rule);
    let check = |restated: &Restated| {
        let instances = Instances::new(&restated.rule);
        let found = instances.provable();
        if instances.is_over_budget() {
            return Some(Finding::new(Status::Unchecked, "it was stopped at its budget"));
        }
        let wide = instances.wide(&found);
        let check = Check::new(restated, &instances, &found, &wide);
        (!found.is_empty()).then(|| match check.claims.is_empty() && found.iter().all(Instance::is_long) {
            true => Finding::new(Status::Unchecked, format!("it has tensors or loops longer than {MOST_LANES}")),
            false => check.finish(effort),
        })
    };
    let as_written = || restated.symbolic.first().and_then(|_| check(&restated.as_written(rule)));
    check(&restated).or_else(as_written).unwrap_or_else(|| Finding::never_applies(what_never_fits(rule)))
}

/// Which part of a rule with no instance is at fault.
fn what_never_fits(rule: &Rule) -> &'static str {
    if rule.is_structural {
        return "no instance was found for which its clauses hold and its result can be written";
    }
    let rule = rule.with_match_as_result();
    let applies = |rule: &Rule| !Instances::new(rule).provable().is_empty();
    if applies(&rule) {
        "its result never has a type that fits; where one cannot be inferred, give `:to` or `:shape`"
    } else if applies(&Rule { clauses: Vec::new(), ..rule }) {
        "no instance was found for which its clauses hold"
    } else {
        "no well-typed instance of its pattern was found"
    }
}

struct Check<'a> {
    restated: &'a Restated,
    survey: &'a Survey<'a>,
    has_all_typings: bool,
    claims: Vec<Claim<'a>>,
    /// With poison or with wide axes, which would make the solver slow. A fault there shows in a few trials.
    only_tried: Vec<Claim<'a>>,
    random: Random,
    /// How many trials met their assumptions and could have shown a fault.
    trials: usize,
}

/// A claim, and the values at which it fails.
type Refutation = (usize, Model);

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

impl<'a> Check<'a> {
    fn new(restated: &'a Restated, instances: &'a Instances, found: &'a [Instance], wide: &'a [Instance]) -> Self {
        let claims = |instance: &'a Instance, has_poison: bool| {
            let of_application = |(number, applied): (usize, &Application)| match instance.runs.get(number) {
                Some(runs) => Vec::from_iter(
                    runs.iter().filter_map(|runs| Claim::of_runs(instance, applied, runs, &restated.rule, has_poison)),
                ),
                None => Vec::from_iter(Claim::new(instance, applied, &restated.rule, has_poison)),
            };
            instance.applications.iter().enumerate().flat_map(of_application).collect::<Vec<_>>()
        };
        // A select is what stops poison, so those instances come first.
        let selects = |instance: &&Instance| instance.function.op.any(&|op| op.kind == OpKind::Select);
        let spaced = found.iter().step_by(found.len().div_ceil(POISONED_INSTANCES).max(1));
        let poisoned = found.iter().filter(selects).take(POISONED_INSTANCES).chain(spaced.filter(|it| !selects(it)));
        let poisoned = poisoned.filter(|instance| !instance.is_long()).flat_map(|instance| claims(instance, true));
        let only_tried = poisoned.chain(wide.iter().flat_map(|instance| claims(instance, false))).collect();
        let mut claims: Vec<Claim> = found.iter().flat_map(|instance| claims(instance, false)).collect();
        // The first counterexample is then a small one in a common type.
        claims.sort_by_key(|claim| (claim.instance.typing, claim.instance.size()));
        let (survey, has_all_typings) = (&instances.for_proof, instances.has_all_typings);
        Self { restated, survey, has_all_typings, claims, only_tried, random: Random::new(0), trials: 0 }
    }

    fn finish(mut self, effort: u32) -> Finding {
        self.judge(effort).unwrap_or_else(|refutation| {
            let (index, model) = self.smaller(refutation.0).unwrap_or(refutation);
            let counterexample = counterexample::describe(&self.restated.rule, &mut self.claims[index], model);
            Finding { counterexample, ..Finding::new(Status::Refuted, "") }
        })
    }

    /// A refutation with fewer elements than the one of that claim.
    fn smaller(&mut self, index: usize) -> Option<Refutation> {
        let size = |index: &usize| self.claims[*index].instance.size();
        let mut smaller: Vec<usize> =
            (index..self.claims.len()).filter(|other| 2 * size(other) <= size(&index)).collect();
        smaller.sort_by_key(size);
        let fails = |index: usize| {
            Some((index, trials::run(&mut self.claims[index], self.survey, 32, &mut self.random).err()?))
        };
        smaller.into_iter().take(256).find_map(fails)
    }

    fn judge(&mut self, effort: u32) -> Result<Finding, Refutation> {
        let never = || Finding::never_applies("its guards can never hold where the pattern is defined");
        if self.claims.is_empty() {
            return Ok(never());
        }
        self.try_out(TRIAL_WORK[0])?;
        for mut claim in std::mem::take(&mut self.only_tried) {
            if let Err(model) = trials::run(&mut claim, self.survey, TRIALS_WITHOUT_SOLVER, &mut self.random) {
                self.claims.push(claim);
                return Err((self.claims.len() - 1, model));
            }
        }
        let solver =
            if effort == 0 { Err("the solver is switched off".into()) } else { Solver::start(PATIENCE * effort) };
        let doubt = match solver.and_then(|solver| self.solve(solver, effort)) {
            Ok(Solved::Vacuous) => return Ok(never()),
            Ok(Solved::Refuted(refutation)) => return Err(refutation),
            Ok(Solved::Open(index)) => Some(self.why_open(&self.claims[index])),
            Ok(Solved::All) => self.sampled(),
            Err(breakdown) => Some(breakdown),
        };
        let Some(doubt) = doubt else { return Ok(Finding::new(Status::Proved, self.coverage())) };
        self.try_out(TRIAL_WORK[1])?;
        Ok(match self.trials {
            0 => Finding::new(
                Status::Unchecked,
                format!("{doubt}, and no trial both met the guards and could be judged"),
            ),
            trials => Finding::new(Status::Tested, format!("{doubt}; {} passed", counted(trials, "trial"))),
        })
    }

    fn try_out(&mut self, work: usize) -> Result<(), Refutation> {
        let share = work / self.claims.iter().filter(|claim| !claim.goals.is_empty()).count().max(1);
        for (index, claim) in self.claims.iter_mut().enumerate() {
            let count = if claim.goals.is_empty() { 2 } else { (share / claim.meaning.terms.len()).clamp(6, 2000) };
            let passed = trials::run(claim, self.survey, count, &mut self.random).map_err(|model| (index, model))?;
            let can_fail =
                claim.unknown_symbol().is_none() && claim.goals.iter().any(|goal| goal.evidence != Term::FALSE);
            self.trials += if can_fail || claim.goals.is_empty() { passed } else { 0 };
        }
        Ok(())
    }

    fn solve(&mut self, solver: Solver, effort: u32) -> Result<Solved, String> {
        let mut prover = Prover::new(solver, effort);
        // Where no proof can come of it, the solver only looks for faults in a few samples.
        let sampled = self.sampled().is_some();
        let spacing = if sampled { self.claims.len().div_ceil(SOLVED_SAMPLES * effort as usize) } else { 1 };
        if sampled {
            prover.seek_only_faults();
        }
        let mut open = None;
        for (index, claim) in self.claims.iter_mut().enumerate().step_by(spacing) {
            // What is too hard in a wide type may still show a fault in a narrow one.
            if open.is_some() && claim.instance.width() > NARROW_BITS {
                continue;
            }
            match prover.decide(claim)? {
                Decision::Holds => {}
                Decision::Fails(model) => return Ok(Solved::Refuted((index, model))),
                Decision::Open if sampled => {}
                Decision::Open if open.is_some() => break,
                Decision::Open => {
                    prover.seek_only_faults();
                    open = Some(index);
                }
            }
        }
        if let Some(index) = open {
            return Ok(Solved::Open(index));
        }
        for (index, claim) in self.claims.iter_mut().enumerate() {
            match if self.trials > 0 { Some(true) } else { prover.admits(claim)? } {
                Some(true) => return Ok(Solved::All),
                Some(false) => {}
                None => return Ok(Solved::Open(index)),
            }
        }
        Ok(Solved::Vacuous)
    }

    fn why_open(&self, claim: &Claim) -> String {
        let terms = &claim.meaning.terms;
        match (claim.unknown_symbol(), terms.all().find_map(|term| terms.inexact_name(term))) {
            (Some(symbol), _) => format!("the meaning of `{symbol}` is not known"),
            _ if claim.is_approximate => {
                "its flags allow approximation, so results are compared within a tolerance".into()
            }
            (_, Some(name)) => format!("the solver has no theory of `{name}`"),
            _ => format!("the solver cannot decide it for {}", claim.instance.signature()),
        }
    }

    /// What the instances only sample, beyond shapes.
    fn sampled(&self) -> Option<String> {
        let is_sampled = |&slot: &usize| {
            self.survey.wants[slot].intersects(Wants::SAMPLED)
                || self.restated.concrete.contains(&(slot, Obstacle::Other))
        };
        let variables = &self.restated.rule.variables;
        match (0..variables.len()).find(is_sampled) {
            Some(slot) => Some(format!("it reads `{}`, of which the solver saw only samples", variables[slot].name)),
            None if self.survey.has_any_constant => Some("the solver saw only samples of its `arith.constant`".into()),
            None if !self.has_all_typings => Some("it admits too many combinations of ops and types to list".into()),
            None => None,
        }
    }

    fn coverage(&self) -> String {
        let rank = self.claims.iter().map(|claim| claim.instance.rank()).max().unwrap_or(0);
        let mut text = format!("{}, up to rank {rank}", counted(self.claims.len(), "instance"));
        let trips = self.claims.iter().filter_map(|claim| claim.runs).map(|runs| runs.choice.longest).max();
        if let Some(trips @ 1..) = trips {
            text += &format!(", unrolled for up to {}", counted(trips, "trip"));
        }
        let variables = self.restated.rule.variables.iter().enumerate();
        let is_drawn = |slot: usize| {
            self.survey.wants[slot].contains(Wants::NUMBER)
                || self.restated.concrete.iter().any(|&(other, _)| other == slot)
        };
        let drawn: Vec<&str> =
            variables.filter(|&(slot, _)| is_drawn(slot)).map(|(_, variable)| &variable.name[..]).collect();
        if !drawn.is_empty() {
            text += &format!(", with {} drawn like a shape", drawn.join(" and "));
        }
        text
    }
}

enum Solved {
    All,
    Vacuous,
    Open(usize),
    Refuted(Refutation),
}
