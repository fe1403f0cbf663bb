//! Applies the rules that name statements.
//!
//! Such a result has effects, or replaces something that has, so it cannot join an e-class. It is a [`Rewrite`]: an
//! alternative for one op of the input. These rules run once the rules on values are done, and see all that those found.

use rustc_hash::FxHashSet;

use super::eval::apply_with;
use super::saturate::{Run, Stage};
use super::{Application, Guards, Match, Use, matches};
use crate::egraph::{Graph, Id, Protection, Symbol};
use crate::ir::OpKind;
use crate::pattern::{Clause, Expr, Form, Pattern, Rule};

#[derive(Clone, Debug)]
pub struct Rewrite {
    pub rule: usize,
    /// The op that it replaces, in [`Skeleton::inputs`](crate::egraph::Skeleton::inputs).
    pub origin: usize,
    /// The statements before that op that it replaces too.
    pub earlier: Vec<usize>,
    /// The one result that it replaces. `None` for the whole op.
    pub result: Option<usize>,
    pub replacement: Id,
    /// Whether it replaces a carried value on each trip as well as after the last.
    pub holds_on_every_trip: bool,
    /// What it has assumed.
    pub conditions: Vec<Id>,
}

impl Rewrite {
    /// What an application of rule number `index` comes to. It matched `result` of `root`, which stands for `origin`.
    pub fn new(
        graph: &Graph,
        (rule, index): (&Rule, usize),
        origin: usize,
        (root, result): (Id, Option<usize>),
        application: &Application,
    ) -> Self {
        Self {
            rule: index,
            origin,
            earlier: earlier(graph, rule, root),
            result,
            replacement: application.result,
            holds_on_every_trip: result.is_some() && holds_on_every_trip(rule),
            conditions: application.conditions.clone(),
        }
    }
}

/// The ops at which a rule can apply, if it is one for [`Run::rewrites`].
pub(super) fn roots(rule: &Rule) -> &[OpKind] {
    match rule.pattern.top() {
        Some(top) if top.head.is(Form::Do) => {
            top.args.first.last().and_then(Pattern::top).map_or(&[], |last| last.head.kinds())
        }
        Some(top) if rule.is_structural || top.reads_a_store() => top.head.kinds(),
        _ => &[],
    }
}

/// Whether a rule on a carried value says nothing of the loop's upper bound, but to repeat it in its own loops.
///
/// It then holds of the loop cut short at any trip, and that is just the value that is carried into that trip.
fn holds_on_every_trip(rule: &Rule) -> bool {
    let Some(top) = rule.pattern.top().filter(|top| top.head.kinds() == [OpKind::For]) else { return false };
    let [_, Pattern::Var(from, _), Pattern::Var(to, _), Pattern::Var(step, _), Pattern::List(_)] = top.args.first[..]
    else {
        return false;
    };
    let (mut mentions, mut loops, mut has_other_loops) = (rule.pattern.mentions(to), 1, false);
    for expr in rule.clauses.iter().map(Clause::expr).chain([&rule.result]) {
        expr.walk(&mut |expr| match expr {
            Expr::Var(slot) => mentions += usize::from(*slot == to),
            Expr::Op(op) if op.head.kinds() == [OpKind::For] => {
                let mut bounds = op.args[1..4].iter().zip([from, to, step]);
                has_other_loops |= !bounds.all(|(bound, own)| matches!(bound.expr, Expr::Var(slot) if slot == own));
                loops += 1;
            }
            _ => {}
        });
    }
    let in_clauses = |clause: &Clause| matches!(clause, Clause::Let(pattern, _) if pattern.mentions(to) > 0);
    mentions == loops && !has_other_loops && !rule.clauses.iter().any(in_clauses)
}

/// The statements that a `do` has matched before its last.
fn earlier(graph: &Graph, rule: &Rule, root: Id) -> Vec<usize> {
    let length = rule.pattern.top().filter(|top| top.head.is(Form::Do)).map_or(1, |top| top.args.first.len());
    let run = std::iter::successors(Some(root), |&statement| graph.last_at.get(&graph.node(statement).gate).copied());
    run.take(length).skip(1).filter_map(|statement| graph.history(statement).origin).collect()
}

impl Run<'_> {
    pub(super) fn rewrites(&mut self) -> Vec<Rewrite> {
        let (schedule, mut rewrites) = (self.schedule, Vec::new());
        let (mut taken, is_last) = (FxHashSet::default(), self.stage == Stage::Last);
        for origin in 0..if schedule.has_structural { self.graph.inputs.len() } else { 0 } {
            let class = self.graph.resolve(self.graph.inputs[origin]);
            for root in self.graph[class].members.clone() {
                let operator = self.graph.operator(root);
                let is_statement = matches!(operator.symbol, Symbol::Statement(..));
                let rules = operator.kind().map_or(&[][..], |kind| &schedule.structural[kind as usize]);
                if rules.is_empty() || self.graph.is_stale(root) || self.graph.protection(root) != Protection::None {
                    continue;
                }
                let is_due = |rule: &Rule| (is_statement || rule.is_structural) && rule.is_last == is_last;
                for &index in rules.iter().filter(|&&index| is_due(&schedule.rules[index])) {
                    self.metered(index, |run, steps| {
                        for found in matches(run.graph, &schedule.rules[index], root, steps) {
                            if run.is_granted(index, &found) && !taken.contains(&(index, origin, found.result)) {
                                let rewrite = run.rewrite(index, origin, found, steps);
                                taken.extend(rewrite.iter().map(|rewrite| (index, origin, rewrite.result)));
                                rewrites.extend(rewrite);
                            }
                        }
                    });
                }
            }
        }
        rewrites
    }

    fn rewrite(&mut self, index: usize, origin: usize, found: Match, steps: &mut u64) -> Option<Rewrite> {
        let (rule, root, result, size) = (&*self.schedule.rules[index], found.root, found.result, self.graph.len());
        let applications = apply_with(self.graph, (rule, index), found, Guards::Check, None, steps);
        self.stats[index].nodes += self.graph.len() - size;
        let application =
            applications.into_iter().find(|applied| self.graph.find(applied.result) != self.graph.find(root))?;
        self.stats[index].matches += 1;
        let conditions = &application.conditions;
        if !conditions.is_empty() {
            let is_testable =
                self.assumptions.propose(self.graph, Use { rule: index, origin }, rule.likelihood(), conditions);
            (is_testable && conditions.iter().all(|&condition| self.graph.ty(condition).is_scalar())).then_some(())?;
        }
        Some(Rewrite::new(self.graph, (rule, index), origin, (root, result), &application))
    }
}
