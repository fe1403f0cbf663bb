//! One pass of a function through an e-graph: load, saturate, extract, check.

use std::collections::BTreeSet;

use super::Optimizer;
use super::alternatives::Alternative;
use super::candidate::{Candidate, Edit, Log, Site};
use crate::egraph::{Graph, Skeleton, load};
use crate::extract::{Change, Choice, Problem, Refusal, Why, blame, changes, emit, gathered, refusals};
use crate::ir::{Function, LIKELIHOOD, Op, OpKind};
use crate::rules::{Assumptions, Native, Policy, Saturation, Stage, Stop, Use};
use crate::target::{Cost, HazardPrice, Pricer};

const MOST_EXTRACTIONS: usize = 3;

/// What came of one pass.
pub struct Pass {
    /// The best function that the rules on values reach. It may be dearer or less legal than the input, and it is right
    /// only where the guard of `assumptions` holds.
    pub best: Candidate,
    pub assumptions: Assumptions,
    /// The uses of rules with `:assume` that `best` was made with.
    pub used: BTreeSet<Use>,
    /// For each proposal of `assumptions`, the place of its op in program order.
    pub proposed_at: Vec<usize>,
    /// What the statement rules would make of the function that was loaded.
    pub alternatives: Vec<Alternative>,
    /// Whether some rule grew until it was stopped.
    pub was_stopped: bool,
}

impl Optimizer {
    /// `None` if the function cannot be loaded, or needs a guard that cannot be written. `input` is the cost of the
    /// user's function, beyond which nothing forbidden may appear.
    pub(super) fn pass(
        &self,
        start: &Candidate,
        stage: Stage,
        policy: Policy,
        input: &Cost,
        log: &mut Log,
    ) -> Result<Option<Pass>, String> {
        let pricer = self.target.pricer(&start.function);
        let Some((mut graph, skeleton)) = load_for(&pricer, &start.function) else { return Ok(None) };
        let mut assumptions = Assumptions::new(policy);
        for &(op, condition) in &skeleton.untested {
            let likelihood = op.attrs.int(LIKELIHOOD).unwrap_or(100) as f64 / 100.0;
            if !assumptions.adopt_untested(&mut graph, condition, likelihood) {
                return Ok(None);
            }
        }

        let saturation = self.schedule.saturate(&mut graph, &mut assumptions, stage, self.fast_math, self.explains);
        self.note(&saturation, log);
        if self.draws && !log.is_trial {
            log.dot += &graph.to_dot(&start.function);
        }

        let Some((mut best, used)) = self.best_choice(&graph, &skeleton, &pricer, start, input, log)? else {
            return Ok(None);
        };
        // A rule that only brought a fact has had its part too.
        let unseen = assumptions
            .adopted
            .iter()
            .filter_map(|adoption| adoption.uses.first())
            .filter(|&each| !used.contains(each));
        best.edits.extend(unseen.map(|each| Edit::by(self.rule_name(each.rule), skeleton.inputs[each.origin].op)));
        best.gains_more = start.gains_more;
        let alternatives = self.alternatives(&graph, &skeleton, &saturation.rewrites);
        let proposed_at = places(&skeleton, assumptions.proposals.keys().map(|proposal| proposal.origin));
        if self.asked.is_some() {
            self.inquire((&mut graph, &skeleton, &pricer), [start, &best], input, log);
        }
        let was_stopped = matches!(saturation.stop, Stop::Budget(_));
        Ok(Some(Pass { best, assumptions, used, proposed_at, alternatives, was_stopped }))
    }

