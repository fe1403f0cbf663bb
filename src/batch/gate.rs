//! `--baseline` and `--deny`: what has changed since an earlier run, and whether that fails the build.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::record::{Record, Remark, Status, Verified};
use super::summary::grouped;
use crate::Error;
use crate::files::{self, display};

/// What can become of a kernel, the most serious first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// The target's compiler is not expected to accept the result
    Illegal,
    /// The result compiles, but may not mean what the IR says
    Hazard,
    /// The interpreter could not show the result to be right; implies --verify
    Unverified,
    /// The result costs more than in the baseline
    Dearer,
    #[value(skip)]
    Cheaper,
}

impl Kind {
    pub const ALL: [Self; 5] = [Self::Illegal, Self::Hazard, Self::Unverified, Self::Dearer, Self::Cheaper];

    pub fn adjective(self) -> &'static str {
        match self {
            Self::Illegal => "illegal",
            Self::Hazard => "hazardous",
            Self::Unverified => "unverified",
            Self::Dearer => "dearer",
            Self::Cheaper => "cheaper",
        }
    }
}

/// As much of a JSON report as a comparison needs.
#[derive(Deserialize)]
pub struct Baseline {
    #[serde(skip)]
    name: String,
    schema: u32,
    pub target: String,
    kernels: Vec<Earlier>,
}

#[derive(Deserialize)]
struct Earlier {
    path: String,
    cost_after: Option<u64>,
    legal_after: Option<bool>,
    verified: Verified,
    unverified: Option<String>,
    hazards: Vec<Remark>,
}

impl Baseline {
    pub fn read(path: &Path) -> Result<Self, Error> {
        let name = display(path);
        // The report of a large batch is past the size limit for IR.
        let text = std::fs::read_to_string(path).map_err(|cause| files::cannot_read(&name, &cause))?;
        let refuse = |cause: String| Error::in_file(&name, format_args!("not a JSON report of tilesat's: {cause}"));
        let baseline: Self = serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|cause| refuse(files::visible(&cause.to_string())))?;
        if baseline.schema != 1 {
            return Err(refuse(format!("its schema is {}, and not 1", baseline.schema)));
        }
        Ok(Self { name, ..baseline })
    }
}

/// One thing that is wrong with a kernel and was not in the baseline, or a change of its cost.
#[derive(Debug, Serialize)]
pub struct Change {
    pub path: String,
    pub kind: Kind,
    pub detail: String,
    pub denied: bool,
    /// Orders the changes of one kind: the larger, the sooner.
    #[serde(skip)]
    weight: f64,
}

#[derive(Debug, Serialize)]
pub struct Gate {
    pub baseline: Option<String>,
    pub deny: Vec<Kind>,
    /// Without a baseline, only those of the kinds that are denied.
    pub changes: Vec<Change>,
    /// How many files the baseline lacks, and how many only it has.
    pub added: usize,
    pub removed: usize,
}

impl Gate {
    pub fn new(records: &[Record], baseline: Option<&Baseline>, deny: &[Kind]) -> Self {
        let kernels = baseline.iter().flat_map(|baseline| &baseline.kernels);
        let earlier: BTreeMap<&str, &Earlier> = kernels.map(|kernel| (kernel.path.as_str(), kernel)).collect();
        let mut changes = Vec::new();
        for record in records {
            for kind in Kind::ALL.into_iter().filter(|kind| baseline.is_some() || deny.contains(kind)) {
                if let Some((detail, weight)) = change(kind, record, earlier.get(record.path.as_str()).copied()) {
                    changes.push(Change {
                        path: record.path.clone(),
                        kind,
                        detail,
                        denied: deny.contains(&kind),
                        weight,
                    });
                }
            }
        }
        changes.sort_by(|a, b| (b.denied, a.kind).cmp(&(a.denied, b.kind)).then(b.weight.total_cmp(&a.weight)));
        let kept = records.iter().filter(|record| earlier.contains_key(record.path.as_str())).count();
        Self {
            baseline: baseline.map(|baseline| baseline.name.clone()),
            deny: deny.to_vec(),
            changes,
            added: baseline.map_or(0, |_| records.len() - kept),
            removed: earlier.len().saturating_sub(kept),
        }
    }

    pub fn denied(&self) -> impl Iterator<Item = &Change> {
        self.changes.iter().filter(|change| change.denied)
    }

    /// "2 dearer, 1 cheaper, 3 new", against the baseline.
    pub fn tally(&self) -> String {
        let of_kind = |kind: Kind| (self.changes.iter().filter(|change| change.kind == kind).count(), kind.adjective());
        let counts = Kind::ALL.map(of_kind).into_iter().chain([(self.added, "new"), (self.removed, "gone")]);
        let listed =
            counts.filter(|&(count, _)| count > 0).map(|(count, what)| format!("{} {what}", grouped(count as u64)));
        listed.reduce(|a, b| format!("{a}, {b}")).unwrap_or_else(|| "no change".into())
    }
}

/// What to say of `record` under `kind`, and how much it matters.
fn change(kind: Kind, record: &Record, earlier: Option<&Earlier>) -> Option<(String, f64)> {
    let placed = |remark: &Remark| format!("line {}: {}", remark.line, remark.message);
    match kind {
        Kind::Illegal if earlier.is_some_and(|earlier| earlier.legal_after == Some(false)) => None,
        Kind::Illegal => Some((placed(record.illegal.first()?), 0.0)),
        Kind::Hazard => {
            // Lines move and ops are respelled, so a hazard is new if its cause is more frequent than it was.
            let count = |remarks: &[Remark], cause: &str| {
                remarks
                    .iter()
                    .filter(|remark| remark.cause() == cause)
                    .map(|remark| u64::from(remark.count))
                    .sum::<u64>()
            };
            let known = earlier.map_or(&[][..], |earlier| &earlier.hazards);
            let is_new = |remark: &&Remark| count(&record.hazards, remark.cause()) > count(known, remark.cause());
            let worst = record.hazards.iter().filter(is_new).min_by_key(|remark| !remark.is_serious())?;
            Some((placed(worst), worst.is_serious().into()))
        }
        // A baseline that was made without `--verify` excuses nothing.
        Kind::Unverified if earlier.is_some_and(|it| it.unverified.is_some() || it.verified == Verified::Failed) => {
            None
        }
        Kind::Unverified => Some((record.unverified.as_ref()?.lines().next()?.into(), 0.0)),
        Kind::Dearer | Kind::Cheaper => {
            let (before, after) =
                (earlier?.cost_after?, record.cost_after.filter(|_| record.status != Status::Failed)?);
            let (low, high) = if kind == Kind::Dearer { (before, after) } else { (after, before) };
            let percent = 100.0 * (after as f64 / before.max(1) as f64 - 1.0);
            let detail = format!("{} -> {} modelled cycles ({percent:+.1}%)", grouped(before), grouped(after));
            (low < high).then_some((detail, high as f64 / low.max(1) as f64))
        }
    }
}
