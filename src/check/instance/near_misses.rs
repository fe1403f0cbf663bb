//! Each built-in rule with a guard has a kernel on which it must not fire, in `tests/rules/near_misses.mlir`.
//!
//! Its pattern matches there, and a guard fails. `UPDATE_SNAPSHOTS=1 cargo test near_miss` draws such a
//! kernel for each rule that has none. They are kept in a file so that a guard which is weakened later shows.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::{Instances, MOST_STEPS, USUAL_TRIPS};
use crate::ir::{Attrs, Function, Module, Op, OpKind, Value};
use crate::pattern::{Clause, Expr, Fact, Rule};
use crate::rules::{self, Guards};
use crate::{RuleSet, egraph, mlir};

const PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/rules/near_misses.mlir");
const HEADING: &str = "// MUST NOT FIRE: ";
const DRAWS: u64 = 24;

fn is_guard(clause: &Clause) -> bool {
    matches!(clause, Clause::When(_) | Clause::Assume(_))
}

/// Without `:only`, so that nothing but a guard keeps it from firing.
fn eager(rule: &Rule) -> Rule {
    let clauses = rule.clauses.iter().filter(|clause| !matches!(clause, Clause::Only(_))).cloned().collect();
    Rule { clauses, ..rule.clone() }
}

/// Why `text` is no near miss. A rule with `:assume` may fire there behind a test at run time.
fn flaw(rule: &Rule, text: &str) -> Option<String> {
    let function = match mlir::parse(text) {
        Ok(module) => module.functions().pop()?,
        Err(fault) => return Some(fault.message),
    };
    let (mut graph, _) = egraph::load(&function, USUAL_TRIPS).expect("it has one block");
    let (mut has_match, mut steps) = (false, 100 * MOST_STEPS);
    for root in graph.inputs.clone() {
        for found in rules::matches(&graph, rule, root, &mut steps) {
            has_match = true;
            let applications = rules::apply(&mut graph, rule, 0, found, Guards::Check, &mut steps);
            let fires = |applied: &rules::Application| {
                applied.conditions.is_empty() && (applied.result != root || rule.only_assumes())
            };
            if applications.iter().any(fires) {
                return Some("it fires".into());
            }
        }
    }
    (!has_match).then(|| "its pattern does not match".into())
}

/// `function`, and copies of it that each have poison in place of one parameter.
fn with_poison(function: Function) -> Vec<Function> {
    let poisoned = |&param: &Value| {
        let mut copy = function.clone();
        let poison = copy.values.add(function.values.ty(param).clone());
        copy.op.walk_mut(&mut |op| op.uses_mut().filter(|used| **used == param).for_each(|used| *used = poison));
        copy.op.regions[0].blocks[0].ops.insert(0, Op::new(OpKind::Poison, &[], &[poison], Attrs::default()));
        copy
    };
    function.params().iter().map(poisoned).chain([function.clone()]).collect()
}

/// The shortest kernel on which the rule would fire without one of its guards; those that ask the facts are tried first.
/// Where its result could not even be built then, it is any kernel that has its pattern.
fn drawn(rule: &Rule) -> Option<String> {
    let mut guards: Vec<usize> = (0..rule.clauses.len()).filter(|&at| is_guard(&rule.clauses[at])).collect();
    guards.sort_by_key(|&at| !matches!(rule.clauses[at].expr(), Expr::Fact(..)));
    let without = |guard: usize| {
        let mut weaker = rule.clone();
        let is_on_poison =
            matches!(weaker.clauses.remove(guard).expr(), Expr::Fact(Fact::NeverPoison | Fact::Definite, _));
        (weaker, is_on_poison)
    };
    let bare = Rule { clauses: Vec::new(), ..rule.with_match_as_result() };
    guards.into_iter().map(without).chain([(bare, false)]).find_map(|(weaker, is_on_poison)| {
        let instances = Instances::new(&weaker);
        let functions = (0..DRAWS).map_while(|seed| instances.runnable(seed));
        let functions =
            functions.flat_map(|function| if is_on_poison { with_poison(function) } else { vec![function] });
        let print = |Function { op, values, .. }| mlir::print(&Module { ops: vec![op], values, ..Module::default() });
        functions.map(print).filter(|text| flaw(rule, text).is_none()).min_by_key(String::len)
    })
}

#[test]
fn each_guarded_rule_has_a_near_miss_on_which_it_does_not_fire() {
    let (builtin, file) = (RuleSet::builtin(), std::fs::read_to_string(PATH).unwrap());
    let parts = file.split("// -----\n").filter_map(|part| part.split_once(HEADING)?.1.split_once('\n'));
    let mut kernels: BTreeMap<&str, &str> = parts.collect();
    let updates = std::env::var_os("UPDATE_SNAPSHOTS").is_some();
    let (mut updated, mut faults) = (Vec::new(), String::new());
    for rule in builtin.iter().map(|(_, rule)| eager(rule)).filter(|rule| rule.clauses.iter().any(is_guard)) {
        let kernel = kernels.remove(&*rule.name).map(str::to_owned);
        match kernel.or_else(|| updates.then(|| drawn(&rule)).flatten()) {
            Some(kernel) => {
                faults.extend(flaw(&rule, &kernel).map(|flaw| format!("{}: {flaw}\n", rule.name)));
                updated.push(format!("{HEADING}{}\n{}\n", rule.name, kernel.trim_end()));
            }
            None => _ = writeln!(faults, "{}: it has no kernel; write one, or set UPDATE_SNAPSHOTS=1", rule.name),
        }
    }
    if updates {
        std::fs::write(PATH, updated.join("// -----\n")).unwrap();
    } else {
        kernels.keys().for_each(|name| _ = writeln!(faults, "{name}: there is no such guarded rule"));
    }
    assert!(faults.is_empty(), "in {PATH}:\n{faults}");
}
