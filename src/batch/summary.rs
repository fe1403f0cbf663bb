//! The totals of a batch.

use std::fmt::{self, Display};

use serde::Serialize;

use super::record::{Record, Status};

#[derive(Debug, Serialize)]
pub struct Summary {
    pub files: usize,
    pub improved: usize,
    pub unchanged: usize,
    pub failed: usize,
    pub made_legal: usize,
    pub illegal: usize,
    pub dearer: usize,
    pub with_hazards: usize,
    pub out_of_budget: usize,
    pub verified: usize,
    pub unverified: usize,
    /// The geometric mean of the modelled gains of the files that did not fail.
    pub mean_gain: f64,
}

impl Summary {
    pub fn of(records: &[Record]) -> Self {
        let count = |test: fn(&Record) -> bool| records.iter().filter(|record| test(record)).count();
        let gains = || records.iter().filter_map(Record::gain);
        Self {
            files: records.len(),
            improved: count(|record| record.status == Status::Improved),
            unchanged: count(|record| record.status == Status::Unchanged),
            failed: count(|record| record.status == Status::Failed),
            made_legal: count(Record::is_made_legal),
            illegal: count(|record| record.legal_after == Some(false)),
            dearer: count(Record::is_dearer),
            with_hazards: count(|record| !record.hazards.is_empty()),
            out_of_budget: count(|record| record.stop == Some("budget")),
            verified: count(Record::is_verified),
            unverified: count(|record| record.unverified.is_some()),
            mean_gain: (gains().map(f64::ln).sum::<f64>() / gains().count().max(1) as f64).exp(),
        }
    }
}

impl Display for Summary {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let list = |counts: &[(usize, &str)], least| {
            let shown = counts.iter().filter(|&&(count, _)| count >= least);
            shown.map(|&(count, label)| format!("{} {label}", grouped(count as u64))).collect::<Vec<_>>().join(", ")
        };
        let statuses = [(self.improved, "improved"), (self.unchanged, "unchanged"), (self.failed, "failed")];
        let noun = if self.files == 1 { "file" } else { "files" };
        write!(out, "{} {noun}: {}", grouped(self.files as u64), list(&statuses, 0))?;
        let rarer = [
            (self.made_legal, "made legal"),
            (self.dearer, "dearer"),
            (self.illegal, "still illegal"),
            (self.with_hazards, "with hazards"),
            (self.out_of_budget, "stopped at a budget"),
            (self.verified, "verified"),
            (self.unverified, "could not be verified"),
        ];
        match list(&rarer, 1).as_str() {
            "" => Ok(()),
            rarer => write!(out, " ({rarer})"),
        }
    }
}

/// `1,234,567`.
pub fn grouped(number: u64) -> impl Display {
    indicatif::HumanCount(number)
}
