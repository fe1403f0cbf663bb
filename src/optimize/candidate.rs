//! A function on its way through the pipeline, and the record of what was done and not done to it.

use std::collections::{BTreeMap, BTreeSet};

use crate::ir::{Function, Op, Position, Text};
use crate::rules::RuleStats;
use crate::target::{Cost, Target};
use crate::transform::dead;

/// A verified function that may replace the input.
#[derive(Clone)]
pub struct Candidate {
    pub function: Function,
    pub cost: Cost,
    /// How it differs from the input.
    pub edits: Vec<Edit>,
}

impl Candidate {
    /// Clears dead code out of `function`, verifies it and prices it. An error is tilesat's own fault.
    pub fn new(mut function: Function, edits: Vec<Edit>, target: &Target) -> Result<Self, String> {
        dead::remove(&mut function);
        function.verify().map_err(|fault| {
            let (name, line) = (function.name(), fault.position.line);
            format!("internal failure: the optimized `@{name}` is invalid at line {line}: {}", fault.message)
        })?;
        Ok(Self { cost: target.cost(&function), function, edits })
    }

    /// The better of two has the lower rank.
    pub fn rank(&self) -> (bool, u64, usize) {
        (!self.cost.legal, self.cost.cycles, self.cost.warnings.len())
    }
}

/// An op of the input.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Site {
    pub position: Position,
    /// What stands inside its `loc(...)`.
    pub loc: Option<Text>,
    pub op: &'static str,
}

impl Site {
    pub fn of(op: &Op) -> Self {
        Self { position: op.position, loc: op.loc.clone(), op: op.kind.name() }
    }
}

/// One change to the input.
#[derive(Clone)]
pub struct Edit {
    pub site: Site,
    /// How often it used each rule, or each change to the skeleton.
    pub rules: Vec<(String, u64)>,
    /// In modelled cycles.
    pub saving: f64,
}

/// What happened on the way, whichever candidate wins.
#[derive(Default)]
pub struct Log {
    /// The rules that ran out of budget.
    pub stopped: BTreeSet<String>,
    /// Why something was not done. Kept only for explanations, like `stats`.
    pub remarks: BTreeSet<(Site, String)>,
    pub stats: BTreeMap<String, RuleStats>,
    pub dot: String,
}
