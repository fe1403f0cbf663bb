//! One pass of a function through an e-graph.

use super::Optimizer;
use super::candidate::{Candidate, Edit, Log, Site};
use crate::egraph::{Skeleton, load};
use crate::extract::{Change, Choice, Problem, Refusal, Why, changes, emit, refusals};
use crate::ir::{Op, OpKind};
use crate::rules::{Saturation, Stop};
use crate::target::Cost;

impl Optimizer {
    /// The best function that the rules reach from `start`, which may itself be dearer or less legal than the input.
    /// The result is one that may replace an input of cost `input`, if any was found; the caller must check.
    pub(super) fn rewrite(&self, start: &Candidate, input: &Cost, log: &mut Log) -> Result<Option<Candidate>, String> {
        let pricer = self.target.pricer(&start.function);
        let Some((mut graph, skeleton)) = load(&start.function, pricer.trip_count()) else { return Ok(None) };
        let addressing = pricer.addressing_values(&start.function, &skeleton.facts);
        let only_addresses = |op: &Op| {
            let is_access = !addressing.is_empty() && matches!(op.kind, OpKind::Load | OpKind::Store);
            is_access || op.results.first().is_some_and(|result| addressing.get(result.index()) == Some(&true))
        };
        graph.addressing = skeleton.inputs.iter().map(|input| only_addresses(input.op)).collect();
        let saturation = self.schedule.saturate(&mut graph, self.fast_math, self.explains);
        self.note(saturation, log);
        if self.draws {
            log.dot += &graph.to_dot(&start.function);
        }

        let mut problem = Problem::new(&graph, &skeleton, &pricer, &start.cost);
        let best = self.extract(&problem, start, input, log)?;
        // What is paid to remove some illegal ops is wasted if others stay.
        if best.as_ref().is_some_and(|best| !best.cost.legal) && problem.tolerate_illegal_input() {
            let tolerant = self.extract(&problem, start, input, log)?;
            return Ok(best
                .into_iter()
                .chain(tolerant)
                .min_by_key(|each| (!self.accepts(&each.cost, input), each.rank())));
        }
        Ok(best)
    }

    fn extract(
        &self,
        problem: &Problem,
        start: &Candidate,
        input: &Cost,
        log: &mut Log,
    ) -> Result<Option<Candidate>, String> {
        let loaded = Choice::of_input(problem);
        let mut choices = match self.seed {
            Some(seed) => vec![Choice::random(problem, seed)],
            None if problem.leaves_no_choice() => vec![loaded.clone()],
            None => vec![loaded.clone().improved(), Choice::cheapest(&loaded).improved()],
        };
        choices.dedup_by(|a, b| a.is_same_program(b));
        let mut best: Option<(Candidate, &Choice)> = None;
        for choice in &choices {
            let Some(function) = emit(choice) else { continue };
            let Some((function, barriers)) = self.keep_thread_order(&start.function, function) else { continue };
            let candidate = self.with_own_buffers(function, [&start.edits[..], &barriers].concat())?;
            let rank = |candidate: &Candidate| (candidate.cost.introduced(input).is_some(), candidate.rank());
            if best.as_ref().is_none_or(|(best, _)| rank(&candidate) < rank(best)) {
                best = Some((candidate, choice));
            }
        }
        let Some((mut best, choice)) = best else { return Ok(None) };
        best.edits.extend(changes(&loaded, choice).into_iter().map(|change| self.edit(problem.skeleton, change)));
        if self.explains {
            log.remarks.extend(refusals(choice).into_iter().map(|refusal| self.remark(problem.skeleton, refusal)));
            log.remarks.extend(best.cost.introduced(input).map(|finding| {
                let site = Site { position: finding.position, loc: finding.loc.clone(), op: finding.kind.name() };
                (site, format!("a rewritten function was refused: {}", finding.reason))
            }));
        }
        Ok(Some(best))
    }

    fn rule_name(&self, rule: usize) -> &str {
        &self.schedule.rules[rule].name
    }

    fn note(&self, saturation: Saturation, log: &mut Log) {
        if let Stop::Budget(rules) = saturation.stop {
            log.stopped.extend(rules);
        }
        if self.explains || self.counts_matches {
            for (rule, stats) in saturation.stats.into_iter().enumerate().filter(|(_, stats)| stats.steps > 0) {
                *log.stats.entry(self.rule_name(rule).into()).or_default() += stats;
            }
        }
    }

    fn edit(&self, skeleton: &Skeleton, (origin, change): (usize, Change)) -> Edit {
        let rules = change.rules.into_iter().map(|(rule, count)| (self.rule_name(rule).into(), count)).collect();
        Edit { site: Site::of(skeleton.inputs[origin].op), rules, saving: change.saving }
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
