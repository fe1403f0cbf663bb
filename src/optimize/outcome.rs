//! What an optimization reports.

use std::collections::BTreeMap;

use super::candidate::{Candidate, Edit, Log};
use crate::rules::Stop;
use crate::target::Cost;

/// The optimized text, with its report.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Optimized {
    pub text: String,
    pub outcome: Outcome,
}

/// What became of a module.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// It is cheaper in the model, or was made legal.
    Improved,
    /// Nothing better was found.
    Unchanged,
    /// Something went wrong inside tilesat, and the input was kept.
    Failed,
}

/// The report of one optimization.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome {
    pub status: Status,
    /// The modelled cost of the input.
    pub before: Cost,
    /// The modelled cost of the output.
    pub after: Cost,
    /// How often the output uses each rule.
    pub rules: BTreeMap<String, u64>,
    /// The modelled cycles saved. Those of each change count for the rule that decided it.
    pub savings: BTreeMap<String, u64>,
    pub stop: Stop,
    /// Why it failed.
    pub error: Option<String>,
    /// Each change with its line, rules and saving, if explanations were asked for.
    pub explanation: Option<String>,
    /// The saturated e-graphs in Graphviz's DOT language, if they were asked for.
    pub dot: Option<String>,
    /// The rules that added to an e-graph, whether or not the output uses them.
    pub(crate) fired: Vec<String>,
    pub(crate) edits: Vec<Edit>,
}

impl Outcome {
    pub(super) fn unchanged(before: Cost, log: &Log) -> Self {
        Self {
            status: Status::Unchanged,
            after: before.clone(),
            before,
            rules: BTreeMap::new(),
            savings: BTreeMap::new(),
            stop: if log.stopped.is_empty() {
                Stop::Saturated
            } else {
                Stop::Budget(log.stopped.iter().cloned().collect())
            },
            error: None,
            explanation: None,
            dot: None,
            edits: Vec::new(),
            fired: log.stats.iter().filter(|(_, stats)| stats.matches > 0).map(|(name, _)| name.clone()).collect(),
        }
    }

    /// Takes in what became of each function, which cost `inputs` before.
    pub(super) fn record(&mut self, inputs: &[Cost], results: &[Option<Candidate>], error: Option<String>) {
        if error.is_some() {
            (self.status, self.error) = (Status::Failed, error);
        } else if results.iter().any(Option::is_some) {
            self.status = Status::Improved;
            let costs =
                results.iter().zip(inputs).map(|(result, input)| result.as_ref().map_or(input, |result| &result.cost));
            self.after = costs.cloned().sum();
        }
        let edits = || results.iter().flatten().flat_map(|result| &result.edits);
        // Edits are priced one by one, so their savings are scaled down if they add up to more than the whole.
        let claimed: f64 = edits().map(|edit| edit.saving.max(0.0)).sum();
        let scale = (self.before.cycles.saturating_sub(self.after.cycles) as f64 / claimed).min(1.0);
        for edit in edits() {
            for (place, (rule, count)) in edit.rules.iter().enumerate() {
                *self.rules.entry(rule.clone()).or_default() += count;
                let saved = self.savings.entry(rule.clone()).or_default();
                *saved = saved.saturating_add(if place == 0 { (edit.saving * scale) as u64 } else { 0 });
            }
        }
        self.edits = edits().cloned().collect();
    }
}
