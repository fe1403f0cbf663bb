//! The totals of a batch.

use serde::Serialize;

use super::record::{Record, Status, Verified};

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
            verified: count(|record| record.verified == Verified::Passed),
            mean_gain: (gains().map(f64::ln).sum::<f64>() / gains().count().max(1) as f64).exp(),
        }
    }

    /// The counts that are seldom more than zero, each with its label.
    pub fn remarks(&self) -> impl Iterator<Item = (usize, &'static str)> {
        let counts = [
            (self.made_legal, "made legal"),
            (self.dearer, "dearer"),
            (self.illegal, "still illegal"),
            (self.with_hazards, "with hazards"),
            (self.out_of_budget, "stopped at a budget"),
            (self.verified, "verified"),
        ];
        counts.into_iter().filter(|&(count, _)| count > 0)
    }
}

/// `1,234,567`.
pub fn grouped(number: u64) -> impl std::fmt::Display {
    indicatif::HumanCount(number)
}
