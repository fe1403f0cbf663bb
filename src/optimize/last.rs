//! The rules with `:last`, which expand single ops of the finished function into long sequences.
//!
//! Such a result changes little but the cost of the op that it replaces. So all are made in one trial, the costs at each
//! op's place show which of them pay, and a second trial does without the others.

use std::collections::BTreeMap;

use super::alternatives::compatible;
use super::candidate::Candidate;
use super::pass::load_for;
use super::search::Search;
use crate::egraph::{Graph, Skeleton};
use crate::ir::Position;
use crate::rules::{Assumptions, Policy, Rewrite, Stage};

/// The cycles that are spent for one op of the input, and how many of the ops in its place are forbidden.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
struct Share {
    problems: usize,
    warnings: usize,
    cycles: f64,
}

impl Search<'_> {
    /// `None` if they make nothing better.
    pub fn after_last_rules(&mut self, start: &Candidate) -> Result<Option<Candidate>, String> {
        let optimizer = self.optimizer;
        if !optimizer.schedule.rules.iter().any(|rule| rule.is_last) {
            return Ok(None);
        }
        let pricer = optimizer.target.pricer(&start.function);
        let Some((mut graph, skeleton)) = load_for(&pricer, &start.function) else { return Ok(None) };
        let (schedule, assumptions) = (&optimizer.schedule, &mut Assumptions::default());
        let saturation =
            schedule.saturate(&mut graph, assumptions, Stage::Last, optimizer.fast_math, optimizer.explains);
        optimizer.note(&saturation, self.log);
        let all = compatible(saturation.rewrites.iter().filter(|rewrite| rewrite.conditions.is_empty()));
        let Some(mut best) = self.expanded(start, (&graph, &skeleton), &all)? else { return Ok(None) };

        if optimizer.seed.is_none() {
            let [before, after] = [start, &best].map(|candidate| self.shares(candidate));
            let pays = |rewrite: &&Rewrite| {
                let position = skeleton.inputs[rewrite.origin].op.position;
                after.get(&position) < before.get(&position)
            };
            let paying: Vec<&Rewrite> = all.iter().copied().filter(pays).collect();
            if paying.len() < all.len()
                && let Some(fewer) = self.expanded(start, (&graph, &skeleton), &paying)?
                && self.rank(&fewer) < self.rank(&best)
            {
                best = fewer;
            }
        }
        let is_mended = best.cost.problems.len() < start.cost.problems.len();
        let is_wanted = optimizer.seed.is_some() || is_mended || self.is_worth_its_size(&best, start);
        let own = start.edits.len()..best.edits.len();
        if !is_wanted || best.cost.introduced(self.input).is_some() {
            for rewrite in all {
                if let Some(lost) = optimizer
                    .explains
                    .then(|| optimizer.alternative(&graph, &skeleton, rewrite.rule, &[rewrite], false))
                    .flatten()
                {
                    self.explain_loss(&lost, &best.cost, "keeping it", &start.cost);
                }
            }
            return Ok(None);
        }
        // What the rules on scalars then saved is only what the expansion had added.
        let is_last = |name: &str| schedule.rules.iter().any(|rule| rule.is_last && rule.name == name);
        let is_expansion = |rules: &[(String, u64)]| rules.first().is_some_and(|(name, _)| is_last(name));
        let count = best.edits[own.clone()].iter().filter(|edit| is_expansion(&edit.rules)).count();
        let saving = (start.cost.cycles as f64 - best.cost.cycles as f64) / count.max(1) as f64;
        for edit in &mut best.edits[own] {
            edit.saving = if is_expansion(&edit.rules) { saving } else { 0.0 };
        }
        Ok(Some(best))
    }

    /// `start` with these rewrites, tidied.
    fn expanded(
        &mut self,
        start: &Candidate,
        (graph, skeleton): (&Graph, &Skeleton),
        rewrites: &[&Rewrite],
    ) -> Result<Option<Candidate>, String> {
        let alternative =
            rewrites.first().and_then(|first| self.optimizer.alternative(graph, skeleton, first.rule, rewrites, false));
        let Some(expanded) = alternative.map(|it| self.prepare(start, &it)).transpose()?.flatten() else {
            return Ok(None);
        };
        let pass = self.optimizer.pass(&expanded, Stage::Tidy, Policy::default(), self.input, self.log)?;
        Ok(pass.map(|pass| pass.best))
    }

    fn shares(&self, candidate: &Candidate) -> BTreeMap<Position, Share> {
        let (cost, mut shares) = (self.optimizer.target.itemize(&candidate.function), BTreeMap::<_, Share>::new());
        cost.problems.iter().for_each(|finding| shares.entry(finding.position).or_default().problems += 1);
        cost.warnings.iter().for_each(|finding| shares.entry(finding.position).or_default().warnings += 1);
        cost.listing
            .iter()
            .for_each(|line| shares.entry(line.position).or_default().cycles += line.cycles * line.executions);
        shares
    }
}
