//! `:assume`: conditions that rules leave to a test at run time.
//!
//! A saturation has a [`Policy`]. When a rule needs a condition that the policy allows, the condition is *adopted*: a
//! test for it joins the guard, and it becomes a fact of the e-graph, so that other rules gain from it too. Any other is
//! noted as a [`Proposal`] for a later saturation.
//!
//! A test is written before its condition becomes a fact, so it may rest on earlier conditions but never on itself.

mod bounds;
mod code;
mod guard;
mod polynomial;

use std::collections::{BTreeMap, BTreeSet};

use crate::egraph::{Cause, Graph, History, Id, Relation};
use crate::ir::{IntPredicate, OpKind};
use crate::pattern::Rule;
pub use guard::Guard;
use guard::Tests;

/// Keeps a guard, and the time that it takes to spread each new fact, in proportion.
const MOST_ADOPTIONS: usize = 384;

/// A rule at one op of the input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Use {
    pub rule: usize,
    pub origin: usize,
}

/// Which conditions a saturation may adopt. By default it is none.
#[derive(Clone, Debug, Default)]
pub struct Policy {
    least_likelihood: Option<f64>,
    pub refused_rules: BTreeSet<usize>,
    pub refused_uses: BTreeSet<Use>,
}

impl Policy {
    pub fn likelier(least: f64) -> Self {
        Self { least_likelihood: Some(least), ..Self::default() }
    }

    /// Uses name the ops of one function.
    pub fn for_another_function(&self) -> Self {
        Self { refused_uses: BTreeSet::new(), ..self.clone() }
    }

    fn allows(&self, asking: Use, likelihood: f64) -> bool {
        self.least_likelihood.is_some_and(|least| likelihood >= least)
            && !self.refused_rules.contains(&asking.rule)
            && !self.refused_uses.contains(&asking)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Proposal {
    pub likelihood: f64,
    /// Whether a test at the start of the function can show it.
    pub is_testable: bool,
}

/// Conditions that were adopted together, with every use that asked for them.
#[derive(Clone, Debug)]
pub struct Adoption {
    pub uses: Vec<Use>,
    pub likelihood: f64,
    family: String,
    conditions: Vec<Id>,
}

#[derive(Default)]
pub struct Assumptions {
    policy: Policy,
    tests: Tests,
    pub adopted: Vec<Adoption>,
    pub proposals: BTreeMap<Use, Proposal>,
}

fn use_of(history: History) -> Option<Use> {
    Some(Use { rule: history.made_by?.rule, origin: history.origin? })
}

impl Assumptions {
    pub fn new(policy: Policy) -> Self {
        Self { policy, ..Self::default() }
    }

    pub(super) fn adopts_nothing(&self) -> bool {
        self.policy.least_likelihood.is_none()
    }

    /// Whether the conditions that a rule needs are facts from now on.
    pub(super) fn adopt(&mut self, graph: &mut Graph, history: History, rule: &Rule, conditions: &[Id]) -> bool {
        let Some(asking) = use_of(history) else { return false };
        let likelihood = rule.likelihood();
        let is_allowed = self.policy.allows(asking, likelihood);
        if is_allowed && self.adopted.len() < MOST_ADOPTIONS && self.require(graph, conditions, history.made_by) {
            let family = rule.family().unwrap_or(&rule.name).to_owned();
            self.adopted.push(Adoption { uses: vec![asking], likelihood, family, conditions: conditions.into() });
            self.proposals.remove(&asking);
            return true;
        }
        self.propose(graph, asking, likelihood, conditions);
        false
    }

    /// Notes that a rule would apply under these conditions, and returns whether a guard can test them.
    pub(super) fn propose(&mut self, graph: &Graph, asking: Use, likelihood: f64, conditions: &[Id]) -> bool {
        let proposal = self.proposals.entry(asking).or_insert(Proposal { likelihood, is_testable: false });
        proposal.is_testable = proposal.is_testable || self.tests.can_show(graph, conditions);
        proposal.is_testable
    }

    /// Adopts a condition that a statement rule has assumed already. False if nothing can test it.
    pub fn adopt_untested(&mut self, graph: &mut Graph, condition: Id, likelihood: f64) -> bool {
        let is_new = graph[graph.resolve(condition)].facts.constant != Some(1);
        self.adopted.extend(is_new.then(|| Adoption {
            uses: Vec::new(),
            likelihood,
            family: String::new(),
            conditions: vec![condition],
        }));
        self.require(graph, &[condition], None)
    }

    /// Notes that a rule has found its condition to be a fact. If that is thanks to the guard, the two belong together.
    pub(super) fn note_use(&mut self, graph: &Graph, history: History, condition: Id) {
        let is_same = |&known: &Id| known == condition || graph.node(known) == graph.node(condition);
        let adoption = self.adopted.iter_mut().find(|adoption| adoption.conditions.iter().any(is_same));
        if let Some((adoption, asking)) =
            adoption.zip(use_of(history)).filter(|(adoption, asking)| !adoption.uses.contains(asking))
        {
            adoption.uses.push(asking);
        }
    }

    fn require(&mut self, graph: &mut Graph, conditions: &[Id], cause: Option<Cause>) -> bool {
        let Some(ranges) = self.tests.show(graph, conditions) else { return false };
        ranges.into_iter().for_each(|(class, range)| graph.assume_in(class, range));
        for &condition in conditions {
            let is_equation = |op: &(Id, OpKind, _)| {
                op.1 == OpKind::Cmpi && IntPredicate::of(&graph.operator(op.0).attrs) == Some(IntPredicate::Eq)
            };
            let equation =
                graph.ops(graph.resolve(condition)).find(is_equation).map(|(.., sides)| (sides[0], sides[1]));
            graph.assume(condition);
            graph.has_equations |= equation.is_some();
            if let Some(((a, b), cause)) = equation.zip(cause)
                && graph[a].scope == graph[b].scope
            {
                graph.relate(b, Relation::Equal, Cause { root: a, ..cause }, &[]);
            }
        }
        // The next rule should not ask for what follows from this.
        graph.rebuild();
        true
    }

    /// How often all that was adopted is taken to hold. The guesses of one rule tend to hold together: if one size is
    /// round, so are the others.
    pub fn likelihood(&self) -> f64 {
        let mut by_rule = BTreeMap::<&str, f64>::new();
        for adoption in &self.adopted {
            let least = by_rule.entry(&adoption.family).or_insert(1.0);
            *least = least.min(adoption.likelihood);
        }
        by_rule.into_values().product()
    }

    /// `None` if there is nothing to test.
    pub fn guard(&self) -> Option<Guard> {
        self.tests.guard()
    }
}
