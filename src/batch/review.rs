//! What a reviewer wants to know of a file beyond its figures: the diff, and where the cycles still go.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::time::Duration;

use similar::TextDiff;

use crate::Target;
use crate::files::print_parts;
use crate::ir::Module;

/// Keeps one huge kernel from swamping the page.
const MOST_LINES: usize = 2000;
/// A diff takes quadratic time at worst. Past this it is still right, but longer than it need be.
const DIFF_PATIENCE: Duration = Duration::from_secs(5);
/// An expense with a smaller share of its kernel is not worth the memory.
const LEAST_SHARE: f64 = 0.05;

/// How much is kept of each file, by what the reports need.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Depth {
    #[default]
    Figures,
    Expenses,
    Changes,
}

#[derive(Debug, Default)]
pub struct Review {
    /// The largest first.
    pub expenses: Vec<Expense>,
    pub diff: String,
    pub explanation: String,
}

/// All the ops of a result that have one name and lower to the same instructions.
#[derive(Debug)]
pub struct Expense {
    pub op: String,
    pub instructions: String,
    /// Of the result's modelled cost.
    pub share: f64,
}

pub fn expenses(modules: &[Module], target: &Target) -> Vec<Expense> {
    let mut cycles = BTreeMap::<(String, String), f64>::new();
    for line in modules.iter().flat_map(|module| target.itemize_module(module).listing) {
        let instructions: Vec<_> = line.instructions.iter().map(|(name, _)| name.as_str()).collect();
        *cycles.entry((line.op.clone(), instructions.join(", "))).or_default() += line.cycles * line.executions;
    }
    let total: f64 = cycles.values().sum();
    let expense = |((op, instructions), cycles)| Expense { op, instructions, share: cycles / total };
    let mut expenses: Vec<_> = cycles.into_iter().map(expense).filter(|expense| expense.share >= LEAST_SHARE).collect();
    expenses.sort_by(|a, b| b.share.total_cmp(&a.share));
    expenses
}

/// A unified diff, without the locations, which would double the width of each line.
pub fn diff(before: Vec<Module>, after: Vec<Module>) -> String {
    let [before, after] = [before, after].map(|mut modules| {
        modules.iter_mut().for_each(drop_locations);
        print_parts(&modules)
    });
    let diff = TextDiff::configure().timeout(DIFF_PATIENCE).diff_lines(&before, &after);
    abridged(&diff.unified_diff().context_radius(2).to_string())
}

pub fn abridged(text: &str) -> String {
    let mut lines = text.split_inclusive('\n');
    let mut kept: String = lines.by_ref().take(MOST_LINES).collect();
    if let more @ 1.. = lines.count() {
        _ = writeln!(kept, "... and {more} more lines");
    }
    kept
}

fn drop_locations(module: &mut Module) {
    module.aliases.retain(|alias| !alias.text.starts_with("loc("));
    for top in &mut module.ops {
        top.walk_mut(&mut |op| {
            op.loc = None;
            op.blocks().flat_map(|block| &block.args).for_each(|&arg| module.values[arg].loc = None);
        });
    }
}
