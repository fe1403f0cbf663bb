//! The part of a report that asks for action: what to do next, and the findings behind it.

use std::collections::{BTreeMap, BTreeSet};

use super::Report;
use super::contents::{KERNEL_COLUMNS, kernel_row};
use super::table::Column::{Figures, Words};
use super::table::{Cell, Table};
use crate::batch::record::Remark;
use crate::batch::{Kind, Record};

/// Of the places and the ops that share a cause, so many are named.
const EXAMPLES: usize = 3;

/// All the illegal ops or hazards that have one cause.
struct Cause<'a> {
    first: &'a Remark,
    ops: BTreeSet<&'a str>,
    /// The first line in each file.
    places: BTreeMap<&'a str, u32>,
}

impl Cause<'_> {
    fn described(&self) -> Cell {
        let quirk = self.first.quirk().map_or_else(String::new, |quirk| format!(" (quirk `{}`)", quirk.name()));
        Cell::Prose(format!("{}{quirk}", self.first.cause()))
    }

    fn cells(&self) -> [Cell; 4] {
        let ops = self.ops.iter().map(|op| op.trim_matches('`').into());
        let places = self.places.iter().map(|(path, line)| format!("{path}:{line}"));
        [self.described(), examples(ops), Cell::count(self.places.len() as u64), examples(places)]
    }
}

fn examples(names: impl ExactSizeIterator<Item = String>) -> Cell {
    let more = names.len().saturating_sub(EXAMPLES);
    Cell::Names(names.take(EXAMPLES).collect(), more)
}

impl<'a> Report<'a> {
    pub(super) fn attention(&self) -> impl Iterator<Item = Table<'a>> {
        let tables = [
            self.next_steps(),
            self.changes(),
            self.messages("Failures", |record| record.error.as_ref()),
            self.hazards(),
            self.illegal_ops(),
            self.messages("Not verified", |record| record.unverified.as_ref()),
            self.regressions(),
        ];
        tables.into_iter().filter_map(Table::if_filled)
    }

    /// The most urgent first, each with a file to start from.
    fn next_steps(&self) -> Table<'a> {
        let mut rows = Vec::new();
        let mut step = |action: &str, mut paths: Vec<&str>| {
            let Some(first) = paths.first().map(|&path| Cell::name(path)) else { return };
            paths.sort_unstable();
            paths.dedup();
            rows.push(vec![Cell::Prose(action.into()), Cell::count(paths.len() as u64), first]);
        };
        let files = |test: &dyn Fn(&Record) -> bool| {
            self.records.iter().filter(|record| test(record)).map(|record| &*record.path).collect()
        };
        let changes = || self.gate.iter().flat_map(|gate| &gate.changes).filter(|change| change.kind != Kind::Cheaper);
        let changed = |denied| changes().filter(|it| it.denied == denied).map(|change| &*change.path).collect();
        step("Mend what `--deny` refuses, which fails the build. See Changes.", changed(true));
        step("Look into the files that failed. See Failures.", files(&|record| record.error.is_some()));
        step("Review what is worse than in the baseline. See Changes.", changed(false));
        step(
            "Rewrite the ops with a serious hazard, which may compile to wrong results. See Hazards.",
            files(&|record| record.hazards.iter().any(Remark::is_serious)),
        );
        step("Rewrite the ops that do not compile. See Illegal ops.", files(&|record| !record.illegal.is_empty()));
        step(
            "Test with your largest sizes and rarest values, on which some ops go wrong. See Hazards.",
            files(&|record| record.hazards.iter().any(|remark| !remark.is_serious())),
        );
        step(
            "Test the results that the interpreter could not check. See Not verified.",
            files(&|record| record.unverified.is_some()),
        );
        if let Some(((op, _), total)) = self.ranked_expenses().first() {
            let action = format!(
                "For more speed, start with `{op}`: it is {:.0}% of the modelled cost that is left. See What is still expensive.",
                100.0 * total.share
            );
            rows.push(vec![Cell::Prose(action), Cell::count(total.files), Cell::name(total.worst.1)]);
        }
        Table::new("What to do next", "", &[Words("Step"), Figures("Files"), Words("Start with")], rows)
    }

    fn changes(&self) -> Table<'a> {
        let note = self.gate.and_then(|gate| Some(format!("Against {}: {}.", gate.baseline.as_ref()?, gate.tally())));
        let rows = self.gate.into_iter().flat_map(|gate| &gate.changes).map(|change| {
            let kind = format!("{}{}", change.kind.adjective(), if change.denied { " (denied)" } else { "" });
            vec![Cell::Text(kind), Cell::name(&change.path), Cell::Prose(change.detail.clone())]
        });
        Table::new("Changes", note.unwrap_or_default(), &[Words("Now"), Words("File"), Words("Detail")], rows)
    }

    /// The first line of each file's message.
    fn messages(&self, title: &'static str, of: fn(&Record) -> Option<&String>) -> Table<'a> {
        let row = move |record: &Record| Some(vec![Cell::name(&record.path), Cell::text(of(record)?.lines().next()?)]);
        Table::new(title, "", &[Words("File"), Words("Cause")], self.records.iter().filter_map(row))
    }

    fn regressions(&self) -> Table<'a> {
        let rows = self.records.iter().filter(|record| record.is_dearer()).map(kernel_row);
        Table::new("Regressions", "A result costs more than its input only where that mended it.", KERNEL_COLUMNS, rows)
    }

    /// The most widespread first.
    fn causes(&self, of: fn(&Record) -> &[Remark]) -> Vec<Cause<'a>> {
        let mut causes = BTreeMap::<&str, Cause>::new();
        for record in self.records {
            for remark in of(record) {
                let (op, cause) = remark.parts();
                let empty = Cause { first: remark, ops: BTreeSet::new(), places: BTreeMap::new() };
                let cause = causes.entry(cause).or_insert(empty);
                cause.ops.insert(op);
                cause.places.entry(&record.path).or_insert(remark.line);
            }
        }
        let mut causes: Vec<_> = causes.into_values().collect();
        causes.sort_by_key(|cause| std::cmp::Reverse(cause.places.len()));
        causes
    }

    fn hazards(&self) -> Table<'a> {
        let mut causes = self.causes(|record| &record.hazards);
        causes.sort_by_key(|cause| !cause.first.is_serious());
        let row = |cause: Cause| {
            let severity = Cell::text(if cause.first.is_serious() { "serious" } else { "minor" });
            [severity].into_iter().chain(cause.cells()).collect()
        };
        Table::new(
            "Hazards",
            "These ops of the results compile, but may not mean what the IR says. A serious hazard spoils ordinary \
             launches, and a minor one needs large numbers, NaNs or a rare rounding. Lines are those of the input.",
            &[Words("Severity"), Words("Cause"), Words("Ops"), Figures("Files"), Words("At")],
            causes.into_iter().map(row),
        )
    }

    fn illegal_ops(&self) -> Table<'a> {
        Table::new(
            "Illegal ops",
            "These ops of the results are not expected to compile. Lines are those of the input.",
            &[Words("Cause"), Words("Ops"), Figures("Files"), Words("At")],
            self.causes(|record| &record.illegal).into_iter().map(|cause| cause.cells().into()),
        )
    }
}
