//! What the Markdown and the HTML report say.

use std::collections::{BTreeMap, BTreeSet};

use super::table::Column::{Figures, Words};
use super::table::{Cell, Column, Table};
use super::{Report, VERSION};
use crate::batch::{Record, Status, grouped};

/// A file whose path has so many of the first letters of its kernel's name is taken to be named after it.
const TELLING_LENGTH: usize = 8;

/// The rows of a ranking.
const TOP: usize = 15;

/// The lower ends of the bars for files that got cheaper.
const GAIN_STEPS: [f64; 8] = [1.0, 1.1, 1.5, 2.0, 5.0, 10.0, 30.0, 100.0];

pub const CAVEAT: &str = "Every cost is modelled: cycles for one program instance in the target's cost model. \
    A gain is the cost before over the cost after. Nothing here was timed on a chip.";

pub const KERNEL_COLUMNS: &[Column] = &[
    Words("File"),
    Words("Status"),
    Figures("Cycles before"),
    Figures("Cycles after"),
    Figures("Modelled gain"),
    Words("Notes"),
];

/// One bar of the distribution of gains.
pub struct Bar {
    pub label: String,
    pub files: usize,
}

/// One expense over all files.
pub struct Total<'a> {
    /// Of a result's modelled cost, on average.
    pub share: f64,
    pub files: u64,
    /// The most cycles in one file, and that file.
    pub worst: (f64, &'a str),
}

impl<'a> Report<'a> {
    pub(super) fn title(&self) -> String {
        format!("tilesat report for {}", self.target.name())
    }

    pub(super) fn headline(&self) -> String {
        format!("{}. Modelled gain: {:.2}x (geometric mean).", self.summary, self.summary.mean_gain)
    }

    /// The dearer files, the equal ones, and then a bar for each of [`GAIN_STEPS`].
    pub(super) fn distribution(&self) -> Vec<Bar> {
        let ranges = GAIN_STEPS.windows(2).map(|step| format!("{}–{}x", step[0], step[1]));
        let last = format!("{}x+", GAIN_STEPS[GAIN_STEPS.len() - 1]);
        let labels = ["dearer".into(), "same".into()].into_iter().chain(ranges).chain([last]);
        let mut bars: Vec<_> = labels.map(|label| Bar { label, files: 0 }).collect();
        for gain in self.records.iter().filter_map(Record::gain) {
            let steps = if gain > 1.0 { GAIN_STEPS.partition_point(|&step| step <= gain) } else { 0 };
            bars[usize::from(gain >= 1.0) + steps].files += 1;
        }
        bars
    }

