//! The text of `--explain`.

use std::fmt::Write;

use super::Outcome;
use super::candidate::{Candidate, Edit, Log, Site};
use crate::ir::Module;
use crate::mlir::Locations;

/// An op by its line, and by its place in the Python source if that is known.
pub fn place(locations: &Locations, site: &Site) -> String {
    let source = site.loc.as_ref().and_then(|loc| locations.frames(loc).into_iter().next());
    format!("line {}{}: `{}`", site.position.line, source.map_or(String::new(), |at| format!(" ({at})")), site.op)
}

pub fn explain(module: &Module, results: &[Option<Candidate>], outcome: &Outcome, log: &Log) -> String {
    let locations = Locations::of(module);
    let place = |site: &Site| place(&locations, site);
    let mut edits: Vec<&Edit> = results.iter().flatten().flat_map(|result| &result.edits).collect();
    edits.sort_by_key(|edit| edit.site.position);
    let mut text = String::from(if results.iter().any(Option::is_some) { "changes:\n" } else { "no changes\n" });
    for edit in &edits {
        if edit.rules.is_empty() {
            _ = writeln!(text, "  {} is no longer needed", place(&edit.site));
            continue;
        }
        let times = |(rule, count): &(String, u64)| if *count == 1 { rule.clone() } else { format!("{rule} x{count}") };
        let rules = edit.rules.iter().map(times).collect::<Vec<_>>().join(", ");
        let arm = if edit.is_guarded { ", behind a guard" } else { "" };
        _ = writeln!(text, "  {} by {rules}{arm}: {}", place(&edit.site), saves(edit.saving));
    }
    let claimed: f64 = edits.iter().map(|edit| edit.saving).sum();
    let rest = outcome.before.cycles as f64 - outcome.after.cycles as f64 - claimed;
    if rest.abs() >= 1.0 {
        _ = writeln!(text, "  hoisting, sharing and the changes' effects on each other: {}", saves(rest));
    }
    if !log.remarks.is_empty() {
        text += "left as it is:\n";
        log.remarks.iter().for_each(|(site, remark)| _ = writeln!(text, "  {}: {remark}", place(site)));
    }
    text + &rule_table(outcome, log)
}

fn saves(cycles: f64) -> String {
    format!("{} {:.0} modelled cycles", if cycles <= -0.5 { "costs" } else { "saves" }, cycles.abs())
}

fn rule_table(outcome: &Outcome, log: &Log) -> String {
    let (matched, idle): (Vec<_>, Vec<_>) = log.stats.iter().partition(|(_, stats)| stats.matches > 0);
    let width = matched.iter().map(|(name, _)| name.chars().count()).fold("rules:".len(), usize::max);
    let mut table = format!("{:width$}    matches    nodes     used        ms\n", "rules:");
    for (name, stats) in matched {
        let (used, millis) = (outcome.rules.get(name).unwrap_or(&0), stats.time.as_secs_f64() * 1e3);
        let stopped = if log.stopped.contains(name) { "  stopped at its budget" } else { "" };
        _ = writeln!(table, "  {name:width$} {:8} {:8} {used:8} {millis:9.3}{stopped}", stats.matches, stats.nodes);
    }
    let millis = idle.iter().fold(0.0, |sum, (_, stats)| sum + stats.time.as_secs_f64() * 1e3);
    table + &format!("  {} more were tried without a match, in {millis:.3} ms", idle.len()) + "\n"
}
