//! Gathers the results of statement rules into whole functions that are worth a trial.
//!
//! Some gains come only when a rule is applied everywhere at once: a loop is pipelined only when the last of its barriers
//! has gone. So the first alternative has all of a rule's results, and smaller ones follow in case that loses.

use std::collections::{BTreeMap, BTreeSet};

use super::Optimizer;
use super::candidate::Edit;
use crate::egraph::{Graph, Point, Skeleton};
use crate::ir::{Function, Position};
use crate::restructure::restructure;
use crate::rules::Rewrite;

/// Each alternative takes time for the whole function, so a rule's results are split into at most so many parts.
const MOST_PARTS: usize = 4;

pub struct Alternative {
    /// The rule that it is a trial of.
    pub rule: String,
    /// Where the ops that it replaces stood in the input.
    pub positions: BTreeSet<Position>,
    /// Whether it has only some of that rule's results.
    pub is_part: bool,
    pub is_on_loops: bool,
    /// Whether it needs a guard.
    pub is_conditional: bool,
    /// Whether it combines the elements of a reduce in another order.
    pub reorders: bool,
    /// Whether it is wanted even if it saves nothing by itself.
    pub subsumes: bool,
    pub function: Function,
    pub edits: Vec<Edit>,
}

/// As many of `rewrites` as can be made together, the earlier ones first.
pub fn compatible<'r>(rewrites: impl Iterator<Item = &'r Rewrite>) -> Vec<&'r Rewrite> {
    let mut taken = BTreeMap::<usize, Vec<Option<usize>>>::new();
    let is_free = |rewrite: &&Rewrite| {
        let origins = || rewrite.earlier.iter().copied().chain([rewrite.origin]);
        let clashes =
            |result: &Option<usize>| result.is_none() || rewrite.result.is_none() || *result == rewrite.result;
        let is_free = !origins().any(|origin| taken.get(&origin).is_some_and(|results| results.iter().any(clashes)));
        origins().filter(|_| is_free).for_each(|origin| taken.entry(origin).or_default().push(rewrite.result));
        is_free
    };
    rewrites.filter(is_free).collect()
}

/// The rewrites by the outermost loop that they stand in, or one by one if that is the same for all.
fn parts<'r>(graph: &Graph, skeleton: &Skeleton, rewrites: &[&'r Rewrite]) -> Vec<Vec<&'r Rewrite>> {
    let mut nests = BTreeMap::<Point, Vec<&Rewrite>>::new();
    for &rewrite in rewrites {
        let point = skeleton.inputs[rewrite.origin].point;
        let outermost = std::iter::successors(Some(point), |&point| graph.points[point].before_loop).last();
        nests.entry(outermost.unwrap_or(point)).or_default().push(rewrite);
    }
    let parts: Vec<Vec<&Rewrite>> = match nests.len() {
        1 => rewrites.chunk_by(|a, b| a.origin == b.origin).map(Vec::from).collect(),
        _ => nests.into_values().collect(),
    };
    let each = parts.len().div_ceil(MOST_PARTS);
    parts.chunks(each).filter(|_| parts.len() > 1).map(<[_]>::concat).collect()
}

impl Optimizer {
    pub(super) fn alternatives(&self, graph: &Graph, skeleton: &Skeleton, rewrites: &[Rewrite]) -> Vec<Alternative> {
        let mut by_rule = BTreeMap::<(usize, bool), Vec<&Rewrite>>::new();
        for rewrite in rewrites {
            by_rule
                .entry((self.schedule.first_case(rewrite.rule), !rewrite.conditions.is_empty()))
                .or_default()
                .push(rewrite);
        }
        let mut alternatives = Vec::new();
        for (&(rule, is_conditional), own) in &by_rule {
            let own = compatible(own.iter().copied());
            let mut add = |rewrites: &[&Rewrite], is_part| {
                alternatives.extend(self.alternative(graph, skeleton, rule, rewrites, is_part));
            };
            add(&own, false);
            // A rival rule, which applies at one of the same ops, may be needed for those at which this one does not.
            let overlaps = |rival: &&Vec<&Rewrite>| rival.iter().any(|a| own.iter().any(|b| a.origin == b.origin));
            let rivals =
                by_rule.iter().filter(|(key, _)| key.1 == is_conditional).map(|(_, rival)| rival).filter(overlaps);
            let is_elsewhere = |rewrite: &&Rewrite| own.iter().all(|each| each.origin != rewrite.origin);
            let mixed = compatible(own.iter().copied().chain(rivals.flatten().copied().filter(is_elsewhere)));
            if mixed.len() > own.len() {
                add(&mixed, false);
            }
            parts(graph, skeleton, &own).iter().filter(|_| !is_conditional).for_each(|part| add(part, true));
        }
        alternatives
    }

    pub(super) fn alternative(
        &self,
        graph: &Graph,
        skeleton: &Skeleton,
        rule: usize,
        rewrites: &[&Rewrite],
        is_part: bool,
    ) -> Option<Alternative> {
        let rules = &self.schedule.rules;
        let weighed: Vec<_> = rewrites.iter().map(|&rewrite| (rewrite, rules[rewrite.rule].likelihood())).collect();
        let op = |rewrite: &Rewrite| skeleton.inputs[rewrite.origin].op;
        Some(Alternative {
            rule: self.rule_name(rule).to_owned(),
            positions: rewrites.iter().map(|rewrite| op(rewrite).position).collect(),
            is_part,
            is_on_loops: rewrites.iter().all(|rewrite| op(rewrite).kind.is_loop()),
            is_conditional: rewrites.iter().any(|rewrite| !rewrite.conditions.is_empty()),
            reorders: rewrites.iter().any(|rewrite| rules[rewrite.rule].any_order),
            subsumes: rewrites.iter().all(|rewrite| rules[rewrite.rule].subsumes),
            function: restructure(graph, skeleton, &weighed)?,
            edits: rewrites.iter().map(|rewrite| Edit::by(self.rule_name(rewrite.rule), op(rewrite))).collect(),
        })
    }
}
