//! The rules with `:last`, which expand single ops of the finished function into long sequences.
//!
//! Such a result changes little but the cost of the op that it replaces. So all are made in one trial, the costs at each
//! op's place show which of them pay, and a second trial does without the others.

use std::collections::{BTreeMap, BTreeSet};

use super::alternatives::compatible;
use super::candidate::{Candidate, Edit};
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

/// A finished function with its e-graph.
struct Subject<'a> {
    start: &'a Candidate,
    graph: &'a Graph,
    skeleton: &'a Skeleton<'a>,
}

impl Search<'_> {
    /// `None` if they make nothing better.
    pub fn after_last_rules(&mut self, start: &Candidate) -> Result<Option<Candidate>, String> {
        let (optimizer, schedule) = (self.optimizer, &self.optimizer.schedule);
        if !schedule.rules.iter().any(|rule| rule.is_last) {
            return Ok(None);
        }
        let pricer = optimizer.target.pricer(&start.function);
        let Some((mut graph, skeleton)) = load_for(&pricer, &start.function) else { return Ok(None) };
        let assumptions = &mut Assumptions::default();
        let saturation =
            schedule.saturate(&mut graph, assumptions, Stage::Last, optimizer.fast_math, optimizer.explains);
        optimizer.note(&saturation, self.log);
        let all = compatible(saturation.rewrites.iter().filter(|rewrite| rewrite.conditions.is_empty()));
        let subject = Subject { start, graph: &graph, skeleton: &skeleton };
        let Some(best) = self.best_expansion(&subject, all.clone())? else { return Ok(None) };

        let is_mended = best.cost.problems.len() < start.cost.problems.len();
        let is_wanted = optimizer.seed.is_some() || is_mended || self.is_worth_its_size(&best, start);
        if is_wanted && best.cost.introduced(self.input).is_none() {
            return Ok(Some(self.credited(best, start)));
        }
        for rewrite in all.into_iter().filter(|_| optimizer.explains) {
            if let Some(lost) = optimizer.alternative(&graph, &skeleton, rewrite.rule, &[rewrite], false) {
                self.explain_loss(&lost, &best.cost, "keeping it", &start.cost);
            }
        }
        Ok(None)
    }

    fn best_expansion(&mut self, subject: &Subject, mut rewrites: Vec<&Rewrite>) -> Result<Option<Candidate>, String> {
        let input = self.input;
        let is_allowed =
            |trial: &Option<Candidate>| trial.as_ref().is_some_and(|it| it.cost.introduced(input).is_none());
        let mut trial = self.expanded(subject, &rewrites)?;
        // One rule whose result cannot be written, or is forbidden, must not hold back the others.
        let rules: BTreeSet<usize> = rewrites.iter().map(|rewrite| rewrite.rule).collect();
        if !is_allowed(&trial) && rules.len() > 1 {
            for rule in rules {
                let own: Vec<&Rewrite> = rewrites.iter().copied().filter(|rewrite| rewrite.rule == rule).collect();
                if !is_allowed(&self.expanded(subject, &own)?) {
                    rewrites.retain(|rewrite| rewrite.rule != rule);
                }
            }
            trial = self.expanded(subject, &rewrites)?.or(trial);
        }
        let Some(all) = trial.take_if(|_| self.optimizer.seed.is_none() && rewrites.len() > 1) else {
            return Ok(trial);
        };

        let ([before, after], count) = ([subject.start, &all].map(|each| self.shares(each)), rewrites.len());
        rewrites.retain(|rewrite| {
            let position = subject.skeleton.inputs[rewrite.origin].op.position;
            after.get(&position) < before.get(&position)
        });
        let fewer = if rewrites.len() < count { self.expanded(subject, &rewrites)? } else { None };
        Ok([all].into_iter().chain(fewer).min_by_key(|each| self.rank(each)))
    }

    /// The function with these rewrites, tidied.
    fn expanded(&mut self, subject: &Subject, rewrites: &[&Rewrite]) -> Result<Option<Candidate>, String> {
        let Subject { start, graph, skeleton } = *subject;
        let alternative =
            rewrites.first().and_then(|first| self.optimizer.alternative(graph, skeleton, first.rule, rewrites, false));
        let Some(expanded) = alternative.map(|it| self.prepare(start, &it)).transpose()?.flatten() else {
            return Ok(None);
        };
        let pass = self.optimizer.pass(&expanded, Stage::Tidy, Policy::default(), self.input, self.log)?;
        Ok(pass.map(|pass| pass.best))
    }

    /// The last rules get the whole saving. What tidying saved is only what their results had added.
    fn credited(&self, mut best: Candidate, start: &Candidate) -> Candidate {
        let rules = &self.optimizer.schedule.rules;
        let is_last = |name: &String| rules.iter().any(|rule| rule.is_last && rule.name == *name);
        let is_expansion = |edit: &Edit| edit.rules.first().is_some_and(|(name, _)| is_last(name));
        let own = &mut best.edits[start.edits.len()..];
        let count = own.iter().filter(|edit| is_expansion(edit)).count().max(1);
        let saving = (start.cost.cycles as f64 - best.cost.cycles as f64) / count as f64;
        own.iter_mut().for_each(|edit| edit.saving = if is_expansion(edit) { saving } else { 0.0 });
        best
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