    /// The greatest gain first.
    pub(super) fn ranked(&self) -> Vec<&'a Record> {
        let mut ranked: Vec<_> = self.records.iter().collect();
        ranked.sort_by(|a, b| b.gain().unwrap_or_default().total_cmp(&a.gain().unwrap_or_default()));
        ranked
    }

    /// What the gains came from, and what is left.
    pub(super) fn analysis(&self) -> impl Iterator<Item = Table<'a>> {
        [self.expenses(), self.best_rules()].into_iter().filter_map(Table::if_filled)
    }

    pub(super) fn background(&self) -> impl Iterator<Item = Table<'a>> {
        [self.primitives(), self.settings()].into_iter().filter_map(Table::if_filled)
    }

    fn best_rules(&self) -> Table<'a> {
        #[derive(Default)]
        struct Earnings {
            files: u64,
            uses: u64,
            saved: u64,
        }
        let mut totals = BTreeMap::<&str, Earnings>::new();
        for rule in self.records.iter().flat_map(|record| &record.rules) {
            let total = totals.entry(&rule.name).or_default();
            total.files += 1;
            total.uses += rule.uses;
            total.saved = total.saved.saturating_add(rule.saved);
        }
        let mut ranked: Vec<_> = totals.into_iter().collect();
        ranked.sort_by_key(|(_, total)| std::cmp::Reverse((total.saved, total.uses)));
        let row = |(name, total): (&str, Earnings)| {
            vec![Cell::name(name), Cell::count(total.saved), Cell::count(total.files), Cell::count(total.uses)]
        };
        Table::new(
            "Rules that earned the most",
            "The saving of each change counts for the rule that decided it.",
            &[Words("Rule"), Figures("Modelled cycles saved"), Figures("Files"), Figures("Uses")],
            ranked.into_iter().take(TOP).map(row),
        )
    }

    /// Each op with what it lowers to, the dearest first.
    pub(super) fn ranked_expenses(&self) -> Vec<((&'a str, &'a str), Total<'a>)> {
        let files = (self.summary.files - self.summary.failed).max(1) as f64;
        let mut totals = BTreeMap::<(&str, &str), Total>::new();
        for record in self.records {
            for expense in record.review.iter().flat_map(|review| &review.expenses) {
                let here = (expense.share * record.cost_after.unwrap_or_default() as f64, record.path.as_str());
                let key = (expense.op.as_str(), expense.instructions.as_str());
                let total = totals.entry(key).or_insert(Total { share: 0.0, files: 0, worst: here });
                total.share += expense.share / files;
                total.files += 1;
                if here.0 > total.worst.0 {
                    total.worst = here;
                }
            }
        }
        let mut ranked: Vec<_> = totals.into_iter().collect();
        ranked.sort_by(|(_, a), (_, b)| b.share.total_cmp(&a.share));
        ranked
    }

    fn expenses(&self) -> Table<'a> {
        let row = |((op, instructions), total): ((&str, &str), Total)| {
            let (share, worst) = (Cell::share(total.share), Cell::name(total.worst.1));
            vec![Cell::name(op), Cell::text(instructions), share, Cell::count(total.files), worst]
        };
        Table::new(
            "What is still expensive",
            "Each op's share of a result's modelled cost, averaged over all files. \
             `tilesat advise` says what to change in one file.",
            &[Words("Op"), Words("Lowers to"), Figures("Share"), Figures("Files"), Words("Dearest in")],
            self.ranked_expenses().into_iter().take(TOP).map(row),
        )
    }

    fn primitives(&self) -> Table<'a> {
        let rows = self.target.primitives().iter().map(|primitive| {
            vec![
                Cell::name(&primitive.name),
                Cell::text(primitive.status.word()),
                Cell::Prose(primitive.limits.clone()),
            ]
        });
        let columns = &[Words("Primitive"), Words("Status"), Words("Known limits")];
        Table::new("The target's primitives", self.target.description(), columns, rows)
    }

    fn settings(&self) -> Table<'a> {
        let settings = self.settings;
        let list = |items: &[String]| Cell::text(if items.is_empty() { "none".into() } else { items.join(", ") });
        let switch = |is_on| Cell::text(if is_on { "yes" } else { "no" });
        let options: Vec<_> = settings.options.iter().map(|(key, value)| format!("{key}={value}")).collect();
        let rows = [
            ("tilesat", Cell::text(VERSION)),
            ("Target", Cell::name(&settings.target)),
            ("Target options", list(&options)),
            ("Values set", list(&settings.set)),
            ("Built-in rules", switch(settings.default_rules)),
            ("Added rules", list(&settings.rule_paths)),
            ("Disabled rules", list(&settings.disabled)),
            ("Fast-math", list(&settings.fast_math)),
            ("Split input files", switch(settings.split_input_file)),
            ("Verify", switch(settings.verify)),
            ("Lenient memory", switch(settings.lenient_memory)),
        ];
        let rows = rows.into_iter().map(|(key, value)| vec![Cell::text(key), value]);
        Table::new("Version and settings", "", &[Words("Setting"), Words("Value")], rows)
    }
}

/// The cells under [`KERNEL_COLUMNS`].
pub fn kernel_row(record: &Record) -> Vec<Cell> {
    let cost = |cost: Option<u64>| cost.map_or_else(Cell::no_figure, Cell::count);
    let status = match record.status {
        Status::Improved => "improved",
        Status::Unchanged => "unchanged",
        Status::Failed => "failed",
    };
    let gain = record.gain().map_or_else(Cell::no_figure, Cell::gain);
    let (before, after) = (cost(record.cost_before), cost(record.cost_after));
    vec![Cell::name(&record.path), Cell::text(status), before, after, gain, Cell::Text(notes(record))]
}

fn notes(record: &Record) -> String {
    let flags = [
        (record.is_made_legal(), "made legal"),
        (record.legal_after == Some(false), "illegal"),
        (!record.hazards.is_empty(), "hazard"),
        (record.unverified.is_some(), "not verified"),
        (record.is_verified(), "verified"),
    ];
    let mut notes: Vec<String> = flags.into_iter().filter(|&(holds, _)| holds).map(|(_, note)| note.into()).collect();
    let quirks = record.illegal.iter().chain(&record.hazards).filter_map(|remark| remark.quirk());
    notes.extend(quirks.collect::<BTreeSet<_>>().into_iter().map(|quirk| quirk.name().into()));
    notes.extend(record.stopped_rules.iter().map(|rule| format!("{rule} stopped at its budget")));
    // A file is mostly named after its kernel, and then the name says nothing new.
    let start = |name: &str| name.trim_matches('_').chars().take(TELLING_LENGTH).collect::<String>();
    match record.functions.as_slice() {
        [only] if !record.path.contains(&start(only)) => notes.push(format!("kernel {only}")),
        [] | [_] => {}
        several => notes.push(format!("{} functions", grouped(several.len() as u64))),
    }
    notes.join(", ")
}
