//! What is kept of each file for the reports. These types are the JSON report's schema.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize, Serializer};

use super::review::Review;
use crate::target::{Cost, Finding, Quirk};
use crate::{Error, Outcome, Stop};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Improved,
    #[default]
    Unchanged,
    Failed,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verified {
    Passed,
    Failed,
    #[default]
    Skipped,
}

/// One file. Costs and legality are absent if it could not be read.
#[derive(Debug, Default, Serialize)]
pub struct Record {
    pub path: String,
    pub status: Status,
    pub cost_before: Option<u64>,
    pub cost_after: Option<u64>,
    pub legal_before: Option<bool>,
    pub legal_after: Option<bool>,
    pub verified: Verified,
    /// Why verifying was skipped although it was asked for.
    pub unverified: Option<String>,
    /// Those that saved most come first.
    #[serde(serialize_with = "uses_by_name")]
    pub rules: Box<[RuleUse]>,
    pub stop: Option<&'static str>,
    /// The rules that ran out of budget.
    pub stopped_rules: Vec<String>,
    pub millis: f64,
    pub error: Option<String>,
    pub functions: Vec<String>,
    /// The ops of the input that tilesat passes through without understanding them.
    pub unknown_ops: Vec<String>,
    /// The ops of the result that the target forbids.
    pub illegal: Box<[Remark]>,
    /// The ops of the result that compile, but may not mean what the IR says.
    pub hazards: Box<[Remark]>,
    #[serde(skip)]
    pub review: Option<Box<Review>>,
}

#[derive(Debug)]
pub struct RuleUse {
    pub name: Box<str>,
    pub uses: u64,
    /// Its share of the modelled cycles saved.
    pub saved: u64,
}

/// All the findings of one kind in a file.
#[derive(Debug, Serialize, Deserialize)]
pub struct Remark {
    pub message: Box<str>,
    /// The input's line for the first of them.
    pub line: u32,
    pub count: u32,
}

impl Remark {
    /// The op, in backticks, and the cause.
    pub fn parts(&self) -> (&str, &str) {
        self.message.find("`: ").map_or(("", &self.message), |end| (&self.message[..=end], &self.message[end + 3..]))
    }

    pub fn cause(&self) -> &str {
        self.parts().1
    }

    pub fn quirk(&self) -> Option<Quirk> {
        Quirk::with_effect(self.cause())
    }

    /// Of a hazard: whether it spoils ordinary launches.
    pub fn is_serious(&self) -> bool {
        self.quirk().is_none_or(Quirk::is_serious)
    }
}

fn uses_by_name<S: Serializer>(rules: &[RuleUse], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(rules.iter().map(|rule| (&rule.name, rule.uses)))
}

impl Record {
    /// Sums up the outcomes of a file's parts.
    pub fn new(path: String, functions: Vec<String>, outcomes: &[Outcome]) -> Self {
        if outcomes.is_empty() {
            return Self { path, functions, ..Self::default() };
        }
        let mut rules = BTreeMap::<&str, (u64, u64)>::new();
        let mut stopped_rules = Vec::new();
        for outcome in outcomes {
            for (name, uses) in &outcome.rules {
                let (total_uses, saved) = rules.entry(name).or_default();
                *total_uses += uses;
                *saved = saved.saturating_add(outcome.savings.get(name).copied().unwrap_or_default());
            }
            if let Stop::Budget(names) = &outcome.stop {
                stopped_rules.extend_from_slice(names);
            }
        }
        stopped_rules.sort_unstable();
        stopped_rules.dedup();
        let mut rules = Vec::from_iter(rules);
        rules.sort_by_key(|&(_, (_, saved))| std::cmp::Reverse(saved));
        let cycles = |cost: fn(&Outcome) -> u64| outcomes.iter().map(cost).reduce(u64::saturating_add);
        let is_improved = outcomes.iter().any(|outcome| outcome.status == crate::Status::Improved);
        let is_saturated = outcomes.iter().all(|outcome| outcome.stop == Stop::Saturated);
        Self {
            path,
            status: if is_improved { Status::Improved } else { Status::Unchanged },
            cost_before: cycles(|outcome| outcome.before.cycles),
            cost_after: cycles(|outcome| outcome.after.cycles),
            legal_before: Some(outcomes.iter().all(|outcome| outcome.before.legal)),
            legal_after: Some(outcomes.iter().all(|outcome| outcome.after.legal)),
            rules: rules.into_iter().map(|(name, (uses, saved))| RuleUse { name: name.into(), uses, saved }).collect(),
            stop: Some(if is_saturated { "saturated" } else { "budget" }),
            stopped_rules,
            functions,
            ..Self::default()
        }
    }

    /// A file that could not be read or written.
    pub fn refused(path: String, error: &Error) -> Self {
        Self { path, status: Status::Failed, error: Some(error.to_string()), ..Self::default() }
    }

    pub fn note_findings(&mut self, cost: &Cost) {
        (self.illegal, self.hazards) = (remarks(&cost.problems), remarks(&cost.warnings));
    }

    /// The modelled cost before, over the cost after.
    pub fn gain(&self) -> Option<f64> {
        let (before, after) = self.cost_before.zip(self.cost_after).filter(|_| self.status != Status::Failed)?;
        Some(before.max(1) as f64 / after.max(1) as f64)
    }

    pub fn is_made_legal(&self) -> bool {
        (self.legal_before, self.legal_after) == (Some(false), Some(true))
    }

    pub fn is_verified(&self) -> bool {
        self.verified == Verified::Passed
    }

    /// Only legality is ever bought at a higher cost.
    pub fn is_dearer(&self) -> bool {
        self.cost_after > self.cost_before
    }
}

fn remarks(findings: &[Finding]) -> Box<[Remark]> {
    let mut remarks = Vec::<Remark>::new();
    for diagnostic in findings.iter().map(Finding::diagnostic) {
        match remarks.iter_mut().find(|remark| *remark.message == diagnostic.message) {
            Some(remark) => remark.count += 1,
            None => {
                remarks.push(Remark { message: diagnostic.message.into(), line: diagnostic.position.line, count: 1 });
            }
        }
    }
    remarks.into()
}
