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
    /// Whether it gains more than the model can show, so that a target's `least_gain` does not apply.
    pub gains_more: bool,
}

impl Candidate {
    /// Clears dead code out of `function`, verifies it and prices it. An error is tilesat's own fault.
    pub fn new(mut function: Function, edits: Vec<Edit>, target: &Target) -> Result<Self, String> {
        dead::remove(&mut function);
        function.verify().map_err(|fault| {
            let (name, line) = (function.name(), fault.position.line);
            format!("internal failure: the optimized `@{name}` is invalid at line {line}: {}", fault.message)
        })?;
        Ok(Self { cost: target.cost(&function), function, edits, gains_more: false })
    }

    /// The better of two has the lower rank.
    pub fn rank(&self) -> (bool, u64, usize) {
        (!self.cost.legal, self.cost.burden(), self.cost.warnings.len())
    }
}

/// An op of the input.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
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
#[derive(Clone, Debug)]
pub struct Edit {
    pub site: Site,
    /// How often it used each rule, or each change to the skeleton. The one that decided it comes first.
    pub rules: Vec<(String, u64)>,
    /// In modelled cycles.
    pub saving: f64,
    /// Whether it stands in the fast arm of a guard.
    pub is_guarded: bool,
}

impl Edit {
    /// One use of a rule, with no saving of its own.
    pub fn by(rule: &str, op: &Op) -> Self {
        Self { rules: vec![(rule.into(), 1)], ..Self::removal(op) }
    }

    /// An op that is no longer needed.
    pub fn removal(op: &Op) -> Self {
        Self { site: Site::of(op), rules: Vec::new(), saving: 0.0, is_guarded: false }
    }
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
    /// Only for `--why`.
    pub findings: super::why::Findings,
    /// Whether the pass under way is one of those after the first, of which most are thrown away.
    pub is_trial: bool,
}