    fn best_choice(
        &self,
        graph: &Graph,
        skeleton: &Skeleton,
        pricer: &Pricer,
        start: &Candidate,
        input: &Cost,
        log: &mut Log,
    ) -> Result<Option<(Candidate, BTreeSet<Use>)>, String> {
        let mut problem = Problem::new(graph, skeleton, pricer, &start.cost);
        let mut best = self.extract_allowed(&mut problem, start, input, log)?;
        let better = |a: Option<(Candidate, _)>, b| {
            a.into_iter().chain(b).min_by_key(|(each, _)| (!self.accepts(&each.cost, input), each.rank()))
        };
        // What is paid to remove some illegal ops is wasted if others stay.
        if best.as_ref().is_some_and(|(best, _)| !best.cost.legal) && problem.tolerate_illegal_input() {
            return Ok(better(best, self.extract_allowed(&mut problem, start, input, log)?));
        }
        // The choice is made again without the serious hazards, and then without any, to see what that costs.
        for is_serious in [true, false].into_iter().filter(|_| input.hazard_price != HazardPrice::Nothing) {
            let warnings = best.iter().flat_map(|(best, _)| &best.cost.warnings);
            let reasons: Vec<_> = warnings.filter(|it| it.is_serious() == is_serious).map(|it| it.reason).collect();
            if !reasons.is_empty() && self.seed.is_none() {
                problem.shun(&reasons);
                best = better(best, self.extract_allowed(&mut problem, start, input, log)?);
            }
        }
        Ok(best)
    }

    /// Extracts again as long as the cheapest choice turns out to introduce a forbidden op, without what led to that.
    fn extract_allowed(
        &self,
        problem: &mut Problem,
        start: &Candidate,
        input: &Cost,
        log: &mut Log,
    ) -> Result<Option<(Candidate, BTreeSet<Use>)>, String> {
        let mut found = Vec::new();
        for _ in 0..MOST_EXTRACTIONS {
            let mut blamed = Vec::new();
            found.extend(self.extract(problem, start, input, log, &mut blamed)?);
            if blamed.is_empty() || self.seed.is_some() {
                break;
            }
            problem.forbid(&blamed);
        }
        Ok(found.into_iter().min_by_key(|(each, _)| (each.cost.introduced(input).is_some(), each.rank())))
    }

    fn extract(
        &self,
        problem: &Problem,
        start: &Candidate,
        input: &Cost,
        log: &mut Log,
        blamed: &mut Vec<usize>,
    ) -> Result<Option<(Candidate, BTreeSet<Use>)>, String> {
        let loaded = Choice::of_input(problem);
        let mut choices = match self.seed {
            Some(seed) => vec![Choice::random(problem, seed)],
            None if problem.leaves_no_choice() => vec![loaded.clone()],
            None => loaded.search().into(),
        };
        if let Some(solver) = self.solver {
            choices = vec![Choice::solved_by(solver, problem, &choices)];
        }
        choices.dedup_by(|a, b| a.is_same_program(b));
        let mut best: Option<(Candidate, &Choice)> = None;
        for choice in &choices {
            if best.as_ref().is_some_and(|(best, _)| best.cost.legal && best.cost.introduced(input).is_none()) {
                break;
            }
            let Some((function, hoisted)) = emit(choice, self.schedule.has(Native::HoistInvariants)) else { continue };
            let hoists = hoisted
                .iter()
                .map(|&origin| Edit::by(Native::HoistInvariants.name(), problem.skeleton.inputs[origin].op));
            let Some((function, barriers)) = self.keep_thread_order(&start.function, function) else { continue };
            let candidate =
                self.with_own_buffers(function, start.edits.iter().cloned().chain(hoists).chain(barriers).collect())?;
            if best.is_none() && candidate.cost.introduced(input).is_some() {
                *blamed = blame(choice, &candidate.cost, &start.cost);
            }
            let rank = |candidate: &Candidate| (candidate.cost.introduced(input).is_some(), candidate.rank());
            if best.as_ref().is_none_or(|(best, _)| rank(&candidate) < rank(best)) {
                best = Some((candidate, choice));
            }
        }
        let Some((mut best, choice)) = best else { return Ok(None) };
        let changes = changes(&loaded, choice);
        let uses =
            changes.iter().flat_map(|(&origin, change)| change.rules.keys().map(move |&rule| Use { rule, origin }));
        let used = uses.filter(|each| self.schedule.rules[each.rule].assumes()).collect();
        let changes = gathered(changes, problem.graph, problem.skeleton);
        best.edits.extend(changes.into_iter().map(|change| self.edit(problem.skeleton, change)));
        if self.explains && !log.is_trial {
            log.remarks.extend(refusals(choice).into_iter().map(|refusal| self.remark(problem.skeleton, refusal)));
            log.remarks.extend(best.cost.introduced(input).map(|finding| {
                let site = Site { position: finding.position, loc: finding.loc.clone(), op: finding.kind.name() };
                (site, format!("a rewritten function was refused: {}", finding.reason))
            }));
        }
        Ok(Some((best, used)))
    }

