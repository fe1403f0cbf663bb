//! What an optimization reports.

use std::collections::BTreeMap;

use crate::rules::Stop;
use crate::target::Cost;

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
    /// The modelled cycles saved, shared out among the rules behind each change.
    pub savings: BTreeMap<String, u64>,
    pub stop: Stop,
    /// Why it failed.
    pub error: Option<String>,
    /// Each change with its line, rules and saving, if explanations were asked for.
    pub explanation: Option<String>,
    /// The saturated e-graphs in Graphviz's DOT language, if they were asked for.
    pub dot: Option<String>,
}