    /// The name under which a rule is credited. A fuzzer tells the cases of a rule apart, and a report does not.
    pub(super) fn rule_name(&self, rule: usize) -> &str {
        if self.counts_matches { &self.schedule.rules[rule].name } else { self.schedule.family(rule) }
    }

    pub(super) fn note(&self, saturation: &Saturation, log: &mut Log) {
        if let Stop::Budget(rules) = &saturation.stop {
            log.stopped.extend(rules.iter().cloned());
        }
        if self.explains || self.counts_matches {
            for (rule, stats) in saturation.stats.iter().copied().enumerate().filter(|(_, stats)| stats.steps > 0) {
                *log.stats.entry(self.rule_name(rule).into()).or_default() += stats;
            }
        }
    }

    fn edit(&self, skeleton: &Skeleton, (origin, change): (usize, Change)) -> Edit {
        let mut rules: Vec<(String, u64)> = Vec::new();
        let mut used = Vec::from_iter(change.rules);
        used.sort_by_key(|&(rule, _)| Some(rule) != change.decided_by);
        for (name, count) in used.into_iter().map(|(rule, count)| (self.rule_name(rule), count)) {
            match rules.iter_mut().find(|(known, _)| known == name) {
                Some((_, total)) => *total += count,
                None => rules.push((name.into(), count)),
            }
        }
        Edit { site: Site::of(skeleton.inputs[origin].op), rules, saving: change.saving, is_guarded: false }
    }

    fn remark(&self, skeleton: &Skeleton, Refusal { origin, why }: Refusal) -> (Site, String) {
        let text = match why {
            Why::Forbidden { rule, op, reason } => {
                format!("a cheaper form by {} was refused for its `{op}`: {reason}", self.rule_name(rule))
            }
            Why::ReachedStatement => "bubbling stopped at an argument, or at an op that stays in program order".into(),
            Why::NoRule { above } => format!("bubbling stopped at `{above}`: no rule applies there"),
            Why::NeededAnyway { above } => format!("bubbling stopped at `{above}`: its whole result is needed anyway"),
            Why::NoCheaper { above } => format!("bubbling stopped at `{above}`: going on would cost no less"),
        };
        (Site::of(skeleton.inputs[origin].op), text)
    }
}

/// The e-graph of `function`, with what rules may ask about the target.
pub(super) fn load_for<'a>(pricer: &Pricer, function: &'a Function) -> Option<(Graph, Skeleton<'a>)> {
    let (mut graph, skeleton) = load(function, pricer.trip_count())?;
    graph.addressing = addressing(pricer, &skeleton);
    graph.threads = pricer.threads();
    Some((graph, skeleton))
}

/// By origin, whether an op is an access, or only spells the address or the mask of one.
fn addressing(pricer: &Pricer, skeleton: &Skeleton) -> Vec<bool> {
    let values = pricer.addressing_values(skeleton.function, &skeleton.facts);
    let only_addresses = |op: &Op| {
        let is_access = !values.is_empty() && matches!(op.kind, OpKind::Load | OpKind::Store);
        is_access || op.results.first().is_some_and(|result| values.get(result.index()) == Some(&true))
    };
    skeleton.inputs.iter().map(|input| only_addresses(input.op)).collect()
}

/// The place in program order of the op with each of these origins.
fn places(skeleton: &Skeleton, origins: impl ExactSizeIterator<Item = usize>) -> Vec<usize> {
    let mut places = rustc_hash::FxHashMap::default();
    if origins.len() > 0 {
        skeleton.function.op.walk(&mut |op| _ = places.insert(std::ptr::from_ref(op), places.len()));
    }
    origins.map(|origin| places[&std::ptr::from_ref(skeleton.inputs[origin].op)]).collect()
}
